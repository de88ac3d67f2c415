//! The folders that workers run in: copies of the project that cost little to make and to reset.

mod links;
mod mirror;
mod relocation;

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::WalkDir;

pub use mirror::Mirror;
pub use relocation::Relocation;

#[derive(Debug, thiserror::Error)]
#[error("{}: {source}", path.display())]
pub struct Error {
    path: PathBuf,
    source: io::Error,
}

trait At<T> {
    fn at(self, path: &Path) -> Result<T, Error>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T, Error> {
        self.map_err(|source| Error {
            path: path.to_owned(),
            source: source.into(),
        })
    }
}

/// Takes the lock at `path`, which the system releases however its holder ends. `None` if it is held.
pub fn lock(path: &Path) -> Result<Option<File>, Error> {
    let file = File::create(path).at(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error).at(path),
    }
}

/// Every file under `root` but outside `skip`, by relative path, with a hash of its content.
pub fn digests(root: &Path, skip: &Path) -> Result<Vec<(String, u64)>, Error> {
    let walk = WalkDir::new(root).sort_by_file_name().into_iter();
    let entries: Result<Vec<_>, _> = walk.filter_entry(|entry| entry.path() != skip).collect();
    entries
        .at(root)?
        .par_iter()
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| {
            let path = entry.path();
            let name = path
                .strip_prefix(root)
                .unwrap_or(path)
                .to_string_lossy()
                .into_owned();
            Ok((name, xxhash_rust::xxh3::xxh3_64(&fs::read(path).at(path)?)))
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_has_one_holder_at_a_time() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("lock");
        let held = lock(&path).unwrap();
        assert!(held.is_some());
        assert!(lock(&path).unwrap().is_none());
        drop(held);
        assert!(lock(&path).unwrap().is_some());
    }
}
