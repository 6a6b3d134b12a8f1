//! Judges the answers of a run and scores its contestants.
//!
//! An unsolved model costs twice the time limit, and times are floored. PAR-2 is the mean cost.
//! Speed-up is the geometric mean of the baseline's cost over the contestant's, leaving out the
//! models that neither solves or that both solve under the floor.
//!
//! Invariant: all contestants are scored on the same models, those that all have finished. A wrong
//! or disputed answer is reported wherever it occurs, and voids every speed-up that involves it.

use super::suite::Model;
use super::{Outcome, Record, Role, Run};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// Shorter times mostly measure the start of a process.
pub const FLOOR_SECONDS: f64 = 0.1;

/// What a result is worth.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Judgement {
    Solved,
    Unsolved,
    /// The verdict contradicts the suite.
    Wrong,
    /// The suite does not know, and another contestant gives the opposite verdict.
    Disputed,
}

impl Judgement {
    /// Judges `outcome` on `model`, given the outcomes of the other contestants.
    pub fn of(outcome: Outcome, model: &Model, others: &[Outcome]) -> Self {
        let contradicts = |other: &Outcome| other.is_verdict() && *other != outcome;
        if !outcome.is_verdict() {
            Self::Unsolved
        } else if contradicts(&model.expected) {
            Self::Wrong
        } else if !model.expected.is_verdict() && others.iter().any(contradicts) {
            Self::Disputed
        } else {
            Self::Solved
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Solved => "solved",
            Self::Unsolved => "unsolved",
            Self::Wrong => "wrong",
            Self::Disputed => "disputed",
        }
    }
}

/// A judged result.
#[derive(Debug, Serialize)]
pub struct Entry<'a> {
    pub record: &'a Record,
    pub judgement: Judgement,
    /// The seconds that it is charged.
    pub cost: f64,
}

impl Entry<'_> {
    pub fn solved(&self) -> bool {
        self.judgement == Judgement::Solved
    }

    fn voids(&self) -> bool {
        matches!(self.judgement, Judgement::Wrong | Judgement::Disputed)
    }
}

/// The results on one model, in the order of the contestants.
#[derive(Debug, Serialize)]
pub struct Row<'a> {
    pub model: &'a Model,
    pub entries: Vec<Entry<'a>>,
}

/// A wrong answer, a disputed answer or an error.
#[derive(Debug, Serialize)]
pub struct Problem<'a> {
    pub kind: &'static str,
    pub model: &'a str,
    pub contestant: &'a str,
    pub detail: String,
    /// Everything fails the run except a peer's error.
    pub fails_run: bool,
}

/// One contestant's totals over some models. The counts from `safe` to `wrong` add up to them.
#[derive(Debug, Serialize)]
pub struct Score<'a> {
    pub name: &'a str,
    pub solved: usize,
    pub safe: usize,
    pub r#unsafe: usize,
    pub timeout: usize,
    pub memout: usize,
    pub unknown: usize,
    pub refused: usize,
    pub error: usize,
    /// Wrong or disputed.
    pub wrong: usize,
    /// Solved by nobody else.
    pub unique: usize,
    pub par2: Option<f64>,
    pub baseline: &'a str,
    pub speedup: Option<f64>,
    /// How many models the speed-up is the mean of.
    pub speedup_models: usize,
    /// Whether it or its baseline gave a wrong or disputed answer.
    pub void: bool,
    /// The models that it solves and the baseline does not.
    pub gained: Vec<&'a str>,
    /// The models that the baseline solves and it does not.
    pub lost: Vec<&'a str>,
}

/// Everything that is reported about a run.
#[derive(Debug, Serialize)]
pub struct Scoreboard<'a> {
    #[serde(skip)]
    pub run: &'a Run,
    /// Every model, including those that lack results.
    #[serde(skip)]
    pub rows: Vec<Row<'a>>,
    /// How many models are scored.
    pub models: usize,
    /// How many more lack a result.
    pub unfinished: usize,
    pub contestants: Vec<Score<'a>>,
    pub families: BTreeMap<&'a str, Vec<Score<'a>>>,
    pub problems: Vec<Problem<'a>>,
}

impl<'a> Scoreboard<'a> {
    pub fn new(run: &'a Run) -> Self {
        let models = run.settings.models.iter();
        let rows: Vec<_> = models.map(|model| judge(run, model)).collect();
        let mut board = Self {
            run,
            problems: rows.iter().flat_map(|row| problems(run, row)).collect(),
            rows,
            models: 0,
            unfinished: 0,
            contestants: Vec::new(),
            families: BTreeMap::new(),
        };
        board.models = board.finished_rows().count();
        board.unfinished = board.rows.len() - board.models;
        board.contestants = board.scores(|_| true);
        let family = |row: &Row<'a>| row.model.family.as_deref();
        let names: BTreeSet<_> = board.finished_rows().filter_map(family).collect();
        board.families = names
            .into_iter()
            .map(|name| (name, board.scores(|row| family(row) == Some(name))))
            .collect();
        board
    }

