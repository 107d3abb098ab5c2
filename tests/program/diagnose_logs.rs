//! `diagnose` on folders of plain logs, with no spans and no baseline.

use crate::scratch::Scratch;

const SECONDS: u32 = 300;
const ONSET: u32 = 200;

/// A line at some milliseconds into a second.
fn line(second: u32, millis: u32, text: &str) -> String {
    format!(
        "2026-05-06 07:{:02}:{:02}.{millis:03} {text}\n",
        second / 60,
        second % 60
    )
}

/// A log with what `lines_of` gives for each second.
fn log(lines_of: impl Fn(u32) -> String) -> String {
    (0..SECONDS).map(lines_of).collect()
}

/// A log with one line in each second, which changes at the onset.
fn changing(millis: u32, before: &str, after: &str) -> String {
    log(|second| line(second, millis, if second < ONSET { before } else { after }))
}

fn steady(millis: u32, text: &str) -> String {
    changing(millis, text, text)
}

fn folder(logs: &[(&str, String)]) -> Scratch {
    let scratch = Scratch::new();
    for (name, text) in logs {
        scratch.write(&format!("logs/{name}"), text);
    }
    scratch
}

/// The agent and the confidence of each cause that is more than weak.
fn sure_causes(scratch: &Scratch) -> String {
    let causes = scratch.table("diagnose logs", "agent,confidence");
    let sure: Vec<&str> = causes
        .split(" | ")
        .filter(|cause| !cause.ends_with("weak"))
        .collect();
    sure.join(" | ")
}

#[test]
fn a_healthy_trace_has_no_rows_and_exits_with_1() {
    let scratch = folder(&[("shop.log", steady(100, "INFO served took=20ms"))]);
    let ran = scratch.run("diagnose logs");
    assert_eq!(
        (ran.code, ran.out.as_str()),
        (1, "Nothing is wrong that this trace shows.\n")
    );
    assert!(scratch.rows("diagnose logs").is_empty());
}

#[test]
fn times_that_merely_vary_widely_are_not_slow() {
    let varied = log(|second| {
        line(
            second,
            100,
            &format!("INFO served took={}ms", 1 + second * 73 % 400),
        )
    });
    assert!(
        folder(&[("shop.log", varied)])
            .rows("diagnose logs")
            .is_empty()
    );
}

#[test]
fn the_innermost_of_the_times_that_lines_report_is_the_cause() {
    let scratch = folder(&[
        (
            "oven.log",
            changing(900, "INFO baked took=20ms", "INFO baked took=800ms"),
        ),
        (
            "shop.log",
            changing(905, "INFO served took=30ms", "INFO served took=810ms"),
        ),
    ]);
    assert_eq!(sure_causes(&scratch), "oven,strong");
    assert_eq!(
        scratch.table("diagnose logs", "onset"),
        "2026-05-06T07:03:20.900Z"
    );
}

#[test]
fn a_callee_that_cannot_be_reached_is_known_by_its_port() {
    let refused = "ERROR dial tcp 10.0.0.7:7001: connection refused";
    let scratch = folder(&[
        ("oven.log", line(0, 1, "INFO listening on port 7001")),
        ("shop.log", steady(100, refused)),
    ]);
    assert_eq!(sure_causes(&scratch), "oven,strong");
}

#[test]
fn errors_that_came_with_the_start_and_stopped_lose_to_those_that_go_on() {
    let shop = log(|second| match second {
        0..100 => line(second, 100, "ERROR lookup till: no such host"),
        100..280 => line(second, 100, "INFO served"),
        _ => line(second, 100, "ERROR lookup oven: no such host"),
    });
    let idle = line(0, 1, "INFO up");
    let scratch = folder(&[
        ("oven.log", idle.clone()),
        ("till.log", idle),
        ("shop.log", shop),
    ]);
    assert_eq!(sure_causes(&scratch), "oven,strong");
}

#[test]
fn an_error_is_explained_by_the_one_whose_words_it_repeats() {
    let wrapped = "ERROR could not save the order: StoreException: too many clients already";
    let scratch = folder(&[
        (
            "store.log",
            changing(100, "INFO checkpoint", "ERROR too many clients already"),
        ),
        ("shop.log", changing(120, "INFO served", wrapped)),
    ]);
    assert_eq!(sure_causes(&scratch), "store,strong");
}

