//! The rows of a row group that can match, found from its statistics and from one or two columns.
//! A set of rows is a mask with a bit for each, and `None` stands for all of them.

use polars::error::PolarsResult;
use polars_arrow::array::Array;
use polars_arrow::bitmap::Bitmap;
use polars_arrow::datatypes::{ArrowDataType, TimeUnit};
use polars_compute::comparisons::TotalEqKernel;
use polars_parquet::parquet::statistics::Statistics;
use polars_parquet::read::RowGroupMetadata;

use super::columns::Column;
use super::file::Rows;
use super::table::Table;
use crate::ingest::request::Plan;
use crate::query::Selector;
use crate::trace::{Level, LevelSet, Tag};

/// Once fewer than one row in this many is left, decoding all the levels costs more than it saves.
const SPARSE_ROW_RATIO: usize = 64;

/// The rows of a group that can match, if not all can.
pub(super) fn rows_that_can_match(
    table: &Table,
    plan: &Plan,
    group: &RowGroupMetadata,
) -> PolarsResult<Option<Bitmap>> {
    let search = RowSearch { table, group };
    if search.is_outside_time_range(plan) {
        return Ok(Some(search.no_rows()));
    }
    // In these two cases a tag's column cannot rule a row out: the tag may come from the row's
    // routing key, or be an LLM agent's name that comes from another row.
    let has_keys = table.saved.routing_key.is_some() || table.binding.has_key();
    let has_llm_agents = plan.trace.llm_agents.known_in(table.index).is_some();
    if has_keys || has_llm_agents {
        return Ok(None);
    }
    let mut rows = None;
    for selectors in &plan.selector_lists {
        rows = intersection(rows, search.rows_for_any(selectors)?);
    }
    let few_rows_are_left = rows.as_ref().is_some_and(is_sparse);
    if plan.levels != LevelSet::ALL && !few_rows_are_left {
        rows = intersection(rows, search.rows_with_levels(plan.levels)?);
    }
    Ok(rows)
}

fn intersection(one: Option<Bitmap>, other: Option<Bitmap>) -> Option<Bitmap> {
    match (one, other) {
        (Some(one), Some(other)) => Some(&one & &other),
        (one, other) => one.or(other),
    }
}

fn is_sparse(rows: &Bitmap) -> bool {
    rows.set_bits() <= rows.len() / SPARSE_ROW_RATIO
}

/// One row group of a table.
struct RowSearch<'t> {
    table: &'t Table,
    group: &'t RowGroupMetadata,
}

/// A value that a selector demands of a column.
struct FixedValue<'v> {
    column: &'v Column,
    value: &'v str,
}

impl RowSearch<'_> {
    fn no_rows(&self) -> Bitmap {
        Bitmap::new_zeroed(self.group.num_rows())
    }

    /// Whether the statistics show that all times are before `--since` or after `--until`.
    fn is_outside_time_range(&self, plan: &Plan) -> bool {
        let Some(column) = self.table.time_column() else {
            return false;
        };
        let is_utc_nanos = matches!(
            column.dtype,
            ArrowDataType::Int64 | ArrowDataType::Timestamp(TimeUnit::Nanosecond, Some(_))
        );
        if !is_utc_nanos {
            return false;
        }
        let Some(Statistics::Int64(times)) = self.table.file.statistics(self.group, column) else {
            return false;
        };
        let shift = plan.trace.inputs[self.table.index].shift;
        let is_too_early = match (times.max_value, plan.filter.since) {
            (Some(last), Some(since)) => last.saturating_add(shift) < since,
            _ => false,
        };
        let is_too_late = match (times.min_value, plan.filter.until) {
            (Some(first), Some(until)) => first.saturating_add(shift) >= until,
            _ => false,
        };
        is_too_early || is_too_late
    }

    fn rows_with_levels(&self, levels: LevelSet) -> PolarsResult<Option<Bitmap>> {
        let level_field = self.table.binding.level;
        let Some(column) = level_field.and_then(|field| self.table.columns.get(field)) else {
            return Ok(None);
        };
        let names = self.table.file.texts(Rows::all(self.group), column)?;
        let is_wanted = |name: Option<&str>| levels.contains(name.and_then(Level::parse));
        Ok(Some(names.iter().map(is_wanted).collect()))
    }

    /// The rows that can match any of some selectors.
    fn rows_for_any(&self, selectors: &[Selector]) -> PolarsResult<Option<Bitmap>> {
        let mut masks = Vec::new();
        for selector in selectors {
            match self.rows_for(selector)? {
                Some(mask) => masks.push(mask),
                None => return Ok(None),
            }
        }
        Ok(masks.into_iter().reduce(|one, other| &one | &other))
    }

    /// The rows that have a value which a selector fixes, if it fixes any. A row with no value can
    /// match too, since its tag may come from elsewhere.
    fn rows_for(&self, selector: &Selector) -> PolarsResult<Option<Bitmap>> {
        let mut fixed_values = Vec::new();
        for (tag, value) in selector.fixed_values() {
            if let Some(column) = self.text_column_of(tag) {
                fixed_values.push(FixedValue { column, value });
            }
        }
        if fixed_values.iter().any(|fixed| self.no_row_has(fixed)) {
            return Ok(Some(self.no_rows()));
        }
        // Only one column is compared. The last fixed value tends to rule out the most rows, since
        // a key goes from the general to the particular: from a type of agent to an action.
        let Some(fixed) = fixed_values.last() else {
            return Ok(None);
        };
        let texts = self.table.file.texts(Rows::all(self.group), fixed.column)?;
        // Polars compares every row with the one value, and gives a bit for each.
        let is_equal = texts.tot_eq_kernel_broadcast(fixed.value);
        let Some(is_present) = Array::validity(&texts) else {
            return Ok(Some(is_equal));
        };
        let is_null = !is_present;
        Ok(Some(&is_equal | &is_null))
    }

    /// The column whose text is a tag's value. The run has none, since `--run-by` may replace it.
    fn text_column_of(&self, tag: Tag) -> Option<&Column> {
        if tag == Tag::RUN {
            return None;
        }
        let field = self.table.binding.field_of(tag)?;
        let column = self.table.columns.get(field)?;
        let is_text = column.dtype == ArrowDataType::Utf8View;
        if is_text { Some(column) } else { None }
    }

    /// Whether the statistics show that every row has another value.
    fn no_row_has(&self, fixed: &FixedValue) -> bool {
        let statistics = self.table.file.statistics(self.group, fixed.column);
        let Some(Statistics::Binary(range)) = statistics else {
            return false;
        };
        let value = fixed.value.as_bytes();
        let is_below = range.min_value.is_some_and(|min| value < min.as_slice());
        let is_above = range.max_value.is_some_and(|max| value > max.as_slice());
        range.null_count == Some(0) && (is_below || is_above)
    }
}
