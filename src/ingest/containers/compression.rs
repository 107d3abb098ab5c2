//! The kinds of compression, each known by its first bytes and never by a file's name,
//! and the decoder of each.

use std::io::{self, BufReader, Read};

use crate::size::KIB;

/// How many compressed bytes are read at a time: enough that the calls to the system cost little.
const BUFFER_BYTES: usize = 64 * KIB;

pub(super) type Reader = Box<dyn Read + Send>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Compression {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
}

impl Compression {
    /// The compression whose magic number some bytes start with.
    pub fn of(start: &[u8]) -> Option<Self> {
        match start {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Self::Zstd),
            // A skippable frame, which `pzstd` writes first.
            [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            // A text may start with `BZh1` too, so the mark of a block or of the end must follow.
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, ..] => Some(Self::Bzip2),
            [b'B', b'Z', b'h', b'1'..=b'9', 0x17, 0x72, ..] => Some(Self::Bzip2),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
            Self::Xz => "xz",
            Self::Bzip2 => "bzip2",
        }
    }

    /// A reader of all the members that follow each other in the compressed data.
    pub fn decoder(self, compressed: Reader) -> io::Result<Reader> {
        let compressed = BufReader::with_capacity(BUFFER_BYTES, compressed);
        Ok(match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(compressed)),
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(compressed)?),
            Self::Xz => Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(compressed)),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(compressed)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Compression;

    #[test]
    fn a_text_that_starts_like_bzip2_is_not_compressed() {
        assert_eq!(Compression::of(b"BZh91AY&SY"), Some(Compression::Bzip2));
        assert_eq!(Compression::of(b"BZh9 started"), None);
    }
}
