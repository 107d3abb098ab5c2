//! Times that can be read in more than one way, where only the user can say which is right.
//! Each function gives the message of the error, with the flag that settles it.

use crate::trace::time::Clock;

/// The error message, if the times so far name a zone that has several meanings.
pub(super) fn zone_problem(clock: &Clock) -> Option<String> {
    let name = clock.doubts.zone_name?;
    let example = match name {
        "CST" => "America/Chicago or Asia/Shanghai",
        "IST" => "Asia/Kolkata or Europe/Dublin",
        "BST" => "Europe/London",
        _ => "an offset, as in +03:00",
    };
    Some(format!(
        "the zone `{name}` has several meanings; say which with --zone, such as {example}"
    ))
}

/// The error message, if the zone is ambiguous or the dates so far leave the order of day and month
/// open. This is for a clock that will get no later date to settle the order.
pub(super) fn zone_or_date_problem(clock: &Clock) -> Option<String> {
    if let Some(problem) = zone_problem(clock) {
        return Some(problem);
    }
    if clock.order.is_some() || clock.doubts.date_order().is_ok() {
        return None;
    }
    let problem = "nothing in the file says whether its dates put the day or the month first; \
        say --time-format '%d/%m/%Y' or '%m/%d/%Y', with the file's own separators";
    Some(problem.into())
}

/// The error message, if the times so far are numbers that a spreadsheet would mean as days.
pub(super) fn unit_problem(clock: &Clock) -> Option<String> {
    if !clock.doubts.may_be_spreadsheet_days {
        return None;
    }
    let problem = "the times are days as a spreadsheet counts them, or seconds; \
        say which with --time-format excel or --time-format s";
    Some(problem.into())
}
