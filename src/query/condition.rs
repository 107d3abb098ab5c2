//! Conditions such as `level>=warning`: one field, one operator, one value.

use std::cmp::Ordering;

use regex::Regex;

use super::bound::Bound;
use super::pattern::{Pattern, capture_name, slot_of};
use crate::trace::time::{self, Zone};
use crate::trace::{Event, Field, Level, LevelSet, Tag, number};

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
    const SPELLINGS: [(&str, Self); 7] = [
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
        Self::SPELLINGS
            .iter()
            .find_map(|(symbol, operator)| Some((*operator, text.strip_prefix(symbol)?)))
    }

    /// How it is written.
    pub fn symbol(self) -> &'static str {
        ["=", "!=", "<", "<=", ">", ">="][self as usize]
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

    /// Whether it is `=` or `!=`, which compare text.
    pub fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::Unequal)
    }

    /// Compares as a condition does, with `right` as the value that was typed.
    pub fn compare(self, left: &str, right: &str) -> bool {
        match self {
            Self::Equal => !left.is_empty() && left == right,
            Self::Unequal => left.is_empty() || left != right,
            _ => Bound::parse(right, "", Zone::UTC)
                .order_of(left)
                .is_some_and(|order| self.holds(order)),
        }
    }
}

/// What a condition asks of a field's value.
#[derive(Clone, Debug)]
pub(super) enum Test {
    /// `=` (true) or `!=` (false) with text, a glob or a capture.
    Fits(Pattern, bool),
    /// `<`, `<=`, `>` or `>=`.
    Compares(Operator, Bound),
    /// A comparison of ranks.
    Level(Operator, Level),
    /// A comparison of instants.
    Time(Operator, i64),
    /// `~` (true) or `!~` (false).
    Regex(Regex, bool),
    /// A comparison, other than `=`, with a capture. The value goes to this slot, to be compared
    /// once the capture is known.
    Later(usize),
}

/// A term that tests one field.
#[derive(Clone, Debug)]
pub(super) struct Condition {
    pub field: Field,
    pub test: Test,
    is_level: bool,
}

/// A term's leading field name and what follows it, if that starts with an operator.
pub(super) fn split(term: &str) -> Option<(&str, &str)> {
    let is_in_name = |c: char| c.is_alphanumeric() || "_.-:@/$%()[]".contains(c);
    let end = term.find(|c| !is_in_name(c))?;
    let (name, rest) = term.split_at(end);
    let has_operator =
        Operator::strip(rest).is_some() || rest.starts_with('~') || rest.starts_with("!~");
    (has_operator
        && name.starts_with(|c: char| c.is_alphabetic() || matches!(c, '_' | '@' | '%' | '$')))
    .then_some((name, rest))
}

/// A text without the quotes around it.
pub(super) fn unquote(text: &str) -> &str {
    ['"', '\'']
        .iter()
        .find_map(|quote| text.strip_prefix(*quote)?.strip_suffix(*quote))
        .unwrap_or(text)
}

impl Condition {
    /// Parses the two parts that [`split`] gave. A comparison with a capture is added to `guards`.
    pub fn parse(
        name: &str,
        rest: &str,
        zone: Zone,
        names: &mut Vec<String>,
        guards: &mut Vec<super::Guard>,
    ) -> Result<Self, String> {
        let field = Field::parse(name).map_err(|error| error.to_string())?;
        let is_level = field.is_level();
        let Some((operator, value)) = Operator::strip(rest) else {
            let (negation, text) = rest.split_once('~').unwrap_or_default();
            let regex = Regex::new(unquote(text)).map_err(|error| error.to_string())?;
            return Ok(Self {
                field,
                test: Test::Regex(regex, negation.is_empty()),
                is_level,
            });
        };
        let value = unquote(value);
        if let Some(capture) = capture_name(value)
            .filter(|capture| operator != Operator::Equal && capture.len() + 2 == value.len())
        {
            let slot = slot_of(&format!("\0{}", guards.len()), names);
            guards.push(super::Guard {
                slot,
                operator,
                name: capture.to_owned(),
            });
            return Ok(Self {
                field,
                test: Test::Later(slot),
                is_level,
            });
        }
        let pattern = Pattern::parse(value, names, |c| {
            matches!(c, '*' | '{' | '}' | '\\' | '"' | '\'' | ' ')
        })?;
        let test = match (pattern, Level::parse(value).filter(|_| is_level)) {
            (_, Some(level)) => Test::Level(operator, level),
            (Pattern::Text(text), _) if field.tag == Tag::TIME => Test::Time(
                operator,
                time::parse(&text, zone).map_err(|error| error.to_string())?,
            ),
            (pattern, _) if pattern.captures() && operator != Operator::Equal => {
                return Err(format!(
                    "after `{}`, a capture stands alone",
                    operator.symbol()
                ));
            }
            (pattern, _) if operator.is_equality() => Test::Fits(
                if is_level {
                    pattern.upper_case()
                } else {
                    pattern
                },
                operator == Operator::Equal,
            ),
            // A level on a scale that is not known is kept as its number.
            _ if is_level && number::parse(value).is_none() => {
                return Err(format!(
                    "`{value}` has no rank; the levels are trace, debug, info, warning, error and fatal"
                ));
            }
            (Pattern::Text(text), _) => Test::Compares(operator, Bound::parse(&text, name, zone)),
            _ => return Err(format!("`{}` takes no `*`", operator.symbol())),
        };
        Ok(Self {
            field,
            test,
            is_level,
        })
    }

    pub fn captures(&self) -> bool {
        matches!(
            &self.test,
            Test::Later(_) | Test::Fits(Pattern::Capture { .. }, _)
        )
    }

    pub fn is_level(&self) -> bool {
        self.is_level
    }

    /// The levels that an event can have and satisfy this.
    pub fn levels(&self) -> LevelSet {
        match self.test {
            Test::Level(operator, wanted) if self.field.tag == Tag::LEVEL => {
                LevelSet::of(|level| operator.holds(level.cmp(&wanted)))
            }
            _ => LevelSet::ALL,
        }
    }

    /// Whether the event satisfies this, if a capture may take any value.
    #[inline]
    pub fn fits(&self, event: &Event) -> bool {
        if let Test::Time(operator, wanted) = self.test {
            return event.time.map_or(operator == Operator::Unequal, |time| {
                operator.holds(time.cmp(&wanted))
            });
        }
        let value = self.field.value(event);
        match &self.test {
            Test::Fits(_, wanted) | Test::Regex(_, wanted) if value.is_empty() => !wanted,
            Test::Fits(pattern, wanted) if self.is_level => {
                pattern.fits(&value.to_ascii_uppercase()) == *wanted
            }
            Test::Fits(pattern, wanted) => pattern.fits(&value) == *wanted,
            Test::Regex(regex, wanted) => regex.is_match(&value) == *wanted,
            Test::Compares(operator, bound) => bound
                .order_of(&value)
                .is_some_and(|order| operator.holds(order)),
            Test::Level(operator, wanted) => Level::parse(&value)
                .map_or(*operator == Operator::Unequal, |level| {
                    operator.holds(level.cmp(wanted))
                }),
            Test::Time(..) | Test::Later(_) => true,
        }
    }
}
