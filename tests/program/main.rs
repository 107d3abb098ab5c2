//! Runs the real program in scratch folders. There is a module for each command, or kind of input.

mod asking;
mod broker;
mod browser;
mod chart_numbers;
mod check;
mod chrome;
mod containers;
mod diagnose;
mod diagnose_logs;
mod diff;
mod exports;
mod fuzz;
mod incidents;
mod keeping;
mod load;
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
mod simulator;
mod spans;
mod stored;
mod survive;
mod syntax;
mod to_sql;
mod vocabulary;
mod wide;
mod wrappers;
