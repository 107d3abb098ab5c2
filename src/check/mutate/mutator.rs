//! Holds a trace in memory, finds the changes that an operator can make to its events, and makes
//! the changed traces. Events keep their matches, so only those that change are matched again.

use std::collections::BTreeSet;

use super::change::{Change, Edit, Operator};
use crate::check::matching::Matcher;
use crate::frame::words_of;
use crate::trace::text::position_in;
use crate::trace::{AnnotationWriter, Batch, Event, Tag, TagNames, number};

/// The search for an agent's next event stops after this many events, which bounds the work for each mutant.
const MAX_SWAP_DISTANCE: usize = 5000;

/// The site to which a mutant moves an event.
const WRONG_SITE: &str = "elsewhere";

/// A value in an event that can be replaced, with the rest of its tag's text on either side.
struct Value<'a> {
    tag: Tag,
    before: &'a str,
    text: &'a str,
    after: &'a str,
}

impl<'a> Value<'a> {
    fn whole(tag: Tag, text: &'a str) -> Self {
        Self {
            tag,
            before: "",
            text,
            after: "",
        }
    }

    /// A word of a message. It must be a slice of `message`, since its address says where it is.
    fn in_message(message: &'a str, word: &'a str) -> Self {
        let start = position_in(message, word);
        Self {
            tag: Tag::MESSAGE,
            before: &message[..start],
            text: word,
            after: &message[start + word.len()..],
        }
    }
}

pub(super) struct Mutator<'m> {
    /// `None` if the model is a net, since a net needs no annotations.
    matcher: Option<Matcher<'m>>,
    events: Batch,
    agents: BTreeSet<String>,
    tag_names: TagNames,
    /// The tag that says where an agent is.
    site: Tag,
    /// How much later a delayed event comes, in nanoseconds.
    delay: i64,
}

impl<'m> Mutator<'m> {
    /// A mutator of a trace that has no events yet.
    pub fn new(matcher: Option<Matcher<'m>>, tag_names: TagNames, site: Tag, delay: i64) -> Self {
        Self {
            matcher,
            events: Batch::default(),
            agents: BTreeSet::new(),
            tag_names,
            site,
            delay,
        }
    }

    /// Adds the next event of the trace.
    pub fn push(&mut self, event: &Event) {
        self.agents.insert(event.get(Tag::AGENT).to_owned());
        push_matched(self.matcher.as_ref(), event, &mut self.events);
    }

    /// The trace as it is, annotated with its matches.
    pub fn events(&self) -> &Batch {
        &self.events
    }

    /// The changes that an operator can make to the event at an index.
    pub fn changes(&self, operator: Operator, index: usize) -> Vec<Change> {
        let event = self.events.event(index);
        match operator {
            Operator::Drop => vec![Change::Drop],
            Operator::Repeat => vec![Change::Repeat],
            Operator::EarlyDeath => vec![Change::AgentDies],
            // To delay the first event would only shift the whole run.
            Operator::Delay if index == 0 || event.time.is_none() => Vec::new(),
            Operator::Delay => vec![Change::Delay(self.delay)],
            Operator::Reorder => self.swaps(index, &event),
            Operator::WrongValue => self.wrong_values(&event),
            Operator::WrongReceiver => self.wrong_receivers(&event),
            Operator::WrongSite => self.wrong_sites(&event),
        }
    }

    /// The swap with the agent's next event in the same run, unless the two events are of the same kind.
    fn swaps(&self, index: usize, event: &Event) -> Vec<Change> {
        let end = self.events.len().min(index + MAX_SWAP_DISTANCE);
        for partner in index + 1..end {
            let later = self.events.event(partner);
            let is_same_agent = later.get(Tag::AGENT) == event.get(Tag::AGENT)
                && later.get(Tag::RUN) == event.get(Tag::RUN);
            if !is_same_agent {
                continue;
            }
            if later.action_or_template() == event.action_or_template() {
                break;
            }
            return vec![Change::Swap {
                partner,
                partner_kind: later.action_or_template().to_owned(),
            }];
        }
        Vec::new()
    }

