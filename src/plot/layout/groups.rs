//! Which of many groups a chart singles out: those with failures, those that changed most, and the largest.

use super::curve::{Curve, Form, LINE_WIDTH};
use super::time_grid::{Binned, TimeGrid};
use crate::plot::picture::colours::{BLUE, Colour, FAINT};
use crate::plot::picture::{Point, Stroke};
use crate::plot::settings::{Compared, Settings};
use crate::series::{Durations, Sorted, Statistic};

/// How many groups are singled out, unless the user says. More lines cannot be followed.
pub const USUAL_TOP: usize = 6;
/// How many of the others are drawn in grey behind them.
const MOST_IN_GREY: usize = 60;
/// A curve has changed if it has moved by this share of its size.
const LEAST_CHANGE: f64 = 0.3;
/// A curve that is lower than this share of the highest has no shape to see.
const LEAST_VISIBLE_SHARE: f64 = 0.04;
/// A curve moves by chance up to about this many times its usual step from one point to the next.
const STEPS_OF_NOISE: f64 = 3.0;

/// How much a group matters.
#[derive(Clone, Copy)]
pub struct Standing {
    /// How many of its events failed.
    pub failures: f64,
    /// How far it moved, from 0 to 1.
    pub change: f64,
    /// How large it is.
    pub size: f64,
}

impl Standing {
    /// A group of spans changes if its median does, and is large if they take much time together.
    pub fn of_spans(grid: &TimeGrid, group: &Binned<Durations>) -> Self {
        let bins = &group.bins.current;
        let unfinished = bins.iter().map(|bin| bin.total.unfinished).sum();
        let medians = grid.points(&group.bins, |spans| spans.millis.get(Statistic::P50));
        Self {
            size: bins
                .iter()
                .filter_map(|bin| bin.total.millis.get(Statistic::Sum))
                .sum(),
            ..Self::of(&medians, unfinished)
        }
    }

    /// The standing of a group's curve, whose size is its highest value.
    pub fn of(points: &Compared<Vec<Point>>, failures: u64) -> Self {
        let values = points.map(|points| points.iter().map(|point| point.y).collect::<Vec<f64>>());
        let against_baseline = values.baseline.as_ref().and_then(|baseline| {
            Some(relative_difference(
                median(baseline)?,
                median(&values.current)?,
                0.0,
            ))
        });
        let sizes = values.current.iter().map(|value| value.abs());
        Self {
            failures: failures as f64,
            change: change_over_time(&values.current).max(against_baseline.unwrap_or(0.0)),
            size: sizes.fold(0.0, f64::max),
        }
    }
}

fn median(values: &[f64]) -> Option<f64> {
    Sorted::new(values.to_vec()).get(Statistic::P50)
}

/// How far two values are apart beyond some noise, as a share of the larger.
pub fn relative_difference(one: f64, other: f64, noise: f64) -> f64 {
    let size = one.abs().max(other.abs());
    let beyond_noise = ((one - other).abs() - noise).max(0.0);
    if size > 0.0 { beyond_noise / size } else { 0.0 }
}

/// How far a curve's level moves. A single point that stands out is no level.
fn change_over_time(values: &[f64]) -> f64 {
    let levels: Sorted = values.windows(3).filter_map(median).collect();
    let steps: Vec<f64> = values
        .windows(2)
        .map(|pair| (pair[1] - pair[0]).abs())
        .collect();
    let noise = STEPS_OF_NOISE * median(&steps).unwrap_or(0.0);
    match levels.values() {
        [lowest, .., highest] => relative_difference(*lowest, *highest, noise),
        _ => 0.0,
    }
}

/// The indices of all groups, those that matter most first. Change, failures and size choose in turn.
pub fn by_prominence(standings: &[Standing]) -> Vec<usize> {
    let ranking = |merit: fn(&Standing) -> f64, least: Option<f64>| {
        let mut places: Vec<usize> = (0..standings.len()).collect();
        places.retain(|place| least.is_none_or(|least| merit(&standings[*place]) >= least));
        places.sort_by(|a, b| merit(&standings[*b]).total_cmp(&merit(&standings[*a])));
        places.into_iter()
    };
    let mut rankings = [
        ranking(|standing| standing.change, Some(LEAST_CHANGE)),
        ranking(|standing| standing.failures, Some(1.0)),
        ranking(|standing| standing.size, None),
    ];
    let mut is_chosen = vec![false; standings.len()];
    let mut chosen = Vec::new();
    while chosen.len() < standings.len() {
        for ranking in &mut rankings {
            if let Some(place) = ranking.find(|place| !is_chosen[*place]) {
                is_chosen[place] = true;
                chosen.push(place);
            }
        }
    }
    chosen
}

