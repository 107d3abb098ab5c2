//! `backtrail summary`: what is in a trace, and what each file was taken to be.

use std::io::Write;

use anyhow::Result;
use clap::Args;

use super::{Outcome, Sink, Source};
use crate::output::overview::Overview;
use crate::output::{Cell, Form, Look, Rows};
use crate::trace::text::{shorten, visible};

/// Say what is in a trace: files, span, agents, actions, levels, errors
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail summary logs/
  backtrail summary runs/ --run-by dir --format csv")]
pub struct Summary {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    sink: Sink,
}

impl Summary {
    pub(super) fn run(&self) -> Result<Outcome> {
        let (trace, zone) = (self.source.open()?, self.source.reading.zone);
        self.sink.check(&[&trace], [])?;
        let overview = Overview::of(&trace)?;
        match self.sink.form() {
            Form::Table => self
                .sink
                .write(zone, |out, look| describe(&overview, look, out))?,
            _ => self.sink.rows(zone, &Overview::COLUMNS, overview.rows())?,
        }
        Ok(trace.found(overview.summary.extent().events))
    }
}

fn describe(overview: &Overview, look: Look, out: &mut dyn Write) -> Result<()> {
    const FILES: usize = 20;
    for (name, text) in overview.facts(look.zone) {
        writeln!(
            out,
            "{name:8} {}",
            visible(&text).replace("\\n", "\n         ")
        )?;
    }
    writeln!(out)?;
    let mut rows = Rows::new(
        out,
        Form::Table,
        look,
        &[
            "file", "format", "events", "skipped", "first", "last", "fields",
        ],
    );
    for file in overview.files.iter().take(FILES) {
        let (first, last) = file.extent.times.unzip();
        let cells = [
            file.name.as_str().into(),
            (&file.format).into(),
            file.extent.events.into(),
            file.skipped.into(),
            Cell::time(first),
            Cell::time(last),
            (&file.fields).into(),
        ];
        rows.push(&cells)?;
    }
    rows.flush()?;
    if overview.files.len() > FILES {
        writeln!(
            out,
            "and {} more; --format csv lists all",
            overview.files.len() - FILES
        )?;
    }
    if overview.summary.errors > 0 {
        writeln!(out, "\nthe first errors")?;
        let mut rows = Rows::new(
            out,
            Form::Table,
            look,
            &["time", "agent", "level", "source", "message"],
        );
        for error in overview.summary.first_errors() {
            rows.push(&[
                Cell::time(error.time),
                (&error.agent).into(),
                (&error.level).into(),
                error.source().into(),
                shorten(&error.gist(), 120).into(),
            ])?;
        }
        rows.flush()?;
    }
    Ok(())
}
