//! Finds the level among the tokens after a line's time. The tokens that are passed on the way
//! become the header's logger and context.

use smallvec::SmallVec;

use super::fields::Header;
use super::style::{LevelPlace, MAX_HEADER_FIELDS, Style};
use super::tokens::{self, LevelForms, Shape, Token};
use crate::trace::text::position_in;

/// The labels of the lines with which PostgreSQL adds to a record. They stand where a level would.
pub(in crate::ingest) const SUPPLEMENT_LABELS: [&str; 6] = [
    "DETAIL",
    "HINT",
    "STATEMENT",
    "CONTEXT",
    "QUERY",
    "LOCATION",
];

/// Whatever the style, a level may follow this many plain fields, such as a process and a thread.
const MAX_PLAIN_FIELDS: usize = 3;

/// A shorter bare word in capitals is more likely an acronym than a level: `TLS`, `POST`.
const SHORTEST_BARE_CUSTOM_LEVEL: usize = 5;
/// In brackets or before a colon, a level may be abbreviated to three letters.
const SHORTEST_MARKED_CUSTOM_LEVEL: usize = 3;
/// A longer word in capitals is more likely the name of a constant.
const LONGEST_CUSTOM_LEVEL: usize = 12;

/// Reads the level, and the fields between the end of the header so far and the level.
pub(super) fn read_level<'a>(header: &mut Header<'a>, line: &'a str, style: &Style) {
    let mut passed = SmallVec::<[Token; MAX_HEADER_FIELDS]>::new();
    let mut position = header.end;
    while may_have_level_after(&passed, style)
        && let Some(token) = tokens::at_with_separator(line, position, style.separator)
    {
        if let Some(level) = level_of(token, passed.len(), style) {
            take_level(header, line, token, level, &passed);
            return;
        }
        passed.push(token);
        position = token.end;
    }

    if let Some(usual) = style.usual_level
        && let Some(&token) = passed.get(usual.index)
    {
        let before = &passed[..usual.index];
        if is_custom_level(token, before, usual.shape) {
            take_level(header, line, token, token.text, before);
        }
    }
}

fn may_have_level_after(passed: &[Token], style: &Style) -> bool {
    if passed.is_empty() || passed.len() < style.level_reach {
        return true;
    }
    let is_plain_field = |token: &Token| token.shape != Shape::Word || token.is_number();
    passed.len() <= MAX_PLAIN_FIELDS && passed.iter().all(is_plain_field)
}

/// The level that a token gives its line, when `index` tokens stand between the time and it.
#[inline]
fn level_of<'a>(token: Token<'a>, index: usize, style: &Style) -> Option<&'a str> {
    if style.expects_level_at(index) {
        return level_in_usual_place(token, style);
    }
    // Elsewhere, `error` may be a word of the message.
    let level = token.level(LevelForms::Names)?;
    let is_first_label = index == 0 && token.shape == Shape::Label;
    if is_first_label || token.marks_level(level) {
        Some(level)
    } else {
        None
    }
}

#[inline]
fn level_in_usual_place<'a>(token: Token<'a>, style: &Style) -> Option<&'a str> {
    let forms = if style.has_letter_levels {
        LevelForms::NamesAndLetters
    } else {
        LevelForms::Names
    };
    if let Some(level) = token.level(forms) {
        return Some(level);
    }
    let level = tokens::everyday_level(token.text)?;
    let is_set_off = token.shape != Shape::Word || tokens::is_in_capitals(token.text);
    let is_level = style.has_everyday_levels || (is_set_off && !style.is_measuring);
    if is_level { Some(level.name()) } else { None }
}

/// Whether an unknown word in the level's place is a level that the program has defined, such as
/// `AUDIT`, and not the start of a message.
fn is_custom_level(token: Token, before: &[Token], usual_shape: Shape) -> bool {
    let shortest = if usual_shape == Shape::Word {
        SHORTEST_BARE_CUSTOM_LEVEL
    } else {
        SHORTEST_MARKED_CUSTOM_LEVEL
    };
    token.shape == usual_shape
        && (shortest..=LONGEST_CUSTOM_LEVEL).contains(&token.text.len())
        && token.text.bytes().all(|byte| byte.is_ascii_uppercase())
        && !before.iter().any(is_word_of_sentence)
        && !SUPPLEMENT_LABELS.contains(&token.text)
}

