//! A model, and its file: safetensors with a tensor for each network, and all else as JSON in the
//! metadata. Loading one runs no code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use backtrail::ingest::templates::Templates;
use backtrail::output::destination::NewFile;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use crate::episodes::Calibration;
use crate::features::{Speller, Vocabulary};
use crate::naming::Naming;
use crate::network::Network;
use crate::runs::{Run, Runs};
use crate::scoring::Scorer;

const KEY: &str = "backtrail.model";
/// The version that is written. Every earlier one is read.
const VERSION: u32 = 2;
const MAX_BYTES: u64 = 256 << 20;

/// From a logit to a risk, and the logit from which on the answer is yes.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Decision {
    pub calibration: Calibration,
    pub threshold: f32,
}

#[derive(Deserialize, Serialize)]
pub struct Model {
    #[serde(skip)]
    pub members: Vec<Vec<f32>>,
    pub vocabulary: Vocabulary,
    pub templates: Templates,
    #[serde(default)]
    pub naming: Naming,
    /// The selector of what it foresees, unless it learnt from labels.
    pub target: Option<String>,
    pub horizon: Option<i64>,
    /// The window of its counts, if it learnt from one long trace.
    pub window: Option<i64>,
    pub alarm: Decision,
    /// The verdict on a finished run, unless it learnt from one long trace.
    pub verdict: Option<Decision>,
    /// What counts of kinds that no passing run had add to the verdict's logit, where no run failed:
    /// the logarithm of how rare that is among passing runs.
    pub new_counts: f32,
    /// The hashes of the passing runs' counts of kinds.
    pub count_vectors: BTreeSet<u32>,
}

/// What a model says of one run.
pub struct Forecast {
    /// The logit of a coming failure, at each step.
    pub logits: Vec<f32>,
    /// The step of the first alarm.
    pub alarm: Option<usize>,
    /// The risk that the finished run failed, and whether that is the verdict.
    pub risk: f64,
    pub is_flagged: bool,
}

/// The logit at each step. A hidden step leaves it as it was, so that no failure is its own warning.
pub fn per_step(runs: &Runs, run: &Run, logits: &[f32]) -> Vec<f32> {
    let (mut logits, mut last) = (logits.iter(), -30.0);
    let next = |step| {
        last = if runs.sort(step).is_hidden {
            last
        } else {
            logits.next().copied().unwrap_or(last)
        };
        last
    };
    run.steps.iter().map(next).collect()
}

fn checksum<'b>(parts: impl IntoIterator<Item = &'b [u8]>) -> u32 {
    let mut sum = flate2::Crc::new();
    parts.into_iter().for_each(|part| sum.update(part));
    sum.sum()
}

/// A hash of how often each kind occurs in a run.
pub fn count_vector(runs: &Runs, run: &Run) -> u32 {
    let mut counts: BTreeMap<&str, u32> = BTreeMap::new();
    run.steps
        .iter()
        .map(|step| runs.sort(step))
        .filter(|sort| !sort.is_hidden)
        .for_each(|sort| *counts.entry(&sort.kind).or_default() += 1);
    checksum([counts
        .iter()
        .map(|(kind, count)| format!("{kind}\n{count}\n"))
        .collect::<String>()
        .as_bytes()])
}

