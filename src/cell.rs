//! One value of a result. It keeps its type until it is written, since each form writes numbers,
//! times and missing values in its own way.

use std::borrow::Cow;
use std::io::Write;

use crate::query::spans::{Figures, Stats};
use crate::trace::{Event, Field, Tag, number, time};

/// One value of a result.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell<'a> {
    /// No value.
    Missing,
    /// Text.
    Text(Cow<'a, str>),
    /// A whole number.
    Whole(i64),
    /// A number.
    Real(f64),
    /// True or false.
    Flag(bool),
    /// An instant, in nanoseconds.
    Time(i64),
}

impl<'a> Cell<'a> {
    /// An instant, if there is one.
    pub fn time(time: Option<i64>) -> Self {
        time.map_or(Self::Missing, Self::Time)
    }

    /// A duration in milliseconds, if there is one.
    pub fn millis(nanos: Option<i64>) -> Self {
        nanos.map(time::millis).into()
    }

    /// A number to six decimals, which spares the reader a float's noise.
    pub fn rounded(value: f64) -> Self {
        Self::from((value * 1e6).round() / 1e6)
    }

    /// The cells of a row of span statistics, in the order of [`Stats::COLUMNS`].
    pub fn of_stats(stats: &Stats) -> impl Iterator<Item = Self> + use<'a> {
        let counts = [stats.count.into(), stats.unfinished.into()];
        let figures = match stats.figures {
            Some(Figures {
                mean,
                p50,
                p95,
                p99,
                max,
            }) => [mean, p50, p95, p99, max].map(Self::rounded),
            None => std::array::from_fn(|_| Self::Missing),
        };
        counts.into_iter().chain(figures)
    }

    /// An event's value of a field.
    #[inline]
    pub fn of(field: &Field, event: &Event<'a>) -> Self {
        match field.tag {
            Tag::TIME => Self::time(event.time),
            Tag::FILE_LINE => Self::Whole(event.file_line as i64),
            Tag::ROUTING_KEY => match event.own_key() {
                // An empty key is a key, so it stays text.
                Some(key) => Self::Text(key.into()),
                None => Self::Missing,
            },
            Tag::DURATION => Self::number_or_text(event.get(Tag::DURATION)),
            Tag::LINE => Self::line_number_or_text(event.get(Tag::LINE)),
            _ => field.value(event).into(),
        }
    }

    #[inline]
    fn number_or_text(text: &'a str) -> Self {
        match number::parse(text) {
            Some(value) => Self::Real(value),
            None => text.into(),
        }
    }

    /// `007` and `+7` stay text, because a number would not be written the same way again.
    #[inline]
    fn line_number_or_text(text: &'a str) -> Self {
        if text.starts_with(['0', '+', '-']) && text != "0" {
            return text.into();
        }
        match text.parse() {
            Ok(line) => Self::Whole(line),
            Err(_) => text.into(),
        }
    }

    /// The cell with a text of its own.
    pub fn into_owned(self) -> Cell<'static> {
        match self {
            Self::Missing => Cell::Missing,
            Self::Text(text) => Cell::Text(text.into_owned().into()),
            Self::Whole(value) => Cell::Whole(value),
            Self::Real(value) => Cell::Real(value),
            Self::Flag(value) => Cell::Flag(value),
            Self::Time(time) => Cell::Time(time),
        }
    }

    /// Whether it is a number, which a table aligns to the right.
    pub(crate) fn is_number(&self) -> bool {
        matches!(self, Self::Whole(_) | Self::Real(_))
    }

    /// Appends the value with no quotes and no escapes. A missing value appends nothing.
    #[inline]
    pub(crate) fn write_unquoted(&self, out: &mut Vec<u8>) {
        match self {
            Self::Missing => {}
            Self::Text(text) => out.extend_from_slice(text.as_bytes()),
            Self::Whole(value) => {
                let mut digits = itoa::Buffer::new();
                out.extend_from_slice(digits.format(*value).as_bytes());
            }
            Self::Real(value) => write!(out, "{value}").expect("a Vec takes any bytes"),
            Self::Flag(true) => out.extend_from_slice(b"true"),
            Self::Flag(false) => out.extend_from_slice(b"false"),
            Self::Time(time) => time::write_rfc3339(*time, out),
        }
    }
}

/// Empty text is a missing value.
impl<'a> From<Cow<'a, str>> for Cell<'a> {
    #[inline]
    fn from(text: Cow<'a, str>) -> Self {
        if text.is_empty() {
            Self::Missing
        } else {
            Self::Text(text)
        }
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Cow::Borrowed(text).into()
    }
}

impl<'a> From<&'a String> for Cell<'a> {
    #[inline]
    fn from(text: &'a String) -> Self {
        text.as_str().into()
    }
}

impl From<String> for Cell<'_> {
    #[inline]
    fn from(text: String) -> Self {
        Cow::<str>::Owned(text).into()
    }
}

impl From<u64> for Cell<'_> {
    #[inline]
    fn from(count: u64) -> Self {
        Self::Whole(count as i64)
    }
}

impl From<usize> for Cell<'_> {
    #[inline]
    fn from(count: usize) -> Self {
        Self::Whole(count as i64)
    }
}

/// JSON has no infinity and no NaN, so those are missing values.
impl From<f64> for Cell<'_> {
    #[inline]
    fn from(value: f64) -> Self {
        if value.is_finite() {
            Self::Real(value)
        } else {
            Self::Missing
        }
    }
}

impl From<bool> for Cell<'_> {
    #[inline]
    fn from(value: bool) -> Self {
        Self::Flag(value)
    }
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cell_of(tag: Tag, value: &str) -> Cell<'_> {
        Cell::of(&tag.into(), &Event::default().with(tag, value))
    }

    #[test]
    fn what_is_no_value_is_missing() {
        assert_eq!(Cell::from(""), Cell::Missing);
        assert_eq!(Cell::from(f64::INFINITY), Cell::Missing);
        assert_eq!(Cell::from(None::<u64>), Cell::Missing);
    }

    #[test]
    fn a_line_is_a_number_only_if_that_loses_nothing() {
        assert_eq!(cell_of(Tag::LINE, "42"), Cell::Whole(42));
        assert_eq!(cell_of(Tag::LINE, "0"), Cell::Whole(0));
        for text in ["007", "+7", "-1", "4a"] {
            assert_eq!(cell_of(Tag::LINE, text), Cell::Text(text.into()));
        }
    }

    #[test]
    fn a_duration_that_is_no_number_stays_text() {
        assert_eq!(cell_of(Tag::DURATION, "1.5"), Cell::Real(1.5));
        assert_eq!(cell_of(Tag::DURATION, "slow"), Cell::Text("slow".into()));
    }

    #[test]
    fn an_empty_key_differs_from_none() {
        let empty = cell_of(Tag::ROUTING_KEY, Event::EMPTY_KEY);
        assert_eq!(empty, Cell::Text("".into()));
        assert_eq!(cell_of(Tag::ROUTING_KEY, ""), Cell::Missing);
    }

    #[test]
    fn spans_that_never_finished_have_counts_but_no_figures() {
        let cells: Vec<Cell> = Cell::of_stats(&Stats::of(Vec::new(), 2)).collect();
        assert_eq!(cells[..2], [Cell::Whole(0), Cell::Whole(2)]);
        assert_eq!(cells[2..], vec![Cell::Missing; 5]);
    }
}
