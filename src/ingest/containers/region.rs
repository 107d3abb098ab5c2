//! A stretch of a file, which any number of threads read at positions of their own.
//! A file on disk and an unpacked member of an archive are read alike through it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use crate::ingest::Progress;

/// A whole file, or the part of one that holds a member of an archive.
#[derive(Clone)]
pub(in crate::ingest) struct Region {
    pub(super) file: Arc<File>,
    pub(super) start: u64,
    pub length: u64,
}

impl Region {
    /// A file, as long as it is now.
    pub fn whole(file: File) -> io::Result<Self> {
        let length = file.metadata()?.len();
        Ok(Self {
            file: Arc::new(file),
            start: 0,
            length,
        })
    }

    /// Fills a buffer from a position in the region.
    pub fn read_exact_at(&self, buffer: &mut [u8], position: u64) -> io::Result<()> {
        self.file.read_exact_at(buffer, self.start + position)
    }

    /// A reader of the region, which counts what it reads as `progress`.
    pub fn reader(&self, progress: Option<Arc<Progress>>) -> RegionReader {
        RegionReader {
            region: self.clone(),
            position: 0,
            progress,
        }
    }
}

/// Reads a region without moving any other reader of its file.
pub(in crate::ingest) struct RegionReader {
    region: Region,
    position: u64,
    progress: Option<Arc<Progress>>,
}

impl Read for RegionReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let remaining = self.region.length.saturating_sub(self.position);
        let wanted = remaining.min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let in_file = self.region.start + self.position;
        let count = self.region.file.read_at(&mut buffer[..wanted], in_file)?;
        self.position += count as u64;
        if let Some(progress) = &self.progress {
            progress.done.fetch_add(count as u64, Ordering::Relaxed);
        }
        Ok(count)
    }
}

impl Seek for RegionReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.region.length.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_stays_inside_its_region() {
        let file = tempfile::tempfile().unwrap();
        file.write_all_at(b"0123456789", 0).unwrap();
        let region = Region {
            file: Arc::new(file),
            start: 2,
            length: 5,
        };
        let mut reader = region.reader(None);
        assert_eq!(io::read_to_string(&mut reader).unwrap(), "23456");
        reader.seek(SeekFrom::End(-2)).unwrap();
        assert_eq!(io::read_to_string(&mut reader).unwrap(), "56");
        assert!(reader.seek(SeekFrom::Current(-6)).is_err());
    }
}
