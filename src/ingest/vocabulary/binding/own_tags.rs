//! The tags of the fields that play no role. Each is kept under its own name, which is changed only
//! where it would clash with a standard tag or with an earlier field.

use hashbrown::HashMap;

use crate::Result;
use crate::ingest::emitter::Emitter;
use crate::ingest::vocabulary::naming::Naming;
use crate::trace::ids::has_serial;
use crate::trace::{Tag, fold_name};

const IDS_LEFT_OUT_REMARK: &str =
    "fields that are named by ids are left out; --columns or a selector still finds each";

/// Gives tags to the fields of one list of names, in their order.
pub(super) struct OwnTags<'n> {
    names: &'n [&'n str],
    /// Whether the names may hold ids. The keys of a JSON object may, but the columns of a table do
    /// not.
    may_have_ids: bool,
    uses_by_name: HashMap<String, usize>,
}

impl<'n> OwnTags<'n> {
    pub fn new(names: &'n [&'n str], naming: &Naming) -> Self {
        Self {
            names,
            may_have_ids: matches!(naming, Naming::Open),
            uses_by_name: HashMap::new(),
        }
    }

    /// The tag under which a field is kept, if it is wanted.
    pub fn tag_of(&mut self, field: usize, out: &mut Emitter) -> Result<Option<Tag>> {
        let plan = out.plan;
        let name = self.distinct_name(field);
        if let Some(tag) = self.requested_tag(&name, out) {
            plan.trace.name_tag(tag, &name);
            return Ok(Some(tag));
        }
        if !plan.wants_every_tag {
            return Ok(None);
        }
        if plan.is_lossless {
            return Ok(Some(plan.trace.add_tag(&name)?));
        }
        let is_named_by_id = self.may_have_ids && has_id(&name);
        if !is_named_by_id && let Ok(tag) = plan.trace.add_tag(&name) {
            return Ok(Some(tag));
        }
        out.report.remark(IDS_LEFT_OUT_REMARK);
        Ok(None)
    }

    /// A name for a field that no standard tag and no earlier field has.
    fn distinct_name(&mut self, field: usize) -> String {
        let name = match self.names[field] {
            "" => format!("column_{}", field + 1),
            name if is_name_of_standard_tag(name) => format!("source_{name}"),
            name => name.to_owned(),
        };
        let uses = self.uses_by_name.entry(name.clone()).or_default();
        *uses += 1;
        if *uses > 1 {
            format!("{name}_{uses}")
        } else {
            name
        }
    }

    /// The tag by which a field was asked for. A tag in another case or with other separators also
    /// means this field, unless another field has exactly that name.
    fn requested_tag(&self, name: &str, out: &Emitter) -> Option<Tag> {
        let own_tag = Tag::named(name);
        let named = out.plan.named_tags.iter().copied();
        let links = Tag::LINKS.into_iter().filter(|tag| out.wants(*tag));
        named.chain(links).find(|&tag| {
            tag == own_tag || (tag.is_named_like(own_tag) && !self.has_exact_field(tag))
        })
    }

    fn has_exact_field(&self, tag: Tag) -> bool {
        self.names.iter().any(|name| Tag::named(name) == tag)
    }
}

/// Whether a name is a standard tag's own name, and not just one of its aliases.
fn is_name_of_standard_tag(name: &str) -> bool {
    let rank_of_own_name = 0;
    Tag::standard(&fold_name(name)).is_some_and(|standard| standard.rank == rank_of_own_name)
}

/// Whether a part of a name is data, as where an object's keys are the ids of users or orders.
fn has_id(name: &str) -> bool {
    name.split('.').any(has_serial)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_clash_are_changed() {
        let mut own_tags = OwnTags::new(&["size", "", "Level", "size"], &Naming::Table);
        let names: Vec<String> = (0..4).map(|field| own_tags.distinct_name(field)).collect();
        assert_eq!(names, ["size", "column_2", "source_Level", "size_2"]);
    }

    #[test]
    fn a_few_digits_make_no_id() {
        assert!(!has_id("sha256.p99"));
        assert!(has_id("orders.10234.total"));
    }
}
