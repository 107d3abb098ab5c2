//! The limit on how many testing sequences are listed. Their number grows exponentially with the
//! loops and the participants, and all are held in memory.

use crate::Error;
use crate::model::machine::Machine;

pub(super) const MAX_SEQUENCES: usize = 200_000;

/// The error for a protocol that is past the limit. `flag` is the option that would bring it below.
pub(super) fn too_many(machine: &Machine, flag: &str) -> Error {
    Error::request(format!(
        "`{}` has more than {MAX_SEQUENCES} sequences; lower {flag}",
        machine.name
    ))
}
