//! `--regex`: a line that matches starts a record, each named group is a field, and the lines that
//! follow until the next match continue its message.

use regex::Regex;

use super::{Fit, Format, Sample, lines};
use crate::ingest::fields::Fields;
use crate::ingest::outlet::Outlet;
use crate::trace::Tag;

#[derive(Clone)]
struct Pattern(Regex, Fields);

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    let regex = sample.options.regex.as_ref()?;
    sample.filled().any(|line| regex.is_match(line)).then(|| Pattern(regex.clone(), Fields::default()).into())
}

impl Format for Pattern {
    fn name(&self) -> String {
        "text by --regex".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        let (Self(regex, fields), first_line) = (self, out.line);
        let mut numbered = text.lines().zip(first_line..).peekable();
        while let Some((line, number)) = numbered.next() {
            out.line = number;
            let Some(found) = regex.captures(line) else {
                if !line.trim_ascii().is_empty() {
                    out.skip("does not match --regex");
                }
                continue;
            };
            let named = regex
                .capture_names()
                .zip(found.iter())
                .filter_map(|(name, group)| Some((name?, group.map_or("", |group| group.as_str().trim()))));
            let more: Vec<&str> = std::iter::from_fn(|| numbered.next_if(|(line, _)| !regex.is_match(line)))
                .map(|(line, _)| line)
                .collect();
            if fields.fill(&named.collect::<Vec<_>>(), out) {
                out.event.set_default(Tag::MESSAGE, line[found.get_match().end()..].trim());
                if !more.is_empty() {
                    let message = [out.event.get(Tag::MESSAGE)].into_iter().chain(more).collect::<Vec<_>>().join("\n");
                    out.event.set(Tag::MESSAGE, out.keep(message.trim_end()));
                }
                out.emit();
            }
        }
        out.line = first_line + lines::breaks(text);
    }

    fn cut(&self, bytes: &[u8]) -> usize {
        lines::cut_records(bytes, |_, line| self.0.is_match(line))
    }
}
