use std::fmt::Write;

use crate::scratch::Scratch;

const START_MS: u64 = 1_700_000_000_000;

fn diff(trace: &str, baseline: &str, columns: &str) -> String {
    let scratch = Scratch::with("after.csv", trace);
    scratch.write("before.csv", baseline);
    scratch.table("diff after.csv --baseline before.csv", columns)
}

#[test]
fn a_slow_step_and_a_dropped_one_are_found_and_a_passing_run_is_quiet() {
    let scratch = Scratch::new();
    let diff = |trace: &str, run: &str| {
        scratch.ok(&format!(
            "query traces/{trace}.csv.gz -k run={run} -o one.csv"
        ));
        scratch.table(
            "diff one.csv --baseline traces/passing.csv.gz",
            "change,action",
        )
    };
    let slow = diff("faults", "run-004");
    assert!(slow.contains("latency,sentBook"), "{slow}");
    let dropped = diff("faults", "run-002");
    assert!(dropped.contains(",sentBook"), "{dropped}");
    assert_eq!(diff("test", "run-001"), "");
}

/// What may go wrong in [`shop`].
#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    SlowNetwork,
    SlowWork,
    EarlyReturn,
    SpansSentTwice,
}

/// The spans of requests in which `web` calls `stock`, which queries its database.
fn shop(requests: u64, seed: u64, fault: Fault) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut table = String::from("time,agent,action,trace_id,span_id,parent_id,duration_ms\n");
    for request in 0..requests {
        let start = START_MS + request * 1000;
        let network = if fault == Fault::SlowNetwork {
            300
        } else {
            random.u64(2..5)
        };
        let work = if fault == Fault::SlowWork {
            200
        } else {
            random.u64(5..10)
        };
        let query = if fault == Fault::EarlyReturn {
            0
        } else {
            random.u64(10..20)
        };
        let served = work + query;
        let route = format!("GET /items/{}", random.u64(10_000..99_999));
        let mut spans = vec![
            format!("{start},web,{route},t{request},a,,{}", served + network + 4),
            format!("{},web,call,t{request},b,a,{}", start + 1, served + network),
            format!("{},stock,look up,t{request},c,b,{served}", start + 2),
        ];
        if query > 0 {
            spans.push(format!("{},stock,SELECT,t{request},d,c,{query}", start + 3));
        }
        if fault == Fault::SpansSentTwice {
            spans.extend_from_within(..);
        }
        writeln!(table, "{}", spans.join("\n")).unwrap();
    }
    table
}

fn diff_of_shop(requests: u64, fault: Fault) -> String {
    diff(
        &shop(requests, 1, fault),
        &shop(60, 2, Fault::None),
        "measure,agent,action,detail",
    )
}

#[test]
fn each_fault_is_one_row_about_the_service_that_has_it() {
    assert_eq!(
        diff_of_shop(60, Fault::SlowNetwork),
        "wait,stock,look up,web"
    );
    assert_eq!(diff_of_shop(60, Fault::SlowWork), "own_time,stock,look up,");
    assert_eq!(
        diff_of_shop(60, Fault::EarlyReturn),
        "step,stock,SELECT,stock look up"
    );
}

#[test]
fn other_ids_a_longer_window_and_spans_sent_twice_change_nothing() {
    assert_eq!(diff_of_shop(60, Fault::None), "");
    assert_eq!(diff_of_shop(600, Fault::None), "");
    assert_eq!(diff_of_shop(60, Fault::SpansSentTwice), "");
}

/// Ten minutes in which two agents beat each second. `oven` logs what `line_of_oven` gives.
fn heartbeats(line_of_oven: impl Fn(u64) -> Option<String>) -> String {
    let mut table = String::from("time,agent,level,action,heap\n");
    for second in 0..600 {
        let time = START_MS + second * 1000;
        writeln!(table, "{time},till,info,beat,100").unwrap();
        if let Some(line) = line_of_oven(second) {
            writeln!(table, "{time},oven,{line}").unwrap();
        }
    }
    table
}

fn beat(second: u64) -> String {
    format!("info,beat,{}", 400 + second % 7)
}

#[test]
fn a_number_that_grew_and_a_silence_are_changes() {
    let usual = heartbeats(|second| Some(beat(second)));
    let columns = "change,agent,detail,baseline,value";
    let leaking = heartbeats(|_| Some("info,beat,900".into()));
    assert_eq!(diff(&leaking, &usual, columns), "value,oven,heap,403,900");
    let stalled = heartbeats(|second| {
        if (301..345).contains(&second) {
            None
        } else {
            Some(beat(second))
        }
    });
    assert_eq!(diff(&stalled, &usual, columns), "silence,oven,,1000,45000");
}

