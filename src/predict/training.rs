//! From labelled runs to a model. Each of a few networks holds out a different part of the runs, so
//! every run is scored by a network that never saw it. Those scores give the calibration and the
//! thresholds, and the model is the mean of the networks.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, bail, ensure};
use backtrail::cli::console;
use backtrail::cli::predictor::Train;
use backtrail::threads;
use backtrail::trace::text::counted;
use fastrand::Rng;

use crate::departures::{Normal, with_stranger};
use crate::episodes::{Calibration, Episode, Figures, episodes, threshold};
use crate::features::{CONTEXT, Counts, Speller, Symbol, Vocabulary};
use crate::fitting::{Example, Setting, fit};
use crate::model::{Decision, Model, count_vector, per_step};
use crate::runs::{Run, Runs};
use crate::scoring::{Logits, Scorer};

const MEMBERS: usize = 4;
/// The fewest failures and passing runs that can be learnt from: two for each part that is held out.
const LEAST: usize = 2 * MEMBERS;
/// The most steps of a run that are learnt from, and the steps in a piece of one long trace.
const LONGEST: usize = 4096;
const PIECE: usize = 256;

/// The runs to learn from, and how.
struct Course<'a> {
    all: &'a Runs,
    runs: Vec<&'a Run>,
    symbols: Vec<Arc<[Symbol]>>,
    vocabulary: &'a Vocabulary,
    horizon: Option<i64>,
    window: Option<i64>,
    has_failures: bool,
    normal: Normal,
}

