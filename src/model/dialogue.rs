//! What an observer can see of a protocol: the orders in which its messages may be sent.
//!
//! A trace shows sends, but not when each message was received. So the net's markings from which the
//! protocol can still end are grouped by what has been sent so far, and each group is a state.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use hashbrown::HashMap;

use super::machine::Scope;
use super::net::explore::{Graph, Limits};
use super::protocol::{Protocol, TIMEOUT};
use super::society::Move;
use super::{Machine, State, Transition};
use crate::query::Selector;
use crate::trace::Field;
use crate::trace::time::Zone;

/// The most markings of one dialogue, and the most states of its machine.
const MAX_STATES: usize = 200_000;

/// A way from one marking to another.
#[derive(Clone, Debug)]
struct Edge {
    to: usize,
    meaning: Option<Move>,
    /// What an observer sees of it: a pattern of the machine, or the passing of a deadline.
    seen: Option<Symbol>,
}

/// What an observer sees: the index of a message's pattern, or `None` for a timeout.
pub type Symbol = Option<usize>;

/// One participant's part of a conversation.
#[derive(Clone, Debug)]
pub struct Dialogue {
    /// The protocol.
    pub protocol: Protocol,
    edges: Vec<Vec<Edge>>,
    is_final: Vec<bool>,
}

/// A state of the dialogue, and how much of a word has been shown on the way to it.
type Node = (usize, usize);
/// A node, and the move that leads to it.
type Onward = (Node, Option<Move>);

impl Dialogue {
    /// The markings and positions in a word from which the rest of the word can be sent, and the end reached.
    fn search(&self, word: &[Symbol]) -> Vec<(Node, Vec<Onward>)> {
        let (mut nodes, mut queue, mut seen) = (
            Vec::new(),
            VecDeque::from([(0, 0)]),
            BTreeSet::from([(0, 0)]),
        );
        while let Some((marking, at)) = queue.pop_front() {
            let fitting = self.edges[marking]
                .iter()
                .filter(|edge| edge.seen.is_none() || edge.seen.as_ref() == word.get(at));
            let onwards: Vec<_> = fitting
                .map(|edge| {
                    (
                        (edge.to, at + usize::from(edge.seen.is_some())),
                        edge.meaning,
                    )
                })
                .collect();
            queue.extend(
                onwards
                    .iter()
                    .map(|(next, _)| *next)
                    .filter(|next| seen.insert(*next)),
            );
            nodes.push(((marking, at), onwards));
        }
        let mut useful: BTreeSet<_> = seen
            .into_iter()
            .filter(|(marking, at)| *at == word.len() && self.is_final[*marking])
            .collect();
        while nodes
            .iter()
            .rev()
            .filter(|(node, onwards)| {
                onwards.iter().any(|(next, _)| useful.contains(next)) && useful.insert(*node)
            })
            .count()
            > 0
        {}
        nodes.retain_mut(|(node, onwards)| {
            onwards.retain(|(next, _)| useful.contains(next));
            useful.contains(node)
        });
        nodes
    }

    /// The rules that can have been taken in a dialogue that showed a word: each a role and a number.
    pub fn rules_behind(&self, word: &[Symbol]) -> BTreeSet<(usize, usize)> {
        self.search(word)
            .into_iter()
            .flat_map(|(_, onwards)| onwards)
            .filter_map(|(_, meaning)| meaning)
            .map(|meaning| (meaning.role, meaning.rule))
            .collect()
    }

    /// The moves of a shortest dialogue that shows a word, with each message received as soon as may be.
    pub fn moves_behind(&self, word: &[Symbol]) -> Vec<Move> {
        let nodes: HashMap<_, _> = self.search(word).into_iter().collect();
        let mut came_from: HashMap<Node, Option<Onward>> = HashMap::from([((0, 0), None)]);
        let mut queue = VecDeque::from([(0, 0)]);
        while let Some(node) = queue.pop_front() {
            if node.1 == word.len() && self.is_final[node.0] {
                let steps: Vec<_> =
                    std::iter::successors(came_from[&node], |(before, _)| came_from[before])
                        .collect();
                return steps
                    .into_iter()
                    .rev()
                    .filter_map(|(_, meaning)| meaning)
                    .collect();
            }
            let mut onwards = nodes.get(&node).cloned().unwrap_or_default();
            onwards.sort_by_key(|(next, _)| next.1);
            queue.extend(
                onwards
                    .into_iter()
                    .filter(|(next, meaning)| {
                        came_from.try_insert(*next, Some((node, *meaning))).is_ok()
                    })
                    .map(|(next, _)| next),
            );
        }
        Vec::new()
    }

