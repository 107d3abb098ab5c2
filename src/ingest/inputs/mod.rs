//! The files of a trace: where each one's bytes are, and what its name says about it.

mod listing;
mod names;
mod runs;

use std::fs::{File, Metadata};
use std::io::{self, Cursor, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub(super) use listing::list;
pub(super) use names::{Pod, partition_values};
pub(super) use runs::twins;

use super::containers::{Raw, Region};
use crate::trace::time::{self, SECOND};
use crate::{Error, Result};

/// How much of a pipe is kept, so that its start can be read again.
const PIPE_START: u64 = 8 << 20;

/// Where an input's bytes are.
enum Origin {
    Path(PathBuf),
    Pipe {
        start: Arc<[u8]>,
        /// What follows the start, unless the pipe has ended or this has been taken.
        rest: Option<Box<dyn Read + Send>>,
    },
    /// A part of a temporary file: a saved pipe, or a member of an archive.
    Saved(Region),
}

/// What tells one file of the system from all others, under whatever name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Identity {
    device: u64,
    inode: u64,
}

impl Identity {
    fn of(file: &Metadata) -> Self {
        Self {
            device: file.dev(),
            inode: file.ino(),
        }
    }
}

/// One file to read.
pub(super) struct Input {
    pub name: String,
    /// Whether the user named the file itself, and not just its folder or archive.
    pub is_named: bool,
    /// Whether its name says that it is a log, so that it is read whatever its lines are like.
    pub is_log: bool,
    /// Why it is not read, if that is plain without a look inside.
    pub unwanted: Option<String>,
    /// Whether its archive stops short, in this member or after it.
    pub is_cut: bool,
    /// The agent of events that name none.
    pub agent: String,
    /// The pod whose log it is, where its path says so.
    pub pod: Option<Pod>,
    /// The run, under `--run-by dir` or `file`.
    pub run: String,
    pub size: u64,
    pub modified: i64,
    pub shift: i64,
    /// The file itself, or its archive.
    identity: Option<Identity>,
    is_in_archive: bool,
    origin: Mutex<Origin>,
}

impl Input {
    fn new(name: String, origin: Origin) -> Self {
        let pod = Pod::of_path(&name);
        Self {
            agent: pod
                .as_ref()
                .map_or_else(|| names::agent_of(&name), |pod| pod.name.clone()),
            is_named: false,
            is_log: names::is_log(&name),
            unwanted: None,
            is_cut: false,
            pod,
            run: String::new(),
            size: 0,
            modified: time::now(),
            shift: 0,
            identity: None,
            is_in_archive: false,
            origin: Mutex::new(origin),
            name,
        }
    }

    fn file(name: String, path: PathBuf, metadata: &Metadata) -> Self {
        Self {
            size: metadata.len(),
            modified: metadata.mtime().saturating_mul(SECOND),
            identity: Some(Identity::of(metadata)),
            ..Self::new(name, Origin::Path(path))
        }
    }

    /// Something in a folder or an archive that cannot be read.
    fn unreadable(name: String, reason: String) -> Self {
        let nothing = Origin::Pipe {
            start: Arc::default(),
            rest: None,
        };
        Self {
            unwanted: Some(reason),
            ..Self::new(name, nothing)
        }
    }

    fn pipe(name: &str, mut reader: Box<dyn Read + Send>, is_live: bool) -> Result<Self> {
        let kept = if is_live { 0 } else { PIPE_START };
        let mut start = Vec::new();
        let size = (&mut reader)
            .take(kept)
            .read_to_end(&mut start)
            .map_err(Error::io(name))? as u64;
        let rest = (size == kept).then_some(reader);
        let input = Self::new(
            name.into(),
            Origin::Pipe {
                start: start.into(),
                rest,
            },
        );
        Ok(Self {
            size,
            is_named: true,
            is_log: true,
            ..input
        })
    }

    /// Whether this input is a file, or is inside it.
    pub fn is_from(&self, file: &Metadata) -> bool {
        self.identity == Some(Identity::of(file))
    }

    /// Whether it is a member of an archive.
    pub fn is_in_archive(&self) -> bool {
        self.is_in_archive
    }

    /// Whether it is a pipe that has more than its start to deliver, which it can do only once.
    pub fn is_unsaved_pipe(&self) -> bool {
        matches!(&*self.origin.lock().expect("no holder panics"), Origin::Pipe { start, rest: Some(_) } if !start.is_empty())
    }

    /// Opens the input. A `peek` leaves a pipe unread, and gets only its start.
    pub fn open(&self, peek: bool) -> io::Result<Raw> {
        match &mut *self.origin.lock().expect("no holder panics") {
            Origin::Path(path) => Ok(Raw::Region(Region::whole(File::open(path)?)?)),
            Origin::Saved(region) => Ok(Raw::Region(region.clone())),
            Origin::Pipe { start, rest } => {
                let rest = rest
                    .take_if(|_| !peek)
                    .unwrap_or_else(|| Box::new(io::empty()));
                Ok(Raw::Reader(Box::new(
                    Cursor::new(start.clone()).chain(rest),
                )))
            }
        }
    }

    /// Saves what a pipe has yet to deliver to a file with no name, which goes when the process does.
    pub fn spool(&self) -> Result<()> {
        let mut origin = self.origin.lock().expect("no holder panics");
        if let Origin::Pipe {
            start,
            rest: Some(rest),
        } = &mut *origin
        {
            let mut save = || {
                let mut file = tempfile::tempfile()?;
                file.write_all(start)?;
                io::copy(rest, &mut file)?;
                Region::whole(file)
            };
            *origin = Origin::Saved(save().map_err(Error::io(std::env::temp_dir()))?);
        }
        Ok(())
    }
}
