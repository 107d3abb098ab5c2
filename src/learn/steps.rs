//! The steps of a learnt spec: the frame's kinds, as selectors. Kinds with one selector are one step.

use crate::Result;
use crate::frame::{Frame, Row};
use crate::ingest::templates::VARIABLE;
use crate::trace::text::{Interner, shorten};
use crate::trace::{Event, Level, Tag};

/// The most columns of an action's text that go into a step's name.
const WIDTH_OF_NAME: usize = 40;

/// One step.
pub(super) struct Step {
    /// What selects its events.
    pub selector: String,
    /// What it is called in a scenario's name.
    pub name: String,
    /// For an error, the condition that excludes this step's events from "no new errors".
    pub error_exclusion: Option<String>,
}

/// The steps of a frame, and the fields that link them.
pub(super) struct Steps {
    pub list: Vec<Step>,
    /// The number of each kind's step.
    step_of_kind: Vec<u32>,
    /// The frame's fields, and then `agent`.
    pub fields: Interner,
    pub agent_field: u32,
}

impl Steps {
    pub fn of(frame: &Frame) -> Result<Self> {
        let mut fields = frame.mentions().fields.clone();
        let agent_field = fields.id(Tag::AGENT.built_in_name());
        let mut steps = Self {
            list: Vec::new(),
            step_of_kind: Vec::new(),
            fields,
            agent_field,
        };
        // Kinds are numbered in the order of their first events.
        let mut first_rows = Vec::new();
        for row in 0..frame.row_count() {
            let is_new_kind = frame.kind(row) as usize == first_rows.len();
            if is_new_kind {
                first_rows.push(row);
            }
        }
        let mut selectors = Interner::default();
        frame.each_event(&first_rows, |row, event| {
            let step = Step::selecting_kind_of(frame, row, event);
            let number = selectors.id(&step.selector);
            let is_new_selector = number as usize == steps.list.len();
            if is_new_selector {
                steps.list.push(step);
            }
            steps.step_of_kind.push(number);
        })?;
        Ok(steps)
    }

    pub fn of_row(&self, frame: &Frame, row: Row) -> u32 {
        self.step_of_kind[frame.kind(row) as usize]
    }

    pub fn get(&self, step: u32) -> &Step {
        &self.list[step as usize]
    }
}

impl Step {
    /// The step that selects the events of the same kind as `event`, which is at `row`.
    fn selecting_kind_of(frame: &Frame, row: Row, event: &Event) -> Self {
        let kind = frame.kinds()[frame.kind(row) as usize];
        let role = frame.roles().name(kind.role);
        let action = frame.actions().name(kind.action);
        // A template depends on the trace that it was mined from, so the spec gets it as a regex.
        let (tag, operator, value) = if event.get(Tag::ACTION).is_empty() {
            (Tag::MESSAGE.built_in_name(), "~", regex_of(action))
        } else {
            (Tag::ACTION.built_in_name(), "=", glob_of(action))
        };
        let mut terms = Vec::new();
        if let Some(condition) = agent_condition(event, role) {
            terms.push(condition);
        }
        terms.push(format!("{tag}{operator}{value}"));
        if let Some(level) = kind.level {
            terms.push(format!("level={}", level.name().to_lowercase()));
        }
        let is_error = kind.level >= Some(Level::Error);
        let error_exclusion = if is_error {
            Some(format!("{tag}!{operator}{value}"))
        } else {
            None
        };
        Self {
            selector: terms.join(" "),
            name: format!("{role} {}", shorten(action, WIDTH_OF_NAME))
                .trim()
                .to_owned(),
            error_exclusion,
        }
    }
}

/// The condition that selects the agents of an event's role, if a selector can express it.
fn agent_condition(event: &Event, role: &str) -> Option<String> {
    let agent = event.get(Tag::AGENT);
    let agent_type = event.get(Tag::AGENT_TYPE);
    if !agent_type.is_empty() {
        Some(format!("agent_type={}", quoted(&escaped(agent_type))))
    } else if role == agent {
        Some(format!("agent={}", quoted(&escaped(agent))))
    } else if agent.starts_with(role) {
        let glob = format!("{}*", escaped(role));
        Some(format!("agent={}", quoted(&glob)))
    } else {
        None
    }
}

fn glob_of(action: &str) -> String {
    let texts: Vec<String> = action.split(VARIABLE).map(escaped).collect();
    quoted(&texts.join("*"))
}

/// A regex for a template's messages. The template's variables match any text.
fn regex_of(template: &str) -> String {
    let pattern_of = |text: &str| {
        regex::escape(text.trim())
            .replace(' ', r"\s+")
            .replace(['"', '\''], ".")
    };
    let patterns: Vec<String> = template.split(VARIABLE).map(pattern_of).collect();
    format!(r"^\s*{}", patterns.join(".*"))
}

fn escaped(text: &str) -> String {
    text.replace('\\', r"\\")
        .replace('*', r"\*")
        .replace('{', r"\{")
        .replace('"', "\\\"")
}

fn quoted(value: &str) -> String {
    let needs_quotes =
        value.contains([' ', '\'', '\n', '\t']) || value.starts_with(['=', '!', '<', '>', '~']);
    if needs_quotes {
        format!("\"{value}\"")
    } else {
        value.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::Steps;
    use crate::frame::sample::frame;

    #[test]
    fn a_masked_id_becomes_a_glob() {
        let frame =
            frame("1 api-1 GET~/tasks/17 level=INFO\n 2 api-2 GET~/tasks/8f3a91 level=INFO");
        let steps = Steps::of(&frame).unwrap();
        assert_eq!(steps.list.len(), 1);
        assert_eq!(
            steps.get(0).selector,
            r#"agent=api* action="GET /tasks/*" level=info"#
        );
    }
}
