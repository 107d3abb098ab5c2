//! What the SQL of DuckDB and of Spark differ in: quoting, and the names of a few functions.

/// An engine's SQL.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Dialect {
    /// DuckDB.
    Duckdb,
    /// Spark SQL.
    Spark,
}

impl Dialect {
    /// A text as a string literal.
    pub(super) fn string(self, text: &str) -> String {
        let escaped = match self {
            Self::Duckdb => text.replace('\'', "''"),
            // Spark would put a variable's value in the place of `${name}`.
            Self::Spark => text
                .replace('\\', r"\\")
                .replace('\'', r"\'")
                .replace("${", r"$\u007b"),
        };
        format!("'{escaped}'")
    }

    /// A column's name, quoted.
    pub(super) fn column(self, name: &str) -> String {
        match self {
            Self::Duckdb => format!("\"{}\"", name.replace('"', "\"\"")),
            Self::Spark => format!("`{}`", name.replace('`', "``")),
        }
    }

    /// Whether a regex is found in the value of an expression.
    pub(super) fn regex_matches(self, expression: &str, regex: &str) -> String {
        let function = match self {
            Self::Duckdb => "regexp_matches",
            Self::Spark => "regexp_like",
        };
        format!("{function}({expression}, {})", self.string(regex))
    }

    /// An expression that is a time with a zone, in ISO 8601, as microseconds since 1970.
    pub(super) fn epoch_micros(self, expression: &str) -> String {
        match self {
            Self::Duckdb => format!("epoch_us(TRY_CAST({expression} AS TIMESTAMPTZ))"),
            Self::Spark => format!("unix_micros(TRY_CAST({expression} AS TIMESTAMP))"),
        }
    }
}
