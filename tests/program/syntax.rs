//! Which syntax a file has, and where each of its records starts and ends.

use crate::scratch::{Scratch, reads};

#[test]
fn a_log_with_commas_in_its_times_is_no_table() {
    let log = "Starting up, message follows\n\
        2026-05-06 07:08:09,100 INFO oven warm\n\
        2026-05-06 07:08:10,100 ERROR oven cold\n\
        Traceback (most recent call last):\n  File \"oven.py\", line 3, in heat\n    light()\nOSError: no gas, no time\n\
        2026-05-06 07:08:11,100 INFO oven off\n";
    reads(log, "", "file_line,level", "2,INFO | 3,ERROR | 8,INFO");
    reads(
        log,
        "-k message~OSError",
        "time",
        "2026-05-06T07:08:10.100Z",
    );
}

#[test]
fn json_is_json_whatever_dates_its_strings_hold() {
    let notes: Vec<String> = (0..3000)
        .map(|day| format!("2026-05-06 07:08:09 ERROR note {day}"))
        .collect();
    let object =
        |name| serde_json::json!({"notes": notes, "time": "2026-05-06T07:08:09Z", "msg": name});
    reads(
        serde_json::to_string_pretty(&[object("a"), object("b")]).unwrap(),
        "",
        "message",
        "a | b",
    );
    let scratch = Scratch::with(
        "t/settings.json",
        "{\n\"history\": [\n\"2026-05-06 07:08:09 made\"\n]\n}\n",
    );
    scratch.refuses("query t", "no known format");
}

#[test]
fn records_inside_an_envelope() {
    let answer = r#"{"took": 3, "hits": {"total": {"n": 2}, "hits": [
        {"timestamp": 1778051289000, "message": "ERROR cold"},
        {"timestamp": 1778051290000, "message": "warm"}]}, "next": {"message": "none"}}"#;
    reads(
        format!("{answer}\n{answer}\n"),
        "",
        "file_line,level",
        "2,ERROR | 5,ERROR | 3, | 6,",
    );
}

#[test]
fn a_time_is_found_wherever_and_however_it_stands() {
    for line in [
        "###<May 6, 2026 7:08:09 AM UTC> <Error> <Oven> <too cold>",
        "[2026-05-06] [07:08:09] [ERROR] too cold",
        "2026-05-06\t07:08:09\tERROR\ttoo cold",
        "2026-05-06|07:08:09|ERROR|too cold",
        "2026-05-06 07:08:09,ERROR,oven,too cold",
        "1.778051289e+09\terror\toven\ttoo cold",
        "oven:error 2026-05-06 07:08:09: too cold",
        "E, [2026-05-06T07:08:09.000000 #7] ERROR -- : too cold",
        "oven 3 of 4 in hall 2 of site 9 ERROR too cold, seen=2026-05-06T07:08:09Z",
        "2026-05-06 07:08:09 level=error too cold",
        r#"2026/05/06 07:08:09 {"level":"error","msg":"too cold"}"#,
    ] {
        let wanted = ["2026-05-06T07:08:09.000Z,ERROR"; 3].join(" | ");
        reads(
            format!("{line}\n").repeat(3),
            "-k 'message~\"too cold\"'",
            "time,level",
            &wanted,
        );
    }
}

#[test]
fn a_word_in_capitals_is_a_level_only_in_the_levels_place() {
    let log = "2026-05-06 07:08:09 INFO on\n2026-05-06 07:08:10 TLS is off\n2026-05-06 07:08:11 AUDIT opened\n2026-05-06 07:08:12 dpanic odd\n";
    reads(
        log,
        "",
        "level,message",
        "INFO,on | ,TLS is off | AUDIT,opened | FATAL,odd",
    );
}

#[test]
fn brackets_that_are_the_message_stay_in_it() {
    reads(
        "2026-05-06 07:08:09 ERROR [main] [too cold]\n",
        "",
        "context,message",
        "main,[too cold]",
    );
}

