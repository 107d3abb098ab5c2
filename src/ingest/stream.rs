//! From an input's stored bytes to its UTF-8: decompressed, transcoded, and with its start at hand.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::os::unix::fs::FileExt;
use std::sync::atomic::Ordering;
use std::sync::{Arc, LazyLock};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::inputs::Raw;
use super::{Options, Progress};

const FIRST_LOOK: usize = 64 << 10;

/// A file read at a position of its own, which no other reader moves.
struct FileAt {
    file: Arc<File>,
    at: u64,
    progress: Arc<Progress>,
}

impl Read for FileAt {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(buffer, self.at)?;
        self.at += count as u64;
        self.progress.done.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

/// Text whose lines end in a carriage return alone, as old Macs and their spreadsheets save it.
struct MacLines<R>(R);

impl<R: Read> Read for MacLines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        buffer[..count].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        Ok(count)
    }
}

/// An open input.
pub(super) struct Stream {
    /// The bytes that have been looked at.
    pub head: Vec<u8>,
    /// Whether the head is all there is.
    pub is_whole: bool,
    /// Whether compressed data stops before its end.
    pub is_cut: bool,
    /// The file and its size, if its bytes are the text itself, so that any part can be read alone.
    pub plain: Option<(Arc<File>, u64)>,
    /// The compression and the encoding that were undone.
    pub layers: Vec<&'static str>,
    rest: Box<dyn Read + Send>,
    live: bool,
}

impl Stream {
    pub fn open(raw: Raw, options: &Options, progress: Arc<Progress>) -> io::Result<Self> {
        let (plain, rest): (_, Box<dyn Read + Send>) = match raw {
            Raw::File(file, size) => {
                (Some((file.clone(), size)), Box::new(FileAt { file, at: 0, progress }.take(size)))
            }
            Raw::Reader(reader) => (None, reader),
        };
        let mut stream = Self {
            head: Vec::new(),
            is_whole: false,
            is_cut: false,
            plain,
            layers: Vec::new(),
            rest,
            live: options.live,
        };
        stream.look(FIRST_LOOK)?;
        match stream.head[..] {
            [0x1f, 0x8b, ..] => stream.wrap("gzip", |inner| {
                Ok(flate2::bufread::MultiGzDecoder::new(io::BufReader::with_capacity(FIRST_LOOK, inner)))
            })?,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                stream.wrap("zstd", zstd::Decoder::new)?
            }
            _ => {}
        }
        let encoding = Encoding::for_bom(&stream.head).map(|(encoding, _)| encoding).or(options.encoding);
        if let Some(encoding) = encoding.filter(|encoding| *encoding != encoding_rs::UTF_8 && !stream.is_parquet()) {
            stream.wrap(encoding.name(), |inner| {
                Ok(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).strip_bom(true).build(inner))
            })?;
        }
        if !stream.live
            && memchr::memchr(b'\n', &stream.head).is_none()
            && memchr::memchr_iter(b'\r', &stream.head).nth(1).is_some()
        {
            stream.wrap("CR line ends", |inner| Ok(MacLines(inner)))?;
        }
        Ok(stream)
    }

    fn wrap<R: Read + Send + 'static>(
        &mut self,
        layer: &'static str,
        decode: impl FnOnce(Box<dyn Read + Send>) -> io::Result<R>,
    ) -> io::Result<()> {
        self.rest = Box::new(decode(self.take_from(0))?);
        (self.plain, self.is_whole) = (None, false);
        self.layers.push(layer);
        self.look(FIRST_LOOK)
    }

    /// Reads until the head has `size` bytes. A live stream is read only until it has delivered some.
    pub fn look(&mut self, size: usize) -> io::Result<()> {
        let known = self.head.len();
        self.head
            .resize(size.min(self.plain.as_ref().map_or(size, |(_, length)| *length as usize + 1)).max(known + 1), 0);
        let filled = fill(&mut self.rest, &mut self.head[known..], self.live)?;
        self.head.truncate(known + filled.count);
        (self.is_whole, self.is_cut) = (filled.is_last, self.is_cut || filled.is_cut);
        Ok(())
    }

    /// The bytes from a position in the head onwards.
    pub fn take_from(&mut self, start: usize) -> Box<dyn Read + Send> {
        let mut head = Cursor::new(std::mem::take(&mut self.head));
        head.set_position(start as u64);
        let rest = std::mem::replace(&mut self.rest, Box::new(io::empty()));
        if self.is_whole { Box::new(head) } else { Box::new(head.chain(rest)) }
    }

    pub fn is_parquet(&self) -> bool {
        self.head.starts_with(b"PAR1") && self.head.get(4).is_none_or(|next| !next.is_ascii_graphic())
    }
}

/// The outcome of [`fill`].
pub(super) struct Filled {
    pub count: usize,
    pub is_last: bool,
    pub is_cut: bool,
}

/// Reads until the buffer is full or the input ends; when `live`, until anything has come.
pub(super) fn fill(reader: &mut dyn Read, buffer: &mut [u8], live: bool) -> io::Result<Filled> {
    let mut count = 0;
    while count < buffer.len() && !(live && count > 0) {
        match reader.read(&mut buffer[count..]) {
            Ok(0) => return Ok(Filled { count, is_last: true, is_cut: false }),
            Ok(more) => count += more,
            // A crash leaves compressed data unfinished; what came before is still good.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                return Ok(Filled { count, is_last: true, is_cut: true });
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(Filled { count, is_last: false, is_cut: false })
}

/// A text without its colour codes.
pub(super) fn uncoloured(text: &str) -> Cow<'_, str> {
    static CODE: LazyLock<regex::Regex> =
        LazyLock::new(|| regex::Regex::new("\x1b\\[[0-9;:]*[mK]").expect("the pattern is valid"));
    if memchr::memchr(0x1b, text.as_bytes()).is_some() { CODE.replace_all(text, "") } else { text.into() }
}

/// Raw bytes as the text that formats see, for looking at a few lines.
pub(super) fn readable(bytes: &[u8]) -> Cow<'_, str> {
    match simdutf8::basic::from_utf8(bytes) {
        Ok(text) => uncoloured(text),
        Err(_) => uncoloured(&String::from_utf8_lossy(bytes)).into_owned().into(),
    }
}
