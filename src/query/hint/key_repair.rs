//! The cheapest edit of a binding key under which it matches some event. As for an edit distance,
//! dynamic programming goes through the typed words and keeps the cheapest edit for each number of
//! the event's words that is covered so far.

use crate::query::binding::{EventKey, Word};
use crate::query::capture::Slots;
use crate::query::syntax::split_words;
use crate::trace::key::{WordBuffer, Words};
use crate::trace::text::closest;
use crate::trace::time::Zone;
use crate::trace::{Event, Level};

/// The cost of keeping a word as it was typed.
const NO_COST: usize = 0;
/// The cost of the commonest mistakes: a `*` too few or too many, no `#` at the end, the wrong
/// case, only the start of a word, or another spelling of the level.
const SLIP_COST: usize = 1;
/// The cost of an edit that changes more of the meaning: another word, or a `#` within the key.
const GUESS_COST: usize = 3;
/// A repair that costs more than this is another key, and not what the user meant.
const MAX_COST: usize = 6;

/// A single letter is the start of too many words to say which was meant.
const SHORTEST_PREFIX: usize = 2;
/// A shorter word is one typo away from too many others.
const SHORTEST_MISTYPED_WORD: usize = 4;

/// The cheapest repair for any of the events. A tie goes to the first in alphabetical order.
pub(super) fn repair_key(typed_key: &str, events: &[Event], zone: Zone) -> Option<String> {
    let repairs = events.iter().filter_map(|event| {
        let mut buffer = WordBuffer::new();
        let key = EventKey::new(event, Words::of(event, zone, &mut buffer));
        let edit = cheapest_edit(typed_key, &key)?;
        Some((edit.cost, edit.words.join(".")))
    });
    let (_, repaired_key) = repairs.min()?;
    Some(repaired_key)
}

fn cheapest_edit(typed_key: &str, key: &EventKey) -> Option<Edit> {
    let mut edits = Edits::none(key);
    // Before any word is typed, the empty edit covers no words, at no cost.
    edits.cheapest[0] = Some(Edit::default());
    for typed in split_words(typed_key) {
        edits.insert_wildcards(GUESS_COST);
        let word = Word::parse(typed, &mut Slots::default()).ok()?;
        edits = edits.followed_by(typed, &word, key);
    }
    edits.insert_wildcards(SLIP_COST);
    edits.cheapest[key.word_count()].take()
}

/// The start of a repaired binding key.
#[derive(Clone, Default)]
struct Edit {
    cost: usize,
    words: Vec<String>,
}

/// The edits of the words that have been typed so far.
struct Edits {
    /// The cheapest edit that covers each number of the event's words, from none to all.
    cheapest: Vec<Option<Edit>>,
}

impl Edits {
    fn none(key: &EventKey) -> Self {
        Self {
            cheapest: vec![None; key.word_count() + 1],
        }
    }

    /// Extends an edit by `extra_cost` and by `word`, if given. The result is kept if it is the
    /// cheapest edit that covers `covered` words of the event's key.
    fn offer(&mut self, covered: usize, edit: &Edit, extra_cost: usize, word: Option<&str>) {
        let cost = edit.cost + extra_cost;
        let known = &mut self.cheapest[covered];
        let is_cheapest = known.as_ref().is_none_or(|known| cost < known.cost);
        if cost > MAX_COST || !is_cheapest {
            return;
        }
        let mut words = edit.words.clone();
        if let Some(word) = word {
            words.push(word.to_owned());
        }
        *known = Some(Edit { cost, words });
    }

    /// Lets each edit cover more words with a `*` or a `#` that was not typed.
    fn insert_wildcards(&mut self, hash_cost: usize) {
        let word_count = self.cheapest.len() - 1;
        for covered in 0..word_count {
            let Some(edit) = self.cheapest[covered].clone() else {
                continue;
            };
            self.offer(covered + 1, &edit, SLIP_COST, Some("*"));
            for end in covered + 1..=word_count {
                self.offer(end, &edit, hash_cost, Some("#"));
            }
        }
    }

