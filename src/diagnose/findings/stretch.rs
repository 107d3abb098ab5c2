//! The onset of a fault: the stretch of a run's occasions in which the odd ones stand out most.

use std::ops::Range;

use crate::diagnose::surprise;
use crate::diagnose::thresholds::SLIGHT;
use crate::frame::usual::Sides;

/// The floor on the effect: a share must be this many times the usual one, however sure the rise is.
pub const LEAST_FACTOR: f64 = 2.0;

/// The calm after a stretch does not show that it was no warming up, so it adds no more than this to the
/// surprise that the calm before gives.
const MOST_SURPRISE_FROM_CALM: f64 = 4.0;

/// How many of some occasions are odd.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Share {
    pub odd: u32,
    pub all: u32,
}

impl Share {
    pub fn ratio(self) -> f64 {
        f64::from(self.odd) / f64::from(self.all.max(1))
    }

    fn without(self, part: Self) -> Self {
        Self {
            odd: self.odd - part.odd,
            all: self.all - part.all,
        }
    }

    /// How unlikely so large a share is, given a usual one.
    fn surprise_beside(self, usual: Self) -> f64 {
        if self.ratio() < LEAST_FACTOR * usual.ratio() || self.odd == 0 {
            return 0.0;
        }
        let shares = Sides { usual, found: self };
        let cases = shares.map(|share| f64::from(share.odd));
        surprise::of_share(cases, shares.map(|share| f64::from(share.all)))
    }

    /// The logarithm of the likelihood of these occasions, if each is odd with the chance that fits best.
    fn log_likelihood(self) -> f64 {
        let term = |count: u32| match count {
            0 => 0.0,
            _ => f64::from(count) * (f64::from(count) / f64::from(self.all)).ln(),
        };
        term(self.odd) + term(self.all - self.odd)
    }

    /// How much better a higher chance of their own fits these occasions than one that they share with
    /// some others.
    fn excess_over(self, others: Self) -> f64 {
        if self.ratio() <= others.ratio() {
            return 0.0;
        }
        let together = Self {
            odd: self.odd + others.odd,
            all: self.all + others.all,
        };
        self.log_likelihood() + others.log_likelihood() - together.log_likelihood()
    }
}

/// Some consecutive occasions of a run.
#[derive(Clone, Debug, PartialEq)]
pub struct Stretch {
    /// Which of the run's odd occasions it has.
    pub odd: Range<usize>,
    /// The odd share in it, and in what it is compared with.
    pub shares: Sides<Share>,
    /// How unlikely it is that the run has such a stretch by chance, in nats.
    pub surprise: f64,
    /// Whether it ends before the run does.
    pub has_stopped: bool,
}

/// The occasions of one run.
pub struct Timeline<'p> {
    /// The places of the odd occasions among all, in order. There is at least one.
    pub odd_places: &'p [u32],
    /// How many occasions there are.
    pub count: u32,
    /// The odd share in the reference. With none, a stretch is compared with the rest of the run.
    pub reference: Option<Share>,
}

/// Where a stretch ends: after this many odd occasions, and this many of all.
type End = Share;

