//! Files as people and their tools really save them.

use crate::scratch::{Scratch, gzip, reads};

#[test]
fn lines_out_of_order_and_in_other_zones() {
    reads(
        "2026-01-01T10:00:02Z INFO c\n2026-01-01T12:00:01+02:00 INFO a\n2026-01-01T05:00:01.000-0500 INFO b\n",
        "",
        "message",
        "a | b | c",
    );
}

#[test]
fn the_order_of_a_file_settles_a_repeated_hour() {
    let log = "2026-10-25 02:50:00 INFO a\n2026-10-25 02:10:00 INFO b\n";
    reads(
        log,
        "--zone Europe/Berlin",
        "time",
        "2026-10-25T00:50:00.000Z | 2026-10-25T01:10:00.000Z",
    );
}

#[test]
fn no_year_across_new_year() {
    reads(
        "Dec 31 23:59:59 h p: b\nDec 31 23:59:58 h p: a\nJan  1 00:00:01 h p: c\n",
        "",
        "message",
        "a | b | c",
    );
}

#[test]
fn spellings_of_a_time() {
    for time in [
        "1497000000",
        "1497000000000",
        "1497000000000000",
        "1497000000000000000",
        "\"2017-06-09 09:20:00,000\"",
        "17/06/09 09:20:00",
        "9 Jun 2017 09:20",
        "\"June 9, 2017 9:20:00 AM\"",
    ] {
        reads(
            format!("time,message\n{time},a\n"),
            "",
            "time",
            "2017-06-09T09:20:00.000Z",
        );
    }
    reads(
        "time,message\n2261-01-01 00:00:00,a\n",
        "",
        "time",
        "2261-01-01T00:00:00.000Z",
    );
}

#[test]
fn day_and_month_are_settled_by_the_file_or_by_the_user() {
    let scratch = Scratch::with("a.csv", "time,message\n03/04/2026 10:00:00,a\n");
    scratch.refuses("query a.csv", "--time-format");
    assert_eq!(
        scratch.events("a.csv --time-format '%d/%m/%Y %T'", "time"),
        "2026-04-03T10:00:00.000Z"
    );
    reads(
        "time,message\n03/04/2026 10:00:00,a\n13/04/2026 10:00:00,b\n",
        "--limit 1",
        "time",
        "2026-04-03T10:00:00.000Z",
    );
}

#[test]
fn a_stack_trace_is_one_event() {
    let java = "2026-01-01 10:00:00 ERROR app - failed\njava.io.IOException: disk\n\tat a.B.c(B.java:1)\n2026-01-01 10:00:00 INFO app - next\n";
    reads(java, "-k message~B.java", "level,file_line", "ERROR,1");
    let lines = [
        "failed",
        "Traceback (most recent call last):",
        "  File \"a.py\", line 1, in f",
        "    g()",
        "KeyError: 'x'",
    ];
    let python: String = lines
        .iter()
        .map(|line| format!("2026-01-01 10:00:00.123 77 ERROR app.api {line}\n"))
        .collect();
    reads(
        python + "2026-01-01 10:00:00.123 77 INFO app.api next\n",
        "",
        "level,file_line",
        "ERROR,1 | INFO,6",
    );
}

#[test]
fn a_programs_own_words_for_levels() {
    let log =
        |usual: &str, rare: &str| format!("{}{rare} bad\n", format!("{usual} ready\n").repeat(500));
    let logs = [
        (
            "2026-03-04 10:00:01.123 UTC [1] LOG: ",
            "2026-03-04 13:00:02.000 +03 [1] ERROR: ",
        ),
        (
            "2026-03-04 10:00:01 0 [Note]",
            "2026-03-04 10:00:02 0 [ERROR]",
        ),
        (
            "1:M 04 Mar 2026 10:00:01.123 *",
            "1:M 04 Mar 2026 10:00:02.000 #",
        ),
    ];
    for (usual, rare) in logs {
        reads(
            log(usual, rare),
            "-k 'level>=warning'",
            "time,message",
            "2026-03-04T10:00:02.000Z,bad",
        );
        reads(
            log(usual, rare),
            "-k level=info --limit 1",
            "message",
            "ready",
        );
    }
    reads(
        log(
            "2026-03-04 10:00:01 [12]",
            "2026-03-04 10:00:02 [12] ERROR:",
        ),
        "-k level=error",
        "message",
        "bad",
    );
    reads(
        log(
            "2026-03-04 10:00:01 [System] INFO",
            "2026-03-04 10:00:02 [System] ERROR",
        ),
        "-k level=error",
        "message",
        "bad",
    );
    let mac = "Jul  1 09:00:55 mac kernel[0]: wake\nJul  1 09:01:05 mac launchd[1] (a[3]): gone\nJul  1 09:01:06 mac Dock[44] <Error>: bad\n";
    reads(
        mac,
        "",
        "agent,level,message",
        "kernel,,wake | launchd,,gone | Dock,ERROR,bad",
    );
}

