//! Events of one time in different files count in either order. This picks the order that the
//! machine would have them in, from their content alone, so that no file's name decides a verdict.

use smallvec::SmallVec;

use super::checker::Checker;
use super::hits::Hit;
use super::instances::Place;
use crate::model::Machine;

/// How many of a file's next events are asked whether they should go before another file's first.
const LOOKAHEAD: usize = 32;

/// An event with its hits on one machine.
pub(super) type Tied<'h, 'a> = (Place, &'h [Hit<'a>]);

/// Whether two hits could belong to one instance.
fn are_compatible(machine: &Machine, one: &Hit, other: &Hit) -> bool {
    one.captures(&machine.patterns[one.pattern])
        .all(|(variable, value)| {
            [value, ""].contains(&other.value(&machine.patterns[other.pattern], variable))
        })
}

/// Whether a scenario fares better if `first` goes before `second`: an earlier step before a later
/// one. What is forbidden goes after the last step if that is among them, and else before the first.
fn should_precede(
    machine: &Machine,
    first: &[Hit],
    second: &[Hit],
    is_ending: impl Fn(&Hit) -> bool,
) -> bool {
    let step = |hit: &Hit| machine.patterns[hit.pattern].step;
    first
        .iter()
        .flat_map(|one| second.iter().map(move |other| (one, other)))
        .any(|(one, other)| {
            are_compatible(machine, one, other)
                && match (step(one), step(other)) {
                    (Some(one), Some(other)) => one < other,
                    (Some(_), None) => is_ending(other),
                    (None, Some(step)) => step == 1 && !is_ending(one),
                    (None, None) => false,
                }
        })
}

/// Gives a checker some events of one time, which are sorted by their input and their place in it.
pub(super) fn take_all(checker: &mut Checker, events: &[Tied]) {
    let machine = checker.machine;
    let mut files: SmallVec<[&[Tied]; 4]> =
        events.chunk_by(|a, b| a.0.input() == b.0.input()).collect();
    let last_step = machine
        .patterns
        .iter()
        .filter_map(|pattern| pattern.step)
        .max();
    while files.len() > 1 {
        let ahead = |file: usize| files[file].iter().take(LOOKAHEAD).map(|(_, hits)| *hits);
        let is_ending = |forbidden: &Hit| {
            (0..files.len()).flat_map(ahead).flatten().any(|hit| {
                machine.patterns[hit.pattern].step == last_step
                    && are_compatible(machine, forbidden, hit)
            })
        };
        let must_wait = |file: usize| match (&machine.scope, files[file][0]) {
            (Some(_), (place, hits)) => checker.would_fail(place.run, hits),
            (None, (_, hits)) => (0..files.len())
                .filter(|other| *other != file)
                .take(LOOKAHEAD)
                .flat_map(ahead)
                .any(|other| should_precede(machine, other, hits, is_ending)),
        };
        let content = |file: usize| ahead(file).flatten().map(|hit| (hit.pattern, &hit.values));
        let waits: SmallVec<[bool; 4]> = (0..files.len()).map(must_wait).collect();
        let next = (0..files.len())
            .min_by(|a, b| {
                waits[*a]
                    .cmp(&waits[*b])
                    .then_with(|| content(*a).cmp(content(*b)))
            })
            .unwrap_or(0);
        files[next]
            .split_off_first()
            .inspect(|(place, hits)| checker.take(place, hits));
        files.retain(|file| !file.is_empty());
    }
    files
        .into_iter()
        .flatten()
        .for_each(|(place, hits)| checker.take(place, hits));
}
