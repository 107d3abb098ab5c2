//! Numbers with a unit, as logs write them: `900ms`, `1m30s`, `2.5 MiB`. Selectors, sorting and the
//! SQL predicates all take their units from the tables here.

/// What a unit measures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dimension {
    /// Time, counted in nanoseconds.
    Duration,
    /// Data, counted in bytes.
    Size,
}

/// One unit of a dimension.
pub struct Unit {
    /// The ways to write it. Case counts, since `5m` is a duration and `5M` a size.
    pub spellings: &'static [&'static str],
    /// How many nanoseconds or bytes it is.
    pub factor: f64,
}

const fn unit(factor: f64, spellings: &'static [&'static str]) -> Unit {
    Unit { spellings, factor }
}

const DURATIONS: &[Unit] = &[
    unit(1.0, &["ns", "nsec", "nanos"]),
    unit(1e3, &["us", "µs", "μs", "usec", "micros"]),
    unit(1e6, &["ms", "msec", "msecs", "millis", "milliseconds"]),
    unit(1e9, &["s", "sec", "secs", "second", "seconds"]),
    unit(60e9, &["m", "min", "mins", "minute", "minutes"]),
    unit(3600e9, &["h", "hr", "hour", "hours"]),
    unit(86_400e9, &["d", "day", "days"]),
];

const KIB: f64 = 1024.0;

const SIZES: &[Unit] = &[
    unit(1.0, &["B", "b", "byte", "bytes"]),
    unit(1e3, &["kB", "KB", "kb", "K", "k"]),
    unit(1e6, &["MB", "mb", "M"]),
    unit(1e9, &["GB", "gb", "G"]),
    unit(1e12, &["TB", "tb", "T"]),
    unit(KIB, &["KiB", "kib", "Ki"]),
    unit(KIB * KIB, &["MiB", "mib", "Mi"]),
    unit(KIB * KIB * KIB, &["GiB", "gib", "Gi"]),
    unit(KIB * KIB * KIB * KIB, &["TiB", "tib", "Ti"]),
];

impl Dimension {
    /// Both dimensions.
    pub const ALL: [Self; 2] = [Self::Duration, Self::Size];

    /// The units of this dimension.
    pub fn units(self) -> &'static [Unit] {
        match self {
            Self::Duration => DURATIONS,
            Self::Size => SIZES,
        }
    }

    /// The unit in which amounts of this dimension are counted.
    pub fn base_unit(self) -> &'static str {
        match self {
            Self::Duration => "ns",
            Self::Size => "B",
        }
    }

    /// How many nanoseconds or bytes a unit is.
    pub fn factor(self, spelling: &str) -> Option<f64> {
        let unit = self
            .units()
            .iter()
            .find(|unit| unit.spellings.contains(&spelling))?;
        Some(unit.factor)
    }

    /// The factor of the unit that ends a field's name, as in `took_ms`, `elapsedMs` or `Heap(MiB)`.
    pub fn factor_in_name(self, name: &str) -> Option<f64> {
        let name = name.trim_end_matches([')', ']']);
        self.factor_after_separator(name)
            .or_else(|| self.factor_in_camel_case(name))
    }

    fn factor_after_separator(self, name: &str) -> Option<f64> {
        let (_, last_word) = name.rsplit_once(['_', '-', '.', ' ', '(', '['])?;
        self.factor(last_word)
            .or_else(|| self.factor(&last_word.to_lowercase()))
    }

    fn factor_in_camel_case(self, name: &str) -> Option<f64> {
        let last_capital = name.rfind(|c: char| c.is_ascii_uppercase())?;
        let (stem, last_word) = name.split_at(last_capital);
        // A single capital ends an abbreviation, as in `userID`, more often than it is a unit.
        if stem.is_empty() || last_word.len() == 1 {
            return None;
        }
        self.factor(&last_word.to_lowercase())
    }

    /// The amount of a text that is nothing but numbers with units, in whole nanoseconds or bytes.
    pub fn parse(self, text: &str) -> Option<f64> {
        match text.strip_prefix('-') {
            Some(unsigned) => Some(-self.parse_unsigned(unsigned)?),
            None => self.parse_unsigned(text),
        }
    }

    fn parse_unsigned(self, text: &str) -> Option<f64> {
        let mut total = 0.0;
        let mut rest = text;
        loop {
            let number_end = rest.find(|c: char| !c.is_ascii_digit() && c != '.')?;
            let count: f64 = rest[..number_end].parse().ok()?;
            rest = without_one_space(&rest[number_end..]);

            let unit_end = rest
                .find(|c: char| !c.is_alphabetic())
                .unwrap_or(rest.len());
            total += count * self.factor(&rest[..unit_end])?;
            rest = without_one_space(&rest[unit_end..]);

            if rest.is_empty() {
                return Some(total.round());
            }
        }
    }
}

fn without_one_space(text: &str) -> &str {
    text.strip_prefix(' ').unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::Dimension::{Duration, Size};

    #[test]
    fn amounts_add_up_their_parts() {
        assert_eq!(Duration.parse("1m30.5s"), Some(90.5e9));
        assert_eq!(Duration.parse("1.2 s"), Duration.parse("1200ms"));
        assert_eq!(Duration.parse("-250µs"), Some(-250e3));
        assert_eq!(Size.parse("1.5KiB"), Some(1536.0));
    }

    #[test]
    fn other_texts_have_no_amount() {
        for text in ["", "15", "ms", "5M", "2s later", "1.2.3s"] {
            assert_eq!(Duration.parse(text), None, "{text}");
        }
    }

    #[test]
    fn a_name_may_end_in_a_unit() {
        assert_eq!(Duration.factor_in_name("took_ms"), Some(1e6));
        assert_eq!(Duration.factor_in_name("elapsedMicros"), Some(1e3));
        assert_eq!(Size.factor_in_name("Heap(Mi)"), Some(1_048_576.0));
        assert_eq!(Duration.factor_in_name("items"), None);
        assert_eq!(Duration.factor_in_name("userID"), None);
    }
}
