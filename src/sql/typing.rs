//! The types of columns. A tag whose values are all numbers is a numeric column. The standard
//! tags that hold names and texts, such as `agent` and `message`, always stay text.

use polars::prelude::{AnyValue, DataFrame, DataType};

use crate::Result;
use crate::trace::{Tag, number};

/// What a column's values are. Each type can also hold the values of the types listed before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ColumnType {
    /// The column has no values so far.
    #[default]
    Empty,
    Whole,
    Real,
    Text,
}

impl ColumnType {
    /// The type that a column has with one more value.
    pub fn widened_for(self, text: &str) -> Self {
        if self == Self::Text {
            return self;
        }
        self.max(Self::of(text))
    }

    /// The narrowest type that holds a value. `007`, `1e5` and whole numbers that do not fit in 64 bits
    /// are likely ids, so they are text.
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
        let keeps_its_type = tag.is_standard() && tag != Tag::LINE;
        if keeps_its_type {
            continue;
        }
        let column = events.column(&name)?;
        let Ok(texts) = column.str() else { continue };
        let values = texts.iter().flatten();
        let column_type = values.fold(ColumnType::Empty, ColumnType::widened_for);
        let numeric_type = match column_type {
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
            .fold(ColumnType::Empty, ColumnType::widened_for)
    }

    #[test]
    fn a_column_has_the_widest_type_of_its_values() {
        assert_eq!(type_of(&["0", "-7"]), ColumnType::Whole);
        assert_eq!(type_of(&["0.5", "7"]), ColumnType::Real);
        assert_eq!(type_of(&["7", "007"]), ColumnType::Text);
        assert_eq!(type_of(&["12345678901234567890"]), ColumnType::Text);
    }
}
