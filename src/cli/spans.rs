//! `backtrail spans`: how long things took.

use anyhow::{Result, bail};
use clap::Args;

use super::{NO_OTHER_INPUTS, OpenTrace, Outcome, OutputFlags, ReadingFlags, TraceFlags, console};
use crate::output::spans::SpanList;
use crate::output::{self, Form};
use crate::query::spans::{DurationField, Ends, Pairing, SpanLabels, Spans as FoundSpans};
use crate::series::{Grouping, Latency, Readings, Timing};
use crate::spans::{self, Detail};
use crate::trace::Field;
use crate::trace::text::counted;

/// What a span is. The charts of spans take these flags too.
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
    duration: Option<DurationField>,
    /// Group by captures, or by tags of the start
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    by: Vec<Field>,
}

impl SpanFlags {
    /// The fields that make the groups.
    pub fn by(&self) -> &[Field] {
        &self.by
    }

    /// Where a trace has its durations; `None` if spans lie between pairs of events.
    pub fn timing(&self, trace: &OpenTrace) -> Result<Option<Timing>> {
        if self.from.is_some() {
            return Ok(None);
        }
        let Some(duration) = &self.duration else {
            return Ok(Some(Timing::of(trace)?));
        };
        trace.require_fields("--duration", [&duration.field])?;
        Ok(Some(Timing::Field(duration.clone())))
    }

    /// The spans of a trace for a chart, in groups. Tells the user where they come from, and if there are none.
    pub fn latencies(
        &self,
        trace: &OpenTrace,
        reading: &ReadingFlags,
        by: &[Field],
    ) -> Result<Readings<Latency>> {
        let grouping = Grouping::by(by);
        let spans = match self.timing(trace)? {
            Some(timing) => {
                trace.require_fields("--by", grouping.required_fields())?;
                let (spans, unreadable) = timing.read(trace, &grouping)?;
                match &timing {
                    Timing::Field(duration) => {
                        report_timed(trace, duration, unreadable, spans.is_empty())?
                    }
                    Timing::Metric(name) => console::note_once(format_args!(
                        "the durations are those of `{name}`; -k action=NAME chooses another"
                    )),
                    Timing::Reported => console::note_once(
                        "no event has `duration_ms`, so the durations are those that the lines report",
                    ),
                }
                spans
            }
            None => Readings::of_spans(
                &self.find_by(trace, reading, by, Detail::TimesOnly)?,
                grouping.names(),
            ),
        };
        if spans.is_empty() {
            console::note("there is no span to draw");
        }
        Ok(spans)
    }

    /// The spans of a trace. Tells the user of any events that could not be used.
    fn find(
        &self,
        trace: &OpenTrace,
        reading: &ReadingFlags,
        detail: Detail,
    ) -> Result<FoundSpans> {
        self.find_by(trace, reading, &self.by, detail)
    }

    fn find_by(
        &self,
        trace: &OpenTrace,
        reading: &ReadingFlags,
        by: &[Field],
        detail: Detail,
    ) -> Result<FoundSpans> {
        let (Some(from), Some(to)) = (&self.from, &self.to) else {
            return self.find_timed(trace, detail);
        };
        let start = reading.selector(from)?;
        let end = reading.selector(to)?;
        let labels = match detail {
            Detail::Full => SpanLabels::Kept,
            Detail::TimesOnly => SpanLabels::Dropped,
        };
        let ends = Ends::new(start, end, by, labels);
        self.find_paired(trace, &ends, detail)
    }

    fn find_paired(&self, trace: &OpenTrace, ends: &Ends, detail: Detail) -> Result<FoundSpans> {
        trace.require_fields("--by", ends.fields())?;
        let found = spans::paired(trace, ends, self.pair, detail)?;
        if found.unusable > 0 {
            let events = counted(found.unusable, "event");
            console::note(format_args!("{events} with no time could not be measured"));
        }
        let has_finished_span = found.list.iter().any(|span| span.nanos.is_some());
        if !has_finished_span {
            trace.hint_at_unmatched(&ends.selectors);
        }
        Ok(found)
    }

