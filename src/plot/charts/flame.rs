//! A flame graph of where all requests spent their time, along their critical paths. Callers are on top.

use std::collections::BTreeMap;

use crate::calls::{Operation, Path, Profile};
use crate::cell::Cell;
use crate::plot::layout::area::Area;
use crate::plot::layout::axis::Axis;
use crate::plot::layout::frame::{Heading, Key, LegendEntry};
use crate::plot::layout::palette::Palette;
use crate::plot::layout::wording::{amount, count_of, milliseconds, note_on_sample, percent};
use crate::plot::picture::colours::{Colour, GROUND, INK_ON_COLOUR, mix, on_scale};
use crate::plot::picture::{CELL, LINE, Picture, Point, Rect, Text};
use crate::plot::settings::{Compared, Settings};
use crate::plot::{Chart, Table};
use crate::series::Unit;
use crate::trace::time::MILLISECOND;

/// From far faster than the baseline to far slower.
const CHANGE: [Colour; 3] = [
    Colour(0x5B, 0x9B, 0xD5),
    Colour(0xDE, 0xDE, 0xDE),
    Colour(0xF0, 0x5A, 0x3C),
];
/// The factor at each end of that scale.
const LARGEST_FACTOR: f64 = 4.0;
const NEW: Colour = Colour(0xC3, 0xA6, 0xEA);
/// A change in a path's own time is measured against that time plus this share of its whole time. So a
/// caller that does next to nothing itself stays grey.
const SHARE_OF_WHOLE: f64 = 0.1;
/// A path that is narrower than this many pixels is not drawn.
const LEAST_WIDTH: f64 = 1.0;
const MOST_ROWS: usize = 60;
/// How many operations are listed below the graph, and how many owners the legend names.
const LISTED: usize = 5;
const MOST_IN_LEGEND: usize = 10;
/// A smaller share of all time is not worth a line.
const LEAST_SHARE_LISTED: f64 = 0.005;

struct Flame<'p> {
    profile: &'p Profile,
    /// For each path, the nanoseconds that one of its spans takes alone in the baseline, if there is one.
    usual: Option<Vec<Option<f64>>>,
    palette: Palette,
}

/// Draws the paths in the colours of their owners, or with a baseline in the colours of their change.
pub fn chart(profiles: &Compared<Profile>, settings: &Settings) -> Chart {
    let profile = &profiles.current;
    let flame = Flame {
        profile,
        usual: profiles
            .baseline
            .as_ref()
            .map(|baseline| profile.usual_own_nanos(baseline)),
        palette: settings.palette.or_of(
            profile
                .paths
                .iter()
                .map(|path| path.operation.owner.as_str()),
        ),
    };
    let mean_of = |profile: &Profile| milliseconds(per_request(profile, profile.total_nanos()));
    let mut subtitle = format!(
        "{} of {} on average",
        count_of(profile.request_count(), "request"),
        mean_of(profile)
    );
    if let Some(baseline) = &profiles.baseline {
        subtitle += &format!(", against {} in the baseline", mean_of(baseline));
    }
    let heading = Heading {
        title: "Where requests spent their time".to_owned(),
        subtitle: subtitle + "; only the time on their critical paths counts",
    };
    let mut picture = Picture::headed(&heading, settings);
    picture.legend(&flame.legend());
    let is_cut = flame.draw_paths(&mut picture);
    flame.draw_list(&mut picture, settings.top.unwrap_or(LISTED));
    let mut notes = Vec::new();
    if is_cut {
        notes.push(format!(
            "Not drawn: calls that lie more than {MOST_ROWS} deep."
        ));
    }
    notes.extend(note_on_sample(profile.one_in));
    Chart {
        picture: picture.finish(notes),
        table: if settings.with_numbers {
            flame.table()
        } else {
            Table::default()
        },
    }
}

/// Nanoseconds of all requests, as the milliseconds of the mean request.
fn per_request(profile: &Profile, nanos: f64) -> f64 {
    nanos / MILLISECOND as f64 / profile.request_count().max(1) as f64
}

fn name_of(operation: &Operation) -> String {
    match operation.action.as_str() {
        "" => operation.owner.clone(),
        action => format!("{}: {action}", operation.owner),
    }
}

fn colour_of_factor(factor: f64) -> Colour {
    on_scale(&CHANGE, 0.5 + 0.5 * factor.ln() / LARGEST_FACTOR.ln())
}

