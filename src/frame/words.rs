//! The words of a message that could be names, ids or numbers.

/// How much of a message is read. What comes later is usually a stack trace or a dump.
const BYTES_READ: usize = 1024;

/// One word of a message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Word<'a> {
    /// The word, without a full stop.
    pub text: &'a str,
    /// The word with the letters that follow it after one space, which may be its unit.
    pub text_with_unit: &'a str,
    /// The last word before it that has no digit, which says what it is.
    pub label: &'a str,
    /// Whether the two stand as `label: word` or `label=word`.
    pub is_assigned: bool,
    /// Whether a `:` or a `/` joins it to a number, as in a time, a date or an address.
    pub is_in_compound: bool,
}

pub(super) fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'@' | b'.') || !byte.is_ascii()
}

/// The start of a message, which is all that is read of it.
pub(super) fn head_of(message: &str) -> &str {
    &message[..message.floor_char_boundary(BYTES_READ)]
}

/// The words at the start of a message.
pub fn words_of(message: &str) -> impl Iterator<Item = Word<'_>> {
    Words {
        message: head_of(message),
        at: 0,
        label: "",
        label_end: 0,
    }
}

struct Words<'a> {
    message: &'a str,
    at: usize,
    label: &'a str,
    label_end: usize,
}

impl<'a> Iterator for Words<'a> {
    type Item = Word<'a>;

    fn next(&mut self) -> Option<Word<'a>> {
        let bytes = self.message.as_bytes();
        let gap = bytes[self.at..].iter().position(|byte| is_in_word(*byte))?;
        let start = self.at + gap;
        let length = bytes[start..]
            .iter()
            .take_while(|byte| is_in_word(**byte))
            .count();
        let end = start + length;
        // In `10:15` or `3/4`, the first word leads a number and the second follows one.
        let follows_number = matches!(bytes[..start], [.., b'0'..=b'9', b':' | b'/']);
        let leads_number = matches!(bytes[end..], [b':' | b'/', b'0'..=b'9', ..]);
        let after_label = &bytes[self.label_end..start];
        let unit_length = match &bytes[end..] {
            [b' ', rest @ ..] => {
                1 + rest
                    .iter()
                    .take_while(|byte| byte.is_ascii_alphabetic())
                    .count()
            }
            _ => 0,
        };
        let word = Word {
            text_with_unit: &self.message[start..end + unit_length],
            text: self.message[start..end].trim_end_matches('.'),
            label: self.label,
            is_assigned: matches!(after_label, b":" | b"=" | b": " | b"= "),
            is_in_compound: follows_number || leads_number,
        };
        if !word.text.bytes().any(|byte| byte.is_ascii_digit()) {
            self.label = word.text;
            self.label_end = end;
        }
        self.at = end;
        Some(word)
    }
}

#[cfg(test)]
mod tests {
    use super::words_of;

    #[test]
    fn a_word_knows_its_label() {
        let words: Vec<_> = words_of("sold book: b7 for 12 at 10:15.").collect();
        let texts: Vec<_> = words.iter().map(|word| word.text).collect();
        assert_eq!(texts, ["sold", "book", "b7", "for", "12", "at", "10", "15"]);
        let word = |text: &str| *words.iter().find(|word| word.text == text).unwrap();
        assert_eq!(word("b7").label, "book");
        assert!(word("b7").is_assigned);
        assert_eq!(word("12").label, "for");
        assert!(!word("12").is_assigned && !word("12").is_in_compound);
        assert!(word("10").is_in_compound && word("15").is_in_compound);
    }
}