    fn closure(&self, mut markings: BTreeSet<usize>) -> BTreeSet<usize> {
        let mut stack: Vec<usize> = markings.iter().copied().collect();
        while let Some(marking) = stack.pop() {
            stack.extend(
                self.edges[marking]
                    .iter()
                    .filter(|edge| edge.seen.is_none() && markings.insert(edge.to))
                    .map(|edge| edge.to),
            );
        }
        markings
    }

    /// Drops the ways into markings from which no end can be reached, unless there is no end at all.
    fn prune(&mut self) {
        let mut can_end = self.is_final.clone();
        while (0..can_end.len())
            .rev()
            .filter(|&at| {
                !can_end[at]
                    && self.edges[at].iter().any(|edge| can_end[edge.to])
                    && std::mem::replace(&mut can_end[at], true) ^ true
            })
            .count()
            > 0
        {}
        self.edges
            .iter_mut()
            .for_each(|edges| edges.retain(|edge| can_end[edge.to] || !can_end[0]));
    }
}

/// The pattern of a message from one role to another, which is added if it is new.
fn pattern(
    machine: &mut Machine,
    protocol: &Protocol,
    (name, from, to): (&str, usize, Option<usize>),
    conditions: Option<&str>,
    zone: Zone,
) -> Result<usize, String> {
    let capture = |role: usize| format!("{{{}}}", protocol.roles[role].name);
    let text = protocol
        .message
        .replace("{sender}", "\0")
        .replace("{receiver}", &to.map_or("*".into(), capture))
        .replace('\0', &capture(from))
        .replace("{name}", name);
    let text = format!("{text} {}", conditions.unwrap_or(""))
        .trim_end()
        .to_owned();
    if let Some(known) = machine
        .patterns
        .iter()
        .position(|pattern| pattern.selector.to_string() == text)
    {
        return Ok(known);
    }
    let index = machine.add_pattern(
        Selector::parse(&text, zone).map_err(|error| error.to_string())?,
        Some(0),
    )?;
    let fields = [
        (&*protocol.deadline, "\0deadline"),
        ("protocol", "\0protocol"),
    ]
    .map(|(tag, variable)| {
        Ok((
            Field::parse(tag).map_err(|error| error.to_string())?,
            machine.variable(variable)?,
        ))
    });
    machine.patterns[index].fields = fields.into_iter().collect::<Result<_, String>>()?;
    machine.patterns[index].label = format!(
        "{name}{} from {}",
        conditions.map_or(String::new(), |conditions| format!(" [{conditions}]")),
        capture(from)
    );
    Ok(index)
}

