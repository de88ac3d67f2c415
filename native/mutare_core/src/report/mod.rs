//! From a finished run to what a person or a machine reads.

mod diff;
mod findings;
mod formats;
mod gates;
mod merge;
#[cfg(test)]
mod sample;
mod score;
mod shortlist;
mod source;
mod text;
mod types;
mod view;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

pub use formats::human::{check, listing, mutants};
pub use formats::{FORMATS, Format, format};
pub use gates::Gates;
pub use merge::merge;
pub use score::{Summary, Tally};
pub use text::{inert, printable};
pub use types::*;
pub use view::Report;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no report format named {0}")]
    UnknownFormat(String),
    #[error("mutant {id} does not fit the source of {path}")]
    Misplaced { id: String, path: String },
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub fn render(report: &Report, format: Format) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    format(report, &mut bytes)?;
    Ok(bytes)
}

/// Writes the report to `path`, whole or not at all, making its folder if need be.
pub fn write(report: &Report, format: Format, path: &Path) -> Result<(), Error> {
    let fill = |file: File| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        format(report, &mut out)?;
        out.flush()
    };
    // Renaming onto a link, a pipe or a device such as /dev/null would replace it.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return Ok(fill(File::create(path)?)?);
    }
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let draft = path.with_added_extension(format!("{}.part", std::process::id()));
    let written = fill(File::create(&draft)?).and_then(|()| fs::rename(&draft, &path));
    if written.is_err() {
        fs::remove_file(&draft).ok();
    }
    Ok(written?)
}
