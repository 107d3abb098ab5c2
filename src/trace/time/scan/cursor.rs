//! A position in a text, with the small steps from which the scanners are built.

/// Any number of this many digits fits in a `u64`.
const MAX_DIGITS: usize = 19;
/// A fraction is kept to billionths.
const FRACTION_DIGITS: u32 = 9;

/// A run of digits.
#[derive(Clone, Copy)]
pub struct Digits {
    pub value: u64,
    /// How many digits there are, with any zeros in front.
    pub count: usize,
}

impl Digits {
    /// The three numbers of a packed date or time: 2026, 3 and 24 for `20260324`.
    pub fn split_packed(self) -> [u32; 3] {
        let value = self.value as u32;
        [value / 10_000, value / 100 % 100, value % 100]
    }
}

/// A text, and how far it has been read.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a [u8],
    position: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text: text.as_bytes(),
            position: 0,
        }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn is_at_end(&self) -> bool {
        self.position == self.text.len()
    }

    /// Whether the whole text, and not just the rest of it, starts with a letter.
    pub fn text_starts_with_letter(&self) -> bool {
        self.text.first().is_some_and(u8::is_ascii_alphabetic)
    }

    /// What has not been read.
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.position..]
    }

    pub fn advance(&mut self, length: usize) {
        self.position += length;
    }

    /// The next byte, or 0 at the end.
    pub fn peek(&self) -> u8 {
        self.text.get(self.position).copied().unwrap_or(0)
    }

    /// Runs `step`, and goes back to where it began if it fails.
    pub fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let result = step(&mut ahead)?;
        *self = ahead;
        Some(result)
    }

    /// Runs `step`, and moves past what it read only if it returns true.
    pub fn skip_if(&mut self, step: impl FnOnce(&mut Self) -> bool) {
        let mut ahead = *self;
        if step(&mut ahead) {
            *self = ahead;
        }
    }

    /// Moves past the next byte and returns it, if it is in `any_of`.
    pub fn eat(&mut self, any_of: &[u8]) -> Option<u8> {
        let byte = self.peek();
        if !any_of.contains(&byte) {
            return None;
        }
        self.position += 1;
        Some(byte)
    }

    /// Moves past `text` if it comes next, in upper or lower case, and says whether it did.
    pub fn eat_text(&mut self, text: &str) -> bool {
        let next = self.text.get(self.position..self.position + text.len());
        let is_next = next.is_some_and(|next| next.eq_ignore_ascii_case(text.as_bytes()));
        if is_next {
            self.position += text.len();
        }
        is_next
    }

    /// Moves past any spaces, and says whether there were some.
    pub fn eat_spaces(&mut self) -> bool {
        let start = self.position;
        while self.peek() == b' ' {
            self.position += 1;
        }
        self.position > start
    }

    /// Moves past a run of letters, which may be empty, and returns it.
    pub fn letters(&mut self) -> &'a [u8] {
        let start = self.position;
        while self.peek().is_ascii_alphabetic() {
            self.position += 1;
        }
        &self.text[start..self.position]
    }

    /// Moves past a run of digits, and returns it unless it is empty or too long for a number.
    pub fn digits(&mut self) -> Option<Digits> {
        let start = self.position;
        let mut value = 0u64;
        while self.peek().is_ascii_digit() {
            let digit = u64::from(self.peek() - b'0');
            value = value.wrapping_mul(10).wrapping_add(digit);
            self.position += 1;
        }
        let count = self.position - start;
        if count == 0 || count > MAX_DIGITS {
            return None;
        }
        Some(Digits { value, count })
    }

    /// A number of one or two digits.
    pub fn short_number(&mut self) -> Option<u32> {
        let digits = self.digits()?;
        if digits.count <= 2 {
            Some(digits.value as u32)
        } else {
            None
        }
    }

    /// The digits after a decimal mark, as billionths. Further digits are cut off.
    pub fn fraction(&mut self) -> Option<i64> {
        let digits = self.digits()?;
        let count = digits.count as u32;
        let billionths = if count <= FRACTION_DIGITS {
            digits.value * 10u64.pow(FRACTION_DIGITS - count)
        } else {
            digits.value / 10u64.pow(count - FRACTION_DIGITS)
        };
        Some(billionths as i64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_attempt_reads_nothing() {
        let mut cursor = Cursor::new("123");
        assert_eq!(cursor.attempt(Cursor::short_number), None);
        assert_eq!(cursor.position(), 0);
    }

    #[test]
    fn a_fraction_is_padded_or_cut_to_nine_digits() {
        assert_eq!(Cursor::new("05").fraction(), Some(50_000_000));
        assert_eq!(Cursor::new("123456789999").fraction(), Some(123_456_789));
    }
}
