//! Most lines of a log differ only in their values. So the text between the values of a line that has
//! been scanned becomes a [`Shape`], and the next lines are read by comparing that text.

use std::sync::Arc;

use super::scan::{self, Value};
use crate::ingest::vocabulary::Binding;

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
        let length = text.len().min(16);
        let mut start = [0; 16];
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
            Some(block) if self.text.len() <= 16 => {
                u128::from_le_bytes(*block) & self.mask == self.start
            }
            _ => bytes.starts_with(&self.text),
        }
    }
}

/// A line without its values.
pub(super) struct Shape {
    leads: Vec<Lead>,
    tail: Lead,
    pub binding: Arc<Binding>,
}

impl Shape {
    /// The shape of a line with these values. One that holds an array has none.
    pub fn of(line: &str, values: &[Value], binding: Arc<Binding>) -> Option<Self> {
        let bytes = line.as_bytes();
        let mut leads = Vec::with_capacity(values.len());
        let mut reached = 0;
        for value in values {
            if !value.is_string && bytes[value.start] == b'[' {
                return None;
            }
            leads.push(Lead::new(&bytes[reached..value.start], value.is_string));
            reached = value.end;
        }
        Some(Self {
            leads,
            tail: Lead::new(&[&bytes[reached..], b"\n"].concat(), false),
            binding,
        })
    }

    /// Finds the values of the line at `at` if it has this shape, and gives the start of the next.
    #[inline(always)]
    pub fn read(&self, bytes: &[u8], mut at: usize, values: &mut [Value]) -> Option<usize> {
        for (lead, value) in self.leads.iter().zip(values) {
            if !lead.starts(&bytes[at..]) {
                return None;
            }
            at += lead.text.len();
            *value = if lead.before_string {
                scan::string(bytes, at)?
            } else {
                scan::scalar(bytes, at)?
            };
            at = value.end;
        }
        self.tail
            .starts(&bytes[at..])
            .then_some(at + self.tail.text.len())
    }
}