/// The machine that follows each dialogue of a protocol.
pub(super) fn compile(protocol: Protocol, zone: Zone) -> Result<Machine, String> {
    let mut machine = Machine {
        name: protocol.name.clone(),
        ..Machine::default()
    };
    let (net, moves) = protocol.society(1);
    let graph = Graph::explore(
        &net,
        Limits {
            states: MAX_STATES,
            ..Limits::default()
        },
    );
    if !graph.is_complete() {
        return Err(format!(
            "one dialogue of this protocol has more than {MAX_STATES} states"
        ));
    }
    let (mut seen, mut limits) = (Vec::new(), HashMap::new());
    for meaning in &moves {
        let rule =
            meaning.map(|meaning| (meaning, &protocol.roles[meaning.role].rules[meaning.rule]));
        seen.push(match rule {
            Some((
                Move {
                    role,
                    send: Some(send),
                    ..
                },
                rule,
            )) => {
                let index = pattern(
                    &mut machine,
                    &protocol,
                    (&rule.sends[send].name, role, rule.sends[send].to),
                    rule.conditions(),
                    zone,
                )?;
                limits.extend(rule.at_most().map(|limit| (index, limit)));
                Some(Some(index))
            }
            Some((_, rule)) if rule.trigger.as_deref() == Some(TIMEOUT) => Some(None),
            _ => None,
        });
    }
    let edges = |marking: usize| {
        graph
            .edges(marking)
            .map(|(transition, to)| Edge {
                to,
                meaning: moves[transition],
                seen: seen[transition],
            })
            .collect()
    };
    let is_final = (0..graph.states())
        .map(|marking| net.is_end(&graph.marking(marking)))
        .collect();
    let mut dialogue = Dialogue {
        edges: (0..graph.states()).map(edges).collect(),
        is_final,
        protocol,
    };
    dialogue.prune();
    add_states(&mut machine, &dialogue, &limits)?;
    let protocol = &dialogue.protocol;
    let mut channels: Vec<_> = protocol
        .roles
        .iter()
        .enumerate()
        .flat_map(|(from, role)| {
            role.rules
                .iter()
                .flat_map(|rule| &rule.sends)
                .map(move |send| (from, send.to))
        })
        .collect();
    channels.dedup();
    // Any message between the roles is in scope, so one that no transition takes is a violation.
    for (from, to) in channels {
        pattern(&mut machine, protocol, ("*", from, to), None, zone)?;
    }
    let roles: Vec<usize> = protocol
        .roles
        .iter()
        .map(|role| machine.variable(&role.name))
        .collect::<Result<_, _>>()?;
    let (group, many) = (
        machine.variable("conversation")?,
        protocol.many.map_or(0, |many| 1 << roles[many]),
    );
    let (deadline, own) = (
        Some(machine.variable("\0deadline")?),
        Some((machine.variable("\0protocol")?, protocol.name.clone())),
    );
    let shared = roles.iter().fold(0, |set, role| set | 1 << role) & !many;
    machine.scope = Some(Scope {
        identity: 1 << group | many,
        group,
        shared,
        deadline,
        own,
    });
    Ok(Machine {
        dialogue: Some(dialogue),
        ..machine
    })
}

fn add_states(
    machine: &mut Machine,
    dialogue: &Dialogue,
    limits: &HashMap<usize, usize>,
) -> Result<(), String> {
    // The first state stands for "not started" alone, so a protocol that comes round to it gets another.
    let (mut groups, mut numbers) = (
        vec![(
            dialogue.closure(BTreeSet::from([0])),
            "the start".to_owned(),
        )],
        HashMap::new(),
    );
    while let Some((markings, name)) = groups.get(machine.states.len()).cloned() {
        let mut onwards: BTreeMap<Symbol, BTreeSet<usize>> = BTreeMap::new();
        markings
            .iter()
            .flat_map(|marking| &dialogue.edges[*marking])
            .for_each(|edge| {
                edge.seen
                    .iter()
                    .for_each(|symbol| _ = onwards.entry(*symbol).or_default().insert(edge.to))
            });
        let mut state = State {
            name,
            is_final: markings.iter().any(|marking| dialogue.is_final[*marking]),
            ..State::default()
        };
        for (symbol, next) in onwards {
            let next = dialogue.closure(next);
            let to = *numbers.entry(next.clone()).or_insert_with(|| {
                groups.push((
                    next,
                    format!(
                        "after {}",
                        symbol.map_or(TIMEOUT, |pattern| &machine.patterns[pattern].label)
                    ),
                ));
                groups.len() - 1
            });
            match symbol {
                Some(pattern) => state.transitions.push(Transition {
                    pattern,
                    to,
                    at_most: limits.get(&pattern).copied(),
                    ..Transition::default()
                }),
                None => state.timeout = Some(to),
            }
        }
        // A message with conditions is tried before the same one without.
        state
            .transitions
            .sort_by_key(|transition| !machine.patterns[transition.pattern].label.contains('['));
        machine.states.push(state);
        if groups.len() > MAX_STATES {
            return Err(format!(
                "its messages can be in more than {MAX_STATES} states"
            ));
        }
    }
    Ok(())
}
