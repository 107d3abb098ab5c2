//! The Petri net of a protocol, by way of one activity diagram that holds all its roles.
//!
//! A state is a merge node, its activities are actions, and a decision follows them. A rule is a
//! chain of actions: one for its trigger, and one for each message that it sends. Messages wait in
//! a queue of object nodes from each role to each other, so that they arrive in order.

use hashbrown::HashMap;

use super::design::{ActivityDiagram, Node, NodeKind, UNNAMED};
use super::net::Net;
use super::protocol::{INITIAL_STATE, Protocol, Role, Rule};

/// The net of one conversation.
pub(super) struct ProtocolNet {
    pub net: Net,
    /// The move of each transition of the net. A transition that is no part of a rule has no move.
    pub moves: Vec<Option<Move>>,
}

/// One action of a rule, which is one transition of the net.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Move {
    /// The index of the role that moves.
    pub role: usize,
    /// The index of the rule in that role.
    pub rule: usize,
    /// Whether the rule starts with this action.
    pub starts_rule: bool,
    /// Which of the rule's messages it sends, if it sends one.
    pub send: Option<usize>,
}

impl ProtocolNet {
    /// The net of a conversation with this many agents in the role that is `many`.
    pub fn new(protocol: &Protocol, participants: usize) -> Self {
        let mut builder = Builder {
            protocol,
            diagram: ActivityDiagram::named(&protocol.name),
            moves: HashMap::new(),
            budgets: HashMap::new(),
            dialogue_suffix: String::new(),
            slots: HashMap::new(),
            receipts: Vec::new(),
        };
        let dialogues = protocol.dialogue_count(participants);
        for number in 1..=dialogues {
            if dialogues > 1 {
                builder.dialogue_suffix = number.to_string();
            }
            builder.add_dialogue();
        }

        let translation = builder.diagram.translate();
        let move_of = |origin: &Option<usize>| match origin {
            Some(node) => builder.moves.get(node).copied(),
            None => None,
        };
        Self {
            moves: translation.origins.iter().map(move_of).collect(),
            net: translation.net,
        }
    }
}

/// The queue of messages from one role to another.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
struct Queue {
    sender: usize,
    receiver: usize,
}

/// The position in a queue from which its receiver takes messages. They enter at the other end.
const FRONT: usize = 0;

/// What one position of a queue may hold. Each possibility is an object node, and one of them has
/// a token.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
struct SlotContent<'p> {
    queue: Queue,
    position: usize,
    /// The name of a message, or `None` if the slot is free.
    message: Option<&'p str>,
}

/// The two nodes of a slot that matter for one message.
struct SlotNodes {
    filled: usize,
    free: usize,
}

/// The nodes by which a state is entered and left. They are one node if it has no activities.
struct StateNodes {
    entry: usize,
    exit: usize,
}

/// One action in the chain of a rule.
struct RuleAction {
    name: String,
    /// Which of the rule's messages it sends, if it sends one.
    send: Option<usize>,
}

/// An action that takes a message from the front of a queue.
struct Receipt<'p> {
    action: usize,
    queue: Queue,
    message: &'p str,
}

struct Builder<'p> {
    protocol: &'p Protocol,
    diagram: ActivityDiagram,
    /// The move that each action of a rule is, by node.
    moves: HashMap<usize, Move>,
    /// The nodes that count down the uses of rules with `at most`, by name. All dialogues share
    /// them.
    budgets: HashMap<String, usize>,

    /// What follows the names of roles in the dialogue that is being added.
    dialogue_suffix: String,
    /// The nodes of the queues in the dialogue that is being added.
    slots: HashMap<SlotContent<'p>, usize>,
    /// The receipts of that dialogue. They are joined to the queues once all roles have been added.
    receipts: Vec<Receipt<'p>>,
}

