//! What `--from` and `--to` say a span is. This annotates each event that matches one of the two
//! selectors with what is needed to pair, group and label its span.

use std::borrow::Cow;

use super::endpoint::{Endpoint, Side};
use crate::query::capture::Captures;
use crate::query::selector::Selector;
use crate::trace::{AnnotationWriter, Event, Field, Tag};

/// Where the value of one tag of `--by` comes from.
#[derive(Clone, Debug)]
enum GroupSource {
    Capture { side: Side, slot: usize },
    FieldOfStart(Field),
}

impl GroupSource {
    /// A name is a capture of the start, or else of the end, or else a field.
    fn find(field: &Field, from: &Selector, to: &Selector) -> Self {
        for (side, selector) in [(Side::Start, from), (Side::End, to)] {
            if let Some(slot) = selector.slot(&field.name) {
                return Self::Capture { side, slot };
            }
        }
        Self::FieldOfStart(field.clone())
    }

    fn side(&self) -> Side {
        match self {
            Self::Capture { side, .. } => *side,
            Self::FieldOfStart(_) => Side::Start,
        }
    }

    /// The value at one end of a span. It is empty if the other end gives it.
    #[inline]
    fn value<'v>(&self, side: Side, event: &Event<'v>, captures: &'v Captures) -> Cow<'v, str> {
        if self.side() != side {
            return Cow::Borrowed("");
        }
        match self {
            Self::Capture { slot, .. } => Cow::Borrowed(&captures[*slot]),
            Self::FieldOfStart(field) => field.value(event),
        }
    }
}

/// Which captures and fields go into an [`Endpoint`], for one side of a span.
#[derive(Clone, Debug, Default)]
struct EndpointLayout {
    /// The slots of the captures that both ends have, in the same order for both.
    key_slots: Vec<usize>,
    /// All tags of `--by`, or none for an end that gives none of them.
    group_sources: Vec<GroupSource>,
    label_slots: Vec<usize>,
}

/// Whether each span keeps the values of its captures. Only a list of spans shows them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SpanLabels {
    /// Each span keeps its captures.
    Kept,
    /// The captures are dropped, which saves memory.
    Dropped,
}

/// The two ends of a span.
#[derive(Clone, Debug)]
pub struct Ends {
    /// The selector of the start, and that of the end.
    pub selectors: [Selector; 2],
    start: EndpointLayout,
    end: EndpointLayout,
    /// The names of the start's captures, and then of those that only the end has.
    pub(super) label_names: Vec<String>,
}

impl Ends {
    /// Spans from one selector to another. Each of `by` names a capture, or else a field of the start.
    pub fn new(from: Selector, to: Selector, by: &[Field], labels: SpanLabels) -> Self {
        let mut start = EndpointLayout::default();
        let mut end = EndpointLayout::default();
        let mut label_names = Vec::new();
        for (start_slot, name) in from.names() {
            label_names.push(name.to_owned());
            start.label_slots.push(start_slot);
            if let Some(end_slot) = to.slot(name) {
                start.key_slots.push(start_slot);
                end.key_slots.push(end_slot);
            }
        }
        for (end_slot, name) in to.names() {
            if from.slot(name).is_none() {
                label_names.push(name.to_owned());
                end.label_slots.push(end_slot);
            }
        }
        if labels == SpanLabels::Dropped {
            start.label_slots.clear();
            end.label_slots.clear();
        }

        let sources = by.iter().map(|field| GroupSource::find(field, &from, &to));
        let sources: Vec<GroupSource> = sources.collect();
        if sources.iter().any(|source| source.side() == Side::End) {
            end.group_sources = sources.clone();
        }
        start.group_sources = sources;

        Self {
            selectors: [from, to],
            start,
            end,
            label_names,
        }
    }

    /// The fields that [`Ends::annotate`] reads, beside those of the selectors.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        let sources = self.start.group_sources.iter();
        sources.filter_map(|source| match source {
            GroupSource::FieldOfStart(field) => Some(field),
            GroupSource::Capture { .. } => None,
        })
    }

    /// Annotates an event with an [`Endpoint`] for each end that it matches. Returns whether it
    /// matches any.
    pub fn annotate(&self, event: &Event, annotation: &mut AnnotationWriter) -> bool {
        // An event that matches both finishes one span before it starts the next.
        self.annotate_if_matching(Side::End, event, annotation);
        self.annotate_if_matching(Side::Start, event, annotation);
        !annotation.is_empty()
    }

    #[inline]
    fn annotate_if_matching(&self, side: Side, event: &Event, annotation: &mut AnnotationWriter) {
        let [from, to] = &self.selectors;
        let (selector, layout) = match side {
            Side::Start => (from, &self.start),
            Side::End => (to, &self.end),
        };
        selector.search(event, |captures| {
            layout.write_endpoint(side, event, captures, annotation);
            // The first way to match is enough, so the search is over.
            true
        });
    }
}

impl EndpointLayout {
    fn write_endpoint(
        &self,
        side: Side,
        event: &Event,
        captures: &Captures,
        annotation: &mut AnnotationWriter,
    ) {
        let captured = |slot: &usize| captures[*slot].as_ref();
        let shared_captures = self.key_slots.iter().map(captured);
        let key = std::iter::once(event.get(Tag::RUN)).chain(shared_captures);
        let sources = self.group_sources.iter();
        let group = sources.map(|source| source.value(side, event, captures));
        let labels = self.label_slots.iter().map(captured);
        Endpoint::write(annotation, side, key, group, labels);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::query::spans::endpoints;
    use crate::trace::TextList;
    use crate::trace::time::Zone;

    const FROM_OTHER_END: &str = "";

    fn texts(list: TextList<'_>) -> Vec<&str> {
        list.texts().collect()
    }

    #[test]
    fn an_event_that_is_both_ends_has_the_end_first() {
        let from = Selector::parse("agent={a} action={x}", Zone::UTC).unwrap();
        let to = Selector::parse("status={s} agent={a}", Zone::UTC).unwrap();
        let by = ["s", "host"].map(|name| Field::parse(name).unwrap());
        let ends = Ends::new(from, to, &by, SpanLabels::Kept);
        assert_eq!(ends.label_names, ["a", "x", "s"]);

        let mut event = Event::default()
            .with(Tag::RUN, "r1")
            .with(Tag::AGENT, "oven")
            .with(Tag::ACTION, "bake")
            .with(Tag::STATUS, "ok")
            .with(Tag::HOST, "h1");
        let mut annotation = AnnotationWriter::default();
        assert!(ends.annotate(&event, &mut annotation));
        event.annotation = annotation.reader();

        let found: Vec<Endpoint> = endpoints(&event).collect();
        let [end, start] = found[..] else {
            panic!("the event has two endpoints");
        };

        assert!(!end.is_start);
        assert_eq!(texts(end.key), ["r1", "oven"]);
        assert_eq!(texts(end.group), ["ok", FROM_OTHER_END]);
        assert_eq!(texts(end.labels), ["ok"]);

        assert!(start.is_start);
        assert_eq!(texts(start.key), ["r1", "oven"]);
        assert_eq!(texts(start.group), [FROM_OTHER_END, "h1"]);
        assert_eq!(texts(start.labels), ["oven", "bake"]);
    }
}
