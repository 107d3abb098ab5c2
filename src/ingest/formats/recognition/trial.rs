//! Lets a format read the first lines of a sample, and measures how much of them it explains.

use bumpalo::Bump;

use crate::ingest::emitter::Emitter;
use crate::ingest::formats::{Fit, Sample, lines};
use crate::ingest::request::Plan;
use crate::trace::time::Clock;
use crate::trace::{Event, Tag};

/// What a format made of the first lines of a sample.
#[derive(Default)]
pub(super) struct Trial {
    lines: usize,
    /// The lines that the format skipped, or kept only as loose ones.
    unexplained_lines: usize,
    events: usize,
    events_with_time: usize,
    events_with_level: usize,
}

impl Trial {
    /// Reads about `line_count` lines with a copy of the format.
    pub fn run(fit: &Fit, sample: &Sample, line_count: usize) -> Self {
        let text = whole_records(fit, sample, line_count);
        let mut trial = Self::default();
        let mut sink = |event: &Event| {
            trial.count(event);
            Ok(())
        };
        let options = sample.options();
        let plan = Plan::probe(sample.trace, vec![Tag::LEVEL]);
        let arena = Bump::new();
        let mut clock = Clock::new(options.zone, options.time_format.clone());
        let mut out = Emitter::new(&plan, sample.input_index, &arena, &mut clock, &mut sink);

        let mut format = fit.format.fork();
        format.read(text, &mut out);
        format.finish(&mut out);

        let unexplained = out.report.skipped.count + out.unmatched_lines;
        trial.unexplained_lines = unexplained as usize + fit.title_lines;
        trial.lines = lines::count_non_blank(text) + fit.title_lines;
        if fit.start > 0 {
            // The line just above the first record is a header or the opening of an envelope.
            trial.lines += 1;
        }
        trial
    }

    fn count(&mut self, event: &Event) {
        self.events += 1;
        if event.time.is_some() {
            self.events_with_time += 1;
        }
        if event.level().is_some() {
            self.events_with_level += 1;
        }
    }

    /// Whether every line is part of a record with a time.
    pub fn is_complete(&self) -> bool {
        self.events > 0 && self.unexplained_lines == 0 && self.events_with_time == self.events
    }

    /// The mean points of a line. An explained line gets `points_per_line`, and one more point each
    /// for a time and for a level.
    pub fn score(&self, points_per_line: f64) -> f64 {
        let explained_lines = self.lines.saturating_sub(self.unexplained_lines);
        let explained_share = explained_lines as f64 / self.lines.max(1) as f64;
        let times_and_levels = self.events_with_time + self.events_with_level;
        let extra_points = times_and_levels as f64 / self.events.max(1) as f64;
        explained_share * (points_per_line + extra_points)
    }
}

/// The whole records in about the first `line_count` lines of a sample. If no record ends there,
/// the whole records of the entire sample.
fn whole_records<'a>(fit: &Fit, sample: &Sample<'a>, line_count: usize) -> &'a str {
    let body = &sample.text[fit.start..];
    if let Some(line_break) = memchr::memchr_iter(b'\n', body.as_bytes()).nth(line_count) {
        let length = fit.format.chunk_end(&body.as_bytes()[..=line_break]);
        if length > 0 {
            return &body[..length];
        }
    }
    if sample.is_whole {
        return body;
    }
    match fit.format.chunk_end(body.as_bytes()) {
        // A live log has given one record so far, which may go on.
        0 => lines::whole(body),
        length => &body[..length],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_score_grows_with_explained_lines_times_and_levels() {
        let trial = Trial {
            lines: 4,
            unexplained_lines: 1,
            events: 2,
            events_with_time: 2,
            events_with_level: 1,
        };
        let points_per_line = 2.5;
        let explained_share = 0.75;
        let share_with_time = 1.0;
        let share_with_level = 0.5;
        assert_eq!(
            trial.score(points_per_line),
            explained_share * (points_per_line + share_with_time + share_with_level)
        );
        assert!(!trial.is_complete());
    }
}
