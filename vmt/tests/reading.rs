//! What the readers make of good files, and what they say about bad ones.

mod common;

use std::fmt::Write;
use std::path::Path;

use common::{configuration, convert, read, write};
use proptest::prelude::*;
use vmt::{Evaluator, Format, PropertyKind, System, random};

const FORMATS: [Format; 4] = [
    Format::Vmt,
    Format::Btor2,
    Format::AigerAscii,
    Format::AigerBinary,
];

const VARIABLES: &str = "
    (declare-const c Bool) (declare-const i (_ BitVec 2)) (declare-const j (_ BitVec 2))
    (declare-const x (_ BitVec 2)) (define-fun .x () (_ BitVec 2) (! x :next x+))
    (declare-const b Bool) (define-fun .b () Bool (! b :next b+))
    (declare-const n Int) (define-fun .n () Int (! n :next n+))";

fn with_relation(trans: &str, property: &str) -> System {
    let trans = format!("(define-fun .t () Bool (! {trans} :trans true))");
    let property = format!("(define-fun .p () Bool (! {property} :invar-property 0))");
    read([VARIABLES, &trans, &property].concat(), Format::Vmt)
}

/// The states that have a function, the inputs, and the numbers of guards and constraints.
fn summary(system: &System) -> String {
    let name = |variable| system.terms.name(variable).unwrap();
    let has_function = |state: &&vmt::State| {
        state
            .next
            .is_some_and(|next| !system.terms.name(next).is_some_and(|it| it.ends_with('+')))
    };
    let defined: String = system
        .states
        .iter()
        .filter(has_function)
        .map(|it| name(it.variable))
        .collect();
    let inputs: String = system.inputs.iter().map(|&input| name(input)).collect();
    format!(
        "{defined} {inputs} {} {}",
        system.guards.len(),
        system.constraints.len()
    )
}

#[test]
fn functions_are_recovered_however_they_are_spelt() {
    for (trans, expected) in [
        ("(and (= x+ i) (= (+ n 1) n+) (not b+))", "xbn cij 0 0"),
        ("(xor c b+)", "b cij 0 0"),
        ("(= (not b+) c)", "b cij 0 0"),
        ("(and (=> b+ c) (=> c b+))", "b cij 0 0"),
        ("(= (bvcomp x+ (bvnot x)) #b1)", "x cij 0 0"),
        ("(= (+ n (* (- 1) n+)) 3)", "n cij 0 0"),
        (
            "(ite c (and (= x+ i) b+) (and (= x+ j) (not b+)))",
            "xb cij 0 0",
        ),
        (
            "(and (=> (< n 5) (= n+ 0)) (=> (>= n 5) (= n+ n)))",
            "n cij 0 0",
        ),
        (
            "(or (and c b (= x+ i)) (and (not c) (= x+ j)))",
            "x cij 1 0",
        ),
        (
            "(and (=> (= i #b00) b+) (=> (= i #b01) b+) (=> (= i #b10) b+) (=> (= i #b11) (= b+ c)))",
            "b cij 0 0",
        ),
        (
            "(and (=> b+ (= x+ i)) (=> (not b+) (= x+ j)) (= b+ c))",
            "xb cij 0 0",
        ),
        ("(and (= b+ (= x+ x)) (= x+ (bvadd x i)))", "xb cij 0 0"),
        ("(and (= x+ j) (= (bvmul x i) j))", "x ci 0 0"),
        ("(=> c (= x+ i))", " cijx+ 1 0"),
        ("(and (bvult x x+) (= b+ (= x+ i)))", "b cijx+ 1 0"),
        ("(= x+ (bvmul x+ i))", " cijx+ 1 0"),
    ] {
        assert_eq!(summary(&with_relation(trans, "b")), expected, "{trans}");
    }
}

#[test]
fn a_conjunct_is_a_constraint_only_if_it_weakens_the_property() {
    let trans = "(and (= x+ j) (= j (bvnot x)))";
    assert_eq!(
        summary(&with_relation(trans, "(=> (= j (bvnot x)) b)")),
        "x cij 0 1"
    );
    assert_eq!(summary(&with_relation(trans, "(= j #b00)")), "x cij 1 0");
}

#[test]
fn an_axiom_freezes_constants_but_not_actions() {
    let text = "(declare-const act Bool) (declare-const limit Bool) (assert (or act limit))
        (define-fun .a () Bool (! act :action 0)) (define-fun .t () Bool (! true :trans true))";
    let system = read(text, Format::Vmt);
    assert_eq!(summary(&system), "limit act 0 1");
}

#[test]
fn nothing_is_lost_after_a_comment_or_an_exit() {
    let property = "(define-fun .p () Bool (! true :invar-property 0))";
    for line_end in ["\n", "\r\n", "\r"] {
        let text = ["; note", property, "(exit)", "; done"].join(line_end);
        assert_eq!(read(text, Format::Vmt).properties.len(), 1);
    }
    let error = vmt::read(["(exit)", property].concat().as_bytes(), Format::Vmt).unwrap_err();
    assert!(error.to_string().contains("after `exit`"), "{error}");
}

