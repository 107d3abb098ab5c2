//! Failed calls that never reached their callee, as the spans alone show them.

use hashbrown::{HashMap, HashSet};

use crate::frame::{Callee, Form, Frame, Link, Operation, Row};

/// A failed span that usually holds the span of one other role, and this time holds none, is a call that
/// did not reach that role. `rows` are in order.
pub fn add_unanswered_calls(frame: &Frame, rows: &[Row], callees: &mut [Option<Callee>]) {
    let mut answered = HashSet::new();
    let mut roles_in_operation: HashMap<Operation, HashSet<u32>> = HashMap::new();
    let failed_calls = rows.iter().filter(|row| frame.is_inner_span(**row));
    roles_in_operation.extend(failed_calls.map(|row| (frame.operation(*row), HashSet::new())));
    if roles_in_operation.is_empty() {
        return;
    }
    for row in (0..frame.row_count()).filter(|row| frame.form(*row) == Form::Span) {
        if let Some(parent) = frame.linked_from(row, Link::Parent)
            && let Some(roles) = roles_in_operation.get_mut(&frame.operation(parent))
        {
            roles.insert(frame.role(row));
            if rows.binary_search(&parent).is_ok() {
                answered.insert(parent);
            }
        }
    }
    for (&row, callee) in rows.iter().zip(callees) {
        if !frame.is_inner_span(row) || answered.contains(&row) {
            continue;
        }
        let roles = &roles_in_operation[&frame.operation(row)];
        let only_role = roles.iter().next().filter(|_| roles.len() == 1).copied();
        let role = callee.and_then(|named| named.role).or(only_role);
        if let Some(role) = role.filter(|role| roles.contains(role) && *role != frame.role(row)) {
            *callee = Some(Callee {
                role: Some(role),
                is_unreachable: true,
            });
        }
    }
}
