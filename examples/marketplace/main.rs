//! A book market of concurrent agents that records real traces: a directory, sellers, clients and a
//! mailbox. It follows the system of Nascimento, Viana, von Staa and Lucena (2016).

#[path = "../agents/mod.rs"]
mod agents;
mod client;
mod market;
mod seller;
mod services;

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use backtrail::replay::{Address, Publisher};
use backtrail::trace::time::Zone;
use clap::{Parser, ValueEnum};

use market::{Fault, Market};

/// Run a book market and record each agent's log
#[derive(Parser)]
struct Flags {
    /// The folder for the logs, which must be new or empty
    folder: PathBuf,
    /// How many sellers there are
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u64).range(1..=900))]
    sellers: u64,
    /// How many clients there are; each wants one book
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u64).range(1..=900))]
    clients: u64,
    /// Play one of the nine test cases of the paper's table 1
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..=9), conflicts_with_all = ["fault", "sweep"])]
    case: Option<u8>,
    /// Make an agent misbehave; with several, each faulty run has one of them
    #[arg(long, value_delimiter = ',')]
    fault: Vec<Fault>,
    /// Add sellers step by step, up to --sellers, and buy some books at each step
    #[arg(long, conflicts_with = "fault")]
    sweep: bool,
    /// Record this many runs, a folder each, and their labels.csv
    #[arg(long)]
    runs: Option<u64>,
    /// With --runs, every Nth run is faulty
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u64).range(1..))]
    every: u64,
    /// How many milliseconds a client waits for an answer or its book
    #[arg(long, default_value_t = 2000)]
    patience: u64,
    /// What decides prices and delays
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Also publish each event to this RabbitMQ
    #[arg(long, value_name = "URL")]
    amqp: Option<String>,
    /// The exchange to publish to
    #[arg(long, default_value = "topic_logs")]
    exchange: String,
}

fn main() -> anyhow::Result<()> {
    let flags = Flags::parse();
    anyhow::ensure!(
        !flags
            .folder
            .read_dir()
            .is_ok_and(|mut files| files.next().is_some()),
        "{} is not empty",
        flags.folder.display()
    );
    let connect = |url: &String| {
        Publisher::open(Address::parse(url, &flags.exchange)?, Zone::UTC).map(Mutex::new)
    };
    let listener =
        flags
            .amqp
            .as_ref()
            .map(connect)
            .transpose()?
            .map(|publisher| -> agents::Listener {
                Arc::new(move |event| {
                    let mut publisher = publisher.lock().expect("no holder panics");
                    publisher
                        .send(event)
                        .and_then(|()| publisher.finish())
                        .expect("the broker takes the event");
                })
            });
    let play = |folder: PathBuf, seed: u64, fault: Option<Fault>| {
        let market = Market::open(
            agents::Platform::new(&folder, listener.clone()),
            seed,
            flags.patience,
            fault,
        );
        match flags.case {
            Some(case) => market.play_case(case),
            None if flags.sweep => market.sweep(flags.sellers),
            None => market.trade(flags.sellers, flags.clients),
        }
    };
    let Some(runs) = flags.runs else {
        if let Some(culprit) = play(
            flags.folder.clone(),
            flags.seed,
            flags.fault.first().copied(),
        )
        .culprit
        {
            println!("the faulty agent is {culprit}");
        }
        return Ok(());
    };
    let mut labels = String::from("run,failed,fault,culprit\n");
    // The agents mostly wait, so a few runs at once do not slow each other.
    for together in (1..=runs).collect::<Vec<_>>().chunks(4) {
        let fault = |run: u64| {
            flags
                .fault
                .iter()
                .cycle()
                .nth((run / flags.every) as usize)
                .copied()
                .filter(|_| run.is_multiple_of(flags.every))
        };
        let (play, flags) = (&play, &flags);
        let start = |run: u64| {
            move || {
                play(
                    flags.folder.join(format!("run-{run:03}")),
                    flags.seed * 100_000 + run,
                    fault(run),
                )
            }
        };
        let endings: Vec<_> = std::thread::scope(|scope| {
            together
                .iter()
                .map(|run| scope.spawn(start(*run)))
                .collect::<Vec<_>>()
                .into_iter()
                .flat_map(|thread| thread.join())
                .collect()
        });
        for (run, ending) in together.iter().zip(endings) {
            let name = fault(*run)
                .and_then(|fault| fault.to_possible_value())
                .map_or(String::new(), |value| value.get_name().into());
            writeln!(
                labels,
                "run-{run:03},{},{name},{}",
                ending.has_failed,
                ending.culprit.unwrap_or_default()
            )?;
        }
    }
    Ok(std::fs::write(flags.folder.join("labels.csv"), labels)?)
}
