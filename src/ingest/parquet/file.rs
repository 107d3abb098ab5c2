//! Decodes the columns of a Parquet file, a row group at a time. The library does the work.

use std::io::{self, Cursor};

use polars::error::{PolarsError, PolarsResult};
use polars_arrow::array::{Array, PrimitiveArray, StructArray, Utf8ViewArray, new_empty_array};
use polars_arrow::bitmap::Bitmap;
use polars_arrow::compute::concatenate::concatenate;
use polars_arrow::compute::utils::combine_validities_and;
use polars_arrow::datatypes::ArrowDataType;
use polars_parquet::parquet::statistics::Statistics;
use polars_parquet::read::{
    self, BasicDecompressor, FileMetadata, Filter, PageReader, RowGroupMetadata,
};

use super::columns::{self, Column};
use super::values::{self, downcast};
use crate::ingest::containers::Region;

pub(super) struct ParquetFile {
    region: Region,
    pub metadata: FileMetadata,
}

/// Some rows of one row group.
#[derive(Clone, Copy)]
pub(super) struct Rows<'r> {
    pub group: &'r RowGroupMetadata,
    /// Which of its rows, if not all.
    pub mask: Option<&'r Bitmap>,
}

impl ParquetFile {
    pub fn open(region: Region) -> PolarsResult<Self> {
        let metadata = read::read_metadata(&mut region.reader(None))?;
        Ok(Self { region, metadata })
    }

    pub fn columns(&self) -> PolarsResult<Vec<Column>> {
        Ok(columns::flatten(
            read::infer_schema(&self.metadata)?.into_iter_values(),
            &self.metadata,
        ))
    }

    /// The value of a key in the file's own metadata.
    pub fn value_of(&self, key: &str) -> Option<&str> {
        self.metadata
            .key_value_metadata()
            .iter()
            .flatten()
            .find(|pair| pair.key == key)?
            .value
            .as_deref()
    }

    pub fn statistics(&self, group: &RowGroupMetadata, column: &Column) -> Option<Statistics> {
        let mut chunks = group
            .columns_under_root_iter(&column.root.name)
            .filter(|_| column.path.is_empty())?;
        chunks.next()?.statistics(&self.metadata.footer_buf)?.ok()
    }

    pub fn texts(&self, rows: Rows, column: &Column) -> PolarsResult<Utf8ViewArray> {
        values::texts(&*self.decode(rows, column)?, column)
    }

    /// A column of whole numbers, or one of timestamps in nanoseconds. What is out of range is null.
    pub fn numbers(&self, rows: Rows, column: &Column) -> PolarsResult<PrimitiveArray<i64>> {
        let array = self.decode(rows, column)?;
        let not_numbers = || {
            PolarsError::ComputeError(format!("`{}` holds no whole numbers", column.name).into())
        };
        let numbers = downcast::<PrimitiveArray<i64>>(&*array).ok_or_else(not_numbers)?;
        Ok(match array.dtype() {
            ArrowDataType::Timestamp(unit, _) if values::nanos_in(*unit) > 1 => numbers
                .iter()
                .map(|count| count?.checked_mul(values::nanos_in(*unit)))
                .collect(),
            _ => numbers.clone(),
        })
    }

    fn decode(&self, rows: Rows, column: &Column) -> PolarsResult<Box<dyn Array>> {
        let mut pages = Vec::new();
        let mut types = Vec::new();
        for chunk in rows
            .group
            .columns_under_root_iter(&column.root.name)
            .into_iter()
            .flatten()
        {
            let range = chunk.byte_range();
            if range.end > self.region.length {
                return Err(io::Error::other("a column lies past the end of the file").into());
            }
            let mut bytes = vec![0; (range.end - range.start) as usize];
            self.region.read_exact_at(&mut bytes, range.start)?;
            let reader = PageReader::new(Cursor::new(bytes.into()), chunk, Vec::new(), usize::MAX);
            pages.push(BasicDecompressor::new(reader, Vec::new()));
            types.push(&chunk.descriptor().descriptor.primitive_type);
        }
        let filter = rows.mask.cloned().map(Filter::Mask);
        let (mut parts, _) =
            read::column_iter_to_arrays(pages, types, column.root.clone(), filter)?;
        let mut array = match parts.len() {
            0 => new_empty_array(column.root.dtype.clone()),
            1 => parts.remove(0),
            _ => concatenate(&parts.iter().map(|part| &**part).collect::<Vec<_>>())?,
        };
        for index in &column.path {
            let Some(members) = downcast::<StructArray>(&*array) else {
                break;
            };
            let member = &members.values()[*index];
            array = member.with_validity(combine_validities_and(
                members.validity(),
                member.validity(),
            ));
        }
        Ok(array)
    }
}
