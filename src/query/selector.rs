//! A selector: terms that must all hold, and the values that they capture.

use std::borrow::Cow;
use std::fmt;

use smallvec::{SmallVec, smallvec};

use super::binding::Binding;
use super::condition::{self, Condition, Operator, Test};
use crate::trace::time::Zone;
use crate::trace::{Event, LevelSet, Tag};
use crate::{Error, Result};

/// The longest selector, in bytes.
const MAX_LENGTH: usize = 4096;
/// The most captures that may stand between `#`s, where each multiplies the ways to match.
const MAX_FLOATING: usize = 3;

/// What a match captured, in the order of [`Selector::names`].
pub type Captures<'a> = SmallVec<[Cow<'a, str>; 4]>;

/// A comparison such as `msg.price<={limit}`, which waits for the capture that it names.
#[derive(Clone, Debug)]
pub struct Guard {
    /// Where in the captures the event's own value is.
    pub slot: usize,
    /// How that value must compare.
    pub operator: Operator,
    /// The capture to compare it with.
    pub name: String,
}

#[derive(Clone, Debug)]
pub(super) enum Term {
    Key(Binding),
    Condition(Condition),
}

/// A parsed selector.
#[derive(Clone, Debug)]
pub struct Selector {
    text: String,
    pub(super) zone: Zone,
    /// The terms that capture nothing come first.
    pub(super) terms: Vec<Term>,
    plain: usize,
    names: Vec<String>,
    /// Guards on this selector's own captures, with the slot of each.
    own_guards: Vec<(Guard, usize)>,
    guards: Vec<Guard>,
}

/// Runs `then` with a value in a slot, unless the slot holds another.
#[inline]
pub(super) fn with_capture<'a>(
    captures: &mut Captures<'a>,
    slot: usize,
    value: Cow<'a, str>,
    then: impl FnOnce(&mut Captures<'a>) -> bool,
) -> bool {
    if !captures[slot].is_empty() {
        return captures[slot] == value && then(captures);
    }
    captures[slot] = value;
    let is_done = then(captures);
    captures[slot] = Cow::Borrowed("");
    is_done
}

/// The terms of a selector as they were typed.
pub(super) fn split(text: &str) -> Result<Vec<&str>, String> {
    let (mut terms, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let after_name = condition::split(rest).map_or(rest, |(_, after)| {
            after.trim_start_matches(['=', '!', '<', '>', '~'])
        });
        let mut chars = after_name.char_indices();
        let quote = after_name
            .chars()
            .next()
            .filter(|c| matches!(c, '"' | '\''))
            .inspect(|_| _ = chars.next());
        let mut end = None;
        while let Some((at, c)) = chars.next() {
            let ends_term = |from: usize| {
                after_name[from..]
                    .chars()
                    .next()
                    .is_none_or(char::is_whitespace)
            };
            if c == '\\' {
                chars.next();
            } else if quote.map_or(c.is_whitespace(), |quote| c == quote && ends_term(at + 1)) {
                end = Some(at + usize::from(quote.is_some()));
                break;
            }
        }
        if let (Some(quote), None) = (quote, end) {
            return Err(format!("the {quote} is never closed"));
        }
        let (term, others) =
            rest.split_at(rest.len() - after_name.len() + end.unwrap_or(after_name.len()));
        terms.push(term);
        rest = others.trim_start();
    }
    Ok(terms)
}

impl Term {
    fn captures(&self) -> bool {
        match self {
            Self::Key(binding) => binding.captures(),
            Self::Condition(condition) => condition.captures(),
        }
    }

    #[inline]
    fn fits(&self, event: &Event, zone: Zone) -> bool {
        match self {
            Self::Key(binding) => binding.fits(event, zone),
            Self::Condition(condition) => condition.fits(event),
        }
    }
}

impl Selector {
    /// Parses a selector. `zone` is that of its times and of the time words of built keys.
    pub fn parse(text: &str, zone: Zone) -> Result<Self> {
        Self::build(text, zone).map_err(|problem| Error::Selector {
            text: crate::trace::text::shorten(text, 200).into(),
            problem,
        })
    }

