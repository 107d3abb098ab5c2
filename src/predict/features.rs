//! From steps to the tokens that a network reads. Each step has two bags of them. One says what the
//! step is. The other says how it changes the running counts of kinds, so that a cumulative sum
//! gives any linear function of all counts at the cost of a few look-ups.

use std::collections::BTreeMap;
use std::ops::Range;

use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::runs::{Run, Runs, Step, TRAITS, size_of_time};

/// The most kinds, and the most traits, that get a token.
const MAX_WORDS: usize = 2000;
/// The first so many events of a kind each have a token; later ones share one.
const COUNTED: usize = 4;
/// How many steps before a piece its first steps depend on, other than through the counts.
pub const CONTEXT: usize = 8;

// The tokens that every vocabulary has. Those of kinds and traits follow them.
const END: usize = 0;
const GAPS: usize = 1;
const DURATIONS: usize = GAPS + 15;
const GRADES: usize = DURATIONS + 16;
const WORDS: usize = GRADES + 3 * 3;

/// The kinds and traits that a model knows.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Vocabulary {
    /// Each kind of event, with the number of passing runs that had it.
    pub passing_with: BTreeMap<String, u32>,
    pub passing_runs: u32,
    /// The kinds that have tokens of their own.
    kinds: Vec<String>,
    traits: Vec<String>,
}

/// A step as a network sees it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Symbol {
    pub time: i64,
    /// A number for its kind, which has tokens only if it is below the vocabulary's count.
    pub kind: u32,
    pub traits: [Option<u16>; TRAITS],
    /// 0 for most levels, 1 for a warning, 2 for an error.
    pub severity: u8,
    /// 0 if passing runs often have its kind, 1 if they seldom do, 2 if none has.
    pub rarity: u8,
    pub gap: u8,
    pub duration: u8,
}

/// The tokens of one row of steps after another, as `embedding_bag` takes them.
#[derive(Default)]
pub struct Bags {
    pub tokens: Vec<i64>,
    pub weights: Vec<f32>,
    pub starts: Vec<i64>,
}

impl Bags {
    fn open(&mut self) {
        self.starts.push(self.tokens.len() as i64);
    }

    fn add(&mut self, token: usize, weight: f32) {
        self.tokens.push(token as i64);
        self.weights.push(weight);
    }
}

/// Pieces of runs, padded to one length.
#[derive(Default)]
pub struct Sheet {
    pub rows: usize,
    pub length: usize,
    pub events: Bags,
    pub changes: Bags,
}

impl Vocabulary {
    /// The words of some runs. One that a single run has, where there are many, stays unknown: that
    /// is how the network learns what an unknown word means.
    pub fn of(all: &Runs, runs: &[&Run]) -> Self {
        let (mut kinds, mut traits, mut passing_with) = (
            HashMap::<&str, usize>::new(),
            HashMap::<&str, usize>::new(),
            BTreeMap::new(),
        );
        for run in runs {
            let sorts: HashSet<u32> = run.steps.iter().map(|step| step.sort).collect();
            let seen = || {
                sorts
                    .iter()
                    .map(|sort| &all.sorts[*sort as usize])
                    .filter(|sort| !sort.is_hidden)
            };
            for kind in seen()
                .map(|sort| sort.kind.as_str())
                .collect::<HashSet<_>>()
            {
                *kinds.entry(kind).or_default() += 1;
                (!run.has_failed()).then(|| *passing_with.entry(kind.to_owned()).or_default() += 1);
            }
            seen()
                .flat_map(|sort| &sort.traits)
                .collect::<HashSet<_>>()
                .into_iter()
                .for_each(|word| *traits.entry(word).or_default() += 1);
        }
        let commonest = |counts: HashMap<&str, usize>| {
            let mut words: Vec<_> = counts
                .into_iter()
                .filter(|(_, count)| *count > 1 || runs.len() < 8)
                .collect();
            words.sort_by_key(|(word, count)| (std::cmp::Reverse(*count), *word));
            words
                .into_iter()
                .take(MAX_WORDS)
                .map(|(word, _)| word.to_owned())
                .collect()
        };
        Self {
            passing_with,
            passing_runs: runs.iter().filter(|run| !run.has_failed()).count() as u32,
            kinds: commonest(kinds),
            traits: commonest(traits),
        }
    }

