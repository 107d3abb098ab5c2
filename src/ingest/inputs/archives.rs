//! Replaces each archive in a list of inputs by its members. The `containers` layer does the
//! unpacking, and this decides which files are tried as archives.

use std::io;

use super::input::{Access, Input};
use super::names;
use crate::ingest::containers::{OpenInput, Unpacker};
use crate::{Error, Result};

/// How many archives may lie one inside the other. An archive can contain itself, so there is a limit.
const MAX_NESTING: usize = 3;

/// The inputs, with the members of each archive in its place.
pub(super) fn unpack_all(inputs: Vec<Input>) -> Result<Vec<Input>> {
    let mut unpacker = Unpacker::default();
    let mut unpacked = Vec::with_capacity(inputs.len());
    let depth = 0;
    for input in inputs {
        add_unpacked(input, depth, &mut unpacker, &mut unpacked)?;
    }
    Ok(unpacked)
}

/// Adds an input to the list or, if it is an archive, its members.
fn add_unpacked(
    input: Input,
    depth: usize,
    unpacker: &mut Unpacker,
    unpacked: &mut Vec<Input>,
) -> Result<()> {
    if !is_archive(&input) {
        unpacked.push(input);
        return Ok(());
    }
    if depth == MAX_NESTING {
        let problem = format!("archives lie more than {MAX_NESTING} deep in each other");
        return Err(Error::in_file(&input.name, problem));
    }
    for member in members(&input, unpacker).map_err(Error::io(&input.name))? {
        add_unpacked(member, depth + 1, unpacker, unpacked)?;
    }
    Ok(())
}

/// The members of an archive. An empty archive gives one unreadable input under its own name, so
/// that the report says why nothing was read from it.
fn members(archive: &Input, unpacker: &mut Unpacker) -> io::Result<Vec<Input>> {
    let open_input = OpenInput::open_bytes(archive.open(Access::Consume)?)?;
    let mut members = Vec::new();
    for member in unpacker.unpack(open_input, names::reason_to_pass_over)? {
        members.push(archive.member(member));
    }
    if members.is_empty() {
        let reason = "the archive has no files".into();
        members.push(Input::unreadable(archive.name.clone(), reason));
    }
    members.sort_by_cached_key(|member| names::rotation_order(&member.name));
    Ok(members)
}

fn is_archive(input: &Input) -> bool {
    // A spreadsheet is a zip archive too, and its name says that it is not to be read.
    if input.reason_to_pass_over.is_some() || names::reason_to_pass_over(&input.name).is_some() {
        return false;
    }
    // A folder may hold thousands of logs, so a file in it that is named like a log is not opened.
    if !input.is_named && names::is_log_or_data(&input.name) {
        return false;
    }
    // A file that cannot be opened counts as no archive. The error is reported when it is read.
    let open_input = input.open(Access::Peek).and_then(OpenInput::open_bytes);
    open_input.is_ok_and(|open_input| open_input.is_archive())
}
