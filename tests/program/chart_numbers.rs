//! The numbers behind each chart, beside the same numbers from polars.

use polars::prelude::{DataFrame, IntoLazy, df};
use polars::sql::SQLContext;

use crate::scratch::Scratch;

const START_MS: i64 = 1_778_061_600_000;
const REQUESTS: i64 = 1500;

/// One row of the trace.
struct Span {
    ms: i64,
    agent: &'static str,
    action: &'static str,
    level: &'static str,
    took: i64,
    request: i64,
    is_root: bool,
    users: i64,
}

/// Requests to `web`, each of which calls `oven` or `till`.
fn spans() -> Vec<Span> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut spans = Vec::new();
    for request in 0..REQUESTS {
        let inner = Span {
            ms: START_MS + 200 * request + 2,
            agent: ["oven", "till"][random.usize(..2)],
            action: "work",
            level: random
                .choice(["ERROR", "WARNING", "INFO", "INFO", "INFO"])
                .unwrap(),
            took: random.i64(1..900),
            request,
            is_root: false,
            users: 1 + request / 300,
        };
        spans.push(Span {
            ms: inner.ms - 2,
            agent: "web",
            action: "serve",
            level: "INFO",
            took: inner.took + random.i64(2..2000),
            is_root: true,
            ..inner
        });
        spans.push(inner);
    }
    spans
}

struct Both {
    scratch: Scratch,
    table: DataFrame,
}

impl Both {
    fn new() -> Self {
        let spans = spans();
        let mut csv =
            String::from("time,agent,action,level,duration_ms,trace_id,span_id,parent_id,users\n");
        for span in &spans {
            let Span {
                ms,
                agent,
                action,
                level,
                took,
                request,
                users,
                ..
            } = span;
            let ids = if span.is_root { "a," } else { "b,a" };
            csv += &format!("{ms},{agent},{action},{level},{took},r{request},{ids},{users}\n");
        }
        let numbers = |of: fn(&Span) -> i64| spans.iter().map(of).collect::<Vec<_>>();
        let texts = |of: fn(&Span) -> &'static str| spans.iter().map(of).collect::<Vec<_>>();
        let table = df!(
            "ms" => numbers(|span| span.ms - START_MS),
            "minute" => numbers(|span| (span.ms - START_MS) / 60_000),
            "agent" => texts(|span| span.agent),
            "level" => texts(|span| span.level),
            "took" => numbers(|span| span.took),
            "request" => numbers(|span| span.request),
            "users" => numbers(|span| span.users),
        );
        Self {
            scratch: Scratch::with("a.csv", csv),
            table: table.unwrap(),
        }
    }

    fn polars(&self, query: &str) -> Vec<Vec<String>> {
        let mut context = SQLContext::new();
        context.register("spans", self.table.clone().lazy());
        let answer = context.execute(query).unwrap().collect().unwrap();
        let row = |row| {
            let cell = |column: &polars::prelude::Column| {
                let value = column.get(row).unwrap();
                match value.get_str() {
                    Some(text) => text.to_owned(),
                    None => rounded(&value.extract::<f64>().unwrap().to_string()),
                }
            };
            answer.columns().iter().map(cell).collect()
        };
        (0..answer.height()).map(row).collect()
    }

    /// Asserts that some columns of a chart are the rows of a query. A `time` is compared by its minute.
    #[track_caller]
    fn agree(&self, chart: &str, columns: &str, query: &str) {
        let mut ours = Vec::new();
        for row in self.scratch.rows(&format!("plot {chart} a.csv")) {
            let cell = |name| {
                rounded(if name == "time" {
                    &row[name][14..16]
                } else {
                    &row[name]
                })
            };
            ours.push(columns.split(',').map(cell).collect::<Vec<_>>());
        }
        let mut theirs = self.polars(query);
        ours.sort();
        theirs.sort();
        assert!(!ours.is_empty());
        assert_eq!(ours, theirs, "{chart}");
    }
}

fn rounded(cell: &str) -> String {
    cell.parse::<f64>()
        .map_or(cell.to_owned(), |number| format!("{number:.4}"))
}

const FIGURES: &str = "count(*) AS n, avg(took) AS mean, quantile_cont(took, 0.5) AS p50, \
                       quantile_cont(took, 0.95) AS p95, quantile_cont(took, 0.99) AS p99, max(took) AS top";
