//! Test cases from value classes: combinations of classes, with samples and the expected verdict.

use hashbrown::HashSet;

use super::Machine;
use crate::{Error, Result};

/// The most cases that are listed, and the most samples that are tried for one.
const MAX_CASES: usize = 100_000;
const TRIES: usize = 2000;

/// One combination.
pub struct Case {
    /// The class of each value.
    pub classes: Vec<usize>,
    /// A sample of each. Where the classes allow it, they satisfy the guards.
    pub samples: Vec<String>,
    /// Why the case is invalid, if it is.
    pub fault: Option<String>,
}

/// The combination with some number, where each place has so many choices.
fn nth(mut number: usize, sizes: &[usize]) -> Vec<usize> {
    let mut chosen = vec![0; sizes.len()];
    for (choice, size) in chosen.iter_mut().zip(sizes).rev() {
        (*choice, number) = (number % size, number / size);
    }
    chosen
}

fn combinations(sizes: &[usize]) -> usize {
    sizes
        .iter()
        .fold(1, |count, size| count.saturating_mul(*size))
}

/// Few combinations in which each class of one value meets each of every other: each starts from a
/// pair that none has yet, and takes for each other value the class that adds the most.
fn pairwise(sizes: &[usize]) -> Vec<Vec<usize>> {
    let choices = |place: usize| (0..sizes[place]).map(move |class| (place, class));
    let pairs: Vec<_> = (0..sizes.len())
        .flat_map(choices)
        .flat_map(|one| {
            (one.0 + 1..sizes.len())
                .flat_map(choices)
                .map(move |other| (one, other))
        })
        .collect();
    let (mut met, mut all) = (HashSet::new(), Vec::new());
    for (one, other) in pairs {
        if met.contains(&(one, other)) {
            continue;
        }
        let mut chosen = vec![one, other];
        for place in (0..sizes.len()).filter(|place| ![one.0, other.0].contains(place)) {
            let gain = |choice: &(usize, usize)| {
                chosen
                    .iter()
                    .filter(|earlier| !met.contains(&(*choice.min(earlier), *choice.max(earlier))))
                    .count()
            };
            chosen.extend(choices(place).rev().max_by_key(gain));
        }
        chosen.sort_unstable();
        met.extend(
            chosen
                .iter()
                .flat_map(|one| chosen.iter().map(move |other| (*one, *other))),
        );
        all.push(chosen.into_iter().map(|(_, class)| class).collect());
    }
    all
}

fn case(machine: &Machine, classes: Vec<usize>) -> Case {
    let chosen = || {
        machine
            .values
            .iter()
            .zip(&classes)
            .map(|(value, class)| (value, &value.classes[*class]))
    };
    let near = |text: &String| {
        crate::trace::number::parse(text)
            .into_iter()
            .flat_map(|number| [number + 1.0, number - 1.0])
            .map(|number| number.to_string())
    };
    let candidates =
        |((value, class), index): ((&super::values::Value, &super::values::Class), &usize)| {
            let plain: Vec<String> = [class.sample()]
                .into_iter()
                .chain(class.boundaries())
                .collect();
            let others: Vec<String> = plain
                .iter()
                .flat_map(near)
                .filter(|text| value.class_of(text) == Some(*index))
                .collect();
            [plain, others].concat()
        };
    let candidates: Vec<Vec<String>> = chosen().zip(&classes).map(candidates).collect();
    let sizes: Vec<usize> = candidates.iter().map(Vec::len).collect();
    let samples = |number: usize| {
        nth(number, &sizes)
            .into_iter()
            .zip(&candidates)
            .map(|(choice, texts)| texts[choice].clone())
            .collect::<Vec<_>>()
    };
    let broken = |samples: &Vec<String>| {
        let mut values = vec![String::new(); machine.variables.len()];
        machine
            .values
            .iter()
            .zip(samples)
            .for_each(|(value, sample)| values[value.variable] = sample.clone());
        machine
            .guards
            .iter()
            .find(|guard| !guard.holds(&values))
            .map(|guard| guard.text.clone())
    };
    let invalid = chosen()
        .find(|(_, class)| !class.is_valid)
        .map(|(value, class)| {
            format!(
                "{} is in the invalid class {}",
                machine.variables[value.variable], class.text
            )
        });
    let tries = if invalid.is_some() {
        1
    } else {
        combinations(&sizes).min(TRIES)
    };
    let samples = (0..tries)
        .map(samples)
        .find(|samples| broken(samples).is_none())
        .unwrap_or_else(|| samples(0));
    Case {
        fault: invalid
            .or_else(|| broken(&samples).map(|guard| format!("the guard `{guard}` does not hold"))),
        classes: classes.clone(),
        samples,
    }
}

/// The cases of a scenario's values: all, or with `pairs` a set that covers every pair of classes.
pub fn cases(machine: &Machine, pairs: bool) -> Result<Vec<Case>> {
    let sizes: Vec<usize> = machine
        .values
        .iter()
        .map(|value| value.classes.len())
        .collect();
    let chosen = match combinations(&sizes) {
        _ if pairs && sizes.len() > 2 => pairwise(&sizes),
        count @ ..=MAX_CASES => (0..count).map(|number| nth(number, &sizes)).collect(),
        _ => {
            return Err(Error::request(format!(
                "`{}` has more than {MAX_CASES} combinations; --pairwise gives few that cover every pair",
                machine.name
            )));
        }
    };
    Ok(chosen
        .into_iter()
        .map(|classes| case(machine, classes))
        .collect())
}

#[cfg(test)]
mod tests {
    use super::pairwise;

    #[test]
    fn every_pair_is_met_in_few_cases() {
        let (sizes, mut missing) = ([3, 2, 4, 3, 3], 0);
        let cases = pairwise(&sizes);
        for (a, b) in (0..5).flat_map(|a| (a + 1..5).map(move |b| (a, b))) {
            missing += sizes[a] * sizes[b]
                - cases
                    .iter()
                    .map(|case| (case[a], case[b]))
                    .collect::<std::collections::BTreeSet<_>>()
                    .len();
        }
        assert_eq!((missing, cases.len() <= 18), (0, true));
    }
}
