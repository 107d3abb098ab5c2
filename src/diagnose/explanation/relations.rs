//! What ties roles and events together across a whole frame: who gives work to whom, and shared ids.

use hashbrown::{HashMap, HashSet};

use crate::frame::{Frame, Link, Row};

/// An id in more events than this, such as a tenant's, does not tie two of them together.
const MOST_EVENTS_OF_RARE_ID: u8 = 64;

pub struct Relations<'f> {
    pub frame: &'f Frame,
    /// By role, the roles that it gives work to.
    callees: HashMap<u32, HashSet<u32>>,
    /// The kinds of span that call other roles with no span of their own around each call.
    kinds_with_untimed_calls: HashSet<u32>,
    /// By shared id, how often it is mentioned, up to 255.
    id_counts: Vec<u8>,
}

impl<'f> Relations<'f> {
    pub fn of(frame: &'f Frame) -> Self {
        let mut callees: HashMap<u32, HashSet<u32>> = HashMap::new();
        let mut kinds_with_untimed_calls = HashSet::new();
        for row in 0..frame.row_count() {
            let caller = frame
                .linked_from(row, Link::Parent)
                .or(frame.linked_from(row, Link::Message));
            if let Some(caller) = caller
                && frame.role(caller) != frame.role(row)
            {
                callees
                    .entry(frame.role(caller))
                    .or_default()
                    .insert(frame.role(row));
                if frame.duration(row).is_some()
                    && !frame.is_inner_span(caller)
                    && !frame.is_from_queue(row)
                {
                    kinds_with_untimed_calls.insert(frame.kind(caller));
                }
            }
        }
        let mut id_counts = vec![0u8; frame.mentions().shared_ids as usize];
        for mention in &frame.mentions().ids {
            if let Some(count) = id_counts.get_mut(mention.value as usize) {
                *count = count.saturating_add(1);
            }
        }
        Self {
            frame,
            callees,
            kinds_with_untimed_calls,
            id_counts,
        }
    }

    /// Whether one role gives work to another, directly or not.
    pub fn gives_work_to(&self, from: u32, to: u32) -> bool {
        let mut seen: HashSet<u32> = HashSet::from([from]);
        let mut waiting = vec![from];
        while let Some(role) = waiting.pop() {
            for &callee in self.callees.get(&role).into_iter().flatten() {
                if seen.insert(callee) {
                    waiting.push(callee);
                }
            }
        }
        from != to && seen.contains(&to)
    }

    /// Whether the own time of a kind of span includes the way to its callees and back.
    pub fn has_untimed_calls(&self, kind: u32) -> bool {
        self.kinds_with_untimed_calls.contains(&kind)
    }

    pub fn share_rare_id(&self, one: Row, other: Row) -> bool {
        let ids_of = |row: Row| {
            self.frame
                .mentions()
                .ids_of(row)
                .iter()
                .map(|mention| mention.value)
        };
        let is_rare = |id: &u32| {
            let count = self.id_counts.get(*id as usize);
            count.is_some_and(|count| *count <= MOST_EVENTS_OF_RARE_ID)
        };
        ids_of(one)
            .filter(is_rare)
            .any(|id| ids_of(other).any(|own| own == id))
    }
}
