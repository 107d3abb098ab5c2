//! From an input's stored bytes to its UTF-8: decompressed, transcoded, and with its start at hand.
//! Each layer is recognised from the first bytes that the one around it gives.

use std::io::{self, Cursor, Read};
use std::sync::Arc;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::compression::{Compression, Reader};
use super::fill::fill;
use super::region::Region;
use crate::ingest::{Options, Progress};
use crate::size::KIB;

/// How much of a file is read before anything is decided about it.
const FIRST_LOOK_BYTES: usize = 64 * KIB;
/// A file that was compressed more often than this is no log.
const MAX_COMPRESSIONS: usize = 3;

const PARQUET_MAGIC: &[u8] = b"PAR1";
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const EMPTY_ZIP_MAGIC: &[u8] = b"PK\x05\x06";
const TAR_MAGIC: &[u8] = b"ustar";
/// Where tar has its magic, after the name and the mode of the first member.
const TAR_MAGIC_AT: usize = 257;

/// The bytes of an input, as they are stored.
pub(in crate::ingest) enum StoredBytes {
    Region(Region),
    Reader(Reader),
}

/// Reads each carriage return as a line feed.
struct LineFeeds {
    text: Reader,
}

impl Read for LineFeeds {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.text.read(buffer)?;
        for byte in &mut buffer[..count] {
            if *byte == b'\r' {
                *byte = b'\n';
            }
        }
        Ok(count)
    }
}

/// An input that is being read, with its first bytes at hand.
pub(in crate::ingest) struct OpenInput {
    /// The bytes that have been looked at.
    pub head: Vec<u8>,
    /// Whether the head is all there is.
    pub is_whole: bool,
    /// Whether compressed data stops before its end.
    pub is_cut: bool,
    /// Where the bytes are, if they are stored as they are, so that any part can be read alone.
    pub stored: Option<Region>,
    /// The compression and the encoding that were undone.
    pub layers: Vec<&'static str>,
    /// The bytes after the head.
    rest: Reader,
    is_live: bool,
}

impl OpenInput {
    /// Opens an input as text.
    pub fn open(
        raw: StoredBytes,
        options: &Options,
        progress: Option<Arc<Progress>>,
    ) -> io::Result<Self> {
        let mut input = Self::decompressed(raw, options.live, progress)?;
        let encoding = match Encoding::for_bom(&input.head) {
            Some((marked, _)) => Some(marked),
            None => options.encoding,
        };
        if let Some(encoding) = encoding
            && encoding != encoding_rs::UTF_8
            && !input.is_parquet()
        {
            let encoded = input.take_all();
            let decoder = DecodeReaderBytesBuilder::new()
                .encoding(Some(encoding))
                .strip_bom(true)
                .build(encoded);
            input.read_through(encoding.name(), Box::new(decoder))?;
        }
        Ok(input)
    }

    /// Goes on with a text whose lines end in a carriage return alone, as a spreadsheet saves "CSV for
    /// Macintosh", as if they ended in line feeds.
    pub fn end_lines_at_carriage_returns(&mut self) -> io::Result<()> {
        let text = self.take_all();
        self.read_through("CR line ends", Box::new(LineFeeds { text }))
    }

    /// Opens an input as bytes.
    pub fn open_bytes(raw: StoredBytes) -> io::Result<Self> {
        let is_live = false;
        let progress = None;
        Self::decompressed(raw, is_live, progress)
    }

    fn decompressed(
        raw: StoredBytes,
        is_live: bool,
        progress: Option<Arc<Progress>>,
    ) -> io::Result<Self> {
        let mut stored = None;
        let rest: Reader = match raw {
            StoredBytes::Region(region) => {
                let reader = region.reader(progress);
                stored = Some(region);
                Box::new(reader)
            }
            StoredBytes::Reader(reader) => reader,
        };
        let mut input = Self {
            head: Vec::new(),
            is_whole: false,
            is_cut: false,
            stored,
            layers: Vec::new(),
            rest,
            is_live,
        };
        input.extend_head(FIRST_LOOK_BYTES)?;
        while let Some(compression) = Compression::of(&input.head) {
            if input.layers.len() == MAX_COMPRESSIONS {
                return Err(io::Error::other(format!(
                    "compressed more than the limit of {MAX_COMPRESSIONS} times"
                )));
            }
            let decoder = compression.decoder(input.take_all())?;
            input.read_through(compression.name(), decoder)?;
        }
        Ok(input)
    }

