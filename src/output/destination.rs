//! Files that appear whole or not at all: each is written under a temporary name and then renamed.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::{Error, Result};

/// The temporary files and folders that exist now.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Removes every unfinished file and ends the process, for a signal handler.
pub fn abandon(code: i32) -> ! {
    // The lock is kept, so that no other thread starts or finishes a file meanwhile.
    let unfinished = UNFINISHED.lock();
    unfinished
        .iter()
        .flat_map(|paths| paths.iter())
        .for_each(|path| remove(path));
    std::process::exit(code)
}

fn remove(path: &Path) {
    _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

/// A temporary file or folder beside its final place. Dropping it removes it.
pub(super) struct Draft {
    pub path: PathBuf,
    target: PathBuf,
}

impl Draft {
    /// `create` makes the file or folder, and fails if there is one of that name.
    pub fn new<T>(target: &Path, create: impl Fn(&Path) -> io::Result<T>) -> Result<(Self, T)> {
        // Writing through a link changes the file that it leads to, as a shell's `>` does.
        let real = fs::canonicalize(target).unwrap_or_else(|_| target.components().collect());
        let folder = real
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let mut unfinished = UNFINISHED.lock().expect("no holder panics");
        let made = tempfile::Builder::new()
            .prefix(".backtrail-")
            .disable_cleanup(true)
            .make_in(folder, create);
        let (made, path) = made
            .map_err(|error| Error::io(target)(error.kind().into()))?
            .into_parts();
        unfinished.push(path.to_path_buf());
        Ok((
            Self {
                path: path.to_path_buf(),
                target: real,
            },
            made,
        ))
    }

    /// Puts the draft in its final place, with the permissions of what it replaces.
    pub fn finish(self) -> Result<()> {
        let _no_signal_meanwhile = UNFINISHED.lock();
        let replaced = fs::metadata(&self.target).ok();
        let is_folder = replaced.as_ref().is_some_and(fs::Metadata::is_dir);
        let aside = self.path.with_extension("old");
        let swap = || {
            replaced
                .iter()
                .try_for_each(|old| fs::set_permissions(&self.path, old.permissions()))?;
            is_folder
                .then(|| fs::rename(&self.target, &aside))
                .transpose()?;
            fs::rename(&self.path, &self.target)
        };
        swap()
            .map(|()| remove(&aside))
            .map_err(Error::io(&self.target))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        remove(&self.path);
        UNFINISHED
            .lock()
            .expect("no holder panics")
            .retain(|path| *path != self.path);
    }
}

/// The number of the open descriptor that a path such as `/dev/stdout` or `/dev/fd/3` leads to.
fn descriptor_named_by(path: &Path) -> Option<u32> {
    /// The most links that the system itself follows.
    const MAX_LINKS: usize = 40;
    let mut path = std::path::absolute(path).ok()?;
    for _ in 0..MAX_LINKS {
        let folder = fs::canonicalize(path.parent()?).ok()?;
        if folder.starts_with("/proc") && folder.ends_with("fd") {
            return path.file_name()?.to_str()?.parse().ok();
        }
        path = folder.join(fs::read_link(&path).ok()?);
    }
    None
}

/// Goes on where a descriptor stands. Opening its file anew would write over what is there.
fn open_descriptor(number: u32, path: &Path) -> io::Result<File> {
    match number {
        1 => Ok(io::stdout().as_fd().try_clone_to_owned()?.into()),
        2 => Ok(io::stderr().as_fd().try_clone_to_owned()?.into()),
        _ => File::options().append(true).open(path),
    }
}

/// A file that is being written. Unless it is finished, what stood at its path stays.
pub struct NewFile {
    file: File,
    path: PathBuf,
    draft: Option<Draft>,
}

impl NewFile {
    /// Starts a file. A device, a pipe or an open descriptor cannot be replaced, and is written directly.
    pub fn create(path: &Path) -> Result<Self> {
        if let Some(number) = descriptor_named_by(path) {
            let file = open_descriptor(number, path).map_err(Error::io(path))?;
            return Ok(Self {
                file,
                path: path.into(),
                draft: None,
            });
        }
        let (draft, file) = match fs::metadata(path) {
            Ok(existing) if !existing.is_file() => (
                None,
                File::options()
                    .write(true)
                    .open(path)
                    .map_err(Error::io(path))?,
            ),
            Ok(existing) if existing.permissions().mode() & 0o222 == 0 => {
                return Err(Error::io(path)(io::ErrorKind::PermissionDenied.into()));
            }
            existing => {
                // A private file's successor is private from its first byte.
                let mode = existing.map_or(0o666, |existing| existing.permissions().mode());
                let create = |draft: &Path| {
                    std::os::unix::fs::OpenOptionsExt::mode(
                        File::options().write(true).create_new(true),
                        mode,
                    )
                    .open(draft)
                };
                Draft::new(path, create).map(|(draft, file)| (Some(draft), file))?
            }
        };
        Ok(Self {
            file,
            path: path.into(),
            draft,
        })
    }

    /// Writes a whole file.
    pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
        let mut file = Self::create(path)?;
        file.write_all(bytes)?;
        file.finish()
    }

    /// Puts the file in its place.
    pub fn finish(self) -> Result<()> {
        self.draft.map_or(Ok(()), Draft::finish)
    }
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(|error| {
            io::Error::new(error.kind(), format!("{}: {error}", self.path.display()))
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
