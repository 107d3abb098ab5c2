//! `backtrail mutate`: how many faults a spec would notice.

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::check::SpecFlags;
use super::{Outcome, Sink, Source};
use crate::cell::Cell;
use crate::check::mutate::{Operator, Score, Subject};
use crate::output::{Form, Rows};
use crate::trace::Field;

/// Change a passing trace as faults would, and list the changes that a spec misses
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail mutate purchase.toml logs/
  backtrail mutate fipa-request sniffer.acl --operator drop,reorder --survivors --format csv")]
pub struct Mutate {
    #[command(flatten)]
    spec: SpecFlags,
    /// The operators to use [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    operator: Vec<Operator>,
    /// The most mutants of each operator
    #[arg(long, value_name = "N", default_value_t = 300)]
    max: usize,
    /// The tag that says where an agent is
    #[arg(long, value_name = "TAG", default_value = "site")]
    site: Field,
    /// List every mutant that survives, and not the counts
    #[arg(long)]
    survivors: bool,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    sink: Sink,
}

impl Mutate {
    pub(super) fn run(&self) -> Result<Outcome> {
        const SHOWN: usize = 5;
        let (zone, trace) = (self.source.reading.zone, self.source.open_runs()?);
        self.sink.check(&[&trace], [&self.spec.spec])?;
        let model = self.spec.load(zone)?;
        let subject = Subject::read(&model, &trace, self.site.tag)?;
        let operators = if self.operator.is_empty() {
            Operator::value_variants()
        } else {
            &self.operator
        };
        let scores: Vec<Score> = operators
            .iter()
            .map(|operator| subject.score(*operator, self.max))
            .collect::<crate::Result<_>>()?;
        let name = |score: &Score| {
            Cell::from(
                score
                    .operator
                    .to_possible_value()
                    .map(|value| value.get_name().to_owned()),
            )
        };
        let (form, has_survivors) = (
            self.sink.form(),
            scores.iter().any(|score| !score.survivors.is_empty()),
        );
        self.sink.write(zone, |out, look| {
            if !self.survivors {
                let mut rows = Rows::new(
                    out,
                    form,
                    look,
                    &["operator", "made", "killed", "surviving"],
                );
                scores.iter().try_for_each(|score| {
                    rows.push(&[
                        name(score),
                        score.made.into(),
                        (score.made - score.survivors.len()).into(),
                        score.survivors.len().into(),
                    ])
                })?;
                rows.flush()?;
                if form != Form::Table || !has_survivors {
                    return Ok(());
                }
                writeln!(out, "\nthe first survivors of each; --survivors lists all")?;
            }
            let mut rows = Rows::new(
                out,
                form,
                look,
                &["operator", "agent", "action", "change", "file", "file_line"],
            );
            for (score, survivor) in scores.iter().flat_map(|score| {
                score
                    .survivors
                    .iter()
                    .take(if self.survivors { usize::MAX } else { SHOWN })
                    .map(move |survivor| (score, survivor))
            }) {
                let event = &survivor.event;
                rows.push(&[
                    name(score),
                    (&event.agent).into(),
                    (&event.action).into(),
                    (&survivor.change).into(),
                    (&event.file).into(),
                    event.file_line.into(),
                ])?;
            }
            Ok(rows.flush()?)
        })?;
        Ok(Outcome::Success)
    }
}
