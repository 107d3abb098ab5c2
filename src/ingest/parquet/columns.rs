//! The columns of a Parquet file, as fields of a table. The members of a struct get dotted names.

use polars_arrow::datatypes::{ArrowDataType, Field, TimeUnit};
use polars_parquet::parquet::schema::types::{
    PhysicalType, PrimitiveConvertedType, PrimitiveLogicalType,
};
use polars_parquet::read::FileMetadata;

/// One field of the table.
pub(super) struct Column {
    pub name: String,
    /// The file's own column that holds it.
    pub root: Field,
    /// Which member of which struct it is, from the root down.
    pub path: Vec<usize>,
    pub dtype: ArrowDataType,
    /// Whether its timestamps are instants though they name no zone, as Spark's and Impala's INT96 are.
    pub is_utc: bool,
    pub bytes: Bytes,
}

/// What a column's values of a fixed length stand for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bytes {
    Plain,
    Uuid,
    /// Months, days and milliseconds.
    Interval,
}

/// A type as the file stores it, without what a writer has added about how it held the values in memory.
fn stored(dtype: ArrowDataType) -> ArrowDataType {
    let inner = |field: Box<Field>| {
        Box::new(Field {
            dtype: stored(field.dtype),
            ..*field
        })
    };
    match dtype {
        ArrowDataType::Dictionary(_, values, _) => stored(*values),
        ArrowDataType::Extension(extension) => stored(extension.inner),
        ArrowDataType::Utf8 | ArrowDataType::LargeUtf8 => ArrowDataType::Utf8View,
        ArrowDataType::Binary | ArrowDataType::LargeBinary => ArrowDataType::BinaryView,
        ArrowDataType::List(item)
        | ArrowDataType::LargeList(item)
        | ArrowDataType::FixedSizeList(item, _) => ArrowDataType::LargeList(inner(item)),
        ArrowDataType::Map(entries, is_sorted) => ArrowDataType::Map(inner(entries), is_sorted),
        ArrowDataType::Struct(fields) => ArrowDataType::Struct(
            fields
                .into_iter()
                .map(|field| *inner(Box::new(field)))
                .collect(),
        ),
        ArrowDataType::Interval(_) => ArrowDataType::FixedSizeBinary(12),
        // Parquet has no time of day in seconds.
        ArrowDataType::Time32(_) => ArrowDataType::Time32(TimeUnit::Millisecond),
        other => other,
    }
}

/// The fields of a file with these columns.
pub(super) fn flatten(roots: impl Iterator<Item = Field>, metadata: &FileMetadata) -> Vec<Column> {
    let mut columns = Vec::new();
    for root in roots {
        let root = Field {
            dtype: stored(root.dtype),
            ..root
        };
        add(
            root.name.to_string(),
            &root.dtype,
            Vec::new(),
            &root,
            &mut columns,
        );
    }
    for leaf in metadata.schema().columns() {
        let name = leaf.path_in_schema.join(".");
        let holds_leaf = |column: &&mut Column| {
            name.strip_prefix(&column.name)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(".list."))
        };
        let Some(column) = columns.iter_mut().find(holds_leaf) else {
            continue;
        };
        let stored = &leaf.descriptor.primitive_type;
        column.is_utc |= stored.physical_type == PhysicalType::Int96;
        if stored.logical_type == Some(PrimitiveLogicalType::Uuid) {
            column.bytes = Bytes::Uuid;
        } else if stored.converted_type == Some(PrimitiveConvertedType::Interval) {
            column.bytes = Bytes::Interval;
        }
    }
    columns
}

fn add(
    name: String,
    dtype: &ArrowDataType,
    path: Vec<usize>,
    root: &Field,
    columns: &mut Vec<Column>,
) {
    let ArrowDataType::Struct(members) = dtype else {
        columns.push(Column {
            name,
            root: root.clone(),
            path,
            dtype: dtype.clone(),
            is_utc: false,
            bytes: Bytes::Plain,
        });
        return;
    };
    for (index, member) in members.iter().enumerate() {
        add(
            format!("{name}.{}", member.name),
            &member.dtype,
            [&path[..], &[index]].concat(),
            root,
            columns,
        );
    }
}

impl Column {
    pub fn is_timestamp(&self) -> bool {
        matches!(self.dtype, ArrowDataType::Timestamp(..))
    }

    /// Whether its timestamps are what some zone's clocks showed.
    pub fn is_wall_time(&self) -> bool {
        matches!(self.dtype, ArrowDataType::Timestamp(_, None)) && !self.is_utc
    }
}
