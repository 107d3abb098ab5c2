//! A lane for each agent, with its events, spans, warnings and errors over time.

use std::collections::BTreeMap;
use std::ops::Range;

use super::rates;
use super::throughput::Tally;
use crate::Result;
use crate::plot::Chart;
use crate::plot::layout::area::Area;
use crate::plot::layout::frame::{Heading, Key, LegendEntry};
use crate::plot::layout::groups::{self, Standing};
use crate::plot::layout::time_grid::{Binned, TimeGrid};
use crate::plot::layout::wording::{by_tags, count_of};
use crate::plot::picture::colours::{ALERT, AMBER, Colour, GREEN, PALE};
use crate::plot::picture::{CELL, LINE, Marker, Medium, Picture, Point, Rect, Text};
use crate::plot::settings::{Compared, Settings, Side};
use crate::series::{Activity, Bin, Readings};

const SLOTS: usize = 300;
/// How many lanes there are, unless the user says. The groups that matter least share the last.
const USUAL_LANES: usize = 50;
/// Up to this many errors are crosses. More would hide the events.
const MOST_CROSSES: usize = 200;
/// From few events in a slot to many.
const SHADES: [Colour; 3] = [
    Colour(0xA9, 0xCE, 0xEA),
    Colour(0x6F, 0xAD, 0xDB),
    Colour(0x35, 0x85, 0xC2),
];

/// A lane's hints are about this many pixels wide.
const HINT_WIDTH: f64 = 24.0;

/// What started in one slot.
#[derive(Clone, Copy, Default)]
struct Slice {
    tally: Tally,
    /// How many nanoseconds the longest span lasted.
    longest: f32,
}

impl Slice {
    #[inline]
    fn add(&mut self, activity: Activity) {
        self.tally.add(activity.severity);
        self.longest = self.longest.max(activity.nanos);
    }
}

struct Lane {
    name: String,
    /// By slot.
    slices: BTreeMap<i64, Slice>,
}

impl Lane {
    fn of<'g>(name: String, groups: impl IntoIterator<Item = &'g Binned<Slice>>) -> Self {
        let mut slices: BTreeMap<i64, Slice> = BTreeMap::new();
        for Bin { slot, total } in groups.into_iter().flat_map(|group| &group.bins.current) {
            let slice = slices.entry(*slot).or_default();
            slice.tally = slice.tally.merge(total.tally);
            slice.longest = slice.longest.max(total.longest);
        }
        Self { name, slices }
    }
}

/// Draws a lane for each group.
pub fn chart(events: &Readings<Activity>, settings: &Settings) -> Result<Chart> {
    let data = Compared::alone(events);
    let most_slots = match (settings.medium, settings.size) {
        (Medium::Terminal, Some(size)) => (size.width / CELL) as usize,
        _ => SLOTS,
    };
    let end_of = |(time, activity): (i64, Activity)| time.saturating_add(activity.nanos as i64);
    let grid = TimeGrid::reaching(&data, most_slots, settings, end_of)?;
    let groups = grid.bin(&data, |slots, series| slots.bins(series, Slice::add));
    let top = settings.top.unwrap_or(USUAL_LANES);
    let lanes = lanes_of(&groups, &grid, top);

    let heading = Heading {
        title: by_tags("Timeline", &events.tags),
        subtitle: format!(
            "{}, in slots of {}",
            count_of(events.count(), "event"),
            grid.width()
        ),
    };
    let mut picture = Picture::headed(&heading, settings);
    let mut notes = grid.notes(settings);
    notes.extend(groups::note_on_choice(top, groups.len()));
    Drawing::new(&lanes, &grid).draw(&mut picture, settings);
    let row = |side, bin: &Bin<Slice>| [bin.total.tally.cells(&grid, side, bin.slot)];
    Ok(Chart {
        picture: picture.finish(notes),
        table: grid.table(&groups, &Tally::COLUMNS, settings, row),
    })
}

