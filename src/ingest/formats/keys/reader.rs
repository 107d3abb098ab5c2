//! Reads a file of dotted keys. Each line goes the quickest way that fits it: the fast path, the
//! parser of any key, or the reader of other output.

use std::ops::Range;

use super::fast_path::{DOTS, DottedLine, MinuteCache};
use super::key::{Key, TAG_WORDS, TIME_WORDS, fill_from_key, is_key, without_prompt};
use crate::ingest::emitter::Emitter;
use crate::ingest::formats::loose::{self, Keep};
use crate::ingest::formats::{Confidence, Fit, Format, Sample, lines, strays};
use crate::ingest::simd;
use crate::query::LevelSpellings;
use crate::trace::Level;

#[derive(Clone, Default)]
struct Keys {
    last_minute: MinuteCache,
    /// Room for the positions of a chunk's dots and line breaks.
    delimiters: Vec<u32>,
}

pub(in crate::ingest) fn starts_with_key(sample: &Sample) -> bool {
    sample.non_blank_lines().next().is_some_and(is_key)
}

pub(in crate::ingest) fn recognise(sample: &Sample) -> Option<Fit> {
    if !sample.is_stated && !sample.non_blank_lines().any(is_key) {
        return None;
    }
    Some(Fit::new(Keys::default(), Confidence::Named))
}

/// The delimiters of one line.
struct LineDelimiters<'d> {
    /// Its first dots, if it has as many as a key.
    dots: Option<&'d [u32; DOTS]>,
    end: usize,
    /// The delimiters of the lines after it.
    following: &'d [u32],
}

impl<'d> LineDelimiters<'d> {
    /// Splits the delimiters of the first line off a list of positions, which ends with the text's
    /// end.
    #[inline(always)]
    fn split_off(bytes: &[u8], delimiters: &'d [u32]) -> Self {
        let is_dot = |position: u32| bytes.get(position as usize) == Some(&b'.');
        let mut dots = None;
        let mut rest = delimiters;
        if let Some((first, others)) = delimiters.split_first_chunk::<DOTS>() {
            // Nearly every line passes, so stopping early would only add branches.
            let mut are_all_dots = true;
            for position in first {
                are_all_dots &= is_dot(*position);
            }
            if are_all_dots {
                dots = Some(first);
                rest = others;
            }
        }
        let dots_before_line_end = rest.iter().take_while(|at| is_dot(**at)).count();
        Self {
            dots,
            end: rest[dots_before_line_end] as usize,
            following: &rest[dots_before_line_end + 1..],
        }
    }
}

/// Reads a line with the parser of any key. Returns false if the line is no key.
#[inline(never)]
fn read_any_key<'a>(line: &'a str, has_line_break: bool, out: &mut Emitter<'a, '_>) -> bool {
    let Some(key) = Key::parse(line) else {
        return false;
    };
    // A last line that ends in its milliseconds may have been cut in the middle of them.
    let may_lack_digits = key.message.is_empty() && !has_line_break && !line.ends_with('.');
    if may_lack_digits {
        out.skip_record("the line is cut short");
        return true;
    }
    fill_from_key(line, out);
    let has_impossible_time = key.stamp.is_some() && out.event.time.is_none();
    if has_impossible_time {
        let time_words: Vec<&str> = line.split('.').skip(TAG_WORDS).take(TIME_WORDS).collect();
        let no_stamp = None;
        out.set_stamp(no_stamp, &time_words.join("."));
    }
    out.emit();
    true
}

/// An agent's console holds its platform's output too, of which only failures matter. Reads all the
/// other lines around the one at `start`, up to the next key, and gives where they end.
#[cold]
#[inline(never)]
fn read_other_output<'a>(text: &'a str, start: usize, out: &mut Emitter<'a, '_>) -> usize {
    let first = strays::first_stray(text, start, is_key);
    out.line -= lines::count_breaks(&text[first..start]);
    strays::read_strays(text, first, Keep::Errors, is_key, out)
}

