//! The wrappers that are known, and which parser opens the lines of each.
//! A new one is added here and to `recognition`.

use bumpalo::Bump;

use super::frame::Frame;
use super::{docker, kubernetes, syslog, timestamp};

/// A way to frame lines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Wrapper {
    /// Docker's `json-file` driver.
    Docker,
    /// What containerd and CRI-O write for the kubelet.
    Cri,
    /// `service | `, as Compose, Swarm and pm2 print it.
    Compose,
    /// `[pod/NAME/CONTAINER] `, from `kubectl logs --prefix`.
    Kubectl,
    /// `POD CONTAINER `
    Stern,
    /// `NAMESPACE POD CONTAINER `
    SternWithNamespace,
    /// A time alone, from `--timestamps` or a CI runner.
    Timestamped,
    /// Syslog's header, whose time starts at the word with the index `time_word`.
    Syslog { time_word: usize },
}

impl Wrapper {
    pub fn name(self) -> &'static str {
        match self {
            Self::Docker => "Docker JSON",
            Self::Cri => "CRI",
            Self::Compose => "Docker Compose",
            Self::Kubectl => "kubectl --prefix",
            Self::Stern | Self::SternWithNamespace => "stern",
            Self::Timestamped => "timed output",
            Self::Syslog { .. } => "syslog",
        }
    }

    /// Whether a text of several lines has a frame around its first one alone.
    pub fn frames_only_first_line(self) -> bool {
        matches!(self, Self::Timestamped | Self::Syslog { .. })
    }

    /// Takes a line out of its frame, if this wrapper has framed it.
    pub fn open<'a>(self, line: &'a str, arena: &'a Bump) -> Option<Frame<'a>> {
        match self {
            Self::Docker => docker::json_file(line, arena),
            Self::Cri => kubernetes::cri(line),
            Self::Compose => docker::compose(line),
            Self::Kubectl => kubernetes::kubectl(line),
            Self::Stern => kubernetes::stern(line),
            Self::SternWithNamespace => kubernetes::stern_with_namespace(line),
            Self::Timestamped => timestamp::open(line),
            Self::Syslog { time_word } => syslog::open(line, time_word, arena),
        }
    }
}
