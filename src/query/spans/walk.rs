//! A walk through nested spans that finds the critical path: the spans that their request was waiting
//! for. `spans --tree`, the waterfall and the flame graph all take it from here.

use std::cmp::Reverse;
use std::hash::Hash;
use std::ops::Range;

use hashbrown::HashMap;

use super::nesting::CoveredTime;
use crate::trace::time::MILLISECOND;

/// A span in a list, in which it names its parent by its index.
#[derive(Clone, Debug)]
pub struct Nested {
    /// From its start to its end.
    pub times: Range<i64>,
    /// The span that it lies in.
    pub parent: Option<u32>,
    /// Whether its parent did not wait for it.
    pub is_detached: bool,
}

impl Nested {
    /// How many nanoseconds it lasted.
    pub fn nanos(&self) -> i64 {
        self.times.end.saturating_sub(self.times.start)
    }
}

/// A span as the walk finds it.
pub struct Visited<'w> {
    /// Its index.
    pub index: usize,
    /// How many spans enclose it.
    pub depth: usize,
    /// Its duration, less the time in which it waited for a child.
    pub own_nanos: i64,
    /// When the request waited for this span and none of its children; `None` off the critical path.
    pub critical: Option<&'w [Range<i64>]>,
}

impl Visited<'_> {
    /// For how long the request waited for this span alone.
    pub fn critical_nanos(&self) -> Option<i64> {
        let lengths = self.critical?.iter();
        Some(lengths.map(|times| times.end - times.start).sum())
    }
}

/// The indices of some spans by their starts. Of spans that start together the longest comes first,
/// since it may enclose the others.
fn by_start(spans: &[Nested]) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..spans.len()).collect();
    indices.sort_by_key(|&index| (spans[index].times.start, Reverse(spans[index].times.end)));
    indices
}

/// Gives each span with no id a parent: the innermost span of its request that encloses it in time and
/// has no id either. `request_if_no_id` tells those spans, and their requests.
pub fn nest_by_time<R: Hash + Eq>(
    spans: &mut [Nested],
    request_if_no_id: impl Fn(usize) -> Option<R>,
) {
    // For each request, the spans that may enclose its next span, the outermost first.
    let mut stacks: HashMap<R, Vec<usize>> = HashMap::new();
    for index in by_start(spans) {
        let Some(request) = request_if_no_id(index) else {
            continue;
        };
        let stack = stacks.entry(request).or_default();
        while let Some(&outer) = stack.last() {
            if spans[outer].times.end >= spans[index].times.end {
                spans[index].parent = Some(outer as u32);
                break;
            }
            stack.pop();
        }
        stack.push(index);
    }
}

/// Calls `visit` with each span, after its parent and its elder siblings with all that lies in them.
pub fn walk(spans: &[Nested], mut visit: impl FnMut(Visited)) {
    let by_start = by_start(spans);
    let mut walk = Walk {
        spans,
        last_children: vec![None; spans.len()],
        elder_siblings: vec![None; spans.len()],
        is_visited: vec![false; spans.len()],
        stack: Vec::new(),
        children: Vec::new(),
        critical: Vec::new(),
    };
    for &index in &by_start {
        if let Some(parent) = spans[index].parent {
            walk.elder_siblings[index] = walk.last_children[parent as usize].replace(index as u32);
        }
    }
    let roots = by_start
        .iter()
        .filter(|index| spans[**index].parent.is_none());
    // Spans whose parents form a loop have no root, and become roots once the others are done.
    for &root in roots.chain(&by_start) {
        walk.visit_tree(root, &mut visit);
    }
}

/// A depth-first walk. It keeps a stack of its own, since a trace may nest deeper than calls can.
struct Walk<'s> {
    spans: &'s [Nested],
    /// For each span, its child that starts last.
    last_children: Vec<Option<u32>>,
    /// For each span, its parent's child that starts before it.
    elder_siblings: Vec<Option<u32>>,
    is_visited: Vec<bool>,
    stack: Vec<Pending>,
    /// Buffers that serve span after span.
    children: Vec<usize>,
    critical: Vec<Range<i64>>,
}

