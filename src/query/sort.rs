//! `--sort`: an order of events other than the timeline's, worked out by polars.

use std::borrow::Cow;

use polars::prelude::{Column, DataFrame, IdxSize, SortMultipleOptions};

use crate::Result;
use crate::trace::quantity::Dimension;
use crate::trace::time::{self, Zone};
use crate::trace::{Batch, Event, Field, Level, Tag, number};

/// From this size on, a float cannot tell apart all whole numbers.
const LEAST_LONG_NUMBER: u64 = 1 << f64::MANTISSA_DIGITS;
/// However small the limit, this many events are gathered before they are sorted and cut down to
/// it, so that the cost of starting a sort is spread over many.
const LEAST_EVENTS_PER_SORT: usize = 65_536;

/// An order by one field. Values are sorted within their type. In both directions the types come in
/// the same order: levels and numbers, durations, sizes, times, text, and missing values last.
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
    text: Option<Cow<'a, str>>,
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
            let rank = level as u8;
            key.number = Some(f64::from(rank));
        } else if let Some(number) = number::parse(&value)
            && !field.is_level()
        {
            key.number = Some(number);
            if let Ok(whole) = value.parse::<i64>()
                && whole.unsigned_abs() >= LEAST_LONG_NUMBER
            {
                key.long_number = Some(whole);
            }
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

/// The keys of many events, with a column for each type. A sort by all columns, with nulls last,
/// keeps the types apart.
#[derive(Default)]
struct KeyColumns<'a> {
    numbers: Vec<Option<f64>>,
    long_numbers: Vec<Option<i64>>,
    durations: Vec<Option<f64>>,
    sizes: Vec<Option<f64>>,
    times: Vec<Option<i64>>,
    texts: Vec<Option<Cow<'a, str>>>,
}

impl<'a> KeyColumns<'a> {
    fn push(&mut self, key: Key<'a>) {
        self.numbers.push(key.number);
        self.long_numbers.push(key.long_number);
        self.durations.push(key.duration);
        self.sizes.push(key.size);
        self.times.push(key.time);
        self.texts.push(key.text);
    }

    fn event_count(&self) -> usize {
        self.numbers.len()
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

/// Where an event is in a list of batches.
#[derive(Clone, Copy)]
struct Place {
    batch: u32,
    row: u32,
}

/// The place of each event. An event's index in this list is its number.
fn places_in(batches: &[Batch]) -> Vec<Place> {
    let mut places = Vec::new();
    for (index, events) in batches.iter().enumerate() {
        let batch = index as u32;
        let rows = 0..events.len() as u32;
        places.extend(rows.map(|row| Place { batch, row }));
    }
    places
}

/// Copies the events of these numbers into one batch.
fn gather(batches: &[Batch], places: &[Place], numbers: &[IdxSize]) -> Batch {
    let mut gathered = batches[0].empty_like();
    for number in numbers {
        let place = places[*number as usize];
        gathered.copy(&batches[place.batch as usize], place.row as usize);
    }
    gathered
}

impl Sort {
    /// The first `limit` events of a timeline in this order, in batches of `batch_size`. Ties
    /// keep the timeline's order. Memory grows with the limit.
    pub fn apply(
        &self,
        timeline: &mut dyn Iterator<Item = Result<Batch>>,
        limit: usize,
        batch_size: usize,
    ) -> Result<impl Iterator<Item = Batch> + use<>> {
        let max_events_held = limit.saturating_mul(2).max(LEAST_EVENTS_PER_SORT);
        let mut batches = Vec::new();
        let mut event_count = 0;
        for batch in timeline {
            let batch = batch?;
            event_count += batch.len();
            batches.push(batch);
            if event_count > max_events_held {
                batches = self.first_events(batches, limit, batch_size)?.collect();
                event_count = limit;
            }
        }
        self.first_events(batches, limit, batch_size)
    }

    fn first_events(
        &self,
        batches: Vec<Batch>,
        limit: usize,
        batch_size: usize,
    ) -> Result<impl Iterator<Item = Batch> + use<>> {
        let places = places_in(&batches);
        let mut numbers = self.sorted_numbers(&batches)?;
        numbers.truncate(limit);
        // Each batch is made only when it is asked for, so that the events are never held twice.
        let starts = (0..numbers.len()).step_by(batch_size);
        Ok(starts.map(move |start| {
            let end = start.saturating_add(batch_size).min(numbers.len());
            gather(&batches, &places, &numbers[start..end])
        }))
    }

    /// Numbers the events from 0, and returns those numbers in the sorted order of the events.
    fn sorted_numbers(&self, batches: &[Batch]) -> Result<Vec<IdxSize>> {
        let mut keys = KeyColumns::default();
        for batch in batches {
            batch.each(|event| keys.push(Key::of(event, &self.field)));
        }
        let numbers: Vec<IdxSize> = (0..keys.event_count() as IdxSize).collect();
        let mut columns = keys.into_columns();
        if columns.is_empty() {
            return Ok(numbers);
        }
        let names: Vec<_> = columns.iter().map(|column| column.name().clone()).collect();
        columns.push(Column::new("index".into(), numbers));
        let options = SortMultipleOptions::new()
            .with_order_descending(self.descending)
            .with_nulls_last(true)
            .with_maintain_order(true);
        let sorted = DataFrame::new_infer_height(columns)?.sort(names, options)?;
        let numbers = sorted.column("index")?.idx()?;
        Ok(numbers.iter().flatten().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_keep_their_order_in_either_direction() {
        let mut batch = Batch::default();
        for message in ["", "late", "2s", "10", "1kB", "900ms", "9"] {
            let event = Event::default().with(Tag::MESSAGE, message);
            batch.push(&event, event.tags());
        }
        let sorted = |order: &str| {
            let order: Sort = order.parse().unwrap();
            let mut timeline = std::iter::once(Ok(batch.clone()));
            let mut messages = Vec::new();
            let limit = 6;
            let batch_size = 4;
            for part in order.apply(&mut timeline, limit, batch_size).unwrap() {
                part.each(|event| messages.push(event.get(Tag::MESSAGE).to_owned()));
            }
            messages.join(" ")
        };
        assert_eq!(sorted("message"), "9 10 900ms 2s 1kB late");
        assert_eq!(sorted("-message"), "10 9 2s 900ms 1kB late");
    }
}
