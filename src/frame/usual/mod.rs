//! What is usual: each measure's distribution in the reference, beside its distribution in the other events.

mod counts;
mod peers;
mod selection;
mod values;

pub use counts::{Count, Counts, Window, counts};
pub use peers::high_readings;
pub use selection::{Selection, is_drawn};
pub use values::{Distribution, Distributions, each_distribution};

use polars::prelude::{DataFrame, DataType};

use super::{Frame, Row};
use crate::Result;

/// The runs that show what is usual.
pub struct Reference {
    /// By run.
    is_usual: Vec<bool>,
}

impl Reference {
    /// The baselines of a frame.
    pub fn baselines(frame: &Frame) -> Self {
        Self {
            is_usual: frame.runs().iter().map(|run| run.is_baseline).collect(),
        }
    }

    /// Whether a run is part of the reference.
    #[inline]
    pub fn has_run(&self, run: u32) -> bool {
        self.is_usual[run as usize]
    }

    /// Whether an event is part of the reference.
    #[inline]
    pub fn has(&self, frame: &Frame, row: Row) -> bool {
        self.has_run(frame.run(row))
    }

    /// How many runs there are on each side.
    pub fn run_counts(&self) -> Sides<usize> {
        let usual = self.is_usual.iter().filter(|is_usual| **is_usual).count();
        Sides {
            usual,
            found: self.is_usual.len() - usual,
        }
    }
}

/// A pair of values to compare: one for the reference, and one for the events outside it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sides<T> {
    /// The value for the reference.
    pub usual: T,
    /// The value for the events outside the reference.
    pub found: T,
}

impl<T> Sides<T> {
    /// The `usual` value if `is_usual`, and otherwise the `found` value.
    pub fn side(&mut self, is_usual: bool) -> &mut T {
        if is_usual {
            &mut self.usual
        } else {
            &mut self.found
        }
    }

    /// Applies a function to both values.
    pub fn map<U>(&self, of: impl Fn(&T) -> U) -> Sides<U> {
        Sides {
            usual: of(&self.usual),
            found: of(&self.found),
        }
    }
}

/// The mean of some numbers, and how they spread.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spread {
    /// How many they are.
    pub count: f64,
    /// Their mean.
    pub mean: f64,
    /// Their variance, which is 0 for one number.
    pub variance: f64,
}

impl Spread {
    /// The spread of some numbers, from their sum and the sum of their squares.
    pub fn of_sums(count: f64, sum: f64, squares: f64) -> Self {
        let mean = if count > 0.0 { sum / count } else { 0.0 };
        let variance = if count > 1.0 {
            (squares - sum * mean).max(0.0) / (count - 1.0)
        } else {
            0.0
        };
        Self {
            count,
            mean,
            variance,
        }
    }
}

/// A column of a result as plain numbers, with 0 for a missing one.
fn numbers(table: &DataFrame, name: &str) -> Result<Vec<f64>> {
    let column = table.column(name)?.cast(&DataType::Float64)?;
    Ok(column
        .f64()?
        .iter()
        .map(|number| number.unwrap_or(0.0))
        .collect())
}
