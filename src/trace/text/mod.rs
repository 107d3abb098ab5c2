//! Small operations on text that the whole program shares: showing it safely, putting it in
//! sentences, comparing it, locating a slice, suggesting a correction, and numbering it.

mod display;
mod equality;
mod interner;
mod phrases;
mod position;
mod suggestion;

pub use display::{shorten, visible};
pub use equality::same;
pub use interner::Interner;
pub use phrases::{counted, listed};
pub use position::position_in;
pub use suggestion::closest;
