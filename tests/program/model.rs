use crate::scratch::Scratch;

/// A net with one token in `a`, from arcs such as `a>t t>b`. Places are the letters up to `m`.
fn net(arcs: &str) -> String {
    let mut names: Vec<&str> = arcs.split([' ', '>']).collect();
    names.sort_unstable();
    names.dedup();
    let node = |name: &&str| match *name {
        "a" => "<place id='a'><initialMarking><text>1</text></initialMarking></place>".into(),
        _ => format!(
            "<{} id='{name}'/>",
            if *name <= "m" { "place" } else { "transition" }
        ),
    };
    let arc = |arc: &str| {
        format!(
            "<arc id='{0}{1}' source='{0}' target='{1}'/>",
            &arc[..1],
            &arc[2..]
        )
    };
    format!(
        "<pnml><net id='n'>{}</net></pnml>",
        names
            .iter()
            .map(node)
            .chain(arcs.split(' ').map(arc))
            .collect::<String>()
    )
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
    assert!(
        scratch
            .run("model analyze specs/deadlock.toml")
            .out
            .contains("seller gets order, seller: wants the money first")
    );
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
    let [ours, read] = ["fipa-contract-net", "n.pnml"]
        .map(|model| scratch.table(&format!("model analyze {model}"), "states,edges,deadlock"));
    assert_eq!(ours, read);
    assert!(
        scratch
            .ok("model draw specs/locate-victim.toml --net")
            .contains("planRoute")
    );
}

#[test]
fn generated_sequences_pass_and_cover_everything() {
    let scratch = Scratch::new();
    for protocol in scratch
        .ok("model print")
        .lines()
        .map(|line| line.split(' ').next().unwrap())
    {
        scratch.ok(&format!(
            "model sequences {protocol} --participants 1 --trace t.jsonl"
        ));
        scratch.ok(&format!("check {protocol} t.jsonl"));
        for row in scratch.rows(&format!("check {protocol} t.jsonl --coverage")) {
            assert_eq!(row["covered"], row["total"], "{row:?}");
        }
    }
}

#[test]
fn two_accepted_participants_may_end_differently() {
    let sequences = Scratch::new().rows("model sequences fipa-contract-net --participants 2");
    let is_wanted = |steps: &str| {
        [
            ("accept-proposal", 2),
            ("inform", 1),
            ("failure", 1),
            ("cancel", 0),
        ]
        .iter()
        .all(|(word, count)| steps.matches(word).count() == *count)
    };
    assert!(
        sequences
            .iter()
            .any(|row| row["kind"] == "cts" && is_wanted(&row["event_after"]))
    );
}

#[test]
fn pairwise_cases_are_fewer_and_have_both_verdicts() {
    let scratch = Scratch::new();
    let [all, pairs] = ["", "--pairwise"].map(|flag| {
        scratch.table(
            &format!("model cases specs/library.toml {flag}"),
            "expected",
        )
    });
    assert!(
        pairs.len() < all.len() && pairs.starts_with("valid") && pairs.contains("invalid"),
        "{pairs}"
    );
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
    let lines = runs.iter().zip(1..).flat_map(|(run, number)| {
        run.split(' ')
            .map(move |action| format!("r{number},{action}\n"))
    });
    scratch.write(
        "a.csv",
        format!("run,action\n{}", lines.collect::<String>()),
    );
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
        assert_eq!(
            scratch
                .run(&format!(
                    "check learnt.toml traces/test.csv.gz -k run={run}"
                ))
                .code,
            code,
            "{run}"
        );
    }
    let mut failed: Vec<String> = scratch
        .rows("check learnt.toml traces/faults.csv.gz --violations")
        .iter()
        .map(|row| row["run"].clone())
        .collect();
    failed.sort();
    failed.dedup();
    assert_eq!(failed.len(), 24, "{failed:?}");
}
