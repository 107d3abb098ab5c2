//! `backtrail record`: a trace of what a broker routes.

use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use anyhow::{Result, anyhow};
use clap::Args;

use super::{Outcome, Sink, console};
use crate::ingest::Options;
use crate::output::Form;
use crate::query::{Filter, Selector};
use crate::replay::{Address, Recorder, open_recording};
use crate::trace::text::counted;
use crate::trace::time::{self, Zone};

/// Record what a RabbitMQ exchange routes, without taking a message from anyone
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail record --amqp amqp://localhost -k '#' --for 60s -o run.jsonl
  backtrail record --amqp amqp://localhost -k 'CLIENT.#' | backtrail check purchase.toml - --follow")]
pub struct Record {
    /// The broker; BACKTRAIL_AMQP_USER and BACKTRAIL_AMQP_PASSWORD may hold the credentials
    #[arg(long, value_name = "URL")]
    amqp: String,
    /// The exchange; a topic exchange is made if there is none
    #[arg(long, default_value = "topic_logs")]
    exchange: String,
    /// Record the messages that match; repeated, any of them [default: #]
    #[arg(
        short,
        long = "key",
        value_name = "BINDING",
        allow_hyphen_values = true
    )]
    keys: Vec<String>,
    /// Leave out the messages that match
    #[arg(short = 'x', long, value_name = "SELECTOR", allow_hyphen_values = true)]
    exclude: Vec<String>,
    /// The zone of times that name none
    #[arg(long, default_value = "UTC", allow_hyphen_values = true)]
    zone: Zone,
    /// Stop after this many messages
    #[arg(long, value_name = "N")]
    count: Option<usize>,
    /// Stop after this time
    #[arg(long = "for", value_name = "DURATION", value_parser = time::parse_duration)]
    length: Option<i64>,
    /// Append to this recording, as JSON lines
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

impl Record {
    pub(super) fn run(&self) -> Result<Outcome> {
        let selectors = |texts: &[String]| {
            texts
                .iter()
                .map(|text| Selector::parse_closed(text, self.zone))
                .collect::<crate::Result<_>>()
        };
        let filter = Filter {
            keep: selectors(&self.keys)?,
            drop: selectors(&self.exclude)?,
            ..Filter::default()
        };
        let address = Address::parse(&self.amqp, &self.exchange)?;
        let place = format!("`{}` of {address}", self.exchange);
        let mut recorder = Recorder::open(
            address,
            Options {
                filter,
                zone: self.zone,
                ..Options::default()
            },
        )?;
        let file = self
            .output
            .as_deref()
            .filter(|path| *path != "-")
            .map(open_recording)
            .transpose()?;
        ctrlc::set_handler(|| IS_INTERRUPTED.store(true, Ordering::Relaxed))?;
        console::note(format_args!("recording {place}"));
        match file {
            Some(mut file) => self.record(&mut recorder, &mut file),
            None => Sink {
                format: Some(Form::Jsonl),
                output: None,
            }
            .write(self.zone, |out, _| self.record(&mut recorder, out)),
        }
    }

    fn record(&self, recorder: &mut Recorder, out: &mut dyn Write) -> Result<Outcome> {
        let (start, most, mut written) = (Instant::now(), self.count.unwrap_or(usize::MAX), 0);
        let has_time = || {
            self.length
                .is_none_or(|length| start.elapsed().as_nanos() < length as u128)
        };
        while written < most && has_time() && !IS_INTERRUPTED.load(Ordering::Relaxed) {
            written += recorder.record(most - written, out).map_err(|error| match error {
                crate::Error::Request(_) => {
                    anyhow!("{error}\nthe recording ends here, and what was published since is not in it")
                }
                other => other.into(),
            })?;
        }
        console::note(format_args!("recorded {}", counted(written, "message")));
        Ok(Outcome::Success)
    }
}
