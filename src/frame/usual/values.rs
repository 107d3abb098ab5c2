//! The distributions of the measures that have values, such as times and numbers.
//!
//! Values are compared as ratios, so their means and variances are those of their logarithms. The
//! samples of one request rise and fall together, and count as one occasion.

use hashbrown::HashMap;
use polars::prelude::{
    BooleanChunked, DataFrame, Expr, Float64Chunked, IntoColumn, IntoLazy, LazyFrame,
    NewChunkedArray, QuantileMethod, UInt32Chunked, col, len, lit,
};

use super::{Reference, Selection, Sides, Spread};
use crate::Result;

use crate::frame::{Frame, Measure, Row, Sample, Sampler, lives, silences};

/// About this many samples are grouped at a time, so that memory does not grow with the trace.
const SAMPLES_IN_PART: usize = 20_000;

/// The quantiles that stand for the two tails of a distribution, so that a rare outlier does not.
const LOW_TAIL: f64 = 0.05;
const HIGH_TAIL: f64 = 0.95;

/// One measure on one side.
#[derive(Clone, Copy, Debug, Default)]
pub struct Distribution {
    /// The median of the values.
    pub median: f64,
    /// Their 5th percentile.
    pub low_tail: f64,
    /// Their 95th percentile.
    pub high_tail: f64,
    /// The scaled values of the occasions.
    pub occasions: Spread,
    /// The least scaled value of an occasion.
    pub least: f64,
    /// The greatest scaled value of an occasion.
    pub greatest: f64,
    /// The spread between runs, where each run that has occasions counts with the mean of their scaled values.
    pub runs: Spread,
    /// The event with the lowest value.
    pub lowest_row: Row,
    /// The event with the highest value.
    pub highest_row: Row,
}

/// One measure on both sides.
#[derive(Clone, Copy, Debug)]
pub struct Distributions {
    /// The measure.
    pub measure: Measure,
    /// The least difference between two of its values that can mean anything.
    pub floor: f64,
    /// Its distributions.
    pub sides: Sides<Distribution>,
}

impl Distributions {
    /// A value on the scale of the means: `asinh` grows like a logarithm far above the floor, but is
    /// linear near zero and also takes negative values.
    pub fn scaled(&self, value: f64) -> f64 {
        (value / self.floor).asinh()
    }
}

/// Calls `visit` with each measure that has values on both sides.
pub fn each_distribution(
    frame: &Frame,
    reference: &Reference,
    selection: &Selection,
    mut visit: impl FnMut(&Distributions),
) -> Result<()> {
    let sampler = Sampler::new(frame);
    let mut samples = silences::samples(frame, &selection.is_run_drawn);
    samples.extend(lives::samples(frame, &selection.is_run_drawn));
    for of_kind in selection
        .rows
        .chunk_by(|a, b| frame.kind(*a) == frame.kind(*b))
    {
        if samples.len() >= SAMPLES_IN_PART {
            for measured in distributions(frame, reference, &samples)? {
                visit(&measured);
            }
            samples.clear();
        }
        sampler.add_samples(of_kind, &selection.numbers, &mut samples);
    }
    for measured in distributions(frame, reference, &samples)? {
        visit(&measured);
    }
    Ok(())
}

fn distributions(
    frame: &Frame,
    reference: &Reference,
    samples: &[Sample],
) -> Result<Vec<Distributions>> {
    let mut all: Vec<Distributions> = Vec::new();
    let mut numbers = HashMap::new();
    let mut measure_column = Vec::with_capacity(samples.len());
    for sample in samples {
        let number = *numbers.entry(sample.measure).or_insert(all.len());
        let is_new_measure = number == all.len();
        if is_new_measure {
            all.push(Distributions {
                measure: sample.measure,
                floor: f64::MIN_POSITIVE,
                sides: Sides::default(),
            });
        }
        let known = &mut all[number];
        known.floor = known.floor.max(sample.floor());
        measure_column.push(number as u32);
    }
    let table = table_of(frame, reference, samples, &measure_column, &all)?.lazy();
    read_values(&values_by_side(table.clone()).collect()?, &mut all)?;
    read_occasions(&occasions_by_side(table).collect()?, &mut all)?;
    let has_values = |side: &Distribution| side.runs.count > 0.0;
    all.retain(|measured| has_values(&measured.sides.usual) && has_values(&measured.sides.found));
    Ok(all)
}

