//! A user's simulator, well and badly behaved.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::Folder;

const CAMPAIGN: &str = "campaign --director random --cores 1 -n 1 -s 1 --jobs 1 \
                        --simulator 'sh simulator.sh' --out out";

/// A simulator that answers every test but the third, for which it runs `odd`.
fn with_simulator(odd: &str) -> Folder {
    let folder = Folder::with(&[]);
    folder.write("count", "");
    let script = r#"
        answer() { printf '{"id": %s, %s}\r\n' "$id" "$1"; }
        while read -r line; do
          id=${line#*'"id":'}; id=${id%%,*}
          echo >> count
          if [ "$(wc -l < count)" -eq 3 ]; then ODD; continue; fi
          echo; answer '"coverage": {"L1.I.Load": 2, "L1.I.Store": 0, "<b>idle": 1}'
        done"#;
    folder.write("simulator.sh", &script.replace("ODD", odd));
    folder
}

#[test]
fn named_points_are_counted_and_drawn() {
    let folder = with_simulator(r#"answer '"coverage": ["rare"]'; exit 0"#);
    assert_snapshot!(folder.text(&format!("{CAMPAIGN} --tests 5"), 0));
    let summary = folder.json(&format!("{CAMPAIGN} --tests 7 --resume"), 0);
    assert_eq!(summary["controllers"][1]["pairs"][0]["hits"], 12);
    assert_eq!(folder.read("count").len(), 7);
    assert!(folder.read("out/index.html").contains("&lt;b&gt;idle"));
}

#[test]
fn a_crash_a_hang_or_a_garbled_answer_loses_nothing() {
    let mishaps = [
        ("crash", "exit 7"),
        ("crash", "kill -KILL $$"),
        ("hang", "sleep 1000"),
        ("garbled", "echo Segmentation fault"),
        ("garbled", r#"answer '"coverage": 3'"#),
        (
            "garbled",
            r#"answer '"coverage": ["lost"], "failed": true'"#,
        ),
        ("garbled", r#"id=1; answer '"coverage": ["lost"]'"#),
        (
            "garbled",
            r#"answer '"coverage": ["lost"], "trace": "0: sync"'"#,
        ),
        (
            "garbled",
            r#"answer '"coverage": ["lost"], "trace": "0: M["'"#,
        ),
    ];
    for (kind, odd) in mishaps {
        let folder = with_simulator(odd);
        let patience = if kind == "hang" { 2 } else { 60 };
        let summary = folder.json(
            &format!("{CAMPAIGN} --tests 5 --simulator-timeout {patience}"),
            3,
        );
        let counts = ["tests", "covered", "total", "failures"].map(|name| summary[name].clone());
        assert_eq!(counts, [5, 2, 3, 0], "{odd}");
        assert_eq!(summary["incidents"][0]["kind"], kind, "{odd}");
        let request: Value = serde_json::from_str(&folder.read("out/incident-1.json")).unwrap();
        assert_eq!(request["version"], json!(1));
    }
}

#[test]
fn a_failure_comes_with_its_replay_command() {
    let folder = with_simulator(r#"answer '"coverage": [], "failure": "parity error"'"#);
    assert_snapshot!(folder.text(CAMPAIGN, 1));
}

#[test]
fn a_load_of_a_value_that_nothing_stored_is_a_failure() {
    let script = r#"
        while read -r line; do
          id=${line#*'"id":'}; id=${id%%,*}
          case $line in *'"load"'*) trace=', "trace": "0: M[0] == 77"' ;; *) trace= ;; esac
          printf '{"id": %s, "coverage": []%s}\n' "$id" "$trace"
        done"#;
    let folder = Folder::with(&[("simulator.sh", script)]);
    let text = folder.text(CAMPAIGN, 1);
    assert!(text.contains("no store writes 77"), "{text}");
}

#[test]
fn a_simulator_that_never_answers_is_given_up() {
    let folder = Folder::with(&[]);
    let summary = folder.json("campaign --simulator false", 3);
    assert_eq!(summary["tests"], 3);
    assert_eq!(summary["reason"], "the simulator does not answer");
    let missing = folder.text("campaign --simulator ./missing", 2);
    assert!(missing.contains("no such executable"), "{missing}");
    let stopped = folder.json("campaign --simulator 'sleep 1000' --timeout 0.2", 3);
    assert_eq!(stopped["tests"], 0);
}
