//! Dotted keys of another shape than ours, whose words `--layout` names, such as
//! `month.day.device.level`. Some of the words may be the parts of a time.

use std::str::FromStr;

use super::{Confidence, Fit, Format, Sample, keys, lines};
use crate::ingest::emitter::Emitter;
use crate::ingest::vocabulary::BindingCache;
use crate::trace::time::{Day, HOUR, MILLISECOND, MINUTE, SECOND, Stamp, YEARS};
use crate::trace::{Tag, fold_name, key};
use crate::{Error, Result};

/// The names of a time's parts, short and long.
const TIME_PARTS: [(&str, &str); 7] = [
    ("Y", "year"),
    ("M", "month"),
    ("D", "day"),
    ("h", "hour"),
    ("m", "minute"),
    ("s", "second"),
    ("ms", "millisecond"),
];

const LAST_DAY: u32 = 31;
const LAST_HOUR: u32 = 23;
const LAST_MINUTE: u32 = 59;
/// A minute may end in a leap second.
const LAST_SECOND: u32 = 60;
const LAST_MILLISECOND: u32 = 999;

/// The names of a key's words.
#[derive(Clone, Debug)]
pub struct Layout {
    names: Vec<String>,
    time: TimeWords,
    /// Whether the last word is the message, which may hold dots and spaces.
    ends_in_message: bool,
}

impl FromStr for Layout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let names: Vec<String> = text.split('.').map(full_name).collect();
        if names.iter().any(String::is_empty) {
            return Err(Error::request(
                "name each word of the key, as in month.day.device.level",
            ));
        }
        Ok(Self {
            time: TimeWords::among(&names),
            ends_in_message: names.last().is_some_and(|name| names_message(name)),
            names,
        })
    }
}

/// The name of a word, without the brackets around it. A part of the time gets its long name.
fn full_name(written: &str) -> String {
    let name = written.trim_matches(['(', ')', ' ']);
    for (short, long) in TIME_PARTS {
        if name == short || name.eq_ignore_ascii_case(long) {
            return long.to_owned();
        }
    }
    name.to_owned()
}

fn names_message(name: &str) -> bool {
    Tag::standard(&fold_name(name)).is_some_and(|standard| standard.tag == Tag::MESSAGE)
}

/// A line that fits a layout.
struct KeyLine<'a> {
    /// One for each name of the layout.
    words: Vec<&'a str>,
    /// What follows the key and a space.
    text_after: &'a str,
}

impl Layout {
    fn split<'a>(&self, line: &'a str) -> Option<KeyLine<'a>> {
        let word_count = self.names.len();
        let split = if self.ends_in_message {
            KeyLine {
                words: line.splitn(word_count, '.').collect(),
                text_after: "",
            }
        } else {
            let (key, text_after) = line.split_once(' ').unwrap_or((line, ""));
            KeyLine {
                // One word more than is wanted shows that there are too many.
                words: key.splitn(word_count + 1, '.').collect(),
                text_after,
            }
        };
        let is_sentence = word_count > 1 && split.words[0].contains(' ');
        if split.words.len() == word_count && !is_sentence {
            Some(split)
        } else {
            None
        }
    }

    /// Whether a line is a key of this layout, and not a row of a table or a JSON object.
    fn fits(&self, line: &str) -> bool {
        let Some(KeyLine { words, .. }) = self.split(keys::without_prompt(line)) else {
            return false;
        };
        let has_bad_time = self.time.are_enough_for_a_time() && self.time.stamp(&words).is_none();
        !has_bad_time && !words[0].contains([',', '{'])
    }
}

/// For each part of the time, the index of the word that holds it in a key.
#[derive(Clone, Debug)]
struct TimeWords {
    year: Option<usize>,
    month: Option<usize>,
    day: Option<usize>,
    hour: Option<usize>,
    minute: Option<usize>,
    second: Option<usize>,
    millisecond: Option<usize>,
}

impl TimeWords {
    fn among(names: &[String]) -> Self {
        let index_of = |part: &str| names.iter().position(|name| name == part);
        Self {
            year: index_of("year"),
            month: index_of("month"),
            day: index_of("day"),
            hour: index_of("hour"),
            minute: index_of("minute"),
            second: index_of("second"),
            millisecond: index_of("millisecond"),
        }
    }

    /// Whether there are a month and a day, or an hour.
    fn are_enough_for_a_time(&self) -> bool {
        let has_date = self.month.is_some() && self.day.is_some();
        has_date || self.hour.is_some()
    }