fn is_word_of_sentence(token: &Token) -> bool {
    token.shape == Shape::Word && token.text.bytes().all(|byte| byte.is_ascii_alphabetic())
}

/// Extends the header up to `token`, which holds its level. Of the tokens `before` that, the last
/// that could be a logger is the logger, and the others are context.
pub(super) fn take_level<'a>(
    header: &mut Header<'a>,
    line: &'a str,
    token: Token<'a>,
    level: &'a str,
    before: &[Token<'a>],
) {
    header.level = level;
    header.level_place = Some(LevelPlace {
        index: before.len(),
        shape: token.shape,
    });
    header.end = token.end;

    let logger_index = before.iter().rposition(could_be_logger);
    for (index, field) in before.iter().enumerate() {
        if Some(index) == logger_index {
            header.logger = field.text;
        } else if field.shape != Shape::Separator {
            header.context.push(field.text);
        }
    }
    if token.text.len() > level.len() {
        read_rest_of_token(header, line, token);
    }
}

/// Whether a token could name a logger. In brackets only a qualified name can, since a simple name
/// there is a thread.
fn could_be_logger(token: &Token) -> bool {
    if token.shape == Shape::Bracket {
        token.is_qualified()
    } else {
        token.is_name()
    }
}

/// Reads what shares a token with the level.
fn read_rest_of_token<'a>(header: &mut Header<'a>, line: &'a str, token: Token<'a>) {
    if let Some(rest) = token.text.strip_prefix(header.level)
        && let Some(after_level) = rest.strip_prefix([':', '/', ','])
    {
        if token.shape == Shape::Bracket {
            // `[INFO/Worker]`
            header.context.push(after_level);
        } else {
            read_logger_joined_to_level(header, line, after_level);
        }
    } else if let Some(rest) = token.text.strip_suffix(header.level) {
        // `[core:error]` or `level=error`
        let before_level = rest.trim_end_matches([':', '.', '=']);
        if !before_level.is_empty() && before_level != "level" {
            header.context.push(before_level);
        }
    }
}

/// Reads the logger in `WARNING:root:text` or `E/Tag(12): text`. `after_level` is the part of the
/// token after the level and its `:` or `/`. If no colon ends a logger there, it starts the message.
fn read_logger_joined_to_level<'a>(header: &mut Header<'a>, line: &'a str, after_level: &'a str) {
    let start = position_in(line, after_level);
    // The line is searched, because the colon that ends a label is not in the token's text.
    match line[start..].find(':') {
        Some(length) if length <= after_level.len() => {
            // A process number in parentheses may follow the logger's name.
            header.logger = after_level[..length].split('(').next().unwrap_or("");
            header.end = start + length + 1;
        }
        _ => header.end = start,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ingest::formats::header::{TimePlace, TimeSyntax};

    /// Reads a text as what follows the time, in a file that has its level first.
    fn read(text: &str) -> String {
        let mut style = Style::timed(TimeSyntax::Dated, TimePlace::Words(0..=0));
        style.level_reach = 1;
        style.usual_level = Some(LevelPlace {
            index: 0,
            shape: Shape::Word,
        });
        let mut header = Header::default();
        read_level(&mut header, text, &style);
        header.describe(text)
    }

    #[test]
    fn out_of_its_place_a_level_must_be_marked() {
        assert_eq!(read("error disk full"), "level=[error] message=[disk full]");
        assert_eq!(
            read("[main] 12 ERROR disk full"),
            "level=[ERROR] context=[main,12] message=[disk full]"
        );
        assert_eq!(
            read("[main] error rates are low"),
            "message=[[main] error rates are low]"
        );
    }

    #[test]
    fn a_level_may_share_its_token() {
        assert_eq!(
            read("WARNING:root:disk full"),
            "level=[WARNING] logger=[root] message=[disk full]"
        );
        assert_eq!(
            read("[core:error] disk full"),
            "level=[error] context=[core] message=[disk full]"
        );
    }

    #[test]
    fn a_custom_level_is_no_acronym() {
        assert_eq!(read("AUDIT signed in"), "level=[AUDIT] message=[signed in]");
        assert_eq!(read("TLS is off"), "message=[TLS is off]");
    }
}
