//! The verdict and the numbers of `plot load`.

use crate::plot::trace;
use crate::scratch::Scratch;

#[test]
fn load_names_the_largest_within_the_limit() {
    let mut rows = Vec::new();
    for (agents, ms) in [(1, 100), (2, 300), (3, 600), (4, 200)] {
        let start = agents * 1000;
        rows.extend([
            (start, format!("s{agents},up")),
            (start + 1, "c,ask".into()),
            (start + 1 + ms, "c,get".into()),
        ]);
    }
    let said = trace("agent,action", rows).ok(
        "plot load a.csv --from action=ask --to action=get --up action=up --limit 540ms -o a.svg",
    );
    assert!(
        said.starts_with("2 live agents within 540 ms") && said.contains("too few samples"),
        "{said}"
    );
}

#[test]
fn one_slow_request_does_not_decide_the_load() {
    let row = |request: u64| {
        let threads = 1 + request / 15;
        let took = if request == 20 || threads > 8 {
            4000
        } else {
            80
        };
        (100 * request, format!("{took},{threads}"))
    };
    let said = trace("duration_ms,allThreads", (0..180).map(row))
        .ok("plot load a.csv --limit 1s -o a.svg");
    assert!(
        said.starts_with("8 allThreads within 1 s") && said.contains("slow spans at 2 are too few"),
        "{said}"
    );
}

#[test]
fn a_load_at_which_requests_fail_quickly_is_a_breach() {
    let row = |request: u64| match 1 + request / 50 {
        threads @ ..3 => (100 * request, format!("80,INFO,{threads}")),
        threads => (100 * request, format!("3,ERROR,{threads}")),
    };
    let said = trace("duration_ms,level,allThreads", (0..200).map(row))
        .ok("plot load a.csv --limit 1s -o a.svg");
    assert!(
        said.contains("the first breach is at 3 (100% failed)"),
        "{said}"
    );
}

#[test]
fn the_loads_of_two_files_take_turns() {
    let rows = |late: u64, threads: u64| {
        (0..100).map(move |second| (1000 * second + late, format!("5,{threads}")))
    };
    let scratch = trace("duration_ms,allThreads", rows(0, 10));
    scratch.write(
        "b.csv",
        trace("duration_ms,allThreads", rows(500, 20)).read("a.csv"),
    );
    assert!(
        scratch
            .table("plot load a.csv b.csv", "spans_per_s")
            .starts_with("2 | 2.02")
    );
}

#[test]
fn a_request_that_k6_logs_at_its_end_counts_at_the_load_of_its_start() {
    let metrics = "metric_name,timestamp,metric_value\n\
                   vus,1778061600,40\n\
                   vus,1778061604,1\n\
                   http_req_duration,1778061606,5000\n";
    assert_eq!(
        Scratch::with("k6.csv", metrics).table("plot load k6.csv", "load,max_ms"),
        "40,5000"
    );
}
