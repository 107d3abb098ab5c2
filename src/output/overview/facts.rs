//! The main facts about a trace, in words.

use super::contents::Overview;
use crate::query::Counts;
use crate::trace::text::{counted, listed, shorten};
use crate::trace::time::{Period, Zone, format_duration};

// The most names that each fact lists. Each limit is about what fits on a line or two.
const MAX_RUNS: usize = 4;
const MAX_AGENTS: usize = 8;
const MAX_ACTIONS: usize = 6;
const MAX_LEVELS: usize = 10;
const MAX_TAGS: usize = 24;
const MAX_PERIODS: usize = 6;
const MAX_FILES_PER_PERIOD: usize = 3;

/// An action may be the template of a long message, so names are cut to this width.
const NAME_WIDTH: usize = 48;

impl Overview {
    /// The main facts for people, as pairs of a name and a text. Facts with no text are left out.
    pub fn facts(&self, zone: Zone) -> Vec<(&'static str, String)> {
        let summary = &self.summary;
        let files = counted(summary.inputs.len(), "file");
        let tags = self.tag_counts().into_iter().map(|(name, _)| name);
        let mut facts = vec![
            ("events", format!("{} in {files}", self.event_count())),
            ("span", self.time_span(zone)),
            ("runs", total_and_commonest(&summary.runs, MAX_RUNS)),
            ("agents", total_and_commonest(&summary.agents, MAX_AGENTS)),
            ("actions", total_and_commonest(&summary.kinds, MAX_ACTIONS)),
            ("levels", commonest(&summary.levels.sorted(), MAX_LEVELS)),
            ("tags", listed(tags, MAX_TAGS)),
            ("errors", summary.errors.to_string()),
            ("skipped", counted(self.skipped_lines(), "line")),
            ("apart", self.files_apart_in_time(zone)),
        ];
        facts.retain(|(_, text)| !text.is_empty());
        facts
    }

    fn time_span(&self, zone: Zone) -> String {
        let Some(times) = self.summary.extent().times else {
            return String::new();
        };
        let duration = format_duration(times.length());
        format!("{} ({duration})", format_period(times, zone))
    }

    /// Files of one run whose times do not overlap are the usual sign of a wrong zone or clock.
    fn files_apart_in_time(&self, zone: Zone) -> String {
        let eras = self.summary.eras();
        if eras.len() < 2 || self.has_several_runs() {
            return String::new();
        }
        let mut text = String::from(
            "the times of these files do not overlap; if they should, see --zone and --shift",
        );
        for era in eras.into_iter().take(MAX_PERIODS) {
            let names = era.inputs.iter().map(|input| &self.files[*input].name);
            let names = listed(names, MAX_FILES_PER_PERIOD);
            text.push_str(&format!("\n{}: {names}", format_period(era.times, zone)));
        }
        text
    }
}

fn format_period(period: Period, zone: Zone) -> String {
    format!(
        "{} to {}",
        zone.format(period.first),
        zone.format(period.last)
    )
}

/// `3: buyer (20), seller (10) and 1 more`, or nothing if there are none.
fn total_and_commonest(counts: &Counts, most: usize) -> String {
    let groups = counts.sorted();
    if groups.is_empty() {
        return String::new();
    }
    format!("{}: {}", groups.len(), commonest(&groups, most))
}

fn commonest(groups: &[(&[Box<str>], u64)], most: usize) -> String {
    // These counts are by a single field, so each group has one value.
    let names = groups
        .iter()
        .map(|(values, count)| name_and_count(&values[0], *count));
    listed(names, most)
}

fn name_and_count(name: &str, count: u64) -> String {
    if name.is_empty() {
        format!("none ({count})")
    } else {
        format!("{} ({count})", shorten(name, NAME_WIDTH))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commonest_values_are_named_and_the_rest_counted() {
        let mut counts = Counts::default();
        assert_eq!(total_and_commonest(&counts, 2), "");
        counts.add(&["seller"], 1);
        counts.add(&[""], 2);
        counts.add(&["buyer"], 3);
        assert_eq!(
            total_and_commonest(&counts, 2),
            "3: buyer (3), none (2) and 1 more"
        );
    }
}
