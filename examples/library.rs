//! Loads, selects, diffs and checks through the library. From the project's folder:
//!
//!     cargo run --example library -- traces/dying-seller traces/passing.csv.gz specs/purchase.toml

use std::path::PathBuf;

use anyhow::{Result, bail};
use backtrail::check::{Settings, check};
use backtrail::diagnose::diff::Diff;
use backtrail::ingest::{Options, Request, Trace};
use backtrail::model::{Model, Spec};
use backtrail::query::Selector;
use backtrail::trace::Sighting;
use backtrail::trace::time::Zone;

fn main() -> Result<()> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [trace, baseline, spec] = &paths[..] else {
        bail!("usage: library TRACE BASELINE SPEC");
    };
    let trace = Trace::open(std::slice::from_ref(trace), Options::default())?;
    let baseline = Trace::open(std::slice::from_ref(baseline), Options::default())?;

    let errors = Selector::parse("level>=error", Zone::UTC)?;
    trace.timeline(&Request::everything())?.each(|event| {
        if errors.matches(event) {
            let error = Sighting::of(event);
            println!(
                "error: {} {} at {}",
                error.agent,
                error.description(),
                error.source()
            );
        }
    })?;

    let diff = Diff::of(&trace, &[&baseline])?;
    for difference in diff.differences.iter().take(3) {
        let values = difference.change.values;
        println!(
            "change: {} {} is {:.1}, usually {:.1}",
            difference.role, difference.action, values.found, values.usual
        );
    }

    let text = std::fs::read_to_string(spec)?;
    let model = Model::Spec(Spec::parse(&spec.to_string_lossy(), &text, Zone::UTC)?);
    let settings = Settings {
        partial: false,
        max_violations: 10,
    };
    for verdict in check(&model, &trace, settings)? {
        println!(
            "check: {}: {} passed, {} failed",
            verdict.name, verdict.passed, verdict.failed
        );
    }
    Ok(())
}
