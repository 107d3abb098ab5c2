//! Finds the few records of a chunk that can match, by searching its raw text. A selector gives
//! needles: short texts, one of which stands in every record that it matches. Three bytes of each,
//! its trigram, are searched for with vectors, and the whole needle is compared only where they stand.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use super::formats::Format;
use super::request::Plan;
use super::simd::{Trigram, TrigramSearch, folded};
use crate::query::{LevelSpellings, Needle, Selector};
use crate::size::KIB;

/// Above this many hits for each line, finding the records costs more than parsing them all.
const MAX_HITS_PER_LINE: f64 = 0.4;
/// Each needle adds a comparison for every block of the text, so many of them are slower than parsing.
const MAX_NEEDLES: usize = 24;
/// How much of a file's start shows which needles are rare. It is searched once for each trigram.
const SAMPLE_BYTES: usize = 32 * KIB;

/// Needles, one of which stands in every record that can match.
pub(super) struct Prefilter {
    search: TrigramSearch,
    needles: Vec<AnchoredNeedle>,
}

impl Prefilter {
    /// Chooses the needles that are rarest in the start of a file, if any are rare enough to help.
    /// `agent` is the agent that the file's name gives.
    pub fn choose(plan: &Plan, head: &[u8], agent: &str, format: &dyn Format) -> Option<Self> {
        // `--map` may give a text log's level from any tag.
        let level_spellings = if plan.trace.options.maps.is_empty() {
            format.level_spellings()
        } else {
            None
        };
        let sample = &head[..head.len().min(SAMPLE_BYTES)];
        let chooser = NeedleChooser {
            sample,
            format,
            level_spellings,
            lowercase_agent: agent.to_ascii_lowercase(),
        };
        let lists = plan.selector_lists.iter();
        let candidates = lists.filter_map(|selectors| chooser.prefilter_for(selectors));
        let best = candidates.min_by_key(|prefilter| prefilter.hits(sample).len())?;

        let hit_count = best.hits(sample).len();
        let line_count = memchr::memchr_iter(b'\n', sample).count();
        if hit_count as f64 > line_count as f64 * MAX_HITS_PER_LINE {
            return None;
        }
        Some(best)
    }

    /// With a `usual_line_start`, a line that starts with any other byte is a hit too, since such a
    /// line may match without holding a needle.
    fn new(
        needles: &[Needle],
        sample: &[u8],
        usual_line_start: Option<RangeInclusive<u8>>,
    ) -> Self {
        let needles: Vec<_> = needles
            .iter()
            .map(|needle| AnchoredNeedle::new(needle, sample))
            .collect();
        let mut trigrams: Vec<Trigram> = needles.iter().map(AnchoredNeedle::trigram).collect();
        trigrams.sort_unstable();
        trigrams.dedup();
        let mut search = TrigramSearch::new(&trigrams);
        search.usual_line_start = usual_line_start;
        Self { search, needles }
    }

    /// A position inside each needle of a text, in order.
    pub fn hits(&self, text: &[u8]) -> Vec<usize> {
        let mut hits = Vec::new();
        // A word or a line is found by the byte before it. No byte comes before the start of the
        // text, so the start always counts as a hit.
        let has_words = self.needles.iter().any(AnchoredNeedle::is_word);
        let may_miss_start = has_words || self.search.usual_line_start.is_some();
        if may_miss_start && !text.is_empty() {
            hits.push(0);
        }
        self.search.find(text, |at| {
            if self.is_before_unusual_line(text, at) || self.has_needle_at(text, at) {
                // The byte at `at` may be the line break before the record, so the hit is the next
                // byte, which is always in the record.
                hits.push(at + 1);
            }
        });
        hits
    }

    #[inline]
    fn is_before_unusual_line(&self, text: &[u8], at: usize) -> bool {
        match (&self.search.usual_line_start, text.get(at + 1)) {
            (Some(usual), Some(first_byte)) => text[at] == b'\n' && !usual.contains(first_byte),
            _ => false,
        }
    }

    #[inline]
    fn has_needle_at(&self, text: &[u8], at: usize) -> bool {
        self.needles.iter().any(|needle| needle.stands_at(text, at))
    }
}

/// What the choice of needles for one file depends on.
struct NeedleChooser<'c> {
    sample: &'c [u8],
    format: &'c dyn Format,
    level_spellings: Option<LevelSpellings>,
    lowercase_agent: String,
}

