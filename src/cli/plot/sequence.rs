//! `backtrail plot sequence`: a message sequence chart of the chosen events, or of a cause's chain.

use anyhow::Result;
use clap::Args;

use super::canvas::Canvas;
use crate::cli::diagnose::DiagnosisFlags;
use crate::cli::{OpenTrace, Outcome, console};
use crate::ingest::Request;
use crate::plot::sequence;
use crate::series::Grouping;
use crate::trace::text::visible;
use crate::trace::{Batch, Field};

#[derive(Args, Debug)]
pub(super) struct SequenceFlags {
    /// A lane for each value of some tags [default: agent]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    by: Vec<Field>,
    /// Draw the chain of the first cause that `diagnose` finds
    #[arg(long)]
    chain: bool,
    /// The most events to draw
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u16).range(1..=2000))]
    limit: u16,
    #[command(flatten)]
    diagnosis: DiagnosisFlags,
    #[command(flatten)]
    canvas: Canvas,
}

impl SequenceFlags {
    pub fn draw(&self) -> Result<Outcome> {
        let trace = self.canvas.open()?;
        let grouping = Grouping::by(&self.by);
        trace.require_fields("--by", grouping.required_fields())?;
        let events = if self.chain {
            self.chain_of_first_cause(&trace)?
        } else {
            self.first_events(&trace)?
        };
        let Some(events) = events else {
            return Ok(Outcome::Negative);
        };
        let chart = sequence::chart(
            &events,
            trace.tag_names(),
            &grouping,
            &self.canvas.settings(),
        )?;
        self.canvas.write(&chart)
    }

    fn chain_of_first_cause(&self, trace: &OpenTrace) -> Result<Option<Batch>> {
        trace.require_clear_runs()?;
        let Canvas { traces, output, .. } = &self.canvas;
        let investigation = self.diagnosis.investigate(trace, traces, output)?;
        match investigation.diagnosis.causes.first() {
            Some(cause) if cause.chain.is_empty() => {
                let reason = visible(&cause.reasons[0].text);
                console::note(format_args!(
                    "the first cause has no events to draw: {reason}"
                ));
                Ok(None)
            }
            Some(cause) => Ok(Some(investigation.chain_events(cause)?)),
            None => Ok(None),
        }
    }

    fn first_events(&self, trace: &OpenTrace) -> Result<Option<Batch>> {
        let limit = usize::from(self.limit);
        // One event more than is drawn shows whether any are left out.
        let request = Request::everything()
            .with(self.by.iter().flat_map(Field::tags))
            .limit(Some(limit + 1));
        let timeline = trace.timeline(&request)?;
        if timeline.events_left() > limit as u64 {
            console::note(format_args!(
                "only the first {limit} events are drawn; choose others with -k or --since, or more with --limit"
            ));
        }
        let Some(first_batch) = timeline.in_batches_of(limit).next() else {
            trace.hint_at_no_match();
            return Ok(None);
        };
        Ok(Some(first_batch?))
    }
}
