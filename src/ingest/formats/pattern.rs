//! Text whose layout a regex gives, from `--regex` or from the vocabulary. A line that matches starts a
//! record, and each named group is a field. The other lines are [`loose`].

use regex::Regex;

use super::loose::{self, Keep, Record};
use super::{Fit, Format, Sample, Standing, lines};
use crate::ingest::outlet::Outlet;
use crate::ingest::vocabulary::{Fields, Guesses, Naming};
use crate::trace::Tag;

#[derive(Clone)]
struct Pattern {
    name: &'static str,
    regex: Regex,
    fields: Fields,
}

pub(super) fn recognise_stated(sample: &Sample) -> Option<Fit> {
    let regex = sample.options().regex.as_ref()?;
    let pattern = Pattern {
        name: "text by --regex",
        regex: regex.clone(),
        fields: Fields::default(),
    };
    sample
        .filled()
        .any(|line| regex.is_match(line))
        .then(|| Fit::new(pattern, Standing::Certain))
}

/// The producer whose pattern the most lines match.
pub(super) fn recognise_producer(sample: &Sample) -> Option<Fit> {
    let mut best = None;
    let mut most_lines = 0;
    for producer in sample.options().vocabulary().producers() {
        let Some(regex) = producer.pattern_for(sample.text) else {
            continue;
        };
        let lines = sample.filled().filter(|line| regex.is_match(line)).count();
        if lines > most_lines {
            most_lines = lines;
            let fields = Fields::new(Naming::Producer(producer.clone()), Guesses::default());
            best = Some(Pattern {
                name: "text",
                regex: regex.clone(),
                fields,
            });
        }
    }
    best.map(|pattern| Fit::new(pattern, Standing::Named))
}

impl Pattern {
    /// Passes on the record of a line that matches, and gives those of the lines after it that are not part of it.
    fn emit<'a>(&mut self, line: &'a str, mut tail: &'a str, out: &mut Outlet<'a, '_>) -> &'a str {
        let Some(found) = self.regex.captures(line) else {
            return tail;
        };
        let mut record = Vec::new();
        for (name, group) in self.regex.capture_names().zip(found.iter()) {
            if let Some(name) = name {
                record.push((name, group.map_or("", |group| group.as_str().trim())));
            }
        }
        let mut last_line = out.line;
        if !record
            .iter()
            .any(|(name, _)| matches!(*name, "message" | "msg"))
        {
            let mut message = line[found.get_match().end()..].trim();
            // A header that fills its line has its message on the next.
            let (next, after_next) = lines::split_first(tail);
            if message.is_empty() && !loose::is_marked(next) {
                message = next.trim();
                tail = after_next;
                last_line += 1;
            }
            record.push(("message", message));
        }
        // The level is needed to see where the record ends, so none is rejected by it.
        let binding = self
            .fields
            .binding(record.iter().map(|(name, _)| *name), out);
        if !binding.is_some_and(|binding| binding.fill_any_level(|field| record[field].1, out)) {
            return tail;
        }
        let open = Record::logged(out.event.level(), out.event.get(Tag::MESSAGE), last_line);
        let strays = loose::append_continuation(open, tail, last_line + 1, out);
        out.emit();
        strays
    }
}

impl Format for Pattern {
    fn name(&self) -> String {
        self.name.into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        let mut rest = text;
        while !rest.is_empty() {
            let (line, after) = lines::split_first(rest);
            let mut next = after;
            while !next.is_empty() && !self.regex.is_match(lines::split_first(next).0) {
                next = lines::split_first(next).1;
            }
            let block = &rest[..rest.len() - next.len()];
            let (strays, keep) = if self.regex.is_match(line) {
                (
                    self.emit(line, &after[..after.len() - next.len()], out),
                    Keep::All,
                )
            } else {
                (block, Keep::Marked)
            };
            out.line += lines::breaks(&block[..block.len() - strays.len()]);
            loose::read(strays, keep, out);
            rest = next;
        }
    }

    fn cut(&self, bytes: &[u8]) -> usize {
        lines::cut_records(bytes, |_, line| self.regex.is_match(line))
    }
}
