//! The reverse of matching: the tags of an event that a selector matches. Test generation and
//! mutation write events this way.

use super::Selector;
use super::bound::Bound;
use super::condition::{Operator, Test};
use super::pattern::Pattern;
use super::selector::Term;
use crate::trace::{Level, Tag, number, time};

impl Selector {
    /// Tags for an event that should match, given the value of each capture. Regexes and words
    /// after a `#` are left out, so a caller that must be sure matches the event again.
    pub fn witness(&self, value_of: &dyn Fn(&str) -> String) -> Vec<(Tag, String)> {
        let spell = |pattern: &Pattern| match pattern {
            Pattern::Capture {
                before,
                slot,
                after,
            } => {
                let name = self
                    .names()
                    .find(|(at, _)| at == slot)
                    .map_or("", |(_, name)| name);
                format!("{before}{}{after}", value_of(name))
            }
            Pattern::Any => "x".into(),
            other => other.pieces().concat(),
        };
        let (mut tags, mut pairs) = (Vec::new(), Vec::new());
        for term in &self.terms {
            let condition = match term {
                Term::Key(binding) => {
                    let words = Tag::KEY_WORDS
                        .into_iter()
                        .zip(&binding.segments[0])
                        .filter(|(_, word)| word.pattern != Pattern::Any);
                    tags.extend(words.map(|(tag, word)| (tag, spell(&word.pattern))));
                    continue;
                }
                Term::Condition(condition) => condition,
            };
            let value = match &condition.test {
                Test::Fits(pattern, true) => spell(pattern),
                Test::Compares(operator, bound) => bound.example(*operator),
                Test::Level(operator, wanted) => Level::ALL
                    .iter()
                    .find(|level| operator.holds(level.cmp(&wanted)))
                    .map_or("", |level| level.name())
                    .into(),
                Test::Later(slot) => match self.guards().iter().find(|guard| guard.slot == *slot) {
                    Some(guard) if guard.operator == Operator::Unequal => {
                        format!("{}0", value_of(&guard.name))
                    }
                    Some(guard) => {
                        Bound::parse(&value_of(&guard.name), "", self.zone).example(guard.operator)
                    }
                    None => continue,
                },
                _ => continue,
            };
            match condition.field.pair() {
                Some(name) => pairs.push(format!(
                    "{name}: {}",
                    if value.contains([' ', ',', ';']) {
                        format!("\"{value}\"")
                    } else {
                        value
                    }
                )),
                None => tags.push((
                    condition
                        .field
                        .tag
                        .alias_of()
                        .unwrap_or(condition.field.tag),
                    value,
                )),
            }
        }
        tags.extend((!pairs.is_empty()).then(|| (Tag::MESSAGE, pairs.join(" "))));
        tags
    }
}

impl Bound {
    /// A value that stands to the bound as `<`, `<=`, `>` or `>=` asks.
    fn example(&self, operator: Operator) -> String {
        let step: i8 = match operator {
            Operator::Less => -1,
            Operator::Greater => 1,
            _ => 0,
        };
        match self {
            Self::Number(text) | Self::Text(text) if step == 0 => text.clone(),
            Self::Number(text) => {
                (number::parse(text).unwrap_or_default() + f64::from(step)).to_string()
            }
            Self::Amount {
                dimension, amount, ..
            } => {
                format!(
                    "{}{}",
                    amount + f64::from(step),
                    dimension.units()[0].spellings[0]
                )
            }
            Self::Level(bound) => {
                let level = Level::ALL
                    .into_iter()
                    .find(|level| operator.holds(level.cmp(bound)));
                level.map_or("", Level::name).into()
            }
            Self::Time(time, _) => {
                time::rfc3339(time.saturating_add(i64::from(step) * time::SECOND))
            }
            // No text that is not empty comes before this one.
            Self::Text(_) if step < 0 => "!".into(),
            Self::Text(text) => format!("{text}x"),
        }
    }
}
