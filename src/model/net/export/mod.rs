//! A net as text for other tools: PNML, PlantUML, or Maude's rewriting rules. In each, place number
//! 3 has the id `p3` and transition number 3 the id `t3`, so that any name is safe.

mod arcs;
mod maude;
mod plantuml;
mod pnml;

pub use maude::maude;
pub use plantuml::{plantuml, plantuml_of_roles};
pub use pnml::pnml;
