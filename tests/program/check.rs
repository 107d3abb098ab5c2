//! `check` and `mutate`, on the recorded example systems and on small traces of their own.

use crate::scratch::Scratch;

const COUNTS: &str = "passed,failed,open";

/// A CSV trace with a `time` before the columns of `header`, and a second between its rows.
fn timed_csv(header: &str, rows: &[&str]) -> String {
    let mut csv = format!("time,{header}\n");
    for (time, row) in (1_700_000_000..).zip(rows) {
        csv += &format!("{time},{row}\n");
    }
    csv
}

#[test]
fn each_case_passes_on_its_recording() {
    let scratch = Scratch::new();
    for case in 1..=9 {
        let command = format!("check specs/marketplace/case-{case}.toml traces/cases/{case}");
        assert_eq!(scratch.table(&command, COUNTS), "1,0,0", "case {case}");
    }
    for system in ["shopping", "signing"] {
        scratch.ok(&format!("check specs/{system}.toml traces/{system}"));
    }
}

#[test]
fn the_dying_seller_fails_the_purchase_at_its_last_step() {
    let scratch = Scratch::new();
    let violations =
        scratch.rows("check specs/purchase.toml traces/dying-seller --violations --junit j.xml");
    assert_eq!(violations.len(), 1, "{violations:?}");
    let violation = &violations[0];
    assert!(violation["expected"].starts_with("step 3"), "{violation:?}");
    assert!(violation["file"].ends_with("seller1.log"), "{violation:?}");
    assert!(scratch.read("j.xml").contains("<failure"));

    let live = scratch.shell(
        "backtrail replay traces/dying-seller --speed max \
         | backtrail check specs/purchase.toml - --follow",
    );
    assert_eq!(live.code, 1, "{live:?}");
    assert!(live.out.contains("expected step 3"), "{live:?}");
}

#[test]
fn a_followed_stream_has_one_header_and_its_violations_reach_junit() {
    let scratch = Scratch::with(
        "s.toml",
        "[[scenario]]\nname = 's'\nsteps = ['action=ask agent={who}', 'action=get agent={who}']\n\
         never = ['action=quit agent={who}']",
    );
    let events = ["ann,ask", "bob,ask", "ann,quit"];
    scratch.write("a.csv", timed_csv("agent,action", &events));
    assert_eq!(
        scratch.table("check s.toml a.csv --follow --junit j.xml", "instance"),
        "who=ann | who=bob"
    );
    let junit = scratch.read("j.xml");
    assert_eq!(junit.matches("who=ann").count(), 1, "{junit}");
    assert_eq!(junit.matches("who=bob").count(), 1, "{junit}");
}

#[test]
fn an_unknown_key_is_named_with_its_line() {
    let scratch = Scratch::with(
        "s.toml",
        "[[scenario]]\nname = 'a'\nsteps = ['a.#',\n  { match = 'b.#', witin = '1s' }]\n",
    );
    scratch.refuses(
        "check s.toml traces/cases/1",
        "s.toml:4: unknown key `witin`; did you mean `within`?",
    );
}

#[test]
fn the_names_of_files_decide_no_verdict() {
    for (first, second) in [("a", "b"), ("b", "a")] {
        let scratch = Scratch::with(
            "s.toml",
            "[[scenario]]\nname = 's'\nsteps = ['action=ask', 'action=get']",
        );
        scratch.write(&format!("t/{first}.csv"), "time,action\n1700000000,ask\n");
        scratch.write(&format!("t/{second}.csv"), "time,action\n1700000000,get\n");
        assert_eq!(scratch.table("check s.toml t", COUNTS), "1,0,0");
    }
}

/// A conversation of the contract net, with each message as `action sender receiver`.
const GOOD_CONVERSATION: [&str; 6] = [
    "cfp buyer winner",
    "cfp buyer loser",
    "propose winner buyer",
    "refuse loser buyer",
    "accept-proposal buyer winner",
    "inform winner buyer",
];

/// The counts of the contract net on a good conversation and one more.
fn counts_beside_good_conversation(other: &[&str]) -> String {
    let mut csv = String::from("action,agent,receiver,conversation\n");
    for (conversation, messages) in [("one", GOOD_CONVERSATION.as_slice()), ("two", other)] {
        for message in messages {
            csv += &format!("{},{conversation}\n", message.replace(' ', ","));
        }
    }
    Scratch::with("a.csv", csv).table("check fipa-contract-net a.csv", COUNTS)
}

