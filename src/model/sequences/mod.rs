//! What to test of a protocol: its reduced testing sequences (RTS), which a role goes through
//! without waiting, and its complete ones (CTS), which take a whole conversation to its end.

mod limit;
mod reduced;
mod words;

use std::collections::BTreeSet;

pub use reduced::Reduced;

use super::dialogue::{Dialogue, Symbol};
use super::machine::Machine;
use super::protocol::{CONVERSATION, Protocol, RuleId, TIMEOUT};
use crate::Result;
use crate::trace::time::{self, MILLISECOND};
use crate::trace::{Batch, Event, Tag, TagNames};
use limit::{MAX_SEQUENCES, too_many};

/// One way for a dialogue to go from its start to an end.
pub struct DialoguePath {
    /// What an observer sees.
    pub word: Vec<Symbol>,
    /// The indices of its reduced sequences, in order.
    pub reduced: Vec<usize>,
}

/// The testing sequences of a protocol.
pub struct Sequences<'m> {
    machine: &'m Machine,
    /// The protocol's dialogue.
    pub dialogue: &'m Dialogue,
    /// Every role's reduced sequences.
    pub reduced: Vec<Reduced>,
    /// The paths that one dialogue can take.
    pub paths: Vec<DialoguePath>,
    /// The complete sequences: the index of each participant's path. Participants are alike, so
    /// sequences that only swap them, or interleave them differently, count as one.
    pub complete: Vec<Vec<usize>>,
}

/// One message of a complete sequence.
struct SentMessage {
    pattern: usize,
    /// The participant in whose dialogue it is sent, counted from 1.
    participant: usize,
    /// Whether its deadline passes before anything else happens in that dialogue.
    times_out: bool,
}

impl<'m> Sequences<'m> {
    /// The sequences of a check, if it is a protocol.
    pub fn of(machine: &'m Machine, participants: usize, loops: usize) -> Result<Option<Self>> {
        let Some(dialogue) = &machine.dialogue else {
            return Ok(None);
        };
        let mut sequences = Self {
            machine,
            dialogue,
            reduced: reduced::of_protocol(&dialogue.protocol),
            paths: Vec::new(),
            complete: vec![Vec::new()],
        };
        for word in words::of_machine(machine, loops)? {
            let reduced = sequences.reduced_explaining(&word);
            sequences.paths.push(DialoguePath { word, reduced });
        }
        for _ in 0..dialogue.protocol.dialogue_count(participants) {
            sequences.complete = sequences.with_another_participant()?;
        }
        Ok(Some(sequences))
    }

