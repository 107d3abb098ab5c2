//! What the pictures of charts show, and the ways in which they must not mislead.

use crate::scratch::Scratch;

const START_MS: u64 = 1_778_061_600_000;
const BLUE: &str = "#1B7FC0";

/// A trace with some columns after the time, and a row for each pair of milliseconds and cells.
pub fn trace(columns: &str, rows: impl IntoIterator<Item = (u64, String)>) -> Scratch {
    let line = |(ms, cells): (u64, String)| format!("{},{cells}\n", START_MS + ms);
    let lines: String = rows.into_iter().map(line).collect();
    Scratch::with("a.csv", format!("time,{columns}\n{lines}"))
}

struct Svg(String);

impl Svg {
    #[track_caller]
    fn of(scratch: &Scratch, chart: &str) -> Self {
        scratch.ok(&format!("plot {chart} -o a.svg"));
        Self(scratch.read("a.svg"))
    }

    fn each<T>(&self, name: &str, read: impl Fn(roxmltree::Node) -> Option<T>) -> Vec<T> {
        let document = roxmltree::Document::parse(&self.0).unwrap();
        let nodes = document
            .descendants()
            .filter(|node| node.has_tag_name(name));
        nodes.filter_map(read).collect()
    }

    fn texts(&self) -> Vec<String> {
        self.each("text", |node| Some(node.text()?.trim().to_owned()))
    }

    fn says(&self, words: &str) -> bool {
        self.texts().iter().any(|text| text.contains(words))
    }

    /// The heights of the points of each line in a colour, as pixels from the top. The legend's are left out.
    fn lines(&self, colour: &str) -> Vec<Vec<f64>> {
        let height = |point: &str| point.split_once(',').unwrap().1.parse::<f64>().unwrap() / 4.0;
        self.each("polyline", |node| {
            let heights: Vec<f64> = node
                .attribute("points")?
                .split_whitespace()
                .map(height)
                .collect();
            (node.attribute("stroke")? == colour && heights.len() > 2).then_some(heights)
        })
    }

    /// The colour of the line before a name in the legend.
    fn colour_of(&self, name: &str) -> String {
        let colours = self.each("text", |node| {
            let key = node
                .prev_sibling_element()
                .filter(|_| node.text().unwrap().trim() == name)?;
            Some(key.attribute("stroke")?.to_owned())
        });
        colours[0].clone()
    }
}

#[test]
fn a_few_timeouts_do_not_flatten_a_regression() {
    let took = |request: u64| match request {
        _ if request % 1801 == 900 => 30_000,
        ..20_000 => 90 + request % 21,
        _ => 200 + request % 41,
    };
    let scratch = trace(
        "duration_ms",
        (0..40_000).map(|request| (15 * request, took(request).to_string())),
    );
    let svg = Svg::of(&scratch, "latency a.csv");
    let medians = &svg.lines(BLUE)[0];
    assert!(
        medians[0] - medians[medians.len() - 1] > 100.0,
        "{medians:?}"
    );
    assert!(svg.says("up to 30 s"));
    assert!(
        scratch
            .table("plot latency a.csv", "max_ms")
            .contains("30000")
    );
}

#[test]
fn a_line_breaks_where_nothing_was_logged() {
    let seconds = (0..600).chain(900..1500);
    let scratch = trace(
        "duration_ms,heap",
        seconds.map(|second| (1000 * second, "5,70".to_owned())),
    );
    for chart in [
        "latency a.csv",
        "value heap a.csv",
        "value heap a.csv --every 1m --stat max",
    ] {
        assert_eq!(Svg::of(&scratch, chart).lines(BLUE).len(), 2, "{chart}");
    }
}

#[test]
fn rates_are_per_second_of_the_time_that_was_recorded() {
    let scratch = trace(
        "action",
        (0..3100).map(|tenth| (100 * tenth, "tick".to_owned())),
    );
    let rates = scratch.table("plot throughput a.csv --every 1m", "events,events_per_s");
    assert!(rates.ends_with("600,10 | 100,10"), "{rates}");
    let svg = Svg::of(&scratch, "throughput a.csv --every 500ms");
    assert!(svg.says("events per second"));
    let heights = &svg.lines(BLUE)[0];
    assert!(heights.iter().all(|height| *height == heights[0]));
}

#[test]
fn a_time_in_1970_stays_off_the_axis_and_in_the_numbers() {
    let scratch = trace(
        "action",
        (0..3000).map(|tenth| (100 * tenth, "tick".to_owned())),
    );
    scratch.write("b.csv", "time,action\n1970-01-01T00:00:07Z,tick\n");
    let svg = Svg::of(&scratch, "throughput a.csv b.csv");
    assert!(svg.lines(BLUE)[0].len() > 50 && svg.says("1 event far from all the others"));
    assert!(
        scratch
            .table("plot throughput a.csv b.csv", "time,events")
            .starts_with("1970-01-01T00:00:0")
    );
}

