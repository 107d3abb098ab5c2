//! The fast path for ISO 8601 times. Most times share their minute with the one before, so only
//! their seconds need to be read, and no calendar.

use super::units::SECOND;

const PREFIX_LENGTH: usize = "2026-03-24T10:15:".len();
const COLON_AFTER_HOUR: usize = "2026-03-24T10".len();
const COLON_AFTER_MINUTE: usize = "2026-03-24T10:15".len();

/// The nanoseconds that each digit after the decimal mark is worth.
const DIGIT_WEIGHTS: [i64; 9] = [
    100_000_000,
    10_000_000,
    1_000_000,
    100_000,
    10_000,
    1000,
    100,
    10,
    1,
];

/// The last minute that was read in full, with the text around its seconds.
#[derive(Clone, Default)]
pub(super) struct MinuteCache {
    /// The text before the seconds.
    prefix: [u8; PREFIX_LENGTH],
    /// The text after the seconds, such as a zone.
    suffix: Vec<u8>,
    /// The instant at which the minute starts.
    start: i64,
}

impl MinuteCache {
    /// The instant of a text that differs from the cached one in its seconds alone.
    #[inline]
    pub fn get(&self, text: &[u8]) -> Option<i64> {
        let (prefix, rest) = text.split_first_chunk::<PREFIX_LENGTH>()?;
        if *prefix != self.prefix {
            return None;
        }
        let (nanos, suffix) = split_seconds(rest)?;
        // The suffix is a few bytes, for which a loop is quicker than the `memcmp` that `==` calls.
        let has_same_suffix = suffix.len() == self.suffix.len() && suffix.iter().eq(&self.suffix);
        if has_same_suffix {
            Some(self.start + nanos)
        } else {
            None
        }
    }

    /// Remembers the minute of a text that means `time`, if the text is laid out as ISO 8601.
    pub fn insert(&mut self, text: &[u8], time: i64) {
        let Some((prefix, rest)) = text.split_first_chunk::<PREFIX_LENGTH>() else {
            return;
        };
        if prefix[COLON_AFTER_HOUR] != b':' || prefix[COLON_AFTER_MINUTE] != b':' {
            return;
        }
        if let Some((nanos, suffix)) = split_seconds(rest) {
            self.prefix = *prefix;
            self.suffix = suffix.to_vec();
            self.start = time - nanos;
        }
    }
}

/// Reads `SS` or `SS.fraction` at the start of a text. Returns the nanoseconds and the rest of the text.
#[inline]
fn split_seconds(text: &[u8]) -> Option<(i64, &[u8])> {
    let (&[tens, ones], rest) = text.split_first_chunk::<2>()?;
    if !matches!(tens, b'0'..=b'5') || !ones.is_ascii_digit() {
        return None;
    }
    let seconds = (tens - b'0') * 10 + (ones - b'0');
    let mut nanos = i64::from(seconds) * SECOND;
    let fraction = match rest {
        [b'.' | b',', fraction @ ..] => fraction,
        // Milliseconds after a colon may lack their leading zeros, so the full parser reads them.
        [b':', ..] => return None,
        _ => return Some((nanos, rest)),
    };

    let mut digit_count = 0;
    for (digit, weight) in fraction.iter().zip(DIGIT_WEIGHTS) {
        if !digit.is_ascii_digit() {
            break;
        }
        nanos += i64::from(digit - b'0') * weight;
        digit_count += 1;
    }
    if digit_count == 0 {
        return None;
    }
    Some((nanos, &fraction[digit_count..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_seconds_may_differ() {
        let mut cache = MinuteCache::default();
        let minute_start = 600 * SECOND;
        cache.insert(b"2026-03-24T10:15:07Z", minute_start + 7 * SECOND);

        assert_eq!(
            cache.get(b"2026-03-24T10:15:59,5Z"),
            Some(minute_start + 59 * SECOND + SECOND / 2)
        );
        assert_eq!(cache.get(b"2026-03-24T10:16:07Z"), None);
        assert_eq!(cache.get(b"2026-03-24T10:15:07+01:00"), None);
        assert_eq!(cache.get(b"2026-03-24T10:15:60Z"), None);
    }
}
