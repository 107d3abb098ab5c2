//! The header of one log line: its time, level and logger, and where its message starts.
//!
//! No layout is built in. The time is found by its spelling, the level by its name, and the logger by
//! its place next to them. The [`Style`] of a file says which of these its lines have.

use smallvec::SmallVec;

use super::style::{Clocking, Style};
use super::tokens::{self, Sort, Token};
use crate::trace::time::{Day, Stamp};

/// How many tokens may stand before the time, and between the time and the level.
pub(super) const REACH: usize = 8;

/// What a line says before its message.
#[derive(Default)]
pub(super) struct Header<'a> {
    pub stamp: Option<Stamp>,
    /// Where the time stands in the line, and how many words are before it.
    pub time: std::ops::Range<usize>,
    pub time_word: usize,
    pub level: &'a str,
    /// How many tokens stand between the time and the level.
    pub level_token: Option<usize>,
    pub logger: &'a str,
    pub host: &'a str,
    pub program: &'a str,
    /// The other fields, such as a thread or a process number.
    pub context: Vec<&'a str>,
    /// Whether brackets follow the logger.
    pub has_request: bool,
    /// Where the header ends.
    pub end: usize,
}

const SEVERITIES: [&str; 8] = ["FATAL", "FATAL", "FATAL", "ERROR", "WARNING", "INFO", "INFO", "DEBUG"];

/// The level in syslog's `<PRI>`, whether RFC 5424's version follows, and their length.
fn priority(line: &str) -> Option<(&'static str, bool, usize)> {
    let (number, rest) = line.strip_prefix('<')?.split_once('>')?;
    let is_structured = rest.starts_with("1 ");
    Some((
        SEVERITIES[usize::from(number.parse::<u8>().ok()?) % 8],
        is_structured,
        number.len() + 2 + 2 * usize::from(is_structured),
    ))
}

/// The first time of some sort among a line's first words: the stamp, its place, and the word's number.
#[inline]
pub(super) fn find_time(
    line: &str,
    from: usize,
    clocking: &Clocking,
    words: std::ops::RangeInclusive<usize>,
) -> Option<(Stamp, std::ops::Range<usize>, usize)> {
    let (bytes, mut start) = (line.as_bytes(), from);
    for word in 0..=*words.end() {
        if words.contains(&word) {
            // glog puts the level's letter right before the date.
            let is_glog = matches!(bytes[start..], [b'I' | b'W' | b'E' | b'F', b'0'..=b'2', ..]);
            let at = start + usize::from(is_glog || matches!(bytes.get(start), Some(b'[' | b'(' | b'"' | b'<')));
            let found = match clocking {
                Clocking::Stated(format) => format.scan(&line[at..]),
                Clocking::Epoch => {
                    let length = bytes[at..].iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count();
                    let is_recent = |stamp: &Stamp| {
                        matches!(stamp, Stamp::Epoch(800_000_000_000_000_000..4_000_000_000_000_000_000))
                    };
                    Stamp::epoch(&line[at..at + length], None).filter(is_recent).map(|stamp| (stamp, length))
                }
                _ => Stamp::scan(&line[at..]).filter(|(stamp, _)| {
                    matches!(stamp, Stamp::Wall { day: Day::Absent, .. }) == matches!(clocking, Clocking::TimeOfDay)
                }),
            };
            if let Some((stamp, length)) = found {
                return Some((stamp, at..at + length, word));
            }
        }
        start += 1 + bytes[start..].iter().position(|byte| matches!(byte, b' ' | b'\t' | b'|' | b']'))?;
        start += bytes[start..].iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'|')).count();
    }
    None
}

impl<'a> Header<'a> {
    /// The header of a line, if it has one.
    pub fn of(line: &'a str, style: &Style) -> Option<Self> {
        let mut header = Self::default();
        let (severity, is_structured, from) = priority(line).filter(|_| style.has_coded_levels).unwrap_or_default();
        match &style.clocking {
            Clocking::Bare => return (!line.starts_with([' ', '\t']) && !line.is_empty()).then_some(header),
            Clocking::Untimed => {
                tokens::at(line, 0)
                    .filter(|token| !line.starts_with([' ', '\t']) && token.level(style.letters).is_some())?;
            }
            clocking => {
                let indent = line.len() - line.trim_ascii_start().len();
                let (stamp, time, word) = find_time(line, from.max(indent), clocking, style.time_words.clone())
                    .filter(|_| indent <= style.indent)?;
                header = Self { stamp: Some(stamp), time_word: word, level: severity, end: time.end, time, ..header };
                if style.has_coded_levels || header.time.start > 1 {
                    header.read_prefix(&line[from..header.time.start]);
                }
            }
        }
        if is_structured {
            header.read_structured(line);
        } else if style.is_syslog {
            header.read_syslog(line);
        } else if !style.is_access && !style.has_two_lines {
            if header.level.is_empty() || style.level_tokens > 0 {
                header.read_level(line, style);
            }
            header.read_logger(line, style);
        }
        Some(header)
    }

