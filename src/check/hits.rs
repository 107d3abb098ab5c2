//! Matches events against every pattern of a spec, on the reader's threads. What an event matched,
//! with the values, travels to the monitor in the event's note.

use smallvec::SmallVec;

use crate::ingest::Request;
use crate::model::{Pattern, Spec};
use crate::query::Selector;
use crate::trace::{AnnotationWriter, Event, Tag};

/// One way in which an event matches one pattern.
#[derive(Clone)]
pub(super) struct Hit<'a> {
    pub machine: usize,
    pub pattern: usize,
    /// The values of the pattern's captures, guards and fields.
    pub values: SmallVec<[&'a str; 6]>,
}

impl<'a> Hit<'a> {
    /// Each captured variable with its value.
    #[inline]
    pub fn captures<'h>(
        &'h self,
        pattern: &'h Pattern,
    ) -> impl Iterator<Item = (usize, &'a str)> + 'h {
        pattern
            .captures
            .iter()
            .map(|(_, variable)| *variable)
            .zip(self.values.iter().copied())
    }

    /// Each variable that is read from a field, with its value.
    #[inline]
    pub fn fields<'h>(
        &'h self,
        pattern: &'h Pattern,
    ) -> impl Iterator<Item = (usize, &'a str)> + 'h {
        pattern.fields.iter().map(|(_, variable)| *variable).zip(
            self.values[pattern.captures.len() + pattern.guards.len()..]
                .iter()
                .copied(),
        )
    }

    /// The value that it gives a variable; empty if none.
    pub fn value(&self, pattern: &Pattern, variable: usize) -> &'a str {
        self.captures(pattern)
            .chain(self.fields(pattern))
            .find(|(own, _)| *own == variable)
            .map_or("", |(_, value)| value)
    }
}

/// The hits in an event's note, by machine.
#[inline]
pub(super) fn hits<'a>(event: &Event<'a>) -> impl Iterator<Item = Hit<'a>> + use<'a> {
    let mut annotation = event.annotation;
    std::iter::from_fn(move || {
        if annotation.is_empty() {
            return None;
        }
        let mut hit = Hit {
            machine: annotation.number(),
            pattern: annotation.number(),
            values: SmallVec::new(),
        };
        while let Some(value) = annotation.next_in_list() {
            hit.values.push(value);
        }
        Some(hit)
    })
}

/// Every different selector of a spec, with the patterns that have it.
pub(super) struct Matcher<'s>(Vec<Vec<(usize, usize, &'s Pattern)>>);

impl<'s> Matcher<'s> {
    pub fn new(spec: &'s Spec) -> Self {
        let mut groups: Vec<Vec<(usize, usize, &Pattern)>> = Vec::new();
        for (machine, own) in spec.machines.iter().enumerate() {
            for (index, pattern) in own.patterns.iter().enumerate() {
                match groups
                    .iter_mut()
                    .find(|group| group[0].2.selector.to_string() == pattern.selector.to_string())
                {
                    Some(group) => group.push((machine, index, pattern)),
                    None => groups.push(vec![(machine, index, pattern)]),
                }
            }
        }
        Self(groups)
    }

    pub fn selectors(&self) -> Vec<Selector> {
        self.0
            .iter()
            .map(|group| group[0].2.selector.clone())
            .collect()
    }

    /// What the matcher reads of an event, and what a violation shows of it.
    pub fn request(&self) -> Request {
        let read = self.0.iter().flatten().flat_map(|(.., pattern)| {
            pattern
                .fields
                .iter()
                .flat_map(|(field, _)| field.tags())
                .chain(pattern.selector.tags())
        });
        Request::tags([Tag::AGENT, Tag::ACTION, Tag::FILE])
            .also(read)
            .in_runs()
    }

    /// Writes an event's hits. Returns whether it has any.
    #[inline]
    pub fn note(&self, event: &Event, note: &mut AnnotationWriter) -> bool {
        for group in &self.0 {
            group[0].2.selector.search(event, |captures| {
                for (machine, index, pattern) in group {
                    note.number(*machine);
                    note.number(*index);
                    let slots = pattern
                        .captures
                        .iter()
                        .map(|(slot, _)| slot)
                        .chain(pattern.guards.iter().map(|(slot, ..)| slot));
                    slots.for_each(|slot| note.text(&captures[*slot]));
                    pattern
                        .fields
                        .iter()
                        .for_each(|(field, _)| note.text(&field.value(event)));
                    note.end_list();
                }
                false
            });
        }
        !note.is_empty()
    }
}
