//! A broker's trace has a message once when it is published, and again for each delivery.
//! This finds the one record of each message that becomes its event.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use hashbrown::HashMap;

use super::message::{Message, Stage};

/// What has been recorded of the messages that have one content.
#[derive(Clone, Default)]
struct Counts {
    published: u32,
    events: u32,
}

#[derive(Clone, Default)]
pub(super) struct SeenMessages {
    /// By the hash of a content.
    counts: HashMap<u64, Counts>,
    /// How often a queue was delivered a content, by the hash of the two.
    deliveries: HashMap<u64, u32>,
}

impl SeenMessages {
    /// Counts a record, and says whether it is the first of its message. A delivery is the first
    /// only if the publishing was not recorded, and no other queue has had the message this often.
    pub fn is_first_record(&mut self, message: &Message) -> bool {
        let hasher = FixedState::default();
        let content = hasher.hash_one((
            message.exchange,
            message.routing_key,
            message.body,
            message.body_base64,
        ));
        let counts = self.counts.entry(content).or_default();
        let is_first = match message.stage {
            Stage::Published => {
                counts.published += 1;
                counts.published > counts.events
            }
            Stage::Delivered { queue } => {
                let content_in_queue = hasher.hash_one((content, queue));
                let deliveries = self.deliveries.entry(content_in_queue).or_default();
                *deliveries += 1;
                counts.published == 0 && *deliveries > counts.events
            }
        };
        if is_first {
            counts.events += 1;
        }
        is_first
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TO_A: Stage = Stage::Delivered { queue: "a" };
    const TO_B: Stage = Stage::Delivered { queue: "b" };

    fn are_first<const N: usize>(stages: [Stage; N]) -> [bool; N] {
        let mut seen = SeenMessages::default();
        stages.map(|stage| {
            seen.is_first_record(&Message {
                stage,
                ..Message::default()
            })
        })
    }

    #[test]
    fn each_publishing_counts_and_its_deliveries_do_not() {
        let stages = [Stage::Published, TO_A, TO_A, Stage::Published];
        assert_eq!(are_first(stages), [true, false, false, true]);
    }

    #[test]
    fn with_no_publishing_the_busiest_queue_counts() {
        assert_eq!(
            are_first([TO_A, TO_B, TO_B, TO_A]),
            [true, false, true, false]
        );
    }

    #[test]
    fn a_publishing_that_is_recorded_after_its_delivery_does_not_count() {
        assert_eq!(are_first([TO_A, Stage::Published]), [true, false]);
    }
}