#[test]
fn an_earlier_life_that_ended_alike_shows_a_crash_loop() {
    let life = |second| line(second, 0, "INFO starting") + &line(second, 500, "ERROR no gas");
    let scratch = folder(&[
        ("oven.log.1", life(10)),
        ("oven.log", life(60)),
        ("shop.log", steady(100, "ERROR the old index is stale")),
    ]);
    assert_eq!(sure_causes(&scratch), "oven,strong");
}

#[test]
fn an_empty_log_is_a_sure_cause_only_if_its_agent_is_missed() {
    let scratch = folder(&[
        ("oven.log", String::new()),
        ("till.log", steady(50, "INFO counted")),
        ("shop.log", steady(100, "INFO served")),
    ]);
    assert_eq!(
        scratch.table("diagnose logs", "agent,confidence,file_line"),
        "oven,weak,"
    );
    scratch.write(
        "logs/shop.log",
        steady(100, "WARN no servers available for oven"),
    );
    assert_eq!(sure_causes(&scratch), "oven,strong");
}

#[test]
fn a_heartbeat_that_stops_is_a_dead_agent() {
    let beats = (0..ONSET)
        .map(|second| line(second, 10, "INFO heartbeat"))
        .collect();
    let scratch = folder(&[
        ("oven.log", beats),
        ("shop.log", steady(100, "INFO served")),
    ]);
    assert_eq!(sure_causes(&scratch), "oven,likely");
}

#[test]
fn errors_that_the_baseline_has_too_are_no_evidence() {
    let chronic = |every: u32| {
        log(|second| {
            line(
                second,
                100,
                if second % every == 0 {
                    "ERROR stale index"
                } else {
                    "INFO served"
                },
            )
        })
    };
    let scratch = folder(&[("shop.log", chronic(4))]);
    scratch.write("healthy/shop.log", chronic(5));
    let ran = scratch.run("diagnose logs --baseline healthy");
    assert!(ran.code == 1 && ran.err.contains("75 errors"), "{ran:?}");
}

#[test]
fn a_tool_call_is_a_loop_only_if_its_arguments_stay_the_same() {
    let calls = |arguments: fn(u32) -> String| {
        let call = |step| {
            format!(
                "INFO request_id=r1 step={step} calling tool search {}",
                arguments(step)
            )
        };
        (0..30)
            .map(|step| line(step, 0, &call(step)))
            .collect::<String>()
    };
    let scratch = folder(&[("planner.log", calls(|_| "page=1".to_owned()))]);
    assert_eq!(sure_causes(&scratch), "planner,likely");
    scratch.write("logs/planner.log", calls(|step| format!("page={step}")));
    assert!(scratch.rows("diagnose logs").is_empty());
}

#[test]
fn times_that_are_centuries_apart_do_not_overflow() {
    let errors = "1700-01-01 00:00:00.500 ERROR no gas took=9e300ms\n2200-01-01 00:00:00.500 ERROR no gas took=1ms\n";
    let scratch = folder(&[("oven.log", errors.to_owned())]);
    let said = scratch.ok("diagnose logs");
    assert!(said.contains("2 times in 1"), "{said}");
}

#[test]
fn a_jump_is_not_dated_by_the_noise_and_the_everyday_errors_before_it() {
    let mut lines = String::new();
    for minute in 0..50 {
        let queue = match minute {
            40.. => 400,
            37..40 => 17,
            _ => 8 + minute % 5,
        };
        let head = format!(r#""time":"2026-03-01T10:{minute:02}:00Z","service":"kiln""#);
        lines += &format!("{{{head},\"queue\":{queue}}}\n");
        if minute % 9 == 1 {
            lines += &format!("{{{head},\"level\":\"error\",\"message\":\"stale index\"}}\n");
        }
    }
    let causes = Scratch::with("now.jsonl", lines).rows("diagnose now.jsonl");
    assert_eq!(causes[0]["onset"], "2026-03-01T10:40:00.000Z");
}