impl Model {
    pub fn forecast(&self, runs: &Runs) -> Result<Vec<Forecast>> {
        let (speller, lengths): (_, Vec<usize>) = (
            Speller::new(&self.vocabulary, runs),
            runs.list.iter().map(|run| run.steps.len()).collect(),
        );
        let scorer = Scorer {
            members: &self.members,
            vocabulary: &self.vocabulary,
            window: self.window,
        };
        let scored = scorer.score(&lengths, |run| {
            speller.symbols(&runs.list[run].steps, false)
        })?;
        let forecast = |(run, scored): (&Run, crate::scoring::Logits)| {
            let logits = per_step(runs, run, &scored.steps);
            let (decision, logit) = self.verdict.map_or_else(
                || (self.alarm, logits.iter().copied().fold(f32::MIN, f32::max)),
                |verdict| {
                    let is_new = self.new_counts > 0.0
                        && !self.count_vectors.contains(&count_vector(runs, run));
                    (
                        verdict,
                        scored.verdict + if is_new { self.new_counts } else { 0.0 },
                    )
                },
            );
            Forecast {
                alarm: logits
                    .iter()
                    .position(|logit| *logit >= self.alarm.threshold),
                risk: decision.calibration.risk(logit),
                is_flagged: logit >= decision.threshold,
                logits,
            }
        };
        Ok(runs.list.iter().zip(scored).map(forecast).collect())
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let (rest, weights): (_, Vec<Vec<u8>>) = (
            serde_json::to_string(self)?,
            self.members
                .iter()
                .map(|values| {
                    values
                        .iter()
                        .flat_map(|value| value.to_le_bytes())
                        .collect()
                })
                .collect(),
        );
        let sum = checksum(weights.iter().map(Vec::as_slice).chain([rest.as_bytes()]));
        let views = weights.iter().enumerate().map(|(member, bytes)| {
            Ok((
                format!("network{member}"),
                TensorView::new(Dtype::F32, vec![bytes.len() / 4], bytes)?,
            ))
        });
        // One entry, since several would be written in no fixed order.
        let metadata = [(KEY.to_owned(), format!("{VERSION} {sum} {rest}"))].into();
        Ok(NewFile::save(
            path,
            &safetensors::serialize(views.collect::<Result<Vec<_>>>()?, Some(metadata))?,
        )?)
    }

    pub fn load(path: &Path) -> Result<Self> {
        let size = path.metadata().map_err(backtrail::Error::io(path))?.len();
        ensure!(
            size <= MAX_BYTES,
            "{}: not a model of backtrail: it is larger than {} MB",
            path.display(),
            MAX_BYTES >> 20
        );
        Self::parse(&std::fs::read(path).map_err(backtrail::Error::io(path))?)
            .map_err(|error| anyhow!("{}: {error:#}", path.display()))
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        const DAMAGED: &str = "the model is damaged; train it again";
        let (Ok((_, header)), Ok(tensors)) = (
            SafeTensors::read_metadata(bytes),
            SafeTensors::deserialize(bytes),
        ) else {
            bail!("not a model of backtrail, or one that is cut short")
        };
        let entry = header
            .metadata()
            .as_ref()
            .and_then(|entries| entries.get(KEY))
            .context("a safetensors file, but not a model of backtrail")?;
        let [version, sum, rest] = entry.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            bail!(DAMAGED)
        };
        ensure!(
            version.parse::<u32>().context(DAMAGED)? <= VERSION,
            "a model in format {version}, from a newer backtrail; this one reads up to {VERSION}"
        );
        let weights: Vec<&[u8]> = (0..tensors.len())
            .map(|member| Ok(tensors.tensor(&format!("network{member}"))?.data()))
            .collect::<Result<_>>()
            .context(DAMAGED)?;
        ensure!(
            !weights.is_empty()
                && sum == checksum(weights.iter().copied().chain([rest.as_bytes()])).to_string(),
            DAMAGED
        );
        let members = weights
            .iter()
            .map(|bytes| {
                bytes
                    .as_chunks()
                    .0
                    .iter()
                    .map(|value| f32::from_le_bytes(*value))
                    .collect()
            })
            .collect();
        let model = Self {
            members,
            ..serde_json::from_str(rest).context(DAMAGED)?
        };
        model
            .members
            .iter()
            .try_for_each(|values| {
                Network::of(&tch::Tensor::from_slice(values), &model.vocabulary).map(drop)
            })
            .context(DAMAGED)?;
        Ok(model)
    }
}
