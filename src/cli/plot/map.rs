//! `backtrail plot map`: who calls whom, with the suspect marked.

use anyhow::Result;
use clap::Args;

use super::canvas::{Canvas, Top};
use super::requests::CallFlags;
use crate::calls::CallMap;
use crate::cli::diagnose::DiagnosisFlags;
use crate::cli::{OpenTrace, Outcome, console};
use crate::frame::{Frame, Row};
use crate::plot::map::{self, Subject, Suspect};
use crate::plot::{Compared, Settings};
use crate::series::Statistic;

/// A trace of up to this many events is diagnosed unasked, and its messages are all followed. Either takes
/// about a second.
const MOST_EVENTS: usize = 200_000;

#[derive(Args, Debug)]
pub(super) struct MapFlags {
    #[command(flatten)]
    calls: CallFlags,
    /// The figure of each edge's latency: mean, max, or a percentile [default: p95]
    #[arg(long, value_name = "STAT")]
    stat: Option<Statistic>,
    #[command(flatten)]
    top: Top,
    #[command(flatten)]
    diagnosis: DiagnosisFlags,
    #[command(flatten)]
    canvas: Canvas,
}

/// A trace's map.
struct Mapped {
    map: CallMap,
    is_large: bool,
    /// Whether it has only the first events' messages.
    is_partial: bool,
}

impl MapFlags {
    pub fn draw(&self) -> Result<Outcome> {
        let traces = Compared {
            current: self.canvas.open()?,
            baseline: self.canvas.open_baseline(&self.diagnosis.baseline)?,
        };
        let Compared { current, baseline } = traces.try_map(|trace| self.map_of(trace))?;
        if current.map.edges.is_empty() {
            console::note(
                "no span lies in another agent's, and no agent answers another, so there is no map",
            );
            return Ok(traces.current.found_nothing());
        }
        let mut notes = Vec::new();
        let mut suspects = Vec::new();
        if current.is_partial {
            notes.push(format!(
                "Only the first {MOST_EVENTS} events are mapped; --whole takes all."
            ));
        }
        let is_large =
            current.is_large || baseline.as_ref().is_some_and(|baseline| baseline.is_large);
        if is_large && !self.diagnosis.failures.is_given() {
            notes.push(
                "No suspect was looked for in so large a trace; --whole does that.".to_owned(),
            );
        } else if traces.current.require_clear_runs().is_err() {
            notes.push(
                "No suspect was looked for, since it is not clear what a run is; give --run-by."
                    .to_owned(),
            );
        } else {
            let investigation = self.diagnosis.investigate_opened(
                &traces.current,
                traces.baseline.as_slice(),
                &self.canvas.output,
            )?;
            suspects = Suspect::all_of(&investigation.diagnosis);
        }
        let maps = Compared {
            current: current.map,
            baseline: baseline.map(|baseline| baseline.map),
        };
        let settings = Settings {
            statistic: self.stat,
            top: self.top.get(),
            ..self.canvas.settings()
        };
        let subject = Subject {
            maps: &maps,
            suspects: &suspects,
            notes,
        };
        self.canvas.write(&map::chart(subject, &settings))
    }

    fn map_of(&self, trace: &OpenTrace) -> Result<Mapped> {
        let spans = self.calls.gather(trace, &self.canvas)?;
        let is_large = spans.events > MOST_EVENTS as u64 && !self.calls.whole;
        let mut mapped = Mapped {
            map: CallMap::of_spans(spans),
            is_large,
            is_partial: false,
        };
        if mapped.map.edges.is_empty() && !self.calls.is_grouped() {
            mapped.is_partial = is_large && !self.canvas.writes_numbers();
            let frame = if mapped.is_partial {
                Frame::load_first(trace, MOST_EVENTS)?
            } else {
                Frame::load(trace, &[], &[])?
            };
            let rows: Vec<Row> = (0..frame.row_count()).collect();
            mapped.map = CallMap::of_frame(&frame, &rows);
        }
        Ok(mapped)
    }
}
