//! Replaying a lasso, and judging a liveness property on the infinite run that it stands for.
//!
//! Invariant: a formula is evaluated on the run by the definitions of its operators, with no
//! automaton. The loop is unrolled once for each level of past operators, after which every
//! subformula repeats with it. (Markey and Schnoebelen, "Model checking a path", CONCUR 2003.)

use rustc_hash::FxHashMap;
use vmt::{Evaluator, Operator, PropertyKind, Sort, System, Temporal, Term, Terms, Trace, Value};

use super::replay::replay_until;
use super::{Rejection, require};
use crate::control::Control;
use crate::ltl::Direction;

/// The trace of `step_count` steps, if its last repeats step `loop_start`, and the run that goes round
/// for ever is fair and violates the property. `choice` is as for [`super::replay`].
pub fn replay_lasso(
    system: &System,
    property: &PropertyKind,
    step_count: usize,
    loop_start: usize,
    choice: impl Fn(usize, Term) -> Value,
    control: &Control,
) -> Result<Trace, Rejection> {
    require(loop_start + 1 < step_count, "the loop is empty")?;
    let (terms, last) = (&system.terms, step_count - 1);
    let depths = past_depths(terms, property.terms());
    let mut temporal: Vec<Term> = depths.keys().copied().collect();
    temporal.sort_unstable();
    let operands = temporal.iter().flat_map(|&term| terms.operands(term));
    let atoms = operands.chain(property.terms()).chain(&system.fairness);
    let atoms = atoms.filter(|atom| !depths.contains_key(atom));
    let mut truths: FxHashMap<Term, Vec<bool>> = atoms.map(|&atom| (atom, Vec::new())).collect();
    let are_boolean = truths.keys().all(|&atom| terms.sort(atom) == Sort::Bool);
    require(are_boolean, "a temporal operator stands inside a word")?;
    let record = |step, evaluator: &mut Evaluator| {
        for (&atom, truth) in truths.iter_mut().filter(|_| step < last) {
            truth.push(evaluator.holds(atom)?);
        }
        Ok(step == last)
    };
    let trace = replay_until(system, record, step_count, choice, control)?;
    let is_closed = trace.steps[last] == trace.steps[loop_start];
    require(is_closed, "the loop does not close")?;
    let recurs = |term: &Term| truths[term][loop_start..].contains(&true);
    require(system.fairness.iter().all(recurs), "the loop is not fair")?;
    let is_violated = match property {
        PropertyKind::Temporal(formula) => {
            let turns = depths.get(formula).copied().unwrap_or(0);
            for truth in truths.values_mut() {
                truth.extend(truth[loop_start..].repeat(turns));
            }
            for term in temporal {
                let operands: Vec<&[bool]> =
                    terms.operands(term).iter().map(|it| &*truths[it]).collect();
                let truth = evaluate(terms.operator(term), &operands, last - loop_start)?;
                truths.insert(term, truth);
            }
            !truths[formula][0]
        }
        justice => justice.terms().iter().all(recurs),
    };
    require(is_violated, "the lasso does not violate the property")?;
    Ok(trace)
}

/// For each term with a temporal operator in it, how deeply past operators nest there.
fn past_depths(terms: &Terms, roots: &[Term]) -> FxHashMap<Term, usize> {
    let mut depths = FxHashMap::default();
    for term in terms.cone(roots.iter().copied()) {
        let below = terms.operands(term).iter().filter_map(|it| depths.get(it));
        let below: Option<usize> = below.copied().max();
        let depth = match terms.operator(term) {
            Operator::Temporal(operator) => {
                Some(below.unwrap_or(0) + usize::from(is_past(operator)))
            }
            _ => below,
        };
        depths.extend(depth.map(|depth| (term, depth)));
    }
    depths
}

fn is_past(operator: Temporal) -> bool {
    Direction::from(operator) == Direction::Past
}

/// The truth of a formula at each step, from that of its operands. The last `period` steps repeat.
fn evaluate(
    operator: Operator,
    operands: &[&[bool]],
    period: usize,
) -> Result<Vec<bool>, Rejection> {
    use Temporal::*;
    let (left, right) = (operands[0], operands[operands.len() - 1]);
    let length = left.len();
    let pointwise = |truth: &dyn Fn(usize) -> bool| Ok((0..length).map(truth).collect());
    let operator = match operator {
        Operator::Not => return pointwise(&|step| !left[step]),
        Operator::And => return pointwise(&|step| left[step] && right[step]),
        Operator::Or => return pointwise(&|step| left[step] || right[step]),
        Operator::Xor => return pointwise(&|step| left[step] != right[step]),
        Operator::Equal => return pointwise(&|step| left[step] == right[step]),
        Operator::Ite => return pointwise(&|step| operands[2 - usize::from(left[step])][step]),
        Operator::Temporal(Next) => {
            return pointwise(&|step| *left.get(step + 1).unwrap_or(&left[length - period]));
        }
        Operator::Temporal(past @ (Yesterday | WeakYesterday)) => {
            return pointwise(&|step| {
                step.checked_sub(1)
                    .map_or(past == WeakYesterday, |it| left[it])
            });
        }
        Operator::Temporal(operator) => operator,
        other => {
            return Err(Rejection::Invalid(format!(
                "{other:?} has a temporal operand"
            )));
        }
    };
    // A future operator goes backwards, and round the loop twice to reach its fixpoint.
    let steps: Vec<usize> = match is_past(operator) {
        true => (0..length).collect(),
        false => (0..length).chain(length - period..length).rev().collect(),
    };
    let mut truth = vec![false; length];
    let mut carried = matches!(
        operator,
        Always | WeakUntil | Release | Historically | Triggered
    );
    for step in steps {
        carried = match operator {
            Eventually | Once => right[step] || carried,
            Always | Historically => right[step] && carried,
            Until | WeakUntil | Since => right[step] || (left[step] && carried),
            _ => right[step] && (left[step] || carried),
        };
        truth[step] = carried;
    }
    Ok(truth)
}
