//! A failed instance in words: what it waited for, and what happened.

use super::instances::Place;
use super::ledger::{Failure, Problem};
use super::verdict::Violation;
use crate::model::Machine;
use crate::trace::text::{Interner, listed};
use crate::trace::time::{Zone, spell_duration};
use crate::trace::{Sighting, Tag};

/// The texts that places refer to by number.
#[derive(Default)]
pub(super) struct Names {
    pub runs: Interner,
    pub files: Interner,
    pub agents: Interner,
    pub actions: Interner,
}

impl Names {
    fn sighting(&self, place: &Place) -> Sighting {
        let [agent, action, file] = [
            self.agents.name(place.agent),
            self.actions.name(place.action),
            self.files.name(place.file),
        ]
        .map(str::to_owned);
        Sighting {
            time: place.time,
            agent,
            action,
            file,
            file_line: place.line,
            ..Sighting::default()
        }
    }

    pub fn violation(&self, machine: &Machine, failure: &Failure, zone: Zone) -> Violation {
        let (state, last) = (
            &machine.states[failure.state],
            failure.trail.last().copied().unwrap_or_default(),
        );
        let known = || {
            machine
                .variables
                .iter()
                .zip(&failure.values)
                .enumerate()
                .filter(|(_, (name, value))| !name.starts_with('\0') && !value.is_empty())
        };
        let filled = |text: &str| {
            known().fold(text.to_owned(), |text, (_, (name, value))| {
                text.replace(&format!("{{{name}}}"), value)
            })
        };
        let label = |pattern: usize| {
            if machine.dialogue.is_some() {
                filled(&machine.patterns[pattern].label)
            } else {
                machine.patterns[pattern].label.clone()
            }
        };
        let next = listed(
            state
                .transitions
                .iter()
                .map(|transition| label(transition.pattern)),
            8,
        );
        let shown = |variables: u64| {
            known()
                .filter(|(variable, _)| variables >> variable & 1 == 1)
                .map(|(_, (name, value))| format!("{name}={value}"))
                .collect::<Vec<_>>()
                .join(" ")
        };
        let (event, since) = (self.sighting(&last), |start: Option<i64>, end: i64| {
            spell_duration(end - start.unwrap_or(end))
        });
        let came = format!(
            "{} from {} came",
            if event.action.is_empty() {
                "an event"
            } else {
                &event.action
            },
            event.agent
        );
        let (expected, problem) = match failure.problem {
            Problem::Forbidden(pattern) if machine.is_prohibition() => {
                (format!("never {}", label(pattern)), came)
            }
            Problem::Forbidden(pattern) if machine.scope.is_none() => (
                next,
                format!("{came} first, which matches never {}", label(pattern)),
            ),
            Problem::Forbidden(_) | Problem::Unexpected => (
                if next.is_empty() {
                    "nothing more".into()
                } else {
                    next
                },
                format!("{came}, which is not allowed {}", filled(&state.name)),
            ),
            Problem::Stray => (
                listed(
                    state
                        .transitions
                        .iter()
                        .map(|transition| &machine.patterns[transition.pattern].label),
                    8,
                ),
                format!("{came} before any start, or after the end"),
            ),
            Problem::Late(deadline) => match (
                machine
                    .within
                    .filter(|within| failure.started.map(|start| start + within) == Some(deadline)),
                state.within,
            ) {
                (Some(_), _) => (
                    next,
                    format!(
                        "it did not come within {} of the first step",
                        since(failure.started, deadline)
                    ),
                ),
                (_, Some(within)) => (
                    next,
                    format!("it did not come within {}", spell_duration(within)),
                ),
                _ => (next, format!("it did not come by {}", zone.spell(deadline))),
            },
            Problem::Unfinished => (next, "the trace ended first".into()),
            Problem::Class(at, class) => {
                let (value, variable) = (&machine.values[at], machine.values[at].variable);
                let valid = listed(
                    value
                        .classes
                        .iter()
                        .filter(|class| class.is_valid)
                        .map(|class| &class.text),
                    8,
                );
                let place = class.map_or("no class".into(), |class| {
                    format!("the invalid class {}", value.classes[class].text)
                });
                (
                    format!("{} in {valid}", machine.variables[variable]),
                    format!("`{}` is in {place}", failure.values[variable]),
                )
            }
            Problem::Guard(at) => (
                machine.guards[at].text.clone(),
                format!(
                    "it does not hold for {}",
                    shown(machine.guards[at].variables)
                ),
            ),
        };
        let value_of = |name: &str| {
            known()
                .find(|(_, (own, _))| *own == name)
                .map_or(String::new(), |(_, (_, value))| value.clone())
        };
        let is_waiting = matches!(failure.problem, Problem::Late(_) | Problem::Unfinished)
            && machine.scope.is_none();
        let agent = state
            .transitions
            .first()
            .filter(|_| is_waiting)
            .and_then(|next| {
                machine.patterns[next.pattern]
                    .selector
                    .witness(&value_of)
                    .into_iter()
                    .find(|(tag, _)| *tag == Tag::AGENT)
            });
        Violation {
            run: self.runs.name(failure.run).into(),
            instance: shown(u64::MAX),
            events: failure
                .trail
                .iter()
                .map(|place| self.sighting(place))
                .collect(),
            awaited: agent
                .filter(|(_, agent)| !agent.is_empty())
                .map(|(_, agent)| (agent, (last.time.unwrap_or(i64::MAX), last.order))),
            instead: None,
            expected,
            problem,
        }
    }
}
