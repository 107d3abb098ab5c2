//! Events as a polars frame: a column for each tag, with nulls for missing values.

use polars::prelude::{
    Column, DataFrame, Float64Chunked, Int64Chunked, IntoColumn, StringChunked, TimeUnit, TimeZone,
};
use polars_arrow::array::{MutableBinaryViewArray, MutablePrimitiveArray};

use super::{Batch, Event, Field, Tag, TagNames, number};
use crate::Result;

/// One column under construction.
enum Builder {
    Time(MutablePrimitiveArray<i64>),
    FileLine(MutablePrimitiveArray<i64>),
    Duration(MutablePrimitiveArray<f64>),
    /// An empty routing key stays an empty text, whereas `Text` turns an empty text into a null.
    RoutingKey(MutableBinaryViewArray<str>),
    Text(MutableBinaryViewArray<str>),
}

impl Builder {
    fn new(field: &Field, rows: usize) -> Self {
        match field.tag {
            Tag::TIME => Self::Time(MutablePrimitiveArray::with_capacity(rows)),
            Tag::FILE_LINE => Self::FileLine(MutablePrimitiveArray::with_capacity(rows)),
            Tag::DURATION => Self::Duration(MutablePrimitiveArray::with_capacity(rows)),
            Tag::ROUTING_KEY => Self::RoutingKey(MutableBinaryViewArray::with_capacity(rows)),
            _ => Self::Text(MutableBinaryViewArray::with_capacity(rows)),
        }
    }

    #[inline]
    fn push(&mut self, field: &Field, event: &Event) {
        match self {
            Self::Time(values) => values.push(event.time),
            Self::FileLine(values) => values.push(Some(event.file_line as i64)),
            Self::Duration(values) => values.push(number::parse(event.get(Tag::DURATION))),
            Self::RoutingKey(values) => values.push(event.own_key()),
            Self::Text(values) => {
                let value = field.value(event);
                if value.is_empty() {
                    values.push_null();
                } else {
                    values.push_value(value);
                }
            }
        }
    }

    fn finish(self, field: &Field) -> Column {
        let name = field.name.as_str().into();
        match self {
            Self::Time(values) => {
                let nanos = Int64Chunked::with_chunk(name, values.freeze());
                nanos
                    .into_datetime(TimeUnit::Nanoseconds, Some(TimeZone::UTC))
                    .into_column()
            }
            Self::FileLine(values) => Int64Chunked::with_chunk(name, values.freeze()).into_column(),
            Self::Duration(values) => {
                Float64Chunked::with_chunk(name, values.freeze()).into_column()
            }
            Self::RoutingKey(values) | Self::Text(values) => {
                StringChunked::with_chunk(name, values.freeze()).into_column()
            }
        }
    }
}

/// The frame of a batch of events. `time` is in UTC nanoseconds, `file_line` and `duration_ms` are
/// numbers, and every other column is text.
pub fn of(batch: &Batch, fields: &[Field]) -> Result<DataFrame> {
    let mut builders = Vec::new();
    for field in fields {
        builders.push(Builder::new(field, batch.len()));
    }
    batch.each(|event| {
        for (builder, field) in builders.iter_mut().zip(fields) {
            builder.push(field, event);
        }
    });
    let mut columns = Vec::new();
    for (builder, field) in builders.into_iter().zip(fields) {
        columns.push(builder.finish(field));
    }
    Ok(DataFrame::new(batch.len(), columns)?)
}

/// The columns of a whole trace: the standard columns, with `others` put before `run`, `file` and
/// `file_line`.
pub fn all_columns(others: &[Tag], names: &TagNames) -> Vec<Field> {
    let mut tags = vec![Tag::TIME];
    tags.extend(Tag::KEY_WORDS);
    tags.extend([Tag::MESSAGE, Tag::DURATION]);
    for &tag in others {
        let is_sources_own = !tag.is_standard() && names.contains(tag);
        if is_sources_own || tag == Tag::ROUTING_KEY {
            tags.push(tag);
        }
    }
    tags.extend([Tag::RUN, Tag::FILE, Tag::FILE_LINE]);
    tags.into_iter()
        .map(|tag| Field::of_tag(tag, names))
        .collect()
}
