//! The counters behind the progress bar. The reader's threads add to them, and another thread
//! shows them.

use std::sync::atomic::{AtomicU64, Ordering};

/// How far the reading of a trace has come, in bytes of its files.
#[derive(Debug, Default)]
pub struct Progress {
    /// Read so far, in the present pass.
    pub done: AtomicU64,
    /// The size of all files.
    pub total: AtomicU64,
}

impl Progress {
    pub(super) fn new(total_bytes: u64) -> Self {
        Self {
            done: AtomicU64::new(0),
            total: AtomicU64::new(total_bytes),
        }
    }

    pub(super) fn advance(&self, bytes: usize) {
        self.done.fetch_add(bytes as u64, Ordering::Relaxed);
    }

    pub(super) fn restart(&self) {
        self.done.store(0, Ordering::Relaxed);
    }
}
