//! Learns the [`Style`] of a text log from its first lines.

use super::header::Header;
use super::style::{Clocking, LevelPlace, Loggers, REACH, Style, TimePlace};
use super::{times, tokens};
use crate::ingest::formats::Sample;

/// A style, and how many of a sample's lines start a record in it.
pub(super) struct Starts {
    pub style: Style,
    pub count: usize,
}

/// The most frequent of some small numbers, and how often it occurs. Of equals, the smallest.
fn commonest(numbers: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = [0; REACH + 1];
    for number in numbers {
        counts[number.min(REACH)] += 1;
    }
    counts
        .into_iter()
        .enumerate()
        .rev()
        .max_by_key(|(_, count)| *count)
        .unwrap_or_default()
}

/// The level and the message of the second line of a `java.util.logging` record.
pub(super) fn second_line(line: &str) -> Option<(&str, &str)> {
    let (level, message) = line.split_once(':')?;
    let is_level = (4..=14).contains(&level.len()) && level.chars().all(char::is_uppercase);
    is_level.then(|| (level, message.trim_ascii_start()))
}

/// How the records of a sample start, if enough of its lines have a time for it to be a log with times.
pub(super) fn starts(sample: &Sample) -> Option<Starts> {
    let stated = sample.options().time_format.clone().map(Clocking::Stated);
    let clockings: Vec<Clocking> = stated
        .into_iter()
        .chain([Clocking::Dated, Clocking::TimeOfDay, Clocking::Epoch])
        .collect();
    let unindented = sample
        .filled()
        .filter(|line| !line.starts_with([' ', '\t']))
        .count();
    let mut candidates: Vec<Starts> = clockings
        .iter()
        .map(|clocking| in_words(sample, clocking))
        .collect();
    candidates.retain(|starts| is_enough(starts, unindented, sample));
    // A date that stands apart from its time of day is still better than none.
    let most = candidates
        .iter()
        .map(|starts| starts.count)
        .max()
        .unwrap_or(0);
    let in_words = candidates
        .into_iter()
        .find(|starts| starts.count * 2 >= most);
    if in_words
        .as_ref()
        .is_some_and(|starts| !matches!(starts.style.clocking, Clocking::TimeOfDay))
    {
        return in_words;
    }
    let dated = clockings
        .into_iter()
        .filter(|clocking| !matches!(clocking, Clocking::TimeOfDay));
    let is_usual = |starts: &Starts| starts.count * 3 >= unindented * 2 && starts.count > 0;
    let anywhere = dated
        .map(|clocking| anywhere(sample, clocking))
        .find(is_usual);
    match in_words {
        Some(starts) if starts.style.starts_with_time() => Some(starts),
        further_in => anywhere.or(further_in),
    }
}

/// Long records leave few lines with a time. But a number, or a time further in, may be there by chance.
fn is_enough(starts: &Starts, unindented: usize, sample: &Sample) -> bool {
    let is_sure =
        starts.style.starts_with_time() && !matches!(starts.style.clocking, Clocking::Epoch);
    let lines_for_each = if is_sure { 20 } else { 3 };
    let starts_with_one = || {
        sample
            .filled()
            .next()
            .is_some_and(|line| Header::of(line, &starts.style).is_some())
    };
    starts.count > 0 && (starts.count * lines_for_each >= unindented || starts_with_one())
}

fn in_words(sample: &Sample, clocking: &Clocking) -> Starts {
    struct Place {
        word: usize,
        indent: usize,
        next_byte: Option<u8>,
    }
    let place_in = |line: &str| {
        let indent = line.len() - line.trim_ascii_start().len();
        let time = times::in_words(line, indent, clocking, 0..=REACH)?;
        Some(Place {
            word: time.word,
            indent,
            next_byte: line.as_bytes().get(time.place.end).copied(),
        })
    };
    let mut places: Vec<Place> = sample.filled().filter_map(place_in).collect();
    let (word, count) = commonest(places.iter().map(|place| place.word));
    places.retain(|place| place.word == word);
    // Fields before the time may hold spaces now and then, but a time at the start stays there.
    let words = if word == 0 {
        0..=0
    } else {
        1.max(word - 1)..=REACH.min(word + 2)
    };
    let mut style = Style::timed(clocking.clone(), TimePlace::Words(words));
    // A level before the time may be aligned to the right.
    style.indent =
        places.iter().map(|place| place.indent).min().unwrap_or(0) + usize::from(word > 0);
    for separator in [b',', b';'] {
        if count > 0
            && places
                .iter()
                .all(|place| place.next_byte == Some(separator))
        {
            style.separator = separator;
        }
    }
    let is_by_chance = word > 1 && count < 2 && sample.filled().count() > 1;
    Starts {
        style,
        count: if is_by_chance { 0 } else { count },
    }
}

