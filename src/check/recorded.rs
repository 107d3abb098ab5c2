//! Checks a recorded trace. The reader's threads match the events and drop those that match
//! nothing, so only the rest are sorted and given to the monitor.

use super::matching::Matcher;
use super::monitor::Monitor;
use super::net_replay::NetReplay;
use super::next_logged::find_what_came_instead;
use super::settings::Settings;
use super::verdict::Verdict;
use crate::ingest::Trace;
use crate::model::net::Net;
use crate::model::{Machine, Model, Spec};
use crate::{Result, threads};

/// Checks a trace against a spec or a net. A spec has a verdict for each of its checks, and a net has one.
pub fn check(model: &Model, trace: &Trace, settings: Settings) -> Result<Vec<Verdict>> {
    match model {
        Model::Spec(spec) => check_spec(spec, trace, settings),
        Model::Net(net) => Ok(vec![check_net(net, trace, settings)?]),
    }
}

fn check_net(net: &Net, trace: &Trace, settings: Settings) -> Result<Verdict> {
    let mut replay = NetReplay::new(net, settings);
    let timeline = trace.timeline(&replay.request())?;
    timeline.each(|event| replay.push(event))?;
    replay.finish()
}

fn check_spec(spec: &Spec, trace: &Trace, settings: Settings) -> Result<Vec<Verdict>> {
    let mut monitor = Monitor::new(spec, settings);
    trace.make_rewindable()?;

    // The monitor never sees an event that matches nothing. But it must know of every run, since a
    // prohibition counts each run that passes. In a partial trace it must also know when each run
    // ends, since any event can show that a deadline has passed.
    let has_prohibition = spec.machines.iter().any(Machine::is_prohibition);
    if settings.partial || has_prohibition {
        for run in trace.run_times()? {
            let end = run.times.map(|times| times.last);
            monitor.add_run(&run.name, end);
        }
    }

    let matcher = Matcher::new(spec);
    let request = matcher.request().only_for(&matcher.selectors());
    let timeline = trace.annotated_timeline(&request, |event, annotation| {
        matcher.annotate(event, annotation)
    })?;
    // One thread merges the next batch while another monitors the current batch.
    let leave_unchanged = Ok;
    threads::map_in_order(timeline, leave_unchanged, |batch| {
        monitor.push_matched(&batch);
        Ok(())
    })?;

    let mut verdicts = monitor.finish();
    find_what_came_instead(&mut verdicts, trace)?;
    Ok(verdicts)
}
