//! What the lines of crashes and stack traces look like, in the common languages.

/// How Python starts a stack trace.
pub(in crate::ingest) const TRACEBACK: &str = "Traceback (most recent call";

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

/// The same, where a thread, a script or a process comes first.
const CRASH_MARKS: &[&str] = &[
    "' panicked at ",
    ") panicked at ",
    "UnhandledPromiseRejection",
    "(core dumped)",
    "==ERROR: ",
    "http: panic serving ",
];

/// What joins the traces of an error and of its cause.
const LINKS: &[&str] = &[
    "Caused by",
    "Suppressed: ",
    "During handling of the above",
    "The above exception was",
    "---> ",
];

/// How the lines start that stand between the frames of a trace, or after them.
const TRACE_STARTS: &[&str] = &[
    "goroutine ",
    "created by ",
    "[signal ",
    "exit status ",
    "runtime stack:",
    "panic(",
    "stack backtrace:",
    "note: ",
    "Stack trace:",
    "--- End of ",
    "Node.js v",
    "what():",
    "thrown in ",
];

/// The first line of a crash, or of an exception that a logger printed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Crash {
    /// Nothing caught it, so it belongs to no record before it.
    Uncaught,
    /// Python's, which looks the same whether or not it was caught.
    Traceback,
    /// An exception's class and message. A class with a package before it is Java's or .NET's.
    Exception { has_package: bool },
}

impl Crash {
    pub fn of(line: &str) -> Option<Self> {
        if line.starts_with(TRACEBACK)
            || line
                .trim_start_matches([' ', '+'])
                .starts_with("Exception Group Traceback")
        {
            return Some(Self::Traceback);
        }
        if line.starts_with([' ', '\t']) {
            return None;
        }
        if line == "Killed"
            || CRASH_STARTS.iter().any(|start| line.starts_with(start))
            || is_ruby_crash(line)
        {
            return Some(Self::Uncaught);
        }
        let start = &line[..line.floor_char_boundary(160)];
        if CRASH_MARKS.iter().any(|mark| start.contains(mark)) {
            return Some(Self::Uncaught);
        }
        // Elixir's `** (KeyError) …`.
        if line.starts_with("** (") {
            return Some(Self::Exception { has_package: false });
        }
        let class = class_at_start(line)?;
        let is_exception = ["Error", "Exception", "Throwable"]
            .iter()
            .any(|end| class.ends_with(end));
        is_exception.then_some(Self::Exception {
            has_package: class.contains('.'),
        })
    }
}

/// `app.rb:3:in 'run': no luck (RuntimeError)`
fn is_ruby_crash(line: &str) -> bool {
    line.ends_with(')')
        && line
            .split(' ')
            .next()
            .is_some_and(|place| place.contains(".rb:") && place.ends_with(":in"))
}

/// The class in `a.b.ValueError`, `ValueError: text` or `Error [CODE]: text`.
fn class_at_start(text: &str) -> Option<&str> {
    let length = text
        .bytes()
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"._$".contains(byte))
        .count();
    let (class, rest) = text.split_at(length);
    let is_ended = rest.is_empty()
        || rest.starts_with(':')
        || rest.starts_with(" [")
        || rest.starts_with(" (0x");
    (is_ended && class.rsplit('.').next()?.starts_with(char::is_uppercase)).then_some(class)
}

/// Whether a text starts as the last line of a traceback does, with any class.
pub(in crate::ingest) fn starts_with_class(text: &str) -> bool {
    class_at_start(text).is_some()
}

/// How many columns a line is indented.
pub(in crate::ingest) fn indent(line: &str) -> usize {
    let width = |byte: u8| match byte {
        b' ' => Some(1),
        b'\t' => Some(4),
        _ => None,
    };
    line.bytes().map_while(width).sum()
}

/// Whether a text, without its indentation, is a frame of Java, .NET or Node.
pub(in crate::ingest) fn is_call(text: &str) -> bool {
    let Some(place) = text.strip_prefix("at ") else {
        return text.starts_with("... ") && (text.ends_with(" more") || text.ends_with(" omitted"));
    };
    let function = place.split('(').next().unwrap_or("").trim_end();
    let is_one_name = !function
        .trim_start_matches("async ")
        .trim_start_matches("new ")
        .contains(' ');
    let has_line =
        place.ends_with(|c: char| c.is_ascii_digit()) && place.contains(':') && place.contains('/');
    place.contains(" [as ") || is_one_name && (place.contains('(') || has_line)
}

/// Whether a text, without its indentation, names a frame of Python.
pub(in crate::ingest) fn is_python_frame(text: &str) -> bool {
    text.starts_with("File \"") || is_underlining(text)
}

pub(super) fn is_underlining(text: &str) -> bool {
    text.contains('^') && text.bytes().all(|byte| matches!(byte, b'^' | b'~'))
}

/// Whether a text, without its indentation, is a frame that no other output looks like.
pub(in crate::ingest) fn is_frame(text: &str) -> bool {
    is_call(text) || is_python_frame(text) || text.starts_with("from ") && text.contains(".rb:")
}

/// Whether a text leads from one stack trace to that of its cause.
pub(in crate::ingest) fn is_link(text: &str) -> bool {
    LINKS.iter().any(|link| text.starts_with(link))
}

/// Whether a text, without its indentation, can be part of a stack trace that has begun.
pub(super) fn may_be_in_trace(text: &str) -> bool {
    let first_word = text.split(' ').next().unwrap_or("");
    let is_go_call = text.ends_with(')') && first_word.contains('(') && first_word.contains('.');
    let is_go_place = first_word.starts_with('/') && first_word.contains(".go:");
    let is_numbered = first_word
        .trim_start_matches('#')
        .trim_end_matches(':')
        .parse::<u16>()
        .is_ok()
        && (first_word.starts_with('#') || first_word.ends_with(':'));
    is_go_call
        || is_go_place
        || is_numbered
        || TRACE_STARTS.iter().any(|start| text.starts_with(start))
}

/// Whether a text ends in a way that calls for more lines.
pub(in crate::ingest) fn opens_block(text: &str) -> bool {
    text.ends_with([':', '{', '[', '('])
}

/// The line of a stack trace that says what went wrong. Python has it below the frames.
pub(super) fn gist(trace: &str) -> &str {
    let mut lines = trace.lines();
    let first = lines.next().unwrap_or("");
    if !first.starts_with(TRACEBACK) {
        return first;
    }
    lines.rfind(|line| starts_with_class(line)).unwrap_or(first)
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

    #[test]
    fn a_sentence_is_no_frame() {
        assert!(
            is_frame("at a.B.c(B.java:1)")
                && is_frame("at async run (/app/a.js:1:2)")
                && is_frame("at /app/a.js:1:2")
        );
        assert!(!is_frame("at least one (1) is needed"));
    }
}
