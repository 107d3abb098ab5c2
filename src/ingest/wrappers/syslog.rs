//! Syslog's header: RFC 5424's, RFC 3164's, and what rsyslog and `journalctl` write to files.
//! Its tag is the part that names the program, as in `sshd[42]:`.

use bumpalo::Bump;

use super::frame::Frame;
use crate::ingest::formats::header::tokens::{self, Shape};
use crate::ingest::formats::header::{TimeSyntax, times};
use crate::trace::Level;

/// A priority is the facility times this number, plus the severity.
const SEVERITIES: u8 = 8;
/// With more words before its colon, a text is a sentence and no tag.
const MAX_TAG_WORDS: usize = 3;

fn level_of(priority: u8) -> Level {
    match priority % SEVERITIES {
        // Emergency, alert and critical.
        0..=2 => Level::Fatal,
        3 => Level::Error,
        4 => Level::Warning,
        // Notice and informational.
        5 | 6 => Level::Info,
        _ => Level::Debug,
    }
}

/// The level in a leading `<PRIORITY>`, and what follows.
fn split_priority(line: &str) -> Option<(Level, &str)> {
    let message = without_length(line);
    let (priority, rest) = message.strip_prefix('<')?.split_once('>')?;
    Some((level_of(priority.parse().ok()?), rest))
}

/// Over TCP, a message's length and a space come first.
fn without_length(line: &str) -> &str {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let has_digits = after_digits.len() < line.len();
    match after_digits.strip_prefix(' ') {
        Some(message) if has_digits => message,
        _ => line,
    }
}

/// Takes a line out of its header. In a line with no priority, `time_word` is the index of the word
/// at which the time must start.
pub(super) fn open<'a>(line: &'a str, time_word: usize, arena: &'a Bump) -> Option<Frame<'a>> {
    let mut frame = match split_priority(line) {
        Some((level, rest)) => Frame {
            level: Some(level),
            ..after_priority(rest)
        },
        None => traditional(line, time_word)?,
    };
    // rsyslog writes a tab and a line break as their octal codes.
    let may_have_octal_codes = frame.text.contains("#01");
    if may_have_octal_codes {
        frame.text = arena.alloc_str(&frame.text.replace("#011", "\t").replace("#012", "\n"));
    }
    Some(frame)
}

fn after_priority(rest: &str) -> Frame<'_> {
    if let Some(after_version) = rest.strip_prefix("1 ") {
        return rfc_5424(after_version);
    }
    // A service that logs to systemd may write a priority with no header after it.
    let time_word = 0;
    traditional(rest, time_word).unwrap_or_else(|| Frame::of_text(rest))
}

/// `TIME HOST PROGRAM PROCESS ID DATA text`, with `-` for each that is missing. The data stays in the text.
fn rfc_5424(header_and_text: &str) -> Frame<'_> {
    const PARTS: usize = 6;
    let mut parts = header_and_text.splitn(PARTS, ' ');
    let mut next_part = || match parts.next() {
        None | Some("-") => "",
        Some(part) => part,
    };
    let mut frame = Frame {
        time: next_part(),
        ..Frame::default()
    };
    frame.source.host = next_part();
    frame.source.name = next_part();
    let process = next_part();
    let message_id = next_part();
    for part in [process, message_id] {
        if !part.is_empty() {
            frame.context.push(part);
        }
    }
    let data_and_text = next_part();
    let text = data_and_text.strip_prefix("- ").unwrap_or(data_and_text);
    let byte_order_mark = '\u{feff}';
    frame.text = text.trim_start_matches(byte_order_mark);
    frame
}

/// `TIME HOST program[process]: text`. The host or the program may be missing, or else the time and the host.
fn traditional(line: &str, time_word: usize) -> Option<Frame<'_>> {
    if line.starts_with([' ', '\t']) {
        return None;
    }
    let mut frame = Frame::of_text(line);
    let from_start = 0;
    if let Some(time) = times::in_words(line, from_start, &TimeSyntax::Dated, time_word..=time_word)
    {
        frame.text = line[time.place.end..].strip_prefix(' ')?;
        frame.time = &line[time.place];
    } else if !starts_with_program_and_process(line) {
        return None;
    }
    if let Some(host) = tokens::at(frame.text, from_start)
        && host.shape == Shape::Word
        && !host.text.contains('[')
    {
        frame.source.host = host.text;
        frame.text = frame.text[host.end..].trim_ascii_start();
    }
    if let Some((tag, text)) = split_tag(frame.text) {
        frame.text = text;
        read_tag(tag, &mut frame);
    }
    Some(frame)
}

