//! A model against a trace: the one monitor that runs every machine, what it covered, how many
//! mutants it kills, and the replay of runs on a net. This module uses `model` and what that uses.

mod checker;
pub mod coverage;
pub mod follow;
mod hits;
mod instances;
mod ledger;
mod monitor;
pub mod mutate;
mod replay;
mod ties;
mod verdict;
mod wording;

pub use monitor::Monitor;
pub use verdict::{Verdict, Violation};

use hashbrown::HashMap;

use crate::Result;
use crate::ingest::{Request, Trace};
use crate::model::{Model, Spec};
use crate::trace::{Sighting, Tag};
use hits::Matcher;
use replay::Replay;

/// How a trace is checked.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Whether the trace may stop before the runs did, so that an unfinished instance is open.
    pub partial: bool,
    /// The most violations that are kept for each check. All are counted.
    pub kept: usize,
}

/// Checks a trace against a spec or a net.
pub fn check(model: &Model, trace: &Trace, settings: Settings) -> Result<Vec<Verdict>> {
    match model {
        Model::Spec(spec) => against_spec(spec, trace, settings),
        Model::Net(net) => {
            let mut replay = Replay::new(net, settings);
            trace
                .timeline(
                    &Request::tags(Sighting::TAGS)
                        .with([Replay::lifecycle()])
                        .with_kinds()
                        .in_runs(),
                )?
                .each(|event| replay.add(event))?;
            Ok(vec![replay.finish()?])
        }
    }
}

fn against_spec(spec: &Spec, trace: &Trace, settings: Settings) -> Result<Vec<Verdict>> {
    let (matcher, mut monitor) = (Matcher::new(spec), Monitor::new(spec, settings));
    trace.make_rewindable()?;
    // The events that match nothing are never parsed, but they do say which runs there are and when those end.
    if settings.partial || spec.machines.iter().any(|machine| machine.is_prohibition()) {
        for (run, times) in trace.run_times()? {
            monitor.announce(&run, times.map(|(_, last)| last));
        }
    }
    let request = matcher.request().only_for(&matcher.selectors());
    let timeline = trace.annotated_timeline(&request, |event, note| matcher.note(event, note))?;
    // One thread merges the next batch while another monitors this one.
    crate::threads::map_in_order(timeline, Ok, |batch| {
        monitor.add(&batch);
        Ok(())
    })?;
    let mut verdicts = monitor.finish();
    find_instead(&mut verdicts, trace)?;
    Ok(verdicts)
}

/// For the first violations in which a step never came, finds what its agent logged next.
fn find_instead(verdicts: &mut [Verdict], trace: &Trace) -> Result<()> {
    let violations = verdicts
        .iter_mut()
        .flat_map(|verdict| verdict.violations.iter_mut().take(1000));
    let mut waiting: Vec<&mut Violation> = violations
        .filter(|violation| violation.awaited.is_some())
        .collect();
    let mut by_agent: HashMap<String, Vec<_>> = HashMap::new();
    for (index, violation) in waiting.iter().enumerate() {
        violation.awaited.iter().for_each(|(agent, after)| {
            by_agent
                .entry_ref(agent)
                .or_default()
                .push((index, violation.run.clone(), *after))
        });
    }
    if by_agent.is_empty() {
        return Ok(());
    }
    by_agent
        .values_mut()
        .for_each(|list| list.sort_by_key(|(.., after)| *after));
    let parts = trace.scan(
        &Request::tags(Sighting::TAGS).in_runs(),
        HashMap::<usize, ((i64, u64), Sighting)>::new,
        |found, event| {
            let (rank, list) = (
                (event.time.unwrap_or(i64::MAX), event.order),
                by_agent
                    .get(event.get(Tag::AGENT))
                    .map_or(&[][..], Vec::as_slice),
            );
            let earlier = list[..list.partition_point(|(.., after)| *after < rank)]
                .iter()
                .rev()
                .filter(|(_, run, _)| run == event.run());
            for (index, ..) in earlier.take(16) {
                if found.get(index).is_some_and(|(known, _)| *known < rank) {
                    break;
                }
                found.insert(*index, (rank, Sighting::of(event)));
            }
            Ok(())
        },
    )?;
    let mut found: Vec<_> = parts.into_iter().flatten().collect();
    found.sort_by_key(|(_, (rank, _))| std::cmp::Reverse(*rank));
    found
        .into_iter()
        .for_each(|(index, (_, event))| waiting[index].instead = Some(event));
    Ok(())
}
