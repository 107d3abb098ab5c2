//! Test cases from a scenario's value classes: combinations of classes, each with sample values
//! and the verdict that a correct system gives.

use hashbrown::HashSet;

use super::guard::Guard;
use super::machine::Machine;
use super::values::Value;
use crate::trace::number;
use crate::{Error, Result};

/// The most cases that are listed. Nobody runs more, and they are all held in memory.
const MAX_CASES: usize = 100_000;

/// The most combinations of samples that are tried against the guards for one case. Their number
/// grows exponentially with the number of values.
const MAX_TRIES: usize = 2000;

/// One combination of classes.
pub struct Case {
    /// The index of each value's class.
    pub classes: Vec<usize>,
    /// A sample of each value. Where the classes allow it, the samples satisfy the guards.
    pub samples: Vec<String>,
    /// Why the case is invalid, if it is.
    pub fault: Option<String>,
}

/// Which combinations of classes become cases.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Combinations {
    /// Every one.
    All,
    /// A few that cover every pair of classes.
    Pairwise,
}

/// The cases of a scenario's values.
pub fn cases(machine: &Machine, wanted: Combinations) -> Result<Vec<Case>> {
    let values = machine.values.iter();
    let sizes: Vec<usize> = values.map(|value| value.classes.len()).collect();
    let count = count_combinations(&sizes);

    // With two values or fewer, covering every pair takes every combination.
    let is_pairwise = wanted == Combinations::Pairwise && sizes.len() > 2;
    let combinations = if count == 0 {
        Vec::new()
    } else if is_pairwise {
        pairwise(&sizes)
    } else if count <= MAX_CASES {
        (0..count).map(|n| nth_combination(n, &sizes)).collect()
    } else {
        return Err(Error::request(format!(
            "`{}` has more than {MAX_CASES} combinations; --pairwise gives few that cover every pair",
            machine.name
        )));
    };
    Ok(combinations
        .into_iter()
        .map(|classes| make_case(machine, classes))
        .collect())
}

/// How many ways there are to choose one item from each of some lists, which have these sizes.
fn count_combinations(sizes: &[usize]) -> usize {
    sizes.iter().copied().fold(1, usize::saturating_mul)
}

/// The combination with this number, as an index into each of the lists that have these sizes.
/// Combinations are counted as on an odometer: the last choice changes fastest.
fn nth_combination(mut number: usize, sizes: &[usize]) -> Vec<usize> {
    let mut choices = vec![0; sizes.len()];
    for (choice, size) in choices.iter_mut().zip(sizes).rev() {
        *choice = number % size;
        number /= size;
    }
    choices
}

/// One class of one value, both by their indices.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
struct Choice {
    value: usize,
    class: usize,
}

/// The pairs of choices that are together in some combination, each in both orders.
type CoveredPairs = HashSet<(Choice, Choice)>;

/// Few combinations in which each class of one value meets each class of every other. Each starts
/// from a pair that is not covered yet.
fn pairwise(sizes: &[usize]) -> Vec<Vec<usize>> {
    let mut covered = CoveredPairs::new();
    let mut combinations = Vec::new();
    for pair in all_pairs(sizes) {
        if covered.contains(&pair) {
            continue;
        }
        let chosen = complete_greedily(pair, sizes, &covered);
        for &one in &chosen {
            for &other in &chosen {
                covered.insert((one, other));
            }
        }
        combinations.push(chosen.iter().map(|choice| choice.class).collect());
    }
    combinations
}

fn choices_for(value: usize, sizes: &[usize]) -> impl Iterator<Item = Choice> {
    (0..sizes[value]).map(move |class| Choice { value, class })
}

fn all_pairs(sizes: &[usize]) -> Vec<(Choice, Choice)> {
    let mut pairs = Vec::new();
    for value in 0..sizes.len() {
        for one in choices_for(value, sizes) {
            for later_value in value + 1..sizes.len() {
                pairs.extend(choices_for(later_value, sizes).map(|other| (one, other)));
            }
        }
    }
    pairs
}

/// Adds to a pair, for each other value, the first class that covers the most new pairs.
fn complete_greedily(
    (one, other): (Choice, Choice),
    sizes: &[usize],
    covered: &CoveredPairs,
) -> Vec<Choice> {
    let mut chosen = vec![one, other];
    for value in 0..sizes.len() {
        if value == one.value || value == other.value {
            continue;
        }
        let repeated_pairs = |choice: &Choice| {
            let pairs = chosen.iter().map(|earlier| (*earlier, *choice));
            pairs.filter(|pair| covered.contains(pair)).count()
        };
        if let Some(best) = choices_for(value, sizes).min_by_key(repeated_pairs) {
            chosen.push(best);
        }
    }
    chosen.sort_unstable_by_key(|choice| choice.value);
    chosen
}

