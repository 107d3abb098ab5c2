//! logfmt: lines of `name=value` pairs, with quotes around values that hold spaces.

use std::ops::Range;

use bumpalo::Bump;

use super::json::scan;
use super::loose::Keep;
use super::{Fit, Format, Sample, Standing, lines};
use crate::ingest::outlet::Outlet;
use crate::ingest::vocabulary::{Fields, Guesses, Naming, Record};
use crate::trace::Tag;

#[derive(Clone)]
struct Logfmt(Fields);

/// The name and the start of the value, if a word is a pair.
fn as_pair(word: &str) -> Option<(&str, &str)> {
    let length =
        word.find(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-' | '.' | '@' | '/'))?;
    let (name, rest) = word.split_at(length);
    Some((name, rest.strip_prefix('=').filter(|_| !name.is_empty())?))
}

/// The pairs of a line, if it starts with one and has more. Words that follow a message or a time with
/// no quotes are part of it, as people who type such lines mean them.
pub(super) fn split<'a>(line: &'a str, arena: &'a Bump, pairs: &mut Record<'a>) -> Option<()> {
    pairs.clear();
    let bytes = line.as_bytes();
    let mut at = 0;
    // Where the last value starts, if more words may belong to it.
    let mut open_value = None;
    loop {
        at += bytes[at..]
            .iter()
            .take_while(|byte| byte.is_ascii_whitespace())
            .count();
        if at == bytes.len() {
            return (pairs.len() >= 2).then_some(());
        }
        let mut end = at
            + bytes[at..]
                .iter()
                .take_while(|byte| !byte.is_ascii_whitespace())
                .count();
        match (as_pair(&line[at..end]), open_value) {
            (Some((name, value)), _) if value.starts_with('"') => {
                let quoted = scan::string(bytes, at + name.len() + 2)?;
                pairs.push((name, quoted.text(line, arena)));
                open_value = None;
                end = quoted.end + 1;
            }
            (Some((name, value)), _) => {
                pairs.push((name, value));
                open_value =
                    matches!(name, "msg" | "message" | "time" | "ts").then_some(end - value.len());
            }
            (None, Some(start)) => pairs.last_mut()?.1 = &line[start..end],
            (None, None) if pairs.is_empty() => return None,
            (None, None) => pairs.push((&line[at..end], "")),
        }
        at = end;
    }
}

fn is_own(line: &str) -> bool {
    as_pair(line.trim_ascii_start()).is_some()
        && split(line, &Bump::new(), &mut Vec::new()).is_some()
}

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    let arena = Bump::new();
    let record_of = |line| {
        let mut pairs = Vec::new();
        split(line, &arena, &mut pairs)?;
        // A text log's line may start with a pair, but is mostly words.
        let with_value = pairs
            .iter()
            .filter(|(name, _)| line.contains(&format!("{name}=")))
            .count();
        (sample.is_stated || with_value * 2 >= pairs.len()).then_some(pairs)
    };
    let records: Vec<Record> = sample.filled().filter_map(record_of).take(24).collect();
    let fields = Fields::new(Naming::Open, Guesses::of(&records, sample.options()));
    (!records.is_empty()).then(|| Fit::new(Logfmt(fields), Standing::Named))
}

impl Format for Logfmt {
    fn name(&self) -> String {
        "logfmt".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        let mut pairs = Vec::new();
        let mut start = 0;
        while start < text.len() {
            let end = lines::end(text, start);
            let line = lines::bare(&text[start..end]);
            if split(line, out.arena, &mut pairs).is_none() {
                start = lines::read_strays(text, start, Keep::Marked, is_own, out);
                continue;
            }
            if self.0.fill(&pairs, out) {
                // Among the lines of other programs, one with no message would seem to say nothing.
                if out.wrapping.is_some() {
                    out.event.set_default(Tag::MESSAGE, line);
                }
                out.emit();
            }
            out.line += u64::from(end < text.len());
            start = end + 1;
        }
    }

    fn cut(&self, bytes: &[u8]) -> usize {
        lines::cut_own_lines(bytes, is_own)
    }

    fn records_at(&self, text: &str, hits: &[usize]) -> Option<Vec<Range<usize>>> {
        Some(lines::own_lines_around(text, hits, is_own))
    }
}
