//! Guards across steps, such as `after == before + 1` or `available == 'yes' => date != absent`.

use std::sync::LazyLock;

use regex::Regex;

use super::Variables;
use super::values::is_absent;
use crate::query::Operator;
use crate::trace::number;
use crate::trace::text::listed;

#[derive(Clone, Debug)]
enum Operand {
    Variable(usize),
    Constant(String),
}

/// Products that are added: each has a sign and its factors.
type Sum = Vec<(f64, Vec<Operand>)>;

#[derive(Clone, Debug)]
struct Comparison(Sum, Operator, Sum);

/// A condition on an instance's values.
#[derive(Clone, Debug)]
pub struct Guard {
    /// How the spec writes it.
    pub text: String,
    /// The variables that it reads.
    pub variables: Variables,
    premises: Vec<Comparison>,
    claims: Vec<Comparison>,
}

fn value(sum: &Sum, values: &[String]) -> Option<String> {
    fn text<'a>(operand: &'a Operand, values: &'a [String]) -> &'a str {
        match operand {
            Operand::Variable(variable) if is_absent(&values[*variable]) => "",
            Operand::Variable(variable) => &values[*variable],
            Operand::Constant(text) => text,
        }
    }
    let operands = || {
        sum.iter()
            .flat_map(|(_, factors)| factors)
            .map(|operand| text(operand, values))
    };
    if operands().count() == 1 && sum[0].0 > 0.0 || operands().any(str::is_empty) {
        return operands().min_by_key(|text| text.len()).map(str::to_owned);
    }
    let product = |(sign, factors): &(f64, Vec<Operand>)| {
        factors.iter().try_fold(*sign, |product, operand| {
            Some(product * number::parse(text(operand, values))?)
        })
    };
    // Rounding lets 0.1 + 0.2 equal 0.3.
    sum.iter()
        .map(product)
        .sum::<Option<f64>>()
        .map(|total| ((total * 1e9).round() / 1e9).to_string())
}

impl Comparison {
    /// Whether it holds; `None` if it is about a value that is absent, and not about its absence.
    fn holds(&self, values: &[String]) -> Option<bool> {
        let Self(left, operator, right) = self;
        let (Some(one), Some(other)) = (value(left, values), value(right, values)) else {
            return Some(false);
        };
        let asks_absence = [left, right]
            .iter()
            .any(|sum| matches!(&sum[0].1[0], Operand::Constant(text) if text.is_empty()));
        match (one.is_empty() || other.is_empty(), asks_absence) {
            (_, true) => Some(operator.holds(other.is_empty().cmp(&one.is_empty()))),
            (true, false) => None,
            // Unlike a selector, a guard does arithmetic, so its `=` takes `10` and `10.0` for one number.
            _ => Some(match number::compare(&one, &other) {
                Some(order) => operator.holds(order),
                None if operator.is_equality() => {
                    operator.compare(&one.to_lowercase(), &other.to_lowercase())
                }
                None => operator.compare(&one, &other),
            }),
        }
    }
}

impl Guard {
    /// Parses a guard. `names` are the variables, by number, that it may use.
    pub(super) fn parse(text: &str, names: &[Option<&str>]) -> Result<Self, String> {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"'[^']*'|"[^"]*"|[\w.]+|=>|[<>!=]=?|\S"#).expect("the pattern is valid")
        });
        let tokens: Vec<&str> = TOKEN
            .find_iter(text)
            .map(|token| token.as_str())
            .filter(|token| !matches!(*token, "{" | "}"))
            .collect();
        let mut variables = 0;
        let mut operand = |tokens: &[&str]| match (
            tokens,
            tokens
                .first()
                .and_then(|token| names.iter().position(|name| *name == Some(token))),
        ) {
            ([_], Some(variable)) => {
                Ok(Operand::Variable(variable)).inspect(|_| variables |= 1 << variable)
            }
            (["absent"], _) => Ok(Operand::Constant(String::new())),
            ([token], _) if token.len() > 1 && token.starts_with(['\'', '"']) => {
                Ok(Operand::Constant(token[1..token.len() - 1].into()))
            }
            ([token], _) if number::parse(token).is_some() => {
                Ok(Operand::Constant(token.to_string()))
            }
            _ => Err(format!(
                "`{}` is no number, quoted text or captured name; the names are {}",
                tokens.join(" "),
                listed(names.iter().flatten(), 12)
            )),
        };
        let mut sum = |tokens: &[&str]| -> Result<Sum, String> {
            let signed = tokens
                .chunk_by(|_, next| !matches!(*next, "+" | "-"))
                .map(|term| {
                    (
                        if term[0] == "-" { -1.0 } else { 1.0 },
                        &term[usize::from(matches!(term[0], "+" | "-"))..],
                    )
                });
            let terms: Sum = signed
                .map(|(sign, term)| {
                    Ok((
                        sign,
                        term.split(|token| *token == "*")
                            .map(&mut operand)
                            .collect::<Result<_, String>>()?,
                    ))
                })
                .collect::<Result<_, String>>()?;
            if terms.is_empty() {
                Err("a comparison needs both its sides".into())
            } else {
                Ok(terms)
            }
        };
        let mut comparison = |tokens: &[&str]| {
            let found = tokens
                .iter()
                .enumerate()
                .find_map(|(at, token)| Some((at, Operator::strip(token)?.0)));
            let (at, operator) = found
                .ok_or("write comparisons such as `after == before + 1`, joined by `and`, with at most one `=>`")?;
            Ok::<_, String>(Comparison(
                sum(&tokens[..at])?,
                operator,
                sum(&tokens[at + 1..])?,
            ))
        };
        let mut all = |tokens: &[&str]| {
            tokens
                .split(|token| *token == "and")
                .map(&mut comparison)
                .collect::<Result<Vec<_>, _>>()
        };
        let (premises, claims) = match tokens.iter().position(|token| *token == "=>") {
            Some(arrow) => (all(&tokens[..arrow])?, all(&tokens[arrow + 1..])?),
            None => (Vec::new(), all(&tokens)?),
        };
        Ok(Self {
            text: text.into(),
            variables,
            premises,
            claims,
        })
    }

    /// Whether it holds for the variables' values. A claim about an absent value does.
    pub fn holds(&self, values: &[String]) -> bool {
        self.premises
            .iter()
            .any(|premise| premise.holds(values) != Some(true))
            || self
                .claims
                .iter()
                .all(|claim| claim.holds(values) != Some(false))
    }
}

#[cfg(test)]
mod tests {
    use super::Guard;

    #[test]
    fn sums_premises_and_absence() {
        let (names, values) = (
            ["before", "after", "date"].map(Some),
            ["9", "10", "Null"].map(String::from),
        );
        let holds = |text| Guard::parse(text, &names).unwrap().holds(&values);
        assert!(
            [
                "after == before + 1 and after <= 2 * 5",
                "date == absent",
                "date > 3",
                "before > 9 => after < 0",
                "-before < 0"
            ]
            .into_iter()
            .all(holds)
        );
        assert!(
            ![
                "after == before",
                "before == 9 => date != absent",
                "after - 2 >= before"
            ]
            .into_iter()
            .any(holds)
        );
        assert!(
            Guard::parse("afer > 1", &names)
                .unwrap_err()
                .contains("`afer`")
        );
    }
}
