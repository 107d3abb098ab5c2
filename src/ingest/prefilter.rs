//! Finds the few records of a chunk that can match, by searching its raw text.

use super::formats::Format;
use super::marks::{self, folded};
use super::request::Plan;
use crate::query::{Needle, Selector};

/// Above this many hits for each line, finding the records costs more than parsing them all.
const MAX_HITS: f64 = 0.4;
const MAX_NEEDLES: usize = 24;

/// Needles, one of which stands in every record that can match.
pub(super) struct Prefilter {
    /// Three bytes of each needle, which are looked for first.
    trigrams: Vec<[u8; 3]>,
    /// Each needle, and where those bytes are in it. A whole word has a space at each end.
    needles: Vec<(Vec<u8>, usize, bool)>,
}

impl Prefilter {
    /// Chooses the needles that are rarest in the start of a file, if any are rare enough to help.
    pub fn choose(plan: &Plan, sample: &[u8], agent: &str, format: &dyn Format) -> Option<Self> {
        let (agent, sample) = (agent.to_ascii_lowercase(), &sample[..sample.len().min(32 << 10)]);
        let is_usable = |needle: &Needle| needle.is_word() || !agent.contains(&needle.text.to_ascii_lowercase());
        let rarest = |selector: &Selector| {
            let choices =
                selector.needles(format.level_spellings()).into_iter().filter(|choice| choice.iter().all(is_usable));
            let hits = |choice: &[Needle]| Self::of(choice, &[]).hits(sample).len();
            choices
                .map(|choice| (hits(&choice), choice))
                .min_by_key(|(hits, choice)| (*hits, choice.len(), usize::MAX - choice[0].text.len()))
        };
        let for_all = |selectors: &&[Selector]| {
            let mut needles: Vec<Needle> = selectors
                .iter()
                .map(rarest)
                .collect::<Option<Vec<_>>>()?
                .into_iter()
                .flat_map(|(_, choice)| choice)
                .collect();
            needles.extend(format.escape().map(|text| Needle { text: text.into(), any_case: false }));
            needles.sort();
            needles.dedup();
            let prefilter = (needles.len() <= MAX_NEEDLES).then(|| Self::of(&needles, sample))?;
            Some((prefilter.hits(sample).len(), prefilter))
        };
        let (hits, prefilter) = plan.demands.iter().filter_map(for_all).min_by_key(|(hits, _)| *hits)?;
        (hits as f64 <= memchr::memchr_iter(b'\n', sample).count() as f64 * MAX_HITS).then_some(prefilter)
    }

    fn of(needles: &[Needle], sample: &[u8]) -> Self {
        let trigram = |text: &[u8], at: usize| [0, 1, 2].map(|offset| folded(text[at + offset]));
        let with_rarest = |needle: &Needle| {
            let text = needle.text.as_bytes();
            let cost = |at: &usize| {
                let mut count = 0;
                marks::trigrams(sample, &[trigram(text, *at)], &mut |_| count += 1);
                (count, trigram(text, *at).contains(&b' '))
            };
            (text.to_vec(), (0..text.len() - 2).min_by_key(cost).unwrap_or(0), needle.any_case)
        };
        let needles: Vec<_> = needles.iter().map(with_rarest).collect();
        Self { trigrams: needles.iter().map(|(text, at, _)| trigram(text, *at)).collect(), needles }
    }

    /// A position inside each needle of a text, in order.
    pub fn hits(&self, text: &[u8]) -> Vec<usize> {
        // A word at the very start has nothing before it, so the first record is always read.
        let mut hits =
            vec![0; usize::from(!text.is_empty() && self.needles.iter().any(|(needle, ..)| needle[0] == b' '))];
        marks::trigrams(text, &self.trigrams, &mut |at| {
            let stands_here = |(needle, offset, any_case): &(Vec<u8>, usize, bool)| {
                let rest = at.checked_sub(*offset).and_then(|start| text.get(start..)).unwrap_or(&[]);
                if *any_case {
                    needle.iter().zip(rest.iter().chain(b" ")).filter(|(a, b)| folded(**a) == folded(**b)).count()
                        == needle.len()
                } else {
                    rest.starts_with(needle)
                }
            };
            if self.needles.iter().any(stands_here) {
                hits.push(at + 1);
            }
        });
        hits
    }
}
