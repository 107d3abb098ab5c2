//! Finds the few records of a chunk that can match, by searching its raw text.

use super::formats::Format;
use super::request::Plan;
use super::simd::{Trigrams, folded};
use crate::query::{Needle, Selector};

/// Above this many hits for each line, finding the records costs more than parsing them all.
const MAX_HITS: f64 = 0.4;
const MAX_NEEDLES: usize = 24;

/// How much of a file's start shows which needles are rare.
const SAMPLE: usize = 32 << 10;

/// Needles, one of which stands in every record that can match.
pub(super) struct Prefilter {
    /// Three bytes of each needle, which are looked for first. The needles say nothing of a line that
    /// does not start as usual, so such a line is a hit too.
    trigrams: Trigrams,
    needles: Vec<Placed>,
}

/// A needle, and where its trigram is in it. A whole word has a space at each end.
struct Placed {
    text: Vec<u8>,
    offset: usize,
    any_case: bool,
}

impl Placed {
    /// Whether the needle stands in a text with its trigram at a position.
    fn stands_at(&self, text: &[u8], position: usize) -> bool {
        let Some(rest) = position
            .checked_sub(self.offset)
            .and_then(|start| text.get(start..))
        else {
            return false;
        };
        if !self.any_case {
            return rest.starts_with(&self.text);
        }
        // The end of the text ends a word.
        let agreeing = self
            .text
            .iter()
            .zip(rest.iter().chain(b" "))
            .filter(|(a, b)| folded(**a) == folded(**b));
        agreeing.count() == self.text.len()
    }
}

fn trigram(text: &[u8], at: usize) -> [u8; 3] {
    [0, 1, 2].map(|offset| folded(text[at + offset]))
}

impl Prefilter {
    /// Chooses the needles that are rarest in the start of a file, if any are rare enough to help.
    pub fn choose(plan: &Plan, head: &[u8], agent: &str, format: &dyn Format) -> Option<Self> {
        let agent = agent.to_ascii_lowercase();
        let sample = &head[..head.len().min(SAMPLE)];
        // `--map` may give a text log's level from any tag.
        let spellings = format
            .level_spellings()
            .filter(|_| plan.trace.options.maps.is_empty());
        let is_usable = |needle: &Needle| {
            needle.is_word() || !agent.contains(&needle.text.to_ascii_lowercase())
        };
        let rarest = |selector: &Selector| {
            let choices = selector
                .needles(spellings)
                .into_iter()
                .filter(|choice| choice.iter().all(is_usable));
            let hits = |choice: &[Needle]| Self::of(choice, &[]).hits(sample).len();
            choices.min_by_key(|choice| {
                (
                    hits(choice),
                    choice.len(),
                    std::cmp::Reverse(choice[0].text.len()),
                )
            })
        };
        let for_all = |selectors: &&[Selector]| {
            let mut needles: Vec<Needle> = selectors
                .iter()
                .map(rarest)
                .collect::<Option<Vec<_>>>()?
                .concat();
            needles.extend(format.escape().map(|text| Needle {
                text: text.into(),
                any_case: false,
            }));
            needles.sort();
            needles.dedup();
            if needles.len() > MAX_NEEDLES {
                return None;
            }
            let mut prefilter = Self::of(&needles, sample);
            prefilter.trigrams.usual_line_start = format.usual_line_start();
            Some((prefilter.hits(sample).len(), prefilter))
        };
        let (hits, prefilter) = plan
            .demands
            .iter()
            .filter_map(for_all)
            .min_by_key(|(hits, _)| *hits)?;
        (hits as f64 <= memchr::memchr_iter(b'\n', sample).count() as f64 * MAX_HITS)
            .then_some(prefilter)
    }

    /// Each needle is looked for by those three of its bytes that are rarest in the sample.
    fn of(needles: &[Needle], sample: &[u8]) -> Self {
        let placed = |needle: &Needle| {
            let text = needle.text.as_bytes();
            let cost = |at: &usize| {
                let mut count = 0;
                Trigrams::new(&[trigram(text, *at)]).find(sample, |_| count += 1);
                (count, trigram(text, *at).contains(&b' '))
            };
            let offset = (0..text.len() - 2).min_by_key(cost).unwrap_or(0);
            Placed {
                text: text.to_vec(),
                offset,
                any_case: needle.any_case,
            }
        };
        let needles: Vec<Placed> = needles.iter().map(placed).collect();
        let mut trigrams: Vec<[u8; 3]> = needles
            .iter()
            .map(|needle| trigram(&needle.text, needle.offset))
            .collect();
        trigrams.sort_unstable();
        trigrams.dedup();
        Self {
            trigrams: Trigrams::new(&trigrams),
            needles,
        }
    }

    /// A position inside each needle of a text, in order.
    pub fn hits(&self, text: &[u8]) -> Vec<usize> {
        let mut hits = Vec::new();
        // Nothing stands before the first word and the first line to find them by.
        let has_words = self.needles.iter().any(|needle| needle.text[0] == b' ');
        let usual_line_start = self.trigrams.usual_line_start.as_ref();
        if !text.is_empty() && (has_words || usual_line_start.is_some()) {
            hits.push(0);
        }
        let is_before_odd_line = |at: usize| match (usual_line_start, text.get(at + 1)) {
            (Some(usual), Some(first)) => text[at] == b'\n' && !usual.contains(first),
            _ => false,
        };
        self.trigrams.find(text, |at| {
            if is_before_odd_line(at)
                || self.needles.iter().any(|needle| needle.stands_at(text, at))
            {
                hits.push(at + 1);
            }
        });
        hits
    }
}
