//! The post-mortem as one HTML page that needs no network, or as Markdown. It opens with the answer.
//!
//! [`Report`] holds what it is made from. `figures` draws the charts that show the answer, `timeline` chooses
//! the events to list, `lines` words them, `masking` hides secrets, and `page` fills the templates.

mod figures;
mod lines;
mod masking;
mod page;
mod timeline;

use askama::Template;

use super::overview::Overview;
use super::secrets::Secrets;
use crate::check::coverage::{self, Coverage};
use crate::check::{self, Settings, Verdict};
use crate::diagnose::Investigation;
use crate::frame::Row;
use crate::ingest::Trace;
use crate::model::Model;
use crate::plot::risk::Curve;
use crate::series::{Readings, Window};
use crate::{Error, Result};
use figures::Figures;
use lines::Sources;
use masking::Masking;
use page::{Findings, Html, Markdown};
use timeline::Timeline;

/// How many violations of each check the page shows. It counts them all.
const MAX_VIOLATIONS: usize = 20;
/// How often the sequences that coverage counts go round a loop. Once keeps their number small.
const COVERED_LOOPS: usize = 1;

/// The form of a report.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    /// A page with charts.
    Html,
    /// The findings as text.
    Markdown,
}

/// What a report is made from.
pub struct Report<'a> {
    /// The traces, as the user named them.
    pub title: String,
    /// The trace. It is read again only to be checked against a spec.
    pub trace: &'a Trace,
    /// What is in the trace.
    pub overview: &'a Overview,
    /// The trace's events, its failures and their causes.
    pub investigation: &'a Investigation,
    /// A spec to check the trace against.
    pub spec: Option<&'a Model>,
    /// The risk that a model sees in each run.
    pub risk: Option<&'a [Curve]>,
    /// The trace's secrets, if secrets are to be masked.
    pub secrets: Option<Secrets>,
}

/// A finished report.
pub struct Rendered {
    /// The page or the text.
    pub text: String,
    /// How many different values are masked in it.
    pub masked_values: usize,
}

/// The outcome of a spec's checks, and what they covered.
#[derive(Default)]
struct Checks {
    verdicts: Vec<Verdict>,
    coverage: Vec<Coverage>,
}

impl Report<'_> {
    /// Runs the checks, draws the charts and fills the template.
    pub fn render(mut self, format: Format) -> Result<Rendered> {
        let masking = Masking::new(self.secrets.take());
        masking.mask_roles_of_secrets(self.investigation.frame());
        let zone = self.trace.options().zone;
        let sources = Sources::of(self.investigation.frame().files());
        let findings = Findings {
            title: &self.title,
            zone,
            overview: self.overview,
            failures: self.investigation.describe_failures(),
            diagnosis: &self.investigation.diagnosis,
            causes: page::sections(self.investigation, &sources)?,
            checks: self.run_checks()?,
            sources: &sources,
            masking: &masking,
        };
        let text = match format {
            Format::Markdown => Markdown { findings }.render(),
            Format::Html => {
                let rows = self.described_rows();
                let events =
                    Readings::activities(self.investigation.frame(), &rows, figures::MOST_LANES);
                let figures = Figures {
                    period: Window::of(&events).map(|window| window.period),
                    investigation: self.investigation,
                    trace: self.trace,
                    rows: &rows,
                    masking: &masking,
                };
                let page = Html {
                    findings,
                    evidence: figures.of_incident()?,
                    background: figures.of_all_events(&events, self.risk)?,
                    timeline: Timeline::of(self.investigation, &rows, &sources)?,
                };
                page.render()
            }
        };
        Ok(Rendered {
            text: text.map_err(Error::request)?,
            masked_values: masking.count(),
        })
    }

    /// The events that the charts and the timeline show: those of the first cause's run, or else all.
    fn described_rows(&self) -> Vec<Row> {
        if let Some(cause) = self.investigation.diagnosis.causes.first() {
            return self.investigation.rows_of_run(cause.run).to_vec();
        }
        let frame = self.investigation.frame();
        (0..frame.row_count())
            .filter(|row| !frame.is_baseline(*row))
            .collect()
    }

    fn run_checks(&self) -> Result<Checks> {
        let Some(spec) = self.spec else {
            return Ok(Checks::default());
        };
        let settings = Settings {
            partial: false,
            max_violations: MAX_VIOLATIONS,
        };
        let verdicts = check::check(spec, self.trace, settings)?;
        let participants = None;
        let coverage = coverage::of(spec, &verdicts, participants, COVERED_LOOPS)?;
        Ok(Checks { verdicts, coverage })
    }
}
