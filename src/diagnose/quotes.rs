//! A log's text as a sentence quotes it: on one line, short, and without what says nothing.

use crate::trace::ids::names_ids;
use crate::trace::text::shorten;

/// A word of this many marks and no letter is a rule in a banner.
const LEAST_MARKS_OF_RULE: usize = 4;
/// A longer word is cut too, though it could then hold a part of a secret.
const MOST_COLUMNS: usize = 400;

/// A text in quotes, in about `width` columns. A long text loses its middle, since a wrapped error ends
/// with its cause. It is cut between words, since a part of a secret would not be masked.
pub(super) fn quoted(text: &str, width: usize) -> String {
    // A backtick of its own would end the quote.
    format!("`{}`", abridged(text, width).replace('`', "'"))
}

/// A text as [`quoted`] gives it, without the quotes.
pub(super) fn abridged(text: &str, width: usize) -> String {
    // A stack trace ends with its deepest cause.
    let mut lines = text.trim_start().lines().filter(|line| says_anything(line));
    let first_and_last = [lines.next(), lines.next_back()];
    let words = telling_words(first_and_last.into_iter().flatten());
    let head = fitting(words.iter(), width / 2).max(1).min(words.len());
    let tail = fitting(words[head..].iter().rev(), width - width / 2);
    let line = if words.is_empty() {
        text.to_owned()
    } else if head + tail == words.len() || words.join(" ").len() <= width {
        words.join(" ")
    } else {
        let parts = [&words[..head], &["…"], &words[words.len() - tail..]];
        parts.concat().join(" ")
    };
    shorten(&line, MOST_COLUMNS).into_owned()
}

/// Whether a line has words, and is no frame of a stack trace.
fn says_anything(line: &str) -> bool {
    let is_frame = line.starts_with(char::is_whitespace)
        || line.starts_with("at ")
        || line.starts_with("Traceback ");
    line.contains(char::is_alphanumeric) && !is_frame
}

/// The words of some lines, without rules, and without labelled ids such as `TraceID: 8f3a`.
fn telling_words<'t>(lines: impl Iterator<Item = &'t str>) -> Vec<&'t str> {
    let mut telling = Vec::new();
    let mut words = lines.flat_map(str::split_whitespace);
    while let Some(word) = words.next() {
        let is_rule = word.len() >= LEAST_MARKS_OF_RULE && !word.contains(char::is_alphanumeric);
        let label = word
            .strip_suffix(':')
            .filter(|label| label.chars().all(char::is_alphabetic));
        if label.is_some_and(names_ids) {
            words.next();
        } else if !is_rule {
            telling.push(word);
        }
    }
    telling
}

/// How many of some words fit in a width, with spaces between them.
fn fitting<'w>(words: impl Iterator<Item = &'w &'w str>, width: usize) -> usize {
    let mut used = 0;
    let mut count = 0;
    for word in words {
        used += word.len() + 1;
        if used > width {
            break;
        }
        count += 1;
    }
    count
}

#[cfg(test)]
mod tests {
    use super::quoted;

    #[test]
    fn a_long_text_keeps_its_start_and_its_cause() {
        let text = "order failed: the till said that the oven said that there is no flour";
        assert_eq!(quoted(text, 32), "`order failed: … is no flour`");
        assert_eq!(quoted("order failed", 32), "`order failed`");
    }

    #[test]
    fn ids_rules_and_frames_are_left_out() {
        let text = "*****\nTraceID: 8f3a no start\n\tat Oven.heat(Oven.java:7)\nCaused by: no gas";
        assert_eq!(quoted(text, 80), "`no start Caused by: no gas`");
    }
}
