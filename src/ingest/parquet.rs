//! Parquet as a trace: ours, which keeps its source lines, or anybody's, read as a table would be.
//! Row groups that cannot match are skipped, and of the others only the rows that can are decoded.

use std::fs::File;
use std::io::{Cursor, Seek};
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bumpalo::Bump;
use polars::prelude::{DataType, NamedFrom, Series, TimeUnit};
use polars_arrow::array::{PrimitiveArray, StaticArray, Utf8ViewArray};
use polars_arrow::bitmap::Bitmap;
use polars_arrow::datatypes::{ArrowDataType, Field};
use polars_parquet::parquet::statistics::Statistics;
use polars_parquet::read::{self, BasicDecompressor, FileMetadata, Filter, PageReader, RowGroupMetadata};

use super::fields::{Binding, guess_time};
use super::outlet::Outlet;
use super::report::FileReport;
use super::request::Plan;
use super::stream::Stream;
use crate::query::Selector;
use crate::query::predicate::{KEY_COLUMN, TIME_COLUMN};
use crate::trace::time::Clock;
use crate::trace::{Event, Level, LevelSet, Tag};
use crate::{Error, Result};

/// The key, in a file's metadata, of the version of our format.
pub const VERSION_KEY: &str = "backtrail.format";
/// The version that is written. Every earlier one is read.
pub const VERSION: u32 = 1;

/// One Parquet file that is being read.
pub(super) struct RowGroups {
    index: usize,
    file: Arc<File>,
    metadata: FileMetadata,
    /// The columns that the binding knows, by its numbers.
    columns: Vec<Field>,
    binding: Binding,
    /// The column of times, if it holds them as numbers.
    time: Option<Field>,
    /// In our files, the columns `file`, `file_line` and `routing_key`.
    own: [Option<Field>; 3],
    next: AtomicUsize,
}

impl RowGroups {
    pub fn open(plan: &Plan, index: usize, mut stream: Stream) -> Result<Self> {
        let name = &plan.trace.names[index];
        let damaged = |error: polars::error::PolarsError| {
            Error::in_file(name, format_args!("not a whole Parquet file ({error})"))
        };
        let file = match stream.plain.take() {
            Some((file, _)) => file,
            None => {
                let save = |mut file: File| {
                    std::io::copy(&mut stream.take_from(0), &mut file).and_then(|_| file.rewind()).map(|()| file)
                };
                Arc::new(tempfile::tempfile().and_then(save).map_err(Error::io(name))?)
            }
        };
        let metadata = read::read_metadata(&mut &*file).map_err(damaged)?;
        let version = metadata
            .key_value_metadata()
            .iter()
            .flatten()
            .find(|pair| pair.key == VERSION_KEY)
            .and_then(|pair| pair.value.as_deref());
        if let Some(version) = version.filter(|version| !version.parse().is_ok_and(|version: u32| version <= VERSION)) {
            return Err(Error::in_file(
                name,
                format_args!("written in format {version} by a newer backtrail; this one reads up to {VERSION}"),
            ));
        }
        let mut columns: Vec<Field> = read::infer_schema(&metadata).map_err(damaged)?.into_iter_values().collect();
        let mut take = |wanted: &dyn Fn(&Field) -> bool| columns.iter().position(wanted).map(|at| columns.remove(at));
        let is_time = |field: &Field| matches!(field.dtype, ArrowDataType::Timestamp(..));
        let named_time = take(&|field| {
            is_time(field)
                && super::fields::claim(&field.name, &plan.trace.options.maps).is_some_and(|(tag, _)| tag == Tag::TIME)
        });
        let exact_time = take(&|field| version.is_some() && field.name == TIME_COLUMN);
        let [file_name, line, key, _] = [Tag::FILE.name(), Tag::FILE_LINE.name(), Tag::ROUTING_KEY.name(), KEY_COLUMN]
            .map(|own| take(&|field| version.is_some() && field.name == own));
        let mut time = exact_time.or(named_time);
        let has_text_time =
            guess_time(columns.iter().map(|field| (field.name.as_str(), "2000-01-01 00:00")), &plan.trace.options.maps)
                .is_none();
        if time.is_none() && !has_text_time {
            time = columns.iter().position(is_time).map(|at| columns.remove(at));
        }
        let names: Vec<&str> = columns.iter().map(|field| field.name.as_str()).collect();
        let mut binding = Binding::new(&names, &plan.trace.options.maps, plan)?;
        binding.level = binding.level.filter(|_| key.is_none());
        let own = [file_name.filter(|_| plan.wants(Tag::FILE)), line, key];
        Ok(Self { index, file, metadata, columns, binding, time, own, next: AtomicUsize::new(0) })
    }

