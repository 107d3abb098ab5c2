//! The types of columns. A tag whose values are all numbers is a numeric column, but for the names
//! and texts among the standard tags.

use polars::prelude::{AnyValue, DataFrame, DataType};

use crate::Result;
use crate::trace::{Tag, number};

/// What a column's values are. Each type can hold those of the ones before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ColumnType {
    /// It has none so far.
    #[default]
    Empty,
    Whole,
    Real,
    Text,
}

impl ColumnType {
    /// The type that a column has with one more value.
    pub fn with(self, text: &str) -> Self {
        if self == Self::Text {
            return self;
        }
        self.max(Self::of(text))
    }

    /// `007` is an id, and so are `1e5` and a number that does not fit in 64 bits.
    fn of(text: &str) -> Self {
        let has_leading_zero = text.starts_with('0') && text != "0" && !text.starts_with("0.");
        if has_leading_zero || text.contains(['e', 'E', '+']) || number::parse(text).is_none() {
            Self::Text
        } else if text.contains('.') {
            Self::Real
        } else if text.parse::<i64>().is_ok() {
            Self::Whole
        } else {
            Self::Text
        }
    }

    /// A value of a column of this type.
    pub fn value(self, text: &str) -> AnyValue<'_> {
        match self {
            Self::Whole => text.parse().map_or(AnyValue::Null, AnyValue::Int64),
            Self::Real => text.parse().map_or(AnyValue::Null, AnyValue::Float64),
            Self::Empty | Self::Text => AnyValue::String(text),
        }
    }
}

/// Gives the columns of text that hold only numbers a numeric type.
pub(super) fn cast_numbers(events: &mut DataFrame) -> Result<()> {
    for name in events.get_column_names_owned() {
        let tag = Tag::named(&name);
        if tag.is_standard() && tag != Tag::LINE {
            continue;
        }
        let column = events.column(&name)?;
        let Ok(texts) = column.str() else { continue };
        let numeric_type = match texts
            .iter()
            .flatten()
            .fold(ColumnType::Empty, ColumnType::with)
        {
            ColumnType::Whole => DataType::Int64,
            ColumnType::Real => DataType::Float64,
            ColumnType::Empty | ColumnType::Text => continue,
        };
        events.with_column(column.strict_cast(&numeric_type)?)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::ColumnType;

    fn type_of(texts: &[&str]) -> ColumnType {
        texts
            .iter()
            .copied()
            .fold(ColumnType::Empty, ColumnType::with)
    }

    #[test]
    fn a_column_has_the_widest_type_of_its_values() {
        assert_eq!(type_of(&["0", "-7"]), ColumnType::Whole);
        assert_eq!(type_of(&["0.5", "7"]), ColumnType::Real);
        assert_eq!(type_of(&["7", "007"]), ColumnType::Text);
        assert_eq!(type_of(&["12345678901234567890"]), ColumnType::Text);
    }
}
