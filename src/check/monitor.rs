//! The monitor: follows a timeline instant by instant, and gives each machine's checker the events
//! that match it. Recorded traces, live streams, mutants and a library's own events all go through it.

use std::ops::Range;

use smallvec::SmallVec;

use super::checker::Checker;
use super::event_ref::{EventNames, EventRef};
use super::evidence::violation_of;
use super::matching::{Matcher, Matches, by_machine, read_matches};
use super::settings::Settings;
use super::simultaneous::{MatchedEvent, take_in_best_order};
use super::verdict::Verdict;
use super::violation::Violation;
use crate::model::Spec;
use crate::trace::{AnnotationWriter, Batch, Event, Tag};

/// Checks events against a spec as they come.
///
/// [Push](Monitor::push) the events in the order of their time, [advance](Monitor::advance_to) the
/// clock while none come, [take](Monitor::take_violations) the violations whenever it suits you, and
/// [finish](Monitor::finish) for the verdicts. For files, [`check`](super::check) is faster, since
/// it matches events on all cores.
///
/// ```
/// use backtrail::check::{Monitor, Problem, Settings};
/// use backtrail::model::Spec;
/// use backtrail::trace::time::{SECOND, Zone};
/// use backtrail::trace::{Event, Tag};
///
/// let toml = "
///     [[scenario]]
///     name = 'a ping is answered'
///     steps = ['action=ping', { match = 'action=pong', within = '2s' }]";
/// let spec = Spec::parse("ping.toml", toml, Zone::UTC)?;
/// let mut monitor = Monitor::new(&spec, Settings::default());
///
/// let mut ping = Event::default().with(Tag::ACTION, "ping");
/// ping.time = Some(10 * SECOND);
/// monitor.push(&ping);
///
/// monitor.advance_to(13 * SECOND);
/// let violations = monitor.take_violations();
/// assert_eq!(violations[0].problem, Problem::StepLate { within: 2 * SECOND });
/// assert_eq!(violations[0].reason(), "it did not come within 2 s");
///
/// let verdicts = monitor.finish();
/// assert_eq!(verdicts[0].failed, 1);
/// # Ok::<(), backtrail::Error>(())
/// ```
pub struct Monitor<'s> {
    spec: &'s Spec,
    checkers: Vec<Checker<'s>>,
    names: EventNames,
    /// The last time of each run.
    run_ends: Vec<Option<i64>>,
    /// The events with the latest time. They are held back because more events with that time may come.
    held: Batch,
    /// Made on first use, since no matcher is needed for events that are already annotated.
    matcher: Option<Matcher<'s>>,
    /// Buffers that [`Monitor::push`] reuses.
    annotation: AnnotationWriter,
    pushed: Batch,
}

impl<'s> Monitor<'s> {
    /// A monitor that has seen nothing.
    pub fn new(spec: &'s Spec, settings: Settings) -> Self {
        let checker = |machine| Checker::new(machine, settings, spec.zone);
        Self {
            spec,
            checkers: spec.machines.iter().map(checker).collect(),
            names: EventNames::default(),
            run_ends: Vec::new(),
            held: Batch::default(),
            matcher: None,
            annotation: AnnotationWriter::default(),
            pushed: Batch::default(),
        }
    }

    /// Takes the next event, which must have every tag that the spec reads.
    ///
    /// Events of one time count in the order given, unless their [`order`](Event::order) says that
    /// they come from different inputs. So an event is checked only once its time is over: at a later
    /// event, at [`advance_to`](Monitor::advance_to) or at [`flush`](Monitor::flush).
    pub fn push(&mut self, event: &Event) {
        let matcher = self.matcher.get_or_insert_with(|| Matcher::new(self.spec));
        self.annotation.clear();
        matcher.annotate(event, &mut self.annotation);

        let needed_tags = EventRef::SHOWN_TAGS.into_iter().chain([Tag::RUN]);
        let values = needed_tags.map(|tag| (tag, event.get(tag)));
        let mut pushed = std::mem::take(&mut self.pushed);
        pushed.clear();
        pushed.push_annotated(event, values, self.annotation.reader());
        self.push_matched(&pushed);
        self.pushed = pushed;
    }

