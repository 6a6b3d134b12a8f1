//! Liveness over integers, reals and functions, where a counterexample need not be a lasso.

use crate::common::Folder;

/// The result for a model of one variable `x`, whose next value is `y`, and an input `go`.
fn check(sort: &str, initial: &str, step: &str, property: &str) -> serde_json::Value {
    let text = format!(
        "(declare-fun x () {sort}) (declare-fun y () {sort}) (declare-fun go () Bool)
         (declare-fun f ({sort}) {sort})
         (define-fun v () {sort} (! x :next y))
         (define-fun i () Bool (! {initial} :init true))
         (define-fun t () Bool (! {step} :trans true))
         (define-fun p () Bool (! {property} :ltl-property 0))"
    );
    let result = Folder::with(&[("m.vmt", text.as_str())]).json(&["m.vmt", "--timeout", "60"]);
    assert_eq!(result["properties"][0]["checked"], true, "{result}");
    result
}

#[test]
fn a_countdown_from_any_height_ends() {
    let step = "(= y (ite (> x 0) (- x 1) x))";
    for sort in ["Int", "Real"] {
        let result = check(sort, "true", step, "(ltl.F (ltl.G (<= x 0)))");
        assert_eq!(result["verdict"], "safe");
    }
}

#[test]
fn a_lasso_refutes() {
    let step = "(= y (ite go (- x 1) x))";
    let result = check("Int", "(= x 3)", step, "(ltl.F (< x 0))");
    assert_eq!(result["verdict"], "unsafe");
    assert_eq!(result["properties"][0]["state_repeats"], true);
}

#[test]
fn the_absence_of_lassos_proves_nothing() {
    let result = check("Int", "(= x 0)", "(= y (+ x 1))", "(ltl.F (< x 0))");
    assert_eq!(result["verdict"], "unsafe");
    assert_eq!(result["properties"][0]["state_repeats"], false);
}

#[test]
fn a_function_keeps_its_meaning_along_the_run() {
    let (initial, step) = ("(= (f x) x)", "(= y (f x))");
    let fixed = "(ltl.G (ltl.F (= (f x) x)))";
    assert_eq!(check("Int", initial, step, fixed)["verdict"], "safe");
    assert_eq!(check("Int", "true", step, fixed)["verdict"], "unsafe");
}

/// A model of a Boolean that starts true, and should end up true for good.
fn with_next(next: &str) -> Folder {
    let text = format!(
        "(declare-fun f (Bool) Bool) (declare-fun n () Int) (declare-fun x () Bool)
         (define-fun v () Bool (! x :next y)) (define-fun i () Bool (! x :init true))
         (define-fun t () Bool (! (= y {next}) :trans true))
         (define-fun p () Bool (! x :live-property 0))"
    );
    Folder::with(&[("m.vmt", &text)])
}

#[test]
fn a_stored_lasso_through_a_function_is_confirmed_by_a_solver() {
    let folder = with_next("(f x)");
    folder.expect("m.vmt --witness w.json", 1);
    folder.expect("certify m.vmt w.json", 0);
    let other = with_next("(or x (f x))");
    other.write("w.json", &folder.read("w.json"));
    other.expect("certify m.vmt w.json", 1);
}

#[test]
fn a_certificate_that_needs_numbers_is_refused() {
    let text = with_next("(or x (> n 0))").expect("m.vmt --certificate c.smt2", 2);
    assert!(text.contains("safe"), "{text}");
}
