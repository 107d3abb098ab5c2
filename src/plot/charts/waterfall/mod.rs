//! One request: a bar for each span, with its critical path, errors and log lines.

mod rows;

use crate::calls::{RequestTree, Step};
use crate::cell::Cell;
use crate::frame::Row;
use crate::plot::layout::area::Area;
use crate::plot::layout::axis::Axis;
use crate::plot::layout::frame::{Heading, Key, LegendEntry};
use crate::plot::layout::palette::Palette;
use crate::plot::layout::wording::count_of;
use crate::plot::picture::colours::{ALERT, AMBER, Colour, GREY, GROUND, INK, PALE, mix};
use crate::plot::picture::{CELL, LINE, Marker, Picture, Point, Rect, Stroke, Text};
use crate::plot::settings::{Compared, Settings};
use crate::plot::{Chart, Table};
use crate::series::Severity;
use crate::trace::time::{format_duration, millis};
use rows::{ShownStep, shown_steps};

/// How many rows a request has, unless the user says. With a usual one below it, each has fewer.
const USUAL_ROWS: usize = 40;
const USUAL_ROWS_OF_PAIR: usize = 26;
/// The share of the width that the names take, and the share of that which indents may take.
const SHARE_OF_NAMES: f64 = 0.44;
const SHARE_OF_INDENTS: f64 = 0.3;
const WIDEST_INDENT: f64 = 12.0;
const LEAST_VISIBLE_WIDTH: f64 = 0.1;

struct Drawing<'a> {
    across: Axis,
    palette: Palette,
    highlighted: &'a [Row],
}

/// Draws a request, and on the same scale below it a usual one. The `highlighted` steps always have a row.
pub fn chart(requests: &Compared<RequestTree>, highlighted: &[Row], settings: &Settings) -> Chart {
    let request = &requests.current;
    let usual_rows = if requests.baseline.is_some() {
        USUAL_ROWS_OF_PAIR
    } else {
        USUAL_ROWS
    };
    let most = settings.top.unwrap_or(usual_rows);
    let shown = requests.map(|request| shown_steps(request, most, highlighted));
    let length = requests
        .sides()
        .map(|(_, request)| request.length())
        .max()
        .unwrap_or(0);
    let owners = requests
        .sides()
        .flat_map(|(_, request)| &request.steps)
        .map(|step| step.operation.owner.as_str());
    let drawing = Drawing {
        across: Axis::up_to_millis(millis(length.max(1)), "time since the start of the request"),
        palette: settings.palette.or_of(owners),
        highlighted,
    };

    let heading = Heading {
        title: request
            .id
            .as_ref()
            .map_or("Request".to_owned(), |id| format!("Request {id}")),
        subtitle: description(request, settings),
    };
    let mut picture = Picture::headed(&heading, settings);
    picture.legend(&legend(requests));
    drawing.draw_request(&mut picture, &shown.current);
    if let (Some(usual), Some(shown)) = (&requests.baseline, &shown.baseline) {
        let id = usual
            .id
            .as_ref()
            .map_or(String::new(), |id| format!(", {id}"));
        let title = picture.next_text(&format!("A usual request{id}"), 16.0);
        picture.text(title.sized(14.0));
        let subtitle = picture.next_text(&description(usual, settings), 0.0);
        picture.text(subtitle.grey());
        drawing.draw_request(&mut picture, shown);
    }
    let left_out = request.steps.len() - shown.current.len();
    let mut notes = Vec::new();
    if left_out > 0 {
        let steps = count_of(left_out, "step");
        notes.push(format!("{steps} have no row of their own, and count as (+N) on the span around them; --top shows more."));
    }
    Chart {
        picture: picture.finish(notes),
        table: table(requests),
    }
}

fn description(request: &RequestTree, settings: &Settings) -> String {
    let spans = request
        .steps
        .iter()
        .filter(|step| step.duration.is_some())
        .count();
    let errors = request
        .steps
        .iter()
        .filter(|step| step.severity == Severity::Error)
        .count();
    let counts = [
        (spans, "span"),
        (request.steps.len() - spans, "log line"),
        (errors, "error"),
    ];
    let counts = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| count_of(count, noun));
    format!(
        "{} from {} ({}); {}",
        format_duration(request.length()),
        settings.zone.format(request.start),
        settings.zone,
        counts.collect::<Vec<_>>().join(", ")
    )
}

fn marker_of(severity: Severity) -> (Marker, Colour) {
    match severity {
        Severity::Ordinary => (Marker::Diamond, GREY),
        Severity::Warning => (Marker::Diamond, AMBER),
        Severity::Error => (Marker::Cross, ALERT),
    }
}

fn legend(requests: &Compared<RequestTree>) -> Vec<LegendEntry> {
    let steps = || requests.sides().flat_map(|(_, request)| &request.steps);
    let mut entries = Vec::new();
    if steps().any(|step| step.duration.is_some()) {
        entries.push(LegendEntry::new(
            "critical path",
            Key::Line(Stroke::new(INK, 3.0)),
        ));
    }
    for (severity, name) in [
        (Severity::Ordinary, "log line"),
        (Severity::Warning, "warning"),
        (Severity::Error, "error"),
    ] {
        if steps().any(|step| step.severity == severity && has_marker(step)) {
            let (marker, colour) = marker_of(severity);
            entries.push(LegendEntry::new(name, Key::Marker(marker, colour)));
        }
    }
    entries
}

fn has_marker(step: &Step) -> bool {
    step.duration.is_none() || step.severity > Severity::Ordinary
}

