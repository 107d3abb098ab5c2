//! tar and zip. The members are unpacked, one after another, into one temporary file with no name, so
//! they can then be read as any file is, and no name in an archive ever becomes a path on disk.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use super::fill::fill;
use super::open_input::OpenInput;
use super::region::Region;
use crate::size::{GIB, KIB};
use crate::trace::time::SECOND;

/// The most that the archives of one trace may unpack to, so that a small one cannot fill the disk.
const MAX_UNPACKED_GIGABYTES: u64 = 32;
/// The most files that they may hold, since each one takes memory.
const MAX_MEMBERS: usize = 1_000_000;
/// How many bytes are copied at a time.
const BLOCK_BYTES: usize = 256 * KIB;

/// One file of an archive.
pub(in crate::ingest) struct Member {
    pub path: String,
    /// Its bytes, or why they are not read.
    pub content: Result<Region, String>,
    pub modified: Option<i64>,
    /// Whether the archive stops short, in this member or after it.
    pub is_cut: bool,
}

impl Member {
    fn unread(path: String, reason: String) -> Self {
        Self {
            path,
            content: Err(reason),
            modified: None,
            is_cut: false,
        }
    }
}

/// Gives the reason to skip the member with this name, or `None` if the member should be read.
type ReasonToSkip = fn(&str) -> Option<&'static str>;

/// Unpacks the archives of one trace.
#[derive(Default)]
pub(in crate::ingest) struct Unpacker {
    /// The temporary file, once a member has needed it.
    file: Option<Arc<File>>,
    file_length: u64,
    member_count: usize,
    /// Room for the bytes that are being copied.
    block: Vec<u8>,
}

impl Unpacker {
    /// The files of an archive, except the hidden ones.
    pub fn unpack(&mut self, input: OpenInput, skip: ReasonToSkip) -> io::Result<Vec<Member>> {
        if input.is_zip() {
            self.unzip(input, skip)
        } else {
            self.untar(input, skip)
        }
    }

    fn untar(&mut self, mut input: OpenInput, skip: ReasonToSkip) -> io::Result<Vec<Member>> {
        let mut archive = tar::Archive::new(input.take_all());
        let mut members: Vec<Member> = Vec::new();
        let mut is_cut = input.is_cut;
        for entry in archive.entries()? {
            let mut entry = match entry {
                Ok(entry) => entry,
                Err(error) if members.is_empty() => return Err(error),
                // The members before the damage are still good.
                Err(_) => {
                    is_cut = true;
                    break;
                }
            };
            let entry_type = entry.header().entry_type();
            if !entry_type.is_file() && !entry_type.is_gnu_sparse() {
                continue;
            }
            let Some(path) = visible_path(&String::from_utf8_lossy(&entry.path_bytes())) else {
                continue;
            };
            let size = entry.size();
            let mut member = self.unpack_member(path, &mut entry, size, skip)?;
            member.modified = modified_time(entry.header());
            members.push(member);
        }
        if is_cut && let Some(last) = members.last_mut() {
            last.is_cut = true;
        }
        Ok(members)
    }

    fn unzip(&mut self, input: OpenInput, skip: ReasonToSkip) -> io::Result<Vec<Member>> {
        let damaged = |error| io::Error::other(format!("not a whole zip archive ({error})"));
        let progress = None;
        let reader = io::BufReader::new(input.into_region()?.reader(progress));
        let mut archive = zip::ZipArchive::new(reader).map_err(damaged)?;
        let mut members = Vec::new();
        for index in 0..archive.len() {
            let name = {
                let entry = archive.by_index_raw(index).map_err(damaged)?;
                String::from_utf8_lossy(entry.name_raw()).replace('\\', "/")
            };
            let is_folder = name.ends_with('/');
            if is_folder {
                continue;
            }
            let Some(path) = visible_path(&name) else {
                continue;
            };
            let member = match archive.by_index(index) {
                Ok(mut entry) => {
                    let size = entry.size();
                    self.unpack_member(path, &mut entry, size, skip)?
                }
                // It is encrypted, or compressed in a rare way.
                Err(error) => Member::unread(path, error.to_string()),
            };
            members.push(member);
        }
        Ok(members)
    }

