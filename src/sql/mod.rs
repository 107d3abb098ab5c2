//! SQL on the timeline, run by polars on a frame named `events`. This module uses `trace` and `ingest`.

mod bundle;
mod statement;
mod typing;

use polars::prelude::{AnyValue, DataFrame, IntoLazy};
use polars::sql::SQLContext;

use crate::ingest::{Request, Timeline, Trace};
use crate::trace::{Batch, Field, Tag, frame};
use crate::{Error, Result};
use bundle::Bundle;
use statement::Needs;

/// A stretch of fewer columns than this takes too little memory to be worth a [`Bundle`].
const LEAST_COLUMNS_OF_BUNDLE: usize = 16;
/// A table of at most this many columns gets no bundles, so `ORDER BY 20` means its twentieth column.
const MOST_PLAIN_COLUMNS: usize = 100;

/// The result of a statement.
pub struct Answer {
    table: DataFrame,
    bundles: Vec<Bundle>,
    /// For each column of the table, the index of its bundle if it is one.
    bundle_of_column: Vec<Option<usize>>,
}

/// Runs a statement on the events of a trace.
pub fn run(statement: &str, trace: &Trace) -> Result<Answer> {
    let needs = Needs::of(statement);
    let needs_all = needs.has_wildcard || needs.has_pattern;
    let request = if needs_all {
        Request::lossless()
    } else {
        Request::default()
    };
    let named_tags = needs.named.iter().flat_map(Field::tags);
    let timeline = trace.timeline(&request.with(named_tags))?;

    let mut fields = if needs_all {
        timeline.columns()
    } else {
        vec![Tag::TIME.into()]
    };
    for field in &needs.named {
        let exists = field.tag.is_standard()
            || field.pair().is_some()
            || timeline.tags().contains(&field.tag);
        let is_listed = |field: &Field| fields.iter().any(|listed| listed.name == field.name);
        if exists && !is_listed(field) {
            fields.push(field.clone());
        }
    }
    let mut bundles = Vec::new();
    let mut events = if fields.len() > MOST_PLAIN_COLUMNS && !needs.has_pattern {
        bundled_frame(timeline, &fields, &needs, &mut bundles)?
    } else {
        timeline.into_frame(&fields)?
    };
    typing::cast_numbers(&mut events)?;

    let mut context = SQLContext::new();
    context.register("events", events.lazy());
    let result = context.execute(statement).and_then(|plan| plan.collect());
    let table = result.map_err(|error| {
        let message = error.to_string();
        let first_paragraph = message.split("\n\n").next().unwrap_or("");
        Error::request(format!("SQL: {first_paragraph}"))
    })?;
    Ok(Answer::new(table, bundles))
}

/// The timeline as a frame in which each long stretch of columns that are not named is a bundle.
fn bundled_frame(
    timeline: Timeline,
    fields: &[Field],
    needs: &Needs,
    bundles: &mut Vec<Bundle>,
) -> Result<DataFrame> {
    let is_unnamed = |field: &Field| {
        !field.tag.is_standard() && !needs.named.iter().any(|named| named.tag == field.tag)
    };
    let mut plain_fields = Vec::new();
    let mut places_of_bundles = Vec::new();
    for stretch in fields.chunk_by(|a, b| is_unnamed(a) && is_unnamed(b)) {
        if stretch.len() < LEAST_COLUMNS_OF_BUNDLE {
            plain_fields.extend_from_slice(stretch);
        } else {
            places_of_bundles.push(plain_fields.len() + bundles.len());
            bundles.push(Bundle::new(bundles.len(), stretch));
        }
    }
    let mut frame_of = |batch: &Batch| -> Result<DataFrame> {
        let mut part = frame::of(batch, &plain_fields)?;
        for (bundle, place) in bundles.iter_mut().zip(&places_of_bundles) {
            part.insert_column(*place, bundle.pack(batch))?;
        }
        Ok(part)
    };
    let mut whole = frame_of(&Batch::default())?;
    for batch in timeline {
        let part = frame_of(&batch?)?;
        whole.vstack_mut_owned(part)?;
    }
    Ok(whole)
}

impl Answer {
    fn new(table: DataFrame, bundles: Vec<Bundle>) -> Self {
        let mut bundle_of_column = Vec::new();
        for column in table.columns() {
            let is_its_bundle = |bundle: &Bundle| column.name().contains(&bundle.name);
            bundle_of_column.push(bundles.iter().position(is_its_bundle));
        }
        Self {
            table,
            bundles,
            bundle_of_column,
        }
    }

    /// The names of the columns.
    pub fn column_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for (column, bundle) in self.table.columns().iter().zip(&self.bundle_of_column) {
            let Some(index) = bundle else {
                names.push(column.name().to_string());
                continue;
            };
            // A join adds a suffix to the column names of one side, and `replace` keeps that suffix.
            let bundle = &self.bundles[*index];
            for field in &bundle.fields {
                names.push(column.name().replace(&bundle.name, &field.name));
            }
        }
        names
    }

    /// How many rows there are.
    pub fn row_count(&self) -> usize {
        self.table.height()
    }

    /// The values of one row.
    pub fn row(&self, row: usize) -> Vec<AnyValue<'_>> {
        let mut values = Vec::new();
        for (column, bundle) in self.table.columns().iter().zip(&self.bundle_of_column) {
            let value = column.get(row).unwrap_or(AnyValue::Null);
            match bundle {
                Some(index) => self.bundles[*index].unpack(&value, &mut values),
                None => values.push(value),
            }
        }
        values
    }
}
