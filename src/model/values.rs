//! Value classes: the ranges, dates and words that a scenario's value may fall in, each valid or
//! invalid. The monitor classifies the values that it sees, and `cases` draws samples from them.

use chrono::format::StrftimeItems;
use chrono::{NaiveDate, NaiveTime};

use crate::trace::number;

/// The words that logs write for a missing value.
const ABSENT_WORDS: [&str; 4] = ["", "null", "none", "nil"];

/// The sample of a date class. Its day is past the twelfth, so no format with another order of
/// day and month reads it.
const SAMPLE_DATE: NaiveDate = NaiveDate::from_ymd_opt(2040, 10, 23).unwrap();

/// How far the sample of a half-open interval lies from its one end. That is past both the
/// boundary and its neighbour, which are tried as samples of their own.
const SAMPLE_MARGIN: f64 = 2.0;

/// A variable with its classes, the valid ones first.
#[derive(Clone, Debug)]
pub struct Value {
    /// The number of the variable.
    pub variable: usize,
    /// The variable's classes.
    pub classes: Vec<Class>,
}

impl Value {
    /// The index of the first class that holds a value.
    pub fn class_of(&self, value: &str) -> Option<usize> {
        self.classes.iter().position(|class| class.contains(value))
    }
}

/// Values that a system should treat alike.
#[derive(Clone, Debug)]
pub struct Class {
    /// The class as the spec writes it.
    pub text: String,
    /// Whether its values are allowed.
    pub is_valid: bool,
    domain: Domain,
}

/// The values that are in a class.
#[derive(Clone, Debug)]
enum Domain {
    Absent,
    /// The numbers between two ends, both included. An open end is infinite.
    Interval {
        low: f64,
        high: f64,
    },
    /// The dates that a strftime pattern reads.
    Date {
        format: String,
    },
    /// One number or word.
    Single(String),
}

impl Class {
    /// Parses a class whose values are allowed.
    pub(super) fn valid(text: String) -> Result<Self, String> {
        Ok(Self {
            domain: Domain::parse(&text)?,
            is_valid: true,
            text,
        })
    }

    /// Parses a class whose values are not allowed.
    pub(super) fn invalid(text: String) -> Result<Self, String> {
        Ok(Self {
            is_valid: false,
            ..Self::valid(text)?
        })
    }

    fn contains(&self, value: &str) -> bool {
        match &self.domain {
            Domain::Absent => is_absent(value),
            Domain::Interval { low, high } => {
                number::parse(value).is_some_and(|value| (*low..=*high).contains(&value))
            }
            Domain::Date { format } => NaiveDate::parse_from_str(value, format).is_ok(),
            Domain::Single(single) => match number::compare(single, value) {
                Some(order) => order.is_eq(),
                None => single.eq_ignore_ascii_case(value),
            },
        }
    }

    /// The values at the class's edges.
    pub fn boundaries(&self) -> Vec<String> {
        let Domain::Interval { low, high } = self.domain else {
            return Vec::new();
        };
        let mut boundaries = Vec::new();
        if low.is_finite() {
            boundaries.push(low.to_string());
        }
        if high.is_finite() && high > low {
            boundaries.push(high.to_string());
        }
        boundaries
    }

    /// A value from the middle of the class. The class `absent` gives the empty text.
    pub fn sample(&self) -> String {
        match &self.domain {
            Domain::Absent => String::new(),
            Domain::Interval { low, high } => sample_number(*low, *high).to_string(),
            Domain::Date { format } => sample_date(format),
            Domain::Single(single) => single.clone(),
        }
    }
}

impl Domain {
    fn parse(text: &str) -> Result<Self, String> {
        if let Some(format) = text.strip_prefix("date ") {
            let is_pattern = format.contains('%') && StrftimeItems::new(format).parse().is_ok();
            if !is_pattern {
                return Err(format!("`{format}` is no strftime pattern"));
            }
            let format = format.to_owned();
            return Ok(Self::Date { format });
        }
        if let Some((low, high)) = parse_interval(text) {
            if low > high {
                return Err(format!("`{text}` ends before it starts"));
            }
            return Ok(Self::Interval { low, high });
        }
        if text == "absent" {
            return Ok(Self::Absent);
        }
        Ok(Self::Single(text.to_owned()))
    }
}

/// The ends of `low..high`, of which either may be left out.
fn parse_interval(text: &str) -> Option<(f64, f64)> {
    let (low, high) = text.split_once("..")?;
    let low = match low.trim() {
        "" => f64::NEG_INFINITY,
        written => number::parse(written)?,
    };
    let high = match high.trim() {
        "" => f64::INFINITY,
        written => number::parse(written)?,
    };
    Some((low, high))
}

/// A number well inside an interval. It is rounded down, unless that would leave the interval.
fn sample_number(low: f64, high: f64) -> f64 {
    let middle = (low + high) / 2.0;
    let sample = if middle.is_finite() {
        middle
    } else if low.is_finite() {
        low + SAMPLE_MARGIN
    } else if high.is_finite() {
        high - SAMPLE_MARGIN
    } else {
        0.0
    };
    if sample.floor() >= low {
        sample.floor()
    } else {
        sample
    }
}

fn sample_date(format: &str) -> String {
    let midnight = SAMPLE_DATE.and_time(NaiveTime::MIN).and_utc();
    let mut text = String::new();
    // Some patterns can be read and not written. `to_string` would panic on those.
    _ = midnight.format(format).write_to(&mut text);
    text
}

/// Whether a value is missing, or is a word such as `null` that stands for a missing value.
pub(super) fn is_absent(value: &str) -> bool {
    ABSENT_WORDS
        .iter()
        .any(|word| word.eq_ignore_ascii_case(value))
}

#[cfg(test)]
mod tests {
    use super::Class;

    fn class(text: &str) -> Class {
        Class::valid(text.into()).unwrap()
    }

    #[test]
    fn samples_lie_inside_their_classes() {
        let expected = [
            ("1..10", "5"),
            ("3..", "5"),
            ("..0", "-2"),
            ("..", "0"),
            ("0.25..0.75", "0.5"),
            ("date %d/%m/%Y", "23/10/2040"),
            ("absent", ""),
            ("yes", "yes"),
        ];
        for (text, sample) in expected {
            assert_eq!(class(text).sample(), sample);
            assert!(class(text).contains(sample), "{text}");
        }
    }

    #[test]
    fn boundaries_are_the_finite_ends() {
        assert_eq!(class("1..10").boundaries(), ["1", "10"]);
        assert_eq!(class("4..4").boundaries(), ["4"]);
        assert_eq!(class("..0").boundaries(), ["0"]);
        assert!(class("yes").boundaries().is_empty());
    }

    #[test]
    fn malformed_classes_are_refused() {
        let problem = |text: &str| Class::valid(text.into()).unwrap_err();
        assert_eq!(problem("5..1"), "`5..1` ends before it starts");
        assert_eq!(problem("date today"), "`today` is no strftime pattern");
    }
}
