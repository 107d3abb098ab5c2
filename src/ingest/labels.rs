//! What counts as a failure: the events that match a target, or the runs that a file of labels names.
//! That file is a table, and is read like any trace.

use std::path::Path;

use hashbrown::HashMap;

use super::formats::FormatName;
use super::options::{FieldMap, Options};
use super::request::Request;
use super::trace::Trace;
use crate::query::Selector;
use crate::trace::text::{counted, listed};
use crate::trace::{Event, Tag};
use crate::{Error, Result};

/// How many endings a run's name may have beyond its label's, as in `run1.log.gz`.
const MAX_ENDINGS: usize = 2;
/// How many names an error gives, which is enough to show how two lists of them differ.
const EXAMPLE_NAMES: usize = 2;

/// What is known of how a run ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Label {
    /// Whether it failed.
    pub failed: bool,
    /// When the run failed, if that is known.
    pub failed_at: Option<i64>,
}

/// A table of `run,failed[,failed_at]`.
#[derive(Clone, Debug)]
pub struct Labels {
    file: String,
    by_run: HashMap<String, Label>,
}

impl Labels {
    /// Reads a CSV file of labels, with the same zone, time format and encoding as the trace.
    pub fn read(path: &Path, trace_options: &Options) -> Result<Self> {
        let failed_at_as_time = FieldMap {
            tag: Tag::TIME,
            tag_name: Tag::TIME.built_in_name().to_owned(),
            field: "failed_at".parse()?,
        };
        let options = Options {
            format: Some(FormatName::Csv),
            strict: true,
            maps: vec![failed_at_as_time],
            zone: trace_options.zone,
            encoding: trace_options.encoding,
            time_format: trace_options.time_format.clone(),
            ..Options::default()
        };
        let failed_column = Tag::named("failed");
        let table = Trace::open(&[path.into()], options)?;
        let rows = table.timeline(&Request::tags([Tag::RUN, failed_column]))?;
        let mut labels = Self {
            file: path.display().to_string(),
            by_run: HashMap::new(),
        };
        for batch in rows {
            batch?.try_each(|row| {
                let outcome = labels.add_row(row, failed_column);
                outcome.map_err(|problem| Error::at(&labels.file, row.file_line, problem))
            })?;
        }
        Ok(labels)
    }

    fn add_row(&mut self, row: &Event, failed_column: Tag) -> Result<(), String> {
        let run = row.get(Tag::RUN);
        let verdict = row.get(failed_column).to_lowercase();
        if run.is_empty() || verdict.is_empty() {
            return Err("a label needs the columns `run` and `failed`, both filled".into());
        }
        let failed = match verdict.as_str() {
            "true" | "yes" | "y" | "t" | "1" | "1.0" | "failed" | "fail" => true,
            "false" | "no" | "n" | "f" | "0" | "0.0" | "passed" | "pass" => false,
            other => return Err(format!("`failed` is `{other}`; write true or false")),
        };
        let failed_at = if failed { row.time } else { None };
        let earlier = self.by_run.insert(run.into(), Label { failed, failed_at });
        if earlier.is_some_and(|earlier| earlier.failed != failed) {
            return Err(format!("run `{run}` has two labels that disagree"));
        }
        Ok(())
    }

    /// The label of a run. A run that is named after a file may be labelled without the file's
    /// ending.
    pub fn of(&self, run: &str) -> Option<Label> {
        if let Some(label) = self.by_run.get(run) {
            return Some(*label);
        }
        let mut name = run;
        for _ in 0..MAX_ENDINGS {
            let (stem, ending) = name.rsplit_once('.')?;
            // The `2` of `v1.2` is part of the name.
            if ending.starts_with(char::is_alphabetic)
                && let Some(label) = self.by_run.get(stem)
            {
                return Some(*label);
            }
            name = stem;
        }
        None
    }

    fn no_label_fits_error<'r>(&self, runs: impl Iterator<Item = &'r str>) -> Error {
        let mut labelled: Vec<&String> = self.by_run.keys().collect();
        labelled.sort();
        let problem = format!(
            "no label names a run: the labels are for {}, and the runs are {}; see --run-by",
            listed(labelled, EXAMPLE_NAMES),
            listed(runs, EXAMPLE_NAMES),
        );
        Error::in_file(&self.file, problem)
    }
}

/// An event that matches the target.
#[derive(Clone, Copy, Debug)]
pub struct TargetMatch {
    /// Its time, if it has one.
    pub time: Option<i64>,
}

/// What counts as a failure.
#[derive(Clone, Debug)]
pub enum Failures {
    /// Each event that matches.
    Target(Selector),
    /// Each run that is labelled as failed.
    Labels(Labels),
}

impl Failures {
    /// The selector, unless labels override it.
    pub fn target(&self) -> Option<&Selector> {
        match self {
            Self::Target(target) => Some(target),
            Self::Labels(_) => None,
        }
    }

    /// How a run ended, given its first event that matches the target, if it has one.
    /// A run that the labels leave out has no label.
    pub fn label(&self, run: &str, first_match: Option<TargetMatch>) -> Option<Label> {
        match self {
            Self::Target(_) => Some(Label {
                failed: first_match.is_some(),
                failed_at: first_match.and_then(|event| event.time),
            }),
            Self::Labels(labels) => labels.of(run),
        }
    }

    /// Says how many runs failed, and by which target or labels. Labels that fit no run are an
    /// error.
    pub fn describe<'r>(
        &self,
        runs: impl Iterator<Item = (&'r str, Option<Label>)> + Clone,
    ) -> Result<String> {
        let mut failed = 0;
        let mut passed = 0;
        let mut unlabelled = 0;
        for (_, label) in runs.clone() {
            match label {
                Some(label) if label.failed => failed += 1,
                Some(_) => passed += 1,
                None => unlabelled += 1,
            }
        }
        let labelled: usize = failed + passed;
        let criterion = match self {
            Self::Target(target) => format!("the target `{target}`"),
            Self::Labels(labels) if labelled == 0 => {
                return Err(labels.no_label_fits_error(runs.map(|(name, _)| name)));
            }
            Self::Labels(labels) => format!("the labels in {}", labels.file),
        };
        let labelled = counted(labelled, "run");
        let mut description = format!("{failed} of {labelled} failed, by {criterion}");
        if unlabelled > 0 {
            let unlabelled = counted(unlabelled, "run");
            description.push_str(&format!("; {unlabelled} with no label left out"));
        }
        Ok(description)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_fits_a_file_with_up_to_two_endings() {
        let label = Label {
            failed: true,
            failed_at: None,
        };
        let labels = Labels {
            file: "labels.csv".into(),
            by_run: HashMap::from_iter([("v1".to_owned(), label)]),
        };
        for run in ["v1", "v1.log", "v1.log.gz", "v1.log.2"] {
            assert_eq!(labels.of(run), Some(label), "{run}");
        }
        for run in ["v1.2", "v1.2.log", "v1.a.log.gz"] {
            assert_eq!(labels.of(run), None, "{run}");
        }
    }
}
