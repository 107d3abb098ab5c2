//! The values of a Parquet column as the texts of tags. A list or a map is JSON.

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

use super::columns::{Bytes, Column};
use crate::trace::{number, time};

pub(super) fn downcast<A: Array>(array: &dyn Array) -> Option<&A> {
    array.as_any().downcast_ref()
}

pub(super) fn nanos_in(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => time::SECOND,
        TimeUnit::Millisecond => time::MILLISECOND,
        TimeUnit::Microsecond => 1000,
        TimeUnit::Nanosecond => 1,
    }
}

/// A column's values as text.
pub(super) fn texts(array: &dyn Array, column: &Column) -> PolarsResult<Utf8ViewArray> {
    if let Some(texts) = downcast::<Utf8ViewArray>(array) {
        return Ok(texts.clone());
    }
    if matches!(array.dtype(), ArrowDataType::Int32 | ArrowDataType::Int64) {
        let texts = cast(array, &ArrowDataType::Utf8View, CastOptionsImpl::default())?;
        return self::texts(&*texts, column);
    }
    let spelled = (0..array.len()).map(|row| array.is_valid(row).then(|| text(array, row, column)));
    Ok(Utf8ViewArray::from_slice(spelled.collect::<Vec<_>>()))
}

/// One value that is not null. The library's own display panics on dates and times that databases
/// allow, such as `infinity`, and drops the sign of a small decimal, so those are spelled here.
fn text(array: &dyn Array, row: usize, column: &Column) -> String {
    const OUT_OF_RANGE: &str = "out of range";
    if let Some(texts) = downcast::<Utf8ViewArray>(array) {
        return texts.value(row).into();
    }
    let count = primitive::<i64>(array, row)
        .or(primitive::<i32>(array, row).map(i64::from))
        .unwrap_or(0);
    let nanos = |unit: &TimeUnit| count.checked_mul(nanos_in(*unit));
    let day = |days: i64| Some(NaiveDate::from_epoch_days(days.try_into().ok()?)?.to_string());
    let spelled = match array.dtype() {
        ArrowDataType::Timestamp(unit, zone) if zone.is_some() || column.is_utc => {
            nanos(unit).map(time::rfc3339)
        }
        ArrowDataType::Timestamp(unit, _) => {
            nanos(unit).map(|nanos| time::rfc3339(nanos).replace('Z', ""))
        }
        ArrowDataType::Time32(unit) | ArrowDataType::Time64(unit) => {
            nanos(unit).map(|nanos| time::rfc3339(nanos)["0000-00-00T".len()..].replace('Z', ""))
        }
        ArrowDataType::Date32 => day(count),
        ArrowDataType::Date64 => day(count.div_euclid(time::DAY / time::MILLISECOND)),
        ArrowDataType::Duration(unit) => {
            Some(milliseconds(count as f64 * nanos_in(*unit) as f64 / 1e6))
        }
        ArrowDataType::Decimal(_, scale) => {
            primitive::<i128>(array, row).map(|digits| decimal(&digits.to_string(), *scale))
        }
        ArrowDataType::Decimal256(_, scale) => {
            primitive::<i256>(array, row).map(|digits| decimal(&digits.to_string(), *scale))
        }
        ArrowDataType::LargeList(_) | ArrowDataType::Map(..) | ArrowDataType::Struct(_) => {
            Some(json(array, row, column).to_string())
        }
        _ => Some(bytes(array, row).map_or_else(
            || displayed(array, row),
            |bytes| text_of_bytes(bytes, column.bytes),
        )),
    };
    spelled.unwrap_or_else(|| OUT_OF_RANGE.into())
}

fn primitive<T: NativeType>(array: &dyn Array, row: usize) -> Option<T> {
    downcast::<PrimitiveArray<T>>(array).map(|values| values.value(row))
}

fn milliseconds(count: f64) -> String {
    format!("{count}ms")
}

/// A whole number's digits, with a point before the last `scale` of them.
fn decimal(whole: &str, scale: usize) -> String {
    let (sign, digits) = whole.split_at(whole.len() - whole.trim_start_matches('-').len());
    let mut text = format!("{sign}{digits:0>width$}", width = scale + 1);
    if scale > 0 {
        text.insert(text.len() - scale, '.');
    }
    text
}

fn bytes(array: &dyn Array, row: usize) -> Option<&[u8]> {
    let of_any_length = downcast::<BinaryViewArray>(array).and_then(|values| values.get(row));
    of_any_length
        .or_else(|| downcast::<FixedSizeBinaryArray>(array).map(|values| values.value(row)))
}

/// Bytes are text if they look like it. Others, such as a trace's id, are shown in hexadecimal.
fn text_of_bytes(bytes: &[u8], meaning: Bytes) -> String {
    let hex = |bytes: &[u8]| {
        bytes
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect::<String>()
    };
    let is_printable = |text: &&str| !text.chars().any(|c| c.is_control() && !c.is_whitespace());
    match (meaning, bytes.as_chunks::<4>()) {
        (Bytes::Uuid, ([_, _, _, _], [])) => [0..4, 4..6, 6..8, 8..10, 10..16]
            .map(|part| hex(&bytes[part]))
            .join("-"),
        (Bytes::Interval, ([months, days, millis], [])) => {
            let [months, days, millis] =
                [months, days, millis].map(|part| f64::from(u32::from_le_bytes(*part)));
            // As in the databases that write them, a month counts as 30 days.
            milliseconds((months * 30.0 + days) * time::millis(time::DAY) + millis)
        }
        _ => str::from_utf8(bytes)
            .ok()
            .filter(is_printable)
            .map_or_else(|| hex(bytes), str::to_owned),
    }
}

fn displayed(array: &dyn Array, row: usize) -> String {
    let mut text = String::new();
    _ = get_display(array, "")(&mut text, row);
    text
}

fn json(array: &dyn Array, row: usize, column: &Column) -> Value {
    if array.is_null(row) {
        return Value::Null;
    }
    if let Some(members) = downcast::<StructArray>(array) {
        let named = members.fields().iter().zip(members.values());
        return named
            .map(|(field, values)| (field.name.to_string(), json(&**values, row, column)))
            .collect();
    }
    let items = downcast::<ListArray<i64>>(array).map(|lists| lists.value(row));
    if let Some(items) = items.or_else(|| downcast::<MapArray>(array).map(|maps| maps.value(row))) {
        return match entries(&*items) {
            Some([keys, values]) => (0..items.len())
                .map(|at| (text(keys, at, column), json(values, at, column)))
                .collect(),
            None => (0..items.len())
                .map(|at| json(&*items, at, column))
                .collect(),
        };
    }
    let text = text(array, row, column);
    let is_bare = array.dtype().is_numeric() && number::parse(&text).is_some()
        || *array.dtype() == ArrowDataType::Boolean;
    if is_bare && let Ok(bare) = serde_json::from_str(&text) {
        return bare;
    }
    Value::String(text)
}

/// The keys and the values of a map, which is stored as a list of pairs.
fn entries(items: &dyn Array) -> Option<[&dyn Array; 2]> {
    let pairs = downcast::<StructArray>(items)?;
    match (pairs.fields(), pairs.values()) {
        ([key, value], [keys, values]) if key.name == "key" && value.name == "value" => {
            Some([&**keys, &**values])
        }
        _ => None,
    }
}
