//! Gives a level that is a number its name. The scale is the producer's, or the one that the record's
//! other fields show, or that of `--levels`.

use std::sync::Arc;

use crate::ingest::emitter::Emitter;
use crate::ingest::options::Options;
use crate::ingest::vocabulary::claims::Claims;
use crate::ingest::vocabulary::condition::{BoundCondition, Values};
use crate::ingest::vocabulary::scale::Scale;
use crate::trace::{Level, Tag};

const UNKNOWN_SCALE: &str = "its levels are numbers, and nothing shows on which scale";

/// What a number in the level's field means, for one list of names.
#[derive(Debug)]
pub(super) struct LevelNumbers {
    /// Other fields that claim the level. One of them may hold the level's name instead of a
    /// number.
    other_level_fields: Vec<usize>,
    producers_scale: Option<Arc<Scale>>,
    conditional_scales: Vec<ConditionalScale>,
    /// Whether a number on no known scale gets a remark. A verbatim record keeps its number without
    /// one.
    remarks_on_unknown_scale: bool,
}

/// A scale, and what shows that a record's number is on it.
#[derive(Debug)]
struct ConditionalScale {
    scale: Arc<Scale>,
    condition: BoundCondition,
}

impl LevelNumbers {
    pub fn of(claims: &Claims, other_level_fields: Vec<usize>, options: &Options) -> Self {
        let producers_scale = match &claims.producer {
            Some(producer) if !claims.is_verbatim => producer.scale.clone(),
            _ => None,
        };
        Self {
            other_level_fields,
            producers_scale,
            conditional_scales: conditional_scales(claims, options),
            remarks_on_unknown_scale: !claims.is_verbatim,
        }
    }

    /// The fields that may show a scale.
    pub fn fields(&self) -> impl Iterator<Item = usize> {
        let scales = self.conditional_scales.iter();
        scales.flat_map(|candidate| candidate.condition.fields())
    }

    /// Replaces the event's level by its name, if it is a number.
    #[cold]
    pub fn name_level<'a>(&self, value: Values<'_, 'a>, out: &mut Emitter<'a, '_>) {
        let Ok(number) = out.event.get(Tag::LEVEL).trim_ascii().parse::<i64>() else {
            return;
        };
        for &field in &self.other_level_fields {
            if let Some(level) = Level::parse(value(field)) {
                out.event.set(Tag::LEVEL, level.name());
                return;
            }
        }
        if let Some(scale) = self.scale_of_record(value, &out.plan.trace.options) {
            let name = scale.level(number).map_or("", Level::name);
            out.event.set(Tag::LEVEL, name);
        } else if self.remarks_on_unknown_scale {
            remark_on_unknown_scale(out);
        }
    }

    fn scale_of_record<'s>(&'s self, value: Values, options: &'s Options) -> Option<&'s Scale> {
        if let Some(scale) = &self.producers_scale {
            return Some(scale);
        }
        for candidate in &self.conditional_scales {
            if candidate.condition.holds(value) {
                return Some(&candidate.scale);
            }
        }
        options.levels.as_deref()
    }
}

/// Whether records with these names may show which scale their levels are on.
pub(super) fn may_show_scale(claims: &Claims, options: &Options) -> bool {
    !conditional_scales(claims, options).is_empty()
}

fn conditional_scales(claims: &Claims, options: &Options) -> Vec<ConditionalScale> {
    if claims.is_verbatim || claims.are_all_own_names() || !claims.has_tag(Tag::LEVEL) {
        return Vec::new();
    }
    let mut scales = Vec::new();
    for scale in &options.vocabulary().scales.list {
        let condition = scale.shown_by.bind(&claims.folded_names);
        if condition.can_hold() {
            let scale = scale.clone();
            scales.push(ConditionalScale { scale, condition });
        }
    }
    scales
}

/// Every record of a file may come here, so the remark is put together only once.
fn remark_on_unknown_scale(out: &mut Emitter) {
    let remarks = &out.report.remarks;
    if remarks.iter().any(|known| known.starts_with(UNKNOWN_SCALE)) {
        return;
    }
    let scales = out.plan.trace.options.vocabulary().scales.listed_names();
    out.report.remark(&format!(
        "{UNKNOWN_SCALE}, so none counts as an error; say --levels with one of {scales}"
    ));
}
