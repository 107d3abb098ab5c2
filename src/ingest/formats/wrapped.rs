//! Containers' logs: Docker's JSON, CRI's lines, and `docker compose logs` with its `service |`.
//! The wrapper is taken off, and each service's own output is read in whatever format it has.

use std::collections::BTreeMap;

use bumpalo::Bump;

use super::json::scan;
use super::{Fit, Format, Sample, fit, lines, text};
use crate::ingest::outlet::{Outlet, Wrapping};
use crate::ingest::stream::uncoloured;
use crate::ingest::{MAX_RECORD, Options};
use crate::trace::Level;
use crate::trace::time::Stamp;

#[derive(Clone, Copy, PartialEq)]
enum Wrapper {
    Docker,
    Cri,
    Compose,
    /// `docker logs --timestamps` and `kubectl logs --timestamps`.
    Stamped,
}

/// One line out of its wrapper.
#[derive(Default)]
struct Inner<'a> {
    service: &'a str,
    time: &'a str,
    text: &'a str,
    /// Whether the next line goes on with this one.
    is_partial: bool,
}

/// A leading time as container runtimes write it, and the rest.
fn stamped(line: &str) -> Option<(&str, &str)> {
    let (time, rest) = line.split_once(' ').unwrap_or((line, ""));
    (time.len() >= 20 && time.as_bytes()[10] == b'T' && Stamp::scan(time).is_some()).then_some((time, rest))
}

impl Wrapper {
    fn open<'a>(self, line: &'a str, arena: &'a Bump) -> Option<Inner<'a>> {
        match self {
            Self::Docker => {
                let pairs =
                    scan::pairs(Some(line).filter(|line| line.starts_with('{') && line.contains("\"stream\""))?, arena)
                        .ok()?;
                let field = |wanted| pairs.iter().find(|(name, _)| *name == wanted).map(|(_, value)| *value);
                let (text, _) = field("log").zip(field("stream"))?;
                let is_partial = !text.ends_with('\n') && text.len() >= 16 << 10
                    || !text.ends_with('\n') && line.starts_with("{\"log\":\"");
                Some(Inner {
                    service: field("attrs.tag").unwrap_or(""),
                    time: field("time")?,
                    text: text.trim_end_matches(['\n', '\r']),
                    is_partial,
                })
            }
            Self::Cri => {
                let (time, rest) = stamped(line)?;
                let rest = rest.strip_prefix("stdout ").or(rest.strip_prefix("stderr "))?;
                let (flag, text) = rest.split_once(' ').unwrap_or((rest, ""));
                matches!(flag, "F" | "P").then_some(Inner { time, text, is_partial: flag == "P", ..Inner::default() })
            }
            Self::Compose => {
                let (name, rest) = line.split_once(" |")?;
                let (service, rest) = (name.trim_end(), rest.strip_prefix(' ').or(rest.is_empty().then_some(""))?);
                let is_name = service.starts_with(char::is_alphabetic)
                    && service.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'));
                let (time, text) = stamped(rest).filter(|(time, _)| time.len() == 30).unwrap_or(("", rest));
                (is_name && Level::parse(service).is_none()).then_some(Inner { service, time, text, is_partial: false })
            }
            Self::Stamped => stamped(line).filter(|(time, _)| time.len() == 30).map(|(time, text)| Inner {
                time,
                text,
                ..Inner::default()
            }),
        }
    }
}

/// One service's output that has not been read yet.
#[derive(Default)]
struct Service {
    format: Option<Box<dyn Format>>,
    text: String,
    lines: Vec<(u64, Option<i64>)>,
    /// The size at which to look for the end of a record again.
    retry_at: usize,
}

struct Wrapped {
    wrapper: Wrapper,
    services: BTreeMap<String, Service>,
}

