//! One line out of its wrapper: its text, and what the wrapper says about it.
//! Every wrapper's parser gives a [`Frame`].

use smallvec::SmallVec;

use crate::trace::Level;

/// Who wrote a line, and to which stream. What the wrapper does not say is empty.
/// The texts are borrowed in a frame, and owned by a stream, which outlives the chunk.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Source<Text> {
    /// The service, the pod or the program.
    pub name: Text,
    pub stream: Text,
    pub pod: Text,
    pub container: Text,
    pub namespace: Text,
    pub host: Text,
}

impl<'a> Source<&'a str> {
    pub fn named(name: &'a str) -> Self {
        Self {
            name,
            ..Self::default()
        }
    }

    /// Replaces `key` by a text that identifies this source.
    pub fn write_key(&self, key: &mut String) {
        key.clear();
        for part in [
            self.name,
            self.stream,
            self.container,
            self.namespace,
            self.host,
        ] {
            key.push_str(part);
            key.push('\0');
        }
    }
}

impl<Text: AsRef<str>> Source<Text> {
    /// A copy of the source with each text converted, such as from borrowed to owned.
    pub fn map<Other>(&self, mut convert: impl FnMut(&str) -> Other) -> Source<Other> {
        Source {
            name: convert(self.name.as_ref()),
            stream: convert(self.stream.as_ref()),
            pod: convert(self.pod.as_ref()),
            container: convert(self.container.as_ref()),
            namespace: convert(self.namespace.as_ref()),
            host: convert(self.host.as_ref()),
        }
    }
}

/// One line out of its wrapper.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Frame<'a> {
    pub source: Source<&'a str>,
    pub time: &'a str,
    pub level: Option<Level>,
    /// Further details from the wrapper, such as the number of the process.
    pub context: SmallVec<[&'a str; 2]>,
    pub text: &'a str,
    /// Whether the text is only a part of a line, which the stream's next frame continues.
    pub is_partial: bool,
}

impl<'a> Frame<'a> {
    /// A frame with a text, and no source, time or level.
    pub fn of_text(text: &'a str) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }
}

/// The first word of a text, and what follows its space.
#[inline]
pub(super) fn split_word(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}
