//! The open instances of one machine, indexed by the captured values that they wait for. Memory
//! grows with the number of open instances, and not with the length of the trace.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Index, IndexMut};

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use smallvec::SmallVec;

use super::event_ref::EventRef;
use super::lookup::Lookup;
use super::matching::Match;
use crate::model::dialogue::Symbol;
use crate::model::{Machine, State};

/// The state of a machine whose transitions start instances.
pub(super) const START_STATE: usize = 0;

/// The most events that an instance remembers. Half are its first and half its latest, which
/// shows how a long instance began and how it failed.
const MAX_REMEMBERED_EVENTS: usize = 40;

/// Where an instance is stored. A slot is used again once its instance has ended.
pub(super) type Slot = u32;

/// Names one instance, even after its slot has gone to another. Older instances sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct InstanceId {
    serial: u64,
    pub slot: Slot,
}

/// One pass through a machine: a state, and the values captured on the way there.
#[derive(Default)]
pub(super) struct Instance {
    pub run: u32,
    pub state: usize,
    /// The value of each of the machine's variables; empty where it has none yet.
    pub values: Vec<String>,
    /// The time of its first event.
    pub started: Option<i64>,
    /// The time from which the limit of its state counts.
    pub waiting_since: Option<i64>,
    pub deadline: Option<i64>,
    pub events: Vec<EventRef>,
    /// In a protocol, the messages and timeouts so far.
    pub dialogue_so_far: Vec<Symbol>,
    is_open: bool,
    /// Its number among all instances, in the order of their starts.
    serial: u64,
    /// The hashes under which this instance is stored in the index.
    hashes: SmallVec<[u64; 2]>,
}

impl Instance {
    #[inline]
    pub fn remember(&mut self, event: &EventRef) {
        if self.events.len() == MAX_REMEMBERED_EVENTS {
            self.events.remove(MAX_REMEMBERED_EVENTS / 2);
        }
        self.events.push(*event);
    }
}

/// The instances under one hash. Nearly always there is one.
enum Bucket {
    One(InstanceId),
    /// The slots by serial number, and so with the oldest first.
    Many(BTreeMap<u64, Slot>),
}

impl Bucket {
    #[inline]
    fn insert(&mut self, id: InstanceId) {
        match self {
            Self::One(other) => {
                let both = [(other.serial, other.slot), (id.serial, id.slot)];
                *self = Self::Many(BTreeMap::from(both));
            }
            Self::Many(slots) => {
                slots.insert(id.serial, id.slot);
            }
        }
    }
}

pub(super) struct Instances<'m> {
    machine: &'m Machine,
    slots: Vec<Instance>,
    free_slots: Vec<Slot>,
    last_serial: u64,
    index: HashMap<u64, Bucket>,
    /// For each state, the lookups under which its instances are in the index.
    lookups_by_state: Vec<Vec<Lookup>>,
    /// For each pattern, the lookups that find the instances which wait for it.
    lookups_by_pattern: Vec<Vec<Lookup>>,
}

/// The patterns that concern an instance in a state, each with how it finds that instance.
fn awaited_patterns(machine: &Machine, state: &State) -> Vec<(usize, Lookup)> {
    if let Some(scope) = &machine.scope {
        // Every event of a strict machine concerns the instance of its identity, allowed or not.
        let by_identity = Lookup::for_any_pattern(scope.identity);
        return (0..machine.patterns.len())
            .map(|pattern| (pattern, by_identity))
            .collect();
    }
    let steps = state
        .transitions
        .iter()
        .map(|transition| transition.pattern);
    let forbidden = state.never.iter().copied();
    let mut awaited = Vec::new();
    for pattern in steps.chain(forbidden) {
        let must_agree = state.bound & machine.patterns[pattern].variables();
        awaited.push((pattern, Lookup::for_pattern(pattern, must_agree)));
    }
    awaited
}

fn push_if_new(lookups: &mut Vec<Lookup>, lookup: Lookup) {
    if !lookups.contains(&lookup) {
        lookups.push(lookup);
    }
}

impl<'m> Instances<'m> {
    pub fn new(machine: &'m Machine) -> Self {
        let mut lookups_by_state = vec![Vec::new(); machine.states.len()];
        let mut lookups_by_pattern = vec![Vec::new(); machine.patterns.len()];
        for (number, state) in machine.states.iter().enumerate() {
            if number == START_STATE {
                continue;
            }
            for (pattern, lookup) in awaited_patterns(machine, state) {
                push_if_new(&mut lookups_by_state[number], lookup);
                push_if_new(&mut lookups_by_pattern[pattern], lookup);
            }
        }
        Self {
            machine,
            slots: Vec::new(),
            free_slots: Vec::new(),
            last_serial: 0,
            index: HashMap::new(),
            lookups_by_state,
            lookups_by_pattern,
        }
    }

