//! The start of a text, from which its format is judged, and what a format makes of it.

use super::{Format, lines};
use crate::ingest::{Options, Trace};

/// The start of a text.
pub(in crate::ingest) struct Sample<'a> {
    pub text: &'a str,
    /// Its first whole lines, without their line ends.
    pub lines: Vec<&'a str>,
    /// Whether the text is all there is.
    pub is_whole: bool,
    /// Whether the user has named the format, so that a poor fit is no reason to refuse.
    pub is_stated: bool,
    /// Whether it is a log for certain, whatever its lines are like.
    pub is_log: bool,
    /// Whether a wrapper has timed its lines, so that a time inside one may be just a value.
    pub is_timed: bool,
    pub trace: &'a Trace,
    /// The input that it is from.
    pub index: usize,
}

impl<'a> Sample<'a> {
    /// How many lines are looked at.
    pub const LINES: usize = 400;

    pub fn new(text: &'a str, is_whole: bool, trace: &'a Trace, index: usize) -> Self {
        let whole_lines = if is_whole {
            text
        } else {
            &text[..lines::cut(text.as_bytes())]
        };
        let lines: Vec<&str> = whole_lines.lines().take(Self::LINES).collect();
        // The first lines of a live pipe may be a banner, and say nothing yet of what follows.
        let is_early = trace.options.live && !is_whole && lines.len() < Self::LINES;
        Self {
            text,
            lines,
            is_whole,
            is_stated: trace.options.format.is_some(),
            is_log: trace.inputs[index].is_log && !is_early,
            is_timed: false,
            trace,
            index,
        }
    }

    pub fn options(&self) -> &'a Options {
        &self.trace.options
    }

    /// The lines that are not blank.
    pub fn filled(&self) -> impl Iterator<Item = &'a str> + Clone {
        self.lines
            .iter()
            .copied()
            .filter(|line| !line.trim_ascii().is_empty())
    }

    /// Where a part of the text starts in it.
    pub fn position_of(&self, part: &str) -> usize {
        part.as_ptr() as usize - self.text.as_ptr() as usize
    }
}

/// What speaks for a format, before it has read any record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::ingest) enum Standing {
    /// The text has marks that nothing else has, or the user has said so.
    Certain,
    /// Its records name their fields.
    Named,
    /// Its fields are found by their looks.
    LaidOut,
    /// It takes any lines.
    Fallback,
}

/// A format that may fit a sample.
pub(in crate::ingest) struct Fit {
    pub format: Box<dyn Format>,
    pub standing: Standing,
    /// Where its first record starts in the sample, below a header or inside an envelope.
    pub start: usize,
    /// How many lines above that it does not explain.
    pub title_lines: usize,
}

impl Fit {
    pub fn new(format: impl Format + 'static, standing: Standing) -> Self {
        Self {
            format: Box::new(format),
            standing,
            start: 0,
            title_lines: 0,
        }
    }
}
