//! Recognises the first line of a crash, or of an exception that a logger printed, in the common
//! languages. Such a line is an error though it names no level.

use super::stack::{self, TRACEBACK};
use crate::trace::Level;

/// How a runtime starts to say that the program is dying.
const CRASH_STARTS: &[&str] = &[
    "panic: ",
    "fatal error: ",
    "Exception in thread ",
    "Exception in Thread ",
    "Unhandled exception",
    "Unhandled Exception",
    "Uncaught ",
    "PHP Fatal error",
    "PHP Parse error",
    "Fatal error",
    "Fatal Python error",
    "Segmentation fault",
    "SIGSEGV",
    "SIGABRT",
    "terminate called ",
    "Killed: ",
    "# A fatal error has been detected",
    "Kernel pid terminated",
];

/// What shows a crash further into a line that starts with a thread, a script or a process.
const CRASH_MARKS: &[&str] = &[
    "' panicked at ",
    ") panicked at ",
    "UnhandledPromiseRejection",
    "(core dumped)",
    "==ERROR: ",
    "http: panic serving ",
];

/// How many bytes of a line are searched for [`CRASH_MARKS`]. This leaves room for a long path.
const CRASH_MARK_REACH: usize = 160;

/// How the names of exception classes end.
const EXCEPTION_SUFFIXES: [&str; 3] = ["Error", "Exception", "Throwable"];

/// Nearly every crash has one of these texts or the word `error`, so a search for them finds it.
/// `xception` matches both `Exception` and `exception`.
pub(in crate::ingest) const ERROR_CUES: &[(Level, &str)] = &[
    (Level::Error, "xception"),
    (Level::Error, "panic"),
    (Level::Error, "Traceback"),
    (Level::Error, "Segmentation"),
    (Level::Error, "terminate called"),
    (Level::Error, "core dumped"),
    (Level::Error, "Killed"),
];

/// The first line of a crash, or of an exception that a logger printed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::ingest) enum Crash {
    /// Nothing caught it, so it belongs to no record before it.
    Uncaught,
    /// A Python traceback, which looks the same whether or not the exception was caught.
    Traceback,
    /// An exception's class and message. A class with a package before it is Java's or .NET's.
    Exception { has_package: bool },
}

impl Crash {
    pub fn of(line: &str) -> Option<Self> {
        if starts_traceback(line) {
            return Some(Self::Traceback);
        }
        if line.starts_with([' ', '\t']) {
            return None;
        }
        if is_uncaught(line) {
            return Some(Self::Uncaught);
        }
        // Elixir writes `** (KeyError) …`.
        if line.starts_with("** (") {
            return Some(Self::Exception { has_package: false });
        }
        let class = stack::class_at_start(line)?;
        let is_exception = EXCEPTION_SUFFIXES
            .iter()
            .any(|suffix| class.ends_with(suffix));
        if !is_exception {
            return None;
        }
        Some(Self::Exception {
            has_package: class.contains('.'),
        })
    }
}

/// Whether a line starts a crash, or an exception's stack trace.
pub(in crate::ingest) fn is_crash(line: &str) -> bool {
    Crash::of(line).is_some()
}

fn starts_traceback(line: &str) -> bool {
    // Python draws a frame around a group of exceptions.
    let unframed = line.trim_start_matches([' ', '+']);
    line.starts_with(TRACEBACK) || unframed.starts_with("Exception Group Traceback")
}

fn is_uncaught(line: &str) -> bool {
    let head = &line[..line.floor_char_boundary(CRASH_MARK_REACH)];
    line == "Killed"
        || CRASH_STARTS.iter().any(|start| line.starts_with(start))
        || is_ruby_crash(line)
        || CRASH_MARKS.iter().any(|mark| head.contains(mark))
}

/// Whether a line is like `app.rb:3:in 'run': no luck (RuntimeError)`.
fn is_ruby_crash(line: &str) -> bool {
    if !line.ends_with(')') {
        return false;
    }
    let place = stack::first_word(line);
    place.contains(".rb:") && place.ends_with(":in")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crashes_of_several_languages() {
        for line in [
            "panic: close of closed channel",
            "thread 'main' panicked at src/main.rs:4:5:",
            "Exception in thread \"main\" java.lang.IllegalStateException",
            "job.rb:7:in 'Integer#/': divided by 0 (ZeroDivisionError)",
            "run.sh: line 3:    12 Aborted                 (core dumped) ./mill",
        ] {
            assert_eq!(Crash::of(line), Some(Crash::Uncaught), "{line}");
        }
        assert_eq!(
            Crash::of("TypeError [E_ARG]: no path"),
            Some(Crash::Exception { has_package: false })
        );
        assert_eq!(Crash::of("Error rates are low"), None);
    }
}
