//! Links between a frame's events. Each goes from an event to one that it led to, in the same run.
//! The link from an error to the role that it names needs the error's text, and is in `naming`.

use hashbrown::HashMap;
use polars_arrow::array::{StaticArray, UInt32Array};

use super::column::ColumnBuilder;
use super::mentions::take_row;
use super::spans::SpanIds;
use super::{Form, Frame, Mention, Row};
use crate::trace::Tag;

/// What leads to an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// From a span to its child, and to the lines that were logged in it.
    Parent,
    /// From a send to its receive. The receive is one of three events: the receiver's next event, the
    /// answer where two agents name each other, or the event with which another agent takes a request up.
    Message,
    /// From an event to the same agent's next event that is in the same request, or that mentions the
    /// same id or agent. Events that share nothing follow each other in the order of the log.
    Step,
}

impl Link {
    /// Every kind of link.
    pub const ALL: [Self; 3] = [Self::Parent, Self::Message, Self::Step];

    /// The name of its column.
    pub fn name(self) -> &'static str {
        match self {
            Self::Parent => "parent",
            Self::Message => "message",
            Self::Step => "step",
        }
    }
}

/// For each kind of link, the row from which it leads to each event.
#[derive(Default)]
pub(super) struct Links {
    parent: UInt32Array,
    message: UInt32Array,
    step: UInt32Array,

    /// The spans that their parents did not wait for, in order.
    detached: Vec<Row>,
}

impl Links {
    pub fn of(frame: &Frame, span_ids: SpanIds) -> Self {
        let parents = span_ids.parents(frame.row_count());
        let new_column = || ColumnBuilder::<u32>::with_room(frame.row_count() as usize);
        let mut parent = new_column();
        for row in parents.rows {
            parent.push(row);
        }
        let parent = parent.finish();
        let mut message = new_column();
        let mut step = new_column();

        let mut latest = Latest::new(frame);
        let mut agents = frame.mentions.agents.as_slice();
        let mut ids = frame.mentions.ids.as_slice();
        for row in 0..frame.row_count() {
            let event = CurrentEvent {
                row,
                actor: Actor::of(frame, row),
                request: frame.request(row),
                agents: take_row(&mut agents, row),
                ids: take_row(&mut ids, row),
            };
            // A reading of metrics is not something that its agent did, so it gets no links.
            if frame.form(row) == Form::Metric {
                message.push(None);

                step.push(None);
                continue;
            }
            // An event inside a span is already linked to its parent, so it gets no `message` or
            // `step` link.
            let is_in_span = parent.get(row as usize).is_some();

            message.push(if is_in_span {
                None
            } else {
                latest.message(&event)
            });

            let last_of_agent = latest.by_actor.insert(event.actor, row);
            step.push(if is_in_span {
                None
            } else {
                latest.step(&event, last_of_agent)
            });
        }
        Self {
            parent,
            message: message.finish(),
            step: step.finish(),

            detached: parents.detached,
        }
    }

    #[inline]
    pub fn column(&self, link: Link) -> &UInt32Array {
        match link {
            Link::Parent => &self.parent,
            Link::Message => &self.message,
            Link::Step => &self.step,
        }
    }

    pub fn is_detached(&self, span: Row) -> bool {
        self.detached.binary_search(&span).is_ok()
    }
}

/// The later of two rows, or the only one that there is.
#[inline]
pub(super) fn later(one: Option<Row>, other: Option<Row>) -> Option<Row> {
    // `None` is less than any row.
    one.max(other)
}

/// An agent within one run.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Actor {
    /// A number of [`Frame::runs`].
    pub run: u32,
    /// A number of [`Frame::agents`].
    pub agent: u32,
}

impl Actor {
    /// Who logged an event.
    #[inline]
    pub fn of(frame: &Frame, row: Row) -> Self {
        Self {
            run: frame.run(row),
            agent: frame.agent(row),
        }
    }

    /// Another agent in the same run.
    fn with_agent(self, agent: u32) -> Self {
        Self { agent, ..self }
    }
}

/// The event whose links are being found.
struct CurrentEvent<'f> {
    row: Row,
    actor: Actor,
    request: Option<u32>,
    agents: &'f [Mention],
    ids: &'f [Mention],
}

impl CurrentEvent<'_> {
    fn other_agents(&self) -> impl Iterator<Item = &Mention> {
        self.agents
            .iter()
            .filter(|mention| mention.value != self.actor.agent)
    }
}

/// An agent within one request.
#[derive(PartialEq, Eq, Hash)]
struct AgentInRequest {
    agent: u32,
    request: u32,
}

/// An agent, with an id that it mentions.
#[derive(PartialEq, Eq, Hash)]
struct AgentAndId {
    agent: u32,
    id: u32,
}

/// An actor, with another agent that it names.
#[derive(PartialEq, Eq, Hash)]
struct Naming {
    actor: Actor,
    named_agent: u32,
}

/// Where a message goes: to its receiver, within its request if it has one.
#[derive(PartialEq, Eq, Hash)]
struct Destination {
    receiver: Actor,
    request: Option<u32>,
}

/// The latest events so far, indexed by each thing that can link a later event to them.
struct Latest<'f> {
    frame: &'f Frame,
    receiver_field: Option<u16>,
    has_fine_times: bool,
    by_actor: HashMap<Actor, Row>,
    by_request: Vec<Option<Row>>,
    by_agent_and_request: HashMap<AgentInRequest, Row>,
    by_agent_and_id: HashMap<AgentAndId, Row>,
    by_naming: HashMap<Naming, Row>,
    /// The sends that have not been received.
    sent: HashMap<Destination, Row>,
    /// The events that name an agent which has not answered yet.
    unanswered: HashMap<Naming, Row>,
}

