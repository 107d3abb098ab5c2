//! The values and functions that `templates/report.html` uses. The template escapes every value.

use askama::Template;

use super::causes::Section;
use super::figures::Figure;
use super::masking::Masking;
use crate::check::Verdict;
use crate::check::coverage::Coverage;
use crate::diagnose::Diagnosis;
use crate::output::causes;
use crate::output::overview::Overview;
use crate::trace::Sighting;
use crate::trace::text::{listed, shorten, visible};
use crate::trace::time::Zone;

/// A longer text is cut, so that a few huge messages cannot make the page too large to share.
const MAX_TEXT_WIDTH: usize = 2000;
/// How many of the things that a trace did not cover are named, so that a row stays short.
const MAX_UNCOVERED_LISTED: usize = 20;

/// What the page shows.
#[derive(Template)]
#[template(path = "report.html")]
pub(super) struct Page<'a> {
    pub title: String,
    pub zone: Zone,
    pub overview: &'a Overview,
    /// The sentence that says what counted as a failure.
    pub failures: Option<&'a str>,
    pub diagnosis: &'a Diagnosis,
    /// The causes that the page describes.
    pub causes: Vec<Section<'a>>,
    /// The charts of the whole trace.
    pub figures: Vec<Figure>,
    pub verdicts: &'a [Verdict],
    pub coverage: &'a [Coverage],
    pub masking: &'a Masking,
}

impl Page<'_> {
    fn time(&self, event: &Sighting) -> String {
        match event.time {
            Some(time) => self.zone.format(time),
            None => String::new(),
        }
    }

    /// The first line of a text, without its secrets. Every text from the trace or the spec goes
    /// through this.
    fn text(&self, text: &str) -> String {
        let shortened = shorten(text, MAX_TEXT_WIDTH);
        let masked = self.masking.mask_text(&shortened);
        visible(&masked).into_owned()
    }

    fn missing(&self, coverage: &Coverage) -> String {
        self.text(&listed(coverage.missing(), MAX_UNCOVERED_LISTED))
    }

    fn since(&self) -> Option<String> {
        Some(causes::since(self.diagnosis.onset?, self.zone))
    }
}
