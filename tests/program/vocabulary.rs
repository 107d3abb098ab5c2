//! Which field is what: each producer's own sample, the general names, and a user's entries.

use backtrail::ingest::Vocabulary;

use crate::scratch::{Scratch, reads};

#[test]
fn each_producers_sample_is_read_as_its_entry_says() {
    for producer in Vocabulary::built_in().producers() {
        let sample = producer
            .sample
            .as_ref()
            .unwrap_or_else(|| panic!("{} has no sample", producer.name));
        let scratch = Scratch::with("sample", &sample.text);
        assert_eq!(
            scratch.events("sample --strict", &sample.columns),
            sample.rows.join(" | "),
            "{}",
            producer.name
        );
    }
}

#[test]
fn a_number_is_read_on_the_scale_that_its_record_shows() {
    for (fields, level) in [
        (r#""level":30,"pid":1,"hostname":"a""#, "INFO"),
        (r#""levelno":30"#, "WARNING"),
        (r#""level":400,"channel":"app""#, "ERROR"),
        (r#""level":3,"level_name":"notice""#, "INFO"),
        (r#""SeverityNumber":21"#, "FATAL"),
    ] {
        reads(
            format!(r#"{{"time":"2026-05-06T07:08:09Z","msg":"m",{fields}}}"#),
            "",
            "level",
            level,
        );
    }
}

#[test]
fn a_scale_that_nothing_shows_is_asked_for() {
    let scratch = Scratch::with(
        "a.jsonl",
        r#"{"time":"2026-05-06T07:08:09Z","level":40,"msg":"m"}"#,
    );
    assert_eq!(scratch.events("a.jsonl", "level"), "40");
    assert!(scratch.run("diagnose a.jsonl").err.contains("--levels"));
    assert_eq!(scratch.events("a.jsonl --levels python", "level"), "ERROR");
    assert_eq!(scratch.events("a.jsonl --levels pino", "level"), "WARNING");
    scratch.refuses("query a.jsonl --levels pyton", "did you mean `python`");
}

#[test]
fn fields_may_be_nested_padded_or_split() {
    reads(
        r#"{"ts":1778051289,"entry":{"severity":"warn","msg":"hot"}}"#,
        "",
        "level,message",
        "WARNING,hot",
    );
    reads(
        r#"{"ts":1778051289,"water":{"level":3},"msg":"m"}"#,
        "",
        "level,water.level",
        ",3",
    );
    reads(
        r#"{"ts":1778051289,"level":"WARN  ","msg":"m"}"#,
        "",
        "level",
        "WARNING",
    );
    reads(
        r#"{"instant":{"epochSecond":1778051289,"nanoOfSecond":5000000},"message":"m"}"#,
        "",
        "time",
        "2026-05-06T07:08:09.005Z",
    );
    reads(
        "{\"about\":\"a test\"}\n{\"data\":{\"when\":\"2026-05-06T07:08:09Z\"}}\n",
        "-n 1",
        "time",
        "2026-05-06T07:08:09.000Z",
    );
}

#[test]
fn an_error_field_is_part_of_what_an_event_says() {
    let line = r#"{"ts":1778051289,"level":"error","msg":"bake failed","error":"no gas"}"#;
    reads(
        line,
        "",
        "message,template,error",
        "bake failed: no gas,bake failed: no gas,no gas",
    );
    let traceback = r#"{"ts":1778051289,"msg":"failed","exc_info":"Traceback (most recent call last):\n  File \"a\"\nKeyError: salt"}"#;
    reads(
        traceback,
        "",
        "level,template",
        "ERROR,failed: KeyError: salt",
    );
    reads(
        "ts=1778051289 msg=done err=<nil>\n",
        "",
        "level,message",
        ",done",
    );
}

#[test]
fn a_saved_trace_is_read_back_as_it_was() {
    let scratch = Scratch::with(
        "a.jsonl",
        r#"{"ts":1778051289,"level":"info","msg":"slow","error":"cold","status":200,"path":"/"}"#,
    );
    for saved in ["b.csv", "b.jsonl", "b.parquet"] {
        scratch.ok(&format!("query a.jsonl -o {saved}"));
        assert_eq!(
            scratch.events(saved, "level,message,error"),
            "INFO,slow: cold,cold"
        );
    }
}

#[test]
fn a_user_can_describe_a_producer() {
    let scratch = Scratch::with(
        "a.jsonl",
        r#"{"wann":"2026-05-06T07:08:09Z","wer":"ofen","stufe":7,"was":"kalt","dauer":2}"#,
    );
    scratch.write("b.log", "ofen/1778051289/X/aus\n");
    let entries = "[[scale]]\nname = 'ofen'\nstarts = { info = 0, error = 5 }\n\
        [[producer]]\nname = 'Ofen'\nhas = ['wer', 'stufe']\nlevels = 'ofen'\nduration_unit = 's'\n\
        fields = { time = 'wann', agent = 'wer', level = 'stufe', message = 'was', duration = 'dauer' }\n\
        [[producer]]\nname = 'Alt'\npattern = '^(?<agent>[a-z]+)/(?<time>[0-9]+)/(?<level>.)/'\nwords = { X = 'fatal' }";
    scratch.write("mine.toml", entries);
    let events = scratch.events(
        "a.jsonl b.log --vocabulary mine.toml",
        "agent,level,message,duration_ms",
    );
    assert_eq!(events, "ofen,ERROR,kalt,2000 | ofen,FATAL,aus,");
    scratch.write("mine.toml", "[[producer]]\nname = 'a'\nhass = []");
    scratch.refuses(
        "query a.jsonl --vocabulary mine.toml",
        "unknown field `hass`",
    );
}

#[test]
fn map_also_takes_the_tags_of_a_text_log() {
    reads(
        "May  6 07:08:01 hall oven[1]: warm\n",
        "--map agent=host",
        "agent",
        "hall",
    );
}

#[test]
fn a_pod_names_the_agent_of_a_line_only_if_that_is_in_a_span() {
    let agent_with = |fields: &str| {
        let line = format!(r#"{{"time":"2026-05-06T07:08:09Z","msg":"m","pod":"oven-0"{fields}}}"#);
        Scratch::with("a.jsonl", line).events("a.jsonl", "agent")
    };
    assert_eq!(agent_with(r#","span_id":"4644a97d4f134f42""#), "oven-0");
    assert_eq!(agent_with(""), "a");
}
