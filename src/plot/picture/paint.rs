//! Paints a picture with plotters, as SVG or PNG.

use std::fmt::Write;
use std::sync::Once;

use ab_glyph::Font;
use plotters::coord::Shift;
use plotters::drawing::{DrawingArea, DrawingAreaErrorKind, IntoDrawingArea};
use plotters::element::{self, Circle, PathElement, Polygon, Rectangle};
use plotters::prelude::{BitMapBackend, DrawingBackend, SVGBackend};
use plotters::style::text_anchor::{Pos, VPos};
use plotters::style::{Color, FontStyle, IntoFont};

use super::colours::{Colour, GROUND};
use super::text::{FONT, MOST_CHARACTERS};
use super::{Marker, Medium, Picture, Point, Rect, Shape, Size, Stroke, Text};
use crate::trace::text::{shorten, visible};
use crate::trace::time::MILLISECOND;
use crate::{Error, Result};

/// The built-in font, and for a viewer of SVG that lacks it, one as wide.
const FAMILY: &str = "DejaVu Sans, Verdana, sans-serif";
/// Plotters has whole coordinates only, so an SVG has this many units to the pixel.
const SVG_UNITS: f64 = 4.0;
/// A PNG has this many pixels for each of the picture's, so that it is sharp in print.
const PNG_DENSITY: f64 = 1.5;
/// But a picture with more pixels than this is not for print, and would take long.
const MOST_PIXELS_OF_DENSE: f64 = 2.5e6;
/// Plotters does not smooth edges, so each pixel of a PNG is the mean of a square with this side.
const OVERSAMPLING: usize = 2;
/// The most pixels of a PNG.
const MOST_PIXELS: f64 = 64e6;
const CHANNELS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Svg,
    Bitmap,
}

struct Painter<B: DrawingBackend> {
    area: DrawingArea<B, Shift>,
    format: Format,
    /// How many of the backend's units make one of the picture's pixels.
    scale: f64,
}

type Painted<B> = std::result::Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

impl<B: DrawingBackend> Painter<B> {
    fn paint(&self, picture: &Picture) -> Result<()> {
        static REGISTERED: Once = Once::new();
        REGISTERED.call_once(|| {
            // A font that could not be registered shows as an error when the first text is painted.
            _ = plotters::style::register_font(FAMILY, FontStyle::Normal, dejavu::sans::regular());
        });
        let painted = self.paint_shapes(&picture.shapes);
        painted.map_err(|error| Error::request(format!("cannot draw the chart: {error}")))
    }

    fn paint_shapes(&self, shapes: &[Shape]) -> Painted<B> {
        self.area.fill(&GROUND)?;
        for shape in shapes {
            match shape {
                Shape::Line { points, stroke } => self.line(points, *stroke)?,
                Shape::Block { area, colour } => self.block(area, *colour)?,
                Shape::Polygon { corners, colour } => self.polygon(corners, *colour)?,
                Shape::Marker { at, marker, colour } => self.marker(*at, *marker, *colour)?,
                Shape::Text(text) => self.text(text)?,
            }
        }
        self.area.present()
    }

    fn place(&self, point: Point) -> (i32, i32) {
        let [x, y] = [point.x, point.y].map(|pixels| (pixels * self.scale).round() as i32);
        (x, y)
    }

    fn places(&self, points: &[Point]) -> Vec<(i32, i32)> {
        points.iter().map(|point| self.place(*point)).collect()
    }

    fn line(&self, points: &[Point], stroke: Stroke) -> Painted<B> {
        for piece in stroke.pattern.pieces(points, 1.0) {
            if self.format == Format::Svg {
                let style = stroke
                    .colour
                    .stroke_width((stroke.width * self.scale) as u32);
                self.area
                    .draw(&PathElement::new(self.places(&piece), style))?;
                continue;
            }
            // In a bitmap, plotters gives the sharp corners of a wide line long spikes.
            for ends in piece.windows(2) {
                self.segment(ends[0], ends[1], stroke)?;
            }
        }
        Ok(())
    }

