//! Opens one input: finds its format, settles what its times leave open, and readies it for reading.

use super::chunks::{CUT_SHORT, Chunks, Reader, Scratch, Setup};
use super::formats::recognition::Unread;
use super::outlet::Sink;
use super::parquet::RowGroups;
use super::prefilter::Prefilter;
use super::report::FileReport;
use super::request::Plan;
use super::settling;
use super::start::{self, Opened, Start};
use crate::trace::Tag;
use crate::{Error, Result};

/// An input that is being read, by any number of threads.
pub(super) enum Source {
    Text(Box<Chunks>),
    Parquet(Box<RowGroups>),
}

impl Source {
    /// Reads one more part, and gives what it showed; `None` once all parts have been taken.
    pub fn step(
        &self,
        plan: &Plan,
        scratch: &mut Scratch,
        sink: Sink,
    ) -> Result<Option<FileReport>> {
        match self {
            Self::Text(chunks) => chunks.step(plan, scratch, sink),
            Self::Parquet(groups) => groups.step(plan, sink),
        }
    }
}

/// Opens an input. One that is not to be read gives no source, and its report says why.
pub(super) fn open(plan: &Plan, index: usize) -> Result<(Option<Source>, FileReport)> {
    let input = &plan.trace.inputs[index];
    // A pipe can be saved for a second pass only before the first has begun.
    if input.is_unsaved_pipe()
        && let Opened::Text(start) = start::look(plan.trace, index, true)?
    {
        find_llm_agents(plan, index, &start)?;
    }
    let mut report = FileReport::default();
    let source = match start::look(plan.trace, index, false)? {
        Opened::Text(start) => Some(Source::Text(Box::new(open_text(
            plan,
            index,
            *start,
            &mut report,
        )?))),
        Opened::Parquet(stream) => {
            report.format = "Parquet".into();
            Some(Source::Parquet(Box::new(RowGroups::open(
                plan,
                index,
                *stream,
                &mut report,
            )?)))
        }
        Opened::Unread(Unread::Empty) => {
            report.format = Unread::Empty.to_string();
            if input.is_log || input.is_named {
                report.agent = Some(input.agent.clone());
            }
            None
        }
        Opened::Unread(Unread::Unknown) if input.is_named => {
            let advice =
                "not a trace in any known format; --input, --layout or --regex says how to read it";
            return Err(Error::at(&input.name, 1, advice));
        }
        Opened::Unread(reason) if input.is_named && reason != Unread::Labels => {
            return Err(Error::at(
                &input.name,
                1,
                format_args!("not a trace: {reason}"),
            ));
        }
        Opened::Unread(reason) => {
            report.passed_over = Some(reason.to_string());
            None
        }
        Opened::Unwanted(reason) => {
            report.passed_over = Some(reason);
            None
        }
    };
    if input.is_cut {
        report.remark(CUT_SHORT);
    }
    Ok((source, report))
}

fn find_llm_agents(plan: &Plan, index: usize, start: &Start) -> Result<()> {
    if plan.is_within_pass || plan.trace.options.live || !plan.wants(Tag::AGENT) {
        return Ok(());
    }
    plan.trace.llm_agents.search(
        plan.trace,
        index,
        &start.stream.head,
        start.found.format.is_export_of_spans(),
    )
}

fn open_text(
    plan: &Plan,
    index: usize,
    mut start: Start,
    report: &mut FileReport,
) -> Result<Chunks> {
    let trace = plan.trace;
    find_llm_agents(plan, index, &start)?;
    report
        .remarks
        .extend(settling::settle(trace, index, &mut start)?);
    let Start {
        stream,
        found,
        mut clock,
        ..
    } = start;
    report.format = found.format.name();
    for layer in stream.layers.iter().rev() {
        report.format = format!("{}, {layer}", report.format);
    }
    let is_in_order = clock.needs_order() || found.format.needs_order() || trace.options.live;
    // Choosing needles for a small file would take longer than parsing it.
    let is_large = !stream.is_whole || stream.head.len() > trace.options.chunk;
    // An LLM agent's name stands in another span than those that it is given to.
    let can_search = !is_in_order && trace.llm_agents.known_in(index).is_none();
    let prefilter = if is_large && can_search {
        Prefilter::choose(
            plan,
            &stream.head[found.offset..],
            &trace.inputs[index].agent,
            &*found.format,
        )
    } else {
        None
    };
    clock.rewind();
    let reader = Reader {
        format: found.format,
        clock,
    };
    let setup = Setup {
        offset: found.offset,
        line: found.line,
        reader,
        is_in_order,
        prefilter,
    };
    Ok(Chunks::new(plan, index, stream, setup))
}
