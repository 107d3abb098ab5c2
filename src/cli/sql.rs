//! `backtrail sql`: a SQL statement on the timeline.

use anyhow::Result;
use clap::Args;

use super::{NO_OTHER_INPUTS, Outcome, OutputFlags, TraceFlags};
use crate::output::sql::cells;
use crate::sql;

/// Run SQL on the events, as the table `events`
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail sql 'SELECT agent, count(*) AS n FROM events GROUP BY agent ORDER BY n DESC' logs/
  backtrail sql 'SELECT template, min(time) FROM events GROUP BY template' app.log -k 'level>=error'")]
pub struct Sql {
    /// The statement, in polars' SQL
    statement: String,
    #[command(flatten)]
    traces: TraceFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Sql {
    pub(super) fn run(&self) -> Result<Outcome> {
        let trace = self.traces.open()?;
        self.output.require_writable(&[&trace], NO_OTHER_INPUTS)?;
        let answer = sql::run(&self.statement, &trace)?;
        let names = answer.column_names();
        let columns: Vec<&str> = names.iter().map(String::as_str).collect();
        let rows = (0..answer.row_count()).map(|row| cells(answer.row(row)));
        self.output.rows(self.traces.reading.zone, &columns, rows)?;
        Ok(Outcome::of(answer.row_count() > 0))
    }
}
