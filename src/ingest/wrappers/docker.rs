//! Docker's wrappers: the JSON of its log files, and the prefix that Compose prints.
//! Swarm and pm2 print the same prefix.

use bumpalo::Bump;

use super::frame::{Frame, Source};
use super::timestamp::after_prefix;
use crate::ingest::formats::json::scan;
use crate::size::KIB;
use crate::trace::Level;

/// Docker splits a line that has more bytes.
const MAX_PART_BYTES: usize = 16 * KIB;

/// `{"log": "text\n", "stream": "stdout", "time": "TIME"}`. A log shipper's record has these fields
/// and others. It gives no frame, so that it is read as JSON and keeps its other fields.
pub(super) fn json_file<'a>(line: &'a str, arena: &'a Bump) -> Option<Frame<'a>> {
    if !line.starts_with('{') || !line.contains("\"stream\"") {
        return None;
    }
    let mut frame = Frame::default();
    let mut log = None;
    for (name, value) in scan::pairs(line, arena).ok()? {
        match name {
            "log" => log = Some(value),
            "stream" => frame.source.stream = value,
            "time" => frame.time = value,
            "attrs.tag" => frame.source.name = value,
            _ if name.starts_with("attrs.") => {}
            _ => return None,
        }
    }
    if frame.time.is_empty() {
        return None;
    }
    let log = log?;
    frame.text = log.trim_end_matches(['\n', '\r']);
    frame.is_partial = !log.ends_with('\n') && log.len() >= MAX_PART_BYTES;
    Some(frame)
}

/// A line that a service wrote, or Compose's notice that a service has exited.
pub(super) fn compose(line: &str) -> Option<Frame<'_>> {
    service_output(line).or_else(|| exit_notice(line))
}

/// `web-1  | text`
fn service_output(line: &str) -> Option<Frame<'_>> {
    let (padded_name, after_bar) = line.split_once(" |")?;
    let name = padded_name.trim_end();
    if !is_service_name(name) {
        return None;
    }
    let text = if after_bar.is_empty() {
        ""
    } else {
        after_bar.strip_prefix(' ')?
    };
    Some(after_prefix(Source::named(name), text))
}

/// `web-1 exited with code 1`
fn exit_notice(line: &str) -> Option<Frame<'_>> {
    let (name, text) = line.trim_start_matches('\r').split_once(' ')?;
    let code = text.strip_prefix("exited with code ")?;
    if !is_service_name(name) {
        return None;
    }
    let level = if code.starts_with('0') {
        Level::Info
    } else {
        Level::Error
    };
    // The notice gets a stream of its own, so that it is not joined to the service's output.
    let source = Source {
        stream: "compose",
        ..Source::named(name)
    };
    Some(Frame {
        source,
        level: Some(level),
        ..Frame::of_text(text)
    })
}

fn is_service_name(word: &str) -> bool {
    // pm2 puts a number first, as in `0|web`.
    let name = match word.split_once('|') {
        Some((number, name)) if number.parse::<u16>().is_ok() => name,
        _ => word,
    };
    let is_in_name = |c: char| c.is_alphanumeric() || "-_.@".contains(c);
    name.starts_with(char::is_alphabetic)
        && name.chars().all(is_in_name)
        && Level::parse(name).is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_with_other_members_is_not_dockers() {
        let arena = Bump::new();
        let line = r#"{"log":"up\r\n","stream":"stderr","time":"T","attrs":{"tag":"web"}}"#;
        let frame = json_file(line, &arena).unwrap();
        assert_eq!(
            [frame.source.name, frame.source.stream, frame.text],
            ["web", "stderr", "up"]
        );
        let shipped = r#"{"log":"up\n","stream":"stderr","time":"T","cluster":"north"}"#;
        assert_eq!(json_file(shipped, &arena), None);
    }

    #[test]
    fn a_service_has_a_name_that_is_no_level() {
        let frame = compose("0|web   |   at main").unwrap();
        assert_eq!([frame.source.name, frame.text], ["0|web", "  at main"]);
        assert_eq!(compose("INFO | up"), None);
        assert_eq!(compose("web |up"), None);
    }

    #[test]
    fn an_exit_is_an_error_unless_its_code_is_zero() {
        let level_of = |line| compose(line).unwrap().level;
        assert_eq!(level_of("web-1 exited with code 0"), Some(Level::Info));
        assert_eq!(level_of("web-1 exited with code 137"), Some(Level::Error));
    }
}
