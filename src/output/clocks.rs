//! The rows of `skew`, and the `--shift` flags that would correct the clocks.

use crate::cell::Cell;
use crate::diagnose::skew::Clock;
use crate::trace::time::MILLISECOND;

/// The columns of [`row`].
pub const COLUMNS: [&str; 6] = [
    "file",
    "pairs",
    "min_offset_ms",
    "max_offset_ms",
    "shift_ms",
    "shift",
];

/// What is known of one file's clock.
pub fn row(clock: &Clock) -> [Cell<'_>; 6] {
    let [least_ahead, most_ahead] = clock.ahead;
    [
        (&clock.file).into(),
        clock.pairs.into(),
        Cell::millis(least_ahead),
        Cell::millis(most_ahead),
        Cell::millis(Some(clock.shift)),
        shift_value(clock).into(),
    ]
}

/// The flags that correct some clocks, quoted for a shell. `None` if no clock needs a shift.
pub fn shift_flags(clocks: &[Clock]) -> Option<String> {
    let flags: Vec<String> = clocks
        .iter()
        .filter_map(shift_value)
        .map(|value| format!("--shift {}", quoted_for_shell(&value)))
        .collect();
    if flags.is_empty() {
        return None;
    }
    Some(flags.join(" "))
}

/// A text in single quotes. For a quote inside it, the quoting ends and starts again.
fn quoted_for_shell(text: &str) -> String {
    let escaped = text.replace('\'', r"'\''");
    format!("'{escaped}'")
}

/// The value of the `--shift` that corrects a clock, if it needs one.
fn shift_value(clock: &Clock) -> Option<String> {
    if clock.shift == 0 {
        return None;
    }
    let duration = if clock.shift % MILLISECOND == 0 {
        format!("{}ms", clock.shift / MILLISECOND)
    } else {
        format!("{}ns", clock.shift)
    };
    Some(format!("{}={duration}", globset::escape(&clock.file)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clock(file: &str, shift: i64) -> Clock {
        Clock {
            file: file.into(),
            pairs: 1,
            ahead: [None, None],
            shift,
        }
    }

    #[test]
    fn the_flags_can_be_pasted_into_a_shell() {
        let clocks = [
            clock("right.log", 0),
            clock("ann's.log", -2 * MILLISECOND),
            clock("a*.log", 1500),
        ];
        assert_eq!(
            shift_flags(&clocks).unwrap(),
            r"--shift 'ann'\''s.log=-2ms' --shift 'a[*].log=1500ns'"
        );
        assert_eq!(shift_flags(&clocks[..1]), None);
    }
}
