//! Guards: comparisons of an event's value with a capture, which can be made only once the capture
//! is known. That may be later in the same selector, or from another event.

use super::operator::Operator;

/// A comparison such as `msg.price<={limit}`, which waits for the capture that it names.
#[derive(Clone, Debug)]
pub struct Guard {
    /// Where in the captures the event's own value is.
    pub slot: usize,
    /// How the event's value must compare with the capture.
    pub operator: Operator,
    /// The name of the capture that the event's value is compared with.
    pub name: String,
}