    /// The edits after one more typed word, which is kept, repaired or, if it is a `*`, dropped.
    fn followed_by(&self, typed: &str, word: &Word, key: &EventKey) -> Self {
        let mut next = Self::none(key);
        for (covered, edit) in self.cheapest.iter().enumerate() {
            let Some(edit) = edit else {
                continue;
            };
            if typed == "#" {
                for end in covered..=key.word_count() {
                    next.offer(end, edit, NO_COST, Some("#"));
                }
                continue;
            }
            if typed == "*" {
                let no_word = None;
                next.offer(covered, edit, SLIP_COST, no_word);
            }
            if covered < key.word_count()
                && let Some(repair) = repair_word(typed, word, key, covered)
            {
                next.offer(covered + 1, edit, repair.cost, Some(&repair.text));
            }
        }
        next
    }
}

/// What a typed word must become to fit one word of an event's key.
struct WordRepair {
    cost: usize,
    text: String,
}

fn repair_word(typed: &str, word: &Word, key: &EventKey, index: usize) -> Option<WordRepair> {
    if word.fits(key, index) {
        return Some(WordRepair {
            cost: NO_COST,
            text: typed.to_owned(),
        });
    }
    let actual = key.words.escaped(index);
    if key.is_level(index)
        && let Some(typed_level) = Level::parse(typed)
    {
        // A level is never repaired into another level, however alike the two words are.
        if Level::parse(&actual) != Some(typed_level) {
            return None;
        }
        return Some(WordRepair {
            cost: SLIP_COST,
            text: actual.to_lowercase(),
        });
    }
    repair_prefix(typed, &actual).or_else(|| repair_typo(typed, &actual))
}

/// Repairs a typed word that equals the event's word, or is the start of it, when case is ignored.
fn repair_prefix(typed: &str, actual: &str) -> Option<WordRepair> {
    let typed_prefix = typed.trim_end_matches('*');
    let prefix = actual.get(..typed_prefix.len())?;
    if prefix.len() < SHORTEST_PREFIX || !prefix.eq_ignore_ascii_case(typed_prefix) {
        return None;
    }
    if prefix.len() == actual.len() {
        return Some(WordRepair {
            cost: SLIP_COST,
            text: actual.to_owned(),
        });
    }
    let cost_of_case = if prefix == typed_prefix { 0 } else { SLIP_COST };
    Some(WordRepair {
        cost: SLIP_COST + cost_of_case,
        text: format!("{prefix}*"),
    })
}

fn repair_typo(typed: &str, actual: &str) -> Option<WordRepair> {
    if typed.len() < SHORTEST_MISTYPED_WORD {
        return None;
    }
    Some(WordRepair {
        cost: GUESS_COST,
        text: closest(typed, [actual])?.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::Tag;

    fn repaired(typed_key: &str) -> Option<String> {
        let event = Event::default()
            .with(Tag::AGENT_TYPE, "SHOP")
            .with(Tag::AGENT, "oven1")
            .with(Tag::ACTION, "bake")
            .with(Tag::LEVEL, "WARNING");
        repair_key(typed_key, &[event], Zone::UTC)
    }

    #[test]
    fn slips_are_repaired() {
        for (typed, meant) in [
            ("SHOP.oven1", "SHOP.oven1.#"),
            ("shop.oven.#", "SHOP.oven*.#"),
            ("SHOP.bake.#", "SHOP.*.bake.#"),
            ("SHOP.*.*.bake.#", "SHOP.*.bake.#"),
            ("*.*.bkae.warn.#", "*.*.bake.warning.#"),
        ] {
            assert_eq!(repaired(typed).as_deref(), Some(meant), "{typed}");
        }
    }

    #[test]
    fn another_word_or_level_is_no_slip() {
        assert_eq!(repaired("#.mill.#"), None);
        assert_eq!(repaired("#.error.#"), None);
    }
}
