//! How a baseline is read, given the options of the trace that it is compared with. Some options
//! apply only once the baseline's files are known, so a baseline may have to be opened twice.

use crate::ingest::{Options, RunBy, Shift, Trace};

/// The options with which to open a baseline first. It happened at another time, so the trace's
/// limits in time do not apply. Clock shifts are left out at first, since a shift that covers no
/// file is an error.
pub fn initial_options(of_trace: &Options) -> Options {
    let mut options = of_trace.clone();
    options.filter.since = None;
    options.filter.until = None;
    options.shifts.clear();
    options
}

/// The options with which to open a baseline again, or `None` if the initial options suit it. The
/// shifts that cover any of its files apply, and sibling folders with the same files are runs.
pub fn revised_options(baseline: &Trace, of_trace: &Options) -> Option<Options> {
    let covers_a_file = |shift: &Shift| baseline.files().iter().any(|file| shift.covers(file));
    let has_folders_like_runs = baseline.require_clear_runs().is_err();

    let mut options = initial_options(of_trace);
    options.shifts = of_trace.shifts.clone();
    options.shifts.retain(covers_a_file);
    if has_folders_like_runs {
        options.run_by = RunBy::Dir;
    }
    if options.shifts.is_empty() && !has_folders_like_runs {
        return None;
    }
    Some(options)
}
