//! Conditions on the values of a record, as the vocabulary writes them: `[{ success = "false" }]`.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::trace::fold_name;

/// Holds if all the fields of any one table have their values.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub(super) struct Condition(Vec<BTreeMap<String, String>>);

/// A condition on records that have one list of names.
#[derive(Clone, Debug, Default)]
pub(super) struct BoundCondition(Vec<Vec<(usize, String)>>);

impl Condition {
    pub fn is_stated(&self) -> bool {
        !self.0.is_empty()
    }

    /// A table that names a field which the records lack can never hold, and is left out.
    pub fn bind(&self, folded_names: &[String]) -> BoundCondition {
        let place = |(name, wanted): (&String, &String)| {
            let name = fold_name(name);
            Some((
                folded_names.iter().position(|known| *known == name)?,
                wanted.clone(),
            ))
        };
        BoundCondition(
            self.0
                .iter()
                .filter_map(|table| table.iter().map(place).collect())
                .collect(),
        )
    }
}

impl BoundCondition {
    pub fn can_hold(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn fields(&self) -> impl Iterator<Item = usize> {
        self.0.iter().flatten().map(|(field, _)| *field)
    }

    pub fn holds<'a>(&self, value: &dyn Fn(usize) -> &'a str) -> bool {
        self.0.iter().any(|table| {
            table
                .iter()
                .all(|(field, wanted)| fits(wanted, value(*field)))
        })
    }
}

/// Case does not count, `#` is any digit, and a `*` at the start or the end is any text.
fn fits(wanted: &str, value: &str) -> bool {
    let is_same = |wanted: &str, value: &[u8]| {
        let agree =
            |(a, b): (u8, &u8)| a.eq_ignore_ascii_case(b) || a == b'#' && b.is_ascii_digit();
        wanted.len() == value.len() && wanted.bytes().zip(value).all(agree)
    };
    let value = value.as_bytes();
    if let Some(part) = wanted
        .strip_prefix('*')
        .and_then(|rest| rest.strip_suffix('*'))
    {
        part.is_empty()
            || value
                .windows(part.len())
                .any(|window| is_same(part, window))
    } else if let Some(end) = wanted.strip_prefix('*') {
        is_same(end, &value[value.len().saturating_sub(end.len())..])
    } else if let Some(start) = wanted.strip_suffix('*') {
        is_same(start, &value[..start.len().min(value.len())])
    } else {
        is_same(wanted, value)
    }
}

#[cfg(test)]
mod tests {
    use super::fits;

    #[test]
    fn values_fit_by_their_case_digits_and_ends() {
        assert!(
            fits("false", "FALSE")
                && fits("5##", "503")
                && fits("*_duration", "req_duration")
                && fits("*", "")
        );
        assert!(fits("*failed*", "it FAILED twice") && !fits("*failed*", "fail"));
        assert!(!fits("5##", "50") && !fits("5##", "5xx") && !fits("http*", "htt"));
    }
}
