//! XES event logs, the XML of process mining. Each trace is a run, and its attributes become tags
//! with `case:` before them. A trace is called a case here, as in the attributes' names.

use hashbrown::HashMap;
use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event as Xml};

use super::json::MAX_DEPTH;
use super::{Confidence, Fit, Format, Sample, lines};
use crate::ingest::emitter::Emitter;
use crate::ingest::vocabulary::{BindingCache, Record};
use crate::trace::{Tag, fold_name};

const CASE_NAME: &str = "case:concept:name";
/// The attributes that XES itself defines, with their tags. An attribute such as `time` must not
/// take the tag of one of these.
const STANDARD_ATTRIBUTES: [(&str, Tag); 4] = [
    ("concept:name", Tag::ACTION),
    ("time:timestamp", Tag::TIME),
    ("org:resource", Tag::AGENT),
    (CASE_NAME, Tag::RUN),
];
const CASE_END: &str = "</trace>";

#[derive(Clone)]
struct Xes {
    bindings: BindingCache,
    case_count_by_name: HashMap<String, usize>,
    case_count: usize,
}

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    let text = sample.text.trim_ascii_start();
    let is_xml_log = text.starts_with('<') && text.contains("<log");
    let is_xes = is_xml_log && (text.contains("<trace") || text.contains("xes"));
    if !is_xes && !sample.is_stated {
        return None;
    }
    let xes = Xes {
        bindings: BindingCache::verbatim(),
        case_count_by_name: HashMap::new(),
        case_count: 0,
    };
    Some(Fit::new(xes, Confidence::Certain))
}

/// The case that is being read. Its events wait for its end, since its attributes may follow them.
#[derive(Default)]
struct Case<'a> {
    attributes: Record<'a>,
    events: Vec<CaseEvent<'a>>,
    /// The elements inside it that have not ended yet, the outermost first.
    open_elements: Vec<Element<'a>>,
}

struct CaseEvent<'a> {
    line: u64,
    attributes: Record<'a>,
}

enum Element<'a> {
    Event,
    Attribute { key: &'a str },
}

impl<'a> Case<'a> {
    /// Takes in the start of an element.
    fn open(&mut self, element: &BytesStart, out: &Emitter<'a, '_>) {
        if element.name().as_ref() == "event" {
            self.events.push(CaseEvent {
                line: out.line,
                attributes: Vec::new(),
            });
            self.open_elements.push(Element::Event);
            return;
        }
        let key = xml_attribute(element, "key", out).unwrap_or("");
        self.open_elements.push(Element::Attribute { key });
        let Some(value) = xml_attribute(element, "value", out) else {
            return;
        };
        let name = self.attribute_name();
        if let Some(Element::Event) = self.open_elements.first()
            && let Some(event) = self.events.last_mut()
        {
            event.attributes.push((out.alloc_str(&name), value));
        } else {
            let name = out.alloc_str(&format!("case:{name}"));
            self.attributes.push((name, value));
        }
    }

    /// The name of the innermost attribute. One inside a list or another attribute is named by its path.
    fn attribute_name(&self) -> String {
        let mut keys = Vec::new();
        for element in &self.open_elements {
            if let Element::Attribute { key } = element
                && !key.is_empty()
            {
                keys.push(*key);
            }
        }
        keys.join(".")
    }

    /// Removes the attribute that names the case, and gives its value.
    fn take_name(&mut self) -> Option<&'a str> {
        let (_, name) = *self.attributes.iter().find(|(key, _)| *key == CASE_NAME)?;
        self.attributes.retain(|(key, _)| *key != CASE_NAME);
        Some(name)
    }
}

fn xml_attribute<'a>(element: &BytesStart, name: &str, out: &Emitter<'a, '_>) -> Option<&'a str> {
    let Ok(Some(attribute)) = element.try_get_attribute(name) else {
        return None;
    };
    let value = attribute.normalized_value(XmlVersion::Implicit1_0).ok()?;
    Some(out.alloc_str(&value))
}

impl Xes {
    /// A name that no other case has, in this file or another.
    fn run_name(&mut self, case_name: Option<&str>, out: &Emitter) -> String {
        self.case_count += 1;
        let mut run = match case_name {
            Some(name) => name.to_owned(),
            None => format!("trace {}", self.case_count),
        };
        let cases_with_name = self.case_count_by_name.entry_ref(&run).or_insert(0);
        *cases_with_name += 1;
        if *cases_with_name > 1 {
            run = format!("{run} ({cases_with_name})");
        }
        let files = out.plan.trace.files();
        let mut xes_files = files.iter().filter(|file| file.contains(".xes"));
        let has_several_files = xes_files.nth(1).is_some();
        if has_several_files {
            run = format!("{}: {run}", out.file());
        }
        run
    }

