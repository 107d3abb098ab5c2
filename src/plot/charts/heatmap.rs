//! The distribution of latency over time: how many spans of each duration started in each slot.

use std::ops::Range;

use crate::Result;
use crate::cell::Cell;
use crate::plot::Chart;
use crate::plot::layout::axis::Axis;
use crate::plot::layout::curve::Curve;
use crate::plot::layout::figure::{Panel, Tile};
use crate::plot::layout::frame::{Heading, Key, LegendEntry};
use crate::plot::layout::groups::{self, Standing};
use crate::plot::layout::time_grid::{Binned, TimeGrid};
use crate::plot::layout::wording::{by_tags, count_of, milliseconds};
use crate::plot::picture::Medium;
use crate::plot::picture::colours::{Colour, on_scale};
use crate::plot::settings::{Compared, Settings, Side};
use crate::series::{Bin, Durations, Latency, Readings, Unit};

/// From few spans to many. Each is darker than the one before, so the order shows in grey too.
const HEAT: [Colour; 5] = [
    Colour(0xF3, 0xE5, 0x8C),
    Colour(0x8F, 0xD0, 0x7A),
    Colour(0x2F, 0xA5, 0x9A),
    Colour(0x2F, 0x68, 0xA8),
    Colour(0x4A, 0x23, 0x87),
];
const SPANS_IN_SLOT: usize = 80;
/// How many groups have a panel, unless the user says.
const USUAL_PANELS: usize = 4;
/// Into how many bands a factor of ten may be cut, the finest first.
const BANDS_PER_DECADE: [f64; 7] = [40.0, 20.0, 12.0, 8.0, 5.0, 3.0, 1.0];
const MOST_BANDS: f64 = 44.0;
const MOST_BANDS_IN_TERMINAL: f64 = 16.0;

/// Bands of latency, each a fixed factor above the one before.
struct Bands {
    /// In milliseconds.
    edges: Vec<f64>,
    /// Whether the lowest band is that of the spans that took no time.
    has_zeros: bool,
}

/// The spans of one slot in one band.
struct Patch {
    millis: Range<f64>,
    is_of_zeros: bool,
    count: usize,
}

impl Bands {
    fn covering(groups: &[Binned<Durations>], medium: Medium) -> Self {
        let mut low = f64::MAX;
        let mut high: f64 = 0.0;
        let mut are_whole = true;
        let mut has_zeros = false;
        for bin in groups
            .iter()
            .flat_map(|group| group.bins.sides())
            .flat_map(|(_, bins)| bins)
        {
            let values = bin.total.millis.values();
            let positive = &values[values.partition_point(|millis| *millis <= 0.0)..];
            has_zeros |= positive.len() < values.len();
            if let (Some(least), Some(greatest)) = (positive.first(), positive.last()) {
                low = low.min(*least);
                high = high.max(*greatest);
                are_whole &= least.fract() == 0.0 && greatest.fract() == 0.0;
            }
        }
        let range = if high > 0.0 {
            low.log10()..high.log10()
        } else {
            0.0..0.0
        };
        let most = if medium == Medium::Terminal {
            MOST_BANDS_IN_TERMINAL
        } else {
            MOST_BANDS
        };
        let fits = |bands: &f64| bands * (range.end - range.start) <= most;
        let per_decade = BANDS_PER_DECADE.into_iter().find(fits).unwrap_or(1.0);
        let steps = (range.start * per_decade).floor() as i32 - 1
            ..=(range.end * per_decade).floor() as i32 + 2;
        // To three digits, so that the edges in the numbers are exactly those that were used.
        let edge = |step: i32| format!("{:.2e}", 10f64.powf(f64::from(step) / per_decade)).parse();
        let mut edges: Vec<f64> = steps.flat_map(edge).collect();
        if are_whole {
            // A band between two whole milliseconds would be a stripe that is always empty.
            edges = edges.into_iter().map(f64::ceil).collect();
            edges.dedup();
        }
        if has_zeros {
            edges.insert(0, edges[0] / 10f64.powf(1.0 / per_decade));
        }
        Self { edges, has_zeros }
    }

    fn patches(&self, spans: &Durations) -> Vec<Patch> {
        let values = spans.millis.values();
        let mut patches = Vec::new();
        let mut counted = 0;
        for (place, edges) in self.edges.windows(2).enumerate() {
            let below_top = values.partition_point(|millis| *millis < edges[1]);
            if below_top > counted {
                patches.push(Patch {
                    millis: edges[0]..edges[1],
                    is_of_zeros: self.has_zeros && place == 0,
                    count: below_top - counted,
                });
            }
            counted = below_top;
        }
        patches
    }

    fn axis(&self, title: String) -> Axis {
        let low = self.edges[0];
        let high = self.edges[self.edges.len() - 1];
        let mut axis = Axis::log(low, high, &Unit::Milliseconds, title);
        axis.low = low;
        axis.high = high;
        axis
    }
}

