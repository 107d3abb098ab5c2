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

const DURATIONS: &[Unit] = &[
    Unit {
        spellings: &["ns", "nsec", "nanos"],
        factor: 1.0,
    },
    Unit {
        spellings: &["us", "µs", "μs", "usec", "micros"],
        factor: 1e3,
    },
    Unit {
        spellings: &["ms", "msec", "msecs", "millis", "milliseconds"],
        factor: 1e6,
    },
    Unit {
        spellings: &["s", "sec", "secs", "second", "seconds"],
        factor: 1e9,
    },
    Unit {
        spellings: &["m", "min", "mins", "minute", "minutes"],
        factor: 60e9,
    },
    Unit {
        spellings: &["h", "hr", "hour", "hours"],
        factor: 3600e9,
    },
    Unit {
        spellings: &["d", "day", "days"],
        factor: 86_400e9,
    },
];

const SIZES: &[Unit] = &[
    Unit {
        spellings: &["B", "b", "byte", "bytes"],
        factor: 1.0,
    },
    Unit {
        spellings: &["kB", "KB", "kb", "K", "k"],
        factor: 1e3,
    },
    Unit {
        spellings: &["MB", "mb", "M"],
        factor: 1e6,
    },
    Unit {
        spellings: &["GB", "gb", "G"],
        factor: 1e9,
    },
    Unit {
        spellings: &["TB", "tb", "T"],
        factor: 1e12,
    },
    Unit {
        spellings: &["KiB", "kib", "Ki"],
        factor: (1u64 << 10) as f64,
    },
    Unit {
        spellings: &["MiB", "mib", "Mi"],
        factor: (1u64 << 20) as f64,
    },
    Unit {
        spellings: &["GiB", "gib", "Gi"],
        factor: (1u64 << 30) as f64,
    },
    Unit {
        spellings: &["TiB", "tib", "Ti"],
        factor: (1u64 << 40) as f64,
    },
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
        let last_word = name.rsplit(['_', '-', '.', ' ', '(', '[']).next()?;
        if last_word.len() < name.len()
            && let Some(factor) = self
                .factor(last_word)
                .or_else(|| self.factor(&last_word.to_lowercase()))
        {
            return Some(factor);
        }
        let last_capital = name.rfind(|c: char| c.is_ascii_uppercase())?;
        let hump = &name[last_capital..];
        if last_capital == 0 || hump.len() < 2 {
            return None;
        }
        self.factor(&hump.to_lowercase())
    }

    /// The amount of a text that is nothing but numbers with units, in whole nanoseconds or bytes.
    pub fn parse(self, text: &str) -> Option<f64> {
        let (sign, mut rest) = match text.strip_prefix('-') {
            Some(rest) => (-1.0, rest),
            None => (1.0, text),
        };
        let mut total = 0.0;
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
                return Some(sign * total.round());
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
    }
}
