//! `[[mobility]]`: agents that are created, cloned and disposed of, that move between sites, and
//! that act only where they are.

use serde::Deserialize;
use toml::Spanned;

use super::machine::Scope;
use super::spec::{Context, Text};
use super::{Machine, State, Transition};
use crate::Result;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Table {
    name: String,
    acts: Text,
    created: Text,
    cloned: Option<Text>,
    departs: Option<Text>,
    arrives: Option<Text>,
    disposed: Option<Text>,
    /// How long a move may take.
    within: Option<Text>,
    #[serde(default)]
    must_end: bool,
}

const PRESENT: usize = 1;
const MOVING: usize = 2;
const GONE: usize = 3;

pub(super) fn compile(spanned: &Spanned<Table>, context: &Context) -> Result<Machine> {
    let table = spanned.get_ref();
    if table.departs.is_some() != table.arrives.is_some()
        || table.must_end && table.disposed.is_none()
    {
        return Err(context.at(spanned.span())(
            "`departs` goes with `arrives`, and `must_end` with `disposed`",
        ));
    }
    let mut machine = Machine {
        name: table.name.clone(),
        variables: ["agent", "site", "to"].map(String::from).into(),
        ..Machine::default()
    };
    let [agent, site, to] = [0, 1, 2];
    let mut add = |text: Option<&Text>, label: &str, needs: &[&str]| -> Result<Option<usize>> {
        let Some(text) = text else { return Ok(None) };
        let selector = context.selector(text)?;
        if needs.iter().any(|name| selector.slot(name).is_none())
            || selector
                .names()
                .any(|(_, name)| !["agent", "site", "to"].contains(&name))
        {
            return Err(context.at(text.span())(format_args!(
                "`{label}` must capture {{{}}}, and no name but agent, site and to",
                needs.join("}, {")
            )));
        }
        let pattern = machine
            .add_pattern(selector, Some(0))
            .map_err(context.at(text.span()))?;
        machine.patterns[pattern].label = format!("{label}: {text}");
        Ok(Some(pattern))
    };
    let (acts, created) = (
        add(Some(&table.acts), "acts", &["agent", "site"])?,
        add(Some(&table.created), "created", &["agent", "site"])?,
    );
    let (cloned, disposed) = (
        add(table.cloned.as_ref(), "cloned", &["agent", "site"])?,
        add(table.disposed.as_ref(), "disposed", &["agent"])?,
    );
    let (departs, arrives) = (
        add(table.departs.as_ref(), "departs", &["agent", "to"])?,
        add(table.arrives.as_ref(), "arrives", &["agent", "site"])?,
    );
    // The site of an arrival must be where the agent set out for.
    arrives.iter().for_each(|pattern| {
        machine.patterns[*pattern]
            .captures
            .iter_mut()
            .filter(|(_, variable)| *variable == site)
            .for_each(|(_, variable)| *variable = to)
    });
    let way = |pattern: Option<usize>, to: usize| {
        pattern.map(|pattern| Transition {
            pattern,
            to,
            ..Transition::default()
        })
    };
    let state = |name: &str, transitions: &[Option<Transition>]| State {
        name: name.into(),
        bound: 0b11,
        transitions: transitions.iter().flatten().cloned().collect(),
        ..State::default()
    };
    let (leave, arrive) = (
        way(departs, MOVING).map(|way| Transition {
            fresh: 1 << to,
            ..way
        }),
        way(arrives, PRESENT).map(|way| Transition {
            copy: Some((site, to)),
            ..way
        }),
    );
    machine.states = vec![
        State {
            bound: 0,
            ..state(
                "not created",
                &[way(created, PRESENT), way(cloned, PRESENT)],
            )
        },
        State {
            is_final: !table.must_end,
            never: [created, cloned, arrives].into_iter().flatten().collect(),
            ..state(
                "at its site",
                &[leave, way(disposed, GONE), way(acts, PRESENT)],
            )
        },
        State {
            bound: 0b111,
            within: context.duration(&table.within)?,
            ..state("on its way", &[arrive])
        },
        State {
            is_final: true,
            ..state("disposed of", &[])
        },
    ];
    machine.scope = Some(Scope {
        identity: 1 << agent,
        group: agent,
        ..Scope::default()
    });
    Ok(machine)
}
