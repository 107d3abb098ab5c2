//! Turns the fields of a header into the tags of an event. Tags that cost a search or a copy are
//! set only if the command needs them.

use super::fields::Header;
use super::request_id;
use crate::ingest::emitter::Emitter;
use crate::trace::{Event, Tag};

/// Sets the tags that a header gives, but for the time and the message.
pub(in crate::ingest) fn set_tags<'a>(
    line: &'a str,
    header: &Header<'a>,
    out: &mut Emitter<'a, '_>,
) {
    out.event.set(Tag::LEVEL, header.level);
    if !header.logger.is_empty() {
        set_logger(header.logger, &mut out.event);
    }
    if out.wants(Tag::REQUEST_ID) {
        out.event
            .set(Tag::REQUEST_ID, request_id::find(line, header));
    }
    if out.wants(Tag::CONTEXT) {
        let context = match header.context[..] {
            [only_field] => only_field,
            _ => out.alloc_str(&header.context.join(" ")),
        };
        out.event.set(Tag::CONTEXT, context);
    }
}

/// Sets the class. `main.go:12`, `a.B#12` and `module:function:12` give the place in the code too.
fn set_logger<'a>(logger: &'a str, event: &mut Event<'a>) {
    let logger = without_event_number(logger);
    let Some((name, line_number)) = split_line_number(logger) else {
        event.set(Tag::CLASS, logger);
        return;
    };
    let (class, method) = match name.split_once(':') {
        // Two colons are part of a path, as in `app::db`.
        Some((class, method)) if !method.starts_with(':') => (class, method),
        _ => (name, ""),
    };
    event.set(Tag::CLASS, class);
    event.set(Tag::METHOD, method);
    event.set(Tag::LINE, line_number);
}

/// .NET ends a logger with the event's number in brackets.
fn without_event_number(logger: &str) -> &str {
    if let Some(rest) = logger.strip_suffix(']')
        && let Some((name, number)) = rest.rsplit_once('[')
        && number.parse::<u32>().is_ok()
    {
        return name;
    }
    logger
}

/// The name and the number in `name:12` or `name#12`.
fn split_line_number(logger: &str) -> Option<(&str, &str)> {
    let before_number = logger.trim_end_matches(|c: char| c.is_ascii_digit());
    let number = &logger[before_number.len()..];
    if number.is_empty() {
        return None;
    }
    let name = before_number.strip_suffix([':', '#'])?;
    Some((name, number))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn class_method_and_line(logger: &str) -> [&str; 3] {
        let mut event = Event::default();
        set_logger(logger, &mut event);
        [Tag::CLASS, Tag::METHOD, Tag::LINE].map(|tag| event.get(tag))
    }

    #[test]
    fn a_logger_may_name_a_place_in_the_code() {
        assert_eq!(class_method_and_line("main.go:12"), ["main.go", "", "12"]);
        assert_eq!(class_method_and_line("shop:pay:12"), ["shop", "pay", "12"]);
        assert_eq!(class_method_and_line("app::db#12"), ["app::db", "", "12"]);
        assert_eq!(class_method_and_line("App.Disk[14]"), ["App.Disk", "", ""]);
        assert_eq!(class_method_and_line("http2"), ["http2", "", ""]);
    }
}