#[test]
fn a_crash_is_an_error_of_its_own_and_keeps_its_place() {
    let crashes = [
        (
            "panic: no gas\n\ngoroutine 1 [running]:\nmain.heat(0x1)\n\t/oven/main.go:9 +0x2c\nexit status 2",
            "panic: no gas",
        ),
        (
            "thread 'main' panicked at src/main.rs:4:5:\nno gas\nnote: run with `RUST_BACKTRACE=1`",
            "thread 'main' panicked",
        ),
        (
            "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n    heat()\nOSError: no gas",
            "OSError: no gas",
        ),
        (
            "Exception in thread \"main\" java.io.IOException: no gas\n\tat a.Oven.heat(Oven.java:1)",
            "Exception in thread",
        ),
        (
            "TypeError: no gas\n    at heat (/oven/a.js:1:2)\n\nNode.js v20.1.0",
            "TypeError: no gas",
        ),
        (
            "Unhandled exception. System.Exception: no gas\n   at Oven.Heat() in /Oven.cs:line 3",
            "Unhandled exception",
        ),
    ];
    let formats = [
        "2026-05-06 07:08:0# INFO warm",
        r#"{"time":"2026-05-06T07:08:0#Z","level":"info","msg":"warm"}"#,
        "time=2026-05-06T07:08:0#Z level=info msg=warm",
    ];
    for (crash, start) in crashes {
        for format in formats {
            let log = format!(
                "{}\n{crash}\n{}\n",
                format.replace('#', "1"),
                format.replace('#', "2")
            );
            let scratch = Scratch::with("a.log", log);
            let rows = scratch.rows("query a.log --strict");
            let levels: Vec<&str> = rows.iter().map(|row| row["level"].as_str()).collect();
            assert_eq!(levels, ["INFO", "ERROR", "INFO"], "{format} {crash}");
            assert!(
                rows[1]["message"].starts_with(start) && rows[1]["message"].contains("no gas"),
                "{rows:?}"
            );
            assert_eq!(rows[1]["time"], "2026-05-06T07:08:01.000Z");
        }
    }
}

#[test]
fn a_traceback_after_a_warning_is_a_crash_only_if_nothing_caught_it() {
    let log = |function| {
        format!(
            "2026-05-06 07:08:09 WARNING low\nTraceback (most recent call last):\n  File \"a.py\", line 1, in {function}\nKeyError: 1\n"
        )
    };
    reads(log("retry"), "", "level", "WARNING");
    reads(log("<module>"), "", "level", "WARNING | ERROR");
}

#[test]
fn a_line_with_a_time_or_a_level_of_its_own_is_never_joined() {
    let log = "2026-05-06 07:08:09 INFO a\n{\"level\":\"error\",\"msg\":\"b\"}\nWARNING: c\nE0506 07:08:10.000000 1 d.go:1] d\n\
        2026-05-06 07:08:11 INFO e\n{\"just\":\"data\"}\n2026-05-06 07:08:12 INFO f\n";
    reads(
        log,
        "",
        "file_line,level",
        "1,INFO | 2,ERROR | 3,WARNING | 4,ERROR | 5,INFO | 7,INFO",
    );
}

#[test]
fn postgres_adds_details_to_a_record() {
    let line = |text| format!("2026-05-06 07:08:09.000 UTC [7] {text}\n");
    reads(
        line("LOG:  up") + &line("ERROR:  duplicate") + &line("DETAIL:  key 3"),
        "-k message~key",
        "level",
        "ERROR",
    );
}

#[test]
fn a_record_with_a_bad_time_keeps_its_place_and_its_level() {
    let logs = [
        "2026-05-06 07:08:09 INFO a\n0001-01-01 00:00:00 ERROR b\n2026-05-06 07:08:11 INFO c\n",
        "2026-02-28 07:08:09 INFO a\n2026-02-30 07:08:10 ERROR b\n2026-03-01 07:08:11 INFO c\n",
        "time,level,message\n2026-05-06 07:08:09,info,a\nsoon,error,b\n2026-05-06 07:08:11,info,c\n",
    ];
    for log in logs {
        let scratch = Scratch::with("a.log", log);
        assert_eq!(
            scratch.events("a.log", "level,message"),
            "INFO,a | ERROR,b | INFO,c"
        );
        assert!(
            scratch
                .run("query a.log")
                .err
                .contains("1 event with a bad time")
        );
        scratch.refuses("query a.log --strict", "is not a time");
    }
}

