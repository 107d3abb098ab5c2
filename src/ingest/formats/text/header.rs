//! The header of one log line: its time, level and logger, and where its message starts.
//!
//! No layout is built in. The time is found by its spelling, the level by its name, and the logger by
//! its place next to them. The [`Style`] of a file says which of these its lines have.

use std::sync::LazyLock;

use smallvec::SmallVec;

use super::style::{Clocking, LevelPlace, Loggers, REACH, Style, TimePlace};
use super::times::{self, FoundTime};
use super::tokens::{self, Shape, Token};
use crate::trace::Level;

/// What a line says before its message.
#[derive(Default)]
pub(in crate::ingest) struct Header<'a> {
    pub time: Option<FoundTime>,
    pub level: &'a str,
    pub(super) level_place: Option<LevelPlace>,
    pub logger: &'a str,
    /// The other fields, such as a thread or a process number.
    pub context: SmallVec<[&'a str; 4]>,
    /// Whether brackets follow the logger.
    pub(super) has_request: bool,
    /// Where the message starts.
    pub end: usize,
}

/// For a line that is read by itself, with no file around it to learn from.
static LOOSE: LazyLock<Style> = LazyLock::new(|| Style {
    level_reach: 5,
    loggers: Loggers::Plain,
    ..Style::timed(Clocking::Dated, TimePlace::Anywhere)
});

/// The labels of the lines with which PostgreSQL adds to a record.
pub(super) const SUPPLEMENTS: [&str; 6] = [
    "DETAIL",
    "HINT",
    "STATEMENT",
    "CONTEXT",
    "QUERY",
    "LOCATION",
];

/// Words of a sentence that a time may follow.
const BEFORE_TIME_IN_PROSE: [&str; 10] = [
    "at", "on", "since", "until", "from", "to", "is", "of", "by", "for",
];

impl<'a> Header<'a> {
    /// The header of a line, if it has one in this style.
    pub(super) fn of(line: &'a str, style: &Style) -> Option<Self> {
        let indent = line.len() - line.trim_ascii_start().len();
        if indent > style.indent {
            return None;
        }
        Some(match &style.time_place {
            TimePlace::Words(words) => Self::around(
                times::in_words(line, indent, &style.clocking, words.clone())?,
                line,
                style,
            ),
            TimePlace::Anywhere => {
                Self::of_whole_line(times::anywhere(line, &style.clocking)?, line)
            }
        })
    }

    /// The header of a line that has a time or a level of its own, in any layout.
    pub fn loose(line: &'a str) -> Option<Self> {
        // A level may be aligned to the right, but what is indented further belongs to the line before.
        let indent = line.len() - line.trim_start_matches(' ').len();
        if indent > 2 || line[indent..].starts_with('\t') {
            return Self::of_indented_failure(line);
        }
        let time = times::in_words(line, indent, &Clocking::Dated, 0..=3)
            .or_else(|| times::in_words(line, indent, &Clocking::TimeOfDay, 0..=0))
            .or_else(|| times::impossible(line));
        if let Some(time) = time {
            let is_at_start =
                time.word == 0 && indent == 0 && !line.starts_with(['"', '\'', '{', '(']);
            let is_in_brackets = line[..time.place.start].ends_with(" [");
            let header = Self::around(time, line, &LOOSE);
            // Further in, a time is more likely a value that the line mentions.
            if is_at_start || is_in_brackets || !header.level.is_empty() {
                return Some(header);
            }
        }
        Self::of_level(line)
            .filter(|header| indent == 0 || tokens::is_in_capitals(header.level) && header.end > 0)
    }

    /// The header of an indented line that starts as a warning or an error does, which must not be lost in
    /// the record before it.
    fn of_indented_failure(line: &'a str) -> Option<Self> {
        let indent = line.len() - line.trim_ascii_start().len();
        let header = match times::in_words(line, indent, &Clocking::Dated, 0..=0) {
            Some(time) => Self::around(time, line, &LOOSE),
            None => {
                let token = tokens::at(line, indent)?;
                let mut header = Self::default();
                header.take_level(
                    token,
                    token.level(false).filter(|level| *level == token.text)?,
                    &[],
                    line,
                );
                header
            }
        };
        let is_failure = tokens::is_in_capitals(header.level)
            && Level::parse(header.level) >= Some(Level::Warning);
        // `ERROR = 40` and `ERROR: 0` are lines of code or of a table.
        let message = line[header.end..].trim_ascii_start();
        let has_words = !message.starts_with('=') && message.contains(char::is_alphabetic);
        (is_failure && has_words).then_some(header)
    }

