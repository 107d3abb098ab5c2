//! What a release wrote opens in every later one. The files in `tests/stored` are never rewritten.

use crate::scratch::Scratch;

#[test]
fn a_trace_and_a_spec_of_version_1() {
    let scratch = Scratch::new();
    assert_eq!(
        scratch.ok("query tests/stored/v1.parquet --format jsonl"),
        scratch.read("tests/stored/v1.parquet.jsonl")
    );
    assert_eq!(
        scratch.table(
            "check tests/stored/v1.toml tests/stored/v1.parquet",
            "passed,failed"
        ),
        "0,1 | 1,0"
    );
}

#[test]
fn a_recording_of_version_1() {
    assert_eq!(
        Scratch::new().events(
            "tests/stored/v1.recording.jsonl",
            "time,agent,level,message"
        ),
        "2026-03-04T10:00:01.005Z,seller1,INFO,name: book1 price: 10 | 2026-03-04T10:00:02.250Z,client1,ERROR,book: book1"
    );
}

#[test]
fn a_spec_from_a_later_release_is_refused() {
    Scratch::with("s.toml", "version = 99\n")
        .refuses("check s.toml traces/cases/1", "for a newer backtrail");
}
