//! The wrappers that put a few words before each line.

use super::frame::{Frame, Source};
use crate::trace::Level;
use crate::trace::time::Stamp;

/// Container runtimes write nine digits of the second, and GitHub's and Azure's runners seven. Few loggers write so many.
const RUNTIME_DIGITS: usize = 7;

/// A time in RFC 3339 at the start of a line, and what follows its space.
fn split_time(line: &str) -> Option<(&str, &str)> {
    let (time, rest) = line.split_once(' ').unwrap_or((line, ""));
    let has_zone = time.ends_with('Z') || time.len() > 6 && time.as_bytes()[time.len() - 3] == b':';
    let is_iso = time.len() >= 20 && time.as_bytes()[10] == b'T' && time.as_bytes()[4] == b'-';
    (is_iso
        && has_zone
        && time
            .bytes()
            .all(|byte| byte.is_ascii_digit() || b"-:.+TZ".contains(&byte)))
    .then_some((time, rest))
}

/// Whether a time has as many digits as a runtime gives it.
pub(super) fn is_runtimes(time: &str) -> bool {
    time.split_once('.').is_some_and(|(_, fraction)| {
        fraction.bytes().take_while(u8::is_ascii_digit).count() >= RUNTIME_DIGITS
    })
}

/// What follows a source's prefix, where `--timestamps` may have put a time first.
fn after_source<'a>(source: Source<&'a str>, rest: &'a str) -> Frame<'a> {
    let (time, text) = split_time(rest)
        .filter(|(time, _)| is_runtimes(time))
        .unwrap_or(("", rest));
    Frame {
        source,
        time,
        text,
        ..Frame::default()
    }
}

/// `TIME stdout F text`
pub(super) fn cri(line: &str) -> Option<Frame<'_>> {
    let (time, rest) = split_time(line)?;
    let (stream, rest) = rest
        .split_once(' ')
        .filter(|(stream, _)| matches!(*stream, "stdout" | "stderr"))?;
    let (flag, text) = rest.split_once(' ').unwrap_or((rest, ""));
    let source = Source {
        stream,
        ..Source::default()
    };
    matches!(flag, "F" | "P").then_some(Frame {
        source,
        time,
        text,
        is_partial: flag == "P",
        ..Frame::default()
    })
}

/// `web-1  | text`, or Compose's own `web-1 exited with code 1`.
pub(super) fn compose(line: &str) -> Option<Frame<'_>> {
    let is_name = |name: &str| {
        // pm2 puts a number first.
        let name = name
            .split_once('|')
            .filter(|(number, _)| number.parse::<u16>().is_ok())
            .map_or(name, |(_, name)| name);
        name.starts_with(char::is_alphabetic)
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || "-_.@".contains(c))
            && Level::parse(name).is_none()
    };
    let source = |name| Source {
        name,
        ..Source::default()
    };
    if let Some((name, rest)) = line.split_once(" |")
        && is_name(name.trim_end())
        && (rest.is_empty() || rest.starts_with(' '))
    {
        return Some(after_source(
            source(name.trim_end()),
            rest.get(1..).unwrap_or(""),
        ));
    }
    let (name, text) = line.trim_start_matches('\r').split_once(' ')?;
    let code = text
        .strip_prefix("exited with code ")
        .filter(|_| is_name(name))?;
    let level = if code.starts_with('0') {
        Level::Info
    } else {
        Level::Error
    };
    // It is none of the service's own output, and must not be joined to that.
    Some(Frame {
        source: Source {
            stream: "compose",
            ..source(name)
        },
        level: Some(level),
        text,
        ..Frame::default()
    })
}

fn pod<'a>(pod: &'a str, container: &'a str) -> Source<&'a str> {
    Source {
        name: pod,
        pod,
        container,
        ..Source::default()
    }
}

/// `[pod/NAME/CONTAINER] text`
pub(super) fn kubectl(line: &str) -> Option<Frame<'_>> {
    let (path, rest) = line.strip_prefix("[pod/")?.split_once(']')?;
    let (name, container) = path.split_once('/')?;
    Some(after_source(
        pod(name, container),
        rest.strip_prefix(' ').unwrap_or(rest),
    ))
}

/// Whether a word is a name that Kubernetes allows.
fn is_label(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_lowercase())
        && word
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-.".contains(&byte))
}

/// Whether a name ends as a controller ends a pod's: in a number, or in five random letters with no vowel.
pub(super) fn is_generated(pod: &str) -> bool {
    let is_random = |end: &str| end.len() == 5 && !end.contains(['a', 'e', 'i', 'o', 'u']);
    pod.rsplit_once('-')
        .is_some_and(|(_, end)| end.parse::<u32>().is_ok() || is_random(end))
}

/// `POD CONTAINER text`, or stern's own `+ POD › CONTAINER` when a container starts.
pub(super) fn stern(line: &str, has_namespace: bool) -> Option<Frame<'_>> {
    let is_notice = line.starts_with("+ ") || line.starts_with("- ");
    let mut rest = if is_notice { &line[2..] } else { line };
    let mut next_label = || {
        let (word, after) = rest.split_once(' ').unwrap_or((rest, ""));
        rest = after.strip_prefix("› ").unwrap_or(after);
        Some(word).filter(|word| is_label(word) && Level::parse(word).is_none())
    };
    let namespace = if has_namespace { next_label()? } else { "" };
    let name = next_label()?;
    let container = if line.starts_with("- ") {
        next_label().unwrap_or("")
    } else {
        next_label()?
    };
    Some(after_source(
        Source {
            namespace,
            ..pod(name, container)
        },
        rest,
    ))
}

/// `TIME text`, Jenkins' `[TIME] text`, GitLab's `TIME 01O text`, or `JOB<tab>STEP<tab>TIME text` from GitHub's client.
pub(super) fn stamped(line: &str) -> Option<Frame<'_>> {
    if let Some((time, text)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        let (time, _) = split_time(time).filter(|(_, rest)| rest.is_empty())?;
        return Some(Frame {
            time,
            text: text.strip_prefix(' ').unwrap_or(text),
            ..Frame::default()
        });
    }
    let Some((time, text)) = split_time(line) else {
        let (job, rest) = line.split_once('\t')?;
        let (_step, rest) = rest.split_once('\t')?;
        let (time, text) = split_time(rest.trim_start_matches('\u{feff}'))
            .filter(|(time, _)| is_runtimes(time))?;
        return Some(Frame {
            source: Source {
                name: job,
                ..Source::default()
            },
            time,
            text,
            ..Frame::default()
        });
    };
    let text = match text.as_bytes() {
        [b'0'..=b'9', b'0'..=b'9', b'O' | b'E', b' ' | b'+', ..] => &text[4..],
        _ => text,
    };
    Stamp::scan(time).map(|_| Frame {
        time,
        text,
        ..Frame::default()
    })
}
