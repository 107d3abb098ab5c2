//! An event counts once. A trace that was saved into its own folder names the file and the line that
//! each event came from, and an event that is also read from there is left out of the saved trace.
//!
//! A name alone proves nothing, since a log may have been rotated or rewritten. So the line must
//! still hold an event with the same time. If the event has no time, its message must be the same.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::{OnceLock, RwLock};

use hashbrown::{HashMap, HashSet};

use super::request::Request;
use super::trace::Trace;
use crate::trace::{Event, Tag};
use crate::{Error, Result};

/// An event of a saved trace, with the place that it says it came from.
pub(super) struct SavedEvent<'e> {
    pub file: &'e str,
    pub file_line: u64,
    pub time: Option<i64>,
    pub message: &'e str,
}

/// The events of the inputs that saved traces name, found when first asked for.
pub(super) struct Originals {
    index_by_path: OnceLock<HashMap<PathBuf, usize>>,
    inputs: Vec<KnownOfInput>,
}

#[derive(Default)]
struct KnownOfInput {
    /// If the input is a saved trace: the index of the input that each file name in it means.
    originals: RwLock<HashMap<String, Option<usize>>>,
    /// If a saved trace names the input: the fingerprints of its events, or why they cannot be read.
    fingerprints: OnceLock<Result<HashSet<u64>, String>>,
}

impl Originals {
    pub fn new(input_count: usize) -> Self {
        Self {
            index_by_path: OnceLock::new(),
            inputs: (0..input_count).map(|_| KnownOfInput::default()).collect(),
        }
    }

    /// Whether an event of the saved trace with this index is also read from where it came from.
    pub fn contains(&self, trace: &Trace, saved_index: usize, event: &SavedEvent) -> Result<bool> {
        let Some(original) = self.original_input(trace, saved_index, event.file) else {
            return Ok(false);
        };
        let fingerprints = self.inputs[original]
            .fingerprints
            .get_or_init(|| read_fingerprints(trace, original).map_err(|error| error.to_string()));
        let fingerprints = fingerprints.as_ref().map_err(Error::request)?;
        Ok(fingerprints.contains(&fingerprint(event.file_line, event.time, event.message)))
    }

    /// The index of the input that a saved trace means by a file name.
    fn original_input(&self, trace: &Trace, saved_index: usize, file: &str) -> Option<usize> {
        let cache = &self.inputs[saved_index].originals;
        if let Some(known) = cache.read().expect("no holder panics").get(file) {
            return *known;
        }
        let original = self.find_original_input(trace, saved_index, Path::new(file));
        let mut cache = cache.write().expect("no holder panics");
        cache.insert(file.to_owned(), original);
        original
    }

    /// The name is relative to wherever the trace was saved from, and its folder may since have moved.
    /// So each suffix of the path (`a/b.log`, then `b.log`) is tried in each folder above the saved trace.
    fn find_original_input(&self, trace: &Trace, saved_index: usize, file: &Path) -> Option<usize> {
        let index_by_path = self.index_by_path.get_or_init(|| index_by_path(trace));
        let saved_path = absolute(&trace.files()[saved_index]);
        let components: Vec<_> = file.components().collect();
        for first in 0..components.len() {
            let suffix: PathBuf = components[first..].iter().collect();
            for folder in saved_path.ancestors().skip(1) {
                if let Some(&index) = index_by_path.get(&folder.join(&suffix))
                    && index != saved_index
                {
                    return Some(index);
                }
            }
        }
        None
    }
}

fn absolute(name: &str) -> PathBuf {
    std::path::absolute(name).unwrap_or_default()
}

fn index_by_path(trace: &Trace) -> HashMap<PathBuf, usize> {
    let names = trace.files().iter().enumerate();
    names.map(|(index, name)| (absolute(name), index)).collect()
}

/// A hash of an event's line and time. The message counts only if the event has no time.
fn fingerprint(file_line: u64, time: Option<i64>, message: &str) -> u64 {
    let message = if time.is_some() { "" } else { message };
    foldhash::quality::FixedState::default().hash_one((file_line, time, message))
}

fn read_fingerprints(trace: &Trace, index: usize) -> Result<HashSet<u64>> {
    let request = Request::tags([Tag::MESSAGE])
        .unfiltered()
        .side_pass_over_input(index)
        .with_copies();
    let add = |fingerprints: &mut Vec<u64>, event: &Event| {
        let message = event.get(Tag::MESSAGE);
        fingerprints.push(fingerprint(event.file_line, event.time, message));
        Ok(())
    };
    let parts = trace.scan(&request, Vec::new, add)?;
    Ok(parts.into_iter().flatten().collect())
}
