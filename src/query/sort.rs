//! `--sort`: an order of events other than the timeline's, worked out by polars.

use polars::prelude::{Column, DataFrame, IdxSize, SortMultipleOptions};

use crate::Result;
use crate::trace::quantity::Dimension;
use crate::trace::time::{self, Zone};
use crate::trace::{Batch, Event, Field, Level, Tag, number};

/// An order by one field. Each type goes by its value, in either direction: first levels and numbers,
/// then durations, sizes, times and text, and missing values last.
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
        Ok(Self {
            field: Field::parse(text.trim_start_matches('-'))?,
            descending: text.starts_with('-'),
        })
    }
}

/// What an event is sorted by. Only the part for its value's type is set.
#[derive(Default)]
struct Key<'a> {
    number: Option<f64>,
    /// A whole number with more digits than `number` keeps.
    long_number: Option<i64>,
    duration: Option<f64>,
    size: Option<f64>,
    time: Option<i64>,
    text: Option<std::borrow::Cow<'a, str>>,
}

impl<'a> Key<'a> {
    fn of(event: &Event<'a>, field: &Field) -> Self {
        let mut key = Self::default();
        if field.tag == Tag::TIME {
            key.time = event.time;
            return key;
        }
        let value = field.value(event);
        if field.is_level()
            && let Some(level) = Level::parse(&value)
        {
            key.number = Some(f64::from(level as u8));
        } else if let Some(number) = number::parse(&value).filter(|_| !field.is_level()) {
            key.number = Some(number);
            key.long_number = value
                .parse::<i64>()
                .ok()
                .filter(|whole| whole.unsigned_abs() >= 1 << 53);
        } else if let Some(duration) = Dimension::Duration.parse(&value) {
            key.duration = Some(duration);
        } else if let Some(size) = Dimension::Size.parse(&value) {
            key.size = Some(size);
        } else if value.contains(':')
            && let Some(instant) = time::instant(&value, Zone::UTC)
        {
            key.time = Some(instant);
        } else if !value.is_empty() {
            key.text = Some(value);
        }
        key
    }
}

/// The keys of many events, by column.
#[derive(Default)]
struct Keys<'a> {
    numbers: Vec<Option<f64>>,
    long_numbers: Vec<Option<i64>>,
    durations: Vec<Option<f64>>,
    sizes: Vec<Option<f64>>,
    times: Vec<Option<i64>>,
    texts: Vec<Option<std::borrow::Cow<'a, str>>>,
}

impl<'a> Keys<'a> {
    fn push(&mut self, key: Key<'a>) {
        self.numbers.push(key.number);
        self.long_numbers.push(key.long_number);
        self.durations.push(key.duration);
        self.sizes.push(key.size);
        self.times.push(key.time);
        self.texts.push(key.text);
    }

    /// The columns that have any value, in the order of the types.
    fn into_columns(self) -> Vec<Column> {
        let mut columns = vec![
            Column::new("number".into(), self.numbers),
            Column::new("long number".into(), self.long_numbers),
            Column::new("duration".into(), self.durations),
            Column::new("size".into(), self.sizes),
            Column::new("time".into(), self.times),
            Column::new("text".into(), self.texts),
        ];
        columns.retain(|column| column.null_count() < column.len());
        columns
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
        let most_held = limit.saturating_mul(2).max(1 << 16);
        let mut held = Vec::new();
        let mut count = 0;
        for batch in timeline {
            let batch = batch?;
            count += batch.len();
            held.push(batch);
            if count > most_held {
                held = self.first(held, limit, rows)?.collect();
                count = limit;
            }
        }
        self.first(held, limit, rows)
    }

    fn first(
        &self,
        batches: Vec<Batch>,
        limit: usize,
        rows: usize,
    ) -> Result<impl Iterator<Item = Batch> + use<>> {
        let mut places: Vec<(u32, u32)> = Vec::new();
        for (batch, number) in batches.iter().zip(0..) {
            places.extend((0..batch.len() as u32).map(|row| (number, row)));
        }
        let mut order = self.indices(&batches)?;
        order.truncate(limit);
        Ok((0..order.len().div_ceil(rows)).map(move |part| {
            let mut sorted = batches[0].sibling();
            for index in order[part * rows..].iter().take(rows) {
                let (number, row) = places[*index as usize];
                sorted.copy(&batches[number as usize], row as usize);
            }
            sorted
        }))
    }

    /// The events' numbers, in this order.
    fn indices(&self, batches: &[Batch]) -> Result<Vec<IdxSize>> {
        let mut keys = Keys::default();
        for batch in batches {
            batch.each(|event| keys.push(Key::of(event, &self.field)));
        }
        let indices: Vec<IdxSize> = (0..keys.texts.len() as IdxSize).collect();
        let mut columns = keys.into_columns();
        if columns.is_empty() {
            return Ok(indices);
        }
        let names: Vec<_> = columns.iter().map(|column| column.name().clone()).collect();
        columns.push(Column::new("index".into(), indices));
        let options = SortMultipleOptions::new()
            .with_order_descending(self.descending)
            .with_nulls_last(true)
            .with_maintain_order(true);
        let sorted = DataFrame::new_infer_height(columns)?.sort(names, options)?;
        Ok(sorted.column("index")?.idx()?.iter().flatten().collect())
    }
}
