//! Tags are text. This decides when that text is a number, and how two numbers compare.

use std::cmp::Ordering;

/// The value of a decimal number. `inf`, `nan` and hexadecimal are text.
#[inline]
pub fn parse(text: &str) -> Option<f64> {
    if !matches!(text.bytes().next()?, b'0'..=b'9' | b'-' | b'+' | b'.') {
        return None;
    }
    text.parse().ok().filter(|value: &f64| value.is_finite())
}

/// Orders two numbers, or gives `None` if either is text. Long ids keep all their digits.
pub fn compare(left: &str, right: &str) -> Option<Ordering> {
    match parse(left)?.partial_cmp(&parse(right)?)? {
        Ordering::Equal if left.len() > 15 => match (left.parse::<i128>(), right.parse::<i128>()) {
            (Ok(left), Ok(right)) => Some(left.cmp(&right)),
            _ if left.len() > 38 => Some(canonical(left).cmp(canonical(right))),
            _ => Some(Ordering::Equal),
        },
        order => Some(order),
    }
}

/// A total order for people: numbers by value, then texts, with `agent2` before `agent10`.
pub fn order(left: &str, right: &str) -> Ordering {
    fn key(text: &str) -> (bool, f64, &str, usize) {
        let stem = text.trim_end_matches(|c: char| c.is_ascii_digit());
        parse(text).map_or((true, 0.0, stem, text.len()), |value| (false, value, "", 0))
    }
    key(left)
        .partial_cmp(&key(right))
        .unwrap_or(Ordering::Equal)
        .then_with(|| left.cmp(right))
}

/// One spelling for decimals that are equal, such as `07` and `7.0`; any other text as it is.
#[inline]
pub fn canonical(text: &str) -> &str {
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
        return text;
    }
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    if !digits(whole.strip_prefix('-').unwrap_or(whole)) || !digits(fraction) {
        return text;
    }
    let start = whole[..whole.len() - 1]
        .bytes()
        .take_while(|&b| b == b'0')
        .count();
    match fraction.trim_end_matches('0').len() {
        0 => &whole[start..],
        kept => &text[start..whole.len() + 1 + kept],
    }
}

/// The `share` quantile of sorted values, interpolated linearly.
pub fn quantile(sorted: &[f64], share: f64) -> Option<f64> {
    let rank = share * sorted.len().checked_sub(1)? as f64;
    let (below, above) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
    Some(if below == above {
        below
    } else {
        below + (above - below) * rank.fract()
    })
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
}
