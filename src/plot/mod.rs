//! Charts, all in one look. Each works out its numbers and lays them out as a [`Picture`], which
//! plotters draws as SVG or PNG. A chart of any size of trace has a bounded number of shapes.

mod axis;
mod curves;
pub mod graph;
pub mod latency;
pub mod load;
mod paint;
mod picture;
pub mod risk;
pub mod sequence;
mod slots;
pub mod throughput;
pub mod timeline;

pub use picture::Picture;
pub use slots::Clocking;

use crate::cell::Cell;

/// A picture and the numbers behind it.
pub struct Chart {
    /// The picture.
    pub picture: Picture,
    /// The names of the numbers.
    pub columns: Vec<String>,
    /// The numbers.
    pub rows: Vec<Vec<Cell<'static>>>,
}

impl Chart {
    fn new(picture: Picture, columns: &[&str], rows: Vec<Vec<Cell<'static>>>) -> Self {
        Self {
            picture,
            columns: columns.iter().map(|name| name.to_string()).collect(),
            rows,
        }
    }
}
