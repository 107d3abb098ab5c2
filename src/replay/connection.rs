//! An open connection to a broker, with a channel to one exchange. The client library is
//! asynchronous, so each connection has a small runtime of its own.

use std::fmt::Display;
use std::time::Duration;

use lapin::options::ExchangeDeclareOptions;
use lapin::types::FieldTable;
use lapin::{Channel, Connection, ConnectionProperties, ExchangeKind};
use tokio::runtime::{Builder, Runtime};

use super::address::Address;
use crate::{Error, Result};

/// How long a broker may take to accept a connection.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// How long a broker may take to confirm that a connection is closed. Nothing depends on its answer.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

/// AMQP's reply code for a connection that is closed on purpose.
const REPLY_SUCCESS: u16 = 200;

pub(super) struct BrokerConnection {
    pub address: Address,
    pub channel: Channel,
    connection: Connection,
    /// This is last so that it is dropped last.
    runtime: Runtime,
}

impl BrokerConnection {
    /// Connects, and declares the exchange if it does not exist.
    pub fn open(address: Address) -> Result<Self> {
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()?;
        let (connection, channel) = match wait(&runtime, CONNECT_TIMEOUT, connect(&address)) {
            Some(Ok(opened)) => opened,
            Some(Err(cause)) => return Err(address.failure("cannot use", cause)),
            None => return Err(address.failure("cannot use", "it does not answer")),
        };
        Ok(Self {
            address,
            channel,
            connection,
            runtime,
        })
    }

    /// Waits for an operation of the client library.
    pub fn block_on<F: Future>(&self, operation: F) -> F::Output {
        self.runtime.block_on(operation)
    }

    /// Waits for an operation, and gives `None` if it takes longer than `limit`.
    pub fn block_on_for<F: Future>(&self, limit: Duration, operation: F) -> Option<F::Output> {
        wait(&self.runtime, limit, operation)
    }

    /// The error for a connection that broke.
    pub fn lost(&self, cause: impl Display) -> Error {
        self.address.failure("lost", cause)
    }

    /// Whether the connection and the channel still stand.
    pub fn is_open(&self) -> bool {
        self.connection.status().connected() && self.channel.status().connected()
    }
}

impl Drop for BrokerConnection {
    fn drop(&mut self) {
        // No message depends on a clean close. It only keeps a warning out of the broker's log.
        let closing = self.connection.close(REPLY_SUCCESS, "done".into());
        _ = self.block_on_for(CLOSE_TIMEOUT, closing);
    }
}

fn wait<F: Future>(runtime: &Runtime, limit: Duration, operation: F) -> Option<F::Output> {
    // A timer can only be made inside its runtime, hence the `async` block.
    runtime.block_on(async { tokio::time::timeout(limit, operation).await.ok() })
}

async fn connect(address: &Address) -> lapin::Result<(Connection, Channel)> {
    let properties = ConnectionProperties::default().with_connection_name("backtrail".into());
    let connection = Connection::connect_uri(address.uri.clone(), properties).await?;

    // An existing exchange is used as it is. Asking for a missing exchange makes the broker close
    // the channel, so the exchange is then created through a second channel.
    let only_if_it_exists = ExchangeDeclareOptions {
        passive: true,
        ..ExchangeDeclareOptions::default()
    };
    let or_create_it = ExchangeDeclareOptions::default();
    let channel = match open_channel(&connection, &address.exchange, only_if_it_exists).await {
        Ok(channel) => channel,
        Err(_) => open_channel(&connection, &address.exchange, or_create_it).await?,
    };
    Ok((connection, channel))
}

async fn open_channel(
    connection: &Connection,
    exchange: &str,
    options: ExchangeDeclareOptions,
) -> lapin::Result<Channel> {
    let channel = connection.create_channel().await?;
    // The default exchange always exists, and may not be declared.
    if !exchange.is_empty() {
        let arguments = FieldTable::default();
        channel
            .exchange_declare(exchange.into(), ExchangeKind::Topic, options, arguments)
            .await?;
    }
    Ok(channel)
}
