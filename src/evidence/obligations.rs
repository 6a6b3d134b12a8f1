//! The five implications by which a second system, the observer, proves a model safe: it can follow
//! every run of the model, its property implies the model's, and its property is inductive.
//!
//! Invariant: the implications are stated on both systems as read, with no simplification. They are
//! sound however the observer's variables are tied to the model's.
//!
//! Froleyks et al., "Introducing Certificates to the Hardware Model Checking Competition", 2025.

use rustc_hash::FxHashMap;
use varisat::{ExtendFormula, Lit};
use vmt::{PropertyKind, System, Term};

use super::{Refusal, Rejection, require};
use crate::circuit::{Elimination, Frame, Graph, Prover, Unsupported, cone_of_influence};
use crate::control::Control;
use crate::sat::Literal;

/// A stored certificate, as a system that runs beside the model.
pub(super) struct Observer {
    /// Its initial values do not depend on each other in a cycle.
    system: System,
    /// For some of its variables: one of the model's with the same sort, and whether to negate it.
    shared: FxHashMap<Term, (Term, bool)>,
    /// Whether it is inductive only together with the model, of which it holds no copy.
    leans_on_model: bool,
}

impl Observer {
    pub fn new(
        system: System,
        shared: FxHashMap<Term, (Term, bool)>,
        leans_on_model: bool,
        model: &System,
    ) -> Result<Self, Refusal> {
        let sort = |system: &System, term| system.terms.describe_sort(system.terms.sort(term));
        let agree = (shared.iter())
            .all(|(&own, &(original, _))| sort(&system, own) == sort(model, original));
        require(agree, "the certificate's variables differ from the model's")?;
        Ok(Self {
            system,
            shared,
            leans_on_model,
        })
    }
}

pub(super) struct Obligations {
    graph: Graph,
    list: [Obligation; 5],
}

struct Obligation {
    hypotheses: Vec<Literal>,
    goals: Vec<Literal>,
    otherwise: &'static str,
}

/// A system with the part of it that matters.
struct Side<'a> {
    system: &'a System,
    bad: Vec<Term>,
    cone: Vec<Term>,
    nexts: FxHashMap<Term, Term>,
}

impl<'a> Side<'a> {
    fn new(
        system: &'a System,
        properties: impl Iterator<Item = usize>,
        shared: impl Iterator<Item = Term>,
    ) -> Result<Self, Unsupported> {
        let bad = properties.map(|position| {
            let property = &system.properties[position];
            match property.kind {
                PropertyKind::Bad(term) => Ok(term),
                _ => Err(Unsupported::Liveness(property.name.clone())),
            }
        });
        let bad: Vec<Term> = bad.collect::<Result<_, _>>()?;
        let roots: Vec<Term> = shared.chain(bad.iter().copied()).collect();
        let nexts = (system.states.iter()).filter_map(|state| Some((state.variable, state.next?)));
        Ok(Self {
            system,
            bad,
            cone: cone_of_influence(system, &roots),
            nexts: nexts.collect(),
        })
    }

    fn frame(
        &self,
        graph: &mut Graph,
        given: impl Fn(Term) -> Option<Vec<Literal>>,
    ) -> Result<Frame, Unsupported> {
        Frame::new(self.system, &self.cone, graph, given)
    }

    fn successor(&self, frame: &Frame, variable: Term) -> Option<Vec<Literal>> {
        Some(frame.bits(*self.nexts.get(&variable)?)?.to_vec())
    }

    fn constraints(&self, frame: &Frame) -> Vec<Literal> {
        frame.signals(&self.system.constraints)
    }

    fn good(&self, frame: &Frame) -> Vec<Literal> {
        frame.signals(&self.bad).iter().map(|&bad| !bad).collect()
    }

    /// That `frame` is a first step, as far as the chosen states go.
    fn start(
        &self,
        graph: &mut Graph,
        frame: &Frame,
        is_chosen: impl Fn(Term) -> bool,
    ) -> Vec<Literal> {
        let states = self.system.states.iter();
        let resets = states
            .filter(|state| is_chosen(state.variable))
            .filter_map(|state| {
                Some(graph.equal(frame.bits(state.variable)?, frame.bits(state.init?)?))
            });
        let conditions = [frame.signals(&self.system.initial), self.constraints(frame)];
        resets.chain(conditions.concat()).collect()
    }
}