const FIGURE_COLUMNS: &str = "count,mean_ms,p50_ms,p95_ms,p99_ms,max_ms";
const ERRORS: &str = "sum(CASE WHEN level = 'ERROR' THEN 1 ELSE 0 END)";

#[test]
fn latency_and_load() {
    let both = Both::new();
    both.agree(
        "latency --by agent,level --every 1m --stat p90",
        &format!("agent,level,time,{FIGURE_COLUMNS},p90_ms"),
        &format!("SELECT agent, level, minute, {FIGURES}, quantile_cont(took, 0.9) AS p90 FROM spans GROUP BY agent, level, minute"),
    );
    both.agree(
        "load --load users",
        &format!("load,{FIGURE_COLUMNS}"),
        &format!("SELECT users, {FIGURES} FROM spans GROUP BY users"),
    );
    let rates = both
        .scratch
        .table("plot load a.csv --load users", "spans_per_s");
    assert!(rates.starts_with("10 | 10 | 10 | 10 | 10.03"), "{rates}");

    let rows = both.scratch.rows("plot latency a.csv --distribution");
    let ours = rows.iter().find(|row| row["percentile"] == "99.9").unwrap();
    assert_eq!(
        both.polars("SELECT quantile_cont(took, 0.999) FROM spans"),
        [[rounded(&ours["ms"])]]
    );
}

#[test]
fn heatmap() {
    let both = Both::new();
    let rows = both.scratch.rows("plot heatmap a.csv --every 1m");
    let mut total = 0;
    for row in &rows {
        let minute: u32 = row["time"][14..16].parse().unwrap();
        let (from, to) = (&row["from_ms"], &row["to_ms"]);
        let query = format!(
            "SELECT count(*) FROM spans WHERE minute = {minute} AND took >= {from} AND took < {to}"
        );
        assert_eq!(both.polars(&query), [[rounded(&row["count"])]]);
        total += row["count"].parse::<i64>().unwrap();
    }
    assert_eq!(total, 2 * REQUESTS);
}

#[test]
fn values() {
    let both = Both::new();
    both.agree(
        "value duration_ms --by agent --every 1m",
        "time,agent,value,count,min,max",
        "SELECT minute, agent, avg(took) AS a, count(*) AS n, min(took) AS b, max(took) AS c FROM spans GROUP BY minute, agent",
    );
    both.agree(
        "value users -k agent=oven",
        "time,value",
        "SELECT minute, users FROM spans WHERE agent = 'oven'",
    );
    both.agree(
        "value 'SELECT agent, sum(duration_ms) AS total FROM events GROUP BY agent'",
        "agent,total",
        "SELECT agent, sum(took) FROM spans GROUP BY agent",
    );
}

#[test]
fn counts_of_events() {
    let both = Both::new();
    let warnings = ERRORS.replace("ERROR", "WARNING");
    for chart in ["throughput --by agent --every 1m", "timeline --every 1m"] {
        both.agree(
            chart,
            "agent,time,events,warnings,errors",
            &format!("SELECT agent, minute, count(*) AS n, {warnings} AS w, {ERRORS} AS e FROM spans GROUP BY agent, minute"),
        );
    }
    both.agree(
        "errors --target 'duration_ms>800' --every 1m",
        "time,events,share",
        "SELECT minute, count(*) AS n, avg(CASE WHEN took > 800 THEN 1.0 ELSE 0.0 END) AS share FROM spans GROUP BY minute",
    );
    both.agree(
        "sequence --limit 50",
        "lane,level",
        "SELECT agent, level FROM spans ORDER BY ms LIMIT 50",
    );
}

#[test]
fn requests() {
    let both = Both::new();
    both.agree(
        "map",
        "to,count,failed,p95_ms",
        &format!("SELECT agent, count(*) AS n, {ERRORS} AS e, quantile_cont(took, 0.95) AS p FROM spans WHERE agent != 'web' GROUP BY agent"),
    );
    both.agree(
        "flame",
        "agent,calls,total_ms",
        "SELECT agent, count(*) AS n, sum(took) AS total FROM spans GROUP BY agent",
    );
    let slowest =
        &both.polars("SELECT request FROM spans ORDER BY took DESC, request LIMIT 1")[0][0];
    both.agree(
        "waterfall",
        "agent,ms",
        &format!("SELECT agent, took FROM spans WHERE request = {slowest}"),
    );
    both.agree(
        "waterfall --request r7",
        "agent,ms",
        "SELECT agent, took FROM spans WHERE request = 7",
    );
}
