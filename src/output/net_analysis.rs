//! The result of `model analyze`: one row with a net's size and properties, and for people the
//! firing sequences that show them.

use std::io;

use super::Rows;
use crate::cell::Cell;
use crate::model::net::Net;
use crate::model::net::analysis::{Analysis, Answer, Witness};
use crate::trace::text::visible;

/// Stands for what the explored part of a net could not settle.
const UNKNOWN: &str = "unknown";

/// The names of the columns, and the one row under them.
pub fn columns_and_row(analysis: &Analysis) -> (Vec<&'static str>, Vec<Cell<'static>>) {
    let [states, edges, max_tokens] = match analysis.size {
        Some(size) => [size.states, size.edges, size.max_tokens as usize].map(Cell::from),
        None => [UNKNOWN; 3].map(Cell::from),
    };
    let mut answers = Vec::new();
    for (question, answer) in analysis.answers.named() {
        let cell = match answer {
            Answer::Yes(_) => Cell::from(true),
            Answer::No(_) => Cell::from(false),
            Answer::Unknown => Cell::from(UNKNOWN),
        };
        answers.push((question, cell));
    }
    // The first question is whether the net is bounded, and the bound stands beside its answer.
    let bounded = answers.remove(0);
    let first_columns = [
        ("states", states),
        ("edges", edges),
        bounded,
        ("max_tokens", max_tokens),
    ];
    first_columns.into_iter().chain(answers).unzip()
}

/// Adds a paragraph below a table for each answer that has a witness.
pub fn write_witnesses(analysis: &Analysis, net: &Net, rows: &mut Rows) -> io::Result<()> {
    for (question, answer) in analysis.answers.named() {
        let (negation, witness) = match answer {
            Answer::Yes(Some(witness)) => ("", witness),
            Answer::No(Some(witness)) => ("not ", witness),
            Answer::Yes(None) | Answer::No(None) | Answer::Unknown => continue,
        };
        let claim = visible(&witness.claim);
        rows.remark(&format!("\n{negation}{question}: {claim}"))?;
        write_firing_sequence(witness, net, rows)?;
    }
    Ok(())
}

fn write_firing_sequence(witness: &Witness, net: &Net, rows: &mut Rows) -> io::Result<()> {
    if witness.path.is_empty() {
        rows.remark("  at the start")?;
    } else {
        rows.remark(&format!(
            "  after: {}",
            transition_names(&witness.path, net)
        ))?;
    }
    if !witness.repeated.is_empty() {
        rows.remark(&format!(
            "  repeat: {}",
            transition_names(&witness.repeated, net)
        ))?;
    }
    Ok(())
}

fn transition_names(transitions: &[usize], net: &Net) -> String {
    let names: Vec<&str> = transitions
        .iter()
        .map(|index| net.transitions[*index].name.as_str())
        .collect();
    visible(&names.join(", ")).into_owned()
}
