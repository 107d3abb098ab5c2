//! Events as a folder of Parquet files, with a subfolder for each month, day or hour, as Hive has them.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;

use polars::prelude::{Column, DataFrame, DataType, TimeUnit, TimeZone};
use polars_io::parquet::write::BatchedWriter;
use walkdir::{DirEntry, WalkDir};

use super::file;
use crate::output::destination::Draft;
use crate::query::predicate::{KEY_COLUMN, TIME_COLUMN, match_key};
use crate::search::Batches;
use crate::trace::time::Zone;
use crate::trace::{Batch, Field, Tag, frame};
use crate::{Error, Result, threads};

/// Hive's name for a missing value, which here is that of events with no time.
const NO_TIME: &str = "__HIVE_DEFAULT_PARTITION__";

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

/// Events that belong in one subfolder.
struct RowGroup {
    subfolder: String,
    table: DataFrame,
}

impl Partition {
    const ALL: [Self; 3] = [Self::Month, Self::Day, Self::Hour];

    /// Writes events, in the timeline's order, as a folder. It may replace only one like itself.
    pub fn write(self, events: Batches, fields: &[Field], zone: Zone, folder: &Path) -> Result<()> {
        self.require_free_names(fields)?;
        require_replaceable(folder)?;
        let (draft, ()) = Draft::new(folder, |path| fs::create_dir(path))?;
        let mut writer = FolderWriter {
            draft: &draft.path,
            destination: folder,
            open: None,
            file_count: 0,
        };
        threads::map_in_order(
            file::row_groups(events, fields.len()),
            |batch| self.row_groups(&batch, fields, zone),
            |groups| writer.append(groups),
        )?;
        writer.close_file()?;
        draft.finish()
    }

    fn name(self) -> &'static str {
        match self {
            Self::Month => "month",
            Self::Day => "day",
            Self::Hour => "hour",
        }
    }

    fn subfolder(self, time: Option<i64>, zone: Zone) -> String {
        let Some(time) = time else {
            return format!("{}={NO_TIME}", self.name());
        };
        let length = match self {
            Self::Month => "2026-03".len(),
            Self::Day => "2026-03-04".len(),
            Self::Hour => "2026-03-04 10".len(),
        };
        let value = zone.format(time)[..length].replace(' ', "T");
        format!("{}={value}", self.name())
    }

    fn require_free_names(self, fields: &[Field]) -> Result<()> {
        let reserved = [self.name(), KEY_COLUMN, TIME_COLUMN];
        for field in fields {
            if reserved
                .iter()
                .any(|own| field.name.eq_ignore_ascii_case(own))
            {
                return Err(Error::request(format!(
                    "the events have a tag `{0}`, which a partition needs for itself; rename it with --map NAME={0}",
                    field.name
                )));
            }
        }
        Ok(())
    }

    /// Spark has no timestamp of nanoseconds, so `time` has microseconds here, and another column the exact value.
    fn row_groups(self, batch: &Batch, fields: &[Field], zone: Zone) -> Result<Vec<RowGroup>> {
        let mut keys = Vec::new();
        let mut times = Vec::new();
        batch.each(|event| {
            keys.push(match_key(event, zone));
            times.push(event.time);
        });
        let mut table = frame::of(batch, fields)?;
        if let Ok(time) = table.column(Tag::TIME.built_in_name()) {
            let microseconds = DataType::Datetime(TimeUnit::Microseconds, Some(TimeZone::UTC));
            table.with_column(time.cast(&microseconds)?)?;
        }
        table.with_column(Column::new(TIME_COLUMN.into(), &times))?;
        table.with_column(Column::new(KEY_COLUMN.into(), keys))?;

        let mut groups = Vec::new();
        let mut start = 0;
        while start < times.len() {
            let subfolder = self.subfolder(times[start], zone);
            let is_in_subfolder = |time: &Option<i64>| self.subfolder(*time, zone) == subfolder;
            let length = times[start..].partition_point(is_in_subfolder).max(1);
            groups.push(RowGroup {
                subfolder,
                table: table.slice(start as i64, length),
            });
            start += length;
        }
        Ok(groups)
    }
}

fn require_replaceable(folder: &Path) -> Result<()> {
    for entry in WalkDir::new(folder).into_iter().flatten() {
        if !is_part_of_result(&entry) {
            return Err(Error::in_file(
                entry.path().display(),
                "is in the way; name a folder that is new, empty, or an earlier result of --partition",
            ));
        }
    }
    Ok(())
}

fn is_part_of_result(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    match entry.depth() {
        0 => entry.path().is_dir(),
        1 => {
            let Some((key, _)) = name.split_once('=') else {
                return false;
            };
            let is_partition = Partition::ALL
                .iter()
                .any(|partition| partition.name() == key);
            is_partition && entry.file_type().is_dir()
        }
        _ => name.starts_with("events-") && name.ends_with(".parquet"),
    }
}

/// Writes row groups, and starts a new file whenever their subfolder changes.
struct FolderWriter<'p> {
    draft: &'p Path,
    /// The folder that errors name.
    destination: &'p Path,
    open: Option<OpenFile>,
    file_count: usize,
}

struct OpenFile {
    subfolder: String,
    writer: BatchedWriter<BufWriter<File>>,
}

impl FolderWriter<'_> {
    fn append(&mut self, groups: Vec<RowGroup>) -> Result<()> {
        for group in groups {
            if self
                .open
                .as_ref()
                .is_some_and(|open| open.subfolder != group.subfolder)
            {
                self.close_file()?;
            }
            let mut open = match self.open.take() {
                Some(open) => open,
                None => self.create_file(&group)?,
            };
            open.writer.write_batch(&group.table)?;
            self.open = Some(open);
        }
        Ok(())
    }

    fn create_file(&mut self, group: &RowGroup) -> Result<OpenFile> {
        let subfolder = self.draft.join(&group.subfolder);
        fs::create_dir_all(&subfolder).map_err(Error::io(self.destination))?;
        let path = subfolder.join(format!("events-{:05}.parquet", self.file_count));
        let created = File::create(path).map_err(Error::io(self.destination))?;
        self.file_count += 1;
        Ok(OpenFile {
            subfolder: group.subfolder.clone(),
            writer: file::start(created, group.table.schema())?,
        })
    }

    fn close_file(&mut self) -> Result<()> {
        match self.open.take() {
            Some(open) => file::finish(&open.writer),
            None => Ok(()),
        }
    }
}
