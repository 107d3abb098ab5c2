//! What every chart over time makes of its grid: a figure with marks and small print, and a table.

use super::{Binned, TimeGrid};
use crate::cell::Cell;
use crate::plot::Table;
use crate::plot::layout::area::Rule;
use crate::plot::layout::figure::{Figure, Panel};
use crate::plot::layout::frame::Heading;
use crate::plot::layout::wording::count_of;
use crate::plot::settings::{Settings, Side};
use crate::series::{Bin, Clock, Group};
use crate::trace::time::{format_duration, millis};

impl TimeGrid {
    /// The marks that lie on the axis, in order.
    pub fn rules(&self, settings: &Settings) -> Vec<Rule> {
        let mut rules = Vec::new();
        for mark in &settings.marks {
            let label = mark.label.clone();
            rules.extend(self.x(Side::Current, mark.time).map(|x| Rule { x, label }));
        }
        rules.sort_by(|one, other| one.x.total_cmp(&other.x));
        rules
    }

    /// The small print on what is not drawn, or not where it was.
    pub fn notes(&self, settings: &Settings) -> Vec<String> {
        let mut notes = Vec::new();
        for (_, window) in self.windows.sides() {
            if let Some(time) = window.first_stray {
                let strays = count_of(window.strays, "event");
                let time = self.zone.format(time);
                notes.push(format!(
                    "Not drawn: {strays} far from all the others, the first at {time}."
                ));
            }
        }
        if self.untimed > 0 {
            notes.push(format!(
                "Not drawn: {} with no time.",
                count_of(self.untimed, "event")
            ));
        }
        let outside = settings.marks.len() - self.rules(settings).len();
        if outside > 0 {
            notes.push(format!(
                "Not drawn: {} outside this time.",
                count_of(outside, "mark")
            ));
        }
        if let Some(baseline) = self.windows.baseline.filter(|_| self.clock == Clock::Wall) {
            let start = self.zone.format(baseline.period.first);
            let length = format_duration(baseline.period.length());
            let how = if self.squeezes_baseline {
                "squeezed into the trace's time"
            } else if baseline.period.length() > self.period.length() {
                "laid over the trace as far as it fits"
            } else {
                "laid over the trace from its start"
            };
            notes.push(format!("The baseline, {length} from {start}, is {how}."));
        }
        notes
    }

    /// A figure over this time, with the marks and the small print.
    pub fn figure(&self, heading: Heading, panels: Vec<Panel>, settings: &Settings) -> Figure {
        Figure {
            rules: self.rules(settings),
            notes: self.notes(settings),
            ..Figure::new(heading, self.axis(), panels)
        }
    }

    /// The name of the column that says when.
    pub fn time_column(&self) -> &'static str {
        match self.clock {
            Clock::Wall => "time",
            Clock::Run => "offset_ms",
        }
    }

    pub fn time_cell(&self, time: i64) -> Cell<'static> {
        match self.clock {
            Clock::Wall => Cell::Time(time),
            Clock::Run => millis(time).into(),
        }
    }

    /// The numbers of some bins: the group, the slot's start, the cells of each row that `rows_of` gives for a
    /// bin, and the side. Strays are among them.
    pub fn table<T, R: IntoIterator<Item = Vec<Cell<'static>>>>(
        &self,
        groups: &[Binned<T>],
        columns: &[&str],
        settings: &Settings,
        rows_of: impl Fn(Side, &Bin<T>) -> R,
    ) -> Table {
        let tags = self.tags.iter().map(String::as_str);
        let own = [self.time_column()]
            .into_iter()
            .chain(columns.iter().copied());
        let mut table = Table::new(tags.chain(own)).with_sides_of(&self.windows);
        if !settings.with_numbers {
            return table;
        }
        for Binned { group, bins } in groups {
            for (side, bins) in bins.sides() {
                for bin in bins {
                    for cells in rows_of(side, bin) {
                        let mut row = cells_of_group(group);
                        row.push(self.time_cell(self.slots.start(bin.slot)));
                        row.extend(cells);
                        table.push(row, side);
                    }
                }
            }
        }
        table
    }
}

pub fn cells_of_group(group: &Group) -> Vec<Cell<'static>> {
    group.0.iter().map(|value| value.clone().into()).collect()
}
