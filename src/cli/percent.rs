//! Reads the value of a flag that takes a share of something.

use anyhow::{Result, bail};

/// Reads `20%`, or `0.2`. A bare number above 1 is refused, since its `%` was probably forgotten.
pub(super) fn parse_share(text: &str) -> Result<f64> {
    let text = text.trim();
    if let Some(number) = text.strip_suffix('%')
        && let Ok(percent) = number.trim().parse::<f64>()
        && percent >= 0.0
    {
        return Ok(percent / 100.0);
    }
    if let Ok(fraction) = text.parse::<f64>()
        && (0.0..=1.0).contains(&fraction)
    {
        return Ok(fraction);
    }
    bail!("write a share such as 20% or 0.2")
}

#[cfg(test)]
mod tests {
    use super::parse_share;

    #[test]
    fn only_a_percentage_may_be_above_the_whole() {
        assert_eq!(parse_share("20%").unwrap(), 0.2);
        assert_eq!(parse_share("0.2").unwrap(), 0.2);
        assert_eq!(parse_share(" 150 % ").unwrap(), 1.5);
        for text in ["20", "-1%", "NaN", "%"] {
            assert!(parse_share(text).is_err(), "{text}");
        }
    }
}
