//! A net as a module for the Maude rewriting system. A marking is a multiset with a constant for
//! each token, and a transition is a rule that rewrites a part of it.

use crate::model::net::Net;
use crate::trace::text::visible;

/// The most tokens that are written for one place or arc. Each token is a word, so a count in
/// the millions would make a huge file.
const MAX_WRITTEN_TOKENS: u32 = 65_536;

const DECLARATIONS: &str = "\
mod NET is
  sorts Marking State .
  op none : -> Marking [ctor] .
  op __ : Marking Marking -> Marking [ctor assoc comm id: none] .
  op {_} : Marking -> State [ctor] .
  op initial : -> State .
  var M : Marking .
";

const SEARCH: &str = "\
--- Visits every state, and prints those in which no rule applies.
search initial =>! S:State .
";

/// The net as a Maude module with a rule for each transition, and a search that counts its states.
pub fn maude(net: &Net) -> String {
    let mut text = format!("{}\n{DECLARATIONS}", comment(&net.name));
    for (index, place) in net.places.iter().enumerate() {
        let name = comment(&place.name);
        text += &format!("  op p{index} : -> Marking [ctor] . {name}\n");
    }
    let initial = multiset(net.initial().into_iter().enumerate());
    text += &format!("  eq initial = {{{initial}none}} .\n");
    for (index, transition) in net.transitions.iter().enumerate() {
        let takes = multiset(transition.takes.iter().copied());
        let gives = multiset(transition.gives.iter().copied());
        let name = comment(&transition.name);
        // `M` stands for the rest of the marking, which the rule leaves as it is.
        text += &format!("  rl [t{index}] : {{{takes}M}} => {{{gives}M}} . {name}\n");
    }
    text + "endm\n\n" + SEARCH
}

/// The id of each place once for each of its tokens, with a space after each.
fn multiset(tokens: impl Iterator<Item = (usize, u32)>) -> String {
    let mut text = String::new();
    for (place, count) in tokens {
        let written = count.min(MAX_WRITTEN_TOKENS);
        text += &format!("p{place} ").repeat(written as usize);
    }
    text
}

/// A name as a comment. A parenthesis would make Maude read on past the end of the line.
fn comment(name: &str) -> String {
    format!("--- {}", visible(name).replace(['(', ')'], " "))
}
