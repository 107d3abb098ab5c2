//! The samples of [`Measure::Restarts`]: one for each role in each run.
//!
//! A program that restarts logs its opening lines again, but so does a program that goes round a loop.
//! So a repeated opening is a restart only if it starts a new file, follows an error, or comes after many lines.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::links::Actor;
use super::{Form, Frame, Measure, Row, Sample};
use crate::trace::Level;

/// This many lines are an agent's opening.
const OPENING_LINES: usize = 3;
/// One round of a loop seldom has this many lines.
const LINES_IN_LONG_LIFE: u32 = 100;

/// The lines of one agent in one run, so far.
#[derive(Default)]
struct Log {
    lines: u32,
    /// The kinds of its first lines.
    opening: [u32; OPENING_LINES],
    /// Its last lines, the latest last: as many as an opening has, and the one before them.
    latest: [Row; OPENING_LINES + 1],
    /// How many lines it had when the opening was last complete.
    lines_at_opening: u32,
    /// How often the opening came again after a break.
    restarts: u32,
    /// How often its first line came, the very first time included.
    first_line_count: u32,
    /// The first line after the last restart, or else the very first.
    evidence: Row,
}

impl Log {
    fn add(&mut self, frame: &Frame, row: Row) {
        if self.lines == 0 {
            self.evidence = row;
        }
        if let Some(kind) = self.opening.get_mut(self.lines as usize) {
            *kind = frame.kind(row);
        }
        if frame.kind(row) == self.opening[0] {
            self.first_line_count += 1;
        }
        self.lines += 1;
        self.latest.rotate_left(1);
        self.latest[OPENING_LINES] = row;

        let [before, last_lines @ ..] = self.latest;
        let is_past_opening = self.lines as usize >= 2 * OPENING_LINES;
        if !is_past_opening || last_lines.map(|line| frame.kind(line)) != self.opening {
            return;
        }
        let life = self.lines - self.lines_at_opening;
        self.lines_at_opening = self.lines;
        let first_line = last_lines[0];
        let follows_error = frame.level(before) >= Some(Level::Error);
        if frame.starts_file(first_line) || follows_error || life >= LINES_IN_LONG_LIFE {
            self.restarts += 1;
            self.evidence = first_line;
        }
    }

    /// How often the agent restarted. If its first line came more often than it started, that line is
    /// part of its ordinary work, and shows no restart.
    fn restarts(&self) -> u32 {
        let lives = self.restarts + 1;
        let is_first_line_ordinary = self.first_line_count > lives;
        if is_first_line_ordinary {
            0
        } else {
            self.restarts
        }
    }
}

/// A role within one run.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RoleInRun {
    run: u32,
    role: u32,
}

/// Only the runs that are true in `is_run_drawn` are measured.
pub(super) fn samples(frame: &Frame, is_run_drawn: &[bool]) -> Vec<Sample> {
    let mut logs: HashMap<Actor, Log> = HashMap::new();
    for row in 0..frame.row_count() {
        if !is_run_drawn[frame.run(row) as usize] {
            continue;
        }
        // What an agent logs for a request is no part of its start.
        if frame.form(row) == Form::Line && frame.request(row).is_none() {
            let actor = Actor {
                run: frame.run(row),
                agent: frame.agent(row),
            };
            let log = logs.entry(actor).or_default();
            log.add(frame, row);
        }
    }
    // In order, so that the evidence does not depend on hashes. An agent that restarted comes last.
    let mut logs: Vec<Log> = logs.into_values().collect();
    logs.sort_unstable_by_key(|log| (log.restarts(), log.evidence));

    let mut by_run_and_role: BTreeMap<RoleInRun, Sample> = BTreeMap::new();
    for log in logs {
        let row = log.evidence;
        let role = frame.role(row);
        let no_restarts = Sample {
            measure: Measure::Restarts { role },
            row,
            value: 0.0,
        };
        let sample = by_run_and_role
            .entry(RoleInRun {
                run: frame.run(row),
                role,
            })
            .or_insert(no_restarts);
        sample.value += f64::from(log.restarts());
        sample.row = row;
    }
    by_run_and_role.into_values().collect()
}

#[cfg(test)]
mod tests {
    use crate::frame::sample::frame;

    #[derive(Debug, PartialEq)]
    struct Restarts {
        count: f64,
        evidence_row: u32,
    }

    fn restarts(actions: &str) -> Restarts {
        let mut lines = String::new();
        for action in actions.split(' ') {
            let level = if action == "crash" { "ERROR" } else { "INFO" };
            lines += &format!("1 oven {action} level={level}\n");
        }
        let is_run_drawn = [true];
        let sample = super::samples(&frame(&lines), &is_run_drawn)[0];
        Restarts {
            count: sample.value,
            evidence_row: sample.row,
        }
    }

    #[test]
    fn an_opening_after_an_error_is_a_restart() {
        assert_eq!(
            restarts("boot load listen bake crash boot load listen bake"),
            Restarts {
                count: 1.0,
                evidence_row: 5
            }
        );
    }

    #[test]
    fn an_opening_after_a_long_life_is_a_restart() {
        let life = format!("boot load listen{}", " bake".repeat(100));
        assert_eq!(
            restarts(&format!("{life} {life}")),
            Restarts {
                count: 1.0,
                evidence_row: 103
            }
        );
    }

    #[test]
    fn a_loop_is_no_restart_even_if_a_round_fails() {
        let found = restarts("poll fetch bake poll fetch bake crash poll fetch bake");
        assert_eq!(found.count, 0.0);
    }
}