#[test]
fn a_long_span_is_a_bar_on_the_timeline() {
    let scratch = trace(
        "agent,duration_ms",
        [(0, "oven,2000".to_owned()), (4000, "till,1".to_owned())],
    );
    let widths = Svg::of(&scratch, "timeline a.csv").each("rect", |node| {
        let width: f64 = node.attribute("width")?.parse().ok()?;
        (node.attribute("fill")? == "#009E73").then_some(width / 4.0)
    });
    assert!(
        widths.iter().any(|width| (330.0..440.0).contains(width)),
        "{widths:?}"
    );
}

#[test]
fn of_thirty_groups_the_one_that_changed_is_shown_in_one_colour() {
    let row = |row: u64| {
        let (agent, second) = (row % 30, row / 30);
        let took = if agent == 17 && second > 200 {
            90
        } else {
            20 + 3 * ((agent + 13) % 30)
        };
        (1000 * second, format!("worker{agent},{took}"))
    };
    let scratch = trace("agent,duration_ms", (0..9000).map(row));
    let charts = [
        "latency --stat p95",
        "value duration_ms",
        "throughput -k agent=worker1* --top 20",
    ];
    let colours = charts
        .map(|chart| Svg::of(&scratch, &format!("{chart} a.csv --by agent")).colour_of("worker17"));
    assert!(
        colours.iter().all(|colour| *colour == colours[0]),
        "{colours:?}"
    );
}

#[test]
fn a_sequence_tells_late_rows_apart_and_draws_moves() {
    let rows = [
        (0, "scout,home"),
        (120_001, "scout,home"),
        (120_002, "scout,mall"),
    ];
    let scratch = trace("agent,site", rows.map(|(ms, cells)| (ms, cells.to_owned())));
    let svg = Svg::of(&scratch, "sequence a.csv --by site");
    assert!(svg.says("+120.001 s") && svg.says("+120.002 s") && svg.says("agent moves"));
    assert_eq!(
        scratch.table("plot sequence a.csv --by site", "moves_to"),
        " | mall | "
    );
}

#[test]
fn a_lone_reading_does_not_flatten_a_leak() {
    let heap = |second: u64| {
        if second == 500 {
            9200
        } else {
            200 + second / 5
        }
    };
    let scratch = trace(
        "heap_mb",
        (0..1200).map(|second| (1000 * second, heap(second).to_string())),
    );
    let svg = Svg::of(&scratch, "value heap_mb a.csv");
    assert!(svg.says("up to 9200") && svg.texts().contains(&"400".to_owned()));
}

#[test]
fn an_access_log_has_latency_by_endpoint() {
    for ending in [
        "0.250",
        "0.250 0.249",
        "512 0.250 [shop-80] [] 192.0.2.9:80 612 0.240 200 f3a1",
        "rt=0.250 urt=\"0.249\"",
    ] {
        let line = |order: u32| {
            format!(
                "192.0.2.1 - - [06/May/2026:10:00:00 +0000] \"GET /orders/{order}?full=1 HTTP/1.1\" 200 9 \"-\" \"curl/8.1\" {ending}\n"
            )
        };
        let scratch = Scratch::with("access.log", (100..103).map(line).collect::<String>());
        let rows = scratch.table(
            "plot latency access.log --by endpoint",
            "endpoint,count,p50_ms",
        );
        assert_eq!(rows, "GET /orders/<*>,3,250", "{ending}");
    }
}

#[test]
fn of_k6s_metrics_the_requests_count() {
    let point = |metric: &str, value: u32, status: u32| {
        let tags = serde_json::json!({"name": "http://shop.example/menu", "method": "GET", "status": status.to_string()});
        let data =
            serde_json::json!({"time": "2026-05-06T10:00:00Z", "value": value, "tags": tags});
        format!(
            "{}\n",
            serde_json::json!({"metric": metric, "type": "Point", "data": data})
        )
    };
    let points = [
        point("vus", 3, 0).replace("10:00:00", "09:59:59"),
        point("http_req_duration", 40, 200),
        point("http_req_duration", 60, 503),
        point("http_req_waiting", 39, 200),
        point("iteration_duration", 900, 0),
    ];
    let scratch = Scratch::with("k6.json", points.concat());
    assert_eq!(
        scratch.table(
            "plot latency k6.json --by endpoint",
            "endpoint,count,max_ms"
        ),
        "GET /menu,2,60"
    );
    assert_eq!(
        scratch.table("plot errors k6.json", "events,share"),
        "2,0.5"
    );
    assert_eq!(scratch.table("plot load k6.json", "load,count"), "3,2");
    assert_eq!(
        scratch.table("plot value http_req_waiting k6.json", "value"),
        "39"
    );
    scratch.refuses(
        "plot value http_req_wating k6.json",
        "did you mean `http_req_waiting`",
    );
}