    /// Reads one more row group, and gives what it showed; `None` once all have been taken.
    pub fn step(&self, plan: &Plan, sink: &mut dyn FnMut(&Event) -> Result<()>) -> Result<Option<FileReport>> {
        let number = self.next.fetch_add(1, Ordering::Relaxed);
        let Some(group) = self.metadata.row_groups.get(number).filter(|_| plan.sample.is_none() || number < 2) else {
            return Ok(None);
        };
        plan.trace.progress.done.fetch_add(group.compressed_size() as u64, Ordering::Relaxed);
        let first_row = self.metadata.row_groups[..number].iter().map(|group| group.num_rows() as u64).sum();
        let damaged = |error| match error {
            Error::Polars(_) | Error::Write(_) => {
                Error::in_file(&plan.trace.names[self.index], format_args!("the Parquet data is damaged ({error})"))
            }
            other => other,
        };
        match self.candidates(plan, group).map_err(damaged)? {
            Some(rows) if rows.set_bits() == 0 => Ok(Some(FileReport::default())),
            rows => self.read(plan, group, first_row, rows.as_ref(), sink).map_err(damaged).map(Some),
        }
    }

    fn decode(&self, group: &RowGroupMetadata, field: &Field, rows: Option<&Bitmap>) -> Result<Series> {
        let (mut pages, mut types) = (Vec::new(), Vec::new());
        for chunk in group.columns_under_root_iter(&field.name).into_iter().flatten() {
            let range = chunk.byte_range();
            if range.end > self.file.metadata()?.len() {
                return Err(std::io::Error::other("a column lies past the end of the file").into());
            }
            let mut bytes = vec![0; (range.end - range.start) as usize];
            self.file.read_exact_at(&mut bytes, range.start)?;
            pages.push(BasicDecompressor::new(
                PageReader::new(Cursor::new(bytes.into()), chunk, Vec::new(), usize::MAX),
                Vec::new(),
            ));
            types.push(&chunk.descriptor().descriptor.primitive_type);
        }
        let (arrays, _) = read::column_iter_to_arrays(pages, types, field.clone(), rows.cloned().map(Filter::Mask))?;
        Ok(Series::try_from((field, arrays))?.rechunk())
    }

    fn texts(&self, group: &RowGroupMetadata, field: &Field, rows: Option<&Bitmap>) -> Result<Utf8ViewArray> {
        let series = self.decode(group, field, rows)?;
        let texts = match series.dtype() {
            dtype if dtype.is_nested() => Series::new(
                field.name.clone(),
                series.iter().map(|value| (!value.is_null()).then(|| value.to_string())).collect::<Vec<_>>(),
            ),
            _ => series.cast(&DataType::String)?,
        };
        Ok(texts.str()?.rechunk().downcast_as_array().clone())
    }

    fn numbers(&self, group: &RowGroupMetadata, field: &Field, rows: Option<&Bitmap>) -> Result<PrimitiveArray<i64>> {
        let series = self.decode(group, field, rows)?;
        let scale = match series.dtype() {
            DataType::Datetime(TimeUnit::Milliseconds, _) => 1_000_000,
            DataType::Datetime(TimeUnit::Microseconds, _) => 1000,
            _ => 1,
        };
        let numbers = series.to_physical_repr().i64()?.rechunk().downcast_as_array().clone();
        Ok(if scale == 1 { numbers } else { numbers.iter().map(|number| number?.checked_mul(scale)).collect() })
    }

    fn statistics(&self, group: &RowGroupMetadata, field: &Field) -> Option<Statistics> {
        group.columns_under_root_iter(&field.name)?.next()?.statistics(&self.metadata.footer_buf)?.ok()
    }

    /// The rows of a group that can match, if not all can.
    fn candidates(&self, plan: &Plan, group: &RowGroupMetadata) -> Result<Option<Bitmap>> {
        let none = || Bitmap::new_zeroed(group.num_rows());
        let in_nanos = |field: &&Field| {
            matches!(
                field.dtype,
                ArrowDataType::Int64 | ArrowDataType::Timestamp(polars_arrow::datatypes::TimeUnit::Nanosecond, Some(_))
            )
        };
        if let Some(Statistics::Int64(times)) =
            self.time.as_ref().filter(in_nanos).and_then(|field| self.statistics(group, field))
        {
            let shift = plan.trace.inputs[self.index].shift;
            let is_early =
                times.max_value.zip(plan.filter.since).is_some_and(|(last, since)| last.saturating_add(shift) < since);
            if is_early
                || times
                    .min_value
                    .zip(plan.filter.until)
                    .is_some_and(|(first, until)| first.saturating_add(shift) >= until)
            {
                return Ok(Some(none()));
            }
        }
        if self.own[2].is_some() || self.binding.field_of(Tag::ROUTING_KEY).is_some() {
            return Ok(None);
        }
        let mut rows: Option<Bitmap> = None;
        for selectors in &plan.demands {
            let each: Option<Vec<Bitmap>> =
                selectors.iter().map(|selector| self.with_fixed_values(group, selector)).collect::<Result<_>>()?;
            let any = each.and_then(|each| each.into_iter().reduce(|a, b| &a | &b));
            rows = rows.into_iter().chain(any).reduce(|a, b| &a & &b);
        }
        if let Some(field) = self.binding.level.filter(|_| {
            plan.levels != LevelSet::ALL && rows.as_ref().is_none_or(|rows| rows.set_bits() > rows.len() / 64)
        }) {
            let levels = self.texts(group, &self.columns[field], None)?;
            let fitting = levels.iter().map(|level| plan.levels.contains(level.and_then(Level::parse))).collect();
            rows = rows.into_iter().chain([fitting]).reduce(|a, b| &a & &b);
        }
        Ok(rows)
    }

