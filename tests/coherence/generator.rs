//! Generated tests have the size and the addresses that were asked for.

use std::collections::BTreeMap;

use latchkey::campaign::Space;
use latchkey::coherence::generator::{Parameters, generate};
use latchkey::coherence::test::{LINE_BYTES, Operation};

#[test]
fn variables_fall_evenly_into_exactly_k_sets() {
    let points = Space::default().points();
    assert_eq!(points.len(), 99);
    for (point, seed) in points.iter().zip(0..) {
        let test = generate(point, 32, 4096, seed);
        let mut sets = BTreeMap::new();
        for address in &test.addresses {
            *sets.entry(address / LINE_BYTES % 4096).or_insert(0) += 1;
        }
        let sizes: Vec<usize> = sets.into_values().collect();
        assert_eq!(sizes, vec![point.variables / point.sets; point.sets]);
        assert!(test.addresses.iter().all(|&address| address < 1 << 27));
    }
}

#[test]
fn any_parameters_give_a_valid_test_of_n_operations_shared_equally() {
    let mut random = fastrand::Rng::with_seed(0);
    for seed in 0..3000 {
        let parameters = Parameters {
            mix: [(); 4].map(|()| random.u8(..3)),
            store_percent: random.u8(..=100),
            ..Parameters::new(random.usize(1..200), random.usize(1..9), random.usize(1..9))
        };
        let cores = random.usize(1..=12);
        let test = generate(&parameters, cores, random.u32(1..9), seed);
        assert_eq!(test.validate(), Ok(()));
        assert_eq!(test.length(), parameters.operations);
        assert_eq!(test.addresses.len(), parameters.variables);
        let share = parameters.operations / cores;
        assert!(test.threads.iter().all(|thread| thread.len() - share <= 1));
    }
}

#[test]
fn only_rings_have_fences() {
    let fences = |mix| {
        let parameters = Parameters {
            mix,
            ..Parameters::new(1200, 8, 1)
        };
        let test = generate(&parameters, 4, 1, 0);
        test.operations()
            .filter(|(_, one)| *one == Operation::Fence)
            .count()
    };
    assert_eq!(fences([1, 0, 0, 0]), 0);
    assert!(fences([0, 0, 1, 1]) > 1200 / 4);
}