fn make_case(machine: &Machine, classes: Vec<usize>) -> Case {
    let chosen = machine.values.iter().zip(&classes);
    let candidates: Vec<Vec<String>> = chosen
        .map(|(value, class)| candidate_samples(value, *class))
        .collect();
    let mut samples: Vec<String> = candidates.iter().map(|texts| texts[0].clone()).collect();

    let mut fault = invalid_class(machine, &classes);
    if fault.is_none() {
        if let Some(satisfying) = satisfying_samples(machine, &candidates) {
            samples = satisfying;
        } else if let Some(guard) = broken_guard(machine, &samples) {
            fault = Some(format!("the guard `{}` does not hold", guard.text));
        }
    }
    Case {
        classes,
        samples,
        fault,
    }
}

/// The samples to try for a class, the plainest first: its middle, its boundaries, and then the
/// numbers next to these samples, if they are in the class too.
fn candidate_samples(value: &Value, class: usize) -> Vec<String> {
    let mut candidates = vec![value.classes[class].sample()];
    candidates.extend(value.classes[class].boundaries());

    let texts = candidates.iter();
    let numbers: Vec<f64> = texts.filter_map(|text| number::parse(text)).collect();
    for number in numbers {
        for neighbour in [number + 1.0, number - 1.0] {
            let neighbour = neighbour.to_string();
            if value.class_of(&neighbour) == Some(class) {
                candidates.push(neighbour);
            }
        }
    }
    candidates
}

/// A sentence on the first value whose chosen class is invalid, if there is one.
fn invalid_class(machine: &Machine, classes: &[usize]) -> Option<String> {
    for (value, &class) in machine.values.iter().zip(classes) {
        let class = &value.classes[class];
        if !class.is_valid {
            let name = &machine.variables[value.variable];
            return Some(format!("{name} is in the invalid class {}", class.text));
        }
    }
    None
}

/// The first choice of one candidate for each value under which every guard holds.
fn satisfying_samples(machine: &Machine, candidates: &[Vec<String>]) -> Option<Vec<String>> {
    let sizes: Vec<usize> = candidates.iter().map(Vec::len).collect();
    for number in 0..count_combinations(&sizes).min(MAX_TRIES) {
        let samples: Vec<String> = candidates
            .iter()
            .zip(nth_combination(number, &sizes))
            .map(|(texts, choice)| texts[choice].clone())
            .collect();
        if broken_guard(machine, &samples).is_none() {
            return Some(samples);
        }
    }
    None
}

fn broken_guard<'m>(machine: &'m Machine, samples: &[String]) -> Option<&'m Guard> {
    let mut values = vec![String::new(); machine.variables.len()];
    for (value, sample) in machine.values.iter().zip(samples) {
        values[value.variable] = sample.clone();
    }
    machine.guards.iter().find(|guard| !guard.holds(&values))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::model::values::Class;

    fn value(variable: usize, classes: &[&str]) -> Value {
        let parse = |text: &&str| Class::valid(text.to_string()).unwrap();
        let classes = classes.iter().map(parse).collect();
        Value { variable, classes }
    }

    #[test]
    fn every_pair_is_met_in_few_cases() {
        let sizes = [3, 2, 4, 3, 3];
        let cases = pairwise(&sizes);
        assert!(cases.len() <= 18);
        for one in 0..sizes.len() {
            for other in one + 1..sizes.len() {
                let met: BTreeSet<_> = cases.iter().map(|case| (case[one], case[other])).collect();
                assert_eq!(met.len(), sizes[one] * sizes[other]);
            }
        }
    }

    #[test]
    fn the_last_choice_changes_fastest() {
        let letters = ["a", "b"];
        let digits = ["1", "2", "3"];
        let nth = |number| {
            let choices = nth_combination(number, &[letters.len(), digits.len()]);
            format!("{}{}", letters[choices[0]], digits[choices[1]])
        };
        assert_eq!(nth(1), "a2");
        assert_eq!(nth(5), "b3");
    }

    #[test]
    fn neighbours_outside_the_class_are_no_candidates() {
        let candidates = candidate_samples(&value(0, &["1..9"]), 0);
        assert_eq!(candidates, ["5", "1", "9", "6", "4", "2", "8"]);
    }

    #[test]
    fn a_value_with_no_class_leaves_no_pairwise_case() {
        let machine = Machine {
            variables: ["a", "b", "c"].map(String::from).into(),
            values: vec![value(0, &[]), value(1, &["x"]), value(2, &["y"])],
            ..Machine::default()
        };
        let cases = cases(&machine, Combinations::Pairwise).unwrap();
        assert!(cases.is_empty());
    }
}
