//! Replays runs on a Petri net. A run fits if each of its events fires a transition of that name,
//! and the net can then end. The answer is exact, since every marking that a run may be in is followed.

use hashbrown::{HashMap, HashSet};

use super::markings::{INITIAL_SET, Label, MAX_MARKINGS, MarkingSets, Move, SetId};
use super::settings::Settings;
use super::verdict::Verdict;
use super::violation::{Expected, Problem, Violation};
use crate::ingest::Request;
use crate::model::net::Net;
use crate::trace::text::Interner;
use crate::trace::{Event, Sighting, Tag};
use crate::{Error, Result};

/// The tag that ProM joins to an activity with `+` to name a transition, as in `pay+complete`.
const LIFECYCLE_TAG: &str = "lifecycle:transition";

struct Run {
    /// The set of markings that the run may be in.
    set: SetId,
    /// The moves that the run has made.
    moves: HashSet<Move>,
    last_event: Sighting,
    /// Why the run's last event did not fit the net. Once this is set, later events are ignored.
    misfit: Option<Problem>,
}

pub(super) struct NetReplay<'n> {
    net: &'n Net,
    settings: Settings,
    lifecycle: Tag,
    sets: MarkingSets<'n>,
    run_names: Interner,
    runs: Vec<Run>,
}

impl<'n> NetReplay<'n> {
    pub fn new(net: &'n Net, settings: Settings) -> Self {
        Self {
            net,
            settings,
            lifecycle: Tag::named(LIFECYCLE_TAG),
            sets: MarkingSets::new(net),
            run_names: Interner::default(),
            runs: Vec::new(),
        }
    }

    /// Asks for what the replay reads of an event.
    pub fn request(&self) -> Request {
        Request::tags(Sighting::TAGS)
            .with([self.lifecycle])
            .with_kinds()
            .in_runs()
    }

    /// Takes the next event of the timeline.
    pub fn push(&mut self, event: &Event) {
        let index = self.run_index(event.run());
        if self.runs[index].misfit.is_some() || self.sets.has_overflowed() {
            return;
        }
        let label = self.label_of(event);
        let run = &mut self.runs[index];
        run.last_event = Sighting::of(event);
        let Some(label) = label else {
            run.misfit = Some(Problem::NoSuchTransition);
            return;
        };
        let step = Move {
            from: run.set,
            label,
        };
        match self.sets.target(step) {
            Some(target) => {
                run.set = target;
                run.moves.insert(step);
            }
            None => run.misfit = Some(Problem::TransitionNotEnabled),
        }
    }

    #[inline]
    fn run_index(&mut self, name: &str) -> usize {
        let index = self.run_names.id(name) as usize;
        let is_new_run = index == self.runs.len();
        if is_new_run {
            self.runs.push(Run {
                set: INITIAL_SET,
                moves: HashSet::new(),
                last_event: Sighting::default(),
                misfit: None,
            });
        }
        index
    }

    #[inline]
    fn label_of(&self, event: &Event) -> Option<Label> {
        if let Some(label) = self.sets.label(event.action_or_template()) {
            return Some(label);
        }
        let with_lifecycle = format!(
            "{}+{}",
            event.action_or_template(),
            event.get(self.lifecycle)
        );
        self.sets.label(&with_lifecycle)
    }

