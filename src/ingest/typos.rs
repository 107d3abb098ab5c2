//! A flag that names a field which the trace does not have is an error, which suggests the nearest
//! name. Checking the fields takes a pass of its own, which ends as soon as every field has been
//! seen.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};

use super::request::Request;
use super::trace::Trace;
use crate::trace::text::{closest, listed};
use crate::trace::{Event, Field, Tag, fold_name};
use crate::{Error, Result};

/// How many names one thread gathers: enough to hold the right one, and few enough to gather quickly.
const MAX_NAMES_GATHERED: usize = 2000;
/// How many names an error lists, which is a few lines of a terminal.
const MAX_NAMES_LISTED: usize = 30;

impl Trace {
    /// Fails unless the trace has each of the fields that a flag names. A tag that the reader itself
    /// gives is always there, if only empty.
    pub fn require_fields<'f>(
        &self,
        flag: &str,
        fields: impl IntoIterator<Item = &'f Field>,
    ) -> Result<()> {
        let is_always_there = |tag: Tag| tag.is_known() || tag.alias_of().is_some();
        let mut fields: Vec<&Field> = fields.into_iter().collect();
        fields.retain(|field| !is_always_there(field.tag));
        let standard_tags = Tag::known().filter(|tag| tag.is_standard());
        let standard_names: Vec<&str> = standard_tags.map(Tag::built_in_name).collect();
        self.require(flag, fields, &standard_names)
    }

    /// Fails unless the trace has each field that `--map` names.
    pub fn require_mapped_fields(&self) -> Result<()> {
        let fields = self.options.maps.iter().map(|map| &map.field).collect();
        let other_valid_names = [];
        self.require("--map", fields, &other_valid_names)
    }

    /// The error suggests one of the trace's names, or one of `other_valid_names`.
    fn require(&self, flag: &str, fields: Vec<&Field>, other_valid_names: &[&str]) -> Result<()> {
        let Some(missing) = self.first_missing(fields)? else {
            return Ok(());
        };
        let names = self.names_in_use()?;
        let trace_is_empty = names.is_empty();
        if trace_is_empty {
            return Ok(());
        }
        let mut candidates: Vec<&str> = names.iter().map(String::as_str).collect();
        candidates.extend(other_valid_names);
        let name = &missing.name;
        let advice = match closest(name, candidates) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => format!("it has {}", listed(&names, MAX_NAMES_LISTED)),
        };
        Err(Error::request(format!(
            "{flag}: the trace has no field `{name}`; {advice}"
        )))
    }

    fn first_missing<'f>(&self, fields: Vec<&'f Field>) -> Result<Option<&'f Field>> {
        if fields.is_empty() || self.options.live {
            return Ok(None);
        }
        self.make_rewindable()?;
        // A field may first appear late, but nearly all are in the first records.
        let mut missing = self.missing_in(Request::default().sampled(), &fields)?;
        if !missing.is_empty() {
            missing = self.missing_in(Request::default(), &missing)?;
        }
        Ok(missing.first().copied())
    }

    /// Reads the events of a request, and returns each of `fields` that no event has.
    fn missing_in<'f>(&self, request: Request, fields: &[&'f Field]) -> Result<Vec<&'f Field>> {
        let tags = fields.iter().flat_map(|field| field.tags());
        let request = request.with(tags).unfiltered().noting_field_names();
        let search = FieldSearch::new(fields);
        let no_state = || ();
        let outcome = self.scan(&request, no_state, |_, event| search.look_at(event));
        // Once all fields are found, the search ends the pass with an error, which is no failure.
        if !search.has_found_all() {
            outcome?;
        }
        // A column is there even if it is always empty.
        let field_names = self.field_names();
        let columns: BTreeSet<String> = field_names.iter().map(|name| fold_name(name)).collect();
        let mut missing = search.not_found();
        missing.retain(|field| !columns.contains(&fold_name(&field.name)));
        Ok(missing)
    }

    /// The names of the sources' fields, of the tags of the first events, and of the pairs in their messages.
    fn names_in_use(&self) -> Result<BTreeSet<String>> {
        let request = Request::everything().unfiltered().sampled();
        let add = |names: &mut BTreeSet<String>, event: &Event| self.add_names_of(event, names);
        let union = |one: BTreeSet<String>, other: BTreeSet<String>| &one | &other;
        let mut names = self.fold(&request, add, union)?;
        names.extend(self.field_names());
        Ok(names)
    }

    fn add_names_of(&self, event: &Event, names: &mut BTreeSet<String>) {
        if names.len() >= MAX_NAMES_GATHERED {
            return;
        }
        for (tag, _) in event.tags() {
            names.insert(self.tag_name(tag));
        }
        for name in Field::pair_names(event.get(Tag::MESSAGE)) {
            names.insert(format!("msg.{name}"));
        }
    }
}

/// Some fields, and which of them any thread has seen a value of.
struct FieldSearch<'f> {
    fields: Vec<SoughtField<'f>>,
}

struct SoughtField<'f> {
    field: &'f Field,
    is_found: AtomicBool,
}

impl SoughtField<'_> {
    fn is_found(&self) -> bool {
        self.is_found.load(Ordering::Relaxed)
    }
}

impl<'f> FieldSearch<'f> {
    fn new(fields: &[&'f Field]) -> Self {
        let sought = fields.iter().map(|field| SoughtField {
            field,
            is_found: AtomicBool::new(false),
        });
        Self {
            fields: sought.collect(),
        }
    }

    /// Fails once all fields are found, since an error is what ends a pass early.
    fn look_at(&self, event: &Event) -> Result<()> {
        for sought in &self.fields {
            if !sought.field.value(event).is_empty() {
                sought.is_found.store(true, Ordering::Relaxed);
            }
        }
        if self.has_found_all() {
            return Err(Error::request("all fields are found"));
        }
        Ok(())
    }

    fn has_found_all(&self) -> bool {
        self.fields.iter().all(SoughtField::is_found)
    }

    fn not_found(&self) -> Vec<&'f Field> {
        let not_found = self.fields.iter().filter(|sought| !sought.is_found());
        not_found.map(|sought| sought.field).collect()
    }
}
