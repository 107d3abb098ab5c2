//! A model's risk over time, with the alarm and the failure marked.

use serde::{Deserialize, Serialize};

use crate::cell::Cell;
use crate::plot::layout::area::Rule;
use crate::plot::layout::axis::Axis;
use crate::plot::layout::curve::{self, Form};
use crate::plot::layout::figure::{Figure, Panel};
use crate::plot::layout::frame::Heading;
use crate::plot::layout::groups::{GroupCurve, Overlay, Standing};
use crate::plot::layout::wording::count_of;
use crate::plot::picture::Point;
use crate::plot::picture::colours::{ALERT, GREY, INK};
use crate::plot::settings::{Compared, Settings};
use crate::plot::{Chart, Table};
use crate::series::{Clock, Unit};
use crate::trace::time::{Period, millis};
use crate::{Error, Result};

/// The risk in one run, as the predictor reports it.
#[derive(Debug, Deserialize, Serialize)]
pub struct Curve {
    /// The run's name.
    pub run: String,
    /// Times with their risks: all, or in a long run the highest and lowest of each stretch.
    pub points: Vec<(i64, f64)>,
    /// The risk at which the model warns.
    pub threshold: f64,
    /// When it first did.
    pub alarm: Option<i64>,
    /// When the run failed.
    pub failures: Vec<i64>,
    /// What the model says of the run.
    pub reason: String,
}

impl Curve {
    fn start(&self) -> i64 {
        self.points[0].0
    }

    fn end(&self) -> i64 {
        let times = self.points.iter().map(|(time, _)| time);
        *times.chain(&self.failures).max().unwrap_or(&0)
    }

    /// The risk at a time, after the run's start.
    fn at(&self, time: i64) -> Point {
        let earlier = &self.points[..self.points.partition_point(|(at, _)| *at <= time)];
        let risk = earlier.last().map_or(0.0, |(_, risk)| *risk);
        Point::new(time.saturating_sub(self.start()) as f64, risk)
    }

    /// A risk holds until the next event, and the last one until the failure.
    fn steps(&self) -> GroupCurve {
        let untils = self.points[1..]
            .iter()
            .map(|(time, _)| *time)
            .chain([self.end()]);
        let mut points = Vec::new();
        for (&(time, risk), until) in self.points.iter().zip(untils) {
            points.extend([time, until].map(|time| Point::new(self.at(time).x, risk)));
        }
        let trouble = u8::from(self.alarm.is_some()) + u8::from(!self.failures.is_empty());
        GroupCurve {
            name: self.run.clone(),
            standing: Standing {
                failures: trouble.into(),
                change: 0.0,
                size: points.iter().map(|point| point.y).fold(0.0, f64::max),
            },
            points: Compared::alone(points),
        }
    }
}

/// Draws each run's risk. Several runs are laid over each other, and those with an alarm are singled out.
pub fn chart(runs: &[Curve], settings: &Settings) -> Result<Chart> {
    let runs: Vec<&Curve> = runs.iter().filter(|run| !run.points.is_empty()).collect();
    let first = runs
        .first()
        .ok_or_else(|| Error::request("there is nothing with a time to draw"))?;
    let is_alone = runs.len() == 1;
    let mut groups: Vec<GroupCurve> = runs.iter().map(|run| run.steps()).collect();
    if is_alone {
        groups[0].name.clear();
    }
    let overlay = Overlay::of(groups, "risk", &Form::Path, settings);

    let failures = runs
        .iter()
        .flat_map(|run| run.failures.iter().map(|time| run.at(*time)));
    let alarms = runs.iter().filter_map(|run| Some(run.at(run.alarm?)));
    let mut curves = vec![
        curve::Curve::new("failure", Form::Crosses, ALERT, failures.collect()),
        curve::Curve::new("alarm", Form::Dots, INK, alarms.collect()),
        curve::Curve::level("threshold", GREY, first.threshold),
    ];
    curves.extend(overlay.curves);

    let length = runs
        .iter()
        .map(|run| run.end().saturating_sub(run.start()))
        .max()
        .unwrap_or(0);
    let (clock, start) = if is_alone {
        (Clock::Wall, first.start())
    } else {
        (Clock::Run, 0)
    };
    // A little room at the end keeps the last cross whole.
    let last = start.saturating_add(length).saturating_add(length / 50);
    let period = Period { first: start, last };
    let heading = Heading {
        title: "Risk of failure".to_owned(),
        subtitle: if is_alone {
            format!("run {}", first.run)
        } else {
            count_of(runs.len(), "run")
        },
    };
    let panel = Panel::new(Axis::linear(0.0, 1.0, &Unit::Plain, "probability"), curves);
    let mut figure = Figure::new(
        heading,
        Axis::time(period, clock, settings.zone),
        vec![panel],
    );
    if is_alone {
        figure.rules = rules(first, period, settings);
    }
    figure.notes.extend(overlay.note);
    Ok(Chart {
        picture: figure.draw(settings),
        table: table(&runs),
    })
}

fn rules(run: &Curve, period: Period, settings: &Settings) -> Vec<Rule> {
    let marks = settings
        .marks
        .iter()
        .map(|mark| (mark.time, mark.label.as_str()));
    let mut moments: Vec<(i64, &str)> =
        marks.chain(run.alarm.map(|time| (time, "alarm"))).collect();
    moments.retain(|(time, _)| period.contains(*time));
    moments.sort_unstable();
    let rule = |(time, label): (i64, &str)| Rule {
        x: run.at(time).x,
        label: label.to_owned(),
    };
    moments.into_iter().map(rule).collect()
}

fn table(runs: &[&Curve]) -> Table {
    let mut table = Table::new(["run", "time", "offset_ms", "risk", "alarm"]);
    for run in runs {
        for &(time, risk) in &run.points {
            table.rows.push(vec![
                run.run.clone().into(),
                Cell::Time(time),
                millis(time.saturating_sub(run.start())).into(),
                risk.into(),
                (Some(time) == run.alarm).into(),
            ]);
        }
    }
    table
}
