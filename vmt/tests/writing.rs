//! What the writers print, and what they refuse.

mod common;

use common::{convert, read, write};
use vmt::{Format, PropertyKind, Sort, System};

const COUNTER: &str = "
1 sort bitvec 1
2 sort bitvec 4
3 sort array 2 2
4 input 1 enable
5 zero 2
6 state 2 count
7 state 3 memory
8 init 2 6 5
9 init 3 7 5
10 uext 2 4 3
11 add 2 6 10 sum
12 next 2 6 11
13 read 2 7 6
14 ugt 1 13 6
15 constraint -4
16 bad 14 overflow
17 fair 4
18 justice 1 14
";

const RELATION: &str = "
(declare-const go Bool)
(declare-const a Bool) (define-fun .a () Bool (! a :next a+))
(declare-const b Bool) (define-fun .b () Bool (! b :next b+))
(define-fun .i () Bool (! (or a b) :init))
(define-fun .t () Bool (! (and (= a+ (xor a go)) (or b b+)) :trans))
(define-fun .p () Bool (! (not (and a b)) :invar-property 7))
(define-fun .l () Bool (! a :live-property 8))
";

const THEORIES: &str = "
(declare-sort Node 0) (declare-fun rank (Node) Real) (declare-const leader Node)
(declare-const x Real) (define-fun .x () Real (! x :next x+))
(define-fun below ((n Node) (bound Real)) Bool (< (rank n) bound))
(define-fun .i () Bool (! (forall ((n Node)) (or (= n leader) (below n x))) :init))
(define-fun .t () Bool (! (= x+ (+ x (/ (- 1) 3))) :trans))
(define-fun .p () Bool (! (ltl.G (ltl.R (below leader 0) (< x+ x))) :ltl-property 0))
";

fn text(system: &System, format: Format) -> String {
    String::from_utf8(write(system, format)).unwrap()
}

#[test]
fn snapshots() {
    let (counter, relation) = (read(COUNTER, Format::Btor2), read(RELATION, Format::Vmt));
    insta::assert_snapshot!("counter_as_vmt", text(&counter, Format::Vmt));
    insta::assert_snapshot!("counter_as_btor2", text(&counter, Format::Btor2));
    insta::assert_snapshot!("relation_as_btor2", text(&relation, Format::Btor2));
    insta::assert_snapshot!("relation_as_aiger", text(&relation, Format::AigerAscii));
    let theories = convert(&read(THEORIES, Format::Vmt), Format::Vmt);
    insta::assert_snapshot!("theories_as_vmt", text(&theories, Format::Vmt));
}

#[test]
fn constraints_names_and_justice_come_back_from_vmt() {
    let system = convert(&read(COUNTER, Format::Btor2), Format::Vmt);
    assert_eq!(
        (
            system.constraints.len(),
            system.guards.len(),
            system.states.len()
        ),
        (1, 0, 2)
    );
    assert_eq!(
        (
            system.properties[0].name.as_str(),
            system.signals[0].0.as_str()
        ),
        ("overflow", "sum")
    );
    std::assert_matches!(&system.properties[1].kind, PropertyKind::Justice(both) if both.len() == 2);
}

#[test]
fn awkward_names_stay_names() {
    let names = [
        "and",
        "x",
        "x",
        "x.next",
        ".t3",
        "a|b\\c",
        "; (",
        "two\nlines",
        "7",
        "#b0",
        "",
        "größe",
    ];
    let mut system = System::default();
    let states = names.map(|name| system.add_state(name, Sort::Bool));
    let all = system.terms.all(states);
    system
        .states
        .iter_mut()
        .for_each(|state| state.next = Some(all));
    for format in [
        Format::Vmt,
        Format::Btor2,
        Format::AigerAscii,
        Format::AigerBinary,
    ] {
        let back = convert(&system, format);
        assert_eq!((back.states.len(), back.inputs.len()), (names.len(), 0));
        assert_eq!(
            back.terms.cone(back.roots()).len(),
            system.terms.cone([all]).len()
        );
        for position in [1, 3, 8, 11] {
            assert_eq!(
                back.terms.name(back.states[position].variable),
                Some(names[position])
            );
        }
    }
}

#[test]
fn what_a_format_lacks_is_refused_by_name() {
    let function =
        "(declare-fun f (Bool) Bool) (define-fun .p () Bool (! (f true) :invar-property 0))";
    for (script, format, message) in [
        (
            THEORIES,
            Format::Btor2,
            "BTOR2 cannot express the temporal property `p0`",
        ),
        (
            "(declare-const n (Array Bool Int))",
            Format::Btor2,
            "BTOR2 cannot express the sort Int",
        ),
        (
            function,
            Format::Btor2,
            "BTOR2 cannot express the uninterpreted function `f`",
        ),
        (
            "(declare-const n (_ BitVec 2))",
            Format::AigerAscii,
            "AIGER cannot express the sort (_ BitVec 2)",
        ),
    ] {
        let mut output = Vec::new();
        let error = vmt::write(&read(script, Format::Vmt), format, &mut output).unwrap_err();
        assert_eq!((error.to_string().as_str(), output.len()), (message, 0));
    }
}

fn horn(text: &str) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    vmt::write_horn(&read(text, Format::Vmt), &mut bytes).map(|()| bytes)
}

#[test]
fn terms_above_a_quantifier_are_shared() {
    let mut text =
        "(declare-const a Bool) (define-fun .d0 () Bool (forall ((i Int)) (< i 0)))".to_owned();
    for below in 0..20 {
        let above = below + 1;
        text += &format!("(define-fun .d{above} () Bool (xor .d{below} (and .d{below} a)))");
    }
    text += "(define-fun .p () Bool (! .d20 :invar-property 0))";
    assert!(horn(&text).unwrap().len() < 4 * text.len());
}

#[test]
fn horn_clauses_divide_only_by_constants_other_than_zero() {
    for (divisor, is_written) in [("2", true), ("(- 2)", true), ("0", false), ("n", false)] {
        let property = format!("(! (= (div n {divisor}) 0) :invar-property 0)");
        let text = format!("(declare-const n Int) (define-fun .p () Bool {property})");
        assert_eq!(horn(&text).is_ok(), is_written, "{divisor}");
    }
}
