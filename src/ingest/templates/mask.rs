//! The shape of one message: its words, with those that are plainly values masked. Delimiters cut a
//! word into parts, which are judged one by one, so that `id=17` becomes `id=<*>`.

/// What stands for a variable part.
pub const VARIABLE: &str = "<*>";

/// A shape has at most this many words, so that a set of places fits in 64 bits.
pub(super) const MAX_WORDS: usize = 64;
/// Only this many bytes of a message count, so that a large payload does not slow the masking.
const MAX_MESSAGE_BYTES: usize = 2048;
/// A shorter part that looks like a hash or a host may well be a word, such as `decade` or `a.k.a`.
const MIN_HASH_OR_HOST_LENGTH: usize = 8;

const DAYS_AND_MONTHS: [&str; 19] = [
    "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "Jan", "Feb", "Mar", "Apr", "May", "Jun",
    "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
];
const UNITS: [&str; 9] = ["B", "KB", "MB", "GB", "KiB", "MiB", "GiB", "ms", "sec"];

/// Writes the shape of a message's first line. Values that follow each other become one variable.
pub fn mask(message: &str, shape: &mut String) {
    shape.clear();
    let message = &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)];
    let line = message.trim_start().lines().next().unwrap_or("");
    let mut word_count = 0;
    let mut follows_value = false;
    for word in line.split_ascii_whitespace() {
        if follows_value && is_unit(word) {
            continue;
        }
        let word_start = shape.len();
        match push_masked_word(word, shape) {
            WordKind::Text => follows_value = false,
            WordKind::Value => {
                // The punctuation around a value is dropped with it.
                shape.truncate(word_start);
                if follows_value {
                    continue;
                }
                shape.push_str(VARIABLE);
                follows_value = true;
            }
        }
        shape.push(' ');
        word_count += 1;
        if word_count == MAX_WORDS {
            break;
        }
    }
    // Drop the space after the last word.
    shape.pop();
}

fn is_unit(word: &str) -> bool {
    UNITS.contains(&word.trim_end_matches([')', ',', '.']))
}

enum WordKind {
    /// One or more values, with nothing but punctuation around them.
    Value,
    Text,
}

/// Appends a word with its values masked.
fn push_masked_word(word: &str, shape: &mut String) -> WordKind {
    let mut has_text = false;
    let mut has_value = false;
    // Where the last variable ends, if only punctuation has followed it.
    let mut variable_end = None;
    let mut rest = word;
    while !rest.is_empty() {
        let length = rest.bytes().take_while(|b| !is_delimiter(*b)).count();
        let is_at_delimiter = length == 0;
        // A delimiter is a part of its own.
        let part_length = if is_at_delimiter { 1 } else { length };
        let (part, after) = rest.split_at(part_length);
        rest = after;
        if is_at_delimiter {
            shape.push_str(part);
        } else if is_value(part) || is_host_before_port(part, after) {
            match variable_end {
                Some(end) => shape.truncate(end),
                None => shape.push_str(VARIABLE),
            }
            variable_end = Some(shape.len());
            has_value = true;
        } else {
            shape.push_str(part);
            if has_letter(part) {
                variable_end = None;
                has_text = true;
            }
        }
    }
    if has_value && !has_text {
        WordKind::Value
    } else {
        WordKind::Text
    }
}

/// Whether a byte stands between the parts of a word, as in `size=(3,4)`.
#[inline]
fn is_delimiter(byte: u8) -> bool {
    matches!(
        byte,
        b'=' | b':'
            | b','
            | b';'
            | b'('
            | b')'
            | b'['
            | b']'
            | b'{'
            | b'}'
            | b'"'
            | b'\''
            | b'<'
            | b'>'
            | b'|'
            | b'/'
            | b'&'
            | b'?'
            | b'#'
    )
}

/// Any character beyond ASCII counts as a letter.
fn has_letter(part: &str) -> bool {
    part.bytes()
        .any(|b| b.is_ascii_alphabetic() || !b.is_ascii())
}

fn is_value(part: &str) -> bool {
    if part.bytes().any(|b| b.is_ascii_digit()) {
        return true;
    }
    let may_be_day_or_month = part.len() == "Mon".len();
    if may_be_day_or_month {
        return DAYS_AND_MONTHS.contains(&part);
    }
    part.len() >= MIN_HASH_OR_HOST_LENGTH && (is_hexadecimal(part) || is_host(part))
}

fn is_hexadecimal(part: &str) -> bool {
    part.bytes().all(|b| b.is_ascii_hexdigit())
}

/// A name such as `db.example.org`. One with a capital letter is more likely a class.
fn is_host(part: &str) -> bool {
    let dot_count = part.bytes().filter(|b| *b == b'.').count();
    dot_count >= 2 && !part.ends_with('.') && !part.bytes().any(|b| b.is_ascii_uppercase())
}

fn is_host_before_port(part: &str, after: &str) -> bool {
    // A port is a colon and then a digit, as in `example.org:80`.
    let is_before_port = matches!(after.as_bytes(), [b':', b'0'..=b'9', ..]);
    is_before_port && part.contains('.')
}

#[cfg(test)]
mod tests {
    use super::mask;

    #[test]
    fn values_are_masked_and_names_stay() {
        let mut shape = String::new();
        mask(
            "sent 3 KB (0x1f) to db.example.org:80  id=a7, path=/v2/items/9\n  at Main.run",
            &mut shape,
        );
        assert_eq!(shape, "sent <*> to <*> id=<*>, path=/<*>/items/<*>");
    }
}
