//! Charts, all in one look. This module uses `series` and `calls` for the numbers.
//!
//! | module | job |
//! |---|---|
//! | `charts` | a file for each chart: from its numbers to a [`Chart`] |
//! | `layout` | what charts share: axes, curves, slots of time, the choice of groups and their colours |
//! | `picture` | shapes, and how they become SVG, PNG or a terminal's characters |
//! | [`graph`] | pictures of models |
//!
//! A chart of any size of trace has a bounded number of shapes.

mod charts;
pub mod graph;
mod layout;
mod picture;
mod settings;

pub use charts::{
    errors, flame, heatmap, latency, load, map, query_rows, risk, sequence, throughput, timeline,
    value, waterfall,
};
pub use layout::palette::Palette;
pub use picture::{Medium, Picture, Size};
pub use settings::{Compared, Settings};

use crate::cell::Cell;
use settings::Side;

/// A picture and the numbers behind it.
pub struct Chart {
    /// The picture.
    pub picture: Picture,
    /// The numbers.
    pub table: Table,
}

/// The numbers behind a chart.
#[derive(Default)]
pub struct Table {
    /// Their names.
    pub columns: Vec<String>,
    /// The numbers, which a large chart has only if its [`Settings`] ask for them.
    pub rows: Vec<Vec<Cell<'static>>>,
}

impl Table {
    fn new<S: ToString>(columns: impl IntoIterator<Item = S>) -> Self {
        Self {
            columns: columns.into_iter().map(|name| name.to_string()).collect(),
            rows: Vec::new(),
        }
    }

    /// Adds a last column that tells the trace from its baseline, if there is one.
    fn with_sides_of<T>(mut self, data: &Compared<T>) -> Self {
        if data.baseline.is_some() {
            self.columns.push("side".to_owned());
        }
        self
    }

    /// Adds a row, with its side if there is a column for that.
    fn push(&mut self, mut row: Vec<Cell<'static>>, side: Side) {
        if row.len() < self.columns.len() {
            row.push(side.name().into());
        }
        self.rows.push(row);
    }
}
