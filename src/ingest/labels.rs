//! What counts as a failure: the events that match a target, or the runs that a file of labels names.

use std::path::Path;

use hashbrown::HashMap;

use super::{FieldMap, FormatName, Options, Request, RunBy, Trace};
use crate::query::Selector;
use crate::trace::Tag;
use crate::trace::text::{counted, listed};
use crate::{Error, Result};

/// What is known of how a run ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Label {
    /// Whether it failed.
    pub failed: bool,
    /// When, if that is known.
    pub failed_at: Option<i64>,
}

/// A table of `run,failed[,failed_at]`.
#[derive(Clone, Debug)]
pub struct Labels {
    file: String,
    by_run: HashMap<String, Label>,
}

impl Labels {
    /// Reads the table as any other, with the zone, time format and encoding of a trace.
    pub fn read(path: &Path, like: &Options) -> Result<Self> {
        let maps = vec![FieldMap {
            tag: Tag::TIME,
            tag_name: Tag::TIME.built_in_name().to_owned(),
            field: "failed_at".parse()?,
        }];
        let (zone, encoding, time_format) = (like.zone, like.encoding, like.time_format.clone());
        let options = Options {
            format: Some(FormatName::Csv),
            strict: true,
            run_by: RunBy::Source,
            maps,
            zone,
            encoding,
            time_format,
            ..Options::default()
        };
        let (file, verdict, mut by_run) = (
            path.display().to_string(),
            Tag::named("failed"),
            HashMap::new(),
        );
        for batch in
            Trace::open(&[path.into()], options)?.timeline(&Request::tags([Tag::RUN, verdict]))?
        {
            batch?.try_each(|row| {
                let wrong = |problem: String| Err(Error::at(&file, row.file_line, problem));
                let failed = match (row.get(Tag::RUN), &*row.get(verdict).to_lowercase()) {
                    ("", _) | (_, "") => {
                        return wrong(
                            "a label needs the columns `run` and `failed`, both filled".into(),
                        );
                    }
                    (_, "true" | "yes" | "y" | "t" | "1" | "1.0" | "failed" | "fail") => true,
                    (_, "false" | "no" | "n" | "f" | "0" | "0.0" | "passed" | "pass") => false,
                    (_, other) => {
                        return wrong(format!("`failed` is `{other}`; write true or false"));
                    }
                };
                match by_run.insert(
                    row.get(Tag::RUN).to_owned(),
                    Label {
                        failed,
                        failed_at: row.time.filter(|_| failed),
                    },
                ) {
                    Some(earlier) if earlier.failed != failed => wrong(format!(
                        "run `{}` has two labels that disagree",
                        row.get(Tag::RUN)
                    )),
                    _ => Ok(()),
                }
            })?;
        }
        Ok(Self { file, by_run })
    }

    /// The label of a run. One that is a file may be labelled without its ending.
    pub fn of(&self, run: &str) -> Option<Label> {
        let stems = run
            .match_indices('.')
            .map(|(at, _)| &run[..at])
            .rev()
            .take(2)
            .filter(|stem| run[stem.len() + 1..].starts_with(char::is_alphabetic));
        [run]
            .into_iter()
            .chain(stems)
            .find_map(|name| self.by_run.get(name))
            .copied()
    }
}

/// What counts as a failure.
#[derive(Clone, Debug)]
pub enum Failures {
    /// Each event that matches.
    Target(Selector),
    /// Each run that is labelled so.
    Labels(Labels),
}

impl Failures {
    /// The selector, unless labels override it.
    pub fn target(&self) -> Option<&Selector> {
        if let Self::Target(target) = self {
            Some(target)
        } else {
            None
        }
    }

    /// How a run ended, given the time of its first event that matches the target, if it has one.
    /// A run that the labels leave out has no label.
    pub fn label(&self, run: &str, first_match: Option<Option<i64>>) -> Option<Label> {
        match self {
            Self::Target(_) => Some(Label {
                failed: first_match.is_some(),
                failed_at: first_match.flatten(),
            }),
            Self::Labels(labels) => labels.of(run),
        }
    }

    /// Says what was used and how many runs failed by it. Labels that fit no run are an error.
    pub fn describe<'r>(
        &self,
        runs: impl Iterator<Item = (&'r str, Option<Label>)> + Clone,
    ) -> Result<String> {
        let count = |test: fn(Option<Label>) -> bool| {
            runs.clone().filter(|(_, label)| test(*label)).count()
        };
        let (known, unknown, failed) = (
            count(|label| label.is_some()),
            count(|label| label.is_none()),
            count(|label| label.is_some_and(|label| label.failed)),
        );
        let by = match self {
            Self::Target(target) => format!("the target `{target}`"),
            Self::Labels(labels) if known == 0 => {
                let mut labelled: Vec<&String> = labels.by_run.keys().collect();
                labelled.sort();
                let (labelled, found) =
                    (listed(labelled, 2), listed(runs.map(|(name, _)| name), 2));
                return Err(Error::in_file(
                    &labels.file,
                    format_args!(
                        "no label names a run: the labels are for {labelled}, and the runs are {found}; see --run-by"
                    ),
                ));
            }
            Self::Labels(labels) => format!("the labels in {}", labels.file),
        };
        let rest = if unknown > 0 {
            format!("; {} with no label left out", counted(unknown, "run"))
        } else {
            String::new()
        };
        Ok(format!(
            "{failed} of {} failed, by {by}{rest}",
            counted(known, "run")
        ))
    }
}
