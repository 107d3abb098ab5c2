//! A filter as a SQL predicate on partitioned Parquet, for engines that outgrow one machine.
//! `key` translates binding keys and `condition` conditions; `dialect` has what the engines differ in.

mod comparison;
mod condition;
mod dialect;
mod key;
mod regex;

pub use condition::TIME_COLUMN;
pub use dialect::Dialect;
pub use key::{KEY_COLUMN, match_key};

use super::filter::Filter;
use super::selector::Selector;
use super::term::Term;
use crate::{Error, Result};

impl Dialect {
    /// The predicate that holds for exactly the rows whose events pass a filter.
    pub fn predicate(self, filter: &Filter) -> Result<String> {
        let mut parts = Vec::new();
        if !filter.keep.is_empty() {
            parts.push(self.any_of(&filter.keep)?);
        }
        if !filter.drop.is_empty() {
            parts.push(format!("NOT {}", self.any_of(&filter.drop)?));
        }
        if let Some(since) = filter.since {
            parts.push(format!("{TIME_COLUMN} >= {since}"));
        }
        if let Some(until) = filter.until {
            parts.push(format!("{TIME_COLUMN} < {until}"));
        }
        if parts.is_empty() {
            return Ok("TRUE".into());
        }
        Ok(parts.join(" AND "))
    }

    fn any_of(self, selectors: &[Selector]) -> Result<String> {
        let mut alternatives = Vec::new();
        for selector in selectors {
            alternatives.push(self.selector(selector)?);
        }
        Ok(format!("({})", alternatives.join(" OR ")))
    }

    fn selector(self, selector: &Selector) -> Result<String> {
        let capture_uses: usize = selector.terms.iter().map(Term::capture_count).sum();
        if capture_uses > selector.names().count() {
            return Err(Error::Selector {
                text: selector.to_string(),
                problem: "a capture that is used twice has no form in SQL".into(),
            });
        }
        let mut parts = Vec::new();
        for term in &selector.terms {
            parts.push(match term {
                Term::Key(binding) => key::to_sql(self, binding),
                Term::Condition(condition) => condition::to_sql(self, condition),
            });
        }
        Ok(parts.join(" AND "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::time::Zone;

    fn selectors(text: &str) -> Vec<Selector> {
        vec![Selector::parse(text, Zone::UTC).unwrap()]
    }

    fn in_spark(selector: &str) -> String {
        let filter = Filter {
            keep: selectors(selector),
            ..Filter::default()
        };
        Dialect::Spark.predicate(&filter).unwrap()
    }

    #[test]
    fn spark_gets_a_key_as_a_regex_with_doubled_backslashes() {
        assert_eq!(
            in_spark("shop.*.7.#"),
            concat!(
                r"(regexp_like(match_key, '(?s)^(?:\\.shop|\\x01(?i:shop))",
                r"[.\\x01][^.\\x01]*[.\\x01]7(?:[.\\x01].*)?\\z'))"
            )
        );
    }

    #[test]
    fn spark_gets_its_own_quoting_and_no_variable() {
        assert_eq!(
            in_spark(r#"http.user="o'hara""#),
            r"(coalesce(`http.user` = 'o\'hara', false))"
        );
        assert_eq!(
            in_spark("message=${1}"),
            r"(coalesce(`message` = '$\u007b1}', false))"
        );
        assert_eq!(
            in_spark(r"message!~\d+"),
            r"(coalesce(NOT regexp_like(`message`, '\\d+'), true))"
        );
    }

    #[test]
    fn spark_compares_times_in_microseconds() {
        let date = "[0-9]{4}-[0-9]{2}-[0-9]{2}";
        let time = "[T ][0-9]{2}:[0-9]{2}:[0-9.]+";
        let wanted = format!(
            "(coalesce(CASE WHEN regexp_like(`due`, '^{date}{time}(Z|[+-][0-9:]+)$') \
             THEN unix_micros(TRY_CAST(`due` AS TIMESTAMP)) \
             WHEN regexp_like(`due`, '^{date}{time}$') \
             THEN unix_micros(TRY_CAST(`due` || 'Z' AS TIMESTAMP)) - (0) \
             WHEN regexp_like(`due`, '^{date}$') \
             THEN unix_micros(TRY_CAST(`due` || 'T00:00:00Z' AS TIMESTAMP)) - (0) \
             END < 1767225600000000, false))"
        );
        assert_eq!(in_spark("due<2026-01-01"), wanted);
    }

    #[test]
    fn the_parts_of_a_filter_must_all_hold() {
        let filter = Filter {
            keep: [selectors("agent=oven"), selectors("level!=info")].concat(),
            drop: selectors("host=h1"),
            since: Some(5),
            until: Some(9),
        };
        assert_eq!(
            Dialect::Spark.predicate(&filter).unwrap(),
            "(coalesce(`agent` = 'oven', false) OR coalesce(`level` != 'INFO', true)) \
             AND NOT (coalesce(`host` = 'h1', false)) AND time_ns >= 5 AND time_ns < 9"
        );
        assert_eq!(
            Dialect::Spark.predicate(&Filter::default()).unwrap(),
            "TRUE"
        );
    }
}
