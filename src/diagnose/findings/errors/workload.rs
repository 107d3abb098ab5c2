//! The work that a role did, which gave it its chances to have an error.

use hashbrown::HashMap;

use crate::diagnose::findings::occasions::{Places, UsualOccasions};
use crate::diagnose::scope::{Part, Scope};
use crate::diagnose::thresholds::FEW;
use crate::frame::{Actor, Form, Frame, RoleInRun, Row};
use crate::trace::time::SECOND;

/// One value for each way to count work. A request is one occasion either way. Outside requests, the
/// errors of one second are one burst, and more traffic brings more errors, so both ways must agree.
#[derive(Clone, Copy, Default)]
pub struct TwoCounts<T> {
    pub by_seconds: T,
    pub by_lines: T,
}

/// A role's occasions in one run, so far.
#[derive(Default)]
struct Work {
    seconds: Places,
    last_second: Option<i64>,
    place_of_second: u32,
    /// How many of its lines were in a second that had already had one.
    further_lines: u32,
}

impl Work {
    fn place(&mut self, frame: &Frame, row: Row) -> TwoCounts<u32> {
        let second = frame.time(row).map(|time| time.div_euclid(SECOND));
        let by_seconds = if frame.request(row).is_some() {
            self.seconds.place(frame.request(row))
        } else if second.is_some() && second == self.last_second {
            self.further_lines += 1;
            self.place_of_second
        } else {
            self.last_second = second;
            self.place_of_second = self.seconds.place(None);
            self.place_of_second
        };
        TwoCounts {
            by_seconds,
            by_lines: by_seconds + self.further_lines,
        }
    }

    fn count(&self) -> TwoCounts<u32> {
        TwoCounts {
            by_seconds: self.seconds.count,
            by_lines: self.seconds.count + self.further_lines,
        }
    }
}

/// The occasions of the roles that have errors.
pub struct Workload {
    /// For each error, the place of its occasion.
    pub places: Vec<TwoCounts<u32>>,
    pub counts: HashMap<RoleInRun, TwoCounts<u32>>,
    /// By role, its occasions in the reference.
    pub usual: HashMap<u32, TwoCounts<UsualOccasions>>,
    pub last_rows: HashMap<Actor, Row>,
}

impl Workload {
    /// `errors` are in order.
    pub fn of(scope: &Scope, errors: &[Row], rows_by_kind: &[Vec<Row>]) -> Self {
        let frame = &scope.frame;
        let mut has_errors = vec![false; frame.roles().count()];
        for &row in errors {
            has_errors[frame.role(row) as usize] = true;
        }
        let mut works: HashMap<RoleInRun, Work> = HashMap::new();
        let mut places = Vec::with_capacity(errors.len());
        let mut last_rows = HashMap::new();
        for row in 0..frame.row_count() {
            let is_error = errors.get(places.len()) == Some(&row);
            let role = frame.role(row);
            if !has_errors[role as usize] || (!is_error && frame.form(row) == Form::Metric) {
                continue;
            }
            last_rows.insert(Actor::of(frame, row), row);
            let is_work = rows_by_kind[frame.kind(row) as usize].len() >= FEW;
            if is_error || is_work || scope.part(row) == Part::Reference {
                let run = frame.run(row);
                let work = works.entry(RoleInRun { run, role }).or_default();
                let place = work.place(frame, row);
                if is_error {
                    places.push(place);
                }
            }
        }
        let mut counts = HashMap::new();
        let mut usual: HashMap<u32, TwoCounts<UsualOccasions>> = HashMap::new();
        for (key, work) in works {
            let count = work.count();
            counts.insert(key, count);
            if scope.run(key.run).part == Part::Reference {
                let of_role = usual.entry(key.role).or_default();
                of_role.by_seconds.add_run(count.by_seconds);
                of_role.by_lines.add_run(count.by_lines);
            }
        }
        Self {
            places,
            counts,
            usual,
            last_rows,
        }
    }
}
