//! What stands around every chart: its title and legend above it, and its small print below.

use crate::plot::picture::colours::Colour;
use crate::plot::picture::{LINE, Marker, Medium, Picture, Point, Rect, Stroke, Text};
use crate::plot::settings::Settings;

const USUAL_WIDTH: f64 = 960.0;
/// A smaller picture is laid out at this width, and then scaled down.
const LEAST_WIDTH: f64 = 480.0;
const TITLE_SIZE: f64 = 16.0;
/// The room for the sample in an entry of the legend, and the most for its name.
const KEY_WIDTH: f64 = 32.0;
const LONGEST_NAME: f64 = 320.0;

/// The words at the top of a chart.
pub struct Heading {
    pub title: String,
    /// What was drawn, and from how much.
    pub subtitle: String,
}

/// How an entry of the legend looks.
#[derive(Clone, Copy, PartialEq)]
pub enum Key {
    Line(Stroke),
    Marker(Marker, Colour),
    Swatch(Colour),
}

#[derive(Clone, PartialEq)]
pub struct LegendEntry {
    pub name: String,
    pub key: Key,
}

impl LegendEntry {
    pub fn new(name: impl Into<String>, key: Key) -> Self {
        let name = name.into();
        Self { name, key }
    }
}

impl Picture {
    /// A picture with nothing but its heading.
    pub(in crate::plot) fn headed(heading: &Heading, settings: &Settings) -> Self {
        let width = settings.size.map_or(USUAL_WIDTH, |size| size.width);
        let width = match settings.medium {
            Medium::Image => width.max(LEAST_WIDTH),
            Medium::Terminal => width,
        };
        let mut picture = Self::new(settings.medium, width);
        picture.chosen_size = settings.size;
        picture.bottom = picture.gap(10.0);
        let title = settings.title.as_ref().unwrap_or(&heading.title);
        let text = picture.next_text(title, 8.0).sized(TITLE_SIZE);
        picture.text(text);
        if !heading.subtitle.is_empty() {
            let text = picture.next_text(&heading.subtitle, 2.0).grey();
            picture.text(text);
        }
        picture.bottom += picture.gap(6.0);
        picture
    }

    /// A text for the whole of the next line.
    pub(in crate::plot) fn next_text(&mut self, content: &str, white_space: f64) -> Text {
        let at = Point::new(self.margin(), self.next_line(white_space));
        Text::new(content, at).within(self.width - 2.0 * self.margin())
    }

    /// Adds a legend below what is there. Plotters' own would lie on the data.
    pub(in crate::plot) fn legend(&mut self, entries: &[LegendEntry]) {
        let mut at = Point::new(f64::MAX, 0.0);
        for entry in entries {
            let room = self.text_width(&entry.name).min(LONGEST_NAME);
            if at.x + KEY_WIDTH + room > self.width - self.margin() {
                at = Point::new(self.margin(), self.next_line(3.0));
            }
            let centre = at.moved(12.0, 0.0);
            match entry.key {
                Key::Line(stroke) => self.line([at, at.moved(23.0, 0.0)], stroke),
                Key::Marker(marker, colour) => self.marker(centre, marker, colour),
                Key::Swatch(colour) => self.block(Rect::around(centre, 22.0, 11.0), colour),
            }
            self.text(Text::new(&entry.name, at.moved(KEY_WIDTH, 0.0)).within(room));
            at.x += KEY_WIDTH + room + 16.0;
        }
    }

    /// How high some small print will be, with the margin below it.
    pub(in crate::plot) fn height_of_notes(&self, notes: &[String]) -> f64 {
        LINE * self.wrapped(notes).len() as f64 + self.gap(10.0)
    }

    /// Ends the picture with its small print.
    pub(in crate::plot) fn finish(mut self, notes: Vec<String>) -> Self {
        for line in self.wrapped(&notes) {
            let text = self.next_text(&line, 0.0).grey();
            self.text(text);
        }
        self.bottom += self.gap(10.0);
        self.notes = notes;
        self
    }

    fn wrapped(&self, notes: &[String]) -> Vec<String> {
        let mut lines = Vec::new();
        for note in notes {
            let mut line = String::new();
            for word in note.split_inclusive(' ') {
                let width = self.text_width(&line) + self.text_width(word.trim_end());
                if width > self.width - 2.0 * self.margin() && !line.is_empty() {
                    lines.push(line.trim_end().to_owned());
                    line.clear();
                }
                line.push_str(word);
            }
            lines.push(line);
        }
        lines
    }
}