#[test]
fn a_broken_conversation_fails_alone() {
    let counts = counts_beside_good_conversation;
    assert_eq!(counts(&GOOD_CONVERSATION), "2,0,0");

    for (index, message) in GOOD_CONVERSATION.into_iter().enumerate() {
        let mut dropped = GOOD_CONVERSATION.to_vec();
        dropped.remove(index);
        assert_eq!(counts(&dropped), "1,1,0", "without {message}");

        let mut repeated = GOOD_CONVERSATION.to_vec();
        repeated.insert(index, message);
        assert_eq!(counts(&repeated), "1,1,0", "twice {message}");
    }

    let mut informs_too_early = GOOD_CONVERSATION;
    informs_too_early.swap(4, 5);
    assert_eq!(counts(&informs_too_early), "1,1,0");

    let mut accepts_the_refusal = GOOD_CONVERSATION;
    accepts_the_refusal[4] = "accept-proposal buyer loser";
    assert_eq!(counts(&accepts_the_refusal), "1,1,0");
}

#[test]
fn value_classes_and_guards_judge_the_library() {
    let rows = [
        "search,s1,100,Yes,23-10-10,,",
        "search,s2,100,No,Null,,",
        "search,s3,100,Yes,10-23-10,,",
        "search,s4,-2,No,Null,,",
        "search,s5,3003,No,Null,,",
        "borrow,l1,7,,,50,9",
        "issued,l1,,,23-10-10,,10",
        "borrow,l2,7,,,1500,5",
        "issued,l2,,,23-10-10,,6",
        "borrow,l3,7,,,50,3",
        "issued,l3,,,23-10-10,,3",
        "borrow,l4,-2,,,999,1",
        "issued,l4,,,23-10-10,,2",
        "borrow,l5,7,,,50,1",
        "issued,l5,,,10-23-10,,2",
        "borrow,l6,7,,,1500,6",
        "issued,l6,,,23-10-10,,7",
        "borrow,l7,7,,,101,1",
        "issued,l7,,,23-10-10,,2",
        "borrow,l8,7,,,5001,1",
        "issued,l8,,,23-10-10,,2",
    ];
    let trace = timed_csv("action,case,book,available,date,member,count", &rows);
    let violations =
        Scratch::with("a.csv", trace).rows("check specs/library.toml a.csv --violations");

    let mut failed_cases = Vec::new();
    for violation in &violations {
        let mut captures = violation["instance"].split(' ');
        let case = captures.find_map(|capture| capture.strip_prefix("case="));
        failed_cases.push(case.unwrap());
    }
    assert_eq!(
        failed_cases,
        ["s3", "s4", "s5", "l3", "l4", "l5", "l6", "l7", "l8"]
    );
}

/// Asserts the exit code, and the counts of both checks, for agents that share a printer.
#[track_caller]
fn assert_shared_printer(actions: &[&str], code: i32, counts: &str) {
    let rows: Vec<String> = actions
        .iter()
        .map(|action| format!("printer,{action}"))
        .collect();
    let rows: Vec<&str> = rows.iter().map(String::as_str).collect();
    let scratch = Scratch::with("a.csv", timed_csv("resource,agent,action", &rows));
    let command = "check specs/shared-resource.toml a.csv";
    assert_eq!(scratch.run(command).code, code);
    assert_eq!(scratch.table(command, COUNTS), counts);
}

#[test]
fn two_holders_of_a_resource_are_a_violation() {
    let in_turn = [
        "a,request",
        "b,request",
        "a,acquire",
        "a,use",
        "a,release",
        "b,acquire",
        "b,release",
    ];
    assert_shared_printer(&in_turn, 0, "2,0,0 | 2,0,0");

    let both_at_once = [
        "a,request",
        "b,request",
        "a,acquire",
        "b,acquire",
        "a,release",
        "b,release",
    ];
    assert_shared_printer(&both_at_once, 1, "2,0,0 | 1,1,0");

    let used_by_another = ["a,request", "a,acquire", "b,use", "a,release"];
    assert_shared_printer(&used_by_another, 1, "1,0,0 | 0,1,0");
}

#[test]
fn mutants_at_the_wrong_site_are_killed_and_others_are_listed() {
    let scratch = Scratch::new();
    let mutate_signing = "mutate specs/signing.toml traces/signing --site resource";
    assert_eq!(
        scratch.table(
            &format!("{mutate_signing} --operator early-death,wrong-site"),
            "operator,made,killed,surviving"
        ),
        "early-death,34,34,0 | wrong-site,34,23,11"
    );

    // Those that sign or arrive at the wrong site are killed. The spec does not say where agents
    // depart or are disposed of, and the contract and its copy leave at once from where they start.
    let survivors = scratch.rows(&format!(
        "{mutate_signing} --operator wrong-site --survivors"
    ));
    let mut actions: Vec<&str> = survivors.iter().map(|row| row["action"].as_str()).collect();
    assert_eq!(actions.len(), 11, "{survivors:?}");
    actions.sort_unstable();
    actions.dedup();
    assert_eq!(actions, ["cloned", "created", "departs", "disposed"]);

    let dropped = scratch.table(
        "mutate specs/purchase.toml traces/cases/6 --operator drop --survivors",
        "action",
    );
    assert!(dropped.contains("askPrice"), "{dropped}");
    assert!(!dropped.contains("receivedBook"), "{dropped}");
}