/// One panel's spans.
struct PanelSpans<'g> {
    title: String,
    side: Side,
    bins: &'g [Bin<Durations>],
}

/// Draws a panel for each group, and above each one for its baseline.
pub fn chart(spans: &Compared<&Readings<Latency>>, settings: &Settings) -> Result<Chart> {
    let grid = TimeGrid::filled(spans, SPANS_IN_SLOT, settings)?;
    let groups = grid.bin(spans, Durations::in_slots);
    let bands = Bands::covering(&groups, settings.medium);
    let shown = most_prominent(&grid, &groups, settings.top.unwrap_or(USUAL_PANELS));
    let panels = spans_of_panels(&shown);

    let counts = panels
        .iter()
        .flat_map(|own| own.bins)
        .flat_map(|bin| bands.patches(&bin.total));
    let most = counts.map(|patch| patch.count).max().unwrap_or(1);
    let panels = panels.iter().map(|own| panel(own, &grid, &bands, most));
    let heading = Heading {
        title: by_tags("Distribution of latency over time", &spans.current.tags),
        subtitle: format!(
            "{}, in slots of {}",
            count_of(spans.current.count(), "span"),
            grid.width()
        ),
    };
    let mut figure = grid.figure(heading, panels.collect(), settings);
    figure.is_grid = true;
    figure.legend = legend(most);
    if bands.has_zeros {
        figure
            .notes
            .push("The bottom row has the spans that took no time.".to_owned());
    }
    figure
        .notes
        .extend(groups::note_on_choice(shown.len(), groups.len()));

    let row = |patch: Patch| {
        let from = if patch.is_of_zeros {
            0.0
        } else {
            patch.millis.start
        };
        vec![
            from.into(),
            patch.millis.end.into(),
            Cell::from(patch.count),
        ]
    };
    let rows = |_, bin: &Bin<Durations>| bands.patches(&bin.total).into_iter().map(row);
    Ok(Chart {
        picture: figure.draw(settings),
        table: grid.table(&groups, &["from_ms", "to_ms", "count"], settings, rows),
    })
}

fn most_prominent<'g>(
    grid: &TimeGrid,
    groups: &'g [Binned<Durations>],
    top: usize,
) -> Vec<&'g Binned<Durations>> {
    let standings: Vec<Standing> = groups
        .iter()
        .map(|group| Standing::of_spans(grid, group))
        .collect();
    let order = groups::by_prominence(&standings).into_iter();
    order.take(top).map(|place| &groups[place]).collect()
}

fn spans_of_panels<'g>(groups: &[&'g Binned<Durations>]) -> Vec<PanelSpans<'g>> {
    let mut panels = Vec::new();
    for group in groups {
        for (side, bins) in group.bins.sides() {
            let mut title = if group.group.0.is_empty() {
                "latency".to_owned()
            } else {
                group.group.name()
            };
            if side == Side::Baseline {
                title += ", baseline";
            }
            panels.push(PanelSpans { title, side, bins });
        }
    }
    panels
}

/// Colours follow the logarithm of the count, so that a single slow span shows beside thousands.
fn colour_of(count: usize, most: usize) -> Colour {
    on_scale(&HEAT, (count as f64).ln() / (most.max(2) as f64).ln())
}

fn panel(own: &PanelSpans, grid: &TimeGrid, bands: &Bands, most: usize) -> Panel {
    let axis = grid.axis();
    let half = grid.slots.width as f64 / 2.0;
    let mut tiles = Vec::new();
    let mut unfinished = Vec::new();
    for bin in own.bins {
        let Some(middle) = grid.middle(own.side, bin.slot) else {
            continue;
        };
        if bin.total.unfinished > 0 {
            unfinished.push(middle);
        }
        for patch in bands.patches(&bin.total) {
            let [from, to] = [patch.millis.start, patch.millis.end].map(milliseconds);
            let took = if patch.is_of_zeros {
                "no time".to_owned()
            } else {
                format!("{from} to {to}")
            };
            let spans = format!("{} of {took}", count_of(patch.count, "span"));
            tiles.push(Tile {
                x: middle - half..middle + half,
                y: patch.millis,
                colour: colour_of(patch.count, most),
                hint: vec![axis.describe(middle - half), spans],
            });
        }
    }
    let curves = vec![Curve::unfinished(unfinished.into_iter())];
    Panel {
        tiles,
        ..Panel::new(bands.axis(own.title.clone()), curves)
    }
}

fn legend(most: usize) -> Vec<LegendEntry> {
    let at_step = |step: u8| (most as f64).powf(f64::from(step) / 4.0).round() as usize;
    let mut counts: Vec<usize> = (0..=4).map(at_step).collect();
    counts.dedup();
    let entry = |count: usize| {
        LegendEntry::new(count_of(count, "span"), Key::Swatch(colour_of(count, most)))
    };
    counts.into_iter().map(entry).collect()
}