#[test]
fn wrappers_are_removed() {
    reads(
        "\x1b[2m2026-01-01T10:00:00Z\x1b[0m \x1b[31mERROR\x1b[0m boom\n",
        "",
        "level,message",
        "ERROR,boom",
    );
    reads(
        "web-1  | 2026-01-01 10:00:00 ERROR boom\ndb-1   | 2026-01-01 10:00:01 INFO fine\n",
        "",
        "service,level,message",
        "web-1,ERROR,boom | db-1,INFO,fine",
    );
    reads(
        r#"{"log":"2026-01-01 10:00:00 ERROR boom\n","stream":"stderr","time":"2026-01-01T10:00:00Z"}"#,
        "",
        "level,message",
        "ERROR,boom",
    );
    reads(
        "2026-01-01T10:00:00Z stdout P {\"level\":\"error\",\n2026-01-01T10:00:00Z stdout F \"msg\":\"boom\"}\n",
        "",
        "level,message",
        "ERROR,boom",
    );
}

#[test]
fn a_table_however_it_was_saved() {
    let clean = "time,agent,level,message\n2026-01-01 10:00:00,é,error,\"two\nlines\"\n2026-01-01 10:00:01,b,info,one";
    let utf16: Vec<u8> = format!("\u{feff}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let texts = [
        clean.into(),
        format!("\u{feff}{clean}\n"),
        clean.replace(',', ";"),
        clean.replace(',', "\t"),
        clean.replace("\"\n", "\"\r\n").replace("e\n", "e\r\n"),
        format!("Export of May,,,\n,,,\n\n{clean}\n,,,\n"),
        clean.replace("time,agent,level,message", "Time,AGENT,Level,Message"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([
        utf16,
        gzip(clean),
        zstd::encode_all(clean.as_bytes(), 1).unwrap(),
    ]) {
        reads(
            bytes,
            "",
            "agent,level,message",
            "é,ERROR,two\nlines | b,INFO,one",
        );
    }
}

#[test]
fn damage_is_counted_and_the_rest_is_read() {
    let scratch = Scratch::with(
        "a.jsonl",
        "Starting up\n{\"msg\":\"a\"}\n{\"msg\":\"b\"}\n{\"msg\":\"c\"}\n{\"msg\":\"cu\0\0\0\0",
    );
    let ran = scratch.run("query a.jsonl --count");
    assert!(
        ran.out == "3\n" && ran.err.contains("skipped 2 lines") && ran.err.contains("a.jsonl:1"),
        "{ran:?}"
    );
    scratch.refuses("query a.jsonl --strict", "a.jsonl:1");
}

#[test]
fn bytes_that_are_not_utf8_are_kept() {
    let scratch = Scratch::with("a.log", b"2026-01-01 10:00:00 INFO caf\xe9\n");
    let ran = scratch.run("query a.log --count");
    assert!(
        ran.out == "1\n" && ran.err.contains("--encoding"),
        "{ran:?}"
    );
    assert_eq!(scratch.events("a.log --encoding latin1", "message"), "café");
}

#[test]
fn rotated_logs_are_one_agents_and_other_files_are_named() {
    let line = |second: u32| format!("2026-01-01 10:00:0{second} INFO step\n");
    let scratch = Scratch::with("t/app.log", line(4));
    scratch.write("t/app.log.1", line(3));
    scratch.write("t/app.log.2.gz", [gzip(&line(1)), gzip(&line(2))].concat());
    scratch.write("t/README.md", "# Logs\n\nFrom the night of the outage.\n");
    scratch.write("t/shot.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR");
    scratch.write("t/labels.csv", "run,failed\na,true\n");
    assert_eq!(
        scratch.table("query t --count-by agent", "agent,count"),
        "app,4"
    );
    let notes = scratch.run("query t").err;
    assert!(
        ["README.md", "shot.png", "labels.csv"]
            .iter()
            .all(|name| notes.contains(name)),
        "{notes}"
    );
}

#[test]
fn fields_that_come_late_or_are_nested_or_long() {
    let late =
        "{\"msg\":\"a\",\"n\":1}\n".repeat(31_000) + r#"{"msg":"b","n":"x","a":{"b":1},"c.d":2}"#;
    reads(late, "-k 'a.b=1 c.d=2'", "n,message", "x,b");
    reads(
        format!("2026-01-01 10:00:00 WARN {} end\n", "x".repeat(5 << 20)),
        "-k 'message~end$'",
        "level",
        "WARNING",
    );
}

#[test]
fn a_closed_pipe_is_quiet() {
    let ran = Scratch::new().shell("(backtrail query traces/sweep.log.gz; echo $? >&2) | head -1");
    assert_eq!((ran.out.lines().count(), &*ran.err), (1, "0\n"));
}
