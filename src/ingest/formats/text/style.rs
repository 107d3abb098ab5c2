//! What the lines of one text log have in their headers, learnt from its first lines.

use std::ops::RangeInclusive;

use super::header::{Header, REACH, find_time};
use super::tokens::{self, Sort};
use crate::ingest::formats::Sample;
use crate::trace::time::{Day, Stamp, TimeFormat};

/// What marks the start of a record.
#[derive(Clone, Debug, Default)]
pub(super) enum Clocking {
    /// A time in the user's `--time-format`.
    Stated(TimeFormat),
    /// A date and a time.
    Dated,
    /// A time of day alone.
    TimeOfDay,
    /// A count since 1970.
    Epoch,
    /// A level, with no time.
    Untimed,
    /// Nothing: every line that is not indented is a record.
    #[default]
    Bare,
}

/// What the headers of a file have.
#[derive(Clone, Debug)]
pub(super) struct Style {
    pub clocking: Clocking,
    /// Which words of a line the time may be.
    pub time_words: RangeInclusive<usize>,
    /// How far a record's first line may be indented.
    pub indent: usize,
    /// Among how many tokens after the time the level may be, and which it usually is.
    pub level_tokens: usize,
    pub usual_level_token: Option<usize>,
    /// Whether levels are single letters.
    pub letters: bool,
    /// Whether the level's place may hold a word that is no level elsewhere.
    pub has_dialect: bool,
    /// Whether a level may be syslog's number or glog's letter, at the start of a line.
    pub has_coded_levels: bool,
    pub has_loggers: bool,
    /// Whether brackets with a request's ids follow the logger.
    pub has_requests: bool,
    /// Whether a host and a program follow the time.
    pub is_syslog: bool,
    /// Whether it is a web server's log of requests.
    pub is_access: bool,
    /// Whether the level and the message are on a second line, as `java.util.logging` has them.
    pub has_two_lines: bool,
    /// Whether this is the most open style, with which the real one is measured.
    pub is_learning: bool,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            clocking: Clocking::Bare,
            time_words: 0..=0,
            indent: 0,
            level_tokens: 0,
            usual_level_token: None,
            letters: false,
            has_dialect: false,
            has_coded_levels: true,
            has_loggers: false,
            has_requests: false,
            is_syslog: false,
            is_access: false,
            has_two_lines: false,
            is_learning: false,
        }
    }
}

/// The most frequent of some small numbers, and how often it occurs.
fn commonest(numbers: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = [0; REACH + 1];
    numbers.for_each(|number| counts[number.min(REACH)] += 1);
    (0..=REACH).rev().map(|number| (number, counts[number])).max_by_key(|(_, count)| *count).unwrap_or_default()
}

/// The level and the message of the second line of a `java.util.logging` record.
pub(super) fn second_line(line: &str) -> Option<(&str, &str)> {
    let (level, message) = line.split_once(':')?;
    ((4..=14).contains(&level.len()) && level.chars().all(char::is_uppercase))
        .then(|| (level, message.trim_ascii_start()))
}

impl Style {
    /// How records start in a sample, and how many do.
    pub fn of_starts(sample: &Sample) -> (Self, usize) {
        let lines = || {
            sample.filled().map(|line| {
                line.strip_prefix('<')
                    .and_then(|rest| rest.split_once('>'))
                    .map_or(line, |(_, rest)| rest.strip_prefix("1 ").unwrap_or(rest))
            })
        };
        let stated = sample.options.time_format.clone().map(Clocking::Stated);
        let timed = stated.into_iter().chain([Clocking::Dated, Clocking::TimeOfDay, Clocking::Epoch]).map(|clocking| {
            let found = |line: &str| {
                Some((
                    find_time(line.trim_ascii_start(), 0, &clocking, 0..=REACH)?.2,
                    line.len() - line.trim_ascii_start().len(),
                ))
            };
            let places: Vec<(usize, usize)> = lines().filter_map(found).collect();
            let (usual, count) = commonest(places.iter().map(|(word, _)| *word));
            // Fields before the time may hold spaces now and then, but a time at the start stays there.
            let time_words = if usual == 0 { 0..=0 } else { 1.max(usual - 1)..=REACH.min(usual + 2) };
            let indent = places.iter().filter(|(word, _)| *word == usual).map(|(_, indent)| *indent).min().unwrap_or(0);
            let count = if usual > 1 && count < 2 && sample.filled().count() > 1 { 0 } else { count };
            (Self { time_words, indent: indent + usize::from(usual > 0), clocking, ..Self::default() }, count)
        });
        let untimed =
            Self { clocking: Clocking::Untimed, level_tokens: 1, usual_level_token: Some(0), ..Self::default() };
        let levelled = lines().filter(|line| Header::of(line, &untimed).is_some()).count();
        let styles: Vec<(Self, usize)> = timed.chain([(untimed, levelled)]).collect();
        let most = styles.iter().map(|(_, count)| *count).max().unwrap_or(0);
        styles.into_iter().find(|(_, count)| *count > 0 && count * 2 >= most).unwrap_or_default()
    }

