//! JSON objects: one to a line, one after another, in an array, or in an array inside an envelope.

mod recognition;
pub(in crate::ingest) mod scan;
mod shape;

use std::ops::Range;

use regex::Regex;

pub(super) use recognition::{
    is_document, is_unfinished, recognise_envelope, recognise_lines, recognise_stream,
};
pub use scan::MAX_DEPTH;

use super::loose::Keep;
use super::{Format, lines, spans};
use crate::ingest::outlet::Outlet;
use crate::ingest::vocabulary::{Binding, Fields, Record};
use scan::{Fault, Value};
use shape::Shape;

/// How many shapes are tried before a line is scanned.
const SHAPES: usize = 4;
/// Learning a shape costs more than scanning a line, so a log of many shapes learns one in so many lines.
const LINES_FOR_EACH_SHAPE: usize = 32;
/// What may stand between the objects of an array or a stream.
pub(super) const FILLER: &[char] = &[',', '[', ']', '}'];
/// How JSON may write any letter.
pub(super) const ESCAPE: &str = "\\u00";

/// How the objects lie in the text.
#[derive(Clone)]
enum Layout {
    Lines,
    Stream,
    Envelope {
        /// What opens the array of records. A file may hold several envelopes.
        opening: Regex,
        is_inside: bool,
    },
}

pub(super) struct Json {
    layout: Layout,
    fields: Fields,
    shapes: Vec<Shape>,
    /// How many lines had none of the shapes.
    misses: usize,
    values: Vec<Value>,
}

impl Clone for Json {
    /// Shapes hold bindings, which belong to one plan.
    fn clone(&self) -> Self {
        Self::new(self.layout.clone(), self.fields.clone())
    }
}

/// Counts or refuses a record that is no object.
pub(super) fn complain(fault: &Fault, out: &mut Outlet) {
    match fault {
        Fault::Malformed => out.skip("not a JSON object"),
        Fault::TooDeep => out.fail(format_args!(
            "the JSON is nested deeper than the limit of {MAX_DEPTH}"
        )),
    }
}

fn is_filler(c: char) -> bool {
    c.is_whitespace() || FILLER.contains(&c)
}

/// Whether a line is an object, if perhaps a broken one, or only what stands between objects.
fn is_own(line: &str) -> bool {
    line.trim_start_matches([' ', '\t', '[', ','])
        .starts_with("{\"")
        || line.starts_with('{')
        || matches!(line.trim_ascii_end(), "[" | "]" | "]}")
}

impl Json {
    fn new(layout: Layout, fields: Fields) -> Self {
        Self {
            layout,
            fields,
            shapes: Vec::new(),
            misses: 0,
            values: Vec::new(),
        }
    }

    /// For a format that gives this one whole objects.
    pub fn of_objects() -> Self {
        Self::new(Layout::Stream, Fields::default())
    }

