//! What reading found that the user should know: on stderr, one note for each kind of thing.

use std::collections::BTreeMap;

use super::console;
use crate::ingest::{FileReport, Flawed, RunBy, Trace};
use crate::trace::text::{counted, listed};

type Files<'t> = [(&'t String, &'t FileReport)];

/// Says what was passed over, skipped or assumed in a trace.
pub(super) fn on_reading(trace: &Trace) {
    let reports = trace.reports();
    let files: Vec<(&String, &FileReport)> = trace.files().iter().zip(&reports).collect();
    passed_over(&files);
    if let Some((count, first)) = flawed(&files, |report| &report.skipped) {
        console::note(format_args!(
            "skipped {} that could not be read; the first is {first}",
            counted(count, "line")
        ));
    }
    if let Some((count, first)) = flawed(&files, |report| &report.bad_times) {
        let events = counted(count, "event");
        console::note(format_args!(
            "gave {events} with a bad time that of the event before; the first is {first}"
        ));
    }
    if let Some((file, line)) = files
        .iter()
        .find_map(|(file, report)| Some((file, report.not_utf8?)))
    {
        console::note(format_args!(
            "{file}:{line} has bytes that are not UTF-8; they show as \u{fffd} unless --encoding names the encoding"
        ));
    }
    remarks(&files);
    let runless: u64 = reports.iter().map(|report| report.runless).sum();
    if let RunBy::Field(field) = &trace.options().run_by
        && runless > 0
    {
        console::note(format_args!(
            "{} with no `{}`, and so in no run",
            counted(runless, "event"),
            field.name
        ));
    }
}

fn passed_over(files: &Files) {
    let with_reason = |(file, report): &(&String, &FileReport)| {
        Some(format!("{file} ({})", report.passed_over.as_ref()?))
    };
    let passed: Vec<String> = files.iter().filter_map(with_reason).collect();
    if !passed.is_empty() {
        console::note(format_args!("passed over {}", listed(passed, 8)));
    }
}

/// How many lines of all files have some flaw, and the first one's place and reason.
fn flawed(files: &Files, lines_of: fn(&FileReport) -> &Flawed) -> Option<(u64, String)> {
    let (file, (line, reason)) = files
        .iter()
        .find_map(|(file, report)| Some((file, lines_of(report).first.as_ref()?)))?;
    let count = files.iter().map(|(_, report)| lines_of(report).count).sum();
    Some((count, format!("{file}:{line}: {reason}")))
}

fn remarks(files: &Files) {
    let mut files_by_remark: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
    for (file, report) in files {
        let copies = (report.copies > 0)
            .then_some("its copies of the other files' events are not counted again");
        for remark in report.remarks.iter().map(String::as_str).chain(copies) {
            files_by_remark.entry(remark).or_default().push(file);
        }
    }
    for (remark, files) in files_by_remark {
        console::note(format_args!("{}: {remark}", listed(files, 3)));
    }
}
