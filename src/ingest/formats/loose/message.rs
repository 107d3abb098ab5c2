//! Adds further lines and stack traces to an event's message. A message's first line stands for it
//! in tables and templates, so that line is made to say what went wrong.

use super::stack;
use crate::ingest::emitter::Emitter;
use crate::trace::Tag;

/// Adds lines to the event's message.
pub(in crate::ingest) fn append_lines(lines: &str, out: &mut Emitter) {
    if lines.is_empty() {
        return;
    }
    let mut message = out.event.get(Tag::MESSAGE).to_owned();
    for line in lines.lines() {
        message.push('\n');
        message.push_str(line);
    }
    set_message(message.trim_ascii(), out);
}

/// Repeats the exception above the traceback that is the event's message, since all tracebacks
/// start alike.
pub(super) fn lead_with_summary(out: &mut Emitter) {
    let trace = out.event.get(Tag::MESSAGE);
    let summary = stack::summary_line(trace);
    if !trace.starts_with(summary) {
        set_message(&format!("{summary}\n{trace}"), out);
    }
}

/// Makes an error's text, which may be a whole stack trace, part of the event's message.
pub(in crate::ingest) fn add_error(error: &str, out: &mut Emitter) {
    let message = out.event.get(Tag::MESSAGE);
    if !message.contains(error) {
        set_message(with_error(message, error).trim_ascii(), out);
    }
}

fn set_message(message: &str, out: &mut Emitter) {
    let message = out.alloc_str(message);
    out.event.set(Tag::MESSAGE, message);
}

/// A message with the summary of an error in its first line, and the rest of the error below it.
fn with_error(message: &str, error: &str) -> String {
    let mut message = message.to_owned();
    let mut rest = error;
    let summary = stack::summary_line(error);
    if !starts_with_frames(error, summary) && !message.contains(summary) {
        add_to_first_line(&mut message, summary);
        rest = error.strip_prefix(summary).unwrap_or(error);
    }
    if !rest.is_empty() {
        message.push('\n');
        message.push_str(rest.trim_start_matches(['\r', '\n']));
    }
    message
}

/// Whether a stack trace starts with a frame, and not with a line that says what went wrong. A
/// frame of Go is recognised only by the path on the line below it.
fn starts_with_frames(trace: &str, summary: &str) -> bool {
    let second_line = trace.lines().nth(1).unwrap_or("");
    let is_go_frame = second_line.starts_with("\t/");
    is_go_frame || stack::is_frame(summary)
}

fn add_to_first_line(message: &mut String, summary: &str) {
    let end = message.find('\n').unwrap_or(message.len());
    if summary.contains(&message[..end]) {
        message.replace_range(..end, summary);
    } else {
        message.insert_str(end, &format!(": {summary}"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRACE: &str = "IOException: no disk\n\tat a.B.c(B.java:1)";

    #[test]
    fn the_summary_joins_the_first_line() {
        assert_eq!(
            with_error("save failed", TRACE),
            format!("save failed: {TRACE}")
        );
    }

    #[test]
    fn a_summary_that_holds_the_first_line_replaces_it() {
        assert_eq!(with_error("no disk", TRACE), TRACE);
    }

    #[test]
    fn bare_frames_go_below() {
        let frames = "main.save\n\t/app/main.go:12";
        assert_eq!(
            with_error("save failed", frames),
            format!("save failed\n{frames}")
        );
    }
}
