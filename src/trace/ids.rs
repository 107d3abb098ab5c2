//! What an id is: a word that tells one thing from others of its sort, unlike a count, a size or a
//! version. Fields, roles, kinds and links all take their idea of an id from here.

/// A word with at least this many digits holds a serial number. Names such as `sha256` have fewer.
const LEAST_DIGITS_OF_SERIAL: usize = 4;
/// A shorter word of the letters `a` to `f` and digits may be a name, as `e2e` is.
const MIN_HASH_LENGTH: usize = 6;
/// A shorter number is a count or a size.
const MIN_NUMERIC_ID_LENGTH: usize = 8;
/// A shorter word with a dot in it is a version or a file, as `v1.2` and `a1.py` are.
const MIN_DOTTED_ID_LENGTH: usize = 12;

/// Whether a word tells one thing from others: `book7`, `req-8f3a`, or a long number.
pub fn is_id(word: &str) -> bool {
    if digits_in(word) == 0 {
        return false;
    }
    if word.starts_with(|first: char| first.is_ascii_digit()) {
        return word.len() >= MIN_NUMERIC_ID_LENGTH
            && !word.contains('.')
            && !starts_with_date(word);
    }
    let is_version = word.len() == 2 && word.starts_with('v');
    let is_short_and_dotted = word.len() < MIN_DOTTED_ID_LENGTH && word.contains('.');
    word.starts_with(|first: char| first.is_ascii_alphabetic())
        && !is_version
        && !is_short_and_dotted
}

/// Whether a run of letters and digits was made by a program: a number, a hash or a serial.
/// Names such as `step2` and `oauth2` do not count.
pub fn is_generated(part: &str) -> bool {
    let digits = digits_in(part);
    if digits == 0 {
        return false;
    }
    let is_hash =
        part.len() >= MIN_HASH_LENGTH && part.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_number = digits == part.len();
    is_number || has_serial(part) || is_hash
}

/// Whether a word has more digits than a name that a person chose.
pub fn has_serial(word: &str) -> bool {
    digits_in(word) >= LEAST_DIGITS_OF_SERIAL
}

/// Whether a resource is one of many, as `book7` is, and not a name such as `printer`.
pub fn is_numbered_resource(resource: &str) -> bool {
    digits_in(resource) > 0
}

/// Whether the values of a field with this name are ids, however short they are.
pub fn names_ids(name: &str) -> bool {
    const NAMES: [&str; 5] = ["id", "pid", "tid", "uuid", "port"];
    const ENDINGS: [&str; 6] = ["_id", ".id", "-id", "Id", "ID", "_port"];
    NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn digits_in(word: &str) -> usize {
    word.bytes().filter(u8::is_ascii_digit).count()
}

/// Whether a word starts with the shape of `2026-01-02`. Only the dashes are checked.
fn starts_with_date(word: &str) -> bool {
    matches!(word.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _, ..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_dates_and_versions_are_no_ids() {
        for word in ["book7", "req-8f3a", "12345678", "5cf12d0d-70a7"] {
            assert!(is_id(word), "{word}");
        }
        for word in ["book", "4711", "1.5", "2026-01-02", "v2", "a1.py"] {
            assert!(!is_id(word), "{word}");
        }
    }

    #[test]
    fn a_name_with_a_digit_is_not_generated() {
        for part in ["17", "8f3a91", "T10045"] {
            assert!(is_generated(part), "{part}");
        }
        for part in ["step2", "sha256", "e2e", "facade"] {
            assert!(!is_generated(part), "{part}");
        }
    }
}
