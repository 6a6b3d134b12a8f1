//! `verify metamorphic`.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser};
use dqn::metamorphic::{Assessment, Experiment, Flaw, Learner, Trial};
use itertools::Itertools;
use miette::{IntoDiagnostic, miette};
use rayon::prelude::*;
use serde::Serialize;

use super::options::Jobs;
use crate::campaign::external::{self, Partner, Silence};
use crate::cli::supervise::{Ending, Limits, gather};
use crate::cli::values::{parse_patience, up_to};
use crate::cli::{print, print_json};
use crate::report::campaign::tables::{Table, p_value};

/// With fewer games in a sample, no rank test could be clear enough to fail a relation.
const FEWEST_RUNS: u64 = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// Which of our learners to test [default: the five bandits]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(Learner::all().map(Learner::name)))]
    policy: Vec<String>,
    /// Plant a bug in them
    #[arg(long, value_name = "NAME")]
    #[arg(value_parser = PossibleValuesParser::new(Flaw::ALL.map(Flaw::name)))]
    fault: Option<String>,
    /// Test your own policy, which reads and writes lines of JSON
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["policy", "fault"])]
    command: Option<String>,
    /// How long it may take over one answer
    #[arg(
        long,
        value_name = "SECONDS",
        default_value = "60",
        requires = "command"
    )]
    #[arg(value_parser = parse_patience)]
    command_timeout: Duration,
    #[arg(long, value_name = "N", default_value_t = 5)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(2..=1 << 12))]
    arms: usize,
    /// The pulls in a game [default: 500, or 200 for dqn and --command]
    #[arg(long, value_name = "N", value_parser = up_to(1 << 24))]
    steps: Option<usize>,
    /// The games in a sample
    #[arg(long, value_name = "N", default_value_t = 30)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(FEWEST_RUNS..=1 << 14))]
    runs: usize,
    /// How many bandits to test each relation on [default: 100, or 20 for dqn and --command]
    #[arg(long, value_name = "N", value_parser = up_to(1 << 20))]
    trials: Option<usize>,
    /// The factor by which MR2 scales the arms' means
    #[arg(long, value_name = "K", default_value_t = 0.5, value_parser = parse_share)]
    scale: f64,
    /// The significance level of each test
    #[arg(long, value_name = "P", default_value_t = 0.05, value_parser = parse_share)]
    alpha: f64,
    /// Seed for the random choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    limits: Limits,
}

fn parse_share(text: &str) -> Result<f64, &'static str> {
    let share = text.parse().ok().filter(|&it: &f64| it > 0.0 && it <= 1.0);
    share.ok_or("expected a number above 0, and at most 1")
}

enum Player {
    Ours(Learner, Option<Flaw>),
    Theirs(Partner),
}

struct Subject {
    name: String,
    player: Player,
    experiment: Experiment,
    trials: usize,
}

/// What the trials of one subject found.
#[derive(Serialize)]
struct Finding {
    name: String,
    #[serde(flatten)]
    experiment: Experiment,
    mr1: Assessment,
    mr2: Assessment,
    trials: Vec<Trial>,
}

impl Subject {
    fn trial(&self, number: usize) -> Result<Trial, Silence> {
        match &self.player {
            &Player::Ours(learner, flaw) => self.experiment.trial(number, |game| {
                learner.play(flaw, game);
                Ok(())
            }),
            Player::Theirs(partner) => {
                let mut conversation = partner.start()?;
                (self.experiment).trial(number, |game| external::play(&mut conversation, game))
            }
        }
    }

    fn examine(&self) -> miette::Result<Finding> {
        let trials = (0..self.trials).into_par_iter().map(|it| self.trial(it));
        let trials: Result<Vec<Trial>, _> = trials.collect();
        let trials = trials.map_err(|cause| miette!("`{}`: {cause}", self.name))?;
        let [mr1, mr2] = self.experiment.assess(&trials);
        Ok(Finding {
            name: self.name.clone(),
            experiment: self.experiment,
            mr1,
            mr2,
            trials,
        })
    }
}

