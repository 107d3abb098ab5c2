//! How a model names the roles and the actions of events. Its vocabulary is made of those names, so a
//! stored model goes on with the rules that it was trained with.

use std::borrow::Cow;

use backtrail::frame::{action_of, role_of};
use backtrail::ingest::templates::{VARIABLE, mask};
use backtrail::trace::Event;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub enum Naming {
    /// That of models in format 1, which do not state one.
    #[default]
    Format1,
    /// The frame's.
    Frame,
}

impl Naming {
    pub fn role<'a>(self, name: &'a str) -> Cow<'a, str> {
        let has_digit = name.bytes().any(|byte| byte.is_ascii_digit());
        match self {
            Self::Format1 if has_digit || name.contains('\n') => format_1_role(name).into(),
            Self::Frame if has_digit => role_of(name).into(),
            _ => name.into(),
        }
    }

    pub fn action<'a>(self, event: &Event<'a>) -> Cow<'a, str> {
        match self {
            Self::Format1 => format_1_action(event.action_or_template()),
            Self::Frame => action_of(event),
        }
    }
}

/// A name without its digits and its hashes.
fn format_1_role(name: &str) -> String {
    let is_separator = |character: char| !character.is_alphanumeric();
    let is_hash = |word: &str| {
        word.len() >= 5 && digits_in(word) >= 2 && word.bytes().all(|b| b.is_ascii_hexdigit())
    };
    let mut role = String::new();
    for piece in name.split_inclusive(is_separator) {
        if !is_hash(piece.trim_end_matches(is_separator)) {
            role.extend(
                piece
                    .chars()
                    .filter(|character| !character.is_ascii_digit()),
            );
        }
    }
    role.trim_end_matches(is_separator).replace('\n', " ")
}

/// An action with more than three digits is masked as a message is.
fn format_1_action(action: &str) -> Cow<'_, str> {
    if digits_in(action) <= 3 {
        return action.into();
    }
    let mut masked = String::new();
    mask(action, &mut masked);
    if masked == VARIABLE {
        action.trim_end_matches(|c: char| !c.is_alphabetic()).into()
    } else {
        masked.into()
    }
}

fn digits_in(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}
