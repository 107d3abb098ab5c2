//! Fits one network to some examples, and stops when it gains no more on those held out.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use fastrand::Rng;
use tch::nn::{self, OptimizerConfig};
use tch::{Device, Kind, Reduction, Tensor};

use crate::features::{Counts, Sheet, Symbol, Vocabulary};
use crate::network::Network;

/// About how many steps, and at most how many examples, make one update.
const BATCH: (usize, usize) = (6000, 64);
const MAX_EPOCHS: usize = 60;
/// An epoch has at least and at most this many updates, whatever the number of examples.
const UPDATES: (usize, usize) = (24, 120);
/// After this many epochs with no gain the rate of learning is cut, and after twice as many it ends.
const PATIENCE: usize = 3;
/// The share of tokens that training leaves out, and the weight of the highest risk in a passing run.
const DROPOUT: f32 = 0.25;
const PEAK: f64 = 0.3;

/// A piece of a run, and what the network should say of it.
#[derive(Clone)]
pub struct Example {
    pub symbols: Arc<[Symbol]>,
    /// The counts at its start.
    pub counts: Counts,
    pub steps: Range<usize>,
    /// For each of its first steps, whether a failure is coming, if that is to be learnt there.
    pub coming: Vec<Option<bool>>,
    /// Whether the run failed, if the piece ends it.
    pub verdict: Option<bool>,
    pub weight: f32,
}

/// What all networks of a model share.
pub struct Setting<'a> {
    pub vocabulary: &'a Vocabulary,
    pub remembers: bool,
}

/// The summed loss of some examples. Each one's steps together count as much as its verdict.
fn loss(
    network: &Network,
    setting: &Setting,
    examples: &[&Example],
    mut random: Option<&mut Rng>,
) -> Tensor {
    let mut sheet = Sheet::new(
        examples
            .iter()
            .map(|example| example.steps.len() + 1)
            .max()
            .unwrap_or(1),
    );
    let (mut wanted, mut weights) = (
        vec![0f32; examples.len() * sheet.length * 2],
        vec![0f32; examples.len() * sheet.length * 2],
    );
    for (row, example) in examples.iter().enumerate() {
        sheet.push(
            &example.symbols,
            &example.counts,
            example.steps.end,
            example.verdict.is_some(),
            || random.as_mut().is_none_or(|random| random.f32() >= DROPOUT),
        );
        let share = example.weight / example.coming.iter().flatten().count().max(1) as f32;
        let at_steps = example
            .coming
            .iter()
            .enumerate()
            .filter_map(|(step, coming)| Some((2 * step, (*coming)?, share)));
        for (place, truth, weight) in at_steps.chain(
            example
                .verdict
                .map(|failed| (2 * example.steps.len() + 1, failed, example.weight)),
        ) {
            (
                wanted[row * sheet.length * 2 + place],
                weights[row * sheet.length * 2 + place],
            ) = (f32::from(u8::from(truth)), weight);
        }
    }
    let logits = network
        .forward(
            &sheet,
            setting.remembers.then(|| network.blank()).as_ref(),
            0,
        )
        .0;
    let [wanted, weights] =
        [wanted, weights].map(|values| Tensor::from_slice(&values).view_as(&logits));
    let each =
        logits.binary_cross_entropy_with_logits(&wanted, Some(&weights), None, Reduction::Sum);
    // One step that is too high is a false alarm, so a passing run's highest counts as well.
    let quiet = (1.0f64 - &wanted) * &weights;
    let peaks = (logits.select(2, 0) - quiet.select(2, 0).eq(0.0) * 30.0)
        .amax([1], false)
        .softplus();
    each + (peaks * quiet.select(2, 0).sum_dim_intlist(1, false, None::<Kind>)).sum(None::<Kind>)
        * PEAK
}

/// Examples of about one length together, so that little is padding.
fn batches<'e>(examples: &'e [Example], random: &mut Rng) -> Vec<Vec<&'e Example>> {
    let mut sorted: Vec<(usize, &Example)> = examples
        .iter()
        .map(|example| ((example.steps.len() + 30) * random.usize(100..250), example))
        .collect();
    sorted.sort_by_key(|(length, _)| *length);
    let mut batches: Vec<Vec<&Example>> = Vec::new();
    for (_, example) in sorted {
        match batches.last_mut().filter(|batch| {
            batch.len() < BATCH.1.min(examples.len() / 4)
                && batch.len() * example.steps.len() < BATCH.0
        }) {
            Some(batch) => batch.push(example),
            None => batches.push(vec![example]),
        }
    }
    random.shuffle(&mut batches);
    batches
}

/// The values of the network that did best on `held_out`. `draw` gives the examples of one pass.
pub fn fit(
    setting: &Setting,
    draw: impl Fn(&mut Rng) -> Vec<Example>,
    held_out: &[Example],
    seed: u64,
    report: impl Fn(usize, f64),
) -> Result<Vec<f32>> {
    let (mut random, store) = (Rng::with_seed(seed), nn::VarStore::new(Device::Cpu));
    let values = store.root().var_copy(
        "values",
        &Tensor::from_slice(&Network::random(setting.vocabulary, &mut random)),
    );
    let mut rate = 0.004;
    let mut optimizer = nn::AdamW {
        wd: 0.05,
        ..Default::default()
    }
    .build(&store, rate)?;
    // The mean of the recent values is steadier than the last of them.
    let mut mean = values.detach().copy();
    let (checks, total) = (
        batches(held_out, &mut random),
        held_out
            .iter()
            .map(|example| f64::from(example.weight))
            .sum::<f64>(),
    );
    let (mut best, mut since) = ((f64::MAX, mean.copy()), 0);
    for epoch in 1..=MAX_EPOCHS {
        let mut updates = 0;
        while updates < UPDATES.0 {
            for batch in batches(&draw(&mut random), &mut random)
                .into_iter()
                .take(UPDATES.1)
            {
                let loss = loss(
                    &Network::of(&values, setting.vocabulary)?,
                    setting,
                    &batch,
                    Some(&mut random),
                );
                optimizer.backward_step_clip_norm(&(loss / batch.len() as f64), 2.0);
                _ = mean.lerp_(&values.detach(), 0.08);
                updates += 1;
            }
        }
        let network = Network::of(&mean, setting.vocabulary)?;
        let error = tch::no_grad(|| {
            checks
                .iter()
                .take(UPDATES.1)
                .map(|batch| loss(&network, setting, batch, None).double_value(&[]))
                .sum::<f64>()
        }) / total;
        report(epoch, error);
        since = if error < best.0 - 0.001 { 0 } else { since + 1 };
        if error < best.0 {
            best = (error, mean.copy());
        }
        if since == 2 * PATIENCE {
            break;
        }
        if since == PATIENCE {
            rate *= 0.3;
            optimizer.set_lr(rate);
        }
    }
    Ok(Vec::try_from(best.1.to_kind(Kind::Float))?)
}
