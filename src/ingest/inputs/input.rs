//! One file to read: a file on disk, a member of an archive, or a pipe. All can be opened more than
//! once, except that a pipe delivers only its start again unless it has been saved.

use std::fs::{File, Metadata};
use std::io::{self, Cursor, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use super::names;
use super::pod::Pod;
use crate::ingest::containers::{Member, Region, StoredBytes};
use crate::size::MIB;
use crate::trace::time::{self, SECOND};
use crate::{Error, Result};

/// How much of a pipe is kept, so that its start can be read again. Most pipes fit, and so need no
/// temporary file.
const PIPE_START_BYTES: u64 = 8 * MIB as u64;

/// What an input is opened for.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::ingest) enum Access {
    /// For a look that does not use up the input. A pipe gives only its start, and no progress is
    /// shown.
    Peek,
    /// For reading the input to its end.
    Consume,
}

/// Where an input's bytes are.
enum Location {
    Path(PathBuf),
    Pipe {
        start: Arc<[u8]>,
        /// What follows the start. `None` if the start is the whole pipe, or a reader has taken the
        /// rest.
        rest: Option<Box<dyn Read + Send>>,
    },
    /// A part of a temporary file: a saved pipe, or a member of an archive.
    Saved(Region),
    /// The input cannot be read.
    Unreadable,
}

/// What tells one file of the system from all others, under whatever name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct FileId {
    device: u64,
    inode: u64,
}

impl FileId {
    fn of(file: &Metadata) -> Self {
        Self {
            device: file.dev(),
            inode: file.ino(),
        }
    }
}

/// One file to read.
pub(in crate::ingest) struct Input {
    pub name: String,
    /// Whether the user named the file itself, and not just its folder or archive.
    pub is_named: bool,
    /// Whether its name says that it is a log, so that it is read whatever its lines are like.
    pub is_log: bool,
    /// Why it is not read, if that is plain without a look inside.
    pub reason_to_pass_over: Option<String>,
    /// Whether its archive stops short, in this member or after it.
    pub is_cut: bool,
    /// The agent of events that name none.
    pub agent: String,
    /// The pod whose log it is, where its path says so.
    pub pod: Option<Pod>,
    /// The run, under `--run-by dir` or `file`.
    pub run: String,
    pub size: u64,
    /// When it was last changed, in nanoseconds since 1970.
    pub modified: i64,
    /// The nanoseconds that `--shift` adds to its times.
    pub shift: i64,
    /// The id of the file on disk. A member of an archive has the archive's id.
    pub(super) file_id: Option<FileId>,
    is_in_archive: bool,
    location: Mutex<Location>,
}

impl Input {
    fn new(name: String, location: Location) -> Self {
        let pod = Pod::of_path(&name);
        let agent = match &pod {
            Some(pod) => pod.name.clone(),
            None => names::agent_of(&name),
        };
        Self {
            is_named: false,
            is_log: names::is_log(&name),
            reason_to_pass_over: None,
            is_cut: false,
            agent,
            pod,
            run: String::new(),
            size: 0,
            modified: time::now(),
            shift: 0,
            file_id: None,
            is_in_archive: false,
            location: Mutex::new(location),
            name,
        }
    }

    pub(super) fn file(name: String, path: PathBuf, metadata: &Metadata) -> Self {
        Self {
            size: metadata.len(),
            modified: metadata.mtime().saturating_mul(SECOND),
            file_id: Some(FileId::of(metadata)),
            ..Self::new(name, Location::Path(path))
        }
    }

    /// Something in a folder or an archive that cannot be read.
    pub(super) fn unreadable(name: String, reason: String) -> Self {
        Self {
            reason_to_pass_over: Some(reason),
            ..Self::new(name, Location::Unreadable)
        }
    }

