//! Finds the few records of a chunk that can match, by searching its raw text.

use memchr::memmem::Finder;

use super::request::Plan;
use crate::query::{Needle, Selector};

/// Above this many hits for each line, finding the records costs more than parsing them all.
const MAX_HITS: f64 = 0.4;

/// One needle for each selector that an event may match.
pub(super) struct Prefilter {
    finders: Vec<(Finder<'static>, bool)>,
}

impl Prefilter {
    /// Chooses the needles that are rarest in the start of a file, if any are rare enough to help.
    /// `escape` is text that the format may put in the place of any letter.
    pub fn choose(plan: &Plan, sample: &[u8], agent: &str, escape: Option<&str>) -> Option<Self> {
        if plan.demands.is_empty() {
            return None;
        }
        let agent = agent.to_ascii_lowercase();
        let rarest = |selector: &Selector| {
            let usable =
                selector.needles().into_iter().filter(|needle| !agent.contains(&needle.text.to_ascii_lowercase()));
            let hits = |needle: &Needle| Self::of([needle]).hits(sample, &mut Vec::new()).len();
            usable
                .map(|needle| (hits(&needle), needle))
                .min_by_key(|(hits, needle)| (*hits, needle.any_case, usize::MAX - needle.text.len()))
        };
        let choices =
            plan.demands.iter().filter_map(|selectors| selectors.iter().map(rarest).collect::<Option<Vec<_>>>());
        let distinct = |mut choice: Vec<(usize, Needle)>| {
            choice.sort_by(|a, b| a.1.text.cmp(&b.1.text));
            choice.dedup();
            (choice.iter().map(|(hits, _)| hits).sum::<usize>(), choice)
        };
        let (hits, choice) = choices.map(distinct).min_by_key(|(hits, _)| *hits)?;
        let lines = memchr::memchr_iter(b'\n', sample).count();
        let escape = escape.map(|text| Needle { text: text.into(), any_case: false });
        (hits as f64 <= lines as f64 * MAX_HITS && choice.len() <= 12)
            .then(|| Self::of(choice.iter().map(|(_, needle)| needle).chain(&escape)))
    }

    fn of<'n>(needles: impl IntoIterator<Item = &'n Needle>) -> Self {
        Self {
            finders: needles
                .into_iter()
                .map(|needle| (Finder::new(&needle.text).into_owned(), needle.any_case))
                .collect(),
        }
    }

    /// The positions of all needles, in order. `lower` is room for the text in lower case.
    pub fn hits(&self, text: &[u8], lower: &mut Vec<u8>) -> Vec<usize> {
        if self.finders.iter().any(|(_, any_case)| *any_case) {
            lower.clear();
            // This also changes some bytes that are no letters, but to none that a needle could miss.
            lower.extend(text.iter().map(|byte| byte | 0x20));
        }
        let mut hits = Vec::new();
        for (finder, any_case) in &self.finders {
            hits.extend(finder.find_iter(if *any_case { lower } else { text }));
        }
        hits.sort();
        hits
    }
}
