//! The wrappers of Kubernetes: the kubelet's log files, and the prefixes with which `kubectl` and
//! stern name the pod and the container.

use super::frame::{Frame, Source, split_word};
use super::timestamp::{after_prefix, split_time};
use crate::trace::Level;

/// How many random characters a controller puts at the end of a pod's name.
const RANDOM_SUFFIX_LENGTH: usize = 5;
/// How stern's own lines start, when a container starts and when it stops.
pub(super) const STERN_STARTED: &str = "+ ";
const STERN_STOPPED: &str = "- ";

/// `TIME stdout F text`, with `P` for a part of a line.
pub(super) fn cri(line: &str) -> Option<Frame<'_>> {
    let (time, rest) = split_time(line)?;
    let (stream, rest) = split_word(rest);
    if !matches!(stream, "stdout" | "stderr") {
        return None;
    }
    let (flag, text) = split_word(rest);
    let is_partial = match flag {
        "F" => false,
        "P" => true,
        _ => return None,
    };
    let source = Source {
        stream,
        ..Source::default()
    };
    Some(Frame {
        source,
        time,
        is_partial,
        ..Frame::of_text(text)
    })
}

fn container_in_pod<'a>(pod: &'a str, container: &'a str) -> Source<&'a str> {
    Source {
        pod,
        container,
        ..Source::named(pod)
    }
}

/// `[pod/NAME/CONTAINER] text`
pub(super) fn kubectl(line: &str) -> Option<Frame<'_>> {
    let (path, rest) = line.strip_prefix("[pod/")?.split_once(']')?;
    let (pod, container) = path.split_once('/')?;
    let text = rest.strip_prefix(' ').unwrap_or(rest);
    Some(after_prefix(container_in_pod(pod, container), text))
}

/// `POD CONTAINER text`, or stern's own `+ POD › CONTAINER`.
pub(super) fn stern(line: &str) -> Option<Frame<'_>> {
    let no_namespace = "";
    SternLine::new(line).into_frame(no_namespace)
}

/// `NAMESPACE POD CONTAINER text`, or stern's own `+ NAMESPACE POD › CONTAINER`.
pub(super) fn stern_with_namespace(line: &str) -> Option<Frame<'_>> {
    let mut line = SternLine::new(line);
    let namespace = line.take_name()?;
    line.into_frame(namespace)
}

/// A line of stern's, from which the names are taken one after another.
struct SternLine<'a> {
    rest: &'a str,
    /// Whether the line is stern's notice of a stop, which need not name a container.
    is_stop_notice: bool,
}

impl<'a> SternLine<'a> {
    fn new(line: &'a str) -> Self {
        let after_start_sign = line.strip_prefix(STERN_STARTED);
        let after_stop_sign = line.strip_prefix(STERN_STOPPED);
        Self {
            rest: after_start_sign.or(after_stop_sign).unwrap_or(line),
            is_stop_notice: after_stop_sign.is_some(),
        }
    }

    /// Takes the next word, and gives it if it can be a name.
    fn take_name(&mut self) -> Option<&'a str> {
        let (word, rest) = split_word(self.rest);
        self.rest = rest.strip_prefix("› ").unwrap_or(rest);
        let is_name = is_allowed_name(word) && Level::parse(word).is_none();
        if is_name { Some(word) } else { None }
    }

    fn into_frame(mut self, namespace: &'a str) -> Option<Frame<'a>> {
        let pod = self.take_name()?;
        let container = match self.take_name() {
            Some(container) => container,
            None if self.is_stop_notice => "",
            None => return None,
        };
        let source = Source {
            namespace,
            ..container_in_pod(pod, container)
        };
        Some(after_prefix(source, self.rest))
    }
}

/// Whether a word is a name that Kubernetes allows.
fn is_allowed_name(word: &str) -> bool {
    let is_in_name = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.');
    word.starts_with(|c: char| c.is_ascii_lowercase()) && word.bytes().all(is_in_name)
}

/// Whether a name ends as a controller ends a pod's: in a number, or in random letters with no vowel.
pub(super) fn is_generated_name(pod: &str) -> bool {
    let Some((_, suffix)) = pod.rsplit_once('-') else {
        return false;
    };
    let is_random =
        suffix.len() == RANDOM_SUFFIX_LENGTH && !suffix.contains(['a', 'e', 'i', 'o', 'u']);
    is_random || suffix.parse::<u32>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const ABSENT: &str = "";

    /// The namespace, pod, container and text of a frame.
    fn names_and_text(frame: Option<Frame<'_>>) -> [&str; 4] {
        let Frame { source, text, .. } = frame.unwrap();
        [source.namespace, source.pod, source.container, text]
    }

    #[test]
    fn the_kubelet_flags_the_parts_of_a_line() {
        assert!(cri("2024-05-01T10:00:00Z stdout P up").unwrap().is_partial);
        assert!(!cri("2024-05-01T10:00:00Z stderr F").unwrap().is_partial);
        assert_eq!(cri("2024-05-01T10:00:00Z stdout is closed"), None);
    }

    #[test]
    fn a_prefix_names_the_pod_and_the_container() {
        let wanted = [ABSENT, "web-0", "app", "is up"];
        assert_eq!(names_and_text(kubectl("[pod/web-0/app] is up")), wanted);
        assert_eq!(names_and_text(stern("web-0 app is up")), wanted);
        assert_eq!(
            names_and_text(stern_with_namespace("shop web-0 app is up")),
            ["shop", "web-0", "app", "is up"]
        );
        assert_eq!(stern("web-0 info is up"), None);
    }

    #[test]
    fn sterns_notices_have_no_text() {
        assert_eq!(
            names_and_text(stern("+ web-0 › app")),
            [ABSENT, "web-0", "app", ABSENT]
        );
        assert_eq!(
            names_and_text(stern("- web-0")),
            [ABSENT, "web-0", ABSENT, ABSENT]
        );
    }

    #[test]
    fn a_generated_name_ends_in_a_number_or_in_consonants() {
        assert!(is_generated_name("db-12"));
        assert!(is_generated_name("web-7d4b9-x2k9z"));
        assert!(!is_generated_name("web-store"));
    }
}
