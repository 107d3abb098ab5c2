//! The address of a broker's exchange, with the credentials for it. No message from here shows a
//! user name or a password.

use std::env;
use std::fmt::{self, Display};

use lapin::uri::AMQPUri;

use crate::trace::key::MAX_BYTES;
use crate::{Error, Result};

/// The seconds between heartbeats, which reveal a broker that went away without a word.
const HEARTBEAT_SECONDS: u16 = 10;

/// An exchange of a broker.
pub struct Address {
    pub(super) uri: AMQPUri,
    /// The exchange's name. The empty one is the broker's default exchange.
    pub(super) exchange: String,
}

impl Address {
    /// Reads an `amqp://` or `amqps://` URL. `BACKTRAIL_AMQP_USER` and `BACKTRAIL_AMQP_PASSWORD`
    /// give the credentials that the URL leaves out.
    pub fn parse(url: &str, exchange: &str) -> Result<Self> {
        let credentials = credentials_in(url)?;
        let mut uri: AMQPUri = url.parse().map_err(|_| unreadable_url())?;

        let has_user = credentials.is_some();
        let has_password = credentials.is_some_and(|given| given.contains(':'));
        if !has_user && let Ok(user) = env::var("BACKTRAIL_AMQP_USER") {
            uri.authority.userinfo.username = user;
        }
        if !has_password && let Ok(password) = env::var("BACKTRAIL_AMQP_PASSWORD") {
            uri.authority.userinfo.password = password;
        }
        if uri.vhost.is_empty() {
            uri.vhost = "/".into();
        }
        if uri.query.heartbeat.is_none() {
            uri.query.heartbeat = Some(HEARTBEAT_SECONDS);
        }

        if exchange.len() > MAX_BYTES {
            let problem = format!("an exchange's name has at most {MAX_BYTES} bytes");
            return Err(Error::request(problem));
        }
        let exchange = exchange.into();
        Ok(Self { uri, exchange })
    }

    /// Turns what the client library reports into an error that names the broker. `verb` goes
    /// before the broker's name, as in "cannot use".
    pub(super) fn failure(&self, verb: &str, cause: impl Display) -> Error {
        let user = &self.uri.authority.userinfo;
        let mut cause = cause.to_string();
        // The broker quotes the user when it refuses access.
        for secret in [&user.password, &user.username] {
            cause = cause.replace(&format!("'{secret}'"), "'…'");
        }
        Error::request(format!("{verb} {self}: {cause}"))
    }
}

impl Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let authority = &self.uri.authority;
        write!(out, "the broker at {}:{}", authority.host, authority.port)
    }
}

/// The `USER:PASSWORD` of a URL, if it has one. Refuses a URL in which the host is unclear.
fn credentials_in(url: &str) -> Result<Option<&str>> {
    let (_scheme, rest) = url.split_once("://").ok_or_else(unreadable_url)?;
    let (credentials, host_and_path) = match rest.rsplit_once('@') {
        Some((credentials, after)) => (Some(credentials), after),
        None => (None, rest),
    };
    // With a `/`, `?` or `#` in it, part of a password would be taken for the host and be shown.
    let needs_encoding = credentials.is_some_and(|given| given.contains(['/', '?', '#']));
    let lacks_host = host_and_path.is_empty() || host_and_path.starts_with(['/', ':', '?']);
    if needs_encoding || lacks_host {
        return Err(unreadable_url());
    }
    Ok(credentials)
}

fn unreadable_url() -> Error {
    Error::request(
        "the broker's URL cannot be read; write amqp://USER:PASSWORD@HOST:PORT/VHOST, \
         with any of @ / : # ? in a password percent-encoded",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_with_an_unclear_host_is_refused() {
        assert_eq!(credentials_in("amqp://a:b@host/").unwrap(), Some("a:b"));
        assert_eq!(credentials_in("amqp://host").unwrap(), None);
        for url in ["host", "amqp://", "amqp://a:b@:5672", "amqp://a:b/c@host"] {
            assert!(credentials_in(url).is_err(), "{url}");
        }
    }

    #[test]
    fn a_failure_hides_the_credentials() {
        let address = Address::parse("amqp://ann:secret@host:5672", "logs").unwrap();
        let error = address.failure("cannot use", "refused for user 'ann'");
        let expected = "cannot use the broker at host:5672: refused for user '…'";
        assert_eq!(error.to_string(), expected);
    }
}
