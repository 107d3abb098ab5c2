use crate::scratch::Scratch;

#[test]
fn load_names_the_largest_within_the_limit() {
    let mut lines = String::from("time,agent,action\n");
    for (agents, ms) in [(1, 100), (2, 300), (3, 600), (4, 200)] {
        let time = 1_700_000_000_000u64 + agents * 1000;
        lines += &format!(
            "{time},s{agents},up\n{},c,ask\n{},c,get\n",
            time + 1,
            time + 1 + ms
        );
    }
    let said = Scratch::with("a.csv", lines).ok(
        "plot load a.csv --from action=ask --to action=get --up action=up --limit 540ms -o a.svg",
    );
    assert!(said.starts_with("2 live agents within 540 ms"), "{said}");
}

#[test]
fn every_chart_is_a_picture_in_which_log_text_stays_text() {
    let event = |ms: u64, agent: &str| {
        format!(
            "{}\n",
            serde_json::json!({"time": 1_700_000_000_000 + ms, "agent": agent, "action": "<b>\u{1b}[2J\0", "level": "error", "duration_ms": 3})
        )
    };
    let scratch = Scratch::with(
        "a.jsonl",
        event(0, "<script>&\u{7}") + &event(9, "Ελένη Жанна 日本"),
    );
    for chart in [
        "latency --by agent",
        "latency --distribution",
        "throughput --by agent",
        "timeline",
        "sequence",
    ] {
        scratch.ok(&format!("plot {chart} a.jsonl -o a.svg"));
        let svg = scratch.read("a.svg");
        assert!(
            roxmltree::Document::parse(&svg)
                .unwrap()
                .descendants()
                .all(|node| !node.has_tag_name("script")),
            "{chart}"
        );
        assert!(
            chart.contains("distribution") || svg.contains("Ελένη"),
            "{chart}"
        );
        scratch.ok(&format!("plot {chart} a.jsonl -o a.png"));
        assert!(
            std::fs::read(scratch.path("a.png"))
                .unwrap()
                .starts_with(b"\x89PNG")
        );
    }
}

#[test]
fn a_spike_among_many_spans_is_kept() {
    let line = |at: u64| {
        format!(
            "{},{}\n",
            1_700_000_000_000 + at,
            if at == 12_345 { 9000 } else { 5 }
        )
    };
    let scratch = Scratch::with(
        "a.csv",
        format!(
            "time,duration_ms\n{}",
            (0..30_000).map(line).collect::<String>()
        ),
    );
    let rows = scratch.rows("plot latency a.csv");
    assert!(rows.len() < 1000 && rows.iter().any(|row| row["max_ms"] == "9000"));
    assert_eq!(
        scratch
            .rows("plot throughput a.csv")
            .iter()
            .map(|row| row["events"].parse::<u64>().unwrap())
            .sum::<u64>(),
        30_000
    );
}
