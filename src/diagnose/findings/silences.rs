//! Findings of agents that are no longer heard: one that logged steadily and then stopped while the
//! others went on, and a role that the reference has and an incident does not.

use hashbrown::{HashMap, HashSet};

use super::{Basis, Departure, Evidence, Finding};
use crate::diagnose::scope::{Part, Scope};
use crate::diagnose::thresholds::{FEW, LIKELY};
use crate::frame::usual::Sides;
use crate::frame::{Form, Row};
use crate::trace::time::{SECOND, millis};

/// An agent with fewer events has shown no rhythm.
const LEAST_EVENTS: u32 = 10;
/// A last silence counts if it is this many times the agent's longest pause, in time and in others' events.
const FACTOR_OVER_PAUSE: f64 = 3.0;
/// An agent must have been at work for this share of the run's events, and not only at its start.
const LEAST_SHARE_AT_WORK: f64 = 0.15;
/// If more than this share of a role's other agents fall silent too, they have only finished their work.
const MOST_SHARE_OF_SILENT_PEERS: f64 = 0.5;
/// With no peer to compare it with, an agent's silence counts for this share.
const SHARE_WITHOUT_PEERS: f64 = 0.75;
/// An agent has a rhythm if its longest pause is no more than this share of the time that it was heard.
const MOST_SHARE_OF_PAUSE: f64 = 0.25;
/// A pause that is ten times as long is about a thousand times rarer.
const POWER_OF_RARITY: f64 = 3.0;
/// A run is taken to end before the last one in this many of its events.
const ONE_IN_LAST_EVENTS: usize = 25;
/// A role is overdue once a run has this many times the events that ever came before its first.
const FACTOR_OVER_FIRST_PLACE: usize = 2;
/// A role's events come in clumps of about this many, which are not independent.
const EVENTS_IN_CLUMP: f64 = 10.0;

/// How long a pause is.
#[derive(Clone, Copy, Default)]
struct Pause {
    nanos: i64,
    /// How many events the run has in it.
    events: usize,
}

/// One agent's events in one run, so far.
struct Rhythm {
    events: u32,
    first_place: usize,
    last_place: usize,
    first_time: i64,
    last_time: i64,
    longest: Pause,
}

impl Rhythm {
    fn pause_until(&self, place: usize, time: i64) -> Pause {
        Pause {
            nanos: time.saturating_sub(self.last_time),
            events: place - self.last_place,
        }
    }

    fn is_steady(&self) -> bool {
        let heard = self.last_time.saturating_sub(self.first_time);
        self.events >= LEAST_EVENTS
            && self.longest.nanos as f64 <= MOST_SHARE_OF_PAUSE * heard as f64
    }

    fn add(&mut self, place: usize, time: i64) {
        let pause = self.pause_until(place, time);
        self.longest.nanos = self.longest.nanos.max(pause.nanos);
        self.longest.events = self.longest.events.max(pause.events);
        self.events += 1;
        self.last_place = place;
        self.last_time = time;
    }
}

pub fn find(scope: &Scope, rows_by_kind: &[Vec<Row>]) -> Vec<Finding> {
    let frame = &scope.frame;
    let mut agents_of_role = vec![0; frame.roles().count()];
    let mut silent_of_role = vec![0; frame.roles().count()];
    let mut findings = Vec::new();
    for run in scope
        .runs_in(Part::Reference)
        .chain(scope.runs_in(Part::Incident))
    {
        let mut rows = scope.run(run).rows.clone();
        rows.retain(|row| frame.form(*row) != Form::Metric && frame.time(*row).is_some());
        for rhythm in rhythms(scope, &rows) {
            let role = frame.role(rows[rhythm.last_place]);
            agents_of_role[role as usize] += 1;
            let Some(departure) = silence(scope, &rows, &rhythm, rows_by_kind) else {
                continue;
            };
            silent_of_role[role as usize] += 1;
            if scope.run(run).part == Part::Incident {
                findings.push(Finding::against(role, Evidence::Silence, departure));
            }
        }
    }
    findings.retain(|finding| {
        let peers = f64::from(agents_of_role[finding.owner as usize] - 1);
        let silent_peers = f64::from(silent_of_role[finding.owner as usize] - 1);
        silent_peers <= MOST_SHARE_OF_SILENT_PEERS * peers
    });
    for finding in &mut findings {
        // Peers that go on, in this run or in the reference, show that the role is not meant to stop.
        if agents_of_role[finding.owner as usize] == 1 {
            finding.departure.surprise *= SHARE_WITHOUT_PEERS;
        }
    }
    findings.extend(absences(scope));
    findings
}