    fn find_timed(&self, trace: &OpenTrace, detail: Detail) -> Result<FoundSpans> {
        let duration = self.duration();
        trace.require_fields("--by", &self.by)?;
        trace.require_fields("--duration", [&duration.field])?;
        let found = spans::timed(trace, &duration, &self.by, detail)?;

        report_timed(trace, &duration, found.unusable, found.list.is_empty())?;
        Ok(found)
    }

    fn duration(&self) -> DurationField {
        self.duration.clone().unwrap_or_default()
    }
}

/// Says how many events have something else than a duration in their field. Fails if the trace has no duration at all.
fn report_timed(
    trace: &OpenTrace,
    duration: &DurationField,
    unreadable: u64,
    found_none: bool,
) -> Result<()> {
    let tag = &duration.field.name;
    if unreadable > 0 {
        let events = counted(unreadable, "event");
        console::note(format_args!("in {events}, `{tag}` is no duration"));
    }
    if found_none && trace.options().filter.passes_everything() {
        bail!(
            "no event has a duration in `{tag}`; say what a span is with --from and --to, or --duration. --regex can name a number in a line"
        );
    }
    Ok(())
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
    traces: TraceFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Spans {
    pub(super) fn run(&self) -> Result<Outcome> {
        let trace = self.traces.open()?;
        self.output.require_writable(&[&trace], NO_OTHER_INPUTS)?;
        if self.tree {
            self.show_tree(&trace)
        } else if self.stats || !self.spans.by.is_empty() {
            self.show_stats(&trace)
        } else {
            self.show_list(&trace)
        }
    }

    fn show_stats(&self, trace: &OpenTrace) -> Result<Outcome> {
        let reading = &self.traces.reading;
        let found = self.spans.find(trace, reading, Detail::TimesOnly)?;
        let columns = output::spans::stats_columns(&self.spans.by);
        let rows = output::spans::stats_rows(&found, &self.spans.by);
        self.output.rows(reading.zone, &columns, rows)?;
        Ok(Outcome::of(!found.list.is_empty()))
    }

    fn show_list(&self, trace: &OpenTrace) -> Result<Outcome> {
        let reading = &self.traces.reading;
        let found = self.spans.find(trace, reading, Detail::Full)?;
        let list = SpanList::new(&found);
        let mut shown = 0;
        self.output.stream(reading.zone, &list.columns(), |rows| {
            for span in &found.list {
                let is_unfinished = span.nanos.is_none();
                let is_wanted = if self.unfinished {
                    is_unfinished
                } else {
                    !is_unfinished
                };
                if is_wanted {
                    rows.push(&list.row(span))?;
                    shown += 1;
                }
            }
            Ok(())
        })?;

        let hidden = found.list.len() - shown;
        if !self.unfinished && hidden > 0 {
            let count = counted(hidden, "span");
            console::note(format_args!(
                "{count} never finished; --unfinished lists those"
            ));
        }
        Ok(Outcome::of(shown > 0))
    }

    fn show_tree(&self, trace: &OpenTrace) -> Result<Outcome> {
        let duration = self.spans.duration();
        let nodes = spans::nested(trace, &duration)?;

        let zone = self.traces.reading.zone;
        let is_for_people = self.output.form() == Form::Table;
        if is_for_people {
            let rows = nodes.iter().map(output::spans::readable_tree_row);
            self.output
                .rows(zone, &output::spans::READABLE_TREE_COLUMNS, rows)?;
        } else {
            let rows = nodes.iter().map(output::spans::tree_row);
            self.output.rows(zone, &output::spans::TREE_COLUMNS, rows)?;
        }
        if nodes.is_empty() {
            console::hint(format_args!(
                "no event has a time and a duration in `{}`; --duration names another tag",
                duration.field.name
            ));
        } else if is_for_people {
            console::note(
                "* marks the critical path; critical_ms is how long the trace waited for that span alone",
            );
        }
        Ok(Outcome::of(!nodes.is_empty()))
    }
}
