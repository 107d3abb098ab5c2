//! `backtrail skew`: how far the clocks of a trace's files may be apart.

use anyhow::{Result, ensure};
use clap::Args;

use super::{NO_OTHER_INPUTS, Outcome, OutputFlags, TraceFlags, console};
use crate::diagnose::skew;
use crate::output::{Form, clocks};
use crate::query::spans::{Ends, SpanLabels};
use crate::trace::text::{counted, visible};

/// Estimate each file's clock offset from pairs of cause and effect
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail skew logs/ --from 'action=send msg.id={id}' --to 'action=receive msg.id={id}'
  backtrail skew logs/ --from 'action=ask request_id={r}' --to 'action=serve request_id={r}' \\
                       --from 'action=reply request_id={r}' --to 'action=done request_id={r}'")]
pub struct Skew {
    /// A cause; repeat --from and --to for the way back, which bounds an offset from both sides
    #[arg(long, value_name = "SELECTOR", required = true)]
    from: Vec<String>,
    /// Its effect, which shares its captures
    #[arg(long, value_name = "SELECTOR", required = true)]
    to: Vec<String>,
    #[command(flatten)]
    traces: TraceFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Skew {
    pub(super) fn run(&self) -> Result<Outcome> {
        ensure!(
            self.from.len() == self.to.len(),
            "give one --to for each --from"
        );
        let trace = self.traces.open()?;
        self.output.require_writable(&[&trace], NO_OTHER_INPUTS)?;
        let pairs = self.causes_and_effects()?;
        let skew = skew::Skew::of(&trace, &pairs)?;

        let rows = skew.clocks.iter().map(clocks::row);
        self.output
            .rows(self.traces.reading.zone, &clocks::COLUMNS, rows)?;
        let Some(reference) = skew.clocks.first() else {
            for ends in &pairs {
                trace.hint_at_unmatched(&ends.selectors);
            }
            console::note("no cause has its effect in another file");
            return Ok(Outcome::Negative);
        };
        console::note(format_args!(
            "an offset is how far a clock is ahead of {}'s; {} before the cause",
            reference.file,
            counted(skew.reversed, "effect")
        ));
        let is_table_on_stdout = self.output.form() == Form::Table && self.output.path().is_none();
        if is_table_on_stdout && let Some(flags) = clocks::shift_flags(&skew.clocks) {
            self.output.line(format_args!("\n{}", visible(&flags)))?;
        }
        Ok(Outcome::Success)
    }

    fn causes_and_effects(&self) -> Result<Vec<Ends>> {
        let mut pairs = Vec::new();
        for (from, to) in self.from.iter().zip(&self.to) {
            let cause = self.traces.reading.selector(from)?;
            let effect = self.traces.reading.selector(to)?;
            let group_by = &[];
            pairs.push(Ends::new(cause, effect, group_by, SpanLabels::Dropped));
        }
        Ok(pairs)
    }
}
