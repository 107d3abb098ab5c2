//! Whether a command may write its result over a file. An input must never be lost, but a result
//! that an earlier command saved into the trace's folder may be replaced.

use std::path::Path;

use super::first_look::{self, Opened};
use super::formats::recognition::Unread;
use super::inputs::Access;
use super::request::Request;
use super::trace::Trace;

impl Trace {
    /// Whether replacing a file would take anything from the trace. It would not if the file only lies
    /// in one of the trace's folders, and is an earlier result: a report, a chart, or a copy of other inputs.
    pub fn needs_file(&self, path: &Path) -> bool {
        let Ok(metadata) = std::fs::metadata(path) else {
            return false;
        };
        for (index, input) in self.inputs.iter().enumerate() {
            if !input.is_from(&metadata) {
                continue;
            }
            if input.is_named || input.is_in_archive() || !self.is_earlier_result(index) {
                return true;
            }
        }
        false
    }

    fn is_earlier_result(&self, index: usize) -> bool {
        match first_look::open(self, index, Access::Peek) {
            Ok(Opened::PassedOver(_))
            | Ok(Opened::Unread(Unread::Binary | Unread::Unknown | Unread::Empty)) => {
                !self.inputs[index].is_log
            }
            Ok(Opened::Text(_) | Opened::Parquet(_)) => self.has_only_copies(index),
            Ok(Opened::Unread(_)) | Err(_) => false,
        }
    }

    /// Whether an input has events, all of which are saved copies of events of other inputs.
    fn has_only_copies(&self, index: usize) -> bool {
        let request = Request::default().unfiltered().side_pass_over_input(index);
        let own_events = self.count_events(&request);
        if own_events != Some(0) {
            return false;
        }
        let copies = self.count_events(&request.with_copies());
        copies.is_some_and(|copies| copies > 0)
    }

    /// Gives `None` if the events cannot be read.
    fn count_events(&self, request: &Request) -> Option<u64> {
        self.fold(request, |count: &mut u64, _| *count += 1, |a, b| a + b)
            .ok()
    }
}
