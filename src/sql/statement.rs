//! Which columns a statement may need, so that no other is loaded.

use sqlparser::dialect::GenericDialect;
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, Tokenizer};

use crate::trace::Field;

/// What a statement asks for.
#[derive(Debug, Default)]
pub(super) struct Needs {
    /// Each of its words, since any may name a column.
    pub named: Vec<Field>,
    /// Whether a `*` stands for all columns.
    pub has_wildcard: bool,
    /// Whether it chooses columns by a pattern for their names.
    pub has_pattern: bool,
}

impl Needs {
    /// Finds what a statement needs. If it cannot be tokenized it needs nothing, and the error is
    /// reported when it runs.
    pub fn of(statement: &str) -> Self {
        let mut tokens = Tokenizer::new(&GenericDialect, statement)
            .tokenize()
            .unwrap_or_default();
        tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
        let mut needs = Self::default();
        for token in &tokens {
            if let Token::Word(word) = token {
                needs.add_name(&word.value);
            }
        }
        for pair in tokens.windows(2) {
            match pair {
                [before, Token::Mul] if precedes_wildcard(before) => needs.has_wildcard = true,
                [Token::Mul, after] if is_keyword(after, Keyword::ILIKE) => {
                    needs.has_pattern = true
                }
                [before, Token::LParen] if is_keyword(before, Keyword::COLUMNS) => {
                    needs.has_pattern = true
                }
                _ => {}
            }
        }
        needs
    }

    fn add_name(&mut self, name: &str) {
        if let Ok(field) = Field::parse(name)
            && !self.named.contains(&field)
        {
            self.named.push(field);
        }
    }
}

/// Whether a `*` after this token means all columns. Any other `*` multiplies, or is in `count(*)`.
/// A closing bracket counts, since it may end `DISTINCT ON (agent)`.
fn precedes_wildcard(token: &Token) -> bool {
    let keywords = [Keyword::SELECT, Keyword::DISTINCT, Keyword::ALL];
    matches!(token, Token::Comma | Token::Period | Token::RParen)
        || keywords
            .into_iter()
            .any(|keyword| is_keyword(token, keyword))
}

fn is_keyword(token: &Token, keyword: Keyword) -> bool {
    matches!(token, Token::Word(word) if word.keyword == keyword)
}

#[cfg(test)]
mod tests {
    use super::Needs;

    #[test]
    fn names_are_found_outside_strings_and_comments() {
        let needs = Needs::of(r#"SELECT "user id" /* heap */ FROM events WHERE site = 'it''s *'"#);
        let names: Vec<&str> = needs
            .named
            .iter()
            .map(|field| field.name.as_str())
            .collect();
        assert_eq!(
            names,
            ["SELECT", "user id", "FROM", "events", "WHERE", "site"]
        );
        assert!(!needs.has_wildcard);
    }

    #[test]
    fn only_some_stars_are_wildcards() {
        assert!(Needs::of("select agent, e.* from events e").has_wildcard);
        assert!(Needs::of("select distinct * from events").has_wildcard);
        assert!(!Needs::of("select count( * ), heap * 2 from events").has_wildcard);
        assert!(Needs::of("select columns('^p') from events").has_pattern);
    }
}
