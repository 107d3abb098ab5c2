//! `backtrail spans`: how long things took.

use anyhow::{Result, bail};
use clap::Args;

use super::{Opened, Outcome, Reading, Sink, Source, console};
use crate::ingest::Request;
use crate::output::{Cell, Form};
use crate::query::spans::tree::Forest;
use crate::query::spans::{self, Duration, Ends, Pairer, Pairing};
use crate::trace::text::counted;
use crate::trace::{Field, Sighting, Tag, time};

/// What a span is. The charts of latency and load take these flags too.
#[derive(Args, Debug)]
pub(super) struct SpanFlags {
    /// The event that starts a span
    #[arg(long, value_name = "SELECTOR", requires = "to")]
    from: Option<String>,
    /// The event that ends it; the two share their captures
    #[arg(long, value_name = "SELECTOR", requires = "from")]
    to: Option<String>,
    /// What a second start with the same captures does
    #[arg(long, value_name = "RULE", default_value = "latest")]
    pair: Pairing,
    /// Take spans from events that carry their duration [default: duration_ms]
    #[arg(long, value_name = "TAG[:UNIT]", conflicts_with = "from")]
    duration: Option<Duration>,
    /// Group by captures, or by tags of the start
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    by: Vec<Field>,
}

impl SpanFlags {
    /// What a chart calls the groups, if there are any.
    pub fn grouping(&self) -> Option<String> {
        let names: Vec<&str> = self.by.iter().map(|field| field.name.as_str()).collect();
        (!names.is_empty()).then(|| names.join(" and "))
    }

    /// The spans of a trace; `labelled` with their captures and sources, if those will be shown.
    pub fn find(&self, trace: &Opened, reading: &Reading, labelled: bool) -> Result<spans::Spans> {
        let request = Request::tags(labelled.then_some(Tag::FILE)).in_runs();
        let (Some(from), Some(to)) = (&self.from, &self.to) else {
            return self.find_timed(trace, request);
        };
        let ends = Ends::new(
            reading.selector(from)?,
            reading.selector(to)?,
            &self.by,
            labelled,
        );
        trace.require_fields("--by", ends.fields())?;
        let mut pairer = Pairer::new(&ends, self.pair);
        let noted = trace.annotated_timeline(
            &request
                .only_for(&ends.selectors)
                .also(ends.fields().flat_map(Field::tags)),
            |event, note| ends.note(event, note),
        )?;
        noted
            .into_iter()
            .try_for_each(|batch| batch.map(|batch| pairer.add(&batch)))?;
        let spans = pairer.finish();
        if spans.unusable > 0 {
            console::note(format_args!(
                "{} with no time could not be measured",
                counted(spans.unusable, "event")
            ));
        }
        if spans.list.iter().all(|span| span.nanos.is_none()) {
            trace
                .explain_idle(&ends.selectors)
                .into_iter()
                .for_each(console::hint);
        }
        Ok(spans)
    }

    fn find_timed(&self, trace: &Opened, request: Request) -> Result<spans::Spans> {
        let duration = self.duration.clone().unwrap_or_default();
        trace.require_fields("--by", &self.by)?;
        trace.require_fields("--duration", [&duration.field])?;
        let mut spans = spans::Spans::timed();
        let request = request.with([Tag::AGENT, Tag::ACTION]).with(
            self.by
                .iter()
                .chain([&duration.field])
                .flat_map(Field::tags),
        );
        let timed = trace
            .annotated_timeline(&request, |event, _| !duration.field.value(event).is_empty())?;
        timed.each(|event| spans.add_timed(event, &duration, &self.by))?;
        if spans.unusable > 0 {
            console::note(format_args!(
                "in {}, `{}` is no duration",
                counted(spans.unusable, "event"),
                duration.field.name
            ));
        }
        if spans.list.is_empty() && trace.options().filter.is_open() {
            bail!(
                "no event has a duration in `{}`; say what a span is with --from and --to, or --duration",
                duration.field.name
            );
        }
        Ok(spans)
    }
}

/// Measure the time between two events, or that events carry
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail spans logs/ --from 'CLIENT.{c}.askBuy.#' --to 'CLIENT.{c}.receivedBook.#'
  backtrail spans logs/ --duration msg.took:ms --stats --by agent
  backtrail spans jaeger.json --tree")]
pub struct Spans {
    #[command(flatten)]
    spans: SpanFlags,
    /// Print counts and percentiles, not each span
    #[arg(long)]
    stats: bool,
    /// Show nested spans and their critical path
    #[arg(long, conflicts_with_all = ["stats", "from", "by"])]
    tree: bool,
    /// List the spans that never finished
    #[arg(long, conflicts_with_all = ["stats", "tree", "by"])]
    unfinished: bool,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    sink: Sink,
}

