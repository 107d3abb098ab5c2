//! The link from an error to one that repeats its words. A database logs `too many clients already`,
//! and its caller an exception with those words in it, though neither names the other.

use crate::Result;
use crate::diagnose::findings::{Evidence, Finding};
use crate::frame::{Frame, Row};

/// The last words of an error say what went wrong. This many of them must be repeated,
const WORDS_REPEATED: usize = 3;
/// and have this many letters, or they are a common phrase.
const LEAST_LETTERS: usize = 14;

/// For each finding of an incident, the message of its first event in lower case, if it is of errors.
pub struct Messages {
    texts: Vec<String>,
    endings: Vec<Option<String>>,
}

impl Messages {
    pub fn of(frame: &Frame, findings: &[Finding]) -> Result<Self> {
        let has_words = |finding: &Finding| {
            matches!(
                finding.evidence,
                Evidence::Error { .. } | Evidence::CrashLoop
            )
        };
        let with_words = findings.iter().filter(|finding| has_words(finding));
        let mut rows: Vec<Row> = with_words.filter_map(Finding::first_row).collect();
        // Reading text is slow, and one role's errors have no other's to quote.
        if rows
            .iter()
            .all(|row| frame.role(*row) == frame.role(rows[0]))
        {
            rows.clear();
        }
        let mut sightings = frame.sightings(&rows)?.into_iter();
        let mut texts = Vec::new();
        let mut endings = Vec::new();
        for finding in findings {
            let sighting = if has_words(finding) {
                sightings.next()
            } else {
                None
            };
            let text = sighting.unwrap_or_default().message.to_lowercase();
            // An agent that says that a call failed has the words from elsewhere itself.
            let is_origin = finding.callee().is_none() && finding.surprise() > 0.0;
            endings.push(ending_of(&text).filter(|_| is_origin));
            texts.push(text);
        }
        Ok(Self { texts, endings })
    }

    /// Whether one finding's message wraps another's.
    pub fn quotes(&self, outer: usize, inner: usize) -> bool {
        let Some(ending) = &self.endings[inner] else {
            return false;
        };
        let text = &self.texts[outer];
        text.len() > self.texts[inner].len() + ending.len() && text.contains(ending)
    }
}

/// The last words of a message of one line, if they are plain words.
fn ending_of(message: &str) -> Option<String> {
    let words: Vec<&str> = message.trim_end_matches('.').split(' ').collect();
    let last_words = &words[words.len().checked_sub(WORDS_REPEATED)?..];
    let is_plain = |word: &&str| word.chars().all(char::is_alphabetic);
    let ending = last_words.join(" ");
    let is_telling =
        !message.contains('\n') && last_words.iter().all(is_plain) && ending.len() >= LEAST_LETTERS;
    is_telling.then_some(ending)
}
