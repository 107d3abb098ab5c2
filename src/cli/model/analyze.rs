//! `backtrail model analyze`: the properties of a net.

use anyhow::Result;
use clap::Args;

use super::flags::ModelFlags;
use crate::cli::{Endings, Outcome, OutputFlags, console};
use crate::model::net::analysis::{Analysis, Answer, Goal};
use crate::model::net::explore::Limits;
use crate::output::{Form, net_analysis};
use crate::size::MIB;
use crate::trace::time::Zone;

/// Decide boundedness, deadlock, liveness, persistence and fairness, with a witness for each failure
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail model analyze fipa-contract-net --participants 3
  backtrail model analyze kanban.pnml --reach 'P1>=2, P4=0'")]
pub struct Analyze {
    #[command(flatten)]
    model: ModelFlags,
    /// Also decide whether a marking can be reached, as in 'a>=1, b=0'
    #[arg(long, value_name = "CONDITIONS")]
    reach: Option<String>,
    /// Say "unknown" past this many markings
    #[arg(long, value_name = "N", default_value_t = Limits::default().states)]
    max_states: usize,
    /// Say "unknown" past this many megabytes
    #[arg(long, value_name = "MB", default_value_t = Limits::default().bytes / MIB)]
    max_memory: usize,
    #[command(flatten)]
    output: OutputFlags,
}

impl Analyze {
    pub(super) fn run(&self) -> Result<Outcome> {
        let model = self.model.load(&self.output, Endings::ROWS)?;
        let net = self.model.net(&model)?;
        let goal = match &self.reach {
            Some(conditions) => Some(Goal::parse(conditions, &net)?),
            None => None,
        };
        let limits = Limits {
            states: self.max_states,
            bytes: self.max_memory.saturating_mul(MIB),
        };

        console::status("exploring".into());
        // Nothing is read, so the bar has no bytes to count and shows only the status.
        let no_progress = Default::default();
        console::show_progress(no_progress);
        let analysis = Analysis::of(&net, limits, goal.as_ref());

        let (columns, row) = net_analysis::columns_and_row(&analysis);
        self.output.stream(Zone::UTC, &columns, |rows| {
            rows.push(&row)?;
            if self.output.form() == Form::Table {
                net_analysis::write_witnesses(&analysis, &net, rows)?;
            }
            Ok(())
        })?;

        // Whether a net is bounded stays unknown only if a limit ended the exploration.
        if matches!(analysis.answers.bounded, Answer::Unknown) {
            console::note(format_args!(
                "stopped after {} markings; --max-states and --max-memory raise the limits",
                analysis.states_seen
            ));
        }
        Ok(Outcome::Success)
    }
}
