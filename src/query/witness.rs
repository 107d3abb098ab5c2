//! The reverse of matching: the tags of an event that a selector matches. Test generation and
//! mutation write events this way.

use super::Selector;
use super::condition::{Operator, Test};
use super::pattern::Pattern;
use super::selector::Term;
use crate::trace::{Level, Tag, number};

impl Selector {
    /// Tags for an event that should match, given the value of each capture. Regexes and words
    /// after a `#` are left out, so a caller that must be sure matches the event again.
    pub fn witness(&self, value_of: &dyn Fn(&str) -> String) -> Vec<(Tag, String)> {
        let spell = |pattern: &Pattern| match pattern {
            Pattern::Capture { before, slot, after } => {
                let name = self.names().find(|(at, _)| at == slot).map_or("", |(_, name)| name);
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
                Test::Compares(operator, value) => satisfying(*operator, value),
                Test::Level(operator, wanted) => Level::ALL
                    .iter()
                    .find(|level| operator.holds(level.cmp(&wanted)))
                    .map_or("", |level| level.name())
                    .into(),
                Test::Later(slot) => match self.guards().iter().find(|guard| guard.slot == *slot) {
                    Some(guard) => satisfying(guard.operator, &value_of(&guard.name)),
                    None => continue,
                },
                _ => continue,
            };
            match condition.field.pair() {
                Some(name) => pairs.push(format!(
                    "{name}: {}",
                    if value.contains([' ', ',', ';']) { format!("\"{value}\"") } else { value }
                )),
                None => tags.push((condition.field.tag.alias_of().unwrap_or(condition.field.tag), value)),
            }
        }
        tags.extend((!pairs.is_empty()).then(|| (Tag::MESSAGE, pairs.join(" "))));
        tags
    }
}

/// A value that compares with `other` as the operator asks.
fn satisfying(operator: Operator, other: &str) -> String {
    match (operator, number::parse(other)) {
        (Operator::Equal | Operator::AtMost | Operator::AtLeast, _) => other.into(),
        (Operator::Less, Some(number)) => (number - 1.0).to_string(),
        (_, Some(number)) => (number + 1.0).to_string(),
        (Operator::Less, None) => "!".into(),
        (_, None) => format!("{other}x"),
    }
}
