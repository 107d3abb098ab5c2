//! Syslog's header: RFC 5424's, RFC 3164's, and what rsyslog and `journalctl` write to files.

use bumpalo::Bump;

use super::frame::Frame;
use crate::ingest::formats::text::tokens::{self, Shape};
use crate::ingest::formats::text::{Clocking, times};
use crate::trace::Level;

const SEVERITIES: [Level; 8] = [
    Level::Fatal,
    Level::Fatal,
    Level::Fatal,
    Level::Error,
    Level::Warning,
    Level::Info,
    Level::Info,
    Level::Debug,
];

/// The level in a leading `<PRI>`, and what follows. Over TCP, the message's length comes first.
fn priority(line: &str) -> Option<(Level, &str)> {
    let after_length = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let line = after_length
        .strip_prefix(' ')
        .filter(|_| after_length.len() < line.len())
        .unwrap_or(line);
    let (number, rest) = line.strip_prefix('<')?.split_once('>')?;
    Some((
        SEVERITIES[usize::from(number.parse::<u8>().ok()?) % 8],
        rest,
    ))
}

pub(super) fn open<'a>(line: &'a str, time_word: usize, arena: &'a Bump) -> Option<Frame<'a>> {
    let mut frame = match priority(line) {
        Some((level, rest)) => {
            let frame = match rest.strip_prefix("1 ") {
                Some(fields) => rfc_5424(fields),
                // systemd takes a priority with no header from a service.
                None => traditional(rest, 0).unwrap_or(Frame {
                    text: rest,
                    ..Frame::default()
                }),
            };
            Frame {
                level: Some(level),
                ..frame
            }
        }
        None => traditional(line, time_word)?,
    };
    // rsyslog writes a tab and a line break as their octal codes.
    if frame.text.contains("#01") {
        frame.text = arena.alloc_str(&frame.text.replace("#011", "\t").replace("#012", "\n"));
    }
    Some(frame)
}

/// `TIME HOST PROGRAM PROCESS ID DATA text`, with `-` for each that is missing. The data stays in the text.
fn rfc_5424(fields: &str) -> Frame<'_> {
    let mut fields = fields
        .splitn(6, ' ')
        .map(|field| if field == "-" { "" } else { field });
    let [time, host, program, process, id, rest] = [(); 6].map(|()| fields.next().unwrap_or(""));
    let text = rest
        .strip_prefix("- ")
        .unwrap_or(rest)
        .trim_start_matches('\u{feff}');
    let mut frame = Frame {
        time,
        text,
        ..Frame::default()
    };
    frame.source.host = host;
    frame.source.name = program;
    frame
        .context
        .extend([process, id].into_iter().filter(|field| !field.is_empty()));
    frame
}

/// `TIME HOST program[process]: text`. The host or the program may be missing, or else the time and the host.
fn traditional(line: &str, time_word: usize) -> Option<Frame<'_>> {
    if line.starts_with([' ', '\t']) {
        return None;
    }
    let (time, mut rest) = match times::in_words(line, 0, &Clocking::Dated, time_word..=time_word) {
        Some(time) => (
            &line[time.place.clone()],
            line[time.place.end..].strip_prefix(' ')?,
        ),
        None if line
            .split(' ')
            .next()
            .is_some_and(|tag| tag.ends_with("]:") && !tag.starts_with('[')) =>
        {
            ("", line)
        }
        None => return None,
    };
    let mut frame = Frame {
        time,
        ..Frame::default()
    };
    if let Some(host) =
        tokens::at(rest, 0).filter(|host| host.shape == Shape::Word && !host.text.contains('['))
    {
        frame.source.host = host.text;
        rest = rest[host.end..].trim_ascii_start();
    }
    frame.text = rest;
    let colon = rest
        .find(": ")
        .or_else(|| rest.strip_suffix(':').map(str::len));
    let Some(tag) = colon
        .map(|colon| &rest[..colon])
        .filter(|tag| tag.split_ascii_whitespace().count() <= 3)
    else {
        return Some(frame);
    };
    frame.text = rest.get(tag.len() + 2..).unwrap_or("");
    // macOS ends the tag with the level, and some daemons start it with `facility.level`.
    if let Some((_, level)) = tag.strip_suffix('>').and_then(|tag| tag.rsplit_once('<')) {
        frame.level = Level::parse(level);
    }
    let (program, process) = tag
        .split_once('[')
        .unwrap_or((tag.split(" <").next().unwrap_or(tag), ""));
    frame.source.name = program.trim_start_matches([' ', '-']);
    if let Some((selector, program)) = frame.source.name.split_once(' ')
        && let Some(level) = selector
            .split_once('.')
            .and_then(|(_, level)| Level::parse(level))
    {
        frame.level = Some(level);
        frame.source.name = program;
    }
    let process = process.split(']').next().unwrap_or("");
    // A platform that gathers the logs of its processes names each, as in `app[web.1]`.
    if frame.source.host.is_empty() && process.starts_with(char::is_alphabetic) {
        frame.context.push(frame.source.name);
        frame.source.name = process;
    } else if !process.is_empty() {
        frame.context.push(process);
    }
    Some(frame)
}