impl Arguments {
    fn subject(&self, name: &str, player: Player) -> Subject {
        let (steps, trials) = match player {
            Player::Ours(Learner::Bandit(_), _) => (500, 100),
            _ => (200, 20),
        };
        Subject {
            name: name.to_owned(),
            player,
            experiment: Experiment {
                arms: self.arms,
                steps: self.steps.unwrap_or(steps),
                runs: self.runs,
                scale: self.scale,
                alpha: self.alpha,
                seed: self.seed,
            },
            trials: self.trials.unwrap_or(trials),
        }
    }

    fn subjects(&self) -> miette::Result<Vec<Subject>> {
        if let Some(command) = &self.command {
            let partner = Partner::new(command, self.command_timeout).into_diagnostic()?;
            return Ok(vec![self.subject(command, Player::Theirs(partner))]);
        }
        let flaw = (Flaw::ALL.into_iter()).find(|flaw| Some(flaw.name()) == self.fault.as_deref());
        let learners = Learner::all().filter(|learner| match self.policy.is_empty() {
            true => *learner != Learner::Rainbow,
            false => self.policy.iter().any(|name| name == learner.name()),
        });
        let subject = |learner: Learner| self.subject(learner.name(), Player::Ours(learner, flaw));
        Ok(learners.map(subject).collect())
    }
}

fn write(out: &mut dyn Write, findings: &[Finding]) -> io::Result<()> {
    let rows = findings.iter().flat_map(|finding| {
        let relations = [
            ("MR1", finding.mr1, ["VIOLATED", "holds"]),
            ("MR2", finding.mr2, ["(differs)", "(holds)"]),
        ];
        relations.map(|(relation, found, words)| {
            vec![
                finding.name.clone(),
                relation.to_owned(),
                format!("{:.2}", found.pass_rate),
                p_value(found.p_value),
                format!("{:.2}", found.effect),
                words[usize::from(found.holds)].to_owned(),
            ]
        })
    });
    let headings = ["policy", "relation", "pass rate", "p", "effect", "verdict"];
    Table::new(&headings, rows).write(out)?;
    for finding in findings.iter().filter(|finding| !finding.mr1.holds) {
        let trial = &finding.trials[finding.mr1.worst];
        writeln!(
            out,
            "\n{}: arms with the means {:.2} pay {} in the order {} (p {}, effect {:+.2})",
            finding.name,
            trial.means.iter().format(" "),
            if trial.mr1.effect > 0.0 {
                "more"
            } else {
                "less"
            },
            trial.permutation.iter().format(" "),
            p_value(trial.mr1.p_value),
            trial.mr1.effect,
        )?;
    }
    let note = "MR1 permutes the arms. MR2 scales their means, and is false of correct learners.";
    writeln!(out, "\n{note}")
}

pub fn run(arguments: &Arguments, json: bool) -> miette::Result<u8> {
    let (subjects, pool) = (Arc::new(arguments.subjects()?), arguments.jobs.pool()?);
    let examined = subjects.clone();
    let progress = |done: usize| format!("at policy {}", done + 1);
    let (findings, ending) = gather(arguments.limits, &progress, move |sender| {
        for subject in examined.iter() {
            drop(sender.send(pool.install(|| subject.examine())));
        }
    });
    for subject in subjects.iter() {
        if let Player::Theirs(partner) = &subject.player {
            partner.shut_down();
        }
    }
    let findings = findings?;
    if findings.is_empty() {
        return super::undecided(ending, "before any policy was tested", json);
    }
    let violations = findings.iter().filter(|one| !one.mr1.holds).count();
    let reason = (ending != Ending::Done).then(|| ending.to_string());
    if json {
        print_json(&serde_json::json!({
            "fault": arguments.fault,
            "policies": findings,
            "violations": violations,
            "reason": reason,
        }))?;
    } else {
        print(|out| write(out, &findings))?;
        reason.inspect(|reason| say!("undecided: {reason}"));
    }
    Ok(ending.exit_code_after(violations))
}
