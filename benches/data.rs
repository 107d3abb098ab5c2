//! Makes the benchmark's traces: `bench-data FOLDER FORM EVENTS FILES`, where the form is `keys`,
//! `csv`, `jsonl` or `text`. The events are the same in every form: purchases that overlap, spread
//! over the files by agent, with one in twenty-two ending in an error. The form `spans` is a table of nested calls instead.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::{self, File};
use std::io::{BufWriter, Result, Write};

/// The calls of a request in the form `spans`: each span's service, its operation and the index of its parent.
const CALLS: [(&str, &str, Option<usize>); 8] = [
    ("gateway", "POST /api/v1/orders", None),
    ("gateway", "HTTP POST", Some(0)),
    ("orders", "OrderController.place", Some(1)),
    ("stock", "StockRepository.count", Some(2)),
    ("orders", "HTTP GET", Some(2)),
    ("prices", "PriceController.quote", Some(4)),
    ("database", "SELECT prices", Some(5)),
    ("payments", "PaymentService.charge", Some(2)),
];

/// The steps of a purchase: whether the client logs it, its action, its method and its line.
const STEPS: [(bool, &str, &str, u32); 12] = [
    (true, "searchBook", "setup", 53),
    (true, "receiveListFromDF", "setup", 73),
    (true, "askPrice", "buyBook", 145),
    (false, "receivedBudget", "quote", 133),
    (false, "answeredBudget", "quote", 139),
    (true, "selectBestPrice", "buyBook", 182),
    (true, "askBuy", "buyBook", 190),
    (false, "receivedBuy", "sell", 171),
    (false, "soldBook", "sell", 178),
    (true, "receivedSaleConfirmation", "buyBook", 201),
    (false, "sentBook", "sell", 186),
    (true, "receivedBook", "collect", 229),
];

fn mix(value: u64) -> u64 {
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 16
}

fn write_event(
    out: &mut impl Write,
    form: &str,
    ms: u64,
    purchase: u64,
    step: usize,
) -> Result<()> {
    let (client, seller) = (
        format!("client{}", purchase % 500),
        format!("seller{}", mix(purchase) % 50),
    );
    let (by_client, mut action, method, line) = STEPS[step];
    let is_error = step == 10 && mix(purchase + 7).is_multiple_of(22);
    if is_error {
        action = "isDestroyed";
    }
    let (kind, agent, class, other) = if by_client {
        ("CLIENT", client, "ClientAgent", format!("seller: {seller}"))
    } else {
        ("SELLER", seller, "SellerAgent", format!("client: {client}"))
    };
    let (level, book) = (
        if is_error { "ERROR" } else { "INFO" },
        mix(purchase + 1) % 1000,
    );
    let message = format!("{other} price: {}", 5 + mix(purchase + 2) % 95);
    let day = 1 + ms / 86_400_000;
    let hour = ms / 3_600_000 % 24;
    let minute = ms / 60_000 % 60;
    let second = ms / 1000 % 60;
    let milli = ms % 1000;
    let time = format!("2026-03-{day:02}T{hour:02}:{minute:02}:{second:02}.{milli:03}Z");
    match form {
        "keys" => writeln!(
            out,
            "{kind}.{agent}.{action}.{level}.{class}.{method}.{line}.book{book}.2026.3.{day}.{hour}.{minute}.{second}.{milli}.{message}"
        ),
        "csv" => writeln!(
            out,
            "{time},{kind},{agent},{action},{level},{class},{method},{line},book{book},{message}"
        ),
        "text" => writeln!(
            out,
            "{} {} {level:5} [{agent}] market.{class} - {action} book{book} {message}",
            &time[..10],
            &time[11..23]
        ),
        _ => writeln!(
            out,
            r#"{{"time":"{time}","agent_type":"{kind}","agent":"{agent}","action":"{action}","level":"{level}","class":"{class}","method":"{method}","line":{line},"resource":"book{book}","message":"{message}"}}"#
        ),
    }
}