    /// The header of a line whose first word is a level, however it is written.
    pub fn of_first_word(line: &'a str) -> Option<Self> {
        let token = tokens::at(line, 0).filter(|_| !line.starts_with([' ', '\t']))?;
        let mut header = Self::default();
        header.take_level(token, token.level(false)?, &[], line);
        header.read_logger(line, &LOOSE);
        Some(header)
    }

    /// The header of a line with no time, whose level is among its first words and is marked as one.
    fn of_level(line: &'a str) -> Option<Self> {
        let whole_line = |level| Self {
            level,
            ..Self::default()
        };
        if let Some((level, end)) = runners_mark(line) {
            return Some(Self {
                end,
                ..whole_line(level)
            });
        }
        if starts_with_error_code(line) {
            return Some(whole_line(Level::Error.name()));
        }
        let mut before = SmallVec::<[Token; 3]>::new();
        while before.len() < 3 {
            let token = tokens::at(line, before.last().map_or(0, |last| last.end))?;
            let is_after_fields = before.iter().all(|token| token.shape != Shape::Word);
            let has_letter = token.text.as_bytes().get(1) == Some(&b'/');
            if let Some(level) = token.level(has_letter && before.is_empty()) {
                let is_label = token.shape == Shape::Label && token.text == level;
                if is_after_fields && token.marks(level) || before.is_empty() && is_label {
                    let mut header = Self::default();
                    header.take_level(token, level, &before, line);
                    header.read_logger(line, &LOOSE);
                    // `Warning: the disk is full` is one sentence, and `nginx: [emerg] …` says who speaks.
                    let is_sentence = !token.marks(level) && header.logger.is_empty()
                        || before.iter().any(|token| token.shape == Shape::Label);
                    return Some(if is_sentence {
                        whole_line(level)
                    } else {
                        header
                    });
                }
                let is_titled = is_label && level.starts_with(|c: char| c.is_ascii_uppercase());
                if is_after_fields && is_label
                    || before.len() == 1 && (token.marks(level) || is_titled)
                {
                    return Some(whole_line(level));
                }
            }
            // Python's `a.py:3: UserWarning: …`.
            if token.shape == Shape::Label && token.text.ends_with("Warning") && is_after_fields {
                return Some(whole_line(Level::Warning.name()));
            }
            before.push(token);
        }
        None
    }

    /// The header of a line that has its time somewhere in its message.
    fn of_whole_line(time: FoundTime, line: &'a str) -> Self {
        let mut level = "";
        let mut at = 0;
        while level.is_empty()
            && let Some(token) = tokens::at(line, at)
        {
            level = token
                .level(false)
                .filter(|level| token.marks(level))
                .unwrap_or("");
            at = token.end;
        }
        Self {
            time: Some(time),
            level,
            ..Self::default()
        }
    }

    fn around(time: FoundTime, line: &'a str, style: &Style) -> Self {
        let prefix = &line[..time.place.start];
        if time.word > 0 && is_prose(prefix) {
            return Self {
                level: Self::of_level(line).map_or("", |header| header.level),
                time: Some(time),
                ..Self::default()
            };
        }
        let mut header = Self {
            end: time.place.end,
            time: Some(time),
            ..Self::default()
        };
        if !prefix.is_empty() {
            header.read_prefix(prefix);
        }
        if !style.has_two_lines {
            // Ruby has the level's letter before the time, and its name after.
            if header.level.len() <= 1 || style.usual_level.is_some() {
                header.read_level(line, style);
            }
            header.read_logger(line, style);
        }
        header
    }

    /// Where the time stands; nowhere if there is none.
    pub fn time_place(&self) -> std::ops::Range<usize> {
        self.time.as_ref().map_or(0..0, |time| time.place.clone())
    }

    /// The fields before the time.
    fn read_prefix(&mut self, prefix: &'a str) {
        let mut at = 0;
        while let Some(token) = tokens::at(prefix, at) {
            at = token.end;
            let token = Token {
                text: token.text.trim_end_matches([',', '[', '(', '<', '#', '"']),
                ..token
            };
            // No message starts before the time, so a level there needs no capitals, even in `name:info`.
            match (Token {
                shape: Shape::Bracket,
                ..token
            })
            .level(true)
            .filter(|_| self.level.is_empty())
            {
                Some(level) => self.level = level,
                None if token.shape == Shape::Separator || token.text.is_empty() => {}
                None => self.context.push(token.text),
            }
        }
    }

