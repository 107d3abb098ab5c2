//! What is kept of an event after its batch is gone, so that a result can show the event and say
//! where to find it.

use super::{Event, Tag};

/// An owned copy of what a person needs to recognise an event and find its source line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sighting {
    /// When it happened.
    pub time: Option<i64>,
    /// Who logged it.
    pub agent: String,
    /// Its action, or its template.
    pub action: String,
    /// Whether `action` holds the template, because the event has no action of its own.
    pub is_templated: bool,
    /// Its level.
    pub level: String,
    /// Its message.
    pub message: String,
    /// The file that holds it.
    pub file: String,
    /// Its line in that file.
    pub file_line: u64,
}

impl Sighting {
    /// The tags that a sighting copies.
    pub const TAGS: [Tag; 5] = [Tag::AGENT, Tag::ACTION, Tag::LEVEL, Tag::MESSAGE, Tag::FILE];

    /// Copies from an event.
    pub fn of(event: &Event) -> Self {
        Self {
            time: event.time,
            agent: event.get(Tag::AGENT).into(),
            action: event.action_or_template().into(),
            is_templated: event.get(Tag::ACTION).is_empty(),
            level: event.get(Tag::LEVEL).into(),
            message: event.get(Tag::MESSAGE).into(),
            file: event.get(Tag::FILE).into(),
            file_line: event.file_line,
        }
    }

    /// What happened, in the log's words: the action and the message. A template is left out if
    /// there is a message, since it would only repeat the message.
    pub fn description(&self) -> String {
        if self.message.is_empty() {
            self.action.clone()
        } else if self.is_templated {
            self.message.clone()
        } else {
            format!("{} ({})", self.action, self.message)
        }
    }

    /// `file:line`, or only the file where there is no line.
    pub fn source(&self) -> String {
        if self.file_line == 0 {
            return self.file.clone();
        }
        format!("{}:{}", self.file, self.file_line)
    }
}
