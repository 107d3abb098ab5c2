use crate::scratch::Scratch;

/// Runs with the same events, in which only the order of `lock` and `write` foretells the error.
fn runs(seed: u64, count: u64) -> String {
    let (mut random, mut lines) = (
        fastrand::Rng::with_seed(seed),
        String::from("run,time,agent,action,level\n"),
    );
    for run in 0..count {
        let fails = run % 3 == 0;
        let mut actions = vec![
            "open",
            if fails { "write" } else { "lock" },
            if fails { "lock" } else { "write" },
            "flush",
        ];
        (0..random.usize(2..6))
            .for_each(|_| actions.insert(random.usize(1..actions.len()), "poll"));
        let mut time = 1_700_000_000_000;
        for action in actions.into_iter().chain(["close"]) {
            time += random.u64(5..50);
            let level = if fails && action == "close" {
                "error"
            } else {
                "info"
            };
            lines += &format!(
                "r{run:03},{time},worker{},{action},{level}\n",
                seed * 1000 + run
            );
        }
    }
    lines
}

#[test]
fn order_alone_foretells_a_failure_and_a_cut_changes_no_earlier_risk() {
    let scratch = Scratch::with("train.csv", runs(1, 150));
    scratch.write("test.csv", runs(2, 30));
    scratch.ok("train train.csv --model m");
    let scores = scratch.rows("evaluate test.csv --model m --lead 5ms");
    let warning = scores
        .iter()
        .find(|row| row["method"] == "model" && row["task"] == "warning")
        .unwrap();
    assert_eq!(
        (&*warning["called"], &*warning["false_alarms"]),
        ("10", "0")
    );

    let whole = scratch.rows("predict test.csv --model m --events");
    let cut = scratch.rows("predict test.csv --model m --events --until 1700000000100");
    assert!(cut.len() > 60 && cut.len() < whole.len() && cut.iter().all(|row| whole.contains(row)));

    scratch.ok("train train.csv --model again");
    assert!(
        std::fs::read(scratch.path("m")).unwrap() == std::fs::read(scratch.path("again")).unwrap()
    );
}

#[test]
fn a_stored_model_warns_before_the_clients_error() {
    let scratch = Scratch::new();
    let [run] = &scratch.rows("predict traces/dying-seller --model tests/stored/v1.model")[..]
    else {
        panic!()
    };
    assert!(
        run["flagged"] == "true" && run["file"].ends_with("seller1.log"),
        "{run:?}"
    );
    assert!(
        run["alarm_time"] < scratch.events("traces/dying-seller -k 'CLIENT.*.*.error.#'", "time")
    );
    scratch.ok("plot risk traces/dying-seller --model tests/stored/v1.model -o risk.svg");
    assert!(scratch.read("risk.svg").contains("alarm"));
}

#[test]
fn with_no_failures_a_departure_is_flagged() {
    let scratch = Scratch::new();
    scratch.ok("train traces/passing.csv.gz --model m");
    assert_eq!(
        scratch.table(
            "predict traces/faults.csv.gz -k run=run-001 -k run=run-005 --model m",
            "flagged"
        ),
        "true | true"
    );
}

#[test]
fn one_long_trace_gets_a_risk_within_a_horizon() {
    let trace = |seed| {
        let (mut random, mut lines, mut due) = (
            fastrand::Rng::with_seed(seed),
            String::from("time,action,level\n"),
            0,
        );
        for second in 1_700_000_000..1_700_003_000 {
            let is_strained = second > due + 10 && random.u32(..40) == 0;
            due = if is_strained { second + 3 } else { due };
            let event = if is_strained {
                "retry,info"
            } else if second == due {
                "crash,error"
            } else {
                ["read,info", "write,info"][random.usize(..2)]
            };
            lines += &format!("{second},{event}\n");
        }
        lines
    };
    let scratch = Scratch::with("train.csv", trace(1));
    scratch.write("test.csv", trace(2));
    scratch.ok("train train.csv --horizon 5s --model m");
    let scores = scratch.rows("evaluate test.csv --model m --lead 1s");
    let warning = scores
        .iter()
        .find(|row| row["method"] == "model" && row["task"] == "warning")
        .unwrap();
    assert!(warning["f1"].parse::<f64>().unwrap() > 0.9, "{warning:?}");
}

#[test]
fn too_little_to_learn_from_and_foreign_models_are_errors() {
    let scratch = Scratch::with("few.csv", runs(1, 3));
    scratch.refuses("train few.csv --model m", "too few");
    scratch.write(
        "cut.model",
        &std::fs::read(scratch.path("tests/stored/v1.model")).unwrap()[..3000],
    );
    scratch.refuses("predict few.csv --model cut.model", "cut.model");
    scratch.refuses("predict traces/cases/1 --model few.csv", "few.csv");
}

#[test]
fn the_chart_of_risk_has_the_predictors_numbers() {
    let scratch = Scratch::new();
    let input = "traces/dying-seller --model tests/stored/v1.model";
    scratch.ok(&format!("predict {input} --events -o scores.csv"));
    let query =
        "SELECT count(*) AS n, min(risk) AS low, avg(risk) AS mean, max(risk) AS high FROM events";
    let polars = scratch.rows(&format!("sql '{query}' scores.csv")).remove(0);

    let rows = scratch.rows(&format!("plot risk {input}"));
    let risks: Vec<f64> = rows
        .iter()
        .map(|row| row["risk"].parse().unwrap())
        .collect();
    let count = risks.len() as f64;
    let ours = [
        ("n", count),
        ("low", risks.iter().copied().fold(1.0, f64::min)),
        ("mean", risks.iter().sum::<f64>() / count),
        ("high", risks.iter().copied().fold(0.0, f64::max)),
    ];
    for (name, figure) in ours {
        let theirs: f64 = polars[name].parse().unwrap();
        assert!(
            (figure - theirs).abs() < 1e-6,
            "{name}: {figure} against {theirs}"
        );
    }
}
