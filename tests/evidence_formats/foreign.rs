//! Evidence as other checkers write it, whole and damaged.

use latchkey::control::Control;
use latchkey::evidence::{Refusal, Rejection, Shown, certify};
use vmt::Format;

use super::{COUNTER, SHIFT, SWAP};

/// The answer in words. CRLF and a byte order mark must not change it.
fn answer(model: &str, evidence: &str) -> String {
    let format = match model.starts_with("aag") {
        true => Format::AigerAscii,
        false => Format::Btor2,
    };
    let system = vmt::read(model.as_bytes(), format).unwrap();
    let check = |text: &str| certify(&system, &[0], text.as_bytes(), true, &Control::default());
    let answer = check(evidence);
    assert_eq!(
        answer,
        check(&format!("\u{feff}{}", evidence.replace('\n', "\r\n")))
    );
    for length in 0..evidence.len() {
        drop(check(&evidence[..length]));
    }
    match answer {
        Ok(Shown::Proved(_)) => "proved".to_owned(),
        Ok(Shown::Violated(violations)) => format!("violated at {}", violations[0].1),
        Err(Refusal::Unreadable(cause) | Refusal::Rejected(Rejection::Invalid(cause))) => cause,
        Err(Refusal::Rejected(Rejection::Stopped)) => unreachable!("nothing stops it"),
    }
}

fn answers(model: &str, cases: &[&str]) -> String {
    let line = |evidence: &&str| format!("{evidence:?}\n    {}\n", answer(model, evidence));
    cases.iter().map(line).collect()
}

#[test]
fn aiger_witnesses() {
    insta::assert_snapshot!(answers(
        SHIFT,
        &[
            "c a comment\n1\nb0\nxx\n1\nx\nx\n0\n.\n",
            "1\nb0\n00\n0\n1\n0\n.\n",
            "1\nb0\n10\n1\n0\n0\n.\n",
            "1\nb0\n.\n",
            "1\nb1\n00\n1\n0\n0\n.\n",
            "1\nj0\n00\n1\n0\n0\n.\n",
            "1\nb0\n00\n11\n0\n0\n.\n",
            "1\nb0\n02\n1\n0\n0\n.\n",
            "1\nb0\n00\n1\n0\n0\n",
            "0\nb0\n.\n",
        ]
    ));
}

#[test]
fn btor2_witnesses() {
    insta::assert_snapshot!(answers(
        COUNTER,
        &[
            "; a comment\nsat\nb0\n#0\n0 00\n1 [*] 10\n1 [0] 00 m#0\n@0\n0 1\n#1\n0 01\n@1\n0 1\n@2\n0 1\n.\n",
            "sat\nb0\n#0\n1 [1] 10\n@0\n0 1\n#1\n0 11\n@1\n0 1\n@2\n0 1\n.\n",
            "sat\nb0\n#0\n1 [1] 10\n@0\n0 1\n#1\n1 [1] 10\n@1\n0 1\n@2\n0 1\n.\n",
            "sat\nb0\n#0\n1 [1] 10\n@0\n0 1\n#1\n1 [1] 11\n@1\n0 1\n@2\n0 1\n.\n",
            "sat\nb0\n#0\n1 [1] 10\n@0\n0 1\n@1\n0 1\n@2\n.\n",
            "sat\nb0\n@0\n0 1\n@1\n0 1\n@2\n0 1\n.\n",
            "sat\nb0\n#0\n1 10\n.\n",
            "sat\nb0\n#0\n2 10\n.\n",
            "sat\nb0\n@0\n0 11\n.\n",
            "sat\nb0\n@1\n.\n",
        ]
    ));
}

#[test]
fn witness_circuits() {
    insta::assert_snapshot!(answers(
        SWAP,
        &[
            "aag 3 0 2 0 1 1\n2 4\n4 2\n7\n6 3 5\n",
            "aag 3 0 2 1 1\n2 4\n4 2\n7\n6 3 5\n",
            "aag 4 0 3 0 1 1\n2 3\n4 6\n6 4\n9\n8 5 7\nl1 = 2\nl2 = 4\n",
            "aag 3 0 2 0 1 1\n2 4 1\n4 2 1\n7\n6 2 4\nc\nMAPPING 2\n2 3\n5 4\n",
            SWAP,
            "aag 2 0 2 0 0 1\n2 4\n4 2\n0\n",
            "aag 2 0 2 0 0 1\n2 4\n4 2\n1\n",
            "aag 2 0 2 0 0 1\n2 2\n4 2\n2\n",
            "aag 3 0 2 0 1 1\n2 4 1\n4 2\n7\n6 3 5\n",
            "aag 2 0 2 0 0 1 1\n2 4\n4 2\n2\n0\n",
            "aag 4 0 4 0 0 1\n2 4\n4 2\n6 6 8\n8 8 7\n1\n",
            "aag 3 0 2 0 1 1\n2 4\n4 2\n7\n6 3 5\nc\nMAPPING 1\n6 2\n",
            "aag 3 0 2 0 1 1\n2 4\n4 2\n9\n",
            "1 sort bitvec 2\n2 state 1\n",
        ]
    ));
}
