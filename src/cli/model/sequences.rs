//! `backtrail model sequences`: a protocol's transitions and testing sequences.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;

use super::{Subject, one_of};
use crate::cell::Cell;
use crate::cli::{Endings, Outcome, Sink};
use crate::model::Model;
use crate::model::protocol::Role;
use crate::model::sequences::{self, Reduced};
use crate::output::{Form, events};
use crate::trace::time::{SECOND, Zone};
use crate::trace::{Tag, frame};

/// List each role's transitions and reduced testing sequences (RTS), and the society's complete ones (CTS)
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail model sequences fipa-contract-net --participants 2
  backtrail model sequences fipa-request --trace all.jsonl && backtrail check fipa-request all.jsonl --coverage")]
pub struct Sequences {
    #[command(flatten)]
    subject: Subject,
    /// How often a sequence may take the same step of a loop
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
    loops: u8,
    /// Also write every complete sequence as a conversation of this trace
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    sink: Sink,
}

/// The state and event before some rules of a role, and the state and event after them.
fn ends(role: &Role, rules: &[usize]) -> [String; 4] {
    let (first, last) = (&role.rules[rules[0]], &role.rules[rules[rules.len() - 1]]);
    let sent: Vec<&str> = rules
        .iter()
        .flat_map(|rule| &role.rules[*rule].sends)
        .map(|send| &*send.name)
        .collect();
    [
        role.states[first.from].0.clone(),
        first.trigger.clone().unwrap_or_default(),
        role.states[last.to].0.clone(),
        sent.join(", "),
    ]
}

impl Sequences {
    pub(super) fn run(&self) -> Result<Outcome> {
        let Model::Spec(spec) = self.subject.load(&self.sink, Endings::ROWS)? else {
            bail!("a net has no roles; sequences need a spec with a [[protocol]]")
        };
        let all = sequences::Sequences::of(
            one_of(&spec)?,
            self.subject.participants.into(),
            self.loops.into(),
        )?
        .context("sequences need a spec with a [[protocol]]")?;
        let roles = &all.protocol().roles;
        let row =
            |kind: &'static str, name: String, role: &str, ends: [String; 4], steps: String| {
                [kind.into(), name.into(), role.to_owned().into()]
                    .into_iter()
                    .chain(ends.map(Cell::from))
                    .chain([steps.into()])
                    .collect::<Vec<Cell>>()
            };
        let transitions = roles.iter().flat_map(|role| {
            (0..role.rules.len()).map(move |rule| {
                row(
                    "transition",
                    format!("T-{}-{}", role.name, rule + 1),
                    &role.name,
                    ends(role, &[rule]),
                    role.describe(&role.rules[rule]),
                )
            })
        });
        let steps = |reduced: &Reduced| {
            reduced
                .rules
                .iter()
                .map(|rule| roles[reduced.role].describe(&roles[reduced.role].rules[*rule]))
                .collect::<Vec<_>>()
                .join("; ")
        };
        let reduced = all.reduced.iter().map(|reduced| {
            row(
                "rts",
                reduced.name.clone(),
                &roles[reduced.role].name,
                ends(&roles[reduced.role], &reduced.rules),
                steps(reduced),
            )
        });
        let complete = all.complete.iter().zip(1..).map(|(chosen, number)| {
            let each = |describe: &dyn Fn(usize) -> String| {
                chosen
                    .iter()
                    .map(|course| describe(*course))
                    .collect::<Vec<_>>()
                    .join(" || ")
            };
            let parts = |course: usize| {
                all.courses[course]
                    .reduced
                    .iter()
                    .map(|at| &all.reduced[*at])
            };
            let last_state = |course: usize, role: usize| {
                parts(course)
                    .rfind(|part| part.role == role)
                    .map_or(roles[role].states[0].0.clone(), |part| {
                        ends(&roles[role], &part.rules)[2].clone()
                    })
            };
            let end = |course: usize| {
                (0..roles.len())
                    .map(|role| last_state(course, role))
                    .collect::<Vec<_>>()
                    .join(", ")
            };
            let start = roles
                .iter()
                .map(|role| &*role.states[0].0)
                .collect::<Vec<_>>()
                .join(", ");
            let trigger = parts(chosen[0])
                .next()
                .map(|part| ends(&roles[part.role], &part.rules)[1].clone())
                .unwrap_or_default();
            let names = |course: usize| {
                parts(course)
                    .map(|part| &*part.name)
                    .collect::<Vec<_>>()
                    .join(", ")
            };
            row(
                "cts",
                format!("CTS{number}"),
                "",
                [
                    start,
                    trigger,
                    each(&end),
                    each(&|course| all.spell(course)),
                ],
                each(&names),
            )
        });
        self.sink.rows(
            Zone::UTC,
            &[
                "kind",
                "name",
                "role",
                "state_before",
                "event_before",
                "state_after",
                "event_after",
                "steps",
            ],
            transitions.chain(reduced).chain(complete),
        )?;
        if let Some(path) = &self.trace {
            let (sink, batch) = (
                Sink {
                    format: None,
                    output: Some(path.clone()),
                },
                all.as_trace(946_684_800 * SECOND)?,
            );
            let mut tags: Vec<Tag> = Vec::new();
            batch.each(|event| {
                event
                    .other_tags()
                    .iter()
                    .for_each(|(tag, _)| tags.extend((!tags.contains(tag)).then_some(*tag)))
            });
            let fields: Vec<_> = frame::all_columns(&tags, &all.tag_names())
                .into_iter()
                .filter(|field| ![Tag::RUN, Tag::FILE, Tag::FILE_LINE].contains(&field.tag))
                .collect();
            let form = if sink.form() == Form::Csv {
                Form::Csv
            } else {
                Form::Jsonl
            };
            sink.check_as(Endings::TRACE, &[], [&self.subject.spec.spec])?;
            sink.write(Zone::UTC, |out, look| {
                Ok(events::write(
                    Box::new([Ok(batch)].into_iter()),
                    &fields,
                    false,
                    form,
                    look,
                    out,
                )?)
            })?;
        }
        Ok(Outcome::Success)
    }
}
