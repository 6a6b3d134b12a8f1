//! Writes output files.
//!
//! Invariant: a reader sees the old file or the whole new one, even if the writer is killed.

use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// Replaces `path` with what `write` produces, or leaves it untouched on any error.
///
/// A new file gets the usual permissions, and an existing one keeps its own. A symbolic link is
/// followed. A device or a pipe, such as `/dev/null`, cannot be replaced and is written in place.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let write_to = |file: &fs::File| {
        let mut writer = BufWriter::new(file);
        write(&mut writer)?;
        writer.flush()
    };
    let existing = fs::metadata(path).ok();
    let path = match &existing {
        Some(metadata) if metadata.is_file() => fs::canonicalize(path)?,
        Some(_) => return write_to(&OpenOptions::new().write(true).open(path)?),
        None => std::path::absolute(path)?,
    };
    let folder = path.parent().unwrap_or(&path);
    let temporary = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
    let file = temporary.as_file();
    if let Some(metadata) = existing {
        file.set_permissions(metadata.permissions())?;
    }
    write_to(file)?;
    file.sync_all()?;
    temporary.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        write_atomically(&path, |out| out.write_all(b"old")).unwrap();
        let failed = write_atomically(&path, |out| {
            out.write_all(b"new")?;
            Err(io::Error::other("disk full"))
        });
        assert!(failed.is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

    #[test]
    fn a_new_file_has_the_usual_permissions() {
        let folder = tempfile::tempdir().unwrap();
        let [atomic, plain] = ["atomic", "plain"].map(|name| folder.path().join(name));
        write_atomically(&atomic, |_| Ok(())).unwrap();
        fs::write(&plain, "").unwrap();
        let permissions = |path| fs::metadata(path).unwrap().permissions();
        assert_eq!(permissions(atomic), permissions(plain));
    }

    #[test]
    fn a_symbolic_link_is_followed() {
        let folder = tempfile::tempdir().unwrap();
        let [link, target] = ["link", "target"].map(|name| folder.path().join(name));
        fs::write(&target, "old").unwrap();
        std::os::unix::fs::symlink(&target, &link).unwrap();
        write_atomically(&link, |out| out.write_all(b"new")).unwrap();
        assert_eq!(fs::read(target).unwrap(), b"new");
    }
}
