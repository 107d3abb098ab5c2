//! Builds the frame's columns so that a missing value takes no memory. Most traces have no value at
//! all in several columns, and zeroed pages take no memory until they are written.

use polars_arrow::array::PrimitiveArray;
use polars_arrow::bitmap::MutableBitmap;
use polars_arrow::types::NativeType;

/// A column under construction.
#[derive(Default)]
pub(super) struct ColumnBuilder<T> {
    /// The values that were pushed, and zeros elsewhere. It has its full length from the start.
    values: Vec<T>,
    is_valid: MutableBitmap,
}

impl<T: NativeType> ColumnBuilder<T> {
    /// An empty column with room for this many rows. No more may be pushed.
    pub fn with_room(rows: usize) -> Self {
        Self {
            values: bytemuck::zeroed_vec(rows),
            is_valid: MutableBitmap::with_capacity(rows),
        }
    }

    #[inline]
    pub fn push(&mut self, value: Option<T>) {
        if let Some(value) = value {
            self.values[self.is_valid.len()] = value;
        }
        self.is_valid.push(value.is_some());
    }

    pub fn finish(mut self) -> PrimitiveArray<T> {
        self.values.truncate(self.is_valid.len());
        PrimitiveArray::from_vec(self.values).with_validity(Some(self.is_valid.freeze()))
    }
}

#[cfg(test)]
mod tests {
    use super::ColumnBuilder;

    #[test]
    fn a_zero_is_not_a_missing_value() {
        let mut column = ColumnBuilder::<u32>::with_room(5);
        column.push(Some(7));
        column.push(None);
        column.push(Some(0));
        let values: Vec<Option<u32>> = column.finish().into_iter().collect();
        assert_eq!(values, [Some(7), None, Some(0)]);
    }
}
