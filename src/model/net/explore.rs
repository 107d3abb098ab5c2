//! The reachability graph of a net, breadth first, so that the path to each marking is a shortest one.

use super::Net;
use super::packing::Packing;

/// How many markings are expanded before their successors are looked up. The look-ups miss the
/// cache, and many that do not depend on each other wait for memory together.
const BLOCK: usize = 32;

/// Where an exploration gives up.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most markings.
    pub states: usize,
    /// The most bytes for them and their edges.
    pub bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            states: 50_000_000,
            bytes: 4 << 30,
        }
    }
}

/// Why an exploration ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    /// Every marking has been expanded.
    Complete,
    /// The second marking is reached from the first and has more of everything: the way between them can be repeated for ever.
    Unbounded(usize, usize),
    /// A limit was reached.
    Limit,
}

/// The markings that were reached, by number from 0, and the edges of those that were expanded.
pub struct Graph {
    pub(super) packing: Packing,
    markings: Vec<u64>,
    parents: Vec<u32>,
    /// The edges' targets, and where each marking's end. An edge's transition is found again when needed.
    targets: Vec<u32>,
    ends: Vec<u32>,
    /// The most tokens that any place has had.
    pub max_tokens: u32,
    /// Why it ended.
    pub ending: Ending,
}

#[inline(always)]
fn hash(marking: &[u64]) -> u64 {
    marking.iter().fold(0x9e37_79b9_7f4a_7c15, |hash, word| {
        let product = u128::from(hash ^ word) * 0xd6e8_feb8_6659_fd93;
        (product >> 64) as u64 ^ product as u64
    })
}

/// An open table of markings: in each slot the top of a hash, above the marking's number plus one.
struct Table(Vec<u64>);

impl Table {
    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (hash >> (64 - self.0.len().trailing_zeros())) as usize
    }

    /// The slot of an entry for which `is_it` holds, or else the free slot where it belongs.
    #[inline(always)]
    fn slot(&mut self, hash: u64, is_it: impl Fn(usize) -> bool) -> &mut u64 {
        let mut at = self.home(hash);
        while self.0[at] != 0
            && !(self.0[at] >> 32 == hash >> 32 && is_it(self.0[at] as u32 as usize - 1))
        {
            at = (at + 1) & (self.0.len() - 1);
        }
        &mut self.0[at]
    }

    fn grow(&mut self) {
        let mut larger = Self(vec![0; self.0.len() * 2]);
        self.0
            .iter()
            .filter(|entry| **entry != 0)
            .for_each(|entry| *larger.slot(*entry, |_| false) = *entry);
        *self = larger;
    }
}

impl Graph {
    /// Explores a net. If a place overflows its field, starts again with wider ones.
    pub fn explore(net: &Net, limits: Limits) -> Self {
        let mut most = 1;
        loop {
            let packing = Packing::new(net, most);
            let (markings, max_tokens) = (
                packing.pack(net.initial().into_iter().enumerate()),
                net.initial().into_iter().max().unwrap_or(0),
            );
            let mut graph = Self {
                packing,
                markings,
                parents: vec![0],
                targets: Vec::new(),
                ends: Vec::new(),
                max_tokens,
                ending: Ending::Limit,
            };
            match graph.expand(limits) {
                None if graph.packing.capacity() < i32::MAX as u32 => {
                    most = graph.packing.capacity() + 1
                }
                ending => {
                    return Self {
                        ending: ending.unwrap_or(Ending::Limit),
                        ..graph
                    };
                }
            }
        }
    }

    /// Expands markings until there is an ending; `None` if a field overflows.
    fn expand(&mut self, limits: Limits) -> Option<Ending> {
        let (words, mut table) = (self.packing.words, Table(vec![0; 1 << 10]));
        *table.slot(hash(&self.markings), |_| false) = hash(&self.markings) >> 32 << 32 | 1;
        let (mut next, mut origins, mut record) = (
            Vec::<u64>::new(),
            Vec::<(u32, u64)>::new(),
            self.packing.in_every_field(self.max_tokens),
        );
        let mut next_probe = 1 << 18;
        while self.ends.len() < self.states() {
            let bytes = 8 * (self.markings.len() + table.0.len())
                + 4 * self.targets.len()
                + 24 * self.states();
            if self.states() > limits.states
                || bytes > limits.bytes
                || self.targets.len().max(self.states()) > 1 << 31
            {
                return Some(Ending::Limit);
            }
            if self.states() > next_probe {
                next_probe *= 8;
                if let Some(pump) = self.probe() {
                    return Some(pump);
                }
            }
            let (block, mut fits) = (
                self.ends.len()..self.states().min(self.ends.len() + BLOCK),
                true,
            );
            next.clear();
            origins.clear();
            let mut ends = [0; BLOCK];
            for (state, end) in block.clone().zip(&mut ends) {
                let marking = &self.markings[state * words..][..words];
                self.packing.each_enabled(marking, |transition| {
                    let start = next.len();
                    if let [word] = marking {
                        next.push(*word)
                    } else {
                        next.extend_from_slice(marking)
                    }
                    fits &= self.packing.fire(&mut next[start..], transition);
                    origins.push((state as u32, hash(&next[start..])));
                });
                *end = (self.targets.len() + origins.len()) as u32;
            }
            fits.then_some(())?;
            while (self.states() + origins.len()) * 8 > table.0.len() * 5 {
                table.grow();
            }
            std::hint::black_box(
                origins
                    .iter()
                    .fold(0, |any, (_, hash)| any | table.0[table.home(*hash)]),
            );
            for (marking, (origin, hash)) in next.chunks_exact(words).zip(&origins) {
                let slot = table.slot(*hash, |known| {
                    self.markings[known * words..][..words].iter().eq(marking)
                });
                if *slot == 0 {
                    self.markings.extend(marking.iter().copied());
                    self.parents.push(*origin);
                    *slot = hash >> 32 << 32 | self.parents.len() as u64;
                    if !marking
                        .iter()
                        .all(|word| self.packing.covers(record, *word))
                    {
                        self.max_tokens =
                            self.packing.unpack(marking).into_iter().max().unwrap_or(0);
                        record = self.packing.in_every_field(self.max_tokens);
                        if let Some(pump) = self.pump(self.states() - 1) {
                            return Some(pump);
                        }
                    }
                }
                self.targets.push(*slot as u32 - 1);
            }
            self.ends.extend(&ends[..block.len()]);
        }
        Some(if self.states() > limits.states {
            Ending::Limit
        } else {
            Ending::Complete
        })
    }