    /// A pipe, whose start is read at once.
    pub(super) fn pipe(name: &str, mut reader: Box<dyn Read + Send>) -> Result<Self> {
        let mut start = Vec::new();
        let mut start_reader = reader.by_ref().take(PIPE_START_BYTES);
        start_reader
            .read_to_end(&mut start)
            .map_err(Error::io(name))?;
        let has_ended = (start.len() as u64) < PIPE_START_BYTES;
        let rest = if has_ended { None } else { Some(reader) };
        Ok(Self::pipe_with_start(name, start, rest))
    }

    /// A pipe whose records are passed on as they arrive, so that nothing is read ahead.
    pub(super) fn live_pipe(name: &str, reader: Box<dyn Read + Send>) -> Self {
        Self::pipe_with_start(name, Vec::new(), Some(reader))
    }

    fn pipe_with_start(name: &str, start: Vec<u8>, rest: Option<Box<dyn Read + Send>>) -> Self {
        let size = start.len() as u64;
        let start = start.into();
        Self {
            size,
            is_named: true,
            is_log: true,
            ..Self::new(name.into(), Location::Pipe { start, rest })
        }
    }

    /// A member of the archive that this input is.
    pub(super) fn member(&self, member: Member) -> Self {
        let name = format!("{}/{}", self.name, member.path);
        let content = match member.content {
            Ok(region) => Self {
                size: region.length,
                ..Self::new(name, Location::Saved(region))
            },
            Err(reason) => Self::unreadable(name, reason),
        };
        Self {
            modified: member.modified.unwrap_or(self.modified),
            is_cut: member.is_cut,
            file_id: self.file_id,
            is_in_archive: true,
            ..content
        }
    }

    /// Whether this input is the given file, or a member of an archive that is that file.
    pub fn is_from(&self, file: &Metadata) -> bool {
        self.file_id == Some(FileId::of(file))
    }

    /// Whether it is a member of an archive.
    pub fn is_in_archive(&self) -> bool {
        self.is_in_archive
    }

    pub fn has_parquet_name(&self) -> bool {
        names::is_parquet(&self.name)
    }

    /// Whether this is a pipe whose start has been read ahead, and whose rest can be read only
    /// once.
    pub fn is_unsaved_pipe(&self) -> bool {
        match &*self.location() {
            Location::Pipe { start, rest } => !start.is_empty() && rest.is_some(),
            _ => false,
        }
    }

    pub fn open(&self, access: Access) -> io::Result<StoredBytes> {
        match &mut *self.location() {
            Location::Path(path) => Ok(StoredBytes::Region(Region::whole(File::open(path)?)?)),
            Location::Saved(region) => Ok(StoredBytes::Region(region.clone())),
            Location::Pipe { start, rest } => {
                let start = Cursor::new(start.clone());
                if access == Access::Consume
                    && let Some(rest) = rest.take()
                {
                    return Ok(StoredBytes::Reader(Box::new(start.chain(rest))));
                }
                Ok(StoredBytes::Reader(Box::new(start)))
            }
            Location::Unreadable => Ok(StoredBytes::Reader(Box::new(io::empty()))),
        }
    }

    /// Saves a pipe that has not ended to a temporary file, so that it can be read more than once.
    pub fn save_pipe(&self) -> Result<()> {
        let mut location = self.location();
        if let Location::Pipe { start, rest } = &mut *location
            && let Some(rest) = rest
        {
            let region = save(start, rest).map_err(Error::io(std::env::temp_dir()))?;
            *location = Location::Saved(region);
        }
        Ok(())
    }

    fn location(&self) -> MutexGuard<'_, Location> {
        self.location.lock().expect("no holder panics")
    }
}

/// Writes a pipe to a file with no name, which the system deletes when the process ends.
fn save(start: &[u8], rest: &mut impl Read) -> io::Result<Region> {
    let mut file = tempfile::tempfile()?;
    file.write_all(start)?;
    io::copy(rest, &mut file)?;
    Region::whole(file)
}
