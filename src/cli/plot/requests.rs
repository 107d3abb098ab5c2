//! `backtrail plot waterfall` and `flame`: where one request spent its time, and where all did.

use anyhow::{Result, bail};
use clap::Args;

use super::canvas::{BaselineFlag, Canvas, Top};
use crate::calls::{Coverage, Gathered, Profile, RequestTree, find_request, usual_request};
use crate::cli::{OpenTrace, Outcome, console};
use crate::frame::{Frame, Row};
use crate::plot::{Compared, Settings, flame, waterfall};
use crate::query::spans::DurationField;
use crate::series::Grouping;
use crate::trace::Field;

/// A usual request is looked for among this many events at the start of the baseline.
const EVENTS_OF_BASELINE: usize = 200_000;

#[derive(Args, Debug)]
pub(super) struct WaterfallFlags {
    /// The id of a trace, a request or a conversation [default: the slowest]
    #[arg(long, value_name = "ID", aliases = ["id", "trace", "trace-id"])]
    request: Option<String>,
    #[command(flatten)]
    top: Top,
    #[command(flatten)]
    baseline: BaselineFlag,
    #[command(flatten)]
    canvas: Canvas,
}

impl WaterfallFlags {
    pub fn draw(&self) -> Result<Outcome> {
        let traces = self.canvas.open_with(&self.baseline)?;
        let Some(current) = find_request(&traces.current, self.request.as_deref())? else {
            return self.explain_no_request(&traces.current);
        };
        let baseline = match &traces.baseline {
            Some(baseline) => usual_in(baseline, &current)?,
            None => None,
        };
        let settings = Settings {
            top: self.top.get(),
            palette: self.canvas.palette(&traces.current, &Grouping::by_role())?,
            ..self.canvas.settings()
        };
        let highlighted = [];
        self.canvas.write(&waterfall::chart(
            &Compared { current, baseline },
            &highlighted,
            &settings,
        ))
    }

    fn explain_no_request(&self, trace: &OpenTrace) -> Result<Outcome> {
        if let Some(id) = &self.request {
            console::note(format_args!("no event with a time has the id `{id}`"));
            return Ok(Outcome::Negative);
        }
        if !trace.options().filter.passes_everything() {
            console::note("none of the chosen events is in a request");
            return Ok(trace.found_nothing());
        }
        bail!(
            "no event has the id of a trace, a request or a conversation; \
             --map request_id=FIELD names one, and `plot sequence` needs none"
        )
    }
}

fn usual_in(baseline: &OpenTrace, like: &RequestTree) -> Result<Option<RequestTree>> {
    let frame = Frame::load_first_unfiltered(baseline, EVENTS_OF_BASELINE)?;
    let rows: Vec<Row> = (0..frame.row_count()).collect();
    let usual = usual_request(&frame, &rows, like)?;
    if usual.is_none() {
        console::note("the baseline has no request like this one");
    }
    Ok(usual)
}

/// The flags that say what a span is, and whom it belongs to.
#[derive(Args, Debug)]
pub(super) struct CallFlags {
    /// Who a span belongs to [default: its agent's role]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    by: Vec<Field>,
    /// Where a span has its duration [default: duration_ms]
    #[arg(long, value_name = "TAG[:UNIT]")]
    duration: Option<DurationField>,
    /// Take the time to use every request of a large trace
    #[arg(long)]
    pub whole: bool,
}

impl CallFlags {
    /// The spans of a trace. A picture may rest on a sample of them, but numbers never do.
    pub fn gather(&self, trace: &OpenTrace, canvas: &Canvas) -> Result<Gathered> {
        let coverage = if self.whole || canvas.writes_numbers() {
            Coverage::Whole
        } else {
            Coverage::Sample
        };
        let duration = self.duration.clone().unwrap_or_default();
        let grouping = Grouping::by(&self.by);
        trace.require_fields("--by", grouping.required_fields())?;
        trace.require_fields("--duration", [&duration.field])?;
        Ok(Gathered::of(trace, &duration, &grouping, coverage)?)
    }

    pub fn is_grouped(&self) -> bool {
        !self.by.is_empty()
    }

    fn grouping(&self) -> Grouping {
        if self.is_grouped() {
            Grouping::by(&self.by)
        } else {
            Grouping::by_role()
        }
    }
}

#[derive(Args, Debug)]
pub(super) struct FlameFlags {
    #[command(flatten)]
    calls: CallFlags,
    #[command(flatten)]
    top: Top,
    #[command(flatten)]
    baseline: BaselineFlag,
    #[command(flatten)]
    canvas: Canvas,
}

impl FlameFlags {
    pub fn draw(&self) -> Result<Outcome> {
        let traces = self.canvas.open_with(&self.baseline)?;
        let profiles =
            traces.try_map(|trace| self.calls.gather(trace, &self.canvas).map(Profile::of))?;
        if profiles.current.paths.is_empty() {
            if !traces.current.options().filter.passes_everything() {
                console::note("none of the chosen events is a span");
                return Ok(traces.current.found_nothing());
            }
            bail!("no event has a time and a duration; --duration names the tag that has it");
        }
        if profiles
            .baseline
            .as_ref()
            .is_some_and(|baseline| baseline.paths.is_empty())
        {
            bail!("the baseline has no spans");
        }
        let settings = Settings {
            top: self.top.get(),
            palette: self
                .canvas
                .palette(&traces.current, &self.calls.grouping())?,
            ..self.canvas.settings()
        };
        self.canvas.write(&flame::chart(&profiles, &settings))
    }
}
