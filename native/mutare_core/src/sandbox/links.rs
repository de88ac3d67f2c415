//! Where a copied symbolic link points: into the copy if the original points into the project, and
//! otherwise to the same place as the original.

use std::path::{Component, Path, PathBuf};

/// The target for a link at `copy` that stands for one at `original` holding `target`.
pub fn retarget(target: &Path, original: &Path, copy: &Path, home: (&Path, &Path)) -> PathBuf {
    let meant = resolve(original, target);
    let wanted = match meant.strip_prefix(home.0) {
        Ok(inside) => home.1.join(inside),
        Err(_) => meant,
    };
    if resolve(copy, target) == wanted {
        target.to_owned()
    } else {
        wanted
    }
}

fn resolve(link: &Path, target: &Path) -> PathBuf {
    let mut path = PathBuf::new();
    for component in link.parent().unwrap_or(link).join(target).components() {
        match component {
            Component::ParentDir => drop(path.pop()),
            Component::CurDir => {}
            other => path.push(other),
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    fn copied(target: &str) -> PathBuf {
        let home = (Path::new("/home/app"), Path::new("/box/app"));
        retarget(
            target.as_ref(),
            "/home/app/a/link".as_ref(),
            "/box/app/a/link".as_ref(),
            home,
        )
    }

    #[test]
    fn links_into_the_project_stay_in_the_copy() {
        assert_eq!(copied("../priv"), Path::new("../priv"));
        assert_eq!(copied("/home/app/priv"), Path::new("/box/app/priv"));
    }

    #[test]
    fn links_out_of_the_project_reach_the_same_place() {
        assert_eq!(copied("../../shared"), Path::new("/home/shared"));
        assert_eq!(copied("/etc/hosts"), Path::new("/etc/hosts"));
    }
}
