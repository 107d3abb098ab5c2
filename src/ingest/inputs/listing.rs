//! From the paths that a user names to a list of files. A folder or an archive is replaced by its
//! files. The list's order decides the order of events with equal times, so it must not depend on
//! the file system.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use hashbrown::HashSet;
use walkdir::{DirEntry, WalkDir};

use super::input::Input;
use super::{archives, names, runs};
use crate::ingest::options::{Options, Shift};
use crate::{Error, Result};

/// The files under some paths, each once.
pub(in crate::ingest) fn list(paths: &[PathBuf], options: &Options) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    for path in paths {
        inputs.extend(inputs_at(path, options)?);
    }
    remove_repeated_files(&mut inputs);
    if !options.live {
        inputs = archives::unpack_all(inputs)?;
    }
    for shift in &options.shifts {
        apply_shift(shift, &mut inputs)?;
    }
    runs::name_runs(&mut inputs, &options.run_by);
    Ok(inputs)
}

fn remove_repeated_files(inputs: &mut Vec<Input>) {
    let mut seen = HashSet::new();
    inputs.retain(|input| match input.file_id {
        Some(id) => seen.insert(id),
        None => true,
    });
}

fn inputs_at(path: &Path, options: &Options) -> Result<Vec<Input>> {
    let name = path.display().to_string();
    if name == "-" {
        return Ok(vec![pipe("stdin", Box::new(io::stdin()), options)?]);
    }
    let metadata = fs::metadata(path).map_err(Error::io(path))?;
    if metadata.is_dir() {
        return inputs_in_folder(path);
    }
    if metadata.is_file() {
        let mut input = Input::file(name, path.into(), &metadata);
        input.is_named = true;
        return Ok(vec![input]);
    }
    let reader = File::open(path).map_err(Error::io(path))?;
    Ok(vec![pipe(&name, Box::new(reader), options)?])
}

fn pipe(name: &str, reader: Box<dyn Read + Send>, options: &Options) -> Result<Input> {
    if options.live {
        Ok(Input::live_pipe(name, reader))
    } else {
        Input::pipe(name, reader)
    }
}

fn inputs_in_folder(folder: &Path) -> Result<Vec<Input>> {
    let entries = WalkDir::new(folder).follow_links(true).into_iter();
    let mut inputs = Vec::new();
    for entry in entries.filter_entry(|entry| !is_hidden(entry)) {
        match entry.and_then(input_of_entry) {
            Ok(Some(input)) => inputs.push(input),
            Ok(None) => {}
            Err(error) => inputs.push(unreadable_entry(&error, folder)?),
        }
    }
    if inputs.is_empty() {
        return Err(Error::in_file(folder.display(), "the folder has no files"));
    }
    inputs.sort_by_cached_key(|input| names::rotation_order(&input.name));
    Ok(inputs)
}

/// The folder that the user named is read even if its name starts with a dot.
fn is_hidden(entry: &DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
}

/// A folder gives no input of its own.
fn input_of_entry(entry: DirEntry) -> walkdir::Result<Option<Input>> {
    let metadata = entry.metadata()?;
    if metadata.is_dir() {
        return Ok(None);
    }
    let name = name_of(entry.path());
    if !metadata.is_file() {
        return Ok(Some(Input::unreadable(name, "not a regular file".into())));
    }
    let mut input = Input::file(name, entry.into_path(), &metadata);
    input.reason_to_pass_over = names::reason_to_pass_over(&input.name).map(str::to_owned);
    Ok(Some(input))
}

/// The input for a folder's entry that cannot be read, which is passed over. Fails if the folder
/// itself cannot be read, or if its links form a loop.
fn unreadable_entry(error: &walkdir::Error, folder: &Path) -> Result<Input> {
    let name = name_of(error.path().unwrap_or(folder));
    if let Some(ancestor) = error.loop_ancestor() {
        let ancestor = ancestor.display();
        let problem = format!("a link leads back to {ancestor}, so the folder has no end");
        return Err(Error::in_file(name, problem));
    }
    let reason = match error.io_error() {
        Some(cause) if cause.kind() == io::ErrorKind::NotFound => {
            "a link that leads nowhere".into()
        }
        Some(cause) => cause.to_string(),
        None => error.to_string(),
    };
    let is_folder_itself = error.depth() == 0;
    if is_folder_itself {
        return Err(Error::in_file(name, reason));
    }
    Ok(Input::unreadable(name, reason))
}

/// A path as it is shown, without a leading `./`.
fn name_of(path: &Path) -> String {
    path.strip_prefix(".").unwrap_or(path).display().to_string()
}

fn apply_shift(shift: &Shift, inputs: &mut [Input]) -> Result<()> {
    let mut is_used = false;
    for input in inputs {
        if shift.covers(&input.name) {
            input.shift += shift.nanos;
            is_used = true;
        }
    }
    if !is_used {
        let problem = format!("--shift: no input file matches `{}`", shift.glob());
        return Err(Error::request(problem));
    }
    Ok(())
}
