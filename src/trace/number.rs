//! Tags are text. This decides when that text is a number, and how two numbers compare.

use std::cmp::Ordering;

/// A float tells apart all numbers of up to this many digits. Longer ids need another type.
pub const FLOAT_DIGITS: usize = 15;
/// An `i128` holds every whole number of up to this many digits.
const I128_DIGITS: usize = 38;

/// The value of a decimal number. `inf`, `nan` and hexadecimal are text.
#[inline]
pub fn parse(text: &str) -> Option<f64> {
    let first_byte = text.bytes().next()?;
    if !matches!(first_byte, b'0'..=b'9' | b'-' | b'+' | b'.') {
        return None;
    }
    let value: f64 = text.parse().ok()?;
    if value.is_finite() { Some(value) } else { None }
}

/// Orders two numbers, or gives `None` if either is text. Long ids keep all their digits.
pub fn compare(left: &str, right: &str) -> Option<Ordering> {
    let left_value = parse(left)?;
    let right_value = parse(right)?;
    let as_floats = left_value.partial_cmp(&right_value)?;
    if as_floats.is_eq() && left.len() > FLOAT_DIGITS {
        return Some(compare_long(left, right));
    }
    Some(as_floats)
}

/// Orders two numbers that round to the same float.
fn compare_long(left: &str, right: &str) -> Ordering {
    if let (Ok(left), Ok(right)) = (left.parse::<i128>(), right.parse::<i128>()) {
        left.cmp(&right)
    } else if left.len() > I128_DIGITS {
        canonical(left).cmp(canonical(right))
    } else {
        Ordering::Equal
    }
}

/// A total order for people: numbers by value, then texts, with `agent2` before `agent10`.
pub fn order(left: &str, right: &str) -> Ordering {
    let natural_order = match (parse(left), parse(right)) {
        (Some(left), Some(right)) => left.partial_cmp(&right).unwrap_or(Ordering::Equal),
        (Some(_), None) => Ordering::Less,
        (None, Some(_)) => Ordering::Greater,
        (None, None) => {
            // After equal stems, the text with fewer digits has the smaller number.
            let by_stem = without_final_digits(left).cmp(without_final_digits(right));
            by_stem.then(left.len().cmp(&right.len()))
        }
    };
    natural_order.then_with(|| left.cmp(right))
}

fn without_final_digits(text: &str) -> &str {
    text.trim_end_matches(|c: char| c.is_ascii_digit())
}

/// One spelling for decimals that are equal, such as `07` and `7.0`; any other text as it is.
#[inline]
pub fn canonical(text: &str) -> &str {
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
        return text;
    }
    // A number with no point is read as if it ended in `.0`.
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let unsigned_whole = whole.strip_prefix('-').unwrap_or(whole);
    if !is_digits(unsigned_whole) || !is_digits(fraction) {
        return text;
    }
    // The last digit before the point stays even if it is a zero.
    let before_last_digit = whole[..whole.len() - 1].bytes();
    let leading_zeros = before_last_digit.take_while(|&byte| byte == b'0').count();
    let decimals = fraction.trim_end_matches('0');
    if decimals.is_empty() {
        return &whole[leading_zeros..];
    }
    let end = whole.len() + ".".len() + decimals.len();
    &text[leading_zeros..end]
}

#[inline]
fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A number to some significant digits or to its last whole one, with no more than some decimals.
pub fn to_digits(value: f64, digits: u8, most_decimals: u8) -> String {
    let whole_digits = value.abs().log10().floor() + 1.0;
    let decimals = (f64::from(digits) - whole_digits).clamp(0.0, most_decimals.into()) as usize;
    canonical(&format!("{value:.decimals$}")).to_owned()
}

/// The length of the `1,234,567` that a text starts with, if it starts with such a number.
pub fn length_of_groups(text: &str) -> Option<usize> {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let first = digits(text);
    let mut length = first;
    while text[length..]
        .strip_prefix(',')
        .is_some_and(|rest| digits(rest) == 3)
    {
        length += ",000".len();
    }
    let is_first_group = (1..=3).contains(&first) && !text.starts_with('0');
    (is_first_group && length > first).then_some(length)
}

/// A quantile of sorted values, interpolated linearly. A `share` of 0.5 gives the median.
pub fn quantile(sorted: &[f64], share: f64) -> Option<f64> {
    let last_index = sorted.len().checked_sub(1)?;
    let rank = share * last_index as f64;
    let below = sorted[rank.floor() as usize];
    let above = sorted[rank.ceil() as usize];
    // Two infinite values have no difference to interpolate by.
    if below == above {
        return Some(below);
    }
    Some(below + (above - below) * rank.fract())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_ids_differ_in_their_last_digit() {
        assert_eq!(
            compare("9007199254740993", "9007199254740992"),
            Some(Ordering::Greater)
        );
        assert_eq!(compare("10", "1e1"), Some(Ordering::Equal));
        assert_eq!(compare("nan", "1"), None);
    }

    #[test]
    fn equal_decimals_share_a_spelling() {
        assert_eq!(
            ["007", "7.00", "0.50", "100", "-3.0", "1.2.0"].map(canonical),
            ["7", "7", "0.5", "100", "-3", "1.2.0"]
        );
    }

    #[test]
    fn quantiles_interpolate() {
        assert_eq!(quantile(&[1.0, 2.0, 4.0, 8.0], 0.5), Some(3.0));
        assert_eq!(quantile(&[], 0.5), None);
    }

    #[test]
    fn people_expect_numbers_first_and_names_by_their_number() {
        let mut texts = ["agent10", "10", "baker", "agent2", "9.5", "agent"];
        texts.sort_by(|left, right| order(left, right));
        assert_eq!(texts, ["9.5", "10", "agent", "agent2", "agent10", "baker"]);
    }
}