impl<'p> Builder<'p> {
    fn add_dialogue(&mut self) {
        self.slots.clear();
        for role in 0..self.protocol.roles.len() {
            self.add_role(role);
        }
        for receipt in std::mem::take(&mut self.receipts) {
            let front = self.slot_nodes(receipt.queue, FRONT, receipt.message);
            self.diagram
                .connect_path(&[front.filled, receipt.action, front.free]);
        }
    }

    fn add_role(&mut self, role_index: usize) {
        let role = &self.protocol.roles[role_index];
        let states: Vec<StateNodes> = (0..role.states.len())
            .map(|state| self.add_state(role, state))
            .collect();
        for (rule_index, rule) in role.rules.iter().enumerate() {
            let senders = match &rule.trigger {
                Some(trigger) => self.protocol.senders(trigger, role_index),
                None => Vec::new(),
            };
            if senders.is_empty() {
                let sender = None;
                self.add_rule(role_index, rule_index, sender, &states);
            }
            for sender in senders {
                self.add_rule(role_index, rule_index, Some(sender), &states);
            }
        }
    }

    fn add_state(&mut self, role: &Role, state: usize) -> StateNodes {
        let name = format!(
            "{}{}.{}",
            role.name,
            self.dialogue_suffix,
            role.state_name(state)
        );
        let tokens = if state == INITIAL_STATE { 1 } else { 0 };
        let is_at_rest = role.states[state].is_final;
        if role.states[state].activities.is_empty() {
            let node = self.diagram.add_node(Node {
                tokens,
                is_at_rest,
                ..Node::new(name, NodeKind::Merge)
            });
            return StateNodes {
                entry: node,
                exit: node,
            };
        }

        let entry = self.diagram.add_node(Node {
            tokens,
            ..Node::new(format!("{name}.entry"), NodeKind::Merge)
        });
        let mut path = vec![entry];
        for activity in &role.states[state].activities {
            path.push(self.diagram.add(activity, NodeKind::Action));
        }
        let exit = self.diagram.add_node(Node {
            is_at_rest,
            ..Node::new(name, NodeKind::Decision)
        });
        path.push(exit);
        self.diagram.connect_path(&path);
        StateNodes { entry, exit }
    }

    /// Adds the chain of a rule's actions between its two states. `sender` is the role that sends
    /// its trigger, if one does.
    fn add_rule(
        &mut self,
        role_index: usize,
        rule_index: usize,
        sender: Option<usize>,
        states: &[StateNodes],
    ) {
        let role = &self.protocol.roles[role_index];
        let rule = &role.rules[rule_index];
        let mut previous = states[rule.from].exit;
        let actions = self.actions_of(role, rule, sender);
        for (position, RuleAction { name, send }) in actions.into_iter().enumerate() {
            let action = self.diagram.add(name, NodeKind::Action);
            let starts_rule = position == 0;
            let rule_move = Move {
                role: role_index,
                rule: rule_index,
                starts_rule,
                send,
            };
            self.moves.insert(action, rule_move);
            if starts_rule && let Some(limit) = rule.at_most() {
                let budget = self.budget_node(role, rule, limit);
                self.diagram.connect(budget, action);
            }
            self.connect_to_queue(action, rule_move, sender);
            self.diagram.connect(previous, action);
            previous = action;
        }
        self.diagram.connect(previous, states[rule.to].entry);
    }

    /// The actions of a rule, of which there is at least one.
    fn actions_of(&self, role: &Role, rule: &Rule, sender: Option<usize>) -> Vec<RuleAction> {
        let who = format!("{}{}", role.name, self.dialogue_suffix);
        let opening = match (&rule.trigger, &rule.guard) {
            (Some(trigger), _) if sender.is_some() => Some(format!("{who} gets {trigger}")),
            (Some(trigger), _) => Some(format!("{who}: {trigger}")),
            (None, _) if !rule.sends.is_empty() => None,
            (None, Some(guard)) => Some(format!("{who}: {guard}")),
            (None, None) => Some(format!("{who}: goes to {}", role.state_name(rule.to))),
        };
        let mut actions = Vec::new();
        if let Some(name) = opening {
            actions.push(RuleAction { name, send: None });
        }
        for (index, message) in rule.sends.iter().enumerate() {
            actions.push(RuleAction {
                name: format!("{who} sends {}", message.name),
                send: Some(index),
            });
        }
        actions
    }