impl Course<'_> {
    /// Whether a failure is coming after a step; nothing is to be learnt once a run has failed.
    fn is_coming(&self, run: &Run, time: i64) -> Option<bool> {
        let passed = run.failures.partition_point(|failure| *failure <= time);
        let within = |horizon: i64| {
            run.failures
                .get(passed)
                .is_some_and(|failure| failure - time <= horizon)
        };
        (passed == 0 || self.window.is_some()).then(|| {
            self.horizon
                .filter(|_| !run.failures.is_empty())
                .map_or(run.has_failed(), within)
        })
    }

    fn whole(
        &self,
        symbols: Arc<[Symbol]>,
        failed: bool,
        weight: f32,
        coming: impl Fn(usize, &Symbol) -> Option<bool>,
    ) -> Example {
        let (mut counts, steps) = (
            Counts::new(self.vocabulary, None),
            symbols.len().saturating_sub(LONGEST)..symbols.len(),
        );
        counts.seek(&symbols, steps.start);
        Example {
            coming: steps
                .clone()
                .map(|step| coming(step, &symbols[step]))
                .collect(),
            symbols,
            counts,
            steps,
            verdict: Some(failed),
            weight,
        }
    }

    /// The examples, each with the part that holds it out. One long trace is parted by time.
    fn examples(&self, parts: &[usize]) -> Vec<(usize, Example)> {
        let mut examples = Vec::new();
        for (index, (run, symbols)) in self.runs.iter().zip(&self.symbols).enumerate() {
            if self.window.is_none() {
                examples.push((
                    parts[index],
                    self.whole(symbols.clone(), run.has_failed(), 1.0, |_, symbol| {
                        self.is_coming(run, symbol.time)
                    }),
                ));
                continue;
            }
            let mut counts = Counts::new(self.vocabulary, self.window);
            for start in (0..symbols.len()).step_by(PIECE) {
                let steps = start.saturating_sub(CONTEXT)..symbols.len().min(start + PIECE);
                counts.seek(symbols, steps.start);
                let coming = steps
                    .clone()
                    .map(|step| {
                        self.is_coming(run, symbols[step].time)
                            .filter(|_| step >= start)
                    })
                    .collect();
                examples.push((
                    start * MEMBERS / symbols.len(),
                    Example {
                        symbols: symbols.clone(),
                        counts: counts.clone(),
                        steps,
                        coming,
                        verdict: None,
                        weight: 1.0,
                    },
                ));
            }
        }
        examples
    }

    /// Real examples, and made-up failures beside them.
    fn with_departures(&self, real: &[&Example], random: &mut Rng) -> Vec<Example> {
        let mut examples: Vec<Example> = real.iter().map(|example| (*example).clone()).collect();
        let passing: Vec<&[Symbol]> = real
            .iter()
            .filter(|example| example.verdict == Some(false))
            .map(|example| &example.symbols[..])
            .collect();
        for symbols in passing
            .iter()
            .filter(|_| !self.has_failures || random.u8(..8) == 0)
            .collect::<Vec<_>>()
        {
            let (changed, place) = if self.has_failures {
                with_stranger(symbols, random)
            } else {
                self.normal.departure(symbols, random)
            };
            examples.extend((!self.has_failures && random.bool()).then(|| {
                self.whole(
                    self.normal.variation(symbols, random).into(),
                    false,
                    1.0,
                    |_, _| Some(false),
                )
            }));
            examples.push(self.whole(
                changed.into(),
                true,
                if self.has_failures { 0.1 } else { 1.0 },
                |step, _| (step >= place).then_some(true),
            ));
        }
        examples
    }

    fn fit_members(&self, examples: &[(usize, Example)], seed: u64) -> Result<Vec<Vec<f32>>> {
        let (next, setting) = (
            AtomicUsize::new(0),
            Setting {
                vocabulary: self.vocabulary,
                remembers: self.window.is_none(),
            },
        );
        let fit_one = |member: usize| {
            let part = |is_own: bool| {
                examples
                    .iter()
                    .filter(|(part, _)| (*part == member) == is_own)
                    .map(|(_, example)| example)
                    .collect::<Vec<_>>()
            };
            let (learnt, seed) = (
                part(false),
                seed.wrapping_mul(MEMBERS as u64)
                    .wrapping_add(member as u64),
            );
            let held_out = if self.has_failures {
                part(true).into_iter().cloned().collect()
            } else {
                self.with_departures(&part(true), &mut Rng::with_seed(!seed))
            };
            let report = |epoch, loss| {
                console::status(format!(
                    "network {}/{MEMBERS}, epoch {epoch}, loss {loss:.3}",
                    member + 1
                ))
            };
            tch::set_num_threads(1);
            (
                member,
                fit(
                    &setting,
                    |random| self.with_departures(&learnt, random),
                    &held_out,
                    seed,
                    report,
                ),
            )
        };
        let work = || {
            std::iter::from_fn(|| {
                Some(next.fetch_add(1, Ordering::Relaxed))
                    .filter(|member| *member < MEMBERS)
                    .map(fit_one)
            })
            .collect::<Vec<_>>()
        };
        let mut members: Vec<_> = threads::run(threads::count().min(MEMBERS), work)
            .into_iter()
            .flatten()
            .collect();
        members.sort_by_key(|(member, _)| *member);
        members.into_iter().map(|(_, values)| values).collect()
    }

    /// Each of some runs' logits from the network that held it out, or each stretch's in a long trace.
    fn held_out_logits(
        &self,
        members: &[Vec<f32>],
        runs: &[Arc<[Symbol]>],
        parts: &[usize],
    ) -> Result<Vec<Logits>> {
        let mut all: Vec<Logits> = runs
            .iter()
            .map(|symbols| Logits {
                steps: vec![0.0; symbols.len()],
                verdict: 0.0,
            })
            .collect();
        for member in 0..MEMBERS {
            let own: Vec<usize> = (0..runs.len())
                .filter(|run| parts[*run] == member || self.window.is_some())
                .collect();
            let scorer = Scorer {
                members: &members[member..=member],
                vocabulary: self.vocabulary,
                window: self.window,
            };
            for (run, logits) in own.iter().zip(scorer.score(
                &own.iter().map(|run| runs[*run].len()).collect::<Vec<_>>(),
                |at| runs[own[at]].to_vec(),
            )?) {
                let is_own = |step: &usize| {
                    self.window.is_none()
                        || step / PIECE * PIECE * MEMBERS / logits.steps.len() == member
                };
                (0..logits.steps.len())
                    .filter(is_own)
                    .for_each(|step| all[*run].steps[step] = logits.steps[step]);
                all[*run].verdict = logits.verdict;
            }
        }
        Ok(all)
    }

    fn verdict(&self, cases: &[(f32, bool, f32)], cap: f64) -> Decision {
        let scores = |failed: bool| {
            cases
                .iter()
                .filter(|case| case.1 == failed)
                .map(|case| case.0)
                .collect::<Vec<f32>>()
        };
        let (passing, failing) = (scores(false), scores(true));
        // Made-up failures are as many as the passing runs, which real ones seldom are.
        let worth = if self.has_failures { 1.0 } else { 0.1 };
        let merit = |threshold: f32, alarms: usize| {
            worth * failing.iter().filter(|score| **score >= threshold).count() as f64
                - alarms as f64
        };
        Decision {
            calibration: Calibration::fit(cases),
            threshold: threshold(&passing, &failing, cap, merit),
        }
    }

    /// A failure counts in full if it is called about as early as the cap allows, and by half if later.
    fn alarm(
        &self,
        episodes: &[Episode],
        risks: &[Vec<f32>],
        logits: &[Logits],
        cap: f64,
    ) -> Decision {
        let peak = |episode: &Episode| {
            risks[episode.run][episode.steps.clone()]
                .iter()
                .copied()
                .fold(f32::MIN, f32::max)
        };
        let (failing, passing): (Vec<&Episode>, Vec<&Episode>) = episodes
            .iter()
            .partition(|episode| episode.failure.is_some());
        let [failing_peaks, passing_peaks] = [&failing, &passing].map(|episodes| {
            episodes
                .iter()
                .map(|episode| peak(episode))
                .collect::<Vec<_>>()
        });
        let lead = |episode: &Episode, threshold: f32| {
            let step = episode
                .steps
                .clone()
                .find(|step| risks[episode.run][*step] >= threshold)?;
            Some((episode.failure? - self.runs[episode.run].steps[step].time) as f64)
        };
        let lowest = threshold(&passing_peaks, &[], cap, |_, alarms| alarms as f64);
        let credit = |episode: &Episode, threshold| {
            lead(episode, threshold)
                .zip(lead(episode, lowest))
                .map_or(0.0, |(lead, best)| 0.5 + 0.5 * (lead / best).min(1.0))
        };
        let merit = |threshold, alarms| {
            failing
                .iter()
                .map(|episode| credit(episode, threshold))
                .sum::<f64>()
                / failing.len().max(1) as f64
                - alarms as f64 / passing.len() as f64
        };
        let mut cases = Vec::new();
        for ((run, symbols), logits) in self.runs.iter().zip(&self.symbols).zip(logits) {
            let every = if self.window.is_some() {
                symbols.len() / 100_000 + 1
            } else {
                symbols.len() / 32 + 1
            };
            let weight = if self.window.is_some() {
                1.0
            } else {
                every as f32 / symbols.len() as f32
            };
            cases.extend(symbols.iter().zip(&logits.steps).step_by(every).filter_map(
                |(symbol, logit)| Some((*logit, self.is_coming(run, symbol.time)?, weight)),
            ));
        }
        let cases = if self.has_failures { &cases[..] } else { &[] };
        Decision {
            calibration: Calibration::fit(cases),
            threshold: threshold(&passing_peaks, &failing_peaks, cap, merit),
        }
    }
}

