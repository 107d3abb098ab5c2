//! The lives of an agent: the stretches of its log from one start to the next. They give the samples of
//! [`Measure::Restarts`].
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
/// A program may log this many lines as it shuts down after an error.
const LINES_OF_SHUTDOWN: u32 = 5;
/// One round of a loop seldom has this many lines.
const LINES_IN_LONG_LIFE: u32 = 100;

/// An agent's lines from one start to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Life {
    /// Its first line.
    pub first: Row,
    /// Its last line.
    pub last: Row,
    /// How many lines it has.
    pub lines: u32,
    /// The error with which it ends, if only a few lines follow that.
    pub fatal_error: Option<Row>,
}

impl Life {
    fn starting_at(row: Row) -> Self {
        Self {
            first: row,
            last: row,
            lines: 0,
            fatal_error: None,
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
}

/// The lines of one agent in one file, so far.
struct Log {
    /// The kinds of its first lines.
    opening: Vec<u32>,
    /// Its last lines, the latest last: as many as an opening has, and the one before them.
    latest: [Row; OPENING_LINES + 1],
    lines: u32,
    /// How many lines it had when the opening was last complete.
    lines_at_opening: u32,
    /// How often its first line came, the very first time included.
    first_line_count: u32,
    /// Its last error, and how many lines it had then.
    last_error: Option<(Row, u32)>,
    earlier_lives: Vec<Life>,
    life: Life,
}

impl Log {
    fn starting_at(row: Row) -> Self {
        Self {
            opening: Vec::new(),
            latest: [row; OPENING_LINES + 1],
            lines: 0,
            lines_at_opening: 0,
            first_line_count: 0,
            last_error: None,
            earlier_lives: Vec::new(),
            life: Life::starting_at(row),
        }
    }

    fn add(&mut self, frame: &Frame, row: Row) {
        if self.opening.len() < OPENING_LINES {
            self.opening.push(frame.kind(row));
        }
        if frame.kind(row) == self.opening[0] {
            self.first_line_count += 1;
        }
        self.lines += 1;
        self.life.lines += 1;
        self.life.last = row;
        let error_before_opening = self.error_within(LINES_OF_SHUTDOWN + OPENING_LINES as u32);
        if frame.level(row) >= Some(Level::Error) {
            self.last_error = Some((row, self.lines));
        }
        self.life.fatal_error = self.error_within(LINES_OF_SHUTDOWN);
        self.latest.rotate_left(1);
        self.latest[OPENING_LINES] = row;

        let [before, last_lines @ ..] = self.latest;
        let is_past_opening = self.life.lines as usize >= 2 * OPENING_LINES;
        if !is_past_opening || last_lines.map(|line| frame.kind(line))[..] != self.opening {
            return;
        }
        let since_opening = self.lines - self.lines_at_opening;
        self.lines_at_opening = self.lines;
        let fatal_error = error_before_opening.filter(|error| *error <= before);
        if fatal_error.is_some() || since_opening >= LINES_IN_LONG_LIFE {
            self.earlier_lives.push(Life {
                first: self.life.first,
                last: before,
                lines: self.life.lines - OPENING_LINES as u32,
                fatal_error,
            });
            self.last_error = None;
            self.life = Life {
                first: last_lines[0],
                last: row,
                lines: OPENING_LINES as u32,
                fatal_error: None,
            };
        }
    }

    /// Its last error, if no more than some lines have followed that.
    fn error_within(&self, lines: u32) -> Option<Row> {
        let (row, lines_then) = self.last_error?;
        (self.lines - lines_then <= lines).then_some(row)
    }

    /// Its lives. If its first line came more often than it started, that line is part of its ordinary
    /// work, and shows no restart.
    fn lives(&self) -> Vec<Life> {
        let mut lives = self.earlier_lives.clone();
        lives.push(self.life);
        if self.has_ordinary_first_line() {
            return Vec::from_iter(lives.into_iter().reduce(Life::followed_by));
        }
        lives
    }

    fn has_ordinary_first_line(&self) -> bool {
        self.first_line_count as usize > self.earlier_lives.len() + 1
    }

    /// Whether both logs start with an agent's start. Only their first lines are compared, since a file
    /// without a wrapper's times joins the lines of a banner to the one before.
    fn opens_like(&self, earlier: &Self) -> bool {
        earlier.opening[0] == self.opening[0]
            && !self.has_ordinary_first_line()
            && !earlier.has_ordinary_first_line()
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
        let mut logs: HashMap<Source, Log> = HashMap::new();
        for row in 0..self.row_count() {
            // What an agent logs for a request is no part of its start.
            let is_own_line = self.form(row) == Form::Line && self.request(row).is_none();
            if is_own_line && is_run_wanted(self.run(row)) {
                let source = Source {
                    actor: Actor::of(self, row),
                    file: self.file(row),
                };
                let log = logs.entry(source).or_insert_with(|| Log::starting_at(row));
                log.add(self, row);
            }
        }
        let mut logs: Vec<(Source, Log)> = logs.into_iter().collect();
        logs.sort_unstable_by_key(|(source, _)| *source);
        logs.chunk_by(|(a, _), (b, _)| a.actor == b.actor)
            .map(lives_across_files)
            .collect()
    }
}

fn lives_across_files(logs: &[(Source, Log)]) -> Vec<Life> {
    let (_, first_log) = &logs[0];
    let mut lives = first_log.lives();
    for (_, log) in &logs[1..] {
        let mut of_file = log.lives();
        if !log.opens_like(first_log)
            && let Some(unfinished) = lives.pop()
        {
            of_file[0] = unfinished.followed_by(of_file[0]);
        }
        lives.extend(of_file);
    }
    lives
}

/// A role within one run.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RoleInRun {
    run: u32,
    role: u32,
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
            .entry(RoleInRun {
                run: frame.run(row),
                role,
            })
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
