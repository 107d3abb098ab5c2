//! The flags that say what to read and how, and the notes on what reading found.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use clap::Args;

use super::{Outcome, console, notes};
use crate::ingest::{FieldMap, FormatName, Layout, Options, RunBy, Shift, Trace, Vocabulary};
use crate::query::{Filter, Selector};
use crate::trace::time::{self, TimeFormat, Zone};

/// The traces that a command reads.
#[derive(Args, Clone, Debug)]
pub struct Source {
    /// Files, folders, archives, or - for standard input
    #[arg(value_name = "TRACE", required = true)]
    pub traces: Vec<PathBuf>,
    /// How they are read.
    #[command(flatten)]
    pub reading: Reading,
}

/// Which events of a trace are read, and how.
#[derive(Args, Clone, Debug)]
pub struct Reading {
    /// Keep the events that match; repeated, any of them
    #[arg(
        short,
        long = "key",
        value_name = "SELECTOR",
        help_heading = "Choosing events",
        allow_hyphen_values = true
    )]
    pub keys: Vec<String>,
    /// Drop the events that match
    #[arg(
        short = 'x',
        long,
        value_name = "SELECTOR",
        help_heading = "Choosing events",
        allow_hyphen_values = true
    )]
    exclude: Vec<String>,
    /// Keep the events from this time on
    #[arg(long, value_name = "TIME", help_heading = "Choosing events")]
    since: Option<String>,
    /// Keep the events before this time
    #[arg(long, value_name = "TIME", help_heading = "Choosing events")]
    until: Option<String>,
    /// What makes a run [default: all input is one, unless it names its runs]
    #[arg(
        long,
        value_name = "dir|file|none|TAG",
        help_heading = "Choosing events"
    )]
    run_by: Option<RunBy>,
    /// The zone of times that name none, and of the table's times
    #[arg(
        long,
        default_value = "UTC",
        help_heading = "Reading",
        allow_hyphen_values = true
    )]
    pub zone: Zone,
    /// Correct the clock of some files, as in 'seller*.log=-2s'
    #[arg(long, value_name = "GLOB=DURATION", help_heading = "Reading")]
    shift: Vec<Shift>,
    /// The format, if it is not recognised
    #[arg(
        long,
        value_name = "FORMAT",
        help_heading = "Reading",
        hide_possible_values = true,
        long_help = "The format, if it is not recognised: keys, csv, json, logfmt, text, container, acl, rabbitmq, otlp, jaeger, chrome or xes"
    )]
    input: Option<FormatName>,
    /// The words of a dotted key of another shape, as in month.day.device.level
    #[arg(long, value_name = "TAGS", help_heading = "Reading")]
    layout: Option<Layout>,
    /// The first line of each record, with a named group for each tag
    #[arg(
        long,
        value_name = "RE",
        help_heading = "Reading",
        allow_hyphen_values = true
    )]
    regex: Option<regex::Regex>,
    /// How times are spelled: a strftime pattern, or s, ms, us, ns or excel
    #[arg(long, value_name = "FORMAT", help_heading = "Reading")]
    time_format: Option<TimeFormat>,
    /// The encoding of files with no byte order mark [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding, help_heading = "Reading")]
    encoding: Option<&'static encoding_rs::Encoding>,
    /// Read a field as another tag, as in agent=host
    #[arg(long, value_name = "TAG=FIELD", help_heading = "Reading")]
    map: Vec<FieldMap>,
    /// The scale of levels that are numbers, such as syslog, python or pino, where nothing shows it
    #[arg(long, value_name = "SCALE", help_heading = "Reading")]
    levels: Option<String>,
    /// A TOML file that describes more producers of logs
    #[arg(
        long,
        value_name = "FILE",
        env = "BACKTRAIL_VOCABULARY",
        help_heading = "Reading"
    )]
    vocabulary: Option<PathBuf>,
    /// Make a line that cannot be read an error
    #[arg(long, help_heading = "Reading")]
    strict: bool,
}

fn encoding(name: &str) -> Result<&'static encoding_rs::Encoding> {
    let known = |label: &str| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
    known(name)
        .or_else(|| known(&name.replace(['-', '_'], "")))
        .context("not a known encoding; try latin1, windows-1252, utf-16le or shift_jis")
}

