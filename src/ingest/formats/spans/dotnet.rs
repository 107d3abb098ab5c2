//! What OpenTelemetry's console exporter for .NET prints: a block of `Activity.Name: value` lines for
//! each span, with its tags, events and resource indented below their headings.

use memchr::memmem;
use serde_json::{Map, Value, json};

use crate::ingest::emitter::Emitter;
use crate::ingest::formats::{Confidence, Fit, Format, FoundRecord, Sample, records};
use crate::ingest::vocabulary::{BindingCache, Record};

const FIRST_LINE: &str = "Activity.TraceId:";
const EVENTS: &str = "Activity.Events";
const LINKS: &str = "Activity.Links";
/// The indentation of an event or a link below its heading.
const ITEM_INDENT: usize = 4;
/// The indentation of an event's attributes.
const ATTRIBUTE_INDENT: usize = 8;

#[derive(Clone)]
struct DotnetConsole {
    bindings: BindingCache,
}

pub(in crate::ingest) fn recognise(sample: &Sample) -> Option<Fit> {
    if !sample.lines.iter().any(|line| line.starts_with(FIRST_LINE)) {
        return None;
    }
    let bindings = BindingCache::default();
    Some(Fit::new(DotnetConsole { bindings }, Confidence::Certain))
}

/// The first block, which always counts as whole. It ends after its resource, or else where the next
/// starts.
fn next_block(bytes: &[u8]) -> Option<FoundRecord> {
    let starts_line = |at: &usize| *at == 0 || bytes[at - 1] == b'\n';
    let mut starts = memmem::find_iter(bytes, FIRST_LINE).filter(starts_line);
    let start = starts.next()?;
    let next_start = starts.next().unwrap_or(bytes.len());
    let block = &bytes[start..next_start];
    let length = resource_end(block).unwrap_or(block.len());
    Some(FoundRecord::whole(start..start + length))
}

/// The start of the first line after a block's resource that is not indented.
fn resource_end(block: &[u8]) -> Option<usize> {
    let break_before_heading = memmem::find(block, b"\nResource associated")?;
    let heading = break_before_heading + 1;
    let mut line_starts = memchr::memchr_iter(b'\n', &block[heading..]).map(|at| heading + at + 1);
    line_starts.find(|start| block.get(*start) != Some(&b' '))
}

struct ActivityEvent<'a> {
    name: &'a str,
    attributes: Map<String, Value>,
}

/// What the lines of a block have said so far.
#[derive(Default)]
struct Activity<'a> {
    /// An indented field has its heading's first word before its name: `Resource.service.name`.
    fields: Record<'a>,
    events: Vec<ActivityEvent<'a>>,
    links: Vec<String>,
    /// The heading that indented lines belong to.
    heading: &'a str,
}

impl<'a> Activity<'a> {
    fn add_line(&mut self, line: &'a str, out: &Emitter<'a, '_>) {
        let (name, value) = name_and_value(line);
        let indent = line.len() - line.trim_ascii_start().len();
        if indent == 0 {
            return self.add_unindented(name, value);
        }
        match self.heading {
            EVENTS if indent == ITEM_INDENT => {
                let before_time = line.trim_ascii().split(" [").next();
                self.events.push(ActivityEvent {
                    name: before_time.unwrap_or(""),
                    attributes: Map::new(),
                });
            }
            EVENTS if indent == ATTRIBUTE_INDENT => {
                if let Some(event) = self.events.last_mut() {
                    event.attributes.insert(name.into(), value.into());
                }
            }
            LINKS if indent == ITEM_INDENT => {
                let trace_and_span_ids = line.trim_ascii();
                self.links.push(trace_and_span_ids.replace(' ', ":"));
            }
            EVENTS | LINKS => {}
            heading => {
                let first_word = heading.split(' ').next().unwrap_or(heading);
                let name = out.alloc_str(&format!("{first_word}.{name}"));
                self.fields.push((name, value));
            }
        }
    }

    fn add_unindented(&mut self, name: &'a str, value: &'a str) {
        if value.is_empty() {
            self.heading = name;
            return;
        }
        // The lines of an event's stack trace are not indented as the exporter's own are.
        let is_exporters_line = name.starts_with("Activity.") || name.starts_with("Status");
        if is_exporters_line || self.heading != EVENTS {
            self.fields.push((name, value));
        }
    }

    fn into_record(self, out: &Emitter<'a, '_>) -> Record<'a> {
        let events: Value = self
            .events
            .into_iter()
            .map(|event| json!({ "name": event.name, "attributes": event.attributes }))
            .collect();
        let mut record = self.fields;
        record.push((EVENTS, out.alloc_str(&events.to_string())));
        record.push((LINKS, out.alloc_str(&self.links.join(" "))));
        record
    }
}

/// The parts of `name: value`. A heading has no value.
fn name_and_value(line: &str) -> (&str, &str) {
    match line.split_once(": ") {
        Some((name, value)) => (name.trim_ascii(), value.trim_ascii()),
        None => (line.trim_end().trim_end_matches(':').trim_ascii(), ""),
    }
}

impl DotnetConsole {
    fn read_block<'a>(&mut self, block: &'a str, out: &mut Emitter<'a, '_>) {
        let mut activity = Activity::default();
        for line in block.lines().filter(|line| !line.trim_ascii().is_empty()) {
            activity.add_line(line, out);
        }
        self.bindings.emit(&activity.into_record(out), out);
    }
}

impl Format for DotnetConsole {
    fn name(&self) -> String {
        "text".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        let no_filler = &[];
        records::each_record(text, out, no_filler, next_block, |block, out| {
            self.read_block(block, out)
        });
    }

    /// Cuts before the last block, which may go on.
    fn chunk_end(&self, bytes: &[u8]) -> usize {
        match memmem::rfind(bytes, format!("\n{FIRST_LINE}").as_bytes()) {
            Some(line_break) => line_break + 1,
            None => 0,
        }
    }

    fn is_export_of_spans(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::{FoundRecord, next_block};
    use crate::ingest::formats::test_log::read;

    const BLOCK: &str = "\
Activity.TraceId:            t1
Activity.SpanId:             a
Activity.DisplayName:        buy
Activity.Kind:               Server
Activity.StartTime:          2024-05-01T10:00:00.0000000Z
Activity.Duration:           00:00:00.0025000
Activity.Events:
    exception [5/1/2024 10:00:00 AM +00:00]
        exception.type: Timeout
        exception.message: 5 s
Inner exception: refused
StatusCode: Error
Activity.Links:
    t0 z
Resource associated with Activity:
    service.name: shop
";

    #[test]
    fn a_block_is_a_span() {
        assert_eq!(
            read(BLOCK, "agent action duration_ms level message span_links").rows,
            ["shop|buy|2.5|ERROR|Timeout: 5 s|t0:z"]
        );
    }

    #[test]
    fn output_after_the_resource_is_no_part_of_the_block() {
        let text = format!("{BLOCK}info: Listening\n{BLOCK}");
        assert_eq!(
            next_block(text.as_bytes()),
            Some(FoundRecord::whole(0..BLOCK.len()))
        );
    }
}
