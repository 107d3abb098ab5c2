//! The result of `diagnose`: each cause with its chain of events for people, and each run's
//! suspects as rows for programs.

use std::io::{self, Write};

use anstyle::Style;

use super::form::{Appearance, Form};
use super::rows::Rows;
use crate::cell::Cell;
use crate::diagnose::{Cause, Diagnosis, History, Step, Suspect};
use crate::trace::text::{shorten, visible};

/// The columns of [`suspect_rows`].
pub const SUSPECT_COLUMNS: [&str; 9] = [
    "run",
    "rank",
    "agent",
    "action",
    "time",
    "file",
    "file_line",
    "message",
    "reason",
];

/// The last column, which has no name, marks the events with a special part in the chain.
const CHAIN_COLUMNS: [&str; 6] = ["time", "agent", "level", "event", "source", ""];

/// An event's description is cut to the widest column that a table aligns, so that the `source`
/// column after it stays straight.
const EVENT_WIDTH: usize = 64;

/// The suspects of each failed run, the likeliest first.
pub fn suspect_rows(diagnosis: &Diagnosis) -> impl Iterator<Item = [Cell<'_>; 9]> {
    diagnosis.runs.iter().flat_map(|(run, suspects)| {
        let ranks = 1..;
        let ranked = suspects.iter().zip(ranks);
        ranked.map(|(suspect, rank)| suspect_row(run, rank, suspect))
    })
}

fn suspect_row<'a>(run: &'a str, rank: usize, suspect: &'a Suspect) -> [Cell<'a>; 9] {
    let event = &suspect.event;
    [
        run.into(),
        rank.into(),
        (&event.agent).into(),
        (&event.action).into(),
        Cell::time(event.time),
        (&event.file).into(),
        event.file_line.into(),
        (&event.message).into(),
        (&suspect.reason).into(),
    ]
}

/// Describes causes for people, numbered from 1.
pub fn describe(
    causes: &[Cause],
    history: &History,
    appearance: Appearance,
    out: &mut dyn Write,
) -> io::Result<()> {
    let bold = appearance.style(Style::new().bold());
    for (cause, rank) in causes.iter().zip(1..) {
        if rank > 1 {
            writeln!(out)?;
        }
        let heading = cause.heading(history);
        writeln!(out, "{bold}Cause {rank}: {}{bold:#}", visible(&heading))?;
        writeln!(out, "{}.\n", visible(&cause.suspect.reason))?;
        write_chain(&cause.chain, appearance, out)?;
        write_other_suspects(&cause.others, out)?;
    }
    Ok(())
}

fn write_chain(chain: &[Step], appearance: Appearance, out: &mut dyn Write) -> io::Result<()> {
    let mut rows = Rows::new(out, Form::Table, appearance, &CHAIN_COLUMNS);
    for step in chain {
        let event = &step.event;
        let role = if step.role.is_empty() {
            Cell::Missing
        } else {
            format!("<- {}", step.role).into()
        };
        rows.push(&[
            Cell::time(event.time),
            (&event.agent).into(),
            (&event.level).into(),
            shorten(&event.description(), EVENT_WIDTH).into(),
            event.source().into(),
            role,
        ])?;
    }
    rows.flush()
}

fn write_other_suspects(suspects: &[Suspect], out: &mut dyn Write) -> io::Result<()> {
    if !suspects.is_empty() {
        writeln!(out)?;
    }
    for suspect in suspects {
        let reason = visible(&suspect.reason);
        let source = suspect.event.source();
        writeln!(out, "Less likely: {reason} ({}).", visible(&source))?;
    }
    Ok(())
}
