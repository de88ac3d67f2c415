//! From source text to mutants.

use mutare_core::mutant::Mutant;
use mutare_core::resolve::Event;
use mutare_core::scan::custom::{self, MutableNode, Proposal};
use mutare_core::scan::{self, Failure, Scanned, Settings, catalogue, families, notices};
use rustler::{Binary, NifMap, NifTaggedEnum, ResourceArc, Term};

/// A scanned file, kept for the renderer.
pub struct Handle(pub Scanned);

#[rustler::resource_impl]
impl rustler::Resource for Handle {}

#[derive(NifMap)]
struct Source<'a> {
    path: String,
    text: Binary<'a>,
    calls: Vec<Event>,
    proposals: Vec<Proposal>,
}

#[derive(NifMap)]
struct File {
    handle: ResourceArc<Handle>,
    mutants: Vec<Mutant>,
    notices: Vec<String>,
    idle_ignores: Vec<String>,
}

#[derive(NifTaggedEnum)]
enum Outcome {
    Ok(File),
    Refused(String),
    BadComment(String),
    BadProposal(String),
}

#[rustler::nif(schedule = "DirtyCpu")]
fn scan_files(sources: Vec<Source>, settings: Settings) -> Vec<Outcome> {
    let owned = |Source {
                     path,
                     text,
                     calls,
                     proposals,
                 }| scan::Source {
        path,
        text: text.to_vec(),
        calls,
        proposals,
    };
    let outcome = |result: Result<Scanned, Failure>| match result {
        Ok(file) => Outcome::Ok(File {
            mutants: file.mutants.clone(),
            notices: notices::withheld(&file),
            idle_ignores: notices::idle_ignores(&file),
            handle: ResourceArc::new(Handle(file)),
        }),
        Err(failure @ Failure::Comment(..)) => Outcome::BadComment(failure.to_string()),
        Err(failure @ Failure::Proposal(..)) => Outcome::BadProposal(failure.to_string()),
        Err(failure) => Outcome::Refused(failure.to_string()),
    };
    scan::scan_all(sources.into_iter().map(owned).collect(), &settings)
        .into_iter()
        .map(outcome)
        .collect()
}

#[rustler::nif(schedule = "DirtyCpu")]
fn scan_nodes(handle: ResourceArc<Handle>) -> Vec<MutableNode> {
    custom::nodes(&handle.0)
}

fn files(handles: &[ResourceArc<Handle>]) -> Vec<&Scanned> {
    handles.iter().map(|handle| &handle.0).collect()
}

#[rustler::nif(schedule = "DirtyCpu")]
fn scan_unrouted(handles: Vec<ResourceArc<Handle>>) -> Option<String> {
    notices::unrouted(&files(&handles))
}

#[rustler::nif(schedule = "DirtyCpu")]
fn scan_list_ignores(handles: Vec<ResourceArc<Handle>>) -> Vec<String> {
    notices::list_ignores(&files(&handles))
}

#[rustler::nif(schedule = "DirtyCpu")]
fn scan_families() -> Vec<catalogue::Entry> {
    catalogue::entries()
}

#[rustler::nif(schedule = "DirtyCpu")]
fn scan_explain(name: &str) -> Option<String> {
    catalogue::explain(name)
}

#[rustler::nif]
fn numeric_alternatives<'a>(
    value: Term<'a>,
    succ: Term<'a>,
    pred: Term<'a>,
    zero: Term<'a>,
) -> Vec<(Term<'a>, Vec<&'static str>)> {
    families::alternatives(&value, [succ, pred, zero])
}
