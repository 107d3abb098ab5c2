//! Numbers as a chart writes them.

use crate::series::Unit;
use crate::trace::number;

fn to_digits(value: f64, digits: u8) -> String {
    let most_decimals = 12;
    number::to_digits(value, digits, most_decimals)
}

/// A value in the largest of some units of which it is at least one. They are in descending order.
fn in_largest_unit(value: f64, digits: u8, units: &[(f64, &str)]) -> String {
    let fits = |(size, _): &&(f64, &str)| value.abs() >= *size * 0.99999;
    let (size, name) = units.iter().find(fits).unwrap_or(&units[units.len() - 1]);
    format!("{}{name}", to_digits(value / size, digits))
}

fn with_unit(value: f64, unit: &Unit, digits: u8) -> String {
    if value == 0.0 {
        return "0".to_owned();
    }
    if !(1e-9..1e15).contains(&value.abs()) {
        return format!("{value:.2e}");
    }
    match unit {
        Unit::Milliseconds => {
            in_largest_unit(value, digits, &[(1e3, " s"), (1.0, " ms"), (1e-3, " µs")])
        }
        Unit::Bytes => {
            let units = [
                (1e12, " TB"),
                (1e9, " GB"),
                (1e6, " MB"),
                (1e3, " kB"),
                (1.0, " B"),
            ];
            in_largest_unit(value, digits, &units)
        }
        Unit::Named(_) if *unit == Unit::percent() => format!("{}%", to_digits(value, digits)),
        _ if value.abs() < 1e4 => to_digits(value, digits),
        _ => in_largest_unit(
            value,
            digits,
            &[(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")],
        ),
    }
}

/// A measured value, to three digits.
pub fn amount(value: f64, unit: &Unit) -> String {
    with_unit(value, unit, 3)
}

/// A plain number, to two digits.
pub fn roughly(value: f64) -> String {
    with_unit(value, &Unit::Plain, 2)
}

/// A round value, with as many digits as it has.
pub fn tick(value: f64, unit: &Unit) -> String {
    with_unit(value, unit, 7)
}

pub fn milliseconds(millis: f64) -> String {
    amount(millis, &Unit::Milliseconds)
}

pub fn percent(share: f64) -> String {
    format!("{}%", to_digits(100.0 * share, 2))
}

/// A count with its noun, and with its digits in threes: `40,000 spans`.
pub fn count_of(count: impl ToString, noun: &str) -> String {
    let mut digits = count.to_string();
    let ending = if digits == "1" { "" } else { "s" };
    for place in (1..digits.len().saturating_sub(2)).rev().step_by(3) {
        digits.insert(place, ',');
    }
    format!("{digits} {noun}{ending}")
}

/// The small print of a chart that is drawn from a sample of the requests.
pub fn note_on_sample(one_in: usize) -> Option<String> {
    if one_in == 1 {
        return None;
    }
    Some(format!(
        "Estimated from one request in {one_in}, so a rare call or failure may be missing; --whole reads all."
    ))
}

/// A title, with the tags that make its groups.
pub fn by_tags(title: &str, tags: &[String]) -> String {
    if tags.is_empty() {
        return title.to_owned();
    }
    format!("{title} by {}", tags.join(" and "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_short_and_have_their_units() {
        assert_eq!(milliseconds(1234.5), "1.23 s");
        assert_eq!(milliseconds(0.25), "250 µs");
        assert_eq!(tick(1250.0, &Unit::Milliseconds), "1.25 s");
        assert_eq!(amount(2.5e8, &Unit::Bytes), "250 MB");
        assert_eq!(tick(0.1 + 0.2, &Unit::Plain), "0.3");
        assert_eq!(count_of(1_234_567, "span"), "1,234,567 spans");
        assert_eq!(count_of(123, "span"), "123 spans");
    }
}
