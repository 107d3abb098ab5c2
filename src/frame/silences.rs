//! The samples of [`Measure::Silence`]: one for each role and form in each run.

use hashbrown::HashMap;

use super::{Form, Frame, Measure, Row, Sample};
use crate::trace::time::millis;

/// One agent's events of one form in one run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Source {
    run: u32,
    agent: u32,
    form: Form,
}

impl Source {
    fn form_in_run(self) -> FormInRun {
        FormInRun {
            run: self.run,
            form: self.form,
        }
    }
}

/// All agents' events of one form in one run.
#[derive(PartialEq, Eq, Hash)]
struct FormInRun {
    run: u32,
    form: Form,
}

/// The times of the first and the last event of one form in one run.
#[derive(Clone, Copy)]
struct Window {
    start: i64,
    end: i64,
}

/// The longest silence of one source so far.
struct Silence {
    /// In nanoseconds.
    longest: i64,
    /// The event after which the source fell silent. If it was silent from the start, its first event.
    evidence: Row,
    last_row: Row,
    /// When the source was last busy.
    busy_until: i64,
}

impl Silence {
    /// Ends the present silence at a time, and keeps it if it is the longest so far.
    fn end_at(&mut self, time: i64) {
        let nanos = time.saturating_sub(self.busy_until);
        if nanos > self.longest {
            self.longest = nanos;
            self.evidence = self.last_row;
        }
    }
}

/// Only the runs that are true in `is_run_drawn` are measured.
pub(super) fn samples(frame: &Frame, is_run_drawn: &[bool]) -> Vec<Sample> {
    let mut silences: HashMap<Source, Silence> = HashMap::new();
    let mut windows: HashMap<FormInRun, Window> = HashMap::new();
    for row in 0..frame.row_count() {
        let Some(time) = frame.time(row) else {
            continue;
        };
        if !is_run_drawn[frame.run(row) as usize] {
            continue;
        }
        let source = Source {
            run: frame.run(row),
            agent: frame.agent(row),
            form: frame.form(row),
        };
        let window = windows.entry(source.form_in_run()).or_insert(Window {
            start: time,
            end: time,
        });
        window.end = time;
        let silence = silences.entry(source).or_insert(Silence {
            longest: 0,
            evidence: row,
            last_row: row,
            busy_until: window.start,
        });
        silence.end_at(time);
        silence.last_row = row;
        silence.busy_until = silence.busy_until.max(frame.end(row).unwrap_or(time));
    }
    let mut samples = Vec::new();
    for (source, mut silence) in silences {
        silence.end_at(windows[&source.form_in_run()].end);
        samples.push(Sample {
            measure: Measure::Silence {
                role: frame.role_of_agent(source.agent),
                form: source.form,
            },
            row: silence.evidence,
            value: millis(silence.longest),
        });
    }
    longest_of_each_role(frame, samples)
}

/// One silent agent must show, however many others of its role go on.
fn longest_of_each_role(frame: &Frame, mut samples: Vec<Sample>) -> Vec<Sample> {
    let role_in_run = |sample: &Sample| (sample.measure, frame.run(sample.row));
    samples.sort_unstable_by(|a, b| {
        let longest_first = b.value.total_cmp(&a.value);
        role_in_run(a)
            .cmp(&role_in_run(b))
            .then(longest_first)
            .then(a.row.cmp(&b.row))
    });
    samples.dedup_by_key(|sample| role_in_run(sample));
    samples
}

#[cfg(test)]
mod tests {
    use crate::frame::sample::frame;

    #[test]
    fn a_silence_may_start_or_end_with_the_run() {
        let frame = frame("0 oven beat\n 10 oven beat\n 70 shop beat\n 90 shop beat");
        let is_run_drawn = [true];
        let silences: Vec<_> = super::samples(&frame, &is_run_drawn)
            .iter()
            .map(|sample| (sample.row, sample.value))
            .collect();
        let [last_of_oven, first_of_shop] = [1, 2];
        assert_eq!(silences, [(last_of_oven, 80.0), (first_of_shop, 70.0)]);
    }
}