    fn wrong_values(&self, event: &Event) -> Vec<Change> {
        let mut changes = Vec::new();
        for value in self.values(event) {
            if !self.names_agent(&value) {
                changes.push(self.edit(&value, another_value(value.text)));
            }
        }
        changes
    }

    fn wrong_receivers(&self, event: &Event) -> Vec<Change> {
        let mut changes = Vec::new();
        for value in self.values(event) {
            if self.names_agent(&value) {
                let wrong = self.another_agent(value.text, event.get(Tag::AGENT));
                changes.push(self.edit(&value, wrong));
            }
        }
        changes
    }

    fn wrong_sites(&self, event: &Event) -> Vec<Change> {
        let site = Value::whole(self.site, event.get(self.site));
        if site.text.is_empty() {
            return Vec::new();
        }
        vec![self.edit(&site, WRONG_SITE.to_owned())]
    }

    /// The data that an event carries: its own tags, its resource, and the words of its message
    /// that follow a `:` or a `=`.
    fn values<'a>(&self, event: &Event<'a>) -> Vec<Value<'a>> {
        let not_data = [Tag::CONTEXT, Tag::PROTOCOL, self.site];
        let mut values = Vec::new();
        for (tag, text) in event.other_tags() {
            if !not_data.contains(tag) {
                values.push(Value::whole(*tag, text));
            }
        }
        values.push(Value::whole(Tag::RESOURCE, event.get(Tag::RESOURCE)));
        let message = event.get(Tag::MESSAGE);
        for word in words_of(message) {
            let value = Value::in_message(message, word.text);
            if value.before.trim_end().ends_with([':', '=']) {
                values.push(value);
            }
        }
        values.retain(|value| !value.text.is_empty());
        values
    }

    fn names_agent(&self, value: &Value) -> bool {
        value.tag == Tag::RECEIVER || self.agents.contains(value.text)
    }

    /// An agent of the trace that is neither the receiver nor the sender, or else a made-up one.
    fn another_agent(&self, receiver: &str, sender: &str) -> String {
        let mut agents = self.agents.iter();
        match agents.find(|agent| *agent != receiver && *agent != sender) {
            Some(agent) => agent.clone(),
            None => format!("{receiver}x"),
        }
    }

    fn edit(&self, value: &Value, new: String) -> Change {
        Change::Edit(Edit {
            tag: value.tag,
            tag_name: self.tag_names.name(value.tag).to_string(),
            old: value.text.to_owned(),
            edited_text: format!("{}{new}{}", value.before, value.after),
            new,
        })
    }

    /// The whole trace, with a change to the event at the index `target`.
    pub fn apply(&self, change: &Change, target: usize) -> Batch {
        let matcher = self.matcher.as_ref();
        let target_event = self.events.event(target);
        let mut mutant = Batch::default();
        for index in 0..self.events.len() {
            let mut event = self.events.event(index);
            let is_target = index == target;
            let is_in_rest_of_run = index >= target && event.run() == target_event.run();
            let is_same_agent = event.get(Tag::AGENT) == target_event.get(Tag::AGENT);
            match change {
                Change::Drop if is_target => {}
                Change::AgentDies if is_in_rest_of_run && is_same_agent => {}
                Change::Repeat if is_target => {
                    mutant.copy(&self.events, index);
                    mutant.copy(&self.events, index);
                }
                Change::Delay(delay) if is_in_rest_of_run => {
                    event.time = event.time.map(|time| time.saturating_add(*delay));
                    push_matched(matcher, &event, &mut mutant);
                }
                Change::Swap { partner, .. } if is_target || index == *partner => {
                    let other_index = if is_target { *partner } else { target };
                    let mut other = self.events.event(other_index);
                    other.time = event.time;
                    other.order = event.order;
                    push_matched(matcher, &other, &mut mutant);
                }
                Change::Edit(edit) if is_target => {
                    event.replace(edit.tag, &edit.edited_text);
                    push_matched(matcher, &event, &mut mutant);
                }
                _ => mutant.copy(&self.events, index),
            }
        }
        mutant.sort();
        mutant
    }
}

