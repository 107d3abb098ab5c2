//! Dotted keys, bare or as the console lines of their publisher, with other output between them:
//! `agentType.agent.action.level.class.method.line.resource.Y.M.D.h.m.s.ms.message`.

use std::ops::Range;

use super::loose::{self, Keep};
use super::{Fit, Format, Sample, Standing, lines};
use crate::ingest::outlet::Outlet;
use crate::ingest::simd;
use crate::query::Spellings;
use crate::trace::key::LEVEL_WORD;
use crate::trace::time::{Day, MILLISECOND, SECOND, Stamp};
use crate::trace::{Level, Tag};

const CONSOLE: &str = "[x] Sent '";

#[derive(Clone, Default)]
struct Keys {
    /// The last `Y.M.D.h.m` as [`packed`] gives it, and the instant at which that minute starts.
    minute: (u128, i64),
    marks: Vec<u32>,
}

/// The key in a line: all of it, or what follows the publisher's prompt.
#[inline]
pub(super) fn without_prompt(line: &str) -> &str {
    if line.starts_with([' ', '[']) {
        line.trim_ascii_start()
            .strip_prefix(CONSOLE)
            .unwrap_or(line.trim_ascii_start())
    } else {
        line
    }
}

/// Whether a line is a dotted key.
pub(super) fn is_key(line: &str) -> bool {
    split(without_prompt(line)).is_some()
}

pub(super) fn starts_with_key(sample: &Sample) -> bool {
    sample.filled().next().is_some_and(is_key)
}

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    (sample.is_stated || sample.filled().any(is_key))
        .then(|| Fit::new(Keys::default(), Standing::Named))
}

/// A number of up to four digits and the dot after it.
#[inline(always)]
fn number(bytes: &[u8], at: &mut usize) -> Option<u32> {
    let (start, mut value) = (*at, 0);
    while let Some(digit @ b'0'..=b'9') = bytes.get(*at).filter(|_| *at < start + 4) {
        value = value * 10 + u32::from(digit - b'0');
        *at += 1;
    }
    match bytes.get(*at) {
        _ if *at == start => None,
        Some(b'.') => Some(value).inspect(|_| *at += 1),
        None | Some(b'\r' | b'\n') => Some(value),
        Some(_) => None,
    }
}

fn minute(bytes: &[u8], at: &mut usize) -> Option<Stamp> {
    let [year, month, day, hour, minute] = [(); 5].map(|()| number(bytes, at));
    let nanos =
        i64::from(hour.filter(|hour| *hour < 24)? * 60 + minute.filter(|minute| *minute < 60)?)
            * 60
            * SECOND;
    Some(Stamp::Wall {
        day: Day::Full(year?, month?, day?),
        nanos,
        offset: None,
    })
}

#[inline(always)]
fn seconds(bytes: &[u8], at: &mut usize) -> Option<i64> {
    let (second, milli) = (
        number(bytes, at).filter(|second| *second <= 60)?,
        number(bytes, at).filter(|milli| *milli < 1000)?,
    );
    Some(i64::from(second) * SECOND + i64::from(milli) * MILLISECOND)
}

/// The eight tag words, the time (seven empty words are none) and the message of a key.
fn split(key: &str) -> Option<([&str; 8], Option<Stamp>, &str)> {
    let mut parts = key.splitn(9, '.');
    let words = [(); 8].map(|()| parts.next().unwrap_or(""));
    let rest = parts.next().filter(|_| is_agent_type(words[0]))?;
    if let Some(message) = rest
        .strip_prefix(".......")
        .filter(|_| words[1..].iter().any(|word| !word.is_empty()) && !words.concat().contains(' '))
    {
        return Some((words, None, message));
    }
    let mut at = 0;
    let Stamp::Wall { day, nanos, offset } = minute(rest.as_bytes(), &mut at)? else {
        return None;
    };
    let nanos = nanos + seconds(rest.as_bytes(), &mut at)?;
    Some((words, Some(Stamp::Wall { day, nanos, offset }), &rest[at..]))
}

/// A line of another format that quotes a key has more than a word before the first dot.
#[inline]
fn is_agent_type(word: &str) -> bool {
    word.bytes().fold(true, |all, b| {
        all & (b > b'"') & (b != b',') & (b != b';') & (b != b'=')
    })
}

/// Fills the tags that the event lacks from a text, if that is a dotted key. Returns whether it is.
pub(in crate::ingest) fn fill_from_key<'a>(key: &'a str, out: &mut Outlet<'a, '_>) -> bool {
    let Some((words, stamp, message)) = split(without_prompt(key)) else {
        return false;
    };
    out.event.time = out.event.time.or_else(|| out.clock.resolve(stamp?));
    for (tag, word) in Tag::KEY_WORDS.into_iter().zip(words) {
        out.event.set_default(tag, word);
    }
    out.event.set_default(Tag::MESSAGE, message);
    true
}

/// A text of 1 to 16 bytes as one number, made with no branch on its length.
#[inline(always)]
fn packed(bytes: &[u8], start: u32, end: u32) -> Option<u128> {
    let unused = 16u32
        .checked_sub(end - start)
        .filter(|unused| *unused < 16)?;
    Some(u128::from_le_bytes(*bytes[..end as usize].last_chunk()?) >> (8 * unused))
}

