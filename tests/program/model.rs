//! `model`: the analysis of nets, exports, testing sequences, value cases and learnt specs.

use std::collections::BTreeSet;

use crate::scratch::Scratch;

/// A net with one token in `a`, from arcs such as `a>t t>b`. Places are the letters up to `m`.
fn net(arcs: &str) -> String {
    let names: BTreeSet<&str> = arcs.split([' ', '>']).collect();
    let mut elements = String::new();
    for name in names {
        if name == "a" {
            elements += "<place id='a'><initialMarking><text>1</text></initialMarking></place>";
        } else if name <= "m" {
            elements += &format!("<place id='{name}'/>");
        } else {
            elements += &format!("<transition id='{name}'/>");
        }
    }
    for arc in arcs.split(' ') {
        let (source, target) = arc.split_once('>').unwrap();
        elements += &format!("<arc id='{source}{target}' source='{source}' target='{target}'/>");
    }
    format!("<pnml><net id='n'>{elements}</net></pnml>")
}

#[test]
fn properties_of_small_nets() {
    let analyse = |arcs| {
        Scratch::with("n.pnml", net(arcs)).table(
            "model analyze n.pnml",
            "states,bounded,deadlock,live,persistent,fair",
        )
    };
    assert_eq!(analyse("a>t t>b b>u u>a"), "2,true,false,true,true,true");
    assert_eq!(
        analyse("a>t t>b b>u u>a a>v v>c c>w w>a"),
        "3,true,false,true,false,false"
    );
    assert_eq!(analyse("a>t t>b a>u u>c"), "3,true,true,false,false,true");
    assert!(analyse("a>t t>a t>b").starts_with("unknown,false"));
}

#[test]
fn a_limit_gives_unknown_and_a_marking_can_be_asked_for() {
    let scratch = Scratch::with("n.pnml", net("a>t t>b a>u u>c"));
    assert_eq!(
        scratch.table(
            "model analyze fipa-contract-net --max-states 50",
            "states,deadlock"
        ),
        "unknown,unknown"
    );
    assert_eq!(
        scratch.table("model analyze n.pnml --reach 'b>=1'", "reachable"),
        "true"
    );
    assert_eq!(
        scratch.table("model analyze n.pnml --reach 'b>=1, c>=1'", "reachable"),
        "false"
    );
}

#[test]
fn a_planted_deadlock_has_its_witness_and_an_end_is_none() {
    let scratch = Scratch::new();
    let analysis = scratch.run("model analyze specs/deadlock.toml").out;
    let witness = "seller gets order, seller: wants the money first";
    assert!(analysis.contains(witness), "{analysis}");
    assert_eq!(
        scratch.table(
            "model analyze specs/locate-victim.toml",
            "bounded,deadlock,quasi_live"
        ),
        "true,false,true"
    );
}

#[test]
fn exports_are_read_back_as_the_same_net() {
    let scratch = Scratch::new();
    scratch.ok("model export fipa-contract-net -o n.pnml");
    let columns = "states,edges,deadlock";
    let original = scratch.table("model analyze fipa-contract-net", columns);
    assert!(original.ends_with(",false"), "{original}");
    assert_eq!(scratch.table("model analyze n.pnml", columns), original);

    let picture = scratch.ok("model draw specs/locate-victim.toml --net");
    assert!(picture.contains("planRoute"));
}

#[test]
fn generated_sequences_pass_and_cover_everything() {
    let scratch = Scratch::new();
    let built_in = scratch.ok("model print");
    assert_eq!(built_in.lines().count(), 7, "{built_in}");
    for protocol in built_in.lines() {
        scratch.ok(&format!(
            "model sequences {protocol} --participants 1 --trace t.jsonl"
        ));
        scratch.ok(&format!("check {protocol} t.jsonl"));

        let coverage = scratch.rows(&format!("check {protocol} t.jsonl --coverage"));
        let criteria: Vec<&str> = coverage
            .iter()
            .map(|row| row["criterion"].as_str())
            .collect();
        assert_eq!(criteria, ["transition", "rts", "cts"], "{protocol}");
        for row in &coverage {
            assert_eq!(row["covered"], row["total"], "{row:?}");
        }
    }
}

#[test]
fn two_accepted_participants_may_end_differently() {
    let sequences = Scratch::new().rows("model sequences fipa-contract-net --participants 2");
    let ends_differently = |messages: &str| {
        let count = |message: &str| messages.matches(message).count();
        let both_accepted = count("accept-proposal") == 2 && count("cancel") == 0;
        both_accepted && count("inform") == 1 && count("failure") == 1
    };
    let mut complete = sequences.iter().filter(|row| row["kind"] == "cts");
    assert!(complete.any(|row| ends_differently(&row["event_after"])));
}

#[test]
fn pairwise_cases_are_fewer_and_have_both_verdicts() {
    let scratch = Scratch::new();
    let all = scratch.rows("model cases specs/library.toml");
    let pairwise = scratch.rows("model cases specs/library.toml --pairwise");
    assert!(pairwise.len() < all.len(), "{pairwise:?}");
    assert_eq!(pairwise[0]["expected"], "valid");
    assert!(pairwise.iter().any(|case| case["expected"] == "invalid"));
}

#[test]
fn runs_are_replayed_on_a_diagram() {
    let scratch = Scratch::with(
        "d.puml",
        "@startuml\nstart\n:order;\nfork\n:pay;\nfork again\n:pack;\nend fork\n:ship;\nstop\n@enduml\n",
    );
    let runs = [
        "order pay pack ship",
        "order pack pay ship",
        "order pay ship",
        "order pay pack dance ship",
    ];
    let mut csv = String::from("run,action\n");
    for (number, run) in (1..).zip(runs) {
        for action in run.split(' ') {
            csv += &format!("r{number},{action}\n");
        }
    }
    scratch.write("a.csv", csv);
    assert_eq!(
        scratch.table("check d.puml a.csv --violations", "run,file_line"),
        "r3,12 | r4,16"
    );
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    let inhibited =
        net("a>t t>b").replace("target='t'/>", "target='t'><type value='inhibitor'/></arc>");
    Scratch::with("n.pnml", inhibited).refuses("model analyze n.pnml", "inhibitor");
    Scratch::with("d.puml", "@startuml\nstart\n:a;\ngoto x\n@enduml\n")
        .refuses("model analyze d.puml", "d.puml:4");
}

#[test]
fn a_learnt_spec_passes_fresh_runs_and_fails_each_fault() {
    let scratch = Scratch::new();
    scratch.ok("model learn traces/passing.csv.gz -o learnt.toml");
    for (run, code) in [
        ("run-001", 0),
        ("run-002", 0),
        ("run-004", 0),
        ("run-003", 1),
    ] {
        let checked = scratch.run(&format!(
            "check learnt.toml traces/test.csv.gz -k run={run}"
        ));
        assert_eq!(checked.code, code, "{run}");
    }
    let violations = scratch.rows("check learnt.toml traces/faults.csv.gz --violations");
    let failed_runs: BTreeSet<&str> = violations.iter().map(|row| row["run"].as_str()).collect();
    assert_eq!(failed_runs.len(), 24, "{failed_runs:?}");
}
