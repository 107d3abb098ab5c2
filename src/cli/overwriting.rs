//! What must hold before a command writes a file: it replaces none of the command's inputs, and an
//! interrupt leaves no half of it behind.

use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::{Result, ensure};

use crate::ingest::Trace;
use crate::output::destination;

/// What a shell reports for a program that Ctrl-C ended: 128 plus the number of `SIGINT`.
const EXIT_INTERRUPTED: i32 = 130;

/// The traces to protect, for a command that has none open.
pub(super) const NO_TRACES: &[&Trace] = &[];
/// The other files to protect, for a command that reads only traces.
pub(super) const NO_OTHER_INPUTS: [&PathBuf; 0] = [];

/// Fails if a file to be written is one that the command reads: a trace's, or one of `others`.
pub fn require_not_input<'p>(
    path: &Path,
    traces: &[&Trace],
    others: impl IntoIterator<Item = &'p PathBuf>,
) -> Result<()> {
    let is_input = traces.iter().any(|trace| is_read_by(path, trace))
        || others.into_iter().any(|other| is_or_holds(path, other));
    ensure!(
        !is_input,
        "{}: the output is also an input; name another file",
        path.display()
    );
    clean_up_on_interrupt();
    Ok(())
}

/// Whether a path is a file that a trace needs, or a folder with any of the trace's files.
fn is_read_by(path: &Path, trace: &Trace) -> bool {
    if trace.needs_file(path) {
        return true;
    }
    let mut files = trace.files().iter().map(Path::new);
    path.is_dir() && files.any(|file| is_or_holds(path, file))
}

/// Whether `path` is `file` itself, or a folder that contains `file`.
fn is_or_holds(path: &Path, file: &Path) -> bool {
    match (path.canonicalize(), file.canonicalize()) {
        (Ok(path), Ok(file)) => file.starts_with(path),
        _ => false,
    }
}

fn clean_up_on_interrupt() {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| {
        // This fails only if the command has a handler of its own, which then stays.
        _ = ctrlc::set_handler(|| destination::abandon(EXIT_INTERRUPTED));
    });
}
