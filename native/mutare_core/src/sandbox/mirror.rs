//! Makes a folder equal to others, copying only what differs.

use std::collections::BTreeMap;
use std::fs::{self, Metadata, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use filetime::FileTime;
use walkdir::WalkDir;

use super::{At, Error, Relocation, links};

#[derive(Debug, Clone)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Mirror {
    /// Where several hold a path, the last wins.
    pub layers: Vec<String>,
    pub to: String,
    /// Paths in the layers to leave out.
    pub skip: Vec<String>,
    /// Folders in the layers to link to rather than copy.
    pub link: Vec<String>,
    /// The project's folder, and its place in the copy.
    pub home: (String, String),
    /// Applied to modules and to Mix's manifests.
    pub relocation: Option<Relocation>,
}

enum Entry {
    Folder(Permissions),
    File(PathBuf, Metadata),
    Link(PathBuf),
}

impl Mirror {
    pub fn run(&self) -> Result<(), Error> {
        let wanted = self.wanted()?;
        self.prune(Path::new(&self.to), &wanted)?;
        for (path, entry) in &wanted {
            if fs::symlink_metadata(path).is_err() {
                self.create(path, entry)?;
            }
        }
        // Last, as a folder's own mode may forbid writing to it.
        for (path, entry) in wanted.iter().rev() {
            if let Entry::Folder(mode) = entry {
                fs::set_permissions(path, Permissions::from_mode(mode.mode() | 0o700)).at(path)?;
            }
        }
        Ok(())
    }

    fn wanted(&self) -> Result<BTreeMap<PathBuf, Entry>, Error> {
        let listed = |paths: &[String], path: &Path| paths.iter().any(|p| Path::new(p) == path);
        let home = (Path::new(&self.home.0), Path::new(&self.home.1));
        let mut wanted = BTreeMap::new();
        for layer in self.layers.iter().map(Path::new) {
            let mut walk = WalkDir::new(layer).into_iter();
            while let Some(entry) = walk.next() {
                let entry = match entry {
                    // What the user's tests cannot read, or what just went away, no test needs.
                    Err(error) if error.depth() > 0 => continue,
                    other => other.at(layer)?,
                };
                let (from, kind) = (entry.path(), entry.file_type());
                let to = Path::new(&self.to).join(from.strip_prefix(layer).unwrap_or(from));
                let skipped = listed(&self.skip, from);
                let linked = listed(&self.link, from) || (entry.depth() > 0 && is_bulk(&entry));
                if (skipped || linked) && kind.is_dir() {
                    walk.skip_current_dir();
                }
                if skipped {
                    continue;
                } else if linked {
                    wanted.insert(to, Entry::Link(from.to_owned()));
                } else if kind.is_dir() || entry.depth() == 0 {
                    wanted.insert(
                        to,
                        Entry::Folder(fs::metadata(from).at(from)?.permissions()),
                    );
                } else if kind.is_symlink() {
                    let target = links::retarget(&fs::read_link(from).at(from)?, from, &to, home);
                    wanted.insert(to, Entry::Link(target));
                } else if let (true, Ok(metadata)) = (kind.is_file(), fs::metadata(from)) {
                    wanted.insert(to, Entry::File(from.to_owned(), metadata));
                }
            }
        }
        Ok(wanted)
    }

    /// Removes everything at or under `path` that is not as wanted. It never follows a link.
    fn prune(&self, path: &Path, wanted: &BTreeMap<PathBuf, Entry>) -> Result<(), Error> {
        let Ok(found) = fs::symlink_metadata(path) else {
            return Ok(());
        };
        let keep = match wanted.get(path) {
            Some(Entry::Folder(_)) => found.is_dir(),
            Some(Entry::Link(target)) => fs::read_link(path).is_ok_and(|now| now == *target),
            Some(Entry::File(from, original)) => {
                found.is_file()
                    && found.modified().ok() == original.modified().ok()
                    && found.permissions() == original.permissions()
                    && (found.len() == original.len() || self.relocation_for(from).is_some())
            }
            None => false,
        };
        if found.is_dir() {
            fs::set_permissions(path, Permissions::from_mode(0o700)).at(path)?;
            for child in fs::read_dir(path).at(path)? {
                self.prune(&child.at(path)?.path(), wanted)?;
            }
        }
        match (keep, found.is_dir()) {
            (true, _) => Ok(()),
            (false, true) => fs::remove_dir(path).at(path),
            (false, false) => fs::remove_file(path).at(path),
        }
    }

