use crate::scratch::Scratch;

const COUNTS: &str = "passed,failed,open";

#[test]
fn each_case_passes_on_its_recording() {
    let scratch = Scratch::new();
    for case in 1..=9 {
        assert_eq!(
            scratch.table(
                &format!("check specs/marketplace/case-{case}.toml traces/cases/{case}"),
                COUNTS
            ),
            "1,0,0",
            "case {case}"
        );
    }
    for system in ["shopping", "signing"] {
        scratch.ok(&format!("check specs/{system}.toml traces/{system}"));
    }
}

#[test]
fn the_dying_seller_fails_the_purchase_at_its_last_step() {
    let scratch = Scratch::new();
    let [violation] = &scratch
        .rows("check specs/purchase.toml traces/dying-seller --violations --junit j.xml")[..]
    else {
        panic!()
    };
    assert!(
        violation["expected"].starts_with("step 3") && violation["file"].ends_with("seller1.log"),
        "{violation:?}"
    );
    assert!(scratch.read("j.xml").contains("<failure"));
    let live = scratch
        .shell("backtrail replay traces/dying-seller --speed max | backtrail check specs/purchase.toml - --follow");
    assert!(
        live.code == 1 && live.out.contains("expected step 3"),
        "{live:?}"
    );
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

#[test]
fn a_broken_conversation_fails_alone() {
    let good = [
        "cfp b w",
        "cfp b v",
        "propose w b",
        "refuse v b",
        "accept-proposal b w",
        "inform w b",
    ];
    let check = |second: &[&str]| {
        let line = |conversation: &str, message: &&str| {
            format!("{},{conversation}\n", message.replace(' ', ","))
        };
        let lines = good
            .iter()
            .map(|message| line("one", message))
            .chain(second.iter().map(|message| line("two", message)));
        let scratch = Scratch::with(
            "a.csv",
            format!(
                "action,agent,receiver,conversation\n{}",
                lines.collect::<String>()
            ),
        );
        scratch.table("check fipa-contract-net a.csv", COUNTS)
    };
    assert_eq!(check(&good), "2,0,0");
    for at in 0..good.len() {
        assert_eq!(
            check(&[&good[..at], &good[at + 1..]].concat()),
            "1,1,0",
            "without {}",
            good[at]
        );
        assert_eq!(
            check(&[&good[..=at], &good[at..]].concat()),
            "1,1,0",
            "twice {}",
            good[at]
        );
    }
    assert_eq!(check(&[&good[..4], &[good[5], good[4]]].concat()), "1,1,0");
    assert_eq!(
        check(&[&good[..4], &["accept-proposal b v", good[5]]].concat()),
        "1,1,0"
    );
}

#[test]
fn value_classes_and_guards_judge_the_library() {
    let searches = [
        "100,Yes,23-10-10",
        "100,No,Null",
        "100,Yes,10-23-10",
        "-2,No,Null",
        "3003,No,Null",
    ];
    let search = |(row, case)| format!("search,s{case},{row},,\n");
    let loans = [
        (50, 7, "23-10-10", 9, 10),
        (1500, 7, "23-10-10", 5, 6),
        (50, 7, "23-10-10", 3, 3),
        (999, -2, "23-10-10", 1, 2),
        (50, 7, "10-23-10", 1, 2),
        (1500, 7, "23-10-10", 6, 7),
        (101, 7, "23-10-10", 1, 2),
        (5001, 7, "23-10-10", 1, 2),
    ];
    let loan = |((member, book, date, before, after), case)| {
        format!("borrow,l{case},{book},,,{member},{before}\nissued,l{case},,,{date},,{after}\n")
    };
    let lines: String = searches
        .into_iter()
        .zip(1..)
        .map(search)
        .chain(loans.into_iter().zip(1..).map(loan))
        .collect();
    let lines: String = lines
        .lines()
        .zip(1_700_000_000..)
        .map(|(line, time)| format!("{time},{line}\n"))
        .collect();
    let scratch = Scratch::with(
        "a.csv",
        format!("time,action,case,book,available,date,member,count\n{lines}"),
    );
    let failed: Vec<String> = scratch
        .rows("check specs/library.toml a.csv --violations")
        .iter()
        .map(|row| row["instance"].split("case=").nth(1).unwrap()[..2].into())
        .collect();
    assert_eq!(
        failed,
        ["s3", "s4", "s5", "l3", "l4", "l5", "l6", "l7", "l8"]
    );
}

#[test]
fn two_holders_of_a_resource_are_a_violation() {
    let check = |actions: &[&str]| {
        let lines: String = actions
            .iter()
            .zip(1_700_000_000..)
            .map(|(action, time)| format!("{time},printer,{action}\n"))
            .collect();
        Scratch::with("a.csv", format!("time,resource,agent,action\n{lines}"))
            .run("check specs/shared-resource.toml a.csv")
            .code
    };
    assert_eq!(
        check(&[
            "a,request",
            "b,request",
            "a,acquire",
            "a,use",
            "a,release",
            "b,acquire",
            "b,release"
        ]),
        0
    );
    assert_eq!(
        check(&[
            "a,request",
            "b,request",
            "a,acquire",
            "b,acquire",
            "a,release",
            "b,release"
        ]),
        1
    );
    assert_eq!(check(&["a,request", "a,acquire", "b,use", "a,release"]), 1);
}

#[test]
fn mutants_at_the_wrong_site_are_killed_and_others_are_listed() {
    let scratch = Scratch::new();
    let [score] = &scratch
        .rows("mutate specs/signing.toml traces/signing --site resource --operator early-death")[..]
    else {
        panic!()
    };
    assert!(
        score["made"] != "0" && score["surviving"] == "0",
        "{score:?}"
    );
    let survivors = scratch
        .table("mutate specs/signing.toml traces/signing --site resource --operator wrong-site --survivors", "action");
    assert!(
        !survivors.contains("signs") && !survivors.contains("arrives"),
        "{survivors}"
    );
    assert!(
        scratch
            .table(
                "mutate specs/purchase.toml traces/cases/6 --operator drop --survivors",
                "action"
            )
            .contains("askPrice")
    );
}
