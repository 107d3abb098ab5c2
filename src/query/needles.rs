//! What a selector lets a reader skip unread: text that every match must contain, levels that none
//! has, and tags whose value is fixed. All of this may only reject, so it errs towards saying nothing.

use regex_syntax::hir::{Hir, HirKind};

use super::Selector;
use super::condition::{Operator, Test};
use super::pattern::Pattern;
use super::selector::Term;
use crate::trace::key::LEVEL_WORD;
use crate::trace::{Level, LevelSet, Tag};

/// Tags whose values need not stand in a record as they are.
const DERIVED: [Tag; 7] = [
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
    /// Whether it is a whole word, with a space at each end for any byte that is no letter or digit.
    pub fn is_word(&self) -> bool {
        self.text.starts_with(' ')
    }
}

/// How a format's raw text shows the level of every record that has one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spellings {
    /// Whether a single letter may stand for a level, beside its names.
    pub has_letters: bool,
    /// Other texts, one of which stands in each record that has their level without naming it.
    pub cues: &'static [(Level, &'static str)],
    /// The lowest level for which this holds.
    pub least: Level,
}

/// Needles of which one is in each record of some levels, if the format spells levels out.
fn level_needles(
    levels: impl Iterator<Item = Level>,
    spellings: Option<Spellings>,
) -> Option<Vec<Needle>> {
    let spellings = spellings?;
    let mut needles = Vec::new();
    for level in levels {
        if level < spellings.least {
            return None;
        }
        for word in level.spellings() {
            match word.get(..3) {
                Some(start) => needles.push(Needle {
                    text: start.to_owned(),
                    any_case: true,
                }),
                None if spellings.has_letters => needles.push(Needle {
                    text: format!(" {word} "),
                    any_case: true,
                }),
                None => {}
            }
        }
        for (_, cue) in spellings.cues.iter().filter(|(cued, _)| *cued == level) {
            needles.push(Needle {
                text: (*cue).into(),
                any_case: false,
            });
        }
    }
    needles.sort();
    needles.dedup();
    Some(needles).filter(|needles| !needles.is_empty())
}

/// The parts of a text that no format escapes, a key does not change, and no time could supply.
fn safe_parts(text: &str, any_case: bool) -> impl Iterator<Item = Needle> {
    let parts = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let useful =
        parts.filter(|part| part.len() >= 3 && part.bytes().any(|b| b.is_ascii_alphabetic()));
    useful.map(move |part| Needle {
        text: if any_case {
            part.to_ascii_lowercase()
        } else {
            part.to_owned()
        },
        any_case,
    })
}

/// The literals that every match of a regex contains.
fn required(hir: &Hir) -> Vec<String> {
    match hir.kind() {
        HirKind::Literal(literal) => vec![String::from_utf8_lossy(&literal.0).into_owned()],
        HirKind::Capture(group) => required(&group.sub),
        HirKind::Repetition(repeat) if repeat.min > 0 => required(&repeat.sub),
        HirKind::Concat(parts) => parts.iter().flat_map(required).collect(),
        _ => Vec::new(),
    }
}

impl Selector {
    /// Sets of texts. A matching event's record contains one of each set, unless its agent is named
    /// after its file.
    pub fn needles(&self, spellings: Option<Spellings>) -> Vec<Vec<Needle>> {
        let mut needles = Vec::new();
        for term in &self.terms {
            match term {
                Term::Key(binding) => {
                    let places = binding.segments.iter().enumerate().flat_map(|(at, words)| {
                        words
                            .iter()
                            .zip(0..)
                            .map(move |(word, index)| (at, index, word))
                    });
                    for (segment, index, word) in places {
                        let may_be_level = segment > 0 || index == LEVEL_WORD;
                        let parts = word
                            .pattern
                            .pieces()
                            .into_iter()
                            .flat_map(|piece| safe_parts(piece, may_be_level));
                        // The key has the level's one name, whichever spelling the record has.
                        let in_level = |needle: &Needle| {
                            Level::ALL.iter().any(|level| {
                                level.name().contains(&needle.text.to_ascii_uppercase())
                            })
                        };
                        needles.extend(
                            parts
                                .filter(|needle| {
                                    !in_level(needle) && Level::parse(&needle.text).is_none()
                                })
                                .map(|needle| vec![needle]),
                        );
                        let is_named = |level: &Level| matches!(&word.pattern, Pattern::Text(text) if level.name().eq_ignore_ascii_case(text));
                        needles.extend(level_needles(
                            Level::ALL.into_iter().filter(is_named),
                            spellings,
                        ));
                    }
                }
                Term::Condition(condition) => {
                    let is_derived = DERIVED.contains(&condition.field.tag);
                    let texts = match &condition.test {
                        Test::Level(operator, wanted) if *operator != Operator::Unequal => {
                            needles.extend(level_needles(
                                Level::ALL
                                    .into_iter()
                                    .filter(|level| operator.holds(level.cmp(wanted))),
                                spellings,
                            ));
                            continue;
                        }
                        _ if is_derived || condition.is_level() => continue,
                        Test::Fits(pattern, true) => {
                            pattern.pieces().into_iter().map(str::to_owned).collect()
                        }
                        Test::Regex(regex, true) => regex_syntax::parse(regex.as_str())
                            .as_ref()
                            .map(required)
                            .unwrap_or_default(),
                        _ => continue,
                    };
                    needles.extend(
                        texts
                            .iter()
                            .flat_map(|text| safe_parts(text, false))
                            .map(|needle| vec![needle]),
                    );
                }
            }
        }
        needles
    }

    /// The levels that an event with no routing key of its own can have and match any of these.
    pub fn levels_of(selectors: &[Selector]) -> LevelSet {
        selectors
            .iter()
            .map(Selector::levels)
            .reduce(LevelSet::or)
            .unwrap_or(LevelSet::ALL)
    }

    /// Tags with the one value that a matching event has, if it has no routing key of its own and no
    /// tag so long that its key is cut.
    pub fn fixed_values(&self) -> Vec<(Tag, &str)> {
        fn fixed(term: &Term) -> Vec<(Tag, &str)> {
            match term {
                Term::Key(binding) => {
                    let words = binding.segments[0]
                        .iter()
                        .zip(&Tag::KEY_WORDS[..LEVEL_WORD]);
                    words
                        .filter_map(|(word, tag)| match &word.pattern {
                            Pattern::Text(text) if !text.is_empty() && !text.contains('_') => {
                                Some((*tag, text.as_str()))
                            }
                            _ => None,
                        })
                        .collect()
                }
                Term::Condition(condition) => match &condition.test {
                    Test::Fits(Pattern::Text(text), true)
                        if !condition.is_level() && condition.field.pair().is_none() =>
                    {
                        vec![(condition.field.tag, text)]
                    }
                    _ => Vec::new(),
                },
            }
        }
        self.terms.iter().flat_map(fixed).collect()
    }
}
