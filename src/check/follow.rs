//! Checks a live stream, and reports each violation as soon as it is certain.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crossbeam_channel::RecvTimeoutError;

use super::hits::Matcher;
use super::{Monitor, Settings, Verdict, Violation};
use crate::Result;
use crate::ingest::Trace;
use crate::model::Spec;
use crate::trace::{AnnotationWriter, Batch};

/// How often the clock is looked at while nothing comes.
const TICK: Duration = Duration::from_millis(50);

/// Follows a trace until it ends. Each event is held back for `lateness`, so that one which comes that
/// much late is still put in its place. While nothing comes, the trace's time passes as the clock's does.
/// Gives the verdicts, with the violations that only the end showed, and how many events came later still.
pub fn follow(
    spec: &Spec,
    trace: std::sync::Arc<Trace>,
    settings: Settings,
    lateness: i64,
    mut report: impl FnMut(&str, &Violation) -> Result<()>,
) -> Result<(Vec<Verdict>, u64)> {
    let (matcher, mut monitor, (sender, events)) = (
        Matcher::new(spec),
        Monitor::new(spec, settings),
        crossbeam_channel::bounded(4096),
    );
    let request = matcher.request();
    // The reader may wait on its input for ever, so it is left behind if the result cannot be written.
    let reader = std::thread::spawn(move || {
        trace.scan(
            &request,
            || (),
            |(), event| {
                let mut one = Batch::default();
                one.push(event, event.tags());
                sender
                    .send(one)
                    .map_err(|_| crate::Error::request("the check has ended"))
            },
        )
    });
    let (mut held, mut latest, mut released, mut too_late) = (
        BTreeMap::<(i64, u64), Batch>::new(),
        (i64::MIN, Instant::now()),
        i64::MIN,
        0,
    );
    loop {
        let next = events.recv_timeout(TICK);
        let (is_idle, has_ended) = (
            next.is_err(),
            matches!(next, Err(RecvTimeoutError::Disconnected)),
        );
        if let Ok(one) = next {
            let time = one.event(0).time.unwrap_or(latest.0);
            too_late += u64::from(time < released);
            latest = (latest.0.max(time), Instant::now());
            held.insert((time, one.rank(0).1), one);
        }
        let waited = if is_idle {
            latest.1.elapsed().as_nanos() as i64
        } else {
            0
        };
        let now = latest.0.saturating_add(waited).saturating_sub(lateness);
        let (mut due, mut note) = (Batch::default(), AnnotationWriter::default());
        while let Some(one) = held
            .first_entry()
            .filter(|first| first.key().0 < now || first.key().0 == i64::MIN || has_ended)
        {
            released = released.max(one.key().0);
            one.remove().each(|event| {
                note.clear();
                matcher.note(event, &mut note);
                due.push_annotated(event, event.tags(), note.reader());
            });
        }
        monitor.add(&due);
        monitor.flush();
        if has_ended {
            monitor
                .news()
                .iter()
                .try_for_each(|(name, violation)| report(name, violation))?;
            reader
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            return Ok((monitor.finish(), too_late));
        }
        monitor.advance(now);
        monitor
            .news()
            .iter()
            .try_for_each(|(name, violation)| report(name, violation))?;
    }
}
