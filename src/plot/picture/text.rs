//! Text in a picture, and how wide it is on each medium.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef};
use plotters::style::text_anchor::HPos;
use unicode_width::UnicodeWidthChar;

use super::colours::{Colour, GREY, INK};
use super::geometry::Point;
use crate::trace::text::{shorten, visible};

/// The height of a line of text, and of a terminal's cell.
pub const LINE: f64 = 16.0;
/// The width of a terminal's cell.
pub const CELL: f64 = 8.0;
/// No picture has room for more characters on a line.
pub(super) const MOST_CHARACTERS: usize = 400;

pub(super) static FONT: LazyLock<FontRef> = LazyLock::new(|| {
    FontRef::try_from_slice(dejavu::sans::regular()).expect("the built-in font is valid")
});

/// What a picture is drawn on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Medium {
    /// SVG or PNG.
    #[default]
    Image,
    /// A terminal, each of whose cells stands for 8 by 16 pixels.
    Terminal,
}

impl Medium {
    /// The size in pixels that stands for some columns and rows of a terminal.
    pub fn size_of_terminal(columns: u16, rows: u16) -> super::Size {
        super::Size {
            width: f64::from(columns) * CELL,
            height: f64::from(rows) * LINE,
        }
    }

    /// A character that the font lacks is taken to be a square.
    fn character_width(self, character: char, size: f64) -> f64 {
        if self == Self::Terminal {
            return CELL * character.width().unwrap_or(1) as f64;
        }
        let glyph = FONT.glyph_id(character);
        match FONT.units_per_em() {
            Some(em) if glyph.0 != 0 => size * f64::from(FONT.h_advance_unscaled(glyph) / em),
            _ => size,
        }
    }

    pub(super) fn text_width(self, text: &str, size: f64) -> f64 {
        let characters = text.chars().take(MOST_CHARACTERS);
        characters
            .map(|character| self.character_width(character, size))
            .sum()
    }
}

/// One line of text, whose middle is at the height of its point.
pub struct Text {
    pub(super) content: String,
    pub(super) at: Point,
    pub(super) align: HPos,
    pub(super) size: f64,
    pub(super) colour: Colour,
    /// How wide it may be.
    room: f64,
}

impl Text {
    pub const SIZE: f64 = 12.0;

    /// Text that starts at a point.
    pub fn new(content: impl Into<String>, at: Point) -> Self {
        Self {
            content: content.into(),
            at,
            align: HPos::Left,
            size: Self::SIZE,
            colour: INK,
            room: f64::MAX,
        }
    }

    pub fn centred(mut self) -> Self {
        self.align = HPos::Center;
        self
    }

    pub fn ending_there(mut self) -> Self {
        self.align = HPos::Right;
        self
    }

    pub fn sized(mut self, size: f64) -> Self {
        self.size = size;
        self
    }

    pub fn coloured(mut self, colour: Colour) -> Self {
        self.colour = colour;
        self
    }

    pub fn grey(self) -> Self {
        self.coloured(GREY)
    }

    pub fn within(mut self, room: f64) -> Self {
        self.room = room;
        self
    }

    /// The text as it is painted: harmless, and within its room. A long one loses its middle, since
    /// names often differ only at their end.
    pub(super) fn fitted(&self, medium: Medium) -> String {
        let whole = visible(&shorten(&self.content, MOST_CHARACTERS)).into_owned();
        // Room that was measured for a text must hold it, whatever the rounding.
        if medium.text_width(&whole, self.size) <= self.room + 0.01 {
            return whole;
        }
        let room = self.room - medium.character_width('…', self.size);
        let head = self.take_within(whole.chars(), room * 2.0 / 3.0, medium);
        let room_of_tail = room - medium.text_width(&head, self.size);
        let tail = self.take_within(whole.chars().rev(), room_of_tail, medium);
        let tail: String = tail.chars().rev().collect();
        format!("{head}…{tail}")
    }

    fn take_within(
        &self,
        characters: impl Iterator<Item = char>,
        mut room: f64,
        medium: Medium,
    ) -> String {
        let mut taken = String::new();
        for character in characters {
            room -= medium.character_width(character, self.size);
            if room < 0.0 {
                break;
            }
            taken.push(character);
        }
        taken
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_loses_its_middle() {
        let text = Text::new("checkout-service-7\u{1b}", Point::new(0.0, 0.0));
        assert_eq!(text.fitted(Medium::Terminal), "checkout-service-7\\u{1b}");
        let text = Text::new("checkout-service-7", text.at).within(10.0 * CELL);
        assert_eq!(text.fitted(Medium::Terminal), "checko…e-7");
    }
}
