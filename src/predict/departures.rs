//! Made-up failures: passing runs with something changed. Where no run failed, the network learns
//! to tell these from the real ones. Where some did, a few teach it that a new kind is evidence.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use fastrand::Rng;
use hashbrown::{HashMap, HashSet};

use crate::features::Symbol;
use crate::runs::LONGEST_GAP;

/// A passing run with an event of a kind that no run has had, and that event's place.
pub fn with_stranger(run: &[Symbol], random: &mut Rng) -> (Vec<Symbol>, usize) {
    let (mut changed, place) = (run.to_vec(), random.usize(0..=run.len()));
    let beside = run.get(place).or(run.last()).copied().unwrap_or_default();
    let traits = std::array::from_fn(|at| beside.traits[at].filter(|_| at < 2 && random.bool()));
    changed.insert(
        place,
        Symbol {
            kind: u32::MAX,
            rarity: 2,
            severity: random.u8(0..3),
            traits,
            ..beside
        },
    );
    (changed, place)
}

/// What the passing runs are like, as far as making up failures needs it.
pub struct Normal {
    /// One event of each kind.
    strays: Vec<Symbol>,
    /// A hash of each run's counts of kinds.
    counts: HashSet<u64>,
    /// For each kind that follows another at once, the longest gap between them.
    gaps: HashMap<(u32, u32), u8>,
}

fn hash_of_counts(run: &[Symbol]) -> u64 {
    let hasher = foldhash::quality::FixedState::default();
    run.iter().fold(0, |sum, symbol| {
        sum.wrapping_add(hasher.hash_one(symbol.kind))
    })
}

impl Normal {
    /// Whether some passing run has each kind as often as this one has.
    pub fn has_counts(&self, run: &[Symbol]) -> bool {
        self.counts.contains(&hash_of_counts(run))
    }

    pub fn of<'r>(runs: impl Iterator<Item = &'r [Symbol]> + Clone) -> Self {
        let strays: BTreeMap<u32, Symbol> = runs
            .clone()
            .flatten()
            .map(|symbol| (symbol.kind, *symbol))
            .collect();
        let mut gaps = HashMap::<_, u8>::new();
        for pair in runs.clone().flat_map(|run| run.windows(2)) {
            gaps.entry((pair[0].kind, pair[1].kind))
                .and_modify(|gap| *gap = pair[1].gap.max(*gap))
                .or_insert(pair[1].gap);
        }
        Self {
            strays: strays.into_values().collect(),
            counts: runs.map(hash_of_counts).collect(),
            gaps,
        }
    }

    /// A run that is changed only in ways in which passing runs differ from each other. Without
    /// these, the network would learn to spot any change, and not what matters.
    pub fn variation(&self, run: &[Symbol], random: &mut Rng) -> Vec<Symbol> {
        let is_harmless = |changed: &Vec<Symbol>| self.has_counts(changed);
        let mut varied = (0..4)
            .map(|_| change(run, &self.strays, random).0)
            .find(is_harmless)
            .unwrap_or_else(|| run.to_vec());
        for place in 1..varied.len() {
            if random.u8(..4) == 0
                && self
                    .gaps
                    .contains_key(&(varied[place].kind, varied[place - 1].kind))
            {
                varied.swap(place - 1, place);
            }
            if let Some(longest) = self
                .gaps
                .get(&(varied[place - 1].kind, varied[place].kind))
                .filter(|_| random.u8(..4) == 0)
            {
                varied[place].gap = random.u8(..=*longest);
            }
        }
        varied
    }

    /// A run with two neighbours in an order, or with a gap between them, that no passing run has.
    fn disorder(&self, run: &[Symbol], random: &mut Rng) -> Option<(Vec<Symbol>, usize)> {
        let (mut changed, place) = (run.to_vec(), random.choice(1..run.len())?);
        let (first, second) = (run[place - 1].kind, run[place].kind);
        if random.bool() {
            changed[place].gap = Some(self.gaps.get(&(first, second))? + random.u8(3..6))
                .filter(|gap| *gap <= LONGEST_GAP)?;
            return Some((changed, place));
        }
        changed.swap(place - 1, place);
        (!self.gaps.contains_key(&(second, first))).then_some((changed, place - 1))
    }

    /// A changed run, and the place at which the change first shows. A change that gives the counts
    /// of another passing run is no departure.
    pub fn departure(&self, run: &[Symbol], random: &mut Rng) -> (Vec<Symbol>, usize) {
        let departs = |(changed, _): &(Vec<Symbol>, usize)| !self.has_counts(changed);
        let run = if random.bool() {
            self.variation(run, random)
        } else {
            run.to_vec()
        };
        let disordered = (random.u8(..6) == 0)
            .then(|| self.disorder(&run, random))
            .flatten();
        disordered
            .or_else(|| {
                (0..8)
                    .map(|_| change(&run, &self.strays, random))
                    .find(departs)
            })
            .unwrap_or_else(|| with_stranger(&run, random))
    }
}

/// A passing run that is changed as a fault might change it, and the place at which that first shows.
fn change(run: &[Symbol], strays: &[Symbol], random: &mut Rng) -> (Vec<Symbol>, usize) {
    if run.len() < 2 {
        return with_stranger(run, random);
    }
    // Any kind is as likely to be hit as any other, however many events it has.
    let mut kinds: Vec<u32> = run.iter().map(|symbol| symbol.kind).collect();
    kinds.sort_unstable();
    kinds.dedup();
    let kind = kinds[random.usize(..kinds.len())];
    let places: Vec<usize> = (0..run.len())
        .filter(|place| run[*place].kind == kind)
        .collect();
    let (mut changed, mut place) = (run.to_vec(), places[random.usize(..places.len())]);
    match random.u8(0..10) {
        0 | 1 => return with_stranger(run, random),
        2 | 3 => {
            place = random.usize(1..run.len());
            changed.truncate(place);
        }
        4 | 5 => _ = changed.remove(place),
        6 => {
            place = places[0];
            changed.retain(|symbol| symbol.kind != kind);
        }
        7 => changed.insert(random.usize(place..=run.len().min(place + 8)), run[place]),
        _ => match random.choice(strays) {
            Some(stray) => changed.insert(
                place,
                Symbol {
                    time: run[place].time,
                    ..*stray
                },
            ),
            None => return with_stranger(run, random),
        },
    }
    (changed, place)
}
