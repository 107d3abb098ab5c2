//! The flags of the charts that have time running from left to right.

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};

use super::canvas::{Canvas, Top};
use crate::cli::{FailureFlags, OpenTrace, console};
use crate::diagnose::{Authority, Investigation};
use crate::ingest::{Failures, Trace};
use crate::plot::{Compared, Settings};
use crate::series::{Grouping, Mark, Readings, Window};
use crate::trace::time::{self, Zone};
use crate::trace::{Field, Tag};

/// The value of `--mark` that stands for the time at which `diagnose` finds that the trouble began.
const ONSET: &str = "onset";

/// How runs are laid over each other.
#[derive(Clone, Copy, Debug, ValueEnum)]
enum Align {
    /// Each run's first event is at zero.
    Start,
}

#[derive(Args, Debug)]
pub(super) struct MarkFlag {
    /// Point out a time, the events of a selector, or the `onset` of the trouble; may be repeated
    #[arg(long, value_name = "SELECTOR|TIME")]
    mark: Vec<String>,
}

#[derive(Args, Debug)]
pub(super) struct TimeFlags {
    /// The width of a slot of time, such as 1m [default: by the length of the trace]
    #[arg(long, value_name = "DURATION", value_parser = parse_width)]
    pub every: Option<i64>,
    /// Lay runs over each other
    #[arg(long, value_name = "start", conflicts_with = "mark")]
    align: Option<Align>,
    #[command(flatten)]
    marks: MarkFlag,
    #[command(flatten)]
    top: Top,
}

fn parse_width(text: &str) -> Result<i64> {
    let nanos = time::parse_duration(text)?;
    if nanos <= 0 {
        bail!("a slot must be longer than zero");
    }
    Ok(nanos)
}

impl TimeFlags {
    /// The fields that make the groups: those that the user names, or else the run if runs are laid over each other.
    pub fn fields(&self, by: &[Field]) -> Vec<Field> {
        if by.is_empty() && self.align.is_some() {
            return vec![Tag::RUN.into()];
        }
        by.to_vec()
    }

    /// Reads the trace and its baseline. `None` if the trace has no readings.
    pub fn read<V: Copy + Send>(
        &self,
        traces: &Compared<OpenTrace>,
        mut read: impl FnMut(&OpenTrace) -> Result<Readings<V>>,
    ) -> Result<Option<Compared<Readings<V>>>> {
        let readings = traces.try_map(|trace| -> Result<_> {
            let mut readings = read(trace)?;
            if self.align.is_some() {
                readings.align_runs(trace)?;
            }
            Ok(readings)
        })?;
        Ok((!readings.current.is_empty()).then_some(readings))
    }

    /// The settings of a chart of some readings.
    pub fn settings<V: Copy + Send>(
        &self,
        canvas: &Canvas,
        traces: &Compared<OpenTrace>,
        grouping: &Grouping,
        readings: &Readings<V>,
    ) -> Result<Settings> {
        let start = || Some(Window::of(readings)?.period.first);
        Ok(Settings {
            marks: self.marks.find(traces, start)?,
            palette: canvas.palette(&traces.current, grouping)?,
            ..self.plain_settings(canvas)
        })
    }

    /// The settings that need no trace.
    pub fn plain_settings(&self, canvas: &Canvas) -> Settings {
        Settings {
            every: self.every,
            top: self.top.get(),
            ..canvas.settings()
        }
    }

    pub fn marks(&self) -> &MarkFlag {
        &self.marks
    }
}

impl MarkFlag {
    pub fn is_given(&self) -> bool {
        !self.mark.is_empty()
    }

    /// The marks. A time of day is taken to be on the day of the chart's `start`.
    pub fn find(
        &self,
        traces: &Compared<OpenTrace>,
        start: impl Fn() -> Option<i64>,
    ) -> Result<Vec<Mark>> {
        let zone = traces.current.options().zone;
        let mut marks = Vec::new();
        for text in &self.mark {
            if let Some(time) =
                time::instant(text, zone).or_else(|| time_of_day(text, start()?, zone))
            {
                let label = text.clone();
                marks.push(Mark { time, label });
            } else if text == ONSET {
                marks.extend(onset(traces)?);
            } else {
                marks.extend(matching(&traces.current, text)?);
            }
        }
        Ok(marks)
    }
}

fn time_of_day(text: &str, day: i64, zone: Zone) -> Option<i64> {
    time::instant(&format!("{} {text}", zone.wall(day).date()), zone).filter(|_| text.contains(':'))
}

fn onset(traces: &Compared<OpenTrace>) -> Result<Option<Mark>> {
    let trace = &traces.current;
    trace.require_clear_runs()?;
    let baselines: Vec<&Trace> = traces.baseline.iter().map(|baseline| &**baseline).collect();
    let failures: Failures =
        FailureFlags::default().resolve(trace, FailureFlags::DEFAULT_TARGET)?;
    let investigation = Investigation::of(trace, &baselines, &failures, Authority::Default)?;
    let mark = investigation
        .diagnosis
        .causes
        .first()
        .and_then(|cause| cause.onset)
        .map(Mark::onset);
    if mark.is_none() {
        console::note("`diagnose` finds no onset to mark");
    }
    Ok(mark)
}

fn matching(trace: &OpenTrace, text: &str) -> Result<Vec<Mark>> {
    let selector = crate::query::Selector::parse_closed(text, trace.options().zone)?;
    let mut marks = Mark::matching(trace, &selector)?;
    if marks.is_empty() {
        console::note(format_args!(
            "--mark `{text}` is no time, and matches no event"
        ));
        trace.hint_at_unmatched(&[selector]);
    } else if marks.len() > Mark::MOST {
        marks.truncate(Mark::MOST);
        console::note(format_args!(
            "only the first {} events of `{text}` are marked",
            Mark::MOST
        ));
    }
    Ok(marks)
}
