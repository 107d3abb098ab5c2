//! Clock offsets between files, from pairs of cause and effect. No effect comes before its cause, so
//! each pair bounds the difference of two clocks; the bounds of all pairs combine along paths.

use std::collections::{BTreeMap, VecDeque};

use hashbrown::HashMap;

use crate::ingest::{Request, Trace};
use crate::query::spans::{Ends, endpoints};
use crate::trace::Tag;
use crate::trace::text::Interner;
use crate::{Error, Result};

/// What is known of one file's clock, in nanoseconds.
#[derive(Clone, Debug)]
pub struct Clock {
    /// The file.
    pub file: String,
    /// How many pairs tie it to other files.
    pub pairs: u64,
    /// The least and the most that it can be ahead of the reference, where the pairs bound that.
    pub ahead: [Option<i64>; 2],
    /// What to add to its times, so that no effect comes before its cause.
    pub shift: i64,
}

/// The clocks of a trace's files.
pub struct Skew {
    /// The clocks; the first is the reference.
    pub clocks: Vec<Clock>,
    /// How many effects come before their causes as the files stand.
    pub reversed: u64,
}

/// For each file of a cause and file of its effect, the shortest delay.
type Delays = BTreeMap<(usize, usize), i64>;

/// Raises shifts until each effect is no earlier than its cause. Fails if no shifts can do that.
fn settle(delays: &Delays, shifts: &mut [Option<i64>], backwards: bool) -> Result<()> {
    for _ in 0..=shifts.len() {
        let mut has_changed = false;
        for (&(cause, effect), delay) in delays {
            let (from, to) = if backwards {
                (effect, cause)
            } else {
                (cause, effect)
            };
            let least = shifts[from].map(|shift| shift.saturating_sub(*delay));
            has_changed |= least > shifts[to];
            shifts[to] = shifts[to].max(least);
        }
        if !has_changed {
            return Ok(());
        }
    }
    Err(Error::request(
        "no constant shifts put every effect after its cause: a clock drifts or was set, or the selectors pair the wrong events",
    ))
}

impl Skew {
    /// Pairs the first cause with the first effect of the same captures, the second with the second,
    /// and so on, whatever their times say.
    pub fn of(trace: &Trace, pairs: &[Ends]) -> Result<Self> {
        let mut files = Interner::default();
        let mut delays = Delays::new();
        let mut counts = HashMap::<usize, u64>::new();
        let mut reversed = 0;
        trace.make_rewindable()?;
        for ends in pairs {
            let mut waiting: HashMap<String, VecDeque<(bool, usize, i64)>> = HashMap::new();
            let noted = trace.annotated_timeline(
                &Request::tags([Tag::FILE])
                    .in_runs()
                    .only_for(&ends.selectors),
                |event, note| ends.annotate(event, note),
            )?;
            noted.each(|event| {
                for (endpoint, time) in
                    endpoints(event).filter_map(|endpoint| Some((endpoint, event.time?)))
                {
                    let (file, queue) = (
                        files.id(event.get(Tag::FILE)) as usize,
                        waiting.entry_ref(endpoint.key.packed()).or_default(),
                    );
                    let Some((_, other_file, other_time)) =
                        queue.pop_front_if(|(is_start, ..)| *is_start != endpoint.is_start)
                    else {
                        queue.push_back((endpoint.is_start, file, time));
                        continue;
                    };
                    let (edge, delay) = if endpoint.is_start {
                        ((file, other_file), other_time - time)
                    } else {
                        ((other_file, file), time - other_time)
                    };
                    if file != other_file {
                        delays
                            .entry(edge)
                            .and_modify(|least| *least = delay.min(*least))
                            .or_insert(delay);
                        *counts.entry(file).or_default() += 1;
                        *counts.entry(other_file).or_default() += 1;
                        if delay < 0 {
                            reversed += 1;
                        }
                    }
                }
            })?;
        }
        let mut order: Vec<usize> = counts.keys().copied().collect();
        order.sort_by_key(|file| (std::cmp::Reverse(counts[file]), files.name(*file as u32)));
        let Some(&reference) = order.first() else {
            return Ok(Self {
                clocks: Vec::new(),
                reversed,
            });
        };
        let bound = |backwards| {
            let mut shifts: Vec<Option<i64>> = (0..files.count())
                .map(|file| (file == reference).then_some(0))
                .collect();
            settle(&delays, &mut shifts, backwards).map(|()| shifts)
        };
        // A file must be shifted by at least `least`, and by at most the negative of `most`.
        let (least, most) = (bound(false)?, bound(true)?);
        let mut shifts: Vec<Option<i64>> = most
            .iter()
            .map(|most| Some(most.map_or(0, |most| (-most).min(0))))
            .collect();
        settle(&delays, &mut shifts, false)?;
        let clock = |file: usize| Clock {
            file: files.name(file as u32).into(),
            pairs: counts[&file],
            ahead: [most[file], least[file].map(|least| -least)],
            shift: shifts[file].unwrap_or(0),
        };
        Ok(Self {
            clocks: order.into_iter().map(clock).collect(),
            reversed,
        })
    }
}