#[test]
fn an_incident_has_its_marks_its_suspect_and_its_change() {
    let scratch = Scratch::new();
    let traces = "traces/shop/after.csv.gz --baseline traces/shop/before.csv.gz";
    let svg = Svg::of(
        &scratch,
        &format!("value cpu_pct {traces} --mark action=deploy --mark 10:12 -k agent=prices"),
    );
    assert!(svg.says("deploy (v2.4)") && svg.says("10:12") && svg.says("baseline"));
    let suspects = scratch.table(&format!("plot map {traces}"), "to,suspect");
    assert!(
        suspects.contains("prices,prices") && suspects.contains("stock, |"),
        "{suspects}"
    );
    let texts = Svg::of(&scratch, &format!("flame {traces}")).texts();
    let list = texts
        .iter()
        .position(|text| text.contains("grew most"))
        .unwrap();
    assert_eq!(texts[list + 3..], ["prices: quote"]);
}

#[test]
fn a_terminal_gets_a_chart_and_a_pipe_a_table() {
    let scratch = trace(
        "agent,heap",
        (0..50).map(|second| (1000 * second, format!("\u{1b}[2J{},{second}", second % 2))),
    );
    let on_terminal = |variables: &str| {
        let line = format!(
            "{variables} script -qec 'stty cols 60 rows 20; backtrail plot value heap a.csv' /dev/null"
        );
        scratch.shell(&line).out
    };
    let plain = on_terminal("NO_COLOR=1");
    assert!(
        plain.contains(|character| ('\u{2801}'..='\u{28ff}').contains(&character)),
        "{plain}"
    );
    assert!(
        !plain.contains('\u{1b}') && plain.lines().all(|line| line.chars().count() <= 60),
        "{plain}"
    );
    assert!(on_terminal("TERM=xterm").contains("\u{1b}[38;5;"));
    assert!(scratch.ok("plot value heap a.csv").starts_with("time "));
}

#[test]
fn every_chart_is_a_picture_in_which_log_text_stays_text() {
    let event = |ms: u64, agent: &str, span: &str, parent: &str| {
        let event = serde_json::json!({
            "time": START_MS + ms, "agent": agent, "action": "<b>\u{1b}[2J\0", "level": "error", "duration_ms": 9 - ms,
            "trace_id": "t", "span_id": span, "parent_id": parent, "users": 1,
        });
        format!("{event}\n")
    };
    let scratch = Scratch::with(
        "a.jsonl",
        event(0, "<script>&\u{7}", "a", "") + &event(2, "Ελένη Жанна 日本", "b", "a"),
    );
    let grouped = [
        "latency",
        "latency --distribution",
        "heatmap",
        "throughput",
        "errors",
        "value users",
        "load --load users",
    ];
    let grouped = grouped.map(|chart| format!("{chart} --by agent"));
    for chart in grouped.iter().map(String::as_str).chain([
        "timeline",
        "sequence",
        "waterfall",
        "flame",
        "map",
    ]) {
        let svg = Svg::of(&scratch, &format!("{chart} a.jsonl"));
        assert!(
            svg.each("script", |_| Some(())).is_empty() && svg.says("Ελένη"),
            "{chart}"
        );
        scratch.ok(&format!("plot {chart} a.jsonl --size 500x300 -o a.png"));
        let png = std::fs::read(scratch.path("a.png")).unwrap();
        let size_in_header = [500u32, 300].map(u32::to_be_bytes).concat();
        assert!(
            png.starts_with(b"\x89PNG") && png[16..24] == size_in_header,
            "{chart}"
        );
    }
}

#[test]
fn of_equal_spans_with_no_ids_the_first_in_the_log_is_the_caller() {
    let rows = [(0, "db,r1,5"), (100, "web,r2,9"), (100, "db,r2,9")];
    let scratch = trace(
        "agent,request_id,duration_ms",
        rows.map(|(ms, cells)| (ms, cells.to_owned())),
    );
    assert_eq!(
        scratch.table("plot flame a.csv", "stack"),
        "db | web | web;db"
    );
}

#[test]
fn the_end_of_a_long_baseline_is_not_drawn_within_it() {
    let level = |second: u64| if second == 1000 { "ERROR" } else { "INFO" };
    let rows =
        |seconds: u64| (0..=seconds).map(move |second| (1000 * second, level(second).to_owned()));
    let scratch = trace("level", rows(100));
    scratch.write("b.csv", trace("level", rows(1000)).read("a.csv"));
    let svg = Svg::of(&scratch, "errors a.csv --baseline b.csv --every 10s");
    assert!(svg.says("1%") && !svg.texts().contains(&"100%".to_owned()));
}
