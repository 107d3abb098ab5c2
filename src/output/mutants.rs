//! The results of `mutate`: how many mutants each operator made, how many were killed, and which
//! survived.

use std::io::{self, Write};

use clap::ValueEnum;

use super::{Appearance, Form, Rows};
use crate::cell::Cell;
use crate::check::mutate::{Operator, Score};

const SCORE_COLUMNS: [&str; 4] = ["operator", "made", "killed", "surviving"];
const SURVIVOR_COLUMNS: [&str; 6] = ["operator", "agent", "action", "change", "file", "file_line"];

/// How many survivors of each operator follow a table of scores. More would push it off the screen.
const SHOWN_SURVIVORS: usize = 5;

/// A row of counts for each operator. A table for people is followed by the first survivors.
pub fn write_scores(
    scores: &[Score],
    form: Form,
    appearance: Appearance,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut rows = Rows::new(out, form, appearance, &SCORE_COLUMNS);
    for score in scores {
        rows.push(&[
            operator_name(score.operator),
            Cell::from(score.made),
            Cell::from(score.killed()),
            Cell::from(score.survivors.len()),
        ])?;
    }
    rows.flush()?;

    let has_survivors = scores.iter().any(|score| !score.survivors.is_empty());
    if form == Form::Table && has_survivors {
        writeln!(out, "\nthe first survivors of each; --survivors lists all")?;
        write_first_survivors(scores, SHOWN_SURVIVORS, form, appearance, out)?;
    }
    Ok(())
}

/// A row for each mutant that survived.
pub fn write_survivors(
    scores: &[Score],
    form: Form,
    appearance: Appearance,
    out: &mut dyn Write,
) -> io::Result<()> {
    write_first_survivors(scores, usize::MAX, form, appearance, out)
}

fn write_first_survivors(
    scores: &[Score],
    limit: usize,
    form: Form,
    appearance: Appearance,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut rows = Rows::new(out, form, appearance, &SURVIVOR_COLUMNS);
    for score in scores {
        for survivor in score.survivors.iter().take(limit) {
            let event = &survivor.event;
            rows.push(&[
                operator_name(score.operator),
                Cell::from(&event.agent),
                Cell::from(&event.action),
                Cell::from(survivor.change.to_string()),
                Cell::from(&event.file),
                Cell::from(event.file_line),
            ])?;
        }
    }
    rows.flush()
}

/// An operator's name, as `--operator` takes it.
fn operator_name(operator: Operator) -> Cell<'static> {
    match operator.to_possible_value() {
        Some(value) => Cell::from(value.get_name().to_owned()),
        None => Cell::Missing,
    }
}
