//! `query --to-sql`: on a partitioned export, DuckDB must select the rows that `query` selects from
//! the trace itself. Spark is too heavy to start here, so `make accept` runs it.

use std::process::Command;

use serde_json::{Value, json};

use crate::scratch::Scratch;

/// Prints a line for each predicate among its arguments, with the `file_line` of each row it selects.
const SELECT_LINES: &str = r#"
import sys
import duckdb

source = "read_parquet('parts/*/*.parquet', hive_partitioning = true)"
for predicate in sys.argv[1:]:
    rows = duckdb.sql(f"select file_line from {source} where {predicate} order by file_line").fetchall()
    print(*[line for (line,) in rows])
"#;

/// Values of every type, and some of none, for the tags `v` and `took_ms`.
const TYPED_VALUES: [&str; 21] = [
    "900ms",
    "2.5 s",
    "1m30s",
    "-4s",
    "n/a",
    "nan",
    "503",
    "99",
    "1.10",
    "1.1",
    "-3",
    "1e3",
    "9007199254740992",
    "9007199254740993",
    "1GiB",
    "900MB",
    "warn",
    "CRIT",
    "2026-03-04T12:00:00+02:00",
    "2026-03-04 11:00:00",
    "2026-03-04",
];

fn events() -> Vec<Value> {
    let mut events = vec![
        json!({"agent_type": "SHOP", "agent": "till.1", "action": "sell", "level": "info",
               "message": "sold price: 12 title='A B'", "user": "ann", "duration_ms": 250}),
        json!({"agent_type": "SHOP", "agent": "till 2", "action": "sell", "level": "warn",
               "message": "late, Price=9.5; reprice: 70", "user": "o'hara", "duration_ms": 2500.5}),
        json!({"agent_type": "OVEN", "agent": "oven1", "action": "bake", "level": "error",
               "message": "no gas\nat valve 7", "http": {"status": 504}}),
        json!({"agent_type": "OVEN-B", "agent": "error", "action": "bake", "level": "fatal",
               "message": "v1.2 is {\"price\": 30}", "user": "a\"b"}),
        json!({"agent": "5%_", "level": "odd", "message": r"c\d", "user": "élan"}),
        json!({"agent": "mill", "level": "error", "routing_key": "mill.ERROR.jam"}),
        json!({"agent": "mill", "level": "info", "routing_key": "mill.Error.drill"}),
    ];
    for value in TYPED_VALUES {
        events.push(json!({"agent": "typed", "v": value, "took_ms": value}));
    }
    events
}

/// A folder with the trace `a.jsonl` and its export `parts`. The events are an hour apart, and so
/// fill two partitions.
fn exported() -> Scratch {
    let mut lines = String::new();
    for (hours, mut event) in events().into_iter().enumerate() {
        let day = 1 + hours / 24;
        let hour = hours % 24;
        event["time"] = json!(format!("2026-01-{day:02}T{hour:02}:00:00.000000500Z"));
        lines.push_str(&format!("{event}\n"));
    }
    let scratch = Scratch::with("a.jsonl", lines);
    scratch.ok("query a.jsonl -o parts/ --partition day");
    scratch
}

/// The lines that each predicate selects in DuckDB.
fn lines_in_duckdb(scratch: &Scratch, predicates: &[String]) -> Vec<String> {
    let python = std::env::var_os("DUCKDB_PYTHON")
        .expect("`make test` installs DuckDB and names the Python that has it");
    let output = Command::new(python)
        .args(["-c", SELECT_LINES])
        .args(predicates)
        .current_dir(scratch.path(""))
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
    let printed = String::from_utf8(output.stdout).unwrap();
    printed.lines().map(str::to_owned).collect()
}

/// Asserts that `query` and DuckDB both select these lines of the trace with each set of flags.
#[track_caller]
fn both_select(cases: &[(impl AsRef<str>, &str)]) {
    let scratch = exported();
    let mut predicates = Vec::new();
    for (flags, wanted) in cases {
        let flags = flags.as_ref();
        let lines = scratch.events(&format!("a.jsonl {flags}"), "file_line");
        assert_eq!(lines.replace(" | ", " "), *wanted, "query {flags}");
        predicates.push(scratch.ok(&format!("query parts {flags} --to-sql duckdb")));
    }
    let found = lines_in_duckdb(&scratch, &predicates);
    assert_eq!(found.len(), cases.len());
    for ((flags, wanted), lines) in cases.iter().zip(found) {
        assert_eq!(lines, *wanted, "DuckDB {}", flags.as_ref());
    }
}

