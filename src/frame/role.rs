//! A role is an agent without its instance: `client17` is a `client`, and the pod
//! `cart-5dc8d4f9fd-46997` a `cart`. Digits that tell two services apart stay.

use crate::trace::ids::is_generated;

/// The characters of the random endings that Kubernetes gives to pods and replica sets.
const POD_ALPHABET: &str = "bcdfghjklmnpqrstvwxz2456789";
const POD_ENDING_LENGTH: usize = 5;
const REPLICA_SET_LENGTHS: std::ops::RangeInclusive<usize> = 6..=10;

/// The role of an agent, as far as its name alone shows it.
pub fn role_of(agent: &str) -> String {
    let name = without_pod_ending(agent);
    let mut role = String::with_capacity(name.len());
    for piece in name.split_inclusive(is_separator) {
        if !is_instance(piece.trim_end_matches(is_separator)) {
            role.push_str(piece);
        }
    }
    let role = role.trim_end_matches(is_separator);
    if role.is_empty() {
        return agent.to_owned();
    }
    // If a part of the name was dropped above, that part identified the instance, and any digits
    // that remain belong to the role.
    if role.len() < agent.len() {
        role.to_owned()
    } else {
        without_numbering(role)
    }
}

/// The role of an agent, given the others. If there is an agent `travel`, then `travel2` is another
/// service, and not an instance of it.
pub fn role_among(agent: &str, is_agent: impl Fn(&str) -> bool) -> String {
    let role = role_of(agent);
    let is_numbered_word = agent
        .strip_prefix(&role)
        .is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()));
    if is_numbered_word && is_agent(&role) {
        agent.to_owned()
    } else {
        role
    }
}

fn is_separator(character: char) -> bool {
    !character.is_alphanumeric()
}

/// Whether a part of a name only identifies an instance, as `7f9c4d` does. A word with a number, such
/// as `worker10045`, also names the role, so it does not count.
fn is_instance(part: &str) -> bool {
    let word = part.trim_end_matches(|character: char| character.is_ascii_digit());
    let is_numbered_word = word.chars().all(char::is_alphabetic)
        && word.chars().any(|letter| !letter.is_ascii_hexdigit());
    is_generated(part) && !is_numbered_word
}

fn without_pod_ending(agent: &str) -> &str {
    let is_random = |part: &str| {
        part.chars()
            .all(|character| POD_ALPHABET.contains(character))
    };
    let Some((owner, ending)) = agent.rsplit_once('-') else {
        return agent;
    };
    if ending.len() != POD_ENDING_LENGTH || !is_random(ending) {
        return agent;
    }
    match owner.rsplit_once('-') {
        Some((name, set)) if REPLICA_SET_LENGTHS.contains(&set.len()) && is_random(set) => name,
        // With no digit, it may be a word such as `https`.
        _ if ending.contains(|character: char| character.is_ascii_digit()) => owner,
        _ => agent,
    }
}

/// A name without the digits at its end, or before its `@`: `buyer3@market` becomes `buyer@market`.
fn without_numbering(name: &str) -> String {
    let (own, host) = name.split_at(name.find('@').unwrap_or(name.len()));
    let stem = own.trim_end_matches(|character: char| character.is_ascii_digit());
    format!("{stem}{host}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instance_is_dropped() {
        for (agent, role) in [
            ("client17", "client"),
            ("worker10045", "worker"),
            ("SELLER-1", "SELLER"),
            ("web.1", "web"),
            ("web-7f9c4d-2", "web"),
            ("cart-5dc8d4f9fd-46997", "cart"),
            ("cart-78bcdfgh9-lrcwv", "cart"),
            ("fluent-bit-x7k2p", "fluent-bit"),
            ("buyer3@market", "buyer@market"),
            ("w1", "w"),
        ] {
            assert_eq!(role_of(agent), role);
        }
    }

    #[test]
    fn digits_that_name_a_service_stay() {
        assert_eq!(role_of("trip2-service"), "trip2-service");
        assert_eq!(role_of("trip2-5c66d57d58-6mp2b"), "trip2");
        assert_eq!(role_of("10.0.0.7"), "10.0.0.7");
        assert_eq!(role_among("trip2", |name| name == "trip"), "trip2");
        assert_eq!(role_among("trip2", |name| name == "trip1"), "trip");
    }
}
