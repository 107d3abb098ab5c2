//! Publishes events to a broker, each with its tags as the routing key, and counts the broker's
//! confirms. Many messages are under way at once, but they are sent and confirmed in order.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_lite::future::{self, Boxed, FutureExt};
use lapin::options::{BasicPublishOptions, ConfirmSelectOptions};
use lapin::{BasicProperties, Confirmation};

use super::address::Address;
use super::connection::BrokerConnection;
use crate::trace::time::Zone;
use crate::trace::{Event, Tag, key};
use crate::{Error, Result};

/// The most messages that may wait for their confirms, which bounds the memory that they hold.
const MAX_UNCONFIRMED: usize = 4096;

/// The most messages that go to the socket together. They are grouped since each flush wakes a thread.
const MAX_UNSENT: usize = 512;

/// How often a pause looks whether the broker is still there.
const CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// A message on its way. The first poll queues it for the socket, and it ends with its confirm.
type Publication = Boxed<lapin::Result<Confirmation>>;

/// A connection over which events are published in order.
pub struct Publisher {
    unsent: Vec<Publication>,
    unconfirmed: VecDeque<Publication>,
    confirmed: u64,
    zone: Zone,
    connection: BrokerConnection,
}

impl Publisher {
    /// Connects to a broker. The times in routing keys are written in `zone`.
    pub fn open(address: Address, zone: Zone) -> Result<Self> {
        let connection = BrokerConnection::open(address)?;
        let options = ConfirmSelectOptions::default();
        connection
            .block_on(connection.channel.confirm_select(options))
            .map_err(|cause| connection.lost(cause))?;
        Ok(Self {
            unsent: Vec::new(),
            unconfirmed: VecDeque::new(),
            confirmed: 0,
            zone,
            connection,
        })
    }

    /// How many events, from the first on with none missing, the broker has confirmed.
    pub fn confirmed(&self) -> u64 {
        self.confirmed
    }

    /// Sends an event, at the latest with the next pause. Its confirm comes later.
    pub fn send(&mut self, event: &Event) -> Result<()> {
        if self.unconfirmed.len() >= MAX_UNCONFIRMED {
            // Only half of the confirms are awaited, so that the broker still has messages to work on.
            self.await_confirms(MAX_UNCONFIRMED / 2)?;
        }
        self.unsent.push(self.publication_of(event));
        if self.unsent.len() >= MAX_UNSENT {
            self.flush();
        }
        Ok(())
    }

    fn publication_of(&self, event: &Event) -> Publication {
        let mut routing_key = key::routing_key(event, self.zone);
        routing_key.truncate(routing_key.floor_char_boundary(key::MAX_BYTES));
        let body = body_of(event, self.zone);
        let channel = self.connection.channel.clone();
        let exchange = self.connection.address.exchange.as_str().into();
        let publication = async move {
            let options = BasicPublishOptions::default();
            let properties = BasicProperties::default();
            let confirm = channel
                .basic_publish(exchange, routing_key.into(), options, &body, properties)
                .await?;
            confirm.await
        };
        publication.boxed()
    }

    /// Queues the unsent messages for the socket, without waiting for any of them.
    fn flush(&mut self) {
        for mut publication in self.unsent.drain(..) {
            if let Some(outcome) = future::block_on(future::poll_once(&mut publication)) {
                // A future that has ended may not be polled again, so its outcome takes its place.
                publication = future::ready(outcome).boxed();
            }
            self.unconfirmed.push_back(publication);
        }
    }

    /// Waits, and fails as soon as the broker is lost meanwhile.
    pub fn pause(&mut self, length: Duration) -> Result<()> {
        let start = Instant::now();
        self.flush();
        while let Some(left) = length.checked_sub(start.elapsed()) {
            if !self.connection.is_open() {
                // This counts the confirms that did come, and may fail with a better reason.
                self.finish()?;
                return Err(self.connection.lost("the connection was closed"));
            }
            std::thread::sleep(left.min(CHECK_INTERVAL));
        }
        Ok(())
    }

    /// Waits until everything is confirmed.
    pub fn finish(&mut self) -> Result<()> {
        self.flush();
        let remaining = 0;
        self.await_confirms(remaining)
    }

    /// Waits for the oldest confirms, until only `remaining` messages are unconfirmed.
    fn await_confirms(&mut self, remaining: usize) -> Result<()> {
        let count = self.unconfirmed.len().saturating_sub(remaining);
        for publication in self.unconfirmed.drain(..count) {
            let outcome = future::block_on(publication);
            let confirmation = outcome.map_err(|cause| self.connection.lost(cause))?;
            if confirmation.is_nack() {
                let broker = &self.connection.address;
                return Err(Error::request(format!("{broker} refused a message")));
            }
            self.confirmed += 1;
        }
        Ok(())
    }
}

/// The body of an event's message. A recorded message keeps its own body, even an empty one. The
/// body of any other event is its whole dotted line.
fn body_of(event: &Event, zone: Zone) -> Vec<u8> {
    let encoded = event.get(Tag::BODY_BASE64);
    if !encoded.is_empty() {
        let decoded = BASE64_STANDARD.decode(encoded);
        return decoded.unwrap_or_else(|_| encoded.into());
    }
    let body = event.get(Tag::BODY);
    let was_recorded = !body.is_empty() || !event.get(Tag::EXCHANGE).is_empty();
    if was_recorded {
        return body.into();
    }
    let mut line = String::new();
    key::write_line(event, zone, &mut line);
    line.into()
}
