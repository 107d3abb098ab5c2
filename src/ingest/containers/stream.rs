//! From an input's stored bytes to its UTF-8: decompressed, transcoded, and with its start at hand.

use std::io::{self, BufReader, Cursor, Read};
use std::sync::Arc;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::Region;
use crate::ingest::{Options, Progress};

/// How much of a file is read before anything is decided about it.
const FIRST_LOOK: usize = 64 << 10;
/// A file that was compressed more often than this is no log.
const MAX_COMPRESSIONS: usize = 3;

type Reader = Box<dyn Read + Send>;

/// The bytes of an input, as they are stored.
pub(in crate::ingest) enum Raw {
    Region(Region),
    Reader(Reader),
}

#[derive(Clone, Copy)]
enum Compression {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
}

impl Compression {
    fn of(start: &[u8]) -> Option<Self> {
        match start {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, ..]
            | [b'B', b'Z', b'h', b'1'..=b'9', 0x17, 0x72, ..] => Some(Self::Bzip2),
            _ => None,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
            Self::Xz => "xz",
            Self::Bzip2 => "bzip2",
        }
    }

    /// A reader of all the members that follow each other in the compressed data.
    fn decoder(self, compressed: Reader) -> io::Result<Reader> {
        let compressed = BufReader::with_capacity(FIRST_LOOK, compressed);
        Ok(match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(compressed)),
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(compressed)?),
            Self::Xz => Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(compressed)),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(compressed)),
        })
    }
}

/// Reads each carriage return as a line feed.
struct LineFeeds(Reader);

impl Read for LineFeeds {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        for byte in &mut buffer[..count] {
            if *byte == b'\r' {
                *byte = b'\n';
            }
        }
        Ok(count)
    }
}

/// An open input.
pub(in crate::ingest) struct Stream {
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
    rest: Reader,
    is_live: bool,
}

impl Stream {
    /// Opens an input as text.
    pub fn open(raw: Raw, options: &Options, progress: Option<Arc<Progress>>) -> io::Result<Self> {
        let mut stream = Self::decompressed(raw, options.live, progress)?;
        let encoding = Encoding::for_bom(&stream.head)
            .map(|(encoding, _)| encoding)
            .or(options.encoding);
        if let Some(encoding) = encoding
            && encoding != encoding_rs::UTF_8
            && !stream.is_parquet()
        {
            let encoded = stream.take_from(0);
            let decoder = DecodeReaderBytesBuilder::new()
                .encoding(Some(encoding))
                .strip_bom(true)
                .build(encoded);
            stream.read_through(encoding.name(), Box::new(decoder))?;
        }
        Ok(stream)
    }

    /// Goes on with a text whose lines end in a carriage return alone, as a spreadsheet saves "CSV for
    /// Macintosh", as if they ended in line feeds.
    pub fn end_lines_at_carriage_returns(&mut self) -> io::Result<()> {
        let text = self.take_from(0);
        self.read_through("CR line ends", Box::new(LineFeeds(text)))
    }

    /// Opens an input as bytes.
    pub fn unpacked(raw: Raw) -> io::Result<Self> {
        Self::decompressed(raw, false, None)
    }

    fn decompressed(raw: Raw, is_live: bool, progress: Option<Arc<Progress>>) -> io::Result<Self> {
        let (rest, stored): (Reader, _) = match raw {
            Raw::Region(region) => (Box::new(region.reader(progress)), Some(region)),
            Raw::Reader(reader) => (reader, None),
        };
        let mut stream = Self {
            head: Vec::new(),
            is_whole: false,
            is_cut: false,
            stored,
            layers: Vec::new(),
            rest,
            is_live,
        };
        stream.look(FIRST_LOOK)?;
        while let Some(compression) = Compression::of(&stream.head) {
            if stream.layers.len() == MAX_COMPRESSIONS {
                return Err(io::Error::other(format!(
                    "compressed more than the limit of {MAX_COMPRESSIONS} times"
                )));
            }
            let decoder = compression.decoder(stream.take_from(0))?;
            stream.read_through(compression.name(), decoder)?;
        }
        Ok(stream)
    }

    fn read_through(&mut self, layer: &'static str, decoder: Reader) -> io::Result<()> {
        self.rest = decoder;
        self.stored = None;
        self.is_whole = false;
        self.layers.push(layer);
        self.look(FIRST_LOOK)
    }

    /// Reads until the head has `size` bytes. A live stream is read only until it has delivered some.
    pub fn look(&mut self, size: usize) -> io::Result<()> {
        let known = self.head.len();
        // One byte more than a file has shows that it ends there.
        let most = self
            .stored
            .as_ref()
            .map_or(usize::MAX, |region| region.length as usize + 1);
        self.head.resize(size.min(most).max(known + 1), 0);
        let filled = fill(&mut self.rest, &mut self.head[known..], self.is_live)?;
        self.head.truncate(known + filled.count);
        self.is_whole = filled.is_last;
        self.is_cut |= filled.is_cut;
        Ok(())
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
        io::copy(&mut self.take_from(0), &mut file)?;
        Region::whole(file)
    }

    pub fn is_parquet(&self) -> bool {
        self.head.starts_with(b"PAR1")
            && self.head.get(4).is_none_or(|next| !next.is_ascii_graphic())
    }

    pub fn is_archive(&self) -> bool {
        self.is_zip() || self.head.get(257..262) == Some(b"ustar") && self.head[..257].contains(&0)
    }

    pub(super) fn is_zip(&self) -> bool {
        self.head.starts_with(b"PK\x03\x04") || self.head.starts_with(b"PK\x05\x06")
    }
}

/// The outcome of [`fill`].
pub(in crate::ingest) struct Filled {
    pub count: usize,
    pub is_last: bool,
    pub is_cut: bool,
}

/// Reads until the buffer is full or the input ends; when `is_live`, until anything has come.
pub(in crate::ingest) fn fill(
    reader: &mut dyn Read,
    buffer: &mut [u8],
    is_live: bool,
) -> io::Result<Filled> {
    let mut count = 0;
    while count < buffer.len() && !(is_live && count > 0) {
        match reader.read(&mut buffer[count..]) {
            Ok(0) => {
                return Ok(Filled {
                    count,
                    is_last: true,
                    is_cut: false,
                });
            }
            Ok(more) => count += more,
            // A crash leaves compressed data unfinished; what came before is still good.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                return Ok(Filled {
                    count,
                    is_last: true,
                    is_cut: true,
                });
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(Filled {
        count,
        is_last: false,
        is_cut: false,
    })
}
