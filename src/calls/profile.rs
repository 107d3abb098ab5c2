//! Where all requests spent their time, along their critical paths.

use hashbrown::HashMap;

use super::gathering::Gathered;
use super::trees::{Operation, Operations, Trees};
use crate::query::spans::walk::walk;

/// An operation, as it is reached through a chain of others.
#[derive(Clone, Debug)]
pub struct Path {
    /// The last operation of the chain. The action of a call ends with its callee, as in `POST → oven`.
    pub operation: Operation,
    /// The index of the path that is one shorter.
    pub parent: Option<usize>,
    /// How many operations come before the last.
    pub depth: usize,
    /// How many of its spans were on a critical path.
    pub calls: u64,
    /// For how many nanoseconds requests waited for those spans alone.
    pub own_nanos: f64,
    /// The same, with all that lies in them.
    pub total_nanos: f64,
}

/// The paths of all requests.
pub struct Profile {
    /// Each path is followed by those that go on from it, in the order of their operations.
    pub paths: Vec<Path>,
    /// The figures are estimated from one request in this many.
    pub one_in: usize,
}

/// A path while it is counted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    parent: Option<u32>,
    operation: u32,
    /// The owner that it calls, if it is only a call.
    callee: Option<u32>,
}

impl Key {
    fn operation(&self, operations: &Operations) -> Operation {
        let mut operation = operations.list[self.operation as usize].clone();
        if let Some(callee) = self.callee {
            operation.action += &format!(" → {}", operations.owners.name(callee));
        }
        operation
    }
}

struct Count {
    key: Key,
    calls: u64,
    own_nanos: i128,
}

/// The paths of some requests. Each comes after its parent.
#[derive(Default)]
struct Counts {
    list: Vec<Count>,
    places: HashMap<Key, u32>,
}

impl Counts {
    #[inline]
    fn add(&mut self, key: Key, calls: u64, own_nanos: i128) -> u32 {
        let place = *self.places.entry(key).or_insert_with(|| {
            self.list.push(Count {
                key,
                calls: 0,
                own_nanos: 0,
            });
            self.list.len() as u32 - 1
        });
        let count = &mut self.list[place as usize];
        count.calls += calls;
        count.own_nanos += own_nanos;
        place
    }

    fn add_trees(&mut self, trees: &Trees, operations: &Operations) {
        let callees = trees.callees(operations);
        // The place of the path of each span that encloses the present one.
        let mut enclosing: Vec<u32> = Vec::new();
        walk(&trees.spans, |visited| {
            let Some(nanos) = visited.critical_nanos() else {
                return;
            };
            enclosing.truncate(visited.depth);
            let key = Key {
                parent: enclosing.last().copied(),
                operation: trees.operations[visited.index],
                callee: callees[visited.index],
            };
            enclosing.push(self.add(key, 1, nanos.into()));
        });
    }

    fn merge(mut self, other: Self) -> Self {
        let mut places = Vec::new();
        for count in other.list {
            let parent = count.key.parent.map(|parent| places[parent as usize]);
            let key = Key {
                parent,
                ..count.key
            };
            places.push(self.add(key, count.calls, count.own_nanos));
        }
        self
    }
}

impl Profile {
    /// The profile of a trace's spans.
    pub fn of(spans: Gathered) -> Self {
        let one_in = spans.one_in;
        let (mut counts, operations) = spans.fold(Counts::add_trees, Counts::merge);
        for count in &mut counts.list {
            count.calls *= one_in as u64;
            count.own_nanos *= one_in as i128;
        }
        let named: Vec<Operation> = counts
            .list
            .iter()
            .map(|count| count.key.operation(&operations))
            .collect();
        let operation_of = |place: usize| &named[place];

        let mut totals: Vec<i128> = counts.list.iter().map(|count| count.own_nanos).collect();
        let mut children: HashMap<Option<u32>, Vec<usize>> = HashMap::new();
        for (place, count) in counts.list.iter().enumerate().rev() {
            if let Some(parent) = count.key.parent {
                totals[parent as usize] += totals[place];
            }
            children.entry(count.key.parent).or_default().push(place);
        }
        let mut children_last_first = |parent: Option<u32>| {
            let mut places = children.remove(&parent).unwrap_or_default();
            places.sort_by(|one, other| operation_of(*other).cmp(operation_of(*one)));
            places.into_iter()
        };

        let mut paths: Vec<Path> = Vec::new();
        let mut stack: Vec<(usize, Option<usize>)> = Vec::new();
        stack.extend(children_last_first(None).map(|root| (root, None)));
        while let Some((place, parent)) = stack.pop() {
            let own = Some(paths.len());
            stack.extend(children_last_first(Some(place as u32)).map(|child| (child, own)));
            paths.push(Path {
                operation: operation_of(place).clone(),
                parent,
                depth: parent.map_or(0, |parent| paths[parent].depth + 1),
                calls: counts.list[place].calls,
                own_nanos: counts.list[place].own_nanos as f64,
                total_nanos: totals[place] as f64,
            });
        }
        Self { paths, one_in }
    }

    fn roots(&self) -> impl Iterator<Item = &Path> {
        self.paths.iter().filter(|path| path.parent.is_none())
    }

    /// How many requests there are.
    pub fn request_count(&self) -> u64 {
        self.roots().map(|root| root.calls).sum()
    }

    /// How many nanoseconds they took together.
    pub fn total_nanos(&self) -> f64 {
        self.roots().map(|root| root.total_nanos).sum()
    }

    /// For each path, the nanoseconds that one of its spans takes alone in a baseline: on the same
    /// path, or else wherever the baseline has its operation.
    pub fn usual_own_nanos(&self, baseline: &Self) -> Vec<Option<f64>> {
        let mut by_path = HashMap::new();
        let mut by_operation: HashMap<&Operation, OwnTime> = HashMap::new();
        for (place, path) in baseline.paths.iter().enumerate() {
            by_path.insert((path.parent, &path.operation), place);
            by_operation.entry(&path.operation).or_default().add(path);
        }
        let mut twins: Vec<Option<usize>> = Vec::new();
        let mut usual = Vec::new();
        for path in &self.paths {
            let twin_with = |parent| by_path.get(&(parent, &path.operation)).copied();
            let twin = match path.parent {
                None => twin_with(None),
                Some(parent) => twins[parent].and_then(|parent| twin_with(Some(parent))),
            };
            twins.push(twin);
            let on_path =
                twin.map(|twin| baseline.paths[twin].own_nanos / baseline.paths[twin].calls as f64);
            usual.push(
                on_path.or_else(|| by_operation.get(&path.operation).map(OwnTime::of_one_call)),
            );
        }
        usual
    }
}

/// The own time of an operation on all its paths.
#[derive(Default)]
struct OwnTime {
    nanos: f64,
    calls: u64,
}

impl OwnTime {
    fn add(&mut self, path: &Path) {
        self.nanos += path.own_nanos;
        self.calls += path.calls;
    }

    fn of_one_call(&self) -> f64 {
        self.nanos / self.calls as f64
    }
}
