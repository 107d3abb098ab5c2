//! A filter as a SQL predicate on partitioned Parquet, for engines that outgrow one machine.
//!
//! Those files carry each event's routing key in the column `match_key`, with a dot before each word
//! and U+0001 before the level word, so that one regex matches a binding key exactly.

use super::binding::{Binding, Subject};
use super::bound::Bound;
use super::condition::{Condition, Operator, Test};
use super::pattern::Pattern;
use super::selector::Term;
use super::{Filter, Selector};
use crate::trace::key::WordBuffer;
use crate::trace::quantity::Dimension;
use crate::trace::time::Zone;
use crate::trace::{Event, Field, Level, Tag};
use crate::{Error, Result};

/// The column that holds [`match_key`].
pub const KEY_COLUMN: &str = "match_key";
/// The column that holds the time as whole nanoseconds, which Spark's timestamps cannot.
pub const TIME_COLUMN: &str = "time_ns";

const NUMBER: &str = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$";
const ISO_DATE: &str = "[0-9]{4}-[0-9]{2}-[0-9]{2}";
const ISO_TIME: &str = "[T ][0-9]{2}:[0-9]{2}:[0-9.]+";
const LETTER: &str = r"[^.\x01]";

/// An event's routing key in the form that the predicates match.
pub fn match_key(event: &Event, zone: Zone) -> String {
    let mut buffer = WordBuffer::new();
    let subject = Subject::of(event, zone, false, &mut buffer);
    let mut key = String::new();
    for index in 0..subject.words.list.len() {
        key.push(if subject.is_level(index) {
            '\u{1}'
        } else {
            '.'
        });
        key.push_str(&subject.words.spelled(index));
    }
    key
}

/// An engine's SQL.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Dialect {
    /// DuckDB.
    Duckdb,
    /// Spark SQL.
    Spark,
}

/// A text as a regex that RE2 and Java read alike.
fn literal(text: &str) -> String {
    text.chars()
        .map(|c| {
            if c.is_ascii_alphanumeric() || !c.is_ascii() {
                c.to_string()
            } else {
                format!(r"\x{:02x}", c as u8)
            }
        })
        .collect()
}

fn regex_of(pattern: &Pattern, letter: &str) -> String {
    let gap = format!("{letter}{}", if pattern.captures() { '+' } else { '*' });
    pattern
        .pieces()
        .into_iter()
        .map(literal)
        .collect::<Vec<_>>()
        .join(&gap)
}

impl Dialect {
    /// The predicate that holds for exactly the rows whose events pass a filter.
    pub fn predicate(self, filter: &Filter) -> Result<String> {
        let any_of = |selectors: &[Selector]| -> Result<String> {
            Ok(format!(
                "({})",
                selectors
                    .iter()
                    .map(|selector| self.selector(selector))
                    .collect::<Result<Vec<_>>>()?
                    .join(" OR ")
            ))
        };
        let mut parts = Vec::new();
        if !filter.keep.is_empty() {
            parts.push(any_of(&filter.keep)?);
        }
        if !filter.drop.is_empty() {
            parts.push(format!("NOT {}", any_of(&filter.drop)?));
        }
        parts.extend(filter.since.map(|time| format!("{TIME_COLUMN} >= {time}")));
        parts.extend(filter.until.map(|time| format!("{TIME_COLUMN} < {time}")));
        Ok(if parts.is_empty() {
            "TRUE".into()
        } else {
            parts.join(" AND ")
        })
    }

    fn selector(self, selector: &Selector) -> Result<String> {
        let captures = |term: &Term| match term {
            Term::Key(binding) => binding
                .segments
                .iter()
                .flatten()
                .filter(|word| word.pattern.captures())
                .count(),
            Term::Condition(condition) => usize::from(condition.captures()),
        };
        if selector.terms.iter().map(captures).sum::<usize>() > selector.names().count() {
            return Err(Error::Selector {
                text: selector.to_string(),
                problem: "a capture that is used twice has no form in SQL".into(),
            });
        }
        let term = |term: &Term| match term {
            Term::Key(binding) => self.key(binding),
            Term::Condition(condition) => self.condition(condition),
        };
        Ok(selector
            .terms
            .iter()
            .map(term)
            .collect::<Vec<_>>()
            .join(" AND "))
    }

