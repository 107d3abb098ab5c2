//! Makes a violation of a failure, by looking up the labels, names and events that its indices
//! stand for. The violation then needs neither the machine nor the monitor.

use super::event_ref::EventNames;
use super::failure::{Failure, FailureKind};
use super::violation::{AwaitedAgent, Capture, Expected, Problem, Violation};
use crate::model::variables::contains;
use crate::model::{Machine, State, Variables};
use crate::trace::time::Zone;
use crate::trace::{Rank, Tag};

/// Starts the name of a variable that a machine has for its own use, and that no spec can name.
const INTERNAL_PREFIX: char = '\0';

const ALL_VARIABLES: Variables = Variables::MAX;

pub(super) fn violation_of(
    failure: &Failure,
    machine: &Machine,
    names: &EventNames,
    zone: Zone,
) -> Violation {
    let failed = FailedInstance {
        failure,
        machine,
        state: &machine.states[failure.state],
        captures: captures_of(failure, machine, ALL_VARIABLES),
    };
    let events = failure.events.iter().map(|event| names.sighting(event));
    Violation {
        check: machine.name.clone(),
        run: names.run_name(failure.run).to_owned(),
        expected: failed.expected(),
        problem: failed.problem(zone),
        events: events.collect(),
        instead: None,
        awaited: failed.awaited_agent(),
        captures: failed.captures,
    }
}

/// The names and values of the given variables, leaving out empty and internal variables.
fn captures_of(failure: &Failure, machine: &Machine, variables: Variables) -> Vec<Capture> {
    let mut captures = Vec::new();
    for (variable, name) in machine.variables.iter().enumerate() {
        let value = &failure.values[variable];
        let is_shown = !name.starts_with(INTERNAL_PREFIX) && !value.is_empty();
        if is_shown && contains(variables, variable) {
            captures.push(Capture {
                name: name.clone(),
                value: value.clone(),
            });
        }
    }
    captures
}

struct FailedInstance<'a> {
    failure: &'a Failure,
    machine: &'a Machine,
    state: &'a State,
    captures: Vec<Capture>,
}

