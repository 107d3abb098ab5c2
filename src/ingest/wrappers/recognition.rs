//! Whether the lines of a sample are framed. A table or a log may have the marks of a frame, so each
//! wrapper asks for what those would lack.

use bumpalo::Bump;

use super::frame::{Frame, Wrapper};
use super::{Wrapped, prefixes};
use crate::ingest::formats::text::{self, Clocking, REACH, times};
use crate::ingest::formats::{Fit, FormatName, Sample, Standing, loose};
use crate::trace::Level;
use crate::trace::time::{Day, Stamp};

/// How many lines are looked at.
const LINES: usize = 60;

/// The wrapper of a sample, if it has one and the user has not named another format.
pub(in crate::ingest) fn recognise(sample: &Sample) -> Option<Fit> {
    let arena = Bump::new();
    let lines: Vec<&str> = sample.filled().take(LINES).collect();
    let first_time = lines
        .iter()
        .find_map(|line| times::in_words(line, 0, &Clocking::Dated, 0..=REACH));
    let syslog = Wrapper::Syslog {
        time_word: first_time.map_or(0, |time| time.word),
    };
    let containers = [
        Wrapper::Docker,
        Wrapper::Cri,
        Wrapper::Kubectl,
        Wrapper::Compose,
        Wrapper::Stern {
            has_namespace: true,
        },
        Wrapper::Stern {
            has_namespace: false,
        },
    ];
    let candidates = match sample.options().format {
        None => [&containers[..], &[syslog, Wrapper::Stamped]].concat(),
        Some(FormatName::Container) => [&containers[..], &[Wrapper::Stamped]].concat(),
        Some(FormatName::Text) => vec![syslog],
        Some(_) => return None,
    };
    let is_stated = sample.options().format == Some(FormatName::Container);
    let fits = |wrapper: &Wrapper| {
        let frames: Vec<Frame> = lines
            .iter()
            .filter_map(|line| wrapper.open(line, &arena))
            .collect();
        !frames.is_empty()
            && frames.len() * 3 >= lines.len()
            && (is_stated || is_convincing(*wrapper, &frames, &lines))
    };
    candidates
        .into_iter()
        .find(fits)
        .map(|wrapper| Fit::new(Wrapped::new(wrapper), Standing::Certain))
}

fn is_convincing(wrapper: Wrapper, frames: &[Frame], lines: &[&str]) -> bool {
    let is_most = |test: &dyn Fn(&Frame) -> bool| {
        frames.iter().filter(|frame| test(frame)).count() * 2 > frames.len()
    };
    let has_own_record =
        |frame: &Frame| frame.text.starts_with("{\"") || text::has_time(frame.text);
    let holds_log = |frame: &Frame| {
        !frame.time.is_empty() || has_own_record(frame) || loose::is_marked(frame.text)
    };
    match wrapper {
        Wrapper::Docker | Wrapper::Cri | Wrapper::Kubectl => true,
        Wrapper::Compose => {
            let is_numbered = |frame: &Frame| {
                frame.source.name.ends_with(|c: char| c.is_ascii_digit())
                    && frame.source.name.contains(['-', '_'])
            };
            let is_table = frames[0].text.contains(" | ") && !holds_log(&frames[0]);
            frames.iter().all(is_numbered) || frames.iter().any(holds_log) && !is_table
        }
        Wrapper::Stern { .. } => {
            let is_announced = lines[0].starts_with("+ ") && lines[0].contains(" › ");
            let has_pod = |frame: &Frame| {
                prefixes::is_generated(frame.source.pod)
                    || frame.source.pod.starts_with(frame.source.container)
            };
            is_announced && frames[0].text.is_empty()
                || frames.len() * 10 >= lines.len() * 9
                    && is_most(&has_pod)
                    && frames.iter().any(holds_log)
        }
        Wrapper::Stamped => {
            let has_level = |frame: &Frame| text::Header::of_first_word(frame.text).is_some();
            let is_runners = lines[0].starts_with('[')
                && frames
                    .iter()
                    .any(|frame| frame.text.starts_with("[Pipeline]"));
            let nests_logs =
                frames.iter().filter(|frame| has_own_record(frame)).count() * 10 >= frames.len();
            is_runners
                || is_most(&|frame| prefixes::is_runtimes(frame.time))
                || nests_logs && !is_most(&has_level)
        }
        Wrapper::Syslog { .. } => {
            let has_priority = |line: &&str| {
                line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ')
                    .starts_with('<')
            };
            let has_tag = |frame: &Frame| {
                let is_level =
                    |word: &str| Level::parse(word.rsplit('.').next().unwrap_or(word)).is_some();
                let name = frame.source.name;
                !name.is_empty()
                    && !name.contains(' ')
                    && !is_level(name)
                    && !is_level(frame.source.host)
            };
            let are_all_tagged = frames.len() == lines.len()
                && frames
                    .iter()
                    .all(|frame| has_tag(frame) && !frame.context.is_empty());
            are_all_tagged && frames.iter().all(|frame| frame.time.is_empty())
                || lines.iter().all(has_priority) && is_most(&|frame| frame.level.is_some())
                || is_most(&|frame| frame.level.is_some() && !frame.time.is_empty())
                || is_most(&has_tag)
                    && frames
                        .iter()
                        .filter(|frame| has_tag(frame))
                        .any(is_plainly_syslog)
        }
    }
}

/// `word word: text` after a time may be any log's message, but not with a process number, or with a
/// time as only syslog spells it.
fn is_plainly_syslog(frame: &Frame) -> bool {
    let host = frame.source.host;
    let has_host = host.starts_with(char::is_alphabetic) || host.contains('.');
    let is_yearless = matches!(
        Stamp::parse(frame.time),
        Some(Stamp::Wall {
            day: Day::Yearless(..),
            ..
        })
    ) && frame.time.starts_with(char::is_alphabetic);
    let has_offset = frame.time.as_bytes().get(10) == Some(&b'T')
        && !frame.time.ends_with('Z')
        && frame.time.len() >= 24;
    let has_process = !frame.context.is_empty();
    let is_named_in_lower_case =
        host.starts_with(char::is_lowercase) && frame.source.name.starts_with(char::is_lowercase);
    has_process && (has_host || has_offset || is_yearless)
        || has_host && is_yearless
        || has_offset && is_named_in_lower_case
}
