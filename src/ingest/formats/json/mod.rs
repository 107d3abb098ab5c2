//! JSON objects: one to a line, in an array, or one after another.
//!
//! Most lines of a log differ only in their values. So the text between the values of a line that
//! has been scanned becomes a [`Shape`], and the next lines are read by comparing that text.

pub(super) mod scan;

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use bumpalo::Bump;

pub use scan::MAX_DEPTH;

use super::{Fit, Format, Sample, lines, text};
use crate::ingest::fields::{Binding, Fields, claim, guess_time};
use crate::ingest::outlet::Outlet;
use scan::{Fault, Value};

/// How many shapes are tried before a line is scanned.
const SHAPES: usize = 4;
/// What may stand between the objects of an array or a stream.
pub(super) const FILLER: &[char] = &[',', '[', ']', '}'];

/// Text that must stand before a value, or after the last.
struct Lead {
    text: Box<[u8]>,
    /// The first 16 bytes, and the bits of them that count: one comparison, for most leads.
    start: u128,
    mask: u128,
    before_string: bool,
}

impl Lead {
    fn new(text: &[u8], before_string: bool) -> Self {
        let (mut start, length) = ([0; 16], text.len().min(16));
        start[..length].copy_from_slice(&text[..length]);
        Self {
            text: text.into(),
            start: u128::from_le_bytes(start),
            mask: u128::MAX.checked_shr(128 - 8 * length as u32).unwrap_or(0),
            before_string,
        }
    }

    #[inline(always)]
    fn starts(&self, bytes: &[u8]) -> bool {
        match bytes.first_chunk::<16>() {
            Some(block) if self.text.len() <= 16 => u128::from_le_bytes(*block) & self.mask == self.start,
            _ => bytes.starts_with(&self.text),
        }
    }
}

/// A line without its values.
struct Shape {
    leads: Vec<Lead>,
    tail: Lead,
    binding: Arc<Binding>,
}

impl Shape {
    fn of(line: &str, values: &[Value], binding: Arc<Binding>) -> Option<Self> {
        let (bytes, mut reached) = (line.as_bytes(), 0);
        let lead = |value: &Value| {
            let is_array = !value.is_string && bytes[value.start] == b'[';
            (!is_array)
                .then(|| Lead::new(&bytes[std::mem::replace(&mut reached, value.end)..value.start], value.is_string))
        };
        let leads = values.iter().map(lead).collect::<Option<_>>()?;
        Some(Self { leads, tail: Lead::new(&[&bytes[reached..], b"\n"].concat(), false), binding })
    }

    /// Finds the values of the line at `at` if it has this shape, and gives the start of the next.
    #[inline(always)]
    fn read(&self, bytes: &[u8], mut at: usize, values: &mut [Value]) -> Option<usize> {
        for (lead, value) in self.leads.iter().zip(values) {
            if !lead.starts(&bytes[at..]) {
                return None;
            }
            at += lead.text.len();
            *value = if lead.before_string { scan::string(bytes, at)? } else { scan::scalar(bytes, at)? };
            at = value.end;
        }
        self.tail.starts(&bytes[at..]).then_some(at + self.tail.text.len())
    }
}

#[derive(Default)]
struct Json {
    /// Whether each line is one object.
    is_lines: bool,
    fields: Fields,
    shapes: Vec<Shape>,
    /// How many lines had none of the shapes.
    misses: usize,
    values: Vec<Value>,
}

