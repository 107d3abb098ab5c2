//! What every chart takes: the traces to read, and where the picture and its numbers go.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};

use crate::cli::spans::SpanFlags;
use crate::cli::{Endings, NO_OTHER_INPUTS, OpenTrace, OutputFlags, TraceFlags, console};
use crate::ingest::Trace;
use crate::output::destination::NewFile;
use crate::plot::Chart;
use crate::query::spans::Spans;
use crate::spans::Detail;
use crate::trace::time::Zone;

/// How runs are laid over each other.
#[derive(Clone, Copy, Debug, ValueEnum)]
pub(super) enum Align {
    /// Each run's first event is at zero.
    Start,
}

#[derive(Args, Debug)]
pub(super) struct Canvas {
    #[command(flatten)]
    pub traces: TraceFlags,
    #[command(flatten)]
    pub output: OutputFlags,
}

impl Canvas {
    pub fn zone(&self) -> Zone {
        self.traces.reading.zone
    }

    /// The picture's file, if one is named.
    fn picture_path(&self) -> Option<&Path> {
        match self.output.ending().as_str() {
            "svg" | "png" => self.output.path(),
            _ => None,
        }
    }

    /// Whether the chart's numbers go to standard output, so that nothing else may.
    pub fn prints_numbers(&self) -> bool {
        let has_file_for_numbers = self.output.path().is_some() && self.picture_path().is_none();
        self.output.format.is_some() && !has_file_for_numbers
    }

    /// Fails if the chart has nowhere to go, or would replace one of the inputs.
    pub fn require_writable<'p>(
        &self,
        traces: &[&Trace],
        other_inputs: impl IntoIterator<Item = &'p PathBuf>,
    ) -> Result<()> {
        if self.output.ending().is_empty() && self.output.format.is_none() {
            bail!(
                "name the picture with -o FILE.svg or -o FILE.png, or ask for its numbers with --format csv"
            );
        }
        self.output
            .require_writable_as(Endings::CHART, traces, other_inputs)
    }

    /// Opens the traces, to be read more than once.
    pub fn open(&self) -> Result<OpenTrace> {
        let trace = self.traces.open()?;
        self.require_writable(&[&trace], NO_OTHER_INPUTS)?;
        trace.make_rewindable()?;
        Ok(trace)
    }

    /// The spans to draw; none, with a note, if there are none.
    pub fn find_spans(&self, trace: &OpenTrace, flags: &SpanFlags) -> Result<Option<Spans>> {
        let spans = flags.find(trace, &self.traces.reading, Detail::TimesOnly)?;
        if spans.list.is_empty() {
            console::note("there is no span to draw");
            return Ok(None);
        }
        Ok(Some(spans))
    }

    /// Writes the picture, the numbers, or both.
    pub fn write(&self, chart: &Chart) -> Result<()> {
        let Some(path) = self.picture_path() else {
            return self.write_numbers(chart, &self.output);
        };
        let picture = if self.output.ending() == "png" {
            chart.picture.png()?
        } else {
            chart.picture.svg()?.into_bytes()
        };
        NewFile::save(path, &picture)?;
        if self.output.format.is_some() {
            let stdout = OutputFlags {
                format: self.output.format,
                output: None,
            };
            self.write_numbers(chart, &stdout)?;
        }
        Ok(())
    }

    fn write_numbers(&self, chart: &Chart, output: &OutputFlags) -> Result<()> {
        let columns: Vec<&str> = chart.columns.iter().map(String::as_str).collect();
        output.rows(self.zone(), &columns, &chart.rows)
    }
}
