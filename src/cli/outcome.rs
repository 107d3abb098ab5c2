//! How a command came out, and the exit code that says so. The codes are those of `grep`.

use std::error::Error;
use std::io;
use std::process::ExitCode;

use anyhow::Result;

use super::console;

const EXIT_NEGATIVE: u8 = 1;
const EXIT_ERROR: u8 = 2;

/// How a command that ran to its end came out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// All is well.
    Success,
    /// Nothing matched, or a check failed.
    Negative,
}

impl Outcome {
    /// Success if something holds.
    pub fn of(holds: bool) -> Self {
        if holds { Self::Success } else { Self::Negative }
    }
}

/// Says what went wrong, if anything did, and gives the exit code. A closed pipe is success.
pub fn exit_code(result: Result<Outcome>) -> ExitCode {
    console::hide_progress();
    match result {
        Ok(Outcome::Success) => ExitCode::SUCCESS,
        Ok(Outcome::Negative) => ExitCode::from(EXIT_NEGATIVE),
        Err(error) if error.chain().any(is_closed_pipe) => ExitCode::SUCCESS,
        Err(error) => {
            console::error(error);
            ExitCode::from(EXIT_ERROR)
        }
    }
}

fn is_closed_pipe(cause: &(dyn Error + 'static)) -> bool {
    let io_error = cause.downcast_ref::<io::Error>();
    io_error.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
