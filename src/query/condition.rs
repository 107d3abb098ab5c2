//! Conditions such as `level>=warning`: one field, one operator, one value.

use std::borrow::Cow;

use regex::Regex;

use super::bound::Bound;
use super::capture::{Captures, Slots, with_capture};
use super::guard::Guard;
use super::operator::Operator;
use super::pattern::Pattern;
use super::syntax::{ConditionText, strip_capture, unquote};
use crate::trace::time::{self, Zone};
use crate::trace::{Event, Field, Level, LevelSet, Tag, number};

/// What a condition asks of a field's value.
#[derive(Clone, Debug)]
pub(super) enum Test {
    /// `=` with text, a glob or a capture.
    Equals(Pattern),
    /// `!=` with text or a glob.
    NotEquals(Pattern),
    /// `~`.
    Matches(Regex),
    /// `!~`.
    NotMatches(Regex),
    /// `<`, `<=`, `>` or `>=`.
    Compares(Operator, Bound),
    /// A comparison of the level field with a level, by rank.
    Level(Operator, Level),
    /// A comparison of the event's time with an instant.
    Time(Operator, i64),
    /// A comparison, other than `=`, with a capture.
    Guard(Guard),
}

/// A term that tests one field.
#[derive(Clone, Debug)]
pub(super) struct Condition {
    pub field: Field,
    pub test: Test,
    /// The cached result of [`Field::is_level`], which is too slow to call for each event.
    pub is_level: bool,
}

impl Test {
    /// Parses an operator and its value.
    fn parse(text: &str, field: &Field, zone: Zone, slots: &mut Slots) -> Result<Self, String> {
        let Some((operator, value)) = Operator::strip(text) else {
            return Self::parse_regex(text);
        };
        let value = unquote(value);
        if operator != Operator::Equal
            && let Some((name, after_capture)) = strip_capture(value)
            && after_capture.is_empty()
        {
            return Ok(Self::Guard(Guard {
                slot: slots.add_unnamed(),
                operator,
                name: name.to_owned(),
            }));
        }
        if field.is_level()
            && let Some(level) = Level::parse(value)
        {
            return Ok(Self::Level(operator, level));
        }

        let pattern = Pattern::parse(value, slots, is_escapable)?;
        if field.tag == Tag::TIME
            && let Pattern::Text(text) = &pattern
        {
            let instant = time::parse(text, zone).map_err(|error| error.to_string())?;
            return Ok(Self::Time(operator, instant));
        }
        let symbol = operator.symbol();
        if pattern.is_capture() && operator != Operator::Equal {
            return Err(format!("after `{symbol}`, a capture stands alone"));
        }
        if operator.is_equality() {
            return Ok(Self::equality(operator, pattern, field));
        }
        // A level on a scale that is not known is kept as its number.
        if field.is_level() && number::parse(value).is_none() {
            return Err(format!(
                "`{value}` has no rank; the levels are trace, debug, info, warning, error and fatal"
            ));
        }
        let Pattern::Text(text) = pattern else {
            return Err(format!("`{symbol}` takes no `*`"));
        };
        let bound = Bound::parse(&text, &field.name, zone);
        Ok(Self::Compares(operator, bound))
    }

    /// The text that a value must equal, if the test is `=` with plain text.
    pub fn required_text(&self) -> Option<&str> {
        match self {
            Self::Equals(Pattern::Text(text)) => Some(text),
            _ => None,
        }
    }

    /// Parses `~REGEX` or `!~REGEX`.
    fn parse_regex(text: &str) -> Result<Self, String> {
        let (_, source) = text.split_once('~').unwrap_or_default();
        let regex = Regex::new(unquote(source)).map_err(|error| error.to_string())?;
        if text.starts_with('!') {
            Ok(Self::NotMatches(regex))
        } else {
            Ok(Self::Matches(regex))
        }
    }

    fn equality(operator: Operator, mut pattern: Pattern, field: &Field) -> Self {
        if field.is_level() {
            pattern = pattern.upper_case();
        }
        if operator == Operator::Equal {
            Self::Equals(pattern)
        } else {
            Self::NotEquals(pattern)
        }
    }
}

