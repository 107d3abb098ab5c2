//! No file is lost, no event counts twice, and no secret gets out.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::scratch::Scratch;

const LOG: &str = "2026-05-06 07:08:09 INFO warm\n2026-05-06 07:08:10 ERROR cold\n";

#[test]
fn standard_output_by_name_goes_on_where_it_stands() {
    let scratch = Scratch::with("a.log", LOG);
    scratch.write(
        "s.toml",
        "[[scenario]]\nname = 's'\nsteps = ['level=info', 'level=error']",
    );
    scratch.shell("(echo first; backtrail query a.log --count -o /dev/stdout; echo last) > out");
    assert_eq!(scratch.read("out"), "first\n2\nlast\n");
    scratch.shell(
        "backtrail check s.toml a.log --junit /dev/stdout >> out; backtrail query a.log --count -o /dev/fd/3 3>> out",
    );
    let all = scratch.read("out");
    assert!(
        all.starts_with("first\n2\nlast\n") && all.contains("<testsuite") && all.ends_with("\n2\n"),
        "{all}"
    );
}

#[test]
fn a_trace_saved_into_its_own_folder_counts_once() {
    for saved in ["all.parquet", "all.csv", "all.jsonl"] {
        let scratch = Scratch::with("d/oven.log", LOG);
        scratch.write("d/mill.log", "no times here\n");
        for _ in 0..2 {
            scratch.ok(&format!("query d -o d/{saved}"));
            assert_eq!(scratch.ok("query d --count"), "3\n", "{saved}");
        }
        assert_eq!(
            scratch.shell("mv d e; cd e; backtrail query . --count").out,
            "3\n"
        );
        // The saved trace is all that is left of what a rotation took away.
        scratch.write("e/oven.log", LOG.replace("07:08", "09:00"));
        assert_eq!(scratch.ok("query e --count"), "5\n", "{saved}");
        scratch.refuses(&format!("query e -o e/{saved}"), "also an input");
    }
}

#[test]
fn a_report_or_a_chart_may_replace_an_earlier_one_in_the_traces_folder() {
    let scratch = Scratch::with("d/oven.log", LOG);
    for _ in 0..2 {
        scratch.ok("report d -o d/report.html");
        scratch.ok("plot timeline d -o d/timeline.png");
    }
    assert_eq!(scratch.ok("query d --count"), "2\n");
}

/// A page with its charts decoded.
fn with_charts(page: &str) -> String {
    let charts = page.split("base64,").skip(1).map(|rest| {
        BASE64_STANDARD
            .decode(rest.split('"').next().unwrap())
            .unwrap()
    });
    charts.fold(page.to_owned(), |all, chart| {
        all + &String::from_utf8(chart).unwrap()
    })
}

#[test]
fn a_report_masks_secrets_in_its_text_and_its_charts() {
    let events = [
        r#""agent":"ann@example.org","action":"login","msg":"with password=swordfish","token":"tk-81724""#,
        r#""agent":"db","action":"open","msg":"pg://db:hunter22@db.example.org for ann@example.org, tk-81724""#,
        r#""agent":"db","action":"deny","level":"error","msg":"swordfish is wrong for ann@example.org""#,
    ];
    let log: String = events
        .iter()
        .zip(1..)
        .map(|(fields, second)| format!("{{\"time\":177805128{second},{fields}}}\n"))
        .collect();
    let scratch = Scratch::with("a.jsonl", log);
    let secrets = ["swordfish", "hunter22", "ann@", "tk-81724"];
    scratch.ok("report a.jsonl --target 'message~^swordfish' -o masked.html");
    let masked = with_charts(&scratch.read("masked.html"));
    assert!(
        secrets.iter().all(|secret| !masked.contains(secret)),
        "{masked}"
    );
    let (_, after_name) = masked.split_once("with password=").unwrap();
    let mask = &after_name[..=after_name.find(']').unwrap()];
    assert!(
        mask.starts_with("[secret-") && masked.contains(&format!("{mask} is wrong for [email-1]")),
        "{masked}"
    );
    scratch.ok("report a.jsonl --keep-secrets -o whole.html");
    assert!(
        secrets
            .iter()
            .all(|secret| scratch.read("whole.html").contains(secret))
    );
}

#[test]
fn no_error_shows_the_password_of_a_url() {
    let scratch = Scratch::with("a.log", LOG);
    let url = "amqp://ann:hunter22@127.0.0.1:1";
    for command in [
        "query URL",
        "record URL",
        "replay a.log URL",
        "query a.log --zone URL",
        "check URL a.log",
        "query a.log -o URL/a.csv",
    ] {
        let ran = scratch.run(&command.replace("URL", url));
        assert!(
            ran.code == 2 && !ran.err.contains("hunter22"),
            "{command}: {ran:?}"
        );
    }
}
