//! The rows of `diff`.

use crate::cell::Cell;
use crate::diagnose::changes::{Change, Departure, Tail, Unit};
use crate::diagnose::diff::Difference;
use crate::frame::Measure;
use crate::trace::text::shorten;

/// The columns of [`row`].
pub const COLUMNS: [&str; 13] = [
    "change",
    "agent",
    "action",
    "level",
    "baseline",
    "value",
    "unit",
    "percent",
    "file",
    "file_line",
    "measure",
    "detail",
    "size",
];

/// The columns of [`readable_row`].
pub const READABLE_COLUMNS: [&str; 10] = [
    "change", "agent", "action", "level", "what", "baseline", "value", "unit", "percent", "source",
];

/// The width in characters to which a table for people cuts an action or a detail.
const WIDTH_OF_ACTION: usize = 48;

/// The row of a difference in CSV or JSON Lines.
pub fn row(difference: &Difference) -> [Cell<'_>; 13] {
    let Difference {
        change,
        role,
        action,
        detail,
        evidence,
    } = difference;
    [
        change_name(change).into(),
        role.into(),
        action.into(),
        (&evidence.level).into(),
        Cell::rounded(change.values.usual),
        Cell::rounded(change.values.found),
        unit_name(change.unit).into(),
        percent(change),
        (&evidence.file).into(),
        evidence.file_line.into(),
        measure_name(change.measure).into(),
        detail.into(),
        Cell::rounded(change.size()),
    ]
}

/// The row of a difference in a table for people.
pub fn readable_row(difference: &Difference) -> [Cell<'_>; 10] {
    let Difference {
        change,
        role,
        action,
        detail,
        evidence,
    } = difference;
    let short_detail = shorten(detail, WIDTH_OF_ACTION);
    let what = what_is_measured(change.measure, &short_detail) + percentile_note(change.tail);
    [
        change_name(change).into(),
        role.into(),
        shorten(action, WIDTH_OF_ACTION).into_owned().into(),
        (&evidence.level).into(),
        what.into(),
        Cell::rounded(change.values.usual),
        Cell::rounded(change.values.found),
        unit_name(change.unit).into(),
        percent(change),
        evidence.source().into(),
    ]
}

fn change_name(change: &Change) -> &'static str {
    match (change.departure, change.measure) {
        (Departure::New, _) => "new",
        (Departure::Missing, _) => "missing",
        (_, Measure::Rate { .. } | Measure::Step { .. } | Measure::Repeats { .. }) => "count",
        (_, Measure::OwnTime { .. } | Measure::Wait { .. } | Measure::Delay { .. }) => "latency",
        (_, Measure::Number { .. }) => "value",
        (_, Measure::Silence { .. }) => "silence",
        (_, Measure::Restarts { .. }) => "restarts",
    }
}

fn measure_name(measure: Measure) -> &'static str {
    match measure {
        Measure::Rate { .. } => "rate",
        Measure::Step { .. } => "step",
        Measure::Repeats { .. } => "repeats",
        Measure::OwnTime { .. } => "own_time",
        Measure::Wait { .. } => "wait",
        Measure::Delay { .. } => "delay",
        Measure::Number { .. } => "number",
        Measure::Silence { .. } => "silence",
        Measure::Restarts { .. } => "restarts",
    }
}

fn what_is_measured(measure: Measure, detail: &str) -> String {
    match measure {
        Measure::Rate { .. } => "how often".to_owned(),
        Measure::Step { .. } => format!("share of {detail} that has it"),
        Measure::Repeats { .. } => format!("times in each {detail}"),
        Measure::OwnTime { .. } => "its own time".to_owned(),
        Measure::Wait { .. } => format!("wait on calls from {detail}"),
        Measure::Delay { .. } => format!("time since {detail}"),
        Measure::Number { .. } => detail.to_owned(),
        Measure::Silence { .. } => "longest silence".to_owned(),
        Measure::Restarts { .. } => "times it started again".to_owned(),
    }
}

fn percentile_note(tail: Option<Tail>) -> &'static str {
    match tail {
        Some(Tail::Low) => " (p5)",
        Some(Tail::High) => " (p95)",
        None => "",
    }
}

fn unit_name(unit: Unit) -> &'static str {
    match unit {
        Unit::Events => "events",
        Unit::EventsPerMinute => "events/min",
        Unit::Percent => "%",
        Unit::Milliseconds => "ms",
        Unit::Own => "",
    }
}

fn percent(change: &Change) -> Cell<'static> {
    change.ratio().map(|ratio| (ratio * 100.0).round()).into()
}
