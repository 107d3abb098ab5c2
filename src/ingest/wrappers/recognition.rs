//! Whether the lines of a sample are framed. A table or an ordinary log can look framed by chance,
//! so most wrappers are accepted only on further evidence.

use bumpalo::Bump;

use super::frame::Frame;
use super::kubernetes::{STERN_STARTED, is_generated_name};
use super::reader::WrappedLog;
use super::timestamp::{DATE_END, has_runtime_precision};
use super::wrapper::Wrapper;
use crate::ingest::formats::header::{self, MAX_HEADER_FIELDS, TimeSyntax, times};
use crate::ingest::formats::{Confidence, Fit, FormatName, Sample, loose};
use crate::trace::Level;
use crate::trace::time::{Day, Stamp};

/// How many lines are looked at. Every wrapper is tried on each, for every file.
const SAMPLE_LINES: usize = 60;
/// One line in this many must have a frame. The others may be a stack trace or a tool's own output.
const MAX_LINES_FOR_EACH_FRAME: usize = 3;
/// Any two lower-case words pass for stern's prefix, so nearly all lines must have it.
const MIN_STERN_PERCENT: usize = 90;
/// The share of timed lines that must hold a record of their own, to show that the time is a wrapper's.
const MIN_NESTED_PERCENT: usize = 10;
const MIN_LENGTH_OF_TIME_WITH_OFFSET: usize = "2024-05-01T10:00:00+0200".len();

/// The wrappers that name a container, in the order in which they are tried.
const CONTAINER_WRAPPERS: [Wrapper; 6] = [
    Wrapper::Docker,
    Wrapper::Cri,
    Wrapper::Kubectl,
    Wrapper::Compose,
    Wrapper::SternWithNamespace,
    Wrapper::Stern,
];

/// The wrapper of a sample, if it has one and the user has not named another format.
pub(in crate::ingest) fn recognise(sample: &Sample) -> Option<Fit> {
    let stated_format = sample.options().format;
    let lines: Vec<&str> = sample.non_blank_lines().take(SAMPLE_LINES).collect();
    let arena = Bump::new();
    for wrapper in candidates(stated_format, &lines) {
        let frames: Vec<Frame> = lines
            .iter()
            .filter_map(|line| wrapper.open(line, &arena))
            .collect();
        if frames.is_empty() || frames.len() * MAX_LINES_FOR_EACH_FRAME < lines.len() {
            continue;
        }
        let evidence = Evidence {
            lines: &lines,
            frames,
        };
        if stated_format == Some(FormatName::Container) || evidence.is_convincing(wrapper) {
            return Some(Fit::new(WrappedLog::new(wrapper), Confidence::Certain));
        }
    }
    None
}

/// The wrappers to try, in order.
fn candidates(stated_format: Option<FormatName>, lines: &[&str]) -> Vec<Wrapper> {
    let line_start = 0;
    let header_words = 0..=MAX_HEADER_FIELDS;
    let first_time = lines.iter().find_map(|line| {
        times::in_words(line, line_start, &TimeSyntax::Dated, header_words.clone())
    });
    let syslog = Wrapper::Syslog {
        time_word: first_time.map_or(0, |time| time.words_before),
    };
    let containers = &CONTAINER_WRAPPERS[..];
    match stated_format {
        None => [containers, &[syslog, Wrapper::Timestamped]].concat(),
        Some(FormatName::Container) => [containers, &[Wrapper::Timestamped]].concat(),
        Some(FormatName::Text) => vec![syslog],
        Some(_) => Vec::new(),
    }
}

/// The lines of a sample, and the frames that one wrapper found in them. Neither is empty.
struct Evidence<'e, 'a> {
    lines: &'e [&'a str],
    frames: Vec<Frame<'a>>,
}

impl Evidence<'_, '_> {
    fn is_convincing(&self, wrapper: Wrapper) -> bool {
        match wrapper {
            // These wrappers' frames look like no other log, so they need no further evidence.
            Wrapper::Docker | Wrapper::Cri | Wrapper::Kubectl => true,
            Wrapper::Compose => self.shows_compose(),
            Wrapper::Stern | Wrapper::SternWithNamespace => self.shows_stern(),
            Wrapper::Timestamped => self.shows_timestamped(),
            Wrapper::Syslog { .. } => self.shows_syslog(),
        }
    }

    fn count_frames(&self, test: impl Fn(&Frame) -> bool) -> usize {
        self.frames.iter().filter(|frame| test(frame)).count()
    }

    fn most_frames(&self, test: impl Fn(&Frame) -> bool) -> bool {
        self.count_frames(test) * 2 > self.frames.len()
    }

    fn shows_compose(&self) -> bool {
        if self.frames.iter().all(has_numbered_service) {
            return true;
        }
        let first = &self.frames[0];
        let is_table = first.text.contains(" | ") && !looks_like_log_line(first);
        !is_table && self.frames.iter().any(looks_like_log_line)
    }

    fn shows_stern(&self) -> bool {
        let first_line = self.lines[0];
        let starts_with_notice = first_line.starts_with(STERN_STARTED)
            && first_line.contains(" › ")
            && self.frames[0].text.is_empty();
        if starts_with_notice {
            return true;
        }
        reaches_percent(self.frames.len(), self.lines.len(), MIN_STERN_PERCENT)
            && self.most_frames(has_likely_pod)
            && self.frames.iter().any(looks_like_log_line)
    }

