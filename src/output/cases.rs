//! The result of `model cases`: a row for each combination of a scenario's value classes.

use crate::cell::Cell;
use crate::model::Machine;
use crate::model::cases::Case;

/// The columns of [`row`].
pub const COLUMNS: [&str; 7] = [
    "name",
    "case",
    "expected",
    "samples",
    "boundaries",
    "classes",
    "reason",
];

/// The row of one case. `number` is the case's number within its scenario.
pub fn row<'a>(machine: &'a Machine, number: usize, case: &'a Case) -> [Cell<'a>; 7] {
    let mut samples = Vec::new();
    let mut boundaries = Vec::new();
    let mut classes = Vec::new();
    for (index, value) in machine.values.iter().enumerate() {
        let name = &machine.variables[value.variable];
        let class = &value.classes[case.classes[index]];
        if let Some(sample) = case.samples.get(index)
            && !sample.is_empty()
        {
            samples.push(format!("{name}={sample}"));
        }
        for boundary in class.boundaries() {
            boundaries.push(format!("{name}={boundary}"));
        }
        classes.push(format!("{name}: {}", class.text));
    }
    let expected = match case.fault {
        Some(_) => "invalid",
        None => "valid",
    };
    [
        Cell::from(&machine.name),
        Cell::from(number),
        Cell::from(expected),
        Cell::from(samples.join(" ")),
        Cell::from(boundaries.join(" ")),
        Cell::from(classes.join("; ")),
        Cell::from(case.fault.as_ref()),
    ]
}