impl<'f> Latest<'f> {
    fn new(frame: &'f Frame) -> Self {
        let receiver_field = frame.mentions.fields.find(Tag::RECEIVER.built_in_name());
        Self {
            frame,
            receiver_field: receiver_field.and_then(|field| field.try_into().ok()),
            has_fine_times: frame.fine_kinds.contains(&true),
            by_actor: HashMap::new(),
            by_request: Vec::new(),
            by_agent_and_request: HashMap::new(),
            by_agent_and_id: HashMap::new(),
            by_naming: HashMap::new(),
            sent: HashMap::new(),
            unanswered: HashMap::new(),
        }
    }

    /// Where the event's [`Link::Message`] comes from. Records the event for those that follow.
    fn message(&mut self, event: &CurrentEvent) -> Option<Row> {
        let received = if self.sent.is_empty() {
            None
        } else {
            self.sent.remove(&Destination {
                receiver: event.actor,
                request: event.request,
            })
        };
        let mut answered = None;
        for other in event.other_agents() {
            let other_actor = event.actor.with_agent(other.value);
            let is_receiver = other.field.is_some() && other.field == self.receiver_field;
            if is_receiver {
                let destination = Destination {
                    receiver: other_actor,
                    request: event.request,
                };
                self.sent.insert(destination, event.row);
                continue;
            }
            let incoming = Naming {
                actor: other_actor,
                named_agent: event.actor.agent,
            };
            if let Some(question) = self.unanswered.remove(&incoming) {
                answered = later(answered, Some(question));
            } else {
                let outgoing = Naming {
                    actor: event.actor,
                    named_agent: other.value,
                };
                self.unanswered.insert(outgoing, event.row);
            }
        }
        let handed_over = self.handed_over(event);
        received.or(answered).or(handed_over)
    }

    /// The event before this one in its request, if that is another agent's.
    fn handed_over(&mut self, event: &CurrentEvent) -> Option<Row> {
        let request = event.request? as usize;
        // A time in whole seconds, as an access log has, says nothing of an event's place among finer ones.
        if self.has_fine_times && self.frame.has_coarse_time(event.row) {
            return None;
        }
        if self.by_request.len() <= request {
            self.by_request.resize(request + 1, None);
        }
        let before = self.by_request[request].replace(event.row)?;
        let is_same_agent = self.frame.agent(before) == event.actor.agent;
        if is_same_agent { None } else { Some(before) }
    }

    /// Where the event's [`Link::Step`] comes from. Records the event for those that follow.
    fn step(&mut self, event: &CurrentEvent, last_of_agent: Option<Row>) -> Option<Row> {
        let agent = event.actor.agent;
        if let Some(request) = event.request {
            let key = AgentInRequest { agent, request };
            let previous_in_request = self.by_agent_and_request.insert(key, event.row);
            return previous_in_request;
        }
        let is_earlier = |row: &Row| *row < event.row;
        // The ids that occur more than once have the lowest numbers.
        let is_shared = |id: &&Mention| id.value < self.frame.mentions.shared_ids;
        let mut before = None;
        for id in event.ids.iter().filter(is_shared) {
            let key = AgentAndId {
                agent,
                id: id.value,
            };
            let same_id = self.by_agent_and_id.insert(key, event.row);
            before = later(before, same_id.filter(is_earlier));
        }
        for other in event.other_agents() {
            let naming = Naming {
                actor: event.actor,
                named_agent: other.value,
            };
            let same_partner = self.by_naming.insert(naming, event.row);
            before = later(before, same_partner.filter(is_earlier));
        }
        before.or(last_of_agent)
    }
}

#[cfg(test)]
mod tests {
    use super::Link;
    use crate::frame::Row;
    use crate::frame::sample::frame;

    /// Each link, as the row that it comes from and the row that it leads to.
    fn links(events: &str, link: Link) -> Vec<(Row, Row)> {
        let frame = frame(events);
        (0..frame.row_count())
            .filter_map(|row| Some((frame.linked_from(row, link)?, row)))
            .collect()
    }

    #[test]
    fn a_span_leads_to_its_children_and_its_lines() {
        let events = "0 oven bake duration_ms=5 span_id=b parent_id=a
                      1 shop serve duration_ms=9 span_id=a
                      2 oven log span_id=b
                      3 shop serve duration_ms=9 span_id=c parent_id=a trace_id=other";
        assert_eq!(links(events, Link::Parent), [(1, 0), (0, 2)]);
    }

    #[test]
    fn a_send_leads_to_its_receive() {
        let events = "0 shop ask receiver=oven
                      1 till count
                      2 oven bake
                      3 till pay message=to~shop
                      4 shop paid message=by~till
                      5 shop load request_id=r
                      6 van drive request_id=r";
        assert_eq!(links(events, Link::Message), [(0, 2), (3, 4), (5, 6)]);
    }

    #[test]
    fn a_step_leads_to_the_next_about_the_same_thing() {
        let events = "0 oven start resource=loaf1
                      1 oven start resource=loaf2
                      2 oven done resource=loaf1
                      3 oven start resource=loaf1 run=other";
        assert_eq!(links(events, Link::Step), [(0, 1), (0, 2)]);
    }
}
