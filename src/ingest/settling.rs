//! Settles, for a whole file, what its times leave open: the order of day and month, and the year.

use super::Trace;
use super::chunks::{Chunks, Reader, Scratch, Setup};
use super::request::Plan;
use super::start::{self, Opened, Start};
use crate::trace::time::{self, Clock, DAY, DateOrder};
use crate::{Error, Result};

/// How many other files are asked for the year of one that names none.
const NEIGHBOURS: usize = 64;

const DAY_OR_MONTH: &str = "nothing in the file says whether its dates put the day or the month first; \
    say --time-format '%d/%m/%Y' or '%m/%d/%Y', with the file's own separators";
const DAYS_OR_SECONDS: &str = "the times are days as a spreadsheet counts them, or seconds; \
    say which with --time-format excel or --time-format s";

/// A doubt about the times so far that only the user can settle. One about the order of day and month
/// counts only if it `is_final`.
pub(super) fn fatal_doubt(clock: &Clock, is_final: bool) -> Option<String> {
    if let Some(name) = clock.doubts.zone_name {
        let example = match name {
            "CST" => "America/Chicago or Asia/Shanghai",
            "IST" => "Asia/Kolkata or Europe/Dublin",
            "BST" => "Europe/London",
            _ => "an offset, as in +03:00",
        };
        return Some(format!(
            "the zone `{name}` has several meanings; say which with --zone, such as {example}"
        ));
    }
    (is_final && clock.order.is_none() && clock.doubts.date_order().is_err())
        .then(|| DAY_OR_MONTH.into())
}

/// Fixes the order of day and month and the year in a file's clock, and says what was assumed.
pub(super) fn settle(trace: &Trace, index: usize, start: &mut Start) -> Result<Option<String>> {
    let refusal = |problem: &str| Error::at(&trace.inputs[index].name, start.found.line, problem);
    if start.clock.doubts.serial {
        return Err(refusal(DAYS_OR_SECONDS));
    }
    if start.clock.doubts.order_is_open() && !trace.options.live {
        start.clock = survey(trace, index, start.clock.clone())?;
    }
    let clock = &mut start.clock;
    if let Some(doubt) = fatal_doubt(clock, true) {
        return Err(refusal(&doubt));
    }
    clock.order = clock.doubts.date_order().unwrap_or_default();
    if clock.doubts.yearless {
        let anchor = *trace.anchor.get_or_init(|| anchor(trace));
        clock.anchor = Some(anchor);
        let day = &trace.options.zone.spell(anchor)[..10];
        return Ok(Some(format!(
            "its times name no year or date, and are put near {day}"
        )));
    }
    let is_guess = clock.order == Some(DateOrder::YearFirst) && clock.doubts.order_is_open();
    Ok(is_guess.then(|| "its dates are read year first; --time-format says otherwise".into()))
}

/// Reads on through a file until its dates fit only one order.
fn survey(trace: &Trace, index: usize, clock: Clock) -> Result<Clock> {
    let Opened::Text(start) = start::look(trace, index, true)? else {
        return Ok(clock);
    };
    let Start {
        stream,
        found,
        clock: mut latest,
        ..
    } = *start;
    let plan = Plan::probe(trace, Vec::new());
    let reader = Reader {
        format: found.format,
        clock,
    };
    let setup = Setup {
        offset: found.offset,
        line: found.line,
        reader,
        is_in_order: true,
        prefilter: None,
    };
    let chunks = Chunks::new(&plan, index, stream, setup);
    let mut scratch = Scratch::default();
    while latest.doubts.order_is_open()
        && chunks.step(&plan, &mut scratch, &mut |_| Ok(()))?.is_some()
    {
        latest = chunks.clock().unwrap_or(latest);
    }
    Ok(latest)
}

/// An instant near the start of the trace: the first time of a file that names its year, or else
/// that of the first file, in the last year that puts it before the file was written.
fn anchor(trace: &Trace) -> i64 {
    let mut yearless = None;
    for index in 0..trace.inputs.len().min(NEIGHBOURS) {
        let Ok(Opened::Text(mut start)) = start::look(trace, index, true) else {
            continue;
        };
        let Some(first_time) = start.first_time else {
            continue;
        };
        if !start.clock.doubts.yearless {
            return first_time;
        }
        if yearless.is_none() {
            // The clock takes the year that is nearest to its anchor, within half a year.
            let lead = if start.clock.doubts.dateless {
                0
            } else {
                181 * DAY
            };
            start.clock.rewind();
            start.clock.anchor = Some(trace.inputs[index].modified - lead);
            start.first_time = None;
            yearless = start.probe(trace, index).ok().and(start.first_time);
        }
    }
    yearless.unwrap_or_else(time::now)
}
