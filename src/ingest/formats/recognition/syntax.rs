//! Chooses among the syntaxes. Each syntax that may fit reads the sample, and the one that explains
//! the most of it wins.

use super::trial::Trial;
use crate::ingest::formats::spans::{chrome, dotnet, jaeger, node, otlp};
use crate::ingest::formats::{Confidence, Fit, FormatName, Sample};
use crate::ingest::formats::{acl, broker, csv, json, keys, logfmt, pattern, text, w3c, xes};

type Recogniser = fn(&Sample) -> Option<Fit>;

/// The syntaxes. Of two that explain a sample equally well, the earlier wins.
const SYNTAXES: [(FormatName, Recogniser); 17] = [
    (FormatName::Rabbitmq, broker::recognise),
    (FormatName::Keys, keys::recognise),
    (FormatName::Xes, xes::recognise),
    (FormatName::Acl, acl::recognise),
    (FormatName::Otlp, otlp::recognise),
    (FormatName::Jaeger, jaeger::recognise),
    (FormatName::Chrome, chrome::recognise),
    (FormatName::Json, json::recognise_envelope),
    (FormatName::Json, json::recognise_lines),
    (FormatName::Json, json::recognise_stream),
    (FormatName::Otlp, node::recognise),
    (FormatName::Otlp, dotnet::recognise),
    (FormatName::Csv, w3c::recognise),
    (FormatName::Csv, csv::recognise),
    (FormatName::Logfmt, logfmt::recognise),
    (FormatName::Text, pattern::recognise_producer),
    (FormatName::Text, text::recognise),
];

/// A format that explains this many lines completely is not tried on more, which saves time in a
/// folder of many small files.
const QUICK_TRIAL_LINES: usize = 24;

/// What a line is worth as part of a record with named fields. A time and a level add a point each.
/// So named fields with a time (3.5) beat a layout with both (3), and named fields with neither
/// (2.5) do not.
const POINTS_FOR_NAMED_FIELDS: f64 = 2.5;
/// What a line is worth as part of a text record, whose fields are found by their looks.
const POINTS_FOR_LAYOUT: f64 = 1.0;
/// The score of a format that takes any lines. Another wins if it explains about one line in ten.
const FALLBACK_SCORE: f64 = 0.4;

/// The syntax that fits a sample best. If a name is `wanted`, only syntaxes of that name compete.
pub(super) fn best_syntax(sample: &Sample, wanted: Option<FormatName>) -> Option<Fit> {
    let mut best = None;
    let mut best_score = f64::NEG_INFINITY;
    for (name, recognise) in SYNTAXES {
        if wanted.is_some_and(|wanted| wanted != name) {
            continue;
        }
        // Whatever dates its strings hold, JSON is no table and no text.
        let is_table_or_text = matches!(
            name,
            FormatName::Csv | FormatName::Logfmt | FormatName::Text
        );
        if wanted.is_none() && is_table_or_text && json::is_document(sample) {
            break;
        }
        let Some(fit) = recognise(sample) else {
            continue;
        };
        let wins_at_once = match fit.confidence {
            Confidence::Certain => true,
            Confidence::Named => Trial::run(&fit, sample, QUICK_TRIAL_LINES).is_complete(),
            // Text is tried last, so if nothing has fitted so far, it wins without a score.
            Confidence::LaidOut => best.is_none(),
            Confidence::Fallback => false,
        };
        if wins_at_once {
            return Some(fit);
        }
        let score = score(&fit, sample);
        if score > best_score {
            best = Some(fit);
            best_score = score;
        }
    }
    best
}

fn score(fit: &Fit, sample: &Sample) -> f64 {
    let points_per_line = match fit.confidence {
        Confidence::Certain | Confidence::Named => POINTS_FOR_NAMED_FIELDS,
        Confidence::LaidOut => POINTS_FOR_LAYOUT,
        Confidence::Fallback => return FALLBACK_SCORE,
    };
    Trial::run(fit, sample, Sample::LINES).score(points_per_line)
}

#[cfg(test)]
mod tests {
    use crate::ingest::formats::test_log::TestLog;

    const PAIRS: &str = "time=2026-03-24T10:15:07Z level=info msg=ready";
    const TEXT: &str = "2026-03-24 10:15:08 INFO open";

    #[test]
    fn the_syntax_that_explains_more_lines_wins() {
        assert_eq!(TestLog::read(&[PAIRS, PAIRS, PAIRS, TEXT]).format, "logfmt");
        assert_eq!(TestLog::read(&[PAIRS, TEXT, TEXT, TEXT]).format, "text");
    }
}
