//! A protocol's roles as one activity diagram, joined by their messages, and so as a Petri net.
//!
//! A state is a merge node, its activities are actions, and a decision follows them. A trigger is the
//! last action of the state before it, and a send the first of the state after. Messages wait in
//! object nodes, a row of them from each role to each other, so that they arrive in order.

use hashbrown::HashMap;

use super::design::{Activity, Sort};
use super::net::Net;
use super::protocol::{Protocol, Rule, Send};

/// What firing a transition of the net means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Move {
    /// The role that moves.
    pub role: usize,
    /// The rule by which it does.
    pub rule: usize,
    /// Whether the rule starts with this.
    pub is_first: bool,
    /// Which of the rule's messages it sends, if it sends one.
    pub send: Option<usize>,
}

struct Builder<'p> {
    protocol: &'p Protocol,
    diagram: Activity,
    moves: HashMap<usize, Move>,
    /// The object nodes, by name.
    objects: HashMap<String, usize>,
    /// What follows the names of the present dialogue's nodes.
    suffix: String,
}

impl Builder<'_> {
    fn object(&mut self, name: String, tokens: u32, is_at_rest: bool) -> usize {
        *self.objects.entry(name.clone()).or_insert_with(|| {
            self.diagram
                .add_holding(name, Sort::Object, tokens, is_at_rest)
        })
    }

    /// The node of a message in a slot between two roles, and the node that says that the slot is free.
    fn slot(&mut self, from: usize, to: usize, name: &str, slot: usize) -> [usize; 2] {
        let place = if self.protocol.capacity > 1 {
            format!("#{}", slot + 1)
        } else {
            String::new()
        };
        let channel = format!(
            "{}>{}{}{place}",
            self.protocol.roles[from].name, self.protocol.roles[to].name, self.suffix
        );
        [
            self.object(format!("{channel}.{name}"), 0, false),
            self.object(format!("{channel}.free"), 1, true),
        ]
    }

    fn send(&mut self, action: usize, from: usize, send: &Send) {
        let Some(to) = send.to else { return };
        let is_new = !self.objects.keys().any(|name| {
            name.starts_with(&format!(
                "{}>{}{}#",
                self.protocol.roles[from].name, self.protocol.roles[to].name, self.suffix
            )) && name.ends_with(&format!(".{}", send.name))
        });
        let [message, free] = self.slot(from, to, &send.name, self.protocol.capacity - 1);
        self.diagram.connect([(free, action), (action, message)]);
        for slot in (1..self.protocol.capacity).filter(|_| is_new) {
            let ([behind, freed], [ahead, free]) = (
                self.slot(from, to, &send.name, slot),
                self.slot(from, to, &send.name, slot - 1),
            );
            let shift = self.diagram.add(String::new(), Sort::Join);
            self.diagram.connect([
                (behind, shift),
                (free, shift),
                (shift, ahead),
                (shift, freed),
            ]);
        }
    }

    /// The actions of a rule, between the nodes of its two states. `sender` is who sends its trigger.
    fn rule(
        &mut self,
        (role, number): (usize, usize),
        rule: &Rule,
        sender: Option<usize>,
        (from, to): (usize, usize),
    ) -> Vec<(usize, usize)> {
        let who = format!("{}{}", self.protocol.roles[role].name, self.suffix);
        let lead = rule.trigger.clone().or_else(|| {
            rule.sends.is_empty().then(|| {
                rule.guard.clone().unwrap_or_else(|| {
                    format!("goes to {}", self.protocol.roles[role].states[rule.to].0)
                })
            })
        });
        let lead = lead.map(|name| {
            (
                None,
                if sender.is_some() {
                    format!("{who} gets {name}")
                } else {
                    format!("{who}: {name}")
                },
            )
        });
        let (mut last, mut receipts) = (from, Vec::new());
        for (send, name) in lead.into_iter().chain(
            rule.sends
                .iter()
                .enumerate()
                .map(|(at, send)| (Some(at), format!("{who} sends {}", send.name))),
        ) {
            let action = self.diagram.add(name, Sort::Action);
            self.moves.insert(
                action,
                Move {
                    role,
                    rule: number,
                    is_first: last == from,
                    send,
                },
            );
            if let Some(limit) = rule.at_most().filter(|_| last == from) {
                let budget = self.object(
                    format!(
                        "{}.{}",
                        self.protocol.roles[role].name,
                        self.protocol.roles[role].describe(rule)
                    ),
                    limit as u32,
                    true,
                );
                self.diagram.connect([(budget, action)]);
            }
            match (send, sender) {
                (Some(send), _) => self.send(action, role, &rule.sends[send]),
                (None, Some(sender)) => receipts.push((sender, action)),
                _ => {}
            }
            self.diagram
                .connect([(std::mem::replace(&mut last, action), action)]);
        }
        self.diagram.connect([(last, to)]);
        receipts
    }

    fn dialogue(&mut self) {
        let mut receipts = Vec::new();
        for (own, role) in self.protocol.roles.iter().enumerate() {
            let mut ends = Vec::new();
            for (place, (name, is_final, activities)) in role.states.iter().enumerate() {
                let name = format!("{}{}.{name}", role.name, self.suffix);
                let entry = self.diagram.add_holding(
                    if activities.is_empty() {
                        name.clone()
                    } else {
                        format!("{name}.entry")
                    },
                    Sort::Merge,
                    u32::from(place == 0),
                    *is_final && activities.is_empty(),
                );
                let mut nodes: Vec<usize> = [entry]
                    .into_iter()
                    .chain(
                        activities
                            .iter()
                            .map(|activity| self.diagram.add(activity.clone(), Sort::Action)),
                    )
                    .collect();
                nodes.extend(
                    (!activities.is_empty())
                        .then(|| self.diagram.add_holding(name, Sort::Decision, 0, *is_final)),
                );
                self.diagram
                    .connect(nodes.windows(2).map(|pair| (pair[0], pair[1])));
                ends.push((entry, nodes[nodes.len() - 1]));
            }
            for (number, rule) in role.rules.iter().enumerate() {
                let senders = rule
                    .trigger
                    .as_ref()
                    .map(|name| self.protocol.senders(name, own))
                    .unwrap_or_default();
                for sender in senders
                    .iter()
                    .copied()
                    .map(Some)
                    .chain(senders.is_empty().then_some(None))
                {
                    let found = self.rule(
                        (own, number),
                        rule,
                        sender,
                        (ends[rule.from].1, ends[rule.to].0),
                    );
                    receipts.extend(found.into_iter().map(|(sender, action)| {
                        (sender, own, rule.trigger.as_deref().unwrap_or(""), action)
                    }));
                }
            }
        }
        for (sender, own, name, action) in receipts {
            let [message, free] = self.slot(sender, own, name, 0);
            self.diagram.connect([(message, action), (action, free)]);
        }
    }
}

impl Protocol {
    /// The net of a conversation with some agents in the role that is `many`, and what each of its
    /// transitions means.
    pub fn society(&self, participants: usize) -> (Net, Vec<Option<Move>>) {
        let mut builder = Builder {
            protocol: self,
            diagram: Activity::named(&self.name),
            moves: HashMap::new(),
            objects: HashMap::new(),
            suffix: String::new(),
        };
        let dialogues = if self.many.is_some() { participants } else { 1 };
        for number in 1..=dialogues {
            builder.suffix = if dialogues > 1 {
                number.to_string()
            } else {
                String::new()
            };
            builder.dialogue();
        }
        let (net, origins) = builder.diagram.to_net_with_origins();
        (
            net,
            origins
                .into_iter()
                .map(|node| builder.moves.get(&node?).copied())
                .collect(),
        )
    }
}
