//! The flags that say which events of a trace are read, and how.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use encoding_rs::Encoding;

use crate::ingest::{FieldMap, FormatName, Layout, Options, RunBy, Scale, Shift, Vocabulary};
use crate::query::{Filter, Selector};
use crate::trace::time::{self, TimeFormat, Zone};

/// Which events of a trace are read, and how.
#[derive(Args, Clone, Debug)]
pub struct ReadingFlags {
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
    #[arg(long, value_name = "NAME", value_parser = parse_encoding, help_heading = "Reading")]
    encoding: Option<&'static Encoding>,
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

/// Reads the name of an encoding, which may have a `-` or `_` too many, as `latin-1` has.
fn parse_encoding(name: &str) -> Result<&'static Encoding> {
    let known = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
    known(name)
        .or_else(|| known(&name.replace(['-', '_'], "")))
        .context("not a known encoding; try latin1, windows-1252, utf-16le or shift_jis")
}

impl ReadingFlags {
    /// A selector that stands alone, with its times in `--zone`.
    pub fn selector(&self, text: &str) -> Result<Selector> {
        Ok(Selector::parse_closed(text, self.zone)?)
    }

    /// The flags as the reader takes them.
    pub fn options(&self) -> Result<Options> {
        let vocabulary = match &self.vocabulary {
            Some(path) => Some(Vocabulary::load(path)?),
            None => None,
        };
        let levels = self.level_scale(vocabulary.as_ref())?;
        Ok(Options {
            filter: self.filter()?,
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

    fn filter(&self) -> Result<Filter> {
        Ok(Filter {
            keep: self.selectors(&self.keys)?,
            drop: self.selectors(&self.exclude)?,
            since: self.instant(self.since.as_deref())?,
            until: self.instant(self.until.as_deref())?,
        })
    }

    fn selectors(&self, texts: &[String]) -> Result<Vec<Selector>> {
        texts.iter().map(|text| self.selector(text)).collect()
    }

    fn instant(&self, text: Option<&str>) -> Result<Option<i64>> {
        match text {
            Some(text) => Ok(Some(time::parse(text, self.zone)?)),
            None => Ok(None),
        }
    }

    /// The scale that `--levels` names, from the user's vocabulary or else the built-in one.
    fn level_scale(&self, vocabulary: Option<&Vocabulary>) -> Result<Option<Arc<Scale>>> {
        let Some(name) = &self.levels else {
            return Ok(None);
        };
        let vocabulary = vocabulary.unwrap_or_else(|| Vocabulary::built_in());
        match vocabulary.scale(name) {
            Ok(scale) => Ok(Some(scale)),
            Err(problem) => Err(anyhow!("--levels: {problem}")),
        }
    }
}
