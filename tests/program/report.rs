use crate::scratch::Scratch;

/// Uses each filter as a reader would, and leaves in the title what was then shown.
const READER: &str = r#"<script>
const shown = (name, value) => {
  const control = document.querySelector(`[name=${name}]`), set = text => {
    control.value = text;
    control.dispatchEvent(new Event("input", { bubbles: true }));
  };
  set(value);
  const count = [...document.querySelectorAll(".timeline tbody tr")].filter(row => row.offsetHeight).length;
  set("");
  return count;
};
const pictures = [...document.images];
Promise.all(pictures.map(picture => picture.decode())).then(() => document.title =
  [shown("text", ""), shown("agent", "db"), shown("level", "ERROR"), shown("text", "ONERROR"), window.ran, pictures.length].join());
</script>"#;

#[test]
fn the_page_filters_and_log_text_stays_text() {
    let events = [
        ("api", "info", "start"),
        ("db", "info", "<img src=x onerror='window.ran=1'>"),
        ("db", "info", "</td><script>window.ran=1</script>"),
        ("api", "error", "failed"),
    ];
    let line = |((agent, level, message), second): (_, u64)| {
        format!(
            "{}\n",
            serde_json::json!({"time": 1_700_000_000 + second, "agent": agent, "level": level, "message": message})
        )
    };
    let scratch = Scratch::with(
        "a.jsonl",
        events.into_iter().zip(0..).map(line).collect::<String>(),
    );
    scratch.ok("report a.jsonl -o report.html");
    scratch.write("read.html", scratch.read("report.html") + READER);
    let quiet = "--no-sandbox --disable-gpu --no-first-run --disable-background-networking --disable-component-update";
    let page = scratch.shell(&format!("chromium --headless {quiet} --user-data-dir=profile --virtual-time-budget=5000 --dump-dom file://$PWD/read.html"));
    assert_eq!(
        page.out.split("title>").nth(1),
        Some("4,2,1,1,,3</"),
        "{}",
        page.err
    );
}

#[test]
fn a_spec_adds_its_violations() {
    let scratch = Scratch::new();
    scratch.ok("report traces/dying-seller --spec specs/purchase.toml -o report.html");
    assert!(
        ["a bought book arrives", "Expected step 3", "2 of 3"]
            .iter()
            .all(|text| scratch.read("report.html").contains(text))
    );
}

#[test]
fn spans_get_a_chart_of_their_latency() {
    let scratch = Scratch::with(
        "a.csv",
        "time,action,duration_ms\n1778051289,bake,5\n1778051290,bake,7\n",
    );
    scratch.ok("report a.csv -o a.html");
    assert!(scratch.read("a.html").contains("Latency over time"));
}
