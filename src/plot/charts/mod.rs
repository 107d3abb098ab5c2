//! A file for each chart. `rates` and `span_columns` have what a few of them share.

mod distribution;
pub mod errors;
pub mod flame;
pub mod heatmap;
pub mod latency;
pub mod load;
pub mod map;
pub mod query_rows;
mod rates;
pub mod risk;
pub mod sequence;
mod span_columns;
pub mod throughput;
pub mod timeline;
pub mod value;
pub mod waterfall;
