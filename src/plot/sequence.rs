//! A message sequence chart: a lane for each agent, and a row for each event.

use plotters::style::text_anchor::HPos;

use super::Chart;
use super::picture::{
    ALERT, AMBER, BLUE, GREY, GRID, INK, MARGIN, PALE, Picture, Shape, TEXT, label, text_width,
};
use crate::Result;
use crate::cell::Cell;
use crate::frame::{Frame, Link, Row};
use crate::trace::text::{Interner, counted};
use crate::trace::time::{Zone, format_duration};
use crate::trace::{Batch, Event, Field, Level, Sighting, Tag, TagNames};

const ROW: f64 = 24.0;

/// Where an event's message goes.
#[derive(Clone, Copy)]
enum Arrow<'a> {
    /// To the agent that it names as its receiver.
    Sent(&'a str),
    /// To the event that a link leads to: a child span, or an answer.
    Answered(usize),
}

fn arrows<'a>(frame: &Frame, events: &[Event<'a>]) -> Vec<(usize, Arrow<'a>)> {
    let receiver_of = |row: usize| events[row].get(Tag::RECEIVER);
    let mut arrows = Vec::new();
    for row in 0..events.len() {
        if !receiver_of(row).is_empty() {
            arrows.push((row, Arrow::Sent(receiver_of(row))));
        }
        let linked = [Link::Parent, Link::Message]
            .into_iter()
            .find_map(|link| frame.linked_from(row as Row, link));
        // An event that names its receiver has its arrow already.
        if let Some(from) = linked
            && receiver_of(from as usize).is_empty()
            && frame.agent(from) != frame.agent(row as Row)
        {
            arrows.push((from as usize, Arrow::Answered(row)));
        }
    }
    arrows
}

/// Draws some events, with a lane for each value of `by`, or for each agent.
pub fn chart(batch: &Batch, tag_names: TagNames, by: Option<&Field>, zone: Zone) -> Result<Chart> {
    let frame = Frame::of_events(batch.clone(), tag_names)?;
    let (events, agent): (Vec<Event>, _) = (
        (0..batch.len()).map(|row| batch.event(row)).collect(),
        Field::from(Tag::AGENT),
    );
    let (by, mut lanes) = (by.unwrap_or(&agent), Interner::default());
    let own: Vec<u32> = events
        .iter()
        .map(|event| lanes.id(&by.value(event)))
        .collect();
    // A receiver is where it was last seen, or will be next.
    let mut lane_of = |row: usize, receiver: &str| {
        let seen = (0..=row)
            .rev()
            .chain(row..events.len())
            .find(|other| events[*other].get(Tag::AGENT) == receiver);
        seen.map(|other| own[other])
            .or_else(|| (by.tag == Tag::AGENT).then(|| lanes.id(receiver)))
    };
    let end_of = |(row, arrow): (usize, Arrow)| match arrow {
        Arrow::Sent(receiver) => Some((row, lane_of(row, receiver)?, row)),
        Arrow::Answered(later) => Some((row, own[later], later)),
    };
    let arrows: Vec<(usize, u32, usize)> = arrows(&frame, &events)
        .into_iter()
        .filter_map(end_of)
        .filter(|(row, lane, _)| own[*row] != *lane)
        .collect();
    let start = events.iter().find_map(|event| event.time);
    let (left, pitch) = (
        if start.is_some() { 100.0 } else { MARGIN },
        (640.0 / lanes.count() as f64).clamp(96.0, 150.0),
    );
    let x = |lane: u32| left + pitch * (f64::from(lane) + 0.5);
    let notes: Vec<String> = events
        .iter()
        .map(Sighting::of)
        .map(|event| {
            if by.tag != Tag::AGENT {
                format!("{}: {}", event.agent, event.description())
            } else {
                event.description()
            }
        })
        .map(|note| crate::trace::text::shorten(&note, 64).into_owned())
        .map(|note| label(&note, 440.0))
        .collect();
    let column = left + pitch * lanes.count() as f64;
    let title = format!(
        "Sequence of {}{}",
        counted(events.len(), "event"),
        start.map_or(String::new(), |time| format!(
            " from {} ({zone})",
            zone.format(time)
        ))
    );
    let mut picture = Picture::titled(
        &title,
        (column
            + notes
                .iter()
                .map(|note| text_width(note, TEXT))
                .fold(0.0, f64::max)
            + 2.0 * MARGIN)
            .max(560.0),
    );
    let (top, y) = (56.0, |row: usize| 86.0 + ROW * row as f64);
    picture.size.1 = y(events.len());
    let right = picture.size.0 - MARGIN;
    picture
        .shapes
        .extend((0..events.len()).step_by(2).map(|row| {
            Shape::Block(
                (MARGIN, y(row) - ROW / 2.0),
                (right, y(row) + ROW / 2.0),
                PALE,
            )
        }));
    for (name, lane) in lanes.names().zip(0..) {
        picture.text(
            label(if name.is_empty() { "(none)" } else { name }, pitch - 8.0),
            (x(lane), top),
            HPos::Center,
            INK,
        );
        picture.line(
            (x(lane), top + 12.0),
            (x(lane), y(events.len()) - ROW / 2.0),
            GRID,
            2.0,
        );
    }
    for &(row, lane, later) in &arrows {
        let (from, side) = (
            (x(own[row]), y(row)),
            if lane > own[row] { -1.0 } else { 1.0 },
        );
        let to = (
            x(lane) + side * if later == row { 1.0 } else { 5.0 },
            y(later),
        );
        picture.line(from, to, GREY, 1.25);
        picture.arrowhead(from, to, GREY);
    }
    for (row, (event, note)) in events.iter().zip(notes).enumerate() {
        let (at, is_error) = ((x(own[row]), y(row)), event.level() >= Some(Level::Error));
        match event.level() {
            _ if is_error => picture.cross(at, ALERT),
            level => picture.shapes.push(Shape::Dot(
                at,
                4.0,
                if level == Some(Level::Warning) {
                    AMBER
                } else {
                    BLUE
                },
            )),
        }
        picture.text(
            note,
            (column, at.1),
            HPos::Left,
            if is_error { ALERT } else { INK },
        );
        event.time.zip(start).into_iter().for_each(|(time, start)| {
            picture.text(
                format!("+{}", format_duration(time - start)),
                (left - 8.0, at.1),
                HPos::Right,
                GREY,
            )
        });
    }
    let row = |(row, event): (usize, &Event)| {
        let to = arrows
            .iter()
            .find(|(from, ..)| *from == row)
            .map(|(_, lane, _)| lanes.name(*lane).to_owned());
        let event = Sighting::of(event);
        vec![
            Cell::time(event.time),
            lanes.name(own[row]).to_owned().into(),
            to.into(),
            event.action.into(),
            event.level.into(),
            event.message.into(),
            event.file.into(),
            event.file_line.into(),
        ]
    };
    Ok(Chart::new(
        picture,
        &[
            "time",
            "lane",
            "to",
            "action",
            "level",
            "message",
            "file",
            "file_line",
        ],
        events.iter().enumerate().map(row).collect(),
    ))
}
