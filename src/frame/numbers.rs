//! The numbers in events: numeric fields, metrics, and numbers in messages. They would take as much
//! memory as all the frame's columns, so they are read from the events' text when they are asked for.

use super::content::{Place, Value, each_value};
use super::{Frame, Measure, Row, Sample};
use crate::trace::text::Interner;
use crate::{Result, threads};

/// A number in an event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    /// The event.
    pub row: Row,
    /// Its tag, or the word before it in the message, as a number of [`Numbers::labels`].
    pub label: u32,
    /// A duration is in milliseconds, and a size in bytes.
    pub value: f64,
    /// Whether the log gave it a unit of time.
    pub is_duration: bool,
}

impl Number {
    /// The number as a sample of its measure.
    pub fn sample(&self, frame: &Frame) -> Sample {
        Sample {
            measure: Measure::Number {
                kind: frame.kind(self.row),
                label: self.label,
            },
            row: self.row,
            value: self.value,
        }
    }
}

/// The numbers of some events.
#[derive(Default)]
pub struct Numbers {
    /// In the order of their rows.
    pub list: Vec<Number>,
    /// The names of their labels.
    pub labels: Interner,
}

impl Numbers {
    /// The numbers in one event.
    pub fn of_row(&self, row: Row) -> &[Number] {
        let start = self.list.partition_point(|number| number.row < row);
        let from_start = &self.list[start..];
        let count = from_start
            .iter()
            .take_while(|number| number.row == row)
            .count();
        &from_start[..count]
    }

    fn append(&mut self, later: Self) {
        let labels: Vec<u32> = later
            .labels
            .names()
            .map(|name| self.labels.id(name))
            .collect();
        for number in later.list {
            let label = labels[number.label as usize];
            self.list.push(Number { label, ..number });
        }
    }
}

impl Frame {
    /// Reads the numbers of the events that are wanted, on all cores.
    pub fn numbers(&self, is_wanted: impl Fn(Row) -> bool + Sync) -> Result<Numbers> {
        let mut all = Numbers::default();
        let pages = (0..self.store.page_count()).map(Ok);
        threads::map_in_order(
            pages,
            |page| self.numbers_in_page(page, &is_wanted),
            |numbers| {
                all.append(numbers);
                Ok(())
            },
        )?;
        Ok(all)
    }

    /// Calls `visit` in order with each event that is wanted and reports a time, and with the milliseconds
    /// of its longest, which is that of the whole.
    pub fn each_reported_time(
        &self,
        is_wanted: impl Fn(Row) -> bool + Sync,
        mut visit: impl FnMut(Row, f64) + Send,
    ) -> Result<()> {
        let pages = (0..self.store.page_count()).map(Ok);
        threads::map_in_order(
            pages,
            |page| self.numbers_in_page(page, &is_wanted),
            |mut numbers| {
                numbers.list.retain(|number| number.is_duration);
                for of_row in numbers.list.chunk_by(|a, b| a.row == b.row) {
                    let times = of_row.iter().map(|number| number.value);
                    visit(of_row[0].row, times.fold(0.0, f64::max));
                }
                Ok(())
            },
        )
    }

    fn numbers_in_page(&self, page: usize, is_wanted: impl Fn(Row) -> bool) -> Result<Numbers> {
        let mut numbers = Numbers::default();
        let end = match page + 1 {
            next if next < self.store.page_count() => self.store.first_row(next),
            _ => self.row_count(),
        };
        if !(self.store.first_row(page)..end).any(&is_wanted) {
            return Ok(numbers);
        }
        let batch = self.store.read(page)?;
        for index in 0..batch.len() {
            let row = self.store.first_row(page) + index as Row;
            if !is_wanted(row) {
                continue;
            }
            let agent_named = |name: &str| self.agent_named(name);
            each_value(
                &batch.event(index),
                &self.tag_names,
                agent_named,
                |place, value| {
                    let is_duration = matches!(value, Value::Milliseconds(_));
                    let (Value::Number(value) | Value::Milliseconds(value)) = value else {
                        return;
                    };
                    let label = match place {
                        Place::Tag(tag) => self.tag_names.name(tag),
                        Place::Pair(word) | Place::After(word) => word,
                    };
                    let label = numbers.labels.id(label);
                    numbers.list.push(Number {
                        row,
                        label,
                        value,
                        is_duration,
                    });
                },
            );
        }
        Ok(numbers)
    }
}
