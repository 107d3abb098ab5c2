//! What a caller needs of a trace, and the plan by which the reader meets that and no more.

use std::ops::Range;

use super::{RunBy, Trace};
use crate::Result;
use crate::query::{Filter, Selector};
use crate::trace::{Field, LevelSet, Tag};

/// What a caller needs of a trace. Tags that it does not ask for may be missing from the events.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub(super) every_tag: bool,
    lossless: bool,
    /// The tags that a timeline keeps.
    pub(super) kept: Vec<Tag>,
    /// Tags that are needed only while reading.
    read: Vec<Tag>,
    wanted: Vec<Selector>,
    pub(super) kinds: bool,
    in_runs: bool,
    unfiltered: bool,
    sampled: bool,
    thorough: bool,
    notes_fields: bool,
    with_copies: bool,
    /// The one input to read, while another pass is under way.
    within: Option<usize>,
    pub(super) limit: Option<usize>,
    pub(super) memory: Option<usize>,
}

impl Request {
    /// Every tag that the source has, but for fields that are named by ids, of which there is no end.
    pub fn everything() -> Self {
        Self {
            every_tag: true,
            ..Self::default()
        }
    }

    /// Every field that the source has, for a result that stands for it. Too many are an error.
    pub fn lossless() -> Self {
        Self {
            lossless: true,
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
        self.kept.extend(tags);
        self.kept.sort_unstable();
        self.kept.dedup();
        self
    }

    /// These tags as well, but only while reading: a timeline need not keep them.
    pub fn also(mut self, tags: impl IntoIterator<Item = Tag>) -> Self {
        self.read.extend(tags);
        self
    }

    /// The caller matches these selectors, and has no use for an event that matches none.
    pub fn only_for(mut self, selectors: &[Selector]) -> Self {
        self.wanted = selectors.to_vec();
        self.also(selectors.iter().flat_map(Selector::tags))
    }

    /// Every event has a [kind](crate::trace::Event::kind): those with no action get a template.
    pub fn with_kinds(self) -> Self {
        self.also_kinds().with([Tag::ACTION])
    }

    /// The same, but only while reading.
    pub fn also_kinds(self) -> Self {
        Self {
            kinds: true,
            ..self
        }
        .also([Tag::ACTION])
    }

    /// Events that belong to no run are left out.
    pub fn in_runs(self) -> Self {
        Self {
            in_runs: true,
            ..self
        }
        .with([Tag::RUN])
    }

    /// The trace's filter is not applied.
    pub fn unfiltered(self) -> Self {
        Self {
            unfiltered: true,
            ..self
        }
    }

    /// Only the start of each large file is read.
    pub fn sampled(self) -> Self {
        Self {
            sampled: true,
            ..self
        }
    }

    /// Every record is parsed, also those that cannot match, so that all unreadable lines are counted.
    pub fn thorough(self) -> Self {
        Self {
            thorough: true,
            ..self
        }
    }

    /// The trace takes note of the names of its sources' fields.
    pub(super) fn noting_fields(self) -> Self {
        Self {
            notes_fields: true,
            ..self
        }
    }

    /// Saved copies of other inputs' events are read too.
    pub(super) fn with_copies(self) -> Self {
        Self {
            with_copies: true,
            ..self
        }
    }

    /// Only one input is read, and the trace keeps no report of it.
    pub(super) fn within(self, input: usize) -> Self {
        Self {
            within: Some(input),
            ..self
        }
    }

    /// A timeline keeps at most so many bytes of events in memory, or fewer if the trace's options say so.
    pub fn in_memory(self, bytes: usize) -> Self {
        Self {
            memory: Some(bytes),
            ..self
        }
    }

    /// A timeline may end after this many events.
    pub fn limit(self, limit: Option<usize>) -> Self {
        Self { limit, ..self }
    }
}

/// The bytes of all files together that a sampled request reads.
const SAMPLE: u64 = 64 << 20;
/// The least that it reads of one file.
const LEAST_SAMPLE: u64 = 1 << 20;

static OPEN: Filter = Filter {
    keep: Vec::new(),
    drop: Vec::new(),
    since: None,
    until: None,
};

/// One pass over a trace.
pub(super) struct Plan<'t> {
    pub trace: &'t Trace,
    pub filter: &'t Filter,
    pub inputs: Range<usize>,
    /// Whether it serves another pass, which is under way.
    pub is_within_pass: bool,
    pub every_tag: bool,
    pub is_lossless: bool,
    pub notes_fields: bool,
    /// Whether a saved trace among the inputs may repeat events of the others.
    pub drops_copies: bool,
    /// The tags that are asked for by name.
    pub named: Vec<Tag>,
    /// Those of them that are other names of standard tags, each with that tag.
    pub aliases: Vec<(Tag, Tag)>,
    /// Lists of selectors: an event is of use only if it matches one of each list.
    pub demands: Vec<&'t [Selector]>,
    /// The levels that such an event can have, if it has no routing key of its own.
    pub levels: LevelSet,
    pub templates: bool,
    pub kinds: bool,
    pub in_runs: bool,
    /// The bytes of each file to read, if not all.
    pub sample: Option<u64>,
}