    fn segment(&self, from: Point, to: Point, stroke: Stroke) -> Painted<B> {
        let angle = (to.y - from.y).atan2(to.x - from.x);
        // A polygon includes its outline, which is one unit wide.
        let half = (stroke.width - 1.0 / self.scale).max(0.0) / 2.0;
        let beside = |end: Point, side: f64| end.moved(-side * angle.sin(), side * angle.cos());
        let corners = [
            beside(from, half),
            beside(to, half),
            beside(to, -half),
            beside(from, -half),
        ];
        self.polygon(&corners, stroke.colour)?;
        self.area
            .draw(&PathElement::new(self.places(&[from, to]), stroke.colour))
    }

    fn block(&self, area: &Rect, colour: Colour) -> Painted<B> {
        let corners = [
            Point::new(area.left, area.top),
            Point::new(area.right, area.bottom),
        ];
        let corners = corners.map(|corner| self.place(corner));
        self.area.draw(&Rectangle::new(corners, colour.filled()))
    }

    fn polygon(&self, corners: &[Point], colour: Colour) -> Painted<B> {
        self.area.draw(&Polygon::new(self.places(corners), colour))
    }

    fn marker(&self, at: Point, marker: Marker, colour: Colour) -> Painted<B> {
        let around = |offsets: &[(f64, f64)]| -> Vec<Point> {
            offsets
                .iter()
                .map(|(right, down)| at.moved(*right, *down))
                .collect()
        };
        match marker {
            Marker::Dot { radius } => {
                let radius = (radius * self.scale) as i32;
                self.area
                    .draw(&Circle::new(self.place(at), radius, colour.filled()))
            }
            Marker::Cross => {
                let stroke = Stroke::new(colour, 2.0);
                self.line(&around(&[(-4.0, -4.0), (4.0, 4.0)]), stroke)?;
                self.line(&around(&[(-4.0, 4.0), (4.0, -4.0)]), stroke)
            }
            Marker::Diamond => self.polygon(
                &around(&[(0.0, -4.0), (3.0, 0.0), (0.0, 4.0), (-3.0, 0.0)]),
                colour,
            ),
            Marker::Peak => self.polygon(&around(&[(0.0, -4.0), (4.0, 3.0), (-4.0, 3.0)]), colour),
            Marker::Arrowhead { angle } => {
                let barb = |turn: f64| (-9.0 * (angle + turn).cos(), -9.0 * (angle + turn).sin());
                self.polygon(&around(&[(0.0, 0.0), barb(0.4), barb(-0.4)]), colour)
            }
        }
    }

    fn text(&self, text: &Text) -> Painted<B> {
        // Each backend has its own idea of a font's size and of its middle.
        let (size_factor, share_lower) = match self.format {
            Format::Svg => (1.24, 0.08),
            Format::Bitmap => (1.164, 0.24),
        };
        let mut content = text.fitted(Medium::Image);
        if self.format == Format::Bitmap {
            // A viewer of SVG finds a font for any character. A bitmap shows that one is missing.
            content = content.replace(|character| FONT.glyph_id(character).0 == 0, "\u{fffd}");
        }
        let font = (FAMILY, text.size * self.scale * size_factor).into_font();
        let style = font
            .color(&text.colour)
            .pos(Pos::new(text.align, VPos::Center));
        let at = self.place(text.at.moved(0.0, share_lower * text.size));
        self.area.draw(&element::Text::new(content, at, style))
    }
}

impl Picture {
    /// The size of the picture's file, and how many of its pixels make one of the picture's.
    fn fit(&self, usual_density: f64) -> (Size, f64) {
        match self.chosen_size {
            Some(size) => (
                size,
                (size.width / self.width).min(size.height / self.bottom),
            ),
            None => {
                let width = (self.width * usual_density).ceil();
                let height = (self.bottom * usual_density).ceil();
                (Size { width, height }, usual_density)
            }
        }
    }

    /// To which share of its size the picture is scaled down to fit the size that the user chose.
    pub fn shrinkage(&self) -> f64 {
        self.fit(1.0).1
    }

