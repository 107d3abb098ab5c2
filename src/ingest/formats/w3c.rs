//! Tables whose columns a `#Fields:` line names, as IIS, CloudFront and Zeek write them. A file may
//! change its columns halfway.

use super::{Fit, Format, Sample, Standing, lines};
use crate::ingest::outlet::Outlet;
use crate::ingest::vocabulary::{Fields, Guesses, Naming};

#[derive(Clone)]
struct W3c {
    names: Vec<String>,
    fields: Fields,
}

/// The names in a line that gives them.
fn names_in(line: &str) -> Option<&str> {
    line.strip_prefix("#Fields:")
        .or_else(|| line.strip_prefix("#fields\t"))
}

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    sample
        .filled()
        .take_while(|line| line.starts_with('#'))
        .find_map(names_in)?;
    let w3c = W3c {
        names: Vec::new(),
        fields: Fields::new(Naming::Table, Guesses::default()),
    };
    Some(Fit::new(w3c, Standing::Certain))
}

/// The values of a row. Between spaces, a value that holds one is in quotes. A `-` is no value.
fn values(row: &str) -> Vec<&str> {
    let mut values = Vec::new();
    if row.contains('\t') {
        values.extend(row.split('\t'));
    } else {
        let mut rest = row.trim_ascii();
        while !rest.is_empty() {
            let quoted = rest
                .strip_prefix('"')
                .and_then(|inner| inner.split_once('"'));
            let (value, after) = quoted
                .or_else(|| rest.split_once(' '))
                .unwrap_or((rest, ""));
            values.push(value);
            rest = after.trim_ascii_start();
        }
    }
    values
        .into_iter()
        .map(|value| if value == "-" { "" } else { value })
        .collect()
}

impl Format for W3c {
    fn name(&self) -> String {
        "table with #Fields".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        lines::each(text, out, |line, out| {
            if let Some(names) = names_in(line) {
                self.names = names.split_ascii_whitespace().map(str::to_owned).collect();
            } else if !line.starts_with('#') {
                let values = values(line);
                if values.len() != self.names.len() {
                    return out.skip(format_args!(
                        "the row has {} fields, and the header {}",
                        values.len(),
                        self.names.len()
                    ));
                }
                let record: Vec<(&str, &str)> =
                    self.names.iter().map(String::as_str).zip(values).collect();
                self.fields.emit(&record, out);
            }
        });
    }

    fn needs_order(&self) -> bool {
        true
    }
}