fn anywhere(sample: &Sample, clocking: Clocking) -> Starts {
    let style = Style::timed(clocking, TimePlace::Anywhere);
    let count = sample
        .filled()
        .filter(|line| Header::of(line, &style).is_some())
        .count();
    Starts { style, count }
}

/// The lines of a sample that start a record.
struct Learner<'s, 'a> {
    sample: &'s Sample<'a>,
    /// Their numbers in the sample.
    numbers: Vec<usize>,
}

/// Completes a style of which only the start of records is known.
pub(super) fn learn(mut style: Style, sample: &Sample) -> Style {
    if matches!(style.time_place, TimePlace::Anywhere) {
        return style;
    }
    let numbers = (0..sample.lines.len())
        .filter(|at| Header::of(sample.lines[*at], &style).is_some())
        .collect();
    let learner = Learner { sample, numbers };
    style.has_two_lines = learner.has_two_lines(&style);
    if !style.has_two_lines {
        learner.learn_levels(&mut style);
        learner.learn_loggers(&mut style);
    }
    style
}

impl<'a> Learner<'_, 'a> {
    fn headers(&self, style: &Style) -> Vec<Header<'a>> {
        self.numbers
            .iter()
            .filter_map(|at| Header::of(self.sample.lines[*at], style))
            .collect()
    }

    fn is_most(&self, count: usize) -> bool {
        count > 0 && count * 2 >= self.numbers.len()
    }

    fn has_two_lines(&self, style: &Style) -> bool {
        let lines = &self.sample.lines;
        let is_first_of_two = |(at, header): (&usize, Header)| {
            let words = lines[*at][header.time_place().end..]
                .split_ascii_whitespace()
                .count();
            words <= 2
                && header.level.is_empty()
                && lines
                    .get(at + 1)
                    .is_some_and(|line| second_line(line).is_some())
        };
        self.is_most(
            self.numbers
                .iter()
                .zip(self.headers(style))
                .map(is_first_of_two)
                .filter(|is| *is)
                .count(),
        )
    }

    fn learn_levels(&self, style: &mut Style) {
        for (has_letters, has_dialect) in [(false, false), (true, false), (false, true)] {
            let open = Style {
                level_reach: REACH,
                has_letters,
                has_dialect,
                is_measuring: true,
                ..style.clone()
            };
            let headers = self.headers(&open);
            let places: Vec<LevelPlace> = headers
                .iter()
                .filter_map(|header| header.level_place)
                .collect();
            let (token, count) = commonest(places.iter().map(|place| place.token));
            let in_capitals = headers
                .iter()
                .filter(|header| tokens::is_in_capitals(header.level));
            let in_capitals: Vec<usize> = in_capitals
                .filter_map(|header| Some(header.level_place?.token))
                .collect();
            // In a few lines, a level's name deep in a message proves nothing.
            let is_steady = self.is_most(count) && (token <= 1 || count >= 3);
            if is_steady || self.is_most(in_capitals.len()) && (self.is_most(count) || !has_letters)
            {
                let farthest = in_capitals.into_iter().max().unwrap_or(0).max(token);
                // A field before the level may hold a space.
                style.level_reach = farthest + if token > 0 { 2 } else { 1 };
                style.usual_level = places.into_iter().find(|place| place.token == token);
                style.has_letters = has_letters;
                break;
            }
        }
        let with_levels = |style: &Style| {
            self.headers(style)
                .iter()
                .filter(|header| !header.level.is_empty())
                .count()
        };
        style.has_dialect = with_levels(&Style {
            has_dialect: true,
            ..style.clone()
        }) > with_levels(style) + 1;
    }

    fn learn_loggers(&self, style: &mut Style) {
        let headers = self.headers(&Style {
            loggers: Loggers::Any,
            ..style.clone()
        });
        let named: Vec<&Header> = headers
            .iter()
            .filter(|header| !header.logger.is_empty())
            .collect();
        let is_sure =
            |header: &&&Header| header.logger.contains(['.', '_']) || header.logger.contains("::");
        let tenths_needed = if self.is_most(named.iter().filter(is_sure).count()) {
            5
        } else {
            8
        };
        if named.len() * 10 >= headers.len() * tenths_needed {
            style.loggers = Loggers::Any;
            let without_labels = self.headers(&Style {
                has_label_loggers: false,
                ..style.clone()
            });
            let others = without_labels
                .iter()
                .filter(|header| !header.logger.is_empty() && !header.logger.contains('.'));
            style.has_label_loggers = !self.is_most(others.count());
            let with_request = named
                .iter()
                .filter(is_sure)
                .filter(|header| header.has_request)
                .count();
            style.has_requests = with_request * 10 >= headers.len().max(1);
        }
    }
}
