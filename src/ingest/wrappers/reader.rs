//! Reads a file of framed lines: takes each out of its frame, and adds it to the stream of its source.
//! After each chunk, each stream reads the records that are complete.

use std::collections::BTreeMap;

use super::frame::Frame;
use super::stream::Stream;
use super::wrapper::Wrapper;
use super::wrapping::FramedLine;
use crate::ingest::emitter::Emitter;
use crate::ingest::formats::{Format, lines, loose};

pub(super) struct WrappedLog {
    wrapper: Wrapper,
    /// By the keys of their sources.
    streams: BTreeMap<String, Stream>,
    /// The key of the stream that lines go to, until a frame names another.
    current_key: String,
    last_time: Option<i64>,
}

impl Clone for WrappedLog {
    /// The streams belong to one pass over the file, so a copy starts without them.
    fn clone(&self) -> Self {
        Self::new(self.wrapper)
    }
}

impl WrappedLog {
    pub fn new(wrapper: Wrapper) -> Self {
        Self {
            wrapper,
            streams: BTreeMap::new(),
            current_key: String::new(),
            last_time: None,
        }
    }

    fn read_line<'a>(&mut self, line: &'a str, out: &mut Emitter<'a, '_>) {
        if let Some(frame) = self.wrapper.open(line, out.arena) {
            self.read_frame(&frame, out);
        } else if self.wrapper.frames_only_first_line() && !self.streams.is_empty() {
            // A line with no frame belongs to the stream of the line before.
            let time = None;
            self.push_to_current_stream(&Frame::of_text(line), time, out);
        } else if loose::is_marked(line) {
            // A log line with no frame is a message from the wrapping tool itself.
            self.read_frame(&Frame::of_text(line), out);
        } else {
            out.skip_record(format_args!("not a line of {}", self.wrapper.name()));
        }
    }

    fn read_frame(&mut self, frame: &Frame, out: &mut Emitter) {
        // A line whose time is left out or bad keeps its place, by the time of the one before.
        if !frame.time.is_empty() {
            out.set_time(frame.time);
            if let Some(time) = out.event.time.take() {
                self.last_time = Some(time);
            }
        }
        frame.source.write_key(&mut self.current_key);
        self.push_to_current_stream(frame, self.last_time, out);
    }

    fn push_to_current_stream(&mut self, frame: &Frame, time: Option<i64>, out: &Emitter) {
        let line = FramedLine {
            number: out.line,
            time,
            level: frame.level,
            context: frame.context.join(" "),
        };
        // Looking first spares a copy of the key for each line.
        if let Some(stream) = self.streams.get_mut(&self.current_key) {
            stream.push(frame, line);
            return;
        }
        let mut stream = Stream::new(&frame.source, self.wrapper, out);
        stream.push(frame, line);
        self.streams.insert(self.current_key.clone(), stream);
    }
}

impl Format for WrappedLog {
    fn name(&self) -> String {
        self.wrapper.name().into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        lines::each(text, out, |line, out| self.read_line(line, out));
        for stream in self.streams.values_mut() {
            stream.read_whole_records(out);
        }
    }

    fn finish(&mut self, out: &mut Emitter) {
        for stream in self.streams.values_mut() {
            stream.read_rest(out);
        }
    }

    fn needs_order(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use crate::ingest::formats::test_log::read;

    #[test]
    fn each_source_is_read_in_its_own_format() {
        let text = r#"web-1 | {"time":"2024-05-01T10:00:00Z","level":"info","msg":"up"}
db-1  | time=2024-05-01T10:00:01Z level=error msg=full
Gracefully stopping
db-1 exited with code 1
"#;
        let reading = read(text, "file_line agent level message");
        assert_eq!(
            reading.rows,
            [
                "1|web-1|INFO|up",
                "2|db-1|ERROR|full",
                "4|db-1|ERROR|exited with code 1"
            ]
        );
        assert_eq!(reading.first_skipped, "3: not a line of Docker Compose");
    }

    #[test]
    fn the_parts_of_a_line_are_joined_across_another_stream() {
        let text = "2024-05-01T10:00:00.1Z stdout P sold \n\
                    2024-05-01T10:00:00.2Z stderr F slow\n\
                    2024-05-01T10:00:00.3Z stdout F out\n";
        assert_eq!(
            read(text, "time stream message").rows,
            [
                "2024-05-01T10:00:00.100Z|stdout|sold out",
                "2024-05-01T10:00:00.200Z|stderr|slow"
            ]
        );
    }
}
