//! The zone that a stamp names: `Z`, `+02:00`, `CET`, `GMT-3`, `Europe/Paris`, or a name such as
//! `CST` that has several meanings.

use chrono_tz::Tz;

use super::units::MINUTE;

/// The length of the longest name in [`NAMES`] and [`AMBIGUOUS_NAMES`].
const MAX_NAME_LENGTH: usize = 4;
/// No zone is more than this many hours from UTC.
const MAX_HOURS: i32 = 14;
/// Every zone is a whole number of quarter hours from UTC.
const MINUTE_STEP: i32 = 15;

/// Names that mean one offset everywhere, in minutes east of UTC.
const NAMES: &[(&str, i32)] = &[
    ("Z", 0),
    ("z", 0),
    ("UTC", 0),
    ("GMT", 0),
    ("WET", 0),
    ("WEST", 60),
    ("CET", 60),
    ("CEST", 120),
    ("EET", 120),
    ("SAST", 120),
    ("EEST", 180),
    ("MSK", 180),
    ("PKT", 300),
    ("WIB", 420),
    ("HKT", 480),
    ("SGT", 480),
    ("AWST", 480),
    ("JST", 540),
    ("KST", 540),
    ("ACST", 570),
    ("AEST", 600),
    ("ACDT", 630),
    ("AEDT", 660),
    ("NZST", 720),
    ("NZDT", 780),
    ("BRT", -180),
    ("EDT", -240),
    ("EST", -300),
    ("CDT", -300),
    ("MDT", -360),
    ("MST", -420),
    ("PDT", -420),
    ("PST", -480),
    ("AKDT", -480),
    ("AKST", -540),
    ("HST", -600),
];

/// Names with several meanings, each in minutes east of UTC.
const AMBIGUOUS_NAMES: &[(&str, &[i32])] = &[
    ("CST", &[-360, -300, 480]),
    ("IST", &[60, 120, 330]),
    ("BST", &[60, 360]),
    ("AST", &[-240, 180]),
    ("GST", &[-120, 240]),
    ("IDT", &[180, 270]),
];

/// The zone in a stamp.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Offset {
    /// This many seconds east of UTC.
    Seconds(i32),
    /// A zone of the IANA database.
    Named(Tz),
    /// A name that only `--zone` can settle.
    Ambiguous(AmbiguousName),
}

/// A zone's name that has several meanings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AmbiguousName {
    /// Its place in [`AMBIGUOUS_NAMES`]. One byte keeps a stamp small.
    index: u8,
}

impl AmbiguousName {
    fn find(name: &[u8]) -> Option<Self> {
        let index = AMBIGUOUS_NAMES
            .iter()
            .position(|(known, _)| known.as_bytes() == name)?;
        Some(Self { index: index as u8 })
    }

    pub(super) fn text(self) -> &'static str {
        let (text, _) = AMBIGUOUS_NAMES[usize::from(self.index)];
        text
    }

    /// Whether one of its meanings is this many nanoseconds east of UTC.
    pub(super) fn may_mean(self, offset: i64) -> bool {
        let (_, meanings) = AMBIGUOUS_NAMES[usize::from(self.index)];
        meanings
            .iter()
            .any(|minutes| i64::from(*minutes) * MINUTE == offset)
    }
}

impl Offset {
    /// UTC.
    pub const UTC: Self = Self::Seconds(0);

    /// The zone at the start of a text, and its length.
    pub(super) fn scan(text: &[u8]) -> Option<(Self, usize)> {
        let name = leading(text, u8::is_ascii_alphabetic);
        let rest = &text[name.len()..];
        if name.is_empty() {
            let (seconds, length) = scan_numeric(rest)?;
            return Some((Self::Seconds(seconds), length));
        }
        if rest.starts_with(b"/")
            && let Some(named) = Self::scan_iana_name(text)
        {
            return Some(named);
        }
        let word_goes_on = matches!(rest.first(), Some(b'_' | b'0'..=b'9'));
        if name.len() > MAX_NAME_LENGTH || word_goes_on {
            return None;
        }
        if let Some((_, minutes)) = NAMES.iter().find(|(known, _)| known.as_bytes() == name) {
            // An offset may follow the name, as in `GMT-3`.
            let (added_seconds, added_length) = scan_numeric(rest).unwrap_or_default();
            let offset = Self::Seconds(minutes * 60 + added_seconds);
            return Some((offset, name.len() + added_length));
        }
        let ambiguous = AmbiguousName::find(name)?;
        Some((Self::Ambiguous(ambiguous), name.len()))
    }

    #[cold]
    fn scan_iana_name(text: &[u8]) -> Option<(Self, usize)> {
        let name = leading(text, |byte| {
            byte.is_ascii_alphanumeric() || b"/_-+".contains(byte)
        });
        let zone = str::from_utf8(name).ok()?.parse().ok()?;
        Some((Self::Named(zone), name.len()))
    }
}

/// `+2`, `-0330` or `+02:00` at the start of a text, as seconds, and its length.
fn scan_numeric(text: &[u8]) -> Option<(i32, usize)> {
    let sign = match text.first()? {
        b'+' => 1,
        b'-' => -1,
        _ => return None,
    };
    let digits = leading(&text[1..], u8::is_ascii_digit);
    let mut length = 1 + digits.len();
    let mut hours = digits;
    let mut minutes: &[u8] = b"";
    match digits.len() {
        // Hours and minutes together, as in `-0330`.
        4 => {
            hours = &digits[..2];
            minutes = &digits[2..];
        }
        // Hours, perhaps with minutes after a colon, as in `+2` and `+02:00`.
        1 | 2 => {
            if let Some(after_colon) = minutes_after_colon(&text[length..]) {
                minutes = after_colon;
                length += ":00".len();
            }
        }
        _ => return None,
    }

    let hours = value_of(hours);
    let minutes = value_of(minutes);
    if hours > MAX_HOURS || minutes >= 60 || minutes % MINUTE_STEP != 0 {
        return None;
    }
    Some((sign * (hours * 3600 + minutes * 60), length))
}

fn minutes_after_colon(text: &[u8]) -> Option<&[u8]> {
    let digits = leading(text.strip_prefix(b":")?, u8::is_ascii_digit);
    if digits.len() == 2 {
        Some(digits)
    } else {
        None
    }
}

/// The bytes at the start of a text that pass a test.
fn leading(text: &[u8], test: impl Fn(&u8) -> bool) -> &[u8] {
    let length = text.iter().take_while(|byte| test(byte)).count();
    &text[..length]
}

fn value_of(digits: &[u8]) -> i32 {
    digits
        .iter()
        .fold(0, |value, digit| value * 10 + i32::from(digit - b'0'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_of_one_offset() {
        for text in ["-3", "-03", "-0300", "-03:00", "GMT-3", "BRT"] {
            let expected = (Offset::Seconds(-3 * 3600), text.len());
            assert_eq!(Offset::scan(text.as_bytes()), Some(expected), "{text}");
        }
    }

    #[test]
    fn what_is_no_zone() {
        for text in ["+15", "+0210", "-123", "INFO", "EST_1", ""] {
            assert_eq!(Offset::scan(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn a_name_with_several_meanings() {
        let name = AmbiguousName::find(b"IST").unwrap();
        assert_eq!(name.text(), "IST");
        assert!(name.may_mean(330 * MINUTE));
        assert!(!name.may_mean(0));
    }
}
