//! Logs with no layout, such as the output of a build or a script. Every line is read by itself,
//! as a [`loose`] one.

use crate::ingest::emitter::Emitter;
use crate::ingest::formats::header::{Header, times};
use crate::ingest::formats::loose::{self, Crash, Keep};
use crate::ingest::formats::{Confidence, Fit, Format, Sample, lines};

/// A text is a log if at least one line in this many has a level, a time or a crash.
const LINES_PER_LOG_LINE: usize = 3;

#[derive(Clone)]
struct PlainLog {
    reader: loose::Reader,
}

/// The reader for output that has no layout.
pub(in crate::ingest::formats) fn plain(sample: &Sample) -> Fit {
    let with_level = sample
        .unindented()
        .filter_map(Header::of_first_word)
        .count();
    let most_start_with_level = with_level * 2 >= sample.unindented().count();
    let may_have_time = |line: &str| times::has_time(line) || line.starts_with('{');
    let reader = loose::Reader {
        keep: Keep::All,
        has_layout: false,
        has_bare_levels: most_start_with_level,
        borrows_times: sample.non_blank_lines().any(may_have_time),
    };
    Fit::new(PlainLog { reader }, Confidence::Fallback)
}

/// Whether enough lines have a level or a crash for the file to be a log, whatever its name.
pub(super) fn looks_like_log(sample: &Sample) -> bool {
    // The name of an exception alone proves nothing: source code and documents name exceptions too.
    let is_sure_crash = |line| matches!(Crash::of(line), Some(Crash::Uncaught | Crash::Traceback));
    if sample.non_blank_lines().any(is_sure_crash) {
        return true;
    }
    let is_log_line = |line: &&str| Header::of_first_word(line).is_some() || loose::is_marked(line);
    let log_lines = sample.unindented().filter(is_log_line).count();
    log_lines > 0 && log_lines * LINES_PER_LOG_LINE >= sample.unindented().count()
}

impl Format for PlainLog {
    fn name(&self) -> String {
        "text with no times".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        if out.wrapping.is_none() && !self.reader.borrows_times {
            out.report.remark(
                "its lines have no times, and come last; if they have, --regex or --time-format finds them",
            );
        }
        self.reader.read(text, out);
    }

    fn chunk_end(&self, bytes: &[u8]) -> usize {
        lines::cut_records(bytes, |before, line| !loose::may_continue(before, line))
    }
}

#[cfg(test)]
mod tests {
    use crate::ingest::formats::test_log::TestLog;
    use crate::trace::Tag;

    #[test]
    fn each_line_is_an_event_unless_it_is_indented() {
        let log = TestLog::read(&[
            "compiling shop",
            "    and its tests",
            "linking",
            "ERROR no main",
        ]);
        assert_eq!(log.format, "text with no times");
        assert_eq!(
            log.values(Tag::MESSAGE),
            ["compiling shop\n    and its tests", "linking", "no main"]
        );
        assert_eq!(log.values(Tag::LEVEL), ["", "", "ERROR"]);
    }

    #[test]
    fn a_bare_first_word_is_a_level_where_most_lines_have_one() {
        let log = TestLog::read(&["info fetching", "error no network"]);
        assert_eq!(log.values(Tag::LEVEL), ["INFO", "ERROR"]);

        let log = TestLog::read(&["fetching", "checking", "error rates are low"]);
        assert_eq!(log.values(Tag::LEVEL), ["", "", ""]);
    }
}
