//! Events as a folder of Parquet files, with a subfolder for each month, day or hour, as Hive has them.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;

use polars_io::parquet::write::BatchedWriter;
use walkdir::{DirEntry, WalkDir};

use super::columns::{Columns, RowGroup};
use super::file;
use crate::output::destination::Draft;
use crate::query::predicate::{KEY_COLUMN, TIME_COLUMN};
use crate::search::Batches;
use crate::trace::time::Zone;
use crate::trace::{Batch, Field};
use crate::{Error, Result, threads};

/// Hive's name for a missing value. It names the subfolder of events with no time.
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
struct PlacedGroup {
    subfolder: String,
    group: RowGroup,
}

impl Partition {
    const ALL: [Self; 3] = [Self::Month, Self::Day, Self::Hour];

    /// Writes events, in the timeline's order, as a folder. An existing folder is replaced only if
    /// it is empty or is an earlier partitioned result.
    pub fn write(self, events: Batches, fields: &[Field], zone: Zone, folder: &Path) -> Result<()> {
        self.require_no_reserved_names(fields)?;
        require_replaceable(folder)?;
        let (draft, ()) = Draft::new(folder, |path| fs::create_dir(path))?;
        let columns = Columns::of_partition(fields, zone);
        let mut writer = FolderWriter {
            columns: &columns,
            draft: &draft.path,
            destination: folder,
            open_file: None,
            file_count: 0,
        };
        threads::map_in_order(
            events,
            |batch| self.row_groups(&batch, &columns, zone),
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
        let full_time = zone.format(time);
        let value = full_time[..length].replace(' ', "T");
        format!("{}={value}", self.name())
    }

    fn require_no_reserved_names(self, fields: &[Field]) -> Result<()> {
        let reserved = [self.name(), KEY_COLUMN, TIME_COLUMN];
        for field in fields {
            let is_reserved = reserved
                .iter()
                .any(|name| field.name.eq_ignore_ascii_case(name));
            if is_reserved {
                return Err(Error::request(format!(
                    "the events have a tag `{0}`, which a partition needs for itself; rename it with --map NAME={0}",
                    field.name
                )));
            }
        }
        Ok(())
    }

    fn row_groups(self, batch: &Batch, columns: &Columns, zone: Zone) -> Result<Vec<PlacedGroup>> {
        let mut times = Vec::new();
        batch.each(|event| times.push(event.time));
        let mut groups = Vec::new();
        let mut start = 0;
        while start < times.len() {
            let subfolder = self.subfolder(times[start], zone);
            let is_in_subfolder = |time: &Option<i64>| self.subfolder(*time, zone) == subfolder;
            // The events are in the order of time, so a binary search finds the subfolder's end.
            let event_count = times[start..].partition_point(is_in_subfolder).max(1);
            let end = start + event_count;
            let mut events = batch.empty_like();
            for row in start..end {
                events.copy(batch, row);
            }
            groups.push(PlacedGroup {
                subfolder,
                group: columns.prepare(events)?,
            });
            start = end;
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

/// Whether an entry could have been written by `--partition`.
fn is_part_of_result(entry: &DirEntry) -> bool {
    const FOLDER_DEPTH: usize = 0;
    const SUBFOLDER_DEPTH: usize = 1;

    let name = entry.file_name().to_string_lossy();
    match entry.depth() {
        FOLDER_DEPTH => entry.path().is_dir(),
        SUBFOLDER_DEPTH => {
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
    columns: &'p Columns,
    draft: &'p Path,
    /// The folder that errors name.
    destination: &'p Path,
    open_file: Option<OpenFile>,
    file_count: usize,
}

struct OpenFile {
    subfolder: String,
    writer: BatchedWriter<BufWriter<File>>,
}

impl FolderWriter<'_> {
    fn append(&mut self, groups: Vec<PlacedGroup>) -> Result<()> {
        for PlacedGroup { subfolder, group } in groups {
            if let Some(open) = &self.open_file
                && open.subfolder != subfolder
            {
                self.close_file()?;
            }
            let mut open = match self.open_file.take() {
                Some(open) => open,
                None => self.create_file(subfolder)?,
            };
            self.columns.write(group, &mut open.writer)?;
            self.open_file = Some(open);
        }
        Ok(())
    }

    fn create_file(&mut self, subfolder: String) -> Result<OpenFile> {
        let folder = self.draft.join(&subfolder);
        fs::create_dir_all(&folder).map_err(Error::io(self.destination))?;
        let path = folder.join(format!("events-{:05}.parquet", self.file_count));
        let created = File::create(path).map_err(Error::io(self.destination))?;
        self.file_count += 1;
        let schema = self.columns.schema()?;
        Ok(OpenFile {
            subfolder,
            writer: file::start(created, &schema)?,
        })
    }

    fn close_file(&mut self) -> Result<()> {
        if let Some(open) = self.open_file.take() {
            open.writer.finish()?;
        }
        Ok(())
    }
}
