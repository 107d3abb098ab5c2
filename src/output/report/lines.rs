//! An event as one line of a report, with a short way to find it in its file.

use crate::Result;
use crate::frame::{Frame, Row};
use crate::trace::time::format_duration;
use crate::trace::{Sighting, Tag};

/// Shortens the names of a trace's files by the folder that they all lie in.
pub(super) struct Sources {
    /// That folder, with its last `/`.
    pub folder: String,
}

impl Sources {
    pub fn of(files: &[String]) -> Self {
        let folder_of = |path: &str| path.rfind('/').map_or(0, |slash| slash + 1);
        let first = files.first().map_or("", String::as_str);
        let mut folder = &first[..folder_of(first)];
        for file in files {
            while !file.starts_with(folder) {
                folder = &folder[..folder_of(&folder[..folder.len() - 1])];
            }
        }
        Self {
            folder: folder.to_owned(),
        }
    }

    /// A file's name, or a text that starts with one.
    pub fn short<'t>(&self, source: &'t str) -> &'t str {
        source.strip_prefix(&self.folder).unwrap_or(source)
    }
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
            source: sources.short(&event.source()).to_owned(),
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
    use super::Sources;

    #[test]
    fn files_lose_the_folder_that_they_share() {
        let short = |files: &[&str]| {
            let files: Vec<String> = files.iter().map(|file| file.to_string()).collect();
            Sources::of(&files).short(&files[0]).to_owned()
        };
        assert_eq!(
            short(&["/var/log/web/a.log", "/var/log/worker/a.log"]),
            "web/a.log"
        );
        assert_eq!(short(&["/var/log/a.log"]), "a.log");
        assert_eq!(short(&["/var/a.log", "b.log"]), "/var/a.log");
    }
}
