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

/// Whose chances are counted: those of a role's errors in requests, or of its others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Chances {
    pub role: u32,
    pub is_in_requests: bool,
}

/// A role's occasions in one run, so far.
#[derive(Default)]
struct Work {
    requests: Places,
    lines: u32,
    /// In how many seconds it has logged.
    seconds: u32,
    last_second: Option<i64>,
}

impl Work {
    /// Counts an event, and gives the place of its occasion.
    fn place(&mut self, frame: &Frame, row: Row) -> TwoCounts<u32> {
        let second = frame.time(row).map(|time| time.div_euclid(SECOND));
        self.lines += 1;
        if second.is_none() || second != self.last_second {
            self.seconds += 1;
            self.last_second = second;
        }
        match frame.request(row) {
            Some(request) => TwoCounts::both(self.requests.place(Some(request))),
            None => TwoCounts {
                by_seconds: self.seconds - 1,
                by_lines: self.lines - 1,
            },
        }
    }

    fn count(&self, is_in_requests: bool) -> TwoCounts<u32> {
        if is_in_requests {
            return TwoCounts::both(self.requests.count);
        }
        TwoCounts {
            by_seconds: self.seconds,
            by_lines: self.lines,
        }
    }
}

impl TwoCounts<u32> {
    fn both(count: u32) -> Self {
        Self {
            by_seconds: count,
            by_lines: count,
        }
    }
}

/// The occasions of the roles that have errors.
pub struct Workload {
    /// For each error, the place of its occasion.
    pub places: Vec<TwoCounts<u32>>,
    /// How many occasions each run has.
    pub counts: HashMap<(Chances, u32), TwoCounts<u32>>,
    /// The occasions in the reference.
    pub usual: HashMap<Chances, TwoCounts<UsualOccasions>>,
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
        let mut usual: HashMap<Chances, TwoCounts<UsualOccasions>> = HashMap::new();
        for (RoleInRun { run, role }, work) in works {
            for is_in_requests in [false, true] {
                let chances = Chances {
                    role,
                    is_in_requests,
                };
                let count = work.count(is_in_requests);
                if count.by_lines == 0 {
                    continue;
                }
                counts.insert((chances, run), count);
                if scope.run(run).part == Part::Reference {
                    let in_reference = usual.entry(chances).or_default();
                    in_reference.by_seconds.add_run(count.by_seconds);
                    in_reference.by_lines.add_run(count.by_lines);
                }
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
