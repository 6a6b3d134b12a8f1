//! Our meaning of Yosys's cells against Yosys's own folding of constants.
//!
//! Each random expression is written twice: over wires, which makes cells, and over parameters of
//! the same types and values, which the front end folds.

use std::fmt::Write;

use fastrand::Rng;
use latchkey::vmt::{Evaluator, PropertyKind, Value};

use crate::{each_reader, load};

const CASES_PER_FORM: usize = 12;

/// `A` and `B` are random. `N` is not zero, `U` is not negative, and `I` is an index into `W`.
const FORMS: &str = "~A;-A;+A;!A;&A;|A;^A;~^A;A & B;A | B;A ^ B;A ~^ B;A + B;A - B;A * B;A / N;\
    A % N;A ** U;A && B;A || B;A == B;A != B;A === B;A < B;A <= B;A > B;A >= B;A << B;A >> B;\
    A <<< B;A >>> B;A >> U;A >>> U;U[0] ? A : B;W[I];W[I +: 3];W[I + 2 -: 3];{A, B};$countones(A)";

#[test]
fn cells_compute_what_constants_fold_to() {
    let mut random = Rng::with_seed(1);
    let (mut source, mut texts) = ("module t;\n".to_owned(), Vec::new());
    for form in FORMS.split(';').flat_map(|form| [form; CASES_PER_FORM]) {
        let number = texts.len();
        let (mut wires, mut constants) = (form.to_owned(), form.to_owned());
        let mut text = String::new();
        for operand in "ABNUIW".chars().filter(|&operand| form.contains(operand)) {
            let mut sign = if random.bool() { "signed" } else { "" };
            let mut width = random.u32(1..7);
            let mut value = random.u32(u32::from(operand == 'N')..1 << width);
            match operand {
                'U' => (width, value) = (3, value % 4),
                'I' => (width, value) = (4, value % 8),
                'W' => (sign, width, value) = ("", 10, random.u32(0..1024)),
                _ => {}
            }
            let (kind, name) = (
                format!("{sign} [{width}-1:0]"),
                operand.to_ascii_lowercase(),
            );
            write!(text, "wire {kind} w{name}{number} = {value}; ").unwrap();
            write!(text, "localparam {kind} p{name}{number} = {value}; ").unwrap();
            wires = wires.replace(operand, &format!("w{name}{number}"));
            constants = constants.replace(operand, &format!("p{name}{number}"));
        }
        let top = random.u32(0..10);
        write!(
            text,
            "wire [{top}:0] y{number} = {wires}, z{number} = {constants}; "
        )
        .unwrap();
        writeln!(source, "{text} assert property (y{number} == z{number});").unwrap();
        texts.push(text);
    }
    source += "endmodule";
    for options in each_reader() {
        let system = load(&source, &options).unwrap().system;
        let mut evaluator = Evaluator::new(&system.terms);
        for &input in &system.inputs {
            let sort = system.terms.sort(input);
            let bits = (0..sort.width().unwrap()).map(|_| random.bool());
            evaluator.set(input, Value::from_bits(sort, bits));
        }
        assert_eq!(system.properties.len(), texts.len());
        for (property, text) in system.properties.iter().zip(&texts) {
            let differs =
                matches!(property.kind, PropertyKind::Bad(bad) if evaluator.holds(bad).unwrap());
            assert!(!differs, "{text} with {:?}", options.reader);
        }
    }
}
