//! JSON Lines: an object for each row.

use super::{Cell, Encoder};

pub(super) struct Jsonl {
    /// What stands before each value: `{"name":` or `,"name":`.
    leads: Vec<String>,
}

impl Jsonl {
    pub fn new(columns: &[&str]) -> Self {
        let lead = |(index, name): (usize, &&str)| {
            format!(
                "{}{}:",
                if index == 0 { '{' } else { ',' },
                serde_json::Value::from(*name)
            )
        };
        Self {
            leads: columns.iter().enumerate().map(lead).collect(),
        }
    }
}

impl Encoder for Jsonl {
    fn start(&self, _: &mut Vec<u8>) {}

    fn row(&self, cells: &[Cell], out: &mut Vec<u8>) {
        for (lead, cell) in self.leads.iter().zip(cells) {
            out.extend_from_slice(lead.as_bytes());
            match cell {
                Cell::Missing => out.extend_from_slice(b"null"),
                Cell::Text(text) => _ = serde_json::to_writer(&mut *out, text),
                Cell::Time(_) => {
                    out.push(b'"');
                    cell.write_plain(out);
                    out.push(b'"');
                }
                _ => cell.write_plain(out),
            }
        }
        out.extend_from_slice(b"}\n");
    }
}