    /// Looks on the path to a marking for one that covers an earlier one. In an unbounded net, the
    /// paths to new records grow without end, so by Dickson's lemma one of them has such a pair.
    fn pump(&self, state: usize) -> Option<Ending> {
        const LOOKED_AT: usize = 400;
        let mut path: Vec<usize> = self.ancestors(state).take(LOOKED_AT).collect();
        path.reverse();

        // A counter that drains slowly sets many records, so only some get the search of all pairs.
        let first = if self.max_tokens < 64 || self.max_tokens.is_power_of_two() {
            1
        } else {
            path.len() - 1
        };
        (first..path.len()).find_map(|later| {
            path[..later]
                .iter()
                .rev()
                .find(|earlier| self.covers(path[later], **earlier))
                .map(|earlier| Ending::Unbounded(*earlier, path[later]))
        })
    }

    /// Looks for such a pair on random walks, since a wide net may have its first one far deeper than
    /// a breadth-first search gets. The walk that finds one stays in the graph, as its witness.
    fn probe(&mut self) -> Option<Ending> {
        const LENGTH: usize = 200;
        let (known, mut random, mut enabled) =
            (self.states(), fastrand::Rng::with_seed(0), Vec::new());
        for _ in 0..known / 2048 {
            let mut state = random.usize(..known);
            for _ in 0..LENGTH {
                let mut marking = self.words(state).to_vec();
                enabled.clear();
                self.packing
                    .each_enabled(&marking, |transition| enabled.push(transition));
                if !random
                    .choice(&enabled)
                    .is_some_and(|transition| self.packing.fire(&mut marking, *transition))
                {
                    break;
                }
                self.markings.extend(marking);
                self.parents.push(state as u32);
                state = self.states() - 1;
                match self
                    .ancestors(state)
                    .skip(1)
                    .take(LENGTH)
                    .find(|earlier| self.covers(state, *earlier))
                {
                    Some(earlier) if self.words(earlier) == self.words(state) => state = earlier,
                    Some(earlier) => return Some(Ending::Unbounded(earlier, state)),
                    None => {}
                }
            }
            self.markings.truncate(known * self.packing.words);
            self.parents.truncate(known);
        }
        None
    }

    fn covers(&self, later: usize, earlier: usize) -> bool {
        self.words(later)
            .iter()
            .zip(self.words(earlier))
            .all(|(word, other)| self.packing.covers(*word, *other))
    }

    fn ancestors(&self, state: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(state), |state| {
            (*state != 0).then(|| self.parents[*state] as usize)
        })
    }

    /// How many markings were reached.
    #[inline]
    pub fn states(&self) -> usize {
        self.parents.len()
    }

    /// How many were expanded, which are the first so many.
    pub fn expanded(&self) -> usize {
        self.ends.len()
    }

    /// How many edges there are.
    pub fn edge_count(&self) -> usize {
        self.targets.len()
    }

    /// Whether it holds every marking and edge of the net.
    pub fn is_complete(&self) -> bool {
        self.ending == Ending::Complete
    }

    #[inline]
    pub(super) fn words(&self, state: usize) -> &[u64] {
        &self.markings[state * self.packing.words..][..self.packing.words]
    }

    /// The tokens in each place.
    pub fn marking(&self, state: usize) -> Vec<u32> {
        self.packing.unpack(self.words(state))
    }

    /// The markings that follow one that was expanded.
    #[inline]
    pub(super) fn successors(&self, state: usize) -> &[u32] {
        &self.targets[state
            .checked_sub(1)
            .map_or(0, |before| self.ends[before] as usize)
            ..self.ends[state] as usize]
    }

    /// The same, each with the transition that leads there.
    pub fn edges(&self, state: usize) -> impl Iterator<Item = (usize, usize)> {
        let enabled = (0..self.packing.effects.len())
            .filter(move |transition| self.packing.is_enabled(self.words(state), *transition));
        enabled.zip(self.successors(state).iter().map(|to| *to as usize))
    }

    /// A shortest firing sequence from the start to a marking.
    pub fn path(&self, state: usize) -> Vec<usize> {
        let leads_to = |to: usize, transition: &usize| {
            let mut marking = self.words(self.parents[to] as usize).to_vec();
            self.packing.is_enabled(&marking, *transition)
                && self.packing.fire(&mut marking, *transition)
                && marking == self.words(to)
        };
        let mut path: Vec<usize> = self
            .ancestors(state)
            .filter(|to| *to != 0)
            .filter_map(|to| {
                (0..self.packing.effects.len()).find(|transition| leads_to(to, transition))
            })
            .collect();
        path.reverse();
        path
    }
}
