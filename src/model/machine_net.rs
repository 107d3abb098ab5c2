//! The Petri net of a check, so that any check in a spec can be analysed, exported and drawn as a
//! net from a file can.

use super::machine::{Machine, START};
use super::net::{Net, Place, Transition};
use super::protocol_net::ProtocolNet;

impl Net {
    /// The net of a check. A protocol gives the net of a conversation with this many participants.
    /// Any other check gives a net with a place for each state.
    pub fn of(machine: &Machine, participants: usize) -> Self {
        match &machine.dialogue {
            Some(dialogue) => ProtocolNet::new(&dialogue.protocol, participants).net,
            None => net_of_states(machine),
        }
    }
}

/// A net with one token, which lies in the place of the machine's present state.
fn net_of_states(machine: &Machine) -> Net {
    let mut net = Net::named(&machine.name);
    let weight = 1;
    for (index, state) in machine.states.iter().enumerate() {
        net.places.push(Place {
            name: state.name.clone(),
            tokens: if index == START { 1 } else { 0 },
            is_at_rest: state.is_final,
            ends_all: false,
        });
        for transition in &state.transitions {
            net.transitions.push(Transition {
                name: machine.patterns[transition.pattern].label.clone(),
                is_silent: false,
                takes: vec![(index, weight)],
                gives: vec![(transition.to, weight)],
            });
        }
    }
    net
}
