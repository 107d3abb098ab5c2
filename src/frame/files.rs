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

impl Frame {
    /// An event's file, as a number of [`Frame::files`].
    #[inline]
    pub fn file(&self, row: Row) -> u32 {
        self.columns.file[row as usize]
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
