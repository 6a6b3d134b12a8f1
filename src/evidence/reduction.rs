//! Checking one simplification step: its equalities always hold in the earlier circuit, and given
//! them, the later circuit can follow every run of the earlier one.
//!
//! Invariant: an equality is used to merge two signals only once it is assumed by induction, or
//! is proved before any goal that was built on the merge.
//!
//! Froleyks et al., "Introducing Certificates to the Hardware Model Checking Competition", 2025.

use vmt::Rewriting;

use super::{Rejection, require};
use crate::circuit::{Circuit, Elimination, Equality, Graph, Layout, Prover, is_number};
use crate::control::Control;
use crate::sat::Literal;

/// Checks that each term has the value of its rewritten image. Once a term is dealt with, its users
/// are built on the image, so every goal is about one rule.
pub fn check_rewriting(
    layout: &Layout,
    rewriting: &Rewriting,
    control: &Control,
) -> Result<(), Rejection> {
    let mut words = layout.words(&rewriting.terms);
    let mut goals = Vec::new();
    for &term in layout
        .cone()
        .iter()
        .filter(|&&term| rewriting.image(term) != term && !is_number(&rewriting.terms, term))
    {
        let [original, image] = [term, rewriting.image(term)].map(|one| words.blast(one).to_vec());
        require(original.len() == image.len(), "rewriting changes a sort")?;
        goals.extend(
            original
                .iter()
                .zip(&image)
                .filter(|(one, other)| one != other)
                .map(|(&one, &other)| [one, other]),
        );
        words.set(term, image);
    }
    let mut prover = Prover::new(control, Elimination::Off);
    prover.graph = words.graph;
    prove_equal(&mut prover, &goals, "rewriting changes a value")
}

pub(super) fn check_reduction(
    earlier: &Circuit,
    equalities: &[Equality],
    later: &Circuit,
    control: &Control,
) -> Result<(), Rejection> {
    if !equalities.is_empty() {
        let mut base = Prover::new(control, Elimination::Off);
        let initial = |graph: &mut Graph, leaf| {
            let init = earlier.latch(leaf).and_then(|latch| latch.init);
            init.map_or_else(|| graph.leaf(), Literal::constant)
        };
        let (_, goals) = copy(&mut base, earlier, initial, equalities);
        prove_equal(
            &mut base,
            &goals,
            "merged signals differ in an initial state",
        )?;
    }

    let mut prover = Prover::new(control, Elimination::Off);
    let (now, hypotheses) = copy(&mut prover, earlier, |graph, _| graph.leaf(), equalities);
    let mut goals = simulation_goals(&mut prover, earlier, &now, later)?;
    if !equalities.is_empty() {
        let successor = |graph: &mut Graph, leaf| match earlier.latch(leaf) {
            Some(latch) => latch.next.through(&now),
            None => graph.leaf(),
        };
        goals.extend(copy(&mut prover, earlier, successor, equalities).1);
    }
    goals.retain(|[left, right]| left != right);
    if goals.is_empty() {
        return Ok(());
    }
    let constraints: Vec<Literal> = earlier
        .constraints
        .iter()
        .map(|one| one.through(&now))
        .collect();
    prover.encode(&[hypotheses.as_flattened(), &constraints].concat());
    hypotheses
        .into_iter()
        .for_each(|pair| prover.assert_equal(pair));
    prover.assert_all(&constraints);
    prove_equal(
        &mut prover,
        &goals,
        "a simplification step changes the model",
    )
}

/// One step of `circuit`, and the pairs of signals that its `equalities` take to be equal.
fn copy(
    prover: &mut Prover,
    circuit: &Circuit,
    leaf: impl FnMut(&mut Graph, usize) -> Literal,
    equalities: &[Equality],
) -> (Vec<Literal>, Vec<[Literal; 2]>) {
    let mut pairs = Vec::new();
    let images = circuit.copy_into(&mut prover.graph, leaf, equalities, |_, pair| {
        pairs.push(pair)
    });
    (images, pairs)
}

/// What must be equal, in a step `now` of `earlier`, for `later` to take the same step.
fn simulation_goals(
    prover: &mut Prover,
    earlier: &Circuit,
    now: &[Literal],
    later: &Circuit,
) -> Result<Vec<[Literal; 2]>, Rejection> {
    let sources = later
        .origins
        .iter()
        .map(|origin| earlier.origins.binary_search(origin).ok());
    let Some(sources) = sources.collect::<Option<Vec<usize>>>() else {
        return Err(Rejection::Invalid(
            "a simplified circuit has a new leaf".to_owned(),
        ));
    };
    let (same, _) = copy(prover, later, |_, leaf| now[sources[leaf]], &[]);
    let mut goals = Vec::new();
    for (node, latch) in later.each_latch() {
        let source = earlier
            .latch(sources[node])
            .filter(|source| source.init == latch.init);
        require(source.is_some(), "a simplified circuit starts differently")?;
        goals.extend(source.map(|source| [source.next.through(now), latch.next.through(&same)]));
    }
    require(
        earlier.bad.len() == later.bad.len(),
        "a simplified circuit lacks a property",
    )?;
    let bad = earlier.bad.iter().zip(&later.bad);
    goals.extend(bad.map(|(before, after)| [before.through(now), after.through(&same)]));
    let given = prover
        .graph
        .conjuncts(earlier.constraints.iter().map(|one| one.through(now)));
    let asked = later.constraints.iter().map(|one| one.through(&same));
    goals.extend(
        asked
            .filter(|one| given.binary_search(one).is_err())
            .map(|one| [one, Literal::TRUE]),
    );
    Ok(goals)
}

/// Proves the pairs equal in order, so that each proof can use those before it.
fn prove_equal(
    prover: &mut Prover,
    pairs: &[[Literal; 2]],
    otherwise: &str,
) -> Result<(), Rejection> {
    for &[left, right] in pairs {
        for difference in [[left, !right], [!left, right]] {
            require(!prover.solve(&difference)?, otherwise)?;
        }
        prover.assert_equal([left, right]);
    }
    Ok(())
}