    pub fn kinds(&self) -> usize {
        self.kinds.len()
    }

    /// How many tokens there are in each of the two bags.
    pub fn sizes(&self) -> [i64; 2] {
        [
            WORDS + self.kinds.len() + self.traits.len(),
            2 * 9 + (COUNTED + 1) * self.kinds.len() + self.traits.len(),
        ]
        .map(|size| size as i64)
    }
}

/// Turns the steps of one trace into symbols.
pub struct Speller<'a> {
    vocabulary: &'a Vocabulary,
    /// By sort: its symbol unless it is hidden, and how many passing runs had its kind.
    sorts: Vec<Option<(Symbol, u32)>>,
}

impl<'a> Speller<'a> {
    pub fn new(vocabulary: &'a Vocabulary, runs: &Runs) -> Self {
        let numbers = |words: &'a [String]| {
            words
                .iter()
                .map(String::as_str)
                .zip(0..)
                .collect::<HashMap<&str, u32>>()
        };
        let (mut kinds, traits) = (numbers(&vocabulary.kinds), numbers(&vocabulary.traits));
        let mut sorts = Vec::new();
        for sort in &runs.sorts {
            let next = kinds.len() as u32;
            let symbol = Symbol {
                kind: *kinds.entry(&sort.kind).or_insert(next),
                traits: sort
                    .traits
                    .each_ref()
                    .map(|word| traits.get(word.as_str()).map(|number| *number as u16)),
                severity: sort.level.map_or(0, |level| (level as u8).clamp(2, 4) - 2),
                ..Symbol::default()
            };
            sorts.push((!sort.is_hidden).then(|| {
                (
                    symbol,
                    vocabulary
                        .passing_with
                        .get(&sort.kind)
                        .copied()
                        .unwrap_or(0),
                )
            }));
        }
        Self { vocabulary, sorts }
    }

    /// The symbols of the steps that are not hidden. A run that the vocabulary counted as passing
    /// must not find its own kinds usual because of itself.
    pub fn symbols(&self, steps: &[Step], was_counted: bool) -> Vec<Symbol> {
        let mut last = None;
        let symbol = |step: &Step| {
            let (symbol, passing) = self.sorts[step.sort as usize]?;
            let others = passing.saturating_sub(was_counted.into());
            let rarity = if self.vocabulary.passing_runs < 2 {
                0
            } else {
                u8::from(others * 25 < self.vocabulary.passing_runs) + u8::from(others == 0)
            };
            let gap = last
                .replace(step.time)
                .map_or(0, |last| size_of_time(step.time.saturating_sub(last)));
            Some(Symbol {
                time: step.time,
                rarity,
                gap,
                duration: step.duration,
                ..symbol
            })
        };
        steps.iter().filter_map(symbol).collect()
    }
}

/// The running counts of a run: since its start, or within a window of time.
#[derive(Clone, Default)]
pub struct Counts {
    window: Option<i64>,
    kinds: usize,
    /// The steps that are counted.
    counted: Range<usize>,
    by_kind: HashMap<u32, u32>,
    /// The weight of each token that has one.
    totals: HashMap<usize, f32>,
    keeps_totals: bool,
}

impl Counts {
    pub fn new(vocabulary: &Vocabulary, window: Option<i64>) -> Self {
        Self {
            window,
            kinds: vocabulary.kinds(),
            ..Self::default()
        }
    }