/// The greatest of some sums, the greatest first.
fn greatest<K: Ord>(amounts: impl Iterator<Item = (K, f64)>, most: usize) -> Vec<(K, f64)> {
    let mut sums: BTreeMap<K, f64> = BTreeMap::new();
    for (key, amount) in amounts {
        *sums.entry(key).or_default() += amount;
    }
    let mut sums: Vec<(K, f64)> = sums.into_iter().filter(|(_, sum)| *sum > 0.0).collect();
    sums.sort_by(|(_, one), (_, other)| other.total_cmp(one));
    sums.truncate(most);
    sums
}

impl Flame<'_> {
    fn colour_of_owner(&self, owner: &str) -> Colour {
        mix(self.palette.colour(owner), GROUND, 0.45)
    }

    fn colour(&self, place: usize) -> Colour {
        let path = &self.profile.paths[place];
        match self.usual.as_ref().map(|usual| usual[place]) {
            None => self.colour_of_owner(&path.operation.owner),
            Some(None) => NEW,
            Some(Some(usual)) => {
                let floor = SHARE_OF_WHOLE * (path.total_nanos - path.own_nanos) + 1.0;
                colour_of_factor((path.own_nanos + floor) / (usual * path.calls as f64 + floor))
            }
        }
    }

    fn legend(&self) -> Vec<LegendEntry> {
        let swatch = |name: &str, colour| LegendEntry::new(name, Key::Swatch(colour));
        if self.usual.is_none() {
            let times = self
                .profile
                .paths
                .iter()
                .map(|path| (path.operation.owner.as_str(), path.own_nanos));
            let owners = greatest(times, MOST_IN_LEGEND).into_iter();
            return owners
                .map(|(owner, _)| swatch(owner, self.colour_of_owner(owner)))
                .collect();
        }
        let factors = [
            ("own time ÷4", 0.25),
            ("÷2", 0.5),
            ("as in the baseline", 1.0),
            ("×2", 2.0),
            ("×4 or more", 4.0),
        ];
        let mut entries =
            Vec::from(factors.map(|(name, factor)| swatch(name, colour_of_factor(factor))));
        entries.push(swatch("new", NEW));
        entries
    }

    /// Returns whether any path lies too deep to be drawn.
    fn draw_paths(&self, picture: &mut Picture) -> bool {
        let paths = &self.profile.paths;
        let whole = per_request(self.profile, self.profile.total_nanos());
        let across = Axis::up_to_millis(
            whole,
            "time in the mean request; the order from left to right is by name",
        );
        picture.bottom += picture.gap(8.0);
        let height = LINE + picture.gap(2.0);
        let mut rect = Rect {
            left: picture.margin() + picture.gap(4.0),
            right: picture.width - picture.margin() - picture.gap(4.0),
            top: picture.bottom,
            bottom: picture.bottom,
        };
        let pixels = |nanos: f64| per_request(self.profile, nanos) / across.high * rect.width();
        let least_width = if picture.is_terminal() {
            CELL
        } else {
            LEAST_WIDTH
        };
        let mut is_cut = false;
        let mut rows = 1;
        // For each depth, where its next path starts.
        let mut lefts = vec![rect.left];
        for (place, path) in paths.iter().enumerate() {
            lefts.truncate(path.depth + 1);
            let left = lefts[path.depth];
            let width = pixels(path.total_nanos);
            lefts[path.depth] += width;
            lefts.push(left);
            if width < least_width {
                continue;
            }
            if path.depth >= MOST_ROWS {
                is_cut = true;
                continue;
            }
            rows = rows.max(path.depth + 1);
            let y = rect.top + height * (path.depth as f64 + 0.5);
            self.draw_path(picture, place, Rect::in_row(left, left + width, y, height));
        }
        rect.bottom += height * rows as f64;
        picture.bottom = rect.bottom;
        Area {
            rect,
            across: &across,
        }
        .draw_axis_below(picture);
        is_cut
    }

    fn draw_path(&self, picture: &mut Picture, place: usize, rect: Rect) {
        let paths = &self.profile.paths;
        let path = &paths[place];
        picture.block(
            rect.inset(picture.gap(0.5).min(rect.width() / 4.0)),
            self.colour(place),
        );
        let has_callers_owner = path
            .parent
            .is_some_and(|parent| paths[parent].operation.owner == path.operation.owner);
        let name = if has_callers_owner {
            path.operation.action.clone()
        } else {
            name_of(&path.operation)
        };
        let y = rect.centre().y;
        if picture.is_terminal() {
            let text = Text::new(format!("▏{name}"), Point::new(rect.left, y));
            picture.text(text.coloured(INK_ON_COLOUR).within(rect.width()));
        } else if rect.width() >= 44.0 {
            let text = Text::new(name, Point::new(rect.left + 3.0, y)).sized(11.0);
            picture.text(text.coloured(INK_ON_COLOUR).within(rect.width() - 6.0));
        }
        picture.hint(rect, self.hint(place));
    }

    fn hint(&self, place: usize) -> Vec<String> {
        let path = &self.profile.paths[place];
        let per_call = |nanos: f64| milliseconds(nanos / path.calls as f64 / MILLISECOND as f64);
        let mut own = format!("{} of it its own", per_call(path.own_nanos));
        if let Some(usual) = self.usual.as_ref().and_then(|usual| usual[place]) {
            own += &format!(
                ", against {} in the baseline",
                milliseconds(usual / MILLISECOND as f64)
            );
        }
        let share = percent(path.total_nanos / self.profile.total_nanos());
        vec![
            name_of(&path.operation),
            format!(
                "{share} of all time: {} of {} each",
                count_of(path.calls, "call"),
                per_call(path.total_nanos)
            ),
            own,
        ]
    }

    /// An operation's time is spread over many paths, so those with the most are listed with their sums.
    fn draw_list(&self, picture: &mut Picture, most: usize) {
        let usual_nanos = |place: usize, path: &Path| {
            let usual = self.usual.as_ref().and_then(|usual| usual[place]);
            usual.unwrap_or(0.0) * path.calls as f64
        };
        let paths = self.profile.paths.iter().enumerate();
        let times =
            paths.map(|(place, path)| (&path.operation, path.own_nanos - usual_nanos(place, path)));
        let (title, sign) = match self.usual {
            Some(_) => ("The own time that grew most, in the mean request", "+"),
            None => ("The most own time, in the mean request", ""),
        };
        let mut listed = greatest(times, most);
        listed.retain(|(_, nanos)| *nanos >= LEAST_SHARE_LISTED * self.profile.total_nanos());
        if listed.is_empty() {
            return;
        }
        let title = picture.next_text(title, 10.0);
        picture.text(title);
        for (operation, nanos) in listed {
            let at = Point::new(picture.margin(), picture.next_line(0.0));
            let time = amount(per_request(self.profile, nanos), &Unit::Milliseconds);
            picture.text(Text::new(format!("{sign}{time}"), at.moved(72.0, 0.0)).ending_there());
            let share = percent(nanos / self.profile.total_nanos());
            picture.text(Text::new(share, at.moved(128.0, 0.0)).ending_there().grey());
            picture.text(
                Text::new(name_of(operation), at.moved(144.0, 0.0))
                    .within(picture.width - at.x - 152.0),
            );
        }
    }

    fn table(&self) -> Table {
        let columns = [
            "stack", "depth", "agent", "action", "calls", "total_ms", "self_ms",
        ];
        let mut table = Table::new(
            columns
                .into_iter()
                .chain(self.usual.as_ref().map(|_| "baseline_self_ms")),
        );
        let as_millis = |nanos: f64| Cell::rounded(nanos / MILLISECOND as f64);
        let mut stack: Vec<String> = Vec::new();
        for (place, path) in self.profile.paths.iter().enumerate() {
            stack.truncate(path.depth);
            stack.push(name_of(&path.operation));
            let mut row = vec![
                // A stack's length would grow with the square of a deep recursion's.
                stack[stack.len().saturating_sub(4 * MOST_ROWS)..]
                    .join(";")
                    .into(),
                path.depth.into(),
                path.operation.owner.clone().into(),
                path.operation.action.clone().into(),
                path.calls.into(),
                as_millis(path.total_nanos),
                as_millis(path.own_nanos),
            ];
            if let Some(usual) = &self.usual {
                row.push(
                    usual[place]
                        .map(|nanos| as_millis(nanos * path.calls as f64))
                        .into(),
                );
            }
            table.rows.push(row);
        }
        table
    }
}
