//! Binding keys in SQL. Partitioned Parquet has each event's routing key in a column, with a dot
//! before each word but U+0001 before the level word, so that one regex matches a binding key exactly.

use super::dialect::Dialect;
use super::regex;
use crate::query::binding::{Binding, EventKey, Word};
use crate::query::pattern::Pattern;
use crate::trace::Event;
use crate::trace::key::{WordBuffer, Words};
use crate::trace::time::Zone;

/// The column that holds [`match_key`].
pub const KEY_COLUMN: &str = "match_key";

const LEVEL_PREFIX: char = '\u{1}';

// The parts of regexes that match the key column.
const BEFORE_ORDINARY_WORD: &str = r"\.";
const BEFORE_LEVEL_WORD: &str = r"\x01";
const BEFORE_ANY_WORD: &str = r"[.\x01]";
const WORD_CHARACTER: &str = r"[^.\x01]";

/// An event's routing key in the form that the predicates match.
pub fn match_key(event: &Event, zone: Zone) -> String {
    let mut buffer = WordBuffer::new();
    let key = EventKey::new(event, Words::of(event, zone, &mut buffer));
    let mut text = String::new();
    for index in 0..key.word_count() {
        if key.is_level(index) {
            text.push(LEVEL_PREFIX);
        } else {
            text.push('.');
        }
        text.push_str(&key.words.escaped(index));
    }
    text
}

pub(super) fn to_sql(dialect: Dialect, binding: &Binding) -> String {
    let mut segments: Vec<String> = Vec::new();
    for words in &binding.segments {
        segments.push(words.iter().map(word_regex).collect());
    }
    let any_words = format!("(?:{BEFORE_ANY_WORD}.*)?");
    let whole_key = regex::anchored(&segments.join(&any_words));
    dialect.regex_matches(KEY_COLUMN, &whole_key)
}

/// A regex for one word and the character before it.
fn word_regex(word: &Word) -> String {
    let text = regex::of_pattern(&word.pattern, WORD_CHARACTER);
    let case_may_matter =
        word.pattern != Pattern::Any && text.contains(|c: char| c.is_ascii_alphabetic());
    if case_may_matter {
        format!("(?:{BEFORE_ORDINARY_WORD}{text}|{BEFORE_LEVEL_WORD}(?i:{text}))")
    } else {
        format!("{BEFORE_ANY_WORD}{text}")
    }
}
