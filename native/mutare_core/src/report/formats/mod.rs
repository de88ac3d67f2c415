//! The report formats. To add one, write a module with a `write` function and list it below.

pub mod human;
pub mod json;

use std::io::{self, Write};

use super::{Error, Report};

pub type Format = fn(&Report, &mut dyn Write) -> io::Result<()>;

/// Each format under the name that `--report` takes.
pub const FORMATS: &[(&str, Format)] = &[("human", human::write), ("json", json::write)];

pub fn format(name: &str) -> Result<Format, Error> {
    let found = FORMATS.iter().find(|(known, _)| *known == name);
    found
        .map(|&(_, format)| format)
        .ok_or_else(|| Error::UnknownFormat(name.into()))
}
