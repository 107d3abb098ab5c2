//! A message sequence chart: a lane for each agent, and a row for each event.

use hashbrown::HashMap;

use crate::Result;
use crate::cell::Cell;
use crate::frame::{Frame, Link, Row};
use crate::plot::layout::frame::{Heading, Key, LegendEntry};
use crate::plot::layout::wording::{by_tags, count_of};
use crate::plot::picture::colours::{ALERT, AMBER, BLUE, FAINT, GREEN, GREY, INK, PALE};
use crate::plot::picture::{LINE, Marker, Pattern, Picture, Point, Rect, Stroke, Text};
use crate::plot::settings::Settings;
use crate::plot::{Chart, Table};
use crate::series::{Group, Grouping, Severity};
use crate::trace::text::Interner;
use crate::trace::time::{MICROSECOND, MILLISECOND, SECOND, format_duration};
use crate::trace::{Batch, Event, Sighting, Tag, TagNames};

const WIDEST_LANE: f64 = 200.0;
const NARROWEST_LANE: f64 = 72.0;
const WIDEST_NOTE: f64 = 480.0;

#[derive(Clone, Copy, PartialEq)]
enum Passage {
    Message,
    /// An agent goes from one lane to another, as from site to site.
    Move,
}

/// An arrow from an event to a lane at some row.
struct Arrow {
    passage: Passage,
    from_row: usize,
    to_lane: u32,
    to_row: usize,
}

struct Sequence<'e> {
    events: Vec<Event<'e>>,
    lanes: Interner,
    /// The lane of each event.
    own_lanes: Vec<u32>,
    arrows: Vec<Arrow>,
    is_by_agent: bool,
}

/// Draws some events, with a lane for each group, or for each agent.
pub fn chart(
    batch: &Batch,
    tag_names: TagNames,
    grouping: &Grouping,
    settings: &Settings,
) -> Result<Chart> {
    let frame = Frame::of_events(batch.clone(), tag_names)?;
    let mut sequence = Sequence {
        events: (0..batch.len()).map(|row| batch.event(row)).collect(),
        lanes: Interner::default(),
        own_lanes: Vec::new(),
        arrows: Vec::new(),
        is_by_agent: grouping.is_empty() || grouping.tags() == [Tag::AGENT],
    };
    sequence.find_lanes(grouping);
    sequence.find_messages(&frame);
    sequence.find_moves();
    Ok(Chart {
        picture: sequence.draw(&by_tags("Sequence", &grouping.names()), settings),
        table: sequence.table(),
    })
}

