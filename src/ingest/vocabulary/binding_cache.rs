//! The bindings of one format's records, where each record may name its own fields.
//! A log has few different lists of names, so the binding of each is made once and cached.

use std::sync::Arc;

use hashbrown::HashMap;

use super::binding::Binding;
use super::guesses::Guesses;
use super::naming::Naming;
use crate::ingest::emitter::Emitter;

/// The most lists of names whose bindings one thread remembers. Fields that are named by ids
/// would make the cache grow without end.
const MAX_CACHED_BINDINGS: usize = 4096;

/// Turns one record after another into events.
#[derive(Default)]
pub(in crate::ingest) struct BindingCache {
    naming: Naming,
    guesses: Guesses,
    /// The present record's key in the cache: its names, each ended by a NUL.
    key: String,
    bindings: HashMap<String, Arc<Binding>>,
}

impl Clone for BindingCache {
    /// Bindings belong to one plan, so a copy starts without them.
    fn clone(&self) -> Self {
        Self::new(self.naming.clone(), self.guesses.clone())
    }
}

impl BindingCache {
    pub fn new(naming: Naming, guesses: Guesses) -> Self {
        Self {
            naming,
            guesses,
            key: String::new(),
            bindings: HashMap::new(),
        }
    }

    /// For a format that names its fields as the standard tags are named.
    pub fn verbatim() -> Self {
        Self::new(Naming::Verbatim, Guesses::default())
    }

    /// The binding of a list of names. If making it fails, `out` gets the error and this gives
    /// `None`.
    pub fn binding<'n>(
        &mut self,
        names: impl Iterator<Item = &'n str> + Clone,
        out: &mut Emitter,
    ) -> Option<Arc<Binding>> {
        self.key.clear();
        for name in names.clone() {
            self.key.push_str(name);
            self.key.push('\0');
        }
        if let Some(binding) = self.bindings.get(&self.key) {
            return Some(binding.clone());
        }
        let names: Vec<&str> = names.collect();
        let binding = match Binding::new(&names, &self.naming, &self.guesses, out) {
            Ok(binding) => Arc::new(binding),
            Err(error) => {
                out.fail(error);
                return None;
            }
        };
        if self.bindings.len() >= MAX_CACHED_BINDINGS {
            self.bindings.clear();
        }
        self.bindings.insert(self.key.clone(), binding.clone());
        Some(binding)
    }

    /// Fills `out.event` from a record, as [`Binding::fill`] does.
    pub fn fill<'a>(&mut self, record: &[(&str, &'a str)], out: &mut Emitter<'a, '_>) -> bool {
        let Some(binding) = self.binding(record.iter().map(|(name, _)| *name), out) else {
            return false;
        };
        let value = |field: usize| {
            let (_name, value) = record[field];
            value
        };
        binding.fill(value, out)
    }

    /// Passes on the event of a record.
    pub fn emit<'a>(&mut self, record: &[(&str, &'a str)], out: &mut Emitter<'a, '_>) {
        if self.fill(record, out) {
            out.emit();
        }
    }
}
