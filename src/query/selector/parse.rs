//! Makes a selector from its text. It refuses one that would be too costly to match, and puts the
//! terms in the order that rejects an event soonest.

use super::{OwnGuard, Selector};
use crate::query::binding::Binding;
use crate::query::capture::Slots;
use crate::query::condition::Test;
use crate::query::guard::Guard;
use crate::query::syntax::{is_lone_operator, split_condition, split_terms};
use crate::query::term::Term;
use crate::trace::text::shorten;
use crate::trace::time::Zone;
use crate::{Error, Result};

/// The longest selector, in bytes. A search recurses for each capture, so this bounds its depth.
const MAX_LENGTH: usize = 4096;
/// The most captures that may stand between `#`s, where each multiplies the ways to match.
const MAX_FLOATING_CAPTURES: usize = 3;
/// The width to which an error message cuts a selector: enough to recognise it.
const QUOTED_WIDTH: usize = 200;

impl Selector {
    /// Parses a selector. `zone` is that of its times and of the time words of built keys.
    pub fn parse(text: &str, zone: Zone) -> Result<Self> {
        Self::build(text, zone).map_err(|problem| Error::Selector {
            text: shorten(text, QUOTED_WIDTH).into(),
            problem,
        })
    }

    /// Parses a selector that stands alone, so that every capture it compares with must be its own.
    pub fn parse_closed(text: &str, zone: Zone) -> Result<Self> {
        let selector = Self::parse(text, zone)?;
        match selector.open_guards.first() {
            Some(guard) => Err(Error::Selector {
                text: text.into(),
                problem: format!("nothing captures `{{{}}}`", guard.name),
            }),
            None => Ok(selector),
        }
    }

    /// Whether a text is conditions and nothing else.
    pub fn is_conditions(text: &str) -> bool {
        let Ok(terms) = split_terms(text) else {
            return false;
        };
        !terms.is_empty() && terms.iter().all(|term| split_condition(term).is_some())
    }

    fn build(text: &str, zone: Zone) -> Result<Self, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!("longer than the limit of {MAX_LENGTH} bytes"));
        }
        let mut slots = Slots::default();
        let mut terms = parse_terms(text, zone, &mut slots)?;
        check_floating_captures(&terms)?;

        let mut own_guards = Vec::new();
        let mut open_guards = Vec::new();
        for guard in terms.iter().filter_map(guard_of) {
            match slots.find(&guard.name) {
                Some(capture_slot) => own_guards.push(OwnGuard {
                    guard,
                    capture_slot,
                }),
                None => open_guards.push(guard),
            }
        }

        terms.sort_by_key(Stage::of);
        let first_capturing = terms.partition_point(|term| term.capture_count() == 0);
        Ok(Self {
            text: text.to_owned(),
            zone,
            terms,
            first_capturing,
            slots,
            own_guards,
            open_guards,
        })
    }
}

/// When a term is tested. Keys go before conditions, since they reject sooner than a search of the
/// message. Terms that capture go last, since they need room for the captures.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Key,
    Condition,
    CapturingKey,
    CapturingCondition,
}

impl Stage {
    fn of(term: &Term) -> Self {
        let captures = term.capture_count() > 0;
        match term {
            Term::Key(_) if captures => Self::CapturingKey,
            Term::Key(_) => Self::Key,
            Term::Condition(_) if captures => Self::CapturingCondition,
            Term::Condition(_) => Self::Condition,
        }
    }
}

fn parse_terms(text: &str, zone: Zone, slots: &mut Slots) -> Result<Vec<Term>, String> {
    let mut typed_terms = split_terms(text)?;
    if typed_terms.len() > 1 && typed_terms.iter().any(|term| is_lone_operator(term)) {
        return Err(
            "write a condition with no spaces around its operator, as in level>=warning".into(),
        );
    }
    // As in AMQP, the empty selector is the binding key with no words.
    if typed_terms.is_empty() {
        typed_terms.push("");
    }
    let mut terms = Vec::new();
    for typed in typed_terms {
        terms.push(Term::parse(typed, zone, slots)?);
    }
    Ok(terms)
}

fn check_floating_captures(terms: &[Term]) -> Result<(), String> {
    let keys = terms.iter().filter_map(Term::as_key);
    let floating: usize = keys.map(Binding::floating_captures).sum();
    if floating > MAX_FLOATING_CAPTURES {
        return Err(format!(
            "more than {MAX_FLOATING_CAPTURES} captures stand between `#`s"
        ));
    }
    Ok(())
}

fn guard_of(term: &Term) -> Option<Guard> {
    match &term.as_condition()?.test {
        Test::Guard(guard) => Some(guard.clone()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mistakes_are_named() {
        for (text, problem) in [
            ("message='a b", "never closed"),
            ("level>=erorr", "no rank"),
            ("level >= error", "no spaces"),
            ("a!={x}", "nothing captures"),
            ("#.{a}.#.{b}.# #.{c}.#.{d}.#", "more than 3 captures"),
        ] {
            let error = Selector::parse_closed(text, Zone::UTC).unwrap_err();
            assert!(error.to_string().contains(problem), "{text}");
        }
    }
}
