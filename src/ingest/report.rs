//! What reading found out about a file: what it was taken to be, and what could not be read.
//! Each chunk gives a report of its own, and those of one file are added up.

use crate::trace::Tag;

/// What is said of a file whose compressed data or archive stops before its end.
pub(super) const CUT_SHORT: &str = "it is cut short, and an unknown part of it is missing";

/// A line that has something wrong with it. Flaws are ordered by their line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Flaw {
    /// The line's number.
    pub line: u64,
    /// What is wrong with it.
    pub reason: String,
}

/// Lines that have something wrong with them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FlawedLines {
    /// How many there are, among those examined.
    pub count: u64,
    /// The first one.
    pub first: Option<Flaw>,
}

impl FlawedLines {
    /// Counts one more line.
    pub(super) fn note(&mut self, line: u64, reason: impl ToString) {
        self.count += 1;
        let is_first = match &self.first {
            Some(first) => line < first.line,
            None => true,
        };
        if is_first {
            let reason = reason.to_string();
            self.first = Some(Flaw { line, reason });
        }
    }

    fn add(&mut self, other: Self) {
        self.count += other.count;
        self.first = earlier(self.first.take(), other.first);
    }

    fn keep_larger(&mut self, other: Self) {
        if other.count > self.count {
            *self = other;
        }
    }
}

/// A field that became a tag of another name.
#[derive(Clone, Debug, PartialEq)]
pub struct RenamedField {
    /// The field's name in the file.
    pub name: String,
    /// The tag that it became.
    pub tag: Tag,
}

/// What reading found out about one file.
#[derive(Clone, Debug, Default)]
pub struct FileReport {
    /// Its format, with its compression and encoding.
    pub format: String,
    /// The programs whose fields it has.
    pub producers: Vec<String>,
    /// The fields that became a tag of another name.
    pub renamed: Vec<RenamedField>,
    /// Why the file was not read, if it was not.
    pub passed_over: Option<String>,
    /// The agent that the file's name gives, if the file is an empty log.
    pub agent: Option<String>,
    /// What had to be assumed about it or left out of it, and which flag says otherwise.
    pub remarks: Vec<String>,
    /// Its lines that are no events.
    pub skipped: FlawedLines,
    /// Its events whose time cannot be read, and which took their neighbour's.
    pub bad_times: FlawedLines,
    /// Its first line with bytes that are not UTF-8.
    pub not_utf8: Option<u64>,
    /// How many of its events lack the tag of `--run-by`.
    pub events_without_run: u64,
    /// How many of its events are saved copies of events of other inputs, and were left out.
    pub copies: u64,
}

impl FileReport {
    /// Adds a remark, unless it has been made.
    pub(super) fn remark(&mut self, remark: &str) {
        if !self.remarks.iter().any(|known| known == remark) {
            self.remarks.push(remark.to_owned());
        }
    }

    /// Adds what another part of the same file showed.
    pub(super) fn add(&mut self, part: FileReport) {
        self.skipped.add(part.skipped);
        self.bad_times.add(part.bad_times);
        self.not_utf8 = earlier(self.not_utf8, part.not_utf8);
        self.events_without_run += part.events_without_run;
        self.copies += part.copies;
        add_new(&mut self.producers, part.producers);
        add_new(&mut self.renamed, part.renamed);
        add_new(&mut self.remarks, part.remarks);
    }

    /// Takes the report of a later pass over the file. A pass may skip records, so of each count
    /// the larger is kept, and so are the earlier remarks.
    pub(super) fn update(&mut self, pass: FileReport) {
        let previous = std::mem::replace(self, pass);
        self.events_without_run = self.events_without_run.max(previous.events_without_run);
        self.copies = self.copies.max(previous.copies);
        self.skipped.keep_larger(previous.skipped);
        self.bad_times.keep_larger(previous.bad_times);
        add_new(&mut self.remarks, previous.remarks);
    }
}

/// The earlier of two places in a file, either of which may be missing.
fn earlier<T: Ord>(one: Option<T>, other: Option<T>) -> Option<T> {
    match (one, other) {
        (Some(one), Some(other)) => Some(one.min(other)),
        (one, other) => one.or(other),
    }
}

/// Appends those items that a list does not have yet.
pub(super) fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_add_up_and_the_first_flaw_stays() {
        let mut report = FileReport::default();
        report.skipped.note(9, "late");
        let mut part = FileReport::default();
        part.skipped.note(5, "middle");
        part.skipped.note(2, "early");
        part.not_utf8 = Some(4);
        report.add(part);
        assert_eq!(report.skipped.count, 3);
        let earliest = Flaw {
            line: 2,
            reason: "early".into(),
        };
        assert_eq!(report.skipped.first, Some(earliest));
        assert_eq!(report.not_utf8, Some(4));
    }
}
