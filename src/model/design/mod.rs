//! UML activity diagrams: their readers for PlantUML and XMI, and their translation to Petri nets.

mod activity;
pub mod plantuml;
pub mod xmi;

pub(super) use activity::UNNAMED;
pub use activity::{ActivityDiagram, Node, NodeKind};
