//! The six comparisons, as selectors, the guards of specs and the goals of nets write them.

use std::cmp::Ordering;

use super::bound::Bound;
use crate::trace::Level;
use crate::trace::time::Zone;

/// A comparison of two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `=`
    Equal,
    /// `!=`
    Unequal,
    /// `<`
    Less,
    /// `<=`
    AtMost,
    /// `>`
    Greater,
    /// `>=`
    AtLeast,
}

impl Operator {
    /// The longer symbols come first, so that `<=` is not read as `<`.
    const SYMBOLS: [(&str, Self); 7] = [
        ("!=", Self::Unequal),
        ("<=", Self::AtMost),
        (">=", Self::AtLeast),
        ("==", Self::Equal),
        ("=", Self::Equal),
        ("<", Self::Less),
        (">", Self::Greater),
    ];

    /// The operator at the start of a text, and the rest.
    pub fn strip(text: &str) -> Option<(Self, &str)> {
        for (symbol, operator) in Self::SYMBOLS {
            if let Some(rest) = text.strip_prefix(symbol) {
                return Some((operator, rest));
            }
        }
        None
    }

    /// How it is written.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "=",
            Self::Unequal => "!=",
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Greater => ">",
            Self::AtLeast => ">=",
        }
    }

    /// Whether it holds for two values that are in this order.
    #[inline]
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::Unequal => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }

    /// Whether it holds for a value that may be missing. For a missing one, only `!=` holds.
    #[inline]
    pub(super) fn holds_if_present<T: Ord>(self, value: Option<T>, wanted: T) -> bool {
        match value {
            Some(value) => self.holds(value.cmp(&wanted)),
            None => self == Self::Unequal,
        }
    }

    /// Whether a value is of a bound's type, and satisfies this operator against it.
    #[inline]
    pub(super) fn holds_against(self, value: &str, bound: &Bound) -> bool {
        bound.order_of(value).is_some_and(|order| self.holds(order))
    }

    /// The levels for which `level OPERATOR wanted` holds, the least serious first.
    pub(super) fn levels(self, wanted: Level) -> impl Iterator<Item = Level> {
        Level::ALL
            .into_iter()
            .filter(move |level| self.holds(level.cmp(&wanted)))
    }

    /// Whether it is `=` or `!=`, which compare text.
    pub fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::Unequal)
    }

    /// Compares as a condition does, with `right` as the value that was typed.
    pub fn compare(self, left: &str, right: &str) -> bool {
        match self {
            Self::Equal => !left.is_empty() && left == right,
            Self::Unequal => left.is_empty() || left != right,
            _ => {
                let no_field_name = "";
                self.holds_against(left, &Bound::parse(right, no_field_name, Zone::UTC))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Operator;

    #[test]
    fn a_symbol_is_read_whole() {
        for (_, operator) in Operator::SYMBOLS {
            let text = format!("{}5", operator.symbol());
            assert_eq!(Operator::strip(&text), Some((operator, "5")));
        }
    }

    #[test]
    fn equality_compares_text_and_an_order_compares_by_type() {
        assert!(Operator::Unequal.compare("10", "10.0"));
        assert!(Operator::AtLeast.compare("10", "10.0"));
        assert!(Operator::Less.compare("900ms", "2s"));
        assert!(!Operator::Equal.compare("", ""));
    }
}
