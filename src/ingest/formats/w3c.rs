//! Tables whose columns a `#Fields:` line names, as IIS, CloudFront and Zeek write them. A file may
//! change its columns halfway, so it is read in order.

use super::{Confidence, Fit, Format, Sample, lines};
use crate::ingest::emitter::Emitter;
use crate::ingest::vocabulary::{BindingCache, Guesses, Naming};

/// What stands in a column that has no value.
const NO_VALUE: &str = "-";

#[derive(Clone)]
struct W3cReader {
    /// The names in the latest `#Fields:` line.
    columns: Vec<String>,
    bindings: BindingCache,
}

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    let mut directives = sample
        .non_blank_lines()
        .take_while(|line| line.starts_with('#'));
    if !directives.any(|line| column_names(line).is_some()) {
        return None;
    }
    let reader = W3cReader {
        columns: Vec::new(),
        bindings: BindingCache::new(Naming::Table, Guesses::default()),
    };
    Some(Fit::new(reader, Confidence::Certain))
}

/// If a line is a `#Fields:` directive, the names of the columns that it lists.
fn column_names(line: &str) -> Option<&str> {
    line.strip_prefix("#Fields:")
        .or_else(|| line.strip_prefix("#fields\t"))
}

/// The values of a row. They are parted by tabs if it has any, and otherwise by spaces.
fn split_row(row: &str) -> Vec<&str> {
    let mut values = if row.contains('\t') {
        row.split('\t').collect()
    } else {
        split_at_spaces(row)
    };
    for value in &mut values {
        if *value == NO_VALUE {
            *value = "";
        }
    }
    values
}

/// Splits a row in which a value that holds a space is in quotes.
fn split_at_spaces(row: &str) -> Vec<&str> {
    let mut values = Vec::new();
    let mut rest = row.trim_ascii();
    while !rest.is_empty() {
        let (value, after_value) = split_first_value(rest);
        values.push(value);
        rest = after_value.trim_ascii_start();
    }
    values
}

fn split_first_value(text: &str) -> (&str, &str) {
    if let Some(after_quote) = text.strip_prefix('"')
        && let Some((value, rest)) = after_quote.split_once('"')
    {
        return (value, rest);
    }
    text.split_once(' ').unwrap_or((text, ""))
}

impl W3cReader {
    fn read_line<'a>(&mut self, line: &'a str, out: &mut Emitter<'a, '_>) {
        if let Some(names) = column_names(line) {
            self.columns = names.split_ascii_whitespace().map(str::to_owned).collect();
        } else if !line.starts_with('#') {
            self.read_row(line, out);
        }
    }

    fn read_row<'a>(&mut self, row: &'a str, out: &mut Emitter<'a, '_>) {
        let values = split_row(row);
        if values.len() != self.columns.len() {
            out.skip_record(format_args!(
                "the row has {} fields, and the header {}",
                values.len(),
                self.columns.len()
            ));
            return;
        }
        let names = self.columns.iter().map(String::as_str);
        let record: Vec<(&str, &str)> = names.zip(values).collect();
        self.bindings.emit(&record, out);
    }
}

impl Format for W3cReader {
    fn name(&self) -> String {
        "table with #Fields".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        lines::each(text, out, |line, out| self.read_line(line, out));
    }

    fn needs_order(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ingest::formats::test_log::TestLog;
    use crate::trace::Tag;

    #[test]
    fn values_between_spaces_or_tabs() {
        let ends_in_open_quote = "a  \"b c\" - \"d";
        assert_eq!(split_row(ends_in_open_quote), ["a", "b c", "", "\"d"]);
        assert_eq!(split_row("a b\t-\t"), ["a b", "", ""]);
    }

    #[test]
    fn the_columns_may_change_halfway() {
        let log = TestLog::read(&[
            "#Version: 1.0",
            "#Fields: date time agent",
            "2026-03-24 10:15:07 pump",
            "#Fields: agent date time",
            "fan 2026-03-24 10:15:08",
            "fan 2026-03-24",
        ]);
        assert_eq!(log.format, "table with #Fields");
        assert_eq!(log.values(Tag::AGENT), ["pump", "fan"]);
        assert_eq!(
            log.times(),
            ["2026-03-24T10:15:07.000Z", "2026-03-24T10:15:08.000Z"]
        );
        assert_eq!(
            log.first_skipped,
            "6: the row has 2 fields, and the header 3"
        );
    }
}
