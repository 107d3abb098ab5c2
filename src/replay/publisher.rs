//! Publishes events as the agents of the tagging method do, and counts the broker's confirms.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_lite::future::{self, Boxed, FutureExt};
use lapin::options::{BasicPublishOptions, ConfirmSelectOptions};
use lapin::{BasicProperties, Confirmation};

use super::broker::{Address, Link};
use crate::trace::time::Zone;
use crate::trace::{Event, Tag, key};
use crate::{Error, Result};

/// The most messages that may wait for their confirms.
const WINDOW: usize = 4096;
/// How many messages that are due go to the socket together. Each such turn wakes another thread.
const BURST: usize = 512;

/// A connection over which events are published in order.
pub struct Publisher {
    unsent: Vec<Boxed<lapin::Result<Confirmation>>>,
    unconfirmed: VecDeque<Boxed<lapin::Result<Confirmation>>>,
    confirmed: u64,
    zone: Zone,
    link: Link,
}

/// A recorded message keeps its body. Any other event's is its whole dotted line.
fn body(event: &Event, zone: Zone) -> Vec<u8> {
    let mut line = String::new();
    match (event.get(Tag::BODY_BASE64), event.get(Tag::BODY)) {
        ("", "") if event.get(Tag::EXCHANGE).is_empty() => key::write_line(event, zone, &mut line),
        ("", text) => line.push_str(text),
        (encoded, _) => {
            return BASE64_STANDARD
                .decode(encoded)
                .unwrap_or_else(|_| encoded.into());
        }
    }
    line.into()
}

impl Publisher {
    /// Connects. `zone` is that of the time words of keys.
    pub fn open(address: Address, zone: Zone) -> Result<Self> {
        let link = Link::open(address)?;
        link.runtime
            .block_on(link.channel.confirm_select(ConfirmSelectOptions::default()))
            .map_err(|cause| link.lost(cause))?;
        Ok(Self {
            unsent: Vec::new(),
            unconfirmed: VecDeque::new(),
            confirmed: 0,
            zone,
            link,
        })
    }

    /// How many events, from the first on with none missing, the broker has confirmed.
    pub fn confirmed(&self) -> u64 {
        self.confirmed
    }

    /// Sends an event, at the latest with the next pause. Its confirm comes later.
    pub fn send(&mut self, event: &Event) -> Result<()> {
        if self.unconfirmed.len() >= WINDOW {
            self.settle(WINDOW / 2)?;
        }
        let (mut key, body) = (key::routing_key(event, self.zone), body(event, self.zone));
        key.truncate(key.floor_char_boundary(key::MAX_BYTES));
        let (channel, exchange) = (
            self.link.channel.clone(),
            self.link.address.exchange.as_str().into(),
        );
        let sending = async move {
            channel
                .basic_publish(
                    exchange,
                    key.into(),
                    BasicPublishOptions::default(),
                    &body,
                    BasicProperties::default(),
                )
                .await?
                .await
        };
        self.unsent.push(sending.boxed());
        if self.unsent.len() >= BURST {
            self.flush();
        }
        Ok(())
    }

    /// A message is queued for the socket when its future is first polled, so many can be under way.
    fn flush(&mut self) {
        for mut sending in self.unsent.drain(..) {
            let outcome = future::block_on(future::poll_once(&mut sending));
            self.unconfirmed
                .push_back(outcome.map_or(sending, |outcome| future::ready(outcome).boxed()));
        }
    }

    /// Waits, and fails as soon as the broker is lost meanwhile.
    pub fn pause(&mut self, length: Duration) -> Result<()> {
        let start = Instant::now();
        self.flush();
        while let Some(left) = length.checked_sub(start.elapsed()) {
            if !self.link.is_open() {
                return self
                    .finish()
                    .and(Err(self.link.lost("the connection was closed")));
            }
            std::thread::sleep(left.min(Duration::from_millis(100)));
        }
        Ok(())
    }

    /// Waits until everything is confirmed.
    pub fn finish(&mut self) -> Result<()> {
        self.flush();
        self.settle(0)
    }

    fn settle(&mut self, leaving: usize) -> Result<()> {
        for sending in self
            .unconfirmed
            .drain(..self.unconfirmed.len().saturating_sub(leaving))
        {
            if future::block_on(sending)
                .map_err(|cause| self.link.lost(cause))?
                .is_nack()
            {
                return Err(Error::request(format_args!(
                    "{} refused a message",
                    self.link.address
                )));
            }
            self.confirmed += 1;
        }
        Ok(())
    }
}
