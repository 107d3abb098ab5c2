//! In the trace of an LLM application, one service runs many agents. A span belongs to the agent that
//! the nearest span above it names. Exporters write a span before its parent, so a file that names
//! such agents is read once for its tree, before it is read for its events.

use std::io;
use std::sync::OnceLock;

use hashbrown::HashMap;

use super::containers::{OpenInput, fill};
use super::inputs::Access;
use super::request::Request;
use super::trace::Trace;
use crate::size::KIB;
use crate::trace::{Event, Tag};
use crate::{Error, Result};

/// The starts of the attributes that name LLM agents. One of them stands in every file that has any.
const ATTRIBUTE_PREFIXES: [&str; 2] = ["gen_ai.", "openinference."];
/// How much of a file is searched for those prefixes at a time.
const BLOCK_BYTES: usize = 256 * KIB;
/// Each block repeats this many bytes of the block before, so that a prefix on their border is
/// found.
const BLOCK_OVERLAP: usize = 32;

/// The LLM agents of each input that has been searched for them.
pub(super) struct LlmAgentsByInput {
    inputs: Vec<OnceLock<LlmAgents>>,
}

impl LlmAgentsByInput {
    pub fn new(input_count: usize) -> Self {
        Self {
            inputs: (0..input_count).map(|_| OnceLock::new()).collect(),
        }
    }

    /// The agents of an input, if it has been searched and has any.
    pub fn known_in(&self, index: usize) -> Option<&LlmAgents> {
        let agents = self.inputs[index].get();
        agents.filter(|agents| !agents.by_trace.is_empty())
    }

    /// Finds the agents of an input, if its head has their attributes.
    pub fn find_if_named_in(&self, trace: &Trace, index: usize, head: &[u8]) -> Result<()> {
        if !has_attribute_prefix(head) {
            return Ok(());
        }
        self.find_in_export(trace, index, head)
    }

    /// Finds the agents of an export of spans, which is searched to its end for their attributes.
    pub fn find_in_export(&self, trace: &Trace, index: usize, head: &[u8]) -> Result<()> {
        let is_already_searched = self.inputs[index].get().is_some();
        if is_already_searched {
            return Ok(());
        }
        let input = &trace.inputs[index];
        input.save_pipe()?;
        let may_have_agents = has_attribute_prefix(head)
            || has_attribute_prefix_anywhere(trace, index).map_err(Error::io(&input.name))?;
        let agents = if may_have_agents {
            LlmAgents::read(trace, index)?
        } else {
            LlmAgents::default()
        };
        // If another thread was quicker, it has found the same agents.
        _ = self.inputs[index].set(agents);
        Ok(())
    }
}

fn has_attribute_prefix(bytes: &[u8]) -> bool {
    ATTRIBUTE_PREFIXES
        .iter()
        .any(|prefix| memchr::memmem::find(bytes, prefix.as_bytes()).is_some())
}

fn has_attribute_prefix_anywhere(trace: &Trace, index: usize) -> io::Result<bool> {
    let raw = trace.inputs[index].open(Access::Peek)?;
    let progress = None;
    let start = 0;
    let mut reader = OpenInput::open(raw, &trace.options, progress)?.take_from(start);
    let mut block = vec![0; BLOCK_BYTES];
    loop {
        let is_live = false;
        let filled = fill(&mut reader, &mut block[BLOCK_OVERLAP..], is_live)?;
        if has_attribute_prefix(&block[..BLOCK_OVERLAP + filled.count]) {
            return Ok(true);
        }
        if filled.is_last {
            return Ok(false);
        }
        // The last `BLOCK_OVERLAP` bytes that were read become the start of the next block.
        block.copy_within(filled.count.., 0);
    }
}

/// The agent of each span that has one, by the span's id.
type AgentsBySpan = HashMap<String, String>;

/// The LLM agents of one file.
#[derive(Default)]
pub(super) struct LlmAgents {
    /// The agents of each trace id. A trace id with no agents is left out.
    by_trace: HashMap<String, AgentsBySpan>,
}

/// What a span says of its place in the tree.
struct Span {
    parent_id: String,
    /// Empty unless the span itself names an agent.
    agent: String,
}

