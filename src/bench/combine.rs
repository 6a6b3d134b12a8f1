//! Makes new runs out of stored ones: merges shards, narrows to a subset, compares two runs.
//!
//! Invariant: results are combined only if they were measured under the same limits, and no
//! stored result is ever replaced.

use super::suite::{self, Model};
use super::{Contestant, Error, Record, Run, Settings, store};
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

/// Adds the results of the shards `first` and `others` to those in `out`, and returns them all.
pub fn merge(first: &Path, others: &[PathBuf], out: &Path) -> Result<Run, Error> {
    let results = fs::File::options().append(true).open(store::path(out));
    results.iter().try_for_each(|file| store::lock(file, out))?;
    let mut merged = store::load(first)?;
    let earlier = store::path(out).exists().then_some(out);
    for folder in others.iter().map(PathBuf::as_path).chain(earlier) {
        let shard = store::load(folder)?;
        let refuse = |difference| cannot_combine(first, folder, difference);
        if let Some(difference) = merged.settings.difference(&shard.settings) {
            return Err(refuse(difference));
        }
        for record in shard.records() {
            let replaced = merged.insert(record.clone());
            if replaced
                .is_some_and(|old| (old.outcome, old.seconds) != (record.outcome, record.seconds))
            {
                return Err(refuse(
                    "the same model measured twice; shards must not overlap",
                ));
            }
        }
    }
    store::save(out, &merged)?;
    Ok(merged)
}

/// Keeps the models that are in the suite `only` and not in the suite `except`.
pub fn narrow(mut run: Run, only: Option<&Path>, except: Option<&Path>) -> Result<Run, Error> {
    for (path, keep, word) in [(only, true, "only"), (except, false, "except")] {
        let Some(path) = path else { continue };
        // Two suites list the same model if they give the same name, or lead to the same file.
        let file = |model: &Model| fs::canonicalize(&model.path).ok();
        let listed = suite::read(path)?;
        let names: HashSet<_> = listed.iter().map(|model| &model.name).collect();
        let files: HashSet<_> = listed.iter().filter_map(file).collect();
        run.settings.models.retain(|model| {
            let same_file = || file(model).is_some_and(|file| files.contains(&file));
            keep == (names.contains(&model.name) || same_file())
        });
        if run.settings.models.is_empty() {
            return Err(Error::NoModels(path.into()));
        }
        run.title = format!("{}, {word} {}", run.title, path.display());
    }
    Ok(run)
}

/// Sets two stored runs side by side, on the models that they share. The baseline of each new
/// contestant is its old namesake, or else the first old contestant.
pub fn compare(old_folder: &Path, new_folder: &Path) -> Result<Run, Error> {
    let (old, new) = (store::load(old_folder)?, store::load(new_folder)?);
    let refuse = |difference| cannot_combine(old_folder, new_folder, difference);
    if old.settings.limits != new.settings.limits {
        return Err(refuse("a different --timeout or --memory"));
    }
    let identity = |model: &Model| (model.name.clone(), model.bytes);
    let known: HashSet<_> = old.settings.models.iter().map(identity).collect();
    let mut models = new.settings.models.clone();
    models.retain(|model| known.contains(&identity(model)));
    if models.is_empty() {
        return Err(refuse("no model in common"));
    }
    let sides = [("old", &old), ("new", &new)];
    let label = |side: &str, name: &str| format!("{side} {name}");
    let mut contestants = Vec::new();
    for (side, run) in sides {
        for contestant in &run.settings.contestants {
            let earlier = &old.settings.contestants;
            let namesake = earlier.iter().find(|other| other.name == contestant.name);
            let baseline = namesake.or(earlier.first()).unwrap_or(contestant);
            contestants.push(Contestant {
                name: label(side, &contestant.name),
                baseline: label("old", &baseline.name),
                ..contestant.clone()
            });
        }
    }
    let title = format!("{} against {}", new_folder.display(), old_folder.display());
    let settings = Settings {
        contestants,
        models,
        ..new.settings
    };
    let mut both = Run::new(title, settings);
    for (side, run) in sides {
        for record in run.records() {
            both.insert(Record {
                contestant: label(side, &record.contestant),
                ..record.clone()
            });
        }
    }
    Ok(both)
}

fn cannot_combine(first: &Path, second: &Path, difference: &'static str) -> Error {
    Error::CannotCombine {
        first: first.into(),
        second: second.into(),
        difference,
    }
}
