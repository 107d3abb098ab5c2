//! Small operations on text that the whole program shares: showing it safely, putting it in
//! sentences, comparing it, suggesting a correction, and numbering it.

mod display;
mod equality;
mod interner;
mod phrases;
mod suggestion;

pub use display::{shorten, visible};
pub use equality::same;
pub use interner::Interner;
pub use phrases::{counted, listed};
pub use suggestion::closest;
