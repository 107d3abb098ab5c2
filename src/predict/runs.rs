//! A trace as the predictor sees it: for each run, its steps in the order in which they became known.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use anyhow::Result;
use backtrail::ingest::{Failures, Label, Request, RunBy, TargetMatch, Trace};
use backtrail::query::Selector;
use backtrail::trace::text::Interner;
use backtrail::trace::{AnnotationReader, AnnotationWriter, Event, Level, Tag};

use crate::naming::Naming;

/// What an event is, apart from when it happened and which instance logged it.
#[derive(Clone, Debug)]
pub struct Sort {
    /// Its level and its action or template, with ids masked.
    pub kind: String,
    pub level: Option<Level>,
    /// What it shares with other sorts, so that one never seen still means something: its agent's
    /// role, its resource's role, the role with the action, its class, and how its template starts.
    pub traits: [String; TRAITS],
    /// Whether it is what the model is to foresee, and so hidden from it.
    pub is_hidden: bool,
    /// Whether it counts as a failure now.
    pub is_failure: bool,
}

/// One event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step {
    /// When it was known: for a span, at its end. Without times, its place.
    pub time: i64,
    /// The numbers of its file, of its sort and of its agent in [`Runs`].
    pub file: u32,
    pub file_line: u32,
    pub sort: u32,
    pub agent: u32,
    /// The size of a span's duration, or 0.
    pub duration: u8,
    pub is_timed: bool,
}

pub struct Run {
    pub name: String,
    pub steps: Vec<Step>,
    pub label: Option<Label>,
    /// When it failed, if that is known.
    pub failures: Vec<i64>,
}

#[derive(Default)]
pub struct Runs {
    pub list: Vec<Run>,
    pub sorts: Vec<Sort>,
    pub agents: Interner,
    pub files: Interner,
}

/// The largest size of a time.
pub const LONGEST_GAP: u8 = 14;
/// How many traits a sort has.
pub const TRAITS: usize = 5;

/// A stretch of time by its size: 0 for none, then one more for each factor of three from 1 ms.
pub fn size_of_time(nanos: i64) -> u8 {
    if nanos < 1_000_000 {
        0
    } else {
        1 + ((nanos / 1_000_000) as u64)
            .ilog(3)
            .min(u32::from(LONGEST_GAP) - 1) as u8
    }
}

impl Runs {
    /// Reads a trace. Events that match `hidden` become no input; `failures` labels the runs.
    pub fn read(
        trace: &Trace,
        hidden: Option<&Selector>,
        failures: Option<&Failures>,
        naming: Naming,
    ) -> Result<Self> {
        let marks = [hidden, failures.and_then(Failures::target)];
        let request = Request::tags([Tag::AGENT, Tag::FILE, Tag::DURATION])
            .in_runs()
            .with_unstored_kinds()
            .with_unstored_tags([Tag::AGENT_TYPE, Tag::LEVEL, Tag::RESOURCE, Tag::CLASS]);
        let by_file = trace.options().run_by == RunBy::File;
        let timeline = trace.annotated_timeline(
            &request
                .with_unstored_tags(marks.iter().flatten().flat_map(|selector| selector.tags())),
            |event, note| {
                for selector in marks {
                    note.flag(selector.is_some_and(|selector| selector.matches(event)));
                }
                describe(event, by_file, naming, note);
                true
            },
        )?;
        let (mut runs, mut names, mut notes) =
            (Self::default(), Interner::default(), Interner::default());
        // Spans wait here until their end, when their status and duration are known.
        let (mut open, mut place) = (BinaryHeap::<Reverse<(Step, usize)>>::new(), 0);
        timeline.each(|event| {
            let (run, sort) = (
                names.id(event.run()) as usize,
                notes.id(event.annotation.packed()),
            );
            runs.list.extend((run == runs.list.len()).then(|| Run {
                name: event.run().into(),
                steps: Vec::new(),
                label: None,
                failures: Vec::new(),
            }));
            runs.sorts
                .extend((sort as usize == runs.sorts.len()).then(|| sort_of(event.annotation)));
            place += 1;
            let (time, nanos) = (
                event.time.unwrap_or(place),
                event
                    .duration()
                    .filter(|_| event.time.is_some())
                    .map(|nanos| nanos.max(0)),
            );
            while let Some(&Reverse((step, run))) =
                open.peek().filter(|Reverse((step, _))| step.time <= time)
            {
                runs.list[run].steps.push(step);
                open.pop();
            }
            let step = Step {
                time: time.saturating_add(nanos.unwrap_or(0)),
                file: runs.files.id(event.get(Tag::FILE)),
                file_line: event.file_line as u32,
                agent: runs.agents.id(event.get(Tag::AGENT)),
                duration: nanos.map_or(0, |nanos| 1 + size_of_time(nanos)),
                is_timed: event.time.is_some(),
                sort,
            };
            if step.time > time {
                open.push(Reverse((step, run)))
            } else {
                runs.list[run].steps.push(step)
            }
        })?;
        open.into_sorted_vec()
            .into_iter()
            .rev()
            .for_each(|Reverse((step, run))| runs.list[run].steps.push(step));
        for run in &mut runs.list {
            run.failures = run
                .steps
                .iter()
                .filter(|step| runs.sorts[step.sort as usize].is_failure)
                .map(|step| step.time)
                .collect();
            run.label = failures.and_then(|failures| {
                let first_time = run.failures.first();
                let first_match = first_time.map(|&time| TargetMatch { time: Some(time) });
                failures.label(&run.name, first_match)
            });
            run.failures.extend(
                run.label
                    .and_then(|label| label.failed_at)
                    .filter(|_| marks[1].is_none()),
            );
        }
        // Neither the dates of runs nor the order of their files may decide which are held out.
        runs.list
            .sort_by(|a, b| backtrail::trace::number::order(&a.name, &b.name));
        Ok(runs)
    }

