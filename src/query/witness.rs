//! The reverse of matching: the tags of an event that a selector matches. Test generation and
//! mutation write events this way.

use super::bound::Bound;
use super::condition::Test;
use super::guard::Guard;
use super::operator::Operator;
use super::pattern::Pattern;
use super::selector::Selector;
use super::term::Term;
use crate::trace::{Level, Tag, number, time};

/// The first printable character, and so a text that comes before nearly any other.
const FIRST_SORTING_TEXT: &str = "!";

/// Gives the value of a capture, by its name.
type CaptureValues<'v> = &'v dyn Fn(&str) -> String;

impl Selector {
    /// Tags for an event that should match, given the value of each capture. Regexes and words
    /// after a `#` are left out, so a caller that must be sure matches the event again.
    pub fn witness(&self, value_of: CaptureValues) -> Vec<(Tag, String)> {
        let mut tags = Vec::new();
        let mut message_pairs = Vec::new();
        for term in &self.terms {
            match term {
                Term::Key(binding) => {
                    for (word, tag) in binding.leading_words().iter().zip(Tag::KEY_WORDS) {
                        if word.pattern != Pattern::Any {
                            tags.push((tag, self.text_that_fits(&word.pattern, value_of)));
                        }
                    }
                }
                Term::Condition(condition) => {
                    let Some(value) = self.value_that_passes(&condition.test, value_of) else {
                        continue;
                    };
                    match condition.field.pair() {
                        Some(name) => message_pairs.push(format_pair(name, &value)),
                        None => tags.push((condition.field.tag.resolve_alias(), value)),
                    }
                }
            }
        }
        if !message_pairs.is_empty() {
            tags.push((Tag::MESSAGE, message_pairs.join(" ")));
        }
        tags
    }

    fn text_that_fits(&self, pattern: &Pattern, value_of: CaptureValues) -> String {
        match pattern {
            Pattern::Any => "x".into(),
            Pattern::Text(_) | Pattern::Glob(_) => pattern.pieces().concat(),
            Pattern::Capture(capture) => {
                let name = self.slots.name(capture.slot).unwrap_or("");
                format!("{}{}{}", capture.before, value_of(name), capture.after)
            }
        }
    }

    /// A value for a field, or `None` if the field is best left out.
    fn value_that_passes(&self, test: &Test, value_of: CaptureValues) -> Option<String> {
        match test {
            Test::Equals(pattern) => Some(self.text_that_fits(pattern, value_of)),
            Test::Compares(operator, bound) => Some(value_against(*operator, bound)),
            Test::Level(operator, wanted) => Some(level_against(*operator, *wanted)),
            Test::Guard(guard) => self.value_for_guard(guard, value_of),
            Test::NotEquals(_) | Test::Matches(_) | Test::NotMatches(_) | Test::Time(..) => None,
        }
    }

    fn value_for_guard(&self, guard: &Guard, value_of: CaptureValues) -> Option<String> {
        let compares_with_own_capture = self.slot(&guard.name).is_some();
        if compares_with_own_capture {
            return None;
        }
        let captured = value_of(&guard.name);
        if guard.operator == Operator::Unequal {
            // With a `0` appended the value differs, both as a text and as a whole number.
            return Some(format!("{captured}0"));
        }
        // A field's name only gives the unit of bare numbers, and the value written here has its own.
        let no_field_name = "";
        let bound = Bound::parse(&captured, no_field_name, self.zone);
        Some(value_against(guard.operator, &bound))
    }
}

fn format_pair(name: &str, value: &str) -> String {
    if value.contains([' ', ',', ';']) {
        format!("{name}: \"{value}\"")
    } else {
        format!("{name}: {value}")
    }
}

/// A value that passes a comparison with a bound: the bound itself for `<=` and `>=`, and one step
/// below or above it for `<` and `>`.
fn value_against(operator: Operator, bound: &Bound) -> String {
    let step: i8 = match operator {
        Operator::Less => -1,
        Operator::Greater => 1,
        _ => 0,
    };
    match bound {
        Bound::Number(text) | Bound::Text(text) if step == 0 => text.clone(),
        Bound::Number(text) => {
            let number = number::parse(text).unwrap_or_default();
            (number + f64::from(step)).to_string()
        }
        Bound::Amount(amount) => {
            let base_units = amount.base_units + f64::from(step);
            format!("{base_units}{}", amount.dimension.base_unit())
        }
        Bound::Level(level) => level_against(operator, *level),
        Bound::Time(instant, _) => {
            let shift = i64::from(step) * time::SECOND;
            time::rfc3339(instant.saturating_add(shift))
        }
        Bound::Text(_) if step < 0 => FIRST_SORTING_TEXT.into(),
        // A text sorts after its own prefix, so any added letter makes it greater.
        Bound::Text(text) => format!("{text}x"),
    }
}

/// The name of the least serious level that satisfies the operator against `wanted`. It is empty if
/// none does.
fn level_against(operator: Operator, wanted: Level) -> String {
    match operator.levels(wanted).next() {
        Some(level) => level.name().into(),
        None => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::Event;
    use crate::trace::time::Zone;

    #[test]
    fn a_witness_matches_its_selector() {
        let text = "SHOP*.*.bake-{n}.# level>info took<2s msg.note='a b' msg.price>{limit}";
        let selector = Selector::parse(text, Zone::UTC).unwrap();
        let tags = selector.witness(&|_| "7".into());
        let wanted = [
            (Tag::LEVEL, "WARNING"),
            (Tag::named("took"), "1999999999ns"),
            (Tag::AGENT_TYPE, "SHOP"),
            (Tag::ACTION, "bake-7"),
            (Tag::MESSAGE, "note: \"a b\" price: 8"),
        ];
        assert_eq!(tags, wanted.map(|(tag, value)| (tag, value.to_owned())));

        let mut event = Event::default();
        for (tag, value) in wanted {
            event.set(tag, value);
        }
        assert!(selector.matches(&event));
    }
}