/// Adds an event to a batch, annotated with its matches.
fn push_matched(matcher: Option<&Matcher>, event: &Event, batch: &mut Batch) {
    let mut annotation = AnnotationWriter::default();
    if let Some(matcher) = matcher {
        matcher.annotate(event, &mut annotation);
    }
    batch.push_annotated(event, event.tags(), annotation.reader());
}

/// A value that differs from the given value: a number plus one, or a text with `x` appended.
fn another_value(value: &str) -> String {
    match number::parse(value) {
        Some(number) => (number + 1.0).to_string(),
        None => format!("{value}x"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::fixtures::event;
    use crate::trace::time::SECOND;

    const WAIT_INDEX: usize = 0;
    const ASK_INDEX: usize = 1;

    fn mutator() -> Mutator<'static> {
        let matcher = None;
        let site = Tag::RESOURCE;
        let delay = 10 * SECOND;
        let mut mutator = Mutator::new(matcher, TagNames::default(), site, delay);
        for event in [
            event(0, "cat", "wait").with(Tag::RESOURCE, "home"),
            event(1, "ann", "ask").with(Tag::MESSAGE, "to=bob for price: 7 now"),
            event(2, "bob", "hear"),
            event(3, "ann", "pay"),
        ] {
            mutator.push(&event);
        }
        mutator
    }

    /// The events, as `second:action`, after an operator's first change to the event `ask`.
    fn mutated(operator: Operator) -> String {
        let mutator = mutator();
        let changes = mutator.changes(operator, ASK_INDEX);
        let mutant = mutator.apply(&changes[0], ASK_INDEX);
        let mut events = Vec::new();
        mutant.each(|event| {
            events.push(format!(
                "{}:{}",
                event.time.unwrap() / SECOND,
                event.action_or_template()
            ));
        });
        events.join(" ")
    }

    /// The text of a tag after each change that an operator makes to an event.
    fn edited(operator: Operator, index: usize, tag: Tag) -> Vec<String> {
        let mutator = mutator();
        let mut texts = Vec::new();
        for change in mutator.changes(operator, index) {
            let mutant = mutator.apply(&change, index);
            texts.push(mutant.event(index).get(tag).to_owned());
        }
        texts
    }

    #[test]
    fn events_are_dropped_repeated_and_moved() {
        assert_eq!(mutated(Operator::Drop), "0:wait 2:hear 3:pay");
        assert_eq!(mutated(Operator::Repeat), "0:wait 1:ask 1:ask 2:hear 3:pay");
        assert_eq!(mutated(Operator::Reorder), "0:wait 1:pay 2:hear 3:ask");
        assert_eq!(mutated(Operator::Delay), "0:wait 11:ask 12:hear 13:pay");
        assert_eq!(mutated(Operator::EarlyDeath), "0:wait 2:hear");
    }

    #[test]
    fn values_receivers_and_sites_are_replaced_where_they_stand() {
        assert_eq!(
            edited(Operator::WrongValue, ASK_INDEX, Tag::MESSAGE),
            ["to=bob for price: 8 now"]
        );
        assert_eq!(
            edited(Operator::WrongReceiver, ASK_INDEX, Tag::MESSAGE),
            ["to=cat for price: 7 now"]
        );
        assert_eq!(
            edited(Operator::WrongSite, WAIT_INDEX, Tag::RESOURCE),
            ["elsewhere"]
        );
        assert!(edited(Operator::WrongSite, ASK_INDEX, Tag::RESOURCE).is_empty());
    }
}