    /// Parses a selector that stands alone, so that every capture it compares with must be its own.
    pub fn parse_closed(text: &str, zone: Zone) -> Result<Self> {
        let selector = Self::parse(text, zone)?;
        match selector.guards.first() {
            Some(guard) => Err(Error::Selector {
                text: text.into(),
                problem: format!("nothing captures `{{{}}}`", guard.name),
            }),
            None => Ok(selector),
        }
    }

    fn build(text: &str, zone: Zone) -> Result<Self, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!("longer than the limit of {MAX_LENGTH} bytes"));
        }
        let (mut names, mut all_guards, mut terms) = (Vec::new(), Vec::new(), Vec::new());
        let typed = split(text)?;
        if typed.len() > 1
            && typed.iter().any(|term| {
                Operator::strip(term).is_some_and(|(_, rest)| rest.is_empty()) || *term == "~"
            })
        {
            return Err(
                "write a condition with no spaces around its operator, as in level>=warning".into(),
            );
        }
        for term in if typed.is_empty() { vec![""] } else { typed } {
            terms.push(match condition::split(term) {
                Some((name, rest)) => Term::Condition(Condition::parse(
                    name,
                    rest,
                    zone,
                    &mut names,
                    &mut all_guards,
                )?),
                None => Term::Key(Binding::parse(condition::unquote(term), &mut names)?),
            });
        }
        let floating = |term: &Term| match term {
            Term::Key(binding) if binding.is_ambiguous() => binding.segments[1..]
                .iter()
                .filter(|words| words.iter().any(|word| word.pattern.captures()))
                .count(),
            _ => 0,
        };
        if terms.iter().map(floating).sum::<usize>() > MAX_FLOATING {
            return Err(format!(
                "more than {MAX_FLOATING} captures stand between `#`s"
            ));
        }
        // Keys go before conditions that capture: they reject sooner than a search of the message.
        terms.sort_by_key(|term| (term.captures(), matches!(term, Term::Condition(_))));
        let plain = terms.iter().take_while(|term| !term.captures()).count();
        let (mut own_guards, mut guards) = (Vec::new(), Vec::new());
        for guard in all_guards {
            match names.iter().position(|name| *name == guard.name) {
                Some(slot) => own_guards.push((guard, slot)),
                None => guards.push(guard),
            }
        }
        Ok(Self {
            text: text.to_owned(),
            zone,
            terms,
            plain,
            names,
            own_guards,
            guards,
        })
    }

    /// Whether a text is conditions and nothing else.
    pub fn is_conditions(text: &str) -> bool {
        split(text).is_ok_and(|terms| {
            !terms.is_empty() && terms.iter().all(|term| condition::split(term).is_some())
        })
    }

    /// The names of the captures with their slots.
    pub fn names(&self) -> impl Iterator<Item = (usize, &str)> {
        self.names
            .iter()
            .map(String::as_str)
            .enumerate()
            .filter(|(_, name)| !name.starts_with('\0'))
    }

    /// The slot of a capture.
    pub fn slot(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known == name)
    }

    /// The comparisons with captures of other selectors, which the caller must make.
    pub fn guards(&self) -> &[Guard] {
        &self.guards
    }

    /// The tags that a reader must supply for this selector.
    pub fn tags(&self) -> Vec<Tag> {
        let tags = |term: &Term| match term {
            Term::Key(binding) => binding.tags(),
            Term::Condition(condition) => condition.field.tags().collect(),
        };
        self.terms.iter().flat_map(tags).collect()
    }

    /// Adds the names of the tags that its conditions test.
    pub fn name_tags(&self, names: &mut crate::trace::TagNames) {
        for term in &self.terms {
            if let Term::Condition(condition) = term {
                names.insert(condition.field.tag, &condition.field.name);
            }
        }
    }

    /// Binding keys with which a broker routes at least the messages that this selects.
    pub fn broker_keys(&self) -> Vec<String> {
        let keys = self.terms.iter().find_map(|term| {
            if let Term::Key(binding) = term {
                Some(binding.broker_keys())
            } else {
                None
            }
        });
        keys.filter(|keys| {
            keys.iter()
                .all(|key| key.len() <= crate::trace::key::MAX_BYTES)
        })
        .map_or_else(|| vec!["#".into()], Vec::from)
    }

    /// The levels that a matching event can have, if it has no routing key of its own.
    pub(super) fn levels(&self) -> LevelSet {
        self.terms.iter().fold(LevelSet::ALL, |levels, term| {
            levels.and(match term {
                Term::Key(binding) => binding.levels(),
                Term::Condition(condition) => condition.levels(),
            })
        })
    }

    /// Whether an event matches.
    #[inline]
    pub fn matches(&self, event: &Event) -> bool {
        self.search(event, |_| true)
    }

    /// What an event captures, if it matches. Each `#` takes the fewest words.
    pub fn capture<'a>(&self, event: &Event<'a>) -> Option<Captures<'a>> {
        let mut first = None;
        self.search(event, |captures| {
            first.insert(captures.clone()).len() == captures.len()
        });
        first
    }

    /// Calls `found` with the captures of each way in which an event matches, until it returns true.
    #[inline]
    pub fn search<'a>(
        &self,
        event: &Event<'a>,
        mut found: impl FnMut(&Captures<'a>) -> bool,
    ) -> bool {
        if !self.terms[..self.plain]
            .iter()
            .all(|term| term.fits(event, self.zone))
        {
            return false;
        }
        if self.names.is_empty() {
            return found(&Captures::new());
        }
        if matches!(&self.terms[self.plain], Term::Key(binding) if binding.is_ruled_out(event)) {
            return false;
        }
        self.search_from(
            self.plain,
            event,
            &mut smallvec![Cow::Borrowed(""); self.names.len()],
            &mut found,
        )
    }

    fn search_from<'a>(
        &self,
        index: usize,
        event: &Event<'a>,
        captures: &mut Captures<'a>,
        found: &mut dyn FnMut(&Captures<'a>) -> bool,
    ) -> bool {
        let Some(term) = self.terms.get(index) else {
            return self.own_guards.iter().all(|(guard, slot)| {
                guard
                    .operator
                    .compare(&captures[guard.slot], &captures[*slot])
            }) && found(captures);
        };
        let mut next =
            |captures: &mut Captures<'a>| self.search_from(index + 1, event, captures, found);
        let condition = match term {
            Term::Key(binding) => return binding.search(event, self.zone, captures, &mut next),
            Term::Condition(condition) => condition,
        };
        let taken = match (&condition.test, condition.field.value(event)) {
            (Test::Later(slot), value) => Some((*slot, value)),
            (Test::Fits(pattern, _), Cow::Borrowed(value)) => pattern
                .captured(value)
                .map(|(slot, part)| (slot, part.into())),
            (Test::Fits(pattern, _), Cow::Owned(value)) => pattern
                .captured(&value)
                .map(|(slot, part)| (slot, part.to_owned().into())),
            _ => None,
        };
        taken.is_some_and(|(slot, value)| with_capture(captures, slot, value, next))
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event() -> Event<'static> {
        let mut event = Event::default();
        event.time = Some(1_485_508_122_468_000_000);
        let values = [
            "SELLER-1", "seller.2", "soldBook", "WARNING", "Seller", "sell", "171", "",
        ];
        Tag::KEY_WORDS
            .into_iter()
            .zip(values)
            .for_each(|(tag, value)| event.set(tag, value));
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
    fn mistakes_are_named() {
        for (text, problem) in [
            ("message='a b", "never closed"),
            ("level>=erorr", "no rank"),
            ("level >= error", "no spaces"),
            ("a!={x}", "nothing captures"),
        ] {
            assert!(
                Selector::parse_closed(text, Zone::UTC)
                    .unwrap_err()
                    .to_string()
                    .contains(problem),
                "{text}"
            );
        }
    }
}
