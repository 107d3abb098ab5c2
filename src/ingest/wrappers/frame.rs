//! The wrappers, and what each says about one line.

use bumpalo::Bump;
use smallvec::SmallVec;

use super::{prefixes, syslog};
use crate::ingest::formats::json::scan;
use crate::trace::Level;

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
    /// `POD CONTAINER `, perhaps after the namespace.
    Stern { has_namespace: bool },
    /// A time alone, from `--timestamps` or a CI runner.
    Stamped,
    /// Syslog's header, whose time is this word of the line.
    Syslog { time_word: usize },
}

/// Who wrote a line, and to which stream. What the wrapper does not say is empty.
#[derive(Clone, Copy, Default)]
pub(super) struct Source<T> {
    /// The service, the pod or the program.
    pub name: T,
    pub stream: T,
    pub pod: T,
    pub container: T,
    pub namespace: T,
    pub host: T,
}

impl<T: AsRef<str>> Source<T> {
    pub fn map<U>(&self, mut change: impl FnMut(&str) -> U) -> Source<U> {
        Source {
            name: change(self.name.as_ref()),
            stream: change(self.stream.as_ref()),
            pod: change(self.pod.as_ref()),
            container: change(self.container.as_ref()),
            namespace: change(self.namespace.as_ref()),
            host: change(self.host.as_ref()),
        }
    }

    /// Writes a text that is this source's alone.
    pub fn write_key(&self, key: &mut String) {
        key.clear();
        for part in [
            &self.name,
            &self.stream,
            &self.container,
            &self.namespace,
            &self.host,
        ] {
            key.push_str(part.as_ref());
            key.push('\0');
        }
    }
}

/// One line out of its wrapper.
#[derive(Default)]
pub(super) struct Frame<'a> {
    pub source: Source<&'a str>,
    pub time: &'a str,
    pub level: Option<Level>,
    /// Such as the number of the process.
    pub context: SmallVec<[&'a str; 2]>,
    pub text: &'a str,
    /// Whether the stream's next line goes on with this one.
    pub is_partial: bool,
}

impl Wrapper {
    pub fn name(self) -> &'static str {
        match self {
            Self::Docker => "Docker JSON",
            Self::Cri => "CRI",
            Self::Compose => "Docker Compose",
            Self::Kubectl => "kubectl --prefix",
            Self::Stern { .. } => "stern",
            Self::Stamped => "timed output",
            Self::Syslog { .. } => "syslog",
        }
    }

    /// Whether it frames only the first line of a text that has several.
    pub fn lets_lines_through(self) -> bool {
        matches!(self, Self::Stamped | Self::Syslog { .. })
    }

    pub fn open<'a>(self, line: &'a str, arena: &'a Bump) -> Option<Frame<'a>> {
        match self {
            Self::Docker => docker(line, arena),
            Self::Cri => prefixes::cri(line),
            Self::Compose => prefixes::compose(line),
            Self::Kubectl => prefixes::kubectl(line),
            Self::Stern { has_namespace } => prefixes::stern(line, has_namespace),
            Self::Stamped => prefixes::stamped(line),
            Self::Syslog { time_word } => syslog::open(line, time_word, arena),
        }
    }
}

/// A shipper's record has these fields too, but more that must be kept, and so is read as JSON.
fn docker<'a>(line: &'a str, arena: &'a Bump) -> Option<Frame<'a>> {
    /// Docker splits a line that is longer.
    const LONGEST_PART: usize = 16 << 10;
    if !line.starts_with('{') || !line.contains("\"stream\"") {
        return None;
    }
    let mut frame = Frame::default();
    let mut log = None;
    for (name, value) in scan::pairs(line, arena).ok()? {
        match name {
            "log" => log = Some(value),
            "stream" => frame.source.stream = value,
            "time" => frame.time = value,
            "attrs.tag" => frame.source.name = value,
            _ if name.starts_with("attrs.") => {}
            _ => return None,
        }
    }
    let log = log?;
    frame.text = log.trim_end_matches(['\n', '\r']);
    frame.is_partial = !log.ends_with('\n') && log.len() >= LONGEST_PART;
    Some(frame).filter(|frame| !frame.time.is_empty())
}
