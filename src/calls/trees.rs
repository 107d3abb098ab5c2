//! Whole requests as nested spans, with no more of each span than a map or a profile needs.

use hashbrown::HashMap;

use crate::frame::{Frame, Link, Row};
use crate::query::spans::walk::Nested;
use crate::trace::Level;
use crate::trace::text::Interner;

/// What a span does, and who does it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Operation {
    /// The role of its agent, or else its group.
    pub owner: String,
    /// Its action, with the ids masked.
    pub action: String,
}

/// Numbers for operations and their owners.
#[derive(Default)]
pub(super) struct Operations {
    pub list: Vec<Operation>,
    numbers: HashMap<Operation, u32>,
    pub owners: Interner,
    /// The number of each operation's owner.
    pub owner_numbers: Vec<u32>,
}

impl Operations {
    pub fn number(&mut self, owner: &str, action: &str) -> u32 {
        let operation = Operation {
            owner: owner.to_owned(),
            action: action.to_owned(),
        };
        let entry = self.numbers.entry(operation);
        *entry.or_insert_with_key(|operation| {
            self.owner_numbers.push(self.owners.id(owner));
            self.list.push(operation.clone());
            self.list.len() as u32 - 1
        })
    }
}

/// The spans of some requests. All three lists have an entry for each span.
pub(super) struct Trees {
    pub spans: Vec<Nested>,
    /// Numbers of [`Operations`].
    pub operations: Vec<u32>,
    /// Whether the span is an error, or one was logged in it.
    pub has_failed: Vec<bool>,
}

impl Trees {
    /// The number of a span's owner.
    #[inline]
    pub fn owner(&self, span: usize, operations: &Operations) -> u32 {
        operations.owner_numbers[self.operations[span] as usize]
    }

    /// A span's parent, if that has the same owner.
    #[inline]
    pub fn inner_parent(&self, span: usize, operations: &Operations) -> Option<usize> {
        let parent = self.spans[span].parent? as usize;
        (self.owner(parent, operations) == self.owner(span, operations)).then_some(parent)
    }

    /// For each span that is only a call to another owner, that owner. Its own time is then the wait for them.
    pub fn callees(&self, operations: &Operations) -> Vec<Option<u32>> {
        let mut has_child = vec![false; self.spans.len()];
        let mut callees = vec![None; self.spans.len()];
        for (child, span) in self.spans.iter().enumerate() {
            let Some(caller) = span.parent.filter(|_| !span.is_detached) else {
                continue;
            };
            let caller = caller as usize;
            let is_only_the_call = !has_child[caller]
                && self.inner_parent(child, operations).is_none()
                && self.inner_parent(caller, operations).is_some();
            callees[caller] = if is_only_the_call {
                Some(self.owner(child, operations))
            } else {
                None
            };
            has_child[caller] = true;
        }
        callees
    }

    /// The spans among some of a frame's events, which are in order.
    pub fn of_frame(frame: &Frame, rows: &[Row], operations: &mut Operations) -> Self {
        let mut numbers_of_kinds = Vec::new();
        for kind in frame.kinds() {
            let role = frame.roles().name(kind.role);
            numbers_of_kinds.push(operations.number(role, frame.actions().name(kind.action)));
        }
        let is_span = |row: &Row| frame.duration(*row).is_some() && frame.time(*row).is_some();
        let spans: Vec<Row> = rows.iter().copied().filter(is_span).collect();

        let mut has_failed = vec![false; spans.len()];
        for &row in rows {
            if frame.level(row) < Some(Level::Error) {
                continue;
            }
            let own = Some(row).filter(is_span);
            let span = own.or_else(|| frame.linked_from(row, Link::Parent));
            if let Some(Ok(index)) = span.map(|span| spans.binary_search(&span)) {
                has_failed[index] = true;
            }
        }
        let operation = |row: &Row| numbers_of_kinds[frame.kind(*row) as usize];
        Self {
            spans: frame.nest(&spans),
            operations: spans.iter().map(operation).collect(),
            has_failed,
        }
    }
}
