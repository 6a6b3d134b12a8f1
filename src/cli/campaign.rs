//! `verify campaign`: its arguments, its progress, and when it saves.

use std::io::{self, Write};
use std::num::{NonZeroU64, NonZeroUsize};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use miette::IntoDiagnostic;
use serde::Serialize;

use super::supervise::{Ending, Limits, Listener, supervise};
use super::testing::options::{Jobs, Setting, director_names};
use super::testing::results::{self, FAILURE_FOLDER};
use super::{closure, exit, print, print_json, replay};
use crate::campaign::closure::{Account, Archive, Ledger, close};
use crate::campaign::store::{PAGE_FILE, SUMMARY_FILE, Store};
use crate::campaign::{
    Budget, Campaign, Error, Evidence, Report, Settings, Summary, Target, directors,
};
use crate::control::{Control, lock};
use crate::report;

const DEFAULT_TESTS: usize = 1000;
/// Saves are at least this far apart.
const SAVE_INTERVAL: Duration = Duration::from_secs(1);
/// They are also this many times further apart than one takes.
const SAVE_SPACING: u32 = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// What chooses the tests
    #[arg(long, value_name = "NAME", default_value = directors::DEFAULT)]
    #[arg(value_parser = director_names())]
    director: String,
    #[command(flatten)]
    setting: Setting,
    /// How many tests to run [default: 1000, unless --operations is given]
    #[arg(long, value_name = "N")]
    tests: Option<NonZeroUsize>,
    /// Stop after the test that brings the simulated operations to this many
    #[arg(long, value_name = "N")]
    operations: Option<NonZeroU64>,
    /// Stop at this many failures
    #[arg(long, value_name = "N", default_value = "1")]
    max_failures: NonZeroUsize,
    /// Save the campaign and its report here as it goes [default: failing tests only, in ./failures]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Go on with the campaign in --out, which must have the same settings
    #[arg(long, requires = "out")]
    resume: bool,
    /// Give each pair that random tests miss a directed test, or a proof that it is unreachable
    #[arg(long, conflicts_with = "simulator")]
    close: bool,
    /// Search only from reset, and not from the states of traces
    #[arg(long, requires = "close")]
    no_seeds: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    limits: Limits,
}

impl Arguments {
    fn budget(&self) -> Budget {
        let usual = self.operations.map_or(DEFAULT_TESTS, |_| usize::MAX);
        Budget {
            tests: self.tests.map_or(usual, NonZeroUsize::get),
            operations: self.operations.map_or(u64::MAX, NonZeroU64::get),
            failures: self.max_failures.get(),
        }
    }
}

/// What the campaign's thread sends.
enum News {
    /// A batch is in the ledger.
    Batch,
    BrokenDown,
    Refused(Error),
}

/// What `--json` prints and `campaign.json` holds.
#[derive(Serialize)]
struct Results {
    #[serde(flatten)]
    summary: Summary,
    #[serde(flatten)]
    account: Option<Account>,
}

/// Watches the ledger, and saves it.
struct Keeper {
    settings: Settings,
    target: Arc<Target>,
    report: Arc<Mutex<Report>>,
    /// With `--close`: what is known of each pair.
    closure: Option<Arc<Mutex<Ledger>>>,
    store: Store,
    archive: Option<Archive>,
    /// Whether more than the failing tests is saved.
    keeps_all: bool,
    next_save: Instant,
    has_broken_down: bool,
    refusal: Option<Error>,
}

type Snapshot = (Option<Ledger>, Report);

impl Keeper {
    fn save(&mut self, snapshot: &Snapshot, reason: Option<String>) -> Result<Results, Error> {
        let (start, (ledger, report)) = (Instant::now(), snapshot);
        if self.keeps_all {
            (self.store).save_state(&self.settings, &self.target, report)?;
        }
        let mut summary = self.store.summarise(&self.settings, &self.target, report)?;
        summary.reason = reason;
        let account = |ledger| Account::new(&summary, ledger, self.archive.as_mut());
        let account = ledger.as_ref().map(account).transpose()?;
        let results = Results { summary, account };
        if self.keeps_all {
            self.store.write_json(SUMMARY_FILE, &results)?;
            self.store.write(PAGE_FILE, |out| {
                let maps =
                    report::heat_map::render_closed(&results.summary, results.account.as_ref())?;
                out.write_all(report::campaign::page(&results.summary, &maps, None)?.as_bytes())
            })?;
        }
        self.next_save = Instant::now() + SAVE_INTERVAL.max(start.elapsed() * SAVE_SPACING);
        Ok(results)
    }

    /// Closure hears of tests after the report does, so it is copied first.
    fn snapshot(&self) -> Snapshot {
        let ledger = self.closure.as_ref().map(|ledger| lock(ledger).clone());
        (ledger, lock(&self.report).clone())
    }
}

