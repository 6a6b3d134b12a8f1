//! `verify compare`.

use std::io::{self, Write};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use miette::{IntoDiagnostic, miette};

use super::options::{Jobs, Setting, director_names};
use super::results::{self, FAILURE_FOLDER};
use crate::campaign::comparison::{Contest, Scores};
use crate::campaign::store::Store;
use crate::campaign::{Summary, directors};
use crate::cli::supervise::{Ending, Limits, gather};
use crate::cli::{exit, print, print_json};
use crate::report::campaign::{self as report, tables};

#[derive(clap::Args)]
pub struct Arguments {
    /// The directors to compare [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = director_names())]
    director: Vec<String>,
    /// The director whose final coverage is the goal [default: sca, or else the first]
    #[arg(long, value_name = "NAME")]
    baseline: Option<String>,
    /// How many seeds each director gets, counting from --seed
    #[arg(long, value_name = "N", default_value = "30")]
    seeds: NonZeroU64,
    /// The budget of each campaign
    #[arg(long, value_name = "N", default_value = "400000")]
    operations: NonZeroU64,
    /// Also measure how soon the tests expose each of the protocol's named faults
    #[arg(long, conflicts_with_all = ["fault", "simulator"])]
    faults: bool,
    #[command(flatten)]
    setting: Setting,
    /// Write comparison.json, index.html and the curves here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    limits: Limits,
}

impl Arguments {
    /// The contest, and the position of its baseline.
    fn contest(&self) -> miette::Result<(Contest, usize)> {
        let names: Vec<String> = match self.director.is_empty() {
            true => (directors::ALL.iter().map(|entry| entry.name.to_owned())).collect(),
            false => self.director.iter().unique().cloned().collect(),
        };
        let position = |wanted: &str| names.iter().position(|name| name == wanted);
        let baseline = match &self.baseline {
            Some(name) => position(name)
                .ok_or_else(|| miette!("the baseline `{name}` is not among the directors"))?,
            None => position("sca").unwrap_or(0),
        };
        let settings = self.setting.settings(&names[baseline]);
        let end = settings.seed.checked_add(self.seeds.get());
        let seeds = settings.seed..end.ok_or_else(|| miette!("the last seed is too large"))?;
        let contest = Contest::new(settings, names, seeds, self.operations.get());
        let mut contest = contest.into_diagnostic()?;
        if self.faults {
            contest.hunt_faults();
        }
        Ok((contest, baseline))
    }
}

fn write(out: &mut dyn Write, scores: &Scores, summary: &Summary) -> io::Result<()> {
    (summary.failing_tests.iter()).try_for_each(|one| results::write_finding(out, one))?;
    results::write_incidents(out, summary)?;
    writeln!(out, "{}\n", tables::conditions(scores))?;
    tables::standings(scores).write(out)?;
    if !scores.faults.is_empty() {
        writeln!(out, "\n{}\n", tables::DETECTIONS)?;
        tables::detections(scores).write(out)?;
    }
    match &scores.reason {
        Some(reason) => writeln!(out, "stopped early: {reason}"),
        None => Ok(()),
    }
}

pub fn run(arguments: &Arguments, json: bool) -> miette::Result<u8> {
    let (contest, baseline) = arguments.contest()?;
    let (contest, pool) = (Arc::new(contest), arguments.jobs.pool()?);
    let out = arguments.out.as_deref();
    let store = Store::new(out.unwrap_or(Path::new(FAILURE_FOLDER)));
    if out.is_some() {
        store.create().into_diagnostic()?;
    }
    let expected = (arguments.seeds.get()).saturating_mul(contest.directors.len() as u64);
    let progress = |done: usize| format!("{done} of {expected} campaigns");
    let running = contest.clone();
    let (runs, ending) = gather(arguments.limits, &progress, move |sender| {
        pool.install(|| running.run(|run| drop(sender.send(run))));
    });
    contest.target.shut_down();
    let mut runs = runs.into_diagnostic()?;
    contest.keep_whole_seeds(&mut runs);
    if runs.is_empty() {
        return super::undecided(ending, "before any seed was finished", json);
    }
    let mut summary = contest.summarise(&runs, &store).into_diagnostic()?;
    let mut scores = Scores::new(&contest, &runs, baseline);
    summary.reason = (ending != Ending::Done).then(|| ending.to_string());
    scores.reason.clone_from(&summary.reason);
    if out.is_some() {
        let stored = store.write_json("comparison.json", &scores);
        (stored.and_then(|()| report::write(&store, &summary, Some(&scores)))).into_diagnostic()?;
    }
    match json {
        true => print_json(&scores)?,
        false => print(|out| write(out, &scores, &summary))?,
    }
    Ok(match ending {
        Ending::Crashed => exit::OUR_FAULT,
        _ => results::exit_code(&summary),
    })
}