#[test]
fn initial_values_never_form_a_cycle() {
    let text = "1 sort bitvec 2\n2 state 1\n3 state 1\n4 init 1 2 3\n5 init 1 3 -2\n";
    let system = read(text, Format::Btor2);
    assert_eq!(
        system
            .states
            .iter()
            .filter(|state| state.init.is_some())
            .count(),
        1
    );
    assert_eq!(system.initial.len(), 1);
}

#[test]
fn btor2_symbols_survive() {
    let text = "1 sort bitvec 1\n2 state 1\n3 state 1\n4 state 1\n5 uext 1 2 0 first ; a.v:1\n\
        6 output 3 second\n7 and 1 2 3 both\n8 bad 7 check\n9 bad 2\n10 bad 3 check\n11 justice 1 2\n";
    let system = read(text, Format::Btor2);
    let states: Vec<_> = system
        .variables()
        .map(|it| system.terms.name(it).unwrap())
        .collect();
    let properties: Vec<_> = system
        .properties
        .iter()
        .map(|it| it.name.as_str())
        .collect();
    assert_eq!(states, ["first", "second", "state4"]);
    assert_eq!(properties, ["check", "b1", "check_2", "j0"]);
    assert_eq!(system.signals[0].0, "both");
}

#[test]
fn aiger_outputs_are_properties_only_when_there_are_no_others() {
    let system = read(
        "aag 9 2 0 1 2\n2\n4\n18\n18 8 3\n8 2 4\n",
        Format::AigerAscii,
    );
    assert_eq!(
        (
            system.properties[0].name.as_str(),
            random::brute_force(&system)
        ),
        ("b0", vec![None])
    );
    let system = read(
        "aag 0 0 0 1 0 1\n1\n0\no0 a name\nc\nanything",
        Format::AigerAscii,
    );
    assert_eq!(
        (system.signals[0].0.as_str(), random::brute_force(&system)),
        ("a name", vec![None])
    );
}

#[test]
fn formats_follow_extensions_in_any_case() {
    let formats = ["a.SMT2", "a.b.Btor", "a.aag", "a.AIG"].map(|it| Format::of_path(Path::new(it)));
    assert_eq!(formats, FORMATS.map(Some));
    assert_eq!(Format::of_path(Path::new("vmt")), None);
}

#[test]
fn line_ends_blanks_and_a_byte_order_mark_change_nothing() {
    let system = random::boolean_system(1, random::MAX_SIZE);
    for &format in &FORMATS[..3] {
        let plain = String::from_utf8(write(&system, format)).unwrap();
        let varied = format!(
            "\u{feff}\r\n{}",
            plain.replace(' ', " \t").replace('\n', " \r\n\r\n")
        );
        let expected = write(&read(&plain, format), format);
        assert_eq!(write(&read(varied, format), format), expected);
        assert_eq!(write(&read(plain.trim_end(), format), format), expected);
    }
}

