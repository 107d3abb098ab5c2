use crate::scratch::Scratch;

const TAGS: &str = "time,agent_type,agent,action,level,class,method,line,resource,message";

#[test]
fn files_merge_into_one_timeline() {
    let errors = Scratch::new().events("traces/dying-seller -k '*.*.*.error.#'", "agent,action");
    assert_eq!(errors, "seller1,isDestroyed | client1,receivedBook");
}

#[test]
fn a_key_that_matches_nothing_gets_one_that_works() {
    let ran = Scratch::new().run("query traces/dying-seller -k 'SELLER.*.error.#'");
    assert!(
        ran.code == 1 && ran.err.contains("SELLER.*.*.error.#"),
        "{ran:?}"
    );
}

#[test]
fn every_form_gives_the_same_answers() {
    let scratch = Scratch::new();
    let questions = [
        "",
        "-k '#.book1.#' -x agent=df",
        "-k 'level>=warning' -k 'msg.price<6'",
        "-k 'message~title:'",
    ];
    for form in ["keys", "csv", "jsonl", "parquet"] {
        scratch.ok(&format!("query traces/dying-seller -o all.{form}"));
        for question in questions {
            let [theirs, ours] = ["traces/dying-seller", &format!("all.{form}")]
                .map(|trace| scratch.events(&format!("{trace} {question}"), TAGS));
            assert_eq!(theirs, ours, "{form} {question}");
        }
    }
}

#[test]
fn parquet_keeps_the_source_lines_in_partitions_too() {
    let scratch = Scratch::with(
        "a.log",
        "2026-01-01 23:59:59.123456789 INFO one\n2026-01-02 00:00:01.000000000 WARN two\n",
    );
    scratch.ok("query a.log -o parts/ --partition day");
    assert!(scratch.path("parts/day=2026-01-02").is_dir());
    assert_eq!(
        scratch.events("parts", "time,file,file_line"),
        scratch.events("a.log", "time,file,file_line")
    );
}

#[test]
fn counts_sorts_limits_and_context() {
    let scratch = Scratch::with(
        "a.csv",
        "time,agent,cost\n2026-01-01 00:00:01,a,9\n2026-01-01 00:00:02,b,10\n2026-01-01 00:00:03,b,2\n2026-01-01 00:00:04,c,3\n",
    );
    assert_eq!(
        scratch.table("query a.csv --count-by agent", "agent,count"),
        "b,2 | a,1 | c,1"
    );
    assert_eq!(
        scratch.events("a.csv --sort=-cost --limit 2", "cost"),
        "10 | 9"
    );
    assert_eq!(scratch.events("a.csv -k cost=2 -C 1", "cost"), "10 | 2 | 3");
    assert_eq!(
        scratch
            .ok("query a.csv --count --since '2026-01-01 00:00:02' --until '2026-01-01 00:00:04'"),
        "2\n"
    );
    assert_eq!(
        scratch.table(
            "sql 'select agent, sum(cost) as sum from events group by agent order by agent' a.csv",
            "sum"
        ),
        "9 | 12 | 3"
    );
    assert_eq!(
        scratch.shell("backtrail query - --count < a.csv").out,
        "4\n"
    );
}

#[test]
fn a_layout_names_the_words_of_another_key() {
    let scratch = Scratch::with("a.log", "jan.3.pump.error\nfeb.4.valve.info\n");
    assert_eq!(
        scratch.events(
            "a.log --layout month.day.device.level -k '*.*.*.error'",
            "device,level"
        ),
        "pump,ERROR"
    );
}

#[test]
fn every_help_ends_with_examples() {
    fn visit(command: &clap::Command) {
        assert!(
            command
                .get_after_help()
                .is_some_and(|text| text.to_string().contains("Examples:")),
            "{}",
            command.get_name()
        );
        command.get_subcommands().for_each(visit);
    }
    visit(&<backtrail::cli::Cli as clap::CommandFactory>::command());
    let scratch = Scratch::new();
    assert!(scratch.ok("completions bash").contains("--count-by"));
    scratch.ok("man pages");
    assert!(
        scratch
            .read("pages/backtrail-diagnose.1")
            .contains("baseline")
    );
}
