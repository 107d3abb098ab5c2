//! Bad input and bad luck give a clear error, and leave existing files as they were.

use crate::scratch::{Scratch, gzip};

#[test]
fn an_output_that_is_an_input_is_refused() {
    let scratch = Scratch::with("t/a.csv", "time,agent\n1700000000,a\n");
    scratch.shell("ln -s t/a.csv link.csv");
    for command in [
        "query t -o t/a.csv",
        "query t -o link.csv",
        "report t -o t/a.csv",
        "model learn t -o t/a.csv",
        "check specs/purchase.toml t --junit t/a.csv",
    ] {
        scratch.refuses(command, "also an input");
    }
    assert_eq!(scratch.read("t/a.csv"), "time,agent\n1700000000,a\n");
}

#[test]
fn a_full_disk_leaves_the_old_file() {
    let scratch = Scratch::with("out/all.csv", "old");
    let ran = scratch
        .shell("trap '' XFSZ; ulimit -f 8; backtrail query traces/sweep.log.gz -o out/all.csv");
    assert!(ran.code == 2 && ran.err.contains("too large"), "{ran:?}");
    assert_eq!(scratch.shell("ls -A out; cat out/*").out, "all.csv\nold");
    scratch.refuses("query traces/sweep.log.gz > /dev/full", "No space left");
}

#[test]
fn limits_are_named() {
    let scratch = Scratch::with(
        "deep.json",
        format!("{}1{}\n", "{\"a\":".repeat(200), "}".repeat(200)),
    );
    scratch.refuses("query deep.json", "128");
    scratch.write(
        "long.gz",
        [
            gzip("2026-01-01 10:00:00 INFO "),
            gzip(&"x".repeat(1 << 20)).repeat(10_000),
        ]
        .concat(),
    );
    scratch.refuses("query long.gz --count", "64 MB");
    scratch.write("zeros.gz", gzip(&"\0".repeat(1 << 20)).repeat(10_000));
    scratch.refuses("query zeros.gz --count", "zeros.gz");
}

#[test]
fn files_that_cannot_be_read_are_named() {
    let scratch = Scratch::with(
        "cut.gz",
        &gzip(&"2026-01-01 10:00:00 INFO a\n".repeat(9))[..15],
    );
    scratch.refuses("query cut.gz", "cut.gz");
    scratch.refuses("query missing.log", "missing.log");
    scratch.write("bad.parquet", "PAR1 is how it starts and ends PAR1");
    scratch.refuses("query bad.parquet", "bad.parquet");
    scratch.shell("mkdir t; cp traces/cases/1/* t; ln -s . t/loop");
    scratch.refuses("query t", "loop");
}

#[test]
fn log_text_is_no_formula_markup_or_control_sequence() {
    let scratch = Scratch::with(
        "a.jsonl",
        r#"{"action":"<a>\u001b[2J","message":"=1+1","n":-5}"#,
    );
    scratch.ok("query a.jsonl --columns message,n -o a.csv");
    assert_eq!(scratch.read("a.csv"), "message,n\n'=1+1,-5\n");
    assert_eq!(scratch.ok("query a.csv -k 'message~^=1' --count"), "1\n");
    assert!(!scratch.ok("query a.jsonl").contains('\u{1b}'));
    scratch.write(
        "s.toml",
        "[[scenario]]\nname = 's'\nsteps = ['action={a}', 'action=end']",
    );
    assert!(
        !scratch
            .run("check s.toml a.jsonl --junit j.xml")
            .out
            .contains('\u{1b}')
    );
    assert!(
        roxmltree::Document::parse(&scratch.read("j.xml"))
            .unwrap()
            .descendants()
            .all(|node| !node.has_tag_name("a"))
    );
}
