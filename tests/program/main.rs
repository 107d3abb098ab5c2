//! Runs the real program in scratch folders. There is a module for each command, or kind of input.

mod broker;
mod check;
mod diagnose;
mod fuzz;
mod model;
mod monitor;
mod ordinary;
mod plot;
#[cfg(feature = "predict")]
mod predict;
mod pushdown;
mod query;
mod report;
mod scratch;
mod spans;
mod stored;
mod survive;
