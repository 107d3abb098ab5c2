//! Dotted keys, bare or as the console lines of their publisher, with other output between them:
//! `agentType.agent.action.level.class.method.line.resource.Y.M.D.h.m.s.ms.message`.

mod fast_path;
mod key;
mod reader;

pub(in crate::ingest) use key::fill_from_key;
pub(super) use key::{is_key, without_prompt};
pub(super) use reader::{recognise, starts_with_key};
