//! What container runtimes, CI runners, syslog and brokers put around a program's lines.

use crate::scratch::{Scratch, reads};

fn docker(second: u32, stream: &str, text: &str) -> String {
    let time = format!("2026-05-06T07:08:{second:02}.250000000Z");
    serde_json::json!({"log": format!("{text}\n"), "stream": stream, "time": time}).to_string()
        + "\n"
}

#[test]
fn each_line_has_its_exact_time_and_its_stream() {
    let log = docker(1, "stdout", "2026-05-06 09:08:01 INFO warm")
        + &docker(9, "stderr", "out of gas")
        + &docker(20, "stdout", "bye");
    let wanted = "2026-05-06T07:08:01.250Z,stdout,warm | 2026-05-06T07:08:09.250Z,stderr,out of gas | 2026-05-06T07:08:20.250Z,stdout,bye";
    reads(log, "", "time,stream,message", wanted);
}

#[test]
fn doubts_about_an_inner_time_do_not_matter() {
    let log = docker(1, "stdout", "05/06/2026 02:08:01 CST ERROR cold");
    reads(
        log,
        "",
        "time,level,message",
        "2026-05-06T07:08:01.250Z,ERROR,cold",
    );
}

#[test]
fn json_text_and_a_crash_may_alternate() {
    let lines = [
        r#"{"level":"info","msg":"warm"}"#,
        "plain words",
        "Traceback (most recent call last):",
        "  File \"a.py\", line 1, in <module>",
        "    heat()",
        "OSError: no gas",
        r#"{"level":"warn","msg":"again"}"#,
    ];
    let log: String = lines
        .iter()
        .zip(1..)
        .map(|(line, second)| docker(second, "stdout", line))
        .collect();
    reads(
        log,
        "",
        "file_line,level,template",
        "1,INFO,warm | 2,,plain words | 3,ERROR,OSError: no gas | 7,WARNING,again",
    );
}

#[test]
fn a_split_line_goes_on_in_its_own_stream() {
    let log = "2026-05-06T07:08:01Z stderr P one \n2026-05-06T07:08:02Z stdout F other\n2026-05-06T07:08:03Z stderr F two\n";
    reads(log, "", "message", "one two | other");
}

#[test]
fn a_prefix_names_the_agent() {
    for prefix in ["[pod/POD/app] ", "POD app ", "shop POD app ", "POD  | "] {
        let line = |pod, text| format!("{}{text}\n", prefix.replace("POD", pod));
        let log = line("oven-1", "2026-05-06 07:08:09 INFO warm")
            + &line(
                "mill-2",
                r#"{"time":1778051290,"level":"error","msg":"stuck"}"#,
            );
        reads(
            log,
            "",
            "agent,level,message",
            "oven-1,INFO,warm | mill-2,ERROR,stuck",
        );
    }
}

#[test]
fn a_container_that_exits_badly_is_an_error() {
    let log = "oven-1  | 2026-05-06T07:08:09.000000000Z warm\noven-1 exited with code 137\n";
    reads(
        log,
        "",
        "agent,level,message",
        "oven-1,,warm | oven-1,ERROR,exited with code 137",
    );
}

#[test]
fn the_kubelets_folders_name_the_pod_and_are_no_runs() {
    let scratch = Scratch::with(
        "pods/shop_oven-0_1f/app/0.log",
        "2026-05-06T07:08:01Z stdout F warm\n",
    );
    scratch.write(
        "pods/shop_oven-0_1f/proxy/0.log",
        "2026-05-06T07:08:02Z stderr F ERROR no route\n",
    );
    assert_eq!(
        scratch.events("pods", "agent,container,namespace"),
        "oven-0,app,shop | oven-0,proxy,shop"
    );
    assert_eq!(scratch.rows("diagnose pods")[0]["agent"], "oven-0");
}

#[test]
fn a_ci_runner_times_each_line_and_marks_errors() {
    let log = "2026-05-06T07:08:01.0000000Z ##[group]Run tests\nand more\n2026-05-06T07:08:05.0000000Z   3 passed\n\
        2026-05-06T07:08:09.0000000Z ##[error]exit code 1\n";
    reads(log, "", "file_line,level", "1, | 3, | 4,ERROR");
    reads(
        "[2026-05-06T07:08:01.000Z] [Pipeline] sh\n[2026-05-06T07:08:02.000Z] ERROR: no make\n",
        "",
        "level",
        " | ERROR",
    );
}

#[test]
fn syslog_names_the_program_and_holds_any_line() {
    let log = "2026-05-06T09:08:01.000001+02:00 hall kernel: fan stopped\n\
        2026-05-06T09:08:02.000001+02:00 hall oven: level=error msg=\"too hot\"\n";
    reads(
        log,
        "",
        "agent,host,level,message",
        "kernel,hall,,fan stopped | oven,hall,ERROR,too hot",
    );
    let with_no_time = "<14>1 2026-05-06T07:08:01Z hall oven 1 - - on\n<10>1 - hall mill 2 - - stuck\n<14>1 2026-05-06T07:08:03Z hall oven 1 - - off\n";
    reads(
        with_no_time,
        "",
        "agent,level",
        "oven,INFO | mill,FATAL | oven,INFO",
    );
}

#[test]
fn a_date_in_a_wrapped_message_is_just_a_value() {
    let log = "May  6 07:08:01 hall oven[1]: built 2020-01-02 03:04:05 UTC by ann\n";
    reads(
        log,
        "-k 'time>2025-01-01'",
        "message",
        "built 2020-01-02 03:04:05 UTC by ann",
    );
}

#[test]
fn a_wrapper_may_sit_in_a_tables_cell() {
    let cell = docker(1, "stdout", "15:08:01.249 WARN  a.Oven#34 too hot")
        .trim_end()
        .replace('"', "\"\"");
    let table =
        format!("Timestamp,PodName,SpanID,Log\n2026-05-06T07:08:01.25Z,oven-0,0a,\"{cell}\"\n");
    let wanted = "2026-05-06T07:08:01.250Z,oven-0,WARNING,a.Oven,34,too hot,0a";
    reads(
        table,
        "",
        "time,agent,level,class,line,message,span_id",
        wanted,
    );
}

#[test]
fn a_brokers_message_may_hold_a_record() {
    let body = r#"{"time":"2026-05-06T07:08:00Z","service":"oven","level":"warn","msg":"hot"}"#;
    let recording =
        serde_json::json!({"received": "2026-05-06T07:08:01Z", "routing_key": "a.b", "body": body});
    reads(
        recording.to_string(),
        "-k a.b",
        "time,agent,level,message",
        "2026-05-06T07:08:00.000Z,oven,WARNING,hot",
    );
}

#[test]
fn the_firehose_copies_count_once_under_their_own_key() {
    let copy = |key| {
        let headers = serde_json::json!({"exchange_name": "bread", "routing_keys": ["rye.done"]});
        serde_json::json!({"Headers": headers, "Exchange": "amq.rabbitmq.trace", "RoutingKey": key, "Body": "aGk="})
            .to_string()
    };
    reads(
        copy("publish.bread") + &copy("deliver.shop"),
        "",
        "exchange,routing_key,message",
        "bread,rye.done,hi",
    );
}

#[test]
fn a_platform_names_its_processes_in_brackets() {
    let log = "2026-01-06T07:08:09+00:00 app[web.1]: up\n2026-01-06T07:08:10+00:00 host[web.2]: Error R14 (memory)\n";
    assert_eq!(
        Scratch::with("a.log", log).events("a.log", "agent,level"),
        "web.1, | web.2,ERROR"
    );
}
