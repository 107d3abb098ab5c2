//! The form of a kind of event. Spans, log lines and metrics are gathered apart, often over different
//! windows of time, so events are compared only with events of the same form.

use super::{Frame, Row};

/// What a kind of event is recorded as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Form {
    /// It has a duration.
    Span,
    /// It has an action or a message.
    Line,
    /// It has no duration, action or message: it is a reading of some numbers.
    Metric,
}

/// One value for each form.
#[derive(Clone, Copy, Debug, Default)]
pub struct ByForm<T> {
    span: T,
    line: T,
    metric: T,
}

impl Form {
    /// Every form.
    pub const ALL: [Self; 3] = [Self::Span, Self::Line, Self::Metric];
}

impl<T> std::ops::Index<Form> for ByForm<T> {
    type Output = T;

    fn index(&self, form: Form) -> &T {
        match form {
            Form::Span => &self.span,
            Form::Line => &self.line,
            Form::Metric => &self.metric,
        }
    }
}

impl<T> std::ops::IndexMut<Form> for ByForm<T> {
    fn index_mut(&mut self, form: Form) -> &mut T {
        match form {
            Form::Span => &mut self.span,
            Form::Line => &mut self.line,
            Form::Metric => &mut self.metric,
        }
    }
}

/// The form of each kind. A kind is a span if any of its events is.
pub(super) fn of_kinds(frame: &Frame) -> Vec<Form> {
    let mut forms = Vec::new();
    for kind in frame.kinds() {
        let is_wordless = frame.actions().name(kind.action).is_empty();
        forms.push(if is_wordless {
            Form::Metric
        } else {
            Form::Line
        });
    }
    for row in 0..frame.row_count() {
        if frame.duration(row).is_some() {
            forms[frame.kind(row) as usize] = Form::Span;
        }
    }
    forms
}

impl Frame {
    /// The form of an event's kind.
    #[inline]
    pub fn form(&self, row: Row) -> Form {
        self.form_of_kind(self.kind(row))
    }

    /// The form of a kind.
    #[inline]
    pub fn form_of_kind(&self, kind: u32) -> Form {
        self.forms[kind as usize]
    }
}
