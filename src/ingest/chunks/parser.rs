//! The state that parsing a text carries from record to record. Each thread has a copy of its own,
//! unless the text must be read in order.

use crate::ingest::formats::Format;
use crate::trace::time::Clock;

/// A format with the clock of its file.
pub(super) struct Parser {
    pub format: Box<dyn Format>,
    pub clock: Clock,
}

impl Parser {
    /// A copy for another thread.
    pub fn fork(&self) -> Self {
        Self {
            format: self.format.fork(),
            clock: self.clock.clone(),
        }
    }
}

/// A thread's own parser, which it keeps as long as it stays with one input.
#[derive(Default)]
pub(super) struct ThreadParser {
    input_index: usize,
    parser: Option<Parser>,
}

impl ThreadParser {
    pub fn for_input(&mut self, index: usize, prototype: &Parser) -> &mut Parser {
        if self.input_index != index {
            self.input_index = index;
            self.parser = None;
        }
        self.parser.get_or_insert_with(|| prototype.fork())
    }
}
