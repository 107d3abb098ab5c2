//! In the trace of an LLM application, one service runs many agents. A span belongs to the agent that
//! the nearest span above it names. Exporters write a span before its parent, so a file that names
//! such agents is read once for its tree, before it is read for its events.

use std::io::Read;
use std::sync::OnceLock;

use hashbrown::HashMap;

use super::containers::{Stream, fill};
use super::request::{Plan, Request};
use super::{Trace, driver};
use crate::trace::{Event, Tag};
use crate::{Error, Result};

/// One of these stands in every file that names an LLM agent.
const MARKS: [&str; 2] = ["gen_ai.", "openinference."];

/// The LLM agents of each input that has been searched for them.
pub(super) struct LlmAgentsByInput(Vec<OnceLock<LlmAgents>>);

/// The agent of each span of one file that has one, by the ids of its trace and of itself.
pub(super) struct LlmAgents(HashMap<String, HashMap<String, String>>);

/// What a span says of its place in the tree.
struct Span {
    parent: String,
    agent: String,
}

impl LlmAgentsByInput {
    pub fn new(inputs: usize) -> Self {
        Self((0..inputs).map(|_| OnceLock::new()).collect())
    }

    pub fn known_in(&self, index: usize) -> Option<&LlmAgents> {
        self.0[index].get().filter(|agents| !agents.0.is_empty())
    }

    /// Finds the agents of an input, if it names any. Only an export of spans is searched beyond its head.
    pub fn search(&self, trace: &Trace, index: usize, head: &[u8], is_export: bool) -> Result<()> {
        let input = &trace.inputs[index];
        if self.0[index].get().is_some() || !is_export && !has_mark(head) {
            return Ok(());
        }
        input.spool()?;
        let search_whole = || {
            has_mark_anywhere(
                &mut Stream::open(input.open(true)?, &trace.options, None)?.take_from(0),
            )
        };
        let is_marked = has_mark(head) || search_whole().map_err(Error::io(&input.name))?;
        let agents = if is_marked {
            LlmAgents::read(trace, index)?
        } else {
            LlmAgents(HashMap::new())
        };
        _ = self.0[index].set(agents);
        Ok(())
    }
}

fn has_mark(bytes: &[u8]) -> bool {
    MARKS
        .iter()
        .any(|mark| memchr::memmem::find(bytes, mark.as_bytes()).is_some())
}

fn has_mark_anywhere(reader: &mut dyn Read) -> std::io::Result<bool> {
    // A mark may straddle two blocks, so each starts with the end of the one before.
    const OVERLAP: usize = 32;
    let mut block = vec![0; 256 << 10];
    loop {
        let filled = fill(reader, &mut block[OVERLAP..], false)?;
        if has_mark(&block[..OVERLAP + filled.count]) {
            return Ok(true);
        }
        if filled.is_last {
            return Ok(false);
        }
        block.copy_within(filled.count.., 0);
    }
}

impl LlmAgents {
    /// The tags by which an event's agent is looked up.
    pub const KEYS: [Tag; 2] = [Tag::TRACE_ID, Tag::SPAN_ID];

    fn read(trace: &Trace, index: usize) -> Result<Self> {
        let tags = [
            Tag::TRACE_ID,
            Tag::SPAN_ID,
            Tag::PARENT_ID,
            Tag::LLM_AGENT,
            Tag::DURATION,
        ];
        let request = Request::tags(tags).unfiltered().within(index);
        let add = |spans: &mut Vec<([String; 2], Span)>, event: &Event| {
            if event.duration().is_some() && !event.get(Tag::SPAN_ID).is_empty() {
                let span = Span {
                    parent: event.get(Tag::PARENT_ID).into(),
                    agent: event.get(Tag::LLM_AGENT).into(),
                };
                spans.push((Self::KEYS.map(|tag| event.get(tag).to_owned()), span));
            }
            Ok(())
        };
        let mut traces: HashMap<String, HashMap<String, Span>> = HashMap::new();
        for ([trace_id, span_id], span) in
            driver::scan(&Plan::new(trace, &request)?, &Vec::new, &add)?
                .into_iter()
                .flatten()
        {
            traces.entry(trace_id).or_default().insert(span_id, span);
        }
        let mut agents: HashMap<_, _> = traces
            .into_iter()
            .map(|(id, spans)| (id, inherited_agents(&spans)))
            .collect();
        agents.retain(|_, spans| !spans.is_empty());
        Ok(Self(agents))
    }

    /// Gives an event of a span, or a line logged in one, that span's agent. Its service stays a tag.
    pub fn assign<'a>(&'a self, event: &mut Event<'a>) {
        let Some(spans) = self.0.get(event.get(Tag::TRACE_ID)) else {
            return;
        };
        if let Some(agent) = spans.get(event.get(Tag::SPAN_ID))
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
fn inherited_agents(spans: &HashMap<String, Span>) -> HashMap<String, String> {
    let mut children: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut pending = Vec::new();
    for (id, span) in spans {
        if span.agent.is_empty() {
            children.entry(&span.parent).or_default().push(id);
        } else {
            pending.push((id.as_str(), span.agent.as_str()));
        }
    }
    let mut agents = HashMap::new();
    while let Some((id, agent)) = pending.pop() {
        agents.insert(id.to_owned(), agent.to_owned());
        pending.extend(
            children
                .remove(id)
                .into_iter()
                .flatten()
                .map(|child| (child, agent)),
        );
    }
    agents
}
