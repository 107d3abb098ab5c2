//! Rules: a step that always follows another with the same agent or id in some field.

use hashbrown::{HashMap, HashSet};

use super::steps::Steps;
use crate::frame::{Frame, Row};

/// How often a step must have followed another.
const MIN_CASES: usize = 3;
/// How many later mentions of the same thing are looked at.
const MAX_LATER_MENTIONS: usize = 64;
/// The most rules that start at one [`End`]. Later steps are implied by these, or are far off.
const MOST_FOLLOWERS: usize = 16;

/// One end of a rule: a step, and the field that links it to the other end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct End {
    pub step: u32,
    pub field: u32,
}

/// A step that always follows another with the same value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rule {
    pub first: End,
    pub then: End,
    /// How often the rule was seen.
    pub cases: usize,
    /// How soon it follows, if the events have times.
    pub delay: Option<Delay>,
    /// How many events have the value that links them, on average.
    mention_count: usize,
}

/// The time from a rule's first step to its second, in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Delay {
    pub median: i64,
    pub longest: i64,
}

/// What events may have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Thing {
    Agent { run: u32, agent: u32 },
    Id(u32),
}

/// A thing in a field of an event.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Mention {
    thing: Thing,
    row: Row,
    end: End,
}

/// One mention, with the later ones of the same thing.
#[derive(Clone, Copy)]
struct Case<'m> {
    first: &'m Mention,
    later: &'m [Mention],
    /// How many mentions the thing has in all.
    mention_count: usize,
}

impl<'m> Case<'m> {
    /// The later mentions by other steps, until the first step mentions the thing in the same field
    /// again.
    fn followers(self) -> impl Iterator<Item = &'m Mention> {
        let first = self.first;
        let in_later_events = self
            .later
            .iter()
            .take(MAX_LATER_MENTIONS)
            .filter(move |later| later.row != first.row);
        let until_next_round = in_later_events.take_while(move |later| later.end != first.end);
        until_next_round.filter(move |later| later.end.step != first.end.step)
    }
}

pub(super) fn of(frame: &Frame, steps: &Steps) -> Vec<Rule> {
    let mentions = mentions(frame, steps);
    let mut cases = Vec::with_capacity(mentions.len());
    for mentions_of_thing in mentions.chunk_by(|a, b| a.thing == b.thing) {
        for (index, first) in mentions_of_thing.iter().enumerate() {
            cases.push(Case {
                first,
                later: &mentions_of_thing[index + 1..],
                mention_count: mentions_of_thing.len(),
            });
        }
    }
    cases.sort_by_key(|case| case.first.end);
    let mut rules = Vec::new();
    for cases_of_end in cases.chunk_by(|a, b| a.first.end == b.first.end) {
        if cases_of_end.len() >= MIN_CASES {
            rules.extend(rules_from(frame, cases_of_end));
        }
    }
    // If several rules link the same two steps, the one whose value the fewest events share is
    // kept.
    rules.sort_by_key(|rule| {
        (
            rule.first.step,
            rule.then.step,
            rule.mention_count,
            rule.first,
            rule.then,
        )
    });
    rules.dedup_by_key(|rule| (rule.first.step, rule.then.step));
    without_implied(&rules)
}

/// The mentions in fields that a selector can name, by thing and then in order.
fn mentions(frame: &Frame, steps: &Steps) -> Vec<Mention> {
    let mut mentions = Vec::new();
    let mut add = |thing, row, field: Option<u32>| {
        if let Some(field) = field
            && !steps.fields.name(field).contains(' ')
        {
            mentions.push(Mention {
                thing,
                row,
                end: End {
                    step: steps.of_row(frame, row),
                    field,
                },
            });
        }
    };
    for row in 0..frame.row_count() {
        let agent = Thing::Agent {
            run: frame.run(row),
            agent: frame.agent(row),
        };
        add(agent, row, Some(steps.agent_field));
    }
    for named in &frame.mentions().agents {
        let agent = Thing::Agent {
            run: frame.run(named.row),
            agent: named.value,
        };
        add(agent, named.row, named.field.map(u32::from));
    }
    for id in &frame.mentions().ids {
        add(Thing::Id(id.value), id.row, id.field.map(u32::from));
    }
    mentions.sort_unstable();
    mentions.dedup();
    mentions
}

/// The rules that hold in all the cases of one end.
fn rules_from(frame: &Frame, cases: &[Case]) -> Vec<Rule> {
    let mut candidates: Vec<End> = Vec::new();
    for follower in cases[0].followers() {
        if !candidates.contains(&follower.end) {
            candidates.push(follower.end);
        }
    }
    let mention_count = cases.iter().map(|case| case.mention_count).sum::<usize>() / cases.len();
    candidates
        .into_iter()
        .filter_map(|then| rule_to(then, frame, cases, mention_count))
        .take(MOST_FOLLOWERS)
        .collect()
}

/// The rule that leads to the end `then`, if that end follows in every case.
fn rule_to(then: End, frame: &Frame, cases: &[Case], mention_count: usize) -> Option<Rule> {
    let mut delays = Vec::new();
    for case in cases {
        let follower = case.followers().find(|follower| follower.end == then)?;
        if let Some(start) = frame.time(case.first.row)
            && let Some(end) = frame.time(follower.row)
        {
            delays.push(end.saturating_sub(start));
        }
    }
    delays.sort_unstable();
    let delay = delays.last().map(|longest| Delay {
        median: delays[delays.len() / 2],
        longest: *longest,
    });
    Some(Rule {
        first: cases[0].first.end,
        then,
        cases: cases.len(),
        delay,
        mention_count,
    })
}

/// Drops each rule from A to C where there are rules from A to an earlier B, and from B to C.
/// The rules are in the order of their first steps.
fn without_implied(rules: &[Rule]) -> Vec<Rule> {
    let mut followers: HashMap<u32, HashSet<u32>> = HashMap::new();
    for rule in rules {
        followers
            .entry(rule.first.step)
            .or_default()
            .insert(rule.then.step);
    }
    let follows = |first: u32, then: u32| {
        followers
            .get(&first)
            .is_some_and(|steps| steps.contains(&then))
    };
    let mut kept = Vec::new();
    for from_one_step in rules.chunk_by(|a, b| a.first.step == b.first.step) {
        for rule in from_one_step {
            let implies_rule = |other: &Rule| {
                let is_earlier = other.median() <= rule.median();
                is_earlier
                    && follows(other.then.step, rule.then.step)
                    && !follows(rule.then.step, other.then.step)
            };
            if !from_one_step.iter().any(implies_rule) {
                kept.push(*rule);
            }
        }
    }
    kept
}

impl Rule {
    /// The median of its delays, if the events have times.
    pub fn median(&self) -> Option<i64> {
        self.delay.map(|delay| delay.median)
    }
}
