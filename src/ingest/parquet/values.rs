//! The values of a Parquet column as the texts of tags. A list or a map is JSON.
//!
//! The library's own display panics on dates and times that databases allow, such as `infinity`, and
//! drops the sign of a small decimal. So those types are formatted here.

use chrono::NaiveDate;
use polars::error::PolarsResult;
use polars_arrow::array::{
    Array, BinaryViewArray, FixedSizeBinaryArray, ListArray, MapArray, PrimitiveArray, StructArray,
    Utf8ViewArray, get_display,
};
use polars_arrow::datatypes::{ArrowDataType, TimeUnit};
use polars_arrow::types::{NativeType, i256};
use polars_compute::cast::{CastOptionsImpl, cast};
use serde_json::Value;

use super::columns::{BinaryKind, Column};
use crate::trace::number;
use crate::trace::time::{self, DAY, MICROSECOND, MILLISECOND, NANOSECOND, SECOND};

const OUT_OF_RANGE: &str = "out of range";
const UUID_BYTES: usize = 16;
/// As in the databases that write intervals, a month counts as 30 days.
const DAYS_IN_MONTH: f64 = 30.0;

pub(super) fn downcast<A: Array>(array: &dyn Array) -> Option<&A> {
    array.as_any().downcast_ref()
}

pub(super) fn nanos_in(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => SECOND,
        TimeUnit::Millisecond => MILLISECOND,
        TimeUnit::Microsecond => MICROSECOND,
        TimeUnit::Nanosecond => NANOSECOND,
    }
}

/// A column's values as text.
pub(super) fn texts(array: &dyn Array, column: &Column) -> PolarsResult<Utf8ViewArray> {
    if let Some(texts) = downcast::<Utf8ViewArray>(array) {
        return Ok(texts.clone());
    }
    // The library formats whole numbers without a string for each.
    if matches!(array.dtype(), ArrowDataType::Int32 | ArrowDataType::Int64) {
        let digits = cast(array, &ArrowDataType::Utf8View, CastOptionsImpl::default())?;
        return texts(digits.as_ref(), column);
    }
    let mut values = vec![None; array.len()];
    for (row, value) in values.iter_mut().enumerate() {
        if array.is_valid(row) {
            *value = Some(text(array, row, column));
        }
    }
    Ok(Utf8ViewArray::from_slice(values))
}

/// One value that is not null.
fn text(array: &dyn Array, row: usize, column: &Column) -> String {
    text_if_in_range(array, row, column).unwrap_or_else(|| OUT_OF_RANGE.into())
}

fn text_if_in_range(array: &dyn Array, row: usize, column: &Column) -> Option<String> {
    if let Some(texts) = downcast::<Utf8ViewArray>(array) {
        return Some(texts.value(row).into());
    }
    let count = whole_number(array, row).unwrap_or(0);
    let text = match array.dtype() {
        ArrowDataType::Timestamp(unit, zone) if zone.is_some() || column.is_utc => {
            utc_time(count, *unit)?
        }
        ArrowDataType::Timestamp(unit, _) => wall_time(count, *unit)?,
        ArrowDataType::Time32(unit) | ArrowDataType::Time64(unit) => {
            // A time of day is formatted as a time on 1 January 1970, and the date is then cut off.
            let mut date_and_time = wall_time(count, *unit)?;
            date_and_time.split_off("YYYY-MM-DDT".len())
        }
        ArrowDataType::Date32 => date(count)?,
        ArrowDataType::Date64 => date(count.div_euclid(DAY / MILLISECOND))?,
        ArrowDataType::Duration(unit) => {
            let nanos = count as f64 * nanos_in(*unit) as f64;
            milliseconds(nanos / MILLISECOND as f64)
        }
        ArrowDataType::Decimal(_, scale) => decimal(primitive::<i128>(array, row)?, *scale),
        ArrowDataType::Decimal256(_, scale) => decimal(primitive::<i256>(array, row)?, *scale),
        ArrowDataType::LargeList(_) | ArrowDataType::Map(..) | ArrowDataType::Struct(_) => {
            json(array, row, column).to_string()
        }
        _ => match bytes(array, row) {
            Some(bytes) => text_of_bytes(bytes, column.binary_kind),
            None => displayed(array, row),
        },
    };
    Some(text)
}

fn primitive<T: NativeType>(array: &dyn Array, row: usize) -> Option<T> {
    let values = downcast::<PrimitiveArray<T>>(array)?;
    Some(values.value(row))
}

/// The number behind a date, a time or a duration, which has 32 or 64 bits.
fn whole_number(array: &dyn Array, row: usize) -> Option<i64> {
    primitive::<i64>(array, row).or_else(|| primitive::<i32>(array, row).map(i64::from))
}

fn utc_time(count: i64, unit: TimeUnit) -> Option<String> {
    let nanos = count.checked_mul(nanos_in(unit))?;
    Some(time::rfc3339(nanos))
}

fn wall_time(count: i64, unit: TimeUnit) -> Option<String> {
    Some(utc_time(count, unit)?.replace('Z', ""))
}

fn date(days_since_1970: i64) -> Option<String> {
    let days = days_since_1970.try_into().ok()?;
    Some(NaiveDate::from_epoch_days(days)?.to_string())
}

