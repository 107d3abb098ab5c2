//! Tells a file of labels from a table of events. It lies beside the logs and says which runs failed,
//! but is no run itself.

use super::dialect::Dialect;
use crate::ingest::formats::Sample;
use crate::trace::{Tag, fold_name};

/// How far down the header of a file of labels may stand.
const HEADER_LINES: usize = 5;
/// The header of a file of labels has few names, so a line this long cannot be it.
const TOO_LONG_FOR_HEADER: usize = 200;

/// Whether a sample is a file of labels.
pub(in crate::ingest) fn is_labels(sample: &Sample) -> bool {
    let mut first_lines = sample.lines.iter().take(HEADER_LINES);
    first_lines.any(|line| is_header(line))
}

fn is_header(line: &str) -> bool {
    if line.len() >= TOO_LONG_FOR_HEADER || !line.to_ascii_lowercase().contains("failed") {
        return false;
    }
    let max_rows = 1;
    Dialect::possible_in(line)
        .flat_map(|dialect| dialect.first_rows(line, max_rows))
        .any(|row| are_names_of_labels(&row.cells))
}

/// Whether columns name a run and its outcome, and nothing else that an event has.
fn are_names_of_labels(names: &[&str]) -> bool {
    let folded: Vec<String> = names.iter().map(|name| fold_name(name)).collect();
    let has = |wanted: &str| folded.iter().any(|name| name == wanted);
    let has_event_column = folded
        .iter()
        .filter_map(|name| Tag::standard(name))
        .any(|standard| standard.tag != Tag::RUN);
    has("run") && has("failed") && !has_event_column
}

#[cfg(test)]
mod tests {
    use super::is_header;

    #[test]
    fn labels_have_a_run_an_outcome_and_no_column_of_an_event() {
        assert!(is_header("Run;Failed;fault"));
        assert!(!is_header("run,failed,message"));
        assert!(!is_header("job,failed"));
    }
}