/// The number of one to three digits between two marks, read with no branch on its length.
#[inline(always)]
fn short_number(bytes: &[u8], before: u32, end: u32) -> Option<i64> {
    let unused = 4u32
        .checked_sub(end - before - 1)
        .filter(|unused| (1..4).contains(unused))?;
    let digits = (u32::from_le_bytes(*bytes[..end as usize].last_chunk()?) ^ 0x3030_3030)
        & u32::MAX << (8 * unused);
    let [_, hundreds, tens, ones] = digits.to_le_bytes().map(i64::from);
    ((digits.wrapping_add(0x7676_7676) | digits) & 0x8080_8080 == 0)
        .then_some(hundreds * 100 + tens * 10 + ones)
}

/// Reads a line if it is an ordinary key. `dots` are its first fifteen.
#[inline(always)]
fn read_quickly<'a>(
    text: &'a str,
    line: Range<usize>,
    dots: &[u32; 15],
    last: &mut (u128, i64),
    out: &mut Outlet<'a, '_>,
) -> Option<()> {
    let bytes = text.as_bytes();
    let word = |index: usize| {
        &text[index
            .checked_sub(1)
            .map_or(line.start, |before| dots[before] as usize + 1)
            ..dots[index] as usize]
    };
    if out.rejects_level(word(LEVEL_WORD)) {
        return Some(());
    }
    let spelled = packed(bytes, dots[7] + 1, dots[12])?;
    if spelled != last.0 {
        let stamp = minute(bytes, &mut (dots[7] as usize + 1)).filter(|_| out.clock.is_steady())?;
        *last = (spelled, out.clock.resolve(stamp)?);
    }
    let second = short_number(bytes, dots[12], dots[13])
        .filter(|second| *second <= 60 && is_agent_type(word(0)))?;
    out.event.time =
        Some(last.1 + second * SECOND + short_number(bytes, dots[13], dots[14])? * MILLISECOND);
    for (index, tag) in Tag::KEY_WORDS.into_iter().enumerate() {
        out.event.set(tag, word(index));
    }
    out.event.set(
        Tag::MESSAGE,
        lines::bare(&text[dots[14] as usize + 1..line.end]),
    );
    out.emit();
    Some(())
}

/// An agent's console holds its platform's chatter too, of which only failures matter. Reads the lines
/// between two keys, one of which starts here, and gives where they end.
#[cold]
#[inline(never)]
fn read_chatter<'a>(text: &'a str, start: usize, out: &mut Outlet<'a, '_>) -> usize {
    let first = lines::first_stray(text, start, is_key);
    out.line -= lines::breaks(&text[first..start]);
    lines::read_strays(text, first, Keep::Errors, is_key, out)
}

/// Reads a line if it is a key of any kind.
#[inline(never)]
fn read_slowly<'a>(line: &'a str, is_ended: bool, out: &mut Outlet<'a, '_>) -> bool {
    let Some((_, stamp, message)) = split(line) else {
        return false;
    };
    if message.is_empty() && !is_ended && !line.ends_with('.') {
        out.skip("the line is cut short");
        return true;
    }
    fill_from_key(line, out);
    if stamp.is_some() && out.event.time.is_none() {
        let time_words: Vec<&str> = line.split('.').skip(Tag::KEY_WORDS.len()).take(7).collect();
        out.set_stamp(None, &time_words.join("."));
    }
    out.emit();
    true
}

impl Format for Keys {
    fn name(&self) -> String {
        "dotted keys".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        self.read_stretch(text, 0..text.len(), out);
    }

    fn read_stretch<'a>(
        &mut self,
        whole: &'a str,
        stretch: Range<usize>,
        out: &mut Outlet<'a, '_>,
    ) -> usize {
        let text = &whole[stretch.clone()];
        let count = simd::positions(text, [b'.', b'\n', b'\n'], &mut self.marks);
        let mut marks = &self.marks[..count];
        let mut start = 0;
        let is_dot = |mark: &u32| text.as_bytes().get(*mark as usize) == Some(&b'.');
        while start < text.len() {
            let dots = marks
                .first_chunk::<15>()
                .filter(|dots| dots.iter().fold(true, |all, mark| all & is_dot(mark)));
            let rest = &marks[dots.map_or(0, |dots| dots.len())..];
            let more_dots = rest.iter().take_while(|mark| is_dot(mark)).count();
            let end = rest[more_dots] as usize;
            let line = without_prompt(&text[start..end]);
            let quickly = dots.and_then(|dots| {
                read_quickly(text, end - line.len()..end, dots, &mut self.minute, out)
            });
            if quickly.is_some() || read_slowly(lines::bare(line), end < text.len(), out) {
                out.line += u64::from(end < text.len());
                start = end + 1;
                marks = &rest[more_dots + 1..];
            } else {
                start = read_chatter(whole, stretch.start + start, out) - stretch.start;
                marks = &marks[marks.partition_point(|mark| (*mark as usize) < start)..];
            }
        }
        stretch.end.max(stretch.start + start).min(whole.len())
    }

    fn cut(&self, bytes: &[u8]) -> usize {
        lines::cut_own_lines(bytes, is_key)
    }

    fn escape(&self) -> Option<&'static str> {
        None
    }

    fn level_spellings(&self) -> Option<Spellings> {
        Some(Spellings {
            has_letters: true,
            cues: loose::ERROR_CUES,
            least: Level::Trace,
        })
    }

    fn records_at(&self, text: &str, hits: &[usize]) -> Option<Vec<Range<usize>>> {
        // Telling whether a line is a key costs as much as reading it, so `read_stretch` does both.
        Some(lines::around(text, hits))
    }
}
