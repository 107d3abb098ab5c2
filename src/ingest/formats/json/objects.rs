//! Turns whole JSON objects into events. Every layout of JSON ends up here, but for lines of a
//! known shape.

use super::scan::{self, Member};
use super::shape::ShapeCache;
use super::values::attributes;
use crate::ingest::emitter::Emitter;
use crate::ingest::vocabulary::{Binding, BindingCache, Record};

/// What may stand between the objects of an array or a stream.
pub(in crate::ingest) const FILLER: &[char] = &[',', '[', ']', '}'];

fn is_filler(c: char) -> bool {
    c.is_whitespace() || FILLER.contains(&c)
}

/// Scans and emits the objects in a text, usually just one. If the text is a line that is one
/// object and nothing else, `shapes` may learn from it.
pub(in crate::ingest) fn read_objects<'a>(
    text: &'a str,
    bindings: &mut BindingCache,
    mut shapes: Option<&mut ShapeCache>,
    out: &mut Emitter<'a, '_>,
) {
    let arena = out.arena;
    let mut members = Vec::new();
    let mut rest = text.trim_start_matches(is_filler);
    while !rest.is_empty() {
        let end = match scan::object(rest, arena, &mut members) {
            Ok(end) => end,
            Err(error) => return error.report(out),
        };
        let names = members.iter().map(|member| member.name);
        let Some(binding) = bindings.binding(names, out) else {
            return;
        };
        if binding.key_value_lists.is_empty() {
            if binding.fill(|field| members[field].value.text(rest, arena), out) {
                out.emit();
            }
            let is_whole_text = rest.len() == text.len() && rest[end..].trim_ascii().is_empty();
            if is_whole_text && let Some(shapes) = &mut shapes {
                shapes.note_miss(text, &members, binding);
            }
        } else {
            let record = flatten_key_value_lists(rest, &members, &binding, out);
            bindings.emit(&record, out);
        }
        rest = rest[end..].trim_start_matches(is_filler);
    }
}

/// The record of an object, with its lists of keys and values turned into fields. For example,
/// `"tags": [{"key": "a", "value": 1}]` becomes the field `tags.a`.
fn flatten_key_value_lists<'a>(
    object: &'a str,
    members: &[Member<'a>],
    binding: &Binding,
    out: &Emitter<'a, '_>,
) -> Record<'a> {
    let mut record: Record = members
        .iter()
        .map(|member| (member.name, member.value.text(object, out.arena)))
        .collect();
    // Removing from the back leaves the positions of the other lists as they are.
    for field_index in binding.key_value_lists.iter().rev() {
        let (list_name, list_text) = record.remove(*field_index);
        let list = serde_json::from_str(list_text).unwrap_or_default();
        for (key, value) in attributes(&list) {
            let name = out.alloc_str(&format!("{list_name}.{key}"));
            record.push((name, out.alloc_str(&value)));
        }
    }
    record
}
