//! The results of `model sequences`: a row for each of a protocol's transitions, reduced testing
//! sequences (RTS) and complete ones (CTS); and the complete ones as a trace.

use std::io::Write;

use super::events::{self, SourceColumn};
use super::{Appearance, Form};
use crate::Result;
use crate::cell::Cell;
use crate::model::protocol::Role;
use crate::model::sequences::{Reduced, Sequences};
use crate::trace::time::SECOND;
use crate::trace::{Tag, frame};

/// The columns of [`rows`].
pub const COLUMNS: [&str; 8] = [
    "kind",
    "name",
    "role",
    "state_before",
    "event_before",
    "state_after",
    "event_after",
    "steps",
];

/// A made-up trace starts on 1 January 2000. A fixed time makes it the same whenever it is written.
const TRACE_START: i64 = 946_684_800 * SECOND;

/// Stands between the parts of a complete sequence that belong to different participants.
const IN_PARALLEL: &str = " || ";

/// The state in which a role starts.
const START_STATE: usize = 0;

struct Row {
    kind: &'static str,
    name: String,
    /// Empty for a complete sequence, in which all roles take part.
    role: String,
    state_before: String,
    event_before: String,
    state_after: String,
    event_after: String,
    steps: String,
}

impl Row {
    fn into_cells(self) -> [Cell<'static>; 8] {
        [
            Cell::from(self.kind),
            Cell::from(self.name),
            Cell::from(self.role),
            Cell::from(self.state_before),
            Cell::from(self.event_before),
            Cell::from(self.state_after),
            Cell::from(self.event_after),
            Cell::from(self.steps),
        ]
    }
}

/// The rows of the transitions, then of the reduced sequences, then of the complete sequences.
pub fn rows(sequences: &Sequences) -> impl Iterator<Item = [Cell<'static>; 8]> {
    let roles = &sequences.protocol().roles;
    let mut rows_of_roles = Vec::new();
    for role in roles {
        for rule_index in 0..role.rules.len() {
            let name = format!("T-{}-{}", role.name, rule_index + 1);
            rows_of_roles.push(row_of_rules("transition", name, role, &[rule_index]));
        }
    }
    for reduced in &sequences.reduced {
        let role = &roles[reduced.role];
        rows_of_roles.push(row_of_rules(
            "rts",
            reduced.name.clone(),
            role,
            &reduced.rules,
        ));
    }
    // There can be very many complete sequences, so each row is made only as it is written.
    let complete_rows = (1..)
        .zip(&sequences.complete)
        .map(|(number, paths)| complete_row(sequences, number, paths));
    rows_of_roles
        .into_iter()
        .chain(complete_rows)
        .map(Row::into_cells)
}

/// The row of one or more rules that a role takes in turn.
fn row_of_rules(kind: &'static str, name: String, role: &Role, rules: &[usize]) -> Row {
    let mut sent = Vec::new();
    let mut steps = Vec::new();
    for index in rules {
        let rule = &role.rules[*index];
        sent.extend(rule.sends.iter().map(|send| send.name.as_str()));
        steps.push(role.describe(rule));
    }
    let first_rule = &role.rules[rules[0]];
    Row {
        kind,
        name,
        role: role.name.clone(),
        state_before: role.state_name(first_rule.from).to_owned(),
        event_before: first_trigger(role, rules),
        state_after: role.state_name(state_after(role, rules)).to_owned(),
        event_after: sent.join(", "),
        steps: steps.join("; "),
    }
}

/// The row of a complete sequence, in which each participant's dialogue takes one of `paths`.
fn complete_row(sequences: &Sequences, number: usize, paths: &[usize]) -> Row {
    let roles = &sequences.protocol().roles;
    let start_states: Vec<&str> = roles
        .iter()
        .map(|role| role.state_name(START_STATE))
        .collect();
    let event_before = match parts_of(sequences, paths[0]).first() {
        Some(part) => first_trigger(&roles[part.role], &part.rules),
        None => String::new(),
    };

    let mut states_after = Vec::new();
    let mut messages = Vec::new();
    let mut steps = Vec::new();
    for &path in paths {
        let parts = parts_of(sequences, path);
        let part_names: Vec<&str> = parts.iter().map(|part| part.name.as_str()).collect();
        states_after.push(last_states(roles, &parts));
        messages.push(sequences.describe_path(path));
        steps.push(part_names.join(", "));
    }
    Row {
        kind: "cts",
        name: format!("CTS{number}"),
        role: String::new(),
        state_before: start_states.join(", "),
        event_before,
        state_after: states_after.join(IN_PARALLEL),
        event_after: messages.join(IN_PARALLEL),
        steps: steps.join(IN_PARALLEL),
    }
}

/// The reduced sequences that make up a path, in order.
fn parts_of<'s>(sequences: &'s Sequences, path: usize) -> Vec<&'s Reduced> {
    let indices = sequences.paths[path].reduced.iter();
    indices.map(|index| &sequences.reduced[*index]).collect()
}

/// The state of each role after some reduced sequences.
fn last_states(roles: &[Role], parts: &[&Reduced]) -> String {
    let mut names = Vec::new();
    for (index, role) in roles.iter().enumerate() {
        let state = match parts.iter().rfind(|part| part.role == index) {
            Some(last_part) => state_after(role, &last_part.rules),
            None => START_STATE,
        };
        names.push(role.state_name(state));
    }
    names.join(", ")
}

fn first_trigger(role: &Role, rules: &[usize]) -> String {
    role.rules[rules[0]].trigger.clone().unwrap_or_default()
}

fn state_after(role: &Role, rules: &[usize]) -> usize {
    let last_rule_index = rules[rules.len() - 1];
    role.rules[last_rule_index].to
}

/// Writes each complete sequence as a conversation of one trace.
pub fn write_trace(
    sequences: &Sequences,
    form: Form,
    appearance: Appearance,
    out: &mut (dyn Write + Send),
) -> Result<()> {
    let batch = sequences.as_trace(TRACE_START)?;
    let mut other_tags: Vec<Tag> = Vec::new();
    batch.each(|event| {
        for (tag, _) in event.other_tags() {
            if !other_tags.contains(tag) {
                other_tags.push(*tag);
            }
        }
    });
    let mut fields = frame::all_columns(&other_tags, &sequences.tag_names());
    // Made-up events were read from no file.
    fields.retain(|field| ![Tag::RUN, Tag::FILE, Tag::FILE_LINE].contains(&field.tag));

    let batches = Box::new(std::iter::once(Ok(batch)));
    events::write(
        batches,
        &fields,
        SourceColumn::Hidden,
        form,
        appearance,
        out,
    )
}
