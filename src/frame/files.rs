//! The files that a frame's events come from.

use super::{Frame, Row};

/// One file of a trace or of a baseline. The rotations of a log are in order, the oldest first.
#[derive(Clone, Debug)]
pub struct File {
    /// Its path.
    pub name: String,
    /// Whether it was given as a baseline.
    pub is_baseline: bool,
    /// If it is a log with nothing in it, the agent that its name gives, as a number of [`Frame::agents`].
    pub agent_if_empty: Option<u32>,
}

impl File {
    /// Whether another file takes over from this one, as `app.log` does from `app.log.1`.
    pub fn is_rotation_of(&self, newer: &Self) -> bool {
        let log = match newer.name.rsplit_once('.') {
            Some((log, number)) if number.parse::<u32>().is_ok() => log,
            _ => &newer.name,
        };
        let ending = self.name.strip_prefix(log);
        ending.is_some_and(|ending| ending.starts_with(['.', '-']))
    }
}

/// The file of each event. An agent seldom moves to another file, so only those moves are kept.
#[derive(Default)]
pub(super) struct FileMoves {
    by_agent: Vec<Vec<Move>>,
}

/// From this row on, an agent's events are in this file.
#[derive(Clone, Copy)]
struct Move {
    row: Row,
    file: u32,
}

impl FileMoves {
    /// Notes the file of the next event.
    #[inline]
    pub fn add(&mut self, row: Row, agent: u32, file: u32) {
        if self.by_agent.len() <= agent as usize {
            self.by_agent.resize_with(agent as usize + 1, Vec::new);
        }
        let moves = &mut self.by_agent[agent as usize];
        if moves.last().is_none_or(|last| last.file != file) {
            moves.push(Move { row, file });
        }
    }
}

impl Frame {
    /// An event's file, as a number of [`Frame::files`].
    #[inline]
    pub fn file(&self, row: Row) -> u32 {
        let moves = &self.file_moves.by_agent[self.agent(row) as usize];
        moves[moves.partition_point(|one| one.row <= row) - 1].file
    }

    /// The file that takes over from an event's, if that has been rotated.
    pub fn newer_file(&self, row: Row) -> Option<&File> {
        let number = self.file(row) as usize;
        let next = self.files.get(number + 1);
        next.filter(|next| self.files[number].is_rotation_of(next))
    }

    /// The files: those of the trace, and then those of each baseline.
    pub fn files(&self) -> &[File] {
        &self.files
    }
}
