//! A finding in one sentence: what was found, beside what is usual.

use super::findings::{Basis, Departure, Evidence, Finding, Share, role_of_kind};
use super::quotes::quoted;
use crate::frame::{Form, Frame};
use crate::trace::text::{Interner, counted, shorten};
use crate::trace::time::{MILLISECOND, format_duration};
use crate::trace::{Level, Sighting, number};

/// The most columns of an action that a sentence quotes, and of a message.
const WIDTH_OF_ACTION: usize = 72;
const WIDTH_OF_MESSAGE: usize = 180;

/// The names that sentences need.
pub(super) struct Wording<'f> {
    pub frame: &'f Frame,
    /// The labels of [`Evidence::Number`].
    pub labels: &'f Interner,
    pub roles: &'f Interner,
}

impl Wording<'_> {
    /// `event` is the sign that stands for the finding.
    pub fn sentence(&self, finding: &Finding, event: &Sighting) -> String {
        let departure = &finding.departure;
        let agent = &event.agent;
        let took = || against_usual(departure, duration);
        match finding.evidence {
            Evidence::Error { is_last_word, .. } => self.of_error(finding, event, is_last_word),
            Evidence::Novelty { .. } => format!(
                "{agent} logs {}, which none of {} passing runs has",
                quoted(&event.description(), WIDTH_OF_MESSAGE),
                departure.values.usual
            ),
            Evidence::OwnTime { kind } => {
                format!(
                    "{agent}'s own work in {} takes {}",
                    self.action(kind),
                    took()
                )
            }
            Evidence::Wait { caller, callee, .. } => format!(
                "calls from {} to {} wait {}",
                self.role(caller),
                self.role(callee),
                took()
            ),
            Evidence::ReportedTime { kind } if departure.shares.found.all == 0 => format!(
                "{agent} logs that {} takes {}, {}",
                self.action(kind),
                duration(departure.values.found),
                how_often(departure.signs.len())
            ),
            Evidence::ReportedTime { kind } => {
                format!("{agent} logs that {} takes {}", self.action(kind), took())
            }
            Evidence::Delay { before, kind } => format!(
                "from {} to {agent}'s {} takes {}",
                self.action(before),
                self.action(kind),
                took()
            ),
            Evidence::MissingStep {
                operation,
                kind,
                is_twin,
            } => self.of_missing_step(finding, operation, kind, is_twin),
            Evidence::MissingSuccessor { before, kind } => {
                self.of_missing_successor(finding, agent, before, kind)
            }
            Evidence::Loop { kind, is_tool_call } => self.of_loop(finding, kind, is_tool_call),
            Evidence::Number { label, .. } => {
                let label = shorten(self.labels.name(label), WIDTH_OF_ACTION);
                format!(
                    "{agent}'s `{label}` is {}",
                    against_usual(departure, amount)
                )
            }
            Evidence::CrashLoop => format!(
                "{agent} crashes and starts again, and gets no further; its last words were {}",
                quoted(&event.description(), WIDTH_OF_MESSAGE)
            ),
            Evidence::Restart => {
                format!("{agent} started again {}", how_often(departure.signs.len()))
            }
            Evidence::Silence => format!(
                "{agent} is silent for the last {}, while the others go on; its longest pause before was {}",
                duration(departure.values.found),
                duration(departure.values.usual)
            ),
            Evidence::Absence => format!(
                "{} logs nothing at all; it usually has {} events",
                self.role(finding.owner),
                departure.values.usual.round()
            ),
            Evidence::EmptyLog { .. } => {
                format!("{agent}'s log is empty, unlike those of the others")
            }
        }
    }

    pub fn role(&self, role: u32) -> &str {
        self.roles.name(role)
    }

    /// The action of a kind, in quotes.
    pub fn action(&self, kind: u32) -> String {
        let action = self.frame.kinds()[kind as usize].action;
        quoted(self.frame.actions().name(action), WIDTH_OF_ACTION)
    }

    fn of_error(&self, finding: &Finding, event: &Sighting, is_last_word: bool) -> String {
        let departure = &finding.departure;
        let agent = &event.agent;
        let row = departure.signs[0].row;
        let text = quoted(&event.description(), WIDTH_OF_MESSAGE);
        let mut sentence = match (finding.role_called(), self.frame.level(row)) {
            (Some(callee), _) if finding.is_unanswered() => {
                format!("{agent} gets no answer from {}: {text}", self.role(callee))
            }
            (Some(callee), _) => format!("{agent}'s calls to {} fail: {text}", self.role(callee)),
            _ if finding.is_unanswered() => {
                format!(
                    "{agent} gets no answer from an address that these logs do not explain: {text}"
                )
            }
            _ if self.frame.form(row) == Form::Span => format!("{agent} fails in {text}"),
            (_, Some(Level::Warning)) => format!("{agent} logs the warning {text}"),
            (_, Some(Level::Error | Level::Fatal)) => format!("{agent} logs the error {text}"),
            _ => format!("{agent} logs {text}"),
        };
        let Share { odd, all } = departure.shares.found;
        if odd > 1 && self.frame.request(row).is_some() {
            sentence += &format!(" in {odd} of {all} requests");
        } else if departure.events > 1 {
            sentence += &format!(" {}", how_often(departure.events as usize));
            let last = departure.signs[departure.signs.len() - 1].row;
            if let Some(nanos) = self.frame.nanos_between(row, last)
                && nanos > 0
            {
                sentence += &format!(" in {}", format_duration(nanos));
            }
        }
        if is_last_word {
            sentence += ", and then nothing more";
        }
        let usual = departure.shares.usual;
        match departure.basis {
            Basis::Reference if usual.odd == 0 => sentence += "; usually it never does",
            Basis::Before if usual.odd == 0 => sentence += "; before that it never did",
            Basis::Reference | Basis::Before if self.frame.request(row).is_some() => {
                sentence += &format!("; usually in {}", percent(usual.ratio()));
            }
            Basis::Reference | Basis::Before => {
                sentence += &format!(
                    "; usually it does in {} of the time",
                    percent(usual.ratio())
                );
            }
            Basis::Nothing if departure.has_stopped => sentence += "; that has stopped",
            Basis::Nothing => {}
        }
        sentence
    }

    fn of_missing_step(
        &self,
        finding: &Finding,
        operation: u32,
        kind: u32,
        is_twin: bool,
    ) -> String {
        let departure = &finding.departure;
        let owner = self.role(finding.owner);
        let of_step = role_of_kind(self.frame, kind);
        let mut step = self.action(kind);
        if of_step != finding.owner {
            step = format!("{}'s {step}", self.role(of_step));
        }
        if is_twin {
            step = format!("one of the lines {step}");
        }
        let Share { odd, all } = departure.shares.found;
        let operation = self.action(operation);
        let usual = match departure.basis {
            Basis::Nothing => String::new(),
            _ => format!(
                "; it usually has it in {}",
                percent(1.0 - departure.shares.usual.ratio())
            ),
        };
        format!("{owner}'s {operation} ends without {step} in {odd} of {all} requests{usual}")
    }

    fn of_missing_successor(
        &self,
        finding: &Finding,
        agent: &str,
        before: u32,
        kind: u32,
    ) -> String {
        let departure = &finding.departure;
        let before = self.action(before);
        let step = self.action(kind);
        let mut sentence = if finding.suspect == finding.owner {
            format!("{agent} never logged {step} after {before}")
        } else {
            format!(
                "{} never logged {step} after {agent}'s {before}",
                self.role(finding.suspect)
            )
        };
        if departure.signs.len() > 1 {
            sentence += &format!(", {}", how_often(departure.signs.len()));
        }
        let Share { odd, all } = match departure.basis {
            Basis::Nothing => departure.shares.found,
            _ => departure.shares.usual,
        };
        sentence += "; it usually follows";
        if departure.values.usual > 0.0 {
            sentence += &format!(" after {}", duration(departure.values.usual));
        }
        format!("{sentence} ({} of {all} times)", all - odd)
    }

    fn of_loop(&self, finding: &Finding, kind: u32, is_tool_call: bool) -> String {
        let values = finding.departure.values;
        let mut sentence = format!(
            "{} repeats {} {}",
            self.role(finding.suspect),
            self.action(kind),
            how_often(values.found as usize)
        );
        if is_tool_call {
            sentence += ", with nothing to tell the calls apart";
        }
        if finding.signs().len() > 1 {
            sentence += &format!(", in each of {} requests", finding.signs().len());
        }
        if values.usual > 0.0 {
            sentence += &format!("; usually {}", how_often(values.usual as usize));
        }
        sentence
    }
}

/// `1.01 s, usually 4 ms (57 of 60 times)`.
fn against_usual(departure: &Departure, show: fn(f64) -> String) -> String {
    let found = show(departure.values.found);
    let usual = show(departure.values.usual);
    let otherwise = match departure.basis {
        Basis::Nothing => "otherwise",
        _ => "usually",
    };
    match departure.shares.found {
        Share { odd: 1, .. } => format!("{found} once, {otherwise} {usual}"),
        Share { odd, all } => format!("{found}, {otherwise} {usual} ({odd} of {all} times)"),
    }
}

pub(super) fn duration(millis: f64) -> String {
    format_duration((millis * MILLISECOND as f64) as i64)
}

/// A number to three digits, or to its last whole one.
fn amount(value: f64) -> String {
    let digits = 3;
    let most_decimals = 9;
    number::to_digits(value, digits, most_decimals)
}

pub(super) fn percent(share: f64) -> String {
    match 100.0 * share {
        small if small > 0.0 && small < 1.0 => "under 1%".to_owned(),
        percent => format!("{percent:.0}%"),
    }
}

fn how_often(times: usize) -> String {
    match times {
        1 => "once".to_owned(),
        _ => counted(times, "time"),
    }
}
