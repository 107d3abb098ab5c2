//! A timeline as Parquet: one file, or a folder that is partitioned the way Hive does it.
//! `docs/formats.md` describes the columns, which later releases must go on reading.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use polars::error::PolarsError;
use polars::prelude::{Column, CompatLevel, DataFrame, DataType, SchemaExt, TimeUnit, TimeZone};
use polars_arrow::datatypes::{ArrowDataType, ArrowSchema};
use polars_parquet::parquet::page::CompressedPage;
use polars_parquet::read::fallible_streaming_iterator::convert;
use polars_parquet::write::{
    self, CompressionOptions, Compressor, DynIter, DynStreamingIterator, Encoding, FileWriter,
    KeyValue, StatisticsOptions, Version, WriteOptions,
};

use super::destination::Draft;
use super::events::Batches;
use crate::ingest::parquet::{VERSION, VERSION_KEY};
use crate::query::predicate::{KEY_COLUMN, TIME_COLUMN, match_key};
use crate::trace::time::Zone;
use crate::trace::{Batch, Field, Tag, frame};
use crate::{Error, Result, threads};

/// The events in a row group: enough to compress well, few enough to skip by time.
pub const GROUP_ROWS: usize = 1 << 17;

fn options() -> WriteOptions {
    WriteOptions {
        statistics: StatisticsOptions::default(),
        version: Version::V1,
        compression: CompressionOptions::Snappy,
        data_page_size: None,
    }
}

/// A row group that is ready to be written.
struct Group {
    schema: ArrowSchema,
    rows: usize,
    columns: Vec<Vec<CompressedPage>>,
}

impl Group {
    fn of(frame: &DataFrame) -> Result<Self> {
        let schema = frame.schema().to_arrow(CompatLevel::newest());
        let (types, mut columns) = (write::to_parquet_schema(&schema)?, Vec::new());
        for (column, kind) in frame
            .columns()
            .iter()
            .zip(types.fields())
            .filter(|_| frame.height() > 0)
        {
            let array = column
                .as_materialized_series()
                .rechunk()
                .to_arrow(0, CompatLevel::newest());
            let encoding = match array.dtype() {
                ArrowDataType::Utf8View
                    if ![
                        Tag::MESSAGE.built_in_name(),
                        Tag::BODY.built_in_name(),
                        Tag::ROUTING_KEY.built_in_name(),
                        KEY_COLUMN,
                    ]
                    .contains(&column.name().as_str()) =>
                {
                    Encoding::RleDictionary
                }
                _ => Encoding::Plain,
            };
            for pages in write::array_to_columns(array, kind.clone(), options(), &[encoding])? {
                let pages = pages.map(|page| {
                    page.map_err(|error| {
                        polars_parquet::read::ParquetError::FeatureNotSupported(error.to_string())
                    })
                });
                columns.push(
                    Compressor::new_from_vec(pages, options().compression, Vec::new())
                        .collect::<Result<_, _>>()
                        .map_err(PolarsError::from)?,
                );
            }
        }
        Ok(Self {
            schema,
            rows: frame.height(),
            columns,
        })
    }

    fn write<W: Write>(&self, file: &mut FileWriter<W>) -> Result<()> {
        let columns = self.columns.iter().map(|pages| {
            Ok(DynStreamingIterator::new(convert(
                pages.iter().map(Ok::<_, PolarsError>),
            )))
        });
        Ok(file.write(self.rows as u64, DynIter::new(columns))?)
    }
}

fn end<W: Write>(mut file: FileWriter<W>) -> Result<()> {
    file.end(Some(vec![KeyValue {
        key: VERSION_KEY.into(),
        value: Some(VERSION.to_string()),
    }]))?;
    Ok(file.into_inner().flush()?)
}

/// Writes events as one Parquet file.
pub(super) fn write(events: Batches, fields: &[Field], out: &mut (dyn Write + Send)) -> Result<()> {
    let schema = Group::of(&frame::of(&Batch::default(), fields)?)?.schema;
    let mut file = FileWriter::try_new(BufWriter::with_capacity(1 << 18, out), schema, options())?;
    threads::map_in_order(
        events,
        |batch| Group::of(&frame::of(&batch, fields)?),
        |group| group.write(&mut file),
    )?;
    end(file)
}

