//! Infers, for a whole file, what its dates leave open: the order of day and month, and the year.
//! This happens before the threads start, so that all chunks are read alike.

use super::ambiguous_times;
use super::chunks::{ChunkedText, Schedule, Scratch};
use super::first_look::{self, Opened, TextStart};
use super::inputs::Access;
use super::request::Plan;
use super::trace::Trace;
use crate::trace::Event;
use crate::trace::time::{self, Clock, DAY, DateOrder};
use crate::{Error, Result};

/// How many files are asked for the year of one that names none. Each has to be opened for that.
const MAX_FILES_ASKED_FOR_YEAR: usize = 64;
/// A little less than half a year, so that a time just after a file's last change still fits its year.
const NEARLY_HALF_A_YEAR: i64 = 181 * DAY;

/// Fixes the order of day and month and the year in a file's clock, and says what was assumed.
pub(super) fn complete_clock(
    trace: &Trace,
    index: usize,
    start: &mut TextStart,
) -> Result<Option<String>> {
    let file_name = &trace.inputs[index].name;
    let first_line = start.recognised.line;
    let clock = &mut start.clock;
    if let Some(problem) = ambiguous_times::unit_problem(clock) {
        return Err(Error::at(file_name, first_line, problem));
    }
    if clock.doubts.order_is_open() && !trace.options.live {
        *clock = read_until_date_order_shows(trace, index, clock.clone())?;
    }
    if let Some(problem) = ambiguous_times::zone_or_date_problem(clock) {
        return Err(Error::at(file_name, first_line, problem));
    }
    clock.order = clock.doubts.date_order().unwrap_or_default();

    if clock.doubts.yearless {
        let anchor = *trace
            .approximate_start
            .get_or_init(|| approximate_start(trace));
        clock.anchor = Some(anchor);
        let date_and_time = trace.options.zone.format(anchor);
        let day = &date_and_time[.."YYYY-MM-DD".len()];
        let assumption = format!("its times name no year or date, and are put near {day}");
        return Ok(Some(assumption));
    }
    if clock.order == Some(DateOrder::YearFirst) && clock.doubts.order_is_open() {
        let assumption = "its dates are read year first; --time-format says otherwise";
        return Ok(Some(assumption.into()));
    }
    Ok(None)
}

/// Reads on through a file until its dates fit only one order, and gives the clock at that point.
fn read_until_date_order_shows(trace: &Trace, index: usize, clock: Clock) -> Result<Clock> {
    let Opened::Text(mut start) = first_look::open(trace, index, Access::Peek)? else {
        return Ok(clock);
    };
    let mut latest = std::mem::replace(&mut start.clock, clock);
    let named_tags = Vec::new();
    let plan = Plan::probe(trace, named_tags);
    let text = ChunkedText::new(&plan, index, *start, Schedule::InOrder);
    let mut scratch = Scratch::default();
    let mut discard = |_: &Event| Ok(());
    while latest.doubts.order_is_open() {
        if text.read_next(&plan, &mut scratch, &mut discard)?.is_none() {
            break;
        }
        if let Some(clock) = text.latest_clock() {
            latest = clock;
        }
    }
    Ok(latest)
}

/// An instant near the start of the trace: the first time in a file that names its year. If no file does,
/// it is the first time in the first file, put in the latest year in which it precedes the file's last change.
fn approximate_start(trace: &Trace) -> i64 {
    let mut estimate = None;
    for index in 0..trace.inputs.len().min(MAX_FILES_ASKED_FOR_YEAR) {
        let Ok(Opened::Text(start)) = first_look::open(trace, index, Access::Peek) else {
            continue;
        };
        let Some(first_time) = start.first_time else {
            continue;
        };
        if !start.clock.doubts.yearless {
            return first_time;
        }
        if estimate.is_none() {
            estimate = first_time_before_last_change(trace, index, *start);
        }
    }
    estimate.unwrap_or_else(time::now)
}

/// The first time of a file that names no year, judged by when the file was last changed.
fn first_time_before_last_change(trace: &Trace, index: usize, mut start: TextStart) -> Option<i64> {
    let modified = trace.inputs[index].modified;
    // The clock takes the year that is nearest to its anchor. With the anchor half a year before the
    // last change, that is the year which ends at the change.
    let anchor = if start.clock.doubts.dateless {
        modified
    } else {
        modified - NEARLY_HALF_A_YEAR
    };
    start.clock.rewind();
    start.clock.anchor = Some(anchor);
    start.first_time = None;
    start.probe_times(trace, index).ok()?;
    start.first_time
}
