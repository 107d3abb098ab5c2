//! Checks a live stream, and reports each violation as soon as it is certain. Events are held back
//! for a while and put in order before the monitor gets them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::matching::Matcher;
use super::monitor::Monitor;
use super::settings::Settings;
use super::verdict::Verdict;
use super::violation::Violation;
use crate::ingest::{Request, Trace};
use crate::model::Spec;
use crate::trace::{Batch, Event};
use crate::{Error, Result};

/// How often deadlines are checked while no event comes. A missed deadline may be reported this much late.
const TICK: Duration = Duration::from_millis(50);
/// How many events the reader may be ahead of the monitor.
const READ_AHEAD: usize = 4096;
/// The final verdicts repeat at most this many of the violations that were already reported. A
/// stream may go on for days, so not all violations can be kept.
const MAX_RELISTED_VIOLATIONS: usize = 1000;

/// The result of following a stream to its end.
pub struct Followed {
    /// The verdict of each check.
    pub verdicts: Vec<Verdict>,
    /// How many events came later than was allowed, and so were checked out of order.
    pub late_events: u64,
}

/// Follows a trace until it ends, and calls `report` with every violation.
///
/// Each event is held back for `lateness` nanoseconds, so that an event which is that much late is
/// still put in its place. While nothing comes, the trace's time passes as the clock's does.
pub fn follow(
    spec: &Spec,
    trace: Arc<Trace>,
    settings: Settings,
    lateness: i64,
    mut report: impl FnMut(&Violation) -> Result<()>,
) -> Result<Followed> {
    let reader = Reader::start(trace, Matcher::new(spec).request());
    let mut monitor = Monitor::new(spec, settings);
    let mut buffer = ReorderBuffer::new(lateness);
    let mut reported = Vec::new();
    let mut last_arrival = Instant::now();
    let mut has_ended = false;
    while !has_ended {
        match reader.events.recv_timeout(TICK) {
            Ok(event) => {
                last_arrival = Instant::now();
                buffer.insert(event);
                buffer.release_due(Duration::ZERO, &mut monitor);
            }
            Err(RecvTimeoutError::Timeout) => {
                buffer.release_due(last_arrival.elapsed(), &mut monitor);
            }
            Err(RecvTimeoutError::Disconnected) => {
                buffer.release_all(&mut monitor);
                has_ended = true;
            }
        }
        for violation in monitor.take_violations() {
            report(&violation)?;
            if reported.len() < MAX_RELISTED_VIOLATIONS {
                reported.push(violation);
            }
        }
    }
    reader.join()?;

    let mut verdicts = monitor.finish();
    for verdict in &mut verdicts {
        for violation in &verdict.violations {
            report(violation)?;
        }
        let earlier = reported.iter().filter(|one| one.check == verdict.name);
        let mut violations: Vec<Violation> = earlier.cloned().collect();
        violations.append(&mut verdict.violations);
        verdict.violations = violations;
    }
    Ok(Followed {
        verdicts,
        late_events: buffer.late_events,
    })
}

/// An event that owns its text, so that it can go to another thread and wait there.
struct OwnedEvent {
    time: Option<i64>,
    order: u64,
    /// Holds this event alone.
    batch: Batch,
}

impl OwnedEvent {
    fn new(event: &Event) -> Self {
        let mut batch = Batch::default();
        batch.push(event, event.tags());
        Self {
            time: event.time,
            order: event.order,
            batch,
        }
    }
}

/// The thread that reads the stream. It may wait on its input for ever, so it is not scoped: it is
/// left behind if a violation cannot be reported.
struct Reader {
    events: Receiver<OwnedEvent>,
    thread: JoinHandle<Result<()>>,
}

impl Reader {
    fn start(trace: Arc<Trace>, request: Request) -> Self {
        let (sender, events) = crossbeam_channel::bounded(READ_AHEAD);
        let thread = std::thread::spawn(move || {
            let no_state = || ();
            trace.scan(&request, no_state, |(), event| {
                let sent = sender.send(OwnedEvent::new(event));
                sent.map_err(|_| Error::request("the check has ended"))
            })?;
            Ok(())
        });
        Self { events, thread }
    }

