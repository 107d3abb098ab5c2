//! The post-mortem as one HTML page that needs no network. The template escapes every value, and
//! charts are images, in which nothing can run.

use std::cell::RefCell;

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::overview::Overview;
use super::secrets::Masker;
use crate::check::Verdict;
use crate::check::coverage::Coverage;
use crate::diagnose::{Cause, Diagnosis, History};
use crate::trace::Sighting;
use crate::trace::text::{listed, shorten, visible};
use crate::trace::time::Zone;
use crate::{Error, Result};

/// How many causes the page describes.
pub const CAUSES: usize = 10;
/// How many events before a failure, and after it, its timeline has.
const AROUND: (usize, usize) = (250, 50);

/// A chart with the words that stand for it.
pub struct Figure {
    title: String,
    encoded: String,
}

impl Figure {
    /// A figure of an SVG.
    pub fn new(title: &str, svg: &str) -> Self {
        Self {
            title: title.into(),
            encoded: BASE64_STANDARD.encode(svg),
        }
    }
}

/// What the page shows.
#[derive(Template)]
#[template(path = "report.html")]
pub struct Report<'a> {
    /// The traces, as the user named them.
    pub title: String,
    /// The zone of its times.
    pub zone: Zone,
    /// What is in the trace.
    pub overview: &'a Overview,
    /// The sentence that says what counted as a failure.
    pub failures: &'a str,
    /// The events.
    pub history: &'a History,
    /// The causes.
    pub diagnosis: &'a Diagnosis,
    /// A chart of the chain of each of the first causes.
    pub chains: Vec<Figure>,
    /// The charts of the whole trace.
    pub figures: Vec<Figure>,
    /// The outcome of a spec's checks.
    pub verdicts: &'a [Verdict],
    /// What they covered.
    pub coverage: &'a [Coverage],
    /// What masks the secrets in each text from the trace, unless they are to be kept.
    pub masker: Option<&'a RefCell<Masker>>,
}

impl Report<'_> {
    /// The page.
    pub fn html(&self) -> Result<String> {
        self.render().map_err(Error::request)
    }

    fn time(&self, event: &Sighting) -> String {
        event
            .time
            .map_or_else(String::new, |time| self.zone.spell(time))
    }

    /// Every text from the trace or the spec goes through this.
    fn text(&self, text: &str) -> String {
        let shown = shorten(text, 2000);
        let masked = self.masker.map(|masker| masker.borrow_mut().mask(&shown));
        masked
            .as_deref()
            .unwrap_or(&shown)
            .lines()
            .map(visible)
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn missing(&self, coverage: &Coverage) -> String {
        self.text(&listed(coverage.missing(), 20))
    }

    /// The events around the end of a cause's chain, each with whether it is in the chain.
    fn around(&self, cause: &Cause) -> Vec<(Sighting, bool)> {
        let last = cause.chain.iter().map(|step| step.place).max();
        let events = last
            .into_iter()
            .flat_map(|last| self.history.around(last, AROUND.0, AROUND.1));
        events
            .map(|(place, event)| (event, cause.chain.iter().any(|step| step.place == place)))
            .collect()
    }
}
