//! The colours that mean the same in every chart. The report's dark mode replaces the neutral ones by
//! their values, so `templates/report.css` names them too.

pub use plotters::style::RGBColor as Colour;

pub const GROUND: Colour = Colour(0xFF, 0xFF, 0xFF);
pub const INK: Colour = Colour(0x22, 0x22, 0x22);
pub const GREY: Colour = Colour(0x6B, 0x6B, 0x6B);
/// For the groups that are not singled out.
pub const FAINT: Colour = Colour(0xC4, 0xC4, 0xC4);
pub const GRID: Colour = Colour(0xE4, 0xE4, 0xE4);
pub const PALE: Colour = Colour(0xF6, 0xF6, 0xF6);
/// For the range around a line.
pub const BAND: Colour = Colour(0xD3, 0xE5, 0xF2);
/// For text on a light colour, which stays light in dark mode.
pub const INK_ON_COLOUR: Colour = Colour(0x11, 0x11, 0x11);

// From the colours of Okabe and Ito, which readers with any common colour blindness can tell apart.
pub const BLUE: Colour = Colour(0x1B, 0x7F, 0xC0);
pub const AMBER: Colour = Colour(0xE6, 0x9F, 0x00);
pub const GREEN: Colour = Colour(0x00, 0x9E, 0x73);
pub const PINK: Colour = Colour(0xCC, 0x79, 0xA7);
/// Kept for errors, limits and suspects.
pub const ALERT: Colour = Colour(0xD9, 0x3A, 0x1E);
pub const PURPLE: Colour = Colour(0x84, 0x5B, 0xD0);

/// The colour that lies some share of the way from one to another.
pub fn mix(from: Colour, to: Colour, share: f64) -> Colour {
    let channel = |from: u8, to: u8| {
        let difference = f64::from(to) - f64::from(from);
        (f64::from(from) + share * difference).round() as u8
    };
    Colour(
        channel(from.0, to.0),
        channel(from.1, to.1),
        channel(from.2, to.2),
    )
}

/// The colour at some share of a scale that runs through several.
pub fn on_scale(stops: &[Colour], share: f64) -> Colour {
    let place = share.clamp(0.0, 1.0) * (stops.len() - 1) as f64;
    mix(
        stops[place.floor() as usize],
        stops[place.ceil() as usize],
        place.fract(),
    )
}

/// How light a colour looks, from 0 to 1.
pub fn lightness(Colour(red, green, blue): Colour) -> f64 {
    (0.299 * f64::from(red) + 0.587 * f64::from(green) + 0.114 * f64::from(blue)) / 255.0
}
