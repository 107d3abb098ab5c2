//! logfmt: lines of `name=value` pairs, with quotes around values that hold spaces.

use std::ops::Range;

use bumpalo::Bump;

use super::json::scan;
use super::{Fit, Format, Sample, lines, text};
use crate::ingest::fields::{Fields, guess_time};
use crate::ingest::outlet::Outlet;

#[derive(Clone)]
struct Logfmt(Fields);

/// The pairs of a line, if it starts with one and mostly consists of them. Words that follow a
/// value with no quotes are part of it, as people who type such lines mean them.
fn split<'a>(line: &'a str, arena: &'a Bump, pairs: &mut Vec<(&'a str, &'a str)>) -> Option<()> {
    pairs.clear();
    let (bytes, mut at, mut open_value) = (line.as_bytes(), 0, None);
    loop {
        at += bytes[at..].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        if at == bytes.len() {
            return (pairs.len() >= 2).then_some(());
        }
        let word_end = at + bytes[at..].iter().take_while(|byte| !byte.is_ascii_whitespace()).count();
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | '@' | '/'))
        };
        match (line[at..word_end].split_once('=').filter(|(name, _)| is_name(name)), pairs.last_mut(), open_value) {
            (Some((name, value)), ..) if value.starts_with('"') => {
                let quoted = scan::string(bytes, at + name.len() + 2)?;
                pairs.push((name, quoted.text(line, arena)));
                (at, open_value) = (quoted.end + 1, None);
                continue;
            }
            (Some(pair), ..) => {
                open_value = Some(at + pair.0.len() + 1);
                pairs.push(pair);
            }
            (None, Some((name, value)), Some(start)) if matches!(*name, "msg" | "message" | "time" | "ts") => {
                *value = &line[start..word_end]
            }
            (None, Some(_), _) => pairs.push((&line[at..word_end], "")),
            (None, None, _) => return None,
        }
        at = word_end;
    }
}

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    let (arena, mut pairs) = (Bump::new(), Vec::new());
    let fitting: Vec<&str> = sample.filled().filter(|line| split(line, &arena, &mut pairs).is_some()).collect();
    let others = sample
        .filled()
        .filter(|line| !line.split(' ').next().is_some_and(|word| word.contains('=')) && text::has_time(line))
        .count();
    split(fitting.first()?, &arena, &mut pairs)?;
    let time = guess_time(pairs.iter().copied(), &sample.options.maps);
    (sample.is_stated || fitting.len() > others && fitting.len() * 10 >= sample.filled().count())
        .then(|| Logfmt(Fields::new(time.into_iter().collect())).into())
}

impl Format for Logfmt {
    fn name(&self) -> String {
        "logfmt".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        let mut pairs = Vec::new();
        lines::each(text, out, |line, out| match split(line, out.arena, &mut pairs) {
            Some(()) => self.0.emit(&pairs, out),
            None => out.skip("not a line of name=value pairs"),
        });
    }

    fn records_at(&self, text: &str, hits: &[usize]) -> Option<Vec<Range<usize>>> {
        Some(lines::around(text, hits))
    }

    fn escape(&self) -> Option<&'static str> {
        Some("\\u00")
    }
}
