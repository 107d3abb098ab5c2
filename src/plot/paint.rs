//! Draws a picture with plotters.

use std::sync::Once;

use ab_glyph::Font;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{Pos, VPos};

use super::picture::{FONT, Picture, Point, Shape};
use crate::{Error, Result};

/// The built-in font, and for a viewer of SVG that lacks it, one as wide.
const FAMILY: &str = "DejaVu Sans, Verdana, sans-serif";
/// The most pixels that are drawn for a PNG, before they are averaged.
const MAX_PIXELS: f64 = 60e6;

impl Picture {
    /// Draws at `scale` units to the pixel. A bitmap gets its lines piece by piece, since plotters'
    /// joins have spikes there.
    fn paint<B: DrawingBackend>(
        &self,
        area: &DrawingArea<B, Shift>,
        scale: f64,
        is_bitmap: bool,
    ) -> Result<()> {
        static REGISTERED: Once = Once::new();
        REGISTERED.call_once(|| {
            _ = plotters::style::register_font(FAMILY, FontStyle::Normal, dejavu::sans::regular())
        });
        let at = |(x, y): &Point| ((x * scale).round() as i32, (y * scale).round() as i32);
        let draw = |shape: &Shape| match shape {
            Shape::Line(points, colour, width) if is_bitmap => {
                points.windows(2).try_for_each(|ends| {
                    let (angle, half) = (
                        (ends[1].1 - ends[0].1).atan2(ends[1].0 - ends[0].0),
                        (width - 1.0 / scale) / 2.0,
                    );
                    let beside = |end: Point, side: f64| {
                        at(&(
                            end.0 - side * half * angle.sin(),
                            end.1 + side * half * angle.cos(),
                        ))
                    };
                    let corners = [
                        beside(ends[0], 1.0),
                        beside(ends[1], 1.0),
                        beside(ends[1], -1.0),
                        beside(ends[0], -1.0),
                    ];
                    area.draw(&Polygon::new(corners, colour))?;
                    area.draw(&PathElement::new([at(&ends[0]), at(&ends[1])], colour))
                })
            }
            Shape::Line(points, colour, width) => area.draw(&PathElement::new(
                points.iter().map(at).collect::<Vec<_>>(),
                colour.stroke_width((width * scale) as u32),
            )),
            Shape::Block(from, to, colour) => {
                area.draw(&Rectangle::new([at(from), at(to)], colour.filled()))
            }
            Shape::Dot(centre, radius, colour) => area.draw(&Circle::new(
                at(centre),
                (radius * scale) as i32,
                colour.filled(),
            )),
            Shape::Polygon(corners, colour) => area.draw(&Polygon::new(
                corners.iter().map(at).collect::<Vec<_>>(),
                colour,
            )),
            Shape::Text(text, (x, y), align, size, colour) => {
                // Each backend has its own idea of a font's size and middle. A viewer of SVG finds a
                // font for any character; a bitmap shows that one is missing.
                let (unit, lower) = if is_bitmap {
                    (1.164, 0.24 * size)
                } else {
                    (1.24, 0.08 * size)
                };
                let known: String = text
                    .chars()
                    .map(|c| {
                        if is_bitmap && FONT.glyph_id(c).0 == 0 {
                            '\u{fffd}'
                        } else {
                            c
                        }
                    })
                    .collect();
                let style = (FAMILY, size * scale * unit)
                    .into_font()
                    .color(colour)
                    .pos(Pos::new(*align, VPos::Center));
                area.draw(&Text::new(known, at(&(*x, y + lower)), style))
            }
        };
        let drawn = area
            .fill(&WHITE)
            .and_then(|()| self.shapes.iter().try_for_each(draw))
            .and_then(|()| area.present());
        drawn.map_err(|error| Error::request(format!("cannot draw the chart: {error}")))
    }

    fn pixels(&self, scale: f64) -> (u32, u32) {
        (
            (self.size.0.ceil() * scale) as u32,
            (self.size.1.ceil() * scale) as u32,
        )
    }

    /// The picture as SVG.
    pub fn svg(&self) -> Result<String> {
        // Plotters has whole coordinates only, so four units make a pixel.
        let (mut svg, (width, height), (units, rows)) =
            (String::new(), self.pixels(1.0), self.pixels(4.0));
        self.paint(
            &SVGBackend::with_string(&mut svg, (units, rows)).into_drawing_area(),
            4.0,
            false,
        )?;
        let own = format!(r#"<svg width="{width}" height="{height}" stroke-linejoin="round""#);
        Ok(svg
            .replacen(&format!(r#"<svg width="{units}" height="{rows}""#), &own, 1)
            .replace(r#" opacity="1""#, ""))
    }

    /// The picture as PNG. It is drawn at twice that size, and each four pixels averaged.
    pub fn png(&self) -> Result<Vec<u8>> {
        let Some(scale) = [3.0, 2.0, 1.0]
            .into_iter()
            .find(|scale| self.size.0 * self.size.1 * scale * scale <= MAX_PIXELS)
        else {
            return Err(Error::request(
                "the picture is too large for PNG; write it as SVG",
            ));
        };
        let (width, height) = self.pixels(scale);
        let mut large = vec![0; width as usize * height as usize * 3];
        self.paint(
            &BitMapBackend::with_buffer(&mut large, (width, height)).into_drawing_area(),
            scale,
            true,
        )?;
        let (row, mut small) = (width as usize * 3, Vec::with_capacity(large.len() / 4));
        for rows in large.chunks_exact(2 * row) {
            for (upper, lower) in rows[..row]
                .as_chunks::<6>()
                .0
                .iter()
                .zip(rows[row..].as_chunks::<6>().0)
            {
                let mean = |c: usize| {
                    ((upper[c] as u16
                        + upper[c + 3] as u16
                        + lower[c] as u16
                        + lower[c + 3] as u16)
                        / 4) as u8
                };
                small.extend_from_slice(&[mean(0), mean(1), mean(2)]);
            }
        }
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, width / 2, height / 2);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        encoder
            .write_header()
            .and_then(|mut writer| writer.write_image_data(&small))
            .map_err(Error::request)?;
        Ok(bytes)
    }
}
