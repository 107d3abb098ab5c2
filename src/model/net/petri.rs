//! A place/transition net: its parts, how a transition fires, and where the net has ended.
//! A marking here is the number of tokens in each place.

/// A place.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// Its name.
    pub name: String,
    /// Its tokens at the start.
    pub tokens: u32,
    /// Whether the net may have ended while it holds tokens.
    pub is_at_rest: bool,
    /// Whether a token here ends the net, whatever else is going on.
    pub ends_all: bool,
}

/// The arcs on one side of a transition: each a place's index and a weight, the tokens that move.
pub type Arcs = Vec<(usize, u32)>;

/// A transition.
#[derive(Clone, Debug, Default)]
pub struct Transition {
    /// Its name, which is the action that it logs.
    pub name: String,
    /// Whether it logs nothing.
    pub is_silent: bool,
    /// The tokens that it takes.
    pub takes: Arcs,
    /// The tokens that it gives.
    pub gives: Arcs,
}

impl Transition {
    /// Makes it take some more tokens from a place.
    pub(in crate::model) fn add_input(&mut self, place: usize, weight: u32) {
        add_arc(&mut self.takes, place, weight);
    }

    /// Makes it give some more tokens to a place.
    pub(in crate::model) fn add_output(&mut self, place: usize, weight: u32) {
        add_arc(&mut self.gives, place, weight);
    }

    /// The marking after it has fired, if it is enabled.
    pub fn fire(&self, marking: &[u32]) -> Option<Vec<u32>> {
        for &(place, weight) in &self.takes {
            if marking[place] < weight {
                return None;
            }
        }
        let mut next = marking.to_vec();
        for &(place, weight) in &self.takes {
            next[place] -= weight;
        }
        for &(place, weight) in &self.gives {
            next[place] = next[place].saturating_add(weight);
        }
        Some(next)
    }
}

/// A place has at most one arc on each side of a transition, so a second arc adds to the first's
/// weight.
fn add_arc(arcs: &mut Arcs, place: usize, weight: u32) {
    match arcs.iter_mut().find(|(known, _)| *known == place) {
        Some((_, total)) => *total = total.saturating_add(weight),
        None => arcs.push((place, weight)),
    }
}

/// A place or a transition, by its index in the net.
#[derive(Clone, Copy)]
pub(in crate::model) enum NetNode {
    Place(usize),
    Transition(usize),
}

/// A place/transition net.
#[derive(Clone, Debug, Default)]
pub struct Net {
    /// Its name.
    pub name: String,
    /// Its places.
    pub places: Vec<Place>,
    /// Its transitions.
    pub transitions: Vec<Transition>,
    /// The markings in which it has ended, where its file names any.
    pub finals: Vec<Vec<u32>>,
}

impl Net {
    /// A net with no places or transitions yet.
    pub(in crate::model) fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    /// Adds a place, and gives its index.
    pub(in crate::model) fn add_place(&mut self, place: Place) -> usize {
        self.places.push(place);
        self.places.len() - 1
    }

    /// Adds a transition, and gives its index.
    pub(in crate::model) fn add_transition(&mut self, transition: Transition) -> usize {
        self.transitions.push(transition);
        self.transitions.len() - 1
    }

    /// The marking at the start.
    pub fn initial(&self) -> Vec<u32> {
        self.places.iter().map(|place| place.tokens).collect()
    }

    /// Whether the net says where it ends.
    pub fn has_end(&self) -> bool {
        !self.finals.is_empty() || self.places.iter().any(|place| place.is_at_rest)
    }

    /// Whether a marking is an end of the net, and so no deadlock.
    pub fn is_end(&self, marking: &[u32]) -> bool {
        if !self.finals.is_empty() {
            return self.finals.iter().any(|end| end == marking);
        }
        if !self.has_end() {
            return false;
        }
        self.marked_places(marking).any(|place| place.ends_all)
            || self.marked_places(marking).all(|place| place.is_at_rest)
    }

    /// The places that hold tokens in a marking.
    pub(super) fn marked_places(&self, marking: &[u32]) -> impl Iterator<Item = &Place> {
        self.places
            .iter()
            .zip(marking)
            .filter(|(_, tokens)| **tokens > 0)
            .map(|(place, _)| place)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parallel_arcs_add_up() {
        let mut transition = Transition::default();
        transition.add_input(0, 1);
        transition.add_input(0, 1);
        transition.add_output(1, 3);
        assert_eq!(transition.fire(&[1, 0]), None);
        assert_eq!(transition.fire(&[2, 1]), Some(vec![0, 4]));
    }
}