    /// Takes the next events, as [`push`](Monitor::push) does.
    pub fn push_batch(&mut self, batch: &Batch) {
        batch.each(|event| self.push(event));
    }

    /// Takes the next events, which a [`Matcher`] of the same spec has annotated.
    pub(super) fn push_matched(&mut self, batch: &Batch) {
        let mut held = std::mem::take(&mut self.held);
        batch.instants(&mut held, |batch, rows| self.check_instant(batch, rows));
        self.held = held;
    }

    /// Says that a run exists and lasts at least until some time, even if none of its events is pushed.
    pub(super) fn add_run(&mut self, name: &str, end: Option<i64>) {
        let run = self.names.run_id(name);
        self.extend_run(run, end);
    }

    /// Says that no more events of the latest time will come, so that they are checked at once.
    pub fn flush(&mut self) {
        let held = std::mem::take(&mut self.held);
        self.check_instant(&held, 0..held.len());
    }

    /// Says that no more events before `now` will come, so that the deadlines before it have passed
    /// in every run. `now` is in nanoseconds, as an event's time is.
    pub fn advance_to(&mut self, now: i64) {
        if !self.held.is_empty() {
            let held_time = self.held.event(0).time;
            if held_time.is_none_or(|time| time < now) {
                self.flush();
            }
        }
        for checker in &mut self.checkers {
            for run in 0..self.run_ends.len() as u32 {
                checker.expire(run, now);
            }
        }
    }

    /// The violations since the last call. They count towards [`Settings::max_violations`], and the
    /// verdicts will count them but not list them. A check that expects only some instance to pass has none
    /// before the end.
    pub fn take_violations(&mut self) -> Vec<Violation> {
        let mut violations = Vec::new();
        for checker in &mut self.checkers {
            let machine = checker.machine;
            if machine.expects_some {
                continue;
            }
            for failure in checker.outcomes.take_new_failures() {
                violations.push(violation_of(&failure, machine, &self.names, self.spec.zone));
            }
        }
        violations
    }

    /// Ends the trace, and gives a verdict for each of the spec's checks, in the spec's order.
    pub fn finish(mut self) -> Vec<Verdict> {
        self.flush();
        let checkers = std::mem::take(&mut self.checkers);
        checkers
            .into_iter()
            .map(|checker| self.verdict_of(checker))
            .collect()
    }

    fn verdict_of(&self, mut checker: Checker) -> Verdict {
        checker.finish(&self.run_ends);
        let (mut verdict, failures) = checker.outcomes.finish(self.run_ends.len());
        if verdict.holds() {
            return verdict;
        }
        for failure in failures {
            let violation = violation_of(&failure, checker.machine, &self.names, self.spec.zone);
            verdict.violations.push(violation);
        }
        verdict.violations.sort_by(|left, right| {
            let by_start = left.events[0].time.cmp(&right.events[0].time);
            by_start.then_with(|| left.run.cmp(&right.run))
        });
        verdict
    }

    #[inline]
    fn extend_run(&mut self, run: u32, time: Option<i64>) {
        let run = run as usize;
        if run >= self.run_ends.len() {
            self.run_ends.resize(run + 1, None);
        }
        // `None` is earlier than any time.
        if time > self.run_ends[run] {
            self.run_ends[run] = time;
        }
    }

    #[inline]
    fn register(&mut self, event: &Event) -> EventRef {
        let event = self.names.refer_to(event);
        self.extend_run(event.run, event.time);
        event
    }

    /// Checks all the events of one time.
    #[inline]
    fn check_instant(&mut self, batch: &Batch, rows: Range<usize>) {
        if batch.is_one_input(rows.clone()) {
            self.check_in_given_order(batch, rows);
        } else {
            self.check_in_best_order(batch, rows);
        }
    }

