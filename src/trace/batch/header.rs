//! How a batch records which tag a value has and how long it is. Nearly always that takes one
//! 32-bit word, with the tag's number above the length, since a timeline holds millions of values.

use crate::trace::Tag;

/// Twenty bits hold the length of any value under a megabyte, and leave twelve for the tag.
const LENGTH_BITS: u32 = 20;
const LENGTH_MASK: u32 = (1 << LENGTH_BITS) - 1;
/// Stands for a length that needs a word of its own, which is the header's last.
const LENGTH_FOLLOWS: u32 = LENGTH_MASK;
/// Stands for a tag that is not built in, whose fingerprint is in the next two words.
const FINGERPRINT_FOLLOWS: u32 = u32::MAX >> LENGTH_BITS;

/// What a batch knows of one value, beside its text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ValueHeader {
    pub tag: Tag,
    /// The length of the text in bytes.
    pub length: u32,
}

impl ValueHeader {
    #[inline]
    pub fn write(self, words: &mut Vec<u32>) {
        let length_field = self.length.min(LENGTH_FOLLOWS);
        if self.tag.is_known() {
            words.push(pack(self.tag.index() as u32, length_field));
        } else {
            words.push(pack(FINGERPRINT_FOLLOWS, length_field));
            words.extend_from_slice(&self.tag.to_halves());
        }
        if length_field == LENGTH_FOLLOWS {
            words.push(self.length);
        }
    }

    /// Reads the next header, if there is one.
    #[inline]
    pub fn read(words: &mut std::slice::Iter<u32>) -> Option<Self> {
        let packed = *words.next()?;
        let tag = match packed >> LENGTH_BITS {
            FINGERPRINT_FOLLOWS => {
                let first_half = *words.next()?;
                let second_half = *words.next()?;
                Tag::from_halves([first_half, second_half])
            }
            index => Tag::from_index(index as usize),
        };
        let length = match packed & LENGTH_MASK {
            LENGTH_FOLLOWS => *words.next()?,
            length => length,
        };
        Some(Self { tag, length })
    }
}

#[inline]
fn pack(tag_field: u32, length_field: u32) -> u32 {
    (tag_field << LENGTH_BITS) | length_field
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_other_tags_and_long_values_take_more_than_a_word() {
        let device = Tag::named("device");
        for (tag, length, word_count) in [
            (Tag::AGENT, LENGTH_FOLLOWS - 1, 1),
            (Tag::AGENT, LENGTH_FOLLOWS, 2),
            (device, 5, 3),
            (device, u32::MAX, 4),
        ] {
            let header = ValueHeader { tag, length };
            let mut words = Vec::new();
            header.write(&mut words);
            assert_eq!(words.len(), word_count);
            assert_eq!(ValueHeader::read(&mut words.iter()), Some(header));
        }
    }
}
