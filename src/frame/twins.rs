//! Twins: statements at different lines of a program whose messages have one template. They are one
//! kind of event, so where a program stops reaching one of them, the kind is still there.

use hashbrown::HashMap;

use super::mentions::fixed_hash;
use super::{Frame, Row};
use crate::trace::{Event, Tag};

/// A template with more statements than this is a common phrase, and not a step.
const MOST_TWINS: usize = 4;

/// One statement, with the action that it logs.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Statement {
    action: u32,
    /// A hash of the class and the line.
    place: u64,
}

/// Where a statement has been seen.
#[derive(Clone, Copy)]
struct Seen {
    number: u32,
    in_trace: bool,
    in_baseline: bool,
}

/// The statements of the events so far.
#[derive(Default)]
pub(super) struct Twins {
    statements: HashMap<Statement, Seen>,
    /// Each event that names its statement, with that statement's number.
    rows: Vec<(Row, u32)>,
}

impl Twins {
    #[inline]
    pub fn add(&mut self, row: Row, event: &Event, action: u32, is_baseline: bool) {
        let line = event.get(Tag::LINE);
        // Only steps in spans are told apart.
        if line.is_empty() || event.get(Tag::SPAN_ID).is_empty() {
            return;
        }
        let statement = Statement {
            action,
            place: fixed_hash((event.get(Tag::CLASS), line)),
        };
        let number = self.statements.len() as u32;
        let seen = self.statements.entry(statement).or_insert(Seen {
            number,
            in_trace: false,
            in_baseline: false,
        });
        seen.in_trace |= !is_baseline;
        seen.in_baseline |= is_baseline;
        self.rows.push((row, seen.number));
    }

    /// Each event of a twin, in order, with the number of its statement.
    pub fn finish(mut self) -> Vec<(Row, u32)> {
        let mut is_twin = vec![false; self.statements.len()];
        let mut statements: Vec<(Statement, Seen)> = self.statements.into_iter().collect();
        statements.sort_unstable_by_key(|(statement, _)| *statement);
        for alike in statements.chunk_by(|(a, _), (b, _)| a.action == b.action) {
            // If neither side has them all, they may be one statement in two versions of the program.
            let is_one_version = alike.iter().all(|(_, seen)| seen.in_trace)
                || alike.iter().all(|(_, seen)| seen.in_baseline);
            if is_one_version && (2..=MOST_TWINS).contains(&alike.len()) {
                for (_, seen) in alike {
                    is_twin[seen.number as usize] = true;
                }
            }
        }
        self.rows.retain(|(_, number)| is_twin[*number as usize]);
        self.rows.shrink_to_fit();
        self.rows
    }
}

impl Frame {
    /// A number for the statement that logged a line in a span, if others log the same template.
    pub fn twin(&self, row: Row) -> Option<u32> {
        let place = self
            .twins
            .binary_search_by_key(&row, |(row, _)| *row)
            .ok()?;
        Some(self.twins[place].1)
    }
}

#[cfg(test)]
mod tests {
    use crate::frame::sample::frame;

    #[test]
    fn two_lines_with_one_template_are_told_apart() {
        let frame = frame(
            "1 oven - action= template=heat~<*> class=Oven line=10 span_id=a
             2 oven - action= template=heat~<*> class=Oven line=14 span_id=a
             3 oven - action= template=bake class=Oven line=20 span_id=a",
        );
        assert_eq!(frame.kind(0), frame.kind(1));
        assert_eq!(
            [0, 1, 2].map(|row| frame.twin(row)),
            [Some(0), Some(1), None]
        );
    }
}
