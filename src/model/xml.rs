//! What the readers of PNML and XMI share: parsing XML of a limited depth, and errors that name
//! the line of an element.

use std::fmt::Display;

use quick_xml::events::Event;
use roxmltree::{Document, Node};

use crate::ingest::MAX_DEPTH;
use crate::{Error, Result};

/// Parses XML that is nested no deeper than the limit.
pub(super) fn parse<'t>(file: &str, text: &'t str) -> Result<Document<'t>> {
    if is_too_deep(text) {
        let problem = format!("the XML is nested deeper than the limit of {MAX_DEPTH}");
        return Err(Error::in_file(file, problem));
    }
    Document::parse(text.trim_end()).map_err(|error| Error::at(file, error.pos().row.into(), error))
}

/// Measures the depth with a streaming parser, because the tree parser recurses, and deep XML would
/// overflow its stack.
fn is_too_deep(text: &str) -> bool {
    let mut reader = quick_xml::Reader::from_str(text);
    let mut depth: i64 = 0;
    while depth <= MAX_DEPTH as i64 {
        match reader.read_event() {
            Ok(Event::Start(_)) => depth += 1,
            Ok(Event::End(_)) => depth -= 1,
            // Malformed XML is reported when the tree is built.
            Ok(Event::Eof) | Err(_) => return false,
            Ok(_) => {}
        }
    }
    true
}

/// An error at the line where an element starts.
pub(super) fn error_at(file: &str, element: Node, problem: impl Display) -> Error {
    let position = element.document().text_pos_at(element.range().start);
    Error::at(file, position.row.into(), problem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_itself_is_not_too_deep() {
        let nested = |depth: usize| "<a>".repeat(depth) + &"</a>".repeat(depth);
        assert!(!is_too_deep(&nested(MAX_DEPTH)));
        assert!(is_too_deep(&nested(MAX_DEPTH + 1)));
    }
}