/// Whether a backslash escapes this character. Other backslashes are plain text, so that a Windows
/// path needs no doubling.
fn is_escapable(character: char) -> bool {
    matches!(character, '*' | '{' | '}' | '\\' | '"' | '\'' | ' ')
}

impl Condition {
    pub fn parse(text: &ConditionText, zone: Zone, slots: &mut Slots) -> Result<Self, String> {
        let field = Field::parse(text.field_name).map_err(|error| error.to_string())?;
        Ok(Self {
            test: Test::parse(text.test, &field, zone, slots)?,
            is_level: field.is_level(),
            field,
        })
    }

    /// Whether a match fills a slot of the captures.
    pub fn fills_slot(&self) -> bool {
        matches!(
            self.test,
            Test::Guard(_) | Test::Equals(Pattern::Capture(_))
        )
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

    /// Whether the event satisfies this, if a capture may take any value. A missing value satisfies
    /// only `!=` and `!~`.
    #[inline]
    pub fn fits(&self, event: &Event) -> bool {
        // The time is tested first, since asking for it as a value would format it.
        if let Test::Time(operator, wanted) = self.test {
            return operator.holds_if_present(event.time, wanted);
        }
        let value = self.field.value(event);
        match &self.test {
            Test::Equals(pattern) => self.is_equal(&value, pattern),
            Test::NotEquals(pattern) => !self.is_equal(&value, pattern),
            Test::Matches(regex) => !value.is_empty() && regex.is_match(&value),
            Test::NotMatches(regex) => value.is_empty() || !regex.is_match(&value),
            Test::Compares(operator, bound) => operator.holds_against(&value, bound),
            Test::Level(operator, wanted) => {
                operator.holds_if_present(Level::parse(&value), *wanted)
            }
            Test::Time(..) | Test::Guard(_) => true,
        }
    }

    #[inline]
    fn is_equal(&self, value: &str, pattern: &Pattern) -> bool {
        if value.is_empty() {
            false
        } else if self.is_level {
            pattern.fits(&value.to_ascii_uppercase())
        } else {
            pattern.fits(value)
        }
    }

    /// Puts the event's value in the slot that this condition [fills](Condition::fills_slot), and
    /// calls `go_on`. Returns whether the search is over.
    #[inline]
    pub fn search<'a>(
        &self,
        event: &Event<'a>,
        captures: &mut Captures<'a>,
        go_on: impl FnOnce(&mut Captures<'a>) -> bool,
    ) -> bool {
        match self.slot_and_value(event) {
            Some((slot, value)) => with_capture(captures, slot, value, go_on),
            None => false,
        }
    }

    #[inline]
    fn slot_and_value<'a>(&self, event: &Event<'a>) -> Option<(usize, Cow<'a, str>)> {
        let value = self.field.value(event);
        match &self.test {
            Test::Guard(guard) => Some((guard.slot, value)),
            Test::Equals(Pattern::Capture(capture)) => {
                let part = match value {
                    Cow::Borrowed(value) => Cow::Borrowed(capture.take(value)?),
                    Cow::Owned(value) => Cow::Owned(capture.take(&value)?.to_owned()),
                };
                Some((capture.slot, part))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::query::syntax::split_condition;

    fn parse(term: &str) -> Result<Condition, String> {
        let text = split_condition(term).unwrap();
        Condition::parse(&text, Zone::UTC, &mut Slots::default())
    }

    #[test]
    fn a_missing_value_satisfies_only_a_negation() {
        let holds = |term| parse(term).unwrap().fits(&Event::default());
        for term in ["user!=*", "user!~^$", "level!=info", "time!=2026-03-04"] {
            assert!(holds(term), "{term}");
        }
        for term in ["user=*", "user~^$", "level<error", "time<2026-03-04"] {
            assert!(!holds(term), "{term}");
        }
    }

    #[test]
    fn an_order_takes_neither_a_glob_nor_part_of_a_capture() {
        assert_eq!(parse("n<1*").unwrap_err(), "`<` takes no `*`");
        assert_eq!(
            parse("n>=x{m}").unwrap_err(),
            "after `>=`, a capture stands alone"
        );
    }
}