    #[inline]
    fn check_in_given_order(&mut self, batch: &Batch, rows: Range<usize>) {
        let mut event = Event::default();
        let mut matches = Matches::new();
        for row in rows {
            batch.load(row, &mut event);
            let event_ref = self.register(&event);
            matches.clear();
            read_matches(event.annotation, &mut matches);
            for (machine, own) in by_machine(&matches) {
                self.checkers[machine].take(&event_ref, own);
            }
        }
    }

    #[inline]
    fn check_in_best_order(&mut self, batch: &Batch, rows: Range<usize>) {
        let mut event = Event::default();
        let mut all_matches = Matches::new();
        // Each event, with the range of its matches in `all_matches`.
        let mut events = SmallVec::<[(EventRef, Range<usize>); 4]>::new();
        for row in rows {
            batch.load(row, &mut event);
            let start = all_matches.len();
            read_matches(event.annotation, &mut all_matches);
            events.push((self.register(&event), start..all_matches.len()));
        }
        let matched_events = events.into_iter().map(|(event, range)| MatchedEvent {
            event,
            matches: &all_matches[range],
        });
        take_in_best_order(&mut self.checkers, matched_events);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::fixtures::{ANSWERED, counts, event, spec};
    use crate::trace::time::SECOND;

    fn take_instances(monitor: &mut Monitor) -> Vec<String> {
        let violations = monitor.take_violations();
        violations.iter().map(Violation::instance).collect()
    }

    #[test]
    fn a_violation_is_given_once_as_soon_as_the_clock_has_passed_its_deadline() {
        let spec = spec(ANSWERED);
        let mut monitor = Monitor::new(&spec, Settings::default());
        monitor.push(&event(0, "ann", "ask"));
        monitor.push(&event(1, "bob", "ask"));
        monitor.advance_to(2 * SECOND);
        assert!(monitor.take_violations().is_empty());
        monitor.advance_to(2 * SECOND + 1);
        assert_eq!(take_instances(&mut monitor), ["who=ann"]);
        assert!(monitor.take_violations().is_empty());

        let verdict = monitor.finish().remove(0);
        assert_eq!(counts(&verdict), "2 failed");
        assert_eq!(verdict.violations.len(), 1);
        assert_eq!(verdict.violations[0].instance(), "who=bob");
    }

    #[test]
    fn an_event_is_checked_once_its_time_is_over() {
        let spec = spec(ANSWERED);
        let mut monitor = Monitor::new(&spec, Settings::default());
        monitor.push(&event(0, "ann", "ask"));
        monitor.push(&event(1, "ann", "quit"));
        monitor.advance_to(SECOND);
        assert!(monitor.take_violations().is_empty());
        monitor.flush();
        assert_eq!(take_instances(&mut monitor), ["who=ann"]);
    }

    #[test]
    fn a_batch_may_carry_annotations_of_another_kind() {
        let mut foreign = AnnotationWriter::default();
        foreign.number(99);
        let mut batch = Batch::default();
        for event in [event(0, "ann", "ask"), event(1, "ann", "answer")] {
            batch.push_annotated(&event, event.tags(), foreign.reader());
        }
        let spec = spec(ANSWERED);
        let mut monitor = Monitor::new(&spec, Settings::default());
        monitor.push_batch(&batch);
        assert_eq!(counts(&monitor.finish()[0]), "1 passed");
    }

    #[test]
    fn a_check_that_expects_some_instance_has_no_violation_before_the_end() {
        let spec = spec(&format!("{ANSWERED}\nexpect = 'some'"));
        let mut monitor = Monitor::new(&spec, Settings::default());
        monitor.push(&event(0, "ann", "ask"));
        monitor.advance_to(9 * SECOND);
        assert!(monitor.take_violations().is_empty());
        assert_eq!(monitor.finish()[0].violations.len(), 1);
    }
}