    /// The rows that have the value which a selector fixes, or no value, if it fixes any.
    fn with_fixed_values(&self, group: &RowGroupMetadata, selector: &Selector) -> Result<Option<Bitmap>> {
        let stored = selector
            .fixed_values()
            .into_iter()
            .filter(|(tag, _)| *tag != Tag::RUN)
            .filter_map(|(tag, value)| Some((&self.columns[self.binding.field_of(tag)?], value)));
        let fixed: Vec<(&Field, &str)> = stored.filter(|(field, _)| field.dtype == ArrowDataType::Utf8View).collect();
        for (field, value) in &fixed {
            if let Some(Statistics::Binary(range)) = self.statistics(group, field)
                && range.null_count == Some(0)
                && (range.min_value.is_some_and(|min| value.as_bytes() < &min[..])
                    || range.max_value.is_some_and(|max| value.as_bytes() > &max[..]))
            {
                return Ok(Some(Bitmap::new_zeroed(group.num_rows())));
            }
        }
        // The last is the most particular: an action says more than a type of agent.
        let Some((field, value)) = fixed.last() else { return Ok(None) };
        let texts = self.texts(group, field, None)?;
        let equal = polars_compute::comparisons::TotalEqKernel::tot_eq_kernel_broadcast(&texts, value);
        Ok(Some(
            polars_arrow::array::Array::validity(&texts).map_or_else(|| equal.clone(), |present| &equal | &!present),
        ))
    }

    fn read(
        &self,
        plan: &Plan,
        group: &RowGroupMetadata,
        first_row: u64,
        rows: Option<&Bitmap>,
        sink: &mut dyn FnMut(&Event) -> Result<()>,
    ) -> Result<FileReport> {
        let mut texts: Vec<Option<Utf8ViewArray>> = vec![None; self.columns.len()];
        for field in self.binding.fields() {
            if texts[field].is_none() {
                texts[field] = Some(self.texts(group, &self.columns[field], rows)?);
            }
        }
        let own_texts = |at: usize| self.own[at].as_ref().map(|field| self.texts(group, field, rows)).transpose();
        let numbers = |field: &Option<Field>| field.as_ref().map(|field| self.numbers(group, field, rows)).transpose();
        let (files, keys, lines, times) = (own_texts(0)?, own_texts(2)?, numbers(&self.own[1])?, numbers(&self.time)?);
        let is_wall = self.time.as_ref().is_some_and(|field| matches!(field.dtype, ArrowDataType::Timestamp(_, None)));
        let (arena, options) = (Bump::new(), &plan.trace.options);
        let mut clock = Clock::new(options.zone, options.time_format.clone());
        let mut out = Outlet::new(plan, self.index, &arena, &mut clock, sink);
        self.binding.report(&mut out);
        let all = Bitmap::new_with_value(true, group.num_rows());
        for (at, row) in rows.unwrap_or(&all).true_idx_iter().enumerate() {
            out.line = first_row + row as u64 + 1;
            out.order = Event::place(self.index, out.line);
            if !self.binding.fill(|field| texts[field].as_ref().and_then(|texts| texts.get(at)).unwrap_or(""), &mut out)
            {
                continue;
            }
            if let Some(time) = times.as_ref().and_then(|times| times.get(at)) {
                out.event.time = Some(if is_wall { out.clock.in_zone(time) } else { time });
            }
            if let Some(key) = keys.as_ref().and_then(|keys| keys.get(at)) {
                out.event.set(Tag::ROUTING_KEY, if key.is_empty() { Event::EMPTY_KEY } else { key });
            }
            out.event.file_line = lines.as_ref().and_then(|lines| lines.get(at)).map_or(out.line, |line| line as u64);
            out.emit_from(files.as_ref().and_then(|files| files.get(at)).unwrap_or(out.file()));
        }
        if out.clock.doubts.date_order().is_err() {
            out.fail(super::formats::DAY_OR_MONTH);
        }
        out.failure.map_or(Ok(out.report), Err)
    }
}
