//! `verify bench`: its arguments, progress and printing.
//!
//! Invariant: every form of the command ends by reporting one scoreboard, whose state gives the
//! exit code.

use super::{exit, print, print_json};
use crate::bench::suite::{self, Model};
use crate::bench::{
    self, Error, Judgement, Limits, Race, Record, Run, Scoreboard, Settings, Shard,
};
use crate::bench::{combine, store};
use crate::cli::values::parse_jobs;
use crate::report::{self, bench_summary};
use indicatif::{ProgressBar, ProgressStyle};
use miette::IntoDiagnostic;
use signal_hook::consts::{SIGINT, SIGTERM};
use std::io::{self, Write};
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Race engines and peers over a suite of models
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
    /// A TSV file with the columns `model`, `expected` and `family`, or a folder of models
    #[arg(required = true)]
    suite: Option<PathBuf>,
    /// Our engines; each may carry flags, as in 'ic3 --seed 1'
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        default_value = "auto"
    )]
    engine: Vec<String>,
    /// Another checker; the model replaces {} in its command, or is appended
    #[arg(long, value_name = "NAME=COMMAND")]
    peer: Vec<String>,
    /// Run none of our engines
    #[arg(long, requires = "peer", conflicts_with = "engine")]
    peers_only: bool,
    /// Wall time for each contestant on each model
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: f64,
    /// Resident memory for each contestant, over all its processes
    #[arg(long, value_name = "MB")]
    memory: Option<NonZeroU64>,
    /// Pass --no-check to our engines
    #[arg(long)]
    no_check: bool,
    /// Pass --jobs to our engines
    #[arg(long, value_name = "N", value_parser = parse_jobs)]
    jobs: Option<NonZeroUsize>,
    /// How many contestants run at once
    #[arg(long, value_name = "N", default_value = "1")]
    parallel: NonZeroUsize,
    /// Run only every Nth model, starting from the Ith
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    /// Where results and the report go; a run already there is resumed
    #[arg(long, value_name = "DIR", default_value = "bench-results")]
    out: PathBuf,
    /// Discard the results in the output folder instead of resuming
    #[arg(long)]
    restart: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Join the shards of a run
    Merge {
        /// The output folders of the shards
        #[arg(value_name = "DIR", required = true)]
        shards: Vec<PathBuf>,
        /// Where the joined results and their report go
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Score a stored run again, whole or in part
    Report {
        /// The output folder of the run
        #[arg(value_name = "DIR")]
        run: PathBuf,
        #[command(flatten)]
        view: View,
    },
    /// Score a new run against an old one
    Compare {
        /// The output folder of the old run
        old: PathBuf,
        /// The output folder of the new run
        new: PathBuf,
        #[command(flatten)]
        view: View,
    },
}

#[derive(clap::Args)]
struct View {
    /// Score only the models of this suite
    #[arg(long, value_name = "SUITE")]
    only: Option<PathBuf>,
    /// Leave out the models of this suite
    #[arg(long, value_name = "SUITE")]
    except: Option<PathBuf>,
    /// Also write the page, the CSV and the cactus plot here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = text.parse().ok();
    seconds
        .filter(|&seconds| seconds > 0.0 && std::time::Duration::try_from_secs_f64(seconds).is_ok())
        .ok_or("write a positive number of seconds")
}

/// Runs the command, and returns its exit code.
pub fn run(arguments: &Arguments, json: bool) -> miette::Result<u8> {
    let (run, out) = obtain(arguments).into_diagnostic()?;
    let board = Scoreboard::new(&run);
    let page = out.map(|folder| report::bench::write(&board, folder));
    let page = page.transpose().into_diagnostic()?;
    let changes = matches!(arguments.action, Some(Action::Compare { .. }));
    print_board(&board, page.as_deref(), changes, json)?;
    Ok(match (board.failed(), board.unfinished) {
        (true, _) => exit::VIOLATED,
        (false, 0) => exit::HOLDS,
        (false, _) => exit::UNDECIDED,
    })
}

/// The run to score, and the folder for its report.
fn obtain(arguments: &Arguments) -> Result<(Run, Option<&Path>), Error> {
    let (run, view) = match &arguments.action {
        None => return Ok((race(arguments)?, Some(&arguments.out))),
        Some(Action::Merge { shards, out }) => {
            return Ok((combine::merge(&shards[0], &shards[1..], out)?, Some(out)));
        }
        Some(Action::Report { run, view }) => (store::load(run)?, view),
        Some(Action::Compare { old, new, view }) => (combine::compare(old, new)?, view),
    };
    let run = combine::narrow(run, view.only.as_deref(), view.except.as_deref())?;
    Ok((run, view.out.as_deref()))
}

fn race(arguments: &Arguments) -> Result<Run, Error> {
    let suite = arguments.suite.as_ref().expect("clap requires a suite");
    let engines: &[_] = if arguments.peers_only {
        &[]
    } else {
        &arguments.engine
    };
    let jobs = arguments.jobs.map(NonZeroUsize::get);
    let settings = Settings {
        models: suite::read(suite)?,
        contestants: bench::line_up(engines, &arguments.peer, arguments.no_check, jobs)?,
        limits: Limits {
            seconds: arguments.timeout,
            megabytes: arguments.memory.map(NonZeroU64::get),
        },
        parallel: arguments.parallel.get(),
    };
    let run = Run::new(suite.display().to_string(), settings);
    let race = Race::open(&arguments.out, run, arguments.shard, arguments.restart)?;

    let stop = Arc::default();
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&stop)).map_err(Error::Supervision)?;
    }
    let (stored, total) = (race.stored(), race.total());
    if stored > 0 {
        say!("Resuming: {stored} of {total} results are already stored.");
    }
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, about {eta} left");
    let bar = ProgressBar::new(total as u64)
        .with_style(style.expect("the template is valid"))
        .with_position(stored as u64);
    bar.reset_eta();
    bar.tick();
    let run = race.run(&stop, |model, record| show_progress(&bar, model, record));
    bar.finish_and_clear();
    if stop.load(std::sync::atomic::Ordering::Relaxed) && run.is_ok() {
        say!("Stopped. Run the same command again to resume.");
    }
    run
}

/// Prints a line for each result. The bar below the lines shows only on a terminal.
fn show_progress(bar: &ProgressBar, model: &Model, record: &Record) {
    bar.inc(1);
    let total = bar.length().unwrap_or_default().to_string();
    let note = match Judgement::of(record.outcome, model, &[]) {
        Judgement::Wrong => "  WRONG",
        _ => "",
    };
    let line = format!(
        "[{:>width$}/{total}] {:7} {:6.2} s  {} on {}{note}",
        bar.position(),
        record.outcome.name(),
        record.seconds,
        record.contestant,
        record.model,
        width = total.len(),
    );
    // A long run is worth finishing even if nobody reads its progress any more.
    bar.suspend(|| writeln!(io::stderr(), "{line}").ok());
}

fn print_board(
    board: &Scoreboard,
    page: Option<&Path>,
    changes: bool,
    json: bool,
) -> miette::Result<()> {
    if json {
        let mut object = serde_json::to_value(board).into_diagnostic()?;
        object["page"] = page.map(Path::to_string_lossy).into();
        return print_json(&object);
    }
    print(|out| {
        bench_summary::write_scores(board, out)?;
        if changes {
            bench_summary::write_changes(board, out)?;
        }
        page.map_or(Ok(()), |page| writeln!(out, "\nReport: {}", page.display()))
    })
}
