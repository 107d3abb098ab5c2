//! Numbers as spreadsheets save them in different countries: `1.234,5` and `1,234.5` are `1234.5`.

/// How a column writes its numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Notation {
    /// As programs do, or not as numbers at all.
    Plain,
    DecimalComma,
    /// With a decimal point, and commas between the thousands.
    GroupingComma,
}

impl Notation {
    /// The notation that a column's first values show. `1,234` shows none, but a table has semicolons
    /// between its cells because commas are its decimal marks.
    pub fn of<'a>(values: impl Iterator<Item = &'a str>, separator: u8) -> Self {
        let mut has_comma = false;
        for value in values.filter(|value| value.contains(',')) {
            match (
                Self::DecimalComma.plain(value),
                Self::GroupingComma.plain(value),
            ) {
                (Some(_), None) if separator != b',' => return Self::DecimalComma,
                (None, Some(_)) => return Self::GroupingComma,
                (Some(_), Some(_)) => has_comma = true,
                _ => return Self::Plain,
            }
        }
        match separator {
            b';' => Self::DecimalComma,
            b',' if has_comma => Self::GroupingComma,
            _ => Self::Plain,
        }
    }

    /// A value that has a comma as programs write it, if it is a number in this notation.
    pub fn plain(self, value: &str) -> Option<String> {
        let (decimal_mark, group_mark) = match self {
            Self::Plain => return None,
            Self::DecimalComma => (',', '.'),
            Self::GroupingComma => ('.', ','),
        };
        let unsigned = value.strip_prefix('-').unwrap_or(value);
        if !unsigned.starts_with(|c: char| c.is_ascii_digit()) || !value.contains(',') {
            return None;
        }
        let are_digits =
            |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let (whole, fraction) = unsigned.split_once(decimal_mark).unwrap_or((unsigned, "0"));
        let mut groups = whole.split(group_mark);
        let first = groups.next()?;
        let is_grouped = first.len() <= 3
            && !first.starts_with('0')
            && groups.all(|group| group.len() == 3 && are_digits(group));
        let is_number = are_digits(first) && are_digits(fraction) && (first == whole || is_grouped);
        is_number.then(|| value.replace(group_mark, "").replace(decimal_mark, "."))
    }
}

#[cfg(test)]
mod tests {
    use super::Notation;

    #[test]
    fn a_column_shows_its_notation() {
        let of = |values: &[&str], separator| Notation::of(values.iter().copied(), separator);
        assert_eq!(of(&["7", "1,234"], b';'), Notation::DecimalComma);
        assert_eq!(of(&["1,234", "1,234.5"], b';'), Notation::GroupingComma);
        assert_eq!(of(&["1,234", "9,5"], b'\t'), Notation::DecimalComma);
        assert_eq!(of(&["1,2,3"], b';'), Notation::Plain);
        assert_eq!(of(&["1,2"], b','), Notation::Plain);
    }

    #[test]
    fn only_numbers_change() {
        assert_eq!(
            Notation::DecimalComma.plain("-1.234,50").as_deref(),
            Some("-1234.50")
        );
        assert_eq!(
            Notation::GroupingComma.plain("12,000").as_deref(),
            Some("12000")
        );
        for text in ["1.10", "a,b", "10.0.0.1,2", "1,"] {
            assert_eq!(Notation::DecimalComma.plain(text), None, "{text}");
        }
    }
}
