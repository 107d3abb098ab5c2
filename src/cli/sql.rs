//! `backtrail sql`: a SQL statement on the timeline.

use anyhow::{Result, anyhow};
use clap::Args;
use polars::prelude::{AnyValue, TimeUnit};

use super::{Outcome, Sink, Source};
use crate::ingest::Request;
use crate::output::Cell;
use crate::query::sql;
use crate::trace::{Field, Tag};

/// Run SQL on the events, as the table `events`
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail sql 'SELECT agent, count(*) AS n FROM events GROUP BY agent ORDER BY n DESC' logs/
  backtrail sql 'SELECT template, min(time) FROM events GROUP BY template' app.log -k 'level>=error'")]
pub struct Sql {
    /// The statement, in polars' SQL
    statement: String,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    sink: Sink,
}

fn cell(value: AnyValue<'_>) -> Cell<'_> {
    let nanos_in = |unit| match unit {
        TimeUnit::Nanoseconds => 1,
        TimeUnit::Microseconds => 1000,
        TimeUnit::Milliseconds => 1_000_000,
    };
    match value {
        AnyValue::Null => Cell::Missing,
        AnyValue::Boolean(flag) => flag.into(),
        AnyValue::String(text) => text.into(),
        AnyValue::Datetime(count, unit, _) => Cell::Time(count.saturating_mul(nanos_in(unit))),
        AnyValue::Duration(count, unit) => {
            crate::trace::time::millis(count.saturating_mul(nanos_in(unit))).into()
        }
        _ if value.dtype().is_integer() => value
            .extract()
            .map_or_else(|| value.to_string().into(), Cell::Whole),
        _ if value.dtype().is_float() || value.dtype().is_decimal() => {
            value.extract::<f64>().into()
        }
        _ => value.str_value().into_owned().into(),
    }
}

impl Sql {
    pub(super) fn run(&self) -> Result<Outcome> {
        let trace = self.source.open()?;
        self.sink.check(&[&trace], [])?;
        let (named, has_star) = sql::fields_in(&self.statement);
        let timeline = trace.timeline(
            &if has_star {
                Request::lossless()
            } else {
                Request::default()
            }
            .with(named.iter().flat_map(Field::tags)),
        )?;
        let mut fields = if has_star {
            timeline.columns()
        } else {
            vec![Tag::TIME.into()]
        };
        let exists = |field: &Field| {
            field.tag.is_standard()
                || field.pair().is_some()
                || timeline.tags().contains(&field.tag)
        };
        let more: Vec<Field> = named
            .into_iter()
            .filter(|field| exists(field) && !fields.iter().any(|known| known.name == field.name))
            .collect();
        fields.extend(more);
        let result = sql::run(&self.statement, timeline.into_frame(&fields)?).map_err(|error| {
            anyhow!(
                "SQL: {}",
                error.to_string().split("\n\n").next().unwrap_or("")
            )
        })?;
        let columns: Vec<&str> = result
            .columns()
            .iter()
            .map(|column| column.name().as_str())
            .collect();
        let rows = (0..result.height()).map(|row| {
            result
                .columns()
                .iter()
                .map(|column| column.get(row).map_or(Cell::Missing, cell))
                .collect::<Vec<_>>()
        });
        self.sink.rows(self.source.reading.zone, &columns, rows)?;
        Ok(Outcome::of(result.height() > 0))
    }
}