impl Obligations {
    pub fn new(
        model: &System,
        properties: &[usize],
        observer: &Observer,
    ) -> Result<Self, Unsupported> {
        let Observer {
            system,
            shared,
            leans_on_model,
        } = observer;
        let originals = shared.values().map(|&(original, _)| original);
        let model = Side::new(model, properties.iter().copied(), originals)?;
        let own = Side::new(system, 0..system.properties.len(), shared.keys().copied())?;
        let tied = |frame: &Frame, variable: Term| -> Option<Vec<Literal>> {
            let &(original, is_negated) = shared.get(&variable)?;
            let bits = frame.bits(original)?.iter();
            Some(bits.map(|&bit| bit ^ is_negated).collect())
        };

        let mut graph = Graph::default();
        let now = model.frame(&mut graph, |_| None)?;
        let later = model.frame(&mut graph, |variable| model.successor(&now, variable))?;
        let own_now = own.frame(&mut graph, |variable| tied(&now, variable))?;
        let own_tied = own.frame(&mut graph, |variable| tied(&later, variable))?;
        let own_later = own.frame(&mut graph, |variable| {
            let borrowed = || tied(&later, variable).filter(|_| *leans_on_model);
            own.successor(&own_now, variable).or_else(borrowed)
        })?;

        let starts = model.start(&mut graph, &now, |_| true);
        let guards = now.signals(&model.system.guards);
        let steps = [model.constraints(&now), guards, model.constraints(&later)].concat();
        let borrowed = |facts: &[Literal]| match leans_on_model {
            true => facts.to_vec(),
            false => Vec::new(),
        };
        let own_holds = [own.constraints(&own_now), own.good(&own_now)].concat();
        let follows = system.states.iter().filter_map(|state| {
            let next = own.successor(&own_now, state.variable)?;
            Some(graph.equal(&next, &tied(&later, state.variable)?))
        });
        let follows = follows.chain(own.constraints(&own_tied)).collect();
        let list = [
            Obligation {
                hypotheses: starts.clone(),
                goals: own.start(&mut graph, &own_now, |state| shared.contains_key(&state)),
                otherwise: "the certificate does not start as the model does",
            },
            Obligation {
                hypotheses: [steps.clone(), own.constraints(&own_now)].concat(),
                goals: follows,
                otherwise: "the certificate does not step as the model does",
            },
            Obligation {
                hypotheses: [model.constraints(&now), own_holds.clone()].concat(),
                goals: model.good(&now),
                otherwise: "the invariant does not imply the property",
            },
            Obligation {
                hypotheses: [own.start(&mut graph, &own_now, |_| true), borrowed(&starts)].concat(),
                goals: own.good(&own_now),
                otherwise: "the invariant fails in an initial state",
            },
            Obligation {
                hypotheses: [own_holds, own.constraints(&own_later), borrowed(&steps)].concat(),
                goals: own.good(&own_later),
                otherwise: "the invariant is not inductive",
            },
        ];
        Ok(Self { graph, list })
    }

    /// Proves the goals with CaDiCaL, conjunct by conjunct, so that each can use those before it.
    pub fn solve(&self, control: &Control) -> Result<(), Rejection> {
        for obligation in &self.list {
            let mut prover = Prover::new(control, Elimination::Off);
            prover.graph = self.graph.clone();
            let [hypotheses, goals] = self.conjuncts(obligation);
            prover.encode(&[&hypotheses[..], &goals].concat());
            prover.assert_all(&hypotheses);
            for goal in goals {
                require(!prover.solve(&[!goal])?, obligation.otherwise)?;
                prover.assert_all(&[goal]);
            }
        }
        Ok(())
    }

    /// Refutes each negated obligation with varisat, which checks every step of its own proof. It
    /// gets the textbook clauses of each gate, so it shares no encoder with [`Self::solve`].
    pub fn solve_with_proofs(&self) -> Result<(), Rejection> {
        let literal = |signal: Literal| Lit::from_index(signal.variable(), !signal.is_negated());
        let unproved = |error| Rejection::Invalid(format!("varisat's proof failed: {error}"));
        for obligation in &self.list {
            let [hypotheses, goals] = self.conjuncts(obligation);
            if goals.is_empty() {
                continue;
            }
            let mut solver = varisat::Solver::new();
            solver.enable_self_checking();
            let mut add = |clause: &[Literal]| {
                solver.add_clause(&clause.iter().copied().map(literal).collect::<Vec<_>>())
            };
            add(&[Literal::TRUE]);
            hypotheses.iter().for_each(|&signal| add(&[signal]));
            add(&goals.iter().map(|&goal| !goal).collect::<Vec<_>>());
            let mut is_seen = vec![false; self.graph.node_count()];
            let mut pending = [hypotheses, goals].concat();
            while let Some(node) = pending.pop().map(Literal::variable) {
                if !std::mem::replace(&mut is_seen[node], true)
                    && let Some([left, right]) = self.graph.operands(node)
                {
                    let gate = Literal::positive(node);
                    add(&[!gate, left]);
                    add(&[!gate, right]);
                    add(&[gate, !left, !right]);
                    pending.extend([left, right]);
                }
            }
            require(!solver.solve().map_err(unproved)?, obligation.otherwise)?;
            solver.close_proof().map_err(unproved)?;
        }
        Ok(())
    }

    fn conjuncts(&self, obligation: &Obligation) -> [Vec<Literal>; 2] {
        [&obligation.hypotheses, &obligation.goals]
            .map(|signals| self.graph.conjuncts(signals.iter().copied()))
    }
}
