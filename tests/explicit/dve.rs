//! The meaning of DVE, feature by feature, and what bad files get.

use fastrand::Rng;
use vmt::Dve;

use crate::generate::{self, pick};
use crate::{cases, read, run, violations};

/// The names of the violated properties, and the number of states.
fn outcome(text: &str) -> (String, u64) {
    let program = read(text).finish(true);
    let report = run(&program, 1, true);
    let properties = program.properties.iter().zip(violations(&report));
    let violated: Vec<&str> = properties.filter(|it| it.1).map(|it| &*it.0.name).collect();
    (violated.join(" "), report.states)
}

/// An expression over `b` and `i`, and its value in C unless it divides by zero.
fn expression(random: &mut Rng, [b, i]: [i32; 2], depth: u8) -> (String, Option<i32>) {
    if depth == 0 {
        let constant = pick(random, &[0, 1, 2, 7, 255, 256, 32768, i32::MAX]);
        let (text, value) = pick(
            random,
            &[
                ("b".into(), b),
                ("i".into(), i),
                (constant.to_string(), constant),
            ],
        );
        return (text, Some(value));
    }
    let [(left, x), (right, y)] = [0, 1].map(|_| {
        let depth = random.u8(..depth);
        expression(random, [b, i], depth)
    });
    type Operation = fn(i32, Option<i32>) -> Option<i32>;
    let operations: [(&str, Operation); 22] = [
        ("+", |x, y| Some(x.wrapping_add(y?))),
        ("-", |x, y| Some(x.wrapping_sub(y?))),
        ("*", |x, y| Some(x.wrapping_mul(y?))),
        ("/", |x, y| y.filter(|&y| y != 0).map(|y| x.wrapping_div(y))),
        ("%", |x, y| y.filter(|&y| y != 0).map(|y| x.wrapping_rem(y))),
        ("&", |x, y| Some(x & y?)),
        ("|", |x, y| Some(x | y?)),
        ("^", |x, y| Some(x ^ y?)),
        ("<<", |x, y| Some(x.wrapping_shl(y? as u32))),
        (">>", |x, y| Some(x.wrapping_shr(y? as u32))),
        ("==", |x, y| Some((x == y?).into())),
        ("!=", |x, y| Some((x != y?).into())),
        ("<", |x, y| Some((x < y?).into())),
        ("<=", |x, y| Some((x <= y?).into())),
        (">", |x, y| Some((x > y?).into())),
        (">=", |x, y| Some((x >= y?).into())),
        ("and", |x, y| Some((x != 0 && y? != 0).into())),
        ("or", |x, y| Some((x != 0 || y? != 0).into())),
        ("imply", |x, y| Some((x == 0 || y? != 0).into())),
        ("* -", |x, y| Some(x.wrapping_mul(y?.wrapping_neg()))),
        ("+ ~", |x, y| Some(x.wrapping_add(!y?))),
        ("- not", |x, y| Some(x.wrapping_sub((y? == 0).into()))),
    ];
    let (symbol, operation) = pick(random, &operations);
    (
        format!("({left} {symbol} {right})"),
        x.and_then(|x| operation(x, y)),
    )
}

#[test]
fn expressions_have_their_values_in_c() {
    for (_, mut random) in cases(2000) {
        let values = [
            pick(&mut random, &[0, 1, 3, 128, 255]),
            pick(&mut random, &[0, -1, 5, -7, 32767, -32768]),
        ];
        let (text, value) = expression(&mut random, values, 4);
        let expected = value.map_or("0".into(), |it| format!("({} * 2 + {})", it >> 1, it & 1));
        let model = format!(
            "byte b = {}; int i = {}; process P {{ state s; init s; assert s: {text} == {expected}; }} system async;",
            values[0], values[1]
        );
        let depths = crate::reference::explore(&read(&model).finish(false), None).depths;
        assert_eq!(depths, [None, value.is_none().then_some(0)], "{model}");
    }
}

#[test]
fn effects_run_in_order_after_the_move() {
    let text = "byte x, y, a[3] = {4, 5, 6, 7}; const int K = -2; process P { byte x = 9; state s, t; init s;
        assert t: x == 1 && y == 2 && a[2] == 2 + K * K && a[0] == 4;
        trans s -> t { effect x = P.t, y = x + 1, a[y] = y + K * K; }; } system async;";
    assert_eq!(outcome(text), (String::new(), 2));
}

