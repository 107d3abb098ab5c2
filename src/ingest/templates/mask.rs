//! The shape of one message: its words, with those that are plainly values masked.

/// What stands for a variable part.
pub const VARIABLE: &str = "<*>";

/// A shape has at most this many words, so that a set of places fits in 64 bits.
const MAX_WORDS: usize = 64;
const MAX_BYTES: usize = 2048;

const CALENDAR: [&str; 19] = [
    "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "Jan", "Feb", "Mar", "Apr", "May", "Jun",
    "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
];
const UNITS: [&str; 9] = ["B", "KB", "MB", "GB", "KiB", "MiB", "GiB", "ms", "sec"];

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

fn is_value(part: &str) -> bool {
    let bytes = part.as_bytes();
    let is_host = || {
        bytes.iter().filter(|b| **b == b'.').count() >= 2
            && !part.ends_with('.')
            && !bytes.iter().any(u8::is_ascii_uppercase)
    };
    bytes.iter().any(u8::is_ascii_digit)
        || part.len() == 3 && CALENDAR.contains(&part)
        || part.len() >= 8 && (bytes.iter().all(u8::is_ascii_hexdigit) || is_host())
}

/// Appends a word with its values masked. Returns whether it has anything but values and punctuation.
fn push_word(word: &str, shape: &mut String) -> bool {
    let (bytes, start) = (word.as_bytes(), shape.len());
    let (mut at, mut has_text, mut has_value) = (0, false, false);
    // Where the last variable ends, if only punctuation has followed it.
    let mut variable_end = None;
    while at < bytes.len() {
        let length = bytes[at..]
            .iter()
            .take_while(|byte| !is_delimiter(**byte))
            .count();
        let part = &word[at..at + length.max(1)];
        at += part.len();
        let is_host_with_port = || {
            part.contains('.')
                && bytes.get(at) == Some(&b':')
                && bytes.get(at + 1).is_some_and(u8::is_ascii_digit)
        };
        if length > 0 && (is_value(part) || is_host_with_port()) {
            match variable_end {
                Some(end) => shape.truncate(end),
                None => shape.push_str(VARIABLE),
            }
            (variable_end, has_value) = (Some(shape.len()), true);
        } else {
            shape.push_str(part);
            if part.bytes().any(|b| b.is_ascii_alphabetic() || b >= 0x80) {
                (variable_end, has_text) = (None, true);
            }
        }
    }
    if has_value && !has_text {
        shape.truncate(start);
    }
    has_text || !has_value
}

/// Writes the shape of a message's first line. Values that follow each other become one variable.
pub fn mask(message: &str, shape: &mut String) {
    shape.clear();
    let message = &message[..message.floor_char_boundary(MAX_BYTES)];
    let line = message.trim_start().lines().next().unwrap_or("");
    let (mut words, mut after_value) = (0, false);
    for word in line.split_ascii_whitespace() {
        if after_value && UNITS.contains(&word.trim_end_matches([')', ',', '.'])) {
            continue;
        }
        let is_text = push_word(word, shape);
        if is_text || !after_value {
            shape.push_str(if is_text { " " } else { "<*> " });
            words += 1;
        }
        after_value = !is_text;
        if words == MAX_WORDS {
            break;
        }
    }
    shape.pop();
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