    /// The verdict, in which each run is an instance.
    pub fn finish(self) -> Result<Verdict> {
        if self.sets.has_overflowed() {
            return Err(Error::request(format!(
                "silent transitions lead to more than {MAX_MARKINGS} markings at once; \
                 `model analyze` says whether the net is bounded"
            )));
        }
        let mut verdict = Verdict {
            name: self.net.name.clone(),
            ..Verdict::default()
        };
        let mut can_end_by_set: HashMap<SetId, bool> = HashMap::new();
        let mut fitting_moves: HashSet<Move> = HashSet::new();
        for (run, name) in self.runs.iter().zip(self.run_names.names()) {
            let can_end = *can_end_by_set
                .entry(run.set)
                .or_insert_with(|| self.sets.can_end(run.set));
            if let Some(problem) = &run.misfit {
                self.fail(name, run, problem.clone(), &mut verdict);
            } else if can_end {
                verdict.passed += 1;
                fitting_moves.extend(&run.moves);
            } else if self.settings.partial {
                verdict.open += 1;
            } else {
                self.fail(name, run, Problem::FinalMarkingNotReached, &mut verdict);
            }
        }
        for step in fitting_moves {
            verdict.seen.fired.extend(self.sets.transitions_of(step));
        }
        Ok(verdict)
    }

    fn fail(&self, run_name: &str, run: &Run, problem: Problem, verdict: &mut Verdict) {
        verdict.failed += 1;
        if verdict.violations.len() >= self.settings.max_violations {
            return;
        }
        let enabled = self.sets.enabled_names(run.set);
        let expected = if enabled.is_empty() {
            Expected::EndOfRun
        } else {
            Expected::OneOf(enabled)
        };
        verdict.violations.push(Violation {
            check: self.net.name.clone(),
            run: run_name.to_owned(),
            captures: Vec::new(),
            expected,
            problem,
            events: vec![run.last_event.clone()],
            instead: None,
            awaited: None,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::fixtures::{counts, event};
    use crate::model::net::{Place, Transition};

    /// The name of a silent transition.
    const SILENT: &str = "";

    /// A net whose one token goes through these transitions in turn.
    fn chain(names: &[&str]) -> Net {
        let mut net = Net {
            places: vec![Place::default(); names.len() + 1],
            ..Net::default()
        };
        net.places[0].tokens = 1;
        for (place, name) in names.iter().enumerate() {
            net.transitions.push(Transition {
                name: name.to_string(),
                is_silent: *name == SILENT,
                takes: vec![(place, 1)],
                gives: vec![(place + 1, 1)],
            });
        }
        net
    }

    fn replay(net: &Net, actions: &[&str]) -> Verdict {
        let mut replay = NetReplay::new(net, Settings::default());
        for action in actions {
            replay.push(&event(0, "ann", action).with(Tag::named(LIFECYCLE_TAG), "complete"));
        }
        replay.finish().unwrap()
    }

    fn sentence(net: &Net, actions: &[&str]) -> String {
        let violation = replay(net, actions).violations.remove(0);
        format!("{}, but {}", violation.expected, violation.reason())
    }

    #[test]
    fn a_run_fits_across_a_silent_transition() {
        let net = chain(&["pay", SILENT, "ship"]);
        let verdict = replay(&net, &["pay", "ship"]);
        assert_eq!(counts(&verdict), "1 passed");
        let fired: Vec<&str> = verdict
            .seen
            .fired
            .iter()
            .map(|index| net.transitions[*index].name.as_str())
            .collect();
        assert_eq!(fired, ["pay", "ship"]);
    }

    #[test]
    fn a_run_that_does_not_fit_says_what_could_have_fired() {
        let net = chain(&["pay", SILENT, "ship"]);
        assert_eq!(
            sentence(&net, &["pay"]),
            "ship, but the run ended before the final marking"
        );
        assert_eq!(
            sentence(&net, &["dance", "pay"]),
            "pay, but `dance` came, which the net does not have"
        );
        assert_eq!(
            sentence(&net, &["pay", "ship", "ship"]),
            "the end, but `ship` came, which cannot fire there"
        );
    }

    #[test]
    fn a_transition_named_with_its_lifecycle_is_known_even_where_it_cannot_fire() {
        let net = chain(&["pay+complete", "ship+complete"]);
        assert_eq!(counts(&replay(&net, &["pay", "ship"])), "1 passed");
        assert_eq!(
            sentence(&net, &["ship"]),
            "pay+complete, but `ship` came, which cannot fire there"
        );
    }
}
