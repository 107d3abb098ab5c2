//! From the paths that a user names to a list of files, each with its name, its agent and its run.

use std::fs::{self, File, Metadata};
use std::io::{self, Cursor, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use hashbrown::{HashMap, HashSet};
use walkdir::WalkDir;

use super::{Options, RunBy};
use crate::trace::time::{self, SECOND};
use crate::{Error, Result};

/// How much of a pipe is kept, so that its start can be read again.
const PIPE_START: u64 = 8 << 20;

/// Endings of files that often quote log lines but are no logs.
const NOT_LOGS: [&str; 16] = [
    "md",
    "rst",
    "html",
    "htm",
    "svg",
    "toml",
    "yaml",
    "yml",
    "py",
    "sh",
    "rs",
    "java",
    "js",
    "pnml",
    "puml",
    "safetensors",
];
const LOG_ENDINGS: [&str; 16] = [
    "log", "txt", "out", "err", "csv", "tsv", "json", "jsonl", "ndjson", "gz", "zst", "keys", "acl", "xes", "parquet",
    "old",
];

enum Origin {
    Path(PathBuf),
    /// The start of a pipe, and the rest unless it has ended or been taken.
    Pipe(Arc<[u8]>, Option<Box<dyn Read + Send>>),
    Spooled(Arc<File>),
}

/// The bytes of an input, as they are stored.
pub(super) enum Raw {
    File(Arc<File>, u64),
    Reader(Box<dyn Read + Send>),
}

/// One file to read.
pub(super) struct Input {
    pub name: String,
    /// Whether the user named the file itself, and not just its folder.
    pub is_named: bool,
    /// Why it is not read, if its name or kind says so.
    pub unwanted: Option<&'static str>,
    /// The agent of events that name none.
    pub agent: String,
    /// The run, under `--run-by dir` or `file`.
    pub run: String,
    pub size: u64,
    pub modified: i64,
    pub shift: i64,
    identity: Option<(u64, u64)>,
    origin: Mutex<Origin>,
}

impl Input {
    fn new(name: String, origin: Origin, metadata: Option<&Metadata>) -> Self {
        let regular = metadata.filter(|metadata| metadata.is_file());
        Self {
            agent: agent_of(&name).to_owned(),
            is_named: true,
            unwanted: None,
            run: String::new(),
            size: regular.map_or(0, Metadata::len),
            modified: regular.map_or_else(time::now, |metadata| metadata.mtime().saturating_mul(SECOND)),
            shift: 0,
            identity: regular.map(|metadata| (metadata.dev(), metadata.ino())),
            origin: Mutex::new(origin),
            name,
        }
    }

    fn pipe(name: &str, mut reader: Box<dyn Read + Send>, options: &Options) -> Result<Self> {
        let mut start = Vec::new();
        let kept = if options.live { 0 } else { PIPE_START };
        (&mut reader).take(kept).read_to_end(&mut start).map_err(Error::io(name))?;
        let rest = (start.len() as u64 == kept).then_some(reader);
        Ok(Self { size: start.len() as u64, ..Self::new(name.into(), Origin::Pipe(start.into(), rest), None) })
    }

    pub fn is(&self, file: &Metadata) -> bool {
        self.identity == Some((file.dev(), file.ino()))
    }

    /// Opens the input. A `peek` leaves a pipe unread, and gets only its start.
    pub fn open(&self, peek: bool) -> Result<Raw> {
        let sized = |file: Arc<File>| Ok(Raw::File(file.clone(), file.metadata()?.len()));
        match &mut *self.origin.lock().expect("no holder panics") {
            Origin::Path(path) => File::open(path).map(Arc::new).and_then(sized),
            Origin::Spooled(file) => sized(file.clone()),
            Origin::Pipe(start, rest) => {
                let rest = rest.take_if(|_| !peek).unwrap_or_else(|| Box::new(io::empty()));
                Ok(Raw::Reader(Box::new(Cursor::new(start.clone()).chain(rest))))
            }
        }
        .map_err(Error::io(&self.name))
    }

    /// Saves what a pipe has yet to deliver to a file with no name, which goes when the process does.
    pub fn spool(&self) -> Result<()> {
        let mut origin = self.origin.lock().expect("no holder panics");
        if let Origin::Pipe(start, Some(rest)) = &mut *origin {
            let save = |mut file: File| file.write_all(start).and_then(|()| io::copy(rest, &mut file)).map(|_| file);
            *origin = Origin::Spooled(Arc::new(
                tempfile::tempfile().and_then(save).map_err(Error::io(std::env::temp_dir()))?,
            ));
        }
        Ok(())
    }
}

/// A file's name without its folder and its endings: `app.log.2.gz` is `app`.
fn agent_of(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_known = |ending: &str| {
        LOG_ENDINGS.iter().any(|known| ending.split('-').next().is_some_and(|start| known.eq_ignore_ascii_case(start)))
    };
    let first_known =
        name.match_indices('.').find(|(at, _)| *at > 0 && name[at + 1..].split('.').next().is_some_and(is_known));
    let stem = first_known.map(|(at, _)| &name[..at]).or_else(|| Path::new(name).file_stem()?.to_str()).unwrap_or(name);
    // Some rotators put the date before the ending.
    let is_date = |part: &str| part.len() >= 8 && part.bytes().all(|b| b.is_ascii_digit() || b == b'-');
    stem.split_once('.')
        .filter(|(_, rest)| rest.split('.').next().is_some_and(is_date))
        .map_or(stem, |(agent, _)| agent)
}

/// Sorts by name, but a log's rotated parts from the oldest to the newest.
fn rotation_order(name: &str) -> (String, std::cmp::Reverse<u32>) {
    let plain = name.trim_end_matches(".gz").trim_end_matches(".zst");
    let numbered =
        plain.rsplit_once('.').and_then(|(log, age)| Some((log, age.parse().ok().filter(|_| age.len() <= 4)?)));
    let (log, age) = numbered.unwrap_or((plain, 0));
    (log.to_owned(), std::cmp::Reverse(age))
}

fn in_folder(folder: &Path, inputs: &mut Vec<Input>) -> Result<()> {
    let start = inputs.len();
    let visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    for entry in WalkDir::new(folder).follow_links(true).into_iter().filter_entry(visible) {
        let described = |error: walkdir::Error| match error.loop_ancestor() {
            Some(ancestor) => format!("a link leads back to {}, so the folder has no end", ancestor.display()),
            None => error.io_error().map_or_else(String::new, io::Error::to_string),
        };
        let failed = |error: walkdir::Error| {
            Error::in_file(error.path().unwrap_or(folder).to_owned().display(), described(error))
        };
        let entry = entry.map_err(failed)?;
        if entry.file_type().is_dir() {
            continue;
        }
        let (metadata, path) = (entry.metadata().map_err(failed)?, entry.path());
        let is_document =
            path.extension().is_some_and(|ending| NOT_LOGS.iter().any(|other| ending.eq_ignore_ascii_case(other)))
                || path
                    .file_stem()
                    .is_some_and(|stem| ["readme", "license"].iter().any(|other| stem.eq_ignore_ascii_case(other)));
        let unwanted =
            if !metadata.is_file() { Some("not a regular file") } else { is_document.then_some("not a log") };
        let name = path.strip_prefix(".").unwrap_or(path).display().to_string();
        inputs.push(Input {
            is_named: false,
            unwanted,
            ..Input::new(name, Origin::Path(path.into()), Some(&metadata))
        });
    }
    if inputs.len() == start {
        return Err(Error::in_file(folder.display(), "the folder has no files"));
    }
    inputs[start..].sort_by_cached_key(|input| rotation_order(&input.name));
    Ok(())
}

/// The files under some paths, each once.
pub(super) fn list(paths: &[PathBuf], options: &Options) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    for path in paths {
        let name = path.display().to_string();
        if name == "-" {
            inputs.push(Input::pipe("stdin", Box::new(io::stdin()), options)?);
            continue;
        }
        let metadata = fs::metadata(path).map_err(Error::io(path))?;
        if metadata.is_dir() {
            in_folder(path, &mut inputs)?;
        } else if metadata.is_file() {
            inputs.push(Input::new(name, Origin::Path(path.clone()), Some(&metadata)));
        } else {
            inputs.push(Input::pipe(&name, Box::new(File::open(path).map_err(Error::io(path))?), options)?);
        }
    }
    let mut seen = HashSet::new();
    inputs.retain(|input| input.identity.is_none_or(|identity| seen.insert(identity)));
    for shift in &options.shifts {
        let covered =
            inputs.iter_mut().filter(|input| shift.covers(&input.name)).map(|input| input.shift += shift.nanos).count();
        if covered == 0 {
            return Err(Error::request(format!("--shift: no input file matches `{}`", shift.glob())));
        }
    }
    if matches!(options.run_by, RunBy::Dir | RunBy::File) {
        name_runs(&mut inputs, options.run_by == RunBy::Dir);
    }
    Ok(inputs)
}