    /// The picture as SVG. A browser shows its values under the pointer.
    pub fn svg(&self) -> Result<String> {
        let (Size { width, height }, density) = self.fit(1.0);
        let scale = density * SVG_UNITS;
        let units = ((width * SVG_UNITS) as u32, (height * SVG_UNITS) as u32);
        let mut svg = String::new();
        let painter = Painter {
            area: SVGBackend::with_string(&mut svg, units).into_drawing_area(),
            format: Format::Svg,
            scale,
        };
        painter.paint(self)?;
        drop(painter);

        let plotters_opening = format!(r#"<svg width="{}" height="{}""#, units.0, units.1);
        let opening = format!(r#"<svg width="{width}" height="{height}" stroke-linejoin="round""#);
        let svg = svg.replacen(&plotters_opening, &opening, 1);
        let svg = svg.replace(r#" opacity="1""#, "");
        let shapes = svg.trim_end().trim_end_matches("</svg>");
        Ok(format!("{shapes}{}</svg>\n", self.unseen_areas(scale)))
    }

    /// The areas of an SVG that have a hint or stand for a time.
    fn unseen_areas(&self, scale: f64) -> String {
        let rect = |area: &Rect| {
            let sides = [area.left, area.top, area.width(), area.height()];
            let [x, y, width, height] = sides.map(|pixels| (pixels * scale).round());
            format!(r#"<rect x="{x}" y="{y}" width="{width}" height="{height}""#)
        };
        let mut svg = String::from(r#"<g fill="none" pointer-events="all">"#);
        for strip in &self.time_strips {
            let [from, to] = [strip.period.first, strip.period.last]
                .map(|nanos| nanos as f64 / MILLISECOND as f64);
            _ = writeln!(
                svg,
                r#"{} data-from="{from}" data-to="{to}"/>"#,
                rect(&strip.area)
            );
        }
        for hint in &self.hints {
            let harmless = |line: &String| visible(&shorten(line, MOST_CHARACTERS)).into_owned();
            let lines: Vec<String> = hint.lines.iter().map(harmless).collect();
            let text = quick_xml::escape::escape(lines.join("\n"));
            _ = writeln!(svg, "{}><title>{text}</title></rect>", rect(&hint.area));
        }
        svg + "</g>\n"
    }

    /// The picture as PNG.
    pub fn png(&self) -> Result<Vec<u8>> {
        let is_large = self.width * self.bottom > MOST_PIXELS_OF_DENSE;
        let (size, density) = self.fit(if is_large { 1.0 } else { PNG_DENSITY });
        if size.width * size.height > MOST_PIXELS {
            return Err(Error::request(
                "the picture is too large for PNG; write it as SVG",
            ));
        }
        let width = size.width as usize * OVERSAMPLING;
        let height = size.height as usize * OVERSAMPLING;
        let mut pixels = vec![0; width * height * CHANNELS];
        let backend = BitMapBackend::with_buffer(&mut pixels, (width as u32, height as u32));
        let painter = Painter {
            area: backend.into_drawing_area(),
            format: Format::Bitmap,
            scale: density * OVERSAMPLING as f64,
        };
        painter.paint(self)?;
        drop(painter);

        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, size.width as u32, size.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Balanced);
        let mut writer = encoder.write_header().map_err(Error::request)?;
        let written = writer.write_image_data(&averaged(&pixels, width));
        written
            .and_then(|()| writer.finish())
            .map_err(Error::request)?;
        Ok(bytes)
    }
}

/// A bitmap in which each square of pixels has become one.
fn averaged(pixels: &[u8], width: usize) -> Vec<u8> {
    const SQUARE: usize = OVERSAMPLING * OVERSAMPLING;
    let mut small = Vec::with_capacity(pixels.len() / SQUARE);
    let mut sums = vec![[0u16; CHANNELS]; width / OVERSAMPLING];
    for rows in pixels.chunks_exact(OVERSAMPLING * width * CHANNELS) {
        sums.fill([0; CHANNELS]);
        for row in rows.chunks_exact(width * CHANNELS) {
            for (sum, run) in sums
                .iter_mut()
                .zip(row.chunks_exact(OVERSAMPLING * CHANNELS))
            {
                for (place, value) in run.iter().enumerate() {
                    sum[place % CHANNELS] += u16::from(*value);
                }
            }
        }
        small.extend(
            sums.as_flattened()
                .iter()
                .map(|sum| (sum / SQUARE as u16) as u8),
        );
    }
    small
}
