//! Numbers as spreadsheets save them in different countries: `1.234,5` and `1,234.5` are `1234.5`.
//! A column's first values show which notation it has.

/// How many digits stand between two marks of thousands.
const GROUP_DIGITS: usize = 3;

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
    /// The notation that a column's first values show. `1,234` fits both notations, so then the separator
    /// decides: a table has semicolons between its cells because commas are its decimal marks.
    pub fn of<'a>(values: impl Iterator<Item = &'a str>, separator: u8) -> Self {
        let mut has_ambiguous_number = false;
        for value in values.filter(|value| value.contains(',')) {
            let may_be_decimal = Self::DecimalComma.to_plain(value).is_some();
            let may_be_grouped = Self::GroupingComma.to_plain(value).is_some();
            if may_be_decimal && may_be_grouped {
                has_ambiguous_number = true;
            } else if may_be_grouped {
                return Self::GroupingComma;
            } else if may_be_decimal && separator != b',' {
                return Self::DecimalComma;
            } else {
                return Self::Plain;
            }
        }
        match separator {
            b';' => Self::DecimalComma,
            b',' if has_ambiguous_number => Self::GroupingComma,
            _ => Self::Plain,
        }
    }

    /// A value as programs write it, if it has a comma and is a number in this notation.
    pub fn to_plain(self, value: &str) -> Option<String> {
        let (decimal_mark, group_mark) = match self {
            Self::Plain => return None,
            Self::DecimalComma => (',', '.'),
            Self::GroupingComma => ('.', ','),
        };
        let unsigned = value.strip_prefix('-').unwrap_or(value);
        if !unsigned.starts_with(|c: char| c.is_ascii_digit()) || !value.contains(',') {
            return None;
        }
        let (whole, fraction) = unsigned.split_once(decimal_mark).unwrap_or((unsigned, "0"));
        if !is_whole_number(whole, group_mark) || !are_digits(fraction) {
            return None;
        }
        Some(value.replace(group_mark, "").replace(decimal_mark, "."))
    }
}

fn are_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a text is digits alone, or digits with a mark between all the thousands.
fn is_whole_number(text: &str, group_mark: char) -> bool {
    let Some((first, others)) = text.split_once(group_mark) else {
        return are_digits(text);
    };
    let is_first_group =
        are_digits(first) && first.len() <= GROUP_DIGITS && !first.starts_with('0');
    let is_full_group = |group: &str| group.len() == GROUP_DIGITS && are_digits(group);
    is_first_group && others.split(group_mark).all(is_full_group)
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
            Notation::DecimalComma.to_plain("-1.234,50").as_deref(),
            Some("-1234.50")
        );
        assert_eq!(
            Notation::GroupingComma.to_plain("12,000").as_deref(),
            Some("12000")
        );
        for text in ["1.10", "a,b", "10.0.0.1,2", "1,"] {
            assert_eq!(Notation::DecimalComma.to_plain(text), None, "{text}");
        }
    }
}
