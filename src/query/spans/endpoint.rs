//! The annotation that says which ends of spans an event is. The reader's threads write it, and
//! whoever follows the timeline reads it. One event may end a span and also start the next.

use crate::trace::{AnnotationReader, AnnotationWriter, Event, TextList};

/// Which end of a span.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Side {
    Start,
    End,
}

/// One end of a span.
#[derive(Clone, Copy)]
pub struct Endpoint<'a> {
    /// Whether this is the start of its span.
    pub is_start: bool,
    /// What pairs it with the other end: the run, and the captures that both ends share.
    pub key: TextList<'a>,
    /// A value for each tag of `--by`. A value that comes from the other end is empty here. If all
    /// values come from the start, the end's list is empty.
    pub(super) group: TextList<'a>,
    /// The captures to show with the span.
    pub(super) labels: TextList<'a>,
}

impl<'a> Endpoint<'a> {
    /// Adds an endpoint to an annotation. The lists are iterators, so that no event needs a buffer.
    #[inline]
    pub(super) fn write(
        annotation: &mut AnnotationWriter,
        side: Side,
        key: impl Iterator<Item = impl AsRef<str>>,
        group: impl Iterator<Item = impl AsRef<str>>,
        labels: impl Iterator<Item = impl AsRef<str>>,
    ) {
        annotation.flag(side == Side::Start);
        annotation.list(key);
        annotation.list(group);
        annotation.list(labels);
    }

    /// Reads the next endpoint of an annotation, if it has one more.
    #[inline]
    fn read(annotation: &mut AnnotationReader<'a>) -> Option<Self> {
        if annotation.is_empty() {
            return None;
        }
        Some(Self {
            is_start: annotation.flag(),
            key: annotation.list(),
            group: annotation.list(),
            labels: annotation.list(),
        })
    }
}

/// The starts and ends of spans that an event's annotation holds.
pub fn endpoints<'a>(event: &Event<'a>) -> impl Iterator<Item = Endpoint<'a>> + use<'a> {
    let mut annotation = event.annotation;
    std::iter::from_fn(move || Endpoint::read(&mut annotation))
}
