//! The summary of a trace, put into words and rows for `summary` and for the report.

use super::Cell;
use super::secrets::Secrets;
use crate::Result;
use crate::ingest::{Request, Trace};
use crate::query::{Counts, Extent, Summary};
use crate::trace::Event;
use crate::trace::text::{counted, listed, shorten};
use crate::trace::time::{Zone, spell_duration};

/// One input file.
pub struct FileLine {
    /// Its name.
    pub name: String,
    /// What it was taken to be, or why it was passed over.
    pub format: String,
    /// Which of its fields became which tags.
    pub fields: String,
    /// Its events.
    pub extent: Extent,
    /// How many of its lines could not be read.
    pub skipped: u64,
}

/// What is in a trace.
pub struct Overview {
    /// The counts.
    pub summary: Summary,
    /// The files.
    pub files: Vec<FileLine>,
    tag_names: crate::trace::TagNames,
}

impl Overview {
    /// The columns of [`Overview::rows`].
    pub const COLUMNS: [&str; 8] = [
        "section", "name", "count", "skipped", "first", "last", "format", "fields",
    ];

    /// Reads a trace. Every record is examined, whatever the filter.
    pub fn of(trace: &Trace) -> Result<Self> {
        Ok(Self::new(
            trace,
            trace.fold(&Self::request(), Summary::add, Summary::merge)?,
        ))
    }

    /// The same, with the secrets that the events hold.
    pub fn with_secrets(trace: &Trace) -> Result<(Self, Secrets)> {
        let add = |(summary, secrets): &mut (Summary, Secrets), event: &Event| {
            summary.add(event);
            secrets.add(event, |tag| trace.tag_name(tag));
        };
        let merge = |all: (Summary, Secrets), part: (Summary, Secrets)| {
            (all.0.merge(part.0), all.1.merge(part.1))
        };
        let (summary, secrets) = trace.fold(&Self::request(), add, merge)?;
        Ok((Self::new(trace, summary), secrets))
    }

    fn request() -> Request {
        Request::everything().with_kinds().thorough()
    }

    fn new(trace: &Trace, mut summary: Summary) -> Self {
        let tag_names = trace.tag_names();
        let mut files = Vec::new();
        for (index, (name, report)) in trace.files().iter().zip(trace.reports()).enumerate() {
            // An agent whose log is empty is one of the system's all the same.
            if let Some(agent) = &report.agent {
                summary.agents.add(&[agent], 0);
            }
            let renamed: Vec<String> = report
                .renamed
                .iter()
                .map(|(field, tag)| format!("{field} as {}", tag_names.name(*tag)))
                .collect();
            let format = match report.passed_over {
                Some(reason) => format!("passed over: {reason}"),
                None if report.producers.is_empty() => report.format,
                None => format!("{} ({})", report.format, listed(&report.producers, 2)),
            };
            files.push(FileLine {
                name: name.clone(),
                format,
                fields: renamed.join(", "),
                extent: summary.inputs.get(&index).copied().unwrap_or_default(),
                skipped: report.skipped.count,
            });
        }
        Self {
            summary,
            files,
            tag_names,
        }
    }

    fn tags(&self) -> Vec<(&str, u64)> {
        let mut tags: Vec<_> = self
            .summary
            .tags
            .iter()
            .map(|(tag, count)| (self.tag_names.name(*tag), *count))
            .filter(|(name, _)| !name.is_empty())
            .collect();
        tags.sort_by_key(|(name, count)| (std::cmp::Reverse(*count), *name));
        tags
    }

    /// The main facts for people, each with its name.
    pub fn facts(&self, zone: Zone) -> Vec<(&'static str, String)> {
        let (summary, extent) = (&self.summary, self.summary.extent());
        let top = |counts: &Counts, most: usize| {
            let groups = counts.sorted();
            let named = groups.iter().map(|(values, count)| {
                format!(
                    "{} ({count})",
                    if values[0].is_empty() {
                        "none".into()
                    } else {
                        shorten(&values[0], 48)
                    }
                )
            });
            (groups.len(), listed(named, most))
        };
        let with_total = |counts: &Counts, most| {
            Some(top(counts, most))
                .filter(|(total, _)| *total > 0)
                .map(|(total, names)| format!("{total}: {names}"))
        };
        let stretch =
            |(first, last): (i64, i64)| format!("{} to {}", zone.spell(first), zone.spell(last));
        let eras = summary.eras();
        let era = |(files, times): &(Vec<usize>, _)| {
            format!(
                "{}: {}",
                stretch(*times),
                listed(files.iter().map(|index| &self.files[*index].name), 3)
            )
        };
        let apart = (eras.len() > 1 && summary.runs.sorted().len() < 2).then(|| {
            format!(
                "the times of these files do not overlap; if they should, see --zone and --shift\n{}",
                eras.iter().take(6).map(era).collect::<Vec<_>>().join("\n")
            )
        });
        let facts = [
            (
                "events",
                Some(format!(
                    "{} in {}",
                    extent.events,
                    counted(summary.inputs.len(), "file")
                )),
            ),
            (
                "span",
                extent.times.map(|times| {
                    format!(
                        "{} ({})",
                        stretch(times),
                        spell_duration(times.1.saturating_sub(times.0))
                    )
                }),
            ),
            ("runs", with_total(&summary.runs, 4)),
            ("agents", with_total(&summary.agents, 8)),
            ("actions", with_total(&summary.kinds, 6)),
            ("levels", Some(top(&summary.levels, 10).1)),
            (
                "tags",
                Some(listed(self.tags().iter().map(|(name, _)| name), 24)),
            ),
            ("errors", Some(summary.errors.to_string())),
            (
                "skipped",
                Some(counted(
                    self.files.iter().map(|file| file.skipped).sum::<u64>(),
                    "line",
                )),
            ),
            ("apart", apart),
        ];
        facts
            .into_iter()
            .filter_map(|(name, text)| Some((name, text.filter(|text| !text.is_empty())?)))
            .collect()
    }

    /// Everything, as rows.
    pub fn rows(&self) -> Vec<Vec<Cell<'_>>> {
        fn row<'a>(
            section: &'a str,
            name: Cell<'a>,
            extent: Extent,
            skipped: Option<u64>,
        ) -> Vec<Cell<'a>> {
            let (first, last) = extent.times.unzip();
            vec![
                section.into(),
                name,
                extent.events.into(),
                skipped.into(),
                Cell::time(first),
                Cell::time(last),
                Cell::Missing,
                Cell::Missing,
            ]
        }
        let (summary, plain) = (&self.summary, |events| Extent {
            events,
            times: None,
        });
        let skipped = self.files.iter().map(|file| file.skipped).sum();
        let mut rows = vec![
            row("total", "events".into(), summary.extent(), Some(skipped)),
            row("total", "errors".into(), plain(summary.errors), None),
        ];
        for file in &self.files {
            rows.push(
                [
                    &row("file", (&file.name).into(), file.extent, Some(file.skipped))[..6],
                    &[(&file.format).into(), (&file.fields).into()],
                ]
                .concat(),
            );
        }
        for (section, counts) in [
            ("run", &summary.runs),
            ("agent", &summary.agents),
            ("action", &summary.kinds),
            ("level", &summary.levels),
        ] {
            rows.extend(
                counts
                    .sorted()
                    .into_iter()
                    .map(|(values, count)| row(section, (&*values[0]).into(), plain(count), None)),
            );
        }
        rows.extend(
            self.tags()
                .into_iter()
                .map(|(name, count)| row("tag", name.into(), plain(count), None)),
        );
        rows
    }
}