impl Format for Keys {
    fn name(&self) -> String {
        "dotted keys".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        self.read_stretch(text, 0..text.len(), out);
    }

    fn read_stretch<'a>(
        &mut self,
        chunk: &'a str,
        stretch: Range<usize>,
        out: &mut Emitter<'a, '_>,
    ) -> usize {
        let text = &chunk[stretch.clone()];
        // The search always looks for three bytes, so the line break is given twice.
        let count = simd::positions(text, [b'.', b'\n', b'\n'], &mut self.delimiters);
        let mut delimiters = &self.delimiters[..count];
        let mut start = 0;
        while start < text.len() {
            let LineDelimiters {
                dots,
                end,
                following,
            } = LineDelimiters::split_off(text.as_bytes(), delimiters);
            let key = without_prompt(&text[start..end]);
            let has_line_break = end < text.len();
            let mut is_read = false;
            if let Some(dots) = dots {
                let line = end - key.len()..end;
                is_read = DottedLine { text, line, dots }.read(&mut self.last_minute, out);
            }
            if is_read || read_any_key(lines::without_cr(key), has_line_break, out) {
                if has_line_break {
                    out.line += 1;
                }
                start = end + 1;
                delimiters = following;
            } else {
                let end_in_chunk = read_other_output(chunk, stretch.start + start, out);
                start = end_in_chunk - stretch.start;
                let passed = delimiters.partition_point(|at| (*at as usize) < start);
                delimiters = &delimiters[passed..];
            }
        }
        // Other output may have gone on beyond the stretch.
        let reached = stretch.end.max(stretch.start + start);
        reached.min(chunk.len())
    }

    fn chunk_end(&self, bytes: &[u8]) -> usize {
        strays::cut_own_lines(bytes, is_key)
    }

    fn escape(&self) -> Option<&'static str> {
        None
    }

    fn level_spellings(&self) -> Option<LevelSpellings> {
        Some(LevelSpellings {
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

#[cfg(test)]
mod tests {
    use crate::ingest::formats::test_log::read;

    #[test]
    fn keys_are_read_with_or_without_a_prompt_or_a_message() {
        let text = "shop.s1.sell.INFO.C.m.1.r.2024.5.1.10.0.59.7.At 1.5 each\r\n \
                    [x] Sent 'shop.s2.ship.INFO.C.m.1.r.2024.5.1.10.1.0.250.sent\n\
                    shop.s3.stop.INFO.C.m.1.r.2024.5.1.10.1.1.0\n";
        let reading = read(text, "time agent action message");
        assert_eq!(reading.format, "dotted keys");
        assert_eq!(
            reading.rows,
            [
                "2024-05-01T10:00:59.007Z|s1|sell|At 1.5 each",
                "2024-05-01T10:01:00.250Z|s2|ship|sent",
                "2024-05-01T10:01:01.000Z|s3|stop|"
            ]
        );
    }

    #[test]
    fn of_other_output_only_failures_are_events() {
        let text = "shop.s1.sell.INFO.C.m.1.r.2024.5.1.10.0.0.0.one\n\
                    Agent container is ready.\n\
                    java.lang.IllegalStateException: no stock\n\
                    shop.s1.sell.INFO.C.m.1.r.2024.5.1.10.0.1.0.two\n";
        assert_eq!(
            read(text, "file_line level").rows,
            ["1|INFO", "3|ERROR", "4|INFO"]
        );
    }

    #[test]
    fn a_last_line_that_ends_in_its_time_is_cut_short() {
        let text = "shop.s1.sell.INFO.C.m.1.r.2024.5.1.10.0.0.0.one\n\
                    shop.s1.sell.INFO.C.m.1.r.2024.5.1.10.0.1.2";
        let reading = read(text, "message");
        assert_eq!(reading.rows, ["one"]);
        assert_eq!(reading.first_skipped, "2: the line is cut short");
    }
}