    /// Scans and emits the objects in a text, of which a line has one, as a rule.
    pub fn read_objects<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        let arena = out.arena;
        let mut members = Vec::new();
        let mut rest = text;
        loop {
            rest = rest.trim_start_matches(is_filler);
            if rest.is_empty() {
                return;
            }
            let end = match scan::object(rest, arena, &mut members) {
                Ok(end) => end,
                Err(fault) => return complain(&fault, out),
            };
            let Some(binding) = self
                .fields
                .binding(members.iter().map(|(name, _)| *name), out)
            else {
                return;
            };
            if !binding.key_value_lists.is_empty() {
                let record = members
                    .iter()
                    .map(|(name, value)| (*name, value.text(rest, arena)))
                    .collect();
                self.fields
                    .emit(&with_lists_opened(record, &binding, out), out);
            } else {
                if binding.fill(|field| members[field].1.text(rest, arena), out) {
                    out.emit();
                }
                if rest.len() == text.len() && rest[end..].trim_ascii().is_empty() {
                    self.learn_shape(text, &members, binding);
                }
            }
            rest = &rest[end..];
        }
    }

    fn learn_shape(
        &mut self,
        line: &str,
        members: &[(&str, Value)],
        binding: std::sync::Arc<Binding>,
    ) {
        self.misses += 1;
        let is_due = self.shapes.len() < SHAPES || self.misses.is_multiple_of(LINES_FOR_EACH_SHAPE);
        if matches!(self.layout, Layout::Lines) && is_due && members.len() < 256 {
            let values: Vec<Value> = members.iter().map(|(_, value)| *value).collect();
            self.values
                .resize(self.values.len().max(values.len()), Value::default());
            self.shapes.splice(..0, Shape::of(line, &values, binding));
            self.shapes.truncate(SHAPES);
        }
    }

    fn read_lines<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        let arena = out.arena;
        let mut start = 0;
        while start < text.len() {
            let Self { shapes, values, .. } = self;
            let mut fitting = shapes
                .iter()
                .filter_map(|shape| Some((shape, shape.read(text.as_bytes(), start, values)?)));
            if let Some((shape, next)) = fitting.next() {
                if shape
                    .binding
                    .fill(|field| values[field].text(text, arena), out)
                {
                    out.emit();
                }
                out.line += 1;
                start = next;
                continue;
            }
            let end = lines::end(text, start);
            if is_own(&text[start..end]) {
                self.read_objects(&text[start..end], out);
                out.line += u64::from(end < text.len());
                start = end + 1;
            } else {
                start = lines::read_strays(text, start, Keep::Marked, is_own, out);
            }
        }
    }

    /// Reads the objects inside the envelopes' arrays, and passes over whatever else those hold.
    fn read_enveloped<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        let Layout::Envelope {
            opening,
            mut is_inside,
        } = self.layout.clone()
        else {
            return;
        };
        let mut rest = text;
        while !rest.is_empty() {
            let line = out.line;
            let next = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
            let length = if !is_inside {
                let found = opening.find(rest);
                is_inside = found.is_some();
                found.map_or(rest.len(), |found| found.end())
            } else if next.len() < rest.len() {
                rest.len() - next.len()
            } else if rest.starts_with('{')
                && let Some((object, is_whole)) = scan::next_object(rest.as_bytes())
            {
                if is_whole {
                    self.read_objects(&rest[object.clone()], out);
                } else {
                    out.skip("the record is cut short");
                }
                object.end
            } else {
                is_inside = false;
                0
            };
            out.line = line + lines::breaks(&rest[..length]);
            rest = &rest[length..];
        }
        self.layout = Layout::Envelope { opening, is_inside };
    }
}

/// A record in which each list of keys and values has become fields, named as those of a nested object are.
fn with_lists_opened<'a>(
    mut record: Record<'a>,
    binding: &Binding,
    out: &Outlet<'a, '_>,
) -> Record<'a> {
    for field in binding.key_value_lists.iter().rev() {
        let (list_name, list) = record.remove(*field);
        for (key, value) in spans::attributes(&serde_json::from_str(list).unwrap_or_default()) {
            record.push((out.keep(&format!("{list_name}.{key}")), out.keep(&value)));
        }
    }
    record
}

impl Format for Json {
    fn name(&self) -> String {
        if matches!(self.layout, Layout::Lines) {
            "JSON Lines"
        } else {
            "JSON"
        }
        .into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        match self.layout {
            Layout::Lines => self.read_lines(text, out),
            Layout::Stream => {
                lines::each_record(text, out, FILLER, scan::next_object, |object, out| {
                    self.read_objects(object, out)
                })
            }
            Layout::Envelope { .. } => self.read_enveloped(text, out),
        }
    }

    fn cut(&self, bytes: &[u8]) -> usize {
        match self.layout {
            Layout::Lines => lines::cut_own_lines(bytes, is_own),
            _ => lines::cut_after_records(bytes, scan::next_object),
        }
    }

    fn records_at(&self, text: &str, hits: &[usize]) -> Option<Vec<Range<usize>>> {
        matches!(self.layout, Layout::Lines).then(|| lines::own_lines_around(text, hits, is_own))
    }

    fn needs_order(&self) -> bool {
        matches!(self.layout, Layout::Envelope { .. })
    }
}