impl<'t> Plan<'t> {
    pub fn new(trace: &'t Trace, request: &'t Request) -> Result<Self> {
        let options = &trace.options;
        let filter = if request.unfiltered {
            &OPEN
        } else {
            &options.filter
        };
        let mut named = [&request.kept[..], &request.read, &filter.tags()].concat();
        if let RunBy::Field(field) = &options.run_by {
            named.extend(field.tags());
        }
        if !request.every_tag {
            named.extend(options.maps.iter().flat_map(|map| map.field.tags()));
        }
        let templates = named.contains(&Tag::TEMPLATE);
        if templates || request.kinds {
            named.push(Tag::MESSAGE);
            if trace.templates.get().is_none() {
                trace.make_rewindable()?;
            }
        }
        let aliases: Vec<_> = named
            .iter()
            .filter_map(|tag| Some((*tag, tag.alias_of()?)))
            .collect();
        named.extend(aliases.iter().map(|(_, standard)| standard));
        named.sort_unstable();
        named.dedup();
        // In a small trace there is nothing to gain, and every line that cannot be read is counted.
        let is_thorough = options.strict || request.thorough || trace.is_small();
        let demands: Vec<&[Selector]> = [&filter.keep[..], &request.wanted]
            .into_iter()
            .filter(|list| !list.is_empty() && !is_thorough)
            .collect();
        Ok(Self {
            levels: demands.iter().fold(LevelSet::ALL, |levels, list| {
                levels.and(Selector::levels_of(list))
            }),
            sample: request
                .sampled
                .then(|| (SAMPLE / trace.inputs.len() as u64).max(LEAST_SAMPLE)),
            inputs: request
                .within
                .map_or(0..trace.inputs.len(), |index| index..index + 1),
            is_within_pass: request.within.is_some(),
            is_lossless: request.lossless,
            notes_fields: request.notes_fields,
            drops_copies: !request.with_copies && trace.may_have_copies(),
            every_tag: request.every_tag,
            kinds: request.kinds,
            in_runs: request.in_runs,
            trace,
            filter,
            named,
            aliases,
            demands,
            templates,
        })
    }

    /// A plan that asks for times and a few tags, for a first look at a file.
    pub fn probe(trace: &'t Trace, named: Vec<Tag>) -> Self {
        Self {
            trace,
            filter: &OPEN,
            inputs: 0..0,
            is_within_pass: true,
            every_tag: false,
            is_lossless: false,
            notes_fields: false,
            drops_copies: false,
            named,
            aliases: Vec::new(),
            demands: Vec::new(),
            levels: LevelSet::ALL,
            templates: false,
            kinds: false,
            in_runs: false,
            sample: None,
        }
    }

    pub fn wants(&self, tag: Tag) -> bool {
        self.every_tag || self.named.contains(&tag)
    }
}
