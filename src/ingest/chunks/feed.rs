//! Deals out the bytes of one text to the threads, in order. With its bytes a thread gets a place in
//! a chain of channels, along which each chunk sends its [`Handover`] to the next.

use std::io::{self, Read};
use std::sync::{Mutex, MutexGuard};

use crossbeam_channel::{Receiver, Sender, bounded};

use super::chunk::Handover;
use crate::ingest::containers::{Filled, OpenInput, Region, fill};
use crate::ingest::request::Plan;
use crate::trace::time::Clock;

/// The part of a text that no thread has taken yet.
pub(super) struct Feed {
    state: Mutex<State>,
    /// Whether the text is known to break off before its true end.
    is_cut: bool,
}

struct State {
    /// `None` once all bytes have been taken, or reading has failed.
    unread: Option<Unread>,
    /// How many more bytes may be read. Only a sample has a limit.
    allowance: u64,
    /// Where the handover of the latest chunk arrives.
    latest_handover: Receiver<Handover>,
}

enum Unread {
    /// Bytes that are stored as they are, so that any part can be read alone.
    Stored {
        region: Region,
        position: u64,
    },
    Stream(Box<dyn Read + Send>),
}

/// How many bytes a thread got, and its place in the chain of handovers.
pub(super) struct Turn {
    pub filled: Filled,
    pub from_previous: Receiver<Handover>,
    pub to_next: Sender<Handover>,
}

impl Feed {
    /// A feed of an input from an offset in its text. `first` is what its first chunk is handed.
    pub fn new(
        plan: &Plan,
        index: usize,
        mut open_input: OpenInput,
        offset: usize,
        first: Handover,
    ) -> Self {
        let unread = match open_input.stored.take() {
            Some(region) if !open_input.is_whole => Unread::Stored {
                region,
                position: offset as u64,
            },
            _ => Unread::Stream(open_input.take_from(offset)),
        };
        let state = State {
            unread: Some(unread),
            allowance: plan.sample_bytes.unwrap_or(u64::MAX),
            latest_handover: channel_holding(first),
        };
        Self {
            state: Mutex::new(state),
            is_cut: open_input.is_cut || plan.trace.inputs[index].is_cut,
        }
    }

    /// Fills a buffer with the next bytes; `None` once there are no more.
    pub fn take_turn(&self, plan: &Plan, buffer: &mut [u8]) -> io::Result<Option<Turn>> {
        let mut state = self.state();
        let Some(unread) = state.unread.take() else {
            return Ok(None);
        };
        if state.allowance == 0 {
            return Ok(None);
        }
        state.allowance = state.allowance.saturating_sub(buffer.len() as u64);
        let (to_next, latest_handover) = bounded(1);
        let from_previous = std::mem::replace(&mut state.latest_handover, latest_handover);

        let mut filled = match unread {
            Unread::Stream(mut reader) => {
                let filled = fill(&mut reader, buffer, plan.trace.options.live)?;
                if !filled.is_last {
                    state.unread = Some(Unread::Stream(reader));
                }
                filled
            }
            Unread::Stored { region, position } => {
                let filled = state.reserve(&region, position, buffer.len());
                // Stored bytes are read once the lock is free, so that the threads read side by side.
                drop(state);
                read_stored(&region, position, &mut buffer[..filled.count])?;
                plan.trace.progress.advance(filled.count);
                filled
            }
        };
        if filled.is_last && self.is_cut {
            filled.is_cut = true;
        }
        Ok(Some(Turn {
            filled,
            from_previous,
            to_next,
        }))
    }

    /// The clock after the chunks so far, for a text that one thread reads in order.
    pub fn latest_clock(&self) -> Option<Clock> {
        let mut state = self.state();
        let handover = state.latest_handover.try_recv().ok()?;
        let clock = handover.parser.as_ref().map(|parser| parser.clock.clone());
        // A channel cannot be peeked into, so the handover is put back for the next chunk.
        state.latest_handover = channel_holding(handover);
        clock
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }
}

impl State {
    /// Sets aside the next bytes of a region for one thread, without reading them.
    fn reserve(&mut self, region: &Region, position: u64, max_bytes: usize) -> Filled {
        let count = (region.length - position).min(max_bytes as u64);
        let end = position + count;
        let is_last = end == region.length;
        if !is_last {
            self.unread = Some(Unread::Stored {
                region: region.clone(),
                position: end,
            });
        }
        Filled {
            count: count as usize,
            is_last,
            is_cut: false,
        }
    }
}

fn channel_holding(handover: Handover) -> Receiver<Handover> {
    let (sender, receiver) = bounded(1);
    // The receiver is right here, so this cannot fail.
    _ = sender.send(handover);
    receiver
}

fn read_stored(region: &Region, position: u64, buffer: &mut [u8]) -> io::Result<()> {
    match region.read_exact_at(buffer, position) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(io::Error::other(
            "the file shrank while it was read; copy it first",
        )),
        outcome => outcome,
    }
}
