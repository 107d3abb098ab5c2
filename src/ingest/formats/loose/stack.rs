//! What the lines of stack traces look like, in the common languages. Unless a function says
//! otherwise, it takes a line without its indentation.

/// How Python starts a stack trace.
pub(in crate::ingest) const TRACEBACK: &str = "Traceback (most recent call";

/// How many columns a tab counts for.
const TAB_WIDTH: usize = 4;

/// What joins the traces of an error and of its cause.
const CAUSE_STARTS: &[&str] = &[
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

/// How many columns a line is indented.
pub(in crate::ingest) fn indent(line: &str) -> usize {
    let mut columns = 0;
    for byte in line.bytes() {
        match byte {
            b' ' => columns += 1,
            b'\t' => columns += TAB_WIDTH,
            _ => break,
        }
    }
    columns
}

/// Whether a whole line is indented. A single space may be only padding.
pub(super) fn is_indented(line: &str) -> bool {
    indent(line) > 1
}

pub(super) fn first_word(text: &str) -> &str {
    text.split(' ').next().unwrap_or("")
}

/// The class in `a.b.ValueError`, `ValueError: text` or `Error [CODE]: text`.
pub(super) fn class_at_start(text: &str) -> Option<&str> {
    let is_of_class = |byte: &u8| byte.is_ascii_alphanumeric() || b"._$".contains(byte);
    let length = text.bytes().take_while(is_of_class).count();
    let (class, rest) = text.split_at(length);
    // .NET may put an error code after the class, as in `SqlException (0x80131904): text`.
    let stands_alone = rest.is_empty()
        || rest.starts_with(':')
        || rest.starts_with(" [")
        || rest.starts_with(" (0x");
    if !stands_alone {
        return None;
    }
    let simple_name = class.rsplit('.').next()?;
    if simple_name.starts_with(char::is_uppercase) {
        Some(class)
    } else {
        None
    }
}

/// Whether a text starts as the last line of a traceback does, with any class.
pub(in crate::ingest) fn starts_with_class(text: &str) -> bool {
    class_at_start(text).is_some()
}

/// Whether a text is a frame of Java, .NET or Node.
pub(in crate::ingest) fn is_call(text: &str) -> bool {
    let Some(place) = text.strip_prefix("at ") else {
        return stands_for_omitted_frames(text);
    };
    // Node writes `at Shop.pay [as handle] (…)`.
    if place.contains(" [as ") {
        return true;
    }
    let function = place.split('(').next().unwrap_or("").trim_end();
    let name = function
        .trim_start_matches("async ")
        .trim_start_matches("new ");
    if name.contains(' ') {
        return false;
    }
    let is_path_and_line =
        place.contains('/') && place.contains(':') && place.ends_with(|c: char| c.is_ascii_digit());
    place.contains('(') || is_path_and_line
}

/// Whether a text is like Java's `... 12 more`.
fn stands_for_omitted_frames(text: &str) -> bool {
    text.starts_with("... ") && (text.ends_with(" more") || text.ends_with(" omitted"))
}

/// Whether a text is the first line of a Python frame. The frame's code is on the next line.
pub(super) fn is_python_place(text: &str) -> bool {
    text.starts_with("File \"")
}

/// Whether a text is the place of a Python frame, or the marks under its code.
pub(in crate::ingest) fn is_python_frame(text: &str) -> bool {
    is_python_place(text) || is_underlining(text)
}

fn is_underlining(text: &str) -> bool {
    text.contains('^') && text.bytes().all(|byte| matches!(byte, b'^' | b'~'))
}

fn is_ruby_frame(text: &str) -> bool {
    text.starts_with("from ") && text.contains(".rb:")
}

/// Whether a text is a frame that no other output looks like.
pub(in crate::ingest) fn is_frame(text: &str) -> bool {
    is_call(text) || is_python_frame(text) || is_ruby_frame(text)
}

/// Whether a text leads from the stack trace of an error to the trace of its cause.
pub(in crate::ingest) fn introduces_cause(text: &str) -> bool {
    CAUSE_STARTS.iter().any(|start| text.starts_with(start))
}

/// Whether a text can be part of a stack trace that has begun.
pub(super) fn may_be_in_trace(text: &str) -> bool {
    let word = first_word(text);
    let is_go_call = text.ends_with(')') && word.contains('(') && word.contains('.');
    let is_go_place = word.starts_with('/') && word.contains(".go:");
    is_go_call
        || is_go_place
        || is_frame_number(word)
        || TRACE_STARTS.iter().any(|start| text.starts_with(start))
}

/// Whether a word is like the `#3` of PHP and C, or the `3:` of Rust.
fn is_frame_number(word: &str) -> bool {
    let number = word.trim_start_matches('#').trim_end_matches(':');
    let is_marked = word.starts_with('#') || word.ends_with(':');
    is_marked && number.parse::<u16>().is_ok()
}

/// Whether a text ends in a way that calls for more lines.
pub(in crate::ingest) fn opens_block(text: &str) -> bool {
    text.ends_with([':', '{', '[', '('])
}

/// The line of a whole stack trace that says what went wrong. Python has it below the frames.
pub(super) fn summary_line(trace: &str) -> &str {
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
    fn a_sentence_is_no_frame() {
        assert!(is_frame("at a.B.c(B.java:1)"));
        assert!(is_frame("at async run (/app/a.js:1:2)"));
        assert!(is_frame("at /app/a.js:1:2"));
        assert!(!is_frame("at least one (1) is needed"));
    }

    #[test]
    fn lines_that_count_only_inside_a_trace() {
        for text in [
            "main.pay(0x1)",
            "/app/main.go:12 +0x1d",
            "#3 {main}",
            "3: shop::pay",
        ] {
            assert!(may_be_in_trace(text), "{text}");
            assert!(!is_frame(text), "{text}");
        }
        assert!(!may_be_in_trace("3 apples"));
    }

    #[test]
    fn python_says_last_what_went_wrong() {
        let traceback = "Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 7";
        assert_eq!(summary_line(traceback), "KeyError: 7");
        assert_eq!(
            summary_line("a.Fault: no\n\tat a.B.c(B.java:1)"),
            "a.Fault: no"
        );
    }
}
