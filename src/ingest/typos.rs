//! A flag that names a field which the trace does not have is a mistake, and gets the nearest name.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Request, Trace};
use crate::trace::text::{closest, listed};
use crate::trace::{Event, Field, Tag, fold_name};
use crate::{Error, Result};

impl Trace {
    /// Fails unless the trace has each of the fields that a flag names. A tag that the reader itself
    /// gives is always there, if only empty.
    pub fn require_fields<'f>(
        &self,
        flag: &str,
        fields: impl IntoIterator<Item = &'f Field>,
    ) -> Result<()> {
        let is_always_there =
            |field: &&Field| field.tag.is_known() || field.tag.alias_of().is_some();
        self.require(
            flag,
            fields
                .into_iter()
                .filter(|field| !is_always_there(field))
                .collect(),
        )
    }

    /// Fails unless the trace has each field that `--map` names.
    pub fn require_mapped_fields(&self) -> Result<()> {
        self.require(
            "--map",
            self.options.maps.iter().map(|map| &map.field).collect(),
        )
    }

    fn require(&self, flag: &str, mut missing: Vec<&Field>) -> Result<()> {
        if missing.is_empty() || self.options.live {
            return Ok(());
        }
        self.make_rewindable()?;
        // A field may first appear late, but nearly all are in the first records.
        for is_sample in [true, false] {
            missing = self.without_those_present(missing, is_sample)?;
            if missing.is_empty() {
                return Ok(());
            }
        }
        let name = &missing[0].name;
        let names = self.names_in_use()?;
        if names.is_empty() {
            return Ok(());
        }
        let standard = Tag::known().filter(|tag| tag.is_standard() && flag != "--map");
        let candidates = names
            .iter()
            .map(String::as_str)
            .chain(standard.map(|tag| -> &str { tag.built_in_name() }));
        let advice = match closest(name, candidates) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => format!("it has {}", listed(&names, 30)),
        };
        Err(Error::request(format!(
            "{flag}: the trace has no field `{name}`; {advice}"
        )))
    }

    fn without_those_present<'f>(
        &self,
        fields: Vec<&'f Field>,
        is_sample: bool,
    ) -> Result<Vec<&'f Field>> {
        let request = Request::fields(fields.iter().copied())
            .unfiltered()
            .noting_fields();
        let request = if is_sample {
            request.sampled()
        } else {
            request
        };
        let found: Vec<AtomicBool> = fields.iter().map(|_| AtomicBool::new(false)).collect();
        let are_all_found = || {
            found
                .iter()
                .all(|is_found| is_found.load(Ordering::Relaxed))
        };
        let look = |_: &mut (), event: &Event| {
            for (field, is_found) in fields.iter().zip(&found) {
                if !field.value(event).is_empty() {
                    is_found.store(true, Ordering::Relaxed);
                }
            }
            // An error is what ends a pass early.
            if are_all_found() {
                Err(Error::request("all fields are found"))
            } else {
                Ok(())
            }
        };
        if let Err(error) = self.scan(&request, || (), look)
            && !are_all_found()
        {
            return Err(error);
        }
        // A column is there even if it is always empty.
        let columns: BTreeSet<String> = self
            .field_names()
            .iter()
            .map(|name| fold_name(name))
            .collect();
        let is_missing = |(field, is_found): &(&Field, &AtomicBool)| {
            !is_found.load(Ordering::Relaxed) && !columns.contains(&fold_name(&field.name))
        };
        Ok(fields
            .iter()
            .copied()
            .zip(&found)
            .filter(is_missing)
            .map(|(field, _)| field)
            .collect())
    }

    /// The names of the sources' fields, of the tags of the first events, and of the pairs in their messages.
    fn names_in_use(&self) -> Result<BTreeSet<String>> {
        /// Enough to hold the right name, and few enough to gather quickly.
        const MOST: usize = 2000;
        let add = |names: &mut BTreeSet<String>, event: &Event| {
            if names.len() < MOST {
                names.extend(event.tags().map(|(tag, _)| self.tag_name(tag)));
                names.extend(
                    Field::pair_names(event.get(Tag::MESSAGE)).map(|name| format!("msg.{name}")),
                );
            }
        };
        let mut names = self.fold(
            &Request::everything().unfiltered().sampled(),
            add,
            |one, other| &one | &other,
        )?;
        names.extend(self.field_names());
        Ok(names)
    }
}
