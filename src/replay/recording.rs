//! The file of a recording: a line of JSON for each message that a broker delivered. A new
//! recording may be appended to an old one, but to no other file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use lapin::message::Delivery;
use serde::Serialize;

use crate::trace::time;
use crate::{Error, Result};

/// How each line starts, by which a recording is recognised.
const LINE_START: &[u8] = br#"{"received":"#;

#[derive(Serialize)]
struct Line<'a> {
    received: String,
    exchange: &'a str,
    routing_key: &'a str,
    #[serde(flatten)]
    body: Body<'a>,
}

#[derive(Serialize)]
enum Body<'a> {
    #[serde(rename = "body")]
    Text(&'a str),
    /// A body that is not UTF-8.
    #[serde(rename = "body_base64")]
    Base64(String),
}

/// The line for a message that has just come, with its line end.
pub(super) fn line_of(delivery: &Delivery) -> Vec<u8> {
    let body = match str::from_utf8(&delivery.data) {
        Ok(text) => Body::Text(text),
        Err(_) => Body::Base64(BASE64_STANDARD.encode(&delivery.data)),
    };
    let line = Line {
        received: time::rfc3339(time::now()),
        exchange: delivery.exchange.as_str(),
        routing_key: delivery.routing_key.as_str(),
        body,
    };
    let mut bytes = serde_json::to_vec(&line).expect("strings can be written as JSON");
    bytes.push(b'\n');
    bytes
}

/// Opens a file to append to, which must be new, empty or a recording.
pub fn open_recording(path: &Path) -> Result<File> {
    let mut file = File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(path)
        .map_err(Error::io(path))?;
    // A pipe or a device has no length either, and must not be read from.
    let length = file.metadata().map_err(Error::io(path))?.len();
    if length == 0 {
        return Ok(file);
    }
    if !starts_as_recording(&file).map_err(Error::io(path))? {
        let problem = "the file exists and is no recording; name another";
        return Err(Error::in_file(path.display(), problem));
    }
    end_last_line(&mut file).map_err(Error::io(path))?;
    Ok(file)
}

fn starts_as_recording(file: &File) -> io::Result<bool> {
    let mut start = Vec::new();
    file.take(LINE_START.len() as u64).read_to_end(&mut start)?;
    // A recording that was cut short may hold only the first few bytes of `LINE_START`.
    Ok(LINE_START.starts_with(&start))
}

/// Adds a line end if the file lacks one, since a kill may have cut its last line short.
fn end_last_line(file: &mut File) -> io::Result<()> {
    let mut last_byte = [0];
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last_byte)?;
    if last_byte != *b"\n" {
        file.write_all(b"\n")?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The content of a file after it was opened as a recording; `None` if it was refused.
    fn after_opening(content: &str) -> Option<String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        open_recording(file.path()).ok()?;
        Some(std::fs::read_to_string(&file).unwrap())
    }

    #[test]
    fn only_a_recording_is_continued_and_on_a_new_line() {
        assert_eq!(after_opening("").unwrap(), "");
        assert_eq!(after_opening("{\"rec").unwrap(), "{\"rec\n");
        let whole = "{\"received\":1}\n";
        assert_eq!(after_opening(whole).unwrap(), whole);
        assert_eq!(after_opening("my notes"), None);
    }

    #[test]
    fn a_body_has_one_of_two_keys() {
        let json = |body| {
            let line = Line {
                received: "now".into(),
                exchange: "logs",
                routing_key: "a.b",
                body,
            };
            serde_json::to_string(&line).unwrap()
        };
        assert_eq!(
            json(Body::Text("hi")),
            r#"{"received":"now","exchange":"logs","routing_key":"a.b","body":"hi"}"#
        );
        assert_eq!(
            json(Body::Base64("/w==".into())),
            r#"{"received":"now","exchange":"logs","routing_key":"a.b","body_base64":"/w=="}"#
        );
    }
}
