//! What a report shows of each cause, beyond its words: a chart of its chain, and the events around it.

use super::figures::{self, Figure};
use super::masking::Masking;
use crate::Result;
use crate::diagnose::{Cause, Investigation};
use crate::ingest::Trace;
use crate::trace::Sighting;

/// How many causes the page describes.
const MAX_CAUSES: usize = 10;
/// How many events the page lists before a failure. These matter more than the events after it.
const EVENTS_BEFORE: usize = 250;
/// How many events the page lists after a failure.
const EVENTS_AFTER: usize = 50;

/// An event near the end of a cause's chain.
pub(super) struct NearbyEvent {
    pub event: Sighting,
    pub is_in_chain: bool,
}

/// The part of the page for one cause.
pub(super) struct Section<'a> {
    pub cause: &'a Cause,
    /// A chart of its chain, if it has one.
    pub chart: Option<Figure>,
    pub timeline: Vec<NearbyEvent>,
}

pub(super) fn sections<'a>(
    trace: &Trace,
    investigation: &'a Investigation,
    masking: &Masking,
) -> Result<Vec<Section<'a>>> {
    let mut sections = Vec::new();
    for cause in investigation.diagnosis.causes.iter().take(MAX_CAUSES) {
        let mut section = Section {
            cause,
            chart: None,
            timeline: Vec::new(),
        };
        let places: Vec<u32> = cause.chain.iter().map(|step| step.place).collect();
        if let Some(&last) = places.iter().max() {
            let events = investigation.chain_events(cause)?;
            section.chart = Some(figures::of_chain(trace, events, masking)?);
            for (place, event) in investigation.around(last, EVENTS_BEFORE, EVENTS_AFTER)? {
                let is_in_chain = places.contains(&place);
                section.timeline.push(NearbyEvent { event, is_in_chain });
            }
        }
        sections.push(section);
    }
    Ok(sections)
}
