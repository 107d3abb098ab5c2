//! The post-mortem as one HTML page that needs no network. [`Report`] holds what it is made from;
//! `causes` gathers what it shows of each cause, `figures` draws its charts,
//! `masking` hides its secrets, and `page` fills the template.

mod causes;
mod figures;
mod masking;
mod page;

use askama::Template;

use super::overview::Overview;
use super::secrets::Secrets;
use crate::check::coverage::{self, Coverage};
use crate::check::{self, Settings, Verdict};
use crate::diagnose::Investigation;
use crate::ingest::Trace;
use crate::model::Model;
use crate::plot::risk::Curve;
use crate::{Error, Result};
use masking::Masking;
use page::Page;

/// How many violations of each check the page shows. It counts them all.
const MAX_VIOLATIONS: usize = 20;
/// How often the sequences that coverage counts go round a loop. Once keeps their number small.
const COVERED_LOOPS: usize = 1;

/// What a report is made from.
pub struct Report<'a> {
    /// The traces, as the user named them.
    pub title: String,
    /// The trace, which is read again for the checks and the charts.
    pub trace: &'a Trace,
    /// What is in the trace.
    pub overview: &'a Overview,
    /// The trace's failures and their causes.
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
    /// The page.
    pub html: String,
    /// How many different values are masked in the page.
    pub masked_values: usize,
}

/// The outcome of a spec's checks, and what they covered.
#[derive(Default)]
struct Checks {
    verdicts: Vec<Verdict>,
    coverage: Vec<Coverage>,
}

impl Report<'_> {
    /// Runs the checks, draws the charts and fills the page.
    pub fn render(self) -> Result<Rendered> {
        let checks = self.run_checks()?;
        let masking = Masking::new(self.secrets);
        let causes = causes::sections(self.trace, self.investigation, &masking)?;
        let figures = figures::of_trace(self.trace, self.overview, self.risk, &masking)?;
        let page = Page {
            title: self.title,
            zone: self.trace.options().zone,
            overview: self.overview,
            failures: self.investigation.describe_failures(),
            diagnosis: &self.investigation.diagnosis,
            causes,
            figures,
            verdicts: &checks.verdicts,
            coverage: &checks.coverage,
            masking: &masking,
        };
        let html = page.render().map_err(Error::request)?;
        Ok(Rendered {
            html,
            masked_values: masking.count(),
        })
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
