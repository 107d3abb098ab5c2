//! The rows of an SQL statement's answer.

use polars::prelude::{AnyValue, TimeUnit};

use crate::cell::Cell;
use crate::trace::time::{MICROSECOND, MILLISECOND, millis};

/// A row of polars' values as cells. A duration becomes its milliseconds.
pub fn cells(row: Vec<AnyValue<'_>>) -> Vec<Cell<'_>> {
    row.into_iter().map(cell).collect()
}

fn cell(value: AnyValue<'_>) -> Cell<'_> {
    match value {
        AnyValue::Null => Cell::Missing,
        AnyValue::Boolean(flag) => flag.into(),
        AnyValue::String(text) => text.into(),
        AnyValue::Datetime(count, unit, _) => Cell::Time(nanos(count, unit)),
        AnyValue::Duration(count, unit) => millis(nanos(count, unit)).into(),
        _ if value.dtype().is_integer() => match value.extract() {
            Some(whole) => Cell::Whole(whole),
            None => value.to_string().into(),
        },
        _ if value.dtype().is_float() || value.dtype().is_decimal() => {
            value.extract::<f64>().into()
        }
        _ => value.str_value().into_owned().into(),
    }
}

fn nanos(count: i64, unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Nanoseconds => count,
        TimeUnit::Microseconds => count.saturating_mul(MICROSECOND),
        TimeUnit::Milliseconds => count.saturating_mul(MILLISECOND),
    }
}
