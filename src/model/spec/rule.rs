//! The syntax of a role's `transitions`: `a, b -> c: one | other [guard] / send to role`. One such
//! line stands for a rule from each of its states for each of its triggers.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::protocol::{Message, Role, RoleState, Rule};

static TRANSITION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"^(?<from>[\w ,-]+?)\s*->\s*(?<to>[\w-]+)\s*",
        r"(?::",
        r"(?<triggers>[\w |-]*)",
        r"(?:\[(?<guard>.*)\])?\s*",
        r"(?:/(?<sends>[\w ,-]+))?",
        r")?$",
    );
    Regex::new(pattern).expect("the pattern is valid")
});

const SYNTAX_ADVICE: &str = "write a transition as `from -> to: trigger [guard] / send`, \
                             where all after the colon is optional";

/// Adds the rules of one line to a role, with any states that are new. `role_names` are those of
/// all the protocol's roles.
pub(super) fn add_rules(role: &mut Role, line: &str, role_names: &[&str]) -> Result<(), String> {
    let captures = TRANSITION.captures(line.trim()).ok_or(SYNTAX_ADVICE)?;
    let part = |name: &str| captures.name(name).map_or("", |part| part.as_str().trim());

    let mut sends = Vec::new();
    for text in part("sends").split(',') {
        if !text.is_empty() {
            sends.push(parse_message(text.trim(), &role.name, role_names)?);
        }
    }
    for from in part("from").split(',') {
        let from = find_or_add_state(role, from.trim());
        let to = find_or_add_state(role, part("to"));
        for trigger in part("triggers").split('|') {
            role.rules.push(Rule {
                from,
                to,
                trigger: non_empty(trigger.trim()),
                guard: non_empty(part("guard")),
                sends: sends.clone(),
            });
        }
    }
    Ok(())
}

/// Parses `name to role`. With two roles, a name alone goes to the other one.
fn parse_message(text: &str, sender: &str, role_names: &[&str]) -> Result<Message, String> {
    if let Some((name, receiver)) = text.split_once(" to ") {
        return Ok(Message {
            name: name.trim().into(),
            to: role_names.iter().position(|role| *role == receiver.trim()),
        });
    }
    if role_names.len() > 2 {
        return Err(format!("say who gets it: `{text} to ROLE`"));
    }
    Ok(Message {
        name: text.into(),
        to: role_names.iter().position(|role| *role != sender),
    })
}

fn find_or_add_state(role: &mut Role, name: &str) -> usize {
    if let Some(known) = role.find_state(name) {
        return known;
    }
    role.states.push(RoleState {
        name: name.into(),
        ..RoleState::default()
    });
    role.states.len() - 1
}

fn non_empty(text: &str) -> Option<String> {
    if text.is_empty() {
        None
    } else {
        Some(text.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn buyer_with(line: &str, role_names: &[&str]) -> Result<Role, String> {
        let mut role = Role {
            name: "buyer".into(),
            ..Role::default()
        };
        add_rules(&mut role, line, role_names)?;
        Ok(role)
    }

    #[test]
    fn a_line_has_a_rule_for_each_state_and_trigger() {
        let role = buyer_with("a, b -> c: x | y [cheap] / pay", &["buyer", "seller"]).unwrap();
        let rules: Vec<String> = role.rules.iter().map(|rule| role.describe(rule)).collect();
        let expected = [
            "a -> c: x [cheap] / pay",
            "a -> c: y [cheap] / pay",
            "b -> c: x [cheap] / pay",
            "b -> c: y [cheap] / pay",
        ];
        assert_eq!(rules, expected);
        let seller = 1;
        assert_eq!(role.rules[0].sends[0].to, Some(seller));
    }

    #[test]
    fn with_three_roles_a_message_names_its_receiver() {
        let roles = ["buyer", "seller", "bank"];
        let role = buyer_with("a -> b: / pay to bank, note to diary", &roles).unwrap();
        let receivers: Vec<_> = role.messages().map(|message| message.to).collect();
        let bank = Some(2);
        let outside_protocol = None;
        assert_eq!(receivers, [bank, outside_protocol]);

        let problem = buyer_with("a -> b: / pay", &roles).unwrap_err();
        assert_eq!(problem, "say who gets it: `pay to ROLE`");
    }
}
