//! How high a metric usually goes among all the agents that report it. A rise to a level that other
//! agents reach every day means less than a rise to a level that none of them reaches.

use hashbrown::HashMap;
use polars::prelude::{IntoLazy, QuantileMethod, col, df, lit};

use super::Reference;
use super::selection::is_drawn;
use crate::Result;
use crate::frame::{Form, Frame, Numbers};

/// More readings would not move a quantile.
const MOST_READINGS: usize = 200_000;
/// The quantile that counts as a high reading: one reading in ten is higher.
const HIGH_QUANTILE: f64 = 0.9;

/// By its label, a high reading of each metric in the reference.
pub fn high_readings(
    frame: &Frame,
    reference: &Reference,
    numbers: &Numbers,
) -> Result<HashMap<u32, f64>> {
    let one_row_in = numbers.list.len().div_ceil(MOST_READINGS);
    let mut labels = Vec::new();
    let mut readings = Vec::new();
    for number in &numbers.list {
        let is_usual_reading =
            frame.form(number.row) == Form::Metric && reference.has(frame, number.row);
        if is_usual_reading && is_drawn(number.row, one_row_in) {
            labels.push(number.label);
            readings.push(number.value.abs());
        }
    }
    if labels.is_empty() {
        return Ok(HashMap::new());
    }
    let high = col("reading").quantile(lit(HIGH_QUANTILE), QuantileMethod::Lower);
    let table = df!("label" => labels, "reading" => readings)?;
    let table = table
        .lazy()
        .group_by([col("label")])
        .agg([high])
        .collect()?;
    let labels = table.column("label")?.u32()?.into_no_null_iter();
    Ok(labels.zip(super::numbers(&table, "reading")?).collect())
}
