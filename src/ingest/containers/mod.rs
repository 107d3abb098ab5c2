//! The first layer of reading: compression, archives and encodings.
//! It gives the text that a program wrote, however that was stored.

mod archive;
mod compression;
mod fill;
mod open_input;
mod region;

pub(super) use archive::{Member, Unpacker};
pub(super) use fill::{Filled, fill};
pub(super) use open_input::{OpenInput, StoredBytes};
pub(super) use region::Region;
