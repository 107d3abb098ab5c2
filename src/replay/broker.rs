//! The way to a broker's exchange. No message from here shows a user name or a password.

use std::fmt::{self, Display};
use std::time::Duration;

use lapin::options::ExchangeDeclareOptions;
use lapin::types::FieldTable;
use lapin::uri::AMQPUri;
use lapin::{Channel, Connection, ConnectionProperties, ExchangeKind};
use tokio::runtime::{Builder, Runtime};

use crate::trace::key::MAX_BYTES;
use crate::{Error, Result};

/// How long a broker may take to let us in.
const PATIENCE: Duration = Duration::from_secs(15);
/// The seconds between heartbeats, which reveal a broker that went away without a word.
const HEARTBEAT: u16 = 10;

/// An exchange of a broker.
pub struct Address {
    uri: AMQPUri,
    pub(super) exchange: String,
}

impl Address {
    /// Reads an `amqp://` or `amqps://` URL. `BACKTRAIL_AMQP_USER` and `BACKTRAIL_AMQP_PASSWORD` give
    /// the credentials that it leaves out.
    pub fn parse(url: &str, exchange: &str) -> Result<Self> {
        let unreadable = || {
            Error::request(
                "the broker's URL cannot be read; write amqp://USER:PASSWORD@HOST:PORT/VHOST, with any of @ / : # ? in a password percent-encoded",
            )
        };
        let rest = url.split_once("://").ok_or_else(unreadable)?.1;
        let (credentials, place) = rest
            .rsplit_once('@')
            .map_or((None, rest), |(credentials, place)| {
                (Some(credentials), place)
            });
        // With such a character, part of the password would be taken for the host, and then be shown.
        if credentials.is_some_and(|credentials| credentials.contains(['/', '?', '#']))
            || place.is_empty()
            || place.starts_with(['/', ':', '?'])
        {
            return Err(unreadable());
        }
        let mut uri: AMQPUri = url.parse().map_err(|_| unreadable())?;
        let user = &mut uri.authority.userinfo;
        let variable = |name: &str, is_given: bool| std::env::var(name).ok().filter(|_| !is_given);
        user.username =
            variable("BACKTRAIL_AMQP_USER", credentials.is_some()).unwrap_or(user.username.clone());
        user.password = variable(
            "BACKTRAIL_AMQP_PASSWORD",
            credentials.is_some_and(|given| given.contains(':')),
        )
        .unwrap_or(user.password.clone());
        if uri.vhost.is_empty() {
            uri.vhost = "/".into();
        }
        uri.query.heartbeat.get_or_insert(HEARTBEAT);
        if exchange.len() > MAX_BYTES {
            return Err(Error::request(format_args!(
                "an exchange's name has at most {MAX_BYTES} bytes"
            )));
        }
        Ok(Self {
            uri,
            exchange: exchange.into(),
        })
    }

    /// Turns what the client library reports into an error that names the broker.
    pub(super) fn failure(&self, what: &str, cause: impl Display) -> Error {
        let (user, cause) = (&self.uri.authority.userinfo, cause.to_string());
        let hidden = [&user.password, &user.username]
            .iter()
            .fold(cause, |text, secret| {
                text.replace(&format!("'{secret}'"), "'…'")
            });
        Error::request(format_args!("{what} {self}: {hidden}"))
    }

    async fn connect(&self) -> lapin::Result<(Connection, Channel)> {
        let properties = ConnectionProperties::default().with_connection_name("backtrail".into());
        let connection = Connection::connect_uri(self.uri.clone(), properties).await?;
        let declare = async |passive| {
            let (channel, options) = (
                connection.create_channel().await?,
                ExchangeDeclareOptions {
                    passive,
                    ..Default::default()
                },
            );
            if !self.exchange.is_empty() {
                channel
                    .exchange_declare(
                        self.exchange.as_str().into(),
                        ExchangeKind::Topic,
                        options,
                        FieldTable::default(),
                    )
                    .await?;
            }
            lapin::Result::Ok(channel)
        };
        // An exchange that exists is used as it is. Asking for one that does not closes the channel.
        let channel = match declare(true).await {
            Ok(channel) => channel,
            Err(_) => declare(false).await?,
        };
        Ok((connection, channel))
    }
}

impl Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "the broker at {}:{}",
            self.uri.authority.host, self.uri.authority.port
        )
    }
}

/// An open channel to an exchange.
pub(super) struct Link {
    pub address: Address,
    pub channel: Channel,
    connection: Connection,
    pub runtime: Runtime,
}

impl Link {
    pub fn open(address: Address) -> Result<Self> {
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()?;
        let (connection, channel) = runtime
            .block_on(async { tokio::time::timeout(PATIENCE, address.connect()).await })
            .map_err(|_| address.failure("cannot use", "it does not answer"))?
            .map_err(|cause| address.failure("cannot use", cause))?;
        Ok(Self {
            address,
            channel,
            connection,
            runtime,
        })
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

impl Drop for Link {
    fn drop(&mut self) {
        // All that matters has been confirmed by now; this only spares the broker's log a warning.
        self.runtime.block_on(async {
            _ = tokio::time::timeout(
                Duration::from_secs(1),
                self.connection.close(200, "done".into()),
            )
            .await
        });
    }
}
