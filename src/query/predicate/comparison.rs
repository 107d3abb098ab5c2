//! `<`, `<=`, `>` and `>=` in SQL. The columns hold text, so a value is first read as the bound's
//! type. A value of another type becomes null, and is neither above nor below the bound.

use super::dialect::Dialect;
use crate::query::bound::{Amount, Bound};
use crate::query::operator::Operator;
use crate::trace::quantity::Dimension;
use crate::trace::{Level, number};

const NANOS_PER_MICRO: i64 = 1000;

/// A decimal number with no sign and no exponent.
const DECIMAL: &str = r"[0-9]+\.?[0-9]*|\.[0-9]+";
const ISO_DATE: &str = "[0-9]{4}-[0-9]{2}-[0-9]{2}";
const ISO_TIME: &str = "[T ][0-9]{2}:[0-9]{2}:[0-9.]+";
const ISO_ZONE: &str = "(Z|[+-][0-9:]+)";

const FLOAT_TYPE: &str = "DOUBLE";
/// The widest whole number that both engines have.
const LONG_ID_TYPE: &str = "DECIMAL(38, 0)";

/// Compares the value of a SQL expression with a bound.
pub(super) fn to_sql(dialect: Dialect, value: &str, operator: Operator, bound: &Bound) -> String {
    let symbol = operator.symbol();
    match bound {
        Bound::Level(level) => of_levels(dialect, value, operator, *level),
        Bound::Text(text) => format!("{value} {symbol} {}", dialect.string(text)),
        Bound::Number(text) => {
            let is_long_id = text.len() > number::FLOAT_DIGITS && text.parse::<i128>().is_ok();
            let sql_type = if is_long_id { LONG_ID_TYPE } else { FLOAT_TYPE };
            let number = as_number(dialect, value, sql_type);
            let literal = dialect.string(text);
            format!("{number} {symbol} CAST({literal} AS {sql_type})")
        }
        Bound::Amount(amount) => {
            let base_units = as_amount(dialect, value, amount);
            format!("{base_units} {symbol} {:e}", amount.base_units)
        }
        Bound::Time(time, zone) => {
            let zone_offset = zone.offset_at(*time) / NANOS_PER_MICRO;
            let micros = as_micros(dialect, value, zone_offset);
            format!("{micros} {symbol} {}", time / NANOS_PER_MICRO)
        }
    }
}

/// SQL that tests whether a value spells a level for which `level OPERATOR wanted` holds.
pub(super) fn of_levels(
    dialect: Dialect,
    value: &str,
    operator: Operator,
    wanted: Level,
) -> String {
    let spellings: Vec<String> = operator
        .levels(wanted)
        .flat_map(Level::spellings)
        .map(|spelling| dialect.string(spelling))
        .collect();
    if spellings.is_empty() {
        return "FALSE".into();
    }
    format!("lower(trim({value})) IN ({})", spellings.join(", "))
}

/// The engines would also read `inf` and `nan` as numbers, so a regex decides what is one.
fn as_number(dialect: Dialect, value: &str, sql_type: &str) -> String {
    let number_regex = format!("^[+-]?({DECIMAL})([eE][+-]?[0-9]+)?$");
    let is_number = dialect.regex_matches(value, &number_regex);
    format!("CASE WHEN {is_number} THEN TRY_CAST({value} AS {sql_type}) END")
}

/// A duration in nanoseconds, or a size in bytes.
fn as_amount(dialect: Dialect, value: &str, bound: &Amount) -> String {
    let with_units = sum_of_units(dialect, value, bound.dimension);
    let Some(factor) = bound.bare_factor else {
        return with_units;
    };
    let bare_number = as_number(dialect, value, FLOAT_TYPE);
    format!("coalesce({with_units}, round({bare_number} * {factor:e}))")
}

/// Adds up what a value such as `1m30s` has of each unit.
fn sum_of_units(dialect: Dialect, value: &str, dimension: Dimension) -> String {
    let mut products = Vec::new();
    let mut unit_regexes = Vec::new();
    for unit in dimension.units() {
        let unit_regex = unit.spellings.join("|");
        let count_regex = dialect.string(&format!("([0-9.]+) ?(?:{unit_regex})(?:[0-9. ]|$)"));
        let count_text = format!("regexp_extract({value}, {count_regex}, 1)");
        let count = format!("coalesce(TRY_CAST({count_text} AS {FLOAT_TYPE}), 0)");
        products.push(format!("{count} * {:e}", unit.factor));
        unit_regexes.push(unit_regex);
    }
    let any_unit = unit_regexes.join("|");
    let amount_regex = format!("^-?(?:(?:{DECIMAL}) ?(?:{any_unit}) ?)+$");
    let is_amount = dialect.regex_matches(value, &amount_regex);
    let sign = format!("CASE WHEN {value} LIKE '-%' THEN -1 ELSE 1 END");
    let sum = products.join(" + ");
    format!("CASE WHEN {is_amount} THEN {sign} * round({sum}) END")
}

/// A time in ISO 8601 as microseconds since 1970. A time that names no zone is taken to be
/// `zone_offset` microseconds ahead of UTC.
fn as_micros(dialect: Dialect, value: &str, zone_offset: i64) -> String {
    let has_shape = |shape: &str| dialect.regex_matches(value, &format!("^{shape}$"));
    let has_zone = has_shape(&format!("{ISO_DATE}{ISO_TIME}{ISO_ZONE}"));
    let has_no_zone = has_shape(&format!("{ISO_DATE}{ISO_TIME}"));
    let is_date = has_shape(ISO_DATE);

    // With a `Z` added, the engine's own setting of a zone plays no part.
    let as_written = dialect.epoch_micros(value);
    let as_utc = dialect.epoch_micros(&format!("{value} || 'Z'"));
    let as_utc_midnight = dialect.epoch_micros(&format!("{value} || 'T00:00:00Z'"));
    format!(
        "CASE WHEN {has_zone} THEN {as_written} \
         WHEN {has_no_zone} THEN {as_utc} - ({zone_offset}) \
         WHEN {is_date} THEN {as_utc_midnight} - ({zone_offset}) END"
    )
}