impl Drawing<'_> {
    fn draw_request(&self, picture: &mut Picture, shown: &[ShownStep]) {
        picture.bottom += picture.gap(8.0);
        let height = LINE + picture.gap(2.0);
        let rect = Rect {
            left: (SHARE_OF_NAMES * picture.width / CELL).round() * CELL,
            right: picture.width - picture.margin() - 64.0,
            top: picture.bottom,
            bottom: picture.bottom + height * shown.len() as f64,
        };
        let middle = |row: usize| rect.top + height * (row as f64 + 0.5);
        for row in (0..shown.len()).step_by(2) {
            picture.block(
                Rect::in_row(
                    picture.margin(),
                    picture.width - picture.margin(),
                    middle(row),
                    height,
                ),
                PALE,
            );
        }
        let area = Area {
            rect,
            across: &self.across,
        };
        area.draw_grid(picture);
        let deepest = shown
            .iter()
            .map(|shown| shown.step.depth)
            .max()
            .unwrap_or(0);
        let indent = (SHARE_OF_INDENTS * rect.left / deepest.max(1) as f64).min(WIDEST_INDENT);
        for (row, own) in shown.iter().enumerate() {
            let at = Point::new(
                picture.margin() + indent * own.step.depth as f64,
                middle(row),
            );
            self.draw_name(picture, own, at, rect.left - 12.0);
            self.draw_bar(picture, own, &area, at.y);
            picture.hint(Rect::in_row(0.0, picture.width, at.y, height), hint(own));
        }
        picture.bottom = rect.bottom;
        area.draw_axis_below(picture);
    }

    fn draw_name(&self, picture: &mut Picture, shown: &ShownStep, at: Point, right: f64) {
        let step = shown.step;
        let owner = &step.operation.owner;
        let owner_width = picture.text_width(owner).min((right - at.x) / 2.0);
        picture.text(
            Text::new(owner, at)
                .coloured(self.palette.colour(owner))
                .within(owner_width),
        );
        let mut name = match step.duration {
            Some(_) if !step.event.is_templated => step.event.action.clone(),
            _ => step.event.description(),
        };
        if !shown.folded.is_empty() {
            name += &format!(" (+{})", shown.folded.len());
        }
        let at = at.moved(owner_width + 8.0, 0.0);
        let colour = match step.severity {
            Severity::Error => ALERT,
            _ if step.duration.is_none() => GREY,
            _ => INK,
        };
        picture.text(Text::new(name, at).coloured(colour).within(right - at.x));
    }

    fn draw_bar(&self, picture: &mut Picture, shown: &ShownStep, area: &Area, y: f64) {
        let step = shown.step;
        let x = |offset: i64| area.x(millis(offset));
        let left = x(step.offset);
        let right = x(step.end()).max(left + 1.5);
        let mut label = step.duration.map(format_duration).unwrap_or_default();
        if step.duration.is_some() {
            let colour = mix(self.palette.colour(&step.operation.owner), GROUND, 0.25);
            picture.block(Rect::in_row(left, right, y, 12.0), colour);
        }
        // In a terminal, a stretch fills a whole cell.
        let least_width = if picture.is_terminal() {
            CELL / 2.0
        } else {
            LEAST_VISIBLE_WIDTH
        };
        let with_folded = || [step].into_iter().chain(shown.folded.iter().copied());
        for offsets in with_folded().flat_map(|step| step.critical.iter().flatten()) {
            let stretch = Rect::in_row(x(offsets.start), x(offsets.end), y, 3.0);
            if stretch.width() >= least_width {
                picture.block(stretch, INK);
            }
        }
        let mut marked: Vec<&Step> = with_folded().filter(|step| has_marker(step)).collect();
        marked.dedup_by_key(|step| (x(step.end()) as i64, step.severity));
        marked.sort_by_key(|step| step.severity);
        for step in marked {
            let (marker, colour) = marker_of(step.severity);
            picture.marker(Point::new(x(step.end()), y), marker, colour);
        }
        let is_highlighted = self.highlighted.contains(&step.row);
        if is_highlighted {
            label = format!("{label} ◀").trim().to_owned();
        }
        picture.text(
            Text::new(label, Point::new(right + 8.0, y)).coloured(if is_highlighted {
                ALERT
            } else {
                GREY
            }),
        );
    }
}

fn hint(shown: &ShownStep) -> Vec<String> {
    let step = shown.step;
    let mut lines = vec![step.event.agent.clone(), step.event.description()];
    let mut times = format!("at +{}", format_duration(step.offset));
    if let (Some(nanos), Some(own)) = (step.duration, step.own_nanos) {
        times += &format!(
            ", for {}, of which {} is its own",
            format_duration(nanos),
            format_duration(own)
        );
    }
    lines.push(times);
    let own_lines = shown
        .folded
        .iter()
        .filter(|inner| inner.duration.is_none() && inner.depth == step.depth + 1);
    lines.extend(
        own_lines
            .take(5)
            .map(|line| format!("◆ {}", line.event.description())),
    );
    lines
}

fn table(requests: &Compared<RequestTree>) -> Table {
    let columns = [
        "request",
        "time",
        "offset_ms",
        "depth",
        "agent",
        "action",
        "level",
        "ms",
        "self_ms",
        "critical_ms",
        "message",
        "file",
        "file_line",
    ];
    let mut table = Table::new(columns).with_sides_of(requests);
    for (side, request) in requests.sides() {
        for step in &request.steps {
            let event = step.event.clone();
            let row = vec![
                request.id.clone().into(),
                Cell::time(event.time),
                millis(step.offset).into(),
                step.depth.into(),
                event.agent.into(),
                event.action.into(),
                event.level.into(),
                Cell::millis(step.duration),
                Cell::millis(step.own_nanos),
                Cell::millis(step.critical_nanos()),
                event.message.into(),
                event.file.into(),
                event.file_line.into(),
            ];
            table.push(row, side);
        }
    }
    table
}
