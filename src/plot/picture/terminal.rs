//! Paints a picture with a terminal's characters. Lines are made of Braille patterns, which have two by
//! four dots in a cell.

use std::fmt::Write;

use anstyle::{Ansi256Color, Color, Style};
use plotters::style::text_anchor::HPos;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::colours::{Colour, GRID, GROUND, INK, PALE, lightness};

use super::{CELL, LINE, Marker, Medium, Picture, Point, Rect, Shape, Stroke, Text};

/// The pixels from one dot of a Braille pattern to the next.
const DOT: f64 = 4.0;
/// The pattern with no dots.
const BRAILLE: u32 = 0x2800;
/// The bit of each dot, by row and column.
const BRAILLE_BITS: [[u8; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];
/// Where there are no colours, blocks are told apart by these, from light to dark.
const SHADES: [char; 4] = ['░', '▒', '▓', '█'];

#[derive(Clone, Copy, Default, PartialEq)]
enum Content {
    #[default]
    Blank,
    Dots(u8),
    Character(char),
    /// The right half of a wide character.
    Covered,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    content: Content,
    colour: Option<Colour>,
    ground: Option<Colour>,
}

struct Screen {
    rows: Vec<Vec<Cell>>,
}

impl Picture {
    /// The picture as lines of text, with or without colours.
    pub fn terminal(&self, has_colour: bool) -> String {
        let row = vec![Cell::default(); (self.width / CELL) as usize];
        let mut screen = Screen {
            rows: vec![row; (self.bottom / LINE).ceil() as usize],
        };
        // Grids, stripes and bands would only blur so coarse a picture.
        let is_backdrop = |colour: &Colour| [GRID, PALE, GROUND].contains(colour);
        for shape in &self.shapes {
            match shape {
                Shape::Line { points, stroke } if !is_backdrop(&stroke.colour) => {
                    screen.line(points, *stroke)
                }
                Shape::Block { area, colour } if !is_backdrop(colour) => {
                    screen.block(area, *colour)
                }
                Shape::Marker { at, marker, colour } => screen.marker(*at, *marker, *colour),
                Shape::Text(text) => screen.text(text),
                Shape::Line { .. } | Shape::Block { .. } | Shape::Polygon { .. } => {}
            }
        }
        let lines = screen
            .rows
            .iter()
            .map(|row| line_of(row, has_colour) + "\n");
        lines.collect()
    }
}

impl Screen {
    fn cell(&mut self, at: Point) -> Option<&mut Cell> {
        if at.x < 0.0 || at.y < 0.0 {
            return None;
        }
        let row = self.rows.get_mut((at.y / LINE) as usize)?;
        row.get_mut((at.x / CELL) as usize)
    }

    fn dot(&mut self, at: Point, colour: Colour) {
        let Some(cell) = self.cell(at) else {
            return;
        };
        let bit = BRAILLE_BITS[(at.y % LINE / DOT) as usize][(at.x % CELL / DOT) as usize];
        cell.content = match cell.content {
            Content::Blank => Content::Dots(bit),
            Content::Dots(bits) => Content::Dots(bits | bit),
            Content::Character(_) | Content::Covered => return,
        };
        cell.colour = Some(colour);
    }

    fn put(&mut self, at: Point, content: Content, colour: Colour) {
        if let Some(cell) = self.cell(at) {
            cell.content = content;
            cell.colour = Some(colour);
        }
    }

    fn line(&mut self, points: &[Point], stroke: Stroke) {
        let coarseness = 2.0;
        for piece in stroke.pattern.pieces(points, coarseness) {
            for ends in piece.windows(2) {
                let steps = (ends[0].distance(ends[1]) / (DOT / 2.0)).ceil().max(1.0);
                for step in 0..=steps as u32 {
                    self.dot(
                        ends[0].towards(ends[1], f64::from(step) / steps),
                        stroke.colour,
                    );
                }
            }
        }
    }

    /// Fills the cells whose middles a block covers, and at least one.
    fn block(&mut self, area: &Rect, colour: Colour) {
        let covered = |from: f64, to: f64, side: f64| {
            let cells = (from / side).round() as i64..(to / side).round() as i64;
            let middle = ((from + to) / 2.0 / side) as i64;
            if cells.is_empty() {
                middle..middle + 1
            } else {
                cells
            }
        };
        for row in covered(area.top, area.bottom, LINE) {
            for column in covered(area.left, area.right, CELL) {
                let at = Point::new(column as f64 * CELL, row as f64 * LINE);
                if area.height() <= DOT {
                    self.put(at, Content::Character('━'), colour);
                } else if let Some(cell) = self.cell(at) {
                    *cell = Cell::default();
                    cell.ground = Some(colour);
                }
            }
        }
    }

    fn marker(&mut self, at: Point, marker: Marker, colour: Colour) {
        let character = match marker {
            Marker::Dot { radius } if radius < DOT => return self.dot(at, colour),
            Marker::Dot { .. } => '●',
            Marker::Cross => '×',
            Marker::Diamond => '◆',
            Marker::Peak => '▲',
            Marker::Arrowhead { angle } if angle.cos() < 0.0 => '<',
            Marker::Arrowhead { .. } => '>',
        };
        self.put(at, Content::Character(character), colour);
    }

    fn text(&mut self, text: &Text) {
        let content = text.fitted(Medium::Terminal);
        let width = content.width() as f64 * CELL;
        let left = match text.align {
            HPos::Left => text.at.x,
            HPos::Center => text.at.x - width / 2.0,
            HPos::Right => text.at.x - width,
        };
        let mut at = Point::new((left / CELL).round().max(0.0) * CELL, text.at.y);
        for character in content.chars() {
            let columns = character.width().unwrap_or(0);
            let wide = [Content::Character(character), Content::Covered];
            for content in wide.into_iter().take(columns) {
                self.put(at, content, text.colour);
                at.x += CELL;
            }
        }
    }
}

fn line_of(row: &[Cell], has_colour: bool) -> String {
    let is_used = |cell: &Cell| cell.content != Content::Blank || cell.ground.is_some();
    let length = row.iter().rposition(is_used).map_or(0, |last| last + 1);
    let mut line = String::new();
    let mut style = Style::new();
    for cell in &row[..length] {
        if has_colour && style_of(cell) != style {
            _ = write!(line, "{style:#}");
            style = style_of(cell);
            _ = write!(line, "{style}");
        }
        match (cell.content, cell.ground) {
            (Content::Blank, Some(ground)) if !has_colour => line.push(shade_of(ground)),
            (Content::Blank, _) => line.push(' '),
            (Content::Dots(bits), _) => line.extend(char::from_u32(BRAILLE + u32::from(bits))),
            (Content::Character(character), _) => line.push(character),
            (Content::Covered, _) => {}
        }
    }
    format!("{line}{style:#}")
}

fn shade_of(colour: Colour) -> char {
    let darkness = (1.0 - lightness(colour)) * 1.25;
    SHADES[((darkness * SHADES.len() as f64) as usize).min(SHADES.len() - 1)]
}

fn style_of(cell: &Cell) -> Style {
    // On the terminal's own ground, which may be dark, ink is the terminal's own colour of text.
    let colour = cell
        .colour
        .filter(|colour| *colour != INK || cell.ground.is_some());
    let style = Style::new().fg_color(colour.map(nearest_of_256));
    style.bg_color(cell.ground.map(nearest_of_256))
}

/// The nearest in the cube of colours that every terminal has, also through ssh and tmux.
fn nearest_of_256(Colour(red, green, blue): Colour) -> Color {
    const FIRST_OF_CUBE: u8 = 16;
    const LEVELS: [u8; 6] = [0, 95, 135, 175, 215, 255];
    let level = |value: u8| {
        let nearest = (0..6u8).min_by_key(|level| LEVELS[usize::from(*level)].abs_diff(value));
        nearest.unwrap_or(0)
    };
    Ansi256Color(FIRST_OF_CUBE + 36 * level(red) + 6 * level(green) + level(blue)).into()
}