    /// The level, and the fields between the time and it.
    fn read_level(&mut self, line: &'a str, style: &Style) {
        // Where most lines have no level, one may still follow a process number or a thread.
        let is_in_reach = |before: &[Token]| {
            let is_field = |token: &Token| token.shape != Shape::Word || token.is_number();
            before.len() < style.level_reach.max(1)
                || before.len() < 4 && before.iter().all(is_field)
        };
        let mut before = SmallVec::<[Token; REACH]>::new();
        let mut at = self.end;
        while is_in_reach(&before)
            && let Some(token) = tokens::between(line, at, style.separator)
        {
            let is_usual = style.is_usual_level_token(before.len());
            let is_first_label = before.is_empty() && token.shape == Shape::Label;
            let named = token.level(style.has_letters && is_usual);
            let level = named.filter(|level| is_usual || is_first_label || token.marks(level));
            let is_set_off = token.shape != Shape::Word || tokens::is_in_capitals(token.text);
            let may_be_dialect =
                is_usual && (style.has_dialect || is_set_off && !style.is_measuring);
            let in_dialect = || tokens::dialect_level(token.text).filter(|_| may_be_dialect);
            if let Some(level) = level.or_else(|| Some(in_dialect()?.name())) {
                return self.take_level(token, level, &before, line);
            }
            before.push(token);
            at = token.end;
        }
        if let Some(place) = style.usual_level
            && let Some((before, [token, ..])) = before.split_at_checked(place.token)
            && is_own_level(*token, before, place)
        {
            self.take_level(*token, token.text, before, line);
        }
    }

