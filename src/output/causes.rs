//! The result of `diagnose`: the answer in words for people, and each run's causes as rows for programs.

use std::io::{self, Write};

use anstyle::Style;

use super::form::{Appearance, Form};
use super::rows::Rows;
use crate::cell::Cell;
use crate::diagnose::{Cause, Confidence, Diagnosis, Onset, Step};
use crate::trace::text::{shorten, visible};
use crate::trace::time::Zone;

/// The columns of [`rows`].
pub const COLUMNS: [&str; 11] = [
    "run",
    "rank",
    "agent",
    "action",
    "time",
    "file",
    "file_line",
    "message",
    "reason",
    "confidence",
    "onset",
];

/// What is said where there is no cause.
pub const NOTHING_WRONG: &str = "Nothing is wrong that this trace shows.";

/// The last column, which has no name, marks the events with a special part in the chain.
const CHAIN_COLUMNS: [&str; 6] = ["time", "agent", "level", "event", "source", ""];

/// An event's description is cut to the widest column that a table aligns, so that the `source`
/// column after it stays straight.
const EVENT_WIDTH: usize = 64;

/// The causes of each incident, the likeliest first.
pub fn rows(diagnosis: &Diagnosis) -> impl Iterator<Item = [Cell<'_>; 11]> {
    diagnosis.incidents.iter().flat_map(|incident| {
        let ranks = 1..;
        let ranked = incident.causes.iter().zip(ranks);
        ranked.map(|(cause, rank)| row(&incident.run, rank, cause))
    })
}

fn row<'a>(run: &'a str, rank: usize, cause: &'a Cause) -> [Cell<'a>; 11] {
    let reason = &cause.reasons[0];
    let event = &reason.event;
    let has_line = event.file_line > 0;
    [
        run.into(),
        rank.into(),
        (&cause.agents[0]).into(),
        (&event.action).into(),
        Cell::time(event.time),
        (&event.file).into(),
        has_line.then_some(event.file_line).into(),
        (&event.message).into(),
        (&reason.text).into(),
        cause.confidence.to_string().into(),
        Cell::time(cause.onset),
    ]
}

/// What stands before a diagnosis's symptom.
pub fn symptom_label(diagnosis: &Diagnosis) -> &'static str {
    if diagnosis.is_certain {
        "Wrong"
    } else {
        "Perhaps wrong"
    }
}

/// When an incident began, for people.
pub fn since(onset: Onset, zone: Zone) -> String {
    let mut text = zone.format(onset.time);
    if !onset.is_known {
        text.push_str(" or earlier");
    }
    if let Some(end) = onset.end {
        text += &format!(", until {}", zone.format(end));
    }
    text
}

/// Describes a diagnosis for people, with some of its causes, which are numbered from 1.
pub fn describe(
    diagnosis: &Diagnosis,
    causes: &[Cause],
    appearance: Appearance,
    out: &mut dyn Write,
) -> io::Result<()> {
    if diagnosis.causes.is_empty() {
        return writeln!(out, "{NOTHING_WRONG}");
    }
    let bold = appearance.style(Style::new().bold());
    let label = symptom_label(diagnosis);
    writeln!(
        out,
        "{bold}{label}:{bold:#} {}.",
        visible(&diagnosis.symptom)
    )?;
    if let Some(onset) = diagnosis.onset {
        writeln!(
            out,
            "{bold}Since:{bold:#} {}",
            since(onset, appearance.zone)
        )?;
    }
    for (cause, rank) in causes.iter().zip(1..) {
        if rank > 1 {
            writeln!(out)?;
        }
        writeln!(
            out,
            "{bold}Cause {rank}: {}{bold:#}",
            visible(&cause.heading())
        )?;
        for reason in &cause.reasons {
            let source = reason.source();
            writeln!(out, "- {} ({})", visible(&reason.text), visible(&source))?;
        }
        let is_worth_a_chain =
            rank == 1 || cause.confidence > Confidence::Weak || !cause.runs.is_empty();
        if is_worth_a_chain && cause.chain.len() > 1 {
            writeln!(out)?;
            write_chain(&cause.chain, appearance, out)?;
        }
    }
    Ok(())
}

fn write_chain(chain: &[Step], appearance: Appearance, out: &mut dyn Write) -> io::Result<()> {
    let mut rows = Rows::new(out, Form::Table, appearance, &CHAIN_COLUMNS);
    for step in chain {
        let event = &step.event;
        let remark = if step.remark.is_empty() {
            Cell::Missing
        } else {
            format!("<- {}", step.remark).into()
        };
        rows.push(&[
            Cell::time(event.time),
            (&event.agent).into(),
            (&event.level).into(),
            shorten(&step.description(EVENT_WIDTH), EVENT_WIDTH).into(),
            event.source().into(),
            remark,
        ])?;
    }
    rows.flush()
}
