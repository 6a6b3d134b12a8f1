//! Runs the contestants in turn, model by model, and stores each result as it comes.
//!
//! Invariant: a result that is already stored is never measured again, and one that was cut short
//! by a stop is never stored.

use super::answer::Answer;
use super::process::Supervisor;
use super::store::Journal;
use super::suite::Model;
use super::{Contestant, Error, Record, Run};
use std::fs::File;
use std::io;
use std::path::Path;
use std::str::FromStr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

/// Every `count`th model, starting from the `number`th. Striding spreads each family of hard
/// models over the shards.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    number: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (number, count) = text.split_once('/').unwrap_or_default();
        match (number.parse(), count.parse()) {
            (Ok(number), Ok(count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err("write I/N, with I from 1 to N"),
        }
    }
}

/// A run that is ready to start or to resume.
pub struct Race {
    journal: Journal,
    /// The models of this shard.
    models: Vec<Model>,
    pending: Vec<(Model, Contestant)>,
}

impl Race {
    /// Prepares `shard` of `run` in `folder`, keeping the results there unless asked to `restart`.
    pub fn open(folder: &Path, run: Run, shard: Shard, restart: bool) -> Result<Self, Error> {
        let models = run.settings.models.iter().skip(shard.number - 1);
        let models: Vec<_> = models.step_by(shard.count).cloned().collect();
        let journal = Journal::open(folder, run, restart)?;
        let mut pending = Vec::new();
        for model in &models {
            for contestant in &journal.run.settings.contestants {
                if journal.run.record(model, contestant).is_none() {
                    pending.push((model.clone(), contestant.clone()));
                }
            }
        }
        Ok(Self {
            journal,
            models,
            pending,
        })
    }

    /// How many results the shard has when it is finished.
    pub fn total(&self) -> usize {
        self.models.len() * self.journal.run.settings.contestants.len()
    }

    /// How many of them are already stored.
    pub fn stored(&self) -> usize {
        self.total() - self.pending.len()
    }

    /// Measures what is missing, until `stop` is set, and returns the run narrowed to the shard.
    /// `progress` sees each new result after it is stored.
    pub fn run(
        self,
        stop: &AtomicBool,
        progress: impl Fn(&Model, &Record) + Sync,
    ) -> Result<Run, Error> {
        let settings = &self.journal.run.settings;
        let supervisor = Supervisor::new(settings.limits, stop).map_err(Error::Supervision)?;
        let workers = settings.parallel.min(self.pending.len());
        let pending = Mutex::new(self.pending.iter());
        let next = || pending.lock().expect(NO_PANIC).next();
        let journal = Mutex::new(self.journal);
        let work = || {
            while let Some((model, contestant)) = next().filter(|_| !supervisor.stopped()) {
                if let Some(record) = measure(&supervisor, model, contestant)? {
                    journal.lock().expect(NO_PANIC).append(record.clone())?;
                    progress(model, &record);
                }
            }
            Ok::<_, Error>(())
        };
        std::thread::scope(|scope| {
            let work_or_stop_all = || work().inspect_err(|_| stop.store(true, Ordering::Relaxed));
            let workers: Vec<_> = (0..workers)
                .map(|_| scope.spawn(work_or_stop_all))
                .collect();
            let mut workers = workers.into_iter();
            workers.try_for_each(|worker| worker.join().expect(NO_PANIC))
        })?;
        let mut run = journal.into_inner().expect(NO_PANIC).run;
        run.settings.models = self.models;
        Ok(run)
    }
}

const NO_PANIC: &str = "workers do not panic";

fn measure(
    supervisor: &Supervisor,
    model: &Model,
    contestant: &Contestant,
) -> Result<Option<Record>, Error> {
    // Otherwise the first contestant alone would pay for fetching the model from the disk.
    File::open(&model.path)
        .and_then(|mut file| io::copy(&mut file, &mut io::sink()))
        .map_err(Error::at(&model.path))?;
    let failed = |error| Error::Contestant {
        name: contestant.name.clone(),
        cause: format!("cannot be run: {error}"),
    };
    let command = contestant.command(&model.path).map_err(failed)?;
    let Some(mut finished) = supervisor.run(command).map_err(failed)? else {
        return Ok(None);
    };
    let answer = Answer::read(&contestant.role, &mut finished).map_err(failed)?;
    Ok(Some(Record {
        model: model.name.clone(),
        contestant: contestant.name.clone(),
        outcome: answer.outcome,
        seconds: finished.seconds,
        peak_megabytes: finished.peak_megabytes,
        stats: answer.stats,
        message: answer.message,
    }))
}
