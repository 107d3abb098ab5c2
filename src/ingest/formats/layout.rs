//! Dotted keys of another shape, whose words `--layout` names, such as `month.day.device.level`.

use std::str::FromStr;

use super::{Fit, Format, Sample, Standing, keys, lines};
use crate::ingest::outlet::Outlet;
use crate::ingest::vocabulary::Fields;
use crate::trace::time::{Day, MILLISECOND, SECOND, Stamp};
use crate::trace::{Tag, fold_name, key};
use crate::{Error, Result};

/// The names of a time's parts, short and long.
const PARTS: [(&str, &str); 7] = [
    ("Y", "year"),
    ("M", "month"),
    ("D", "day"),
    ("h", "hour"),
    ("m", "minute"),
    ("s", "second"),
    ("ms", "millisecond"),
];

/// The names of a key's words.
#[derive(Clone, Debug)]
pub struct Layout {
    names: Vec<String>,
    /// Which word is each part of the time.
    parts: [Option<usize>; 7],
    /// Whether the last word is the message, which may hold dots and spaces.
    ends_in_message: bool,
}

impl FromStr for Layout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let spelled_out = |name: &str| {
            PARTS
                .iter()
                .find(|(short, long)| name == *short || name.eq_ignore_ascii_case(long))
                .map_or(name, |(_, long)| long)
                .to_owned()
        };
        let names: Vec<String> = text
            .split('.')
            .map(|name| spelled_out(name.trim_matches(['(', ')', ' '])))
            .collect();
        if names.iter().any(String::is_empty) {
            return Err(Error::request(
                "name each word of the key, as in month.day.device.level",
            ));
        }
        let parts = PARTS.map(|(_, long)| names.iter().position(|name| name == long));
        let ends_in_message = names
            .last()
            .and_then(|name| Tag::standard(&fold_name(name)))
            .is_some_and(|(tag, _)| tag == Tag::MESSAGE);
        Ok(Self {
            names,
            parts,
            ends_in_message,
        })
    }
}

impl Layout {
    /// The words of a line, and the text after the key.
    fn split<'a>(&self, line: &'a str) -> Option<(Vec<&'a str>, &'a str)> {
        let (key, rest) = if self.ends_in_message {
            (line, "")
        } else {
            line.split_once(' ').unwrap_or((line, ""))
        };
        let words: Vec<&str> = key
            .splitn(self.names.len() + usize::from(!self.ends_in_message), '.')
            .collect();
        (words.len() == self.names.len() && (words.len() == 1 || !words[0].contains(' ')))
            .then_some((words, rest))
    }

    /// Whether some words are a month and a day, or an hour.
    fn has_time(&self) -> bool {
        let [_, month, day, hour, ..] = self.parts;
        month.is_some() && day.is_some() || hour.is_some()
    }

    /// The time that the words spell.
    fn stamp(&self, words: &[&str]) -> Option<Stamp> {
        let word = |part: usize| self.parts[part].map(|at| words[at]);
        let number = |part: usize, most: u32| {
            word(part).map_or(Some(0), |word| {
                word.parse().ok().filter(|value| *value <= most)
            })
        };
        let day = match (word(0), word(1).zip(word(2))) {
            (_, None) => Day::Absent,
            (year, Some((month, _))) => {
                let month = month
                    .parse()
                    .ok()
                    .or_else(|| Some(month.parse::<chrono::Month>().ok()?.number_from_month()))?;
                if year.is_some() {
                    Day::Full(number(0, 2261)?, month, number(2, 31)?)
                } else {
                    Day::Yearless(month, number(2, 31)?)
                }
            }
        };
        let seconds = (number(3, 23)? * 60 + number(4, 59)?) * 60 + number(5, 60)?;
        Some(Stamp::Wall {
            day,
            nanos: i64::from(seconds) * SECOND + i64::from(number(6, 999)?) * MILLISECOND,
            offset: None,
        })
    }
}

#[derive(Clone)]
struct LaidOut(Layout, Fields);

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    let layout = sample.options().layout.as_ref()?;
    let fits = |line| {
        layout
            .split(keys::without_prompt(line))
            .is_some_and(|(words, _)| {
                (!layout.has_time() || layout.stamp(&words).is_some())
                    && !words[0].contains([',', '{'])
            })
    };
    sample.filled().any(fits).then(|| {
        Fit::new(
            LaidOut(layout.clone(), Fields::verbatim()),
            Standing::Certain,
        )
    })
}

impl Format for LaidOut {
    fn name(&self) -> String {
        format!("dotted keys ({})", self.0.names.join("."))
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        let Self(layout, fields) = self;
        lines::each(text, out, |line, out| {
            let line = keys::without_prompt(line);
            let Some((words, rest)) = layout.split(line) else {
                return out.skip("not a key of this --layout");
            };
            let key = line.split(' ').next().unwrap_or(line);
            let mut record: Vec<(&str, &str)> = layout
                .names
                .iter()
                .map(String::as_str)
                .zip(words.clone())
                .collect();
            record.push((
                "routing_key",
                &key[..key.floor_char_boundary(key::MAX_BYTES)],
            ));
            if !fields.fill(&record, out) {
                return;
            }
            if layout.has_time() {
                out.set_stamp(layout.stamp(&words), key);
            }
            out.event.set_default(Tag::MESSAGE, rest);
            out.emit();
        });
    }
}
