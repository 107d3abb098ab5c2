use crate::scratch::{Row, Scratch};

fn first_suspects(scratch: &Scratch, arguments: &str) -> Vec<(String, String)> {
    let rows = scratch.rows(&format!("diagnose {arguments}"));
    rows.iter()
        .filter(|row| row["rank"] == "1")
        .map(|row| (row["run"].clone(), row["agent"].clone()))
        .collect()
}

#[test]
fn the_chain_shows_the_sale_the_death_and_the_missing_book() {
    let said = Scratch::new().ok("diagnose traces/dying-seller --target 'CLIENT.*.*.error.#'");
    let places = [
        "Cause 1: seller1",
        "soldBook",
        "ERROR  isDestroyed",
        "ERROR  receivedBook",
    ]
    .map(|text| said.find(text).expect(&said));
    assert!(places.is_sorted(), "{said}");
}

#[test]
fn every_fault_of_the_market_is_laid_at_its_agent() {
    let scratch = Scratch::new();
    let labels: Vec<Row> = csv::Reader::from_path(scratch.path("traces/faults-labels.csv"))
        .unwrap()
        .deserialize()
        .flatten()
        .collect();
    let (failed, slow): (Vec<&Row>, Vec<&Row>) =
        labels.iter().partition(|row| row["failed"] == "true");
    let culprits: Vec<_> = failed
        .iter()
        .map(|row| (row["run"].clone(), row["culprit"].clone()))
        .collect();
    assert_eq!(
        first_suspects(
            &scratch,
            "traces/faults.csv.gz --target 'CLIENT.*.*.error.#' --baseline traces/passing.csv.gz"
        ),
        culprits
    );
    for row in slow {
        scratch.ok(&format!(
            "query traces/faults.csv.gz -k run={} -o slow.csv",
            row["run"]
        ));
        assert_eq!(
            first_suspects(&scratch, "slow.csv --baseline traces/passing.csv.gz")[0].1,
            row["culprit"]
        );
    }
}

/// A pipeline of services that log JSON. One request in the middle meets a fault in one of them.
fn pipeline(faulty: &str, fault: &str) -> String {
    let stages = [
        ("gateway", "accepted"),
        ("auth", "checking"),
        ("auth", "granted"),
        ("ledger", "locking"),
        ("ledger", "posted"),
        ("mailer", "queued"),
        ("mailer", "sent"),
        ("gateway", "answered"),
    ];
    let mut lines = String::new();
    for request in 0..40u64 {
        let mut log = |ms: u64, service: &str, event: &str, level: &str| {
            let time = 1_700_000_000_000 + request * 70 + ms;
            lines += &format!(
                "{}\n",
                serde_json::json!({"ts": time, "service": service, "event": event, "level": level, "request_id": format!("req-{}", 7001 + request * 13)})
            );
        };
        for (at, (service, event)) in stages.into_iter().enumerate() {
            let ms = at as u64 * 10 + request % 4;
            if request == 20 && service == faulty && at % 2 == 0 {
                log(500, "gateway", "timed_out", "error");
                match fault {
                    "error" => log(ms, service, "crashed", "error"),
                    "late" => log(900, service, event, "info"),
                    _ => {}
                }
                break;
            }
            log(ms, service, event, "info");
        }
    }
    lines
}

#[test]
fn so_is_every_fault_of_another_system_in_one_trace() {
    for service in ["auth", "ledger", "mailer"] {
        for fault in ["error", "silence", "late"] {
            let suspects = first_suspects(
                &Scratch::with("a.jsonl", pipeline(service, fault)),
                "a.jsonl --target action=timed_out",
            );
            assert_eq!(suspects[0].1, service, "{fault}");
        }
    }
}

#[test]
fn labels_that_match_no_run_are_an_error() {
    Scratch::with("l.csv", "run,failed\nother,true\n")
        .refuses("diagnose traces/test.csv.gz --labels l.csv", "l.csv");
}
