//! Traces with many different tags, of which each event has few.

use crate::scratch::Scratch;

/// 300 events with a tag of their own each, and one that repeats the first.
fn wide_trace() -> Scratch {
    let mut lines = String::new();
    for number in (0..300).chain([0]) {
        let time = 1_700_000_000 + number;
        lines += &format!("{{\"time\":{time},\"msg\":\"beat\",\"k{number}\":{number}}}\n");
    }
    Scratch::with("a.jsonl", lines)
}

#[test]
fn select_star_gives_every_column_in_its_place() {
    let scratch = wide_trace();
    let by_sql = scratch
        .ok("sql 'SELECT * FROM events WHERE k150 IS NULL OR k150 > 0' a.jsonl --format csv");
    assert_eq!(by_sql, scratch.ok("query a.jsonl --format csv"));
}

#[test]
fn columns_that_are_not_named_keep_their_types_and_count_for_distinct() {
    let scratch = wide_trace();
    let last =
        scratch.ok("sql 'SELECT * FROM events ORDER BY time DESC LIMIT 1' a.jsonl --format jsonl");
    assert!(last.contains(r#""k299":299"#), "{last}");
    let distinct = "sql 'SELECT count(*) AS n FROM (SELECT DISTINCT * EXCLUDE (time, file_line) FROM events) AS e' a.jsonl";
    assert_eq!(scratch.table(distinct, "n"), "300");
}

#[test]
fn parquet_holds_it_whole() {
    let scratch = wide_trace();
    scratch.ok("query a.jsonl -o a.parquet");
    assert_eq!(
        scratch.ok("query a.parquet --format jsonl"),
        scratch.ok("query a.jsonl --format jsonl")
    );
}

#[test]
fn so_it_does_where_the_columns_are_written_a_few_at_a_time() {
    let mut lines = String::new();
    for number in 0..5000 {
        let time = 1_700_000_000 + number;
        let key = number % 900;
        lines += &format!("{{\"time\":{time},\"msg\":\"beat\",\"k{key}\":{number}}}\n");
    }
    let scratch = Scratch::with("a.jsonl", lines);
    scratch.ok("query a.jsonl -o a.parquet");
    scratch.ok("query a.jsonl --partition month -o parts");
    let columns = "--columns time,k0,k850,k899,file_line --format csv";
    let wanted = scratch.ok(&format!("query a.jsonl {columns}"));
    assert_eq!(scratch.ok(&format!("query a.parquet {columns}")), wanted);
    assert_eq!(scratch.ok(&format!("query parts {columns}")), wanted);
}
