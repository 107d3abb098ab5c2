//! Files that appear whole or not at all: each is written under a temporary name and then renamed.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{Error, Result};

/// The mode of a new file before the umask is applied, as a shell's `>` has it.
const DEFAULT_MODE: u32 = 0o666;

/// The temporary files and folders of the drafts that exist.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// While the guard lives, no other thread starts, finishes or abandons a draft.
fn lock_unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every unfinished file and ends the process, for a signal handler.
pub fn abandon(code: i32) -> ! {
    let unfinished = lock_unfinished();
    for path in unfinished.iter() {
        remove(path);
    }
    std::process::exit(code)
}

/// Removes a file or a folder. A missing path and any other failure are ignored.
fn remove(path: &Path) {
    if fs::remove_file(path).is_err() {
        // This only tidies up, so what cannot be removed is left.
        _ = fs::remove_dir_all(path);
    }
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
        let real_target = match fs::canonicalize(target) {
            Ok(existing) => existing,
            // This drops the `/` at the end of a new folder's name.
            Err(_) => target.components().collect(),
        };
        let folder = match real_target.parent() {
            Some(folder) if !folder.as_os_str().is_empty() => folder,
            _ => Path::new("."),
        };

        let mut unfinished = lock_unfinished();
        let temporary = tempfile::Builder::new()
            .prefix(".backtrail-")
            .disable_cleanup(true)
            .make_in(folder, create)
            // The error's own text has the temporary name, which means nothing to the user.
            .map_err(|error| Error::io(target)(error.kind().into()))?;
        let (created, path) = temporary.into_parts();
        unfinished.push(path.to_path_buf());
        let draft = Self {
            path: path.to_path_buf(),
            target: real_target,
        };
        Ok((draft, created))
    }

    /// Puts the draft in its final place, with the permissions of what it replaces.
    pub fn finish(self) -> Result<()> {
        let _no_signal_meanwhile = lock_unfinished();
        self.replace_target().map_err(Error::io(&self.target))
    }

    fn replace_target(&self) -> io::Result<()> {
        let set_aside = self.path.with_extension("old");
        if let Ok(replaced) = fs::metadata(&self.target) {
            fs::set_permissions(&self.path, replaced.permissions())?;
            // A rename replaces a file, but not a folder that has anything in it.
            if replaced.is_dir() {
                fs::rename(&self.target, &set_aside)?;
            }
        }
        fs::rename(&self.path, &self.target)?;
        remove(&set_aside);
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        remove(&self.path);
        lock_unfinished().retain(|path| *path != self.path);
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

/// Opens a descriptor so that writing continues after its earlier output. A plain open of its path
/// would overwrite that output.
fn open_descriptor(number: u32, path: &Path) -> io::Result<File> {
    const STDOUT: u32 = 1;
    const STDERR: u32 = 2;

    match number {
        STDOUT => Ok(io::stdout().as_fd().try_clone_to_owned()?.into()),
        STDERR => Ok(io::stderr().as_fd().try_clone_to_owned()?.into()),
        _ => File::options().append(true).open(path),
    }
}

/// A file that is being written. Any old file at its path stays until [`NewFile::finish`] is called.
pub struct NewFile {
    file: File,
    path: PathBuf,
    /// `None` if the destination is written directly.
    draft: Option<Draft>,
}

impl NewFile {
    /// Starts a file. A device, a pipe or an open descriptor cannot be replaced, and is written directly.
    pub fn create(path: &Path) -> Result<Self> {
        if let Some(number) = descriptor_named_by(path) {
            return Self::direct(path, open_descriptor(number, path));
        }
        let Ok(existing) = fs::metadata(path) else {
            return Self::drafted(path, DEFAULT_MODE);
        };
        if !existing.is_file() {
            return Self::direct(path, File::options().write(true).open(path));
        }
        if existing.permissions().readonly() {
            return Err(Error::io(path)(io::ErrorKind::PermissionDenied.into()));
        }
        // The draft gets the old file's mode at once, so private data is never readable by others.
        Self::drafted(path, existing.permissions().mode())
    }

    fn direct(path: &Path, opened: io::Result<File>) -> Result<Self> {
        Ok(Self {
            file: opened.map_err(Error::io(path))?,
            path: path.into(),
            draft: None,
        })
    }

    fn drafted(path: &Path, mode: u32) -> Result<Self> {
        let mut options = File::options();
        options.write(true).create_new(true).mode(mode);
        let (draft, file) = Draft::new(path, |temporary| options.open(temporary))?;
        Ok(Self {
            file,
            path: path.into(),
            draft: Some(draft),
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
        match self.draft {
            Some(draft) => draft.finish(),
            None => Ok(()),
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unfinished_file_leaves_the_old_one_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("result.csv");
        fs::write(&path, "old").unwrap();
        let mut file = NewFile::create(&path).unwrap();
        file.write_all(b"new").unwrap();
        drop(file);
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_private_file_stays_private() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("result.csv");
        fs::write(&path, "old").unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        NewFile::save(&path, b"new").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
        let mode = fs::metadata(&path).unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600);
    }

    #[test]
    fn a_folder_is_replaced_whole() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("parts");
        fs::create_dir(&target).unwrap();
        fs::write(target.join("old"), "").unwrap();
        let (draft, ()) = Draft::new(&target, |path| fs::create_dir(path)).unwrap();
        fs::write(draft.path.join("new"), "").unwrap();
        draft.finish().unwrap();
        assert!(target.join("new").exists());
        assert!(!target.join("old").exists());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
