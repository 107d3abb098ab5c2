//! What a system should do: specs, and the designs and nets that go with them.
//! This module uses `trace`, `query` and `ingest`.
//!
//! Every kind of check in a [`Spec`] compiles to a [`Machine`], which `check` runs. A protocol's
//! roles become an activity diagram, and that a Petri net; its machine, its test sequences and its
//! proofs all come from that one net.

pub mod cases;
mod design;
pub mod dialogue;
mod guard;
mod load;
mod machine;
mod machine_net;
pub mod net;
pub mod protocol;
mod protocol_net;
pub mod sequences;
mod spec;
pub mod values;
pub(crate) mod variables;
mod xml;

pub use guard::Guard;
pub use load::Model;
pub use machine::{
    CapturedVariable, Comparison, FieldVariable, Machine, OwnName, Pattern, State, Transition,
    VariableCopy,
};
pub use spec::{BUILT_IN, BuiltInSpec, Spec};
pub use variables::Variables;
