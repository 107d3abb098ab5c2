//! Hides the passwords of URLs in the program's own messages, which may repeat what the user typed.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::words::compiled;

/// A text without the password of any URL in it, for a message to the user.
pub fn without_url_passwords(text: &str) -> Cow<'_, str> {
    /// The group `before` holds the end of the scheme and the user's name, which stay visible.
    static PASSWORD: LazyLock<Regex> =
        LazyLock::new(|| compiled(r"(?<before>[A-Za-z]://?[^\s/:@]*:)\S*@"));

    // Most texts have no `@`, and then the pattern need not even be compiled.
    if text.contains('@') {
        PASSWORD.replace_all(text, "${before}***@")
    } else {
        text.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_shows_no_password_of_a_url() {
        assert_eq!(
            without_url_passwords("no file amqp://ann:p/@ss@mq/v"),
            "no file amqp://ann:***@mq/v"
        );
    }
}
