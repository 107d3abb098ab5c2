//! A violation in words. The phrases complete the sentence "expected …, but …".

use std::fmt::{self, Display};

use super::violation::{Capture, Expected, Problem, Violation};
use crate::trace::Sighting;
use crate::trace::text::{listed, shorten};
use crate::trace::time::format_duration;

/// The most alternatives that are named, which keeps a sentence readable.
const MAX_ALTERNATIVES: usize = 8;
/// The most columns of a log's text that a sentence quotes.
const MAX_QUOTED_WIDTH: usize = 60;

impl Display for Capture {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}={}", self.name, self.value)
    }
}

impl Display for Expected {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::OneOf(labels) => out.write_str(&listed(labels, MAX_ALTERNATIVES)),
            Self::Never(label) => write!(out, "never {label}"),
            Self::NothingMore => out.write_str("nothing more"),
            Self::EndOfRun => out.write_str("the end"),
            Self::ValidValue { name, classes } => {
                write!(out, "{name} in {}", listed(classes, MAX_ALTERNATIVES))
            }
            Self::Guard(text) => out.write_str(text),
        }
    }
}

impl Violation {
    /// What the instance captured, as `name=value name=value`.
    pub fn instance(&self) -> String {
        format_captures(&self.captures)
    }

    /// What went wrong, with what came instead.
    pub fn reason(&self) -> String {
        let no_event = Sighting::default();
        let last_event = self.events.last().unwrap_or(&no_event);
        let problem = describe_problem(&self.problem, last_event);
        match &self.instead {
            Some(event) => format!("{problem}; {}", describe_next_logged(event)),
            None => problem,
        }
    }
}

fn format_captures(captures: &[Capture]) -> String {
    let pairs: Vec<String> = captures.iter().map(Capture::to_string).collect();
    pairs.join(" ")
}

fn describe_problem(problem: &Problem, last_event: &Sighting) -> String {
    let action = &last_event.action;
    let event_came = if action.is_empty() {
        format!("an event from {} came", last_event.agent)
    } else {
        format!("{action} from {} came", last_event.agent)
    };
    match problem {
        Problem::Prohibited => event_came,
        Problem::Forbidden { pattern } => {
            format!("{event_came} first, which matches never {pattern}")
        }
        Problem::NotAllowed { state } => format!("{event_came}, which is not allowed {state}"),
        Problem::Stray => format!("{event_came} before any start, or after the end"),
        Problem::StepLate { within } => {
            format!("it did not come within {}", format_duration(*within))
        }
        Problem::InstanceLate { within } => {
            let limit = format_duration(*within);
            format!("it did not come within {limit} of the first step")
        }
        Problem::ReplyLate { deadline, zone } => {
            format!("it did not come by {}", zone.format(*deadline))
        }
        Problem::Unfinished => "the trace ended first".to_owned(),
        Problem::InvalidValue { value, class } => match class {
            Some(class) => format!("`{value}` is in the invalid class {class}"),
            None => format!("`{value}` is in no class"),
        },
        Problem::BrokenGuard { captures } => {
            format!("it does not hold for {}", format_captures(captures))
        }
        Problem::NoSuchTransition => format!("`{action}` came, which the net does not have"),
        Problem::TransitionNotEnabled => format!("`{action}` came, which cannot fire there"),
        Problem::FinalMarkingNotReached => "the run ended before the final marking".to_owned(),
    }
}

fn describe_next_logged(event: &Sighting) -> String {
    let logged = if event.action.is_empty() {
        &event.message
    } else {
        &event.action
    };
    let logged = shorten(logged, MAX_QUOTED_WIDTH);
    let level = if event.level.is_empty() {
        String::new()
    } else {
        format!(" ({})", event.level)
    };
    let source = event.source();
    format!("{} next logged {logged}{level} at {source}", event.agent)
}

#[cfg(test)]
mod tests {
    use crate::check::fixtures::{ANSWERED, event, verdict};
    use crate::trace::Sighting;

    #[test]
    fn a_reason_ends_with_what_was_logged_instead() {
        let mut verdict = verdict(ANSWERED, &[event(0, "ann", "ask")]);
        let violation = &mut verdict.violations[0];
        assert_eq!(violation.reason(), "it did not come within 2 s");

        violation.instead = Some(Sighting {
            agent: "ann".into(),
            message: "out of memory".into(),
            level: "error".into(),
            file: "ann.log".into(),
            file_line: 7,
            ..Sighting::default()
        });
        assert_eq!(
            violation.reason(),
            "it did not come within 2 s; ann next logged out of memory (error) at ann.log:7"
        );
    }
}