impl Sequence<'_> {
    fn add_arrow(&mut self, passage: Passage, from_row: usize, to_lane: u32, to_row: usize) {
        if self.own_lanes[from_row] != to_lane {
            self.arrows.push(Arrow {
                passage,
                from_row,
                to_lane,
                to_row,
            });
        }
    }

    /// An event that does not say where it happened is where its agent was last seen.
    fn find_lanes(&mut self, grouping: &Grouping) {
        let mut latest: HashMap<&str, u32> = HashMap::new();
        for event in &self.events {
            let agent = event.get(Tag::AGENT);
            let group = if grouping.is_empty() {
                Group(vec![agent.to_owned()])
            } else {
                grouping.group_of(event)
            };
            let lane = match latest.get(agent) {
                Some(lane) if group.0.iter().all(String::is_empty) => *lane,
                _ => self.lanes.id(&group.name()),
            };
            latest.insert(agent, lane);
            self.own_lanes.push(lane);
        }
    }

    fn find_messages(&mut self, frame: &Frame) {
        for row in 0..self.events.len() {
            let receiver = self.events[row].get(Tag::RECEIVER);
            if !receiver.is_empty()
                && let Some(lane) = self.lane_of_receiver(row, receiver)
            {
                self.add_arrow(Passage::Message, row, lane, row);
            }
            let mut links = [Link::Parent, Link::Message].into_iter();
            let Some(from) = links.find_map(|link| frame.linked_from(row as Row, link)) else {
                continue;
            };
            // An event that names its receiver has its arrow already.
            let has_arrow = !self.events[from as usize].get(Tag::RECEIVER).is_empty();
            if !has_arrow && frame.agent(from) != frame.agent(row as Row) {
                self.add_arrow(Passage::Message, from as usize, self.own_lanes[row], row);
            }
        }
    }

    /// A receiver is where it was last seen, or will be next.
    fn lane_of_receiver(&mut self, row: usize, receiver: &str) -> Option<u32> {
        let mut nearest_first = (0..=row).rev().chain(row..self.events.len());
        match nearest_first.find(|other| self.events[*other].get(Tag::AGENT) == receiver) {
            Some(seen) => Some(self.own_lanes[seen]),
            None if self.is_by_agent => Some(self.lanes.id(receiver)),
            None => None,
        }
    }

    fn find_moves(&mut self) {
        let mut latest: HashMap<(&str, &str), usize> = HashMap::new();
        let mut moves = Vec::new();
        for (row, event) in self.events.iter().enumerate() {
            let before = latest.insert((event.run(), event.get(Tag::AGENT)), row);
            moves.extend(before.map(|before| (before, row)));
        }
        for (before, row) in moves {
            self.add_arrow(Passage::Move, before, self.own_lanes[row], row);
        }
    }

    fn notes(&self) -> Vec<String> {
        let note = |event: &Event| {
            let mut note = Sighting::of(event).description();
            if let Some(nanos) = event.duration() {
                note = format!("{}: {note}", format_duration(nanos));
            }
            if self.is_by_agent {
                note
            } else {
                format!("{}: {note}", event.get(Tag::AGENT))
            }
        };
        self.events.iter().map(note).collect()
    }

    /// The time of each event after the first, with as many decimals as it takes to tell them apart.
    fn offsets(&self, start: Option<i64>) -> Vec<String> {
        let offset = |event: &Event| Some(event.time?.saturating_sub(start?));
        let offsets: Vec<i64> = self.events.iter().filter_map(offset).collect();
        let steps = offsets
            .windows(2)
            .map(|pair| pair[1].saturating_sub(pair[0]).saturating_abs());
        let least_step = steps.filter(|step| *step > 0).min().unwrap_or(SECOND);
        let is_long = offsets.iter().any(|offset| *offset >= SECOND);
        let (unit, name) = if is_long {
            (SECOND, "s")
        } else {
            (MILLISECOND, "ms")
        };
        let decimals = (unit
            .ilog10()
            .saturating_sub(least_step.max(MICROSECOND).ilog10())) as usize;
        let text = |nanos: i64| format!("{:+.decimals$} {name}", nanos as f64 / unit as f64);
        self.events
            .iter()
            .map(|event| offset(event).map(text).unwrap_or_default())
            .collect()
    }

    fn draw(&self, title: &str, settings: &Settings) -> Picture {
        let start = self.events.iter().find_map(|event| event.time);
        let mut subtitle = count_of(self.events.len(), "event");
        if let Some(time) = start {
            subtitle += &format!(" from {} ({})", settings.zone.format(time), settings.zone);
        }
        let mut picture = Picture::headed(
            &Heading {
                title: title.to_owned(),
                subtitle,
            },
            settings,
        );
        if self
            .arrows
            .iter()
            .any(|arrow| arrow.passage == Passage::Move)
        {
            let entry = |name, passage| LegendEntry::new(name, Key::Line(stroke_of(passage)));
            picture.legend(&[
                entry("message", Passage::Message),
                entry("agent moves", Passage::Move),
            ]);
        }

        let offsets = self.offsets(start);
        let notes = self.notes();
        let names: Vec<String> = self.lanes.names().map(str::to_owned).collect();
        let left = picture.margin() + picture.widest(&offsets) + 8.0;
        let mut pitch = (picture.widest(&names) + 16.0).clamp(NARROWEST_LANE, WIDEST_LANE);
        if picture.is_terminal() {
            pitch = pitch.min((picture.width - left) / 2.0 / names.len() as f64);
        }
        let notes_left = left + pitch * names.len() as f64;
        if !picture.is_terminal() {
            let width = notes_left + picture.widest(&notes).min(WIDEST_NOTE) + picture.margin();
            picture.width = picture.width.max(width);
        }
        let right = picture.width - picture.margin();

        let names_y = picture.next_line(12.0);
        let top = picture.bottom;
        let height = LINE + picture.gap(8.0);
        let place = |lane: u32, row: usize| {
            Point::new(
                left + pitch * (f64::from(lane) + 0.5),
                top + height * (row as f64 + 0.5),
            )
        };
        picture.bottom += height * self.events.len() as f64;
        for row in (0..self.events.len()).step_by(2) {
            picture.block(
                Rect::in_row(picture.margin(), right, place(0, row).y, height),
                PALE,
            );
        }
        for (name, lane) in names.into_iter().zip(0..) {
            let x = place(lane, 0).x;
            picture.text(
                Text::new(name, Point::new(x, names_y))
                    .centred()
                    .within(pitch - 8.0),
            );
            picture.line(
                [Point::new(x, top), Point::new(x, picture.bottom - 1.0)],
                Stroke::thin(FAINT),
            );
        }
        for arrow in &self.arrows {
            let from = place(self.own_lanes[arrow.from_row], arrow.from_row);
            let to = place(arrow.to_lane, arrow.to_row);
            let short_of_dot = to.towards(from, 6.0 / from.distance(to));
            picture.arrow(vec![from, short_of_dot], stroke_of(arrow.passage));
        }
        for (row, (offset, note)) in offsets.into_iter().zip(notes).enumerate() {
            let at = place(self.own_lanes[row], row);
            let dot = Marker::Dot { radius: 4.0 };
            let (marker, colour, ink) = match Severity::of(self.events[row].level()) {
                Severity::Error => (Marker::Cross, ALERT, ALERT),
                Severity::Warning => (dot, AMBER, INK),
                Severity::Ordinary => (dot, BLUE, INK),
            };
            picture.marker(at, marker, colour);
            picture.text(
                Text::new(offset, Point::new(left - 8.0, at.y))
                    .ending_there()
                    .grey(),
            );
            picture.hint(Rect::in_row(left, right, at.y, height), vec![note.clone()]);
            picture.text(
                Text::new(note, Point::new(notes_left, at.y))
                    .coloured(ink)
                    .within(right - notes_left),
            );
        }
        picture.finish(Vec::new())
    }

    fn table(&self) -> Table {
        let mut table = Table::new([
            "time",
            "lane",
            "to",
            "action",
            "level",
            "message",
            "file",
            "file_line",
            "moves_to",
        ]);
        for (row, event) in self.events.iter().enumerate() {
            let to = |passage: Passage| -> Cell {
                let arrow = self
                    .arrows
                    .iter()
                    .find(|arrow| arrow.from_row == row && arrow.passage == passage);
                arrow
                    .map(|arrow| self.lanes.name(arrow.to_lane).to_owned())
                    .into()
            };
            let event = Sighting::of(event);
            table.rows.push(vec![
                Cell::time(event.time),
                self.lanes.name(self.own_lanes[row]).to_owned().into(),
                to(Passage::Message),
                event.action.into(),
                event.level.into(),
                event.message.into(),
                event.file.into(),
                event.file_line.into(),
                to(Passage::Move),
            ]);
        }
        table
    }
}

fn stroke_of(passage: Passage) -> Stroke {
    match passage {
        Passage::Message => Stroke::new(GREY, 1.25),
        Passage::Move => Stroke::new(GREEN, 2.0).with(Pattern::Dashed),
    }
}
