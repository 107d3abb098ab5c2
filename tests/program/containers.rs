//! Compression, archives, folders with odd entries, and other programs' Parquet.

use std::io::{Cursor, Write};

use crate::scratch::{Scratch, gzip, reads};

const OVEN: &str = "2026-05-06 07:08:09 INFO warm\n";
const MILL: &str = "2026-05-06 07:08:10 ERROR stuck\n";

fn xz(bytes: &[u8]) -> Vec<u8> {
    liblzma::encode_all(bytes, 1).unwrap()
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, *bytes).unwrap();
    }
    builder.into_inner().unwrap()
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        writer
            .start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[test]
fn xz_and_bzip2_are_read_whole() {
    for compress in [xz, bzip2] {
        reads(
            [compress(OVEN.as_bytes()), compress(MILL.as_bytes())].concat(),
            "",
            "message",
            "warm | stuck",
        );
    }
}

#[test]
fn an_archive_is_a_folder() {
    let rotated = gzip(MILL);
    let members = [
        ("run/oven.log", OVEN.as_bytes()),
        ("run/mill.log.1.gz", &rotated),
        ("run/README.md", MILL.as_bytes()),
        ("__MACOSX/run/._oven.log", b"\0\x05"),
    ];
    for archive in [
        tar(&members),
        xz(&tar(&members)),
        zip(&members),
        zip(&[("inner.tar", &tar(&members))]),
    ] {
        let scratch = Scratch::with("t/logs.bundle", archive);
        for trace in ["t", "t/logs.bundle", "- < t/logs.bundle"] {
            assert_eq!(
                scratch.events(&format!("{trace} --run-by dir"), "run,agent"),
                "run,oven | run,mill"
            );
        }
        scratch.refuses("query t -o t/logs.bundle --format csv", "also an input");
    }
}

#[test]
fn archives_inside_archives_have_a_limit() {
    let nested = (0..4).fold(OVEN.as_bytes().to_vec(), |inner, _| {
        tar(&[("inner", &inner)])
    });
    Scratch::with("a.tar", nested).refuses("query a.tar", "3 deep");
}

#[test]
fn what_is_cut_short_says_that_an_unknown_part_is_missing() {
    let log: String = (0..20_000)
        .map(|number| format!("2026-05-06 07:08:09 INFO loaf {number}\n"))
        .collect();
    for whole in [
        gzip(&log),
        xz(log.as_bytes()),
        tar(&[("oven.log", log.as_bytes())]),
    ] {
        let scratch = Scratch::with("cut", &whole[..whole.len() / 2]);
        let ran = scratch.run("query cut --count");
        assert!(
            ran.out.trim().parse::<u32>().unwrap() > 1000 && ran.err.contains("an unknown part"),
            "{ran:?}"
        );
        scratch.refuses("query cut --strict", "cut");
    }
}

#[test]
fn a_dangling_link_is_passed_over() {
    let scratch = Scratch::with("t/oven.log", OVEN);
    scratch.shell("ln -s gone.log t/mill.log");
    let ran = scratch.run("query t --count");
    assert!(
        ran.out == "1\n" && ran.err.contains("mill.log (a link that leads nowhere)"),
        "{ran:?}"
    );
}

#[test]
fn a_file_with_only_a_date_for_a_name_has_an_agent() {
    let scratch = Scratch::with(
        ".20260506.csv",
        "time,level\n1778051289,info\n1778051290,error\n",
    );
    assert_eq!(
        scratch.rows("diagnose .20260506.csv")[0]["agent"],
        "20260506"
    );
}

#[test]
fn parquet_of_any_type() {
    let scratch = Scratch::new();
    let row = &scratch.rows("query tests/parquet/duckdb-types.parquet")[0];
    for (column, value) in [
        ("id", "00112233-4455-6677-8899-aabbccddeeff"),
        ("price", "-0.05"),
        ("http.peer.name", "mill"),
        ("notes", r#"["a","b\"c"]"#),
        ("counts", r#"{"k":1}"#),
        ("parts", r#"[{"n":1.5}]"#),
        ("raw", "00ff"),
        ("baked", "2026-05-06"),
        ("waited", "90000ms"),
        ("small", "200"),
    ] {
        assert_eq!(row[column], value, "{column}");
    }
    assert_eq!(
        scratch.events(
            "tests/parquet/duckdb-plain.parquet -k level=error",
            "message"
        ),
        "a\rb\r"
    );
}

#[test]
fn parquet_folders_give_columns() {
    let scratch = Scratch::new();
    assert_eq!(
        scratch.events("tests/parquet/duckdb-partitions", "agent,level"),
        "oven1,INFO | oven2,ERROR"
    );
    // INT96 is an instant, whatever the zone.
    let events = scratch.events(
        "tests/parquet/spark --zone Asia/Tokyo",
        "time,agent,site,message",
    );
    assert_eq!(events, "2026-05-06T07:08:09.250Z,spark,north end,warm");
}

#[test]
fn a_pandas_frame_of_spans() {
    let events = Scratch::new().events(
        "tests/parquet/pandas-spans.parquet",
        "agent,action,trace_id,parent_id,duration_ms",
    );
    assert_eq!(events, "shop,buy,0001,,1500 | oven,bake,0001,a,250");
}
