//! Everything in an overview as the rows of one table, for a program.

use super::contents::Overview;
use crate::cell::Cell;
use crate::query::Extent;

/// One row of the table. Only the row of a file fills every field.
#[derive(Default)]
struct Row<'a> {
    section: &'a str,
    name: &'a str,
    extent: Extent,
    skipped: Option<u64>,
    format: &'a str,
    fields: &'a str,
}

impl<'a> Row<'a> {
    fn of_count(section: &'a str, name: &'a str, events: u64) -> Self {
        Self {
            section,
            name,
            extent: Extent {
                events,
                times: None,
            },
            ..Self::default()
        }
    }

    fn into_cells(self) -> [Cell<'a>; 8] {
        let times = self.extent.times;
        [
            self.section.into(),
            self.name.into(),
            self.extent.events.into(),
            self.skipped.into(),
            Cell::time(times.map(|times| times.first)),
            Cell::time(times.map(|times| times.last)),
            self.format.into(),
            self.fields.into(),
        ]
    }
}

impl Overview {
    /// The columns of [`Overview::rows`].
    pub const COLUMNS: [&str; 8] = [
        "section", "name", "count", "skipped", "first", "last", "format", "fields",
    ];

    /// A row for each total, file, run, agent, action, level and tag.
    pub fn rows(&self) -> impl Iterator<Item = [Cell<'_>; 8]> {
        let summary = &self.summary;
        let all_events = Row {
            section: "total",
            name: "events",
            extent: summary.extent(),
            skipped: Some(self.skipped_lines()),
            ..Row::default()
        };
        let mut rows = vec![all_events, Row::of_count("total", "errors", summary.errors)];
        for file in &self.files {
            rows.push(Row {
                section: "file",
                name: &file.name,
                extent: file.extent,
                skipped: Some(file.skipped),
                format: &file.format,
                fields: &file.fields,
            });
        }
        let sections = [
            ("run", &summary.runs),
            ("agent", &summary.agents),
            ("action", &summary.kinds),
            ("level", &summary.levels),
        ];
        for (section, counts) in sections {
            for (values, count) in counts.sorted() {
                // These counts are by a single field, so each group has one value.
                let name = &values[0];
                rows.push(Row::of_count(section, name, count));
            }
        }
        for (name, count) in self.tag_counts() {
            rows.push(Row::of_count("tag", name, count));
        }
        rows.into_iter().map(Row::into_cells)
    }
}
