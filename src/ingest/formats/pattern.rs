//! Text whose layout a regex gives, from `--regex` or from the vocabulary. A line that matches
//! starts a record, and each named group is a field. The other lines are [`loose`].

use regex::{Captures, Regex};

use super::loose::{self, Keep, OpenRecord};
use super::{Confidence, Fit, Format, Sample, lines};
use crate::ingest::emitter::Emitter;
use crate::ingest::vocabulary::{BindingCache, Guesses, Naming};
use crate::trace::Tag;

#[derive(Clone)]
struct RegexReader {
    name: &'static str,
    regex: Regex,
    bindings: BindingCache,
}

/// The reader for `--regex`, if any line matches.
pub(super) fn recognise_stated(sample: &Sample) -> Option<Fit> {
    let regex = sample.options().regex.as_ref()?;
    if !sample.non_blank_lines().any(|line| regex.is_match(line)) {
        return None;
    }
    let reader = RegexReader {
        name: "text by --regex",
        regex: regex.clone(),
        bindings: BindingCache::default(),
    };
    Some(Fit::new(reader, Confidence::Certain))
}

/// The reader for the producer whose pattern the most lines match.
pub(super) fn recognise_producer(sample: &Sample) -> Option<Fit> {
    let mut best = None;
    let mut most_matches = 0;
    for producer in sample.options().vocabulary().producers() {
        let Some(regex) = producer.pattern_for(sample.text) else {
            continue;
        };
        let matches = sample
            .non_blank_lines()
            .filter(|line| regex.is_match(line))
            .count();
        if matches > most_matches {
            most_matches = matches;
            best = Some(RegexReader {
                name: "text",
                regex: regex.clone(),
                bindings: BindingCache::new(Naming::Producer(producer.clone()), Guesses::default()),
            });
        }
    }
    best.map(|reader| Fit::new(reader, Confidence::Named))
}

impl RegexReader {
    /// Emits the record of a line that matches. `tail` is the lines below it, up to the next match.
    /// Gives the end of `tail` that is not part of the record.
    fn emit<'a>(&mut self, line: &'a str, mut tail: &'a str, out: &mut Emitter<'a, '_>) -> &'a str {
        let Some(captures) = self.regex.captures(line) else {
            return tail;
        };
        let mut record = named_groups(&self.regex, &captures);
        let mut last_line_number = out.line;
        let has_message = record
            .iter()
            .any(|(name, _)| matches!(*name, "message" | "msg"));
        if !has_message {
            let mut message = line[captures.get_match().end()..].trim();
            // A header that fills its line has its message on the next.
            let (next_line, after_next) = lines::split_first(tail);
            if message.is_empty() && !loose::is_marked(next_line) {
                message = next_line.trim();
                tail = after_next;
                last_line_number += 1;
            }
            record.push(("message", message));
        }

        let names = record.iter().map(|(name, _)| *name);
        let Some(binding) = self.bindings.binding(names, out) else {
            return tail;
        };
        let value_at = |index: usize| {
            let (_, value) = record[index];
            value
        };
        // The level is needed to see where the record ends, so no record is rejected by it.
        if !binding.fill_any_level(value_at, out) {
            return tail;
        }
        let message = out.event.get(Tag::MESSAGE);
        let open = OpenRecord::in_layout(out.event.level(), message, last_line_number);
        let strays = open.append_continuation(tail, last_line_number + 1, out);
        out.emit();
        strays
    }
}

/// The name and the text of each named group. A group that took no part in the match is empty.
fn named_groups<'r, 'a>(regex: &'r Regex, captures: &Captures<'a>) -> Vec<(&'r str, &'a str)> {
    let mut groups = Vec::new();
    for (name, group) in regex.capture_names().zip(captures.iter()) {
        if let Some(name) = name {
            let text = group.map_or("", |group| group.as_str().trim());
            groups.push((name, text));
        }
    }
    groups
}

impl Format for RegexReader {
    fn name(&self) -> String {
        self.name.into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        let mut unread = text;
        while !unread.is_empty() {
            let (line, below) = lines::split_first(unread);
            let from_next_match = lines::skip_until(below, |line| self.regex.is_match(line));
            let block = lines::before(unread, from_next_match);
            if self.regex.is_match(line) {
                let tail = lines::before(below, from_next_match);
                let strays = self.emit(line, tail, out);
                out.line += lines::count_breaks(lines::before(block, strays));
                loose::read(strays, Keep::All, out);
            } else {
                loose::read(block, Keep::WithTimeLevelOrCrash, out);
            }
            unread = from_next_match;
        }
    }

    fn chunk_end(&self, bytes: &[u8]) -> usize {
        lines::cut_records(bytes, |_, line| self.regex.is_match(line))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ingest::Options;
    use crate::ingest::formats::test_log::TestLog;

    fn read(lines: &[&str]) -> TestLog {
        let options = Options {
            regex: Some(Regex::new(r"^<(?<level>\w+)@(?<agent>\w+)>").unwrap()),
            ..Options::default()
        };
        TestLog::read_with(lines, options)
    }

    #[test]
    fn groups_are_fields_and_the_rest_is_the_message() {
        let log = read(&["<info@pump> on", "at 2 bar", "<warn@fan>", "too slow"]);
        assert_eq!(log.format, "text by --regex");
        assert_eq!(log.values(Tag::AGENT), ["pump", "fan"]);
        assert_eq!(log.values(Tag::LEVEL), ["INFO", "WARNING"]);
        assert_eq!(log.values(Tag::MESSAGE), ["on\nat 2 bar", "too slow"]);
        assert_eq!(log.line_numbers(), [1, 3]);
    }

    #[test]
    fn a_crash_is_an_event_though_it_does_not_match() {
        let log = read(&["Pump 2.1", "<info@pump>", "panic: dry"]);
        assert_eq!(log.values(Tag::LEVEL), ["INFO", "ERROR"]);
        assert_eq!(log.line_numbers(), [2, 3]);
    }
}