#[test]
fn depth_costs_no_stack() {
    const DEPTH: usize = 30_000;
    let nest =
        |open: &str, core: &str| format!("{}{core}{}", open.repeat(DEPTH), ")".repeat(DEPTH));
    let check = move || {
        for body in [
            nest("(and c ", "b+"),
            nest("(ite c b+ ", "b"),
            nest("(let ((c (xor c b))) ", "(= b+ c)"),
        ] {
            let property = nest("(not ", "(or b c)");
            let script = format!(
                "(declare-const c Bool) (declare-const b Bool) (define-fun .b () Bool (! b :next b+))
                 (define-fun .t () Bool (! {body} :trans))
                 (define-fun .p () Bool (! {property} :invar-property 0))"
            );
            let system = read(script, Format::Vmt);
            let mut evaluator = Evaluator::new(&system.terms);
            system
                .variables()
                .for_each(|variable| evaluator.set(variable, true.into()));
            assert!(system.roots().all(|root| evaluator.evaluate(root).is_ok()));
            for format in FORMATS {
                let system = vmt::rewrite(&convert(&system, format));
                std::assert_matches!(system.properties[0].kind, PropertyKind::Bad(_));
            }
        }
        let gates: String = (2..DEPTH)
            .map(|gate| format!("{} {} 2\n", 2 * gate, 2 * gate + 2))
            .collect();
        read(
            format!(
                "aag {DEPTH} 2 0 1 {}\n2\n{}\n4\n{gates}",
                DEPTH - 2,
                2 * DEPTH
            ),
            Format::AigerAscii,
        );
    };
    std::thread::Builder::new()
        .stack_size(512 << 10)
        .spawn(check)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn shared_case_splits_are_not_unfolded() {
    let levels = (0..200).map(|level| {
        format!("(let ((r (ite (< n {level}) (and r (< n+ {level})) (and r (> n+ {level}))))) ")
    });
    let trans = format!(
        "(let ((r b+)) {}r{}",
        levels.collect::<String>(),
        ")".repeat(201)
    );
    assert!(with_relation(&trans, "b").terms.len() < 100_000);
}

#[test]
fn diagnostics() {
    let deep_sort = format!(
        "(declare-const a {}Int{})",
        "(Array Int ".repeat(17),
        ")".repeat(17)
    );
    let cases: [(Format, &[&str]); 4] = [
        (
            Format::Vmt,
            &[
                "(declare-fun x () Bool",
                "(declare-fun |x () Bool)",
                "(declare-const x Bool)\n(declare-const x Int)",
                "(declare-const x Float32)",
                "(declare-const x (_ BitVec 0))",
                "(declare-const x (_ BitVec 2000000))",
                &deep_sort,
                "(declare-sort List 1)",
                "(declare-datatypes () ())",
                "(define-fun é () Bool (and true y))",
                "(define-fun p () Bool (frob true))",
                "(define-fun p () Bool (bvugt #b0 #b00))",
                "(define-fun p () Bool (= ((_ extract 4 0) #xf) #xf))",
                "(define-fun p () Bool 1)",
                "(define-fun p () Int (! 1 :init))",
                "(define-fun p () Bool (! true :init false))",
                "(define-fun p () Bool (! true :action step))",
                "(define-fun p () Bool (! true :ltlf-property 0))",
                "(define-fun p () Bool (! (ltl.G true) :invar-property 0))",
                "(declare-const x Bool) (assert x)",
                "(declare-const x Bool) (define-fun p () Bool (! (and (! x :next y) y) :init))",
                "(declare-const x Int) (declare-const y Int) (define-fun p () Int (+ (! x :next z) (! y :next z)))",
            ],
        ),
        (
            Format::Btor2,
            &[
                "sort bitvec 1",
                "1 sort bitvec 99999999999",
                "1 sort bitvec 1\n1 input 1",
                "1 sort bitvec 1\n2 not 1 3",
                "1 sort bitvec 1\n2 frob 1",
                "1 sort bitvec 2\n2 constd 1 4",
                "1 sort bitvec 2\n2 input 1\n3 bad 2",
                "1 sort bitvec 2\n2 input 1\n3 eq 1 2 2",
                "1 sort bitvec 2\n2 input 1\n3 read 1 2 2",
                "1 sort bitvec 2\n2 input 1\n3 next 1 2 2",
                "1 sort bitvec 2\n2 state 1\n3 next 1 2 2\n4 next 1 2 2",
                "1 sort bitvec 1\n2 input 1\n3 and 1 2 2 2 name",
                "1 sort bitvec 1\n2 input 1\n3 justice 1152921504606846976 2",
            ],
        ),
        (
            Format::AigerAscii,
            &[
                "",
                "aag 1152921504606846976 0 0 0 1152921504606846976",
                "aag 2000000000 0 0 0 2000000000",
                "aag 1 1 1 0 0",
                "aag 1 1 0 0 0\n3",
                "aag 2 2 0 0 0\n2\n2",
                "aag 1 0 0 1 0\n4",
                "aag 1 0 0 1 0\n2",
                "aag 2 0 0 0 2\n2 4 1\n4 2 1",
                "aag 1 1 0 0 0\n2\ni1 name",
            ],
        ),
        (
            Format::AigerBinary,
            &[
                "aig 2000000000 2000000000 0 0 0",
                "aig 1 0 0 0 1\n\u{1}",
                "aig 1 0 0 0 1\n\u{3}\0",
            ],
        ),
    ];
    let mut report = String::new();
    for (format, texts) in cases {
        for text in texts {
            let error = vmt::read(text.as_bytes(), format).unwrap_err();
            writeln!(report, "{text:?}\n    {error}").unwrap();
        }
    }
    insta::assert_snapshot!(report);
}

proptest! {
    #![proptest_config(configuration(3000))]

    /// Each edit overwrites a stretch of the file with another stretch, or with one byte.
    #[test]
    fn damaged_files_never_panic(
        seed: u64,
        format in 0..FORMATS.len(),
        edits in prop::collection::vec((any::<usize>(), any::<usize>(), 0..8usize, any::<u8>()), 1..3),
    ) {
        let generate = if format < 2 { random::system } else { random::boolean_system };
        let mut bytes = write(&generate(seed, 4), FORMATS[format]);
        for (target, source, length, byte) in edits {
            let stretch = |start: usize| start % bytes.len()..bytes.len().min(start % bytes.len() + length);
            let patch = if length == 0 { vec![byte] } else { bytes[stretch(source)].to_vec() };
            bytes.splice(stretch(target), patch);
        }
        if let Ok(system) = vmt::read(&bytes, FORMATS[format]) {
            convert(&system, Format::Vmt);
        }
    }
}

#[test]
fn a_comment_that_a_lone_carriage_return_ends_hides_no_line() {
    let text = b"1 sort bitvec 1\n2 input 1 a\n3 bad 2 ; c\r; d\r4 constraint -2\r";
    assert_eq!(vmt::read(text, Format::Btor2).unwrap().constraints.len(), 1);
}
