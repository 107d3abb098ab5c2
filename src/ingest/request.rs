//! What a caller needs of a trace, and the plan by which the reader meets that and no more.
//! A [`Plan`] is a [`Request`] combined with the trace's options, for one pass.

use std::ops::Range;

use super::options::{Options, RunBy};
use super::trace::Trace;
use crate::Result;
use crate::query::{Filter, Selector};
use crate::size::MIB;
use crate::trace::{Field, LevelSet, Tag};

/// The bytes of all files together that a sampled request reads, so that it is quick for any trace.
const SAMPLE_BYTES: u64 = 64 * MIB as u64;
/// The least that a sampled request reads of one file, so that each of many files shows some
/// records.
const MIN_SAMPLE_BYTES_PER_FILE: u64 = MIB as u64;

static NO_FILTER: Filter = Filter {
    keep: Vec::new(),
    drop: Vec::new(),
    since: None,
    until: None,
};

/// What a caller needs of a trace. Tags that it does not ask for may be missing from the events.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub(super) wants_every_tag: bool,
    is_lossless: bool,
    /// The tags that a timeline keeps.
    kept_tags: Vec<Tag>,
    /// Tags that are needed only while reading.
    unstored_tags: Vec<Tag>,
    /// Unless this is empty, the caller has no use for an event that matches none of these
    /// selectors.
    selectors: Vec<Selector>,
    wants_kinds: bool,
    is_only_for_runs: bool,
    is_unfiltered: bool,
    is_sampled: bool,
    parses_every_record: bool,
    notes_field_names: bool,
    keeps_copies: bool,
    /// The one input to read, while another pass is under way.
    side_pass_input: Option<usize>,
    pub(super) limit: Option<usize>,
    pub(super) memory: Option<usize>,
}

impl Request {
    /// Every tag that the source has, except fields that are named by ids, whose number has no
    /// limit.
    pub fn everything() -> Self {
        Self {
            wants_every_tag: true,
            ..Self::default()
        }
    }

    /// Every field that the source has, for a result that must lose nothing, such as a saved trace.
    /// Reading fails if there are more fields than a trace can have tags.
    pub fn lossless() -> Self {
        Self {
            is_lossless: true,
            ..Self::everything()
        }
    }

    /// Only these tags. The time and the line come with every event.
    pub fn tags(tags: impl IntoIterator<Item = Tag>) -> Self {
        Self::default().with(tags)
    }

    /// Only the tags of these fields.
    pub fn fields<'a>(fields: impl IntoIterator<Item = &'a Field>) -> Self {
        Self::tags(fields.into_iter().flat_map(Field::tags))
    }

    /// These tags as well.
    pub fn with(mut self, tags: impl IntoIterator<Item = Tag>) -> Self {
        self.kept_tags.extend(tags);
        self.kept_tags.sort_unstable();
        self.kept_tags.dedup();
        self
    }

    /// These tags as well, but only while reading: a timeline need not keep them.
    pub fn with_unstored_tags(mut self, tags: impl IntoIterator<Item = Tag>) -> Self {
        self.unstored_tags.extend(tags);
        self
    }

    /// The caller matches these selectors, and has no use for an event that matches none.
    pub fn only_for(mut self, selectors: &[Selector]) -> Self {
        self.selectors = selectors.to_vec();
        self.with_unstored_tags(selectors.iter().flat_map(Selector::tags))
    }

    /// Every event has an action or a template: those with no action get a template.
    pub fn with_kinds(self) -> Self {
        self.with_unstored_kinds().with([Tag::ACTION])
    }

    /// Every event has an action or a template while it is read, but a timeline need not keep them.
    pub fn with_unstored_kinds(mut self) -> Self {
        self.wants_kinds = true;
        self.with_unstored_tags([Tag::ACTION])
    }

    /// Events that belong to no run are left out.
    pub fn in_runs(mut self) -> Self {
        self.is_only_for_runs = true;
        self.with([Tag::RUN])
    }

    /// The trace's filter is not applied.
    pub fn unfiltered(mut self) -> Self {
        self.is_unfiltered = true;
        self
    }

    /// Only the start of each large file is read.
    pub fn sampled(mut self) -> Self {
        self.is_sampled = true;
        self
    }

    /// Every record is parsed, also those that cannot match, so that all unreadable lines are counted.
    pub fn thorough(mut self) -> Self {
        self.parses_every_record = true;
        self
    }

    /// A timeline keeps at most this many bytes of events in memory, or fewer if the trace's options say so.
    pub fn memory_limit(mut self, bytes: usize) -> Self {
        self.memory = Some(bytes);
        self
    }

    /// A timeline may end after this many events.
    pub fn limit(mut self, limit: Option<usize>) -> Self {
        self.limit = limit;
        self
    }

    /// The trace takes note of the names of its sources' fields.
    pub(super) fn noting_field_names(mut self) -> Self {
        self.notes_field_names = true;
        self
    }

    /// Saved copies of other inputs' events are read too.
    pub(super) fn with_copies(mut self) -> Self {
        self.keeps_copies = true;
        self
    }

    /// Makes this a side pass, which reads one input to look something up for another pass. The
    /// trace keeps no report of it.
    pub(super) fn side_pass_over_input(mut self, index: usize) -> Self {
        self.side_pass_input = Some(index);
        self
    }

    /// The tags that a timeline stores, unless every tag is wanted.
    pub(super) fn timeline_tags(&self) -> Vec<Tag> {
        let mut tags = self.kept_tags.clone();
        let keeps_kinds = self.wants_kinds && tags.contains(&Tag::ACTION);
        if keeps_kinds && !tags.contains(&Tag::TEMPLATE) {
            tags.push(Tag::TEMPLATE);
        }
        tags
    }

    /// The tags that the caller, the filter and the flags name.
    fn named_tags(&self, filter: &Filter, options: &Options) -> Vec<Tag> {
        let mut tags = self.kept_tags.clone();
        tags.extend(&self.unstored_tags);
        tags.extend(filter.tags());
        if let RunBy::Field(field) = &options.run_by {
            tags.extend(field.tags());
        }
        if !self.wants_every_tag {
            for map in &options.maps {
                tags.extend(map.field.tags());
            }
        }
        // A template is made from the message.
        if self.wants_kinds || tags.contains(&Tag::TEMPLATE) {
            tags.push(Tag::MESSAGE);
        }
        tags
    }
}

