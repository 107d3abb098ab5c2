//! Finds the logger after a line's level, and with it the end of the header. Numbers and brackets
//! around the logger become the header's context.

use super::fields::Header;
use super::style::{Loggers, MAX_HEADER_FIELDS, Style};
use super::tokens::{self, Shape, Token};

/// What one token after the level means for the header.
#[derive(Clone, Copy)]
enum Step {
    /// The token is part of the header, as are all tokens before it.
    Keep,
    /// The token is the last of the header, and the message follows it.
    KeepAndStop,
    /// The token is part of the header only if a later token is kept.
    Tentative,
    /// The message has begun.
    Stop,
}

/// A token that may be a field of the header, with what follows it.
struct Candidate<'a> {
    token: Token<'a>,
    next: Option<Token<'a>>,
    /// The line after the token.
    rest: &'a str,
}

impl Candidate<'_> {
    fn is_before(&self, shape: Shape) -> bool {
        self.next.is_some_and(|next| next.shape == shape)
    }

    /// Whether more than a single space follows the token, which is rare for a word of a sentence.
    fn is_set_off(&self) -> bool {
        self.token.shape == Shape::Label
            || self.is_before(Shape::Separator)
            || self.rest.starts_with(['\t', ']'])
            || self.rest.starts_with("  ")
    }

    /// The spans of Rust's `tracing` stand before its target: `request{id=7}: app::db: text`.
    fn is_tracing_span(&self) -> bool {
        if self.token.shape != Shape::Label {
            return false;
        }
        let is_target = |next: Token| next.shape == Shape::Label && next.text.contains("::");
        let is_before_target = self.next.is_some_and(is_target);
        self.token.text.contains('{') || (is_before_target && !self.token.is_qualified())
    }

    fn is_logger(&self, style: &Style) -> bool {
        match style.loggers {
            Loggers::None => false,
            Loggers::Unmistakable => self.is_unmistakable_logger(),
            Loggers::Any => self.is_likely_logger(style),
        }
    }

    fn is_unmistakable_logger(&self) -> bool {
        let token = self.token;
        // .NET ends the line with `Category[14]`, and has the message on the next.
        if self.next.is_none() && token.text.ends_with(']') && token.is_name() {
            return true;
        }
        token.is_qualified() && (self.is_set_off() || ends_in_class_name(token.text))
    }

    fn is_likely_logger(&self, style: &Style) -> bool {
        let token = self.token;
        if token.shape == Shape::Label && !style.has_label_loggers {
            return token.is_qualified();
        }
        if self.is_set_off() || self.is_before(Shape::Bracket) || style.has_requests {
            token.is_name()
        } else {
            token.is_qualified()
        }
    }
}

fn ends_in_class_name(name: &str) -> bool {
    let last_part = name.rsplit('.').next().unwrap_or(name);
    last_part.starts_with(char::is_uppercase)
}

/// Reads the logger and the fields around it, from the end of the header so far.
pub(super) fn read_logger<'a>(header: &mut Header<'a>, line: &'a str, style: &Style) {
    let had_logger_at_start = !header.logger.is_empty();
    let mut kept_fields = header.context.len();
    let mut next = tokens::at_with_separator(line, header.end, style.separator);
    for _ in 0..MAX_HEADER_FIELDS {
        let Some(token) = next else { break };
        next = tokens::at_with_separator(line, token.end, style.separator);
        let candidate = Candidate {
            token,
            next,
            rest: &line[token.end..],
        };
        let step = if header.logger.is_empty() {
            read_before_logger(header, &candidate, style)
        } else if token.shape == Shape::Bracket && !had_logger_at_start {
            read_request(header, &candidate)
        } else {
            read_after_logger(header, &candidate)
        };
        if matches!(step, Step::Keep | Step::KeepAndStop) {
            header.end = token.end;
            kept_fields = header.context.len();
        }
        if matches!(step, Step::Stop | Step::KeepAndStop) {
            break;
        }
    }
    header.context.truncate(kept_fields);

    // A bracket may enclose the whole header.
    if line[header.end..].starts_with([']', '>']) {
        header.end += 1;
    }
    let has_fields_before_time = header
        .time
        .as_ref()
        .is_some_and(|time| time.words_before > 0);
    if header.logger.is_empty() && !has_fields_before_time {
        take_logger_from_context(header);
    }
}

