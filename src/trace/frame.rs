//! Events as a polars frame: a column for each tag, with nulls for missing values.

use polars::prelude::{
    Column, DataFrame, Float64Chunked, Int64Chunked, IntoColumn, StringChunked, TimeUnit, TimeZone,
};
use polars_arrow::array::{MutableBinaryViewArray, MutablePrimitiveArray};

use super::{Batch, Event, Field, Tag, TagNames, number};
use crate::Result;

/// One column under construction.
enum Builder {
    Whole(MutablePrimitiveArray<i64>),
    Real(MutablePrimitiveArray<f64>),
    Text(MutableBinaryViewArray<str>),
}

impl Builder {
    fn new(field: &Field, rows: usize) -> Self {
        match field.tag {
            Tag::TIME | Tag::FILE_LINE => Self::Whole(MutablePrimitiveArray::with_capacity(rows)),
            Tag::DURATION => Self::Real(MutablePrimitiveArray::with_capacity(rows)),
            _ => Self::Text(MutableBinaryViewArray::with_capacity(rows)),
        }
    }

    #[inline]
    fn push(&mut self, field: &Field, event: &Event) {
        match self {
            Self::Whole(values) if field.tag == Tag::TIME => values.push(event.time),
            Self::Whole(values) => values.push(Some(event.file_line as i64)),
            Self::Real(values) => values.push(number::parse(event.get(field.tag))),
            Self::Text(values) if field.tag == Tag::ROUTING_KEY => values.push(event.own_key()),
            Self::Text(values) => {
                values.push(Some(field.value(event)).filter(|value| !value.is_empty()))
            }
        }
    }

    fn finish(self, field: &Field) -> Column {
        let name = field.name.as_str().into();
        match self {
            Self::Whole(values) if field.tag == Tag::TIME => {
                Int64Chunked::with_chunk(name, values.freeze())
                    .into_datetime(TimeUnit::Nanoseconds, Some(TimeZone::UTC))
                    .into_column()
            }
            Self::Whole(values) => Int64Chunked::with_chunk(name, values.freeze()).into_column(),
            Self::Real(values) => Float64Chunked::with_chunk(name, values.freeze()).into_column(),
            Self::Text(values) => StringChunked::with_chunk(name, values.freeze()).into_column(),
        }
    }
}

/// The frame of a batch of events. `time` is in UTC nanoseconds, `file_line` and `duration_ms` are
/// numbers, and every other column is text.
pub fn of(batch: &Batch, fields: &[Field]) -> Result<DataFrame> {
    let mut builders: Vec<_> = fields
        .iter()
        .map(|field| Builder::new(field, batch.len()))
        .collect();
    batch.each(|event| {
        builders
            .iter_mut()
            .zip(fields)
            .for_each(|(builder, field)| builder.push(field, event))
    });
    let columns = builders
        .into_iter()
        .zip(fields)
        .map(|(builder, field)| builder.finish(field))
        .collect();
    Ok(DataFrame::new(batch.len(), columns)?)
}

/// The columns of a whole trace: the standard ones, with `others` before those that name the source.
pub fn all_columns(others: &[Tag], names: &TagNames) -> Vec<Field> {
    let first = [Tag::TIME]
        .into_iter()
        .chain(Tag::KEY_WORDS)
        .chain([Tag::MESSAGE, Tag::DURATION]);
    let others = others
        .iter()
        .copied()
        .filter(|tag| names.contains(*tag))
        .filter(|tag| !tag.is_standard() || *tag == Tag::ROUTING_KEY);
    first
        .chain(others)
        .chain([Tag::RUN, Tag::FILE, Tag::FILE_LINE])
        .map(|tag| Field::of_tag(tag, names))
        .collect()
}
