//! Needles: texts that the raw record of every matching event contains, so that a reader can skip
//! the other records unread. A wrong needle would lose events, so in doubt there is none.

use regex_syntax::hir::{Hir, HirKind};

use super::binding::Binding;
use super::condition::{Condition, Test};
use super::operator::Operator;
use super::pattern::Pattern;
use super::selector::Selector;
use super::term::Term;
use crate::trace::{Level, Tag};

/// A shorter text is in too many records to be worth a search.
const SHORTEST_NEEDLE: usize = 3;

/// Tags whose values need not stand in a record as they are.
const DERIVED_TAGS: [Tag; 7] = [
    Tag::TIME,
    Tag::TEMPLATE,
    Tag::RUN,
    Tag::FILE,
    Tag::FILE_LINE,
    Tag::SPAN_KIND,
    Tag::SPAN_LINKS,
];

/// Letters, digits and hyphens that stand in the raw record of every event that matches.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Needle {
    /// The text; in lower case if its case does not count.
    pub text: String,
    /// Whether the record may have it in any case.
    pub any_case: bool,
}

impl Needle {
    fn exact(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            any_case: false,
        }
    }

    fn in_any_case(text: &str) -> Self {
        Self {
            text: text.to_ascii_lowercase(),
            any_case: true,
        }
    }

    /// Whether the needle must be a whole word. Its text then has a space at each end, which stands
    /// for any byte that is no letter or digit.
    pub fn is_word(&self) -> bool {
        self.text.starts_with(' ')
    }
}

/// How a format's raw text shows the level of every record that has one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LevelSpellings {
    /// Whether a single letter may stand for a level, beside its names.
    pub has_letters: bool,
    /// Texts that imply a level. A record that does not name its level contains a cue of that level.
    pub cues: &'static [(Level, &'static str)],
    /// The lowest level that always shows in the raw text. Lower levels get no needles.
    pub least: Level,
}

impl LevelSpellings {
    /// Needles such that every record with one of these levels contains at least one needle.
    /// `None` if the format cannot promise that.
    fn needles(self, levels: impl Iterator<Item = Level>) -> Option<Vec<Needle>> {
        let mut needles = Vec::new();
        for level in levels {
            if level < self.least {
                return None;
            }
            for spelling in level.spellings() {
                // Many spellings start alike, as `err`, `erro` and `error` do, and share a needle.
                if let Some(start) = spelling.get(..SHORTEST_NEEDLE) {
                    needles.push(Needle::in_any_case(start));
                } else if self.has_letters {
                    let whole_word = format!(" {spelling} ");
                    needles.push(Needle::in_any_case(&whole_word));
                }
            }
            for (cued_level, cue) in self.cues {
                if *cued_level == level {
                    needles.push(Needle::exact(cue));
                }
            }
        }
        needles.sort();
        needles.dedup();
        if needles.is_empty() {
            None
        } else {
            Some(needles)
        }
    }
}

impl Selector {
    /// Sets of needles. A matching event's record has a needle of each set, unless its agent is named
    /// after its file. `spellings` is how the format shows levels, if it always does.
    pub fn needles(&self, spellings: Option<LevelSpellings>) -> Vec<Vec<Needle>> {
        let mut needles = NeedleSets {
            spellings,
            sets: Vec::new(),
        };
        for term in &self.terms {
            match term {
                Term::Key(binding) => needles.add_key(binding),
                Term::Condition(condition) => needles.add_condition(condition),
            }
        }
        needles.sets
    }
}

/// The needles of a selector, while they are gathered from its terms.
struct NeedleSets {
    spellings: Option<LevelSpellings>,
    sets: Vec<Vec<Needle>>,
}

impl NeedleSets {
    fn add_key(&mut self, binding: &Binding) {
        for (segment_index, segment) in binding.segments.iter().enumerate() {
            for (word_index, word) in segment.iter().enumerate() {
                let pieces = word.pattern.pieces();
                let parts = pieces.into_iter().flat_map(searchable_parts);
                for part in parts.filter(|part| !resembles_level(part)) {
                    if Binding::may_be_level(segment_index, word_index) {
                        self.require(Needle::in_any_case(part));
                    } else {
                        self.require(Needle::exact(part));
                    }
                }
                if let Pattern::Text(text) = &word.pattern {
                    let is_named = |level: &Level| level.name().eq_ignore_ascii_case(text);
                    self.require_one_of(Level::ALL.into_iter().filter(is_named));
                }
            }
        }
    }

