//! The monitor: follows a timeline of noted events, and gives each machine its hits.

use std::ops::Range;

use smallvec::SmallVec;

use super::checker::Checker;
use super::hits::{Hit, hits};
use super::instances::{Place, key};
use super::wording::Names;
use super::{Settings, Verdict, Violation, ties};
use crate::model::Spec;
use crate::trace::text::{Interner, same};
use crate::trace::time::Zone;
use crate::trace::{Batch, Event, Tag};

/// Checks a timeline against a spec.
pub struct Monitor<'s> {
    checkers: Vec<Checker<'s>>,
    partial: bool,
    zone: Zone,
    names: Names,
    last: Place,
    /// The last time of each run.
    ends: Vec<Option<i64>>,
    /// The events of the last instant so far, which the next batch may continue.
    tail: Batch,
    /// For each checker, how many of its failures [`Monitor::news`] has given.
    told: Vec<usize>,
}

impl<'s> Monitor<'s> {
    /// A monitor that has seen nothing.
    pub fn new(spec: &'s Spec, settings: Settings) -> Self {
        let checkers: Vec<Checker> = spec
            .machines
            .iter()
            .map(|machine| Checker::new(machine, settings, spec.zone))
            .collect();
        Self {
            told: vec![0; checkers.len()],
            checkers,
            partial: settings.partial,
            zone: spec.zone,
            names: Names::default(),
            last: Place::default(),
            ends: Vec::new(),
            tail: Batch::default(),
        }
    }

    /// Says that a run exists, and lasts at least until some time.
    #[inline]
    pub(super) fn announce(&mut self, run: &str, time: Option<i64>) -> u32 {
        let run = again(&mut self.names.runs, self.last.run, run);
        self.ends.resize(self.names.runs.count(), None);
        self.ends[run as usize] = self.ends[run as usize].max(time);
        run
    }

    #[inline]
    fn place(&mut self, event: &Event) -> Place {
        let (run, names) = (self.announce(event.run(), event.time), &mut self.names);
        let (file, agent, action) = (
            again(&mut names.files, self.last.file, event.get(Tag::FILE)),
            names.agents.id(event.get(Tag::AGENT)),
            names.actions.id(event.get(Tag::ACTION)),
        );
        self.last = Place {
            time: event.time,
            order: event.order,
            line: event.file_line,
            run,
            file,
            agent,
            action,
        };
        self.last
    }

    /// Takes the next events of the timeline.
    pub(super) fn add(&mut self, batch: &Batch) {
        let mut tail = std::mem::take(&mut self.tail);
        batch.instants(&mut tail, |batch, rows| self.instant(batch, rows));
        self.tail = tail;
    }

    /// Says that no more events of the times so far will come.
    pub(super) fn flush(&mut self) {
        let tail = std::mem::take(&mut self.tail);
        self.instant(&tail, 0..tail.len());
    }

    #[inline]
    fn instant(&mut self, batch: &Batch, rows: Range<usize>) {
        let (mut event, mut found, mut ends) = (
            Event::default(),
            SmallVec::<[Hit; 4]>::new(),
            SmallVec::<[(Place, usize); 4]>::new(),
        );
        let is_ordered = batch.is_one_input(rows.clone());
        for row in rows {
            batch.load(row, &mut event);
            let (place, start) = (self.place(&event), found.len());
            found.extend(hits(&event));
            found[start..].sort_by_key(|hit| hit.machine);
            if is_ordered {
                found
                    .chunk_by(|a, b| a.machine == b.machine)
                    .for_each(|own| self.checkers[own[0].machine].take(&place, own));
                found.clear();
            } else {
                ends.push((place, found.len()));
            }
        }
        // Events that differ in what all of a machine's patterns capture never meet, so each such set is ordered alone.
        let (mut tied, mut start) = (SmallVec::<[((usize, u64), ties::Tied); 8]>::new(), 0);
        for (place, end) in ends {
            for own in found[std::mem::replace(&mut start, end)..end]
                .chunk_by(|a, b| a.machine == b.machine)
            {
                let machine = self.checkers[own[0].machine].machine;
                tied.push((
                    (
                        own[0].machine,
                        key(
                            0,
                            place.run,
                            own[0].captures(&machine.patterns[own[0].pattern]),
                            machine.common(),
                        ),
                    ),
                    (place, own),
                ));
            }
        }
        tied.sort_by_key(|(set, _)| *set);
        for set in tied.chunk_by(|a, b| a.0 == b.0) {
            match set {
                [((machine, _), (place, hits))] => self.checkers[*machine].take(place, hits),
                _ => ties::take_all(
                    &mut self.checkers[set[0].0.0],
                    &set.iter()
                        .map(|(_, event)| *event)
                        .collect::<SmallVec<[_; 8]>>(),
                ),
            }
        }
    }

    /// Lets the time of every run pass, up to an instant.
    pub(super) fn advance(&mut self, now: i64) {
        self.checkers.iter_mut().for_each(|checker| {
            (0..self.ends.len() as u32).for_each(|run| checker.expire(run, now))
        });
    }

    /// The violations since the last call, each with its check's name. A check that expects only some
    /// instance to pass has none before the end.
    pub(super) fn news(&mut self) -> Vec<(&'s str, Violation)> {
        let mut news = Vec::new();
        for (checker, told) in self
            .checkers
            .iter_mut()
            .zip(&mut self.told)
            .filter(|(checker, _)| !checker.machine.expects_some)
        {
            let first = std::mem::replace(told, checker.ledger.failures.len());
            let fresh = checker.ledger.failures[first..]
                .iter_mut()
                .filter_map(Option::take);
            news.extend(fresh.map(|failure| {
                (
                    checker.machine.name.as_str(),
                    self.names.violation(checker.machine, &failure, self.zone),
                )
            }));
        }
        news
    }

    /// The verdicts, once the timeline has ended.
    pub(super) fn finish(mut self) -> Vec<Verdict> {
        self.flush();
        let verdict = |mut checker: Checker| {
            checker.finish(&self.ends, self.partial);
            checker.ledger.settle(self.ends.len());
            let (machine, verdict) = (checker.machine, checker.ledger.verdict);
            let failures = checker
                .ledger
                .failures
                .iter()
                .flatten()
                .filter(|_| !verdict.holds());
            let mut violations: Vec<Violation> = failures
                .map(|failure| self.names.violation(machine, failure, self.zone))
                .collect();
            violations.sort_by(|a, b| (a.events[0].time, &a.run).cmp(&(b.events[0].time, &b.run)));
            Verdict {
                violations,
                ..verdict
            }
        };
        self.checkers.into_iter().map(verdict).collect()
    }
}

/// The number of a text that is most likely the last one again.
#[inline]
fn again(names: &mut Interner, last: u32, name: &str) -> u32 {
    if (last as usize) < names.count() && same(names.name(last), name) {
        last
    } else {
        names.id(name)
    }
}
