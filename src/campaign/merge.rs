//! Merges campaigns on one design, as if each had run after the one before.
//!
//! The totals are exact. So are the curve and the counts by instance, unless a file lacks the first
//! test and the instances of each pair; then those two are lower bounds.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::store::{STATE_FILE, SUMMARY_FILE, Store, fingerprint_beside, numbered};
use super::summary::{ActionTotals, ControllerCoverage, FailingTest, PairCoverage, Part};
use super::{Error, Summary};

/// Merges the campaigns in these folders or files. With a store, their failing tests are copied.
pub fn merge(sources: &[PathBuf], store: Option<&Store>) -> Result<Summary, Error> {
    if let Some(state) = store.map(|store| store.path(STATE_FILE))
        && state.exists()
    {
        let cause = "a merge would overwrite the campaign in this folder";
        return Err(Error::content(&state, cause));
    }
    let (mut whole, mut fingerprint) = (Summary::default(), None);
    for source in sources {
        let path = match source.is_dir() {
            true => source.join(SUMMARY_FILE),
            false => source.clone(),
        };
        let mut part = Summary::read(&path)?;
        for failing in part.failing_tests.iter_mut().chain(&mut part.incidents) {
            // The folder may have moved, or been written from another working directory.
            let beside =
                path.with_file_name(Path::new(&failing.file).file_name().unwrap_or_default());
            failing.file = beside.display().to_string();
        }
        let merged = whole.admit(&part).map(|()| whole.absorb(part));
        merged.map_err(|cause| Error::content(&path, cause))?;
        if fingerprint_beside(&path).is_some_and(|own| *fingerprint.get_or_insert(own) != own) {
            return Err(Error::content(
                &path,
                "it ran on another version of the protocol",
            ));
        }
    }
    if let Some(store) = store {
        store.keep_copy(SUMMARY_FILE)?;
        copy(&mut whole.failing_tests, "failure", store)?;
        copy(&mut whole.incidents, "incident", store)?;
    }
    Ok(whole)
}

/// Reads all before writing any, since the store may be one of the sources.
fn copy(tests: &mut [FailingTest], stem: &str, store: &Store) -> Result<(), Error> {
    let contents: Vec<_> = tests.iter().map(|test| fs::read(&test.file).ok()).collect();
    for (position, (test, content)) in tests.iter_mut().zip(contents).enumerate() {
        if let Some(content) = content {
            let name = numbered(stem, position);
            store.write_keeping(&name, &content)?;
            test.file = store.path(&name).display().to_string();
        }
    }
    Ok(())
}

impl Summary {
    fn own_parts(&self) -> Vec<Part> {
        match self.parts.is_empty() {
            false => self.parts.clone(),
            true => vec![Part {
                director: self.director.clone(),
                cores: self.cores,
                machine: self.machine.clone(),
                seed: self.seed,
                tests: self.tests,
                operations: self.operations,
                covered: self.covered,
            }],
        }
    }

    fn admit(&self, part: &Summary) -> Result<(), String> {
        let design = |summary: &Summary| match &summary.fault {
            Some(fault) => format!("{} with {fault}", summary.protocol),
            None => summary.protocol.clone(),
        };
        if part.curve.len() != part.tests || !part.curve.is_sorted() {
            Err("its curve does not match its tests".to_owned())
        } else if !self.parts.is_empty() && design(self) != design(part) {
            Err(format!("it tests {}, not {}", design(part), design(self)))
        } else if part.own_parts().iter().any(|one| self.parts.contains(one)) {
            Err("this campaign has already been merged".to_owned())
        } else {
            Ok(())
        }
    }

    /// Adds a campaign that ran after those that this summary holds, if any.
    pub(super) fn absorb(&mut self, part: Summary) {
        if self.parts.is_empty() {
            *self = Summary {
                parts: part.own_parts(),
                ..part
            };
            return;
        }
        self.parts.extend(part.own_parts());
        self.director = self
            .parts
            .iter()
            .map(|one| &one.director)
            .unique()
            .join(",");
        self.cores = self.cores.max(part.cores);
        self.reason = self.reason.take().or(part.reason);
        let mut gains = vec![0; part.tests];
        for controller in part.controllers {
            for first in self.absorb_controller(controller) {
                let position = first.unwrap_or(usize::MAX).min(part.tests.max(1) - 1);
                gains
                    .get_mut(position)
                    .into_iter()
                    .for_each(|gain| *gain += 1);
            }
        }
        let before = self.operations;
        let mut covered = self.covered;
        for ((operations, own), gain) in part.curve.into_iter().zip(gains) {
            covered += gain;
            let point = (before.saturating_add(operations), covered.max(own));
            self.curve.push(point);
        }
        self.covered = self.controllers.iter().map(|one| one.covered).sum();
        self.total = self.controllers.iter().map(|one| one.total).sum();
        self.tests += part.tests;
        self.operations = before.saturating_add(part.operations);
        self.failures = self.failures.saturating_add(part.failures);
        let later = |mut test: FailingTest| {
            test.finding.after_operations = before.saturating_add(test.finding.after_operations);
            test
        };
        (self.failing_tests).extend(part.failing_tests.into_iter().map(later));
        self.incidents.extend(part.incidents.into_iter().map(later));
        add_actions(&mut self.actions, &part.actions);
    }

    /// Returns, for each pair that is newly covered, the part's own test that first met it.
    fn absorb_controller(&mut self, part: ControllerCoverage) -> Vec<Option<usize>> {
        let known = self
            .controllers
            .iter()
            .position(|one| one.name == part.name);
        let position = known.unwrap_or_else(|| {
            (self.controllers).push(ControllerCoverage::new(&part.name, 0, Vec::new()));
            self.controllers.len() - 1
        });
        let whole = &mut self.controllers[position];
        let mut pairs = std::mem::take(&mut whole.pairs);
        let key = |pair: &PairCoverage| (pair.state.clone(), pair.event.clone());
        let mut places: FxHashMap<_, usize> = pairs.iter().map(key).zip(0..).collect();
        let mut firsts = Vec::new();
        for pair in part.pairs {
            let place = *places.entry(key(&pair)).or_insert_with(|| {
                pairs.push(PairCoverage {
                    hits: 0,
                    first: None,
                    ..pair.clone()
                });
                pairs.len() - 1
            });
            let own = &mut pairs[place];
            if own.hits == 0 && pair.hits > 0 {
                own.first = pair.first.map(|first| self.tests.saturating_add(first));
                firsts.push(pair.first);
            }
            own.hits = own.hits.saturating_add(pair.hits);
            own.met_by |= pair.met_by;
        }
        let bounds = whole.instances.iter().zip_longest(&part.instances);
        let bounds: Vec<usize> = bounds.map(|both| *both.reduce(Ord::max)).collect();
        *whole = ControllerCoverage::new(&part.name, bounds.len(), pairs);
        for (count, bound) in whole.instances.iter_mut().zip(bounds) {
            *count = bound.max(*count);
        }
        firsts
    }
}

/// Adds the totals of more tests, action by action.
pub(super) fn add_actions(actions: &mut Vec<ActionTotals>, more: &[ActionTotals]) {
    for part in more {
        match actions.iter_mut().find(|one| one.name == part.name) {
            Some(whole) => {
                whole.tests = whole.tests.saturating_add(part.tests);
                whole.operations = whole.operations.saturating_add(part.operations);
                whole.gained = whole.gained.saturating_add(part.gained);
            }
            None => actions.push(part.clone()),
        }
    }
}
