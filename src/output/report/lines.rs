//! An event as one line of a report, with a short way to find it in its file.

use crate::Result;
use crate::frame::{File, Frame, Row};
use crate::trace::time::format_duration;
use crate::trace::{Sighting, Tag};

/// Shortens the names of files by the folder that they all lie in.
pub(super) struct Sources {
    /// That of the trace, with its last `/`.
    pub folder: String,
    baseline_folder: Option<String>,
}

impl Sources {
    pub fn of(files: &[File]) -> Self {
        let names = |is_baseline| {
            files
                .iter()
                .filter(move |file| file.is_baseline == is_baseline)
                .map(|file| file.name.as_str())
        };
        let folder = shared_folder(names(false));
        let baseline_folder = shared_folder(names(true));
        Self {
            // A folder that holds the trace too does not tell the baseline's files.
            baseline_folder: names(false)
                .all(|name| !name.starts_with(&baseline_folder))
                .then_some(baseline_folder),
            folder,
        }
    }

    /// A file's name, or a text that starts with one.
    pub fn short(&self, source: &str) -> String {
        match self
            .baseline_folder
            .as_ref()
            .and_then(|folder| source.strip_prefix(folder))
        {
            Some(name) => format!("baseline: {name}"),
            None => source
                .strip_prefix(&self.folder)
                .unwrap_or(source)
                .to_owned(),
        }
    }
}

fn shared_folder<'n>(mut names: impl Iterator<Item = &'n str>) -> String {
    let folder_of = |path: &'n str| &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
    let mut folder = folder_of(names.next().unwrap_or(""));
    for name in names {
        while !name.starts_with(folder) {
            folder = folder_of(&folder[..folder.len() - 1]);
        }
    }
    folder.to_owned()
}

/// An event in a table.
pub(super) struct Line {
    pub row: Row,
    pub event: Sighting,
    /// How long it lasted, if it is a span; otherwise empty.
    pub duration: String,
    pub source: String,
}

impl Line {
    /// The line of an event that is not a frame's.
    pub fn of_sighting(event: &Sighting, sources: &Sources) -> Self {
        Self {
            row: Row::MAX,
            event: event.clone(),
            duration: String::new(),
            source: sources.short(&event.source()),
        }
    }

    /// The lines of some of a frame's events, in the order of their rows.
    pub fn of_rows(frame: &Frame, rows: &[Row], sources: &Sources) -> Result<Vec<Self>> {
        let mut lines = Vec::new();
        frame.each_event(rows, |row, event| {
            let mut line = Self::of_sighting(&Sighting::of(event), sources);
            line.row = row;
            line.duration = frame.duration(row).map(format_duration).unwrap_or_default();
            // An export has all its events on its first line, whose number then finds none of them.
            let ids = [
                ("span", Tag::SPAN_ID),
                ("trace", Tag::TRACE_ID),
                ("request", Tag::REQUEST_ID),
            ];
            let id = ids.into_iter().find(|(_, tag)| !event.get(*tag).is_empty());
            if let Some((noun, tag)) = id.filter(|_| event.file_line <= 1) {
                line.source = format!(
                    "{}, {noun} {}",
                    sources.short(&line.event.file),
                    event.get(tag)
                );
            }
            lines.push(line);
        })?;
        Ok(lines)
    }

    /// Its action, unless that is a template, which would only repeat its message.
    pub fn action(&self) -> &str {
        if self.event.is_templated {
            ""
        } else {
            &self.event.action
        }
    }
}

#[cfg(test)]
mod tests {
    use super::shared_folder;

    #[test]
    fn files_have_a_folder_that_they_share() {
        let folder = |names: &[&str]| shared_folder(names.iter().copied());
        assert_eq!(
            folder(&["/var/log/web/a.log", "/var/log/worker/a.log"]),
            "/var/log/"
        );
        assert_eq!(folder(&["/var/log/a.log"]), "/var/log/");
        assert_eq!(folder(&["/var/a.log", "b.log"]), "");
    }
}
