//! What the stamps of a file leave open, such as their year or their zone. The reader uses this to
//! settle the file's clock, and to tell the user what was assumed.

use super::date::{DateOrder, DateOrders};

/// What the stamps seen so far left open.
#[derive(Clone, Copy, Debug, Default)]
pub struct Doubts {
    /// Some stamps had no year.
    pub yearless: bool,
    /// Some stamps had no date at all.
    pub dateless: bool,
    /// Some stamps had no zone.
    pub zoneless: bool,
    /// Some stamps were numbers that a spreadsheet would mean as days.
    pub may_be_spreadsheet_days: bool,
    /// An ambiguous zone name in some stamp, such as `CST`, that the clock's zone did not settle.
    pub zone_name: Option<&'static str>,
    /// The date orders that fit all stamps so far; `None` if no stamp left its order open.
    orders: Option<DateOrders>,
}

impl Doubts {
    /// Whether the stamps said which day they mean, and the clock's zone settled the rest.
    pub fn is_date_certain(&self) -> bool {
        !self.yearless && self.zone_name.is_none() && self.date_order().is_ok()
    }

    /// Whether the stamps were instants by themselves, with nothing taken from the clock.
    pub fn are_exact(&self) -> bool {
        self.is_date_certain() && !self.zoneless
    }

    /// Whether more stamps could still change [`Doubts::date_order`].
    pub fn order_is_open(&self) -> bool {
        self.orders.is_some_and(|orders| orders.count() > 1)
    }

    /// The order to read dates in, if any date needs one. The error holds two orders that fit
    /// equally well.
    pub fn date_order(&self) -> Result<Option<DateOrder>, [DateOrder; 2]> {
        let Some(orders) = self.orders else {
            return Ok(None);
        };
        if orders != DateOrders::DAY_OR_MONTH_FIRST {
            Ok(orders.first_of(DateOrder::ALL))
        } else if self.yearless {
            // Loggers that leave out the year, such as Android's, put the month first.
            Ok(Some(DateOrder::MonthFirst))
        } else {
            Err([DateOrder::DayFirst, DateOrder::MonthFirst])
        }
    }

    /// Takes the orders that fit one more date, and returns the orders that fit all dates so far.
    /// A date that contradicts the earlier ones rules nothing out.
    pub(super) fn narrow_orders(&mut self, fitting: DateOrders) -> DateOrders {
        let remaining = self.orders.unwrap_or(DateOrders::ALL).intersection(fitting);
        if remaining != DateOrders::NONE {
            self.orders = Some(remaining);
        }
        remaining
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_date_settles_the_order_and_a_contradiction_does_not_undo_it() {
        let mut doubts = Doubts::default();
        assert_eq!(doubts.date_order(), Ok(None));

        doubts.narrow_orders(DateOrders::DAY_OR_MONTH_FIRST);
        assert!(doubts.order_is_open());
        assert!(!doubts.is_date_certain());

        doubts.narrow_orders(DateOrders::only(DateOrder::DayFirst));
        doubts.narrow_orders(DateOrders::only(DateOrder::MonthFirst));
        assert_eq!(doubts.date_order(), Ok(Some(DateOrder::DayFirst)));
    }
}
