//! Conditions in SQL. A missing value is null there, which makes any test of it null too, so each
//! test also says what holds for a missing value.

use super::dialect::Dialect;
use super::{comparison, regex};
use crate::query::condition::{Condition, Test};
use crate::query::operator::Operator;
use crate::query::pattern::Pattern;
use crate::trace::{Field, Tag};

/// The column that holds the time as whole nanoseconds, which Spark's timestamps cannot.
pub const TIME_COLUMN: &str = "time_ns";

/// What follows the name of a pair in a message. Its value is in one of three groups: in double
/// quotes, in single quotes, or bare.
const AFTER_PAIR_NAME: &str = r#"["']?\s*[:=]\s*(?:"([^"]*)"|'([^']*)'|([^\s,;}]*))"#;
/// The numbers of the three groups in [`AFTER_PAIR_NAME`].
const VALUE_GROUPS: [usize; 3] = [1, 2, 3];
/// What must stand before the name of a pair, so that the name is not the end of a longer word.
const BEFORE_PAIR_NAME: &str = "(?:^|[^0-9A-Za-z_])";

pub(super) fn to_sql(dialect: Dialect, condition: &Condition) -> String {
    let value = field_value(dialect, &condition.field);
    let fits = |pattern| {
        if condition.is_level {
            fits_pattern(dialect, &format!("upper({value})"), pattern)
        } else {
            fits_pattern(dialect, &value, pattern)
        }
    };
    let test = match &condition.test {
        Test::Equals(pattern) => fits(pattern),
        Test::NotEquals(pattern) => format!("NOT ({})", fits(pattern)),
        Test::Matches(regex) => dialect.regex_matches(&value, regex.as_str()),
        Test::NotMatches(regex) => format!("NOT {}", dialect.regex_matches(&value, regex.as_str())),
        Test::Compares(operator, bound) => comparison::to_sql(dialect, &value, *operator, bound),
        Test::Level(Operator::Unequal, level) => {
            format!("{value} != {}", dialect.string(level.name()))
        }
        Test::Level(operator, level) => comparison::of_levels(dialect, &value, *operator, *level),
        Test::Time(operator, time) => format!("{TIME_COLUMN} {} {time}", operator.symbol()),
        // A selector with a guard has been refused before its terms are translated.
        Test::Guard(_) => "TRUE".into(),
    };
    format!("coalesce({test}, {})", holds_if_missing(&condition.test))
}

fn holds_if_missing(test: &Test) -> bool {
    match test {
        Test::Equals(_) | Test::Matches(_) | Test::Compares(..) => false,
        Test::NotEquals(_) | Test::NotMatches(_) | Test::Guard(_) => true,
        Test::Level(operator, _) | Test::Time(operator, _) => *operator == Operator::Unequal,
    }
}

fn fits_pattern(dialect: Dialect, value: &str, pattern: &Pattern) -> String {
    if let Pattern::Text(text) = pattern {
        return format!("{value} = {}", dialect.string(text));
    }
    let whole_value = regex::anchored(&regex::of_pattern(pattern, "."));
    dialect.regex_matches(value, &whole_value)
}

/// A field's value as text.
fn field_value(dialect: Dialect, field: &Field) -> String {
    if let Some(name) = field.pair() {
        return pair_value(dialect, name);
    }
    let column = dialect.column(field.column_name());
    match field.tag.resolve_alias() {
        Tag::FILE_LINE => format!("CAST({column} AS STRING)"),
        // The column is a float, whose text would end in `.0`.
        Tag::DURATION => format!("regexp_replace(CAST({column} AS STRING), '[.]0$', '')"),
        _ => column,
    }
}

/// The value of `msg.NAME`.
fn pair_value(dialect: Dialect, name: &str) -> String {
    let name = regex::literal(name);
    let pair = dialect.string(&format!("(?i){BEFORE_PAIR_NAME}{name}{AFTER_PAIR_NAME}"));
    // The groups that did not match are empty, so all three together are the value.
    let groups = VALUE_GROUPS.map(|group| format!("regexp_extract(message, {pair}, {group})"));
    format!("nullif({}, '')", groups.join(" || "))
}
