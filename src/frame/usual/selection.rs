//! The events and runs that are measured. Where there are very many, a sample gives as sharp a
//! distribution as all of them would. The sample is drawn by hash, so it is the same each time.
//!
//! Each side is sampled on its own: the reference (`usual`), and the events outside it (`found`).

use super::{Reference, Sides};
use crate::Result;
use crate::frame::mentions::fixed_hash;
use crate::frame::{Frame, Numbers, Row};

/// About this many events of one kind are drawn on each side.
const MOST_EVENTS_OF_KIND: u32 = 5_000;
/// About this many runs are drawn on each side, for the measures of whole agents.
const MOST_RUNS: usize = 5_000;

/// What is measured of a frame.
pub struct Selection {
    /// Events of the kinds that both sides have, by kind and then in order.
    pub(super) rows: Vec<Row>,
    /// By run, whether it is drawn.
    pub(super) is_run_drawn: Vec<bool>,
    /// The numbers in those events.
    pub numbers: Numbers,
}

impl Selection {
    /// Draws the sample. `events_of_kind` comes from the frame's [`Counts`](super::Counts).
    pub fn draw(
        frame: &Frame,
        reference: &Reference,
        events_of_kind: &[Sides<u32>],
    ) -> Result<Self> {
        let is_row_drawn = |row: Row| {
            let events = events_of_kind[frame.kind(row) as usize];
            if events.usual == 0 || events.found == 0 {
                return false;
            }
            let is_usual = reference.has(frame, row);
            let events_on_side = if is_usual { events.usual } else { events.found };
            let one_in = events_on_side.div_ceil(MOST_EVENTS_OF_KIND);
            // A request has all of its events of a kind drawn, or none.
            let request_or_row = frame.request(row).unwrap_or(row);
            is_drawn(request_or_row, one_in as usize)
        };
        let mut rows: Vec<Row> = (0..frame.row_count())
            .filter(|row| is_row_drawn(*row))
            .collect();
        rows.sort_unstable_by_key(|row| (frame.kind(*row), *row));

        let runs = reference.run_counts();
        let mut is_run_drawn = Vec::new();
        for run in 0..frame.runs().len() as u32 {
            let is_usual = reference.has_run(run);
            let runs_on_side = if is_usual { runs.usual } else { runs.found };
            let one_in = runs_on_side.div_ceil(MOST_RUNS);
            is_run_drawn.push(is_drawn(run, one_in));
        }
        Ok(Self {
            rows,
            is_run_drawn,
            numbers: frame.numbers(is_row_drawn)?,
        })
    }
}

/// Whether the row, request or run with this number is in a sample that takes one in `one_in`.
pub fn is_drawn(number: u32, one_in: usize) -> bool {
    one_in <= 1 || fixed_hash(number).is_multiple_of(one_in as u64)
}
