//! Guards across the steps of a scenario, such as `after == before + 1` or
//! `available == 'yes' => date != absent`: their syntax, and when they hold.

use std::sync::LazyLock;

use regex::Regex;

use super::values::is_absent;
use super::variables::{self, Variables};
use crate::query::Operator;
use crate::trace::number;
use crate::trace::text::listed;

/// Sums are rounded to nine decimals, which lets 0.1 + 0.2 equal 0.3.
const ROUNDING_SCALE: f64 = 1e9;

/// The most names that an error lists.
const MAX_LISTED_NAMES: usize = 12;

/// A quoted text, a name or number, the arrow, a comparison operator, or any other character.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"'[^']*'|"[^"]*"|[\w.]+|=>|[<>!=]=?|\S"#).expect("the pattern is valid")
});

/// A condition on an instance's values: if all its premises hold, so must all its claims.
#[derive(Clone, Debug)]
pub struct Guard {
    /// How the spec writes it.
    pub text: String,
    /// The variables that it reads.
    pub variables: Variables,
    premises: Vec<Comparison>,
    claims: Vec<Comparison>,
}

#[derive(Clone, Debug)]
struct Comparison {
    left: Sum,
    operator: Operator,
    right: Sum,
}

/// One side of a comparison. It has at least one term.
#[derive(Clone, Debug)]
struct Sum {
    terms: Vec<Term>,
}

/// A product of at least one factor.
#[derive(Clone, Debug)]
struct Term {
    is_negative: bool,
    factors: Vec<Operand>,
}

#[derive(Clone, Debug)]
enum Operand {
    Variable(usize),
    /// A number, or a text that is not empty.
    Constant(String),
    /// The keyword `absent`, or an empty quoted text.
    Absent,
}

/// What one side of a comparison evaluates to.
enum Value {
    Present(String),
    /// An operand is absent.
    Absent,
    /// The side does arithmetic on a text.
    Invalid,
}

impl Guard {
    /// Parses a guard. `names` has the name of each variable that it may use, by number.
    pub(super) fn parse(text: &str, names: &[Option<&str>]) -> Result<Self, String> {
        // A name may be in braces, as it is in a selector.
        let tokens: Vec<&str> = TOKEN
            .find_iter(text)
            .map(|token| token.as_str())
            .filter(|token| !matches!(*token, "{" | "}"))
            .collect();
        let mut parser = Parser {
            names,
            used: variables::NONE,
        };
        let mut premises = Vec::new();
        let mut claim_tokens = &tokens[..];
        if let Some(arrow) = tokens.iter().position(|token| *token == "=>") {
            premises = parser.conjunction(&tokens[..arrow])?;
            claim_tokens = &tokens[arrow + 1..];
        }
        let claims = parser.conjunction(claim_tokens)?;
        Ok(Self {
            text: text.into(),
            variables: parser.used,
            premises,
            claims,
        })
    }

    /// Whether it holds for the variables' values. A claim about an absent value counts as true.
    pub fn holds(&self, values: &[String]) -> bool {
        let is_true = |comparison: &Comparison| comparison.holds(values) == Some(true);
        let is_false = |comparison: &Comparison| comparison.holds(values) == Some(false);
        let applies = self.premises.iter().all(is_true);
        !applies || !self.claims.iter().any(is_false)
    }
}

impl Comparison {
    /// Whether the comparison holds. It is `None` if a side is absent, unless the comparison tests
    /// for that with the keyword `absent`.
    fn holds(&self, values: &[String]) -> Option<bool> {
        let tests_presence = self.left.is_absent_keyword() || self.right.is_absent_keyword();
        match (self.left.evaluate(values), self.right.evaluate(values)) {
            (Value::Invalid, _) | (_, Value::Invalid) => Some(false),
            (left, right) if tests_presence => {
                let left_is_present = matches!(left, Value::Present(_));
                let right_is_present = matches!(right, Value::Present(_));
                // Only presence is compared, so two absent sides are equal.
                Some(self.operator.holds(left_is_present.cmp(&right_is_present)))
            }
            (Value::Present(left), Value::Present(right)) => {
                Some(compare(&left, self.operator, &right))
            }
            (Value::Absent, _) | (_, Value::Absent) => None,
        }
    }
}

/// Unlike a selector, a guard does arithmetic, so its `=` takes `10` and `10.0` for one number.
fn compare(left: &str, operator: Operator, right: &str) -> bool {
    if let Some(order) = number::compare(left, right) {
        operator.holds(order)
    } else if operator.is_equality() {
        operator.compare(&left.to_lowercase(), &right.to_lowercase())
    } else {
        operator.compare(left, right)
    }
}

impl Sum {
    fn evaluate(&self, values: &[String]) -> Value {
        if let Some(operand) = self.lone_operand() {
            return match operand.text(values) {
                Some(text) => Value::Present(text.to_owned()),
                None => Value::Absent,
            };
        }
        let mut operands = self.terms.iter().flat_map(|term| &term.factors);
        if operands.any(|operand| operand.text(values).is_none()) {
            return Value::Absent;
        }
        let products = self.terms.iter().map(|term| term.evaluate(values));
        let Some(total) = products.sum::<Option<f64>>() else {
            return Value::Invalid;
        };
        let rounded = (total * ROUNDING_SCALE).round() / ROUNDING_SCALE;
        Value::Present(rounded.to_string())
    }

