//! The columns of a Parquet file, as fields of a table. The members of a struct get dotted names,
//! as those of a JSON object do.

use polars_arrow::datatypes::{ArrowDataType, Field, TimeUnit};
use polars_parquet::parquet::schema::types::{
    PhysicalType, PrimitiveConvertedType, PrimitiveLogicalType, PrimitiveType,
};
use polars_parquet::read::FileMetadata;

/// Parquet stores an interval as three numbers of four bytes.
const INTERVAL_BYTES: usize = 12;

/// One field of the table.
pub(super) struct Column {
    pub name: String,
    /// The top-level column of the file that holds this field.
    pub root: Field,
    /// The index of the member to take in each nested struct, from the root down to this field.
    pub member_path: Vec<usize>,
    pub dtype: ArrowDataType,
    /// Whether its timestamps are instants though they name no zone, as Spark's and Impala's INT96 are.
    pub is_utc: bool,
    pub binary_kind: BinaryKind,
}

/// What a column's binary values stand for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum BinaryKind {
    Plain,
    Uuid,
    /// Months, days and milliseconds.
    Interval,
}

impl Column {
    pub fn is_timestamp(&self) -> bool {
        matches!(self.dtype, ArrowDataType::Timestamp(..))
    }

    /// Whether its timestamps are local times, which need a zone to become instants.
    pub fn is_wall_time(&self) -> bool {
        matches!(self.dtype, ArrowDataType::Timestamp(_, None)) && !self.is_utc
    }

    /// Whether a leaf of the file's schema is this column, or is in its lists.
    fn holds_leaf(&self, leaf_name: &str) -> bool {
        match leaf_name.strip_prefix(&self.name) {
            Some(rest) => rest.is_empty() || rest.starts_with(".list."),
            None => false,
        }
    }

    /// Notes what the Parquet type of a leaf says and its Arrow type loses: INT96, UUID or
    /// interval.
    fn note_leaf_type(&mut self, leaf: &PrimitiveType) {
        if leaf.physical_type == PhysicalType::Int96 {
            self.is_utc = true;
        }
        if leaf.logical_type == Some(PrimitiveLogicalType::Uuid) {
            self.binary_kind = BinaryKind::Uuid;
        } else if leaf.converted_type == Some(PrimitiveConvertedType::Interval) {
            self.binary_kind = BinaryKind::Interval;
        }
    }
}

/// The fields of a file, given its top-level columns. Each member of a struct is a field.
pub(super) fn flatten(roots: impl Iterator<Item = Field>, metadata: &FileMetadata) -> Vec<Column> {
    let mut columns = Vec::new();
    for root in roots {
        let root = with_stored_type(root);
        let column = Column {
            name: root.name.to_string(),
            dtype: root.dtype.clone(),
            root,
            member_path: Vec::new(),
            is_utc: false,
            binary_kind: BinaryKind::Plain,
        };
        add_flattened(column, &mut columns);
    }
    for leaf in metadata.schema().columns() {
        let leaf_name = leaf.path_in_schema.join(".");
        if let Some(column) = columns
            .iter_mut()
            .find(|column| column.holds_leaf(&leaf_name))
        {
            column.note_leaf_type(&leaf.descriptor.primitive_type);
        }
    }
    columns
}

/// Adds a column or, if it is a struct, its members.
fn add_flattened(column: Column, columns: &mut Vec<Column>) {
    let ArrowDataType::Struct(members) = &column.dtype else {
        columns.push(column);
        return;
    };
    for (index, member) in members.iter().enumerate() {
        let mut member_path = column.member_path.clone();
        member_path.push(index);
        let member = Column {
            name: format!("{}.{}", column.name, member.name),
            root: column.root.clone(),
            member_path,
            dtype: member.dtype.clone(),
            ..column
        };
        add_flattened(member, columns);
    }
}

fn with_stored_type(field: Field) -> Field {
    Field {
        dtype: stored_type(field.dtype),
        ..field
    }
}

/// A type as the file stores it, without what a writer has added about how it held the values in memory.
fn stored_type(dtype: ArrowDataType) -> ArrowDataType {
    use ArrowDataType as Type;
    match dtype {
        Type::Dictionary(_, values, _) => stored_type(*values),
        Type::Extension(extension) => stored_type(extension.inner),
        Type::Utf8 | Type::LargeUtf8 => Type::Utf8View,
        Type::Binary | Type::LargeBinary => Type::BinaryView,
        Type::List(item) | Type::LargeList(item) | Type::FixedSizeList(item, _) => {
            Type::LargeList(Box::new(with_stored_type(*item)))
        }
        Type::Map(entries, is_sorted) => Type::Map(Box::new(with_stored_type(*entries)), is_sorted),
        Type::Struct(members) => Type::Struct(members.into_iter().map(with_stored_type).collect()),
        Type::Interval(_) => Type::FixedSizeBinary(INTERVAL_BYTES),
        // Parquet has no time of day in seconds.
        Type::Time32(_) => Type::Time32(TimeUnit::Millisecond),
        other => other,
    }
}
