//! Records what an exchange routes, through a queue of its own. A message is acknowledged only
//! once it is written.

use std::io::Write;
use std::time::Duration;

use futures_lite::{StreamExt, future};
use hashbrown::HashSet;
use lapin::options::{
    BasicAckOptions, BasicConsumeOptions, BasicQosOptions, QueueBindOptions, QueueDeclareOptions,
};
use lapin::types::{DeliveryTag, FieldTable};
use lapin::{Channel, Consumer};

use super::address::Address;
use super::connection::BrokerConnection;
use super::recording::line_of;
use crate::ingest::{Options, Request, Trace};
use crate::{Error, Result};

/// The most messages that are written at once.
const MAX_BATCH: u16 = 2048;

/// How many messages the broker may send ahead, so that a batch comes in while one is written.
const PREFETCH: u16 = 2 * MAX_BATCH;

/// How long one call waits for a message. Between calls, the caller can notice that it should stop.
const MESSAGE_TIMEOUT: Duration = Duration::from_millis(50);

/// The selector, and the binding key, that match every message.
const EVERYTHING: &str = "#";

/// A queue that is bound to an exchange, and goes away with its connection.
pub struct Recorder {
    consumer: Consumer,
    /// The options whose filter selects the messages to write; `None` if the filter keeps them all.
    selection: Option<Options>,
    connection: BrokerConnection,
}

/// The messages that came in one call.
#[derive(Default)]
struct Received {
    lines: Vec<Vec<u8>>,
    last_tag: Option<DeliveryTag>,
    /// The error that ended the subscription after these messages, if there was one.
    failure: Option<Error>,
}

impl Recorder {
    /// Binds a queue for the messages that the filter of `options` may select.
    pub fn open(address: Address, options: Options) -> Result<Self> {
        let connection = BrokerConnection::open(address)?;
        let address = &connection.address;
        let keys = binding_keys(&options);
        let consumer = connection
            .block_on(subscribe(&connection.channel, &address.exchange, keys))
            .map_err(|cause| address.failure("cannot listen to", cause))?;
        let selection = if keeps_everything(&options) {
            None
        } else {
            Some(options)
        };
        Ok(Self {
            consumer,
            selection,
            connection,
        })
    }

    /// Writes up to `most` of the messages that have come, then acknowledges them. Says how many it
    /// wrote.
    pub fn record(&mut self, most: usize, out: &mut dyn Write) -> Result<usize> {
        let received = self.receive(most.min(MAX_BATCH.into()));
        let lines = match &self.selection {
            Some(options) => select(received.lines, options)?,
            None => received.lines,
        };
        out.write_all(&lines.concat())?;
        out.flush()?;
        if let Some(failure) = received.failure {
            return Err(failure);
        }
        if let Some(tag) = received.last_tag {
            let with_all_before = BasicAckOptions { multiple: true };
            future::block_on(self.connection.channel.basic_ack(tag, with_all_before))
                .map_err(|cause| self.connection.lost(cause))?;
        }
        Ok(lines.len())
    }

    /// Waits a moment for one message, and then takes any others that have already arrived.
    fn receive(&mut self, most: usize) -> Received {
        let mut received = Received::default();
        let mut ready = self
            .connection
            .block_on_for(MESSAGE_TIMEOUT, self.consumer.next());
        while let Some(item) = ready {
            match item {
                Some(Ok(delivery)) => {
                    received.lines.push(line_of(&delivery));
                    received.last_tag = Some(delivery.delivery_tag);
                }
                Some(Err(cause)) => received.failure = Some(self.connection.lost(cause)),
                None => received.failure = Some(self.connection.lost("it ended the subscription")),
            }
            if received.failure.is_some() || received.lines.len() >= most {
                break;
            }
            ready = future::block_on(future::poll_once(self.consumer.next()));
        }
        received
    }
}

/// The keys by which the broker routes at least the messages that the selectors keep.
fn binding_keys(options: &Options) -> Vec<String> {
    let selectors = options.filter.keep.iter();
    let mut keys: Vec<String> = selectors
        .flat_map(|selector| selector.broker_keys())
        .collect();
    if keys.is_empty() {
        keys.push(EVERYTHING.into());
    }
    keys
}

fn keeps_everything(options: &Options) -> bool {
    let mut kept = options.filter.keep.iter();
    options.filter.drop.is_empty() && kept.all(|selector| selector.to_string() == EVERYTHING)
}

/// Declares a private queue, binds it to an exchange, and starts to consume from it.
async fn subscribe(
    channel: &Channel,
    exchange: &str,
    keys: Vec<String>,
) -> lapin::Result<Consumer> {
    let no_arguments = FieldTable::default;
    let private = QueueDeclareOptions {
        exclusive: true,
        auto_delete: true,
        ..QueueDeclareOptions::default()
    };
    // The broker makes up a name for a queue or a consumer that is given an empty one.
    let no_name = "";
    let queue = channel
        .queue_declare(no_name.into(), private, no_arguments())
        .await?;
    for key in keys {
        let queue = queue.name().clone();
        let options = QueueBindOptions::default();
        channel
            .queue_bind(queue, exchange.into(), key.into(), options, no_arguments())
            .await?;
    }
    channel
        .basic_qos(PREFETCH, BasicQosOptions::default())
        .await?;
    let options = BasicConsumeOptions::default();
    channel
        .basic_consume(
            queue.name().clone(),
            no_name.into(),
            options,
            no_arguments(),
        )
        .await
}

/// The lines that the selectors keep. They are read from a file as any recording is, so the answer
/// is the one that a query would give offline.
fn select(lines: Vec<Vec<u8>>, options: &Options) -> Result<Vec<Vec<u8>>> {
    if lines.is_empty() {
        return Ok(lines);
    }
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(&lines.concat())?;
    let trace = Trace::open(&[file.path().into()], options.clone())?;
    let no_tags = Request::default();
    let kept_numbers = trace.fold(
        &no_tags,
        |numbers: &mut Vec<u64>, event| numbers.push(event.file_line),
        |numbers, more| [numbers, more].concat(),
    )?;
    let kept_numbers: HashSet<u64> = kept_numbers.into_iter().collect();

    let mut kept = Vec::new();
    for (line_number, line) in (1..).zip(lines) {
        if kept_numbers.contains(&line_number) {
            kept.push(line);
        }
    }
    Ok(kept)
}
