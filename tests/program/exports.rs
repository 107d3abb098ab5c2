//! Spans and metrics, as tracing tools export them.

use serde_json::{Value, json};

use crate::scratch::{Scratch, reads};

/// 2026-05-06 07:08:09 in microseconds.
const START: i64 = 1_778_051_289_000_000;

fn attribute(key: &str, value: &str) -> Value {
    json!({"key": key, "value": {"stringValue": value}})
}

fn otlp_span(id: &str, parent: Option<&str>, more: Value) -> Value {
    let mut span = json!({
        "traceId": "a1", "spanId": id, "parentSpanId": parent, "name": id,
        "startTimeUnixNano": (START * 1000).to_string(), "endTimeUnixNano": (START * 1000 + 5_000_000).to_string(),
    });
    span.as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    span
}

fn otlp_line(spans: &[Value]) -> String {
    let resource = json!({"attributes": [attribute("service.name", "shop")]});
    json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}).to_string()
        + "\n"
}

fn jaeger(spans: &[Value]) -> String {
    json!({"data": [{"traceID": "a1", "spans": spans, "processes": {"p": {"serviceName": "shop"}}}]}).to_string()
}

fn jaeger_span(id: &str, millis: std::ops::Range<i64>, references: Value) -> Value {
    json!({
        "traceID": "a1", "spanID": id, "operationName": id, "processID": "p", "references": references,
        "startTime": START + millis.start * 1000, "duration": (millis.end - millis.start) * 1000,
    })
}

#[test]
fn a_span_keeps_its_kind_events_exception_and_links() {
    let exception = |text| json!({"name": "exception", "attributes": [attribute("exception.type", "Cold"), attribute("exception.message", text)]});
    let more = json!({
        "kind": 3, "status": {"code": 2}, "events": [exception("handled"), exception("no gas")],
        "links": [{"traceId": "b2", "spanId": "09"}],
    });
    let export = otlp_line(&[otlp_span("bake", None, more)]);
    reads(
        &export,
        "",
        "span_kind,parent_id,message,exception.type,span_links",
        "client,,Cold: no gas,Cold,b2:09",
    );
    reads(&export, "-k span_events~handled", "action", "bake");
}

#[test]
fn a_jaeger_spans_error_is_the_log_that_is_marked_as_one() {
    let log = |event, message| json!({"timestamp": START, "fields": [{"key": "event", "value": event}, {"key": "message", "value": message}]});
    let mut span = jaeger_span("bake", 0..5, json!([]));
    span["tags"] = json!([{"key": "error", "value": true}]);
    span["logs"] = json!([
        log("start", "lighting"),
        log("error", "no gas"),
        log("end", "gave up")
    ]);
    reads(jaeger(&[span]), "", "level,message", "ERROR,no gas");
}

#[test]
fn the_critical_path_leaves_out_spans_that_nobody_waits_for() {
    let child = |kind| json!([{"refType": kind, "traceID": "a1", "spanID": "sell"}]);
    let spans = [
        jaeger_span("sell", 0..100, json!([])),
        jaeger_span("bake", 10..70, child("CHILD_OF")),
        jaeger_span("wash", 20..900, child("FOLLOWS_FROM")),
    ];
    let scratch = Scratch::with("a.json", jaeger(&spans));
    assert_eq!(
        scratch.table("spans a.json --tree", "action,self_ms,critical_ms"),
        "sell,40,40 | bake,60,60 | wash,880,"
    );
}

#[test]
fn an_llm_agent_owns_the_spans_below_it_in_any_batch() {
    let named = |name| json!({"attributes": [attribute("gen_ai.agent.name", name)]});
    let of_openinference = json!({"attributes": [attribute("openinference.span.kind", "AGENT")]});
    let children = otlp_line(&[
        otlp_span("tool", Some("inner"), json!({})),
        otlp_span("chat", Some("outer"), json!({})),
    ]);
    let parents = otlp_line(&[
        otlp_span("inner", Some("outer"), named("baker")),
        otlp_span("outer", Some("root0"), of_openinference),
        otlp_span("root0", None, json!({})),
    ]);
    let scratch = Scratch::with("a.jsonl", children + &parents);
    let wanted =
        "tool,baker,shop | chat,outer,shop | inner,baker,shop | outer,outer,shop | root0,shop,shop";
    assert_eq!(scratch.events("a.jsonl", "action,agent,service"), wanted);
    assert_eq!(
        scratch.ok("query - -k agent=baker --count < a.jsonl"),
        "2\n"
    );
}