    fn shows_timestamped(&self) -> bool {
        let is_pipeline_step = |frame: &Frame| frame.text.starts_with("[Pipeline]");
        let is_jenkins = self.lines[0].starts_with('[') && self.frames.iter().any(is_pipeline_step);
        if is_jenkins || self.most_frames(|frame| has_runtime_precision(frame.time)) {
            return true;
        }
        // A level right after the time shows that the time is the log's own.
        let starts_with_level = |frame: &Frame| header::Header::of_first_word(frame.text).is_some();
        let nested_records = self.count_frames(holds_own_record);
        reaches_percent(nested_records, self.frames.len(), MIN_NESTED_PERCENT)
            && !self.most_frames(starts_with_level)
    }

    fn shows_syslog(&self) -> bool {
        let has_tag_but_no_time = |frame: &Frame| {
            has_syslog_tag(frame) && !frame.context.is_empty() && frame.time.is_empty()
        };
        if self.frames.len() == self.lines.len() && self.frames.iter().all(has_tag_but_no_time) {
            return true;
        }
        let have_priorities = self.lines.iter().all(|line| starts_like_priority(line));
        if have_priorities && self.most_frames(|frame| frame.level.is_some()) {
            return true;
        }
        if self.most_frames(|frame| frame.level.is_some() && !frame.time.is_empty()) {
            return true;
        }
        let proves_syslog = |frame: &Frame| has_syslog_tag(frame) && is_plainly_syslog(frame);
        self.most_frames(has_syslog_tag) && self.frames.iter().any(proves_syslog)
    }
}

fn reaches_percent(part: usize, whole: usize, percent: usize) -> bool {
    part * 100 >= whole * percent
}

/// Whether a frame's text is JSON, or has a time of its own.
fn holds_own_record(frame: &Frame) -> bool {
    frame.text.starts_with("{\"") || times::has_time(frame.text)
}

/// Whether a frame shows any sign of being a line of a log.
fn looks_like_log_line(frame: &Frame) -> bool {
    !frame.time.is_empty() || holds_own_record(frame) || loose::is_marked(frame.text)
}

/// Compose numbers the containers of a service, as in `web-1`.
fn has_numbered_service(frame: &Frame) -> bool {
    let name = frame.source.name;
    name.ends_with(|c: char| c.is_ascii_digit()) && name.contains(['-', '_'])
}

fn has_likely_pod(frame: &Frame) -> bool {
    let pod = frame.source.pod;
    is_generated_name(pod) || pod.starts_with(frame.source.container)
}

/// Whether a line starts with `<`, perhaps after its length.
fn starts_like_priority(line: &str) -> bool {
    let after_length = line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ');
    after_length.starts_with('<')
}

/// Whether a frame names a program. An ordinary log has its level in place of the program or host.
fn has_syslog_tag(frame: &Frame) -> bool {
    let program = frame.source.name;
    let is_one_word = !program.is_empty() && !program.contains(' ');
    is_one_word && !ends_in_level(program) && !ends_in_level(frame.source.host)
}

/// Whether a word is a level, or ends in one as `app.ERROR` does.
fn ends_in_level(word: &str) -> bool {
    let last_part = word.rsplit('.').next().unwrap_or(word);
    Level::parse(last_part).is_some()
}

/// Whether a frame can only be syslog's. Any log may have `word word: text` after its time, so this
/// also asks for a process number, or for a time in one of syslog's own styles.
fn is_plainly_syslog(frame: &Frame) -> bool {
    let host = frame.source.host;
    let has_host = host.starts_with(char::is_alphabetic) || host.contains('.');
    let has_process = !frame.context.is_empty();
    if is_month_name_without_year(frame.time) {
        return has_process || has_host;
    }
    if is_iso_with_offset(frame.time) {
        let has_lowercase_names = host.starts_with(char::is_lowercase)
            && frame.source.name.starts_with(char::is_lowercase);
        return has_process || has_lowercase_names;
    }
    has_process && has_host
}

/// Whether a time is like `May  1 10:00:00`.
fn is_month_name_without_year(time: &str) -> bool {
    let Some(Stamp::Wall { day, .. }) = Stamp::parse(time) else {
        return false;
    };
    matches!(day, Day::Yearless { .. }) && time.starts_with(char::is_alphabetic)
}

/// Whether a time is like `2024-05-01T10:00:00+02:00`.
fn is_iso_with_offset(time: &str) -> bool {
    time.len() >= MIN_LENGTH_OF_TIME_WITH_OFFSET
        && time.as_bytes()[DATE_END] == b'T'
        && !time.ends_with('Z')
}

#[cfg(test)]
mod tests {
    use crate::ingest::formats::test_log::read;

    fn format_of(text: &str) -> String {
        read(text, "message").format
    }

    #[test]
    fn each_wrapper_is_known_by_what_other_logs_lack() {
        assert_eq!(format_of("web-1 | up\ndb-1 | up\n"), "Docker Compose");
        assert_eq!(format_of("+ web-0 › app\nweb-0 app Up\n"), "stern");
        assert_eq!(
            format_of("2024-05-01T10:00:00.1234567Z up\n"),
            "timed output"
        );
        assert_eq!(format_of("May  1 10:00:00 north cron: up\n"), "syslog");
    }

    #[test]
    fn a_table_or_a_log_with_the_marks_of_a_frame_has_no_wrapper() {
        assert_eq!(
            format_of("agent | action | message\nshop | sell | book\n"),
            "CSV with `|`"
        );
        assert_eq!(format_of("2024-05-01T10:00:00.123Z INFO up\n"), "text");
        assert_eq!(format_of("May  1 10:00:00 INFO shop: up\n"), "text");
    }
}
