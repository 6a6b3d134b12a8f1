//! `verify bench`, driven through the binary with shell scripts as peers.
//!
//! No test asserts on a measured time: scores are tested on stored runs with chosen times.

pub mod common;

use common::Folder;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

/// A peer that prints the model, which in these tests is just its answer, and logs the call.
const ORACLE: &str = r#"echo "${1##*/}" >> calls; cat "$1""#;

impl Folder {
    /// Three models in `suite.tsv`, and the peer script `oracle`.
    fn with_suite() -> Self {
        let folder = Self::with(&[]);
        folder.write("a.aig", "unsat");
        folder.write("b.aig", "sat");
        folder.write("c.aig", "unsat");
        let suite = "model\texpected\na.aig\tsafe\nb.aig\tunsafe\nc.aig\tunknown\n";
        folder.write("suite.tsv", suite);
        folder.write("oracle", ORACLE);
        folder
    }

    fn command(&self, arguments: &str) -> Command {
        self.verify(&format!("bench {arguments}"))
    }

    fn stdout(&self, arguments: &str, code: i32) -> String {
        let output = self.command(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn json(&self, arguments: &str, code: i32) -> Value {
        serde_json::from_str(&self.stdout(&format!("{arguments} --json"), code)).unwrap()
    }

    fn refuses(&self, arguments: &str, message: &str) {
        let output = self.command(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{output:?}");
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(stderr.contains(message), "{stderr}");
    }

    /// Stores a run of `ours` and `peer` with a 10 s limit. A time of 10 is a timeout.
    fn store(&self, folder: &str, times: &[(&str, &str, f64, f64)]) {
        let contestants = ["ours", "peer"].map(
            |name| json!({"name": name, "role": "peer", "words": [name, "{}"], "baseline": "peer"}),
        );
        let mut models = Vec::new();
        let mut records = String::new();
        for &(name, family, ours, peer) in times {
            self.write(name, "");
            models.push(json!({"name": name, "path": self.path(name), "bytes": 0,
                "expected": "safe", "family": family}));
            for (contestant, seconds) in [("ours", ours), ("peer", peer)] {
                let outcome = if seconds < 10.0 { "safe" } else { "timeout" };
                let stats = (contestant == "ours").then_some(json!({"solver_calls": 7}));
                let record = json!({"model": name, "contestant": contestant, "outcome": outcome,
                    "seconds": seconds, "peak_megabytes": 5.0, "message": "",
                    "stats": stats.unwrap_or(json!({}))});
                records += &format!("{record}\n");
            }
        }
        let header = json!({"version": 1, "title": folder, "settings": {"parallel": 1,
            "contestants": contestants, "models": models, "limits": {"seconds": 10.0}}});
        self.write(
            &format!("{folder}/results.jsonl"),
            &format!("{header}\n{records}"),
        );
    }

    /// Starts a run whose peer hangs on the second model, and returns once it does. The pipe
    /// reaches its end when the peer and its child are both gone.
    fn hanging_run(&self) -> (Child, impl BufRead) {
        let hang = "case $1 in *b.aig) exec 3> pipe; sleep 600 & echo >&3; wait;; esac";
        self.write("oracle", &format!("{hang}\n{ORACLE}"));
        let made = Command::new("mkfifo").arg(self.path("pipe")).status();
        assert!(made.unwrap().success());
        let mut command = self.command(RACE);
        command.stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // Opening the pipe would block for ever if the run had not started.
        let mut progress = String::new();
        let mut stderr = BufReader::new(child.stderr.as_mut().unwrap());
        stderr.read_line(&mut progress).unwrap();
        assert!(progress.starts_with("[1/3]"), "{progress}");
        let mut pipe = BufReader::new(fs::File::open(self.path("pipe")).unwrap());
        pipe.read_line(&mut String::new()).unwrap();
        (child, pipe)
    }
}

const RACE: &str = "suite.tsv --peers-only --peer 'oracle=sh oracle' --timeout 600";

/// Ratios of 4, 20 and 1/4, and 2 across the floor; the other two models do not count.
const TIMES: [(&str, &str, f64, f64); 6] = [
    ("faster", "one", 0.5, 2.0),
    ("gained", "one", 1.0, 10.0),
    ("lost", "two", 10.0, 5.0),
    ("floored", "two", 0.01, 0.2),
    ("trivial", "two", 0.01, 0.09),
    ("hard", "two", 10.0, 10.0),
];

#[test]
fn scores_follow_the_rules() {
    let folder = Folder::with_suite();
    folder.store("run", &TIMES);
    insta::assert_snapshot!("scores", folder.stdout("report run --out page", 0));
    insta::assert_snapshot!("csv", folder.read("page/results.csv"));
    let board = folder.json("report run", 0);
    let speedup = |score: &Value| score["speedup"].as_f64().unwrap();
    assert!((speedup(&board["contestants"][0]) - 40f64.powf(0.25)).abs() < 1e-9);
    assert!((speedup(&board["families"]["one"][0]) - 80f64.sqrt()).abs() < 1e-9);
    assert!(folder.read("page/cactus.svg").starts_with("<svg"));
}

#[test]
fn a_stored_run_is_scored_on_a_subset() {
    let folder = Folder::with_suite();
    folder.store("run", &TIMES);
    folder.write("lists/tuning.tsv", "model\n../faster\n../lost\n");
    let only = folder.json("report run --only lists/tuning.tsv", 0);
    assert_eq!(only["models"], 2);
    assert_eq!(only["contestants"][0]["lost"], json!(["lost"]));
    assert_eq!(
        folder.json("report run --except lists/tuning.tsv", 0)["models"],
        4
    );
    folder.refuses("report run --only suite.tsv", "suite.tsv: no models");
}

#[test]
fn two_runs_are_compared_on_the_models_that_they_share() {
    let folder = Folder::with_suite();
    folder.store("before", &TIMES);
    folder.store(
        "after",
        &[("faster", "one", 10.0, 2.0), ("lost", "two", 0.1, 5.0)],
    );
    insta::assert_snapshot!("comparison", folder.stdout("compare before after", 0));
    folder.stdout(RACE, 0);
    folder.refuses("compare before bench-results", "a different --timeout");
}

#[test]
fn wrong_and_disagreeing_answers_fail_the_run() {
    let folder = Folder::with_suite();
    let board = folder.json(&format!("{RACE} --peer 'eager=sh -c \"exit 10\"'"), 1);
    let problems = board["problems"].as_array().unwrap().iter();
    let found: Vec<_> = problems
        .map(|it| json!([it["kind"], it["contestant"], it["model"]]))
        .collect();
    let expected = [
        json!(["wrong", "eager", "a.aig"]),
        json!(["disputed", "oracle", "c.aig"]),
        json!(["disputed", "eager", "c.aig"]),
    ];
    assert_eq!(found, expected);
    assert_eq!(board["contestants"][1]["solved"], 1);
    assert_eq!(board["contestants"][1]["void"], true);
    assert_eq!(board["contestants"][1]["speedup"], Value::Null);
}

#[test]
fn a_crash_is_shown_but_only_our_own_fails_the_run() {
    let folder = Folder::with_suite();
    folder.write("oracle", "echo out of luck >&2; kill -s KILL $$");
    insta::assert_snapshot!("crash", folder.stdout(RACE, 0));
    let stored = folder.read("bench-results/results.jsonl");
    let ours = stored.replace(r#""role":"peer""#, r#""role":{"engine":{"build":""}}"#);
    folder.write("ours/results.jsonl", &ours);
    folder.stdout("report ours", 1);
}

#[test]
fn our_engines_run_as_this_executable() {
    let folder = Folder::with_suite();
    folder.write("folder/stuck.aag", "aag 1 0 1 1 0\n2 2\n2\n");
    folder.write("folder/toggle.aag", "aag 1 0 1 1 0\n2 3\n2\n");
    let engines = "--engine 'ic3,ic3 --no-such-flag' --no-check --jobs 1";
    let board = folder.json(&format!("folder {engines} --timeout 600"), 0);
    assert_eq!(board["contestants"][0]["safe"], 1);
    assert_eq!(board["contestants"][0]["unsafe"], 1);
    assert_eq!(board["contestants"][1]["refused"], 2);
    assert!(
        folder
            .read("bench-results/results.csv")
            .contains("solver_calls")
    );
}

#[test]
fn a_peer_is_killed_at_the_time_limit() {
    let folder = Folder::with_suite();
    folder.write("oracle", "trap '' TERM; sleep 600");
    let board = folder.json(&RACE.replace("600", "0.05"), 0);
    assert_eq!(board["contestants"][0]["timeout"], 3);
}

#[cfg(target_os = "linux")]
#[test]
fn the_memory_limit_counts_child_processes() {
    let folder = Folder::with_suite();
    folder.write("oracle", "dd if=/dev/zero bs=100M count=1 | sleep 600");
    let board = folder.json(&format!("{RACE} --memory 60 --shard 1/3"), 0);
    assert_eq!(board["contestants"][0]["memout"], 1);
}

#[cfg(target_os = "linux")]
#[test]
fn no_process_outlives_its_peer_even_outside_its_group() {
    let folder = Folder::with_suite();
    let script = r#"sleep 600 & echo $! >> strays
        echo "$(setsid sh -c 'echo $$; exec sleep 600 >&-' &)" >> strays"#;
    folder.write("oracle", script);
    folder.stdout(RACE, 0);
    let strays = folder.read("strays");
    assert_eq!(strays.lines().count(), 6);
    for stray in strays.lines() {
        assert!(!fs::exists(format!("/proc/{stray}")).unwrap());
    }
}

#[test]
fn a_killed_run_leaves_no_process_and_resumes() {
    for (signal, code) in [
        (Signal::INT, Some(3)),
        (Signal::TERM, Some(3)),
        (Signal::KILL, None),
    ] {
        let folder = Folder::with_suite();
        let (mut child, mut pipe) = folder.hanging_run();
        folder.refuses(RACE, "another run is writing here");
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().code(), code);
        assert_eq!(pipe.read_line(&mut String::new()).unwrap(), 0);

        let results = folder.path("bench-results/results.jsonl");
        let mut torn = fs::File::options().append(true).open(results).unwrap();
        torn.write_all(br#"{"model":"b.a"#).unwrap();
        folder.write("oracle", ORACLE);
        folder.stdout(RACE, 0);
        assert_eq!(folder.read("calls"), "a.aig\nb.aig\nc.aig\n");
        let board = folder.json("report bench-results", 0);
        assert_eq!(board["contestants"][0]["solved"], 3);
    }
}

#[test]
fn results_of_different_settings_are_not_mixed() {
    let folder = Folder::with_suite();
    folder.stdout(RACE, 0);
    let longer = RACE.replace("600", "700");
    folder.refuses(&longer, "a different --timeout");
    folder.refuses(&format!("{RACE} --memory 900"), "a different --memory");
    folder.refuses(
        &RACE.replace("sh ", "sh -e "),
        "different engines, peers or flags",
    );
    folder.stdout(&format!("{longer} --out other"), 0);
    folder.refuses(
        "merge bench-results other --out all",
        "a different --timeout",
    );
    folder.write("c.aig", "unsat\n");
    folder.refuses(RACE, "a different suite");
    folder.stdout(&format!("{RACE} --restart"), 0);
    folder.write("future/results.jsonl", "{\"version\": 2}\n");
    folder.refuses(
        "report future",
        "results.jsonl:1: the results are in format 2",
    );
}

#[test]
fn shards_merge_into_the_whole_run() {
    let folder = Folder::with_suite();
    folder.stdout(&format!("{RACE} --shard 1/2 --out one"), 0);
    folder.stdout(&format!("{RACE} --shard 2/2 --out two"), 0);
    assert_eq!(folder.read("calls"), "a.aig\nc.aig\nb.aig\n");
    assert_eq!(folder.json("merge one --out all", 3)["unfinished"], 1);
    assert_eq!(folder.json("merge one two --out all", 0)["models"], 3);
    assert_eq!(folder.json("report all", 0)["contestants"][0]["solved"], 3);

    folder.write("oracle", "");
    folder.stdout(&format!("{RACE} --out overlap"), 0);
    folder.refuses("merge one overlap --out mixed", "measured twice");

    let busy = fs::File::open(folder.path("one/results.jsonl")).unwrap();
    busy.lock().unwrap();
    folder.refuses("merge two --out one", "another run is writing here");
}

#[test]
fn a_model_that_has_changed_is_not_compared() {
    let folder = Folder::with_suite();
    folder.stdout(&format!("{RACE} --out before"), 0);
    folder.write("c.aig", "sat");
    folder.stdout(&format!("{RACE} --out after"), 0);
    assert_eq!(folder.json("compare before after", 0)["models"], 2);
}

#[test]
fn parallel_contestants_run_at_once() {
    let folder = Folder::with_suite();
    let meet = r#"touch "$1.here"
        until [ -e a.aig.here ] && [ -e b.aig.here ]; do sleep 0.05; done; cat "$1""#;
    folder.write("oracle", meet);
    let board = folder.json(&format!("{RACE} --parallel 2"), 0);
    assert_eq!(board["contestants"][0]["solved"], 3);
}

#[test]
fn odd_names_stay_text() {
    let folder = Folder::with_suite();
    for name in ["=1+1.aig", "a; touch b.aig", "</script>.AIG", "-{} '$x.vmt"] {
        folder.write(&format!("folder/{name}"), "safe");
    }
    folder.write("folder/notes.txt", "");
    folder.write("option", r#"[ $# = 2 ] && cat "${1#--model=}""#);
    let peers = "--peer '</script><i>=sh oracle' --peer '@x=sh option --model={} last'";
    let board = folder.json(&format!("folder --peers-only {peers} --timeout 600"), 0);
    assert_eq!(board["contestants"][0]["solved"], 4);
    assert_eq!(board["contestants"][1]["solved"], 4);
    let page = folder.read("bench-results/index.html");
    assert_eq!(page.matches("</script>").count(), 1);
    assert!(!page.contains("<i>"));
    let csv = folder.read("bench-results/results.csv");
    assert!(csv.contains("\n'=1+1.aig,,unknown,'@x,safe,"), "{csv}");
}

#[test]
fn a_suite_from_a_spreadsheet_reads_the_same() {
    let folder = Folder::with_suite();
    let suite = "\u{feff}Expected\tModel\r\n\r\nSAFE\ta.aig \r\n\t\r\nunsafe\tb.aig\r\n\tc.aig";
    folder.write("saved.TSV", suite);
    folder.stdout(RACE, 0);
    folder.stdout(&RACE.replace("suite.tsv", "saved.TSV"), 0);
    assert_eq!(folder.read("calls").lines().count(), 3);
}

#[test]
fn bad_input_is_refused_with_its_place_and_cause() {
    let folder = Folder::with_suite();
    for (suite, message) in [
        ("model,expected\n", "bad.tsv:1: the header has no `model`"),
        (
            "model\texpected\n\na.aig\tok\n",
            "bad.tsv:3: `expected` is `ok`",
        ),
        ("model\nd.aig\n", "bad.tsv:2: d.aig: No such file"),
        (
            "model\na.aig\n./a.aig\n",
            "bad.tsv:3: `./a.aig` is already on line 2",
        ),
        ("model\n", "bad.tsv: no models"),
    ] {
        folder.write("bad.tsv", suite);
        folder.refuses("bad.tsv", message);
    }
    for (arguments, message) in [
        ("--peer oracle", "NAME=COMMAND"),
        ("--peer x=./missing", "not an executable program"),
        ("--engine bmc,bmc", "used twice"),
        ("--shard 0/2", "from 1 to N"),
        ("--timeout 0", "positive"),
    ] {
        folder.refuses(&format!("suite.tsv {arguments}"), message);
    }
}