    /// Counts a symbol in (1) or out (-1).
    fn change(&mut self, symbol: &Symbol, sign: i32, bags: &mut Option<&mut Bags>) {
        let count = self.by_kind.entry(symbol.kind).or_default();
        let nth = (*count).max(count.saturating_add_signed(sign)) as usize;
        *count = count.saturating_add_signed(sign);
        let grade = usize::from(symbol.rarity * 3 + symbol.severity);
        // Later events of a kind add up to the logarithm of its count.
        let share = sign as f32 / nth as f32;
        let own = (symbol.kind as usize) < self.kinds;
        let own = own.then(|| {
            (
                18 + (COUNTED + 1) * symbol.kind as usize + (nth - 1).min(COUNTED),
                if nth > COUNTED { share } else { sign as f32 },
            )
        });
        // Warnings and errors come in many rare kinds, so where they come from is counted too.
        let traits = symbol.traits[2..]
            .iter()
            .flatten()
            .filter(|_| symbol.severity > 0 && nth == 1);
        let traits =
            traits.map(|word| (18 + (COUNTED + 1) * self.kinds + usize::from(*word), share));
        // Ordinary kinds are many, and would drown the rest.
        for (token, weight) in own.into_iter().chain(traits).chain([(
            2 * grade + usize::from(nth > 1),
            share * if grade == 0 { 0.1 } else { 1.0 },
        )]) {
            bags.iter_mut().for_each(|bags| bags.add(token, weight));
            self.keeps_totals
                .then(|| *self.totals.entry(token).or_default() += weight);
        }
    }

    fn advance(&mut self, symbols: &[Symbol], mut bags: Option<&mut Bags>) {
        let symbol = &symbols[self.counted.end];
        self.counted.end += 1;
        self.change(symbol, 1, &mut bags);
        while self.window.is_some_and(|window| {
            symbols[self.counted.start].time < symbol.time.saturating_sub(window)
        }) {
            self.change(&symbols[self.counted.start], -1, &mut bags);
            self.counted.start += 1;
        }
    }

    /// Moves on to just before a step, for a piece that starts there.
    pub fn seek(&mut self, symbols: &[Symbol], start: usize) {
        self.keeps_totals = true;
        (self.counted.end..start).for_each(|_| self.advance(symbols, None));
    }
}

impl Sheet {
    pub fn new(length: usize) -> Self {
        Self {
            length,
            ..Self::default()
        }
    }

    /// Adds a row: the symbols from where `counts` stands until `end`, and if `ends`, the run's end.
    /// `keeps` says of each token of a step whether it is used; training leaves some out.
    pub fn push(
        &mut self,
        symbols: &[Symbol],
        counts: &Counts,
        end: usize,
        ends: bool,
        mut keeps: impl FnMut() -> bool,
    ) {
        let (start, mut totals): (_, Vec<_>) = (
            counts.counted.end,
            counts
                .totals
                .iter()
                .map(|(token, weight)| (*token, *weight))
                .collect(),
        );
        let mut counts = Counts {
            keeps_totals: false,
            totals: HashMap::new(),
            by_kind: counts.by_kind.clone(),
            counted: counts.counted.clone(),
            ..*counts
        };
        totals.sort_by_key(|(token, _)| *token);
        for place in start..start + self.length {
            self.events.open();
            self.changes.open();
            totals
                .drain(..)
                .for_each(|(token, weight)| self.changes.add(token, weight));
            if place >= end {
                (place == end && ends).then(|| self.events.add(END, 1.0));
                continue;
            }
            let symbol = &symbols[place];
            counts.advance(symbols, Some(&mut self.changes));
            self.events.add(
                GRADES + usize::from(symbol.rarity * 3 + symbol.severity),
                1.0,
            );
            let kind = Some(symbol.kind as usize)
                .filter(|kind| *kind < counts.kinds)
                .map(|kind| WORDS + kind);
            let traits = symbol
                .traits
                .iter()
                .flatten()
                .map(|word| WORDS + counts.kinds + usize::from(*word));
            let times = [GAPS + usize::from(symbol.gap)]
                .into_iter()
                .chain((symbol.duration > 0).then_some(DURATIONS + usize::from(symbol.duration)));
            kind.into_iter()
                .chain(traits)
                .chain(times)
                .filter(|_| keeps())
                .for_each(|token| self.events.add(token, 1.0));
        }
        self.rows += 1;
    }
}