/// A tag that was asked for by another name of a standard tag, as `service` is one of `agent`.
pub(super) struct Alias {
    pub tag: Tag,
    pub standard: Tag,
}

/// One pass over a trace.
pub(super) struct Plan<'t> {
    pub trace: &'t Trace,
    pub filter: &'t Filter,
    /// The indices of the inputs to read.
    pub inputs: Range<usize>,
    /// Whether it serves another pass, which is under way.
    pub is_side_pass: bool,
    pub wants_every_tag: bool,
    pub is_lossless: bool,
    pub notes_field_names: bool,
    /// Whether a saved trace among the inputs may repeat events of the others.
    pub drops_copies: bool,
    /// The tags that are asked for by name.
    pub named_tags: Vec<Tag>,
    pub aliases: Vec<Alias>,
    /// An event is of use only if it matches a selector of each list, so others may be skipped unread.
    pub selector_lists: Vec<&'t [Selector]>,
    /// The levels that an event can have if it matches `selector_lists` and has no routing key of
    /// its own.
    pub levels: LevelSet,
    /// Whether every event gets a template.
    pub wants_templates: bool,
    /// Whether an event with no action gets a template.
    pub wants_kinds: bool,
    /// Whether events that belong to no run are left out.
    pub is_only_for_runs: bool,
    /// The bytes of each file to read, if not all.
    pub sample_bytes: Option<u64>,
}

impl<'t> Plan<'t> {
    pub fn new(trace: &'t Trace, request: &'t Request) -> Result<Self> {
        let filter = if request.is_unfiltered {
            &NO_FILTER
        } else {
            &trace.options.filter
        };
        let mut plan = Self {
            filter,
            inputs: 0..trace.inputs.len(),
            is_side_pass: false,
            wants_every_tag: request.wants_every_tag,
            is_lossless: request.is_lossless,
            notes_field_names: request.notes_field_names,
            drops_copies: !request.keeps_copies && trace.may_have_copies(),
            wants_kinds: request.wants_kinds,
            is_only_for_runs: request.is_only_for_runs,
            ..Self::probe(trace, request.named_tags(filter, &trace.options))
        };
        plan.wants_templates = plan.named_tags.contains(&Tag::TEMPLATE);
        plan.resolve_aliases();
        if let Some(index) = request.side_pass_input {
            plan.inputs = index..index + 1;
            plan.is_side_pass = true;
        }
        if request.is_sampled {
            let share = SAMPLE_BYTES / trace.inputs.len() as u64;
            plan.sample_bytes = Some(share.max(MIN_SAMPLE_BYTES_PER_FILE));
        }
        // A small trace is parsed whole: skipping would save little, and would leave unreadable
        // lines uncounted.
        let parses_everything =
            trace.options.strict || request.parses_every_record || trace.is_small();
        if !parses_everything {
            plan.skip_unless_any_matches(&filter.keep);
            plan.skip_unless_any_matches(&request.selectors);
        }
        // Mining templates is a second pass, and a pipe can be saved only before the first begins.
        let may_need_templates = plan.wants_templates || plan.wants_kinds;
        if may_need_templates && trace.templates.get().is_none() {
            trace.make_rewindable()?;
        }
        Ok(plan)
    }

    /// A plan that asks for times and a few tags, for a first look at a file.
    pub fn probe(trace: &'t Trace, named_tags: Vec<Tag>) -> Self {
        Self {
            trace,
            filter: &NO_FILTER,
            inputs: 0..0,
            is_side_pass: true,
            wants_every_tag: false,
            is_lossless: false,
            notes_field_names: false,
            drops_copies: false,
            named_tags,
            aliases: Vec::new(),
            selector_lists: Vec::new(),
            levels: LevelSet::ALL,
            wants_templates: false,
            wants_kinds: false,
            is_only_for_runs: false,
            sample_bytes: None,
        }
    }

    /// Asks for the standard tag behind each alias as well.
    fn resolve_aliases(&mut self) {
        for &tag in &self.named_tags {
            if let Some(standard) = tag.alias_of() {
                self.aliases.push(Alias { tag, standard });
            }
        }
        for alias in &self.aliases {
            self.named_tags.push(alias.standard);
        }
        self.named_tags.sort_unstable();
        self.named_tags.dedup();
    }

    fn skip_unless_any_matches(&mut self, selectors: &'t [Selector]) {
        if !selectors.is_empty() {
            self.selector_lists.push(selectors);
            self.levels = self.levels.and(Selector::levels_of(selectors));
        }
    }

    pub fn wants(&self, tag: Tag) -> bool {
        self.wants_every_tag || self.named_tags.contains(&tag)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timeline_keeps_templates_only_if_it_keeps_kinds() {
        let with_kinds = Request::default().with_kinds();
        assert_eq!(with_kinds.timeline_tags(), [Tag::ACTION, Tag::TEMPLATE]);
        let kinds_while_reading = Request::tags([Tag::AGENT]).with_unstored_kinds();
        assert_eq!(kinds_while_reading.timeline_tags(), [Tag::AGENT]);
    }
}
