//! `backtrail plot value`: any number over time, or the rows of an SQL query.

use anyhow::{Result, bail, ensure};
use clap::Args;

use super::canvas::{BaselineFlag, Canvas};
use super::time_flags::TimeFlags;
use crate::cell::Cell;
use crate::cli::{OpenTrace, Outcome, console};
use crate::output::sql::cells;
use crate::plot::value::{self, Quantity};
use crate::plot::{Compared, Settings, Table, query_rows};
use crate::series::{Amounts, Grouping, Readings, Statistic, Unit};
use crate::sql;
use crate::trace::text::counted;
use crate::trace::{Field, Tag};

/// A query with more rows than this should sum them up itself.
const MOST_ROWS: usize = 1_000_000;
/// Without `--by`, each agent has a line of its own, if there are no more agents than this.
const MOST_AGENTS: usize = 100;

#[derive(Args, Debug)]
pub(super) struct ValueFlags {
    /// A field, msg.NAME, a metric, the word before a number in messages, or a SELECT statement
    #[arg(value_name = "TAG")]
    what: String,
    /// A line for each value of some tags [default: agent, unless --stat or --every is given]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    by: Vec<Field>,
    /// The figure of each slot: mean, min, max, sum, or a percentile such as p99 [default: mean]
    #[arg(long, value_name = "STAT")]
    stat: Option<Statistic>,
    /// Give the values a logarithmic scale
    #[arg(long)]
    log: bool,
    #[command(flatten)]
    time: TimeFlags,
    #[command(flatten)]
    baseline: BaselineFlag,
    #[command(flatten)]
    canvas: Canvas,
}

impl ValueFlags {
    pub fn draw(&self) -> Result<Outcome> {
        let traces = self.canvas.open_with(&self.baseline)?;
        let first_word = self.what.trim_start().split_once(char::is_whitespace);
        let first_word = first_word.map_or(String::new(), |(word, _)| word.to_lowercase());
        if ["select", "with"].contains(&first_word.as_str()) {
            self.draw_query(&traces)
        } else {
            self.draw_number(&traces, &Field::parse(&self.what)?)
        }
    }

    fn draw_number(&self, traces: &Compared<OpenTrace>, field: &Field) -> Result<Outcome> {
        let mut by = self.time.fields(&self.by);
        let is_summed_up = self.stat.is_some() || self.time.every.is_some();
        let is_by_agent_if_apt = by.is_empty() && !is_summed_up;
        if is_by_agent_if_apt {
            by.push(Tag::AGENT.into());
        }
        let grouping = Grouping::by(&by);
        traces
            .current
            .require_fields("--by", grouping.required_fields())?;

        let mut units = Vec::new();
        let readings = self.time.read(traces, |trace| {
            let amounts = Amounts::of_trace(trace, field, &grouping)?;
            if amounts.in_other_units > 0 {
                let values = counted(amounts.in_other_units, "value");
                console::note(format_args!(
                    "{values} of `{}` in another unit than most are left out",
                    field.name
                ));
            }
            units.push(amounts.unit);
            Ok(amounts.readings)
        })?;
        let Some(mut readings) = readings else {
            return explain_no_number(&traces.current, field);
        };
        if is_by_agent_if_apt && !suits_lines_by_agent(&readings) {
            readings.current.ungroup();
            if let Some(baseline) = &mut readings.baseline {
                baseline.ungroup();
            }
        }
        let is_comparable =
            readings.baseline.as_ref().is_none_or(Readings::is_empty) || units[0] == units[1];
        ensure!(
            is_comparable,
            "`{}` has another unit in the baseline",
            field.name
        );

        let quantity = Quantity {
            name: field.name.clone(),
            unit: if field.tag == Tag::DURATION {
                Unit::Milliseconds
            } else {
                units.swap_remove(0)
            },
            usual: None,
            is_of_events: false,
        };
        let settings = Settings {
            statistic: self.stat,
            is_log: self.log,
            ..self
                .time
                .settings(&self.canvas, traces, &grouping, &readings.current)?
        };
        self.canvas
            .write(&value::chart(&readings.as_ref(), &quantity, &settings)?)
    }

    fn draw_query(&self, traces: &Compared<OpenTrace>) -> Result<Outcome> {
        ensure!(
            self.by.is_empty(),
            "a query's columns of text make its groups, so --by does not go with it"
        );
        ensure!(
            traces.baseline.is_none(),
            "--baseline does not go with a query"
        );
        let answer = sql::run(&self.what, &traces.current)?;
        match answer.row_count() {
            0 => {
                console::note("the query gives no rows");
                return Ok(Outcome::Negative);
            }
            rows if rows > MOST_ROWS => {
                bail!("the query gives more than {MOST_ROWS} rows; sum them up with GROUP BY")
            }
            _ => {}
        }
        let row = |row: usize| {
            cells(answer.row(row))
                .into_iter()
                .map(Cell::into_owned)
                .collect()
        };
        let table = Table {
            columns: answer.column_names(),
            rows: (0..answer.row_count()).map(row).collect(),
        };
        let start = || {
            table.rows.iter().flatten().find_map(|cell| match cell {
                Cell::Time(time) => Some(*time),
                _ => None,
            })
        };
        let settings = Settings {
            statistic: self.stat,
            is_log: self.log,
            marks: self.time.marks().find(traces, start)?,
            ..self.time.plain_settings(&self.canvas)
        };
        self.canvas.write(&query_rows::chart(table, &settings)?)
    }
}

/// One line through the readings of several agents would jump from one to another. But the one agent of a
/// log, or agents whose names the baseline lacks, are better left unnamed.
fn suits_lines_by_agent(readings: &Compared<Readings<f64>>) -> bool {
    let agents = &readings.current.series;
    let is_in_baseline = readings.baseline.as_ref().is_none_or(|baseline| {
        agents
            .iter()
            .any(|series| baseline.series_of(&series.group).is_some())
    });
    (2..=MOST_AGENTS).contains(&agents.len()) && is_in_baseline
}

fn explain_no_number(trace: &OpenTrace, field: &Field) -> Result<Outcome> {
    if !trace.options().filter.passes_everything() && crate::search::count(trace)? == 0 {
        return Ok(trace.found_nothing());
    }
    if let Some(metric) = Amounts::metric_like(trace, &field.name)? {
        bail!(
            "the trace has no number `{}`; did you mean `{metric}`?",
            field.name
        );
    }
    trace.require_fields("plot value", [field])?;
    console::note(format_args!("no event has a number in `{}`", field.name));
    Ok(Outcome::Negative)
}
