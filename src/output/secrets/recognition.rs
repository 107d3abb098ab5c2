//! Finds the secrets in a text. This runs for every event of a report, so one quick search for cue
//! words decides whether the slower searches by name and by shape can find anything.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::words::may_be_secret;
use super::{names, shapes};

/// The length of an AWS key, which is the shortest secret shape made of only letters and digits.
const AWS_KEY_LENGTH: usize = 20;

/// Searches for all cue words at once. Its patterns are [`names::CUES`] and then [`shapes::CUES`].
static CUE_SEARCH: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .build(names::CUES.iter().chain(shapes::CUES))
        .expect("the cues are few")
});

/// Where the secrets in a text are.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let cues = Cues::of(text);
    if cues.has_name {
        found.extend(names::find(text));
    }
    if cues.has_shape {
        found.extend(shapes::find(text));
    }
    found.retain(|place| may_be_secret(&text[place.clone()]));
    found
}

/// Which searches can find anything in a text. Nearly all messages need none.
#[derive(Default)]
struct Cues {
    has_name: bool,
    has_shape: bool,
}

impl Cues {
    fn of(text: &str) -> Self {
        let mut cues = Self::default();
        let is_short_word =
            text.len() < AWS_KEY_LENGTH && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if is_short_word || !CUE_SEARCH.is_match(text) {
            return cues;
        }
        for cue in CUE_SEARCH.find_overlapping_iter(text) {
            let is_cue_of_name = cue.pattern().as_usize() < names::CUES.len();
            if is_cue_of_name {
                cues.has_name = true;
            } else {
                cues.has_shape = true;
            }
        }
        cues
    }
}

#[cfg(test)]
mod tests {
    use super::find;

    fn found(text: &str) -> Vec<&str> {
        let mut values: Vec<&str> = find(text).into_iter().map(|place| &text[place]).collect();
        values.dedup();
        values
    }

    #[test]
    fn a_value_is_found_whole_wherever_its_name_stands() {
        for text in [
            "Authorization: ApiKey VALUE",
            "password=Some(\"VALUE\")",
            "password=b'VALUE'",
            "a password=VALUE&b=2",
            "Password=VALUE;Server=db",
            "(pwd=VALUE), again",
            "user[password]=VALUE",
            "user%5Bpassword%5D=VALUE",
            "SECRET_KEY_BASE=VALUE",
            "password_confirmation=VALUE",
            "MAPS_KEY=VALUE",
            "/a?key=VALUE&x=1",
            "<password>VALUE</password>",
            "<add key=\"password\" value=\"VALUE\"/>",
            "{\"name\":\"DB_PASSWORD\",\"value\":\"VALUE\"}",
            "[\"password\", \"VALUE\"]",
            "ALTER USER bo WITH PASSWORD 'VALUE'",
            "the password is VALUE.",
            "token -> VALUE",
            "bo:VALUE@tcp(db:3306)/x",
            "jdbc:oracle:thin:bo/VALUE@db",
            "https://VALUE@git.example/x",
            "mysql -uroot -pVALUE",
            "redis-cli -h db -a VALUE",
        ] {
            assert_eq!(
                found(&text.replace("VALUE", "Kx7mw20pq")),
                ["Kx7mw20pq"],
                "{text}"
            );
        }
    }

    #[test]
    fn a_value_may_have_marks_in_it() {
        assert_eq!(found("pwd=a&b,c;d e"), ["a&b,c;d"]);
        assert_eq!(found(r#"password="a\"b" c"#), [r#"a\"b"#]);
        assert_eq!(found("for o'hara@example.org"), ["o'hara@example.org"]);
    }

    #[test]
    fn a_sentence_about_a_secret_has_none() {
        for text in [
            "wrong password for ann",
            "token expired 3600s ago",
            "auth took 1250ms",
            "sort key=name",
        ] {
            assert!(found(text).is_empty(), "{text}");
        }
    }
}
