//! What every chart takes: the traces to read, how it looks, and where the picture and its numbers go.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use terminal_size::{Height, Width, terminal_size};

use crate::cli::{Endings, NO_OTHER_INPUTS, OpenTrace, Outcome, OutputFlags, TraceFlags, console};
use crate::ingest::Trace;
use crate::output::destination::NewFile;
use crate::plot::{Chart, Compared, Medium, Palette, Settings, Size, Table};
use crate::series::Grouping;
use crate::trace::time::Zone;

/// The size that is taken for a terminal which does not tell its own.
const USUAL_TERMINAL: (Width, Height) = (Width(80), Height(24));
/// A chart is laid out for at least this many columns, and at most this many rows unless it needs more.
const LEAST_COLUMNS: u16 = 40;
const MOST_ROWS: u16 = 36;
/// Scaled to less than this, the text of a chart is hard to read.
const LEAST_READABLE_SHARE: f64 = 0.7;
/// The rows that the command and the next prompt take.
const ROWS_OF_PROMPT: u16 = 2;

#[derive(Args, Debug)]
pub(super) struct Canvas {
    /// The chart's title
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// The picture's size in pixels, such as 1200x600
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
    #[command(flatten)]
    pub traces: TraceFlags,
    #[command(flatten)]
    pub output: OutputFlags,
}

/// The flag that limits how much a chart shows.
#[derive(Args, Debug)]
pub(super) struct Top {
    /// The most groups, lanes, rows or edges to show
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=2000))]
    top: Option<u16>,
}

impl Top {
    pub fn get(&self) -> Option<usize> {
        self.top.map(usize::from)
    }
}

/// The flag that names what a chart compares with.
#[derive(Args, Debug, Default)]
pub(super) struct BaselineFlag {
    /// A trace from before, to draw with this one; may be repeated
    #[arg(long, value_name = "TRACE")]
    baseline: Vec<PathBuf>,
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

    fn is_drawn_in_terminal(&self) -> bool {
        let names_nothing = self.output.path().is_none() && self.output.format.is_none();
        names_nothing && std::io::stdout().is_terminal()
    }

    pub fn writes_numbers(&self) -> bool {
        let is_only_picture = self.picture_path().is_some() && self.output.format.is_none();
        !is_only_picture && !self.is_drawn_in_terminal()
    }

    /// Whether the chart's numbers go to standard output, so that nothing else may.
    pub fn prints_numbers(&self) -> bool {
        let has_file_for_numbers = self.output.path().is_some() && self.picture_path().is_none();
        self.writes_numbers() && !has_file_for_numbers
    }

    /// The settings that all charts have.
    pub fn settings(&self) -> Settings {
        let mut settings = Settings {
            title: self.title.clone(),
            size: self.size,
            zone: self.zone(),
            with_numbers: self.writes_numbers(),
            ..Settings::default()
        };
        if self.is_drawn_in_terminal() {
            let (Width(columns), Height(rows)) = terminal_size().unwrap_or(USUAL_TERMINAL);
            let rows = rows.saturating_sub(ROWS_OF_PROMPT).clamp(1, MOST_ROWS);
            settings.medium = Medium::Terminal;
            settings.size = Some(Medium::size_of_terminal(columns.max(LEAST_COLUMNS), rows));
        }
        settings
    }

    /// The colours of a trace's groups.
    pub fn palette(&self, trace: &Trace, grouping: &Grouping) -> Result<Palette> {
        Ok(Palette::of_sizes(grouping.known_groups(trace)?))
    }

    /// Fails if the chart's file has an ending that it cannot have, or would replace one of the inputs.
    pub fn require_writable<'p>(
        &self,
        traces: &[&Trace],
        other_inputs: impl IntoIterator<Item = &'p PathBuf>,
    ) -> Result<()> {
        let has_no_ending = self.output.path().is_some() && self.output.ending().is_empty();
        if has_no_ending && self.output.format.is_none() {
            bail!(
                "name the picture with -o FILE.svg or -o FILE.png, or ask for its numbers with --format csv"
            );
        }
        self.output
            .require_writable_as(Endings::CHART, traces, other_inputs)
    }

    /// Opens the traces, to be read more than once.
    pub fn open(&self) -> Result<OpenTrace> {
        self.prepared(self.traces.open()?)
    }

    /// Opens the traces and the baseline.
    pub fn open_with(&self, flag: &BaselineFlag) -> Result<Compared<OpenTrace>> {
        Ok(Compared {
            current: self.open()?,
            baseline: self.open_baseline(&flag.baseline)?,
        })
    }

    /// Opens some paths, if there are any, as one baseline.
    pub fn open_baseline(&self, paths: &[PathBuf]) -> Result<Option<OpenTrace>> {
        if paths.is_empty() {
            return Ok(None);
        }
        Ok(Some(self.prepared(self.traces.open_baseline(paths)?)?))
    }

    fn prepared(&self, trace: OpenTrace) -> Result<OpenTrace> {
        self.require_writable(&[&trace], NO_OTHER_INPUTS)?;
        trace.make_rewindable()?;
        Ok(trace)
    }

    /// Writes the picture, the numbers, or both.
    pub fn write(&self, chart: &Chart) -> Result<Outcome> {
        if self.is_drawn_in_terminal() {
            self.output.write(self.zone(), |out, appearance| {
                Ok(out.write_all(chart.picture.terminal(appearance.colour).as_bytes())?)
            })?;
            return Ok(Outcome::Success);
        }
        let Some(path) = self.picture_path() else {
            return self.write_numbers(&chart.table, &self.output);
        };
        let picture = if self.output.ending() == "png" {
            chart.picture.png()?
        } else {
            chart.picture.svg()?.into_bytes()
        };
        NewFile::save(path, &picture)?;
        for note in &chart.picture.notes {
            console::note(note);
        }
        if chart.picture.shrinkage() < LEAST_READABLE_SHARE {
            console::note(
                "the chart is scaled down a lot to fit --size; give it more room, or show less with --top",
            );
        }
        if self.output.format.is_none() {
            return Ok(Outcome::Success);
        }
        let stdout = OutputFlags {
            format: self.output.format,
            output: None,
        };
        self.write_numbers(&chart.table, &stdout)
    }

    fn write_numbers(&self, table: &Table, output: &OutputFlags) -> Result<Outcome> {
        let columns: Vec<&str> = table.columns.iter().map(String::as_str).collect();
        output.rows(self.zone(), &columns, &table.rows)?;
        Ok(Outcome::Success)
    }
}
