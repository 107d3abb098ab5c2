//! Petri nets: reading and writing them, exploring their markings, and deciding their properties.
//!
//! `explore` builds the reachability `graph` of a net, and `analysis` answers questions from that.

pub mod analysis;
mod answers;
mod bit_set;
mod components;
mod cycles;
pub mod explore;
pub mod export;
mod goal;
pub(super) mod graph;
mod liveness;
mod marking_table;
mod packing;
mod petri;
pub(super) mod pnml;
mod unbounded;

pub(super) use petri::NetNode;
pub use petri::{Arcs, Net, Place, Transition};
