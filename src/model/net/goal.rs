//! The goal of `--reach`: conditions on the tokens of some places, such as `a>=1, b=0`.

use super::petri::Net;
use crate::query::Operator;
use crate::trace::text::{closest, listed};
use crate::{Error, Result};

/// The most places that an error lists.
const MAX_LISTED_PLACES: usize = 12;

/// Conditions that a marking must all meet.
pub struct Goal {
    conditions: Vec<Condition>,
}

struct Condition {
    place: usize,
    operator: Operator,
    tokens: u32,
}

impl Goal {
    /// Parses conditions. A name alone asks for a token in that place.
    pub fn parse(text: &str, net: &Net) -> Result<Self> {
        let mut conditions = Vec::new();
        for part in text.split(',') {
            conditions.push(Condition::parse(part.trim(), net)?);
        }
        Ok(Self { conditions })
    }

    pub(super) fn is_met_by(&self, marking: &[u32]) -> bool {
        self.conditions.iter().all(|condition| {
            let order = marking[condition.place].cmp(&condition.tokens);
            condition.operator.holds(order)
        })
    }
}

impl Condition {
    /// Reads from the end, since a place's name may itself have a `>` or digits in it.
    fn parse(text: &str, net: &Net) -> Result<Self> {
        let before_number = text.trim_end_matches(|c: char| c.is_ascii_digit());
        let number = &text[before_number.len()..];
        let before_number = before_number.trim_end();
        let name = before_number.trim_end_matches(['=', '<', '>', '!']);
        let symbol = &before_number[name.len()..];

        match (Operator::strip(symbol), number.parse()) {
            (Some((operator, _rest)), Ok(tokens)) => Ok(Self {
                place: find_place(name.trim(), net)?,
                operator,
                tokens,
            }),
            _ => Ok(Self {
                place: find_place(text, net)?,
                operator: Operator::AtLeast,
                tokens: 1,
            }),
        }
    }
}

fn find_place(name: &str, net: &Net) -> Result<usize> {
    let names = || net.places.iter().map(|place| place.name.as_str());
    if let Some(place) = names().position(|known| known == name) {
        return Ok(place);
    }
    let advice = match closest(name, names()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("the places are {}", listed(names(), MAX_LISTED_PLACES)),
    };
    let problem = format!("no place is named `{name}`; {advice}");
    Err(Error::request(problem))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::net::Place;

    #[test]
    fn names_may_have_digits_and_signs() {
        let mut net = Net::default();
        for name in ["p1", "a>b.ask"] {
            net.add_place(Place {
                name: name.into(),
                ..Place::default()
            });
        }
        let goal = Goal::parse("p1, a>b.ask <= 2", &net).unwrap();
        assert!(goal.is_met_by(&[1, 2]));
        assert!(!goal.is_met_by(&[0, 2]));
        assert!(!goal.is_met_by(&[1, 3]));
    }
}