    /// The time in the words of a key, if they are numbers in range.
    fn stamp(&self, words: &[&str]) -> Option<Stamp> {
        let part = |index: Option<usize>, max: u32| match index {
            Some(index) => number_up_to(words[index], max).map(i64::from),
            None => Some(0),
        };
        let hour = part(self.hour, LAST_HOUR)?;
        let minute = part(self.minute, LAST_MINUTE)?;
        let second = part(self.second, LAST_SECOND)?;
        let millisecond = part(self.millisecond, LAST_MILLISECOND)?;
        let nanos = hour * HOUR + minute * MINUTE + second * SECOND + millisecond * MILLISECOND;
        Some(Stamp::Wall {
            day: self.date(words)?,
            nanos,
            offset: None,
        })
    }

    fn date(&self, words: &[&str]) -> Option<Day> {
        let (Some(month_index), Some(day_index)) = (self.month, self.day) else {
            return Some(Day::Absent);
        };
        let month = month_number(words[month_index])?;
        let day = number_up_to(words[day_index], LAST_DAY)?;
        let Some(year_index) = self.year else {
            return Some(Day::Yearless { month, day });
        };
        let year = number_up_to(words[year_index], *YEARS.end())?;
        Some(Day::Full { year, month, day })
    }
}

fn number_up_to(word: &str, max: u32) -> Option<u32> {
    let number = word.parse().ok()?;
    if number <= max { Some(number) } else { None }
}

/// The month that a number or an English name gives.
fn month_number(word: &str) -> Option<u32> {
    if let Ok(number) = word.parse() {
        return Some(number);
    }
    let month: chrono::Month = word.parse().ok()?;
    Some(month.number_from_month())
}

#[derive(Clone)]
struct LayoutReader {
    layout: Layout,
    bindings: BindingCache,
}

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    let layout = sample.options().layout.as_ref()?;
    if !sample.non_blank_lines().any(|line| layout.fits(line)) {
        return None;
    }
    let reader = LayoutReader {
        layout: layout.clone(),
        bindings: BindingCache::verbatim(),
    };
    Some(Fit::new(reader, Confidence::Certain))
}

impl LayoutReader {
    fn read_line<'a>(&mut self, line: &'a str, out: &mut Emitter<'a, '_>) {
        let line = keys::without_prompt(line);
        let Some(KeyLine { words, text_after }) = self.layout.split(line) else {
            out.skip_record("not a key of this --layout");
            return;
        };
        let key = line.split(' ').next().unwrap_or(line);
        let routing_key = &key[..key.floor_char_boundary(key::MAX_BYTES)];

        let mut record = Vec::with_capacity(words.len() + 1);
        for (name, word) in self.layout.names.iter().zip(&words) {
            record.push((name.as_str(), *word));
        }
        record.push(("routing_key", routing_key));
        if !self.bindings.fill(&record, out) {
            return;
        }
        if self.layout.time.are_enough_for_a_time() {
            out.set_stamp(self.layout.time.stamp(&words), key);
        }
        out.event.set_default(Tag::MESSAGE, text_after);
        out.emit();
    }
}

impl Format for LayoutReader {
    fn name(&self) -> String {
        format!("dotted keys ({})", self.layout.names.join("."))
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        lines::each(text, out, |line, out| self.read_line(line, out));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ingest::Options;
    use crate::ingest::formats::test_log::TestLog;

    fn read(layout: &str, lines: &[&str]) -> TestLog {
        let options = Options {
            layout: Some(layout.parse().unwrap()),
            ..Options::default()
        };
        TestLog::read_with(lines, options)
    }

    #[test]
    fn words_become_tags_and_a_time() {
        let log = read(
            "Y.M.D.h.(agent).level",
            &["2026.Mar.24.10.pump.error too hot", "2026.3.24.11.fan"],
        );
        assert_eq!(log.format, "dotted keys (year.month.day.hour.agent.level)");
        assert_eq!(log.times(), ["2026-03-24T10:00:00.000Z"]);
        assert_eq!(log.values(Tag::AGENT), ["pump"]);
        assert_eq!(log.values(Tag::LEVEL), ["ERROR"]);
        assert_eq!(log.values(Tag::MESSAGE), ["too hot"]);
        assert_eq!(log.first_skipped, "2: not a key of this --layout");
    }

    #[test]
    fn a_message_at_the_end_keeps_its_dots_and_spaces() {
        let log = read("agent.message", &["pump.at 1.5 bar"]);
        assert_eq!(log.values(Tag::MESSAGE), ["at 1.5 bar"]);
    }

    #[test]
    fn what_does_not_fit() {
        let layout: Layout = "h.m.agent".parse().unwrap();
        assert!(layout.fits("23.59.pump"));
        assert!(!layout.fits("24.00.pump"));
        assert!(!layout.fits("23.59.pump.on"));
        assert!("h..agent".parse::<Layout>().is_err());
    }
}