/// The same for single selectors.
#[track_caller]
fn both_match(cases: &[(&str, &str)]) {
    let mut with_flags = Vec::new();
    for (selector, wanted) in cases {
        let for_shell = selector.replace('\'', r"'\''");
        with_flags.push((format!("-k '{for_shell}'"), *wanted));
    }
    both_select(&with_flags);
}

#[test]
fn binding_keys() {
    both_match(&[
        ("SHOP.#", "1 2"),
        ("shop.#", ""),
        ("OVEN*.*.bake.#", "3 4"),
        ("*.till_1.#", "1"),
        ("*.till_*.sell.Warning.#", "2"),
        ("#.error.#", "3 4 6"),
        ("#.Error.#", "3 6 7"),
        (".5%_.#", "5"),
        ("#.2026.1.1.3.#.v1.2", "4"),
        ("mill.*.*", "6 7"),
        ("mill.*", ""),
    ]);
}

#[test]
fn captures_take_something() {
    both_match(&[
        ("{type}.{agent}.#.bake.#", "3 4"),
        ("OVEN{suffix}.#", "4"),
        ("user={name}", "1 2 4 5"),
        ("agent=till{number} msg.title={title}", "1"),
    ]);
    let scratch = exported();
    for selector in ["{a}.{a}.#", "took_ms={a} v>{a}"] {
        let arguments = format!("query parts -k '{selector}' --to-sql duckdb");
        scratch.refuses(&arguments, "has no form in SQL");
    }
}

#[test]
fn texts_globs_and_regexes() {
    both_match(&[
        ("user=o'hara", "2"),
        ("user=a\"b", "4"),
        ("user=é*n", "5"),
        ("agent=till.*", "1"),
        (r"message=c\\d", "5"),
        ("message=no*7", "3"),
        ("agentName=oven1 http.status=504", "3"),
        (r"message~(?i)price\W+\d\d", "1 2 4"),
        ("message~^at", ""),
        ("duration_ms=250", "1"),
        ("file_line=3", "3"),
    ]);
}

#[test]
fn pairs_in_the_message() {
    both_match(&[
        ("msg.price=12", "1"),
        ("msg.price<10", "2"),
        ("msg.price>20", "4"),
        ("msg.title='A B'", "1"),
    ]);
}

#[test]
fn typed_comparisons() {
    both_match(&[
        ("v>2s", "9 10"),
        ("v<2s", "8 11"),
        ("v>=500", "14 19 20 21"),
        ("v<100", "15 16 17 18"),
        ("v=1.10", "16"),
        ("v>9007199254740992", "21"),
        ("v>950MB", "22"),
        ("v>=error", "25"),
        ("v>m", "12 13 24"),
        ("v<2026-03-04T10:30", "26 28"),
        ("took_ms>100ms took_ms<2s", "8 14 19"),
        ("duration_ms>2s", "2"),
        ("level>=warning", "2 3 4 6"),
        ("level>fatal", ""),
        ("level=OD*", "5"),
        ("time<=2026-01-01T01:00:00Z", "1"),
    ]);
}

#[test]
fn a_missing_tag_satisfies_only_a_negation() {
    both_match(&[
        ("user=*", "1 2 4 5"),
        ("user<b", "1 4"),
        ("user!=a* file_line<8", "2 3 5 6 7"),
        ("user!~n file_line<8", "2 3 4 6 7"),
        ("level!=info file_line<9", "2 3 4 5 6 8"),
        ("msg.price!=12 file_line<7", "2 3 4 5 6"),
    ]);
}

#[test]
fn exclusions_ranges_and_zones() {
    both_select(&[
        ("-k 'SHOP.#' -k agent=mill", "1 2 6 7"),
        ("-x agent=typed -x user=ann -x 'level>=error'", "2 5 7"),
        (
            "--since 2026-01-01T23:00:00Z --until 2026-01-02T01:00:00Z",
            "24 25",
        ),
        ("-k 'v<2026-03-04T11:30' --zone +02:00", "27 28"),
    ]);
}
