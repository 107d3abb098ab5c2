//! XES event logs. Each trace is a run, and its attributes become tags with `case:` before them.

use hashbrown::HashMap;
use quick_xml::events::{BytesStart, Event as Xml};

use super::json::MAX_DEPTH;
use super::{Fit, Format, Sample, Standing, lines};
use crate::ingest::outlet::Outlet;
use crate::ingest::vocabulary::Fields;
use crate::trace::{Tag, fold_name};

type Attributes<'a> = Vec<(&'a str, &'a str)>;

/// The attributes that XES itself defines, which no other of a like name replaces.
const STANDARD: [(&str, Tag); 4] = [
    ("concept:name", Tag::ACTION),
    ("time:timestamp", Tag::TIME),
    ("org:resource", Tag::AGENT),
    (RUN, Tag::RUN),
];
const RUN: &str = "case:concept:name";

#[derive(Clone)]
struct Xes {
    fields: Fields,
    /// How many traces have had each name.
    names: HashMap<String, usize>,
    traces: usize,
}

/// The trace that is being read.
#[derive(Default)]
struct Case<'a> {
    attributes: Attributes<'a>,
    /// Each event's line and attributes.
    events: Vec<(u64, Attributes<'a>)>,
    /// The keys of the open elements below the trace; an event's is `None`.
    path: Vec<Option<&'a str>>,
}

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    let start = sample.text.trim_ascii_start();
    let is_log = start.starts_with('<')
        && start.contains("<log")
        && (start.contains("<trace") || start.contains("xes"));
    let xes = Xes {
        fields: Fields::verbatim(),
        names: HashMap::new(),
        traces: 0,
    };
    (is_log || sample.is_stated).then(|| Fit::new(xes, Standing::Certain))
}

impl<'a> Case<'a> {
    /// Takes in an element. One inside a list or another attribute is named by its path.
    fn open(&mut self, element: &BytesStart, out: &Outlet<'a, '_>) {
        if element.name().as_ref() == "event" {
            self.events.push((out.line, Vec::new()));
            return self.path.push(None);
        }
        let attribute = |name: &str| {
            let value = element.try_get_attribute(name).ok()??;
            Some(
                out.keep(
                    &value
                        .normalized_value(quick_xml::XmlVersion::Implicit1_0)
                        .ok()?,
                ),
            )
        };
        self.path.push(Some(attribute("key").unwrap_or("")));
        let Some(value) = attribute("value") else {
            return;
        };
        let path = self
            .path
            .iter()
            .flatten()
            .copied()
            .filter(|key| !key.is_empty())
            .collect::<Vec<_>>()
            .join(".");
        match self.events.last_mut().filter(|_| self.path[0].is_none()) {
            Some((_, attributes)) => attributes.push((out.keep(&path), value)),
            None => self
                .attributes
                .push((out.keep(&format!("case:{path}")), value)),
        }
    }
}

impl Xes {
    /// A name that no other trace has, in this file or another.
    fn run_name(&mut self, name: Option<&str>, out: &Outlet) -> String {
        self.traces += 1;
        let mut run = name.map_or_else(|| format!("trace {}", self.traces), str::to_owned);
        let count = *self
            .names
            .entry_ref(&run)
            .and_modify(|count| *count += 1)
            .or_insert(1);
        if count > 1 {
            run = format!("{run} ({count})");
        }
        let has_siblings = out
            .plan
            .trace
            .files()
            .iter()
            .filter(|file| file.contains(".xes"))
            .nth(1)
            .is_some();
        if has_siblings {
            format!("{}: {run}", out.file())
        } else {
            run
        }
    }

    fn emit<'a>(&mut self, mut case: Case<'a>, out: &mut Outlet<'a, '_>) {
        let name = case
            .attributes
            .iter()
            .find(|(key, _)| *key == RUN)
            .map(|(_, name)| *name);
        let run = out.keep(&self.run_name(name, out));
        case.attributes.retain(|(key, _)| *key != RUN);
        case.attributes.push((RUN, run));
        let line = out.line;
        for (event_line, mut record) in case.events {
            out.line = event_line;
            record.extend(&case.attributes);
            give_way_to_standard(&mut record, out);
            self.fields.emit(&record, out);
        }
        out.line = line;
    }
}

/// Renames each attribute that would outrank a standard one.
fn give_way_to_standard<'a>(record: &mut Attributes<'a>, out: &Outlet<'a, '_>) {
    for (standard, tag) in STANDARD {
        if !record.iter().any(|(key, _)| *key == standard) {
            continue;
        }
        for (key, _) in record.iter_mut() {
            // Nearly all keys have a prefix, which no rival has.
            if !key.contains(':')
                && Tag::standard(&fold_name(key)).is_some_and(|(claimed, _)| claimed == tag)
            {
                *key = out.keep(&format!("source_{key}"));
            }
        }
    }
}

impl Format for Xes {
    fn name(&self) -> String {
        "XES".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        let mut reader = quick_xml::Reader::from_str(text);
        reader.config_mut().allow_unmatched_ends = true;
        reader.config_mut().expand_empty_elements = true;
        let (mut case, mut reached) = (None::<Case>, 0);
        loop {
            let position = reader.buffer_position() as usize;
            out.line += lines::breaks(
                &text.as_bytes()[std::mem::replace(&mut reached, position)..position],
            );
            match (reader.read_event(), &mut case) {
                (Ok(Xml::Start(element)), None) if element.name().as_ref() == "trace" => {
                    case = Some(Case::default())
                }
                (Ok(Xml::Start(_)), Some(case)) if case.path.len() >= MAX_DEPTH => {
                    return out.fail(format_args!(
                        "the XML is nested deeper than the limit of {MAX_DEPTH}"
                    ));
                }
                (Ok(Xml::Start(element)), Some(case)) => case.open(&element, out),
                (Ok(Xml::End(_)), Some(open)) if open.path.is_empty() => {
                    self.emit(std::mem::take(&mut case).unwrap_or_default(), out)
                }
                (Ok(Xml::End(_)), Some(open)) => _ = open.path.pop(),
                (Ok(Xml::Eof), None) => return,
                (Ok(Xml::Eof) | Err(quick_xml::Error::Syntax(_)), _) => {
                    return out.skip("the last trace is cut short");
                }
                (Err(error), _) => return out.fail(error),
                _ => {}
            }
        }
    }

    fn cut(&self, bytes: &[u8]) -> usize {
        memchr::memmem::rfind(bytes, b"</trace>").map_or(0, |at| at + "</trace>".len())
    }

    fn needs_order(&self) -> bool {
        true
    }
}