    /// The fields before the time.
    fn read_prefix(&mut self, prefix: &'a str) {
        let mut at = 0;
        while let Some(token) = tokens::at(prefix, at) {
            at = token.end;
            let token = Token { text: token.text.trim_end_matches([',', '[', '(']), ..token };
            match token.level(true).filter(|_| self.level.is_empty()) {
                Some(level) => self.level = level,
                None if token.sort == Sort::Separator || token.text.is_empty() => {}
                None => self.context.push(token.text),
            }
        }
    }

    /// RFC 5424: host, program, process and message id, then structured data, which stays in the message.
    fn read_structured(&mut self, line: &'a str) {
        let mut fields =
            line[self.end..].trim_ascii_start().splitn(5, ' ').map(|field| if field == "-" { "" } else { field });
        let [host, program, process, id, message] = [(); 5].map(|()| fields.next().unwrap_or(""));
        (self.host, self.program, self.logger) = (host, program, program);
        self.context.extend([process, id].into_iter().filter(|field| !field.is_empty()));
        self.end = line.len() - message.strip_prefix("- ").unwrap_or(message).trim_start_matches('\u{feff}').len();
    }

    /// RFC 3164: `host program[process]:`. A level is taken only from `<Error>:` or the message's first word.
    fn read_syslog(&mut self, line: &'a str) {
        let Some(host) = tokens::at(line, self.end) else { return };
        if host.sort == Sort::Word {
            (self.host, self.end) = (host.text, host.end);
        }
        let rest = &line[self.end..];
        let colon = rest
            .find(": ")
            .or(rest.strip_suffix(':').map(str::len))
            .filter(|at| rest[..*at].split_ascii_whitespace().count() <= 3);
        if let Some(colon) = colon {
            let (program, process) = rest[..colon].split_once('[').unwrap_or((&rest[..colon], ""));
            (self.program, self.end) = (program.trim_start_matches([' ', '-']), self.end + colon + 1);
            self.logger = self.program;
            self.context.extend(process.split(']').next().filter(|process| !process.is_empty()));
        }
        let is_marked = |token: &Token| token.sort != Sort::Word || !token.text.bytes().any(|b| b.is_ascii_lowercase());
        if self.level.is_empty() {
            let angled = colon.and_then(|colon| tokens::at(rest, rest[..colon].rfind(" <")?));
            self.level = angled
                .or_else(|| tokens::at(line, self.end))
                .filter(is_marked)
                .and_then(|token| token.level(false))
                .unwrap_or("");
        }
    }

    /// The level, and the fields between the time and it.
    fn read_level(&mut self, line: &'a str, style: &Style) {
        let (mut before, mut at) = (SmallVec::<[Token; REACH]>::new(), self.end);
        let mut found = None;
        // Where most lines have no level, one may still follow a process number or a thread.
        let is_in_reach = |before: &[Token]| {
            let is_field = |token: &Token| token.sort == Sort::Bracket || token.is_number();
            before.len() < style.level_tokens.max(1)
                || style.level_tokens == 0 && before.len() < 4 && before.iter().all(is_field)
        };
        while let Some(token) = tokens::at(line, at).filter(|_| is_in_reach(&before)) {
            let is_usual = Some(before.len()) == style.usual_level_token;
            let is_marked = |level: &&str| {
                is_usual
                    || token.sort == Sort::Bracket
                    || !level.bytes().any(|b| b.is_ascii_lowercase())
                    || style.is_learning
            };
            found = token
                .level(style.letters && (is_usual || style.is_learning))
                .filter(is_marked)
                .or_else(|| {
                    Some(token.text).filter(|text| {
                        style.has_dialect && (is_usual || style.is_learning) && tokens::dialect_level(text).is_some()
                    })
                })
                .map(|level| (token, level));
            if found.is_some() {
                break;
            }
            before.push(token);
            at = token.end;
        }
        // A word in capitals where the level usually stands is a level of this logger's own.
        let usual = style.usual_level_token.filter(|at| found.is_none() && *at < before.len());
        if let Some(at) = usual.filter(|at| {
            (3..=12).contains(&before[*at].text.len()) && before[*at].text.bytes().all(|b| b.is_ascii_uppercase())
        }) {
            found = Some((before[at], before[at].text));
            before.truncate(at);
        }
        let Some((token, level)) = found else { return };
        (self.level, self.level_token, self.end) = (level, Some(before.len()), token.end);
        let logger =
            before.iter().rposition(|token| token.sort != Sort::Bracket && token.is_name() || token.is_qualified());
        self.logger = logger.map_or("", |at| before[at].text);
        let others =
            before.iter().enumerate().filter(|(at, token)| Some(*at) != logger && token.sort != Sort::Separator);
        self.context.extend(others.map(|(_, token)| token.text));
        self.read_beside_level(line, token);
    }

