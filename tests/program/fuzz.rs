//! Damaged input gives events or an error, and never a panic. `FUZZ_ROUNDS` makes the search longer.

use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use backtrail::ingest::{Options, Request, Trace, Vocabulary};
use backtrail::model::Model;
use backtrail::query::Selector;
use backtrail::trace::time::Zone;
use backtrail::trace::{Event, Tag};

use crate::scratch::Scratch;

const PIECES: &[&str] = &[
    "é",
    "日",
    "\n",
    "\"",
    "'",
    "\\",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    ":",
    ";",
    ".",
    "#",
    "*",
    " ",
    "=",
    ",",
    "-",
    "\0",
    "\x1b[",
    "99999999999999999999",
];

/// Gives damaged copies of each sample to `read`, which says whether it made sense of one.
fn fuzz(samples: &[String], read: impl Fn(&str) -> bool + std::panic::RefUnwindSafe) {
    let (rounds, mut random) = (
        std::env::var("FUZZ_ROUNDS").map_or(40, |rounds| rounds.parse().unwrap()),
        fastrand::Rng::with_seed(1),
    );
    for sample in samples {
        assert!(read(sample), "{sample}");
        for _ in 0..rounds {
            let mut text = sample.clone();
            for _ in 0..random.usize(1..5) {
                let start = text.floor_char_boundary(random.usize(..=text.len()));
                let end =
                    text.floor_char_boundary(start + [0, 0, 1, 3, 30, 9000][random.usize(..6)]);
                let piece = if random.bool() {
                    random.choice(PIECES).unwrap().to_string()
                } else {
                    text[start..end].repeat(random.usize(..2) * 2)
                };
                text.replace_range(start..end, &piece);
            }
            assert!(catch_unwind(|| read(&text)).is_ok(), "{text:?}");
        }
    }
}

fn files(folder: &str, is_wanted: impl Fn(&Path) -> bool) -> Vec<String> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(folder)
        .read_dir()
        .unwrap();
    let mut paths: Vec<PathBuf> = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file() && is_wanted(path))
        .collect();
    paths.sort();
    paths
        .iter()
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect()
}

fn is_diagram(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "puml")
}

#[test]
fn selectors() {
    let samples = [
        "SELLER*.{s}.#.err\\.or.#",
        "level>=warning 'message~a b+' msg.price<={p} n={p}",
        "time<2026-01-01T10:00:00Z agent!=\"a b\"",
    ];
    fuzz(&samples.map(String::from), |text| {
        Selector::parse(text, Zone::UTC)
            .map(|selector| selector.matches(&Event::default().with(Tag::MESSAGE, "price: é.1")))
            .is_ok()
    });
}

#[test]
fn traces() {
    let is_trace = |path: &Path| {
        !is_diagram(path) && !path.ends_with("odd.log") && !path.ends_with("pump.toml")
    };
    let mut samples = files("docs/samples", is_trace);
    let of_producers = Vocabulary::built_in()
        .producers()
        .iter()
        .filter_map(|producer| producer.sample.as_ref());
    samples.extend(of_producers.map(|sample| sample.text.clone()));
    fuzz(&samples, |text| {
        let scratch = Scratch::with("sample", text);
        let read = |trace: Trace| {
            trace
                .timeline(&Request::everything().with_kinds())?
                .each(|_| {})
        };
        Trace::open(&[scratch.path("sample")], Options::default())
            .and_then(read)
            .is_ok()
    });
}

#[test]
fn specs_and_diagrams() {
    fuzz(
        &[files("specs", |_| true), files("docs/samples", is_diagram)].concat(),
        |text| Model::load(&Scratch::with("sample", text).path("sample"), Zone::UTC).is_ok(),
    );
}
