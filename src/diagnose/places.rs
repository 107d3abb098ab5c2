//! The one pod or host that a finding shows on, where an agent is a service that runs on several.

use hashbrown::HashMap;

use super::findings::{Finding, spread};
use super::scope::Scope;
use crate::Result;
use crate::frame::{Frame, Row};
use crate::trace::Tag;

/// Fewer signs than this may share a place by chance.
const LEAST_SIGNS: usize = 8;
/// The share of some events that counts as all of them.
const NEARLY_ALL: f64 = 0.9;

/// The pod or host of nearly all of a finding's signs, if its agent's other events are elsewhere too.
pub(super) fn shared_by_signs(scope: &Scope, finding: &Finding) -> Result<Option<String>> {
    let frame = &scope.frame;
    let signs: Vec<Row> = finding.sample().map(|sign| sign.row).collect();
    if signs.len() < LEAST_SIGNS {
        return Ok(None);
    }
    let Some(place) = place_of_nearly_all(frame, &signs)? else {
        return Ok(None);
    };
    let mut of_agent = scope.run(finding.departure.run).rows.clone();
    of_agent.retain(|row| {
        frame.agent(*row) == frame.agent(signs[0]) && frame.form(*row) == frame.form(signs[0])
    });
    let others: Vec<Row> = spread(&of_agent).collect();
    let runs_elsewhere = place_of_nearly_all(frame, &others)?.is_none();
    Ok(runs_elsewhere.then_some(place))
}

fn place_of_nearly_all(frame: &Frame, rows: &[Row]) -> Result<Option<String>> {
    let tags = [
        Tag::POD,
        Tag::named("k8s.pod.name"),
        Tag::HOST,
        Tag::named("host.name"),
    ];
    let mut counts: HashMap<String, usize> = HashMap::new();
    frame.each_event(rows, |_, event| {
        if let Some(place) = tags
            .iter()
            .map(|tag| event.get(*tag))
            .find(|place| !place.is_empty())
        {
            *counts.entry_ref(place).or_default() += 1;
        }
    })?;
    let is_nearly_all =
        |(_, count): &(String, usize)| *count as f64 >= NEARLY_ALL * rows.len() as f64;
    Ok(counts
        .into_iter()
        .find(is_nearly_all)
        .map(|(place, _)| place))
}