    fn add_condition(&mut self, condition: &Condition) {
        if let Test::Level(operator, wanted) = condition.test
            && operator != Operator::Unequal
        {
            self.require_one_of(operator.levels(wanted));
            return;
        }
        if condition.is_level || DERIVED_TAGS.contains(&condition.field.tag) {
            return;
        }
        for text in required_texts(&condition.test) {
            for part in searchable_parts(&text) {
                self.require(Needle::exact(part));
            }
        }
    }

    fn require(&mut self, needle: Needle) {
        self.sets.push(vec![needle]);
    }

    fn require_one_of(&mut self, levels: impl Iterator<Item = Level>) {
        if let Some(spellings) = self.spellings
            && let Some(needles) = spellings.needles(levels)
        {
            self.sets.push(needles);
        }
    }
}

/// The parts of a text that no format escapes, a key does not change, and no time could supply.
fn searchable_parts(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
        .filter(|part| part.len() >= SHORTEST_NEEDLE)
        .filter(|part| part.bytes().any(|byte| byte.is_ascii_alphabetic()))
}

/// Whether a part of a key may come from the level. Such a part makes no needle, because the key has
/// the level's standard name, and the record may have another spelling.
fn resembles_level(part: &str) -> bool {
    let upper_case = part.to_ascii_uppercase();
    let is_in_name = |level: &Level| level.name().contains(&upper_case);
    Level::ALL.iter().any(is_in_name) || Level::parse(part).is_some()
}

/// The texts that every value which passes a test contains.
fn required_texts(test: &Test) -> Vec<String> {
    match test {
        Test::Equals(pattern) => pattern.pieces().into_iter().map(str::to_owned).collect(),
        Test::Matches(regex) => match regex_syntax::parse(regex.as_str()) {
            Ok(tree) => required_literals(&tree),
            Err(_) => Vec::new(),
        },
        _ => Vec::new(),
    }
}

/// The literals that every match of a regex contains.
fn required_literals(regex: &Hir) -> Vec<String> {
    match regex.kind() {
        HirKind::Literal(literal) => vec![String::from_utf8_lossy(&literal.0).into_owned()],
        HirKind::Capture(group) => required_literals(&group.sub),
        HirKind::Repetition(repeat) if repeat.min > 0 => required_literals(&repeat.sub),
        HirKind::Concat(parts) => parts.iter().flat_map(required_literals).collect(),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::time::Zone;

    fn needles(selector: &str, spellings: Option<LevelSpellings>) -> Vec<Vec<Needle>> {
        let selector = Selector::parse(selector, Zone::UTC).unwrap();
        selector.needles(spellings)
    }

    #[test]
    fn a_word_after_a_hash_may_be_the_level_in_any_case() {
        assert_eq!(
            needles("Shop_ab.2026.#.Late.warn*", None),
            [[Needle::exact("Shop")], [Needle::in_any_case("late")]]
        );
    }

    #[test]
    fn only_what_every_match_has_is_a_needle() {
        assert_eq!(
            needles("message~'time(d )?out' user!=ann file=a.log", None),
            [[Needle::exact("time")], [Needle::exact("out")]]
        );
    }

    #[test]
    fn a_level_needs_a_format_that_always_shows_it() {
        let spellings = LevelSpellings {
            has_letters: true,
            cues: &[(Level::Warning, "Deprecated")],
            least: Level::Warning,
        };
        let wanted = [
            Needle::in_any_case(" w "),
            Needle::exact("Deprecated"),
            Needle::in_any_case("war"),
            Needle::in_any_case("wrn"),
        ];
        assert_eq!(needles("level=warn", Some(spellings)), [wanted]);
        assert!(needles("level=info", Some(spellings)).is_empty());
        assert!(needles("level=warn", None).is_empty());
    }
}
