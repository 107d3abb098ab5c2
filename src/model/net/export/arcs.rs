//! The arcs of a net as one list, for the formats that write them apart from their transitions.

use crate::model::net::Net;

/// An arc between the ids of two nodes.
pub(super) struct Arc {
    pub from: String,
    pub to: String,
    pub weight: u32,
}

pub(super) fn arcs(net: &Net) -> Vec<Arc> {
    let mut arcs = Vec::new();
    for (index, transition) in net.transitions.iter().enumerate() {
        for &(place, weight) in &transition.takes {
            arcs.push(Arc {
                from: format!("p{place}"),
                to: format!("t{index}"),
                weight,
            });
        }
        for &(place, weight) in &transition.gives {
            arcs.push(Arc {
                from: format!("t{index}"),
                to: format!("p{place}"),
                weight,
            });
        }
    }
    arcs
}