    /// The node with a token for each time that a rule may still be taken.
    fn budget_node(&mut self, role: &Role, rule: &Rule, limit: usize) -> usize {
        let name = format!("{}.{}", role.name, role.describe(rule));
        let node = Node {
            tokens: limit as u32,
            ..Node::new(&name, NodeKind::Object)
        };
        let entry = self.budgets.entry(name);
        *entry.or_insert_with(|| self.diagram.add_node(node))
    }

    /// Joins an action to the queue that it sends to or receives from, if it does either.
    fn connect_to_queue(&mut self, action: usize, rule_move: Move, trigger_sender: Option<usize>) {
        let rule = &self.protocol.roles[rule_move.role].rules[rule_move.rule];
        if let Some(send) = rule_move.send {
            let message = &rule.sends[send];
            if let Some(receiver) = message.to {
                let sender = rule_move.role;
                self.connect_send(action, Queue { sender, receiver }, &message.name);
            }
        } else if let (Some(sender), Some(message)) = (trigger_sender, &rule.trigger) {
            let receiver = rule_move.role;
            self.receipts.push(Receipt {
                action,
                queue: Queue { sender, receiver },
                message,
            });
        }
    }

    /// Lets an action put a message at the back of a queue.
    fn connect_send(&mut self, action: usize, queue: Queue, message: &'p str) {
        let back = self.protocol.capacity - 1;
        let is_new_message = !self.slots.contains_key(&SlotContent {
            queue,
            position: back,
            message: Some(message),
        });
        let slot = self.slot_nodes(queue, back, message);
        self.diagram.connect_path(&[slot.free, action, slot.filled]);
        if is_new_message {
            self.add_shifts(queue, message);
        }
    }

    /// Adds the silent steps that move a message towards the front of its queue.
    fn add_shifts(&mut self, queue: Queue, message: &'p str) {
        for position in 1..self.protocol.capacity {
            let behind = self.slot_nodes(queue, position, message);
            let ahead = self.slot_nodes(queue, position - 1, message);
            let shift = self.diagram.add(UNNAMED, NodeKind::Join);
            self.diagram
                .connect_path(&[behind.filled, shift, ahead.filled]);
            self.diagram.connect_path(&[ahead.free, shift, behind.free]);
        }
    }

    fn slot_nodes(&mut self, queue: Queue, position: usize, message: &'p str) -> SlotNodes {
        let filled = SlotContent {
            queue,
            position,
            message: Some(message),
        };
        let free = SlotContent {
            message: None,
            ..filled
        };
        SlotNodes {
            filled: self.slot_node(filled),
            free: self.slot_node(free),
        }
    }

    /// The object node for one content of a slot, which is added if it is new.
    fn slot_node(&mut self, content: SlotContent<'p>) -> usize {
        if let Some(&known) = self.slots.get(&content) {
            return known;
        }
        let sender = &self.protocol.roles[content.queue.sender].name;
        let receiver = &self.protocol.roles[content.queue.receiver].name;
        let mut slot = format!("{sender}>{receiver}{}", self.dialogue_suffix);
        if self.protocol.capacity > 1 {
            slot += &format!("#{}", content.position + 1);
        }
        let node = self.diagram.add_node(match content.message {
            // A conversation has not ended while a message is under way.
            Some(message) => Node {
                is_at_rest: false,
                ..Node::new(format!("{slot}.{message}"), NodeKind::Object)
            },
            None => Node {
                tokens: 1,
                ..Node::new(format!("{slot}.free"), NodeKind::Object)
            },
        });
        self.slots.insert(content, node);
        node
    }
}
