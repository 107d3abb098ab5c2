//! Most lines of a log differ only in their values. So the text between the values of a line that has
//! been scanned becomes a [`Shape`], and the next lines are read by comparing that text.

use std::sync::Arc;

use super::scan::{self, Member, Value};
use crate::ingest::vocabulary::Binding;

/// How many shapes are tried before a line is scanned. Each wrong one costs a comparison.
const MAX_SHAPES: usize = 4;
/// Learning a shape costs more than scanning a line. So once the cache is full, a shape is learnt
/// only from one in this many scanned lines.
const MISSES_FOR_EACH_SHAPE: usize = 32;
/// A line with this many members is data whose names seldom repeat, and gets no shape.
const TOO_MANY_MEMBERS: usize = 256;
/// How many bytes one comparison covers.
const BLOCK_BYTES: usize = size_of::<u128>();

/// Text that every line of a shape has at some place, such as `,"level":"`.
struct Literal {
    text: Box<[u8]>,
    /// The first bytes as one number, so that one comparison does for most literals.
    first_block: u128,
    /// The bits of that number that belong to the text.
    mask: u128,
}

impl Literal {
    fn new(text: &[u8]) -> Self {
        let length = text.len().min(BLOCK_BYTES);
        let mut first_block = [0; BLOCK_BYTES];
        first_block[..length].copy_from_slice(&text[..length]);
        let mut mask = [0; BLOCK_BYTES];
        mask[..length].fill(0xff);
        Self {
            text: text.into(),
            first_block: u128::from_le_bytes(first_block),
            mask: u128::from_le_bytes(mask),
        }
    }

    #[inline(always)]
    fn is_prefix_of(&self, bytes: &[u8]) -> bool {
        match bytes.first_chunk::<BLOCK_BYTES>() {
            Some(block) if self.text.len() <= BLOCK_BYTES => {
                u128::from_le_bytes(*block) & self.mask == self.first_block
            }
            _ => bytes.starts_with(&self.text),
        }
    }
}

/// The place of one value in a shape.
struct Slot {
    before: Literal,
    is_string: bool,
}

/// A line without its values.
struct Shape {
    slots: Vec<Slot>,
    /// What follows the last value, with the line break.
    tail: Literal,
}

impl Shape {
    /// The shape of a line with these members. A line that holds an array has no shape.
    fn of(line: &str, members: &[Member]) -> Option<Self> {
        let bytes = line.as_bytes();
        let mut slots = Vec::with_capacity(members.len());
        let mut previous_end = 0;
        for Member { value, .. } in members {
            let is_array = !value.is_string && bytes[value.start] == b'[';
            if is_array {
                return None;
            }
            slots.push(Slot {
                before: Literal::new(&bytes[previous_end..value.start]),
                is_string: value.is_string,
            });
            previous_end = value.end;
        }
        let tail = Literal::new(&[&bytes[previous_end..], b"\n"].concat());
        Some(Self { slots, tail })
    }

    /// Finds the values of the line at `at` if it has this shape, and gives the start of the next.
    #[inline(always)]
    fn read(&self, bytes: &[u8], mut at: usize, values: &mut [Value]) -> Option<usize> {
        for (slot, value) in self.slots.iter().zip(values) {
            if !slot.before.is_prefix_of(&bytes[at..]) {
                return None;
            }
            at += slot.before.text.len();
            *value = if slot.is_string {
                scan::string(bytes, at)?
            } else {
                scan::scalar(bytes, at)?
            };
            at = value.end;
        }
        if !self.tail.is_prefix_of(&bytes[at..]) {
            return None;
        }
        Some(at + self.tail.text.len())
    }
}

/// A line that has a known shape.
pub(super) struct MatchedLine<'c> {
    pub binding: &'c Binding,
    pub values: &'c [Value],
    /// Where the next line starts.
    pub end: usize,
}

/// The shapes that were learnt last.
#[derive(Default)]
pub(in crate::ingest) struct ShapeCache {
    /// Each shape with the binding of its members' names. The newest shape comes first.
    shapes: Vec<(Shape, Arc<Binding>)>,
    /// How many lines had none of the shapes.
    misses: usize,
    /// Room for the values of one line.
    values: Vec<Value>,
}

impl Clone for ShapeCache {
    /// Bindings belong to one plan, so a copy starts empty.
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl ShapeCache {
    /// The line at `start`, if it has one of the shapes.
    #[inline(always)]
    pub(super) fn match_line(&mut self, bytes: &[u8], start: usize) -> Option<MatchedLine<'_>> {
        for (shape, binding) in &self.shapes {
            if let Some(end) = shape.read(bytes, start, &mut self.values) {
                return Some(MatchedLine {
                    binding,
                    values: &self.values,
                    end,
                });
            }
        }
        None
    }

    /// Counts a line that had to be scanned, and learns its shape if one is due.
    pub(super) fn note_miss(&mut self, line: &str, members: &[Member], binding: Arc<Binding>) {
        self.misses += 1;
        let has_room = self.shapes.len() < MAX_SHAPES;
        let is_due = has_room || self.misses.is_multiple_of(MISSES_FOR_EACH_SHAPE);
        if !is_due || members.len() >= TOO_MANY_MEMBERS {
            return;
        }
        let Some(shape) = Shape::of(line, members) else {
            return;
        };
        if self.values.len() < members.len() {
            self.values.resize(members.len(), Value::default());
        }
        self.shapes.insert(0, (shape, binding));
        self.shapes.truncate(MAX_SHAPES);
    }
}

#[cfg(test)]
mod tests {
    use bumpalo::Bump;

    use super::*;

    fn shape_of(line: &str) -> Option<Shape> {
        let arena = Bump::new();
        let mut members = Vec::new();
        scan::object(line, &arena, &mut members).unwrap();
        Shape::of(line, &members)
    }

    #[test]
    fn a_shape_reads_lines_that_differ_only_in_values() {
        let shape = shape_of(r#"{"a_name_longer_than_a_block":"x","n":1}"#).unwrap();
        let mut values = [Value::default(); 2];
        let text = "{\"a_name_longer_than_a_block\":\"yz\",\"n\":25}\nmore";
        assert_eq!(
            shape.read(text.as_bytes(), 0, &mut values),
            text.find("more")
        );
        let texts = values.map(|value| &text[value.start..value.end]);
        assert_eq!(texts, ["yz", "25"]);

        let other_name = text.replace("\"n\"", "\"m\"");
        assert_eq!(shape.read(other_name.as_bytes(), 0, &mut values), None);
    }

    #[test]
    fn a_line_with_an_array_has_no_shape() {
        assert!(shape_of(r#"{"a":[1]}"#).is_none());
        assert!(shape_of(r#"{"a":"[1]"}"#).is_some());
    }
}