    fn take_level(
        &mut self,
        token: Token<'a>,
        level: &'a str,
        before: &[Token<'a>],
        line: &'a str,
    ) {
        self.level = level;
        self.level_place = Some(LevelPlace {
            token: before.len(),
            shape: token.shape,
        });
        self.end = token.end;
        let is_logger = |token: &Token| {
            token.shape != Shape::Bracket && token.is_name() || token.is_qualified()
        };
        let logger = before.iter().rposition(is_logger);
        for (index, other) in before.iter().enumerate() {
            if Some(index) == logger {
                self.logger = other.text;
            } else if other.shape != Shape::Separator {
                self.context.push(other.text);
            }
        }
        if token.text.len() > level.len() {
            self.read_beside_level(line, token);
        }
    }

    /// What shares a token with the level: `WARNING:root:text`, `E/Tag(12):` or `[core:error]`.
    fn read_beside_level(&mut self, line: &'a str, token: Token<'a>) {
        let Some(rest) = token
            .text
            .strip_prefix(self.level)
            .and_then(|rest| rest.strip_prefix([':', '/', ',']))
        else {
            let other = token
                .text
                .strip_suffix(self.level)
                .unwrap_or("")
                .trim_end_matches([':', '.', '=']);
            if !other.is_empty() && other != "level" {
                self.context.push(other);
            }
            return;
        };
        let start = rest.as_ptr() as usize - line.as_ptr() as usize;
        if token.shape == Shape::Bracket {
            self.context.push(rest);
        } else if let Some(length) = line[start..]
            .find(':')
            .filter(|length| *length <= rest.len())
        {
            self.logger = rest[..length].split('(').next().unwrap_or("");
            self.end = start + length + 1;
        } else {
            self.end = start;
        }
    }

    /// The logger, and the fields around it. Fields count only if the header goes on after them.
    fn read_logger(&mut self, line: &'a str, style: &Style) {
        let mut kept_fields = self.context.len();
        let mut is_after_logger = false;
        let mut next = tokens::between(line, self.end, style.separator);
        for _ in 0..REACH {
            let Some(token) = next else { break };
            next = tokens::between(line, token.end, style.separator);
            let after = &line[token.end..];
            let is_before_separator = next.is_some_and(|next| next.shape == Shape::Separator);
            let is_set_off = token.shape == Shape::Label
                || is_before_separator
                || after.starts_with(['\t', ']'])
                || after.starts_with("  ");
            let step = match token.shape {
                Shape::Separator if self.logger.is_empty() || token.text == "|" => Step::Keep,
                Shape::Separator => Step::KeepAndStop,
                // What ends the line is its message.
                Shape::Bracket if next.is_none() && !is_after_logger => Step::Stop,
                Shape::Bracket if is_after_logger => {
                    self.context.push(token.text);
                    self.has_request = true;
                    if is_before_separator {
                        Step::Keep
                    } else {
                        Step::KeepAndStop
                    }
                }
                Shape::Bracket if self.logger.is_empty() => {
                    self.context.push(token.text);
                    let may_be_words = token.text.contains(' ') && !token.text.starts_with("req-");
                    if may_be_words {
                        Step::Continue
                    } else {
                        Step::Keep
                    }
                }
                _ if token.is_number() && (self.logger.is_empty() || is_set_off) => {
                    self.context.push(token.text);
                    if token.shape == Shape::Label {
                        Step::Keep
                    } else {
                        Step::Continue
                    }
                }
                _ if !self.logger.is_empty() || style.loggers == Loggers::None => Step::Stop,
                Shape::Label if is_tracing_span(token, next) => {
                    self.context.push(token.text);
                    Step::Continue
                }
                _ if is_logger(token, next, is_set_off, style) => {
                    self.logger = token.text;
                    is_after_logger = true;
                    if token.shape == Shape::Label || after.starts_with(']') {
                        Step::KeepAndStop
                    } else {
                        Step::Keep
                    }
                }
                _ => Step::Stop,
            };
            if matches!(step, Step::Keep | Step::KeepAndStop) {
                self.end = token.end;
                kept_fields = self.context.len();
            }
            if matches!(step, Step::Stop | Step::KeepAndStop) {
                break;
            }
        }
        self.context.truncate(kept_fields);
        if line[self.end..].starts_with([']', '>']) {
            self.end += 1;
        }
        if self.logger.is_empty() && self.time.as_ref().is_none_or(|time| time.word == 0) {
            let is_qualified = |text: &&str| {
                Token {
                    text,
                    shape: Shape::Bracket,
                    end: 0,
                }
                .is_qualified()
            };
            if let Some(index) = self.context.iter().rposition(is_qualified) {
                self.logger = self.context.remove(index);
            }
        }
    }
}

/// What one token after the level means for the header.
enum Step {
    /// It is part of the header, as are those before it.
    Keep,
    /// The same, and the message follows.
    KeepAndStop,
    /// It is part of the header if a later one is.
    Continue,
    /// The message has begun.
    Stop,
}

fn is_logger(token: Token, next: Option<Token>, is_set_off: bool, style: &Style) -> bool {
    if style.loggers == Loggers::Plain {
        let is_class = || {
            token
                .text
                .rsplit('.')
                .next()
                .is_some_and(|last| last.starts_with(char::is_uppercase))
        };
        let is_dotnet_category = next.is_none() && token.text.ends_with(']') && token.is_name();
        return is_dotnet_category || token.is_qualified() && (is_set_off || is_class());
    }
    if token.shape == Shape::Label && !style.has_label_loggers && !token.is_qualified() {
        return false;
    }
    let is_before_bracket = next.is_some_and(|next| next.shape == Shape::Bracket);
    token.is_name()
        && (is_set_off || is_before_bracket || style.has_requests || token.is_qualified())
}

/// The spans of Rust's `tracing` stand before its target.
fn is_tracing_span(label: Token, next: Option<Token>) -> bool {
    let is_before_target =
        next.is_some_and(|next| next.shape == Shape::Label && next.text.contains("::"));
    label.text.contains('{') || is_before_target && !label.is_qualified()
}

/// Whether a word in the level's place is a level of this logger's own, and not the start of a message.
fn is_own_level(token: Token, before: &[Token], place: LevelPlace) -> bool {
    // Bare, a short word in capitals is more likely an acronym, such as `TLS` or `POST`.
    let shortest = if place.shape == Shape::Word { 5 } else { 3 };
    let is_after_words = before.iter().any(|token| {
        token.shape == Shape::Word && token.text.bytes().all(|b| b.is_ascii_alphabetic())
    });
    token.shape == place.shape
        && (shortest..=12).contains(&token.text.len())
        && token.text.bytes().all(|byte| byte.is_ascii_uppercase())
        && !is_after_words
        && !SUPPLEMENTS.contains(&token.text)
}

/// Whether what stands before a time is the start of a sentence, and not fields.
fn is_prose(prefix: &str) -> bool {
    if !prefix.ends_with(' ') {
        return false;
    }
    let is_plain_word = |word: &&str| word.bytes().all(|byte| byte.is_ascii_lowercase());
    let last_word = prefix.split_ascii_whitespace().next_back().unwrap_or("");
    BEFORE_TIME_IN_PROSE.contains(&last_word)
        || prefix
            .split_ascii_whitespace()
            .filter(is_plain_word)
            .count()
            >= 4
}

/// The level in a CI runner's `##[error]`, `::warning::` or `::error file=a::`, and where the message starts.
fn runners_mark(line: &str) -> Option<(&str, usize)> {
    let (mark, message) = match line.strip_prefix("##[") {
        Some(rest) => rest.split_once(']')?,
        None => line.strip_prefix("::")?.split_once("::")?,
    };
    let level = mark.split(' ').next()?;
    Level::parse(level).map(|_| (level, line.len() - message.len()))
}

/// Whether a line starts as `Error R14 (out of memory)` or `Error 1045: denied` does.
fn starts_with_error_code(line: &str) -> bool {
    let Some(code) = line
        .strip_prefix("Error ")
        .and_then(|rest| tokens::at(rest, 0))
    else {
        return false;
    };
    code.text.ends_with(|c: char| c.is_ascii_digit()) && tokens::is_in_capitals(code.text)
}
