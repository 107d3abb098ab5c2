//! The choices that a user has about a chart.

use super::layout::palette::Palette;
use super::picture::{Medium, Size};
use crate::series::{Mark, Statistic};
use crate::trace::time::{Period, Zone};

/// How to draw a chart. Each chart takes those of the settings that make sense for it.
#[derive(Clone, Default)]
pub struct Settings {
    /// What it is drawn on.
    pub medium: Medium,
    /// Its size in pixels.
    pub size: Option<Size>,
    /// Its title, in place of its own.
    pub title: Option<String>,
    /// The zone of its times.
    pub zone: Zone,
    /// The width of a slot of time, in nanoseconds.
    pub every: Option<i64>,
    /// The time that a chart covers even if its readings do not, so that several charts line up.
    pub period: Option<Period>,
    /// The figure to draw.
    pub statistic: Option<Statistic>,
    /// Whether values have a logarithmic scale.
    pub is_log: bool,
    /// The most groups, lanes or rows to show.
    pub top: Option<usize>,
    /// Moments to point out.
    pub marks: Vec<Mark>,
    /// The colours of groups.
    pub palette: Palette,
    /// Whether the numbers behind it are wanted.
    pub with_numbers: bool,
}

/// Something of a trace, and the same of its baseline.
pub struct Compared<T> {
    /// Of the trace.
    pub current: T,
    /// Of the baseline, if there is one.
    pub baseline: Option<T>,
}

/// One of the two things that are [`Compared`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Side {
    Baseline,
    Current,
}

impl Side {
    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Current => "current",
        }
    }
}

impl<T> Compared<T> {
    /// Something with no baseline.
    pub fn alone(current: T) -> Self {
        Self {
            current,
            baseline: None,
        }
    }

    /// The baseline, if there is one, and then the current.
    pub(super) fn sides(&self) -> impl Iterator<Item = (Side, &T)> {
        let baseline = self.baseline.iter().map(|own| (Side::Baseline, own));
        baseline.chain([(Side::Current, &self.current)])
    }

    /// Makes something else of each.
    pub fn map<'c, U>(&'c self, mut change: impl FnMut(&'c T) -> U) -> Compared<U> {
        Compared {
            current: change(&self.current),
            baseline: self.baseline.as_ref().map(change),
        }
    }

    /// Makes something else of each, unless that fails. The current comes first.
    pub fn try_map<U, E>(
        &self,
        mut change: impl FnMut(&T) -> Result<U, E>,
    ) -> Result<Compared<U>, E> {
        Ok(Compared {
            current: change(&self.current)?,
            baseline: self.baseline.as_ref().map(change).transpose()?,
        })
    }

    /// A reference to each.
    pub fn as_ref(&self) -> Compared<&T> {
        self.map(|own| own)
    }

    /// Makes something else of each, which may depend on the side.
    pub(super) fn map_sides<U>(&self, change: impl Fn(Side, &T) -> U) -> Compared<U> {
        Compared {
            current: change(Side::Current, &self.current),
            baseline: self
                .baseline
                .as_ref()
                .map(|own| change(Side::Baseline, own)),
        }
    }
}
