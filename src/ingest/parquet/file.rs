//! Decodes the columns of a Parquet file, a row group at a time. Polars does the decoding, and this
//! reads the bytes of just the columns that are asked for.

use std::io::{self, Cursor};

use polars::error::{PolarsError, PolarsResult};
use polars_arrow::array::{Array, PrimitiveArray, StructArray, Utf8ViewArray, new_empty_array};
use polars_arrow::bitmap::Bitmap;
use polars_arrow::compute::concatenate::concatenate;
use polars_arrow::compute::utils::combine_validities_and;
use polars_arrow::datatypes::{ArrowDataType, Field};
use polars_parquet::parquet::statistics::Statistics;
use polars_parquet::read::{
    self, BasicDecompressor, ColumnChunkMetadata, FileMetadata, Filter, PageReader,
    RowGroupMetadata,
};

use super::columns::{self, Column};
use super::values::{self, downcast};
use crate::ingest::containers::Region;

/// A file whose metadata has been read.
pub(super) struct ParquetFile {
    region: Region,
    metadata: FileMetadata,
}

/// Some rows of one row group.
#[derive(Clone, Copy)]
pub(super) struct Rows<'r> {
    pub group: &'r RowGroupMetadata,
    /// A bit for each row of the group, set if the row is included. `None` includes all rows.
    pub mask: Option<&'r Bitmap>,
}

impl<'r> Rows<'r> {
    pub fn all(group: &'r RowGroupMetadata) -> Self {
        Self { group, mask: None }
    }
}

impl ParquetFile {
    pub fn open(region: Region) -> PolarsResult<Self> {
        let progress = None;
        let metadata = read::read_metadata(&mut region.reader(progress))?;
        Ok(Self { region, metadata })
    }

    pub fn row_groups(&self) -> &[RowGroupMetadata] {
        &self.metadata.row_groups
    }

    pub fn columns(&self) -> PolarsResult<Vec<Column>> {
        let schema = read::infer_schema(&self.metadata)?;
        Ok(columns::flatten(schema.into_iter_values(), &self.metadata))
    }

    /// The value of a key in the file's own metadata.
    pub fn metadata_value(&self, key: &str) -> Option<&str> {
        let pairs = self.metadata.key_value_metadata().as_ref()?;
        let pair = pairs.iter().find(|pair| pair.key == key)?;
        pair.value.as_deref()
    }

    /// The statistics of a column that is not inside a struct, if the file has them.
    pub fn statistics(&self, group: &RowGroupMetadata, column: &Column) -> Option<Statistics> {
        if !column.member_path.is_empty() {
            return None;
        }
        let chunk = group.columns_under_root_iter(&column.root.name)?.next()?;
        chunk.statistics(&self.metadata.footer_buf)?.ok()
    }

    pub fn texts(&self, rows: Rows, column: &Column) -> PolarsResult<Utf8ViewArray> {
        let array = self.decode(rows, column)?;
        values::texts(array.as_ref(), column)
    }

    /// A column of whole numbers, or one of timestamps in nanoseconds. What is out of range is null.
    pub fn numbers(&self, rows: Rows, column: &Column) -> PolarsResult<PrimitiveArray<i64>> {
        let array = self.decode(rows, column)?;
        let Some(numbers) = downcast::<PrimitiveArray<i64>>(array.as_ref()) else {
            let problem = format!("`{}` holds no whole numbers", column.name);
            return Err(PolarsError::ComputeError(problem.into()));
        };
        let factor = match array.dtype() {
            ArrowDataType::Timestamp(unit, _) => values::nanos_in(*unit),
            _ => 1,
        };
        if factor == 1 {
            return Ok(numbers.clone());
        }
        let nanos = numbers
            .iter()
            .map(|count| count.and_then(|count| count.checked_mul(factor)));
        Ok(nanos.collect())
    }

    fn decode(&self, rows: Rows, column: &Column) -> PolarsResult<Box<dyn Array>> {
        let mut array = self.decode_root(rows, &column.root)?;
        for &index in &column.member_path {
            let Some(structs) = downcast::<StructArray>(array.as_ref()) else {
                break;
            };
            // A member is null wherever its struct is.
            let member = &structs.values()[index];
            let validity = combine_validities_and(structs.validity(), member.validity());
            array = member.with_validity(validity);
        }
        Ok(array)
    }

    /// Decodes one of the file's own columns, which is stored as a chunk for each of its leaves.
    fn decode_root(&self, rows: Rows, root: &Field) -> PolarsResult<Box<dyn Array>> {
        let mut pages = Vec::new();
        let mut types = Vec::new();
        if let Some(chunks) = rows.group.columns_under_root_iter(&root.name) {
            for chunk in chunks {
                pages.push(self.read_pages(chunk)?);
                types.push(&chunk.descriptor().descriptor.primitive_type);
            }
        }
        let filter = rows.mask.cloned().map(Filter::Mask);
        let (mut parts, _) = read::column_iter_to_arrays(pages, types, root.clone(), filter)?;
        match parts.len() {
            0 => Ok(new_empty_array(root.dtype.clone())),
            1 => Ok(parts.remove(0)),
            _ => {
                let parts: Vec<&dyn Array> = parts.iter().map(Box::as_ref).collect();
                concatenate(&parts)
            }
        }
    }

    fn read_pages(&self, chunk: &ColumnChunkMetadata) -> io::Result<BasicDecompressor> {
        let range = chunk.byte_range();
        if range.end > self.region.length {
            return Err(io::Error::other("a column lies past the end of the file"));
        }
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.region.read_exact_at(&mut bytes, range.start)?;
        let max_page_size = usize::MAX;
        let read_buffer = Vec::new();
        let reader = PageReader::new(Cursor::new(bytes.into()), chunk, read_buffer, max_page_size);
        let decompression_buffer = Vec::new();
        Ok(BasicDecompressor::new(reader, decompression_buffer))
    }
}
