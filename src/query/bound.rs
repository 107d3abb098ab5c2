//! The right side of `<`, `<=`, `>` or `>=`. Its spelling chooses the type of the comparison, and a
//! value that is not of that type is neither above nor below it.

use std::cmp::Ordering;

use crate::trace::quantity::Dimension;
use crate::trace::time::{self, Zone};
use crate::trace::{Level, number};

/// The least number that is read as a time since 1970. A smaller number is a count or a code.
const LEAST_EPOCH_NUMBER: f64 = 1e8;

/// What a value is compared with.
#[derive(Clone, Debug)]
pub(super) enum Bound {
    /// A number, kept as it was typed, since a long id has more digits than a float.
    Number(String),
    Amount(Amount),
    Level(Level),
    /// An instant, and the zone of values that name none.
    Time(i64, Zone),
    Text(String),
}

/// A duration or a size.
#[derive(Clone, Debug)]
pub(super) struct Amount {
    pub dimension: Dimension,
    /// How many nanoseconds or bytes it is.
    pub base_units: f64,
    /// The nanoseconds or bytes in one unit of a bare number, if the field's name gives a unit, as
    /// `took_ms` does.
    pub bare_factor: Option<f64>,
}

impl Amount {
    /// A value in nanoseconds or bytes, if it is of this amount's dimension.
    fn measure(&self, value: &str) -> Option<f64> {
        if let Some(base_units) = self.dimension.parse(value) {
            return Some(base_units);
        }
        let factor = self.bare_factor?;
        Some((number::parse(value)? * factor).round())
    }
}

impl Bound {
    /// Reads what was typed after the operator, for the field of this name.
    pub fn parse(text: &str, field_name: &str, zone: Zone) -> Self {
        if number::parse(text).is_some() {
            return Self::Number(text.to_owned());
        }
        for dimension in Dimension::ALL {
            if let Some(base_units) = dimension.parse(text) {
                return Self::Amount(Amount {
                    dimension,
                    base_units,
                    bare_factor: dimension.factor_in_name(field_name),
                });
            }
        }
        // One letter is more likely a grade than a level.
        if text.len() > 1
            && let Some(level) = Level::parse(text)
        {
            return Self::Level(level);
        }
        // `1.2.30` would be a date too, but is more likely a version.
        if text.contains(['-', ':'])
            && let Some(instant) = time::instant(text, zone)
        {
            return Self::Time(instant, zone);
        }
        Self::Text(text.to_owned())
    }

    /// Where a value stands against the bound, if it is of the bound's type.
    pub fn order_of(&self, value: &str) -> Option<Ordering> {
        if value.is_empty() {
            return None;
        }
        match self {
            Self::Number(bound) => number::compare(value, bound),
            Self::Amount(bound) => bound.measure(value)?.partial_cmp(&bound.base_units),
            Self::Level(bound) => Some(Level::parse(value)?.cmp(bound)),
            Self::Time(bound, zone) => Some(instant_of(value, *zone)?.cmp(bound)),
            Self::Text(bound) => Some(value.cmp(bound)),
        }
    }
}

fn instant_of(value: &str, zone: Zone) -> Option<i64> {
    if number::parse(value).is_some_and(|number| number < LEAST_EPOCH_NUMBER) {
        return None;
    }
    time::instant(value, zone)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(field: &str, value: &str, typed: &str) -> Option<Ordering> {
        Bound::parse(typed, field, Zone::UTC).order_of(value)
    }

    #[test]
    fn the_typed_value_chooses_the_type() {
        assert_eq!(order("took", "900ms", "2s"), Some(Ordering::Less));
        assert_eq!(order("took_ms", "2500", "2s"), Some(Ordering::Greater));
        assert_eq!(order("heap", "1GiB", "900MB"), Some(Ordering::Greater));
        assert_eq!(
            order("priority", "crit", "warning"),
            Some(Ordering::Greater)
        );
        assert_eq!(
            order("due", "2026-03-04T12:00:00+02:00", "2026-03-04T10:00"),
            Some(Ordering::Equal)
        );
        assert_eq!(order("name", "bob", "alice"), Some(Ordering::Greater));
    }

    #[test]
    fn a_value_of_another_type_has_no_order() {
        assert_eq!(order("status", "n/a", "500"), None);
        assert_eq!(order("took", "900", "2s"), None);
        assert_eq!(order("took", "900ms", "500"), None);
        assert_eq!(order("name", "", "a"), None);
        assert_eq!(order("due", "503", "2026-03-04T10:00"), None);
    }
}
