//! `backtrail replay`: the events at their recorded pace, to standard output or a broker.

use std::io::{BufWriter, Write};

use anyhow::{Result, anyhow};
use clap::Args;

use super::{Outcome, Sink, Source, console};
use crate::ingest::{Request, Timeline};
use crate::output::Form;
use crate::output::events::write_key_line;
use crate::replay::{Address, Pace, Publisher, Speed};
use crate::trace::text::counted;
use crate::trace::{Event, time};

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
    source: Source,
}

impl Replay {
    pub(super) fn run(&self) -> Result<Outcome> {
        let address = self
            .amqp
            .as_ref()
            .map(|url| Address::parse(url, &self.exchange))
            .transpose()?;
        let (trace, zone) = (self.source.open()?, self.source.reading.zone);
        let timeline = trace.timeline(&Request::everything())?;
        let (events, mut pace) = (timeline.events(), Pace::new(self.speed, self.max_gap));
        if let Some(address) = address {
            let mut publisher = Publisher::open(address, zone)?;
            let sent = self.each(timeline, |event| {
                pace.wait_for(event.time)
                    .map_or(Ok(()), |wait| publisher.pause(wait))?;
                publisher.send(event)
            });
            let outcome = sent.and_then(|()| publisher.finish());
            let (confirmed, done) = (
                counted(publisher.confirmed(), "event"),
                self.skip + publisher.confirmed(),
            );
            outcome.map_err(|error| anyhow!("{error}\n{confirmed} confirmed of {}; go on with --skip {done} (a few later ones may have arrived, and would then come twice)", events.saturating_sub(self.skip)))?;
            console::note(format_args!("the broker confirmed {confirmed}"));
        } else {
            Sink {
                format: Some(Form::Keys),
                output: None,
            }
            .write(zone, |out, _| {
                let (mut out, mut line) = (BufWriter::with_capacity(1 << 16, out), String::new());
                self.each(timeline, |event| {
                    pace.wait_for(event.time).map_or(Ok(()), |wait| {
                        out.flush().map(|()| std::thread::sleep(wait))
                    })?;
                    line.clear();
                    write_key_line(event, zone, &mut line);
                    Ok(out.write_all(line.as_bytes())?)
                })?;
                Ok(out.flush()?)
            })?;
        }
        Ok(trace.found(events))
    }

    fn each(
        &self,
        mut timeline: Timeline,
        mut send: impl FnMut(&Event) -> crate::Result<()>,
    ) -> crate::Result<()> {
        let mut seen = 0;
        timeline.try_for_each(|batch| {
            batch?.try_each(|event| {
                seen += 1;
                if seen > self.skip {
                    send(event)
                } else {
                    Ok(())
                }
            })
        })
    }
}
