//! Reading and writing keep every verdict, and the depth of every shortest counterexample.

mod common;

use common::{configuration, convert};
use proptest::prelude::*;
use vmt::random::{self, MAX_SIZE, brute_force};
use vmt::{Format, System, Term};

/// A system's variables and functions, with each term spelt out as a digest of its structure.
fn structure(system: &System) -> impl PartialEq + std::fmt::Debug + use<> {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    let terms = &system.terms;
    let mut digests: Vec<u64> = Vec::new();
    for term in terms.iter() {
        let operands: Vec<u64> = terms
            .operands(term)
            .iter()
            .map(|it| digests[it.index()])
            .collect();
        let operator = terms.describe_operator(terms.operator(term));
        let node = (operator, terms.name(term), terms.value(term), operands);
        digests.push(BuildHasherDefault::<DefaultHasher>::default().hash_one(node));
    }
    let digest = |term: Term| digests[term.index()];
    let states = system
        .states
        .iter()
        .map(|it| (digest(it.variable), it.next.map(digest)));
    let inputs = system.inputs.iter().map(|&input| digest(input));
    let names = system
        .properties
        .iter()
        .map(|property| property.name.clone());
    (
        Vec::from_iter(inputs),
        Vec::from_iter(states),
        Vec::from_iter(names),
        system.guards.len(),
    )
}

proptest! {
    #![proptest_config(configuration(400))]

    #[test]
    fn word_level_formats_keep_verdicts(seed: u64, size in 0..=MAX_SIZE) {
        let system = random::system(seed, size);
        let depths = brute_force(&system);
        prop_assert_eq!(&brute_force(&convert(&system, Format::Vmt)), &depths);
        // BTOR2 may need auxiliary arrays, which can be too many bits to enumerate.
        let converted = convert(&system, Format::Btor2);
        if converted.variables().count() <= system.variables().count() + 3 {
            prop_assert_eq!(&brute_force(&converted), &depths);
        }
    }

    #[test]
    fn aiger_keeps_verdicts(seed: u64, size in 0..=MAX_SIZE) {
        let system = random::boolean_system(seed, size);
        let depths = brute_force(&system);
        for format in [Format::AigerAscii, Format::AigerBinary] {
            prop_assert_eq!(&brute_force(&convert(&system, format)), &depths);
        }
    }

    #[test]
    fn btor2_comes_back_from_vmt_with_the_same_functions(seed: u64, size in 0..=MAX_SIZE) {
        let mut system = convert(&random::system(seed, size), Format::Btor2);
        for variable in Vec::from_iter(system.variables()) {
            system.terms.rename(variable, format!("v{}", variable.index()));
        }
        prop_assert_eq!(structure(&convert(&system, Format::Vmt)), structure(&system));
    }
}

proptest! {
    #![proptest_config(configuration(2000))]

    #[test]
    fn recovering_functions_keeps_the_relation(seed: u64, size in 0..=MAX_SIZE) {
        let model = random::relational_vmt(seed, size);
        let system = common::read(&model.text, Format::Vmt);
        prop_assert_eq!(brute_force(&system), model.depths, "{}", model.text);
    }
}

#[test]
fn random_systems_are_a_mix_of_safe_shallow_and_deep() {
    let depths: Vec<_> = (0..300)
        .flat_map(|seed| brute_force(&random::system(seed, MAX_SIZE)))
        .collect();
    let share =
        |test: fn(&&Option<usize>) -> bool| 100 * depths.iter().filter(test).count() / depths.len();
    let shares = [
        share(|it| it.is_none()),
        share(|it| it.is_some()),
        share(|it| **it >= Some(3)),
    ];
    assert!(
        shares[0] >= 30 && shares[1] >= 30 && shares[2] >= 10,
        "{shares:?}"
    );
}
