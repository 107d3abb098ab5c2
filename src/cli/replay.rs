//! `backtrail replay`: the events at their recorded pace, to standard output or a broker.

use anyhow::{Result, bail};
use clap::Args;

use super::{Outcome, OutputFlags, TraceFlags, console};
use crate::ingest::Request;
use crate::output::Form;
use crate::output::events::write_key_line;
use crate::replay::{Address, Pace, Playback, Publisher, Speed};
use crate::trace::text::counted;
use crate::trace::time;

/// Send a trace's events at their recorded pace, to standard output or a RabbitMQ exchange
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail replay logs/ --speed 10 --max-gap 1s
  backtrail replay logs/ --speed max --amqp amqp://localhost --exchange topic_logs")]
pub struct Replay {
    /// How many times faster than recorded; max does not wait
    #[arg(long, value_name = "FACTOR|max", default_value = "1")]
    speed: Speed,
    /// The longest wait between two events
    #[arg(long, value_name = "DURATION", value_parser = time::parse_duration)]
    max_gap: Option<i64>,
    /// Publish to this broker; BACKTRAIL_AMQP_USER and BACKTRAIL_AMQP_PASSWORD may hold the credentials
    #[arg(long, value_name = "URL")]
    amqp: Option<String>,
    /// The exchange; a topic exchange is made if there is none
    #[arg(long, default_value = "topic_logs", requires = "amqp")]
    exchange: String,
    /// Leave out the first N events, to go on after a replay that broke off
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip: u64,
    #[command(flatten)]
    traces: TraceFlags,
}

impl Replay {
    pub(super) fn run(&self) -> Result<Outcome> {
        let address = match &self.amqp {
            Some(url) => Some(Address::parse(url, &self.exchange)?),
            None => None,
        };
        let trace = self.traces.open()?;
        let timeline = trace.timeline(&Request::everything())?;
        let events = timeline.events_left();
        let playback = Playback {
            timeline,
            pace: Pace::new(self.speed, self.max_gap),
            skip: self.skip,
        };
        match address {
            Some(address) => self.publish(playback, address)?,
            None => self.print(playback)?,
        }
        Ok(trace.found(events))
    }

    fn publish(&self, playback: Playback, address: Address) -> Result<()> {
        let to_send = playback.timeline.events_left().saturating_sub(self.skip);
        let mut publisher = Publisher::open(address, self.traces.reading.zone)?;
        let outcome = playback.publish(&mut publisher);

        let confirmed = counted(publisher.confirmed(), "event");
        if let Err(error) = outcome {
            let next_skip = self.skip + publisher.confirmed();
            bail!(
                "{error}\n{confirmed} confirmed of {to_send}; go on with --skip {next_skip} \
                 (a few later ones may have arrived, and would then come twice)"
            );
        }
        console::note(format_args!("the broker confirmed {confirmed}"));
        Ok(())
    }

    fn print(&self, playback: Playback) -> Result<()> {
        let zone = self.traces.reading.zone;
        let standard_output = OutputFlags {
            format: Some(Form::Keys),
            output: None,
        };
        standard_output.write(zone, |out, _appearance| {
            playback.write_lines(out, |event, line| write_key_line(event, zone, line))?;
            Ok(())
        })
    }
}
