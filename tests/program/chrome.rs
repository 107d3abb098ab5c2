//! `query --format chrome`.

use serde_json::Value;

use crate::scratch::Scratch;

#[test]
fn slices_nest_in_their_threads_and_are_read_back() {
    let scratch = Scratch::new();
    let spans = "traces/shop/after.csv.gz --until 2026-05-06T10:01:00";
    scratch.ok(&format!("query {spans} --format chrome -o a.json"));
    let document: Value = serde_json::from_str(&scratch.read("a.json")).unwrap();
    let entries = document["traceEvents"].as_array().unwrap();
    let of_phase = |phase: &'static str| entries.iter().filter(move |entry| entry["ph"] == phase);
    let times = |slice: &Value| {
        let start = slice["ts"].as_i64().unwrap();
        start..start + slice["dur"].as_i64().unwrap()
    };

    let slices: Vec<&Value> = of_phase("X").collect();
    for (place, earlier) in slices.iter().enumerate() {
        for later in &slices[place + 1..] {
            let shares_thread = earlier["pid"] == later["pid"] && earlier["tid"] == later["tid"];
            if shares_thread && times(later).start < times(earlier).end {
                assert!(times(later).end <= times(earlier).end, "{earlier} {later}");
            }
        }
    }
    assert!(slices.iter().any(|slice| slice["tid"] == 2));
    assert!(of_phase("s").count() > 500 && of_phase("s").count() == of_phase("f").count());

    let stats = |trace: &str| {
        scratch.table(
            &format!("spans {trace} --by agent,action"),
            "agent,action,count,p95_ms",
        )
    };
    assert_eq!(stats("a.json"), stats(spans));
}

#[test]
fn an_event_with_no_time_is_refused() {
    let scratch = Scratch::with(
        "a.csv",
        "time,agent,action\n2026-05-06T10:00:00Z,oven,heat\n",
    );
    scratch.write("b.csv", "agent,action\noven,bake\n");
    scratch.refuses(
        "query a.csv b.csv --format chrome -o a.json",
        "b.csv:2 has no time",
    );
    scratch.ok("query a.csv b.csv --format chrome -k 'time>=1970-01-01' -o a.json");
}

#[test]
fn a_child_that_starts_with_its_parent_has_its_arrow() {
    let spans = "time,agent,action,duration_ms,span_id,parent_id\n\
                 2026-05-06T10:00:00Z,oven,bake,5,b,a\n\
                 2026-05-06T10:00:00Z,shop,sell,9,a,\n";
    let json = Scratch::with("a.csv", spans).ok("query a.csv --format chrome");
    assert!(json.contains(r#""ph":"s""#), "{json}");
}
