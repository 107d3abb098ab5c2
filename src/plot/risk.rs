//! A model's risk over time, with the alarm and the failure marked.

use serde::{Deserialize, Serialize};

use super::Chart;
use super::axis::Axis;
use super::curves::{Panel, Series, Style, lay_out};
use super::picture::{ALERT, AMBER, BLUE, GREY};
use super::throughput::MAX_SERIES;
use crate::cell::Cell;
use crate::trace::time::{Zone, millis};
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

/// Draws each run's risk. Several runs are laid over each other, those with an alarm first.
pub fn chart(curves: &[Curve], zone: Zone) -> Result<Chart> {
    let mut curves: Vec<&Curve> = curves
        .iter()
        .filter(|curve| !curve.points.is_empty())
        .collect();
    curves.sort_by_key(|curve| (curve.alarm.is_none(), curve.failures.is_empty()));
    let first = curves
        .first()
        .ok_or_else(|| Error::request("there is nothing with a time to draw"))?;
    let (is_alone, shown) = (curves.len() == 1, &curves[..curves.len().min(MAX_SERIES)]);
    let since = |curve: &Curve, time: i64| time.saturating_sub(curve.points[0].0) as f64;
    // A risk holds until the next event, and the last one until the failure.
    let steps = |curve: &Curve| {
        let ends = curve.points.iter().skip(1).map(|(time, _)| *time).chain(
            curve
                .failures
                .last()
                .copied()
                .max(curve.points.last().map(|(time, _)| *time)),
        );
        curve
            .points
            .iter()
            .zip(ends)
            .flat_map(|((time, risk), until)| {
                [(since(curve, *time), *risk), (since(curve, until), *risk)]
            })
            .collect::<Vec<_>>()
    };
    let mark = |curve: &Curve, time: i64| {
        (
            since(curve, time),
            curve.points[..curve.points.partition_point(|(at, _)| *at <= time)]
                .last()
                .map_or(0.0, |(_, risk)| *risk),
        )
    };
    let mut series = vec![
        Series::new(
            "failure",
            Style::Crosses,
            ALERT,
            shown.iter().flat_map(|curve| {
                curve
                    .failures
                    .iter()
                    .step_by(curve.failures.len() / 300 + 1)
                    .map(|time| mark(curve, *time))
            }),
        ),
        Series::new(
            "alarm",
            if is_alone { Style::Moment } else { Style::Dots },
            if is_alone { AMBER } else { ALERT },
            shown
                .iter()
                .filter_map(|curve| Some(mark(curve, curve.alarm?))),
        ),
        Series::new("threshold", Style::Level, GREY, [(0.0, first.threshold)]),
    ];
    let line = |(place, curve): (usize, &&Curve)| {
        if is_alone {
            Series::new("risk", Style::Steps, BLUE, steps(curve))
        } else {
            Series::of_group(place, shown.len(), &curve.run, Style::Steps, steps(curve))
        }
    };
    series.extend(shown.iter().enumerate().map(line));
    let length = series
        .iter()
        .flat_map(|series| &series.points)
        .map(|(x, _)| *x)
        .fold(0.0, f64::max);
    let title = if is_alone {
        format!("Risk of failure in run {}", first.run)
    } else {
        format!(
            "Risk of failure in {} of {} runs",
            shown.len(),
            curves.len()
        )
    };
    let panel = Panel {
        axis: Axis::linear(0.0, 1.0, false, "risk (probability)"),
        height: 320.0,
        series,
    };
    let picture = lay_out(
        &title,
        &Axis::time(
            is_alone.then_some((first.points[0].0, zone)),
            (length * 1.02) as i64,
        ),
        &[panel],
    );
    let row = |curve: &Curve, (time, risk): (i64, f64)| {
        vec![
            curve.run.clone().into(),
            Cell::Time(time),
            millis(since(curve, time) as i64).into(),
            risk.into(),
            (Some(time) == curve.alarm).into(),
        ]
    };
    Ok(Chart::new(
        picture,
        &["run", "time", "offset_ms", "risk", "alarm"],
        curves
            .iter()
            .flat_map(|curve| curve.points.iter().map(|point| row(curve, *point)))
            .collect(),
    ))
}
