//! `backtrail report`: the post-mortem as one page to share.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use super::diagnose::DiagnosisFlags;
use super::{FailureFlags, Opened, Outcome, Sink, Source, console, predictor};
use crate::check::{self, Settings, coverage};
use crate::ingest::Request;
use crate::model::Model;
use crate::output::destination::NewFile;
use crate::output::overview::Overview;
use crate::output::report::{self, Figure};
use crate::plot::{Chart, Clocking, latency, risk, sequence, throughput, timeline};
use crate::query::spans::{Duration, Spans};
use crate::trace::Tag;
use crate::trace::text::listed;

/// Write the causes, the checks and the charts as one HTML page that needs no network
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail report logs/ -o report.html
  backtrail report logs/ --baseline good-runs/ --spec purchase.toml --model market.model -o report.html")]
pub struct Report {
    /// The page to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Also check the trace against this spec
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
    /// Also draw the risk that this model sees
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    #[command(flatten)]
    diagnosis: DiagnosisFlags,
    #[command(flatten)]
    source: Source,
}

fn figure(title: &str, chart: &Chart) -> crate::Result<Figure> {
    Ok(Figure::new(title, &chart.picture.svg()?))
}

impl Report {
    pub(super) fn risk_inputs(&self) -> Option<(&Source, &Path, &FailureFlags)> {
        Some((&self.source, self.model.as_ref()?, &self.diagnosis.failures))
    }

    pub(super) fn run(&self) -> Result<Outcome> {
        let is_piped = self.source.traces.iter().any(|path| path == "-");
        ensure!(!is_piped || self.model.is_none(), "with --model the trace is read twice; save it to a file first");
        let (trace, zone) = (self.source.open_runs()?, self.source.reading.zone);
        let sink = Sink { format: None, output: Some(self.output.clone()) };
        sink.check(&[&trace], self.spec.iter().chain(&self.model))?;
        trace.make_rewindable()?;
        let spec = self.spec.as_ref().map(|spec| Model::load(spec, zone)).transpose()?;
        let overview = Overview::of(&trace)?;
        if overview.summary.extent().events == 0 {
            return Ok(trace.found(0));
        }
        let (history, diagnosis, failures) = self.diagnosis.diagnose(&trace, &self.source, &sink)?;
        let chains = diagnosis.causes.iter().take(report::CAUSES).map(|cause| {
            figure(
                "The chain of events",
                &sequence::chart(&history.copy(cause.chain.iter().map(|step| step.place)), None, zone),
            )
        });
        let (mut verdicts, mut covered) = (Vec::new(), Vec::new());
        if let Some(spec) = &spec {
            verdicts = check::check(spec, &trace, Settings { partial: false, kept: 20 })?;
            covered = coverage::of(spec, &verdicts, None, 1)?;
        }
        let page = report::Report {
            title: listed(self.source.traces.iter().map(|path| path.display()), 3),
            zone,
            overview: &overview,
            failures: &failures,
            history: &history,
            diagnosis: &diagnosis,
            chains: chains.collect::<Result<_, _>>()?,
            figures: self.figures(&trace, &overview)?,
            verdicts: &verdicts,
            coverage: &covered,
        };
        NewFile::save(&self.output, page.html()?.as_bytes())?;
        console::note(format_args!("wrote {}", self.output.display()));
        std::mem::forget(history);
        Ok(Outcome::Success)
    }

    fn figures(&self, trace: &Opened, overview: &Overview) -> Result<Vec<Figure>> {
        let clocking = Clocking::of(trace, overview.summary.runs.sorted().len() > 1)?;
        let mut figures = Vec::new();
        if clocking.is_empty() {
            return Ok(figures);
        }
        if self.model.is_some() {
            figures
                .push(figure("Risk over time", &risk::chart(&predictor::risk_curves()?, self.source.reading.zone)?)?);
        }
        figures.push(figure("Each agent's events", &timeline::chart(trace, &clocking, None)?)?);
        figures.push(figure("Events and errors over time", &throughput::chart(trace, &clocking, None)?)?);
        let (duration, mut spans) = (Duration::default(), Spans::timed());
        if duration.field.tags().any(|tag| overview.summary.tags.contains_key(&tag)) {
            let request = Request::tags([Tag::AGENT, Tag::ACTION]).with(duration.field.tags()).in_runs();
            trace.timeline(&request)?.each(|event| spans.add_timed(event, &duration, None))?;
        }
        if !spans.list.is_empty() {
            figures.push(figure("Latency over time", &latency::over_time(&spans, &clocking, None)?)?);
        }
        Ok(figures)
    }
}