/// Writes the spans of one request, each within the first half of its parent or the second.
fn write_request(out: &mut impl Write, request: u64) -> Result<()> {
    let trace = format!("{:016x}{:016x}", mix(request), mix(request + 1) << 16);
    let id = |call: usize| format!("{:016x}", mix(request * 8 + call as u64) << 16);
    let mut times: Vec<(u64, u64)> = Vec::new();
    for (call, (service, operation, parent)) in CALLS.into_iter().enumerate() {
        let chance = mix(request * 16 + call as u64);
        let (start, nanos) = match parent {
            None => (
                1_772_323_200_000_000_000 + request * 20_000_000,
                50_000_000 + chance % 400_000_000,
            ),
            Some(parent) => {
                let (start, nanos) = times[parent];
                (
                    start + nanos / 2 * (call as u64 % 2),
                    nanos / 4 + chance % (nanos / 4),
                )
            }
        };
        times.push((start, nanos));
        let parent = parent.map(id).unwrap_or_default();
        let end = start + nanos;
        writeln!(
            out,
            "{trace},{},{parent},{service}-{},{operation},{start},{end}",
            id(call),
            chance % 4
        )?;
    }
    Ok(())
}

fn write_spans(folder: &str, events: u64, files: u64) -> Result<()> {
    for index in 0..files {
        let mut out = BufWriter::new(File::create(format!("{folder}/part{index:05}.csv"))?);
        writeln!(
            out,
            "TraceID,SpanID,ParentID,PodName,OperationName,StartTimeUnixNano,EndTimeUnixNano"
        )?;
        for request in (index..events / CALLS.len() as u64).step_by(files as usize) {
            write_request(&mut out, request)?;
        }
        out.flush()?;
    }
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, folder, form, events, files] = &arguments[..] else {
        panic!("usage: bench-data FOLDER FORM EVENTS FILES")
    };
    let [events, files] = [events, files].map(|number| number.parse::<u64>().expect("a number"));
    fs::create_dir_all(folder)?;
    if form == "spans" {
        return write_spans(folder, events, files);
    }
    let ending = if matches!(&**form, "keys" | "text") {
        "log"
    } else {
        form
    };
    let create = |index: u64| -> Result<_> {
        let mut file = BufWriter::with_capacity(
            1 << 16,
            File::create(format!("{folder}/part{index:05}.{ending}"))?,
        );
        file.write_all(if form == "csv" {
            b"time,agent_type,agent,action,level,class,method,line,resource,message\n"
        } else {
            b""
        })?;
        Ok(file)
    };
    // A few files are written side by side; many, one after another.
    let lanes = if files <= 64 { files } else { 1 };
    let mut outs = (0..lanes).map(create).collect::<Result<Vec<_>>>()?;
    let mut due = BinaryHeap::from([Reverse((0, 0, 0))]);
    for count in 0..events {
        let Some(Reverse((ms, purchase, step))) = due.pop() else {
            break;
        };
        if lanes < files && count > 0 && count.is_multiple_of(events / files) {
            outs[0].flush()?;
            outs[0] = create(count / (events / files))?;
        }
        let lane = if STEPS[step].0 {
            purchase % 500
        } else {
            mix(purchase) % 50
        } % lanes;
        write_event(&mut outs[lane as usize], form, ms, purchase, step)?;
        if step == 0 {
            due.push(Reverse((
                ms + 20 + mix(purchase + 3) % 160,
                purchase + 1,
                0,
            )));
        }
        let chance = mix(purchase * 16 + step as u64 + 11);
        due.extend((step + 1 < STEPS.len()).then_some(Reverse((
            ms + 1 + chance % if chance.is_multiple_of(50) { 400 } else { 30 },
            purchase,
            step + 1,
        ))));
    }
    outs.iter_mut().try_for_each(Write::flush)
}