impl Spans {
    pub(super) fn run(&self) -> Result<Outcome> {
        let trace = self.source.open()?;
        self.sink.check(&[&trace], [])?;
        if self.tree {
            return self.tree(&trace);
        }
        let stats = self.stats || !self.spans.by.is_empty();
        let spans = self.spans.find(&trace, &self.source.reading, !stats)?;
        if stats {
            self.stats(&spans)
        } else {
            self.list(&spans)
        }
    }

    fn stats(&self, spans: &spans::Spans) -> Result<Outcome> {
        let by = self.spans.by.iter().map(|field| field.name.as_str());
        let columns: Vec<&str> = by.chain(spans::Stats::COLUMNS).collect();
        let mut groups = spans.stats();
        groups.retain(|(_, stats)| stats.count + stats.unfinished > 0);
        if groups.is_empty() && self.spans.by.is_empty() {
            groups.push((Vec::new(), spans::Stats::of(Vec::new(), 0)));
        }
        let rows = groups.iter().map(|(values, stats)| {
            values
                .iter()
                .map(|value| Cell::from(*value))
                .chain(Cell::of_stats(stats))
                .collect::<Vec<_>>()
        });
        self.sink.rows(self.source.reading.zone, &columns, rows)?;
        Ok(Outcome::of(!spans.list.is_empty()))
    }

    fn list(&self, spans: &spans::Spans) -> Result<Outcome> {
        let has_runs = spans.runs.names().any(|run| run != "all")
            && !spans.label_names.iter().any(|name| name == "run");
        let last = ["start", "end", "ms"]
            .into_iter()
            .chain(has_runs.then_some("run"))
            .chain(["file", "file_line"]);
        let columns: Vec<&str> = spans
            .label_names
            .iter()
            .map(String::as_str)
            .chain(last)
            .collect();
        let shown = || {
            spans
                .list
                .iter()
                .filter(|span| span.nanos.is_none() == self.unfinished)
        };
        let rows = shown().map(|span| {
            let times = [
                Cell::time(span.start),
                Cell::time(span.end()),
                span.nanos.map(time::millis).into(),
            ];
            let source = [spans.files.name(span.file).into(), span.file_line.into()];
            spans
                .labels(span)
                .map(Cell::from)
                .chain(times)
                .chain(has_runs.then(|| spans.runs.name(span.run).into()))
                .chain(source)
                .collect::<Vec<_>>()
        });
        self.sink.rows(self.source.reading.zone, &columns, rows)?;
        let hidden = spans.list.len() - shown().count();
        if !self.unfinished && hidden > 0 {
            console::note(format_args!(
                "{} never finished; --unfinished lists those",
                counted(hidden, "span")
            ));
        }
        Ok(Outcome::of(shown().next().is_some()))
    }

    fn tree(&self, trace: &Opened) -> Result<Outcome> {
        let (duration, mut forest) = (
            self.spans.duration.clone().unwrap_or_default(),
            Forest::default(),
        );
        let request = Request::tags(Forest::TAGS)
            .with(Sighting::TAGS)
            .with(duration.field.tags())
            .in_runs();
        trace
            .timeline(&request)?
            .each(|event| forest.add(event, &duration))?;
        let (nodes, for_people) = (forest.walk(), self.sink.form() == Form::Table);
        let columns = [
            "trace",
            "depth",
            "action",
            "agent",
            "level",
            "start",
            "ms",
            "self_ms",
            "critical",
            "critical_ms",
            "file",
            "file_line",
        ];
        let shown = |column: usize| !for_people || ![0, 1, 8, 10, 11].contains(&column);
        let rows = nodes.iter().map(|node| {
            let event = &node.event;
            let mark = if node.critical_nanos.is_some() {
                "* "
            } else {
                "  "
            };
            let action = if for_people {
                format!("{mark}{}{}", "  ".repeat(node.depth.min(24)), event.action).into()
            } else {
                (&event.action).into()
            };
            let [ms, own, critical] = [Some(node.nanos), Some(node.own_nanos), node.critical_nanos]
                .map(|nanos| Cell::from(nanos.map(time::millis)));
            let is_critical = node.critical_nanos.is_some().into();
            let cells = [
                (&node.trace).into(),
                node.depth.into(),
                action,
                (&event.agent).into(),
                (&event.level).into(),
                Cell::time(event.time),
                ms,
                own,
                is_critical,
                critical,
                (&event.file).into(),
                event.file_line.into(),
            ];
            cells
                .into_iter()
                .enumerate()
                .filter(|(column, _)| shown(*column))
                .map(|(_, cell)| cell)
                .collect::<Vec<Cell>>()
        });
        self.sink.rows(
            self.source.reading.zone,
            &(0..columns.len())
                .filter(|column| shown(*column))
                .map(|column| columns[column])
                .collect::<Vec<_>>(),
            rows,
        )?;
        if nodes.is_empty() {
            console::hint(format_args!(
                "no event has a time and a duration in `{}`; --duration names another tag",
                duration.field.name
            ));
        } else if for_people {
            console::note(
                "* marks the critical path; critical_ms is how long the trace waited for that span alone",
            );
        }
        Ok(Outcome::of(!nodes.is_empty()))
    }
}