    pub fn sort(&self, step: &Step) -> &Sort {
        &self.sorts[step.sort as usize]
    }

    pub fn labels(&self) -> impl Iterator<Item = (&str, Option<Label>)> + Clone {
        self.list.iter().map(|run| (run.name.as_str(), run.label))
    }
}

impl Run {
    pub fn has_failed(&self) -> bool {
        self.label.is_some_and(|label| label.failed)
    }

    /// How many of its steps came before its first failure.
    pub fn before_failure(&self) -> usize {
        self.failures.first().map_or(self.steps.len(), |failure| {
            self.steps.partition_point(|step| step.time < *failure)
        })
    }
}

/// Writes an event's level, role, resource, class and kind.
fn describe(event: &Event, by_file: bool, naming: Naming, note: &mut AnnotationWriter) {
    let agent = event.get(Tag::AGENT);
    // An agent that is named after its run's file would give away the run.
    let agent = Some(event.get(Tag::AGENT_TYPE))
        .filter(|kind| !kind.is_empty())
        .unwrap_or(if by_file && event.run().contains(agent) {
            ""
        } else {
            agent
        });
    for part in [
        event.get(Tag::LEVEL),
        agent,
        event.get(Tag::RESOURCE),
        event.get(Tag::CLASS),
    ]
    .map(|part| &part[..part.floor_char_boundary(64)])
    {
        let role = naming.role(part);
        if role.contains('\n') {
            note.text(&role.replace('\n', " "));
        } else {
            note.text(&role);
        }
    }
    note.text(&naming.action(event));
}

fn sort_of(mut annotation: AnnotationReader) -> Sort {
    let is_hidden = annotation.flag();
    let is_failure = annotation.flag();
    let level = annotation.text();
    let role = annotation.text();
    let resource = annotation.text();
    let class = annotation.text();
    let action = annotation.text();
    let opening: Vec<&str> = action
        .split(' ')
        .filter(|word| !word.contains(['<', '[']))
        .take(3)
        .collect();
    Sort {
        kind: format!("{level} {action}").trim_start().into(),
        level: Level::parse(level),
        traits: [
            format!("role {role}"),
            format!("resource {resource}"),
            format!("{role}: {action}"),
            format!("class {level} {class}"),
            format!("start {level} {}", opening.join(" ")),
        ],
        is_hidden,
        is_failure,
    }
}
