//! `backtrail report`: the post-mortem as one page to share.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use super::diagnose::DiagnosisFlags;
use super::{Endings, FailureFlags, Opened, Outcome, Sink, Source, console, predictor};
use crate::check::{self, Settings, coverage};
use crate::ingest::Request;
use crate::model::Model;
use crate::output::destination::NewFile;
use crate::output::overview::Overview;
use crate::output::report::{self, Figure};
use crate::output::secrets::Masker;
use crate::plot::{Chart, Clocking, latency, risk, sequence, throughput, timeline};
use crate::query::spans::{Duration, Spans};
use crate::trace::text::{counted, listed};
use crate::trace::{Batch, Tag};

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
    /// Leave passwords, tokens, keys and e-mail addresses as they are
    #[arg(long)]
    keep_secrets: bool,
    #[command(flatten)]
    diagnosis: DiagnosisFlags,
    #[command(flatten)]
    source: Source,
}

/// A chart for the page, with the secrets in its labels masked.
fn figure(
    title: &str,
    mut chart: Chart,
    masker: Option<&RefCell<Masker>>,
) -> crate::Result<Figure> {
    if let Some(masker) = masker {
        chart
            .picture
            .change_texts(|text| masker.borrow_mut().mask(text));
    }
    Ok(Figure::new(title, &chart.picture.svg()?))
}

/// Events with their secrets masked. This comes before a chart cuts long labels in the middle, since the
/// end of a secret alone looks like any other text.
fn masked(events: Batch, masker: Option<&RefCell<Masker>>) -> Batch {
    let Some(masker) = masker else { return events };
    let mut masked = events.sibling();
    events.each(|event| {
        let tags: Vec<(Tag, String)> = event
            .tags()
            .map(|(tag, value)| (tag, masker.borrow_mut().mask(value)))
            .collect();
        masked.push(
            event,
            tags.iter().map(|(tag, value)| (*tag, value.as_str())),
        );
    });
    masked
}

impl Report {
    pub(super) fn risk_inputs(&self) -> Option<(&Source, &Path, &FailureFlags)> {
        Some((&self.source, self.model.as_ref()?, &self.diagnosis.failures))
    }

    pub(super) fn run(&self) -> Result<Outcome> {
        let is_piped = self.source.traces.iter().any(|path| path == "-");
        ensure!(
            !is_piped || self.model.is_none(),
            "with --model the trace is read twice; save it to a file first"
        );
        let trace = self.source.open_runs()?;
        let zone = self.source.reading.zone;
        let sink = Sink {
            format: None,
            output: Some(self.output.clone()),
        };
        sink.check_as(
            Endings::PAGE,
            &[&trace],
            self.spec.iter().chain(&self.model),
        )?;
        trace.make_rewindable()?;
        let spec = self
            .spec
            .as_ref()
            .map(|spec| Model::load(spec, zone))
            .transpose()?;
        let (overview, secrets) = Overview::with_secrets(&trace)?;
        let masker = if self.keep_secrets {
            None
        } else {
            Some(RefCell::new(Masker::new(secrets)))
        };
        let masker = masker.as_ref();
        if overview.summary.extent().events == 0 {
            return Ok(trace.found(0));
        }
        let (history, diagnosis, failures) =
            self.diagnosis.diagnose(&trace, &self.source, &sink)?;
        let chains = diagnosis.causes.iter().take(report::CAUSES).map(|cause| {
            let events = masked(
                history.copy(cause.chain.iter().map(|step| step.place))?,
                masker,
            );
            figure(
                "The chain of events",
                sequence::chart(&events, trace.tag_names(), None, zone)?,
                masker,
            )
        });
        let mut verdicts = Vec::new();
        let mut covered = Vec::new();
        if let Some(spec) = &spec {
            verdicts = check::check(
                spec,
                &trace,
                Settings {
                    partial: false,
                    kept: 20,
                },
            )?;
            covered = coverage::of(spec, &verdicts, None, 1)?;
        }
        let charts = self.charts(&trace, &overview)?;
        let page = report::Report {
            title: listed(self.source.traces.iter().map(|path| path.display()), 3),
            zone,
            overview: &overview,
            failures: &failures,
            history: &history,
            diagnosis: &diagnosis,
            chains: chains.collect::<Result<_, _>>()?,
            figures: charts
                .into_iter()
                .map(|(title, chart)| figure(title, chart, masker))
                .collect::<Result<_, _>>()?,
            verdicts: &verdicts,
            coverage: &covered,
            masker,
        };
        NewFile::save(&self.output, page.html()?.as_bytes())?;
        if let Some(count) = masker
            .map(|masker| masker.borrow().count())
            .filter(|count| *count > 0)
        {
            console::note(format_args!(
                "masked {}; --keep-secrets leaves them in",
                counted(count, "secret value")
            ));
        }
        console::note(format_args!("wrote {}", self.output.display()));
        std::mem::forget(history);
        Ok(Outcome::Success)
    }

    /// The charts of the whole trace, each with its title.
    fn charts(&self, trace: &Opened, overview: &Overview) -> Result<Vec<(&'static str, Chart)>> {
        let has_runs = overview.summary.runs.sorted().len() > 1;
        let has_spans = overview.summary.spans > 0;
        // The summary knows when the events are, but not when each run is or when a span ends.
        let clocking = if has_runs || has_spans {
            Clocking::of(trace, has_runs)?
        } else {
            Clocking::between(overview.summary.extent().times, self.source.reading.zone)
        };
        let mut charts = Vec::new();
        if clocking.is_empty() {
            return Ok(charts);
        }
        if self.model.is_some() {
            charts.push((
                "Risk over time",
                risk::chart(&predictor::risk_curves()?, self.source.reading.zone)?,
            ));
        }
        charts.push((
            "Each agent's events",
            timeline::chart(trace, &clocking, None)?,
        ));
        charts.push((
            "Events and errors over time",
            throughput::chart(trace, &clocking, None)?,
        ));
        let duration = Duration::default();
        let mut spans = Spans::timed();
        if has_spans {
            let request = Request::tags([Tag::AGENT, Tag::ACTION])
                .with(duration.field.tags())
                .in_runs();
            trace
                .timeline(&request)?
                .each(|event| spans.add_timed(event, &duration, &[]))?;
        }
        if !spans.list.is_empty() {
            charts.push((
                "Latency over time",
                latency::over_time(&spans, &clocking, None)?,
            ));
        }
        Ok(charts)
    }
}
