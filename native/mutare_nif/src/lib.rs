//! The Rustler boundary: a few coarse calls, all on dirty schedulers, one file a stage.

mod plan;
mod render;
mod report;
mod sandbox;
mod scan;
mod scope;
mod signals;

rustler::init!("Elixir.Mutare.Native");