struct SpanRecord {
    trace_id: String,
    span_id: String,
    span: Span,
}

impl SpanRecord {
    /// Gives `None` for an event that is no span.
    fn of(event: &Event) -> Option<Self> {
        if event.duration().is_none() || event.get(Tag::SPAN_ID).is_empty() {
            return None;
        }
        Some(Self {
            trace_id: event.get(Tag::TRACE_ID).into(),
            span_id: event.get(Tag::SPAN_ID).into(),
            span: Span {
                parent_id: event.get(Tag::PARENT_ID).into(),
                agent: event.get(Tag::LLM_AGENT).into(),
            },
        })
    }
}

impl LlmAgents {
    /// The tags by which an event's agent is looked up.
    pub const LOOKUP_TAGS: [Tag; 2] = [Tag::TRACE_ID, Tag::SPAN_ID];

    fn read(trace: &Trace, index: usize) -> Result<Self> {
        let request = Request::tags(Self::LOOKUP_TAGS)
            .with([Tag::PARENT_ID, Tag::LLM_AGENT, Tag::DURATION])
            .unfiltered()
            .side_pass_over_input(index);
        let parts = trace.scan(&request, Vec::new, |records, event| {
            if let Some(record) = SpanRecord::of(event) {
                records.push(record);
            }
            Ok(())
        })?;
        let mut spans_by_trace: HashMap<String, HashMap<String, Span>> = HashMap::new();
        for record in parts.into_iter().flatten() {
            let spans = spans_by_trace.entry(record.trace_id).or_default();
            spans.insert(record.span_id, record.span);
        }
        let mut by_trace = HashMap::new();
        for (trace_id, spans) in spans_by_trace {
            let agents = inherited_agents(&spans);
            if !agents.is_empty() {
                by_trace.insert(trace_id, agents);
            }
        }
        Ok(Self { by_trace })
    }

    /// Sets the agent of a span's event, or of a line logged in a span, to that span's LLM agent.
    /// The event's former agent is kept as its service.
    pub fn assign<'a>(&'a self, event: &mut Event<'a>) {
        if let Some(agents) = self.by_trace.get(event.get(Tag::TRACE_ID))
            && let Some(agent) = agents.get(event.get(Tag::SPAN_ID))
            && event.get(Tag::LLM_AGENT).is_empty()
        {
            set_llm_agent(event, agent);
        }
    }
}

/// Makes an LLM agent the agent of an event.
pub(super) fn set_llm_agent<'a>(event: &mut Event<'a>, agent: &'a str) {
    event.set_default(Tag::SERVICE, event.get(Tag::AGENT));
    event.set(Tag::AGENT, agent);
    event.set(Tag::LLM_AGENT, agent);
}

/// Hands each named agent down to the spans below, until one of them names its own.
fn inherited_agents(spans: &HashMap<String, Span>) -> AgentsBySpan {
    let mut children_without_agent: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut pending = Vec::new();
    for (id, span) in spans {
        if span.agent.is_empty() {
            let siblings = children_without_agent.entry(&span.parent_id).or_default();
            siblings.push(id);
        } else {
            pending.push((id.as_str(), span.agent.as_str()));
        }
    }
    let mut agents = HashMap::new();
    while let Some((id, agent)) = pending.pop() {
        agents.insert(id.to_owned(), agent.to_owned());
        for child in children_without_agent.remove(id).unwrap_or_default() {
            pending.push((child, agent));
        }
    }
    agents
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span(id: &str, parent_id: &str, agent: &str) -> (String, Span) {
        let span = Span {
            parent_id: parent_id.into(),
            agent: agent.into(),
        };
        (id.into(), span)
    }

    #[test]
    fn a_span_belongs_to_the_nearest_agent_above_it() {
        let spans = HashMap::from_iter([
            span("root", "", ""),
            span("plan", "root", "planner"),
            span("think", "plan", ""),
            span("write", "think", "writer"),
            span("call", "write", ""),
        ]);
        let agents = inherited_agents(&spans);
        assert_eq!(agents.get("root"), None);
        assert_eq!(agents["think"], "planner");
        assert_eq!(agents["call"], "writer");
    }
}