#[test]
fn a_rendezvous_stores_then_runs_the_receiver_then_the_sender() {
    let text = "byte log, got; channel {byte} c[0];
        process S { state s, t; init s; assert t: log == 43 && got == 4;
          trans s -> t { sync c!260; effect log = log * 10 + 3; }, s -> s { sync c?got; }; }
        process R { state s, t; init s; trans s -> t { guard got == 0; sync c?got; effect log = got; }; }
        system async;";
    assert_eq!(outcome(text), ("overflow".into(), 2));
}

#[test]
fn a_buffer_is_a_bounded_queue() {
    let text = "channel {byte, int} c[2];
        process S { byte n; state s; init s; assert s: n - R->count <= 2;
          trans s -> s { guard n < 3; sync c!{n, -n}; effect n = n + 1; }; }
        process R { byte count, first; int second; state s; init s;
          assert s: count > 0 imply (first == count - 1 && second == -first);
          trans s -> s { sync c?{first, second}; effect count = count + 1; }; }
        system async;";
    assert_eq!(outcome(text), (String::new(), 9));
}

#[test]
fn nothing_else_moves_while_a_process_is_committed() {
    let text = "byte x; process P { state a, b, c; init a; commit b;
          trans a -> b { effect x = 1; }, b -> c { effect x = 0; }; }
        process Q { state s, seen; init s; assert seen: false; trans s -> seen { guard x == 1; }; }
        system async;";
    assert_eq!(outcome(text), (String::new(), 3));
    assert_eq!(outcome(&text.replace("commit b;", "")).0, "Q.seen");
}

#[test]
fn faults_are_violations_unless_a_guard_keeps_them_out() {
    for (edge, violated) in [
        ("guard i < 2 && a[i] == 0; effect i = i + 1;", ""),
        ("guard a[i] == 0 && i < 2; effect i = i + 1;", "faults"),
        ("effect i = i + 1, a[i] = 0;", "faults"),
        ("effect i = 1 % i;", "faults"),
        ("effect i = i - 1;", "overflow"),
    ] {
        let text = format!(
            "byte i, a[2]; process P {{ state s; init s; trans s -> s {{ {edge} }}; }} system async;"
        );
        assert_eq!(outcome(&text).0, violated, "{edge}");
    }
}

#[test]
fn doubtful_forms_are_read_as_divine_reads_them_with_a_warning() {
    let text = "byte a[2] = {1, 2}; process P { state s; init s;
        assert s: a == 1, s: not (1 or 0 and 0); } system async;";
    assert_eq!(outcome(text).0, "");
    insta::assert_snapshot!(read(text).warnings.join("\n"));
}

#[test]
fn bad_files_get_a_place_and_a_cause() {
    let process = |body: &str| {
        format!(
            "channel c; const byte K = 1; byte x;\nprocess P {{ state s; init s; {body} }}\nsystem async;"
        )
    };
    let edge = |body: &str| process(&format!("trans s -> s {{ {body} }};"));
    let texts = [
        String::new(),
        "byte x; process".into(),
        "byte a[99999];".into(),
        "byte x = 1 / 0; process P { state s; init s; } system async;".into(),
        "/* open".into(),
        "byte é;".into(),
        process("trans s -> t {};"),
        process("trans s => { s: 1 };"),
        process("accept muller (s);"),
        process("").replace("async", "sync"),
        process("").replace("async", "async property Q"),
        process("").replace("byte x", "byte x, x"),
        edge("guard !x;"),
        edge("guard y;"),
        edge("guard x[0];"),
        edge("guard 99999999999;"),
        edge("effect K = 2;"),
        edge("effect x + 1 = 2;"),
        edge("sync d!;"),
        edge("sync c!1; }, -> s { sync c?;"),
        edge(&format!("guard {}1;", "(".repeat(5000))),
    ];
    let errors = texts.map(|text| Dve::read(text.as_bytes()).unwrap_err().to_string());
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn damaged_files_never_cause_a_panic() {
    for (seed, mut random) in cases(500) {
        let text = generate::model(&mut random, seed % 2 == 0);
        let mut words: Vec<&str> = text
            .split_inclusive(|it: char| !it.is_alphanumeric())
            .collect();
        let position = random.usize(..words.len());
        words[position] = pick(&mut random, &words);
        if let Ok(mut dve) = Dve::read(words.concat().as_bytes()) {
            dve.finish(true).lower();
        }
    }
}

#[test]
fn a_long_expression_needs_no_deep_stack() {
    let sum = vec!["x"; 20_000].join(" + ");
    let text =
        format!("byte x; process P {{ state s; init s; assert s: {sum} == 0; }} system async;");
    assert_eq!(outcome(&text), (String::new(), 1));
}
