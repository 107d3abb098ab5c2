//! Conditions on the values of a record, as the vocabulary writes them: `[{ success = "false" }]`.
//! A condition is bound once to a list of names, and then tested on each record.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::trace::fold_name;

/// Gives the value of a record's field, by its index.
pub(super) type Values<'v, 'a> = &'v dyn Fn(usize) -> &'a str;

/// Holds if all the fields of any one table fit their patterns.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub(super) struct Condition {
    tables: Vec<BTreeMap<String, String>>,
}

/// A condition on records that have one list of names.
#[derive(Clone, Debug, Default)]
pub(super) struct BoundCondition {
    /// It holds if all the tests of any one of these pass.
    alternatives: Vec<Vec<FieldTest>>,
}

#[derive(Clone, Debug)]
struct FieldTest {
    field: usize,
    pattern: String,
}

impl Condition {
    pub fn is_stated(&self) -> bool {
        !self.tables.is_empty()
    }

    /// A table that names a field which the records lack can never hold, and is left out.
    pub fn bind(&self, folded_names: &[String]) -> BoundCondition {
        let tables = self.tables.iter();
        let alternatives = tables.filter_map(|table| bind_table(table, folded_names));
        BoundCondition {
            alternatives: alternatives.collect(),
        }
    }
}

fn bind_table(table: &BTreeMap<String, String>, folded_names: &[String]) -> Option<Vec<FieldTest>> {
    let mut tests = Vec::new();
    for (name, pattern) in table {
        let folded_name = fold_name(name);
        let field = folded_names
            .iter()
            .position(|known| *known == folded_name)?;
        let pattern = pattern.clone();
        tests.push(FieldTest { field, pattern });
    }
    Some(tests)
}

impl BoundCondition {
    pub fn can_hold(&self) -> bool {
        !self.alternatives.is_empty()
    }

    /// The fields whose values it tests.
    pub fn fields(&self) -> impl Iterator<Item = usize> {
        self.alternatives.iter().flatten().map(|test| test.field)
    }

    pub fn holds(&self, value: Values) -> bool {
        let passes = |test: &FieldTest| fits(&test.pattern, value(test.field));
        self.alternatives
            .iter()
            .any(|tests| tests.iter().all(passes))
    }
}

/// Case does not count, `#` is any digit, and a `*` at the start or the end is any text.
fn fits(pattern: &str, value: &str) -> bool {
    let value = value.as_bytes();
    match pattern.as_bytes() {
        [b'*'] | [b'*', b'*'] => true,
        [b'*', middle @ .., b'*'] => {
            let mut parts = value.windows(middle.len());
            parts.any(|part| fits_whole(middle, part))
        }
        [b'*', suffix @ ..] => {
            let suffix_start = value.len().saturating_sub(suffix.len());
            fits_whole(suffix, &value[suffix_start..])
        }
        [prefix @ .., b'*'] => {
            let prefix_end = prefix.len().min(value.len());
            fits_whole(prefix, &value[..prefix_end])
        }
        whole => fits_whole(whole, value),
    }
}

fn fits_whole(pattern: &[u8], value: &[u8]) -> bool {
    let mut pairs = pattern.iter().zip(value);
    pattern.len() == value.len() && pairs.all(|(wanted, byte)| fits_byte(*wanted, *byte))
}

fn fits_byte(wanted: u8, byte: u8) -> bool {
    let is_wanted_digit = wanted == b'#' && byte.is_ascii_digit();
    is_wanted_digit || wanted.eq_ignore_ascii_case(&byte)
}

#[cfg(test)]
mod tests {
    use super::fits;

    #[test]
    fn values_fit_by_their_case_digits_and_ends() {
        assert!(fits("false", "FALSE"));
        assert!(fits("5##", "503"));
        assert!(fits("*_duration", "req_duration"));
        assert!(fits("*", ""));
        assert!(fits("*failed*", "it FAILED twice"));
        assert!(!fits("*failed*", "fail"));
        assert!(!fits("5##", "50"));
        assert!(!fits("5##", "5xx"));
        assert!(!fits("http*", "htt"));
    }
}