    /// Its one operand, if it does no arithmetic.
    fn lone_operand(&self) -> Option<&Operand> {
        match &self.terms[..] {
            [term] if !term.is_negative && term.factors.len() == 1 => term.factors.first(),
            _ => None,
        }
    }

    fn is_absent_keyword(&self) -> bool {
        let first = &self.terms[0].factors[0];
        matches!(first, Operand::Absent)
    }
}

impl Term {
    fn evaluate(&self, values: &[String]) -> Option<f64> {
        let mut product = if self.is_negative { -1.0 } else { 1.0 };
        for factor in &self.factors {
            product *= number::parse(factor.text(values)?)?;
        }
        Some(product)
    }
}

impl Operand {
    /// Its value, unless it is absent.
    fn text<'a>(&'a self, values: &'a [String]) -> Option<&'a str> {
        match self {
            Self::Variable(variable) if is_absent(&values[*variable]) => None,
            Self::Variable(variable) => Some(&values[*variable]),
            Self::Constant(text) => Some(text),
            Self::Absent => None,
        }
    }
}

/// Parses slices of tokens, from the operator that binds most loosely down to an operand.
struct Parser<'a> {
    names: &'a [Option<&'a str>],
    /// The variables that it has met.
    used: Variables,
}

impl Parser<'_> {
    fn conjunction(&mut self, tokens: &[&str]) -> Result<Vec<Comparison>, String> {
        let parts = tokens.split(|token| *token == "and");
        parts.map(|part| self.comparison(part)).collect()
    }

    fn comparison(&mut self, tokens: &[&str]) -> Result<Comparison, String> {
        for (index, token) in tokens.iter().enumerate() {
            if let Some((operator, _rest)) = Operator::strip(token) {
                return Ok(Comparison {
                    left: self.sum(&tokens[..index])?,
                    operator,
                    right: self.sum(&tokens[index + 1..])?,
                });
            }
        }
        let advice = "write comparisons such as `after == before + 1`, joined by `and`, \
                      with at most one `=>`";
        Err(advice.into())
    }

    fn sum(&mut self, tokens: &[&str]) -> Result<Sum, String> {
        if tokens.is_empty() {
            return Err("a comparison needs both its sides".into());
        }
        // Each sign starts a term.
        let parts = tokens.chunk_by(|_, next| !matches!(*next, "+" | "-"));
        let mut terms = Vec::new();
        for part in parts {
            terms.push(self.term(part)?);
        }
        Ok(Sum { terms })
    }

    fn term(&mut self, tokens: &[&str]) -> Result<Term, String> {
        let is_negative = tokens.first() == Some(&"-");
        let unsigned = match tokens {
            ["+" | "-", rest @ ..] => rest,
            _ => tokens,
        };
        let mut factors = Vec::new();
        for part in unsigned.split(|token| *token == "*") {
            factors.push(self.operand(part)?);
        }
        Ok(Term {
            is_negative,
            factors,
        })
    }

    fn operand(&mut self, tokens: &[&str]) -> Result<Operand, String> {
        if let &[token] = tokens {
            if let Some(variable) = self.names.iter().position(|name| *name == Some(token)) {
                self.used |= variables::only(variable);
                return Ok(Operand::Variable(variable));
            }
            if let Some(operand) = constant(token) {
                return Ok(operand);
            }
        }
        Err(format!(
            "`{}` is no number, quoted text or captured name; the names are {}",
            tokens.join(" "),
            listed(self.names.iter().flatten(), MAX_LISTED_NAMES)
        ))
    }
}

/// The operand for a token that is `absent`, a quoted text or a number.
fn constant(token: &str) -> Option<Operand> {
    let is_quoted = token.len() > 1 && token.starts_with(['\'', '"']);
    if token == "absent" {
        Some(Operand::Absent)
    } else if is_quoted {
        match &token[1..token.len() - 1] {
            "" => Some(Operand::Absent),
            text => Some(Operand::Constant(text.into())),
        }
    } else if number::parse(token).is_some() {
        Some(Operand::Constant(token.into()))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::{Guard, variables};

    const NAMES: [Option<&str>; 3] = [Some("before"), Some("after"), Some("date")];

    fn holds(text: &str) -> bool {
        let values = ["9", "10", "Null"].map(String::from);
        Guard::parse(text, &NAMES).unwrap().holds(&values)
    }

    #[test]
    fn sums_premises_and_absence() {
        assert!(holds("after == before + 1 and after <= 2 * 5"));
        assert!(holds("date == absent"));
        assert!(holds("date > 3"));
        assert!(holds("before > 9 => after < 0"));
        assert!(holds("-before < 0"));
        assert!(holds("0.1 + 0.2 == 0.3"));

        assert!(!holds("after == before"));
        assert!(!holds("before == 9 => date != absent"));
        assert!(!holds("after - 2 >= before"));
        assert!(!holds("'nine' + 1 == after"));
    }

    #[test]
    fn a_guard_knows_the_variables_that_it_reads() {
        let guard = Guard::parse("{before} > 1 => date != absent", &NAMES).unwrap();
        let before = variables::only(0);
        let date = variables::only(2);
        assert_eq!(guard.variables, before | date);
    }

    #[test]
    fn malformed_guards_are_refused() {
        let problem = |text| Guard::parse(text, &NAMES).unwrap_err();
        assert!(problem("afer > 1").contains("`afer`"));
        assert_eq!(problem("after >"), "a comparison needs both its sides");
    }
}