fn lanes_of(groups: &[Binned<Slice>], grid: &TimeGrid, top: usize) -> Vec<Lane> {
    /// Only among this many groups is it worth the time to look for those that changed.
    const MOST_COMPARED: usize = 2000;
    let standing = |group: &Binned<Slice>| {
        let tallies = group.bins.current.iter().map(|bin| bin.total.tally);
        let total = tallies.fold(Tally::default(), Tally::merge);
        let mut change = 0.0;
        if groups.len() <= MOST_COMPARED {
            let points = rates::points(grid, &group.bins, |slice| slice.tally.events);
            change = Standing::of(&points, 0).change;
        }
        Standing {
            failures: total.errors as f64,
            change,
            size: total.events as f64,
        }
    };
    let mut shown: Vec<usize> = (0..groups.len()).collect();
    if groups.len() > top {
        shown = groups::by_prominence(&groups.iter().map(standing).collect::<Vec<_>>());
    }
    let others = shown.split_off(top.min(shown.len()));
    shown.sort_unstable();
    let lane = |place: &usize| Lane::of(groups[*place].group.name(), [&groups[*place]]);
    let mut lanes: Vec<Lane> = shown.iter().map(lane).collect();
    if !others.is_empty() {
        lanes.push(Lane::of(
            count_of(others.len(), "other"),
            others.iter().map(|place| &groups[*place]),
        ));
    }
    lanes
}

struct Drawing<'a> {
    lanes: &'a [Lane],
    grid: &'a TimeGrid,
    /// The most events that a slot has with each of the `SHADES`.
    most_by_shade: [u64; 3],
    has_crosses: bool,
}

impl<'a> Drawing<'a> {
    fn new(lanes: &'a [Lane], grid: &'a TimeGrid) -> Self {
        let tallies = || {
            lanes
                .iter()
                .flat_map(|lane| lane.slices.values())
                .map(|slice| slice.tally)
        };
        let most = tallies().map(|tally| tally.events).max().unwrap_or(1) as f64;
        Self {
            lanes,
            grid,
            most_by_shade: [1.0, 2.0, 3.0].map(|thirds| most.powf(thirds / 3.0).round() as u64),
            has_crosses: tallies().filter(|tally| tally.errors > 0).count() <= MOST_CROSSES,
        }
    }

    /// A shorter span is no wider than the mark of its start.
    fn has_long_span(&self, slice: &Slice) -> bool {
        slice.longest >= self.grid.slots.width as f32 / 2.0
    }

    fn legend(&self) -> Vec<LegendEntry> {
        let mut entries = Vec::new();
        let mut least = 1;
        for (most, colour) in self.most_by_shade.into_iter().zip(SHADES) {
            if most >= least {
                let from = if most > least {
                    format!("{least} to ")
                } else {
                    String::new()
                };
                entries.push(LegendEntry::new(
                    from + &count_of(most, "event"),
                    Key::Swatch(colour),
                ));
            }
            least = least.max(most + 1);
        }
        let slices = || self.lanes.iter().flat_map(|lane| lane.slices.values());
        if slices().any(|slice| self.has_long_span(slice)) {
            entries.push(LegendEntry::new("a long span goes on", Key::Swatch(GREEN)));
        }
        if slices().any(|slice| slice.tally.warnings > 0) {
            entries.push(LegendEntry::new("warnings", Key::Swatch(AMBER)));
        }
        if slices().any(|slice| slice.tally.errors > 0) {
            let key = if self.has_crosses {
                Key::Marker(Marker::Cross, ALERT)
            } else {
                Key::Swatch(ALERT)
            };
            entries.push(LegendEntry::new("errors", key));
        }
        entries
    }

    fn draw(&self, picture: &mut Picture, settings: &Settings) {
        picture.legend(&self.legend());
        let rules = self.grid.rules(settings);
        picture.bottom += if rules.is_empty() {
            picture.gap(8.0)
        } else {
            LINE + picture.gap(4.0)
        };
        let names: Vec<String> = self.lanes.iter().map(|lane| lane.name.clone()).collect();
        let room = picture.widest(&names).min(picture.width * 0.3);
        let height = LINE + picture.gap(if self.lanes.len() > 16 { 1.0 } else { 12.0 });
        let rect = Rect {
            left: picture.margin() + room + 8.0,
            right: picture.width - picture.margin() - 24.0,
            top: picture.bottom,
            bottom: picture.bottom + height * self.lanes.len() as f64,
        };
        let middle = |lane: usize| rect.top + height * (lane as f64 + 0.5);
        for lane in (0..self.lanes.len()).step_by(2) {
            picture.block(
                Rect::in_row(picture.margin(), rect.right, middle(lane), height),
                PALE,
            );
        }
        let across = self.grid.axis();
        let area = Area {
            rect,
            across: &across,
        };
        area.draw_grid(picture);
        for (place, lane) in self.lanes.iter().enumerate() {
            let name = Text::new(&lane.name, Point::new(rect.left - 8.0, middle(place)));
            picture.text(name.ending_there().within(room));
            let row = Rect::in_row(rect.left, rect.right, middle(place), height);
            self.draw_lane(
                picture,
                lane,
                &Area {
                    rect: row,
                    across: &across,
                },
            );
        }
        area.draw_rules(picture, &rules);
        area.draw_rule_labels(picture, &rules);
        picture.bottom = rect.bottom;
        area.draw_axis_below(picture);
    }

