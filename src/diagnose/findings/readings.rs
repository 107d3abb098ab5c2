//! Which values of a measure are odd: those far above its usual level, or those that show a lack.

use super::occasions::{Occasions, Places, UsualOccasions};
use super::stretch::LEAST_FACTOR;
use super::{Basis, Departure, Sign};
use crate::diagnose::scope::{Part, Scope};
use crate::diagnose::thresholds::SLIGHT;
use crate::frame::usual::Sides;
use crate::frame::{Frame, Row};
use crate::trace::time::millis;

/// A value is odd if it is this many times the usual median,
const FACTOR_OVER_MEDIAN: f64 = 3.0;
/// and also this many times what one usual value in ten reaches.
const FACTOR_OVER_HIGH: f64 = 1.5;
const HIGH_QUANTILE: f64 = 0.9;
const EXTREME_QUANTILE: f64 = 0.99;
/// Times have a heavy tail: a value that is ten times further out is about a hundred times rarer.
const SURPRISE_OF_EXCESS: f64 = 2.0;
/// Odd values that have been there all along are no exception if more than this share of all are odd.
const MOST_SHARE_OF_EXCEPTIONS: f64 = 0.75;

/// Which way a measure goes when something is wrong.
#[derive(Clone, Copy)]
pub enum Harm {
    /// It rises, by more than this floor.
    Rise { floor: f64 },
    /// It is 1 where something is there, and falls to 0.
    Lack,
}

/// The usual level of a measure, and which values are odd beside it.
#[derive(Clone, Copy)]
pub struct Norm {
    pub median: f64,
    pub high: f64,
    /// The highest, but for one in a hundred.
    extreme: f64,
    harm: Harm,
}

impl Norm {
    /// `values` must not be empty.
    pub fn of(mut values: Vec<f32>, harm: Harm) -> Self {
        Self {
            median: quantile(&mut values, 0.5),
            high: quantile(&mut values, HIGH_QUANTILE),
            extreme: quantile(&mut values, EXTREME_QUANTILE),
            harm,
        }
    }

    /// The value from which on a value is odd.
    pub fn limit(self) -> f64 {
        match self.harm {
            Harm::Rise { floor } => {
                (FACTOR_OVER_MEDIAN * self.median).max(FACTOR_OVER_HIGH * self.high) + floor
            }
            Harm::Lack => 0.0,
        }
    }

    /// Whether even the high usual values are near the median.
    pub fn is_steady(self) -> bool {
        let as_if_all_alike = Self {
            high: self.median,
            ..self
        };
        self.high <= as_if_all_alike.limit()
    }

    fn odd_test(self) -> impl Fn(f32) -> bool {
        let limit = self.limit();
        move |value| match self.harm {
            Harm::Rise { .. } => f64::from(value) > limit,
            Harm::Lack => value == 0.0,
        }
    }

    /// How surprising it is for an odd value to lie as far out as this one.
    fn surprise_of_excess(self, value: f64) -> f64 {
        let start_of_tail = self.limit().max(self.extreme);
        if start_of_tail <= 0.0 || value <= start_of_tail {
            return 0.0;
        }
        SURPRISE_OF_EXCESS * (value / start_of_tail).ln()
    }
}

pub fn quantile(values: &mut [f32], share: f64) -> f64 {
    let place = (share * (values.len() - 1) as f64).round() as usize;
    let (_, value, _) = values.select_nth_unstable_by(place, f32::total_cmp);
    f64::from(*value)
}

/// The middle one of some values, if there are any.
pub fn median(values: impl IntoIterator<Item = f32>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    if values.is_empty() {
        return None;
    }
    Some(quantile(&mut values, 0.5))
}

/// The median milliseconds of some spans.
pub fn median_duration(frame: &Frame, spans: impl Iterator<Item = Row>) -> Option<f64> {
    let durations = spans.filter_map(|span| frame.duration(span));
    median(durations.map(|nanos| millis(nanos) as f32))
}

/// Whether a number rises with nearly each reading, so that it has an onset wherever one looks for it.
pub fn is_counter(readings: &[Sign]) -> bool {
    const SHARE_OF_RISES: f64 = 0.9;
    let rises = readings
        .windows(2)
        .filter(|pair| pair[1].value > pair[0].value);
    rises.count() as f64 > SHARE_OF_RISES * readings.len().saturating_sub(1) as f64
}

/// A departure, with the level that it departs from.
pub struct Excursion {
    pub departure: Departure,
    pub level: Norm,
}