    /// The rows that are scored.
    pub fn finished_rows(&self) -> impl Iterator<Item = &Row<'a>> {
        let contestants = self.run.settings.contestants.len();
        let rows = self.rows.iter();
        rows.filter(move |row| row.entries.len() == contestants)
    }

    /// The position of the baseline of the contestant at `index`.
    pub fn baseline(&self, index: usize) -> usize {
        let contestants = &self.run.settings.contestants;
        let name = &contestants[index].baseline;
        let position = contestants.iter().position(|other| &other.name == name);
        position.unwrap_or(index)
    }

    pub fn failed(&self) -> bool {
        self.problems.iter().any(|problem| problem.fails_run)
    }

    fn scores(&self, select: impl Fn(&Row<'a>) -> bool) -> Vec<Score<'a>> {
        let rows: Vec<_> = self.finished_rows().filter(|row| select(row)).collect();
        let indices = 0..self.run.settings.contestants.len();
        indices.map(|index| self.score(&rows, index)).collect()
    }

    fn score(&self, rows: &[&Row<'a>], index: usize) -> Score<'a> {
        let contestant = &self.run.settings.contestants[index];
        let baseline = self.baseline(index);
        let entries = || rows.iter().map(|row| &row.entries[index]);
        let count = |outcome| {
            let sound = entries().filter(|entry| !entry.voids());
            sound
                .filter(|entry| entry.record.outcome == outcome)
                .count()
        };
        let solved_only_by = |winner: usize, loser: usize| {
            rows.iter()
                .filter(|row| row.entries[winner].solved() && !row.entries[loser].solved())
                .map(|row| row.model.name.as_str())
                .collect()
        };
        let unique = rows.iter().filter(|row| {
            let solvers = row.entries.iter().filter(|entry| entry.solved());
            row.entries[index].solved() && solvers.count() == 1
        });
        let void = self.rows.iter().flat_map(|row| &row.entries).any(|entry| {
            let involved = [&contestant.name, &contestant.baseline];
            entry.voids() && involved.contains(&&entry.record.contestant)
        });
        let ratios = rows
            .iter()
            .filter_map(|row| ratio(&row.entries[baseline], &row.entries[index]));
        let logarithms: Vec<_> = ratios.map(f64::ln).collect();
        let costs: Vec<_> = entries().map(|entry| entry.cost).collect();
        Score {
            name: &contestant.name,
            solved: entries().filter(|entry| entry.solved()).count(),
            safe: count(Outcome::Safe),
            r#unsafe: count(Outcome::Unsafe),
            timeout: count(Outcome::Timeout),
            memout: count(Outcome::Memout),
            unknown: count(Outcome::Unknown),
            refused: count(Outcome::Refused),
            error: count(Outcome::Error),
            wrong: entries().filter(|entry| entry.voids()).count(),
            unique: unique.count(),
            par2: mean(&costs),
            baseline: &contestant.baseline,
            speedup: mean(&logarithms).filter(|_| !void).map(f64::exp),
            speedup_models: logarithms.len(),
            void,
            gained: solved_only_by(index, baseline),
            lost: solved_only_by(baseline, index),
        }
    }
}

fn judge<'a>(run: &'a Run, model: &'a Model) -> Row<'a> {
    let contestants = run.settings.contestants.iter();
    let records = contestants.filter_map(|contestant| run.record(model, contestant));
    let outcomes: Vec<_> = records.clone().map(|record| record.outcome).collect();
    let entries = records.map(|record| {
        let judgement = Judgement::of(record.outcome, model, &outcomes);
        let seconds = match judgement {
            Judgement::Solved => record.seconds,
            _ => 2.0 * run.settings.limits.seconds,
        };
        Entry {
            record,
            judgement,
            cost: seconds.max(FLOOR_SECONDS),
        }
    });
    Row {
        model,
        entries: entries.collect(),
    }
}

fn problems<'a>(run: &Run, row: &Row<'a>) -> impl Iterator<Item = Problem<'a>> {
    row.entries.iter().filter_map(|entry| {
        let record = entry.record;
        let said = record.outcome.name();
        let detail = match entry.judgement {
            Judgement::Wrong => format!("said {said}, expected {}", row.model.expected.name()),
            Judgement::Disputed => format!("said {said}, and another contestant the opposite"),
            _ if record.outcome == Outcome::Error => record.message.clone(),
            _ => return None,
        };
        let mut contestants = run.settings.contestants.iter();
        let peer = contestants.any(|it| it.name == record.contestant && it.role == Role::Peer);
        Some(Problem {
            kind: if entry.voids() {
                entry.judgement.name()
            } else {
                said
            },
            model: &record.model,
            contestant: &record.contestant,
            detail,
            fails_run: entry.voids() || !peer,
        })
    })
}

/// How many times faster `ours` is, unless the model says nothing about that.
fn ratio(baseline: &Entry, ours: &Entry) -> Option<f64> {
    let both = |test: fn(&Entry) -> bool| test(baseline) && test(ours);
    let neither_solves = both(|entry| !entry.solved());
    let both_trivial = both(|entry| entry.solved() && entry.record.seconds < FLOOR_SECONDS);
    (!neither_solves && !both_trivial).then(|| baseline.cost / ours.cost)
}

fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}