    /// What shares a token with the level: `WARNING:root:text`, `E/Tag(12):` or `[core:error]`.
    fn read_beside_level(&mut self, line: &'a str, token: Token<'a>) {
        let Some(rest) = token.text.strip_prefix(self.level).and_then(|rest| rest.strip_prefix([':', '/'])) else {
            let other = token.text.strip_suffix(self.level).map(|other| other.trim_end_matches([':', '.', '=']));
            return self.context.extend(other.filter(|other| !other.is_empty()));
        };
        let start = rest.as_ptr() as usize - line.as_ptr() as usize;
        match (token.sort, line[start..].find(':').filter(|length| *length <= rest.len())) {
            (Sort::Bracket, _) => self.context.push(rest),
            (_, Some(length)) => {
                (self.logger, self.end) = (rest[..length].split('(').next().unwrap_or(""), start + length + 1)
            }
            (_, None) => self.end = start,
        }
    }

    /// The logger, and the fields around it. Fields count only if the header goes on after them.
    fn read_logger(&mut self, line: &'a str, style: &Style) {
        let (mut at, mut kept, mut is_open) = (self.end, self.context.len(), false);
        let mut next = tokens::at(line, at);
        for _ in 0..REACH {
            let Some(token) = next else { break };
            (at, next) = (token.end, tokens::at(line, token.end));
            let is_set_off = token.sort == Sort::Label
                || next.is_some_and(|next| next.sort == Sort::Separator)
                || line[at..].starts_with(['\t', ']'])
                || line[at..].starts_with("  ");
            match token.sort {
                Sort::Separator => {
                    (self.end, kept) = (at, self.context.len());
                    if !self.logger.is_empty() && token.text != "|" {
                        break;
                    }
                }
                Sort::Bracket if self.logger.is_empty() || is_open => {
                    self.context.push(token.text);
                    (self.end, kept, self.has_request) = (at, self.context.len(), is_open);
                    if is_open && !next.is_some_and(|next| next.sort == Sort::Separator) {
                        break;
                    }
                }
                _ if token.is_number() && (self.logger.is_empty() || is_set_off) => {
                    self.context.push(token.text);
                    if token.sort == Sort::Label {
                        (self.end, kept) = (at, self.context.len());
                    }
                }
                _ if !self.logger.is_empty() || !style.has_loggers => break,
                // The spans of Rust's `tracing` stand before its target.
                Sort::Label
                    if token.text.contains('{')
                        || !token.is_qualified()
                            && next.is_some_and(|next| next.sort == Sort::Label && next.text.contains("::")) =>
                {
                    self.context.push(token.text)
                }
                _ if token.is_name()
                    && (is_set_off
                        || token.is_qualified()
                        || style.has_requests
                        || next.is_some_and(|next| next.sort == Sort::Bracket)) =>
                {
                    (self.logger, self.end, kept, is_open) = (token.text, at, self.context.len(), true);
                    if token.sort == Sort::Label || line[at..].starts_with(']') {
                        self.end += usize::from(token.sort != Sort::Label);
                        break;
                    }
                }
                _ => break,
            }
        }
        self.context.truncate(kept);
        self.end += usize::from(line[self.end..].starts_with(']'));
        if self.logger.is_empty()
            && let Some(at) = self
                .context
                .iter()
                .rposition(|text| Token { text, sort: Sort::Bracket, end: 0 }.is_qualified())
                .filter(|_| self.time_word == 0)
        {
            self.logger = self.context.remove(at);
        }
    }
}
