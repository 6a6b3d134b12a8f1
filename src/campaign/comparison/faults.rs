//! When the tests of a campaign would first have exposed each of a protocol's named faults.
//!
//! A faulty protocol runs like the correct one until it meets a row that the fault changed. So only
//! the tests that met such a row are run again, and one campaign serves for every fault.

use crate::campaign::{Plan, PointId, Record, Settings, Target};
use crate::coherence::protocol::{Pair, Protocol};

pub(super) struct Fault {
    pub name: String,
    faulty: Target,
    /// Pairs of the correct protocol.
    changed: Vec<PointId>,
}

impl Fault {
    pub fn all(protocol: &Protocol) -> Vec<Fault> {
        let rows = |protocol: &Protocol| -> Vec<String> {
            let row = |pair: &Pair| format!("{pair:?}");
            protocol.pairs.iter().map(row).collect()
        };
        let correct = rows(protocol);
        let faults = protocol.fault_names().into_iter().filter_map(|name| {
            let faulty = protocol.with_fault(name)?;
            let kept = rows(&faulty);
            let changed = (0..correct.len()).filter(|&pair| !kept.contains(&correct[pair]));
            Some(Fault {
                name: name.to_owned(),
                changed: changed.collect(),
                faulty: Target::Protocol(faulty),
            })
        });
        faults.collect()
    }

    /// The operations up to the failure, if one of these tests fails.
    pub fn first_detection(
        &self,
        settings: &Settings,
        plans: &[Plan],
        records: &[Record],
    ) -> Option<u64> {
        let mut operations = 0;
        for (plan, record) in plans.iter().zip(records) {
            if (self.changed.iter()).any(|&pair| record.points.contains(pair)) {
                let outcome = self.faulty.run(settings, plan);
                if outcome.trouble.is_some() {
                    return Some(operations + outcome.operations);
                }
            }
            operations += record.operations;
        }
        None
    }
}
