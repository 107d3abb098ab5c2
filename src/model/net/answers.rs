//! The questions that are asked of every net, and the form of their answers. `docs/models.md`
//! defines the properties, and `analysis` decides them.

/// A firing sequence that shows something.
#[derive(Clone, Debug, Default)]
pub struct Witness {
    /// What it shows, in a sentence.
    pub claim: String,
    /// The transitions from the start.
    pub path: Vec<usize>,
    /// The transitions that can be repeated for ever after `path`, if the claim is about a
    /// repetition.
    pub repeated: Vec<usize>,
}

/// The answer to a question about a net, with a witness where one firing sequence shows it.
#[derive(Clone, Debug)]
pub enum Answer {
    /// The net has the property.
    Yes(Option<Witness>),
    /// The net does not have the property.
    No(Option<Witness>),
    /// The part of the net that was explored does not settle it.
    Unknown,
}

/// The answer to each question about a net.
#[derive(Clone, Debug)]
pub struct Answers {
    /// Whether there is a limit to the tokens in every place.
    pub bounded: Answer,
    /// Whether the net can stop before it has ended.
    pub deadlock: Answer,
    /// Whether every transition can always fire again.
    pub live: Answer,
    /// Whether every transition can fire at least once.
    pub quasi_live: Answer,
    /// Whether firing one transition never disables another.
    pub persistent: Answer,
    /// Whether every endless firing sequence has every transition endlessly often.
    pub fair: Answer,
    /// Whether the goal can be reached, if there is one.
    pub reachable: Option<Answer>,
}

impl Answers {
    /// Each answer with the name of its question, starting with `bounded`.
    pub fn named(&self) -> Vec<(&'static str, &Answer)> {
        let mut named = vec![
            ("bounded", &self.bounded),
            ("deadlock", &self.deadlock),
            ("live", &self.live),
            ("quasi_live", &self.quasi_live),
            ("persistent", &self.persistent),
            ("fair", &self.fair),
        ];
        if let Some(reachable) = &self.reachable {
            named.push(("reachable", reachable));
        }
        named
    }
}
