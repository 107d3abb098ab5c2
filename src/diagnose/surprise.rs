//! How surprising a count, a share or a mean is, given the reference. All are in nats.

use libm::lgamma;

use crate::frame::usual::{Sides, Spread};

/// The prior count of a kind of event, so that a kind which never occurred is unlikely and not
/// impossible. It is small, since most of what programs do is certain.
const PRIOR_EVENT_COUNT: f64 = 0.05;
/// The prior count of spans with a step, and of spans without it. Which steps are taken depends on
/// the request, so this is Jeffreys' prior, which assumes nothing.
const PRIOR_SPAN_COUNT: f64 = 0.5;
/// However much is measured, two windows of one system differ by about this share.
const DRIFT: f64 = 0.02;

/// The surprise of a difference, given the variance that chance gives it.
pub fn of_difference(difference: f64, variance: f64) -> f64 {
    difference.powi(2) / (2.0 * variance)
}

/// The surprise of a ratio, given as its logarithm. [`DRIFT`] adds to the variance that chance gives it.
pub fn of_ratio(logarithm: f64, variance: f64) -> f64 {
    of_difference(logarithm, variance + DRIFT.powi(2))
}

/// The surprise of a ratio if [`DRIFT`] were the only noise. No amount of data makes a ratio more
/// surprising than this.
pub fn of_ratio_by_drift(logarithm: f64) -> f64 {
    let variance_by_chance = 0.0;
    of_ratio(logarithm, variance_by_chance)
}

/// The surprise of a ratio whose variance is estimated from few values, some of which may be outliers.
/// It uses Student's t-distribution, with the given degrees of freedom.
pub fn of_ratio_with_heavy_tail(logarithm: f64, variance: f64, degrees_of_freedom: f64) -> f64 {
    let squared_deviations = 2.0 * of_ratio(logarithm, variance);
    (degrees_of_freedom + 1.0) / 2.0 * (squared_deviations / degrees_of_freedom).ln_1p()
}

/// The variance of the difference between two sides' means over runs, judged by the reference's runs.
/// A few runs may agree by luck, so their variance counts for more.
pub fn variance_among_runs(runs: Sides<Spread>) -> f64 {
    /// Makes the variance of 3 runs count 6 times, and the variance of 20 runs about 1.5 times.
    const CAUTION: f64 = 10.0;
    let caution = 1.0 + CAUTION / (runs.usual.count - 1.0);
    runs.usual.variance * caution * (1.0 / runs.usual.count + 1.0 / runs.found.count)
}

/// The surprise of a count of events that arrive at random. `windows` has the length of time over
/// which each side was counted.
pub fn of_count(counts: Sides<f64>, windows: Sides<f64>) -> f64 {
    // The count that the reference predicts has a negative binomial distribution.
    let shape = counts.usual + PRIOR_EVENT_COUNT;
    let share_of_time = windows.found / (windows.found + windows.usual);
    let log_likelihood =
        |count: f64| lgamma(count + shape) - lgamma(count + 1.0) + count * share_of_time.ln();
    let likeliest = ((shape - 1.0) * windows.found / windows.usual).max(0.0);
    (log_likelihood(likeliest) - log_likelihood(counts.found)).max(0.0)
}

/// The surprise of a number of cases out of a number of chances.
pub fn of_share(cases: Sides<f64>, chances: Sides<f64>) -> f64 {
    // The count that the reference predicts has a beta-binomial distribution.
    let prior_cases = cases.usual + PRIOR_SPAN_COUNT;
    let prior_others = chances.usual - cases.usual + PRIOR_SPAN_COUNT;
    let log_likelihood = |count: f64| {
        let others = chances.found - count;
        lgamma(count + prior_cases) - lgamma(count + 1.0) + lgamma(others + prior_others)
            - lgamma(others + 1.0)
    };
    let expected = chances.found * cases.usual / chances.usual;
    (log_likelihood(expected) - log_likelihood(cases.found)).max(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sides(usual: f64, found: f64) -> Sides<f64> {
        Sides { usual, found }
    }

    #[test]
    fn a_count_is_judged_by_the_lengths_of_the_windows() {
        assert!(of_count(sides(1000.0, 100.0), sides(10.0, 1.0)) < 0.1);
        assert!(of_count(sides(1000.0, 100.0), sides(1.0, 1.0)) > 100.0);
    }

    #[test]
    fn a_step_that_was_certain_surprises_most() {
        let chances = sides(50.0, 50.0);
        assert!(of_share(sides(50.0, 40.0), chances) > 8.0);
        assert!(of_share(sides(35.0, 25.0), chances) < 3.0);
        assert_eq!(of_share(sides(50.0, 50.0), chances), 0.0);
    }
}