fn starts_with_program_and_process(line: &str) -> bool {
    let first_word = line.split(' ').next().unwrap_or(line);
    first_word.ends_with("]:") && !first_word.starts_with('[')
}

/// The tag at the start of a text, and what follows its colon.
fn split_tag(text: &str) -> Option<(&str, &str)> {
    let (tag, rest) = match text.split_once(": ") {
        Some(parts) => parts,
        None => (text.strip_suffix(':')?, ""),
    };
    let word_count = tag.split_ascii_whitespace().count();
    if word_count <= MAX_TAG_WORDS {
        Some((tag, rest))
    } else {
        None
    }
}

/// Gives a frame the program, the process and the level that its tag names.
fn read_tag<'a>(tag: &'a str, frame: &mut Frame<'a>) {
    // macOS ends the tag with the level, as in `<Error>`.
    if let Some(before_bracket) = tag.strip_suffix('>')
        && let Some((_, level)) = before_bracket.rsplit_once('<')
    {
        frame.level = Level::parse(level);
    }
    let (program, process) = program_and_process(tag);
    frame.source.name = program;
    // Some daemons start the tag with `facility.level`.
    if let Some((first_word, program)) = program.split_once(' ')
        && let Some((_facility, level)) = first_word.split_once('.')
        && let Some(level) = Level::parse(level)
    {
        frame.level = Some(level);
        frame.source.name = program;
    }
    // A platform that gathers the logs of its processes names each, as in `app[web.1]`.
    if frame.source.host.is_empty() && process.starts_with(char::is_alphabetic) {
        frame.context.push(frame.source.name);
        frame.source.name = process;
    } else if !process.is_empty() {
        frame.context.push(process);
    }
}

/// The parts of `program[process]`. The process is empty if there is none.
fn program_and_process(tag: &str) -> (&str, &str) {
    let (program, process) = match tag.split_once('[') {
        Some((program, rest)) => (program, rest.split(']').next().unwrap_or(rest)),
        None => (tag.split(" <").next().unwrap_or(tag), ""),
    };
    (program.trim_start_matches([' ', '-']), process)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each part of a line that is not empty, with its name.
    fn parts(line: &str) -> String {
        let arena = Bump::new();
        let frame = open(line, 0, &arena).unwrap();
        let context = frame.context.join(" ");
        let level = frame.level.map_or("", Level::name);
        let source = frame.source;
        let mut parts = Vec::new();
        for (name, value) in [
            ("time", frame.time),
            ("host", source.host),
            ("name", source.name),
            ("context", context.as_str()),
            ("level", level),
            ("text", frame.text),
        ] {
            if !value.is_empty() {
                parts.push(format!("{name}=[{value}]"));
            }
        }
        parts.join(" ")
    }

    #[test]
    fn rfc_5424_has_a_dash_for_what_is_missing() {
        assert_eq!(
            parts("54 <27>1 2024-05-01T10:00:00Z north shop - ID7 - sold out"),
            "time=[2024-05-01T10:00:00Z] host=[north] name=[shop] context=[ID7] level=[ERROR] text=[sold out]"
        );
    }

    #[test]
    fn a_traditional_header_may_lack_its_parts() {
        assert_eq!(
            parts("May  1 10:00:00 north sshd[42]: one#012two"),
            "time=[May  1 10:00:00] host=[north] name=[sshd] context=[42] text=[one\ntwo]"
        );
        assert_eq!(
            parts("May  1 10:00:00 north it said one thing: no"),
            "time=[May  1 10:00:00] host=[north] text=[it said one thing: no]"
        );
        assert_eq!(parts("sshd[42]:"), "name=[sshd] context=[42]");
        assert_eq!(
            parts("<4>low on disk"),
            "level=[WARNING] text=[low on disk]"
        );
    }

    #[test]
    fn a_tag_may_name_a_level_or_a_platforms_process() {
        assert_eq!(
            parts("May  1 10:00:00 north kernel[0] <Error>: full"),
            "time=[May  1 10:00:00] host=[north] name=[kernel] context=[0] level=[ERROR] text=[full]"
        );
        assert_eq!(
            parts("May  1 10:00:00 north daemon.err dnsmasq[7]: full"),
            "time=[May  1 10:00:00] host=[north] name=[dnsmasq] context=[7] level=[ERROR] text=[full]"
        );
        assert_eq!(
            parts("app[web.1]: up"),
            "name=[web.1] context=[app] text=[up]"
        );
    }
}
