//! The rules by which outcomes replace each other.

use latchkey::closure::{Ledger, Outcome};

#[test]
fn an_outcome_only_gets_stronger() {
    let mut ledger = Ledger::new(4);
    ledger.add_proof("small", &[0, 1, 2], false);
    ledger.add_test("directed", &[0, 3], false);
    ledger.add_test("no news", &[0], false);
    ledger.add_proof("full", &[1], true);
    ledger.add_proof("small again", &[0, 1], false);
    ledger.add_test("random", &[3], true);
    let expected = [
        Outcome::Directed(0),
        Outcome::Unreachable(1),
        Outcome::UnreachableInSmall(0),
        Outcome::Covered(1),
    ];
    assert_eq!(ledger.outcomes, expected);
    assert_eq!(ledger.tests, ["directed", "random"]);
    assert_eq!(ledger.proofs, ["small", "full"]);
    assert_eq!((ledger.open(), ledger.contradictions), (vec![2], vec![]));
}

#[test]
fn a_hit_and_a_full_proof_contradict_each_other_in_either_order() {
    let mut ledger = Ledger::new(2);
    ledger.add_test((), &[0], false);
    ledger.add_proof((), &[0, 1], true);
    ledger.add_test((), &[1], true);
    assert_eq!(ledger.contradictions, [0, 1]);
    assert_eq!(ledger.counts().unreachable, 0);
}
