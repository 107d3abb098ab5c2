//! tar and zip. The members are unpacked, one after another, into one temporary file with no name, so
//! they can then be read as any file is, and no name in an archive ever becomes a path on disk.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use super::{Region, Stream, fill};
use crate::trace::time::SECOND;

/// The most bytes that the archives of one trace may unpack to.
const MAX_UNPACKED: u64 = 32 << 30;
/// The most files that they may hold.
const MAX_MEMBERS: usize = 1_000_000;
const BLOCK: usize = 256 << 10;

/// One file of an archive.
pub(in crate::ingest) struct Member {
    pub path: String,
    /// Its bytes, or why they are not read.
    pub content: Result<Region, String>,
    pub modified: Option<i64>,
    /// Whether the archive stops short, in this member or after it.
    pub is_cut: bool,
}

/// Says why a member of some name is of no use, if it is not.
type Sieve = fn(&str) -> Option<&'static str>;

/// Unpacks the archives of one trace.
#[derive(Default)]
pub(in crate::ingest) struct Unpacker {
    file: Option<Arc<File>>,
    length: u64,
    members: usize,
    block: Vec<u8>,
}

impl Unpacker {
    /// The files of an archive, but for hidden ones.
    pub fn unpack(&mut self, stream: Stream, sieve: Sieve) -> io::Result<Vec<Member>> {
        if stream.is_zip() {
            self.unzip(stream, sieve)
        } else {
            self.untar(stream, sieve)
        }
    }

    fn untar(&mut self, mut stream: Stream, sieve: Sieve) -> io::Result<Vec<Member>> {
        let mut archive = tar::Archive::new(stream.take_from(0));
        let mut members: Vec<Member> = Vec::new();
        let mut is_cut = stream.is_cut;
        for entry in archive.entries()? {
            let mut entry = match entry {
                Ok(entry) => entry,
                Err(error) if members.is_empty() => return Err(error),
                Err(_) => {
                    is_cut = true;
                    break;
                }
            };
            let kind = entry.header().entry_type();
            let Some(path) = visible_path(&String::from_utf8_lossy(&entry.path_bytes())) else {
                continue;
            };
            if kind.is_file() || kind.is_gnu_sparse() {
                let seconds = entry
                    .header()
                    .mtime()
                    .ok()
                    .and_then(|seconds| i64::try_from(seconds).ok());
                let size = entry.size();
                let member = self.member(path, &mut entry, size, sieve)?;
                members.push(Member {
                    modified: seconds.map(|seconds| seconds.saturating_mul(SECOND)),
                    ..member
                });
            }
        }
        if let Some(last) = members.last_mut() {
            last.is_cut |= is_cut;
        }
        Ok(members)
    }

    fn unzip(&mut self, stream: Stream, sieve: Sieve) -> io::Result<Vec<Member>> {
        let damaged = |error| io::Error::other(format!("not a whole zip archive ({error})"));
        let reader = io::BufReader::new(stream.into_region()?.reader(None));
        let mut archive = zip::ZipArchive::new(reader).map_err(damaged)?;
        let mut members = Vec::new();
        for index in 0..archive.len() {
            let name =
                String::from_utf8_lossy(archive.by_index_raw(index).map_err(damaged)?.name_raw())
                    .replace('\\', "/");
            let Some(path) = visible_path(&name).filter(|_| !name.ends_with('/')) else {
                continue;
            };
            members.push(match archive.by_index(index) {
                Ok(mut entry) => {
                    let size = entry.size();
                    self.member(path, &mut entry, size, sieve)?
                }
                // It is encrypted, or compressed in a rare way.
                Err(error) => Member {
                    path,
                    content: Err(error.to_string()),
                    modified: None,
                    is_cut: false,
                },
            });
        }
        Ok(members)
    }

    fn member(
        &mut self,
        path: String,
        content: &mut dyn Read,
        size: u64,
        sieve: Sieve,
    ) -> io::Result<Member> {
        self.members += 1;
        if self.members > MAX_MEMBERS {
            return Err(io::Error::other(format!(
                "it has more files than the limit of {MAX_MEMBERS}"
            )));
        }
        if let Some(reason) = sieve(&path) {
            return Ok(Member {
                path,
                content: Err(reason.into()),
                modified: None,
                is_cut: false,
            });
        }
        if self.length.saturating_add(size) > MAX_UNPACKED {
            let limit = MAX_UNPACKED >> 30;
            return Err(io::Error::other(format!(
                "it unpacks to more than the limit of {limit} GB; unpack it first"
            )));
        }
        // One byte past the stated size makes a zip member check its checksum.
        let region = self.save(&mut content.take(size + 1))?;
        Ok(Member {
            path,
            is_cut: region.length < size,
            content: Ok(region),
            modified: None,
        })
    }

    fn save(&mut self, content: &mut dyn Read) -> io::Result<Region> {
        let file = match &self.file {
            Some(file) => file.clone(),
            None => self.file.insert(Arc::new(tempfile::tempfile()?)).clone(),
        };
        self.block.resize(BLOCK, 0);
        let start = self.length;
        loop {
            let filled = fill(content, &mut self.block, false)?;
            let block = &self.block[..filled.count];
            // Zeros stay a hole in the file, and take no room on the disk.
            if block.iter().fold(0, |bits, byte| bits | byte) != 0 {
                file.write_all_at(block, self.length)?;
            }
            self.length += filled.count as u64;
            if filled.is_last {
                break;
            }
        }
        file.set_len(self.length)?;
        Ok(Region {
            file,
            start,
            length: self.length - start,
        })
    }
}

/// A member's path without `.` and `..`, unless it is hidden or is what macOS adds to an archive.
fn visible_path(path: &str) -> Option<String> {
    let parts: Vec<&str> = path
        .split('/')
        .filter(|part| !matches!(*part, "" | "." | ".."))
        .collect();
    let is_hidden = parts
        .iter()
        .any(|part| part.starts_with('.') || *part == "__MACOSX");
    (!is_hidden && !parts.is_empty()).then(|| parts.join("/"))
}