    fn key(self, binding: &Binding) -> String {
        let word = |pattern: &Pattern| match regex_of(pattern, LETTER) {
            regex
                if regex.contains(|c: char| c.is_ascii_alphabetic())
                    && *pattern != Pattern::Any =>
            {
                format!(r"(?:\.{regex}|\x01(?i:{regex}))")
            }
            _ if *pattern == Pattern::Any => format!(r"[.\x01]{LETTER}*"),
            regex => format!(r"[.\x01]{regex}"),
        };
        let segments: Vec<String> = binding
            .segments
            .iter()
            .map(|words| words.iter().map(|one| word(&one.pattern)).collect())
            .collect();
        self.matches(
            KEY_COLUMN,
            &format!(r"(?s)^{}\z", segments.join(r"(?:[.\x01].*)?")),
        )
    }

    fn condition(self, condition: &Condition) -> String {
        let value = self.value(&condition.field);
        let compare = |left: &str, operator: Operator, right: &str| {
            format!("{left} {} {right}", operator.symbol())
        };
        let (test, if_missing) = match &condition.test {
            Test::Time(operator, time) => (
                compare(TIME_COLUMN, *operator, &time.to_string()),
                *operator == Operator::Unequal,
            ),
            Test::Level(Operator::Unequal, level) => (
                compare(&value, Operator::Unequal, &self.text(level.name())),
                true,
            ),
            Test::Level(operator, wanted) => (self.has_level(&value, *operator, *wanted), false),
            Test::Compares(operator, bound) => (self.comparison(&value, *operator, bound), false),
            Test::Fits(pattern, wanted) => {
                let value = if condition.is_level() {
                    format!("upper({value})")
                } else {
                    value
                };
                let fits = match pattern {
                    Pattern::Text(text) => format!("{value} = {}", self.text(text)),
                    _ => self.matches(&value, &format!(r"(?s)^{}\z", regex_of(pattern, "."))),
                };
                (
                    if *wanted {
                        fits
                    } else {
                        format!("NOT ({fits})")
                    },
                    !wanted,
                )
            }
            Test::Regex(regex, wanted) => (
                format!(
                    "{}{}",
                    if *wanted { "" } else { "NOT " },
                    self.matches(&value, regex.as_str())
                ),
                !wanted,
            ),
            Test::Later(_) => ("TRUE".into(), true),
        };
        format!("coalesce({test}, {if_missing})")
    }

    fn has_level(self, value: &str, operator: Operator, wanted: Level) -> String {
        let levels = Level::ALL
            .into_iter()
            .filter(|level| operator.holds(level.cmp(&wanted)));
        let spellings: Vec<String> = levels
            .flat_map(Level::spellings)
            .map(|spelling| self.text(spelling))
            .collect();
        if spellings.is_empty() {
            return "FALSE".into();
        }
        format!("lower(trim({value})) IN ({})", spellings.join(", "))
    }

    /// A comparison that is null for a value that is not of the bound's type.
    fn comparison(self, value: &str, operator: Operator, bound: &Bound) -> String {
        let (left, right) = match bound {
            Bound::Level(level) => return self.has_level(value, operator, *level),
            Bound::Text(text) => (value.to_owned(), self.text(text)),
            Bound::Number(number) => {
                let is_long_id = number.len() > 15 && number.parse::<i128>().is_ok();
                let kind = if is_long_id {
                    "DECIMAL(38, 0)"
                } else {
                    "DOUBLE"
                };
                (
                    self.number(value, kind),
                    format!("CAST({} AS {kind})", self.text(number)),
                )
            }
            Bound::Amount {
                dimension,
                amount,
                bare_factor,
            } => {
                let mut left = self.amount(value, *dimension);
                if let Some(factor) = bare_factor {
                    left = format!(
                        "coalesce({left}, round({} * {factor:e}))",
                        self.number(value, "DOUBLE")
                    );
                }
                (left, format!("{amount:e}"))
            }
            Bound::Time(time, zone) => (
                self.microseconds(value, zone.offset_at(*time)),
                (time / 1000).to_string(),
            ),
        };
        format!("{left} {} {right}", operator.symbol())
    }

