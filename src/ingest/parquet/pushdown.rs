//! The rows of a row group that can match, found from its statistics and from one or two columns.

use polars::error::PolarsResult;
use polars_arrow::array::Array;
use polars_arrow::bitmap::Bitmap;
use polars_arrow::datatypes::{ArrowDataType, TimeUnit};
use polars_compute::comparisons::TotalEqKernel;
use polars_parquet::parquet::statistics::Statistics;
use polars_parquet::read::RowGroupMetadata;

use super::RowGroups;
use super::columns::Column;
use super::file::Rows;
use crate::ingest::request::Plan;
use crate::query::Selector;
use crate::trace::{Level, LevelSet, Tag};

/// Once fewer than one row in so many is left, decoding all the levels costs more than it saves.
const FEW_ROWS: usize = 64;

fn both(rows: Option<Bitmap>, others: Bitmap) -> Bitmap {
    rows.map_or_else(|| others.clone(), |rows| &rows & &others)
}

impl RowGroups {
    /// The rows of a group that can match, if not all can.
    pub(super) fn candidates(
        &self,
        plan: &Plan,
        group: &RowGroupMetadata,
    ) -> PolarsResult<Option<Bitmap>> {
        if self.is_out_of_range(plan, group) {
            return Ok(Some(Bitmap::new_zeroed(group.num_rows())));
        }
        // A routing key may give any tag, and an LLM agent's name stands in another row.
        let has_llm_agents = plan.trace.llm_agents.known_in(self.index).is_some();
        if self.own.routing_key.is_some() || self.binding.has_key() || has_llm_agents {
            return Ok(None);
        }
        let mut rows: Option<Bitmap> = None;
        for selectors in &plan.demands {
            let each = selectors
                .iter()
                .map(|selector| self.with_fixed_values(group, selector));
            let each: Option<Vec<Bitmap>> = each.collect::<PolarsResult<_>>()?;
            if let Some(any) = each.and_then(|each| each.into_iter().reduce(|a, b| &a | &b)) {
                rows = Some(both(rows, any));
            }
        }
        let are_many = rows
            .as_ref()
            .is_none_or(|rows| rows.set_bits() > rows.len() / FEW_ROWS);
        if let Some(column) = self.binding.level.and_then(|field| self.columns.get(field))
            && plan.levels != LevelSet::ALL
            && are_many
        {
            let levels = self.file.texts(Rows { group, mask: None }, column)?;
            let fitting = levels
                .iter()
                .map(|level| plan.levels.contains(level.and_then(Level::parse)));
            rows = Some(both(rows, fitting.collect()));
        }
        Ok(rows)
    }

    fn is_out_of_range(&self, plan: &Plan, group: &RowGroupMetadata) -> bool {
        let is_in_nanos = |column: &&Column| {
            matches!(
                column.dtype,
                ArrowDataType::Int64 | ArrowDataType::Timestamp(TimeUnit::Nanosecond, Some(_))
            )
        };
        let statistics = self
            .time_column()
            .filter(is_in_nanos)
            .and_then(|column| self.file.statistics(group, column));
        let Some(Statistics::Int64(times)) = statistics else {
            return false;
        };
        let shifted = |time: i64| time.saturating_add(plan.trace.inputs[self.index].shift);
        let is_early = times
            .max_value
            .zip(plan.filter.since)
            .is_some_and(|(last, since)| shifted(last) < since);
        let is_late = times
            .min_value
            .zip(plan.filter.until)
            .is_some_and(|(first, until)| shifted(first) >= until);
        is_early || is_late
    }

    /// The rows that have the value which a selector fixes, or no value, if it fixes any.
    fn with_fixed_values(
        &self,
        group: &RowGroupMetadata,
        selector: &Selector,
    ) -> PolarsResult<Option<Bitmap>> {
        let mut fixed: Vec<(&Column, &str)> = Vec::new();
        for (tag, value) in selector.fixed_values() {
            let column = self
                .binding
                .field_of(tag)
                .and_then(|field| self.columns.get(field));
            fixed.extend(
                column
                    .filter(|column| tag != Tag::RUN && column.dtype == ArrowDataType::Utf8View)
                    .zip(Some(value)),
            );
        }
        if fixed
            .iter()
            .any(|(column, value)| self.lacks(group, column, value))
        {
            return Ok(Some(Bitmap::new_zeroed(group.num_rows())));
        }
        // The last is the most particular: an action says more than a type of agent.
        let Some((column, value)) = fixed.last() else {
            return Ok(None);
        };
        let texts = self.file.texts(Rows { group, mask: None }, column)?;
        let equal = texts.tot_eq_kernel_broadcast(value);
        Ok(Some(Array::validity(&texts).map_or_else(
            || equal.clone(),
            |present| &equal | &!present,
        )))
    }

    /// Whether a group's statistics show that every row has another value.
    fn lacks(&self, group: &RowGroupMetadata, column: &Column, value: &str) -> bool {
        let Some(Statistics::Binary(range)) = self.file.statistics(group, column) else {
            return false;
        };
        let is_below = range
            .min_value
            .is_some_and(|least| value.as_bytes() < &least[..]);
        let is_above = range
            .max_value
            .is_some_and(|most| value.as_bytes() > &most[..]);
        range.null_count == Some(0) && (is_below || is_above)
    }
}
