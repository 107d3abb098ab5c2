//! How a trace is to be read: what the flags common to all commands say.
//! The values of flags that have a syntax of their own, such as `--shift`, are parsed here.

use std::str::FromStr;
use std::sync::Arc;

use globset::{Glob, GlobMatcher};

use super::formats::{FormatName, Layout};
use super::vocabulary::{Scale, Vocabulary};
use crate::query::Filter;
use crate::size::{KIB, MIB};
use crate::trace::time::{self, TimeFormat, Zone};
use crate::trace::{Field, Tag};
use crate::{Error, Result};

/// The largest record, such as a line with its continuations, in bytes.
pub const MAX_RECORD: usize = 64 * MIB;

/// Leaves room for the chunks and the output beside a timeline, in a process of a few hundred MB.
const DEFAULT_MEMORY: usize = 192 * MIB;
/// A chunk of this size stays in a core's own cache while it is searched and parsed.
const DEFAULT_CHUNK_BYTES: usize = 256 * KIB;

/// How a trace is to be read. The default recognises everything from the content.
#[derive(Clone, Debug)]
pub struct Options {
    /// Which events to keep.
    pub filter: Filter,
    /// What makes a run.
    pub run_by: RunBy,
    /// The zone of times that name none.
    pub zone: Zone,
    /// Corrections to the clocks of some files.
    pub shifts: Vec<Shift>,
    /// The format of every file.
    pub format: Option<FormatName>,
    /// The words of dotted keys.
    pub layout: Option<Layout>,
    /// The start of each record, with a named group for each field.
    pub regex: Option<regex::Regex>,
    /// How times are written.
    pub time_format: Option<TimeFormat>,
    /// The encoding of files with no byte order mark.
    pub encoding: Option<&'static encoding_rs::Encoding>,
    /// Fields that become tags of another name.
    pub maps: Vec<FieldMap>,
    /// The scale of levels that are numbers, where their records do not show one.
    pub levels: Option<Arc<Scale>>,
    /// What is known of producers, if that is more than what is built in.
    pub vocabulary: Option<Arc<Vocabulary>>,
    /// Whether a line that cannot be read is an error.
    pub strict: bool,
    /// Whether to pass on each record of a pipe as it arrives, in order.
    pub live: bool,
    /// The bytes of events that a timeline holds before it spills to a temporary file.
    pub memory: usize,
    /// The bytes that a thread reads at a time.
    pub chunk_bytes: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            filter: Filter::default(),
            run_by: RunBy::Source,
            zone: Zone::UTC,
            shifts: Vec::new(),
            format: None,
            layout: None,
            regex: None,
            time_format: None,
            encoding: None,
            maps: Vec::new(),
            levels: None,
            vocabulary: None,
            strict: false,
            live: false,
            memory: DEFAULT_MEMORY,
            chunk_bytes: DEFAULT_CHUNK_BYTES,
        }
    }
}

impl Options {
    /// What is known of producers.
    pub fn vocabulary(&self) -> &Vocabulary {
        match &self.vocabulary {
            Some(vocabulary) => vocabulary,
            None => Vocabulary::built_in(),
        }
    }
}

/// What makes a run.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum RunBy {
    /// The source's own runs, where it has any; all other events are one run.
    #[default]
    Source,
    /// All input is one run.
    None,
    /// Each folder is one.
    Dir,
    /// Each file is one.
    File,
    /// Each value of a field is one.
    Field(Field),
}

impl FromStr for RunBy {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match text {
            "none" => Self::None,
            "dir" => Self::Dir,
            "file" => Self::File,
            _ => Self::Field(text.parse()?),
        })
    }
}

/// `GLOB=DURATION`: a correction to the clock of some files.
#[derive(Clone, Debug)]
pub struct Shift {
    matcher: GlobMatcher,
    /// What is added to their times.
    pub nanos: i64,
}

impl Shift {
    /// Whether the glob matches a path, or its last components.
    pub fn covers(&self, path: &str) -> bool {
        let mut tail = path;
        while !self.matcher.is_match(tail) {
            match tail.split_once('/') {
                Some((_folder, rest)) => tail = rest,
                None => return false,
            }
        }
        true
    }

    /// The glob as it was typed.
    pub fn glob(&self) -> &str {
        let pattern: &Glob = self.matcher.glob();
        pattern.glob()
    }
}

impl FromStr for Shift {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (glob, duration) = text
            .rsplit_once('=')
            .ok_or_else(|| Error::request("write GLOB=DURATION, such as 'seller*.log=-2s'"))?;
        Ok(Self {
            matcher: Glob::new(glob).map_err(Error::request)?.compile_matcher(),
            nanos: time::parse_duration(duration)?,
        })
    }
}

/// `TAG=FIELD`: a field of the source that becomes a tag of another name.
#[derive(Clone, Debug)]
pub struct FieldMap {
    /// The tag.
    pub tag: Tag,
    /// Its name.
    pub tag_name: String,
    /// The field.
    pub field: Field,
}

impl FromStr for FieldMap {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (tag, field) = text
            .split_once('=')
            .ok_or_else(|| Error::request("write TAG=FIELD, such as agent=host"))?;
        let target = Field::parse(tag)?;
        Ok(Self {
            tag: target.tag.alias_of().unwrap_or(target.tag),
            tag_name: target.column_name().to_owned(),
            field: Field::parse(field)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shift_covers_a_path_by_its_last_components() {
        let shift: Shift = "eu/seller.log=-2s".parse().unwrap();
        assert_eq!(shift.nanos, -2_000_000_000);
        assert!(shift.covers("eu/seller.log"));
        assert!(shift.covers("logs/eu/seller.log"));
        assert!(!shift.covers("logs/neu/seller.log"));
    }
}
