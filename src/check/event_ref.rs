//! What the monitor remembers of an event, so that a violation can point to it. Its texts are
//! numbers, which makes it cheap to copy into every instance that the event advances.

use crate::trace::text::{Interner, same};
use crate::trace::{Event, Sighting, Tag};

/// A reference to an event. [`EventNames`] has the texts that its numbers stand for.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct EventRef {
    pub time: Option<i64>,
    pub order: u64,
    pub run: u32,
    file_line: u64,
    file: u32,
    agent: u32,
    action: u32,
}

impl EventRef {
    /// The tags that a violation shows of each of its events.
    pub const SHOWN_TAGS: [Tag; 3] = [Tag::AGENT, Tag::ACTION, Tag::FILE];

    /// The index of the input file that the event was read from.
    pub fn input(&self) -> usize {
        Event::input_of(self.order)
    }
}

/// An interner for texts that mostly repeat. A text that equals the previous text is found without hashing.
#[derive(Default)]
struct RepeatedNames {
    names: Interner,
    last: Option<u32>,
}

impl RepeatedNames {
    #[inline]
    fn id(&mut self, name: &str) -> u32 {
        if let Some(last) = self.last
            && same(self.names.name(last), name)
        {
            return last;
        }
        let id = self.names.id(name);
        self.last = Some(id);
        id
    }
}

/// The texts that an [`EventRef`] holds as numbers.
#[derive(Default)]
pub(super) struct EventNames {
    runs: RepeatedNames,
    files: RepeatedNames,
    agents: Interner,
    actions: Interner,
}

impl EventNames {
    /// The number of a run. Runs are numbered from 0 as they are met.
    #[inline]
    pub fn run_id(&mut self, name: &str) -> u32 {
        self.runs.id(name)
    }

    pub fn run_name(&self, run: u32) -> &str {
        self.runs.names.name(run)
    }

    #[inline]
    pub fn refer_to(&mut self, event: &Event) -> EventRef {
        EventRef {
            time: event.time,
            order: event.order,
            run: self.runs.id(event.run()),
            file_line: event.file_line,
            file: self.files.id(event.get(Tag::FILE)),
            agent: self.agents.id(event.get(Tag::AGENT)),
            action: self.actions.id(event.get(Tag::ACTION)),
        }
    }

    pub fn sighting(&self, event: &EventRef) -> Sighting {
        Sighting {
            time: event.time,
            agent: self.agents.name(event.agent).to_owned(),
            action: self.actions.name(event.action).to_owned(),
            file: self.files.names.name(event.file).to_owned(),
            file_line: event.file_line,
            ..Sighting::default()
        }
    }
}
