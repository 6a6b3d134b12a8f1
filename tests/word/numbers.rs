//! Random programs over integers and reals, against a search of their states.

use std::collections::HashSet;

use proptest::prelude::*;
use vmt::{BigInt, BigRational, Evaluator, Format, Step, System, Value};

use super::{assert_engines_agree, config};

/// The variables stay within this distance of zero, and the input within 1.
const RANGE: i64 = 4;

struct Program {
    random: fastrand::Rng,
    variables: Vec<String>,
    is_real: bool,
}

impl Program {
    fn number(&mut self, largest: i64) -> String {
        let number = self.random.i64(-largest..=largest);
        let digits = format!("{}{}", number.abs(), if self.is_real { ".0" } else { "" });
        if number < 0 {
            format!("(- {digits})")
        } else {
            digits
        }
    }

    fn sum(&mut self) -> String {
        let leaves = self.variables.iter().map(String::as_str).chain(["choice"]);
        let leaves: Vec<String> = leaves.map(str::to_owned).collect();
        let mut leaf = || leaves[self.random.usize(..leaves.len())].clone();
        let (one, other) = (leaf(), leaf());
        match self.random.u8(..6) {
            0 => one,
            1 => format!("(- {one} {other})"),
            2 => format!("(+ {one} (* {} {other}))", self.number(2)),
            3 if !self.is_real => format!("(mod {one} 2)"),
            _ => format!("(+ {one} {})", self.number(2)),
        }
    }

    fn condition(&mut self) -> String {
        let relation = self.random.choice(["<", "<=", "=", "distinct"]).unwrap();
        format!("({relation} {} {})", self.sum(), self.number(3))
    }

    fn text(mut self) -> String {
        let (sort, point) = if self.is_real {
            ("Real", ".0")
        } else {
            ("Int", "")
        };
        let mut text = format!("(declare-fun choice () {sort})\n(declare-fun flag () Bool)\n");
        text += "(define-fun .flag () Bool (! flag :next flag.next))\n";
        let (mut init, mut trans) = ("flag".to_owned(), String::new());
        for name in self.variables.clone() {
            text += &format!("(declare-fun {name} () {sort})\n");
            text += &format!("(define-fun .{name} () {sort} (! {name} :next {name}.next))\n");
            init += &format!(" (= {name} {})", self.number(1));
            let (test, then, otherwise) = (self.condition(), self.sum(), self.sum());
            trans += &format!(" (= {name}.next (ite (xor flag {test}) {then} {otherwise}))");
            trans += &format!(" (<= (- {RANGE}{point}) {name}.next {RANGE}{point})");
        }
        let choices = match self.is_real {
            true => "(or (= choice (- 1.0)) (= choice 0.0) (= choice 1.0))",
            false => "(<= (- 1) choice 1)",
        };
        let bad = [(); 3].map(|()| self.condition()).join(" ");
        text + &format!(
            "(define-fun .init () Bool (! (and {init}) :init true))
             (define-fun .trans () Bool (! (and {choices} (= flag.next {}){trans}) :trans true))
             (define-fun .good () Bool (! (not (and {choices} (not flag) {bad})) :invar-property 0))",
            self.condition()
        )
    }
}

/// The step of the first violation.
fn search(system: &System, is_real: bool) -> Option<usize> {
    let mut evaluator = Evaluator::new(&system.terms);
    let values = system
        .states
        .iter()
        .map(|state| evaluator.evaluate(state.init.unwrap()).unwrap());
    let mut layer: Vec<Vec<Value>> = vec![values.collect()];
    let mut seen: HashSet<Vec<Value>> = layer.iter().cloned().collect();
    let number = |whole: i64| match is_real {
        true => Value::from(BigRational::from(BigInt::from(whole))),
        false => Value::from(BigInt::from(whole)),
    };
    for depth in 0.. {
        for (states, choice) in itertools::iproduct!(std::mem::take(&mut layer), -1..=1) {
            let inputs = vec![number(choice); system.inputs.len()];
            evaluator.set_step(system, &Step { states, inputs });
            let mut all =
                |terms: &[vmt::Term]| terms.iter().all(|&one| evaluator.holds(one).unwrap());
            if all(system.properties[0].kind.terms()) {
                return Some(depth);
            }
            if all(&system.guards) {
                let next = system
                    .states
                    .iter()
                    .map(|state| evaluator.evaluate(state.next.unwrap()).unwrap());
                let next: Vec<Value> = next.collect();
                layer.extend(seen.insert(next.clone()).then_some(next));
            }
        }
        if layer.is_empty() {
            break;
        }
    }
    None
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn engines_agree_on_programs(seed: u64, count in 1..=3usize, is_real: bool) {
        let variables = (0..count).map(|position| format!("x{position}")).collect();
        let random = fastrand::Rng::with_seed(seed);
        let text = Program { random, variables, is_real }.text();
        let system = vmt::read(text.as_bytes(), Format::Vmt).unwrap();
        assert_engines_agree(&system, &[search(&system, is_real)], is_real.then_some(8));
    }
}
