//! One figure that sums up some values: `--stat`.

use std::fmt;
use std::str::FromStr;

use crate::trace::number;
use crate::{Error, Result};

/// A mean of fewer values than this can be moved far by any one of them.
const ENOUGH_FOR_MEAN: usize = 30;

/// A figure of some values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    /// Their mean.
    Mean,
    /// The least.
    Min,
    /// The greatest.
    Max,
    /// Their sum.
    Sum,
    /// The value that this many percent do not exceed.
    Percentile(f64),
}

impl Statistic {
    /// The median.
    pub const P50: Self = Self::Percentile(50.0);
    /// The 95th percentile.
    pub const P95: Self = Self::Percentile(95.0);
    /// The 99th percentile.
    pub const P99: Self = Self::Percentile(99.0);

    /// How many values it takes for the figure not to rest on the greatest alone.
    pub fn enough_values(self) -> usize {
        match self {
            Self::Mean => ENOUGH_FOR_MEAN,
            // With two values above the percentile, it is not interpolated from the greatest.
            Self::Percentile(percent) if percent < 100.0 => {
                (200.0 / (100.0 - percent)).round() as usize
            }
            Self::Percentile(_) | Self::Min | Self::Max | Self::Sum => 1,
        }
    }
}

impl FromStr for Statistic {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_lowercase();
        let percent = name.strip_prefix('p').and_then(number::parse);
        match (name.as_str(), percent) {
            ("mean" | "avg", _) => Ok(Self::Mean),
            ("median", _) => Ok(Self::P50),
            ("min", _) => Ok(Self::Min),
            ("max", _) => Ok(Self::Max),
            ("sum", _) => Ok(Self::Sum),
            (_, Some(percent @ 0.0..=100.0)) => Ok(Self::Percentile(percent)),
            _ => Err(Error::request(
                "write mean, min, max, sum, or a percentile such as p50 or p99.9",
            )),
        }
    }
}

impl fmt::Display for Statistic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Mean => out.write_str("mean"),
            Self::Min => out.write_str("min"),
            Self::Max => out.write_str("max"),
            Self::Sum => out.write_str("sum"),
            Self::Percentile(percent) => write!(out, "p{percent}"),
        }
    }
}

/// Values in ascending order.
#[derive(Clone, Debug, Default)]
pub struct Sorted(Vec<f64>);

impl Sorted {
    /// Sorts some values.
    pub fn new(mut values: Vec<f64>) -> Self {
        values.sort_unstable_by(f64::total_cmp);
        Self(values)
    }

    /// The values.
    pub fn values(&self) -> &[f64] {
        &self.0
    }

    /// A figure, if there are any values.
    pub fn get(&self, statistic: Statistic) -> Option<f64> {
        let greatest = *self.0.last()?;
        let sum = || self.0.iter().sum::<f64>();
        match statistic {
            Statistic::Mean => Some(sum() / self.0.len() as f64),
            Statistic::Min => Some(self.0[0]),
            Statistic::Max => Some(greatest),
            Statistic::Sum => Some(sum()),
            Statistic::Percentile(percent) => number::quantile(&self.0, percent / 100.0),
        }
    }

    /// A percentile of values in any order, which is found without sorting them all.
    pub fn percentile_of(values: &mut [f64], percent: f64) -> Option<f64> {
        let rank = percent / 100.0 * values.len().checked_sub(1)? as f64;
        let (_, below, higher) = values.select_nth_unstable_by(rank as usize, f64::total_cmp);
        let above = higher.iter().copied().reduce(f64::min).unwrap_or(*below);
        number::quantile(&[*below, above], rank.fract())
    }

    /// How many values exceed a limit.
    pub fn count_above(&self, limit: f64) -> usize {
        self.0.len() - self.0.partition_point(|value| *value <= limit)
    }
}

impl FromIterator<f64> for Sorted {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Self::new(values.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statistic_is_read_and_worked_out() {
        let values: Sorted = [4.0, 1.0, 10.0].into_iter().collect();
        let figure = |name: &str| values.get(name.parse().unwrap());
        assert_eq!(figure("mean"), Some(5.0));
        assert_eq!(figure("P75"), Some(7.0));
        assert_eq!(
            Sorted::percentile_of(&mut [4.0, 1.0, 10.0], 75.0),
            Some(7.0)
        );
        assert_eq!(figure("sum"), Some(15.0));
        assert_eq!(Sorted::default().get(Statistic::Sum), None);
        assert!("p101".parse::<Statistic>().is_err());
    }
}
