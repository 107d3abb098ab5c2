//! The machine that follows each dialogue of a protocol.
//!
//! A trace shows sends, but not when each message was received. So the markings of the protocol's
//! net are grouped by what has been sent so far, and each group is a state. This is the subset
//! construction, with receipts as the silent steps.

use hashbrown::{HashMap, HashSet};

use crate::model::dialogue::{Dialogue, Markings, Symbol};
use crate::model::machine::{
    FieldVariable, Machine, OwnName, Scope, State, Transition, UNNUMBERED_STEP,
};
use crate::model::net::explore::{Limits, explore};
use crate::model::protocol::{CONVERSATION, Protocol, TIMEOUT};
use crate::model::protocol_net::{Move, ProtocolNet};
use crate::model::variables;
use crate::query::Selector;
use crate::trace::Field;
use crate::trace::time::Zone;

/// The most markings of one dialogue, and the most states of its machine. Both are computed
/// whenever the spec is loaded, so this bounds how long that takes.
const MAX_STATES: usize = 200_000;

// The variables for two fields of every message. The NUL keeps them apart from any capture.
const DEADLINE_VARIABLE: &str = "\0deadline";
const PROTOCOL_VARIABLE: &str = "\0protocol";

/// What matches any name or receiver in a selector.
const ANY: &str = "*";

/// What one pattern matches.
struct MessagePattern<'a> {
    name: &'a str,
    sender: usize,
    /// The role that gets it; `None` if that is outside the protocol.
    receiver: Option<usize>,
    conditions: Option<&'a str>,
}

pub(super) fn compile(protocol: Protocol, zone: Zone) -> Result<Machine, String> {
    // The machine follows one dialogue, which has one participant.
    let participants = 1;
    let net = ProtocolNet::new(&protocol, participants);
    let limits = Limits {
        states: MAX_STATES,
        ..Limits::default()
    };
    let graph = explore(&net.net, limits);
    if !graph.is_complete() {
        return Err(format!(
            "one dialogue of this protocol has more than {MAX_STATES} states"
        ));
    }

    let mut compiler = Compiler {
        protocol: &protocol,
        zone,
        machine: Machine::default(),
        at_most: HashMap::new(),
        patterns_with_conditions: HashSet::new(),
    };
    let mut symbols = Vec::new();
    for rule_move in &net.moves {
        symbols.push(match rule_move {
            Some(rule_move) => compiler.symbol_of(*rule_move)?,
            None => None,
        });
    }
    let dialogue = Dialogue::new(protocol.clone(), &net, &graph, &symbols);
    compiler.add_states(&dialogue)?;
    compiler.add_catch_all_patterns()?;
    let scope = compiler.scope()?;
    Ok(Machine {
        name: protocol.name.clone(),
        scope: Some(scope),
        dialogue: Some(dialogue),
        ..compiler.machine
    })
}

struct Compiler<'p> {
    protocol: &'p Protocol,
    zone: Zone,
    machine: Machine,
    /// How often a message may be sent in one conversation, by its pattern.
    at_most: HashMap<usize, usize>,
    patterns_with_conditions: HashSet<usize>,
}

