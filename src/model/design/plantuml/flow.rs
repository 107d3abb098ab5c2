//! Builds an activity diagram from PlantUML's structured statements, which come in the order of
//! the flow: each node follows the one before it, and blocks branch, loop and join.

use crate::ingest::MAX_DEPTH;
use crate::model::design::activity::{ActivityDiagram, NodeKind, UNNAMED};

const NOT_OPEN: &str = "belongs to nothing that is open here";

/// A construct that holds other statements.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum BlockKind {
    /// `if` or `switch`.
    Choice,
    While,
    Repeat,
    Fork,
    Split,
}

impl BlockKind {
    /// The kind of node with which such a block starts.
    fn head_kind(self) -> NodeKind {
        match self {
            Self::Choice | Self::While => NodeKind::Decision,
            Self::Repeat => NodeKind::Merge,
            Self::Fork | Self::Split => NodeKind::Fork,
        }
    }
}

/// A block that is open.
struct Block {
    kind: BlockKind,
    line: u64,
    /// The node that its branches start from, or that a loop goes back to.
    head: usize,
    /// The ends of the branches so far, or of the `break`s.
    ends: Vec<usize>,
    /// For a choice, whether some branch must be taken.
    is_exhaustive: bool,
    /// For `repeat`, the action on the way back.
    backward: Option<usize>,
}

/// The diagram so far. An error, such as "is in no loop", is worded to follow the quoted statement.
pub(super) struct Flow {
    diagram: ActivityDiagram,
    /// The node that the next one follows, unless the flow has ended.
    last: Option<usize>,
    blocks: Vec<Block>,
}

impl Flow {
    pub fn new() -> Self {
        Self {
            diagram: ActivityDiagram::named("activity"),
            last: None,
            blocks: Vec::new(),
        }
    }

    /// Starts a flow that follows nothing.
    pub fn start(&mut self) {
        self.last = Some(self.diagram.add("start", NodeKind::Initial));
    }

    /// Adds a node after the last one, and gives its number.
    pub fn append(&mut self, name: &str, kind: NodeKind) -> usize {
        // A diagram may leave out its `start`.
        if self.diagram.is_empty() {
            self.start();
        }
        let node = self.diagram.add(name, kind);
        self.go_to(node);
        node
    }

    fn go_to(&mut self, node: usize) {
        if let Some(last) = self.last {
            self.diagram.connect(last, node);
        }
        self.last = Some(node);
    }

    /// Lets nothing follow the last node.
    pub fn detach(&mut self) {
        self.last = None;
    }

    pub fn open(&mut self, kind: BlockKind, line: u64) -> Result<(), String> {
        if self.blocks.len() >= MAX_DEPTH {
            return Err(format!("nested deeper than the limit of {MAX_DEPTH}"));
        }
        let head = self.append(UNNAMED, kind.head_kind());
        self.blocks.push(Block {
            kind,
            line,
            head,
            ends: Vec::new(),
            is_exhaustive: false,
            backward: None,
        });
        Ok(())
    }

    /// The innermost block, which must be of the given kind.
    fn innermost(&mut self, kind: BlockKind) -> Result<&mut Block, String> {
        match self.blocks.last_mut() {
            Some(block) if block.kind == kind => Ok(block),
            _ => Err(NOT_OPEN.into()),
        }
    }

    /// Ends one branch of the innermost block, and starts the next.
    pub fn next_branch(&mut self, kind: BlockKind) -> Result<(), String> {
        let last = self.last;
        let block = self.innermost(kind)?;
        if let Some(end) = last {
            block.ends.push(end);
        }
        self.last = Some(block.head);
        Ok(())
    }

    /// Records that the flow cannot go past the innermost choice without taking a branch.
    pub fn make_choice_exhaustive(&mut self) -> Result<(), String> {
        self.innermost(BlockKind::Choice)?.is_exhaustive = true;
        Ok(())
    }

    /// Puts an action on the way back of the innermost `repeat`.
    pub fn set_backward(&mut self, name: &str) -> Result<(), String> {
        let action = self.diagram.add(name, NodeKind::Action);
        self.innermost(BlockKind::Repeat)?.backward = Some(action);
        Ok(())
    }

    /// Leads the flow to the end of the innermost loop.
    pub fn break_loop(&mut self) -> Result<(), String> {
        let is_loop = |kind| matches!(kind, BlockKind::While | BlockKind::Repeat);
        let Some(block) = self.blocks.iter_mut().rfind(|block| is_loop(block.kind)) else {
            return Err("is in no loop".into());
        };
        if let Some(end) = self.last.take() {
            block.ends.push(end);
        }
        Ok(())
    }

    /// Ends the innermost block. If it has several ends, they meet in a node of the kind `meeting`.
    pub fn close(&mut self, kind: BlockKind, meeting: NodeKind) -> Result<(), String> {
        let Some(mut block) = self.blocks.pop_if(|block| block.kind == kind) else {
            return Err(NOT_OPEN.into());
        };
        match kind {
            // The flow goes back to the loop's test, and leaves from there.
            BlockKind::While => self.go_to(block.head),
            BlockKind::Repeat => self.add_way_back(&block),
            BlockKind::Choice if !block.is_exhaustive => block.ends.push(block.head),
            BlockKind::Choice | BlockKind::Fork | BlockKind::Split => {}
        }
        if let Some(end) = self.last.take() {
            block.ends.push(end);
        }
        match block.ends[..] {
            [] => {}
            [only] => self.last = Some(only),
            _ => {
                let node = self.append(UNNAMED, meeting);
                for end in block.ends {
                    self.diagram.connect(end, node);
                }
            }
        }
        Ok(())
    }

    /// Adds the test at the end of a `repeat`, and the way from there back to its start.
    fn add_way_back(&mut self, block: &Block) {
        let test = self.append(UNNAMED, NodeKind::Decision);
        match block.backward {
            Some(action) => self.diagram.connect_path(&[test, action, block.head]),
            None => self.diagram.connect(test, block.head),
        }
    }

    /// The line of the innermost block that is still open, if any is.
    pub fn unclosed_line(&self) -> Option<u64> {
        self.blocks.last().map(|block| block.line)
    }

    /// The diagram, with an end for a flow that has none.
    pub fn finish(mut self) -> ActivityDiagram {
        if self.last.is_some() {
            self.append("end", NodeKind::FlowFinal);
        }
        self.diagram
    }
}
