//! Conditions and sorting go by type, and a flag that names nothing is an error.

use crate::scratch::Scratch;

fn with_values(name: &str, values: &[&str]) -> Scratch {
    let rows: String = values
        .iter()
        .map(|value| format!("1778051289,oven,{value}\n"))
        .collect();
    Scratch::with("a.csv", format!("time,agent,{name}\n{rows}"))
}

#[test]
fn the_typed_value_chooses_how_to_compare() {
    let scratch = with_values(
        "v",
        &[
            "800ms",
            "1m2s",
            "3",
            "700",
            "n/a",
            "2GiB",
            "9MB",
            "2026-05-06 08:00:00",
            "1.10",
            "1.1",
        ],
    );
    for (condition, wanted) in [
        ("v>2s", "1m2s"),
        ("v<=0.8s", "800ms"),
        ("v>=500", "700"),
        ("v>1GB", "2GiB"),
        ("v>2026-05-06T07:00", "2026-05-06 08:00:00"),
        ("v=1.10", "1.10"),
        ("v>m", "n/a"),
    ] {
        assert_eq!(
            scratch.events(&format!("a.csv -k '{condition}'"), "v"),
            wanted,
            "{condition}"
        );
    }
}

#[test]
fn a_fields_name_may_give_the_unit_and_hold_brackets() {
    assert_eq!(
        with_values("duration_ms", &["900", "2500"])
            .events("a.csv -k 'duration_ms>2s'", "duration_ms"),
        "2500"
    );
    assert_eq!(
        with_values("Load(%)", &["9", "85"]).table("query a.csv -k 'Load(%)>80'", "Load(%)"),
        "85"
    );
}

#[test]
fn ids_that_look_like_numbers_are_text() {
    let scratch = with_values("id", &["00e7", "0000", "007", "7"]);
    assert_eq!(scratch.events("a.csv -k id=00e7 -k id=7", "id"), "00e7 | 7");
    assert_eq!(
        scratch.table(
            "spans a.csv --from 'id={i} id=007' --to 'id={i} id=7' --stats",
            "count,unfinished"
        ),
        "0,1"
    );
}

#[test]
fn each_type_sorts_by_its_value() {
    let scratch = with_values(
        "v",
        &["slow", "900ms", "1m", "10", "2s", "9", "1KiB", "999B"],
    );
    assert_eq!(
        scratch.events("a.csv --sort v", "v"),
        "9 | 10 | 900ms | 2s | 1m | 999B | 1KiB | slow"
    );
    assert_eq!(
        scratch.events("a.csv --sort -v", "v"),
        "10 | 9 | 1m | 2s | 900ms | 1KiB | 999B | slow"
    );
}

#[test]
fn spans_group_by_several_tags() {
    let table = "time,agent,action,duration_ms\n1778051289,a,x,1\n1778051289,a,y,2\n1778051289,b,x,3\n1778051289,a,x,5\n";
    let scratch = Scratch::with("a.csv", table);
    assert_eq!(
        scratch.table("spans a.csv --by agent,action", "agent,action,max_ms"),
        "a,x,5 | a,y,2 | b,x,3"
    );
    scratch.write(
        "b.csv",
        "time,agent,action,result\n1778051289,a,ask,\n1778051290,a,get,fine\n",
    );
    let paired = "spans b.csv --from 'action=ask' --to 'action=get result={r}' --by r,agent";
    assert_eq!(scratch.table(paired, "r,agent,max_ms"), "fine,a,1000");
}

#[test]
fn a_flag_that_names_no_field_offers_the_nearest() {
    let scratch = Scratch::with(
        "a.csv",
        "time,station,duration_ms,spare,message\n1778051289,north,1,,price: 3\n",
    );
    for (command, nearest) in [
        ("query a.csv --map agent=staton", "station"),
        ("query a.csv --columns time,mesage", "message"),
        ("query a.csv --columns msg.prise", "msg.price"),
        ("query a.csv --count-by staton", "station"),
        ("query a.csv --sort staton", "station"),
        ("query a.csv --run-by staton", "station"),
        ("spans a.csv --by actoin", "action"),
        ("plot throughput a.csv --by staton -o a.svg", "station"),
    ] {
        scratch.refuses(command, &format!("did you mean `{nearest}`?"));
    }
    assert_eq!(scratch.events("a.csv", "spare,trace_id"), ",");
}

#[test]
fn an_ending_that_a_command_cannot_write_offers_the_nearest() {
    let scratch = Scratch::new();
    for (command, nearest) in [
        ("query traces/dying-seller -o a.cvs", ".csv"),
        ("query traces/dying-seller -o a.parqet", ".parquet"),
        ("summary traces/dying-seller -o a.html", ".csv"),
        ("diagnose traces/dying-seller -o a.parquet", ".csv"),
        ("plot timeline traces/dying-seller -o a.pgn", ".png"),
        ("report traces/dying-seller -o a.pdf", ".html"),
        ("model export specs/shopping.toml -o a.pnlm", ".pnml"),
    ] {
        scratch.refuses(command, &format!("did you mean {nearest}?"));
    }
    assert_eq!(scratch.shell("ls").out, "specs\ntests\ntraces\n");
}

#[test]
fn json_whose_keys_are_ids_stops_no_analysis() {
    let line = |number: u32| {
        let level = if number == 5999 { "error" } else { "info" };
        format!(
            r#"{{"time":{},"level":"{level}","msg":"m","carts":{{"u{number}":1}}}}"#,
            1_778_051_289 + number
        ) + "\n"
    };
    let scratch = Scratch::with("a.jsonl", (0..6000).map(line).collect::<String>());
    assert!(scratch.ok("summary a.jsonl").contains("6000 in 1 file"));
    assert_eq!(scratch.rows("diagnose a.jsonl")[0]["file_line"], "6000");
    assert_eq!(
        scratch.events("a.jsonl -k carts.u5000=1", "file_line"),
        "5001"
    );
    scratch.refuses("query a.jsonl -o a.csv", "--columns");
}