    fn create(&self, path: &Path, entry: &Entry) -> Result<(), Error> {
        let (from, metadata) = match entry {
            Entry::Folder(_) => return fs::create_dir_all(path).at(path),
            Entry::Link(target) => return symlink(target, path).at(path),
            Entry::File(from, metadata) => (from, metadata),
        };
        if let Some(relocation) = self.relocation_for(from) {
            fs::write(path, relocation.apply(&fs::read(from).at(from)?)).at(path)?;
            fs::set_permissions(path, metadata.permissions()).at(path)?;
        } else if let Err(error) = fs::copy(from, path) {
            let absent = matches!(
                error.kind(),
                ErrorKind::NotFound | ErrorKind::PermissionDenied
            );
            return if absent { Ok(()) } else { Err(error).at(from) };
        }
        // Mix goes by these times, and so does the next mirroring.
        filetime::set_file_mtime(path, FileTime::from_last_modification_time(metadata)).at(path)
    }

    fn relocation_for(&self, path: &Path) -> Option<&Relocation> {
        let holds_paths = path
            .extension()
            .is_some_and(|extension| extension == "beam")
            || path.parent().and_then(Path::file_name) == Some(".mix".as_ref());
        self.relocation.as_ref().filter(|_| holds_paths)
    }
}

/// Large folders that other tools fill, which tests at most read.
fn is_bulk(entry: &walkdir::DirEntry) -> bool {
    const NAMES: [&str; 5] = [
        "node_modules",
        ".elixir_ls",
        ".lexical",
        ".expert",
        ".direnv",
    ];
    entry.file_type().is_dir()
        && (NAMES.iter().any(|name| entry.file_name() == *name)
            || ["CACHEDIR.TAG", "conda-meta"]
                .iter()
                .any(|sign| entry.path().join(sign).exists()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn project() -> (tempfile::TempDir, PathBuf, PathBuf, Mirror) {
        let dir = tempfile::tempdir().unwrap();
        let (from, to) = (dir.path().join("my app"), dir.path().join("box"));
        for folder in ["lib", "empty", "node_modules/x", "_build"] {
            fs::create_dir_all(from.join(folder)).unwrap();
        }
        fs::write(from.join("lib/a.ex"), "one").unwrap();
        fs::write(from.join("run.sh"), "").unwrap();
        fs::set_permissions(from.join("run.sh"), Permissions::from_mode(0o755)).unwrap();
        symlink("lib/a.ex", from.join("alias")).unwrap();
        let text = |path: &Path| path.to_str().unwrap().to_owned();
        let mirror = Mirror {
            layers: vec![text(&from)],
            to: text(&to),
            skip: vec![text(&from.join("_build"))],
            link: vec![],
            home: (text(&from), text(&to)),
            relocation: None,
        };
        mirror.run().unwrap();
        (dir, from, to, mirror)
    }

    #[test]
    fn keeps_links_modes_and_empty_folders_and_copies_no_bulk() {
        let (_dir, from, to, _) = project();
        assert_eq!(
            fs::read_link(to.join("alias")).unwrap(),
            Path::new("lib/a.ex")
        );
        assert_eq!(
            fs::metadata(to.join("run.sh"))
                .unwrap()
                .permissions()
                .mode()
                & 0o777,
            0o755
        );
        assert!(to.join("empty").is_dir());
        assert_eq!(
            fs::read_link(to.join("node_modules")).unwrap(),
            from.join("node_modules")
        );
        assert!(!to.join("_build").exists());
    }

    #[test]
    fn undoes_damage_without_following_links() {
        let (_dir, from, to, mirror) = project();
        fs::write(to.join("lib/a.ex"), "two").unwrap();
        filetime::set_file_mtime(to.join("lib/a.ex"), FileTime::zero()).unwrap();
        fs::remove_dir(to.join("empty")).unwrap();
        symlink(from.join("lib"), to.join("empty")).unwrap();
        fs::create_dir_all(to.join("junk/deep")).unwrap();
        mirror.run().unwrap();
        assert_eq!(fs::read_to_string(to.join("lib/a.ex")).unwrap(), "one");
        assert!(fs::symlink_metadata(to.join("empty")).unwrap().is_dir());
        assert!(!to.join("junk").exists());
        assert!(from.join("lib/a.ex").exists());
    }
}
