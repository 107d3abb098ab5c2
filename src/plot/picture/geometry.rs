//! Places and sizes, in pixels from the top left.

use std::str::FromStr;

use crate::{Error, Result};

/// A place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    pub fn moved(self, right: f64, down: f64) -> Self {
        Self::new(self.x + right, self.y + down)
    }

    pub fn distance(self, other: Self) -> f64 {
        (other.x - self.x).hypot(other.y - self.y)
    }

    /// The point that lies some share of the way to another.
    pub fn towards(self, other: Self, share: f64) -> Self {
        self.moved(share * (other.x - self.x), share * (other.y - self.y))
    }
}

/// An upright rectangle.
#[derive(Clone, Copy, Debug)]
pub struct Rect {
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
}

impl Rect {
    /// The rectangle from one place to another, around the middle of a row.
    pub fn in_row(left: f64, right: f64, middle: f64, height: f64) -> Self {
        Self {
            left,
            right,
            top: middle - height / 2.0,
            bottom: middle + height / 2.0,
        }
    }

    pub fn around(centre: Point, width: f64, height: f64) -> Self {
        Self::in_row(
            centre.x - width / 2.0,
            centre.x + width / 2.0,
            centre.y,
            height,
        )
    }

    pub fn width(&self) -> f64 {
        self.right - self.left
    }

    pub fn height(&self) -> f64 {
        self.bottom - self.top
    }

    pub fn centre(&self) -> Point {
        Point::new(
            self.left + self.width() / 2.0,
            self.top + self.height() / 2.0,
        )
    }

    /// The rectangle with each side moved inwards.
    pub fn inset(&self, pixels: f64) -> Self {
        Self::around(
            self.centre(),
            self.width() - 2.0 * pixels,
            self.height() - 2.0 * pixels,
        )
    }
}

/// The size of a picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    /// In pixels.
    pub width: f64,
    /// In pixels.
    pub height: f64,
}

impl FromStr for Size {
    type Err = Error;

    /// Reads `WxH`.
    fn from_str(text: &str) -> Result<Self> {
        let side = |text: &str| {
            let pixels: u16 = text.trim().parse().ok()?;
            (100..=8000).contains(&pixels).then_some(f64::from(pixels))
        };
        let size = text
            .split_once(['x', 'X', '×'])
            .and_then(|(width, height)| {
                Some(Self {
                    width: side(width)?,
                    height: side(height)?,
                })
            });
        size.ok_or_else(|| {
            Error::request("write a size such as 1200x600, with sides from 100 to 8000")
        })
    }
}