#[inline]
fn read_before_logger<'a>(
    header: &mut Header<'a>,
    candidate: &Candidate<'a>,
    style: &Style,
) -> Step {
    let token = candidate.token;
    match token.shape {
        Shape::Separator => Step::Keep,
        // Brackets that end the line are its message.
        Shape::Bracket if candidate.next.is_none() => Step::Stop,
        Shape::Bracket => {
            header.context.push(token.text);
            let may_be_prose = token.text.contains(' ') && !token.text.starts_with("req-");
            if may_be_prose {
                Step::Tentative
            } else {
                Step::Keep
            }
        }
        _ if token.is_number() => read_number(header, token),
        _ if style.loggers == Loggers::None => Step::Stop,
        _ if candidate.is_tracing_span() => {
            header.context.push(token.text);
            Step::Tentative
        }
        _ if candidate.is_logger(style) => {
            header.logger = token.text;
            let ends_header = token.shape == Shape::Label || candidate.rest.starts_with(']');
            if ends_header {
                Step::KeepAndStop
            } else {
                Step::Keep
            }
        }
        _ => Step::Stop,
    }
}

#[inline]
fn read_after_logger<'a>(header: &mut Header<'a>, candidate: &Candidate<'a>) -> Step {
    let token = candidate.token;
    match token.shape {
        // More columns may follow a bar, but a dash or a colon leads to the message.
        Shape::Separator if token.text == "|" => Step::Keep,
        Shape::Separator => Step::KeepAndStop,
        Shape::Bracket if candidate.next.is_none() => Step::Stop,
        _ if token.is_number() && candidate.is_set_off() => read_number(header, token),
        _ => Step::Stop,
    }
}

/// Reads the brackets that name a request, as in `INFO nova.api [req-1 ann]`.
fn read_request<'a>(header: &mut Header<'a>, candidate: &Candidate<'a>) -> Step {
    header.context.push(candidate.token.text);
    header.has_request = true;
    if candidate.is_before(Shape::Separator) {
        Step::Keep
    } else {
        Step::KeepAndStop
    }
}

/// A number with no colon after it may start the message, as in `3 jobs are left`.
fn read_number<'a>(header: &mut Header<'a>, token: Token<'a>) -> Step {
    header.context.push(token.text);
    if token.shape == Shape::Label {
        Step::Keep
    } else {
        Step::Tentative
    }
}

/// A qualified name among the other fields, such as `[a.b.C]`, is the logger if nothing else is.
fn take_logger_from_context(header: &mut Header) {
    let index = header
        .context
        .iter()
        .rposition(|field| is_qualified_field(field));
    if let Some(index) = index {
        header.logger = header.context.remove(index);
    }
}

fn is_qualified_field(text: &str) -> bool {
    // Only the text decides whether a token is qualified, so its position does not matter.
    let token = Token {
        text,
        shape: Shape::Bracket,
        end: 0,
    };
    token.is_qualified()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ingest::formats::header::{TimePlace, TimeSyntax};

    /// Reads a text as what follows the level.
    fn read(text: &str, loggers: Loggers) -> String {
        let mut style = Style::timed(TimeSyntax::Dated, TimePlace::Words(0..=0));
        style.loggers = loggers;
        let mut header = Header::default();
        read_logger(&mut header, text, &style);
        header.describe(text)
    }

    #[test]
    fn the_style_says_which_names_are_loggers() {
        assert_eq!(
            read("db: ready", Loggers::Any),
            "logger=[db] message=[ready]"
        );
        assert_eq!(
            read("db: ready", Loggers::Unmistakable),
            "message=[db: ready]"
        );
        assert_eq!(
            read("app.Db ready", Loggers::Unmistakable),
            "logger=[app.Db] message=[ready]"
        );
        assert_eq!(
            read("app.Db ready", Loggers::None),
            "message=[app.Db ready]"
        );
    }

    #[test]
    fn a_number_is_a_field_only_if_the_header_goes_on() {
        assert_eq!(
            read("12 --- [main] a.B : ready", Loggers::Any),
            "logger=[a.B] context=[12,main] message=[ready]"
        );
        assert_eq!(
            read("12 jobs are left", Loggers::Any),
            "message=[12 jobs are left]"
        );
    }

    #[test]
    fn spans_and_requests_are_context() {
        assert_eq!(
            read("job{id=7}: app::db: ready", Loggers::Any),
            "logger=[app::db] context=[job{id=7}] message=[ready]"
        );
        assert_eq!(
            read("nova.api [req-1 ann] ready", Loggers::Any),
            "logger=[nova.api] context=[req-1 ann] message=[ready]"
        );
    }

    #[test]
    fn a_qualified_name_in_brackets_is_the_logger() {
        assert_eq!(
            read("[main] [a.b.C] ready", Loggers::None),
            "logger=[a.b.C] context=[main] message=[ready]"
        );
    }
}
