//! The mutation operators, and the changes that they make to one event of a trace.

use std::fmt::{self, Display};

use crate::trace::Tag;
use crate::trace::time::format_duration;

/// A way in which a fault changes a trace.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Operator {
    /// An event does not happen.
    Drop,
    /// It happens twice.
    Repeat,
    /// It changes places with its agent's next event.
    Reorder,
    /// It, and all that follows in its run, comes much later.
    Delay,
    /// A value in it is another.
    WrongValue,
    /// It is for another agent.
    WrongReceiver,
    /// It happens at another site.
    WrongSite,
    /// Its agent logs nothing from there on.
    EarlyDeath,
}

/// What is done to an event to make a mutant.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// The event is left out.
    Drop,
    /// The event comes twice.
    Repeat,
    /// The event changes places with a later event.
    Swap {
        /// The index of that event in the trace.
        partner: usize,
        /// The kind of that event.
        partner_kind: String,
    },
    /// The event and the rest of its run come later by this many nanoseconds.
    Delay(i64),
    /// One of the event's values is replaced.
    Edit(Edit),
    /// The event and the later events of its agent in its run are left out.
    AgentDies,
}

/// The replacement of a value, which is the whole text of a tag or a word in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    /// The tag that holds the value.
    pub tag: Tag,
    /// The name of that tag.
    pub tag_name: String,
    /// The value as it was.
    pub old: String,
    /// What replaces it.
    pub new: String,
    /// The whole text of the tag afterwards.
    pub edited_text: String,
}

impl Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Drop => out.write_str("it is dropped"),
            Self::Repeat => out.write_str("it is repeated"),
            Self::Swap { partner_kind, .. } => {
                write!(out, "it changes places with `{partner_kind}`")
            }
            Self::Delay(delay) => {
                write!(
                    out,
                    "it and all after it come {} later",
                    format_duration(*delay)
                )
            }
            Self::Edit(edit) => {
                write!(
                    out,
                    "`{}` in {} becomes `{}`",
                    edit.old, edit.tag_name, edit.new
                )
            }
            Self::AgentDies => out.write_str("its agent dies before it"),
        }
    }
}
