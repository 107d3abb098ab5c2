//! A reader that skips what cannot match gives what reading everything gives, wherever its chunks end.

use backtrail::ingest::{Options, Request, Trace};
use backtrail::query::{Filter, Selector};
use backtrail::trace::Tag;
use backtrail::trace::time::Zone;
use proptest::prelude::*;
use proptest::sample::select;

use crate::scratch::{Scratch, seeded};

const AGENTS: &[&str] = &["ann", "ann", "ann", "bob", "b.b", "b b", "zoé"];
const LEVELS: &[&str] = &[
    "INFO", "INFO", "INFO", "info", "ERROR", "error", "Err", "SEVERE", "WARN", "warning",
];
const MESSAGES: &[&str] = &[
    "fine",
    "fine",
    "fine",
    "say \"hi\"",
    "a/b",
    "one,two",
    "first\n  then boom",
    "ERROR inside",
    "price: 7",
];
const SELECTORS: &[&str] = &[
    "*.bob.#",
    "*.b_b.#",
    "#.zoé.#",
    "*.*.*.error.#",
    "#.WARNING.#",
    "level>=warning",
    "level=error",
    "agent=zoé",
    "agent!=ann",
    "message~boom",
    "message='say \"hi\"'",
    "message=a/b",
    "message=one,two",
    "message~(?i)error",
    "msg.price>5",
    "*.b*.#",
    "#.2026.1.1.#",
];

/// Lines of no format, each of which starts an event.
const STRAYS: &[&str] = &[
    "",
    "",
    "",
    "",
    "panic: boom\n\ngoroutine 1 [running]:\nmain.run()\n",
    "Exception in thread \"main\" a.Oops: price: 9\n\tat a.B.c(B.java:1)\n",
];

fn line(form: &str, second: usize, (agent, level, message): (&str, &str, &str)) -> String {
    let time = format!("2026-01-01T10:{:02}:{:02}Z", second / 60, second % 60);
    let json = serde_json::json!({"time": time, "agent": agent, "level": level, "message": message})
        .to_string() + "\n";
    match form {
        "json" => json,
        "escaped json" => json
            .replace('é', r"\u00e9")
            .replace('/', r"\/")
            .replace("bob", r"b\u006fb")
            .replace("RR", r"R\u0052"),
        "csv" => format!(
            "{time},\"{agent}\",{level},\"{}\"\n",
            message.replace('"', "\"\"")
        ),
        "logfmt" => format!("time={time} agent={agent:?} level={level} msg={message:?}\n"),
        "text" => format!("{time} {level} app.Main - {message}\n"),
        "wrapped text" => format!(
            "app-1 | {time} {level} app.Main - {}\n",
            message.replace('\n', " ")
        ),
        _ => format!(
            "T.{}.act.{level}.C.m.1.r.2026.1.1.10.{}.{}.0.{}\n",
            agent.replace([' ', '.'], "_"),
            second / 60,
            second % 60,
            message.replace('\n', " ")
        ),
    }
}

proptest! {
    #![proptest_config(seeded(300))]
    #[test]
    fn skipping_changes_no_answer(
        form in select(&["json", "escaped json", "csv", "logfmt", "text", "wrapped text", "keys"][..]),
        events in prop::collection::vec((select(AGENTS), select(LEVELS), select(MESSAGES)), 5..80),
        strays in prop::collection::vec(select(STRAYS), 80),
        selector in select(SELECTORS),
        chunk_bytes in prop_oneof![1..300usize, 300..6000usize],
    ) {
        let strays = if matches!(form, "csv" | "wrapped text") { &[""; 80] } else { &strays[..] };
        let crashes = strays[..events.len()].iter().filter(|stray| !stray.is_empty()).count();
        let lines = events.iter().enumerate().map(|(second, event)| line(form, second, *event) + strays[second]);
        let header = if form == "csv" { "time,agent,level,message\n" } else { "" };
        let scratch = Scratch::with("a.log", header.to_owned() + &lines.collect::<String>());
        let selector = Selector::parse(selector, Zone::UTC).unwrap();
        let read = |options, request: Request, keep: &dyn Fn(&backtrail::trace::Event) -> bool| {
            let (trace, mut found) = (Trace::open(&[scratch.path("a.log")], options).unwrap(), Vec::new());
            trace.timeline(&request).unwrap().each(|event| found.extend(keep(event).then(|| (event.file_line, event.time, event.get(Tag::MESSAGE).to_owned())))).unwrap();
            found
        };
        prop_assert_eq!(read(Options::default(), Request::everything(), &|_| true).len(), events.len() + crashes);
        let plain = read(Options::default(), Request::everything().thorough(), &|event| selector.matches(event));
        let filter = Filter { keep: vec![selector], ..Filter::default() };
        // So little memory also makes the timeline go through temporary files.
        let pushed = read(Options { filter, chunk_bytes, memory: 2000, ..Options::default() }, Request::tags([Tag::MESSAGE]), &|_| true);
        prop_assert_eq!(pushed, plain);
    }
}
