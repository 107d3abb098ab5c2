//! What the charts share, so that each way in which a chart can mislead is prevented once.
//!
//! | module | what it sees to |
//! |---|---|
//! | `axis`, `time_axis` | round ticks with their units |
//! | `curve` | lines that break at gaps |
//! | `scale` | a scale that a few extreme values do not flatten |
//! | `time_grid` | slots of time that leave out strays, know how much of them was recorded, and line a baseline up |
//! | `groups`, `palette` | which groups are singled out, and in which colours |
//! | `figure`, `area`, `frame` | panels of curves, with their title, legend, marks and small print |
//! | `layers` | graphs with few crossings |

pub mod area;
pub mod axis;
pub mod curve;
pub mod figure;
pub mod frame;
pub mod groups;
pub mod layers;
pub mod palette;
pub mod scale;
mod time_axis;
pub mod time_grid;
pub mod wording;