    /// The pixels of each slice of a lane that lies on the axis.
    fn placed(&self, lane: &'a Lane, area: &Area) -> Vec<(Range<f64>, &'a Slice)> {
        let half = self.grid.slots.width as f64 / 2.0;
        let place = |(slot, slice): (&i64, &'a Slice)| {
            let middle = self.grid.middle(Side::Current, *slot)?;
            let left = area.x(middle - half);
            Some((left..area.x(middle + half).max(left + 2.0), slice))
        };
        lane.slices.iter().filter_map(place).collect()
    }

    fn draw_lane(&self, picture: &mut Picture, lane: &'a Lane, area: &Area) {
        let slices = self.placed(lane, area);
        let y = area.rect.centre().y;
        let bar = |pixels: &Range<f64>| {
            Rect::in_row(pixels.start, pixels.end, y, 0.6 * area.rect.height())
        };
        let long = slices.iter().filter(|(_, slice)| self.has_long_span(slice));
        let spans = long.map(|(pixels, slice)| {
            let length = (area.x(slice.longest.into()) - area.rect.left).max(3.0);
            (
                pixels.start..(pixels.start + length).min(area.rect.right),
                GREEN,
            )
        });
        let shade = |events: u64| {
            SHADES[self.most_by_shade[..2]
                .iter()
                .filter(|most| events > **most)
                .count()]
        };
        let events = slices
            .iter()
            .map(|(pixels, slice)| (pixels.clone(), shade(slice.tally.events)));
        for (pixels, colour) in joined(events) {
            picture.block(bar(&pixels), colour);
        }
        // Spans hang below the events, and warnings stand above them, so that a busy lane hides neither.
        for (pixels, colour) in joined(spans) {
            let bottom = area.rect.bottom - 1.0;
            picture.block(
                Rect {
                    top: y,
                    bottom,
                    ..bar(&pixels)
                },
                colour,
            );
        }

        let flag = |(pixels, slice): &(Range<f64>, &Slice)| match slice.tally {
            Tally { errors: 1.., .. } if !self.has_crosses => Some((pixels.clone(), ALERT)),
            Tally { warnings: 1.., .. } => Some((pixels.clone(), AMBER)),
            _ => None,
        };
        for (pixels, colour) in joined(slices.iter().filter_map(flag)) {
            let top = area.rect.top + 1.0;
            picture.block(
                Rect {
                    top,
                    bottom: y,
                    ..bar(&pixels)
                },
                colour,
            );
        }
        for (pixels, slice) in &slices {
            if self.has_crosses && slice.tally.errors > 0 {
                picture.marker(
                    Point::new(f64::midpoint(pixels.start, pixels.end), y),
                    Marker::Cross,
                    ALERT,
                );
            }
        }

        let strip = |pixels: &Range<f64>| (pixels.start / HINT_WIDTH).floor();
        for near in slices.chunk_by(|(one, _), (next, _)| strip(one) == strip(next)) {
            let all = near
                .iter()
                .map(|(_, slice)| slice.tally)
                .fold(Tally::default(), Tally::merge);
            let counts = [
                (all.events, "event"),
                (all.warnings, "warning"),
                (all.errors, "error"),
            ];
            let counts = counts
                .iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, noun)| count_of(count, noun));
            let rect = Rect {
                left: near[0].0.start - 1.0,
                right: near[near.len() - 1].0.end + 1.0,
                ..area.rect
            };
            picture.hint(
                rect,
                vec![lane.name.clone(), counts.collect::<Vec<_>>().join(", ")],
            );
        }
    }
}

/// Some stretches, in which those of one colour that touch have become one. Empty ones are left out.
fn joined(stretches: impl Iterator<Item = (Range<f64>, Colour)>) -> Vec<(Range<f64>, Colour)> {
    let mut joined: Vec<(Range<f64>, Colour)> = Vec::new();
    for (pixels, colour) in stretches.filter(|(pixels, _)| !pixels.is_empty()) {
        match joined.last_mut() {
            Some((last, own)) if *own == colour && pixels.start <= last.end + 0.1 => {
                last.end = last.end.max(pixels.end)
            }
            _ => joined.push((pixels, colour)),
        }
    }
    joined
}