/// How each incident's values of a measure depart from the usual ones. `readings` are by run, and then
/// in order.
pub fn excursions(scope: &Scope, readings: &[Sign], harm: Harm) -> Vec<Excursion> {
    let frame = &scope.frame;
    let runs_in = |part: Part| {
        let runs = readings.chunk_by(|a, b| frame.run(a.row) == frame.run(b.row));
        runs.filter(move |of_run| scope.part(of_run[0].row) == part)
    };
    let usual_values = values_of(runs_in(Part::Reference).flatten());
    let mut excursions = Vec::new();
    if usual_values.is_empty() {
        for of_run in runs_in(Part::Incident) {
            excursions.extend(excursion_within(scope, of_run, harm));
        }
        return excursions;
    }

    let level = Norm::of(usual_values, harm);
    let is_odd = level.odd_test();
    let mut odd_runs: Vec<&[Sign]> = runs_in(Part::Incident).collect();
    odd_runs.retain(|of_run| of_run.iter().any(|reading| is_odd(reading.value)));
    if odd_runs.is_empty() {
        return excursions;
    }
    let mut usual = UsualOccasions::default();
    for of_run in runs_in(Part::Reference) {
        let share = occasions(scope, of_run, level).share();
        usual.add_run(share.all);
        usual.add_odd(share);
    }
    for of_run in odd_runs {
        if let Some(departure) = occasions(scope, of_run, level).departure(Some(&usual)) {
            excursions.push(Excursion::new(departure, level));
        }
    }
    excursions
}

/// How some of one run's values depart from its others.
fn excursion_within(scope: &Scope, readings: &[Sign], harm: Harm) -> Option<Excursion> {
    let level = Norm::of(calm_values(readings, harm)?, harm);
    let is_odd = level.odd_test();
    if !readings.iter().any(|reading| is_odd(reading.value)) {
        return None;
    }
    let occasions = occasions(scope, readings, level);
    if let Some(departure) = occasions.departure(None)
        && departure.surprise >= least_surprise_of_onset(&departure)
    {
        return Some(Excursion::new(departure, level));
    }
    if occasions.share().ratio() > MOST_SHARE_OF_EXCEPTIONS {
        return None;
    }
    let excursion = Excursion::new(occasions.without_onset(), level);
    // Any wide distribution splits in two. Only a gap between the groups makes the upper one an exception.
    let is_apart = excursion.departure.values.found >= LEAST_FACTOR * level.limit();
    is_apart.then_some(excursion)
}

/// Where odd values are common anyway, chance alone gives some stretch more of them.
fn least_surprise_of_onset(departure: &Departure) -> f64 {
    SLIGHT + f64::from(departure.shares.usual.odd).ln_1p()
}

impl Excursion {
    fn new(mut departure: Departure, level: Norm) -> Self {
        let found = median(values_of(&departure.signs)).unwrap_or(level.median);
        departure.values = Sides {
            usual: level.median,
            found,
        };
        if let Harm::Rise { .. } = level.harm {
            // Where odd values are as common as usual, the limit is not where the usual tail begins.
            let is_beyond_usual = departure.basis == Basis::Nothing || departure.surprise > 0.0;
            // Many values that are only just odd are the tail of a slight shift.
            if departure.signs.len() > 1 {
                departure.surprise *= (found / level.limit()).log2().min(1.0);
            }
            if is_beyond_usual {
                departure.surprise += level.surprise_of_excess(found);
            }
        }
        Self { departure, level }
    }
}

fn values_of<'r>(readings: impl IntoIterator<Item = &'r Sign>) -> Vec<f32> {
    readings.into_iter().map(|reading| reading.value).collect()
}

fn occasions(scope: &Scope, of_run: &[Sign], level: Norm) -> Occasions {
    let is_odd = level.odd_test();
    let mut places = Places::default();
    let mut odd = Vec::new();
    for reading in of_run {
        let place = places.place(scope.frame.request(reading.row));
        if is_odd(reading.value) {
            odd.push((place, *reading));
        }
    }
    Occasions::new(scope.frame.run(of_run[0].row), places.count, odd)
}

/// With no reference, even most of a run's values may be odd. So they are split into the two groups that
/// differ most on a logarithmic scale (Otsu's method), and the lower group stands for what is usual.
fn calm_values(readings: &[Sign], harm: Harm) -> Option<Vec<f32>> {
    let floor = match harm {
        Harm::Rise { floor } => floor.max(f64::MIN_POSITIVE),
        Harm::Lack => return Some(vec![1.0]),
    };
    let scaled = |value: f32| (f64::from(value) / floor).asinh();
    let mut values = values_of(readings);
    values.sort_unstable_by(f32::total_cmp);
    let total: f64 = values.iter().copied().map(scaled).sum();
    let mut best = None;
    let mut most = 0.0;
    let mut low_sum = 0.0;
    let mut split = 0;
    for equal in values.chunk_by(|a, b| a == b) {
        low_sum += scaled(equal[0]) * equal.len() as f64;
        split += equal.len();
        let low_count = split as f64;
        let high_count = (values.len() - split) as f64;
        if high_count == 0.0 {
            break;
        }
        let difference = (total - low_sum) / high_count - low_sum / low_count;
        let variance_between = low_count * high_count * difference.powi(2);
        if variance_between > most {
            best = Some(split);
            most = variance_between;
        }
    }
    values.truncate(best?);
    Some(values)
}
