//! `backtrail report`: the post-mortem as one page to share.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::diagnose::DiagnosisFlags;
use super::predictor::{self, RiskInputs};
use super::{Endings, Outcome, OutputFlags, TraceFlags, console};
use crate::diagnose::Investigation;
use crate::ingest::Trace;
use crate::model::Model;
use crate::output::destination::NewFile;
use crate::output::overview::Overview;
use crate::output::report::{self, Format, Rendered};
use crate::output::secrets::Secrets;
use crate::plot::risk::Curve;
use crate::trace::text::{counted, listed};

/// How many traces the page's title names. A shell's `*` may give hundreds.
const MAX_TRACES_IN_TITLE: usize = 3;

/// Write the answer with the charts that show it, as one HTML page or as Markdown
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail report logs/ -o report.html
  backtrail report today/ --baseline yesterday/ -o findings.md
  backtrail report logs/ --baseline good-runs/ --spec purchase.toml --model market.model -o report.html")]
pub struct Report {
    /// The page to write, as FILE.html, or its text as FILE.md
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Also check the trace against this spec
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
    /// Also draw the risk that this model sees
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Leave passwords, tokens, keys and e-mail addresses as they are
    #[arg(long)]
    keep_secrets: bool,
    #[command(flatten)]
    diagnosis: DiagnosisFlags,
    #[command(flatten)]
    traces: TraceFlags,
}

impl Report {
    pub(super) fn risk_inputs(&self) -> Option<RiskInputs<'_>> {
        let model = self.model.as_ref()?;
        Some(RiskInputs {
            traces: &self.traces,
            model,
            failures: &self.diagnosis.failures,
        })
    }

    pub(super) fn run(&self) -> Result<Outcome> {
        let is_piped = self.traces.paths.iter().any(|path| path == "-");
        ensure!(
            !is_piped || self.model.is_none(),
            "with --model the trace is read twice; save it to a file first"
        );
        let trace = self.traces.open_runs()?;
        let output = OutputFlags {
            format: None,
            output: Some(self.output.clone()),
        };
        let other_inputs = self.spec.iter().chain(&self.model);
        output.require_writable_as(Endings::REPORT, &[&trace], other_inputs)?;
        trace.make_rewindable()?;
        let spec = self.load_spec()?;

        let investigation = self.diagnosis.investigate(&trace, &self.traces, &output)?;
        let (overview, secrets) = self.overview(&trace, &investigation)?;
        if overview.event_count() == 0 {
            return Ok(trace.found_nothing());
        }
        let format = match output.ending().as_str() {
            "md" | "markdown" => Format::Markdown,
            _ => Format::Html,
        };
        let risk = self.predict_risk(&overview, format)?;
        let report = report::Report {
            title: self.title(),
            trace: &trace,
            overview: &overview,
            investigation: &investigation,
            spec: spec.as_ref(),
            risk: risk.as_deref(),
            secrets,
        };
        self.save(&report.render(format)?)?;
        // Freeing millions of events one buffer at a time would only delay the prompt.
        std::mem::forget(investigation);
        Ok(Outcome::Success)
    }

    fn title(&self) -> String {
        let names = self.traces.paths.iter().map(|path| path.display());
        listed(names, MAX_TRACES_IN_TITLE)
    }

    fn load_spec(&self) -> Result<Option<Model>> {
        match &self.spec {
            Some(path) => Ok(Some(Model::load(path, self.traces.reading.zone)?)),
            None => Ok(None),
        }
    }

    /// What is in the trace, and its secrets if they are to be masked.
    fn overview(
        &self,
        trace: &Trace,
        investigation: &Investigation,
    ) -> Result<(Overview, Option<Secrets>)> {
        let frame = investigation.frame();
        if self.keep_secrets {
            return Ok((Overview::of_frame(trace, frame)?, None));
        }
        let (overview, secrets) = Overview::with_secrets(trace, frame)?;
        Ok((overview, Some(secrets)))
    }

    /// The risk in each run, if there is a model, and times to draw the risk over.
    fn predict_risk(&self, overview: &Overview, format: Format) -> Result<Option<Vec<Curve>>> {
        if self.model.is_none() || format == Format::Markdown || !overview.has_times() {
            return Ok(None);
        }
        Ok(Some(predictor::risk_curves()?))
    }

    fn save(&self, page: &Rendered) -> Result<()> {
        NewFile::save(&self.output, page.text.as_bytes())?;
        if page.masked_values > 0 {
            let values = counted(page.masked_values, "secret value");
            console::note(format_args!(
                "masked {values}; --keep-secrets leaves them in"
            ));
        }
        console::note(format_args!("wrote {}", self.output.display()));
        Ok(())
    }
}
