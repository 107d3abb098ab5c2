//! `backtrail record`: a trace of what a broker routes.

use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use anyhow::{Result, bail};
use clap::Args;

use super::{Outcome, OutputFlags, console};
use crate::Error;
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

/// Set by Ctrl-C, so that the recording ends after a whole message.
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

impl Record {
    pub(super) fn run(&self) -> Result<Outcome> {
        let options = self.options()?;
        let address = Address::parse(&self.amqp, &self.exchange)?;
        let announcement = format!("recording `{}` of {address}", self.exchange);
        let mut recorder = Recorder::open(address, options)?;
        let output = OutputFlags {
            format: Some(Form::Jsonl),
            output: self.output.clone(),
        };
        // A recording is appended to as it goes, while `write` would replace its file at the end.
        let file = match output.path() {
            Some(path) => Some(open_recording(path)?),
            None => None,
        };

        ctrlc::set_handler(|| IS_INTERRUPTED.store(true, Ordering::Relaxed))?;
        console::note(announcement);
        match file {
            Some(mut file) => self.record(&mut recorder, &mut file),
            None => output.write(self.zone, |out, _appearance| {
                self.record(&mut recorder, out)
            }),
        }
    }

    fn options(&self) -> Result<Options> {
        let filter = Filter {
            keep: self.selectors(&self.keys)?,
            drop: self.selectors(&self.exclude)?,
            ..Filter::default()
        };
        Ok(Options {
            filter,
            zone: self.zone,
            ..Options::default()
        })
    }

    fn selectors(&self, texts: &[String]) -> crate::Result<Vec<Selector>> {
        texts
            .iter()
            .map(|text| Selector::parse_closed(text, self.zone))
            .collect()
    }

    /// Records until `--count`, `--for` or Ctrl-C says to stop.
    fn record(&self, recorder: &mut Recorder, out: &mut dyn Write) -> Result<Outcome> {
        let start = Instant::now();
        let wanted = self.count.unwrap_or(usize::MAX);
        let mut written = 0;
        let must_stop = || self.is_time_up(start) || IS_INTERRUPTED.load(Ordering::Relaxed);
        while written < wanted && !must_stop() {
            match recorder.record(wanted - written, out) {
                Ok(count) => written += count,
                Err(error) if matches!(error, Error::Request(_)) => bail!(
                    "{error}\nthe recording ends here, and what was published since is not in it"
                ),
                Err(error) => return Err(error.into()),
            }
        }
        console::note(format_args!("recorded {}", counted(written, "message")));
        Ok(Outcome::Success)
    }

    fn is_time_up(&self, start: Instant) -> bool {
        self.length
            .is_some_and(|length| start.elapsed().as_nanos() >= length as u128)
    }
}
