//! Dotted keys, bare or as the console lines of their publisher, with other output between them:
//! `agentType.agent.action.level.class.method.line.resource.Y.M.D.h.m.s.ms.message`.

use std::ops::Range;

use super::{Fit, Format, Sample, lines, text};
use crate::ingest::marks::Marks;
use crate::ingest::outlet::Outlet;
use crate::trace::Tag;
use crate::trace::key::LEVEL_WORD;
use crate::trace::time::{Day, MILLISECOND, SECOND, Stamp};

const CONSOLE: &str = "[x] Sent '";

#[derive(Clone, Default)]
struct Keys {
    /// The last `Y.M.D.h.m.`, and the instant at which that minute starts.
    minute: (Vec<u8>, i64),
}

/// The key in a line: all of it, or what follows the publisher's prompt.
#[inline]
pub(super) fn without_prompt(line: &str) -> &str {
    if line.starts_with([' ', '[']) {
        line.trim_ascii_start().strip_prefix(CONSOLE).unwrap_or(line.trim_ascii_start())
    } else {
        line
    }
}

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    let is_key = |line: &&str| split(without_prompt(line)).is_some();
    let fits = sample.is_stated || sample.filled().next().is_some_and(|line| is_key(&line)) || {
        // A platform's own log may stand between the keys, but so may a key be quoted in one.
        let keys = sample.filled().filter(is_key).count();
        keys > 0 && keys * 4 >= text::count_records(sample)
    };
    fits.then(|| Keys::default().into())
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
    let nanos = i64::from(hour.filter(|hour| *hour < 24)? * 60 + minute.filter(|minute| *minute < 60)?) * 60 * SECOND;
    Some(Stamp::Wall { day: Day::Full(year?, month?, day?), nanos, offset: None })
}

#[inline(always)]
fn seconds(bytes: &[u8], at: &mut usize) -> Option<i64> {
    let (second, milli) =
        (number(bytes, at).filter(|second| *second <= 60)?, number(bytes, at).filter(|milli| *milli < 1000)?);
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
    let Stamp::Wall { day, nanos, offset } = minute(rest.as_bytes(), &mut at)? else { return None };
    let nanos = nanos + seconds(rest.as_bytes(), &mut at)?;
    Some((words, Some(Stamp::Wall { day, nanos, offset }), &rest[at..]))
}

/// A line of another format that quotes a key has more than a word before the first dot.
#[inline]
fn is_agent_type(word: &str) -> bool {
    word.bytes().all(|b| b > b'"' && !matches!(b, b',' | b';' | b'='))
}

/// Fills the tags that the event lacks from a text, if that is a dotted key. Returns whether it is.
pub(in crate::ingest) fn fill_from_key<'a>(key: &'a str, out: &mut Outlet<'a, '_>) -> bool {
    let Some((words, stamp, message)) = split(without_prompt(key)) else { return false };
    out.event.time = out.event.time.or_else(|| out.clock.resolve(stamp?));
    Tag::KEY_WORDS
        .into_iter()
        .zip(words)
        .chain([(Tag::MESSAGE, message)])
        .for_each(|(tag, word)| out.event.set_default(tag, word));
    true
}

impl Keys {
    /// Reads the line at `start` if it is an ordinary key, and gives the line's end.
    #[inline(always)]
    fn read_quickly<'a>(
        &mut self,
        text: &'a str,
        start: usize,
        marks: &mut Marks<2>,
        out: &mut Outlet<'a, '_>,
    ) -> Option<usize> {
        let (bytes, mut at, mut words) = (text.as_bytes(), start, [""; 8]);
        marks.seek(start);
        for (index, word) in words.iter_mut().enumerate() {
            let dot = marks.next();
            if bytes.get(dot) != Some(&b'.') {
                return None;
            }
            (*word, at) = (&text[at..dot], dot + 1);
            if index == LEVEL_WORD && out.rejects_level(word) {
                return Some(lines::end(text, at));
            }
        }
        if !self.minute.0.is_empty() && bytes[at..].starts_with(&self.minute.0) {
            at += self.minute.0.len();
        } else {
            let from = at;
            let stamp = minute(bytes, &mut at).filter(|_| out.clock.is_steady())?;
            self.minute.1 = out.clock.resolve(stamp)?;
            bytes[from..at].clone_into(&mut self.minute.0);
        }
        let time =
            self.minute.1 + seconds(bytes, &mut at).filter(|_| bytes[at - 1] == b'.' && is_agent_type(words[0]))?;
        let end = lines::end(text, at);
        out.event.time = Some(time);
        Tag::KEY_WORDS.into_iter().zip(words).for_each(|(tag, word)| out.event.set(tag, word));
        out.event.set(Tag::MESSAGE, lines::bare(&text[at..end]));
        out.emit();
        Some(end)
    }
}

fn read_slowly<'a>(line: &'a str, is_ended: bool, out: &mut Outlet<'a, '_>) {
    match split(line) {
        None if line.trim_ascii().is_empty() => {}
        None => out.skip("not a dotted key"),
        Some((.., "")) if !is_ended && !line.ends_with('.') => out.skip("the line is cut short"),
        Some((_, stamp, _)) if fill_from_key(line, out) && stamp.is_some() == out.event.time.is_some() => out.emit(),
        Some(_) => out.skip("there is no such day"),
    }
}

impl Format for Keys {
    fn name(&self) -> String {
        "dotted keys".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        let (mut start, mut marks) = (0, Marks::new(text, [b'.', b'\n']));
        while start < text.len() {
            if matches!(text.as_bytes()[start], b' ' | b'[') {
                let line = &text[start..lines::end(text, start)];
                start += line.len() - without_prompt(line).len();
            }
            let end = self.read_quickly(text, start, &mut marks, out).unwrap_or_else(|| {
                let end = lines::end(text, start);
                read_slowly(lines::bare(&text[start..end]), end < text.len(), out);
                end
            });
            out.line += u64::from(end < text.len());
            start = end + 1;
        }
    }

    fn records_at(&self, text: &str, hits: &[usize]) -> Option<Vec<Range<usize>>> {
        Some(lines::around(text, hits))
    }
}
