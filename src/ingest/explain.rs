//! Hints for a user whose selectors matched nothing. They come from the events at the start of each
//! file, so they cost little even for a large trace.

use super::request::Request;
use super::trace::Trace;
use crate::query::hint::Examples;
use crate::query::{Filter, Selector};

impl Trace {
    /// Why no event passed the filter, judged from the start of each file.
    pub fn explain_no_match(&self) -> Vec<String> {
        let filter = &self.options.filter;
        let request = Request::everything()
            .with_unstored_tags(filter.tags())
            .unfiltered();
        match self.examples(request) {
            Some(examples) => examples.explain(filter, &self.tag_names()),
            None => Vec::new(),
        }
    }

    /// Why none of some selectors matched, judged from the start of each file.
    pub fn explain_unmatched(&self, selectors: &[Selector]) -> Vec<String> {
        let filter = Filter {
            keep: selectors.to_vec(),
            ..Filter::default()
        };
        let request = Request::everything().with_unstored_tags(filter.tags());
        match self.examples(request) {
            Some(examples) => examples.explain_selectors(selectors, &self.tag_names()),
            None => Vec::new(),
        }
    }

    /// A hint is optional, so a failure to read is not reported here.
    fn examples(&self, request: Request) -> Option<Examples> {
        self.fold(&request.sampled(), Examples::add, Examples::merge)
            .ok()
    }
}
