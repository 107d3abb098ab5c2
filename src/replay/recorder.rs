//! Records what an exchange routes, as JSON lines, through a queue of its own.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_lite::{StreamExt, future};
use lapin::Consumer;
use lapin::message::Delivery;
use lapin::options::{
    BasicAckOptions, BasicConsumeOptions, BasicQosOptions, QueueBindOptions, QueueDeclareOptions,
};
use lapin::types::FieldTable;
use serde::Serialize;

use super::broker::{Address, Link};
use crate::ingest::{Options, Request, Trace};
use crate::trace::time;
use crate::{Error, Result};

/// The most messages that are written at once. The broker sends twice as many ahead.
const BATCH: u16 = 2048;
/// How long one call waits for a message.
const WAIT: Duration = Duration::from_millis(50);
/// How each line of a recording starts.
const MARK: &[u8] = b"{\"received\":";

#[derive(Serialize)]
struct Line<'a> {
    received: String,
    exchange: &'a str,
    routing_key: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body_base64: Option<String>,
}

fn line(delivery: &Delivery) -> Vec<u8> {
    let (body, received) = (
        str::from_utf8(&delivery.data).ok(),
        time::rfc3339(time::now()),
    );
    let body_base64 = body
        .is_none()
        .then(|| BASE64_STANDARD.encode(&delivery.data));
    let line = Line {
        received,
        exchange: delivery.exchange.as_str(),
        routing_key: delivery.routing_key.as_str(),
        body,
        body_base64,
    };
    let mut bytes = serde_json::to_vec(&line).unwrap_or_default();
    bytes.push(b'\n');
    bytes
}

/// Opens a file to append to, which must be new, empty or a recording.
pub fn open_recording(path: &Path) -> Result<File> {
    let open = || -> std::io::Result<Option<File>> {
        let (mut file, mut start, mut last) = (
            File::options()
                .read(true)
                .append(true)
                .create(true)
                .open(path)?,
            Vec::new(),
            *b"\n",
        );
        if file.metadata()?.len() > 0 {
            Read::take(&file, MARK.len() as u64).read_to_end(&mut start)?;
            file.seek(SeekFrom::End(-1))
                .and_then(|_| file.read_exact(&mut last))?;
        }
        if !MARK.starts_with(&start) {
            return Ok(None);
        }
        // A kill may have cut the last line short.
        file.write_all(if last == *b"\n" { b"" } else { b"\n" })
            .map(|()| Some(file))
    };
    open().map_err(Error::io(path))?.ok_or_else(|| {
        Error::in_file(
            path.display(),
            "the file exists and is no recording; name another",
        )
    })
}

/// A queue that is bound to an exchange, and goes away with its connection.
pub struct Recorder {
    consumer: Consumer,
    /// How the recording would be read offline, if that can drop a message.
    selection: Option<Options>,
    link: Link,
}

impl Recorder {
    /// Binds a queue for the messages that the filter of `options` may select.
    pub fn open(address: Address, options: Options) -> Result<Self> {
        let link = Link::open(address)?;
        let mut keys: Vec<String> = options
            .filter
            .keep
            .iter()
            .flat_map(|selector| selector.broker_keys())
            .collect();
        keys.extend(keys.is_empty().then(|| "#".into()));
        let subscribe = async {
            let (channel, none) = (&link.channel, FieldTable::default);
            let own = QueueDeclareOptions {
                exclusive: true,
                auto_delete: true,
                ..Default::default()
            };
            let queue = channel
                .queue_declare("".into(), own, none())
                .await?
                .name()
                .clone();
            for key in keys {
                channel
                    .queue_bind(
                        queue.clone(),
                        link.address.exchange.as_str().into(),
                        key.into(),
                        QueueBindOptions::default(),
                        none(),
                    )
                    .await?;
            }
            channel
                .basic_qos(2 * BATCH, BasicQosOptions::default())
                .await?;
            channel
                .basic_consume(queue, "".into(), BasicConsumeOptions::default(), none())
                .await
        };
        let consumer = link
            .runtime
            .block_on(subscribe)
            .map_err(|cause| link.address.failure("cannot listen to", cause))?;
        let filter = &options.filter;
        let takes_all = filter.drop.is_empty()
            && filter
                .keep
                .iter()
                .all(|selector| selector.to_string() == "#");
        Ok(Self {
            consumer,
            selection: (!takes_all).then_some(options),
            link,
        })
    }

    /// Writes up to `most` of the messages that have come, then acknowledges them. Says how many it wrote.
    pub fn record(&mut self, most: usize, out: &mut dyn Write) -> Result<usize> {
        let (link, consumer) = (&self.link, &mut self.consumer);
        let mut next = link
            .runtime
            .block_on(async { tokio::time::timeout(WAIT, consumer.next()).await.ok() });
        let (mut lines, mut last, mut broken) = (Vec::new(), None, None);
        while let Some(arrival) = next.take() {
            match arrival {
                Some(Ok(delivery)) => {
                    lines.push(line(&delivery));
                    last = Some(delivery.delivery_tag);
                    next = (lines.len() < most.min(BATCH.into()))
                        .then(|| future::block_on(future::poll_once(consumer.next())))
                        .flatten();
                }
                Some(Err(cause)) => broken = Some(link.lost(cause)),
                None => broken = Some(link.lost("it ended the subscription")),
            }
        }
        let lines = self.select(lines)?;
        out.write_all(&lines.concat()).and_then(|()| out.flush())?;
        broken.map_or(Ok(()), Err)?;
        if let Some(last) = last {
            future::block_on(
                self.link
                    .channel
                    .basic_ack(last, BasicAckOptions { multiple: true }),
            )
            .map_err(|cause| self.link.lost(cause))?;
        }
        Ok(lines.len())
    }

    /// The lines that the selectors keep. They are read as any recording is, so the answer is the offline one.
    fn select(&self, lines: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>> {
        let Some(options) = self.selection.as_ref().filter(|_| !lines.is_empty()) else {
            return Ok(lines);
        };
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(&lines.concat())?;
        let kept = Trace::open(&[file.path().into()], options.clone())?.fold(
            &Request::tags([]),
            |kept: &mut Vec<u64>, event| kept.push(event.file_line),
            |kept, more| [kept, more].concat(),
        )?;
        let kept: hashbrown::HashSet<u64> = kept.into_iter().collect();
        Ok(lines
            .into_iter()
            .zip(1..)
            .filter(|(_, number)| kept.contains(number))
            .map(|(line, _)| line)
            .collect())
    }
}
