//! Every BTOR2 operator agrees with machine arithmetic, on all operands of up to 5 bits.

mod common;

use common::read;
use vmt::{Array, BitVector, EvaluationError, Evaluator, Format, Sort, Value};

/// What a keyword should give, before truncation, and whether that is a single bit.
fn reference(keyword: &str, width: u32, left: i64, right: i64) -> (i64, bool) {
    let size = 1 << width;
    let signed = |word: i64| if word >= size / 2 { word - size } else { word };
    let (first, second, turn) = (signed(left), signed(right), right % i64::from(width));
    let overflows = |number: i64| number != signed(number.rem_euclid(size));
    let word = match keyword {
        "not" => !left,
        "neg" => -left,
        "inc" => left + 1,
        "dec" => left - 1,
        "and" => left & right,
        "or" => left | right,
        "xor" => left ^ right,
        "nand" => !(left & right),
        "nor" => !(left | right),
        "xnor" => !(left ^ right),
        "add" => left + right,
        "sub" => left - right,
        "mul" => left * right,
        "udiv" => left.checked_div(right).unwrap_or(-1),
        "urem" => left.checked_rem(right).unwrap_or(left),
        "sdiv" => first
            .checked_div(second)
            .unwrap_or(if first < 0 { 1 } else { -1 }),
        "srem" => first.checked_rem(second).unwrap_or(first),
        "smod" => first
            .checked_rem(second)
            .map_or(first, |rest| (rest + second) % second),
        "sll" => left << right,
        "srl" => left >> right,
        "sra" => first >> right,
        "rol" => left << turn | left >> (i64::from(width) - turn),
        "ror" => left >> turn | left << (i64::from(width) - turn),
        _ => {
            let truth = match keyword {
                "redand" => left == size - 1,
                "redor" => left != 0,
                "redxor" => left.count_ones() % 2 == 1,
                "eq" | "iff" => left == right,
                "implies" => left <= right,
                "neq" => left != right,
                "ult" | "usubo" => left < right,
                "ulte" => left <= right,
                "ugt" => left > right,
                "ugte" => left >= right,
                "slt" => first < second,
                "slte" => first <= second,
                "sgt" => first > second,
                "sgte" => first >= second,
                "uaddo" => left + right >= size,
                "umulo" => left * right >= size,
                "saddo" => overflows(first + second),
                "ssubo" => overflows(first - second),
                "smulo" => overflows(first * second),
                _ => first.checked_div(second).is_some_and(overflows),
            };
            return (truth.into(), true);
        }
    };
    (word, false)
}

#[test]
fn btor2_operators_agree_with_machine_arithmetic() {
    let unary = "not neg inc dec redand redor redxor";
    let binary = "and or xor nand nor xnor add sub mul udiv urem sdiv srem smod sll srl sra rol ror \
        eq neq ult ulte ugt ugte slt slte sgt sgte uaddo usubo umulo saddo ssubo smulo sdivo";
    for (keywords, operands, widest) in [
        (unary, "3", 5),
        (binary, "3 4", 5),
        ("iff implies", "3 4", 1),
    ] {
        for keyword in keywords.split(' ') {
            (1..=widest).for_each(|width| check(keyword, operands, width));
        }
    }
}

fn check(keyword: &str, operands: &str, width: u32) {
    let sort = if reference(keyword, width, 0, 0).1 {
        2
    } else {
        1
    };
    let header = format!("1 sort bitvec {width}\n2 sort bitvec 1\n3 input 1\n4 input 1");
    let system = read(
        format!("{header}\n5 {keyword} {sort} {operands}\n6 output 5"),
        Format::Btor2,
    );
    let value = |term, number: i64| Value::from_number(system.terms.sort(term), number as u64);
    let (mut evaluator, output) = (Evaluator::new(&system.terms), system.signals[0].1);
    for left in 0..1 << width {
        for right in 0..1 << width {
            for (&input, number) in system.inputs.iter().zip([left, right]) {
                evaluator.set(input, value(input, number));
            }
            let expected = value(output, reference(keyword, width, left, right).0);
            assert_eq!(
                evaluator.evaluate(output),
                Ok(expected),
                "{keyword} {left} {right} at {width}"
            );
        }
    }
}

fn evaluate(formula: &str) -> Result<bool, EvaluationError> {
    let script = format!("(declare-const x Int) (define-fun formula () Bool {formula})");
    let system = read(script, Format::Vmt);
    Evaluator::new(&system.terms).holds(system.signals[0].1)
}

#[test]
fn smt_lib_operators_have_their_standard_meaning() {
    for formula in [
        "(and (= (div (- 7) 2) (- 4)) (= (mod (- 7) 2) 1) (= (div 7 (- 2)) (- 3)) (= (mod 7 (- 2)) 1))",
        "(and (= (to_int (- 0.5)) (- 1)) (is_int 2.0) (not (is_int (/ 3 8))) (= (abs -3) 3))",
        "(and (= (+ 1 0.5) (/ 3 2)) (= (- 10 3 2) 5) (< 1 2 3) (not (< 1 3 2)) (>= 3 3 2))",
        "(and (distinct 1 2 3) (not (distinct 1 2 1)) (=> false true false) ((_ divisible 3) (- 6)))",
        "(and (= ((_ repeat 5) #b10) #b1010101010) (= ((_ rotate_left 5) #b1001) #b0011))",
        "(and (= (bvcomp #xa (_ bv10 4)) #b1) (= ((_ sign_extend 4) #x8) #xf8))",
        "(= (bvmul (_ bv18446744073709551616 130) (_ bv18446744073709551616 130)) \
            (concat #b01 (_ bv0 128)))",
        "(let ((a 1) (b 2)) (let ((a b) (b a)) (and (= a 2) (= b 1))))",
        "(ite true true (= (div 1 0) x))",
    ] {
        assert_eq!(evaluate(formula), Ok(true), "{formula}");
    }
    assert_eq!(
        evaluate("(= (div 1 0) 0)"),
        Err(EvaluationError::Undetermined("div".into()))
    );
    assert_eq!(
        evaluate("(= x 0)"),
        Err(EvaluationError::Unassigned("x".into()))
    );
}

#[test]
fn arrays_with_equal_cells_are_equal() {
    let word = |number| Value::from_number(Sort::BitVector(1), number);
    let fill = |base| {
        Array::constant(word(base))
            .store(word(0), word(1))
            .store(word(1), word(0))
    };
    assert_eq!(fill(0), fill(1));
    assert_eq!(fill(1).to_string(), "[0: 1, else: 0]");
    assert_eq!(
        format!("{:b}", BitVector::from_bits([true, true, false, false])),
        "0011"
    );
}
