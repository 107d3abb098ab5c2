use serde_json::{Value, json};

use crate::browser::Browser;
use crate::scratch::Scratch;

const SHOP: &str = "traces/shop/after.csv.gz --baseline traces/shop/before.csv.gz";
const SHOWN_ROWS: &str =
    "[...document.querySelectorAll('.timeline tbody tr')].filter(row => row.offsetHeight)";

fn shown_count(browser: &mut Browser) -> Value {
    browser.evaluate(&format!("{SHOWN_ROWS}.length"))
}

fn hostile_log() -> Scratch {
    let events = [
        ("api", "info", "start\n  and a second line"),
        ("db", "info", "<img src=x onerror='window.ran=1'>"),
        (
            "db</title><script>window.ran=1</script>",
            "info",
            "</td><script>window.ran=1</script>",
        ),
        (
            "api",
            "error",
            "failed | `[here](http://evil.example) <b> @everyone",
        ),
    ];
    let line = |((agent, level, message), second): (_, u64)| {
        let event = json!({"time": 1_700_000_000 + second, "agent": agent, "level": level, "message": message});
        format!("{event}\n")
    };
    Scratch::with(
        "a.jsonl",
        events.into_iter().zip(0..).map(line).collect::<String>(),
    )
}

#[test]
fn the_page_filters_and_log_text_stays_text() {
    let scratch = hostile_log();
    scratch.ok("report a.jsonl -o report.html");
    let mut browser = Browser::open(&scratch, "report.html");
    assert_eq!(shown_count(&mut browser), 4);
    assert_eq!(browser.evaluate("window.ran"), Value::Null);

    let height = format!("{SHOWN_ROWS}[0].offsetHeight");
    let one_line = browser.evaluate(&height).as_i64();
    browser.click(".timeline tbody .event");
    assert!(browser.evaluate(&height).as_i64() > one_line);

    browser.evaluate(
        "{ const level = document.querySelector('[name=level]');
           level.value = 'INFO';
           level.dispatchEvent(new Event('input', {bubbles: true})) }",
    );
    assert_eq!(shown_count(&mut browser), 3);
    browser.click("[name=text]");
    browser.type_text("ONERROR");
    assert_eq!(shown_count(&mut browser), 1);
}

#[test]
fn the_page_opens_with_the_answer_and_its_charts_follow_the_pointer() {
    let scratch = Scratch::new();
    scratch.ok(&format!("report {SHOP} -o report.html"));
    let mut browser = Browser::open(&scratch, "report.html");
    let answer = browser
        .evaluate("document.querySelector('h1 + .answer').innerText")
        .to_string();
    assert!(
        answer.contains("Since\\n2026-05-06 10:06") && answer.contains("Who\\nprices"),
        "{answer}"
    );
    let charts = browser
        .evaluate("[...document.querySelectorAll('svg')].map(svg => svg.textContent).join()")
        .to_string();
    for words in ["onset", "suspect (", "A usual request"] {
        assert!(charts.contains(words), "{words}");
    }

    let strip = "rect[data-from]";
    let late = browser.place(strip, 0.8);
    browser.point_at(late);
    let tip = browser
        .evaluate("document.querySelector('#tip').innerText")
        .to_string();
    assert!(
        tip.contains("2026-05-06 10:1") && tip.contains("prices: "),
        "{tip}"
    );

    let all = shown_count(&mut browser);
    let [from, to] = [0.41, 0.59].map(|share| browser.place(strip, share));
    browser.drag(from, to);
    let minutes = browser.evaluate(&format!(
        "[...new Set({SHOWN_ROWS}.map(row => row.cells[0].innerText.slice(11, 16)))]"
    ));
    assert_eq!(minutes, json!(["10:06", "10:07", "10:08"]));
    browser.click("#range button");
    assert_eq!(shown_count(&mut browser), all);

    let dark = json!({"features": [{"name": "prefers-color-scheme", "value": "dark"}]});
    browser.call("Emulation.setEmulatedMedia", dark);
    let colours = browser.evaluate(
        "['svg rect', 'svg text'].map(part => getComputedStyle(document.querySelector(part)).fill)",
    );
    assert_eq!(colours, json!(["rgb(22, 24, 28)", "rgb(230, 230, 230)"]));
}

#[test]
fn markdown_has_the_same_findings_and_no_markup_from_the_log() {
    let scratch = hostile_log();
    scratch.ok(&format!("report {SHOP} -o shop.md"));
    let text = scratch.read("shop.md");
    assert!(
        text.contains("- **Who:** prices\n") && text.contains("| after.csv.gz:"),
        "{text}"
    );

    scratch.ok("report a.jsonl -o a.md");
    for line in scratch.read("a.md").lines() {
        let outside_code: String = line.replace("\\`", "").split('`').step_by(2).collect();
        let unescaped = outside_code.replace("\\<", "").replace("\\[", "");
        assert!(
            !unescaped.contains(['<', '[']) && !unescaped.contains("@everyone"),
            "{line}"
        );
    }
}

#[test]
fn a_spec_adds_its_violations() {
    let scratch = Scratch::new();
    for name in ["report.html", "report.md"] {
        scratch.ok(&format!(
            "report traces/dying-seller --spec specs/purchase.toml -o {name}"
        ));
        let report = scratch.read(name);
        assert!(
            report.contains("a bought book arrives") && report.contains("Expected step 3"),
            "{name}"
        );
    }
    assert!(scratch.read("report.html").contains("2 of 3"));
}

#[test]
fn a_span_shows_its_duration_and_is_cited_by_its_id_in_a_file_of_one_line() {
    let span = |id: &str, micros: u32| json!({"traceId": "f1", "id": id, "name": "bake", "timestamp": 1_778_051_289_000_000u64, "duration": micros, "localEndpoint": {"serviceName": "oven"}});
    let scratch = Scratch::with(
        "deep/folder/a.json",
        json!([span("a1", 5000), span("b2", 7000)]).to_string(),
    );
    scratch.ok("report deep -o a.html");
    let page = scratch.read("a.html");
    assert!(
        page.contains(">7 ms<")
            && page.contains(">a.json, span b2")
            && page.contains("Latency over time")
    );
}

#[test]
fn a_secret_in_an_agents_name_does_not_show_in_its_role() {
    let line = |second: u64| {
        format!(
            "{},hunter_{}@example.com,ask\n",
            1_778_051_289 + second,
            second % 40
        )
    };
    let scratch = Scratch::with(
        "a.csv",
        format!(
            "time,agent,action\n{}",
            (0..200).map(line).collect::<String>()
        ),
    );
    scratch.ok("report a.csv -o a.html");
    let page = scratch.read("a.html");
    assert!(page.contains("Timeline by role") && !page.contains("hunter"));
}