    /// Completes a style of which only the start of records is known.
    pub fn learn(mut self, sample: &Sample) -> Self {
        let headers = |style: &Style| -> Vec<(usize, Header)> {
            sample.lines.iter().enumerate().filter_map(|(at, line)| Some((at, Header::of(line, style)?))).collect()
        };
        let plain = headers(&Self { is_access: true, ..self.clone() });
        self.has_coded_levels = plain.iter().any(|(at, header)| {
            sample.lines[*at].starts_with('<') || header.time.start == 1 && !header.level.is_empty()
        });
        let most = |count: usize| count > 0 && count * 2 >= plain.len();
        let count =
            |test: &dyn Fn(usize, &Header) -> bool| plain.iter().filter(|(at, header)| test(*at, header)).count();
        let after_time = |at: usize, header: &Header| &sample.lines[at][header.time.end..];
        self.is_access = most(count(&|at, header| header.time_word > 0 && after_time(at, header).starts_with("] \"")));
        self.has_two_lines = most(count(&|at, header| {
            let words = after_time(at, header).split_ascii_whitespace().count();
            header.stamp.is_some()
                && words <= 2
                && sample.lines.get(at + 1).is_some_and(|line| second_line(line).is_some())
        }));
        self.is_syslog = most(count(&|at, header| is_syslog(sample.lines[at], header)));
        if matches!(self.clocking, Clocking::Bare) || self.is_access || self.has_two_lines || self.is_syslog {
            return self;
        }
        for (letters, has_dialect) in [(false, false), (true, false), (false, true)] {
            let open = headers(&Self { level_tokens: REACH, letters, has_dialect, is_learning: true, ..self.clone() });
            let (usual, count) = commonest(open.iter().filter_map(|(_, header)| header.level_token));
            let is_shouted = |(_, header): &(usize, Header)| {
                header.level_token.is_some() && !header.level.bytes().any(|b| b.is_ascii_lowercase())
            };
            let shouted = open.iter().filter(|header| is_shouted(header)).count();
            // In a few lines, a level's name deep in a message proves nothing.
            if most(count) && (usual <= 1 || count >= 3 || most(shouted)) || most(shouted) && !letters {
                let reach = open
                    .iter()
                    .filter(|header| is_shouted(header))
                    .filter_map(|(_, header)| header.level_token)
                    .max()
                    .unwrap_or(0);
                (self.level_tokens, self.usual_level_token, self.letters) =
                    (reach.max(usual) + 1 + usize::from(usual > 0), Some(usual), letters);
                break;
            }
        }
        let spoken = headers(&Self { has_dialect: true, ..self.clone() });
        self.has_dialect = spoken.iter().any(|(_, header)| tokens::dialect_level(header.level).is_some());
        let open = headers(&Self { has_loggers: true, ..self.clone() });
        let loggers = || open.iter().map(|(_, header)| header).filter(|header| !header.logger.is_empty());
        let is_sure = |header: &&Header| header.logger.contains(['.', '_']) || header.logger.contains("::");
        self.has_loggers =
            loggers().count() * 10 >= open.len() * if most(loggers().filter(is_sure).count()) { 5 } else { 8 };
        self.has_requests = self.has_loggers
            && loggers().filter(|header| header.has_request && is_sure(header)).count() * 10 >= open.len().max(1);
        self
    }
}

/// Whether `host program[process]:` follows a line's time.
fn is_syslog(line: &str, header: &Header) -> bool {
    let Some(host) = tokens::at(line, header.time.end)
        .filter(|host| host.sort == Sort::Word && host.level(true).is_none() && header.stamp.is_some())
    else {
        return false;
    };
    let Some(program) = tokens::at(line, host.end).filter(|program| {
        let has_process = program.sort == Sort::Word
            && program.text.ends_with(']')
            && line[program.end..].starts_with([' '])
            && line[program.end + 1..].starts_with(['(', '<']);
        (program.sort == Sort::Label || has_process) && program.level(true).is_none()
    }) else {
        return false;
    };
    line.starts_with('<')
        || program.text.ends_with(']')
        || matches!(header.stamp, Some(Stamp::Wall { day: Day::Yearless(..), .. })) && !host.is_number()
}