    fn emit_case<'a>(&mut self, mut case: Case<'a>, out: &mut Emitter<'a, '_>) {
        let run = self.run_name(case.take_name(), out);
        case.attributes.push((CASE_NAME, out.alloc_str(&run)));
        let last_line = out.line;
        for event in case.events {
            let mut record = event.attributes;
            record.extend(&case.attributes);
            rename_clashing_attributes(&mut record, out);
            out.line = event.line;
            self.bindings.emit(&record, out);
        }
        out.line = last_line;
    }
}

/// Renames each attribute that would outrank a standard one, such as `time` beside `time:timestamp`.
fn rename_clashing_attributes<'a>(record: &mut Record<'a>, out: &Emitter<'a, '_>) {
    for (standard, tag) in STANDARD_ATTRIBUTES {
        if !record.iter().any(|(key, _)| *key == standard) {
            continue;
        }
        for (key, _) in record.iter_mut() {
            if is_name_of_tag(tag, key) {
                *key = out.alloc_str(&format!("source_{key}"));
            }
        }
    }
}

fn is_name_of_tag(tag: Tag, key: &str) -> bool {
    // Nearly all keys have a prefix such as `concept:`, and no such key is the name of a standard
    // tag.
    !key.contains(':') && Tag::standard(&fold_name(key)).is_some_and(|standard| standard.tag == tag)
}

impl Format for Xes {
    fn name(&self) -> String {
        "XES".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        let mut reader = quick_xml::Reader::from_str(text);
        // The last chunk has the `</log>` whose start tag is in the first chunk.
        reader.config_mut().allow_unmatched_ends = true;
        reader.config_mut().expand_empty_elements = true;
        let mut open_case: Option<Case> = None;
        let mut counted_until = 0;
        loop {
            let position = reader.buffer_position() as usize;
            out.line += lines::count_breaks(&text.as_bytes()[counted_until..position]);
            counted_until = position;
            match reader.read_event() {
                Ok(Xml::Start(element)) => match &mut open_case {
                    Some(case) if case.open_elements.len() >= MAX_DEPTH => {
                        return out.fail(format_args!(
                            "the XML is nested deeper than the limit of {MAX_DEPTH}"
                        ));
                    }
                    Some(case) => case.open(&element, out),
                    None if element.name().as_ref() == "trace" => open_case = Some(Case::default()),
                    None => {}
                },
                Ok(Xml::End(_)) => {
                    // If no element inside the case is open, this is the end of the case itself.
                    if let Some(case) = open_case.take_if(|case| case.open_elements.is_empty()) {
                        self.emit_case(case, out);
                    } else if let Some(case) = &mut open_case {
                        case.open_elements.pop();
                    }
                }
                Ok(Xml::Eof) if open_case.is_none() => return,
                Ok(Xml::Eof) | Err(quick_xml::Error::Syntax(_)) => {
                    return out.skip_record("the last trace is cut short");
                }
                Ok(_) => {}
                Err(error) => return out.fail(error),
            }
        }
    }

    fn chunk_end(&self, bytes: &[u8]) -> usize {
        match memchr::memmem::rfind(bytes, CASE_END.as_bytes()) {
            Some(at) => at + CASE_END.len(),
            None => 0,
        }
    }

    fn needs_order(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use crate::ingest::formats::test_log::read;

    const EVENT: &str = r#"<event><string key="concept:name" value="pay"/></event>"#;

    #[test]
    fn an_event_has_its_own_attributes_and_those_of_its_case() {
        let text = r#"<log><trace>
<event>
  <string key="concept:name" value="pack &amp; ship"/>
  <string key="activity" value="other"/>
  <list key="box"><values><int key="width" value="3"/></values></list>
</event>
<string key="country" value="NO"/>
</trace></log>"#;
        let reading = read(
            text,
            "file_line action source_activity box.width case:country",
        );
        assert_eq!(reading.format, "XES");
        assert_eq!(reading.rows, ["2|pack & ship|other|3|NO"]);
    }

    #[test]
    fn each_case_is_a_run_with_a_name_of_its_own() {
        let named = format!(r#"<trace><string key="concept:name" value="a"/>{EVENT}</trace>"#);
        let text = format!("<log>{named}{named}<trace>{EVENT}</trace></log>");
        assert_eq!(read(&text, "run").rows, ["a", "a (2)", "trace 3"]);
    }

    #[test]
    fn a_case_that_is_cut_short_is_skipped() {
        let reading = read(
            &format!("<log><trace>{EVENT}</trace>\n<trace>{EVENT}"),
            "run",
        );
        assert_eq!(reading.rows, ["trace 1"]);
        assert_eq!(reading.first_skipped, "2: the last trace is cut short");
    }
}
