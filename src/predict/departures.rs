//! Made-up failures: passing runs with something changed. Where no run failed, the network learns
//! to tell these from the real ones. Where some did, a few teach it that a new kind is evidence.

use fastrand::Rng;

use crate::features::Symbol;

/// A passing run with an event of a kind that no run has had, and that event's place.
pub fn with_stranger(run: &[Symbol], random: &mut Rng) -> (Vec<Symbol>, usize) {
    let (mut changed, place) = (run.to_vec(), random.usize(0..=run.len()));
    let beside = run.get(place).or(run.last()).copied().unwrap_or_default();
    let traits = [beside.traits[0].filter(|_| random.bool()), beside.traits[1], None];
    changed.insert(place, Symbol { kind: u32::MAX, rarity: 2, severity: random.u8(0..3), traits, ..beside });
    (changed, place)
}

/// A passing run that is changed as a fault might change it, and the place at which that first shows.
/// `others` are the passing runs, from which a stray event may come.
pub fn departure(run: &[Symbol], others: &[&[Symbol]], random: &mut Rng) -> (Vec<Symbol>, usize) {
    if run.len() < 2 {
        return with_stranger(run, random);
    }
    // Any kind is as likely to be hit as any other, however many events it has.
    let mut kinds: Vec<u32> = run.iter().map(|symbol| symbol.kind).collect();
    kinds.sort_unstable();
    kinds.dedup();
    let kind = kinds[random.usize(..kinds.len())];
    let places: Vec<usize> = (0..run.len()).filter(|place| run[*place].kind == kind).collect();
    let (mut changed, mut place) = (run.to_vec(), places[random.usize(..places.len())]);
    match random.u8(0..10) {
        0 | 1 => return with_stranger(run, random),
        2 | 3 => {
            place = random.usize(1..run.len());
            changed.truncate(place);
        }
        4 | 5 => _ = changed.remove(place),
        6 => {
            place = places[0];
            changed.retain(|symbol| symbol.kind != kind);
        }
        7 | 8 => changed.insert(random.usize(place..=run.len().min(place + 8)), run[place]),
        _ => match random.choice(others).and_then(|other| random.choice(*other)) {
            Some(stray) => changed.insert(place, Symbol { time: run[place].time, ..*stray }),
            None => return with_stranger(run, random),
        },
    }
    (changed, place)
}