/// The small print of a chart that singles out some of its groups.
pub fn note_on_choice(shown: usize, all: usize) -> Option<String> {
    (shown < all).then(|| {
        format!("{shown} of {all} groups are singled out for their change, failures or size; --top shows more.")
    })
}

/// One group's curve.
pub struct GroupCurve {
    /// Empty if the chart has no groups.
    pub name: String,
    pub points: Compared<Vec<Point>>,
    pub standing: Standing,
}

/// The curves of groups in one panel.
pub struct Overlay {
    pub curves: Vec<Curve>,
    pub note: Option<String>,
    has_groups: bool,
}

impl Overlay {
    /// Gives the groups that matter most their colours, and the others grey. With no groups, the curve is
    /// called `what`.
    pub fn of(groups: Vec<GroupCurve>, what: &str, form: &Form, settings: &Settings) -> Self {
        let order = by_prominence(&standings_on_one_scale(&groups, settings.is_log));
        let top = settings.top.unwrap_or(USUAL_TOP).min(order.len());
        let (shown, others) = order.split_at(top);
        let palette = settings
            .palette
            .or_of(groups.iter().map(|group| group.name.as_str()));

        let mut curves = Vec::new();
        let mut names = Vec::new();
        for group in shown.iter().map(|place| &groups[*place]) {
            let mut curve = Curve::new(what, form.clone(), BLUE, group.points.current.clone());
            if !group.name.is_empty() {
                curve.name.clone_from(&group.name);
                curve.stroke = palette.stroke(&group.name, LINE_WIDTH, &names);
            }
            names.push(group.name.as_str());
            let of_baseline = group
                .points
                .baseline
                .clone()
                .map(|points| curve.of_baseline(points));
            curves.push(curve);
            curves.extend(of_baseline);
        }
        let name_of_others = match others.len() {
            count if count > MOST_IN_GREY => format!("{MOST_IN_GREY} of {count} others"),
            1 => groups[others[0]].name.clone(),
            count => format!("{count} others"),
        };
        for place in others.iter().take(MOST_IN_GREY) {
            let points = groups[*place].points.current.clone();
            curves.push(Curve {
                stroke: Stroke::thin(FAINT),
                ..Curve::new(&name_of_others, form.clone(), FAINT, points)
            });
        }
        let note = note_on_choice(top, groups.len());
        let has_groups = groups.iter().any(|group| !group.name.is_empty());
        Self {
            curves,
            note,
            has_groups,
        }
    }

    /// Gives the curve another colour than blue, if there are no groups.
    pub fn with_lone_colour(mut self, colour: Colour) -> Self {
        if !self.has_groups {
            for curve in &mut self.curves {
                curve.stroke.colour = colour;
            }
        }
        self
    }
}

/// The change of a curve that lies flat at the bottom of a scale which others set cannot be seen.
fn standings_on_one_scale(groups: &[GroupCurve], is_log: bool) -> Vec<Standing> {
    let height = |group: &GroupCurve| {
        let points = group.points.sides().flat_map(|(_, points)| points);
        points.map(|point| point.y.abs()).fold(0.0, f64::max)
    };
    let highest = groups.iter().map(height).fold(0.0, f64::max);
    let standing = |group: &GroupCurve| {
        let is_seen = is_log || height(group) >= LEAST_VISIBLE_SHARE * highest;
        let change = if is_seen { group.standing.change } else { 0.0 };
        Standing {
            change,
            ..group.standing
        }
    };
    groups.iter().map(standing).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn standing(values: impl Iterator<Item = f64>) -> Standing {
        Standing::of(
            &Compared::alone(values.map(|y| Point::new(0.0, y)).collect()),
            0,
        )
    }

    #[test]
    fn a_small_group_that_changed_comes_before_a_large_one() {
        let steady = standing((0..20).map(|step| f64::from(900 + step % 3 * 50)));
        let one_spike = standing((0..20).map(|step| if step == 9 { 90.0 } else { 10.0 }));
        let doubled = standing((0..20).map(|step| if step < 14 { 5.0 } else { 11.0 }));
        assert_eq!(by_prominence(&[one_spike, steady, doubled]), [2, 1, 0]);
    }
}
