//! Applies networks to runs. The arithmetic is in doubles, so that a risk does not change in any
//! printed digit with what else is scored beside it, or with where the trace is cut.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use backtrail::threads;
use tch::{Kind, Tensor};

use crate::features::{CONTEXT, Counts, Sheet, Symbol, Vocabulary};
use crate::network::Network;

/// The steps that go through a network at once: few enough to stay in a core's cache.
const SHEET: usize = 1536;

/// The mean logits of some networks for one run.
#[derive(Clone, Default)]
pub struct Logits {
    /// That a failure is coming, at each symbol.
    pub steps: Vec<f32>,
    /// That the finished run failed.
    pub verdict: f32,
}

/// Networks, and how they read a run.
pub struct Scorer<'a> {
    pub members: &'a [Vec<f32>],
    pub vocabulary: &'a Vocabulary,
    /// The window of the counts, in which case nothing older is remembered.
    pub window: Option<i64>,
}

impl Scorer<'_> {
    /// The mean logits of a sheet. Each network's memory moves on to the sheet's last step.
    fn apply(
        &self,
        networks: &mut [(Network, Tensor)],
        sheet: &Sheet,
        context: usize,
    ) -> Result<Vec<f32>> {
        let mut sum = Tensor::from(0f64);
        for (network, memory) in networks.iter_mut() {
            let (logits, found) = network.forward(
                sheet,
                self.window.is_none().then_some(&*memory),
                context as i64,
            );
            (sum, *memory) = (sum + logits, found.narrow(1, sheet.length as i64 - 1, 1));
        }
        Ok(Vec::try_from(
            (sum / networks.len() as f64)
                .to_kind(Kind::Float)
                .view([-1]),
        )?)
    }

    /// Several short runs side by side, or one long run piece by piece.
    fn score_some(
        &self,
        networks: &mut [(Network, Tensor)],
        runs: &[Vec<Symbol>],
    ) -> Result<Vec<Logits>> {
        networks
            .iter_mut()
            .for_each(|(network, memory)| *memory = network.blank());
        let (mut all, longest) = (
            vec![Logits::default(); runs.len()],
            runs.iter().map(Vec::len).max().unwrap_or(0),
        );
        let mut counts = Counts::new(self.vocabulary, self.window);
        for start in (0..=longest).step_by(SHEET) {
            let (context, end) = (start.min(CONTEXT), (longest + 1).min(start + SHEET));
            let mut sheet = Sheet::new(end - start + context);
            counts.seek(&runs[0], start - context);
            runs.iter().for_each(|symbols| {
                sheet.push(
                    symbols,
                    &counts,
                    symbols.len().min(end),
                    symbols.len() < end,
                    || true,
                )
            });
            let logits = self.apply(networks, &sheet, context)?;
            for ((symbols, own), row) in runs
                .iter()
                .zip(&mut all)
                .zip(logits.chunks(2 * sheet.length))
            {
                let row = &row[2 * context..];
                own.steps
                    .extend(row.iter().step_by(2).take(symbols.len() - start));
                own.verdict = row
                    .get(2 * (symbols.len() - start) + 1)
                    .copied()
                    .unwrap_or_default();
            }
        }
        Ok(all)
    }

    /// The logits of runs of these lengths at most, whose symbols `spell` gives when they are needed.
    pub fn score(
        &self,
        lengths: &[usize],
        spell: impl Fn(usize) -> Vec<Symbol> + Sync,
    ) -> Result<Vec<Logits>> {
        let mut order: Vec<usize> = (0..lengths.len()).collect();
        order.sort_by_key(|run| std::cmp::Reverse(lengths[*run]));
        let (mut groups, mut rest) = (Vec::new(), &order[..]);
        while let Some(longest) = rest.first() {
            groups.extend(rest.split_off(..(SHEET / (lengths[*longest] + 1)).clamp(1, rest.len())));
        }
        let next = AtomicUsize::new(0);
        let work = || -> Result<Vec<(usize, Logits)>> {
            tch::set_num_threads(1);
            let _no_gradients = tch::no_grad_guard();
            let load = |values: &Vec<f32>| {
                Network::of(
                    &Tensor::from_slice(values).to_kind(Kind::Double),
                    self.vocabulary,
                )
                .map(|network| (network.blank(), network))
            };
            let mut networks: Vec<_> = self
                .members
                .iter()
                .map(|values| load(values).map(|(memory, network)| (network, memory)))
                .collect::<Result<_>>()?;
            let mut scored = Vec::new();
            while let Some(group) = groups.get(next.fetch_add(1, Ordering::Relaxed)) {
                scored.extend(group.iter().copied().zip(self.score_some(
                    &mut networks,
                    &group.iter().map(|run| spell(*run)).collect::<Vec<_>>(),
                )?));
            }
            Ok(scored)
        };
        let mut all = vec![Logits::default(); lengths.len()];
        for part in threads::run(threads::count().min(groups.len()), work) {
            part?
                .into_iter()
                .for_each(|(run, logits)| all[run] = logits);
        }
        Ok(all)
    }
}
