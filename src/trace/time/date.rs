//! Dates as logs write them: some have no year, and some do not say which number is the month.

use std::ops::RangeInclusive;

use chrono::NaiveDate;

/// The whole years whose instants fit in 64 bits of nanoseconds.
pub const YEARS: RangeInclusive<u32> = 1678..=2261;
/// The years in which a log may have been written. A number outside them is likely no year.
pub(super) const LIKELY_YEARS: RangeInclusive<u32> = 1970..=2099;

/// The date of a stamp, as far as its text settles it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Day {
    /// A whole date.
    Full {
        /// The year, with its century.
        year: u32,
        /// The month, from 1.
        month: u32,
        /// The day of the month, from 1.
        day: u32,
    },
    /// Three numbers, and the orders that their text allows.
    Unordered([u32; 3], DateOrders),
    /// A date with no year.
    Yearless {
        /// The month, from 1.
        month: u32,
        /// The day of the month, from 1.
        day: u32,
    },
    /// Month and day, or day and month.
    Pair(u32, u32),
    /// No date: the stamp has only a time of day.
    Absent,
}

impl Day {
    /// Whether the numbers are in range in some order. The length of the month is not checked.
    pub(super) fn is_possible(self) -> bool {
        let fits = |month, day| (1..=12).contains(&month) && (1..=31).contains(&day);
        match self {
            Self::Full { year, month, day } => YEARS.contains(&year) && fits(month, day),
            Self::Unordered([first, second, third], _) => {
                fits(second, third) || fits(second, first) || fits(first, second)
            }
            Self::Yearless { month, day } => fits(month, day),
            Self::Pair(first, second) => fits(first, second) || fits(second, first),
            Self::Absent => true,
        }
    }

    pub(super) fn has_year(self) -> bool {
        matches!(self, Self::Full { .. } | Self::Unordered(..))
    }
}

/// The year that two digits mean, by the rule of POSIX's `strptime`. A longer year stays as it is.
pub(super) fn full_year(year: u32) -> u32 {
    match year {
        0..69 => 2000 + year,
        69..100 => 1900 + year,
        _ => year,
    }
}

/// The order of a date's numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DateOrder {
    /// Year, month, day.
    YearFirst,
    /// Day, month, year.
    DayFirst,
    /// Month, day, year.
    MonthFirst,
}

impl DateOrder {
    pub(super) const ALL: [Self; 3] = [Self::YearFirst, Self::DayFirst, Self::MonthFirst];

    /// The date that three numbers are in this order, if there is such a day.
    pub(super) fn date(self, [first, second, third]: [u32; 3]) -> Option<NaiveDate> {
        let date = |year, month, day| NaiveDate::from_ymd_opt(full_year(year) as i32, month, day);
        match self {
            Self::YearFirst => date(first, second, third),
            Self::DayFirst => date(third, second, first),
            Self::MonthFirst => date(third, first, second),
        }
    }
}

/// A set of [`DateOrder`]s.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DateOrders {
    /// One bit for each order.
    bits: u8,
}

impl DateOrders {
    pub(super) const NONE: Self = Self { bits: 0 };
    pub(super) const DAY_OR_MONTH_FIRST: Self =
        Self::only(DateOrder::DayFirst).with(DateOrder::MonthFirst);
    pub(super) const ALL: Self = Self::DAY_OR_MONTH_FIRST.with(DateOrder::YearFirst);

    pub(super) const fn only(order: DateOrder) -> Self {
        Self {
            bits: 1 << order as u8,
        }
    }

    pub(super) const fn with(self, order: DateOrder) -> Self {
        Self {
            bits: self.bits | Self::only(order).bits,
        }
    }

    pub(super) fn intersection(self, other: Self) -> Self {
        Self {
            bits: self.bits & other.bits,
        }
    }

    pub(super) fn contains(self, order: DateOrder) -> bool {
        self.intersection(Self::only(order)) != Self::NONE
    }

    pub(super) fn count(self) -> u32 {
        self.bits.count_ones()
    }

    /// The first of `orders` that the set contains.
    pub(super) fn first_of(self, orders: [DateOrder; 3]) -> Option<DateOrder> {
        orders.into_iter().find(|order| self.contains(*order))
    }

    /// The orders of this set in which the three numbers make a valid date.
    pub(super) fn fitting(self, numbers: [u32; 3]) -> Self {
        let mut fitting = Self::NONE;
        for order in DateOrder::ALL {
            if self.contains(order) && order.date(numbers).is_some() {
                fitting = fitting.with(order);
            }
        }
        fitting
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_above_twelve_is_no_month() {
        let fitting = |numbers| DateOrders::DAY_OR_MONTH_FIRST.fitting(numbers);
        assert_eq!(fitting([3, 4, 2026]), DateOrders::DAY_OR_MONTH_FIRST);
        assert_eq!(
            fitting([13, 4, 2026]),
            DateOrders::only(DateOrder::DayFirst)
        );
        assert_eq!(fitting([13, 13, 2026]), DateOrders::NONE);
    }

    #[test]
    fn two_digit_years_turn_at_69() {
        assert_eq!([68, 69, 1968].map(full_year), [2068, 1969, 1968]);
    }
}
