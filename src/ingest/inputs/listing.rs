//! From the paths that a user names to a list of files. A folder and an archive each stand for theirs.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use hashbrown::HashSet;
use walkdir::WalkDir;

use super::{Input, Origin, names, runs};
use crate::ingest::containers::{Member, Stream, Unpacker};
use crate::ingest::{Options, RunBy};
use crate::{Error, Result};

/// How many archives may lie one inside the other.
const MAX_NESTING: usize = 3;

/// The files under some paths, each once.
pub(in crate::ingest) fn list(paths: &[PathBuf], options: &Options) -> Result<Vec<Input>> {
    let mut files = Vec::new();
    for path in paths {
        files.extend(under(path, options.live)?);
    }
    let mut seen = HashSet::new();
    files.retain(|file| file.identity.is_none_or(|identity| seen.insert(identity)));

    let mut inputs = Vec::with_capacity(files.len());
    let mut unpacker = Unpacker::default();
    for file in files {
        if options.live {
            inputs.push(file);
        } else {
            add_unpacked(file, 0, &mut unpacker, &mut inputs)?;
        }
    }
    apply_shifts(&mut inputs, options)?;
    if matches!(options.run_by, RunBy::Dir | RunBy::File) {
        runs::name_runs(&mut inputs, options.run_by == RunBy::Dir);
    }
    Ok(inputs)
}

fn under(path: &Path, is_live: bool) -> Result<Vec<Input>> {
    let name = path.display().to_string();
    if name == "-" {
        return Ok(vec![Input::pipe("stdin", Box::new(io::stdin()), is_live)?]);
    }
    let metadata = fs::metadata(path).map_err(Error::io(path))?;
    if metadata.is_dir() {
        return in_folder(path);
    }
    if metadata.is_file() {
        return Ok(vec![Input {
            is_named: true,
            ..Input::file(name, path.into(), &metadata)
        }]);
    }
    let pipe = File::open(path).map_err(Error::io(path))?;
    Ok(vec![Input::pipe(&name, Box::new(pipe), is_live)?])
}

fn in_folder(folder: &Path) -> Result<Vec<Input>> {
    let name_of = |path: &Path| path.strip_prefix(".").unwrap_or(path).display().to_string();
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut inputs = Vec::new();
    for entry in WalkDir::new(folder)
        .follow_links(true)
        .into_iter()
        .filter_entry(is_visible)
    {
        match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
            Ok((metadata, _)) if metadata.is_dir() => {}
            Ok((metadata, path)) if metadata.is_file() => {
                let mut input = Input::file(name_of(&path), path, &metadata);
                input.unwanted = names::reason_to_pass_over(&input.name).map(str::to_owned);
                inputs.push(input);
            }
            Ok((_, path)) => inputs.push(Input::unreadable(
                name_of(&path),
                "not a regular file".into(),
            )),
            Err(error) => {
                let name = name_of(error.path().unwrap_or(folder));
                let reason = reason_for(&error);
                if error.depth() == 0 || error.loop_ancestor().is_some() {
                    return Err(Error::in_file(name, reason));
                }
                inputs.push(Input::unreadable(name, reason));
            }
        }
    }
    if inputs.is_empty() {
        return Err(Error::in_file(folder.display(), "the folder has no files"));
    }
    inputs.sort_by_cached_key(|input| names::rotation_order(&input.name));
    Ok(inputs)
}

fn reason_for(error: &walkdir::Error) -> String {
    if let Some(ancestor) = error.loop_ancestor() {
        return format!(
            "a link leads back to {}, so the folder has no end",
            ancestor.display()
        );
    }
    match error.io_error() {
        Some(cause) if cause.kind() == io::ErrorKind::NotFound => {
            "a link that leads nowhere".into()
        }
        Some(cause) => cause.to_string(),
        None => error.to_string(),
    }
}

/// Adds an input to the list or, if it is an archive, its members.
fn add_unpacked(
    input: Input,
    depth: usize,
    unpacker: &mut Unpacker,
    inputs: &mut Vec<Input>,
) -> Result<()> {
    if !is_archive(&input) {
        inputs.push(input);
        return Ok(());
    }
    if depth == MAX_NESTING {
        return Err(Error::in_file(
            &input.name,
            format_args!("archives lie more than {MAX_NESTING} deep in each other"),
        ));
    }
    let unpack = |raw| unpacker.unpack(Stream::unpacked(raw)?, names::reason_to_pass_over);
    let members = input
        .open(false)
        .and_then(unpack)
        .map_err(Error::io(&input.name))?;
    let mut members: Vec<Input> = members
        .into_iter()
        .map(|member| member_of(&input, member))
        .collect();
    if members.is_empty() {
        members.push(Input::unreadable(
            input.name.clone(),
            "the archive has no files".into(),
        ));
    }
    members.sort_by_cached_key(|member| names::rotation_order(&member.name));
    for member in members {
        add_unpacked(member, depth + 1, unpacker, inputs)?;
    }
    Ok(())
}

/// A folder may hold thousands of logs, so there only files with other names are opened to see.
/// One that cannot be opened is no archive here, and says why when it is read.
fn is_archive(input: &Input) -> bool {
    if input.unwanted.is_some() || !input.is_named && names::is_single_file(&input.name) {
        return false;
    }
    // A spreadsheet is a zip archive too.
    names::reason_to_pass_over(&input.name).is_none()
        && input
            .open(true)
            .and_then(Stream::unpacked)
            .is_ok_and(|stream| stream.is_archive())
}

fn member_of(archive: &Input, member: Member) -> Input {
    let name = format!("{}/{}", archive.name, member.path);
    let input = match member.content {
        Ok(region) => Input {
            size: region.length,
            ..Input::new(name, Origin::Saved(region))
        },
        Err(reason) => Input::unreadable(name, reason),
    };
    Input {
        modified: member.modified.unwrap_or(archive.modified),
        is_cut: member.is_cut,
        identity: archive.identity,
        is_in_archive: true,
        ..input
    }
}

fn apply_shifts(inputs: &mut [Input], options: &Options) -> Result<()> {
    for shift in &options.shifts {
        let mut is_used = false;
        for input in inputs.iter_mut().filter(|input| shift.covers(&input.name)) {
            input.shift += shift.nanos;
            is_used = true;
        }
        if !is_used {
            return Err(Error::request(format!(
                "--shift: no input file matches `{}`",
                shift.glob()
            )));
        }
    }
    Ok(())
}