    /// A new instance in the start state, with no values. It reuses the buffers of an ended instance.
    #[inline]
    pub fn open(&mut self, run: u32, started: Option<i64>) -> Slot {
        let slot = match self.free_slots.pop() {
            Some(slot) => slot,
            None => self.add_slot(),
        };
        self.last_serial += 1;
        let instance = &mut self.slots[slot as usize];
        instance.is_open = true;
        instance.serial = self.last_serial;
        instance.run = run;
        instance.state = START_STATE;
        instance.started = started;
        instance.deadline = None;
        for value in &mut instance.values {
            value.clear();
        }
        instance.events.clear();
        instance.dialogue_so_far.clear();
        slot
    }

    fn add_slot(&mut self) -> Slot {
        let slot = self.slots.len() as Slot;
        self.slots.push(Instance {
            values: vec![String::new(); self.machine.variables.len()],
            ..Instance::default()
        });
        slot
    }

    #[inline]
    pub fn close(&mut self, slot: Slot) {
        self.remove_from_index(slot);
        self[slot].is_open = false;
        self.free_slots.push(slot);
    }

    /// The id of the instance that is in a slot.
    #[inline]
    pub fn id(&self, slot: Slot) -> InstanceId {
        InstanceId {
            serial: self[slot].serial,
            slot,
        }
    }

    #[inline]
    pub fn is_open(&self, id: InstanceId) -> bool {
        let instance = &self[id.slot];
        instance.is_open && instance.serial == id.serial
    }

    /// Puts an instance in the index under what its state waits for.
    #[inline]
    pub fn add_to_index(&mut self, slot: Slot) {
        let id = self.id(slot);
        let instance = &mut self.slots[slot as usize];
        for lookup in &self.lookups_by_state[instance.state] {
            let values = instance.values.iter().map(String::as_str).enumerate();
            let hash = lookup.hash(instance.run, values);
            instance.hashes.push(hash);
            match self.index.entry(hash) {
                Entry::Occupied(mut entry) => entry.get_mut().insert(id),
                Entry::Vacant(entry) => {
                    entry.insert(Bucket::One(id));
                }
            }
        }
    }

    /// Takes an instance out of the index. This must be done before its state or values change.
    #[inline]
    pub fn remove_from_index(&mut self, slot: Slot) {
        let instance = &mut self.slots[slot as usize];
        for hash in instance.hashes.drain(..) {
            let Entry::Occupied(mut entry) = self.index.entry(hash) else {
                continue;
            };
            let was_last = match entry.get_mut() {
                Bucket::One(_) => true,
                Bucket::Many(slots) => {
                    slots.remove(&instance.serial);
                    slots.is_empty()
                }
            };
            if was_last {
                entry.remove();
            }
        }
    }

    /// Calls `visit` with each instance that may wait for a match. Instances with the same values
    /// are visited oldest first, and the rest of them are skipped once `visit` breaks.
    #[inline]
    pub fn visit_waiting(
        &self,
        found: &Match,
        run: u32,
        mut visit: impl FnMut(InstanceId) -> ControlFlow<()>,
    ) {
        for lookup in &self.lookups_by_pattern[found.pattern] {
            let hash = lookup.hash(run, found.captures(self.machine));
            match self.index.get(&hash) {
                None => {}
                Some(Bucket::One(id)) => {
                    // There is no other instance, so it does not matter whether `visit` asks to stop.
                    _ = visit(*id);
                }
                Some(Bucket::Many(slots)) => {
                    for (&serial, &slot) in slots {
                        if visit(InstanceId { serial, slot }).is_break() {
                            break;
                        }
                    }
                }
            }
        }
    }

    /// The slots of the open instances, the oldest first.
    pub fn open_slots(&self) -> Vec<Slot> {
        let all = 0..self.slots.len() as Slot;
        let mut open: Vec<Slot> = all.filter(|slot| self[*slot].is_open).collect();
        open.sort_unstable_by_key(|slot| self[*slot].serial);
        open
    }
}

impl Index<Slot> for Instances<'_> {
    type Output = Instance;

    #[inline]
    fn index(&self, slot: Slot) -> &Instance {
        &self.slots[slot as usize]
    }
}

impl IndexMut<Slot> for Instances<'_> {
    #[inline]
    fn index_mut(&mut self, slot: Slot) -> &mut Instance {
        &mut self.slots[slot as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::fixtures::{ANSWERED, spec};

    #[test]
    fn a_reused_slot_holds_a_younger_instance() {
        let spec = spec(ANSWERED);
        let mut instances = Instances::new(&spec.machines[0]);
        let run = 0;
        let started = None;
        let first = instances.open(run, started);
        let second = instances.open(run, started);
        let ended = instances.id(first);
        instances.close(first);
        assert!(!instances.is_open(ended));

        let third = instances.open(run, started);
        assert_eq!(third, first);
        assert!(!instances.is_open(ended));
        assert_eq!(instances.open_slots(), [second, third]);
    }

    #[test]
    fn a_long_instance_remembers_its_first_and_its_latest_events() {
        let mut instance = Instance::default();
        let mut event = EventRef::default();
        for order in 0..100 {
            event.order = order;
            instance.remember(&event);
        }
        let remembered: Vec<u64> = instance.events.iter().map(|event| event.order).collect();
        assert_eq!(remembered, (0..20).chain(80..100).collect::<Vec<_>>());
    }
}
