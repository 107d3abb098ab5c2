//! Reads the header of a line that has a time: first the fields before the time, then the level,
//! and then the logger.

use super::fields::Header;
use super::level::read_level;
use super::logger::read_logger;
use super::style::{Style, TimePlace};
use super::times::{self, FoundTime};
use super::tokens::{self, LevelForms, Shape, Token};
use super::untimed::header_with_marked_level;
use crate::ingest::formats::lines;

/// Words of a sentence that a time may follow.
const WORDS_BEFORE_TIME_IN_PROSE: [&str; 10] = [
    "at", "on", "since", "until", "from", "to", "is", "of", "by", "for",
];
/// This many words in small letters before a time are taken for a sentence, and not for fields.
const MIN_WORDS_OF_PROSE: usize = 4;

impl<'a> Header<'a> {
    /// The header of a line, if it has one in this style.
    pub fn in_style(line: &'a str, style: &Style) -> Option<Self> {
        let indent = lines::indent_length(line);
        if indent > style.max_indent {
            return None;
        }
        match &style.time_place {
            TimePlace::Words(words) => {
                let time = times::in_words(line, indent, &style.time_syntax, words.clone())?;
                Some(header_around_time(time, line, style))
            }
            TimePlace::Anywhere => {
                let time = times::anywhere(line, &style.time_syntax)?;
                Some(Self {
                    time: Some(time),
                    ..Self::with_level_alone(first_marked_level(line))
                })
            }
        }
    }
}

/// The header of a line whose time has been found.
pub(super) fn header_around_time<'a>(time: FoundTime, line: &'a str, style: &Style) -> Header<'a> {
    let prefix = &line[..time.place.start];
    let has_words_before_time = time.words_before > 0;
    if has_words_before_time && is_prose(prefix) {
        let level = header_with_marked_level(line).map_or("", |header| header.level);
        return Header {
            time: Some(time),
            ..Header::with_level_alone(level)
        };
    }

    let mut header = Header {
        end: time.place.end,
        time: Some(time),
        ..Header::default()
    };
    if !prefix.is_empty() {
        read_fields_before_time(&mut header, prefix);
    }
    if style.has_two_lines {
        return header;
    }
    // A letter is not enough: Ruby has the level's letter before the time, and its name after.
    let has_level_name = header.level.len() > 1;
    if !has_level_name || style.usual_level.is_some() {
        read_level(&mut header, line, style);
    }
    read_logger(&mut header, line, style);
    header
}

fn read_fields_before_time<'a>(header: &mut Header<'a>, prefix: &'a str) {
    let mut position = 0;
    while let Some(token) = tokens::at(prefix, position) {
        position = token.end;
        let text = token.text.trim_end_matches([',', '[', '(', '<', '#', '"']);
        // No message starts before the time, so a level there may be in small letters, as in
        // `name:info`. `Token::level` allows that only for a token in brackets.
        let as_if_in_brackets = Token {
            text,
            shape: Shape::Bracket,
            end: token.end,
        };
        if header.level.is_empty()
            && let Some(level) = as_if_in_brackets.level(LevelForms::NamesAndLetters)
        {
            header.level = level;
        } else if token.shape != Shape::Separator && !text.is_empty() {
            header.context.push(text);
        }
    }
}

/// Whether what stands before a time is the start of a sentence, and not fields.
fn is_prose(prefix: &str) -> bool {
    if !prefix.ends_with(' ') {
        return false;
    }
    let last_word = prefix.split_ascii_whitespace().next_back().unwrap_or("");
    if WORDS_BEFORE_TIME_IN_PROSE.contains(&last_word) {
        return true;
    }
    let is_in_small_letters = |word: &&str| word.bytes().all(|byte| byte.is_ascii_lowercase());
    let plain_words = prefix.split_ascii_whitespace().filter(is_in_small_letters);
    plain_words.count() >= MIN_WORDS_OF_PROSE
}

/// The first level in a line that is marked as one. It is empty if there is none.
fn first_marked_level(line: &str) -> &str {
    let mut position = 0;
    while let Some(token) = tokens::at(line, position) {
        if let Some(level) = token.level(LevelForms::Names)
            && token.marks_level(level)
        {
            return level;
        }
        position = token.end;
    }
    ""
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ingest::formats::header::TimeSyntax;

    fn read(line: &str, time_place: TimePlace) -> Option<String> {
        let style = Style::timed(TimeSyntax::Dated, time_place);
        Header::in_style(line, &style).map(|header| header.describe(line))
    }

    #[test]
    fn fields_may_stand_before_the_time() {
        let header = read(
            "web1 info 2026-03-24 10:15:07 ready",
            TimePlace::Words(1..=3),
        );
        assert_eq!(
            header.unwrap(),
            "level=[info] context=[web1] message=[ready]"
        );
    }

    #[test]
    fn a_sentence_before_the_time_is_part_of_the_message() {
        let line = "Started at 2026-03-24 10:15:07 by cron";
        assert_eq!(
            read(line, TimePlace::Words(1..=3)).unwrap(),
            format!("message=[{line}]")
        );
    }

    #[test]
    fn with_its_time_anywhere_the_whole_line_is_the_message() {
        let line = "no error yet [WARN] due=2026-03-24T10:15:07";
        assert_eq!(
            read(line, TimePlace::Anywhere).unwrap(),
            format!("level=[WARN] message=[{line}]")
        );
    }

    #[test]
    fn an_indented_line_has_no_header() {
        assert_eq!(
            read(" 2026-03-24 10:15:07 ready", TimePlace::Words(0..=0)),
            None
        );
    }
}
