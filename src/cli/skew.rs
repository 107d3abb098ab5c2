//! `backtrail skew`: how far the clocks of a trace's files may be apart.

use anyhow::{Result, ensure};
use clap::Args;

use super::{Outcome, Sink, Source, console};
use crate::diagnose::skew::{self, Clock};
use crate::output::{Cell, Form};
use crate::query::spans::Ends;
use crate::trace::text::{counted, visible};
use crate::trace::time::{MILLISECOND, millis};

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
    source: Source,
    #[command(flatten)]
    sink: Sink,
}

/// The value of the `--shift` that corrects a clock, if it needs one.
fn shift(clock: &Clock) -> Option<String> {
    let size = if clock.shift % MILLISECOND == 0 {
        format!("{}ms", clock.shift / MILLISECOND)
    } else {
        format!("{}ns", clock.shift)
    };
    (clock.shift != 0).then(|| format!("{}={size}", globset::escape(&clock.file)))
}

impl Skew {
    pub(super) fn run(&self) -> Result<Outcome> {
        ensure!(
            self.from.len() == self.to.len(),
            "give one --to for each --from"
        );
        let (trace, reading) = (self.source.open()?, &self.source.reading);
        self.sink.check(&[&trace], [])?;
        let ends = |(from, to): (&String, &String)| {
            Ok(Ends::new(
                reading.selector(from)?,
                reading.selector(to)?,
                &[],
                false,
            ))
        };
        let pairs: Vec<Ends> = self
            .from
            .iter()
            .zip(&self.to)
            .map(ends)
            .collect::<Result<_>>()?;
        let skew = skew::Skew::of(&trace, &pairs)?;
        let rows = skew.clocks.iter().map(|clock| {
            let [least, most] = clock.ahead.map(|nanos| Cell::from(nanos.map(millis)));
            [
                (&clock.file).into(),
                clock.pairs.into(),
                least,
                most,
                millis(clock.shift).into(),
                shift(clock).into(),
            ]
        });
        let flags: Vec<String> = skew
            .clocks
            .iter()
            .filter_map(shift)
            .map(|value| format!("--shift '{}'", value.replace('\'', r"'\''")))
            .collect();
        let columns = [
            "file",
            "pairs",
            "min_offset_ms",
            "max_offset_ms",
            "shift_ms",
            "shift",
        ];
        self.sink.rows(reading.zone, &columns, rows)?;
        match skew.clocks.first() {
            None => {
                pairs
                    .iter()
                    .flat_map(|ends| trace.explain_idle(&ends.selectors))
                    .for_each(console::hint);
                console::note("no cause has its effect in another file");
            }
            Some(reference) => console::note(format_args!(
                "an offset is how far a clock is ahead of {}'s; {} before the cause",
                reference.file,
                counted(skew.reversed, "effect")
            )),
        }
        if !flags.is_empty() && self.sink.form() == Form::Table && self.sink.path().is_none() {
            self.sink.write(reading.zone, |out, _| {
                Ok(writeln!(out, "\n{}", visible(&flags.join(" ")))?)
            })?;
        }
        Ok(Outcome::of(!skew.clocks.is_empty()))
    }
}