/// The window of the counts, if the runs are too few to be the examples themselves.
fn window(runs: &[&Run], horizon: Option<i64>) -> Result<Option<i64>> {
    let failed = runs.iter().filter(|run| run.has_failed()).count();
    ensure!(
        horizon.is_none_or(|horizon| horizon > 0),
        "--horizon must be longer than nothing"
    );
    ensure!(
        horizon.is_none()
            || runs
                .iter()
                .all(|run| run.steps.iter().all(|step| step.is_timed)),
        "--horizon needs events with times"
    );
    if runs.len() - failed >= LEAST && (failed == 0 || failed >= LEAST) {
        return Ok(None);
    }
    let all: Vec<Episode> = runs
        .iter()
        .flat_map(|run| episodes(0, run, horizon))
        .collect();
    let failures = all
        .iter()
        .filter(|episode| episode.failure.is_some())
        .count();
    let advice =
        "record more, cut the trace into runs with --run-by, or give --horizon for one long trace";
    match horizon {
        Some(_) if failures >= LEAST && all.len() - failures >= LEAST => Ok(horizon),
        _ if (1..LEAST).contains(&failures) => {
            bail!("too few failures to learn from: {failures}, where {LEAST} are needed; {advice}")
        }
        Some(_) if failures > 0 => {
            bail!("a failure is nearly always within --horizon; give a shorter one")
        }
        _ => bail!(
            "too few passing runs to learn from: {}, where {LEAST} are needed; {advice}",
            counted(runs.len() - failed, "run")
        ),
    }
}

