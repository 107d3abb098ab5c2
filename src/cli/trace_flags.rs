//! The flags that name the traces of a command, and the ways to open them.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::open_trace::OpenTrace;
use super::reading_flags::ReadingFlags;
use crate::diagnose::baseline;
use crate::ingest::Trace;

/// The traces that a command reads.
#[derive(Args, Clone, Debug)]
pub struct TraceFlags {
    /// Files, folders, archives, or - for standard input
    #[arg(id = "traces", value_name = "TRACE", required = true)]
    pub paths: Vec<PathBuf>,
    /// How they are read.
    #[command(flatten)]
    pub reading: ReadingFlags,
}

impl TraceFlags {
    /// Opens the traces.
    pub fn open(&self) -> Result<OpenTrace> {
        OpenTrace::new(&self.paths, self.reading.options()?)
    }

    /// Opens the traces for a command that reasons about runs, and so must not guess what one is.
    pub fn open_runs(&self) -> Result<OpenTrace> {
        let trace = self.open()?;
        trace.require_clear_runs()?;
        Ok(trace)
    }

    /// Opens each baseline with the same flags as the traces. A baseline happened at another time, so
    /// `--since` and `--until` do not apply. Its sibling folders with the same files count as runs.
    pub fn open_baselines(&self, paths: &[PathBuf]) -> Result<Vec<OpenTrace>> {
        paths
            .iter()
            .map(|path| self.open_baseline(std::slice::from_ref(path)))
            .collect()
    }

    /// Opens some paths as one baseline.
    pub fn open_baseline(&self, paths: &[PathBuf]) -> Result<OpenTrace> {
        let options = self.reading.options()?;
        let trace = Trace::open(paths, baseline::initial_options(&options))?;
        match baseline::revised_options(&trace, &options) {
            Some(revised) => OpenTrace::new(paths, revised),
            None => Ok(OpenTrace::unchecked(trace)),
        }
    }
}
