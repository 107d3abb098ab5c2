//! An event counts once. A trace that was saved into its own folder names the file and the line that
//! each event came from, and an event that is also read from there is left out of the saved trace.
//!
//! A name alone proves nothing, since a log may have been rotated or rewritten. So the line must
//! still hold an event of the same time, or with no time, of the same message.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::{OnceLock, RwLock};

use hashbrown::{HashMap, HashSet};

use super::request::{Plan, Request};
use super::{Trace, driver};
use crate::trace::{Event, Tag};
use crate::{Error, Result};

/// The events of the inputs that saved traces name, found when first asked for.
pub(super) struct Originals {
    /// Each input's index, by its whole path.
    by_path: OnceLock<HashMap<PathBuf, usize>>,
    /// For each saved trace, the input that each file name in it means.
    sources: Vec<RwLock<HashMap<String, Option<usize>>>>,
    /// For each input, the fingerprints of its events.
    fingerprints: Vec<OnceLock<Result<HashSet<u64>, String>>>,
}

fn fingerprint(file_line: u64, time: Option<i64>, message: &str) -> u64 {
    let message = if time.is_some() { "" } else { message };
    foldhash::quality::FixedState::default().hash_one((file_line, time, message))
}

impl Originals {
    pub fn new(inputs: usize) -> Self {
        Self {
            by_path: OnceLock::new(),
            sources: (0..inputs).map(|_| RwLock::default()).collect(),
            fingerprints: (0..inputs).map(|_| OnceLock::new()).collect(),
        }
    }

    /// Whether an event of the input `saved`, which says where it came from, is read from there too.
    pub fn include(
        &self,
        plan: &Plan,
        saved: usize,
        file: &str,
        file_line: u64,
        time: Option<i64>,
        message: &str,
    ) -> Result<bool> {
        let Some(source) = self.source(plan.trace, saved, file) else {
            return Ok(false);
        };
        let fingerprints = self.fingerprints[source].get_or_init(|| read(plan.trace, source));
        Ok(fingerprints
            .as_ref()
            .map_err(Error::request)?
            .contains(&fingerprint(file_line, time, message)))
    }

    fn source(&self, trace: &Trace, saved: usize, file: &str) -> Option<usize> {
        if let Some(known) = self.sources[saved]
            .read()
            .expect("no holder panics")
            .get(file)
        {
            return *known;
        }
        let source = self.find_source(trace, saved, Path::new(file));
        self.sources[saved]
            .write()
            .expect("no holder panics")
            .insert(file.to_owned(), source);
        source
    }

    /// The name is relative to wherever the trace was saved from, and its folder may since have moved.
    /// So each end of the name is tried below each folder above the saved trace, the longest first.
    fn find_source(&self, trace: &Trace, saved: usize, file: &Path) -> Option<usize> {
        let whole = |name: &str| std::path::absolute(name).unwrap_or_default();
        let by_path = self.by_path.get_or_init(|| {
            trace
                .names
                .iter()
                .map(|name| whole(name))
                .zip(0..)
                .collect()
        });
        let saved_path = whole(&trace.names[saved]);
        let parts: Vec<_> = file.components().collect();
        for from in 0..parts.len() {
            let end: PathBuf = parts[from..].iter().collect();
            for folder in saved_path.ancestors().skip(1) {
                if let Some(&source) = by_path.get(&folder.join(&end))
                    && source != saved
                {
                    return Some(source);
                }
            }
        }
        None
    }
}

fn read(trace: &Trace, source: usize) -> Result<HashSet<u64>, String> {
    let request = Request::tags([Tag::MESSAGE])
        .unfiltered()
        .within(source)
        .with_copies();
    let add = |found: &mut Vec<u64>, event: &Event| {
        found.push(fingerprint(
            event.file_line,
            event.time,
            event.get(Tag::MESSAGE),
        ));
        Ok(())
    };
    let parts = Plan::new(trace, &request).and_then(|plan| driver::scan(&plan, &Vec::new, &add));
    Ok(parts
        .map_err(|error| error.to_string())?
        .into_iter()
        .flatten()
        .collect())
}
