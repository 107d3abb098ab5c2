//! The charts of a report. They are embedded as images, in which nothing can run.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::masking::Masking;
use crate::Result;

use crate::ingest::Trace;
use crate::output::overview::Overview;
use crate::plot::risk::{self, Curve};
use crate::plot::{Chart, Clocking, latency, sequence, throughput, timeline};
use crate::query::spans::DurationField;
use crate::spans::{self, Detail};
use crate::trace::Batch;

/// A chart as the page embeds it.
pub(super) struct Figure {
    /// What the chart shows, in a few words.
    pub title: &'static str,
    /// Its SVG, in Base64.
    pub encoded: String,
}

impl Figure {
    fn new(title: &'static str, mut chart: Chart, masking: &Masking) -> Result<Self> {
        masking.mask_labels(&mut chart.picture);
        Ok(Self {
            title,
            encoded: BASE64_STANDARD.encode(chart.picture.svg()?),
        })
    }
}

/// A sequence chart of a chain.
pub(super) fn of_chain(trace: &Trace, events: Batch, masking: &Masking) -> Result<Figure> {
    let events = masking.mask_events(events);
    let by_field = None;
    let chart = sequence::chart(&events, trace.tag_names(), by_field, trace.options().zone)?;
    Figure::new("The chain of events", chart, masking)
}

/// The charts of the whole trace. All are over time, so a trace with no times has none.
pub(super) fn of_trace(
    trace: &Trace,
    overview: &Overview,
    risk_curves: Option<&[Curve]>,
    masking: &Masking,
) -> Result<Vec<Figure>> {
    let mut figures = Vec::new();
    let clocking = clocking_of(trace, overview)?;
    if clocking.is_empty() {
        return Ok(figures);
    }

    if let Some(curves) = risk_curves {
        let chart = risk::chart(curves, trace.options().zone)?;
        figures.push(Figure::new("Risk over time", chart, masking)?);
    }

    let by_field = None;
    let chart = timeline::chart(trace, &clocking, by_field)?;
    figures.push(Figure::new("Each agent's events", chart, masking)?);

    let chart = throughput::chart(trace, &clocking, by_field)?;
    figures.push(Figure::new("Events and errors over time", chart, masking)?);

    if overview.summary.spans > 0 {
        let group_by = [];
        let spans = spans::timed(
            trace,
            &DurationField::default(),
            &group_by,
            Detail::TimesOnly,
        )?;
        if !spans.list.is_empty() {
            let by_name = None;
            let chart = latency::over_time(&spans, &clocking, by_name)?;
            figures.push(Figure::new("Latency over time", chart, masking)?);
        }
    }
    Ok(figures)
}

/// The time axis of the charts, on which several runs are laid over each other.
fn clocking_of(trace: &Trace, overview: &Overview) -> Result<Clocking> {
    let has_several_runs = overview.has_several_runs();
    // The summary has the first and last time of all events, which spares a pass over the trace.
    // It lacks the times of each run and the ends of spans, so those cases need the pass.
    if has_several_runs || overview.summary.spans > 0 {
        return Clocking::of(trace, has_several_runs);
    }
    let times = overview.summary.extent().times;
    Ok(Clocking::between(times, trace.options().zone))
}
