//! `diagnose` on simulated incidents in random call graphs.

use chrono::DateTime;
use fastrand::Rng;

use crate::scratch::{Row, Scratch};
use crate::simulator::{Fault, Injection, System, time_of_request};

/// `SYSTEMS=100 cargo test incidents` tries more.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("SYSTEMS").map_or(2, |count| count.parse().unwrap())
}

const REQUESTS: usize = 80;
const ONSET: usize = 45;

fn first_cause(scratch: &Scratch, arguments: &str) -> Row {
    let rows = scratch.rows(&format!("diagnose {arguments}"));
    rows.into_iter().next().unwrap_or_default()
}

/// Calls `judge` with the first cause of each fault in each system, and fails with all that it rejects.
fn each_fault(first_request: usize, arguments: &str, judge: impl Fn(&Row) -> bool) {
    let mut wrong = Vec::new();
    for seed in seeds() {
        let mut rng = Rng::with_seed(seed);
        let system = System::random(&mut rng);
        let scratch = Scratch::with("healthy.jsonl", system.record(&mut rng, REQUESTS, &[]));
        for fault in Fault::ALL {
            let service = system.random_callee(&mut rng);
            let injection = Injection {
                fault,
                service,
                first_request,
            };
            scratch.write("now.jsonl", system.record(&mut rng, REQUESTS, &[injection]));
            let cause = first_cause(&scratch, arguments);
            let name = system.name(service);
            let is_named = cause.get("agent").is_some_and(|agent| agent == name);
            if !is_named || cause["confidence"] == "weak" || !judge(&cause) {
                wrong.push(format!("seed {seed}, {fault:?} in {name}: {cause:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_fault_is_found_against_a_baseline() {
    each_fault(0, "now.jsonl --baseline healthy.jsonl", |_| true);
}

#[test]
fn each_fault_and_its_onset_are_found_with_no_baseline() {
    const MOST_MILLIS_OFF: f64 = 5000.0;
    each_fault(ONSET, "now.jsonl", |cause| {
        let onset = DateTime::parse_from_rfc3339(&cause["onset"]).unwrap();
        (onset.timestamp_millis() as f64 - time_of_request(ONSET)).abs() <= MOST_MILLIS_OFF
    });
}

#[test]
fn two_faults_at_once_are_two_causes() {
    for seed in seeds() {
        let mut rng = Rng::with_seed(seed);
        let system = System::random(&mut rng);
        let injections =
            [(Fault::SlowService, 1), (Fault::SlowService, 3)].map(|(fault, service)| Injection {
                fault,
                service,
                first_request: ONSET,
            });
        let scratch = Scratch::with("now.jsonl", system.record(&mut rng, REQUESTS, &injections));
        let mut causes = scratch.rows("diagnose now.jsonl");
        causes.retain(|cause| cause["confidence"] != "weak");
        let mut named: Vec<&str> = causes.iter().map(|cause| cause["agent"].as_str()).collect();
        let mut faulty = injections.map(|injection| system.name(injection.service));
        named.sort_unstable();
        faulty.sort_unstable();
        assert_eq!(named, faulty, "seed {seed}");
    }
}

#[test]
fn a_healthy_system_has_no_cause_above_weak() {
    for seed in seeds() {
        let mut rng = Rng::with_seed(seed);
        let system = System::random(&mut rng);
        let scratch = Scratch::with("healthy.jsonl", system.record(&mut rng, REQUESTS, &[]));
        scratch.write("now.jsonl", system.record(&mut rng, REQUESTS, &[]));
        for arguments in ["now.jsonl", "now.jsonl --baseline healthy.jsonl"] {
            for cause in scratch.rows(&format!("diagnose {arguments}")) {
                assert_eq!(cause["confidence"], "weak", "seed {seed}: {cause:?}");
            }
        }
    }
}
