//! Everything in Mutare that needs no BEAM. Each module is a stage, and data flows one way.

pub mod mutant;
pub mod plan;
pub mod render;
pub mod report;
pub mod resolve;
pub mod sandbox;
pub mod scan;
pub mod scope;
pub mod syntax;
