//! What OpenTelemetry's console exporter for .NET prints: a block of `Activity.Name: value` lines for
//! each span, with its tags, events and resource indented below their headings.

use std::ops::Range;

use serde_json::{Map, Value, json};

use crate::ingest::formats::{Fit, Format, Sample, Standing, lines};
use crate::ingest::outlet::Outlet;
use crate::ingest::vocabulary::{Fields, Record};

const FIRST_LINE: &str = "Activity.TraceId:";

#[derive(Clone)]
struct Activities(Fields);

pub(in crate::ingest) fn recognise(sample: &Sample) -> Option<Fit> {
    let has_span = sample.lines.iter().any(|line| line.starts_with(FIRST_LINE));
    has_span.then(|| Fit::new(Activities(Fields::default()), Standing::Certain))
}

/// A block ends at the blank line after its resource, or where the next starts.
fn next_block(bytes: &[u8]) -> Option<(Range<usize>, bool)> {
    let mut starts = memchr::memmem::find_iter(bytes, FIRST_LINE)
        .filter(|at| *at == 0 || bytes[at - 1] == b'\n');
    let start = starts.next()?;
    let mut end = starts.next().unwrap_or(bytes.len());
    if let Some(resource) = memchr::memmem::find(&bytes[start..end], b"\nResource associated") {
        let breaks = memchr::memchr_iter(b'\n', &bytes[start + resource + 1..end])
            .map(|at| start + resource + at + 2);
        end = breaks
            .into_iter()
            .find(|next| bytes.get(*next) != Some(&b' '))
            .unwrap_or(end);
    }
    Some((start..end, true))
}

/// The fields of a block. What is indented is named after its heading, as the members of an object are.
fn record<'a>(block: &'a str, out: &Outlet<'a, '_>) -> Record<'a> {
    let mut record = Record::new();
    let mut events: Vec<(&str, Map<String, Value>)> = Vec::new();
    let mut links = Vec::new();
    let mut heading = "";
    for line in block.lines().filter(|line| !line.trim_ascii().is_empty()) {
        let (name, value) = line
            .split_once(": ")
            .unwrap_or((line.trim_end().trim_end_matches(':'), ""));
        let (name, value) = (name.trim_ascii(), value.trim_ascii());
        let indent = line.len() - line.trim_ascii_start().len();
        match (heading, indent) {
            (_, 0) if value.is_empty() => heading = name,
            // The lines of a stack trace are not indented as the exporter's own are.
            ("Activity.Events", 0)
                if !name.starts_with("Activity.") && !name.starts_with("Status") => {}
            (_, 0) => record.push((name, value)),
            ("Activity.Events", 4) => events.push((
                line.trim_ascii().split(" [").next().unwrap_or(""),
                Map::new(),
            )),
            ("Activity.Events", 8) => {
                if let Some((_, attributes)) = events.last_mut() {
                    attributes.insert(name.into(), value.into());
                }
            }
            ("Activity.Links", 4) => links.push(line.trim_ascii().replace(' ', ":")),
            ("Activity.Events" | "Activity.Links", _) => {}
            (_, _) => {
                let prefix = heading.split(' ').next().unwrap_or(heading);
                record.push((out.keep(&format!("{prefix}.{name}")), value));
            }
        }
    }
    let events: Value = events
        .into_iter()
        .map(|(name, attributes)| json!({ "name": name, "attributes": attributes }))
        .collect();
    record.push(("Activity.Events", out.keep(&events.to_string())));
    record.push(("Activity.Links", out.keep(&links.join(" "))));
    record
}

impl Format for Activities {
    fn name(&self) -> String {
        "text".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        lines::each_record(text, out, &[], next_block, |block, out| {
            self.0.emit(&record(block, out), out)
        });
    }

    fn cut(&self, bytes: &[u8]) -> usize {
        memchr::memmem::rfind(bytes, format!("\n{FIRST_LINE}").as_bytes()).map_or(0, |at| at + 1)
    }

    fn is_export_of_spans(&self) -> bool {
        true
    }
}
