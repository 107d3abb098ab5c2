//! The lives of an agent: the stretches of its log from one start to the next. They give the samples of
//! [`Measure::Restarts`].
//!
//! A program that restarts logs its opening lines again, but so does a program that goes round a loop.
//! So a repeated opening is a restart only if it starts a new file, follows an error, or comes after many lines.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::links::Actor;
use super::{Form, Frame, Measure, RoleInRun, Row, Sample};
use crate::trace::Level;

/// This many lines are an agent's opening.
const OPENING_LINES: usize = 3;
/// A program may log this many lines as it shuts down after an error.
const LINES_OF_SHUTDOWN: usize = 5;
/// One round of a loop seldom has this many lines.
const LINES_IN_LONG_LIFE: usize = 100;

/// An agent's lines from one start to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Life {
    /// Its first line.
    pub first: Row,
    /// Its last line.
    pub last: Row,
    /// How many lines it has.
    pub lines: usize,
    /// The error with which it ends, if only a few lines follow that.
    pub fatal_error: Option<Row>,
}

impl Life {
    /// `lines` are not empty.
    fn of(frame: &Frame, lines: &[Row]) -> Self {
        let mut last_lines = lines.iter().rev().take(LINES_OF_SHUTDOWN + 1).copied();
        Self {
            first: lines[0],
            last: lines[lines.len() - 1],
            lines: lines.len(),
            fatal_error: last_lines.find(|line| frame.level(*line) >= Some(Level::Error)),
        }
    }

    fn followed_by(self, rest: Self) -> Self {
        Self {
            first: self.first,
            last: rest.last,
            lines: self.lines + rest.lines,
            fatal_error: rest.fatal_error,
        }
    }

    /// Whether it may have ended, and is not one round of a loop that tries something again.
    fn may_be_over(&self, frame: &Frame) -> bool {
        let has_crashed = match self.fatal_error {
            Some(error) => self.lines > OPENING_LINES || frame.level(error) == Some(Level::Fatal),
            None => false,
        };
        has_crashed || self.lines >= LINES_IN_LONG_LIFE
    }
}

/// The lines of one agent in one file.
struct Log {
    lives: Vec<Life>,
    /// The kind of its first line, unless that line is part of its ordinary work.
    opening: Option<u32>,
}

impl Log {
    fn of(frame: &Frame, lines: &[Row]) -> Self {
        let opening = frame.kind(lines[0]);
        let rounds = lines.chunk_by(|_, next| frame.kind(*next) != opening);
        let mut lives: Vec<Life> = Vec::new();
        for round in rounds {
            let mut pairs = round.iter().zip(lines).take(OPENING_LINES);
            let opens_alike = pairs.all(|(line, first)| frame.kind(*line) == frame.kind(*first));
            if !opens_alike || lives.last().is_some_and(|life| !life.may_be_over(frame)) {
                return Self {
                    lives: vec![Life::of(frame, lines)],
                    opening: None,
                };
            }
            lives.push(Life::of(frame, round));
        }
        Self {
            lives,
            opening: Some(opening),
        }
    }
}

/// One agent's part of one file.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Source {
    actor: Actor,
    file: u32,
}

impl Frame {
    /// The lives of each agent that has lines outside requests, in each run that is wanted. An agent's
    /// lives are in the order of its files, since an earlier life's file may be on another clock.
    pub fn lives(&self, is_run_wanted: impl Fn(u32) -> bool) -> Vec<Vec<Life>> {
        let mut logs: HashMap<Source, Vec<Row>> = HashMap::new();
        for row in 0..self.row_count() {
            // What an agent logs for a request is no part of its start.
            let is_own_line = self.form(row) == Form::Line && self.request(row).is_none();
            if is_own_line && is_run_wanted(self.run(row)) {
                let source = Source {
                    actor: Actor::of(self, row),
                    file: self.file(row),
                };
                logs.entry(source).or_default().push(row);
            }
        }
        let mut logs: Vec<(Source, Log)> = logs
            .into_iter()
            .map(|(source, lines)| (source, Log::of(self, &lines)))
            .collect();
        logs.sort_unstable_by_key(|(source, _)| *source);
        logs.chunk_by(|(a, _), (b, _)| a.actor == b.actor)
            .map(lives_across_files)
            .collect()
    }
}

/// A file starts a life if it opens as the first does. Only their first lines are compared, since a file
/// without a wrapper's times joins the lines of a banner to the one before.
fn lives_across_files(logs: &[(Source, Log)]) -> Vec<Life> {
    let (_, first_log) = &logs[0];
    let mut lives = first_log.lives.clone();
    for (_, log) in &logs[1..] {
        let mut of_file = log.lives.clone();
        let starts_life = log.opening.is_some() && log.opening == first_log.opening;
        if !starts_life && let Some(unfinished) = lives.pop() {
            of_file[0] = unfinished.followed_by(of_file[0]);
        }
        lives.extend(of_file);
    }
    lives
}

/// One sample for each role in each run that is true in `is_run_drawn`.
pub(super) fn samples(frame: &Frame, is_run_drawn: &[bool]) -> Vec<Sample> {
    let mut agents = frame.lives(|run| is_run_drawn[run as usize]);
    // An agent that restarted comes last, so that it is the evidence.
    agents.sort_by_key(Vec::len);

    let mut by_run_and_role: BTreeMap<RoleInRun, Sample> = BTreeMap::new();
    for lives in agents {
        let restarts = lives.len() - 1;
        let row = lives[restarts].first;
        let role = frame.role(row);
        let no_restarts = Sample {
            measure: Measure::Restarts { role },
            row,
            value: 0.0,
        };
        let sample = by_run_and_role
            .entry(RoleInRun::of(frame, row))
            .or_insert(no_restarts);
        sample.value += restarts as f64;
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
