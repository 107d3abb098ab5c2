//! The monitor against a plain reading of the rules of a scenario.

use backtrail::check::{Settings, check};
use backtrail::ingest::{Options, Trace};
use backtrail::model::Model;
use backtrail::trace::time::Zone;
use proptest::prelude::*;

use crate::scratch::{Scratch, seeded};

/// An action, and whether the step captures the agent.
type Step = (u8, bool);

#[derive(Debug)]
struct Scenario {
    steps: Vec<(Step, Option<u64>)>,
    never: Option<Step>,
    exclusive: bool,
}

struct Instance {
    next: usize,
    agent: Option<u8>,
    since: u64,
}

impl Scenario {
    fn toml(&self) -> String {
        let selector = |(action, captures): Step| {
            format!(
                "'action=a{action}{}'",
                if captures { " agent={x}" } else { "" }
            )
        };
        let step =
            |(at, (step, within)): (usize, &(Step, Option<u64>))| match within.filter(|_| at > 0) {
                Some(ms) => format!("{{ match = {}, within = '{ms}ms' }}", selector(*step)),
                None => selector(*step),
            };
        let (steps, never) = (
            Vec::from_iter(self.steps.iter().enumerate().map(step)).join(", "),
            self.never.map(selector).unwrap_or_default(),
        );
        format!(
            "[[scenario]]\nname = 's'\nsteps = [{steps}]\nnever = [{never}]\nexclusive = {}\n",
            self.exclusive
        )
    }

    /// How many instances pass, fail and stay open.
    fn verdict(&self, events: &[(u64, u8, u8)], partial: bool) -> [u64; 3] {
        let (mut waiting, mut passed, mut started) = (Vec::<Instance>::new(), 0, 0);
        for &(time, agent, action) in events {
            let fits = |(wanted, captures): Step, known: Option<u8>| {
                wanted == action && (!captures || known.is_none_or(|known| known == agent))
            };
            waiting.retain(|instance| {
                self.steps[instance.next]
                    .1
                    .is_none_or(|within| time <= instance.since + within)
            });
            waiting.retain(|instance| !self.never.is_some_and(|never| fits(never, instance.agent)));
            let advancing = waiting
                .iter_mut()
                .filter(|instance| fits(self.steps[instance.next].0, instance.agent));
            for instance in advancing.take(if self.exclusive { 1 } else { usize::MAX }) {
                let agent = instance
                    .agent
                    .or(self.steps[instance.next].0.1.then_some(agent));
                *instance = Instance {
                    next: instance.next + 1,
                    agent,
                    since: time,
                };
            }
            if fits(self.steps[0].0, None) {
                waiting.push(Instance {
                    next: 1,
                    agent: self.steps[0].0.1.then_some(agent),
                    since: time,
                });
                started += 1;
            }
            passed += waiting
                .extract_if(.., |instance| instance.next == self.steps.len())
                .count() as u64;
        }
        let open = if partial { waiting.len() as u64 } else { 0 };
        [passed, started - passed - open, open]
    }
}

proptest! {
    #![proptest_config(seeded(400))]
    #[test]
    fn the_monitor_follows_the_rules(
        steps in prop::collection::vec(((0..3u8, any::<bool>()), prop::option::of(1..8u64)), 1..4),
        never in prop::option::of((0..4u8, any::<bool>())),
        (exclusive, partial) in any::<(bool, bool)>(),
        gaps in prop::collection::vec((0..3u64, 0..3u8, 0..4u8), 1..40),
    ) {
        let scenario = Scenario { steps, never, exclusive };
        let events: Vec<_> = gaps.iter().scan(1_700_000_000_000, |time, (gap, agent, action)| {
            *time += gap;
            Some((*time, *agent, *action))
        }).collect();
        let lines: String = events.iter().map(|(time, agent, action)| format!("{time},g{agent},a{action}\n")).collect();
        let scratch = Scratch::with("a.csv", format!("time,agent,action\n{lines}"));
        scratch.write("s.toml", scenario.toml());
        let (spec, trace) = (Model::load(&scratch.path("s.toml"), Zone::UTC).unwrap(), Trace::open(&[scratch.path("a.csv")], Options::default()).unwrap());
        let verdict = check(&spec, &trace, Settings { partial, kept: 0 }).unwrap().remove(0);
        prop_assert_eq!([verdict.passed, verdict.failed, verdict.open], scenario.verdict(&events, partial));
    }
}
