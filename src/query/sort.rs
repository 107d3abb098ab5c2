//! `--sort`: an order of events other than the timeline's, worked out by polars.

use polars::prelude::{Column, DataFrame, IdxSize, SortMultipleOptions};

use crate::Result;
use crate::trace::{Batch, Field, Level, Tag, number};

/// An order by one field. Numbers go by value and before text, levels by rank, missing values last.
#[derive(Clone, Debug)]
pub struct Sort {
    /// The field.
    pub field: Field,
    /// Whether the largest comes first.
    pub descending: bool,
}

impl std::str::FromStr for Sort {
    type Err = crate::Error;

    /// Reads `TAG`, or `-TAG` for the largest first.
    fn from_str(text: &str) -> Result<Self> {
        Ok(Self { field: Field::parse(text.trim_start_matches('-'))?, descending: text.starts_with('-') })
    }
}

impl Sort {
    /// The first `limit` events of a timeline in this order, in batches of `rows`. Equal ones keep
    /// the timeline's order. Memory follows the limit.
    pub fn apply(
        &self,
        timeline: &mut dyn Iterator<Item = Result<Batch>>,
        limit: usize,
        rows: usize,
    ) -> Result<impl Iterator<Item = Batch> + use<>> {
        let (mut held, mut count) = (Vec::new(), 0);
        for batch in timeline {
            held.push(batch?);
            count += held[held.len() - 1].len();
            if count > limit.saturating_mul(2).max(1 << 16) {
                (held, count) = (self.first(held, limit, rows)?.collect(), limit);
            }
        }
        self.first(held, limit, rows)
    }

    fn first(&self, batches: Vec<Batch>, limit: usize, rows: usize) -> Result<impl Iterator<Item = Batch> + use<>> {
        let places: Vec<(u32, u32)> =
            batches.iter().zip(0..).flat_map(|(batch, at)| (0..batch.len() as u32).map(move |row| (at, row))).collect();
        let mut order = self.indices(&batches)?;
        order.truncate(limit);
        Ok((0..order.len().div_ceil(rows)).map(move |part| {
            let mut sorted = batches[0].sibling();
            order[part * rows..]
                .iter()
                .take(rows)
                .map(|index| places[*index as usize])
                .for_each(|(at, row)| sorted.copy(&batches[at as usize], row as usize));
            sorted
        }))
    }

    fn indices(&self, batches: &[Batch]) -> Result<Vec<IdxSize>> {
        let (mut whole, mut real, mut text) = (Vec::new(), Vec::new(), Vec::new());
        let (is_level, is_time) = (self.field.is_level(), self.field.tag == Tag::TIME);
        for batch in batches {
            batch.each(|event| {
                let value = if is_time { "".into() } else { self.field.value(event) };
                let number = if is_level {
                    Level::parse(&value).map(|level| f64::from(level as u8))
                } else {
                    number::parse(&value)
                };
                // Times and long ids have more digits than a float.
                whole.push(if is_time {
                    event.time
                } else {
                    value.parse::<i64>().ok().filter(|whole| whole.unsigned_abs() >= 1 << 53)
                });
                real.push(number);
                text.push(Some(value).filter(|value| number.is_none() && !value.is_empty()));
            });
        }
        let index: Vec<IdxSize> = (0..real.len() as IdxSize).collect();
        let keys =
            [Column::new("real".into(), real), Column::new("whole".into(), whole), Column::new("text".into(), text)];
        let mut columns: Vec<Column> = keys.into_iter().filter(|key| key.null_count() < key.len()).collect();
        let names: Vec<_> = columns.iter().map(|key| key.name().clone()).collect();
        if names.is_empty() {
            return Ok(index);
        }
        columns.push(Column::new("index".into(), index));
        let options = SortMultipleOptions::new()
            .with_order_descending(self.descending)
            .with_nulls_last(true)
            .with_maintain_order(true);
        Ok(DataFrame::new_infer_height(columns)?
            .sort(names, options)?
            .column("index")?
            .idx()?
            .iter()
            .flatten()
            .collect())
    }
}