    /// The protocol.
    pub fn protocol(&self) -> &'m Protocol {
        &self.dialogue.protocol
    }

    /// The reduced sequences that the roles go through when an observer sees `word`, in the order
    /// in which they end.
    fn reduced_explaining(&self, word: &[Symbol]) -> Vec<usize> {
        let roles = &self.protocol().roles;
        let mut unfinished_by_role = vec![Vec::new(); roles.len()];
        let mut found = Vec::new();
        for step in self.dialogue.moves_explaining(word) {
            if !step.starts_rule {
                continue;
            }
            let role = &roles[step.role];
            let rules = &mut unfinished_by_role[step.role];
            rules.push(step.rule);
            if reduced::passes_through(role, role.rules[step.rule].to) {
                continue;
            }
            let is_same = |known: &Reduced| known.role == step.role && known.rules == *rules;
            if let Some(index) = self.reduced.iter().position(is_same) {
                found.push(index);
            }
            rules.clear();
        }
        found
    }

    /// Each complete sequence so far, extended by each path that one more participant can take.
    fn with_another_participant(&self) -> Result<Vec<Vec<usize>>> {
        let mut extended = Vec::new();
        for paths in &self.complete {
            // Keeping the indices in order leaves out the sequences that only swap participants.
            let lowest = paths.last().copied().unwrap_or(0);
            for path in lowest..self.paths.len() {
                let longer = [paths.as_slice(), &[path]].concat();
                if self.is_within_limits(&longer) {
                    extended.push(longer);
                }
                if extended.len() > MAX_SEQUENCES {
                    return Err(too_many(self.machine, "--participants"));
                }
            }
        }
        Ok(extended)
    }

    /// Whether paths can go together: no message is sent more often than its guard allows.
    fn is_within_limits(&self, paths: &[usize]) -> bool {
        let times_sent = |pattern: usize| {
            let symbols = paths.iter().flat_map(|path| &self.paths[*path].word);
            symbols
                .filter(|symbol| **symbol == Symbol::Message(pattern))
                .count()
        };
        let states = &self.machine.states;
        for transition in states.iter().flat_map(|state| &state.transitions) {
            if let Some(limit) = transition.at_most
                && times_sent(transition.pattern) > limit
            {
                return false;
            }
        }
        true
    }

    /// The indices of the reduced sequences that use only the given rules.
    pub fn reduced_within(&self, rules: &BTreeSet<RuleId>) -> impl Iterator<Item = usize> {
        (0..self.reduced.len()).filter(|index| {
            let sequence = &self.reduced[*index];
            let role = sequence.role;
            let is_given = |&rule: &usize| rules.contains(&RuleId { role, rule });
            sequence.rules.iter().all(is_given)
        })
    }

    /// The messages and timeouts of a path, as a list for people.
    pub fn describe_path(&self, path: usize) -> String {
        let word = &self.paths[path].word;
        let names: Vec<&str> = word.iter().map(|symbol| self.name_of(*symbol)).collect();
        names.join(", ")
    }

    /// The label of a symbol, without who sends it.
    fn name_of(&self, symbol: Symbol) -> &str {
        let Symbol::Message(pattern) = symbol else {
            return TIMEOUT;
        };
        let label = &self.machine.patterns[pattern].label;
        // `protocol_machine` labels a message's pattern `NAME from SENDER`.
        match label.split_once(" from ") {
            Some((name, _sender)) => name,
            None => label,
        }
    }

    /// The names of the tags of [`Self::as_trace`].
    pub fn tag_names(&self) -> TagNames {
        let mut names = TagNames::default();
        let deadline = &self.protocol().deadline_tag;
        names.insert(Tag::named(deadline), deadline);
        for pattern in &self.machine.patterns {
            pattern.selector.name_tags(&mut names);
        }
        names
    }

    /// Each complete sequence as a conversation named after it, with a millisecond between
    /// messages.
    pub fn as_trace(&self, start: i64) -> Result<Batch> {
        let protocol = self.protocol();
        let deadline = Tag::named(&protocol.deadline_tag);
        let mut batch = Batch::default();
        let mut now = start;
        for (paths, number) in self.complete.iter().zip(1..) {
            let conversation = format!("{}-CTS{number}", protocol.name);
            for message in self.messages_in_turns(paths) {
                now += MILLISECOND;
                let mut tags = self.tags_of(&message, &conversation);
                if message.times_out {
                    tags.push((deadline, time::rfc3339(now)));
                }
                let mut event = Event::default();
                event.time = Some(now);
                let tags = tags.iter().map(|(tag, value)| (*tag, value.as_str()));
                batch.push(&event, tags);
            }
        }
        Ok(batch)
    }

    /// The messages of a complete sequence, with the participants taking turns.
    fn messages_in_turns(&self, paths: &[usize]) -> Vec<SentMessage> {
        let words = paths.iter().map(|path| &self.paths[*path].word);
        let rounds = words.clone().map(Vec::len).max().unwrap_or(0);
        let mut messages = Vec::new();
        for round in 0..rounds {
            for (word, participant) in words.clone().zip(1..) {
                let Some(symbol) = word.get(round) else {
                    continue;
                };
                if let Symbol::Message(pattern) = *symbol {
                    messages.push(SentMessage {
                        pattern,
                        participant,
                        times_out: word.get(round + 1) == Some(&Symbol::Timeout),
                    });
                }
            }
        }
        messages
    }

    /// The tags of an event that matches a message's pattern. Each agent is named after its role.
    fn tags_of(&self, message: &SentMessage, conversation: &str) -> Vec<(Tag, String)> {
        let protocol = self.protocol();
        let many_role_name = protocol.many.map(|role| protocol.roles[role].name.as_str());
        let value_of = |capture: &str| {
            if capture == CONVERSATION {
                conversation.to_owned()
            } else if Some(capture) == many_role_name {
                format!("{capture}{}", message.participant)
            } else {
                capture.to_owned()
            }
        };
        let selector = &self.machine.patterns[message.pattern].selector;
        let mut tags = selector.witness(&value_of);
        tags.push((Tag::PROTOCOL, protocol.name.clone()));
        tags
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Spec;
    use crate::trace::time::Zone;

    // The indices of the two paths of the protocol below, by the server's answer.
    const YES_PATH: usize = 0;
    const NO_PATH: usize = 1;

    /// A protocol in which a client sends one message, and each server answers it in one of two
    /// ways.
    fn protocol_opened_by(message: &str) -> Machine {
        let text = format!(
            r#"
            [[protocol]]
            name = "ask"

            [[protocol.role]]
            name = "client"
            final = ["done"]
            transitions = ["idle -> waiting: / {message}", "waiting -> done: yes | no"]

            [[protocol.role]]
            name = "server"
            many = true
            final = ["done"]
            transitions = [
                "idle -> busy: {message}",
                "busy -> done: [at most 1] / yes",
                "busy -> done: / no",
            ]
            "#
        );
        let mut spec = Spec::parse("ask.toml", &text, Zone::UTC).unwrap();
        spec.machines.remove(0)
    }

    fn sequences_of(machine: &Machine, participants: usize) -> Sequences<'_> {
        let loops = 1;
        Sequences::of(machine, participants, loops)
            .unwrap()
            .unwrap()
    }

    #[test]
    fn a_role_that_does_not_wait_stays_in_one_reduced_sequence() {
        let machine = protocol_opened_by("ask");
        let participants = 1;
        let sequences = sequences_of(&machine, participants);
        let server = 1;
        let of_server = sequences
            .reduced
            .iter()
            .filter(|reduced| reduced.role == server);
        let rules: Vec<&[usize]> = of_server.map(|reduced| &reduced.rules[..]).collect();
        let [gets_ask, sends_yes, sends_no] = [0, 1, 2];
        assert_eq!(rules, [[gets_ask, sends_yes], [gets_ask, sends_no]]);
    }

    #[test]
    fn complete_sequences_keep_limits_and_ignore_swaps() {
        let machine = protocol_opened_by("ask");
        let participants = 2;
        let sequences = sequences_of(&machine, participants);
        assert_eq!(sequences.describe_path(YES_PATH), "ask, yes");
        assert_eq!(sequences.describe_path(NO_PATH), "ask, no");
        assert_eq!(
            sequences.complete,
            [[YES_PATH, NO_PATH], [NO_PATH, NO_PATH]]
        );
    }

    #[test]
    fn a_message_named_free_is_not_taken_for_a_free_slot() {
        // The net of a protocol calls the place for an empty message slot `free`.
        let machine = protocol_opened_by("free");
        let participants = 1;
        let sequences = sequences_of(&machine, participants);
        assert_eq!(sequences.complete, [[YES_PATH], [NO_PATH]]);
        assert_eq!(sequences.describe_path(YES_PATH), "free, yes");
    }
}