fn milliseconds(count: f64) -> String {
    format!("{count}ms")
}

/// A whole number's digits, with a point before the last `scale` of them.
fn decimal(whole: impl ToString, scale: usize) -> String {
    let whole = whole.to_string();
    let sign = if whole.starts_with('-') { "-" } else { "" };
    let digits = whole.trim_start_matches('-');
    // At least one digit stands before the point.
    let width = scale + 1;
    let mut text = format!("{sign}{digits:0>width$}");
    if scale > 0 {
        text.insert(text.len() - scale, '.');
    }
    text
}

fn bytes(array: &dyn Array, row: usize) -> Option<&[u8]> {
    if let Some(values) = downcast::<BinaryViewArray>(array) {
        return values.get(row);
    }
    let values = downcast::<FixedSizeBinaryArray>(array)?;
    Some(values.value(row))
}

/// Bytes are text if they look like it. Others, such as a trace's id, are shown in hexadecimal.
fn text_of_bytes(bytes: &[u8], kind: BinaryKind) -> String {
    if kind == BinaryKind::Uuid && bytes.len() == UUID_BYTES {
        return uuid(bytes);
    }
    if kind == BinaryKind::Interval
        && let Some(text) = interval(bytes)
    {
        return text;
    }
    match str::from_utf8(bytes) {
        Ok(text) if is_printable(text) => text.to_owned(),
        _ => hexadecimal(bytes),
    }
}

fn is_printable(text: &str) -> bool {
    text.chars().all(|c| !c.is_control() || c.is_whitespace())
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Writes 16 bytes as a UUID is written, in groups of 8, 4, 4, 4 and 12 digits.
fn uuid(bytes: &[u8]) -> String {
    let groups = [0..4, 4..6, 6..8, 8..10, 10..16];
    groups.map(|group| hexadecimal(&bytes[group])).join("-")
}

/// An interval in milliseconds. Gives `None` unless the bytes are exactly three numbers of four
/// bytes.
fn interval(bytes: &[u8]) -> Option<String> {
    let ([months, days, millis], []) = bytes.as_chunks::<4>() else {
        return None;
    };
    let number = |part: &[u8; 4]| f64::from(u32::from_le_bytes(*part));
    let days = number(months) * DAYS_IN_MONTH + number(days);
    Some(milliseconds(days * time::millis(DAY) + number(millis)))
}

fn displayed(array: &dyn Array, row: usize) -> String {
    let text_of_null = "";
    let display = get_display(array, text_of_null);
    let mut text = String::new();
    // Writing to a `String` does not fail.
    _ = display(&mut text, row);
    text
}

fn json(array: &dyn Array, row: usize, column: &Column) -> Value {
    if array.is_null(row) {
        return Value::Null;
    }
    if let Some(structs) = downcast::<StructArray>(array) {
        let members = structs.fields().iter().zip(structs.values());
        return members
            .map(|(field, values)| (field.name.to_string(), json(values.as_ref(), row, column)))
            .collect();
    }
    if let Some(lists) = downcast::<ListArray<i64>>(array) {
        return json_of_items(lists.value(row).as_ref(), column);
    }
    if let Some(maps) = downcast::<MapArray>(array) {
        return json_of_items(maps.value(row).as_ref(), column);
    }
    let text = text(array, row, column);
    let is_number = array.dtype().is_numeric() && number::parse(&text).is_some();
    let needs_no_quotes = is_number || *array.dtype() == ArrowDataType::Boolean;
    if needs_no_quotes && let Ok(value) = serde_json::from_str(&text) {
        return value;
    }
    Value::String(text)
}

/// An array, or an object if the items are pairs of `key` and `value`, which is how a map is stored.
fn json_of_items(items: &dyn Array, column: &Column) -> Value {
    let rows = 0..items.len();
    if let Some(pairs) = downcast::<StructArray>(items)
        && let [key_field, value_field] = pairs.fields()
        && let [keys, values] = pairs.values()
        && key_field.name == "key"
        && value_field.name == "value"
    {
        let entry = |row| {
            let key = text(keys.as_ref(), row, column);
            let value = json(values.as_ref(), row, column);
            (key, value)
        };
        return rows.map(entry).collect();
    }
    rows.map(|row| json(items, row, column)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_decimal_keeps_its_sign() {
        assert_eq!(decimal(-5, 2), "-0.05");
        assert_eq!(decimal(1234, 2), "12.34");
        assert_eq!(decimal(7, 0), "7");
    }

    #[test]
    fn bytes_are_shown_as_what_they_stand_for() {
        assert_eq!(text_of_bytes(b"a b", BinaryKind::Plain), "a b");
        assert_eq!(text_of_bytes(b"a\0", BinaryKind::Plain), "6100");
        let months = 0_u32.to_le_bytes();
        let days = 1_u32.to_le_bytes();
        let millis = 5_u32.to_le_bytes();
        let one_day_and_5_ms = [months, days, millis].concat();
        let interval = text_of_bytes(&one_day_and_5_ms, BinaryKind::Interval);
        assert_eq!(interval, "86400005ms");
        let uuid = text_of_bytes(&[0xab; 16], BinaryKind::Uuid);
        assert_eq!(uuid, "abababab-abab-abab-abab-abababababab");
    }
}
