//! The files and mutants in scope.

use mutare_core::scope::{self, App, Error, Scope, Source};

#[rustler::nif(schedule = "DirtyCpu")]
fn scope_files(apps: Vec<App>, scope: Scope) -> Result<Vec<String>, Error> {
    scope::files(&apps, &scope)
}

#[rustler::nif(schedule = "DirtyCpu")]
fn scope_select(sources: Vec<Source>, scope: Scope) -> Result<Vec<String>, Error> {
    scope::select(&sources, &scope)
}
