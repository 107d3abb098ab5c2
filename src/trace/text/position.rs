//! Where a slice lies in the text that it was cut from.

/// The byte at which `part` starts in `text`. It must be a slice of `text`, and not only equal to
/// one, since the answer is the distance between their addresses.
#[inline]
pub fn position_in(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

#[cfg(test)]
mod tests {
    use super::position_in;

    #[test]
    fn a_repeated_word_is_found_where_it_was_cut() {
        let text = "to and to";
        assert_eq!(position_in(text, &text[7..]), 7);
    }
}
