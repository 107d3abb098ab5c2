//! A protocol: roles that send each other messages. Each role is a state machine whose rules read
//! `trigger [guard] / send`, which makes it a task diagram of the MaSE method.

use crate::query::Selector;

/// The trigger that fires when the deadline of the last message has passed.
pub const TIMEOUT: &str = "timeout";

/// The state in which every role starts.
pub(super) const INITIAL_STATE: usize = 0;

/// The name of the capture that tells conversations apart.
pub(super) const CONVERSATION: &str = "conversation";

/// Roles that talk to each other.
#[derive(Clone, Debug)]
pub struct Protocol {
    /// Its name.
    pub name: String,
    /// Its roles.
    pub roles: Vec<Role>,
    /// The role that several agents may play at once, each in a dialogue of its own with the
    /// others.
    pub many: Option<usize>,
    /// The selector of a message, with `{name}`, `{sender}`, `{receiver}` and `{conversation}`.
    pub message: String,
    /// The tag that holds the time by which a message must be answered.
    pub deadline_tag: String,
    /// How many messages can be on their way from one role to another.
    pub capacity: usize,
}

impl Protocol {
    /// The roles that send a message of some name to a role.
    pub fn senders(&self, name: &str, to: usize) -> Vec<usize> {
        let is_wanted = |message: &Message| message.name == name && message.to == Some(to);
        (0..self.roles.len())
            .filter(|role| self.roles[*role].messages().any(is_wanted))
            .collect()
    }

    /// How many dialogues a conversation has, if this many agents play the role that is `many`.
    pub(super) fn dialogue_count(&self, participants: usize) -> usize {
        if self.many.is_some() { participants } else { 1 }
    }
}

/// One role. Its first state is where it starts.
#[derive(Clone, Debug, Default)]
pub struct Role {
    /// Its name.
    pub name: String,
    /// Its states.
    pub states: Vec<RoleState>,
    /// Its transitions.
    pub rules: Vec<Rule>,
}

impl Role {
    /// The name of a state.
    pub fn state_name(&self, state: usize) -> &str {
        &self.states[state].name
    }

    /// The index of the state with some name.
    pub(super) fn find_state(&self, name: &str) -> Option<usize> {
        self.states.iter().position(|state| state.name == name)
    }

    /// The messages that its rules send, in their order.
    pub(super) fn messages(&self) -> impl Iterator<Item = &Message> {
        self.rules.iter().flat_map(|rule| &rule.sends)
    }

    /// A transition as the spec writes it.
    pub fn describe(&self, rule: &Rule) -> String {
        let from = self.state_name(rule.from);
        let to = self.state_name(rule.to);
        let text = format!("{from} -> {to}: {}", rule.label());
        text.trim_end_matches([':', ' ']).into()
    }
}

/// One state of a role.
#[derive(Clone, Debug, Default)]
pub struct RoleState {
    /// Its name.
    pub name: String,
    /// Whether the role may end here.
    pub is_final: bool,
    /// What the role does on entering it.
    pub activities: Vec<String>,
}

/// Where a rule is in its protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RuleId {
    /// The index of its role.
    pub role: usize,
    /// Its index among that role's rules.
    pub rule: usize,
}

/// One transition of a role.
#[derive(Clone, Debug)]
pub struct Rule {
    /// The state before it.
    pub from: usize,
    /// The state after it.
    pub to: usize,
    /// The name of the message that sets it off. If no role sends that message, it comes from
    /// outside.
    pub trigger: Option<String>,
    /// What must hold: conditions on what it sends, `at most N`, or words for people.
    pub guard: Option<String>,
    /// What it sends.
    pub sends: Vec<Message>,
}

impl Rule {
    /// How often it may be taken in one conversation, if its guard says.
    pub fn at_most(&self) -> Option<usize> {
        let count = self.guard.as_ref()?.strip_prefix("at most ")?;
        count.trim().parse().ok()
    }

    /// Its guard, if that is conditions on the message that it sends.
    pub fn conditions(&self) -> Option<&str> {
        let guard = self.guard.as_deref()?;
        if !self.sends.is_empty() && Selector::is_conditions(guard) {
            Some(guard)
        } else {
            None
        }
    }

    /// `trigger [guard] / send`, without the parts that it does not have.
    pub fn label(&self) -> String {
        let mut parts = Vec::new();
        if let Some(trigger) = &self.trigger {
            parts.push(trigger.clone());
        }
        if let Some(guard) = &self.guard {
            parts.push(format!("[{guard}]"));
        }
        if !self.sends.is_empty() {
            let names: Vec<&str> = self.sends.iter().map(|sent| sent.name.as_str()).collect();
            parts.push(format!("/ {}", names.join(", ")));
        }
        parts.join(" ")
    }
}

/// A message that a rule sends.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    /// Its name, such as the FIPA performative `request`.
    pub name: String,
    /// The role that gets it; `None` if that is outside the protocol.
    pub to: Option<usize>,
}
