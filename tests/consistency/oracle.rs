//! Compares the checker with the definition of the models, applied to every order of a trace.

use std::collections::HashSet;

use fastrand::Rng;
use latchkey::coherence::consistency::{Access, Kind, Model, Trace, check};

const MODELS: [Model; 4] = [Model::Sc, Model::Tso, Model::Pso, Model::Wmo];

fn stays_before(model: Model, earlier: &Access, later: &Access) -> bool {
    let is_same = earlier.address == later.address;
    let both_write = earlier.kind.writes() && later.kind.writes();
    let reads = earlier.kind.reads();
    [earlier.kind, later.kind].contains(&Kind::Fence)
        || match model {
            Model::Sc => true,
            Model::Tso => reads || both_write,
            Model::Pso => reads || (both_write && is_same),
            Model::Wmo => {
                (is_same && (reads || both_write)) || (reads && earlier.end < later.begin)
            }
        }
}

/// An execution under way: which operations have taken effect, and the last store to each address.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Execution {
    done: Vec<bool>,
    memory: Vec<Option<u32>>,
}

impl Execution {
    fn new(trace: &Trace) -> Self {
        Execution {
            done: vec![false; trace.accesses.len()],
            memory: vec![None; trace.addresses],
        }
    }

    /// If an operation can take effect now, the store that it would read.
    fn offer(&self, trace: &Trace, model: Model, next: usize) -> Option<Option<u32>> {
        let access = &trace.accesses[next];
        let mut source = self.memory[access.address as usize];
        for (position, earlier) in trace.accesses[..next].iter().enumerate() {
            if earlier.thread != access.thread || self.done[position] {
                continue;
            } else if stays_before(model, earlier, access) {
                return None;
            } else if earlier.kind.writes() && earlier.address == access.address {
                source = Some(position as u32);
            }
        }
        (!self.done[next]).then_some(source)
    }

    fn perform(&mut self, trace: &Trace, next: usize) {
        self.done[next] = true;
        if trace.accesses[next].kind.writes() {
            self.memory[trace.accesses[next].address as usize] = Some(next as u32);
        }
    }

    fn can_finish(self, trace: &Trace, model: Model, seen: &mut HashSet<Execution>) -> bool {
        if !self.done.contains(&false) {
            let mut finals = trace.finals.iter();
            return finals.all(|&(address, store)| self.memory[address as usize] == store);
        }
        seen.insert(self.clone())
            && trace.accesses.iter().enumerate().any(|(next, access)| {
                let offer = self.offer(trace, model, next);
                offer.is_some_and(|source| !access.kind.reads() || source == access.source) && {
                    let mut after = self.clone();
                    after.perform(trace, next);
                    after.can_finish(trace, model, seen)
                }
            })
    }
}

/// A random program, with the values of a random execution that the model allows.
fn allowed_trace(model: Model, [threads, length, addresses]: [u32; 3], random: &mut Rng) -> Trace {
    let mut trace = Trace {
        addresses: addresses as usize,
        ..Trace::default()
    };
    for position in 0..threads * length {
        let begin = u64::from(position) + random.u64(..3);
        trace.accesses.push(Access {
            thread: position / length,
            kind: match random.u8(..12) {
                0 => Kind::Fence,
                1 => Kind::Atomic,
                2..7 => Kind::Load,
                _ => Kind::Store,
            },
            address: random.u32(..addresses),
            source: None,
            begin: if random.bool() { begin } else { 0 },
            end: if random.bool() {
                begin + random.u64(..3)
            } else {
                u64::MAX
            },
        });
    }
    let mut execution = Execution::new(&trace);
    let mut waiting: Vec<usize> = (0..trace.accesses.len()).collect();
    while !waiting.is_empty() {
        let choice = random.usize(..waiting.len());
        if let Some(source) = execution.offer(&trace, model, waiting[choice]) {
            let next = waiting.swap_remove(choice);
            trace.accesses[next].source = source.filter(|_| trace.accesses[next].kind.reads());
            execution.perform(&trace, next);
        }
    }
    let finals = (0..).zip(execution.memory);
    trace.finals = finals.filter(|_| random.u8(..4) == 0).collect();
    trace
}

/// Makes one operation read, or one address end with, a store chosen at random.
fn disturb(trace: &mut Trace, random: &mut Rng) {
    let position = random.usize(..trace.accesses.len());
    let address = trace.accesses[position].address;
    let stores = (0..).zip(&trace.accesses);
    let stores = stores.filter(|(_, access)| access.kind.writes() && access.address == address);
    let sources: Vec<_> = stores.map(|(store, _)| Some(store)).chain([None]).collect();
    let source = sources[random.usize(..sources.len())];
    match trace.accesses[position].kind.reads() {
        true => trace.accesses[position].source = source,
        false => trace.finals.push((address, source)),
    }
}

#[test]
fn small_traces_get_the_verdict_of_the_definition() {
    let mut random = Rng::with_seed(1);
    let mut verdicts = [0; 2];
    for round in 0..1500 {
        let shape = [random.u32(2..5), random.u32(2..5), random.u32(1..4)];
        let mut trace = allowed_trace(MODELS[round % 4], shape, &mut random);
        if random.bool() {
            disturb(&mut trace, &mut random);
        }
        for model in MODELS {
            let expected = Execution::new(&trace).can_finish(&trace, model, &mut HashSet::new());
            let verdict = check(&trace, model);
            assert_eq!(verdict.is_ok(), expected, "{model:?} {trace:?}");
            verdicts[usize::from(expected)] += 1;
            if let Err(violation) = verdict {
                let next = violation.cycle.iter().cycle().skip(1);
                assert!(!violation.cycle.is_empty());
                assert!(
                    violation
                        .cycle
                        .iter()
                        .zip(next)
                        .all(|(a, b)| a.to == b.from)
                );
            }
        }
    }
    assert!(verdicts.iter().all(|&count| count > 1000), "{verdicts:?}");
}

#[test]
fn larger_executions_are_allowed() {
    let mut random = Rng::with_seed(2);
    for round in 0..200 {
        let model = MODELS[round % 4];
        let trace = allowed_trace(model, [24, 12, random.u32(2..24)], &mut random);
        assert_eq!(check(&trace, model), Ok(()), "round {round}");
    }
}
