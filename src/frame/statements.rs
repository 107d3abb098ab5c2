//! One statement of a program may log messages that differ in a plain word, such as the name of a
//! product, and so have several templates. Where the log names the class and the line of each
//! statement, those templates are one action.

use hashbrown::HashSet;

use super::mentions::fixed_hash;
use crate::ingest::templates::VARIABLE;
use crate::trace::text::Interner;
use crate::trace::{Event, Tag};

/// Fewer variants are not merged, since two may be a success and a failure, which must stay apart.
const LEAST_VARIANTS: usize = 3;
/// The share of the shorter of two templates that must be a common start, for them to be variants.
/// The same source line is not enough, since a logging function may give its own line to unrelated
/// messages.
const LEAST_SHARE_OF_COMMON_START: f64 = 0.6;
/// A common start of this many bytes is enough, however long the templates are.
const LONG_COMMON_START_BYTES: f64 = 50.0;

/// Which statements logged which templates.
#[derive(Default)]
pub(super) struct Statements {
    uses: HashSet<TemplateUse>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct TemplateUse {
    action: u32,
    /// A hash of the class and the line.
    statement: u64,
}

/// Templates that may be variants of one.
struct Variants<'a> {
    actions: Vec<u32>,
    statements: HashSet<u64>,
    first: &'a str,
    /// The whole words with which they all start.
    common_start: &'a str,
}

impl Statements {
    #[inline]
    pub fn add(&mut self, event: &Event, action: u32) {
        let class = event.get(Tag::CLASS);
        let line = event.get(Tag::LINE);
        if event.get(Tag::ACTION).is_empty() && !class.is_empty() && !line.is_empty() {
            let statement = fixed_hash((class, line));
            self.uses.insert(TemplateUse { action, statement });
        }
    }

    /// For each action, the action that replaces it. Variants get one new action, which is added to
    /// `actions`.
    pub fn merge_variants(self, actions: &mut Interner) -> Vec<u32> {
        let mut merged: Vec<u32> = (0..actions.count() as u32).collect();
        let known = actions.clone();
        for variants in self.variants(&known) {
            if variants.actions.len() < LEAST_VARIANTS {
                continue;
            }
            let start = variants.common_start.trim_end_matches(VARIABLE);
            let action = actions.id(&format!("{start}{VARIABLE}"));
            for variant in variants.actions {
                merged[variant as usize] = action;
            }
        }
        merged
    }

    fn variants(self, actions: &Interner) -> Vec<Variants<'_>> {
        let mut uses: Vec<TemplateUse> = self.uses.into_iter().collect();
        // Templates that start alike are then neighbours.
        uses.sort_unstable_by_key(|one| actions.name(one.action));
        let mut all: Vec<Variants> = Vec::new();
        for of_action in uses.chunk_by(|a, b| a.action == b.action) {
            let action = of_action[0].action;
            let template = actions.name(action);
            let statements: HashSet<u64> = of_action.iter().map(|one| one.statement).collect();
            if let Some(last) = all.last_mut()
                && !last.statements.is_disjoint(&statements)
                && let Some(common_start) = long_common_start(last.first, template)
            {
                last.actions.push(action);
                last.statements.extend(statements);
                last.common_start = common_start;
            } else {
                all.push(Variants {
                    actions: vec![action],
                    statements,
                    first: template,
                    common_start: template,
                });
            }
        }
        all
    }
}

/// The whole words with which two templates both start, if these are long enough to make them variants.
fn long_common_start<'a>(first: &'a str, other: &str) -> Option<&'a str> {
    let pairs = first.bytes().zip(other.bytes());
    let same_bytes = pairs.take_while(|(a, b)| a == b).count();
    let same = &first[..first.floor_char_boundary(same_bytes)];
    // Drops the part of a word, or the `<` of a `<*>`, at which the two templates diverge.
    let whole_words = same.trim_end_matches(|last: char| last.is_alphanumeric() || last == '<');
    let shorter = first.len().min(other.len());
    let least = (LEAST_SHARE_OF_COMMON_START * shorter as f64).min(LONG_COMMON_START_BYTES);
    if (whole_words.len() as f64) < least {
        return None;
    }
    Some(whole_words)
}

#[cfg(test)]
mod tests {
    use crate::frame::sample::frame;

    fn actions(templates: &[(&str, u32)]) -> Vec<String> {
        let mut lines = String::new();
        for (template, line) in templates {
            let template = template.replace(' ', "~");
            lines += &format!("1 oven - action= template={template} class=Oven line={line}\n");
        }
        let frame = frame(&lines);
        let action_of = |row| frame.kinds()[frame.kind(row) as usize].action;
        (0..frame.row_count())
            .map(|row| frame.actions().name(action_of(row)).to_owned())
            .collect()
    }

    #[test]
    fn the_variants_of_one_statement_are_one_action() {
        let found = actions(&[
            ("baked a loaf of rye", 7),
            ("baked a loaf of spelt", 7),
            ("baked a loaf of rice", 7),
            ("baked a loaf of wheat", 9),
        ]);
        let merged = "baked a loaf of <*>";
        assert_eq!(found, [merged, merged, merged, "baked a loaf of wheat"]);
    }

    #[test]
    fn two_outcomes_and_unrelated_messages_stay_apart() {
        let templates = [
            "the payment was taken",
            "the payment was refused",
            "the door is open",
            "the oven is hot",
        ];
        assert_eq!(actions(&templates.map(|template| (template, 7))), templates);
    }
}
