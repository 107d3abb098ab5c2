//! `backtrail plot risk`: a model's risk over time. The predictor reads the trace and scores it.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use super::canvas::{Canvas, Top};
use super::time_flags::MarkFlag;
use crate::cli::predictor::{self, RiskInputs};
use crate::cli::{FailureFlags, NO_TRACES, Outcome};
use crate::plot::{Compared, Settings, risk};

#[derive(Args, Debug)]
pub(super) struct RiskFlags {
    /// A model that `train` wrote
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    #[command(flatten)]
    failures: FailureFlags,
    #[command(flatten)]
    marks: MarkFlag,
    #[command(flatten)]
    top: Top,
    #[command(flatten)]
    canvas: Canvas,
}

impl RiskFlags {
    pub fn inputs(&self) -> RiskInputs<'_> {
        RiskInputs {
            traces: &self.canvas.traces,
            model: &self.model,
            failures: &self.failures,
        }
    }

    pub fn draw(&self) -> Result<Outcome> {
        // The predictor opens the trace, so this program knows only the files that are named.
        let paths = self.canvas.traces.paths.iter();
        let trace_files = paths.filter(|path| path.is_file());
        let inputs = trace_files
            .chain([&self.model])
            .chain(&self.failures.labels);
        self.canvas.require_writable(NO_TRACES, inputs)?;

        let curves = predictor::risk_curves()?;
        let mut settings = Settings {
            top: self.top.get(),
            ..self.canvas.settings()
        };
        if self.marks.is_given() {
            let start = || Some(curves.first()?.points.first()?.0);
            settings.marks = self
                .marks
                .find(&Compared::alone(self.canvas.open()?), start)?;
        }
        let chart =
            risk::chart(&curves, &settings).context("the trace has no times to draw risk over")?;
        self.canvas.write(&chart)
    }
}