/// The stretch of time that one folder of a partitioned trace holds.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Partition {
    /// `month=2026-03`
    Month,
    /// `day=2026-03-04`
    Day,
    /// `hour=2026-03-04T10`
    Hour,
}

impl Partition {
    const NAMES: [&str; 3] = ["month", "day", "hour"];

    fn folder(self, time: Option<i64>, zone: Zone) -> String {
        let value = time.map_or("__HIVE_DEFAULT_PARTITION__".into(), |time| {
            zone.spell(time)[..[7, 10, 13][self as usize]].replace(' ', "T")
        });
        format!("{}={value}", Self::NAMES[self as usize])
    }

    /// A batch's row groups, each with its folder. Spark has no timestamp of nanoseconds, so `time`
    /// has microseconds here, and another column the exact value.
    fn groups(self, batch: &Batch, fields: &[Field], zone: Zone) -> Result<Vec<(String, Group)>> {
        let (mut whole, mut keys, mut times) = (frame::of(batch, fields)?, Vec::new(), Vec::new());
        batch.each(|event| {
            keys.push(match_key(event, zone));
            times.push(event.time);
        });
        if let Ok(time) = whole.column(Tag::TIME.built_in_name()) {
            whole.with_column(time.cast(&DataType::Datetime(
                TimeUnit::Microseconds,
                Some(TimeZone::UTC),
            ))?)?;
        }
        whole
            .with_column(Column::new(TIME_COLUMN.into(), &times))?
            .with_column(Column::new(KEY_COLUMN.into(), keys))?;
        let (mut groups, mut start) = (Vec::new(), 0);
        while start < times.len() {
            let folder = self.folder(times[start], zone);
            let length = times[start..]
                .partition_point(|time| self.folder(*time, zone) == folder)
                .max(1);
            groups.push((folder, Group::of(&whole.slice(start as i64, length))?));
            start += length;
        }
        Ok(groups)
    }

    /// Writes events, in the timeline's order, as a folder. It may replace only one like itself.
    pub fn write(self, events: Batches, fields: &[Field], zone: Zone, folder: &Path) -> Result<()> {
        let name = Self::NAMES[self as usize];
        if let Some(field) = fields.iter().find(|field| {
            [name, KEY_COLUMN, TIME_COLUMN]
                .iter()
                .any(|own| field.name.eq_ignore_ascii_case(own))
        }) {
            return Err(Error::request(format!(
                "the events have a tag `{0}`, which a partition needs for itself; rename it with --map NAME={0}",
                field.name
            )));
        }
        let is_part = |entry: &walkdir::DirEntry| match (
            entry.depth(),
            entry.file_name().to_string_lossy(),
        ) {
            (0, _) => entry.path().is_dir(),
            (1, own) => {
                entry.file_type().is_dir()
                    && own
                        .split_once('=')
                        .is_some_and(|(key, _)| Self::NAMES.contains(&key))
            }
            (_, own) => own.starts_with("events-") && own.ends_with(".parquet"),
        };
        if let Some(other) = walkdir::WalkDir::new(folder)
            .into_iter()
            .flatten()
            .find(|entry| !is_part(entry))
        {
            return Err(Error::in_file(
                other.path().display(),
                "is in the way; name a folder that is new, empty, or an earlier result of --partition",
            ));
        }
        let (draft, ()) = Draft::new(folder, |path| fs::create_dir(path))?;
        let (mut open, mut files) = (None::<(String, FileWriter<BufWriter<File>>)>, 0);
        let mut append = |(part, group): (String, Group)| {
            open.take_if(|(name, _)| *name != part)
                .map_or(Ok(()), |(_, file)| end(file))?;
            if open.is_none() {
                let path = draft.path.join(&part);
                let file = fs::create_dir_all(&path)
                    .and_then(|()| File::create(path.join(format!("events-{files:05}.parquet"))))
                    .map_err(Error::io(folder))?;
                (open, files) = (
                    Some((
                        part,
                        FileWriter::try_new(BufWriter::new(file), group.schema.clone(), options())?,
                    )),
                    files + 1,
                );
            }
            open.iter_mut().try_for_each(|(_, file)| group.write(file))
        };
        threads::map_in_order(
            events,
            |batch| self.groups(&batch, fields, zone),
            |groups| groups.into_iter().try_for_each(&mut append),
        )?;
        open.map_or(Ok(()), |(_, file)| end(file))?;
        draft.finish()
    }
}
