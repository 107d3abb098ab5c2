//! For the unit tests of formats: reads a small log from a temporary file, as a command would, and
//! keeps what became of it.

use crate::ingest::{Options, Request, Trace};
use crate::trace::time::rfc3339;
use crate::trace::{Event, Tag};

/// A log that has been read.
pub(super) struct TestLog {
    /// The name of the format that it was taken for.
    pub format: String,
    /// The number of its first line that is no event, and the reason.
    pub first_skipped: Option<(u64, String)>,
    /// Its events, in the order of the file.
    events: Vec<OwnedEvent>,
}

struct OwnedEvent {
    time: Option<i64>,
    line_number: u64,
    tags: Vec<(Tag, String)>,
}

impl OwnedEvent {
    fn of(event: &Event) -> Self {
        Self {
            time: event.time,
            line_number: event.file_line,
            tags: event
                .tags()
                .map(|(tag, value)| (tag, value.to_owned()))
                .collect(),
        }
    }

    fn get(&self, wanted: Tag) -> &str {
        let found = self.tags.iter().find(|(tag, _)| *tag == wanted);
        found.map_or("", |(_, value)| value)
    }
}

impl TestLog {
    pub fn read(lines: &[&str]) -> Self {
        Self::read_with(lines, Options::default())
    }

    pub fn read_with(lines: &[&str], options: Options) -> Self {
        let text = lines.join("\n") + "\n";
        Self::read_text(&text, options)
    }

    pub fn read_text(text: &str, options: Options) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("test.log");
        std::fs::write(&path, text).unwrap();

        let trace = Trace::open(&[path], options).unwrap();
        let collect = |events: &mut Vec<OwnedEvent>, event: &Event| {
            events.push(OwnedEvent::of(event));
            Ok(())
        };
        let events_by_thread = trace
            .scan(&Request::everything(), Vec::new, collect)
            .unwrap();
        let mut events: Vec<OwnedEvent> = events_by_thread.into_iter().flatten().collect();
        events.sort_by_key(|event| event.line_number);

        let report = trace.reports().remove(0);
        Self {
            format: report.format,
            first_skipped: report.skipped.first,
            events,
        }
    }

    /// Each event's value of a tag.
    pub fn values(&self, tag: Tag) -> Vec<&str> {
        self.events.iter().map(|event| event.get(tag)).collect()
    }

    /// Each event's time as RFC 3339. It is empty for an event with none.
    pub fn times(&self) -> Vec<String> {
        let time_of = |event: &OwnedEvent| event.time.map(rfc3339).unwrap_or_default();
        self.events.iter().map(time_of).collect()
    }

    /// The line at which each event starts.
    pub fn line_numbers(&self) -> Vec<u64> {
        self.events.iter().map(|event| event.line_number).collect()
    }
}
