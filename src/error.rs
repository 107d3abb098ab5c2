//! The library's one error type. A message says what failed, where, and what to do.

use std::fmt::Display;
use std::io;
use std::path::Path;

/// The result of anything in the library that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the library could not do what was asked.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read or written.
    #[error("{path}: {cause}")]
    Io {
        /// The file.
        path: String,
        /// What the system said.
        cause: io::Error,
    },
    /// The result could not be written.
    #[error("cannot write the result: {0}")]
    Write(#[from] io::Error),
    /// A file holds something wrong.
    #[error("{place}: {problem}")]
    Input {
        /// The file, with the line if there is one.
        place: String,
        /// What is wrong there.
        problem: String,
    },
    /// A selector does not parse.
    #[error("selector `{text}`: {problem}")]
    Selector {
        /// The selector as it was typed.
        text: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The request is invalid, or cannot be applied to this trace.
    #[error("{0}")]
    Request(String),
    /// Polars refused a query or a file.
    #[error("{0}")]
    Polars(#[from] polars::error::PolarsError),
}

impl Error {
    /// A failure to write or read a temporary file, as when its disk is full.
    pub fn in_temporary_file(cause: io::Error) -> Self {
        let path = format!(
            "a temporary file in {} (set by TMPDIR)",
            std::env::temp_dir().display()
        );
        Self::Io { path, cause }
    }

    /// For `map_err`: names the file in an error of the system.
    pub fn io(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io {
            path: path.as_ref().display().to_string(),
            cause,
        }
    }

    /// Something is wrong with a file as a whole.
    pub fn in_file(file: impl Display, problem: impl Display) -> Self {
        Self::Input {
            place: file.to_string(),
            problem: problem.to_string(),
        }
    }

    /// Something is wrong at one line of a file.
    pub fn at(file: impl Display, line: u64, problem: impl Display) -> Self {
        Self::in_file(format_args!("{file}:{line}"), problem)
    }

    /// The request cannot be met.
    pub fn request(problem: impl Display) -> Self {
        Self::Request(problem.to_string())
    }
}
