//! A lane for each agent, with its events, warnings and errors over time.

use plotters::style::text_anchor::HPos;

use super::picture::{
    ALERT, AMBER, BLUE, INK, MARGIN, PALE, Picture, Shape, TEXT, WIDTH, label, text_width,
};
use super::{Chart, Clocking};
use crate::Result;
use crate::ingest::Trace;
use crate::trace::{Field, Tag, number};

/// The most lanes. Past that, those with no error and the fewest events share the last.
const MAX_LANES: usize = 600;
/// About the most marks of one sort, which keeps the file small.
const MAX_MARKS: usize = 6000;

/// Draws a lane for each value of `by`, or for each agent.
pub fn chart(trace: &Trace, clocking: &Clocking, by: Option<&Field>) -> Result<Chart> {
    let (slots, agent) = (clocking.slots(400)?, Field::from(Tag::AGENT));
    let by = by.unwrap_or(&agent);
    let mut lanes = slots.count_events(trace, Some(by))?;
    let rows = slots.rows(&lanes, true);
    let rest = lanes.split_off(lanes.len().min(MAX_LANES));
    lanes.sort_by(|a, b| number::order(&a.0, &b.0));
    if !rest.is_empty() {
        let mut shared = (
            format!("{} more", rest.len()),
            hashbrown::HashMap::<u32, [u64; 3]>::new(),
        );
        rest.iter()
            .flat_map(|(_, counts)| counts)
            .for_each(|(slot, count)| {
                (0..3).for_each(|at| shared.1.entry(*slot).or_default()[at] += count[at])
            });
        lanes.push(shared);
    }
    let mut picture = Picture::titled(&format!("Timeline by {}", by.name), WIDTH);
    let has = |what: usize| {
        lanes
            .iter()
            .any(|(_, counts)| counts.values().any(|count| count[what] > 0))
    };
    let sorts = [
        ("events", BLUE, 0.22),
        ("warnings", AMBER, 0.34),
        ("errors", ALERT, 0.42),
    ];
    picture.legend(
        (0..3)
            .filter(|what| has(*what))
            .map(|what| (sorts[what].0.to_owned(), what)),
        |picture, what, (x, y)| match what {
            2 => picture.cross((x, y), ALERT),
            _ => picture.shapes.push(Shape::Block(
                (x - 2.0, y - 5.0),
                (x + 2.0, y + 5.0),
                sorts[what].1,
            )),
        },
    );
    let names: Vec<String> = lanes
        .iter()
        .map(|(name, _)| label(if name.is_empty() { "(none)" } else { name }, 240.0))
        .collect();
    let left = MARGIN
        + 8.0
        + names
            .iter()
            .map(|name| text_width(name, TEXT))
            .fold(24.0, f64::max);
    let (right, top, height, axis) = (
        WIDTH - 48.0,
        picture.size.1 + 4.0,
        if lanes.len() > 24 { 15.0 } else { 26.0 },
        slots.axis(),
    );
    let middle = |lane: usize| top + height * (lane as f64 + 0.5);
    picture
        .shapes
        .extend((0..lanes.len()).step_by(2).map(|lane| {
            Shape::Block(
                (MARGIN, middle(lane) - height / 2.0),
                (right, middle(lane) + height / 2.0),
                PALE,
            )
        }));
    axis.draw_below(
        &mut picture,
        (left, right),
        (top, top + height * lanes.len() as f64),
        true,
    );
    let x = |slot: u32| left + axis.share(slots.middle(slot)) * (right - left);
    for (what, (_, colour, size)) in sorts.into_iter().enumerate() {
        let filled = |lane: usize| {
            (0..slots.count)
                .filter(|slot| lanes[lane].1.get(slot).is_some_and(|count| count[what] > 0))
                .collect::<Vec<u32>>()
        };
        let filled: Vec<Vec<u32>> = (0..lanes.len()).map(filled).collect();
        // Marks that are near each other join, across wider gaps the more there are.
        let marks = |gap: u32| {
            filled
                .iter()
                .map(|slots| slots.chunk_by(|a, b| b - a <= gap).count())
                .sum::<usize>()
        };
        let gap = (1..).find(|gap| marks(*gap) <= MAX_MARKS).unwrap_or(1);
        for (lane, stretch) in filled.iter().enumerate().flat_map(|(lane, slots)| {
            slots
                .chunk_by(|a, b| b - a <= gap)
                .map(move |stretch| (lane, stretch))
        }) {
            let (from, to, y) = (x(stretch[0]), x(stretch[stretch.len() - 1]), middle(lane));
            match (what, stretch.len()) {
                (2, 1) => picture.cross((from, y), colour),
                _ => picture.shapes.push(Shape::Block(
                    (from - 1.0, y - height * size),
                    (to + 1.0, y + height * size),
                    colour,
                )),
            }
        }
    }
    names
        .into_iter()
        .enumerate()
        .for_each(|(lane, name)| picture.text(name, (left - 8.0, middle(lane)), HPos::Right, INK));
    Ok(Chart::new(picture, &slots.columns(Some(by)), rows))
}