impl Listener<News> for Keeper {
    fn hear(&mut self, news: News) -> ControlFlow<()> {
        match news {
            News::Batch if Instant::now() < self.next_save => {}
            News::Batch => {
                let saved = self.save(&self.snapshot(), Some("unfinished".to_owned()));
                self.refusal = saved.err();
            }
            News::BrokenDown => self.has_broken_down = true,
            News::Refused(error) => self.refusal = Some(error),
        }
        match self.refusal {
            Some(_) => ControlFlow::Break(()),
            None => ControlFlow::Continue(()),
        }
    }

    fn progress(&self) -> String {
        let report = lock(&self.report);
        let (tests, failures) = (report.records.len(), report.failures.len());
        let pairs = [report.coverage.covered(), report.coverage.total()];
        let totals = results::totals(tests, report.operations, failures, pairs);
        drop(report);
        match &self.closure {
            Some(ledger) => format!("{totals}, open: {}", lock(ledger).open().len()),
            None => totals,
        }
    }
}

fn write(out: &mut dyn Write, target: &Target, report: &Report, all: &Results) -> io::Result<()> {
    for (failing, listed) in report.failures.iter().zip(&all.summary.failing_tests) {
        if let (Evidence::Saved(saved), Some(protocol)) = (&failing.evidence, target.protocol()) {
            let (run, entries) = saved.replay(protocol);
            replay::write(out, &saved.test, &run, &entries, replay::SHOWN_ROWS)?;
            results::write_replay(out, listed)?;
        } else {
            results::write_finding(out, listed)?;
        }
    }
    results::write(out, &all.summary)?;
    (all.account.iter()).try_for_each(|account| closure::write(out, account))
}

pub fn run(arguments: Arguments, json: bool) -> miette::Result<u8> {
    let settings = arguments.setting.settings(&arguments.director);
    let target = Arc::new(Target::open(&settings).into_diagnostic()?);
    let mut campaign = Campaign::new(settings.clone(), target.clone()).into_diagnostic()?;
    let (budget, pool) = (arguments.budget(), arguments.jobs.pool()?);
    let out = arguments.out.as_deref();
    let store = Store::new(out.unwrap_or(Path::new(FAILURE_FOLDER)));
    let stored = match out {
        Some(_) if arguments.resume => store.load(&settings, &target),
        Some(_) => store.start_over().map(|()| None),
        None => Ok(None),
    };
    let is_resuming = (stored.into_diagnostic()?)
        .map(|stored| *campaign.report() = stored)
        .is_some();
    let closed = target.protocol().filter(|_| arguments.close);
    let ledger = closed.map(|protocol| Arc::new(Mutex::new(Ledger::new(protocol.pairs.len()))));
    let mut keeper = Keeper {
        closure: ledger.clone(),
        archive: out.map(Archive::new),
        settings,
        target: target.clone(),
        report: campaign.shared_report(),
        store,
        keeps_all: out.is_some(),
        next_save: Instant::now() + SAVE_INTERVAL,
        has_broken_down: false,
        refusal: None,
    };
    if target.protocol().is_none() {
        // The user's simulator would inherit the setting.
        super::pages::allow_huge();
    }
    let is_seeded = !arguments.no_seeds;
    let ending = supervise(arguments.limits, &mut keeper, move |sender| {
        if is_resuming && let Err(error) = campaign.catch_up() {
            return drop(sender.send(News::Refused(error)));
        }
        let step = |campaign: &mut Campaign| {
            let has_run = campaign.step(budget);
            sender.send(News::Batch).is_ok() && has_run
        };
        pool.install(|| match ledger {
            Some(ledger) => close(
                &mut campaign,
                budget,
                is_seeded,
                &ledger,
                &Control::default(),
                step,
            ),
            None => while step(&mut campaign) {},
        });
        if campaign.has_broken_down() {
            drop(sender.send(News::BrokenDown));
        }
    });
    // What our own shutting down does to a running test must not be recorded.
    let snapshot = keeper.snapshot();
    target.shut_down();
    let reason = match ending {
        Ending::Done if keeper.has_broken_down => Some("the simulator does not answer".to_owned()),
        Ending::Done => None,
        _ => Some(ending.to_string()),
    };
    let saved = match keeper.refusal.take() {
        Some(error) => Err(error),
        None => keeper.save(&snapshot, reason),
    };
    for failing in snapshot.1.failures.iter().filter(|_| saved.is_err()) {
        say!(
            "a test failed, and may not be saved: {}",
            failing.finding.description
        );
    }
    let all = saved.into_diagnostic()?;
    match json {
        true => print_json(&all)?,
        false => print(|out| write(out, &target, &snapshot.1, &all))?,
    }
    let code = results::exit_code(&all.summary);
    Ok(match &all.account {
        _ if ending == Ending::Crashed => exit::OUR_FAULT,
        Some(account) => closure::exit_code(account, code),
        None => code,
    })
}
