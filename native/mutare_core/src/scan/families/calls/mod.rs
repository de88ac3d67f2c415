//! Calls, by what the compiler resolved them to.

pub mod calendar;
pub mod call_removal;
pub mod collections;
pub mod default_drop;
pub mod mode_swap;
pub mod numbers;
pub mod strings;
