//! The time in RFC 3339 that a container runtime or a CI runner puts before each line.
//! It is a wrapper by itself, and may follow the prefix of another.

use super::frame::{Frame, Source, split_word};
use crate::trace::time::Stamp;

/// Container runtimes write nine digits of the second, and GitHub's and Azure's runners seven. Few loggers write so many.
const MIN_RUNTIME_FRACTION_DIGITS: usize = 7;
const MIN_TIME_LENGTH: usize = "2024-05-01T10:00:00Z".len();
const YEAR_END: usize = "2024".len();
pub(super) const DATE_END: usize = "2024-05-01".len();

/// Whether a word has the shape of a time in RFC 3339. Testing the shape is quicker than parsing.
fn looks_like_rfc_3339(word: &str) -> bool {
    let bytes = word.as_bytes();
    if bytes.len() < MIN_TIME_LENGTH {
        return false;
    }
    let has_date = bytes[YEAR_END] == b'-' && bytes[DATE_END] == b'T';
    // A zone is `Z`, or an offset that ends like `:00`.
    let has_zone = matches!(bytes, [.., b'Z'] | [.., b':', _, _]);
    let is_in_time = |byte: &u8| byte.is_ascii_digit() || b"-:.+TZ".contains(byte);
    has_date && has_zone && bytes.iter().all(is_in_time)
}

/// The time at the start of a line, and what follows its space.
pub(super) fn split_time(line: &str) -> Option<(&str, &str)> {
    let (time, rest) = split_word(line);
    if looks_like_rfc_3339(time) {
        Some((time, rest))
    } else {
        None
    }
}

/// Whether a time has as many digits as a runtime gives it.
pub(super) fn has_runtime_precision(time: &str) -> bool {
    let Some((_, fraction)) = time.split_once('.') else {
        return false;
    };
    fraction.bytes().take_while(u8::is_ascii_digit).count() >= MIN_RUNTIME_FRACTION_DIGITS
}

/// The frame of a line that starts with a runtime's time.
fn with_runtime_time<'a>(source: Source<&'a str>, line: &'a str) -> Option<Frame<'a>> {
    let (time, text) = split_time(line)?;
    if !has_runtime_precision(time) {
        return None;
    }
    Some(Frame {
        source,
        time,
        ..Frame::of_text(text)
    })
}

/// The frame of what follows a source's prefix, where `--timestamps` may have put a time first.
pub(super) fn after_prefix<'a>(source: Source<&'a str>, rest: &'a str) -> Frame<'a> {
    with_runtime_time(source, rest).unwrap_or_else(|| Frame {
        source,
        ..Frame::of_text(rest)
    })
}

/// Opens a line of the form `TIME text`, or of the variants that Jenkins, GitLab and GitHub write.
pub(super) fn open(line: &str) -> Option<Frame<'_>> {
    if let Some(after_bracket) = line.strip_prefix('[')
        && let Some((in_brackets, rest)) = after_bracket.split_once(']')
    {
        return jenkins(in_brackets, rest);
    }
    let Some((time, text)) = split_time(line) else {
        return github_client(line);
    };
    // So far only the time's shape has been tested. It must also parse.
    Stamp::scan(time)?;
    Some(Frame {
        time,
        ..Frame::of_text(without_gitlab_stream(text))
    })
}

/// `[TIME] text`
fn jenkins<'a>(in_brackets: &'a str, rest: &'a str) -> Option<Frame<'a>> {
    let (time, after_time) = split_time(in_brackets)?;
    if !after_time.is_empty() {
        return None;
    }
    Some(Frame {
        time,
        ..Frame::of_text(rest.strip_prefix(' ').unwrap_or(rest))
    })
}

/// `JOB<tab>STEP<tab>TIME text`
fn github_client(line: &str) -> Option<Frame<'_>> {
    let (job, rest) = line.split_once('\t')?;
    let (_step, rest) = rest.split_once('\t')?;
    let byte_order_mark = '\u{feff}';
    with_runtime_time(Source::named(job), rest.trim_start_matches(byte_order_mark))
}

/// GitLab names the stream after the time, as in `01O text`, or `01E+text` where a line goes on.
fn without_gitlab_stream(text: &str) -> &str {
    match text.as_bytes() {
        // Two digits, `O` for stdout or `E` for stderr, and a space or a plus.
        [b'0'..=b'9', b'0'..=b'9', b'O' | b'E', b' ' | b'+', ..] => &text["01O ".len()..],
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIME: &str = "2024-05-01T10:00:00.1234567Z";

    #[test]
    fn each_runner_gives_the_time_and_the_text() {
        for line in [
            format!("{TIME} built"),
            format!("[{TIME}] built"),
            format!("{TIME} 01O built"),
            format!("job\tstep\t{TIME} built"),
        ] {
            let frame = open(&line).unwrap();
            assert_eq!([frame.time, frame.text], [TIME, "built"], "{line}");
        }
    }

    #[test]
    fn a_time_needs_its_zone() {
        assert!(open("2024-05-01T10:00:00+02:00 built").is_some());
        assert_eq!(open("2024-05-01T10:00:00.123 built"), None);
    }

    #[test]
    fn after_a_prefix_a_loggers_own_time_stays_in_the_text() {
        let line = "2024-05-01T10:00:00.123Z up";
        assert_eq!(after_prefix(Source::default(), line), Frame::of_text(line));
    }
}
