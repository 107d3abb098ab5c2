//! Fills a buffer from a reader, and says whether the input has ended.
//! Compressed data that stops short is an end like any other, and no error.

use std::io::{self, ErrorKind, Read};

/// The outcome of [`fill`].
#[derive(Debug, PartialEq)]
pub(in crate::ingest) struct Filled {
    /// How many bytes were read.
    pub count: usize,
    /// Whether the input has ended.
    pub is_last: bool,
    /// Whether it ended in the middle of compressed data.
    pub is_cut: bool,
}

/// Reads until the buffer is full or the input ends. A live input is read only until some bytes have come.
pub(in crate::ingest) fn fill(
    reader: &mut dyn Read,
    buffer: &mut [u8],
    is_live: bool,
) -> io::Result<Filled> {
    let mut filled = Filled {
        count: 0,
        is_last: false,
        is_cut: false,
    };
    while filled.count < buffer.len() && !filled.is_last {
        match reader.read(&mut buffer[filled.count..]) {
            Ok(0) => filled.is_last = true,
            Ok(count) => {
                filled.count += count;
                if is_live {
                    break;
                }
            }
            // A crash leaves compressed data unfinished; what came before is still good.
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                filled.is_last = true;
                filled.is_cut = true;
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill_from_two_reads(buffer_size: usize, is_live: bool) -> Filled {
        let mut reader = "ab".as_bytes().chain("cd".as_bytes());
        fill(&mut reader, &mut vec![0; buffer_size], is_live).unwrap()
    }

    #[test]
    fn only_a_buffer_with_room_left_shows_the_end() {
        let is_live = false;
        assert!(!fill_from_two_reads(4, is_live).is_last);
        let wanted = Filled {
            count: 4,
            is_last: true,
            is_cut: false,
        };
        assert_eq!(fill_from_two_reads(5, is_live), wanted);
    }

    #[test]
    fn a_live_input_is_not_waited_for() {
        let is_live = true;
        assert_eq!(fill_from_two_reads(5, is_live).count, "ab".len());
    }
}
