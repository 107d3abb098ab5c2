//! The part of a picture in which data is drawn, with its horizontal axis and the marks on that.

use super::axis::{Axis, Tick};
use crate::plot::picture::colours::{GREY, GRID, INK};
use crate::plot::picture::{LINE, Pattern, Picture, Point, Rect, Stroke, Text};

/// The most ticks of a horizontal axis.
const MOST_TICKS: usize = 12;
/// The least space between two labels.
const LABEL_GAP: f64 = 16.0;
const LONGEST_MARK: f64 = 280.0;

/// A line across a chart at some value of its horizontal axis.
#[derive(Clone)]
pub struct Rule {
    pub x: f64,
    pub label: String,
}

pub struct Area<'a> {
    pub rect: Rect,
    pub across: &'a Axis,
}

impl Area<'_> {
    pub fn x(&self, value: f64) -> f64 {
        self.rect.left + self.across.share(value) * self.rect.width()
    }

    /// As many ticks as there is room for labels.
    fn ticks(&self, picture: &Picture) -> Vec<Tick> {
        let fits = |ticks: &Vec<Tick>| {
            let widths = ticks.iter().map(|tick| picture.text_width(&tick.label));
            let needed = widths.fold(0.0, f64::max) + LABEL_GAP;
            let is_apart = |pair: &[Tick]| self.x(pair[1].value) - self.x(pair[0].value) >= needed;
            ticks.windows(2).all(is_apart)
        };
        let mut choices = (2..=MOST_TICKS).rev().map(|most| self.across.ticks(most));
        choices.find(fits).unwrap_or_else(|| self.across.ticks(2))
    }

    /// Draws the upright grid and the axis's line, which belong behind the data.
    pub fn draw_grid(&self, picture: &mut Picture) {
        let Rect {
            left,
            right,
            top,
            bottom,
        } = self.rect;
        for tick in self.ticks(picture) {
            let x = self.x(tick.value);
            picture.line(
                [Point::new(x, top), Point::new(x, bottom + 4.0)],
                Stroke::thin(GRID),
            );
        }
        if !picture.is_terminal() {
            picture.line(
                [Point::new(left, bottom), Point::new(right, bottom)],
                Stroke::thin(GREY),
            );
        }
        if let Some(period) = self.across.period() {
            picture.time_strip(self.rect, period);
        }
    }

    /// Writes the labels of the ticks at some height.
    pub fn draw_labels(&self, picture: &mut Picture, y: f64) {
        for tick in self.ticks(picture) {
            let half = picture.text_width(&tick.label) / 2.0;
            let x = self
                .x(tick.value)
                .min(picture.width - half - picture.gap(4.0));
            picture.text(Text::new(tick.label, Point::new(x, y)).centred().grey());
        }
    }

    /// Writes the labels and the title of the axis on the picture's next lines.
    pub fn draw_axis_below(&self, picture: &mut Picture) {
        let y = picture.next_line(10.0);
        self.draw_labels(picture, y);
        let at = Point::new(self.rect.centre().x, picture.next_line(4.0));
        let title = Text::new(&self.across.title, at).centred().grey();
        picture.text(title.within(self.rect.width()));
    }

    /// Draws the lines of some rules.
    pub fn draw_rules(&self, picture: &mut Picture, rules: &[Rule]) {
        for rule in rules {
            let x = self.x(rule.x);
            let ends = [
                Point::new(x, self.rect.top),
                Point::new(x, self.rect.bottom - 1.0),
            ];
            picture.line(ends, Stroke::new(INK, 1.25).with(Pattern::Dashed));
            let lines = vec![rule.label.clone(), self.across.describe(rule.x)];
            picture.hint(
                Rect::around(Point::new(x, self.rect.centre().y), 6.0, self.rect.height()),
                lines,
            );
        }
    }

    /// Writes the labels of some rules, which are in order, on the line above the area. A label that has no
    /// room is left out.
    pub fn draw_rule_labels(&self, picture: &mut Picture, rules: &[Rule]) {
        let y = self.rect.top - LINE / 2.0;
        let mut free_from = self.rect.left;
        for rule in rules {
            let width = picture
                .text_width(&rule.label)
                .min(LONGEST_MARK)
                .min(self.rect.width());
            let centred = self.x(rule.x) - width / 2.0;
            let left = centred.max(free_from).min(self.rect.right - width);
            if left >= free_from - 1.0 && left <= self.x(rule.x) {
                picture.text(Text::new(&rule.label, Point::new(left, y)).within(width));
                free_from = left + width + 8.0;
            }
        }
    }
}
