//! Reads a trace for its counts, and joins them with what reading found out about each file.

use std::cmp::Reverse;

use crate::Result;
use crate::frame::Frame;
use crate::ingest::{FileReport, Request, RunBy, Trace};
use crate::output::secrets::Secrets;
use crate::query::{Extent, Summary};
use crate::trace::text::listed;
use crate::trace::{Event, TagNames};

/// One input file.
pub struct FileLine {
    /// Its name.
    pub name: String,
    /// The format that was recognised, or why the file was passed over.
    pub format: String,
    /// Which of its fields became which tags.
    pub fields: String,
    /// How many events the file has, and their first and last times.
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
    tag_names: TagNames,
}

/// What one pass gathers for a report whose secrets are masked.
#[derive(Default)]
struct SummaryAndSecrets {
    summary: Summary,
    secrets: Secrets,
}

impl SummaryAndSecrets {
    fn merge(self, other: Self) -> Self {
        Self {
            summary: self.summary.merge(other.summary),
            secrets: self.secrets.merge(other.secrets),
        }
    }
}

impl Overview {
    /// Reads a trace. Every record is examined, whatever the filter.
    pub fn of(trace: &Trace) -> Result<Self> {
        let request = Request::everything().with_kinds().thorough();
        let summary = trace.fold(&request, Summary::add, Summary::merge)?;
        Ok(Self::new(trace, summary))
    }

    /// The overview of a trace that is loaded as a frame.
    pub fn of_frame(trace: &Trace, frame: &Frame) -> Result<Self> {
        let add = |summary: &mut Summary, row, event: &Event| {
            if !frame.is_baseline(row) {
                summary.add(event);
            }
        };
        Ok(Self::new(trace, frame.fold(add, Summary::merge)?))
    }

    /// The same, with the secrets of the trace and of its baselines.
    pub fn with_secrets(trace: &Trace, frame: &Frame) -> Result<(Self, Secrets)> {
        let add = |found: &mut SummaryAndSecrets, row, event: &Event| {
            if !frame.is_baseline(row) {
                found.summary.add(event);
            }
            found
                .secrets
                .add(event, |tag| frame.tag_name(tag).to_owned());
        };
        let mut found = frame.fold(add, SummaryAndSecrets::merge)?;
        // A frame lacks the events that are in no run, and one of those may be all that marks a secret.
        if matches!(trace.options().run_by, RunBy::Field(_)) {
            let add = |secrets: &mut Secrets, event: &Event| {
                secrets.add(event, |tag| trace.tag_name(tag))
            };
            found.secrets =
                found
                    .secrets
                    .merge(trace.fold(&Request::everything(), add, Secrets::merge)?);
        }
        Ok((Self::new(trace, found.summary), found.secrets))
    }

    fn new(trace: &Trace, mut summary: Summary) -> Self {
        let tag_names = trace.tag_names();
        let mut files = Vec::new();
        for (index, report) in trace.reports().iter().enumerate() {
            // An agent counts even if its log is empty.
            if let Some(agent) = &report.agent {
                let event_count = 0;
                summary.agents.add(&[agent], event_count);
            }
            files.push(FileLine {
                name: trace.files()[index].clone(),
                format: describe_format(report),
                fields: describe_fields(report, &tag_names),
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

    /// How many events the trace has.
    pub fn event_count(&self) -> u64 {
        self.summary.extent().events
    }

    /// Whether any event has a time.
    pub fn has_times(&self) -> bool {
        self.summary.extent().times.is_some()
    }

    /// Whether the events belong to more than one run.
    pub fn has_several_runs(&self) -> bool {
        self.summary.runs.sorted().len() > 1
    }

    /// How many lines of all files could not be read.
    pub(super) fn skipped_lines(&self) -> u64 {
        self.files.iter().map(|file| file.skipped).sum()
    }

    /// The name of each tag that is not standard, with how many events have it, the commonest first.
    pub(super) fn tag_counts(&self) -> Vec<(&str, u64)> {
        let mut counts = Vec::new();
        for (tag, count) in &self.summary.tags {
            let name = self.tag_names.name(*tag);
            if !name.is_empty() {
                counts.push((name, *count));
            }
        }
        counts.sort_by_key(|(name, count)| (Reverse(*count), *name));
        counts
    }
}

fn describe_format(report: &FileReport) -> String {
    /// A file may mix many programs' records, and this has to fit in a table's column.
    const MAX_PRODUCERS: usize = 2;

    if let Some(reason) = &report.passed_over {
        return format!("passed over: {reason}");
    }
    if report.producers.is_empty() {
        return report.format.clone();
    }
    let producers = listed(&report.producers, MAX_PRODUCERS);
    format!("{} ({producers})", report.format)
}

fn describe_fields(report: &FileReport, tag_names: &TagNames) -> String {
    let renamings: Vec<String> = report
        .renamed
        .iter()
        .map(|field| format!("{} as {}", field.name, tag_names.name(field.tag)))
        .collect();
    renamings.join(", ")
}
