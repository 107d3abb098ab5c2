//! The zone that a stamp names: `Z`, `+02:00`, `CET`, `GMT-3`, `Europe/Paris`, or a name such as `CST`
//! that has several meanings.

use chrono_tz::Tz;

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
    /// So many seconds east of UTC.
    Seconds(i32),
    /// A zone of the IANA database.
    Named(Tz),
    /// A name that only `--zone` can settle.
    Ambiguous(AmbiguousName),
}

/// A zone's name that has several meanings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AmbiguousName(u8);

impl AmbiguousName {
    pub(super) fn text(self) -> &'static str {
        AMBIGUOUS_NAMES[usize::from(self.0)].0
    }

    /// What it may mean, in seconds east of UTC.
    pub(super) fn meanings(self) -> impl Iterator<Item = i32> {
        AMBIGUOUS_NAMES[usize::from(self.0)]
            .1
            .iter()
            .map(|minutes| minutes * 60)
    }
}

impl Offset {
    /// UTC.
    pub const UTC: Self = Self::Seconds(0);

    /// The zone at the start of a text, and its length.
    pub(super) fn scan(text: &[u8]) -> Option<(Self, usize)> {
        let name_length = text
            .iter()
            .take_while(|byte| byte.is_ascii_alphabetic())
            .count();
        let (name, rest) = text.split_at(name_length);
        if name.is_empty() {
            let (seconds, length) = signed_hours(rest)?;
            return Some((Self::Seconds(seconds), length));
        }
        if rest.starts_with(b"/")
            && let Some(named) = Self::scan_iana_name(text)
        {
            return Some(named);
        }
        if name.len() > 4 || matches!(rest.first(), Some(b'_' | b'0'..=b'9')) {
            return None;
        }
        if let Some((_, minutes)) = NAMES.iter().find(|(known, _)| known.as_bytes() == name) {
            let (seconds, length) = signed_hours(rest).unwrap_or_default();
            return Some((Self::Seconds(minutes * 60 + seconds), name_length + length));
        }
        let index = AMBIGUOUS_NAMES
            .iter()
            .position(|(known, _)| known.as_bytes() == name)?;
        Some((Self::Ambiguous(AmbiguousName(index as u8)), name_length))
    }

    #[cold]
    fn scan_iana_name(text: &[u8]) -> Option<(Self, usize)> {
        let length = text
            .iter()
            .take_while(|byte| byte.is_ascii_alphanumeric() || b"/_-+".contains(byte))
            .count();
        let zone = str::from_utf8(&text[..length]).ok()?.parse().ok()?;
        Some((Self::Named(zone), length))
    }
}

/// `+2`, `-0330` or `+02:00` at the start of a text, as seconds, and its length.
fn signed_hours(text: &[u8]) -> Option<(i32, usize)> {
    let (sign, rest) = match text {
        [b'+', rest @ ..] => (1, rest),
        [b'-', rest @ ..] => (-1, rest),
        _ => return None,
    };
    let digits_at = |start: usize| {
        rest.iter()
            .skip(start)
            .take_while(|byte| byte.is_ascii_digit())
            .count()
    };
    let number = |digits: &[u8]| {
        digits
            .iter()
            .fold(0, |value, digit| value * 10 + i32::from(digit - b'0'))
    };
    let (hours, minutes, length) = match digits_at(0) {
        4 => (number(&rest[..2]), number(&rest[2..4]), 4),
        count @ (1 | 2) if rest.get(count) == Some(&b':') && digits_at(count + 1) == 2 => (
            number(&rest[..count]),
            number(&rest[count + 1..count + 3]),
            count + 3,
        ),
        count @ (1 | 2) => (number(&rest[..count]), 0, count),
        _ => return None,
    };
    let is_possible = hours <= 14 && minutes < 60 && minutes % 15 == 0;
    is_possible.then_some((sign * (hours * 3600 + minutes * 60), 1 + length))
}