impl Clone for Json {
    /// Shapes hold bindings, which belong to one plan.
    fn clone(&self) -> Self {
        Self { is_lines: self.is_lines, fields: self.fields.clone(), ..Self::default() }
    }
}

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    static ENVELOPE: LazyLock<regex::Regex> =
        LazyLock::new(|| regex::Regex::new(r#"^\s*\{\s*"[^"]*"\s*:\s*\[\s*(\{)"#).expect("the pattern is valid"));
    let (arena, maps) = (Bump::new(), &sample.options.maps);
    let mut is_object = |line: &&str| match scan::object(line, &arena, &mut Vec::new()) {
        Ok(end) => matches!(line[end..].trim_ascii(), "" | ","),
        Err(fault) => fault == Fault::TooDeep,
    };
    let mut filled =
        sample.filled().skip_while(|line| !line.trim_ascii_start().starts_with(['{', '[']) || text::has_time(line));
    let opening = filled.clone().next().or(Some(sample.text).filter(|_| sample.lines.is_empty()))?.trim_ascii_start();
    let is_stream = opening.strip_prefix('[').map_or_else(
        || opening.starts_with('{') && !is_object(&opening),
        |rest| rest.is_empty() || rest.trim_ascii_start().starts_with('{'),
    );
    let mut from = opening.as_ptr() as usize - sample.text.as_ptr() as usize;
    let line = filled.find(&mut is_object).filter(|line| {
        !is_stream
            || line.starts_with('{') && opening.starts_with('{') && scan::pairs(&sample.text[from..], &arena).is_err()
    });
    let says_something = |pairs: &[(&str, &str)]| {
        pairs.iter().any(|(name, _)| claim(name, maps).is_some()) || guess_time(pairs.iter().copied(), maps).is_some()
    };
    let is_bare = !scan::pairs(&sample.text[from..], &arena).is_ok_and(|pairs| says_something(&pairs));
    let inner = (is_bare && sample.text[from..].contains('['))
        .then(|| ENVELOPE.captures(sample.text)?.get(1))
        .flatten()
        .filter(|_| is_stream || sample.filled().count() == 1);
    from = inner.map_or(from, |brace| brace.start());
    let first = match line.filter(|_| inner.is_none()) {
        Some(line) => line,
        None if is_stream || inner.is_some() => {
            &sample.text[from..][scan::next_object(&sample.text.as_bytes()[from..])?.0]
        }
        None => return None,
    };
    let is_lines = line.is_some() && inner.is_none();
    let pairs = scan::pairs(first, &arena)
        .or_else(|fault| if fault == Fault::TooDeep { Ok(vec![("message", "")]) } else { Err(fault) })
        .ok()?;
    // A text log may quote objects, and a lone object with no field of an event is some other file.
    let objects = if from == 0 { usize::MAX / 4 } else { sample.filled().filter(&mut is_object).count() };
    let is_minority =
        from > 0 && inner.is_none() && (if is_lines { objects * 2 } else { 0 }) < text::count_records(sample);
    let is_log = says_something(&pairs) || is_lines && sample.filled().filter(&mut is_object).nth(1).is_some();
    let json = Json {
        is_lines,
        fields: Fields::new(guess_time(pairs.iter().copied(), maps).into_iter().collect()),
        ..Json::default()
    };
    (sample.is_stated || is_log && !is_minority)
        .then(|| Fit { bytes: inner.map_or(0, |brace| brace.start()), ..json.into() })
}

/// Counts or refuses a record that is no object.
pub(super) fn complain(fault: &Fault, out: &mut Outlet) {
    match fault {
        Fault::Malformed => out.skip("not a JSON object"),
        Fault::TooDeep => out.fail(format_args!("the JSON is nested deeper than the limit of {MAX_DEPTH}")),
    }
}

impl Json {
    /// Scans and emits the objects in a text, of which a line has one, as a rule.
    fn read_slowly<'a>(&mut self, mut text: &'a str, out: &mut Outlet<'a, '_>) {
        let (mut members, arena, length) = (Vec::new(), out.arena, text.len());
        while !text.trim_start_matches(|c: char| c.is_whitespace() || FILLER.contains(&c)).is_empty() {
            let end = match scan::object(text, arena, &mut members) {
                Ok(end) => end,
                Err(fault) => return complain(&fault, out),
            };
            let Some(binding) = self.fields.binding(members.iter().map(|(name, _)| *name), out) else { return };
            if binding.fill(|field| members[field].1.text(text, arena), out) {
                out.emit();
            }
            self.misses += 1;
            // Learning a shape costs more than scanning a line, so a log of many shapes learns few.
            let is_due = self.shapes.len() < SHAPES || self.misses.is_multiple_of(32);
            if self.is_lines
                && is_due
                && text.len() == length
                && text[end..].trim_ascii().is_empty()
                && members.len() < 256
            {
                let values: Vec<Value> = members.iter().map(|(_, value)| *value).collect();
                self.values.resize(self.values.len().max(values.len()), Value::default());
                self.shapes.splice(..0, Shape::of(text, &values, binding));
                self.shapes.truncate(SHAPES);
            }
            text = &text[end..];
        }
    }
}

impl Format for Json {
    fn name(&self) -> String {
        if self.is_lines { "JSON Lines" } else { "JSON" }.into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        if !self.is_lines {
            return lines::each_record(text, out, FILLER, scan::next_object, |object, out| {
                self.read_slowly(object, out)
            });
        }
        let (mut start, arena) = (0, out.arena);
        while start < text.len() {
            let Self { shapes, values, .. } = self;
            if let Some((shape, next)) =
                shapes.iter().find_map(|shape| Some((shape, shape.read(text.as_bytes(), start, values)?)))
            {
                if shape.binding.fill(|field| values[field].text(text, arena), out) {
                    out.emit();
                }
                start = next;
            } else {
                let end = lines::end(text, start);
                self.read_slowly(&text[start..end], out);
                start = end + 1;
            }
            out.line += u64::from(start <= text.len());
        }
    }

    fn cut(&self, bytes: &[u8]) -> usize {
        if self.is_lines { lines::cut(bytes) } else { lines::cut_after_records(bytes, scan::next_object) }
    }

    fn records_at(&self, text: &str, hits: &[usize]) -> Option<Vec<Range<usize>>> {
        self.is_lines.then(|| lines::around(text, hits))
    }

    fn escape(&self) -> Option<&'static str> {
        Some("\\u00")
    }
}
