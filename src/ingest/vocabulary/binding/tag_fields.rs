//! The fields whose values become tags as they stand. A field that wins a role becomes that role's
//! tag, and any other becomes a tag of its own name. Tags that nobody wants are left out.

use super::own_tags::OwnTags;
use crate::Result;
use crate::ingest::emitter::Emitter;
use crate::ingest::report::{RenamedField, add_new};
use crate::ingest::request::Plan;
use crate::ingest::vocabulary::claims::Claims;
use crate::ingest::vocabulary::inference::Inference;
use crate::ingest::vocabulary::naming::Naming;
use crate::ingest::vocabulary::role::Role;
use crate::ingest::vocabulary::time_fields::TimeFields;
use crate::trace::{Event, Tag};

/// Which fields are copied to which tags.
#[derive(Debug, Default)]
pub(super) struct TagFields {
    primary: Vec<TagField>,
    /// Fields that stand in for a tag whose own field is empty, the best first.
    fallbacks: Vec<TagField>,
}

#[derive(Debug)]
struct TagField {
    field: usize,
    tag: Tag,
}

impl TagFields {
    #[inline(always)]
    pub fn set_tags<'a>(&self, value: &impl Fn(usize) -> &'a str, event: &mut Event<'a>) {
        for &TagField { field, tag } in &self.primary {
            event.set(tag, value(field));
        }
        for &TagField { field, tag } in &self.fallbacks {
            event.set_default(tag, value(field));
        }
    }

    pub fn fields(&self) -> impl Iterator<Item = usize> {
        let all = self.primary.iter().chain(&self.fallbacks);
        all.map(|tag_field| tag_field.field)
    }

    pub fn field_of(&self, tag: Tag) -> Option<usize> {
        let tag_field = self.primary.iter().find(|tag_field| tag_field.tag == tag)?;
        Some(tag_field.field)
    }

    pub fn fallbacks_of(&self, tag: Tag) -> Vec<usize> {
        let of_tag = self
            .fallbacks
            .iter()
            .filter(|tag_field| tag_field.tag == tag);
        of_tag.map(|tag_field| tag_field.field).collect()
    }
}

/// Makes the [`TagFields`] of a list of names, from what has already been decided about those
/// names.
pub(super) struct TagFieldsBuilder<'b> {
    pub names: &'b [&'b str],
    pub naming: &'b Naming,
    pub claims: &'b Claims,
    pub time_fields: &'b TimeFields,
    pub inference: Option<&'b Inference>,
}

impl TagFieldsBuilder<'_> {
    /// Chooses each field's tag, and lists the fields that got another name in the file's report.
    pub fn build(&self, out: &mut Emitter) -> Result<TagFields> {
        let mut tag_fields = TagFields::default();
        let mut own_tags = OwnTags::new(self.names, self.naming);
        for field in 0..self.names.len() {
            if let Some(role) = self.role_played_by(field) {
                self.add_role(field, role, &mut tag_fields, out);
            } else if let Some(tag) = own_tags.tag_of(field, out)? {
                tag_fields.primary.push(TagField { field, tag });
            }
        }
        Ok(tag_fields)
    }

    /// The role that a field claims, if it gets to play it.
    fn role_played_by(&self, field: usize) -> Option<Role> {
        let role = self.claims.by_field[field]?.role;
        if self.time_fields.consumes(field) {
            return Some(role);
        }
        let plays_it = match role {
            // The reader itself says which file and line an event is from.
            Role::Tag(Tag::FILE | Tag::FILE_LINE) => false,
            // These times did not become the event's time, so they are kept under their own names.
            Role::Tag(Tag::TIME) | Role::Date | Role::Start | Role::End => false,
            Role::Tag(_) | Role::Nanos => self.claims.winner(role) == Some(field),
            Role::Duration => self
                .inference
                .is_some_and(|inference| inference.consumes_duration(field)),
        };
        if plays_it { Some(role) } else { None }
    }

    fn add_role(&self, field: usize, role: Role, tag_fields: &mut TagFields, out: &mut Emitter) {
        let name = self.names[field];
        if !role.tag().is_named_like(Tag::named(name)) {
            let renamed = RenamedField {
                name: name.to_owned(),
                tag: role.tag(),
            };
            add_new(&mut out.report.renamed, [renamed]);
        }
        // The time, and the roles that are not tags, are parsed elsewhere and need no copy.
        if let Role::Tag(tag) = role
            && tag != Tag::TIME
            && (self.is_needed_for_other_tags(tag) || out.wants(tag))
        {
            tag_fields.primary.push(TagField { field, tag });
            let runners_up = self.claims.claimants(role).into_iter().skip(1);
            for field in runners_up {
                tag_fields.fallbacks.push(TagField { field, tag });
            }
        }
        if let Some(tag) = requested_by_own_name(name, role, out.plan) {
            out.plan.trace.name_tag(tag, name);
            tag_fields.primary.push(TagField { field, tag });
        }
    }

    fn is_needed_for_other_tags(&self, tag: Tag) -> bool {
        let is_read_by_inference = self.inference.is_some() && Inference::INPUT_TAGS.contains(&tag);
        tag == Tag::ROUTING_KEY || is_read_by_inference
    }
}

/// A field that plays a role can still be asked for by its own name.
fn requested_by_own_name(name: &str, role: Role, plan: &Plan) -> Option<Tag> {
    let own_tag = Tag::named(name);
    let mut requested = plan.named_tags.iter().copied();
    requested.find(|tag| !tag.is_standard() && *tag != role.tag() && tag.is_named_like(own_tag))
}
