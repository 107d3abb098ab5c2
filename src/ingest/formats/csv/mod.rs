//! Tables with a header, as programs write them and spreadsheets save them: any of four separators,
//! title rows, quoted line breaks, spaces after the separators, decimal commas.

mod columns;
mod dialect;
mod header;
mod labels;
mod numbers;
mod reader;

pub(super) use labels::is_labels;
pub(super) use reader::recognise;