    /// Goes on with what a decoder makes of the bytes so far.
    fn read_through(&mut self, layer: &'static str, decoder: Reader) -> io::Result<()> {
        self.rest = decoder;
        self.stored = None;
        self.is_whole = false;
        self.layers.push(layer);
        self.extend_head(FIRST_LOOK_BYTES)
    }

    /// Reads until the head has `size` bytes. A live stream is read only until it has delivered some.
    pub fn extend_head(&mut self, size: usize) -> io::Result<()> {
        let known = self.head.len();
        let mut wanted = size;
        if let Some(region) = &self.stored {
            // Asking for one byte more than the file has makes the read find the file's end.
            wanted = wanted.min(region.length as usize + 1);
        }
        self.head.resize(wanted.max(known + 1), 0);
        let filled = fill(&mut self.rest, &mut self.head[known..], self.is_live)?;
        self.head.truncate(known + filled.count);
        self.is_whole = filled.is_last;
        self.is_cut |= filled.is_cut;
        Ok(())
    }

    /// All the bytes: the head, and then the rest.
    pub(super) fn take_all(&mut self) -> Reader {
        self.take_from(0)
    }

    /// The bytes from a position in the head onwards.
    pub fn take_from(&mut self, start: usize) -> Reader {
        let mut head = Cursor::new(std::mem::take(&mut self.head));
        head.set_position(start as u64);
        let rest = std::mem::replace(&mut self.rest, Box::new(io::empty()));
        if self.is_whole {
            Box::new(head)
        } else {
            Box::new(head.chain(rest))
        }
    }

    /// All the bytes, where they can be read in any order: in their own file, or else in a temporary one.
    pub fn into_region(mut self) -> io::Result<Region> {
        if let Some(region) = self.stored.take() {
            return Ok(region);
        }
        let mut file = tempfile::tempfile()?;
        io::copy(&mut self.take_all(), &mut file)?;
        Region::whole(file)
    }

    pub fn is_parquet(&self) -> bool {
        // A text may also start with `PAR1`, but then a printable character follows.
        match self.head.strip_prefix(PARQUET_MAGIC) {
            Some(rest) => !rest.first().is_some_and(u8::is_ascii_graphic),
            None => false,
        }
    }

    pub fn is_archive(&self) -> bool {
        self.is_zip() || self.is_tar()
    }

    pub(super) fn is_zip(&self) -> bool {
        self.head.starts_with(ZIP_MAGIC) || self.head.starts_with(EMPTY_ZIP_MAGIC)
    }

    fn is_tar(&self) -> bool {
        // The fields before the magic are padded with NULs, which a text does not have.
        match self.head.split_at_checked(TAR_MAGIC_AT) {
            Some((fields, rest)) => rest.starts_with(TAR_MAGIC) && fields.contains(&b'\0'),
            None => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    fn open(bytes: impl Into<Vec<u8>>) -> io::Result<OpenInput> {
        let raw = StoredBytes::Reader(Box::new(Cursor::new(bytes.into())));
        OpenInput::open(raw, &Options::default(), None)
    }

    #[test]
    fn compression_and_encoding_are_undone_in_turn() {
        let up_in_utf16 = b"\xff\xfeu\0p\0";
        let input = open(gzip(up_in_utf16)).unwrap();
        assert_eq!(input.head, b"up");
        assert_eq!(input.layers, ["gzip", "UTF-16LE"]);
        assert!(input.is_whole && !input.is_cut);
    }

    #[test]
    fn compressed_data_that_stops_short_keeps_its_start() {
        let mut bytes = gzip(b"up\n");
        bytes.pop();
        let input = open(bytes).unwrap();
        assert_eq!(input.head, b"up\n");
        assert!(input.is_cut);
    }

    #[test]
    fn compression_may_nest_only_so_deep() {
        let thrice = gzip(&gzip(&gzip(b"up")));
        assert_eq!(open(&thrice[..]).unwrap().head, b"up");
        let error = open(gzip(&thrice)).err().unwrap();
        assert_eq!(
            error.to_string(),
            "compressed more than the limit of 3 times"
        );
    }

    #[test]
    fn a_text_with_the_letters_of_a_magic_is_still_a_text() {
        assert!(open(b"PAR1\x15").unwrap().is_parquet());
        assert!(!open("PAR10 started").unwrap().is_parquet());
        assert!(
            !open(" ".repeat(TAR_MAGIC_AT) + "ustar")
                .unwrap()
                .is_archive()
        );
    }
}