    fn unpack_member(
        &mut self,
        path: String,
        content: &mut dyn Read,
        stated_size: u64,
        skip: ReasonToSkip,
    ) -> io::Result<Member> {
        self.member_count += 1;
        if self.member_count > MAX_MEMBERS {
            return Err(io::Error::other(format!(
                "it has more files than the limit of {MAX_MEMBERS}"
            )));
        }
        if let Some(reason) = skip(&path) {
            return Ok(Member::unread(path, reason.into()));
        }
        if self.file_length.saturating_add(stated_size) > MAX_UNPACKED_GIGABYTES * GIB as u64 {
            return Err(io::Error::other(format!(
                "it unpacks to more than the limit of {MAX_UNPACKED_GIGABYTES} GB; unpack it first"
            )));
        }
        // One byte past the stated size makes a zip member check its checksum.
        let region = self.append(&mut content.take(stated_size + 1))?;
        Ok(Member {
            path,
            is_cut: region.length < stated_size,
            content: Ok(region),
            modified: None,
        })
    }

    /// Copies some bytes to the end of the temporary file, and gives their place.
    fn append(&mut self, content: &mut dyn Read) -> io::Result<Region> {
        let file = match &self.file {
            Some(file) => file.clone(),
            None => self.file.insert(Arc::new(tempfile::tempfile()?)).clone(),
        };
        self.block.resize(BLOCK_BYTES, 0);
        let start = self.file_length;
        loop {
            let is_live = false;
            let filled = fill(content, &mut self.block, is_live)?;
            let block = &self.block[..filled.count];
            // Zeros stay a hole in the file, and take no room on the disk.
            if !is_all_zeros(block) {
                file.write_all_at(block, self.file_length)?;
            }
            self.file_length += filled.count as u64;
            if filled.is_last {
                break;
            }
        }
        file.set_len(self.file_length)?;
        Ok(Region {
            file,
            start,
            length: self.file_length - start,
        })
    }
}

fn is_all_zeros(block: &[u8]) -> bool {
    // With no early exit, the compiler can use vectors.
    let set_bits = block.iter().fold(0, |bits, byte| bits | byte);
    set_bits == 0
}

fn modified_time(header: &tar::Header) -> Option<i64> {
    let seconds = i64::try_from(header.mtime().ok()?).ok()?;
    Some(seconds.saturating_mul(SECOND))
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
    if is_hidden || parts.is_empty() {
        return None;
    }
    Some(parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ingest::containers::open_input::StoredBytes;

    fn tar_of(files: &[(&str, &str)]) -> Vec<u8> {
        let mut builder = tar::Builder::new(Vec::new());
        for (path, text) in files {
            let mut header = tar::Header::new_ustar();
            header.set_size(text.len() as u64);
            header.set_mtime(7);
            builder
                .append_data(&mut header, path, text.as_bytes())
                .unwrap();
        }
        builder.into_inner().unwrap()
    }

    fn unpack(archive: Vec<u8>) -> Vec<Member> {
        let input =
            OpenInput::open_bytes(StoredBytes::Reader(Box::new(io::Cursor::new(archive)))).unwrap();
        assert!(input.is_archive());
        let skip: ReasonToSkip = |path| {
            if path.ends_with(".png") {
                Some("an image")
            } else {
                None
            }
        };
        Unpacker::default().unpack(input, skip).unwrap()
    }

    fn text_of(member: &Member) -> String {
        match &member.content {
            Ok(region) => io::read_to_string(region.reader(None)).unwrap(),
            Err(reason) => format!("unread: {reason}"),
        }
    }

    #[test]
    fn each_visible_member_has_its_bytes_or_a_reason() {
        let files = [
            ("a.log", "one"),
            (".b.log", "x"),
            ("c.png", "x"),
            ("d.log", "\0\0"),
        ];
        let members = unpack(tar_of(&files));
        let texts: Vec<String> = members.iter().map(text_of).collect();
        assert_eq!(texts, ["one", "unread: an image", "\0\0"]);
        assert_eq!(members[0].modified, Some(7 * SECOND));
    }

    #[test]
    fn an_archive_that_stops_short_keeps_the_start_of_its_last_member() {
        const TAR_HEADER_BYTES: usize = 512;
        let mut archive = tar_of(&[("a.log", "one two")]);
        archive.truncate(TAR_HEADER_BYTES + "one".len());
        let members = unpack(archive);
        assert_eq!(text_of(&members[0]), "one");
        assert!(members[0].is_cut);
    }

    #[test]
    fn a_path_cannot_lead_out_of_its_archive() {
        assert_eq!(visible_path("/../logs/./a.log").unwrap(), "logs/a.log");
        assert_eq!(visible_path("__MACOSX/a.log"), None);
        assert_eq!(visible_path("./"), None);
    }
}
