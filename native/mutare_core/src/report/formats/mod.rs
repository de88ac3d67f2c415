//! The report formats. To add one, write a module with a `write` function and list it below.

mod github;
mod html;
pub mod human;
pub mod json;
mod markdown;
mod sarif;

use std::io::{self, Write};

use super::{Error, Report};

pub type Format = fn(&Report, &mut dyn Write) -> io::Result<()>;

/// Each format under the name that `--report` takes.
pub const FORMATS: &[(&str, Format)] = &[
    ("human", human::write),
    ("json", json::write),
    ("html", html::write),
    ("sarif", sarif::write),
    ("github", github::write),
    ("markdown", markdown::write),
];

pub fn format(name: &str) -> Result<Format, Error> {
    let found = FORMATS.iter().find(|(known, _)| *known == name);
    found
        .map(|&(_, format)| format)
        .ok_or_else(|| Error::UnknownFormat(name.into()))
}
