//! The templates of a trace's messages. Mining them takes a pass of its own, so it waits until they
//! are first needed. The `templates` module does the mining itself.

use std::sync::Arc;

use super::request::Request;
use super::templates::{Miner, Templates};
use super::trace::Trace;
use crate::trace::{Event, Tag};
use crate::{Error, Result};

impl Trace {
    /// Uses saved templates, and mines none.
    pub fn use_templates(&self, templates: Arc<Templates>) {
        // If the trace has templates already, they stay.
        _ = self.templates.set(Ok(templates));
    }

    /// The templates, if they have been mined or given.
    pub fn mined_templates(&self) -> Option<Arc<Templates>> {
        let outcome = self.templates.get()?;
        outcome.clone().ok()
    }

    /// The templates of the trace's messages, mined on first use from every event.
    pub fn templates(&self) -> Result<&Arc<Templates>> {
        let mined = self.templates.get_or_init(|| match self.message_shapes() {
            Ok(miner) => Ok(Arc::new(miner.finish())),
            Err(error) => Err(error.to_string()),
        });
        mined.as_ref().map_err(Error::request)
    }

    /// Gives traces that are to be compared one set of templates, mined from them all, if they need any.
    pub fn share_templates(traces: &[&Trace]) -> Result<()> {
        for trace in traces {
            trace.make_rewindable()?;
        }
        if traces.len() < 2 || !traces.iter().any(|trace| trace.has_events_without_action()) {
            return Ok(());
        }
        let mut miner = Miner::default();
        for trace in traces {
            miner = miner.merge(trace.message_shapes()?);
        }
        let templates = Arc::new(miner.finish());
        for trace in traces {
            trace.use_templates(templates.clone());
        }
        Ok(())
    }

    /// A miner that has taken in every message.
    fn message_shapes(&self) -> Result<Miner> {
        self.make_rewindable()?;
        let request = Request::tags([Tag::MESSAGE]).unfiltered();
        let add = |miner: &mut Miner, event: &Event| miner.add(event.get(Tag::MESSAGE));
        self.fold(&request, add, Miner::merge)
    }

    /// Whether any event near the start of a file has no action. An error in reading is ignored
    /// here, since the pass that follows reports it.
    fn has_events_without_action(&self) -> bool {
        let request = Request::tags([Tag::ACTION]).sampled();
        let add = |found: &mut bool, event: &Event| *found |= event.get(Tag::ACTION).is_empty();
        self.fold(&request, add, |a, b| a || b).unwrap_or(false)
    }
}
