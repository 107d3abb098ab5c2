//! The monitor against a plain reading of the rules of a scenario, on random scenarios and events.
//! It gets the events both from a file and one by one, as a library's user would give them.

use backtrail::check::{Monitor, Settings, Verdict, check};
use backtrail::ingest::{Options, Trace};
use backtrail::model::{Model, Spec};
use backtrail::trace::time::{MILLISECOND, Zone};
use backtrail::trace::{Event, Tag};
use proptest::prelude::*;

use crate::scratch::{Scratch, seeded};

const START_MS: i64 = 1_700_000_000_000;
const AGENTS: u8 = 3;
/// Steps have the first few actions. The one after them is only logged or forbidden.
const STEP_ACTIONS: u8 = 3;
const ALL_ACTIONS: u8 = STEP_ACTIONS + 1;

#[derive(Debug)]
struct Logged {
    time_ms: i64,
    agent: u8,
    action: u8,
}

#[derive(Clone, Copy, Debug)]
struct Pattern {
    action: u8,
    captures_agent: bool,
}

impl Pattern {
    fn toml(self) -> String {
        let capture = if self.captures_agent {
            " agent={x}"
        } else {
            ""
        };
        format!("'action=a{}{capture}'", self.action)
    }

    fn matches(self, event: &Logged, captured_agent: Option<u8>) -> bool {
        let is_other_agent = captured_agent.is_some_and(|agent| agent != event.agent);
        self.action == event.action && !(self.captures_agent && is_other_agent)
    }
}

#[derive(Debug)]
struct Step {
    pattern: Pattern,
    within_ms: Option<i64>,
}

#[derive(Debug)]
struct Scenario {
    steps: Vec<Step>,
    never: Option<Pattern>,
    exclusive: bool,
}

#[derive(Default)]
struct Instance {
    next_step: usize,
    agent: Option<u8>,
    last_step_ms: i64,
}

#[derive(Debug, PartialEq)]
struct Counts {
    passed: u64,
    failed: u64,
    open: u64,
}

impl Counts {
    fn of(verdict: &Verdict) -> Self {
        Self {
            passed: verdict.passed,
            failed: verdict.failed,
            open: verdict.open,
        }
    }
}

impl Scenario {
    fn toml(&self) -> String {
        let mut steps = Vec::new();
        for (index, step) in self.steps.iter().enumerate() {
            let selector = step.pattern.toml();
            match step.within_ms {
                Some(limit) if index > 0 => {
                    steps.push(format!("{{ match = {selector}, within = '{limit}ms' }}"));
                }
                _ => steps.push(selector),
            }
        }
        let steps = steps.join(", ");
        let never = self.never.map(Pattern::toml).unwrap_or_default();
        let exclusive = self.exclusive;
        format!(
            "[[scenario]]\nname = 's'\nsteps = [{steps}]\nnever = [{never}]\nexclusive = {exclusive}\n"
        )
    }

    /// Whether an event is forbidden for an instance, or shows that its deadline has passed.
    fn fails(&self, instance: &Instance, event: &Logged) -> bool {
        let limit = self.steps[instance.next_step].within_ms;
        let is_late = limit.is_some_and(|limit| event.time_ms > instance.last_step_ms + limit);
        let is_forbidden = self
            .never
            .is_some_and(|never| never.matches(event, instance.agent));
        is_late || is_forbidden
    }

    /// Moves an instance on if an event is its next step, and returns whether it was.
    fn advance(&self, instance: &mut Instance, event: &Logged) -> bool {
        let pattern = self.steps[instance.next_step].pattern;
        if !pattern.matches(event, instance.agent) {
            return false;
        }
        if pattern.captures_agent {
            instance.agent = Some(event.agent);
        }
        instance.next_step += 1;
        instance.last_step_ms = event.time_ms;
        true
    }

    fn expected_counts(&self, events: &[Logged], partial: bool) -> Counts {
        let mut waiting: Vec<Instance> = Vec::new();
        let mut started = 0;
        let mut passed = 0;
        for event in events {
            waiting.retain(|instance| !self.fails(instance, event));
            for instance in &mut waiting {
                let has_advanced = self.advance(instance, event);
                if has_advanced && self.exclusive {
                    break;
                }
            }
            let mut new_instance = Instance::default();
            if self.advance(&mut new_instance, event) {
                waiting.push(new_instance);
                started += 1;
            }
            let before = waiting.len();
            waiting.retain(|instance| instance.next_step < self.steps.len());
            passed += (before - waiting.len()) as u64;
        }
        let open = if partial { waiting.len() as u64 } else { 0 };
        Counts {
            passed,
            failed: started - passed - open,
            open,
        }
    }
}

fn counts_from_file(scenario: &Scenario, events: &[Logged], settings: Settings) -> Counts {
    let mut csv = String::from("time,agent,action\n");
    for event in events {
        csv += &format!("{},g{},a{}\n", event.time_ms, event.agent, event.action);
    }
    let scratch = Scratch::with("a.csv", csv);
    scratch.write("s.toml", scenario.toml());
    let model = Model::load(&scratch.path("s.toml"), Zone::UTC).unwrap();
    let trace = Trace::open(&[scratch.path("a.csv")], Options::default()).unwrap();
    Counts::of(&check(&model, &trace, settings).unwrap()[0])
}

fn counts_from_pushed_events(scenario: &Scenario, events: &[Logged], settings: Settings) -> Counts {
    let spec = Spec::parse("s.toml", &scenario.toml(), Zone::UTC).unwrap();
    let mut monitor = Monitor::new(&spec, settings);
    for logged in events {
        let time = logged.time_ms * MILLISECOND;
        let agent = format!("g{}", logged.agent);
        let action = format!("a{}", logged.action);
        let mut event = Event::default();
        event.time = Some(time);
        event.set(Tag::AGENT, &agent);
        event.set(Tag::ACTION, &action);
        monitor.advance_to(time);
        monitor.push(&event);
    }
    Counts::of(&monitor.finish()[0])
}

prop_compose! {
    fn any_pattern(actions: u8)(action in 0..actions, captures_agent in any::<bool>()) -> Pattern {
        Pattern { action, captures_agent }
    }
}

prop_compose! {
    fn any_step()(
        pattern in any_pattern(STEP_ACTIONS),
        within_ms in prop::option::of(1..8i64),
    ) -> Step {
        Step { pattern, within_ms }
    }
}

prop_compose! {
    fn any_scenario()(
        steps in prop::collection::vec(any_step(), 1..4),
        never in prop::option::of(any_pattern(ALL_ACTIONS)),
        exclusive in any::<bool>(),
    ) -> Scenario {
        Scenario { steps, never, exclusive }
    }
}

prop_compose! {
    fn any_events()(
        choices in prop::collection::vec((0..3i64, 0..AGENTS, 0..ALL_ACTIONS), 1..40),
    ) -> Vec<Logged> {
        let mut events = Vec::new();
        let mut time_ms = START_MS;
        for (gap_ms, agent, action) in choices {
            time_ms += gap_ms;
            events.push(Logged { time_ms, agent, action });
        }
        events
    }
}

proptest! {
    #![proptest_config(seeded(400))]
    #[test]
    fn the_monitor_follows_the_rules(
        scenario in any_scenario(),
        events in any_events(),
        partial in any::<bool>(),
    ) {
        let settings = Settings { partial, max_violations: 0 };
        let expected = scenario.expected_counts(&events, partial);
        prop_assert_eq!(&counts_from_file(&scenario, &events, settings), &expected);
        prop_assert_eq!(&counts_from_pushed_events(&scenario, &events, settings), &expected);
    }
}
