use crate::scratch::Scratch;

const ENDS: &str = "--from 'action=ask agent={a}' --to 'action=get agent={a}'";

fn trace(events: &[(u64, &str, &str)]) -> String {
    let line = |(ms, agent, action): &(u64, &str, &str)| {
        format!("{},{agent},{action}\n", 1_700_000_000_000 + ms)
    };
    format!(
        "time,agent,action\n{}",
        events.iter().map(line).collect::<String>()
    )
}

#[test]
fn a_second_start_replaces_or_queues() {
    let scratch = Scratch::with(
        "a.csv",
        trace(&[
            (0, "a", "ask"),
            (10, "a", "ask"),
            (30, "a", "get"),
            (50, "a", "get"),
        ]),
    );
    assert_eq!(
        scratch.table(
            &format!("spans a.csv {ENDS} --stats"),
            "count,unfinished,max_ms"
        ),
        "1,1,20"
    );
    assert_eq!(
        scratch.table(
            &format!("spans a.csv {ENDS} --stats --pair fifo"),
            "count,p50_ms,p95_ms"
        ),
        "2,35,39.5"
    );
}

#[test]
fn the_names_of_files_decide_no_tie() {
    for (first, second) in [("a", "b"), ("b", "a")] {
        let scratch = Scratch::with(&format!("t/{first}.csv"), trace(&[(5, "x", "ask")]));
        scratch.write(&format!("t/{second}.csv"), trace(&[(5, "x", "get")]));
        assert_eq!(scratch.table(&format!("spans t {ENDS}"), "a,ms"), "x,0");
    }
}

#[test]
fn skew_gives_the_shift_that_puts_causes_first() {
    let scratch = Scratch::with(
        "t/early.csv",
        trace(&[(5000, "x", "ask"), (6000, "y", "ask")]),
    );
    scratch.write(
        "t/late.csv",
        trace(&[(3010, "x", "get"), (4020, "y", "get")]),
    );
    let ran = scratch.run(&format!("skew t {ENDS}"));
    let said = ran.out + &ran.err;
    let flags = said
        .lines()
        .find_map(|line| line.find("--shift").map(|at| &line[at..]))
        .expect(&said);
    assert_eq!(
        scratch.table(
            &format!("spans t {ENDS} --stats {flags}"),
            "count,unfinished"
        ),
        "2,0"
    );
}
