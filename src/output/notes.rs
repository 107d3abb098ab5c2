//! What reading a trace found that the user should know, with one note for each kind of thing.

use std::collections::BTreeMap;

use crate::ingest::{FileReport, Flaw, FlawedLines, RunBy, Trace};
use crate::trace::text::{counted, listed};

/// How many files that were passed over are named. The user may want to read them after all.
const MAX_PASSED_OVER_FILES: usize = 8;
/// How many files are named beside a remark that applies to many files.
const MAX_FILES_PER_REMARK: usize = 3;

struct File<'t> {
    name: &'t str,
    report: &'t FileReport,
}

/// The lines of all files that have one kind of flaw.
struct Flaws {
    count: u64,
    /// The file and line number of the first flawed line, and what is wrong with it.
    first: String,
}

/// Says what was passed over, skipped or assumed in a trace.
pub fn on_reading(trace: &Trace) -> Vec<String> {
    let reports = trace.reports();
    let mut files = Vec::new();
    for (name, report) in trace.files().iter().zip(&reports) {
        files.push(File { name, report });
    }
    notes_on_files(&files, &trace.options().run_by)
}

fn notes_on_files(files: &[File], run_by: &RunBy) -> Vec<String> {
    let problem_notes = [
        passed_over(files),
        skipped_lines(files),
        bad_times(files),
        bad_encoding(files),
    ];
    let mut notes: Vec<String> = problem_notes.into_iter().flatten().collect();
    notes.extend(remarks(files));
    if let Some(note) = events_in_no_run(files, run_by) {
        notes.push(note);
    }
    notes
}

fn passed_over(files: &[File]) -> Option<String> {
    let mut names = Vec::new();
    for file in files {
        if let Some(reason) = &file.report.passed_over {
            names.push(format!("{} ({reason})", file.name));
        }
    }
    if names.is_empty() {
        return None;
    }
    Some(format!(
        "passed over {}",
        listed(names, MAX_PASSED_OVER_FILES)
    ))
}

fn skipped_lines(files: &[File]) -> Option<String> {
    let Flaws { count, first } = flaws(files, |report| &report.skipped)?;
    let lines = counted(count, "line");
    Some(format!(
        "skipped {lines} that could not be read; the first is {first}"
    ))
}

fn bad_times(files: &[File]) -> Option<String> {
    let Flaws { count, first } = flaws(files, |report| &report.bad_times)?;
    let events = counted(count, "event");
    Some(format!(
        "gave {events} with a bad time that of the event before; the first is {first}"
    ))
}

fn flaws(files: &[File], flawed_in: fn(&FileReport) -> &FlawedLines) -> Option<Flaws> {
    let count = files.iter().map(|file| flawed_in(file.report).count).sum();
    for file in files {
        if let Some(Flaw { line, reason }) = &flawed_in(file.report).first {
            let first = format!("{}:{line}: {reason}", file.name);
            return Some(Flaws { count, first });
        }
    }
    None
}

fn bad_encoding(files: &[File]) -> Option<String> {
    for File { name, report } in files {
        if let Some(line) = report.not_utf8 {
            return Some(format!(
                "{name}:{line} has bytes that are not UTF-8; they show as \u{fffd} unless --encoding names the encoding"
            ));
        }
    }
    None
}

/// Each remark once, with the files that it is about.
fn remarks(files: &[File]) -> Vec<String> {
    const REMARK_ON_COPIES: &str = "its copies of the other files' events are not counted again";

    let mut names_by_remark: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for file in files {
        for remark in &file.report.remarks {
            names_by_remark.entry(remark).or_default().push(file.name);
        }
        if file.report.copies > 0 {
            let names = names_by_remark.entry(REMARK_ON_COPIES).or_default();
            names.push(file.name);
        }
    }
    names_by_remark
        .into_iter()
        .map(|(remark, names)| format!("{}: {remark}", listed(names, MAX_FILES_PER_REMARK)))
        .collect()
}

fn events_in_no_run(files: &[File], run_by: &RunBy) -> Option<String> {
    let RunBy::Field(field) = run_by else {
        return None;
    };
    let count: u64 = files
        .iter()
        .map(|file| file.report.events_without_run)
        .sum();
    if count == 0 {
        return None;
    }
    let events = counted(count, "event");
    Some(format!(
        "{events} with no `{}`, and so in no run",
        field.name
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_with_the_same_trouble_share_a_note() {
        let report = FileReport {
            skipped: FlawedLines {
                count: 2,
                first: Some(Flaw {
                    line: 7,
                    reason: "no time".into(),
                }),
            },
            remarks: vec!["the year is a guess".into()],
            ..FileReport::default()
        };
        let report = &report;
        let files = ["a.log", "b.log"].map(|name| File { name, report });
        assert_eq!(
            notes_on_files(&files, &RunBy::Dir),
            [
                "skipped 4 lines that could not be read; the first is a.log:7: no time",
                "a.log, b.log: the year is a guess"
            ]
        );
    }

    #[test]
    fn a_clean_file_needs_no_note() {
        let file = File {
            name: "a.log",
            report: &FileReport::default(),
        };
        assert!(notes_on_files(&[file], &RunBy::Dir).is_empty());
    }
}
