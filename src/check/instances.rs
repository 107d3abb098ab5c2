//! The open instances of one machine, indexed by the captured values that they wait for. Memory
//! follows these, not the trace.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hasher};

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use smallvec::SmallVec;

use super::hits::Hit;
use crate::model::dialogue::Symbol;
use crate::model::{Machine, Pattern, Variables};
use crate::trace::Event;

/// An event, as far as a violation must be able to point to it. Its texts are numbers in the monitor.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place {
    pub time: Option<i64>,
    pub order: u64,
    pub line: u64,
    pub run: u32,
    pub file: u32,
    pub agent: u32,
    pub action: u32,
}

impl Place {
    pub fn input(&self) -> usize {
        Event::input_of(self.order)
    }
}

/// An instance: when it started among all, and its slot.
pub(super) type Handle = (u64, u32);

#[derive(Default)]
pub(super) struct Instance {
    /// 0 while the slot is free.
    pub serial: u64,
    pub run: u32,
    pub state: usize,
    pub values: Vec<String>,
    /// When it started, and when it entered the step that it is in.
    pub started: Option<i64>,
    pub since: Option<i64>,
    pub deadline: Option<i64>,
    pub trail: Vec<Place>,
    pub word: Vec<Symbol>,
    keys: SmallVec<[u64; 2]>,
}

/// The instances under one key, the oldest first. Nearly always there is one.
enum Bucket {
    One(Handle),
    Many(BTreeMap<u64, u32>),
}

pub(super) struct Instances {
    pub slots: Vec<Instance>,
    free: Vec<u32>,
    started: u64,
    index: HashMap<u64, Bucket>,
    /// By state, the patterns that its instances wait for, each with the variables that must agree;
    /// and by pattern, those sets of variables.
    watches: Vec<Vec<(usize, Variables)>>,
    watched: Vec<Vec<(usize, Variables)>>,
}

/// The hash of some variables' values. Their order does not count.
#[inline]
pub(super) fn key<'v>(
    watch: usize,
    run: u32,
    values: impl Iterator<Item = (usize, &'v str)>,
    variables: Variables,
) -> u64 {
    let hasher = foldhash::fast::FixedState::default();
    values
        .filter(|(variable, _)| variables >> variable & 1 == 1)
        .fold(
            hasher.hash_one((watch as u64 ^ variables << 20, run)),
            |sum, (variable, value)| {
                let mut hasher = hasher.build_hasher();
                hasher.write_usize(variable);
                hasher.write(value.as_bytes());
                sum.wrapping_add(hasher.finish())
            },
        )
}

impl Instances {
    pub fn new(machine: &Machine) -> Self {
        // A strict machine's instance is found by its identity, whatever it waits for.
        let watch = |pattern: usize, bound: Variables| {
            machine.scope.as_ref().map_or(
                (pattern, bound & machine.patterns[pattern].variables()),
                |scope| (0, scope.identity),
            )
        };
        let mut watched = vec![Vec::new(); machine.patterns.len()];
        let mut watches = vec![Vec::new(); machine.states.len()];
        for (state, watches) in machine.states.iter().zip(&mut watches).skip(1) {
            let in_scope = machine.scope.iter().flat_map(|_| 0..machine.patterns.len());
            for pattern in state
                .transitions
                .iter()
                .map(|transition| transition.pattern)
                .chain(state.never.iter().copied())
                .chain(in_scope)
            {
                let watch = watch(pattern, state.bound);
                [&mut *watches, &mut watched[pattern]]
                    .into_iter()
                    .filter(|list| !list.contains(&watch))
                    .for_each(|list| list.push(watch));
            }
        }
        Self {
            slots: Vec::new(),
            free: Vec::new(),
            started: 0,
            index: HashMap::new(),
            watches,
            watched,
        }
    }

    /// A new instance in the first state, with no values.
    #[inline]
    pub fn open(&mut self, run: u32, variables: usize) -> u32 {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Instance {
                values: vec![String::new(); variables],
                ..Instance::default()
            });
            self.slots.len() as u32 - 1
        });
        self.started += 1;
        let instance = &mut self.slots[slot as usize];
        (
            instance.serial,
            instance.run,
            instance.state,
            instance.deadline,
        ) = (self.started, run, 0, None);
        instance.values.iter_mut().for_each(String::clear);
        instance.trail.clear();
        instance.word.clear();
        slot
    }

    /// Takes an instance out of the index, before its state or values change.
    #[inline]
    pub fn unlist(&mut self, slot: u32) {
        let instance = &mut self.slots[slot as usize];
        for key in instance.keys.drain(..) {
            if let Entry::Occupied(mut entry) = self.index.entry(key) {
                let is_empty = match entry.get_mut() {
                    Bucket::One(_) => true,
                    Bucket::Many(all) => all.remove(&instance.serial).is_some() && all.is_empty(),
                };
                is_empty.then(|| entry.remove());
            }
        }
    }

    /// Puts an instance in the index under what its state waits for.
    #[inline]
    pub fn list(&mut self, slot: u32) {
        let instance = &mut self.slots[slot as usize];
        for (watch, variables) in &self.watches[instance.state] {
            let key = key(
                *watch,
                instance.run,
                instance.values.iter().map(String::as_str).enumerate(),
                *variables,
            );
            instance.keys.push(key);
            match self.index.entry(key) {
                Entry::Vacant(entry) => _ = entry.insert(Bucket::One((instance.serial, slot))),
                Entry::Occupied(mut entry) => match entry.get_mut() {
                    Bucket::One(other) => {
                        *entry.get_mut() = Bucket::Many([*other, (instance.serial, slot)].into())
                    }
                    Bucket::Many(all) => _ = all.insert(instance.serial, slot),
                },
            }
        }
    }

    #[inline]
    pub fn close(&mut self, slot: u32) {
        self.unlist(slot);
        self.slots[slot as usize].serial = 0;
        self.free.push(slot);
    }

    /// Calls `visit` with each instance that may wait for a hit. Within one key the oldest comes
    /// first, and the rest are passed over once `visit` returns true.
    #[inline]
    pub fn waiting_for(
        &self,
        hit: &Hit,
        pattern: &Pattern,
        run: u32,
        mut visit: impl FnMut(Handle) -> bool,
    ) {
        for (watch, variables) in &self.watched[hit.pattern] {
            match self
                .index
                .get(&key(*watch, run, hit.captures(pattern), *variables))
            {
                Some(Bucket::One(handle)) => _ = visit(*handle),
                Some(Bucket::Many(all)) => {
                    _ = all.iter().any(|(serial, slot)| visit((*serial, *slot)))
                }
                None => {}
            }
        }
    }

    /// The open instances, the oldest first.
    pub fn all(&self) -> Vec<Handle> {
        let mut all: Vec<Handle> = self
            .slots
            .iter()
            .zip(0..)
            .filter(|(instance, _)| instance.serial != 0)
            .map(|(instance, slot)| (instance.serial, slot))
            .collect();
        all.sort_unstable();
        all
    }
}
