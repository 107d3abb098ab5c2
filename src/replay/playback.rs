//! Plays a timeline at its pace, to a broker or as lines of text.

use std::io::{BufWriter, Write};
use std::time::Duration;

use super::pace::Pace;
use super::publisher::Publisher;
use crate::Result;
use crate::ingest::Timeline;
use crate::size::KIB;
use crate::trace::Event;

/// How many bytes of lines are gathered between waits: as much as a pipe holds.
const BUFFER_BYTES: usize = 64 * KIB;

/// A timeline that is ready to be played.
pub struct Playback {
    /// The events.
    pub timeline: Timeline,
    /// When each event is due.
    pub pace: Pace,
    /// How many of the first events are left out.
    pub skip: u64,
}

impl Playback {
    /// Publishes the events, and waits until the broker has confirmed them all.
    pub fn publish(self, publisher: &mut Publisher) -> Result<()> {
        self.play(|event, wait| {
            if let Some(wait) = wait {
                publisher.pause(wait)?;
            }
            publisher.send(event)
        })?;
        publisher.finish()
    }

    /// Writes a line for each event. `format_line` is given an empty text and fills it with the line.
    pub fn write_lines(
        self,
        out: &mut dyn Write,
        format_line: impl Fn(&Event, &mut String),
    ) -> Result<()> {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
        let mut line = String::new();
        self.play(|event, wait| {
            if let Some(wait) = wait {
                out.flush()?;
                std::thread::sleep(wait);
            }
            line.clear();
            format_line(event, &mut line);
            Ok(out.write_all(line.as_bytes())?)
        })?;
        Ok(out.flush()?)
    }

    /// Calls `send` with each event, and with how long it must wait first if the event is not yet due.
    fn play(mut self, mut send: impl FnMut(&Event, Option<Duration>) -> Result<()>) -> Result<()> {
        let mut skipped = 0;
        for batch in self.timeline {
            batch?.try_each(|event| {
                if skipped < self.skip {
                    skipped += 1;
                    return Ok(());
                }
                send(event, self.pace.wait_for(event.time))
            })?;
        }
        Ok(())
    }
}
