//! Opens one input for a pass: finds its format, settles what its times leave open, and decides how
//! the threads share its reading.

use super::chunks::{ChunkedText, Schedule, Scratch};
use super::date_inference;
use super::emitter::Sink;
use super::first_look::{self, Opened, TextStart};
use super::formats::recognition::Unread;
use super::inputs::{Access, Input};
use super::parquet::ParquetReader;
use super::prefilter::Prefilter;
use super::report::{CUT_SHORT, FileReport};
use super::request::Plan;
use crate::trace::Tag;
use crate::{Error, Result};

/// An input that is being read, by any number of threads.
pub(super) enum Source {
    Text(Box<ChunkedText>),
    Parquet(Box<ParquetReader>),
}

impl Source {
    /// Opens an input. Gives `None` for an input that is not to be read, and says why in the
    /// report.
    pub fn open(plan: &Plan, index: usize, report: &mut FileReport) -> Result<Option<Self>> {
        let input = &plan.trace.inputs[index];
        // Finding LLM agents may take a pass of its own, for which a pipe must be saved. So that is
        // decided from a peek, before any of the pipe is consumed.
        if input.is_unsaved_pipe()
            && let Opened::Text(start) = first_look::open(plan.trace, index, Access::Peek)?
        {
            find_llm_agents(plan, index, &start)?;
        }
        let source = match first_look::open(plan.trace, index, Access::Consume)? {
            Opened::Text(start) => {
                let text = open_text(plan, index, *start, report)?;
                Some(Self::Text(Box::new(text)))
            }
            Opened::Parquet(open_input) => {
                report.format = "Parquet".into();
                let reader = ParquetReader::open(plan, index, *open_input, report)?;
                Some(Self::Parquet(Box::new(reader)))
            }
            Opened::Unread(reason) => {
                report_unread(input, reason, report)?;
                None
            }
            Opened::PassedOver(reason) => {
                report.passed_over = Some(reason);
                None
            }
        };
        if input.is_cut {
            report.remark(CUT_SHORT);
        }
        Ok(source)
    }

    /// Reads one more chunk or row group, and gives its report; `None` once all have been taken.
    pub fn read_next(
        &self,
        plan: &Plan,
        scratch: &mut Scratch,
        sink: Sink,
    ) -> Result<Option<FileReport>> {
        match self {
            Self::Text(text) => text.read_next(plan, scratch, sink),
            Self::Parquet(reader) => reader.read_next(plan, sink),
        }
    }
}

/// A file with no format is an error if the user named it, and is passed over in a folder.
fn report_unread(input: &Input, reason: Unread, report: &mut FileReport) -> Result<()> {
    if reason == Unread::Empty {
        report.format = reason.to_string();
        if input.is_log || input.is_named {
            report.agent = Some(input.agent.clone());
        }
        return Ok(());
    }
    if !input.is_named || reason == Unread::Labels {
        report.passed_over = Some(reason.to_string());
        return Ok(());
    }
    let problem = if reason == Unread::Unknown {
        "not a trace in any known format; --input, --layout or --regex says how to read it".into()
    } else {
        format!("not a trace: {reason}")
    };
    let first_line = 1;
    Err(Error::at(&input.name, first_line, problem))
}

fn find_llm_agents(plan: &Plan, index: usize, start: &TextStart) -> Result<()> {
    let trace = plan.trace;
    if plan.is_side_pass || trace.options.live || !plan.wants(Tag::AGENT) {
        return Ok(());
    }
    let head = &start.open_input.head;
    if start.recognised.format.is_export_of_spans() {
        trace.llm_agents.find_in_export(trace, index, head)
    } else {
        trace.llm_agents.find_if_named_in(trace, index, head)
    }
}

fn open_text(
    plan: &Plan,
    index: usize,
    mut start: TextStart,
    report: &mut FileReport,
) -> Result<ChunkedText> {
    find_llm_agents(plan, index, &start)?;
    if let Some(assumption) = date_inference::complete_clock(plan.trace, index, &mut start)? {
        report.remarks.push(assumption);
    }
    report.format = start.recognised.format.name();
    for layer in start.open_input.layers.iter().rev() {
        report.format = format!("{}, {layer}", report.format);
    }
    let schedule = choose_schedule(plan, index, &start);
    start.clock.rewind();
    Ok(ChunkedText::new(plan, index, start, schedule))
}

fn choose_schedule(plan: &Plan, index: usize, start: &TextStart) -> Schedule {
    let trace = plan.trace;
    let format = start.recognised.format.as_ref();
    if start.clock.needs_order() || format.needs_order() || trace.options.live {
        return Schedule::InOrder;
    }
    // Choosing needles for a small file would take longer than parsing it.
    let is_small =
        start.open_input.is_whole && start.open_input.head.len() <= trace.options.chunk_bytes;
    // A span may get its LLM agent's name from another span, so a search of its text would miss it.
    let has_llm_agents = trace.llm_agents.known_in(index).is_some();
    let prefilter = if is_small || has_llm_agents {
        None
    } else {
        Prefilter::choose(plan, start.body(), &trace.inputs[index].agent, format)
    };
    Schedule::Parallel { prefilter }
}