/// Names each input's run by the shortest end of its path, or its folder's, that no other has.
fn name_runs(inputs: &mut [Input], by_folder: bool) {
    let components = |input: &Input| {
        let mut parts: Vec<String> = Vec::new();
        for part in &std::path::absolute(&input.name).unwrap_or_default() {
            if part == ".." { _ = parts.pop() } else { parts.push(part.to_string_lossy().into()) }
        }
        parts.truncate(parts.len().saturating_sub(usize::from(by_folder)));
        parts
    };
    let paths: Vec<Vec<String>> = inputs.iter().map(components).collect();
    let mut sharing: HashMap<&[String], usize> = HashMap::new();
    for path in paths.iter().collect::<HashSet<_>>() {
        (0..path.len()).for_each(|from| *sharing.entry(&path[from..]).or_default() += 1);
    }
    for (input, path) in inputs.iter_mut().zip(&paths) {
        let from = (0..path.len()).rev().find(|from| sharing[&path[*from..]] == 1).unwrap_or(0);
        input.run = path[from..].join("/");
    }
}

/// Two files of one name in sibling folders, if there are any.
pub(super) fn twins(inputs: &[Input]) -> Option<[&str; 2]> {
    let mut seen = HashMap::new();
    let logs = inputs.iter().filter(|input| input.unwanted.is_none() && !input.name.ends_with(".parquet"));
    logs.map(|input| input.name.as_str()).find_map(|name| {
        let path = Path::new(name);
        seen.insert((path.parent()?.parent()?, path.file_name()?), name).map(|first| [first, name])
    })
}

#[cfg(test)]
mod tests {
    use super::agent_of;

    #[test]
    fn an_agent_is_named_after_its_file() {
        for name in ["logs/app.log", "app.log.2.gz", "app.log-20260304", "app.2026-03-04.log", "app.trace", "app"] {
            assert_eq!(agent_of(name), "app", "{name}");
        }
        assert_eq!(agent_of("eu.web.1.log"), "eu.web.1");
    }
}