#[test]
fn metrics_are_events_with_numbers() {
    let point = json!({"timeUnixNano": (START * 1000).to_string(), "asDouble": 0.5, "attributes": [attribute("core", "1")]});
    let bucketed = json!({"timeUnixNano": (START * 1000).to_string(), "count": "4", "sum": 10});
    let metrics = json!([
        {"name": "cpu.load", "gauge": {"dataPoints": [point]}},
        {"name": "wait", "unit": "ms", "histogram": {"dataPoints": [bucketed]}},
    ]);
    let export =
        json!({"resourceMetrics": [{"scopeMetrics": [{"metrics": metrics}]}]}).to_string() + "\n";
    let collected = export + &otlp_line(&[otlp_span("bake", None, json!({}))]);
    reads(
        collected,
        "",
        "action,value,cpu.load,duration_ms",
        "cpu.load,0.5,0.5, | wait,2.5,, | bake,,,5",
    );
}

#[test]
fn chrome_slices_nest_and_take_their_process_for_an_agent() {
    let events = r#"[{"ph":"B","name":"sell","pid":1,"tid":1,"ts":1000},
        {"ph":"X","name":"bake","pid":1,"tid":1,"ts":2000,"dur":1500.5},
        {"ph":"X","name":"wash","pid":1,"tid":2,"ts":2500,"dur":100},
        {"ph":"E","pid":1,"tid":1,"ts":9000},
        {"ph":"M","name":"process_name","pid":1,"args":{"name":"shop"}},"#;
    let scratch = Scratch::with("a.json", events);
    assert_eq!(
        scratch.table("spans a.json --tree", "agent,action,depth,ms"),
        "shop,sell,0,8 | shop,bake,1,1.5005 | shop,wash,0,0.1"
    );
}

#[test]
fn any_table_with_ids_and_a_length_holds_spans() {
    for (header, first, second) in [
        (
            "StartTimeUnixNano,EndTimeUnixNano",
            "1778051289000000000,1778051289250000000",
            "1778051289100000000,1778051289102000000",
        ),
        (
            "start_time,end_time",
            "2026-05-06 07:08:09,2026-05-06 07:08:09.25",
            "2026-05-06 07:08:09.1,2026-05-06 07:08:09.102",
        ),
        (
            "timestamp,duration_us",
            "2026-05-06T07:08:09Z,250000",
            "2026-05-06T07:08:09.1Z,2000",
        ),
        (
            "startTime,duration",
            "1778051289000000,250000",
            "1778051289100000,2000",
        ),
        (
            "start,duration",
            "2026-05-06T07:08:09Z,250ms",
            "2026-05-06T07:08:09.1Z,0.002s",
        ),
    ] {
        let table = format!(
            "trace_id,id,parent_id,pod,name,status,{header}\na1,1,root,shop-0,sell,OK,{first}\na1,2,1,oven-0,bake,ERROR,{second}\n"
        );
        let wanted = "shop-0,sell,1,,INFO,250 | oven-0,bake,2,1,ERROR,2";
        reads(
            table,
            "",
            "agent,action,span_id,parent_id,level,duration_ms",
            wanted,
        );
    }
}

#[test]
fn a_duration_with_no_unit_is_said_to_be_a_guess() {
    let scratch = Scratch::with(
        "a.csv",
        "span_id,time,duration\n1,2026-05-06T07:08:09Z,250\n",
    );
    assert!(
        scratch
            .run("spans a.csv")
            .err
            .contains("--duration FIELD:UNIT")
    );
    assert_eq!(
        scratch.table("spans a.csv --duration duration:us", "ms"),
        "0.25"
    );
}
