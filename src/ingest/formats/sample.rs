//! The start of a text, from which its format is judged, with what else is known of its file.

use super::lines;
use crate::ingest::{Options, Trace};
use crate::trace::text::position_in;

/// The start of a text.
pub(in crate::ingest) struct Sample<'a> {
    pub text: &'a str,
    /// Its first whole lines, without their line ends.
    pub lines: Vec<&'a str>,
    /// Whether the text is all there is.
    pub is_whole: bool,
    /// Whether the user has named the format, so that a poor fit is no reason to refuse.
    pub is_stated: bool,
    /// Whether the text is a log for certain, whatever its lines are like.
    pub is_log: bool,
    /// Whether a wrapper has timed its lines, so that a time inside one may be just a value.
    pub is_timed: bool,
    pub trace: &'a Trace,
    /// Which of the trace's inputs the text is from.
    pub input_index: usize,
}

impl<'a> Sample<'a> {
    /// How many lines are looked at: enough to see several records between long stack traces.
    pub const LINES: usize = 400;

    pub fn new(text: &'a str, is_whole: bool, trace: &'a Trace, input_index: usize) -> Self {
        let whole_lines = if is_whole { text } else { lines::whole(text) };
        let lines: Vec<&str> = whole_lines.lines().take(Self::LINES).collect();
        // The first lines of a live pipe may be a banner, and say nothing yet of what follows.
        let is_too_early = trace.options.live && !is_whole && lines.len() < Self::LINES;
        Self {
            text,
            lines,
            is_whole,
            is_stated: trace.options.format.is_some(),
            is_log: trace.inputs[input_index].is_log && !is_too_early,
            is_timed: false,
            trace,
            input_index,
        }
    }

    pub fn options(&self) -> &'a Options {
        &self.trace.options
    }

    /// The lines that are not blank.
    pub fn non_blank_lines(&self) -> impl Iterator<Item = &'a str> + Clone {
        self.lines
            .iter()
            .copied()
            .filter(|line| !lines::is_blank(line))
    }

    /// The lines that are neither blank nor indented, and so may each start a record.
    pub fn unindented(&self) -> impl Iterator<Item = &'a str> {
        self.non_blank_lines()
            .filter(|line| !line.starts_with([' ', '\t']))
    }

    /// Where a slice of the text starts in it.
    pub fn position_of(&self, part: &str) -> usize {
        position_in(self.text, part)
    }
}
