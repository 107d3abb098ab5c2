//! The files of a trace: where each one's bytes are, and what its name says about it.
//! [`list`] makes an [`Input`] of each file under the paths that the user gave.

mod archives;
mod input;
mod listing;
mod names;
mod partitions;
mod pod;
mod runs;

pub(super) use input::{Access, Input};
pub(super) use listing::list;
pub(super) use partitions::{Partition, partitions_of};
pub(super) use runs::same_name_in_sibling_folders;
