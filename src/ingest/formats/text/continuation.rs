//! Whether a line that has a header of its own still continues the record before it, as the lines of
//! a stack trace do when a logger or syslog prefixes each. Only the two lines decide, so that any
//! part of a file can be read alone.

use super::header::Header;
use super::style::{Clocking, Style};

/// A line with its header.
pub(super) type Line<'h, 'a> = (&'a str, &'h Header<'a>);

const OPENINGS: [&str; 5] = [
    "Traceback (most recent call",
    "Caused by: ",
    "Suppressed: ",
    "During handling of the above",
    "The above exception was",
];

/// A line's message, and how far it is indented. Syslog writes a tab as `#011`.
fn body<'a>((line, header): Line<'_, 'a>) -> (&'a str, usize) {
    let rest = &line[header.end..];
    let text = rest.trim_ascii_start().trim_start_matches("#011");
    (text, rest[..rest.len() - text.len()].bytes().map(|byte| if byte == b'\t' { 4 } else { 1 }).sum())
}

fn is_java_frame(text: &str) -> bool {
    text.strip_prefix("at ").is_some_and(|place| place.contains('(') || place.contains(".js:"))
        || text.starts_with("... ") && text.contains(" more")
}

fn is_python_frame(text: &str) -> bool {
    text.starts_with("File \"") || !text.is_empty() && text.bytes().all(|byte| matches!(byte, b'^' | b'~'))
}

/// Whether a text starts like `a.b.ValueError: ...`.
fn names_exception(text: &str) -> bool {
    let name = text.split(':').next().unwrap_or("");
    let last = name.rsplit('.').next().unwrap_or("");
    last.starts_with(char::is_uppercase)
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'$'))
}

pub(super) fn continues(before: Line, line: Line, style: &Style) -> bool {
    let (earlier, header) = (before.1, line.1);
    if header.level != earlier.level && !style.is_syslog
        || header.logger != earlier.logger
        || header.host != earlier.host
        || style.has_two_lines
    {
        return false;
    }
    let ((text, indent), (text_before, indent_before)) = (body(line), body(before));
    let is_same_time = line.0[header.time.clone()] == before.0[earlier.time.clone()];
    let is_same_prefix = header.context == earlier.context;
    let is_bare = matches!(style.clocking, Clocking::Bare);
    if style.has_requests && is_same_time && !header.has_request && header.context.first() == earlier.context.first() {
        return true;
    }
    // The lines of one trace may be stamped a moment apart, so those that are plainly its own need no equal time.
    is_same_prefix
        && (indent > 1 && (is_java_frame(text) || is_python_frame(text))
            || is_same_time && is_java_frame(text) && !is_bare
            || indent > indent_before + 1
                && (is_python_frame(text_before) || is_same_time && text_before.ends_with([':', '{', '[', '(']))
            || indent + 1 < indent_before && !is_java_frame(text_before) && names_exception(text)
            || OPENINGS[1..].iter().any(|opening| text.starts_with(opening))
            || is_same_time && !is_bare && (text.starts_with(OPENINGS[0]) || text.is_empty()))
}
