//! The command line of a mobile system: one run, or a run for every fault, checked against its spec.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use backtrail::check::{Settings, check};
use backtrail::ingest::{Options, Trace};
use backtrail::model::Model;
use backtrail::trace::time::Zone;
use clap::Parser;

use crate::mobile::{Body, World};

/// Run a system of mobile agents and record each agent's log
#[derive(Parser)]
struct Flags {
    /// The folder for the logs, which must be new or empty
    folder: PathBuf,
    /// Switch on a fault, as --experiment names them
    #[arg(long, value_name = "OPERATOR@AGENT:PLACE")]
    fault: Option<String>,
    /// The agent that answers nothing
    #[arg(long, value_name = "AGENT")]
    silent: Option<String>,
    /// Run every fault in every situation, and say which ones this spec catches
    #[arg(long, value_name = "SPEC", conflicts_with_all = ["fault", "silent"])]
    experiment: Option<PathBuf>,
}

/// The name of the first check that a recorded run fails.
fn failed_check(spec: &Model, folder: &Path) -> Result<Option<String>> {
    if folder
        .read_dir()?
        .flatten()
        .all(|file| file.metadata().is_ok_and(|file| file.len() == 0))
    {
        return Ok(Some("nothing was logged".into()));
    }
    let verdicts = check(
        spec,
        &Trace::open(&[folder.into()], Options::default())?,
        Settings {
            partial: false,
            max_violations: 0,
        },
    )?;
    Ok(verdicts
        .into_iter()
        .find(|verdict| !verdict.holds())
        .map(|verdict| verdict.name))
}

/// Runs a system, given its first agent and the agents that may be silent.
pub fn main(first: (&'static str, &str, &str), body: Body, peers: &[&str]) -> Result<()> {
    let flags = Flags::parse();
    ensure!(
        !flags
            .folder
            .read_dir()
            .is_ok_and(|mut files| files.next().is_some()),
        "{} is not empty",
        flags.folder.display()
    );
    let Some(spec) = &flags.experiment else {
        let world = World::run(
            &flags.folder,
            flags.fault.as_deref(),
            flags.silent.as_deref(),
            first,
            body,
        );
        let is_known = |fault| {
            world
                .faults
                .lock()
                .expect("no holder panics")
                .contains(&fault)
        };
        ensure!(
            flags.fault.is_none_or(is_known),
            "the run never came to the place of that fault"
        );
        return Ok(());
    };
    let spec = Model::load(spec, Zone::UTC)?;
    let situations: Vec<Option<&str>> = [None]
        .into_iter()
        .chain(peers.iter().copied().map(Some))
        .collect();
    let play = |fault: Option<&str>, silent: Option<&str>| {
        let folder = flags
            .folder
            .join(fault.unwrap_or("no-fault"))
            .join(silent.unwrap_or("all-answer"));
        let world = World::run(&folder, fault, silent, first, body);
        failed_check(&spec, &folder).map(|failed| (world, failed))
    };
    let mut faults = BTreeSet::new();
    for silent in &situations {
        let (world, failed) = play(None, *silent)?;
        ensure!(
            failed.is_none(),
            "`{}` fails with no fault",
            failed.unwrap_or_default()
        );
        faults.append(&mut world.faults.lock().expect("no holder panics"));
    }
    let catch = |fault: &str| {
        situations
            .iter()
            .find_map(|silent| {
                play(Some(fault), *silent)
                    .map(|(_, failed)| failed)
                    .transpose()
            })
            .transpose()
    };
    let (faults, mut survivors) = (Vec::from_iter(faults), 0);
    // The agents mostly wait, so a few runs at once do not slow each other.
    for together in faults.chunks(4) {
        let outcomes = std::thread::scope(|scope| {
            let threads: Vec<_> = together
                .iter()
                .map(|fault| scope.spawn(|| catch(fault)))
                .collect();
            threads
                .into_iter()
                .map(|thread| thread.join().expect("no run panics"))
                .collect::<Result<Vec<_>>>()
        })?;
        for (fault, failed) in together.iter().zip(outcomes) {
            survivors += usize::from(failed.is_none());
            println!(
                "{fault:44} {}",
                failed.map_or("SURVIVED".into(), |check| format!("caught: {check}"))
            );
        }
    }
    println!(
        "{} of {} faults caught",
        faults.len() - survivors,
        faults.len()
    );
    ensure!(survivors == 0, "{survivors} survived");
    Ok(())
}