impl Reading {
    /// A selector that stands alone, with its times in `--zone`.
    pub fn selector(&self, text: &str) -> Result<Selector> {
        Ok(Selector::parse_closed(text, self.zone)?)
    }

    /// The flags as the reader takes them.
    pub fn options(&self) -> Result<Options> {
        let selectors = |texts: &[String]| {
            texts
                .iter()
                .map(|text| self.selector(text))
                .collect::<Result<_>>()
        };
        let instant = |text: &Option<String>| {
            text.as_deref()
                .map(|text| time::parse(text, self.zone))
                .transpose()
        };
        let vocabulary = self
            .vocabulary
            .as_deref()
            .map(Vocabulary::load)
            .transpose()?;
        let scale = |name: &str| {
            vocabulary
                .as_ref()
                .unwrap_or_else(|| Vocabulary::built_in())
                .scale(name)
        };
        let levels = self
            .levels
            .as_deref()
            .map(scale)
            .transpose()
            .map_err(|problem| anyhow!("--levels: {problem}"))?;
        Ok(Options {
            filter: Filter {
                keep: selectors(&self.keys)?,
                drop: selectors(&self.exclude)?,
                since: instant(&self.since)?,
                until: instant(&self.until)?,
            },
            run_by: self.run_by.clone().unwrap_or_default(),
            zone: self.zone,
            shifts: self.shift.clone(),
            format: self.input,
            layout: self.layout.clone(),
            regex: self.regex.clone(),
            time_format: self.time_format.clone(),
            encoding: self.encoding,
            maps: self.map.clone(),
            levels,
            vocabulary: vocabulary.map(Arc::new),
            strict: self.strict,
            ..Options::default()
        })
    }
}

impl Source {
    /// Opens the traces.
    pub fn open(&self) -> Result<Opened> {
        Opened::new(&self.traces, self.reading.options()?)
    }

    /// Opens the traces for a command that reasons about runs, and so must not guess what one is.
    pub fn open_runs(&self) -> Result<Opened> {
        let trace = self.open()?;
        trace.require_clear_runs()?;
        Ok(trace)
    }

    /// Opens each of some baselines as the traces are opened. They happened at other times, so
    /// `--since` and `--until` do not apply; and sibling folders with the same files are runs.
    pub fn open_baselines(&self, paths: &[PathBuf]) -> Result<Vec<Opened>> {
        let open = |path: &PathBuf| {
            let (paths, mut options) = (std::slice::from_ref(path), self.reading.options()?);
            let shifts = std::mem::take(&mut options.shifts);
            (options.filter.since, options.filter.until) = (None, None);
            let plain = Trace::open(paths, options.clone())?;
            let run_by = if plain.require_clear_runs().is_err() {
                RunBy::Dir
            } else {
                options.run_by.clone()
            };
            let shifts: Vec<Shift> = shifts
                .into_iter()
                .filter(|shift| plain.files().iter().any(|file| shift.covers(file)))
                .collect();
            if shifts.is_empty() && run_by == options.run_by {
                Ok(Opened(Arc::new(plain)))
            } else {
                Opened::new(
                    paths,
                    Options {
                        run_by,
                        shifts,
                        ..options
                    },
                )
            }
        };
        paths.iter().map(open).collect()
    }
}

/// A trace that says what reading it found, once the command is done with it.
pub struct Opened(Arc<Trace>);

impl Opened {
    /// Opens a trace, and shows the progress of reading it.
    pub fn new(paths: &[PathBuf], options: Options) -> Result<Self> {
        let trace = Trace::open(paths, options)?;
        if !trace.options().live {
            console::show_progress(trace.progress());
        }
        trace.require_mapped_fields()?;
        if let RunBy::Field(field) = &trace.options().run_by {
            trace.require_fields("--run-by", [field])?;
        }
        Ok(Self(Arc::new(trace)))
    }

    /// The trace, for a thread that may outlive the command.
    pub fn shared(&self) -> Arc<Trace> {
        self.0.clone()
    }

    /// The outcome of a search that found so many events. If none, says why.
    pub fn found(&self, events: u64) -> Outcome {
        if events == 0 {
            self.explain_no_match().into_iter().for_each(console::hint);
        }
        Outcome::of(events > 0)
    }
}

impl Deref for Opened {
    type Target = Trace;

    fn deref(&self) -> &Trace {
        &self.0
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        notes::on_reading(self);
    }
}
