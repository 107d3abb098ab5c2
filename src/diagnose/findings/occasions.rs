//! Occasions: the independent chances that a measure has to be odd. The events of one request rise and
//! fall together, so they are one occasion.

use hashbrown::HashMap;

use super::stretch::{LEAST_FACTOR, Share, Timeline};
use super::{Basis, Departure, Sign};
use crate::diagnose::changes::ENOUGH_RUNS;
use crate::frame::usual::Sides;

const MOST_RUNS_COMPARED: usize = 500;

/// Gives each occasion its place, in the order in which they begin.
#[derive(Default)]
pub struct Places {
    pub count: u32,
    of_request: HashMap<u32, u32>,
}

impl Places {
    /// The place of an event's occasion. An event in no request is an occasion of its own.
    pub fn place(&mut self, request: Option<u32>) -> u32 {
        let place = match request {
            Some(request) => *self.of_request.entry(request).or_insert(self.count),
            None => self.count,
        };
        if place == self.count {
            self.count += 1;
        }
        place
    }
}

/// The occasions of one measure in one run.
pub struct Occasions {
    run: u32,
    count: u32,
    odd_places: Vec<u32>,
    signs: Vec<Sign>,
    /// How many odd events each odd occasion has.
    events: Vec<u32>,
}

impl Occasions {
    /// `odd` has each odd event with the place of its occasion. An occasion's first such event is its sign.
    pub fn new(run: u32, count: u32, mut odd: Vec<(u32, Sign)>) -> Self {
        odd.sort_by_key(|(place, _)| *place);
        let events: Vec<u32> = odd
            .chunk_by(|a, b| a.0 == b.0)
            .map(|alike| alike.len() as u32)
            .collect();
        odd.dedup_by_key(|(place, _)| *place);
        let (odd_places, signs) = odd.into_iter().unzip();
        Self {
            run,
            count,
            odd_places,
            signs,
            events,
        }
    }

    pub fn share(&self) -> Share {
        Share {
            odd: self.signs.len() as u32,
            all: self.count,
        }
    }

    pub fn odd_places(&self) -> &[u32] {
        &self.odd_places
    }

    /// The stretch in which the odd occasions stand out most, from the reference or else from the rest.
    pub fn departure(&self, reference: Option<&UsualOccasions>) -> Option<Departure> {
        let timeline = Timeline {
            odd_places: &self.odd_places,
            count: self.count,
            reference: reference.map(|usual| usual.share),
        };
        let stretch = timeline.worst_stretch()?;
        let mut departure = Departure {
            run: self.run,
            signs: self.signs[stretch.odd.clone()].to_vec(),
            events: self.events[stretch.odd].iter().sum(),
            shares: stretch.shares,
            values: Sides::default(),
            basis: Basis::Before,
            surprise: stretch.surprise,
            has_stopped: stretch.has_stopped,
            is_doubtful: false,
        };
        if let Some(usual) = reference {
            departure.basis = Basis::Reference;
            let most = usual.most_surprise(self.share(), departure.has_stopped);
            departure.surprise = departure.surprise.min(most);
        }
        Some(departure)
    }

    /// All odd occasions, compared with nothing.
    pub fn without_onset(&self) -> Departure {
        Departure {
            run: self.run,
            signs: self.signs.clone(),
            events: self.events.iter().sum(),
            shares: Sides {
                usual: Share::default(),
                found: self.share(),
            },
            values: Sides::default(),
            basis: Basis::Nothing,
            surprise: 0.0,
            has_stopped: false,
            is_doubtful: false,
        }
    }
}

/// The occasions of one measure in the runs of the reference.
#[derive(Clone, Default)]
pub struct UsualOccasions {
    pub share: Share,
    runs: usize,
    /// The odd share of each run that has odd occasions.
    odd_runs: Vec<Share>,
}

impl UsualOccasions {
    /// Adds a run, as if all of its occasions were ordinary.
    pub fn add_run(&mut self, count: u32) {
        self.runs += 1;
        self.share.all += count;
    }

    /// Says which occasions of a run that has been added are odd.
    pub fn add_odd(&mut self, of_run: Share) {
        if of_run.odd > 0 {
            self.share.odd += of_run.odd;
            self.odd_runs.push(of_run);
        }
    }

    /// Odd occasions come in bursts. So if some runs of the reference are about as bad as an incident,
    /// it is no more surprising than they are rare.
    fn most_surprise(&self, found: Share, has_stopped: bool) -> f64 {
        let is_as_bad = |run: &&Share| LEAST_FACTOR * run.ratio() >= found.ratio();
        // A sample shows their share as well as all would.
        let one_in = self.odd_runs.len().div_ceil(MOST_RUNS_COMPARED).max(1);
        let as_bad = one_in
            * self
                .odd_runs
                .iter()
                .step_by(one_in)
                .filter(is_as_bad)
                .count();
        // A fault that has only just begun is a small share of its run, so few runs cannot tell.
        let can_tell = self.runs >= ENOUGH_RUNS || has_stopped;
        if !can_tell || as_bad == 0 {
            return f64::INFINITY;
        }
        (self.runs as f64 / as_bad as f64).ln().max(0.0)
    }
}
