//! Recordings of RabbitMQ: the tracing plugin's JSON and text logs, rabtap's JSON, and backtrail's own.
//! A message keeps its routing key and its body, and counts once however often it was delivered.

mod duplicates;
mod json_records;
mod message;
mod plugin_text;

use bumpalo::Bump;

use super::json::{self, scan};
use super::{Confidence, Fit, Format, FoundRecord, Sample, lines, records};
use crate::ingest::emitter::Emitter;
use duplicates::SeenMessages;
use json_records::{JsonRecord, JsonTool};
use message::Message;

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    PluginText,
    Json(JsonTool),
}

#[derive(Clone)]
struct Recording {
    syntax: Syntax,
    seen: SeenMessages,
}

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    let text = sample.text.trim_ascii_start();
    let syntax = if plugin_text::is_plugin_text(text) {
        Syntax::PluginText
    } else {
        let arena = Bump::new();
        let first_record = JsonRecord::scan(text.trim_start_matches('['), &arena).ok()?;
        Syntax::Json(first_record.tool()?)
    };
    let recording = Recording {
        syntax,
        seen: SeenMessages::default(),
    };
    Some(Fit::new(recording, Confidence::Certain))
}

impl Recording {
    /// Whether a message may have several records. Backtrail writes only one record for each message.
    fn may_have_duplicates(&self) -> bool {
        self.syntax != Syntax::Json(JsonTool::Backtrail)
    }

    fn read_text<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        let next_record = |bytes: &[u8]| plugin_text::next_record(bytes).map(FoundRecord::whole);
        let filler = [];
        records::each_record(text, out, &filler, next_record, |record, out| {
            self.emit(plugin_text::parse(record, out.arena), out)
        });
    }

    fn read_json<'a>(&mut self, text: &'a str, tool: JsonTool, out: &mut Emitter<'a, '_>) {
        records::each_record(text, out, json::FILLER, scan::next_object, |object, out| {
            match JsonRecord::scan(object, out.arena) {
                Ok(record) => self.emit(record.message(tool), out),
                Err(error) => error.report(out),
            }
        });
    }

    fn emit<'a>(&mut self, message: Option<Message<'a>>, out: &mut Emitter<'a, '_>) {
        let Some(message) = message else {
            return out.skip_record("not a message of this recording");
        };
        if !self.may_have_duplicates() || self.seen.is_first_record(&message) {
            message.emit(out);
        }
    }
}

impl Format for Recording {
    fn name(&self) -> String {
        let name = match self.syntax {
            Syntax::PluginText => "RabbitMQ trace (text)",
            Syntax::Json(JsonTool::Plugin) => "RabbitMQ trace (JSON)",
            Syntax::Json(JsonTool::Rabtap) => "rabtap",
            Syntax::Json(JsonTool::Backtrail) => "RabbitMQ recording",
        };
        name.into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        match self.syntax {
            Syntax::PluginText => self.read_text(text, out),
            Syntax::Json(tool) => self.read_json(text, tool, out),
        }
    }

    fn chunk_end(&self, bytes: &[u8]) -> usize {
        match self.syntax {
            Syntax::PluginText => records::cut_after_records(bytes, |rest| {
                // Only the next record shows where a body ends.
                plugin_text::next_record(rest).map(FoundRecord::unfinished)
            }),
            Syntax::Json(JsonTool::Backtrail) => lines::end_of_whole_lines(bytes),
            Syntax::Json(_) => records::cut_after_records(bytes, scan::next_object),
        }
    }

    fn needs_order(&self) -> bool {
        self.may_have_duplicates()
    }
}

#[cfg(test)]
mod tests {
    use crate::ingest::formats::test_log::read;

    #[test]
    fn the_plugins_record_of_a_delivery_is_no_second_event() {
        let text = r#"{"type":"published","exchange":"logs","routing_keys":["a.b"],"payload":"aGk="}
{"type":"received","queue":"q","exchange":"logs","routing_keys":["a.b"],"payload":"aGk="}
{"type":"published","exchange":"logs","routing_keys":["c"],"payload":"not Base64"}
"#;
        let reading = read(text, "exchange routing_key body");
        assert_eq!(reading.format, "RabbitMQ trace (JSON)");
        assert_eq!(reading.rows, ["logs|a.b|hi"]);
        assert_eq!(reading.first_skipped, "3: the body is not Base64");
    }

    #[test]
    fn a_body_that_is_no_text_stays_in_base64() {
        let text = r#"{"received":"2024-05-01T10:00:00Z","routing_key":"k","body_base64":"/w=="}"#;
        let reading = read(text, "time body body_base64");
        assert_eq!(reading.format, "RabbitMQ recording");
        assert_eq!(reading.rows, ["2024-05-01T10:00:00.000Z||/w=="]);
    }
}
