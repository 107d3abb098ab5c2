//! `backtrail model analyze`: the properties of a net.

use anyhow::Result;
use clap::Args;

use super::Subject;
use crate::cell::Cell;
use crate::cli::{Endings, Outcome, Sink, console};
use crate::model::net::analysis::{Analysis, Goal};
use crate::model::net::explore::Limits;
use crate::output::Form;
use crate::trace::text::visible;
use crate::trace::time::Zone;

/// Decide boundedness, deadlock, liveness, persistence and fairness, with a witness for each failure
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail model analyze fipa-contract-net --participants 3
  backtrail model analyze kanban.pnml --reach 'P1>=2, P4=0'")]
pub struct Analyze {
    #[command(flatten)]
    subject: Subject,
    /// Also decide whether a marking can be reached, as in 'a>=1, b=0'
    #[arg(long, value_name = "CONDITIONS")]
    reach: Option<String>,
    /// Say "unknown" past this many markings
    #[arg(long, value_name = "N", default_value_t = Limits::default().states)]
    max_states: usize,
    /// Say "unknown" past this many megabytes
    #[arg(long, value_name = "MB", default_value_t = Limits::default().bytes >> 20)]
    max_memory: usize,
    #[command(flatten)]
    sink: Sink,
}

impl Analyze {
    pub(super) fn run(&self) -> Result<Outcome> {
        let net = self
            .subject
            .net(&self.subject.load(&self.sink, Endings::ROWS)?)?;
        let goal = self
            .reach
            .as_deref()
            .map(|text| Goal::parse(text, &net))
            .transpose()?;
        console::status("exploring".into());
        console::show_progress(Default::default());
        let analysis = Analysis::of(
            &net,
            Limits {
                states: self.max_states,
                bytes: self.max_memory.saturating_mul(1 << 20),
            },
            goal.as_ref(),
        );
        let known = |cell: Option<Cell<'static>>| cell.unwrap_or("unknown".into());
        let [states, edges, max_tokens] = [0, 1, 2].map(|at| {
            known(
                analysis
                    .size
                    .map(|(states, edges, tokens)| [states, edges, tokens as usize][at].into()),
            )
        });
        let mut row: Vec<Cell> = analysis
            .answers
            .iter()
            .map(|(answer, _)| known(answer.map(Cell::from)))
            .collect();
        let mut columns = Analysis::QUESTIONS[..row.len()].to_vec();
        row.splice(..1, [states, edges, row[0].clone(), max_tokens]);
        columns.splice(..1, ["states", "edges", "bounded", "max_tokens"]);
        self.sink.stream(Zone::UTC, &columns, |rows| {
            rows.push(&row)?;
            let spell = |path: &[usize]| {
                path.iter()
                    .map(|transition| &*net.transitions[*transition].name)
                    .collect::<Vec<_>>()
                    .join(", ")
            };
            let shown = Analysis::QUESTIONS
                .iter()
                .zip(&analysis.answers)
                .filter_map(|(question, (answer, witness))| {
                    Some((question, (*answer)?, witness.as_ref()?))
                });
            for (question, answer, witness) in shown.filter(|_| self.sink.form() == Form::Table) {
                rows.remark(&format!(
                    "\n{}{question}: {}",
                    if answer { "" } else { "not " },
                    visible(&witness.claim)
                ))?;
                rows.remark(&if witness.path.is_empty() {
                    "  at the start".into()
                } else {
                    format!("  after: {}", visible(&spell(&witness.path)))
                })?;
                (!witness.repeated.is_empty())
                    .then(|| {
                        rows.remark(&format!("  repeat: {}", visible(&spell(&witness.repeated))))
                    })
                    .transpose()?;
            }
            Ok(())
        })?;
        if analysis.answers[0].0.is_none() {
            console::note(format_args!(
                "stopped after {} markings; --max-states and --max-memory raise the limits",
                analysis.seen
            ));
        }
        Ok(Outcome::Success)
    }
}