fn table_of(
    frame: &Frame,
    reference: &Reference,
    samples: &[Sample],
    measures: &[u32],
    all: &[Distributions],
) -> Result<DataFrame> {
    let rows = || samples.iter().map(|sample| sample.row);
    // An event in no request is an occasion of its own. Those are numbered from the top, since
    // requests are numbered from 0.
    let occasion = |row: Row| frame.request(row).unwrap_or(u32::MAX - row);
    let scaled = samples
        .iter()
        .zip(measures)
        .map(|(sample, measure)| all[*measure as usize].scaled(sample.value));
    let columns = vec![
        UInt32Chunked::from_slice("measure".into(), measures).into_column(),
        BooleanChunked::from_iter_values(
            "is_usual".into(),
            rows().map(|row| reference.has(frame, row)),
        )
        .into_column(),
        UInt32Chunked::from_iter_values("row".into(), rows()).into_column(),
        UInt32Chunked::from_iter_values("run".into(), rows().map(|row| frame.run(row)))
            .into_column(),
        UInt32Chunked::from_iter_values("occasion".into(), rows().map(occasion)).into_column(),
        Float64Chunked::from_iter_values("value".into(), samples.iter().map(|sample| sample.value))
            .into_column(),
        Float64Chunked::from_iter_values("scaled".into(), scaled).into_column(),
    ];
    Ok(DataFrame::new(samples.len(), columns)?)
}

fn side_keys() -> [Expr; 2] {
    [col("measure"), col("is_usual")]
}

fn values_by_side(samples: LazyFrame) -> LazyFrame {
    let value = || col("value");
    samples.group_by(side_keys()).agg([
        value().median().alias("median"),
        value()
            .quantile(lit(HIGH_TAIL), QuantileMethod::Higher)
            .alias("high_tail"),
        value()
            .quantile(lit(LOW_TAIL), QuantileMethod::Lower)
            .alias("low_tail"),
        col("row").min_by(value()).alias("lowest_row"),
        col("row").max_by(value()).alias("highest_row"),
    ])
}

fn occasions_by_side(samples: LazyFrame) -> LazyFrame {
    let scaled = || col("scaled");
    let occasions = samples
        .group_by_stable([col("measure"), col("occasion")])
        .agg([col("is_usual").first(), col("run").first(), scaled().mean()]);
    let runs = occasions
        .group_by_stable([col("measure"), col("run")])
        .agg([
            col("is_usual").first(),
            len().alias("occasions"),
            scaled().sum().alias("sum"),
            (scaled() * scaled()).sum().alias("squares"),
            scaled().mean().alias("mean"),
            scaled().min().alias("least"),
            scaled().max().alias("greatest"),
        ]);
    // One degree of freedom less gives the variance of a sample, not of a whole population.
    let lost_degrees_of_freedom = 1;
    runs.group_by(side_keys()).agg([
        len().alias("runs"),
        col("mean").mean().alias("mean_of_runs"),
        col("mean")
            .var(lost_degrees_of_freedom)
            .alias("variance_of_runs"),
        col("occasions").sum(),
        col("sum").sum(),
        col("squares").sum(),
        col("least").min(),
        col("greatest").max(),
    ])
}

/// Calls `fill` with each row of a table that has the [`side_keys`], and the distribution that the row describes.
fn each_side(
    table: &DataFrame,
    all: &mut [Distributions],
    mut fill: impl FnMut(usize, &mut Distribution),
) -> Result<()> {
    let measures = table.column("measure")?.u32()?.into_no_null_iter();
    let sides = table.column("is_usual")?.bool()?.iter();
    for (row, (measure, is_usual)) in measures.zip(sides).enumerate() {
        let is_usual = is_usual == Some(true);
        let distribution = all[measure as usize].sides.side(is_usual);
        fill(row, distribution);
    }
    Ok(())
}

fn read_values(table: &DataFrame, all: &mut [Distributions]) -> Result<()> {
    let medians = super::numbers(table, "median")?;
    let low_tails = super::numbers(table, "low_tail")?;
    let high_tails = super::numbers(table, "high_tail")?;
    let lowest_rows = super::numbers(table, "lowest_row")?;
    let highest_rows = super::numbers(table, "highest_row")?;
    each_side(table, all, |row, side| {
        side.median = medians[row];
        side.low_tail = low_tails[row];
        side.high_tail = high_tails[row];
        side.lowest_row = lowest_rows[row] as Row;
        side.highest_row = highest_rows[row] as Row;
    })
}

fn read_occasions(table: &DataFrame, all: &mut [Distributions]) -> Result<()> {
    let column = |name| super::numbers(table, name);
    let runs = column("runs")?;
    let means_of_runs = column("mean_of_runs")?;
    let variances_of_runs = column("variance_of_runs")?;
    let occasions = column("occasions")?;
    let sums = column("sum")?;
    let squares = column("squares")?;
    let least = column("least")?;
    let greatest = column("greatest")?;
    each_side(table, all, |row, side| {
        side.runs = Spread {
            count: runs[row],
            mean: means_of_runs[row],
            variance: variances_of_runs[row],
        };
        side.occasions = Spread::of_sums(occasions[row], sums[row], squares[row]);
        side.least = least[row];
        side.greatest = greatest[row];
    })
}
