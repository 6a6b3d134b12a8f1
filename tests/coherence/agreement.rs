//! The simulator and the encoding agree step by step.
//!
//! For each row that the simulator fires, the encoding must have an enabled command that handles
//! the same message by the same row, and both must then have the same lines and the same messages
//! in flight. Where the simulator stalls, no command may handle the message.

use std::collections::BTreeMap;

use latchkey::coherence::encoding::{Configuration, Effect, Encoding, Source};
use latchkey::coherence::node::Node;
use latchkey::coherence::protocol::{BUILT_IN, PairId, Protocol, StateId};
use latchkey::coherence::semantics::Line;
use latchkey::coherence::simulator::{CoreModel, Message, Observer, simulate};
use vmt::guarded::value_of;
use vmt::{Evaluator, Value};

use super::{cramped, mixed_test};

const CORES: usize = 3;
const ADDRESSES: usize = 3;
const VALUES: u64 = 4;

struct Shadow<'a> {
    protocol: &'a Protocol,
    encoding: &'a Encoding<'a>,
    state: Vec<Value>,
    firing: Option<(PairId, Message)>,
    lines: BTreeMap<(Node, usize), (StateId, Line<u64>)>,
    in_flight: Vec<Message>,
    steps: usize,
}

fn reduced(message: &Message) -> Message {
    let mut message = *message;
    message.payload.data %= VALUES;
    message
}

impl<'a> Shadow<'a> {
    fn evaluator(&self) -> Evaluator<'a> {
        let program = &self.encoding.program;
        let mut evaluator = Evaluator::new(&program.terms);
        for (variable, value) in program.variables.iter().zip(&self.state) {
            evaluator.set(variable.term, value.clone());
        }
        evaluator
    }

    /// The enabled commands that take this message.
    fn takers(&self, message: &Message, evaluator: &mut Evaluator) -> Vec<usize> {
        let (snapshot, program) = (self.encoding.snapshot(&self.state), &self.encoding.program);
        let takers = self
            .encoding
            .steps
            .iter()
            .enumerate()
            .filter(|&(command, step)| {
                (step.node, step.message) == (message.to, message.kind)
                    && step.effect != Effect::Wait
                    && step.source != Source::Waiting
                    && snapshot.message(step) == Some(*message)
                    && evaluator.holds(program.commands[command].guard).unwrap()
            });
        takers.map(|(command, _)| command).collect()
    }
}

impl Observer for Shadow<'_> {
    fn met(&mut self, _time: u64, pair: PairId, message: &Message) {
        if self.protocol.pairs[pair].stalls {
            assert_eq!(
                self.takers(&reduced(message), &mut self.evaluator()),
                [0; 0]
            );
        } else {
            self.firing = Some((pair, reduced(message)));
        }
    }

    fn sent(&mut self, message: &Message) {
        self.in_flight.push(reduced(message));
    }

    fn fired(&mut self, line: &Line<u64>) {
        let (pair, message) = self.firing.take().unwrap();
        let (program, data) = (&self.encoding.program, line.data % VALUES);
        let mut evaluator = self.evaluator();
        let takers = self.takers(&message, &mut evaluator);
        let writes = takers
            .iter()
            .map(|&command| match self.encoding.steps[command].effect {
                Effect::Fire { pair: own, value } if own == pair => (value != data, command),
                other => panic!("{other:?} is enabled in place of pair {pair}"),
            });
        let (_, command) = writes.min().expect("a command handles the message");
        for &(variable, update) in &program.commands[command].updates {
            let position = program.variables.iter().position(|it| it.term == variable);
            self.state[position.unwrap()] = evaluator.evaluate(update).unwrap();
        }

        let site = (message.to, message.variable.into());
        self.lines.insert(
            site,
            (self.protocol.pairs[pair].next, Line { data, ..*line }),
        );
        if let Some(position) = self.in_flight.iter().position(|&other| other == message) {
            self.in_flight.remove(position);
        }
        let snapshot = self.encoding.snapshot(&self.state);
        for (&(node, address), &line) in &self.lines {
            assert_eq!(snapshot.line(node, address), line);
        }
        let mut in_flight: Vec<_> = snapshot.in_flight().collect();
        in_flight.sort();
        self.in_flight.sort();
        assert_eq!(in_flight, self.in_flight);
        if self.steps.is_multiple_of(16) {
            let mut evaluator = self.evaluator();
            for property in &program.properties {
                assert!(
                    !evaluator.holds(property.kind.terms()[0]).unwrap(),
                    "{}",
                    property.name
                );
            }
        }
        self.steps += 1;
    }
}

#[test]
fn every_step_of_the_simulator_is_a_step_of_the_encoding() {
    for (name, _) in BUILT_IN {
        let protocol = Protocol::load(name, None).unwrap();
        let configuration = Configuration {
            cores: CORES,
            addresses: ADDRESSES,
            values: VALUES as usize,
            ..Configuration::default()
        };
        let encoding = Encoding::safety(&protocol, configuration);
        let terms = &encoding.program.terms;
        let mut steps = 0;
        for seed in 0..12 {
            let variables = encoding.program.variables.iter();
            let mut shadow = Shadow {
                protocol: &protocol,
                encoding: &encoding,
                state: variables
                    .map(|it| value_of(terms.sort(it.term), it.initial))
                    .collect(),
                firing: None,
                lines: BTreeMap::new(),
                in_flight: Vec::new(),
                steps: 0,
            };
            let machine = cramped(&protocol, CoreModel::Tso, seed);
            let test = mixed_test(200, ADDRESSES, CORES, seed);
            assert_eq!(
                simulate(&protocol, &machine, &test, seed, &mut shadow).failure,
                None
            );
            steps += shadow.steps;
        }
        println!("{name}: {steps} steps");
        assert!(steps > 5000);
    }
}