impl Clone for Wrapped {
    fn clone(&self) -> Self {
        Self { wrapper: self.wrapper, services: BTreeMap::new() }
    }
}

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    let (arena, lines) = (Bump::new(), || sample.filled().take(40));
    let fits = |wrapper: &Wrapper| {
        let inner: Vec<Inner> = lines().filter_map(|line| wrapper.open(line, &arena)).collect();
        // A table or a log may have the same marks, but not around lines that are a log themselves.
        let holds_logs = || inner.iter().any(|inner| inner.text.starts_with('{') || text::has_time(inner.text));
        let is_numbered = || {
            inner.iter().all(|inner| {
                inner.service.ends_with(|c: char| c.is_ascii_digit()) && inner.service.contains(['-', '_'])
            })
        };
        let is_table = || {
            lines()
                .next()
                .and_then(|line| wrapper.open(line, &arena))
                .is_some_and(|first| first.text.contains(" | ") && !text::has_time(first.text))
        };
        !inner.is_empty()
            && inner.len() * 3 >= lines().count()
            && match wrapper {
                Wrapper::Compose => sample.is_stated || is_numbered() || holds_logs() && !is_table(),
                Wrapper::Stamped => holds_logs(),
                _ => true,
            }
    };
    let wrapper = [Wrapper::Docker, Wrapper::Cri, Wrapper::Compose, Wrapper::Stamped].into_iter().find(fits)?;
    Some(Wrapped { wrapper, services: BTreeMap::new() }.into())
}

impl Service {
    /// Reads the whole records so far, or with `is_last` all that is left.
    fn flush<'a>(&mut self, name: &str, is_last: bool, out: &mut Outlet<'a, '_>) {
        let options = Options { format: None, ..out.plan.trace.options.clone() };
        // A service's first line is often a banner, which says nothing of its format.
        let is_early = self.format.is_none() && self.lines.len() < Sample::LINES && !options.live;
        if self.text.is_empty() || !is_last && (is_early || self.text.len() < self.retry_at) {
            return;
        }
        let usable = |fit: &Fit| fit.lines + fit.bytes == 0;
        let format = self.format.get_or_insert_with(|| {
            fit(&Sample::new(&self.text, is_last, &options)).filter(usable).unwrap_or_else(text::bare).format
        });
        let text = out
            .keep(self.text.drain(..if is_last { self.text.len() } else { format.cut(self.text.as_bytes()) }).as_str());
        let count = if is_last { self.lines.len() } else { lines::breaks(text) as usize };
        let lines = out.arena.alloc_slice_copy(self.lines.drain(..count).as_slice());
        let line = std::mem::replace(&mut out.line, 0);
        let outer = out.wrapping.replace(Wrapping { service: out.keep(name), lines });
        format.read(text, out);
        if is_last {
            format.finish(out);
        }
        (out.line, out.wrapping, self.retry_at) = (line, outer, if options.live { 0 } else { self.text.len() * 2 });
        if self.text.len() > MAX_RECORD {
            out.fail(super::too_long(MAX_RECORD));
        }
    }
}

impl Format for Wrapped {
    fn name(&self) -> String {
        ["Docker JSON", "CRI", "Docker Compose", "container log"][self.wrapper as usize].into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        lines::each(text, out, |line, out| {
            let Some(inner) = self.wrapper.open(line, out.arena) else { return out.skip("not a line of a container") };
            if !self.services.contains_key(inner.service) {
                self.services.insert(inner.service.into(), Service::default());
            }
            let Some(service) = self.services.get_mut(inner.service) else { return };
            let place = (out.line, out.clock.read(inner.time));
            let new_lines = lines::breaks(inner.text) as usize
                + usize::from(service.text.is_empty() || service.text.ends_with('\n'));
            service.lines.extend(std::iter::repeat_n(place, new_lines));
            service
                .text
                .extend([&*uncoloured(inner.text), if inner.is_partial && !inner.text.is_empty() { "" } else { "\n" }]);
        });
        self.services.iter_mut().for_each(|(name, service)| service.flush(name, false, out));
    }

    fn finish(&mut self, out: &mut Outlet) {
        self.services.iter_mut().for_each(|(name, service)| service.flush(name, true, out));
    }

    fn needs_order(&self) -> bool {
        true
    }
}
