//! Bundles keep `SELECT *` small on a trace with thousands of tags, of which each event has a few.
//!
//! A cell takes memory even if it is empty. But a statement can only pass on the columns that it does
//! not name, so a long stretch of those is one column of numbers while it runs. Equal numbers stand
//! for equal values, which keeps `DISTINCT` right. The answer has the columns again.

use hashbrown::HashMap;
use polars::prelude::{AnyValue, Column};

use super::typing::ColumnType;
use crate::trace::text::Interner;
use crate::trace::{AnnotationWriter, Batch, Field, Tag, TextList};

/// Some neighbouring columns, packed into one.
pub(super) struct Bundle {
    /// The name of the packed column. Its control characters keep a statement from naming it by accident.
    pub name: String,
    /// The columns that the bundle stands for.
    pub fields: Vec<Field>,
    types: Vec<ColumnType>,
    /// For each column's tag, the column's index in `fields`.
    place_of_tag: HashMap<Tag, usize>,
    /// The distinct sets of values that events have. Each is a packed [`TextList`] that alternates
    /// between a column's place and that column's value.
    contents: Interner,
}

impl Bundle {
    /// A bundle of some columns. `number` gives it a name that no other bundle of the table has.
    pub fn new(number: usize, fields: &[Field]) -> Self {
        let mut place_of_tag = HashMap::with_capacity(fields.len());
        for (place, field) in fields.iter().enumerate() {
            place_of_tag.insert(field.tag, place);
        }
        Self {
            name: format!("\u{1}bundle {number}\u{1}"),
            fields: fields.to_vec(),
            types: vec![ColumnType::Empty; fields.len()],
            place_of_tag,
            contents: Interner::default(),
        }
    }

    /// The bundle's column for some events.
    pub fn pack(&mut self, batch: &Batch) -> Column {
        let mut numbers = Vec::with_capacity(batch.len());
        let mut values = Vec::new();
        let mut content = AnnotationWriter::default();
        batch.each(|event| {
            values.clear();
            for (tag, value) in event.other_tags() {
                if let Some(place) = self.place_of_tag.get(tag) {
                    values.push((*place, *value));
                }
            }
            values.sort_by_key(|(place, _)| *place);
            values.dedup_by_key(|(place, _)| *place);
            content.clear();
            for &(place, value) in &values {
                self.types[place] = self.types[place].widened_for(value);
                content.text(itoa::Buffer::new().format(place));
                content.text(value);
            }
            numbers.push(self.contents.id(content.as_list().packed()));
        });
        Column::new(self.name.as_str().into(), numbers)
    }

    /// Expands one cell of the bundle's column, and appends the values that it stands for to `row`.
    pub fn unpack<'b>(&'b self, cell: &AnyValue, row: &mut Vec<AnyValue<'b>>) {
        let start = row.len();
        row.resize(start + self.fields.len(), AnyValue::Null);
        // An outer join leaves cells empty.
        let Some(number) = cell.extract::<u32>() else {
            return;
        };
        let mut texts = TextList::from_packed(self.contents.name(number)).texts();
        while let (Some(place), Some(value)) = (texts.next(), texts.next()) {
            let place: usize = place.parse().expect("`pack` wrote a number");
            row[start + place] = self.types[place].value(value);
        }
    }
}