#[test]
fn a_failed_request_is_an_error_in_any_access_log() {
    for line in [
        r#"192.0.2.4 - - [06/May/2026:07:08:09 +0000] "GET /bread HTTP/1.1" ### 200"#,
        r#"May  6 07:08:09 edge proxy[4]: 192.0.2.4:1 [06/May/2026:07:08:09.000] in out/a 0/0/1/4/5 ### 200 - - "GET /bread HTTP/1.1""#,
        r#"[2026-05-06T07:08:09.000Z] "GET /bread HTTP/2" ### UF 0 200"#,
        "1778051289.000    200 192.0.2.4 TCP_MISS/### 411 GET http://a/bread - DIRECT/-",
        r#"INFO:     192.0.2.4:1 - "GET /bread HTTP/1.1" ### Reason"#,
        "GET /bread ### 12 ms - 200",
        r#"{"time":"2026-05-06T07:08:09Z","request":"GET /bread","status":###}"#,
        r#"{"ts":1778051289,"level":"info","msg":"done","request":{"method":"GET","uri":"/bread"},"status":###}"#,
    ] {
        let log = ["200", "503", "200"]
            .map(|status| line.replace("###", status) + "\n")
            .concat();
        reads(log, "", "level", "INFO | ERROR | INFO");
    }
}

#[test]
fn a_log_with_no_times_is_read_line_by_line() {
    let log = "info: Oven.Door[1]\n      opened\nfail: Oven.Heat[2]\n      no gas\nwaiting\nstill waiting\n";
    reads(
        log,
        "",
        "level,class,message",
        "INFO,Oven.Door,opened | ERROR,Oven.Heat,no gas | ,,waiting | ,,still waiting",
    );
}

#[test]
fn a_log_with_no_times_or_no_lines_still_names_an_agent() {
    let scratch = Scratch::with("t/oven.log", "listening on port 80\n");
    scratch.write("t/mill.log", "");
    scratch.write("t/notes.txt", "Ask the night shift.\n");
    let agents: Vec<String> = scratch
        .rows("summary t")
        .iter()
        .filter(|row| row["section"] == "agent")
        .map(|row| format!("{} {}", row["name"], row["count"]))
        .collect();
    assert_eq!(agents, ["oven 1", "mill 0"]);
}

#[test]
fn a_table_with_an_odd_header_or_odd_numbers() {
    reads(
        "time,\"heat\nin C\",agent\n1778051289,200,oven\n",
        "",
        "agent,heat_in_c",
        "oven,200",
    );
    reads(
        "time,agent\n1778051289,a\ntime,agent\n1778051290,b\n",
        "--strict",
        "agent",
        "a | b",
    );
    reads(
        "time;kg;note\n1778051289;1.250,5;a,b\n1778051290;9,5;1.10\n",
        "",
        "kg,note",
        "1250.5,a,b | 9.5,1.10",
    );
    reads(
        "Zeit,Stufe,Text\n2026-05-06 07:08:09,error,kalt\n",
        "",
        "time,level",
        "2026-05-06T07:08:09.000Z,ERROR",
    );
}

#[test]
fn go_prints_its_monotonic_clock_after_a_time() {
    let table = "Time,PodName,Cpu\n2026-05-06 15:08:09.5 +0800 CST m=+12.25,oven-0,4\n";
    reads(
        table,
        "",
        "time,agent,Cpu",
        "2026-05-06T07:08:09.500Z,oven-0,4",
    );
}

#[test]
fn a_zone_with_several_meanings_needs_the_flag() {
    let scratch = Scratch::with("a.log", "2026-01-06 07:08:09 CST ERROR cold\n");
    scratch.refuses("query a.log", "--zone");
    scratch.refuses("query a.log --zone Europe/Paris", "several meanings");
    assert_eq!(
        scratch.events("a.log --zone America/Chicago", "time,level"),
        "2026-01-06T13:08:09.000Z,ERROR"
    );
    assert_eq!(
        scratch.events("a.log --zone Asia/Shanghai", "time"),
        "2026-01-05T23:08:09.000Z"
    );
}

#[test]
fn lines_may_end_in_a_carriage_return_alone() {
    let scratch = Scratch::with("a.csv", "time,agent\r1778051289,a\r1778051290,b\r");
    assert_eq!(scratch.events("a.csv", "agent,file_line"), "a,2 | b,3");
}