impl NeedleChooser<'_> {
    /// A prefilter for the records that match any of some selectors, if each of them has needles.
    fn prefilter_for(&self, selectors: &[Selector]) -> Option<Prefilter> {
        let mut needles = Vec::new();
        for selector in selectors {
            needles.extend(self.rarest_needles(selector)?);
        }
        // A record may spell a needle with escapes, so every record with an escape is a hit.
        if let Some(escape) = self.format.escape() {
            needles.push(Needle {
                text: escape.into(),
                any_case: false,
            });
        }
        needles.sort();
        needles.dedup();
        if needles.len() > MAX_NEEDLES {
            return None;
        }
        let usual_line_start = self.format.usual_line_start();
        Some(Prefilter::new(&needles, self.sample, usual_line_start))
    }

    /// The selector's set of needles that has the fewest hits in the sample. In a tie, the set with
    /// fewer needles wins, and then the set whose first needle is longer.
    fn rarest_needles(&self, selector: &Selector) -> Option<Vec<Needle>> {
        let mut sets = selector.needles(self.level_spellings);
        sets.retain(|set| !set.iter().any(|needle| self.may_be_in_file_name(needle)));
        sets.into_iter().min_by_key(|set| {
            // Any trigram of a needle finds it, so no sample is searched for the rarest.
            let no_sample = &[];
            let usual_line_start = None;
            let prefilter = Prefilter::new(set, no_sample, usual_line_start);
            let hit_count = prefilter.hits(self.sample).len();
            (hit_count, set.len(), Reverse(set[0].text.len()))
        })
    }

    /// Whether a needle may be part of the agent that the file's name gives. Every record may then
    /// match without holding the needle.
    fn may_be_in_file_name(&self, needle: &Needle) -> bool {
        let text = needle.text.to_ascii_lowercase();
        !needle.is_word() && self.lowercase_agent.contains(&text)
    }
}

/// A needle, and where its trigram is in it.
struct AnchoredNeedle {
    /// A whole word has a space at each end.
    text: Vec<u8>,
    trigram_offset: usize,
    any_case: bool,
}

impl AnchoredNeedle {
    /// Takes the trigram that is rarest in the sample. In a tie, a trigram with no space wins,
    /// since it is quicker to search for.
    fn new(needle: &Needle, sample: &[u8]) -> Self {
        let text = needle.text.as_bytes();
        let trigram_count = text.len() - 2;
        let offsets = 0..trigram_count;
        let rarest = offsets.min_by_key(|&offset| {
            let trigram = trigram_at(text, offset);
            let has_space = trigram.contains(&b' ');
            (count_in(sample, trigram), has_space)
        });
        Self {
            text: text.to_vec(),
            trigram_offset: rarest.unwrap_or(0),
            any_case: needle.any_case,
        }
    }

    fn trigram(&self) -> Trigram {
        trigram_at(&self.text, self.trigram_offset)
    }

    fn is_word(&self) -> bool {
        self.text.starts_with(b" ")
    }

    /// Whether the needle stands in a text with its trigram at a position.
    fn stands_at(&self, text: &[u8], position: usize) -> bool {
        let start = position.checked_sub(self.trigram_offset);
        let Some(rest) = start.and_then(|start| text.get(start..)) else {
            return false;
        };
        if !self.any_case {
            return rest.starts_with(&self.text);
        }
        // The end of the text ends a word, as a space does.
        if rest.len() + 1 < self.text.len() {
            return false;
        }
        let rest_then_space = rest.iter().chain(b" ");
        let mut pairs = self.text.iter().zip(rest_then_space);
        pairs.all(|(wanted, found)| folded(*wanted) == folded(*found))
    }
}

fn trigram_at(text: &[u8], at: usize) -> Trigram {
    [folded(text[at]), folded(text[at + 1]), folded(text[at + 2])]
}

fn count_in(text: &[u8], trigram: Trigram) -> usize {
    let mut count = 0;
    TrigramSearch::new(&[trigram]).find(text, |_| count += 1);
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    const NO_SAMPLE: &[u8] = &[];

    #[test]
    fn a_word_is_found_in_any_case_and_at_the_end_of_the_text() {
        let word = Needle {
            text: " error ".into(),
            any_case: true,
        };
        let prefilter = Prefilter::new(&[word], NO_SAMPLE, None);
        let expected = [0, "a [E".len(), "a [ERROR] terrors, e".len()];
        assert_eq!(prefilter.hits(b"a [ERROR] terrors, error"), expected);
    }

    #[test]
    fn a_line_that_starts_unusually_is_a_hit() {
        let needle = Needle {
            text: "cfp".into(),
            any_case: false,
        };
        let usual_line_start = Some(b'0'..=b'9');
        let prefilter = Prefilter::new(&[needle], NO_SAMPLE, usual_line_start);
        let expected = [0, "1 CFP\n".len(), "1 CFP\npanic\n2 c".len()];
        assert_eq!(prefilter.hits(b"1 CFP\npanic\n2 cfp\n"), expected);
    }
}
