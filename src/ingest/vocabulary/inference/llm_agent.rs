//! The LLM agent that a span names itself, by the attributes of OpenTelemetry or OpenInference.
//! `ingest::llm_agents` hands that name down to the spans below it.

use crate::ingest::llm_agents::set_llm_agent;
use crate::ingest::vocabulary::claim::Authority;
use crate::ingest::vocabulary::claims::Claims;
use crate::ingest::vocabulary::condition::Values;
use crate::ingest::vocabulary::role::Role;
use crate::trace::{Event, Tag};

/// The fields that name an LLM agent.
#[derive(Debug, Default)]
pub(super) struct LlmAgentFields {
    name: Option<usize>,
    /// OpenInference's kind of span. If a span of the kind `AGENT` names no agent, its action is
    /// the agent's name.
    openinference_kind: Option<usize>,
}

impl LlmAgentFields {
    /// No field names an LLM agent if the user has chosen the agent's field, or the records are
    /// saved events.
    pub fn of(claims: &Claims) -> Self {
        let agent_claim = claims.winning_claim(Role::Tag(Tag::AGENT));
        let is_mapped = agent_claim.is_some_and(|claim| claim.authority == Authority::User);
        if is_mapped || claims.is_saved {
            return Self::default();
        }
        let names = &claims.folded_names;
        let ending_in = |end: &str| names.iter().position(|name| name.ends_with(end));
        let openinference_kind = ending_in("openinference.span.kind");
        let mut name = ending_in("genai.agent.name");
        // Outside OpenInference, `agent.name` is more likely a log shipper's.
        if name.is_none() && openinference_kind.is_some() {
            name = ending_in("agent.name");
        }
        Self {
            name,
            openinference_kind,
        }
    }

    pub fn fields(&self) -> impl Iterator<Item = usize> {
        [self.name, self.openinference_kind].into_iter().flatten()
    }

    pub fn set_agent<'a>(&self, value: Values<'_, 'a>, event: &mut Event<'a>) {
        let mut agent = self.name.map_or("", value);
        if agent.is_empty()
            && let Some(kind) = self.openinference_kind
            && value(kind).eq_ignore_ascii_case("agent")
        {
            agent = event.get(Tag::ACTION);
        }
        if !agent.is_empty() {
            set_llm_agent(event, agent);
        }
    }
}
