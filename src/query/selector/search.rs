//! Matches a selector against an event. This runs for every event, so the terms that capture
//! nothing are tested first, and only an event that passes them gets room for captures.

use std::borrow::Cow;

use smallvec::smallvec;

use super::{OwnGuard, Selector};
use crate::query::capture::Captures;
use crate::query::term::Term;
use crate::trace::Event;

impl Selector {
    /// Whether an event matches.
    #[inline]
    pub fn matches(&self, event: &Event) -> bool {
        // Any way to match ends the search, whatever it captures.
        self.search(event, |_| true)
    }

    /// What an event captures, if it matches. Where it matches in several ways, each `#` takes as
    /// few words as it can.
    pub fn capture<'a>(&self, event: &Event<'a>) -> Option<Captures<'a>> {
        let mut first = None;
        self.search(event, |captures| {
            first = Some(captures.clone());
            // The first way is enough, so the search is over.
            true
        });
        first
    }

    /// Calls `found` with the captures of each way in which an event matches, until it returns true.
    /// Returns whether `found` returned true.
    #[inline]
    pub fn search<'a>(
        &self,
        event: &Event<'a>,
        mut found: impl FnMut(&Captures<'a>) -> bool,
    ) -> bool {
        let (plain_terms, capturing_terms) = self.terms.split_at(self.first_capturing);
        if !plain_terms.iter().all(|term| term.fits(event, self.zone)) {
            return false;
        }
        let Some(first_capturing) = capturing_terms.first() else {
            return found(&Captures::new());
        };
        if let Term::Key(binding) = first_capturing
            && binding.is_ruled_out(event)
        {
            return false;
        }
        let mut captures = smallvec![Cow::Borrowed(""); self.slots.count()];
        self.search_terms(capturing_terms, event, &mut captures, &mut found)
    }

    /// Tries each way in which the first term matches, and for each way searches the other terms.
    fn search_terms<'a>(
        &self,
        terms: &[Term],
        event: &Event<'a>,
        captures: &mut Captures<'a>,
        found: &mut dyn FnMut(&Captures<'a>) -> bool,
    ) -> bool {
        let Some((term, other_terms)) = terms.split_first() else {
            let guards_hold = self.own_guards.iter().all(|guard| guard.holds(captures));
            return guards_hold && found(captures);
        };
        let mut search_others =
            |captures: &mut Captures<'a>| self.search_terms(other_terms, event, captures, found);
        match term {
            Term::Key(binding) => binding.search(event, self.zone, captures, &mut search_others),
            Term::Condition(condition) => condition.search(event, captures, search_others),
        }
    }
}

impl OwnGuard {
    fn holds(&self, captures: &Captures) -> bool {
        let value = &captures[self.guard.slot];
        let captured = &captures[self.capture_slot];
        self.guard.operator.compare(value, captured)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::Tag;
    use crate::trace::time::Zone;

    fn event() -> Event<'static> {
        let mut event = Event::default();
        event.time = Some(1_485_508_122_468_000_000);
        let values = [
            "SELLER-1", "seller.2", "soldBook", "WARNING", "Seller", "sell", "171", "",
        ];
        for (tag, value) in Tag::KEY_WORDS.into_iter().zip(values) {
            event.set(tag, value);
        }
        event.set(
            Tag::MESSAGE,
            "v1.2 client: c1 Price: 10.0 limit=12 title='A B'",
        );
        event
    }

    #[test]
    fn terms_of_every_kind() {
        let holds = |text| Selector::parse(text, Zone::UTC).unwrap().matches(&event());
        for text in [
            "SELLER*.seller_2.*.warning.#",
            "#.171..2017.1.27.9.8.42.468.v1.2",
            "level>=warn level<error",
            "line>20",
            "msg.price=10.0",
            "msg.price>=10",
            "msg.title='A B'",
            "resource!=x",
            r"message~\d\.\d",
            r#"message~"c1 Price""#,
            "agent=seller.* Action=soldBook",
            "msg.price={p} msg.limit>{p}",
            "time>2017-01-27",
            r"SELLER\-1.#",
            "#.WaRn*.#",
        ] {
            assert!(holds(text), "{text}");
        }
        for text in [
            "seller*.#",
            "",
            "resource=*",
            "resource<z",
            "line>2000",
            "msg.price=10",
            "msg.client>5",
            r"SELLER\*.#",
            "{a}.{a}.#",
            "*.*.*.*.*.*.*.{r}.#",
            "#.client:",
        ] {
            assert!(!holds(text), "{text}");
        }
    }

    #[test]
    fn captures_take_the_tags_own_value_and_the_first_place() {
        let captured = |text| {
            Selector::parse(text, Zone::UTC)
                .unwrap()
                .capture(&event())
                .unwrap()
                .to_vec()
        };
        assert_eq!(
            captured("SELLER-{n}.{s}.# msg.client={c}"),
            ["1", "seller.2", "c1"]
        );
        assert_eq!(captured("#.{first}.#.sell.{next}.#"), ["SELLER-1", "171"]);
    }

    #[test]
    fn a_capture_between_hashes_moves_on_until_the_other_terms_agree() {
        let selector = Selector::parse("#.{word}.# method={word}", Zone::UTC).unwrap();
        assert_eq!(selector.capture(&event()).unwrap().to_vec(), ["sell"]);
    }
}