impl Compiler<'_> {
    /// What an observer sees of a move, if anything. A message that is new gets its pattern.
    fn symbol_of(&mut self, rule_move: Move) -> Result<Option<Symbol>, String> {
        let rule = &self.protocol.roles[rule_move.role].rules[rule_move.rule];
        let symbol = if let Some(send) = rule_move.send {
            let pattern = self.find_or_add_pattern(&MessagePattern {
                name: &rule.sends[send].name,
                sender: rule_move.role,
                receiver: rule.sends[send].to,
                conditions: rule.conditions(),
            })?;
            if let Some(limit) = rule.at_most() {
                self.at_most.insert(pattern, limit);
            }
            Symbol::Message(pattern)
        } else if rule.trigger.as_deref() == Some(TIMEOUT) {
            Symbol::Timeout
        } else {
            return Ok(None);
        };
        Ok(Some(symbol))
    }

    fn find_or_add_pattern(&mut self, message: &MessagePattern) -> Result<usize, String> {
        let text = self.selector_text(message);
        let mut patterns = self.machine.patterns.iter();
        if let Some(known) = patterns.position(|pattern| pattern.selector.to_string() == text) {
            return Ok(known);
        }
        let selector = Selector::parse(&text, self.zone).map_err(|error| error.to_string())?;
        let pattern = self.machine.add_pattern(selector, UNNUMBERED_STEP)?;
        self.read_field(pattern, &self.protocol.deadline_tag, DEADLINE_VARIABLE)?;
        self.read_field(pattern, "protocol", PROTOCOL_VARIABLE)?;

        if message.conditions.is_some() {
            self.patterns_with_conditions.insert(pattern);
        }
        let name = message.name;
        let sender = self.capture_of(message.sender);
        self.machine.patterns[pattern].label = match message.conditions {
            Some(conditions) => format!("{name} [{conditions}] from {sender}"),
            None => format!("{name} from {sender}"),
        };
        Ok(pattern)
    }

    /// Fills in the protocol's selector for one message.
    fn selector_text(&self, message: &MessagePattern) -> String {
        // A role may itself be named `sender` or `receiver`. So `{sender}` is first replaced by
        // this mark, and one role's capture cannot be taken for the other's placeholder.
        const SENDER_MARK: &str = "\0";

        let receiver = match message.receiver {
            Some(role) => self.capture_of(role),
            None => ANY.into(),
        };
        let template = &self.protocol.message;
        let selector = template
            .replace("{sender}", SENDER_MARK)
            .replace("{receiver}", &receiver)
            .replace(SENDER_MARK, &self.capture_of(message.sender))
            .replace("{name}", message.name);
        let conditions = message.conditions.unwrap_or("");
        format!("{selector} {conditions}").trim_end().to_owned()
    }

    /// The capture for the agent that plays a role, such as `{buyer}`.
    fn capture_of(&self, role: usize) -> String {
        format!("{{{}}}", self.protocol.roles[role].name)
    }

    /// Makes a pattern read a field of its event into a variable.
    fn read_field(&mut self, pattern: usize, field: &str, variable: &str) -> Result<(), String> {
        let field = Field::parse(field).map_err(|error| error.to_string())?;
        let variable = self.machine.variable(variable)?;
        let fields = &mut self.machine.patterns[pattern].fields;
        fields.push(FieldVariable { field, variable });
        Ok(())
    }

    fn add_states(&mut self, dialogue: &Dialogue) -> Result<(), String> {
        let mut groups = Groups::starting_with(dialogue.initial_markings());
        // Each state that is built may find more groups, which are built in their turn.
        while let Some(group) = groups.found.get(self.machine.states.len()) {
            let mut state = State {
                name: group.name.clone(),
                is_final: dialogue.may_have_ended(&group.markings),
                ..State::default()
            };
            for (symbol, markings) in dialogue.next_symbols(&group.markings) {
                let to = groups.find_or_add(markings, self.label_of(symbol));
                match symbol {
                    Symbol::Message(pattern) => state.transitions.push(Transition {
                        at_most: self.at_most.get(&pattern).copied(),
                        ..Transition::new(pattern, to)
                    }),
                    Symbol::Timeout => state.timeout = Some(to),
                }
            }
            // A message with conditions is tried before the same message without them. `false`
            // sorts first.
            let has_conditions = |pattern: usize| self.patterns_with_conditions.contains(&pattern);
            state
                .transitions
                .sort_by_key(|transition| !has_conditions(transition.pattern));
            self.machine.states.push(state);
            if groups.found.len() > MAX_STATES {
                return Err(format!(
                    "its messages can be in more than {MAX_STATES} states"
                ));
            }
        }
        Ok(())
    }

    fn label_of(&self, symbol: Symbol) -> &str {
        match symbol {
            Symbol::Message(pattern) => &self.machine.patterns[pattern].label,
            Symbol::Timeout => TIMEOUT,
        }
    }

    /// Puts any message between the roles in scope, so that a message that no transition takes is a
    /// violation.
    fn add_catch_all_patterns(&mut self) -> Result<(), String> {
        for (sender, role) in self.protocol.roles.iter().enumerate() {
            for message in role.messages() {
                self.find_or_add_pattern(&MessagePattern {
                    name: ANY,
                    sender,
                    receiver: message.to,
                    conditions: None,
                })?;
            }
        }
        Ok(())
    }

    /// An instance is one dialogue: a conversation, and an agent in the role that is `many`. The
    /// dialogues of a conversation must agree on who plays the other roles.
    fn scope(&mut self) -> Result<Scope, String> {
        let mut identity = variables::NONE;
        let mut shared = variables::NONE;
        for (index, role) in self.protocol.roles.iter().enumerate() {
            let agent = variables::only(self.machine.variable(&role.name)?);
            if self.protocol.many == Some(index) {
                identity |= agent;
            } else {
                shared |= agent;
            }
        }
        let conversation = self.machine.variable(CONVERSATION)?;
        let deadline = self.machine.variable(DEADLINE_VARIABLE)?;
        let protocol = self.machine.variable(PROTOCOL_VARIABLE)?;
        Ok(Scope {
            identity: identity | variables::only(conversation),
            group: conversation,
            shared,
            deadline: Some(deadline),
            own: Some(OwnName {
                variable: protocol,
                name: self.protocol.name.clone(),
            }),
        })
    }
}

/// The markings that one state of the machine stands for.
struct Group {
    name: String,
    markings: Markings,
}

/// The groups that have been found, in the order of their states.
struct Groups {
    found: Vec<Group>,
    /// The index of each group but the first. The first means only "not started", so a protocol
    /// that returns to the same markings gets another state for them.
    indices: HashMap<Markings, usize>,
}

impl Groups {
    fn starting_with(markings: Markings) -> Self {
        let name = "the start".to_owned();
        Self {
            found: vec![Group { name, markings }],
            indices: HashMap::new(),
        }
    }

    /// The index of a group. A new one is named after the symbol by which it was `reached`.
    fn find_or_add(&mut self, markings: Markings, reached: &str) -> usize {
        if let Some(&known) = self.indices.get(&markings) {
            return known;
        }
        let index = self.found.len();
        self.indices.insert(markings.clone(), index);
        let name = format!("after {reached}");
        self.found.push(Group { name, markings });
        index
    }
}