    fn number(self, value: &str, kind: &str) -> String {
        format!(
            "CASE WHEN {} THEN TRY_CAST({value} AS {kind}) END",
            self.matches(value, NUMBER)
        )
    }

    /// A duration in nanoseconds, or a size in bytes: the sum of what the value has of each unit.
    fn amount(self, value: &str, dimension: Dimension) -> String {
        let mut terms = Vec::new();
        let mut all_spellings = Vec::new();
        for unit in dimension.units() {
            let spellings = unit.spellings.join("|");
            let count = self.text(&format!("([0-9.]+) ?(?:{spellings})(?:[0-9. ]|$)"));
            let count =
                format!("coalesce(TRY_CAST(regexp_extract({value}, {count}, 1) AS DOUBLE), 0)");
            terms.push(format!("{count} * {:e}", unit.factor));
            all_spellings.push(spellings);
        }
        let shape = format!(
            r"^-?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+) ?(?:{}) ?)+$",
            all_spellings.join("|")
        );
        let sign = format!("CASE WHEN {value} LIKE '-%' THEN -1 ELSE 1 END");
        format!(
            "CASE WHEN {} THEN {sign} * round({}) END",
            self.matches(value, &shape),
            terms.join(" + ")
        )
    }

    /// A time in ISO 8601 as microseconds since 1970. One that names no zone is `offset` ahead of UTC.
    fn microseconds(self, value: &str, offset: i64) -> String {
        let since_1970 = |text: &str| match self {
            Self::Duckdb => format!("epoch_us(TRY_CAST({text} AS TIMESTAMPTZ))"),
            Self::Spark => format!("unix_micros(TRY_CAST({text} AS TIMESTAMP))"),
        };
        let with_zone = self.matches(value, &format!("^{ISO_DATE}{ISO_TIME}(Z|[+-][0-9:]+)$"));
        let without_zone = self.matches(value, &format!("^{ISO_DATE}{ISO_TIME}$"));
        let date_alone = self.matches(value, &format!("^{ISO_DATE}$"));
        let offset = offset / 1000;
        format!(
            "CASE WHEN {with_zone} THEN {} WHEN {without_zone} THEN {} - ({offset}) WHEN {date_alone} THEN {} - ({offset}) END",
            since_1970(value),
            since_1970(&format!("{value} || 'Z'")),
            since_1970(&format!("{value} || 'T00:00:00Z'")),
        )
    }

    fn value(self, field: &Field) -> String {
        let Some(name) = field.pair() else {
            let name = field.column_name();
            let column = match self {
                Self::Duckdb => format!("\"{}\"", name.replace('"', "\"\"")),
                Self::Spark => format!("`{}`", name.replace('`', "``")),
            };
            return match field.tag.alias_of().unwrap_or(field.tag) {
                Tag::FILE_LINE => format!("CAST({column} AS STRING)"),
                // The column is a float, whose text would end in `.0`.
                Tag::DURATION => format!("regexp_replace(CAST({column} AS STRING), '[.]0$', '')"),
                _ => column,
            };
        };
        let pair = self.text(&format!(
            r#"(?i)(?:^|[^0-9A-Za-z_]){}["']?\s*[:=]\s*(?:"([^"]*)"|'([^']*)'|([^\s,;}}]*))"#,
            literal(name)
        ));
        format!(
            "nullif({}, '')",
            [1, 2, 3]
                .map(|group| format!("regexp_extract(message, {pair}, {group})"))
                .join(" || ")
        )
    }

    fn matches(self, value: &str, regex: &str) -> String {
        format!(
            "{}({value}, {})",
            if self == Self::Duckdb {
                "regexp_matches"
            } else {
                "regexp_like"
            },
            self.text(regex)
        )
    }

    fn text(self, text: &str) -> String {
        match self {
            Self::Duckdb => format!("'{}'", text.replace('\'', "''")),
            // Spark would put a variable's value in the place of `${name}`.
            Self::Spark => format!(
                "'{}'",
                text.replace('\\', r"\\")
                    .replace('\'', r"\'")
                    .replace("${", r"$\u007b")
            ),
        }
    }
}
