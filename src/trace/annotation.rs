//! Annotations: what the reader's threads work out about an event, such as its captures, for the one
//! thread that then follows the timeline. They travel with the event through sorting and spilling.
//!
//! Each user has a type of its own, which writes its fields to an [`AnnotationWriter`] and reads
//! them in the same order from an [`AnnotationReader`]. Only this file knows the bytes.

/// A number is written six bits to a byte, the lowest first. Such bytes are ASCII, so they are valid in a `str`.
const BITS_PER_BYTE: u32 = 6;
const VALUE_BITS: u8 = (1 << BITS_PER_BYTE) - 1;
/// Set in every byte of a number but its last.
const CONTINUATION_BIT: u8 = 1 << BITS_PER_BYTE;
/// A text starts with its length plus one, which leaves zero to end a list.
const END_OF_LIST: usize = 0;

/// Builds the annotation of one event. One writer serves event after event.
#[derive(Clone, Debug, Default)]
pub struct AnnotationWriter {
    packed: String,
}

impl AnnotationWriter {
    /// Adds a number.
    #[inline]
    pub fn number(&mut self, mut number: usize) {
        while number > usize::from(VALUE_BITS) {
            let lowest = number as u8 & VALUE_BITS;
            self.packed.push(char::from(lowest | CONTINUATION_BIT));
            number >>= BITS_PER_BYTE;
        }
        self.packed.push(char::from(number as u8 & VALUE_BITS));
    }

    /// Adds a yes or a no.
    #[inline]
    pub fn flag(&mut self, flag: bool) {
        self.number(if flag { 1 } else { 0 });
    }

    /// Adds a text, on its own or as the next of a list.
    #[inline]
    pub fn text(&mut self, text: &str) {
        self.number(text.len() + 1);
        self.packed.push_str(text);
    }

    /// Ends a list, which holds the texts that were just added and may be empty.
    #[inline]
    pub fn end_list(&mut self) {
        self.number(END_OF_LIST);
    }

    /// Adds a whole list.
    #[inline]
    pub fn list(&mut self, texts: impl IntoIterator<Item = impl AsRef<str>>) {
        for text in texts {
            self.text(text.as_ref());
        }
        self.end_list();
    }

    /// Everything that was added, as a list. Only texts may have been added.
    #[inline]
    pub fn as_list(&self) -> TextList<'_> {
        TextList::from_packed(&self.packed)
    }

    /// Whether nothing has been added.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.packed.is_empty()
    }

    /// Empties the writer for the next event.
    #[inline]
    pub fn clear(&mut self) {
        self.packed.clear();
    }

    /// Reads what was added.
    #[inline]
    pub fn reader(&self) -> AnnotationReader<'_> {
        AnnotationReader::new(&self.packed)
    }
}

/// Reads an annotation. Past its end, numbers are 0, and texts and lists are empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AnnotationReader<'a> {
    rest: &'a str,
}

impl<'a> AnnotationReader<'a> {
    #[inline]
    pub(super) fn new(packed: &'a str) -> Self {
        Self { rest: packed }
    }

    /// What is left to read, in its packed form, which is equal only for equal annotations.
    #[inline]
    pub fn packed(&self) -> &'a str {
        self.rest
    }

    /// Whether all has been read.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// Reads a number.
    #[inline]
    pub fn number(&mut self) -> usize {
        let mut number = 0;
        let mut bytes_read = 0;
        for byte in self.rest.bytes() {
            let bits = usize::from(byte & VALUE_BITS);
            number |= bits << (bytes_read * BITS_PER_BYTE);
            bytes_read += 1;
            if byte & CONTINUATION_BIT == 0 {
                break;
            }
        }
        self.rest = &self.rest[bytes_read as usize..];
        number
    }

    /// Reads a yes or a no.
    #[inline]
    pub fn flag(&mut self) -> bool {
        self.number() != 0
    }

    /// Reads a text.
    #[inline]
    pub fn text(&mut self) -> &'a str {
        self.next_in_list().unwrap_or("")
    }

    /// Reads the next text of a list, or else the list's end.
    #[inline]
    pub fn next_in_list(&mut self) -> Option<&'a str> {
        let length_plus_one = self.number();
        if length_plus_one == END_OF_LIST {
            return None;
        }
        let (text, rest) = self.rest.split_at(length_plus_one - 1);
        self.rest = rest;
        Some(text)
    }

    /// Reads a list.
    #[inline]
    pub fn list(&mut self) -> TextList<'a> {
        let start = self.rest;
        let mut length = 0;
        while self.next_in_list().is_some() {
            length = start.len() - self.rest.len();
        }
        TextList::from_packed(&start[..length])
    }
}

/// Some texts, packed so that they are compared, hashed and copied as one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TextList<'a> {
    packed: &'a str,
}

impl<'a> TextList<'a> {
    /// The list with this [packed form](TextList::packed). Joining two packed forms joins their
    /// lists.
    #[inline]
    pub fn from_packed(packed: &'a str) -> Self {
        Self { packed }
    }

    /// The list as one text. It is equal only for equal lists, so it can be the key of a table.
    #[inline]
    pub fn packed(self) -> &'a str {
        self.packed
    }

    /// Whether it has no text.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.packed.is_empty()
    }

    /// The texts.
    #[inline]
    pub fn texts(self) -> impl Iterator<Item = &'a str> {
        let mut reader = AnnotationReader::new(self.packed);
        std::iter::from_fn(move || reader.next_in_list())
    }
}

impl Ord for TextList<'_> {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.texts().cmp(other.texts())
    }
}

impl PartialOrd for TextList<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use super::AnnotationWriter;

    #[test]
    fn what_is_written_is_read_back() {
        let long = "é\u{1f}\0".repeat(40);
        let mut writer = AnnotationWriter::default();
        writer.number(usize::MAX);
        writer.flag(true);
        writer.text("");
        writer.text(&long);
        writer.end_list();
        writer.end_list();
        writer.text("last");

        let mut reader = writer.reader();
        assert_eq!(reader.number(), usize::MAX);
        assert!(reader.flag());
        assert_eq!(reader.list().texts().collect::<Vec<_>>(), ["", &long]);
        assert!(reader.list().is_empty());
        assert_eq!(reader.text(), "last");
        assert!(reader.is_empty());
    }
}