/// A span that the walk has yet to visit.
struct Pending {
    index: usize,
    depth: usize,
    /// When the request waited for it; `None` off the critical path.
    awaited: Option<Range<i64>>,
}

impl Walk<'_> {
    fn visit_tree(&mut self, root: usize, visit: &mut impl FnMut(Visited)) {
        self.stack.push(Pending {
            index: root,
            depth: 0,
            awaited: Some(self.spans[root].times.clone()),
        });
        while let Some(pending) = self.stack.pop() {
            if self.is_visited[pending.index] {
                continue;
            }
            self.is_visited[pending.index] = true;
            let own_nanos = self.stack_children(&pending);
            if let Some(awaited) = &pending.awaited {
                self.find_critical(awaited);
            }
            visit(Visited {
                index: pending.index,
                depth: pending.depth,
                own_nanos,
                critical: pending.awaited.map(|_| self.critical.as_slice()),
            });
        }
    }

    /// Puts a span's children on the stack with the first on top, and lists in `children` the places there
    /// of those that it waited for. Returns the span's own time.
    fn stack_children(&mut self, parent: &Pending) -> i64 {
        self.children.clear();
        let mut next = self.last_children[parent.index];
        while let Some(child) = next {
            let index = child as usize;
            if !self.spans[index].is_detached {
                self.children.push(self.stack.len());
            }
            self.stack.push(Pending {
                index,
                depth: parent.depth + 1,
                awaited: None,
            });
            next = self.elder_siblings[index];
        }
        self.children.reverse();

        let span = &self.spans[parent.index];
        let mut covered = CoveredTime::NONE;
        for &place in &self.children {
            covered.add(&span.times, &self.spans[self.stack[place].index].times);
        }
        covered.own_time(span.nanos())
    }

    /// Goes back through the time that the request waited for a span, each time into the child that
    /// ended last. The gaps between those children are the span's own share.
    fn find_critical(&mut self, awaited: &Range<i64>) {
        let spans = self.spans;
        let stack = &mut self.stack;
        self.children
            .sort_by_key(|&place| Reverse(spans[stack[place].index].times.end));
        self.critical.clear();
        let mut cursor = awaited.end;
        let mut is_last = true;
        for &place in &self.children {
            let times = &spans[stack[place].index].times;
            let overlaps = times.start < cursor && times.end > awaited.start;
            // The last child may outlast its parent. An earlier child is on the path only if it
            // ended before the next child on the path started; otherwise the two ran side by side.
            if !overlaps || !(is_last || ends_by(times, cursor)) {
                continue;
            }
            if times.end < cursor {
                self.critical.push(times.end..cursor);
            }
            let start = times.start.max(awaited.start);
            stack[place].awaited = Some(start..times.end.min(cursor));
            cursor = start;
            is_last = false;
        }
        if awaited.start < cursor {
            self.critical.push(awaited.start..cursor);
        }
    }
}

/// Whether a span ends by some time, or so little later that rounded times may be the reason.
fn ends_by(span: &Range<i64>, time: i64) -> bool {
    let nanos = span.end.saturating_sub(span.start);
    let tolerance = (nanos / 2).min(MILLISECOND).max(nanos / 20);
    span.end.saturating_sub(time) <= tolerance
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The critical nanoseconds of a root and its children.
    fn shares(root: Range<i64>, children: impl IntoIterator<Item = Range<i64>>) -> Vec<i64> {
        let span = |times, parent| Nested {
            times,
            parent,
            is_detached: false,
        };
        let mut spans = vec![span(root, None)];
        spans.extend(children.into_iter().map(|times| span(times, Some(0))));
        let mut shares = Vec::new();
        walk(&spans, |visited| {
            shares.push(visited.critical_nanos().unwrap_or(0))
        });
        shares
    }

    #[test]
    fn the_critical_path_is_as_long_as_its_root_though_a_childs_clock_is_early() {
        assert_eq!(shares(100..200, [70..150, 160..170]), [40, 50, 10]);
    }

    #[test]
    fn calls_in_a_row_are_all_critical_though_their_rounded_times_overlap() {
        assert_eq!(shares(0..100, [0..51, 50..100]), [0, 50, 50]);
        assert_eq!(shares(0..100, [0..80, 10..100]), [10, 0, 90]);
    }
}