fn rhythms(scope: &Scope, rows: &[Row]) -> Vec<Rhythm> {
    let mut by_agent: HashMap<u32, Rhythm> = HashMap::new();
    for (place, &row) in rows.iter().enumerate() {
        let time = scope.frame.time(row).unwrap_or_default();
        let rhythm = by_agent.entry(scope.frame.agent(row)).or_insert(Rhythm {
            events: 0,
            first_place: place,
            last_place: place,
            first_time: time,
            last_time: time,
            longest: Pause::default(),
        });
        rhythm.add(place, time);
    }
    let mut rhythms: Vec<Rhythm> = by_agent.into_values().collect();
    rhythms.sort_unstable_by_key(|rhythm| rhythm.last_place);
    rhythms
}

/// An agent's silence at the end of a run, if it breaks the agent's rhythm.
fn silence(
    scope: &Scope,
    rows: &[Row],
    rhythm: &Rhythm,
    rows_by_kind: &[Vec<Row>],
) -> Option<Departure> {
    let frame = &scope.frame;
    let last = rows[rhythm.last_place];
    // The very last events may be from a file whose clock is hours ahead.
    let end = rows.len() - 1 - rows.len() / ONE_IN_LAST_EVENTS;
    if end <= rhythm.last_place {
        return None;
    }
    let silence = rhythm.pause_until(end, frame.time(rows[end])?);
    let in_time = silence.nanos as f64 / rhythm.longest.nanos.max(1) as f64;
    let in_events = silence.events as f64 / rhythm.longest.events.max(1) as f64;

    let share_at_work = (rhythm.last_place - rhythm.first_place) as f64 / rows.len() as f64;
    if !rhythm.is_steady()
        || in_time.min(in_events) < FACTOR_OVER_PAUSE
        || silence.nanos < SECOND
        || share_at_work < LEAST_SHARE_AT_WORK
    {
        return None;
    }
    let of_last_kind = &rows_by_kind[frame.kind(last) as usize];
    let until_last =
        of_last_kind.partition_point(|row| (frame.run(*row), *row) <= (frame.run(last), last));
    let in_run = of_last_kind[..until_last]
        .iter()
        .rev()
        .take_while(|row| frame.run(**row) == frame.run(last));
    let is_own = |row: &&Row| frame.agent(**row) == frame.agent(last);
    let own_of_last_kind = in_run.filter(is_own).take(FEW);
    if own_of_last_kind.count() < FEW {
        return None;
    }
    // The last of many pauses is seldom the longest.
    let surprise = f64::from(rhythm.events).ln() + POWER_OF_RARITY * in_time.ln();
    let until_end = frame.nanos_between(last, *rows.last()?)?;
    let mut departure = Departure::of_state(frame.run(last), &[last], surprise);
    departure.basis = Basis::Before;
    departure.values = Sides {
        usual: millis(rhythm.longest.nanos),
        found: millis(until_end).min(2.0 * millis(silence.nanos)),
    };
    Some(departure)
}

/// How much of the reference one role is.
#[derive(Clone, Copy, Default)]
struct Presence {
    runs: usize,
    events: usize,
    first_row: Row,
    /// The most events that a run has before the role's first.
    latest_start: usize,
}

/// The roles that every run of the reference has, and an incident does not.
fn absences(scope: &Scope) -> Vec<Finding> {
    let frame = &scope.frame;
    let own_doings = |run: u32| {
        let rows = scope.run(run).rows.iter().copied();
        rows.filter(|row| frame.form(*row) != Form::Metric)
    };
    let mut presences = vec![Presence::default(); frame.roles().count()];
    for run in scope.runs_in(Part::Reference) {
        let mut seen = HashSet::new();
        for (place, row) in own_doings(run).enumerate() {
            let presence = &mut presences[frame.role(row) as usize];
            if presence.events == 0 {
                presence.first_row = row;
            }
            presence.events += 1;
            if seen.insert(frame.role(row)) {
                presence.runs += 1;
                presence.latest_start = presence.latest_start.max(place);
            }
        }
    }
    let usual_runs = scope.runs_in(Part::Reference).count();
    let usual_events: usize = presences.iter().map(|presence| presence.events).sum();
    presences.retain(|presence| presence.runs > 0 && presence.runs == usual_runs);

    let mut findings = Vec::new();
    for run in scope.runs_in(Part::Incident) {
        let present: HashSet<u32> = own_doings(run).map(|row| frame.role(row)).collect();
        let events = own_doings(run).count();
        let scale = events as f64 / usual_events.max(1) as f64;
        for presence in &presences {
            let role = frame.role(presence.first_row);
            // A run that ends early has not yet come to the roles that begin late.
            if present.contains(&role) || events <= FACTOR_OVER_FIRST_PLACE * presence.latest_start
            {
                continue;
            }
            // Nothing arrives with a chance whose logarithm is minus what was expected.
            let expected_clumps = presence.events as f64 * scale.min(1.0) / EVENTS_IN_CLUMP;

            let mut departure = Departure::of_state(run, &[presence.first_row], 0.0);
            departure.surprise = expected_clumps.min(LIKELY);
            departure.basis = Basis::Reference;
            departure.values.usual = presence.events as f64 / usual_runs as f64;
            findings.push(Finding::against(role, Evidence::Absence, departure));
        }
    }
    findings
}