impl FailedInstance<'_> {
    fn is_strict(&self) -> bool {
        self.machine.scope.is_some()
    }

    fn expected(&self) -> Expected {
        let machine = self.machine;
        let next_patterns = self.state.transitions.iter().map(|next| next.pattern);
        let can_go_on = !self.state.transitions.is_empty();
        match self.failure.kind {
            FailureKind::Forbidden { pattern } if machine.is_prohibition() => {
                Expected::Never(self.label(pattern))
            }
            FailureKind::Forbidden { .. } | FailureKind::Unexpected
                if self.is_strict() && !can_go_on =>
            {
                Expected::NothingMore
            }
            FailureKind::Forbidden { .. }
            | FailureKind::Unexpected
            | FailureKind::Late { .. }
            | FailureKind::Unfinished => {
                Expected::OneOf(next_patterns.map(|pattern| self.label(pattern)).collect())
            }
            FailureKind::Stray => {
                // Any agents may start an instance, so the stray event's values are not filled in.
                let labels = next_patterns.map(|pattern| machine.patterns[pattern].label.clone());
                Expected::OneOf(labels.collect())
            }
            FailureKind::InvalidValue { value, .. } => {
                let value = &machine.values[value];
                let valid = value.classes.iter().filter(|class| class.is_valid);
                Expected::ValidValue {
                    name: machine.variables[value.variable].clone(),
                    classes: valid.map(|class| class.text.clone()).collect(),
                }
            }
            FailureKind::BrokenGuard { guard } => {
                Expected::Guard(machine.guards[guard].text.clone())
            }
        }
    }

    fn problem(&self, zone: Zone) -> Problem {
        let machine = self.machine;
        match self.failure.kind {
            FailureKind::Forbidden { .. } if machine.is_prohibition() => Problem::Prohibited,
            FailureKind::Forbidden { pattern } if !self.is_strict() => Problem::Forbidden {
                pattern: self.label(pattern),
            },
            FailureKind::Forbidden { .. } | FailureKind::Unexpected => Problem::NotAllowed {
                state: self.fill_in(&self.state.name),
            },
            FailureKind::Stray => Problem::Stray,
            FailureKind::Late { deadline } => self.missed_limit(deadline, zone),
            FailureKind::Unfinished => Problem::Unfinished,
            FailureKind::InvalidValue { value, class } => {
                let value = &machine.values[value];
                Problem::InvalidValue {
                    value: self.failure.values[value.variable].clone(),
                    class: class.map(|class| value.classes[class].text.clone()),
                }
            }
            FailureKind::BrokenGuard { guard } => Problem::BrokenGuard {
                captures: captures_of(self.failure, machine, machine.guards[guard].variables),
            },
        }
    }

    /// Which of the instance's limits a deadline came from.
    fn missed_limit(&self, deadline: i64, zone: Zone) -> Problem {
        if let Some(within) = self.machine.within
            && let Some(started) = self.failure.started
            && started.saturating_add(within) == deadline
        {
            return Problem::InstanceLate { within };
        }
        match self.state.within {
            Some(within) => Problem::StepLate { within },
            None => Problem::ReplyLate { deadline, zone },
        }
    }

    /// A pattern's label. In the label of a protocol's message, this instance's agents are filled in.
    fn label(&self, pattern: usize) -> String {
        let label = &self.machine.patterns[pattern].label;
        if self.machine.dialogue.is_some() {
            self.fill_in(label)
        } else {
            label.clone()
        }
    }

    /// A text with the captured value in the place of each `{name}`.
    fn fill_in(&self, text: &str) -> String {
        let mut filled = text.to_owned();
        for Capture { name, value } in &self.captures {
            filled = filled.replace(&format!("{{{name}}}"), value);
        }
        filled
    }

    /// The value of a variable; empty if it has none.
    fn value_of(&self, name: &str) -> String {
        match self.captures.iter().find(|capture| capture.name == name) {
            Some(capture) => capture.value.clone(),
            None => String::new(),
        }
    }

    /// The agent that should have logged a scenario's next step, if the step's selector names one.
    fn awaited_agent(&self) -> Option<AwaitedAgent> {
        let was_waiting = matches!(
            self.failure.kind,
            FailureKind::Late { .. } | FailureKind::Unfinished
        );
        if !was_waiting || self.is_strict() {
            return None;
        }
        let next_step = self.state.transitions.first()?;
        let selector = &self.machine.patterns[next_step.pattern].selector;
        let tags_of_matching_event = selector.witness(&|name| self.value_of(name));
        let (_, agent) = tags_of_matching_event
            .into_iter()
            .find(|(tag, _)| *tag == Tag::AGENT)?;
        if agent.is_empty() {
            return None;
        }
        let last = self.failure.events.last()?;
        Some(AwaitedAgent {
            agent,
            since: Rank::new(last.time, last.order),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::fixtures::{ANSWERED, QUOTE, event, message, verdict};
    use crate::trace::Event;
    use crate::trace::time::SECOND;

    fn violation(toml: &str, events: &[Event]) -> Violation {
        verdict(toml, events).violations.remove(0)
    }

    #[test]
    fn a_missed_deadline_names_its_limit_and_the_awaited_agent() {
        let events = [event(0, "ann", "ask")];
        let late_step = violation(ANSWERED, &events);
        assert_eq!(late_step.problem, Problem::StepLate { within: 2 * SECOND });
        assert_eq!(late_step.awaited.unwrap().agent, "ann");

        let late_instance = violation(&format!("{ANSWERED}\nwithin = '1s'"), &events);
        assert_eq!(
            late_instance.problem,
            Problem::InstanceLate { within: SECOND }
        );
    }

    #[test]
    fn a_forbidden_event_is_the_last_of_the_evidence() {
        let violation = violation(ANSWERED, &[event(0, "ann", "ask"), event(1, "ann", "quit")]);
        let pattern = "action=quit agent={who}".to_owned();
        assert_eq!(violation.problem, Problem::Forbidden { pattern });
        let actions: Vec<&str> = violation
            .events
            .iter()
            .map(|event| &*event.action)
            .collect();
        assert_eq!(actions, ["ask", "quit"]);
    }

    #[test]
    fn a_message_outside_any_dialogue_is_stray() {
        let violation = violation(QUOTE, &[message(0, "ann -> shop: price in one")]);
        assert_eq!(violation.problem, Problem::Stray);
    }

    #[test]
    fn a_value_is_judged_by_its_class_and_then_by_the_guards() {
        let spec = "
            [[scenario]]
            name = 'sized'
            steps = ['action={size} agent={who}']
            guards = ['size < 5']

            [[scenario.value]]
            name = 'size'
            valid = ['1..9']
            invalid = ['10..']";
        let judged = |size| violation(spec, &[event(0, "ann", size)]);
        assert_eq!(judged("12").expected.to_string(), "size in 1..9");
        assert_eq!(judged("12").reason(), "`12` is in the invalid class 10..");
        assert_eq!(judged("0").reason(), "`0` is in no class");
        assert_eq!(judged("7").expected, Expected::Guard("size < 5".into()));
        assert_eq!(judged("7").reason(), "it does not hold for size=7");
    }
}