/// A model without its target and templates, and its figures on what it held out.
pub fn train(all: &Runs, flags: &Train) -> Result<(Model, Vec<Figures>)> {
    let runs: Vec<&Run> = all.list.iter().filter(|run| run.label.is_some()).collect();
    let (window, vocabulary) = (window(&runs, flags.horizon)?, Vocabulary::of(all, &runs));
    let (speller, mut random) = (Speller::new(&vocabulary, all), Rng::with_seed(flags.seed));
    let symbols: Vec<Arc<[Symbol]>> = runs
        .iter()
        .map(|run| speller.symbols(&run.steps, !run.has_failed()).into())
        .collect();
    let has_failures = runs.iter().any(|run| run.has_failed());
    let vectors: Vec<u32> = runs
        .iter()
        .filter(|run| !run.has_failed())
        .map(|run| count_vector(all, run))
        .collect();
    let course = Course {
        normal: Normal::of(
            symbols
                .iter()
                .map(|symbols| &symbols[..])
                .filter(|_| !has_failures),
        ),
        has_failures,
        all,
        runs,
        symbols,
        vocabulary: &vocabulary,
        horizon: flags.horizon,
        window,
    };
    let (mut order, mut parts): (Vec<usize>, _) =
        ((0..course.runs.len()).collect(), vec![0; course.runs.len()]);
    random.shuffle(&mut order);
    order.sort_by_key(|run| course.runs[*run].has_failed());
    order
        .into_iter()
        .enumerate()
        .for_each(|(place, run)| parts[run] = place % MEMBERS);
    let examples = course.examples(&parts);
    ensure!(
        (0..MEMBERS).all(|member| examples.iter().any(|(part, _)| *part == member)),
        "too few events to learn from; about {} are needed",
        MEMBERS * PIECE
    );
    let members = course.fit_members(&examples, flags.seed)?;
    let logits = course.held_out_logits(&members, &course.symbols, &parts)?;
    let mut verdicts: Vec<_> = course
        .runs
        .iter()
        .zip(&logits)
        .map(|(run, logits)| (logits.verdict, run.has_failed(), 1.0))
        .collect();
    let mut new_counts = 0.0;
    if !course.has_failures {
        // A run that is alone with its counts would have been new, had it been held out.

        let mut sharing = hashbrown::HashMap::<_, usize>::new();
        vectors
            .iter()
            .for_each(|vector| *sharing.entry(vector).or_default() += 1);
        let lone: Vec<usize> = (0..vectors.len())
            .filter(|run| sharing[&vectors[*run]] == 1)
            .collect();
        new_counts = ((vectors.len() + 1) as f32 / (lone.len() + 1) as f32).ln();
        lone.into_iter()
            .for_each(|run| verdicts[run].0 += new_counts);
        let departures: Vec<Arc<[Symbol]>> = course
            .symbols
            .iter()
            .map(|symbols| course.normal.departure(symbols, &mut random).0.into())
            .collect();
        for (logits, run) in course
            .held_out_logits(&members, &departures, &parts)?
            .iter()
            .zip(&departures)
        {
            verdicts.push((
                logits.verdict
                    + if course.normal.has_counts(run) {
                        0.0
                    } else {
                        new_counts
                    },
                true,
                1.0,
            ));
        }
    }
    let risks: Vec<Vec<f32>> = course
        .runs
        .iter()
        .zip(&logits)
        .map(|(run, logits)| per_step(course.all, run, &logits.steps))
        .collect();
    let episodes: Vec<Episode> = course
        .runs
        .iter()
        .enumerate()
        .flat_map(|(index, run)| episodes(index, run, window))
        .collect();
    let (alarm, verdict) = (
        course.alarm(&episodes, &risks, &logits, flags.false_alarms),
        window
            .is_none()
            .then(|| course.verdict(&verdicts, flags.false_alarms)),
    );
    let of_verdicts = |verdict: Decision| Figures {
        method: "model".into(),
        task: "verdict",
        cases: verdicts[..course.runs.len()]
            .iter()
            .map(|case| (case.1, case.0 >= verdict.threshold, None))
            .collect(),
    };
    let of_alarms = Figures::of_alarms("model", &course.runs, &episodes, 0, |episode| {
        episode
            .steps
            .clone()
            .find(|step| risks[episode.run][*step] >= alarm.threshold)
    });
    let figures = verdict
        .map(of_verdicts)
        .into_iter()
        .chain([of_alarms])
        .collect();

    let model = Model {
        members,
        vocabulary: vocabulary.clone(),
        window,
        horizon: flags.horizon,
        alarm,
        verdict,
        count_vectors: vectors.into_iter().collect(),
        new_counts,
        target: None,
        templates: Default::default(),
        naming: crate::naming::Naming::Frame,
    };
    Ok((model, figures))
}