#[test]
fn a_restart_is_a_change() {
    let lives_of = |length: u64| {
        heartbeats(|second| match second % length {
            0 => Some("info,boot,".into()),
            1 => Some("info,listen,".into()),
            _ => Some(beat(second)),
        })
    };
    let found = diff(
        &lives_of(200),
        &lives_of(600),
        "change,agent,baseline,value",
    );
    assert_eq!(found, "restarts,oven,0,2");
}

#[test]
fn the_gate_fails_on_a_regression_beyond_its_limit() {
    let scratch = Scratch::with("after.csv", shop(60, 1, Fault::SlowWork));
    scratch.write("before.csv", shop(60, 2, Fault::None));
    assert_eq!(
        scratch
            .run("diff after.csv --baseline before.csv --fail-over 20%")
            .code,
        1
    );
    assert_eq!(
        scratch
            .run("diff before.csv --baseline after.csv --fail-over 20%")
            .code,
        0
    );
}

#[test]
fn two_logs_of_different_names_are_of_one_program() {
    let log = |milliseconds: u32| {
        let mut lines = String::new();
        for second in 0..50 {
            writeln!(
                lines,
                "2026-03-04 10:00:{second:02} INFO baked a loaf in {milliseconds} ms"
            )
            .unwrap();
        }
        lines
    };
    let scratch = Scratch::with("after.log", log(900));
    scratch.write("before.log", log(40));
    let found = scratch.table(
        "diff after.log --baseline before.log",
        "change,baseline,value,unit",
    );
    assert_eq!(found, "value,40,900,ms");
}

#[test]
fn one_silent_pod_shows_beside_one_that_goes_on() {
    let pods = |silent: std::ops::Range<u64>| {
        let mut table = String::from("time,agent,action\n");
        for second in 0..600 {
            let time = START_MS + second * 1000;
            writeln!(table, "{time},oven-1,beat").unwrap();
            if !silent.contains(&second) {
                writeln!(table, "{time},oven-2,beat").unwrap();
            }
        }
        table
    };
    assert_eq!(
        diff(&pods(301..360), &pods(0..0), "change,agent,value"),
        "silence,oven,60000"
    );
}

/// A service that starts, waits for its first order, and takes 400 orders at random times.
fn orders(seed: u64, first_wait: u64, pods: u64, failing_percent: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut table = String::from("time,agent,action,status\n");
    writeln!(table, "{START_MS},shop-0,listening,").unwrap();
    let mut time = START_MS + first_wait;
    for _ in 0..400 {
        let pod = random.u64(0..pods);
        let status = if random.u64(0..100) < failing_percent {
            500
        } else {
            200
        };
        writeln!(table, "{time},shop-{pod},ordered,").unwrap();
        writeln!(table, "{},shop-{pod},answered,{status}", time + 20).unwrap();
        let gap_at_random = -1000.0 * (1.0 - random.f64()).ln();
        time += 21 + gap_at_random as u64;
    }
    table
}

#[test]
fn idle_time_is_no_latency() {
    let usual = orders(1, 100, 1, 0);
    assert_eq!(diff(&orders(2, 5000, 1, 0), &usual, "change,action"), "");
    assert_eq!(diff(&orders(3, 100, 2, 0), &usual, "change,action"), "");
}

#[test]
fn a_status_that_turns_to_500_is_a_change() {
    let found = diff(
        &orders(2, 100, 1, 30),
        &orders(1, 100, 1, 0),
        "detail,baseline,value",
    );
    assert_eq!(found, "status,200,500");
}

#[test]
fn work_before_a_services_only_call_is_its_own() {
    let spans = |work: u64| {
        let mut table = String::from("time,agent,action,trace_id,span_id,parent_id,duration_ms\n");
        for request in 0..50 {
            let start = START_MS + request * 1000;
            writeln!(table, "{start},pay,charge,t{request},a,,{}", work + 5).unwrap();
            writeln!(table, "{},db,SELECT,t{request},b,a,5", start + work).unwrap();
        }
        table
    };
    assert_eq!(
        diff(&spans(60), &spans(20), "measure,agent,value"),
        "own_time,pay,60"
    );
}
