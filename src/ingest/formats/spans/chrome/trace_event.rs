//! One of Chrome's trace events, and how the array of them is found in a file.
//! An event's phase, in the member `ph`, says what it is.

use crate::ingest::emitter::Emitter;
use crate::ingest::formats::json::scan;
use crate::ingest::formats::lines;
use crate::ingest::vocabulary::Record;
use crate::trace::number;
use crate::trace::time::Stamp;

pub(super) const ARRAY_KEY: &str = "\"traceEvents\"";
const NANOS_IN_MICROSECOND: i64 = 1000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    /// The start of a slice of a thread's time.
    Begin,
    End,
    /// A slice that has its duration with it.
    Complete,
    /// The start of work that may end in another thread.
    AsyncBegin,
    AsyncEnd,
    /// The name of a process or a thread.
    Metadata,
    /// An arrow between slices.
    Flow,
    /// An instant, a counter or the like.
    Other,
}

impl Phase {
    fn parse(letter: &str) -> Self {
        match letter {
            "B" => Self::Begin,
            "E" => Self::End,
            "X" => Self::Complete,
            "b" | "S" => Self::AsyncBegin,
            "e" | "F" => Self::AsyncEnd,
            "M" => Self::Metadata,
            "s" | "t" | "f" => Self::Flow,
            _ => Self::Other,
        }
    }

    /// Whether an event of this phase is kept, and does not just say more about other events.
    pub fn stands_alone(self) -> bool {
        !matches!(
            self,
            Self::End | Self::AsyncEnd | Self::Metadata | Self::Flow
        )
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Thread<'a> {
    pub process_id: &'a str,
    pub thread_id: &'a str,
}

pub(super) struct TraceEvent<'a> {
    pub line: u64,
    pub members: Record<'a>,
    pub phase: Phase,
    pub start: Option<i64>,
    pub duration_nanos: Option<i64>,
    /// The index of the slice that encloses it.
    pub parent_index: Option<usize>,
}

impl<'a> TraceEvent<'a> {
    fn new(members: Record<'a>, line: u64) -> Self {
        Self {
            line,
            phase: Phase::parse(member(&members, "ph")),
            start: micros_as_nanos(member(&members, "ts")),
            duration_nanos: micros_as_nanos(member(&members, "dur")),
            parent_index: None,
            members,
        }
    }

    /// A member's text; empty if it is missing.
    pub fn get(&self, name: &str) -> &'a str {
        member(&self.members, name)
    }

    pub fn thread(&self) -> Thread<'a> {
        Thread {
            process_id: self.get("pid"),
            thread_id: self.get("tid"),
        }
    }

    pub fn end(&self) -> Option<i64> {
        self.start?.checked_add(self.duration_nanos?)
    }
}

fn member<'a>(members: &Record<'a>, wanted: &str) -> &'a str {
    let found = members.iter().find(|(name, _)| *name == wanted);
    found.map_or("", |(_, value)| value)
}

fn micros_as_nanos(micros: &str) -> Option<i64> {
    // Microseconds since 1970 have more digits than a float keeps, so they are parsed exactly.
    if let Some(Stamp::Epoch(nanos)) = Stamp::epoch(micros, Some(NANOS_IN_MICROSECOND)) {
        return Some(nanos);
    }
    let nanos = number::parse(micros)? * NANOS_IN_MICROSECOND as f64;
    Some(nanos as i64)
}

/// The position after the bracket of the array, which is the whole file or a member of its object.
fn array_start(text: &str) -> usize {
    let is_bare_array = text.trim_ascii_start().starts_with('[');
    let from = if is_bare_array {
        0
    } else {
        text.find(ARRAY_KEY).unwrap_or(0)
    };
    match text[from..].find('[') {
        Some(distance) => from + distance + 1,
        None => text.len(),
    }
}

/// The events of a file's array. A program that crashed leaves it with no closing bracket.
pub(super) fn parse_all<'a>(text: &'a str, out: &mut Emitter<'a, '_>) -> Vec<TraceEvent<'a>> {
    let (before_array, mut rest) = text.split_at(array_start(text));
    out.line += lines::count_breaks(before_array);
    let mut events = Vec::new();
    while let Some(found) = scan::next_object(rest.as_bytes()) {
        let between = &rest[..found.place.start];
        let is_after_array = between.contains(']');
        if is_after_array {
            break;
        }
        out.line += lines::count_breaks(between);
        let object = &rest[found.place.clone()];
        match scan::pairs(object, out.arena) {
            Ok(members) => events.push(TraceEvent::new(members, out.line)),
            Err(error) => error.report(out),
        }
        out.line += lines::count_breaks(object);
        rest = &rest[found.place.end..];
    }
    events
}

#[cfg(test)]
mod tests {
    use super::micros_as_nanos;

    #[test]
    fn a_time_since_1970_keeps_all_its_digits() {
        assert_eq!(
            micros_as_nanos("1714557600000001.001"),
            Some(1_714_557_600_000_001_001)
        );
        assert_eq!(micros_as_nanos("2.5e1"), Some(25_000));
        assert_eq!(micros_as_nanos(""), None);
    }
}