    fn join(self) -> Result<()> {
        match self.thread.join() {
            Ok(result) => result,
            Err(panic) => std::panic::resume_unwind(panic),
        }
    }
}

/// The sort key of a held event. An event with no time takes the latest time received before it, if any.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    time: Option<i64>,
    order: u64,
}

/// Holds events back until no earlier one is to be expected.
struct ReorderBuffer {
    lateness: i64,
    held: BTreeMap<Position, Batch>,
    /// The latest time that has come in.
    latest_received: Option<i64>,
    /// The latest time that has gone to the monitor.
    latest_released: Option<i64>,
    late_events: u64,
}

impl ReorderBuffer {
    fn new(lateness: i64) -> Self {
        Self {
            lateness,
            held: BTreeMap::new(),
            latest_received: None,
            latest_released: None,
            late_events: 0,
        }
    }

    fn insert(&mut self, event: OwnedEvent) {
        let time = event.time.or(self.latest_received);
        // In these comparisons, `None` is earlier than any time.
        if time < self.latest_released {
            self.late_events += 1;
        }
        if time > self.latest_received {
            self.latest_received = time;
        }
        let order = event.order;
        self.held.insert(Position { time, order }, event.batch);
    }

    /// Gives the monitor the events that have waited long enough, and advances its clock as far.
    /// `idle` is how long nothing has come.
    fn release_due(&mut self, idle: Duration, monitor: &mut Monitor) {
        let Some(latest) = self.latest_received else {
            // No event has had a time, so there is no order to restore.
            self.release_all(monitor);
            return;
        };
        let now = latest.saturating_add(idle.as_nanos() as i64);
        let complete_until = now.saturating_sub(self.lateness);
        let is_due = |time: Option<i64>| time.is_none_or(|time| time < complete_until);
        self.release_while(is_due, monitor);
        monitor.advance_to(complete_until);
    }

    fn release_all(&mut self, monitor: &mut Monitor) {
        self.release_while(|_| true, monitor);
    }

    fn release_while(&mut self, is_due: impl Fn(Option<i64>) -> bool, monitor: &mut Monitor) {
        while let Some(earliest) = self.held.first_entry() {
            let time = earliest.key().time;
            if !is_due(time) {
                break;
            }
            if time > self.latest_released {
                self.latest_released = time;
            }
            monitor.push_batch(&earliest.remove());
        }
        monitor.flush();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::fixtures::{ANSWERED, counts, event, spec};
    use crate::trace::time::SECOND;

    fn receive(events: &[Event], buffer: &mut ReorderBuffer, monitor: &mut Monitor) {
        for event in events {
            buffer.insert(OwnedEvent::new(event));
            buffer.release_due(Duration::ZERO, monitor);
        }
    }

    #[test]
    fn an_event_within_the_lateness_is_put_in_its_place_and_a_later_one_is_counted() {
        let spec = spec(ANSWERED);
        let mut monitor = Monitor::new(&spec, Settings::default());
        let mut buffer = ReorderBuffer::new(3 * SECOND);
        let events = [
            event(11, "ann", "answer"),
            event(10, "ann", "ask"),
            event(20, "bob", "sleep"),
            event(9, "bob", "sleep"),
        ];
        receive(&events, &mut buffer, &mut monitor);
        assert_eq!(buffer.late_events, 1);
        assert_eq!(counts(&monitor.finish()[0]), "1 passed");
    }

    #[test]
    fn a_deadline_passes_while_nothing_comes() {
        let spec = spec(ANSWERED);
        let mut monitor = Monitor::new(&spec, Settings::default());
        let mut buffer = ReorderBuffer::new(SECOND);
        receive(&[event(10, "ann", "ask")], &mut buffer, &mut monitor);
        buffer.release_due(Duration::from_secs(3), &mut monitor);
        assert!(monitor.take_violations().is_empty());
        buffer.release_due(Duration::from_millis(3001), &mut monitor);
        assert_eq!(monitor.take_violations().len(), 1);
    }
}
