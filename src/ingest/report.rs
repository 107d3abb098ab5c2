//! What reading found out about a file: what it was taken to be, and what could not be read.

use crate::trace::Tag;

/// Lines that are no events.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Skipped {
    /// How many there are, among those examined.
    pub count: u64,
    /// The first one's number, and what is wrong with it.
    pub first: Option<(u64, String)>,
}

impl Skipped {
    pub(super) fn add(&mut self, other: Skipped) {
        self.count += other.count;
        self.first = self.first.take().into_iter().chain(other.first).min();
    }
}

/// What reading found out about one file.
#[derive(Clone, Debug, Default)]
pub struct FileReport {
    /// Its format, with its compression and encoding.
    pub format: String,
    /// The fields that became a tag of another name.
    pub renamed: Vec<(String, Tag)>,
    /// Why the file was not read, if it was not.
    pub passed_over: Option<String>,
    /// What had to be assumed about its dates.
    pub assumed: Option<String>,
    /// Its lines that are no events.
    pub skipped: Skipped,
    /// Its first line with bytes that are not UTF-8.
    pub not_utf8: Option<u64>,
    /// How many of its events lack the tag of `--run-by`.
    pub runless: u64,
}

impl FileReport {
    /// Adds what another part of the same file showed.
    pub(super) fn add(&mut self, part: FileReport) {
        self.skipped.add(part.skipped);
        self.not_utf8 = self.not_utf8.into_iter().chain(part.not_utf8).min();
        self.runless += part.runless;
        for pair in part.renamed {
            if !self.renamed.contains(&pair) {
                self.renamed.push(pair);
            }
        }
    }

    /// Takes the findings of another pass over the file, where that examined more.
    pub(super) fn update(&mut self, pass: FileReport) {
        let earlier = std::mem::replace(self, pass);
        self.runless = self.runless.max(earlier.runless);
        if earlier.skipped.count > self.skipped.count {
            self.skipped = earlier.skipped;
        }
    }
}
