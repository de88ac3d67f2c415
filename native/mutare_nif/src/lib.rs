//! The Rustler boundary: a few coarse calls, all on dirty schedulers, one file a stage.

rustler::init!("Elixir.Mutare.Native");
