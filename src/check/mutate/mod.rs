//! How strong a spec is: changes a passing trace as a fault would, and sees whether the check notices.
//! A changed trace is a mutant. The check kills it by failing, or else it survives.

mod change;
mod mutator;
mod score;

pub use change::{Change, Edit, Operator};
pub use score::{PassingTrace, Score, Survivor};