impl Timeline<'_> {
    /// The stretch that stands out most, if any has a larger odd share than is usual.
    pub fn worst_stretch(&self) -> Option<Stretch> {
        // The best start and the best end depend on each other only a little, so they are found in turn.
        let rough_start = self.best_start(self.whole())?;
        let mut end = self.best_end(rough_start);
        let mut start = self.best_start(end)?;
        // Beside a reference, the worst part of a fault is not all of it.
        if let Some(usual) = self.reference {
            let is_troubled = |share: Share| share.surprise_beside(usual) >= SLIGHT;
            while let Some(earlier) = self.best_start(self.before(start))
                && is_troubled(self.share(earlier, self.before(start)))
            {
                start = earlier;
            }
            if is_troubled(self.whole().without(end)) {
                end = self.whole();
            }
        }

        let found = self.share(start, end);
        let usual = self.usual_beside(found);

        let before = self.before(start);
        let mut surprise = found.surprise_beside(usual);
        if self.reference.is_none() {
            surprise = surprise.min(found.surprise_beside(before) + MOST_SURPRISE_FROM_CALM);
        }
        // A short stretch could have lain in many places, each of which gave chance a try.
        let tries = f64::from(self.count) / f64::from(found.all);
        Some(Stretch {
            odd: start..end.odd as usize,
            shares: Sides { usual, found },
            surprise: (surprise - tries.ln()).max(0.0),
            has_stopped: end != self.whole(),
        })
    }

    pub fn whole(&self) -> Share {
        Share {
            odd: self.odd_places.len() as u32,
            all: self.count,
        }
    }

    /// The occasions from one of the odd ones to an end.
    fn share(&self, start: usize, end: End) -> Share {
        end.without(self.before(start))
    }

    /// The occasions before one of the odd ones.
    fn before(&self, start: usize) -> Share {
        Share {
            odd: start as u32,
            all: self.odd_places[start],
        }
    }

    fn usual_beside(&self, stretch: Share) -> Share {
        self.reference.unwrap_or(self.whole().without(stretch))
    }

    fn excess(&self, start: usize, end: End) -> f64 {
        let stretch = self.share(start, end);
        stretch.excess_over(self.usual_beside(stretch))
    }

    fn best_start(&self, end: End) -> Option<usize> {
        // What is there from the first occasion on has no onset, and may be a program warming up.
        let has_calm_before = |start: usize| self.odd_places[start] as usize > start;
        let mut best = None;
        let mut most = 0.0;
        for start in 0..end.odd as usize {
            let excess = self.excess(start, end);
            if excess > most && (self.reference.is_some() || has_calm_before(start)) {
                best = Some(start);
                most = excess;
            }
        }
        best
    }

    fn best_end(&self, start: usize) -> End {
        let mut best = self.whole();
        let mut most = self.excess(start, best);
        for last in start..self.odd_places.len() {
            let end = End {
                odd: last as u32 + 1,
                all: self.odd_places[last] + 1,
            };
            let calm = self.whole().without(end);
            let has_stopped = self.share(start, end).excess_over(calm) >= SLIGHT;
            let excess = self.excess(start, end);
            if has_stopped && excess > most {
                best = end;
                most = excess;
            }
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The worst stretch of occasions that are written as `.` and, if odd, `x`.
    fn worst(occasions: &str, reference: Option<Share>) -> Option<Stretch> {
        let places = occasions.match_indices('x').map(|(place, _)| place as u32);
        let timeline = Timeline {
            odd_places: &places.collect::<Vec<_>>(),
            count: occasions.len() as u32,
            reference,
        };
        timeline.worst_stretch()
    }

    #[test]
    fn a_stray_occasion_is_not_the_onset() {
        let stretch = worst("...x...........xxxx.xxxxxxxx", None).unwrap();
        assert_eq!(stretch.odd, 1..13);
        assert!(stretch.surprise > 8.0 && !stretch.has_stopped);
    }

    #[test]
    fn a_fault_may_stop() {
        let stretch = worst("..........xxxxxxxx............x...", None).unwrap();
        assert_eq!(stretch.odd, 0..8);
        assert!(stretch.has_stopped);
    }

    #[test]
    fn what_is_odd_from_the_start_needs_a_reference() {
        assert_eq!(worst("xxxxxxxx........", None), None);
        let calm = Share { odd: 0, all: 50 };
        assert!(worst("xxxxxxxx........", Some(calm)).unwrap().surprise > 10.0);
    }

    #[test]
    fn what_the_reference_has_too_is_no_surprise() {
        let chronic = Share { odd: 25, all: 50 };
        let stretch = worst("x.x.xx..x.xxx.x.", Some(chronic)).unwrap();
        assert!(stretch.surprise < 1.0);
    }
}