#[test]
fn an_indented_error_is_not_lost_in_the_record_before_it() {
    let log = "2026-01-06 07:08:09 INFO baking\n    ERROR: oven is cold\n2026-01-06 07:08:10 INFO limits\n    ERROR = 40\n";
    assert_eq!(
        Scratch::with("a.log", log).events("a.log", "level,file_line"),
        "INFO,1 | ERROR,2 | INFO,3"
    );
}

#[test]
fn a_crash_among_rows_or_keys_is_an_error() {
    let table = "time,level,message\n1778051289,INFO,on\npanic: no flour\n1778051290,INFO,on\n";
    assert_eq!(
        Scratch::with("a.csv", table).events("a.csv -k level=error", "message"),
        "panic: no flour"
    );
    let keys = "A.a.on.INFO.C.m.1.r.2026.1.6.7.8.9.0.on\nSegmentation fault\n";
    assert_eq!(
        Scratch::with("a.log", keys).events("a.log -k level=error", "message"),
        "Segmentation fault"
    );
}

#[test]
fn a_line_that_was_copied_from_a_web_page_is_read() {
    let log =
        "2026-01-06 07:08:09 INFO on\n2026-01-06\u{a0}07:08:10\u{a0}ERROR\u{a0}too\u{a0}cold\n";
    assert_eq!(
        Scratch::with("a.log", log).events("a.log", "level,message"),
        "INFO,on | ERROR,too cold"
    );
}

#[test]
fn acl_content_may_end_in_a_backslash() {
    let message = |action, content| {
        format!("({action}\n :sender a\n :receiver b\n :content  \"{content}\" \n :protocol p )\n")
    };
    reads(
        message("REQUEST", r"D:\") + &message("INFORM", r#"say \"hi\""#),
        "",
        "action,message",
        r#"request,D:\ | inform,say "hi""#,
    );
}

#[test]
fn the_attributes_of_xes_itself_beat_others_of_like_names() {
    let log = r#"<log><trace><string key="concept:name" value="order"/><event>
        <string key="time" value="dawn"/><string key="run" value="9"/><string key="service" value="hot"/>
        <date key="time:timestamp" value="2026-05-06T07:08:09Z"/><string key="org:resource" value="Bo"/>
        </event></trace></log>"#;
    reads(
        log,
        "",
        "time,run,agent,source_time",
        "2026-05-06T07:08:09.000Z,order,Bo,dawn",
    );
}

#[test]
fn a_number_with_a_very_long_fraction_is_just_a_value() {
    let row = "2026-05-06T07:08:09Z,oven,0.00012345678901234567890123,1.2345678901234567e-05\n";
    reads(
        format!("time,pod,load,drift\n{row}{row}"),
        "",
        "agent",
        "oven | oven",
    );
    let long = "0.000012345678901234568";
    reads(
        format!("time,message\n2026-05-06T07:08:09Z,a\n{long},b\n"),
        "",
        "file_line",
        "2 | 3",
    );
}

#[test]
fn an_access_line_is_read_the_same_whatever_follows_it() {
    let lines = [
        r#"192.0.2.1 - - [06/May/2026:10:00:00 +0200] "GET /error?a=(1) HTTP/1.1" 200 9 "-" "curl/8.1" 0.250"#,
        r#"2001:db8::7 - - [06/May/2026:10:00:00 +0200] "POST /orders HTTP/2.0" 503 0"#,
        r#"192.0.2.1 - - [06/May/2026:10:00:01 +0200] "GET /a HTTP/1.1" 404 9 "-" "x" request_id=f3a19c7e"#,
    ];
    // A line with a user takes the general way through the reader, and so does the line before it.
    let odd = r#"192.0.2.1 - ann [06/May/2026:10:00:02 +0200] "GET /odd HTTP/1.1" 200 9"#;
    let events = |log: String| {
        let columns = "time,level,class,method,resource,status,context,request_id,message";
        Scratch::with("a.log", log).events("a.log -x resource=/odd", columns)
    };
    let together = events(format!("{}\n{odd}\n", lines.join("\n")));
    assert_eq!(
        together,
        events(lines.map(|line| format!("{line}\n{odd}\n")).concat())
    );
    assert!(
        together.contains("ERROR,,POST,/orders,503,2001:db8::7"),
        "{together}"
    );
}
