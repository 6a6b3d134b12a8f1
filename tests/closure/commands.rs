//! `verify campaign --close` and `verify cover` as a user sees them.

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use insta::assert_snapshot;
use serde_json::Value;

use super::MSI;

const OUTCOMES: [&str; 5] = [
    "covered",
    "directed",
    "unreachable",
    "unreachable_in_small",
    "undecided",
];

/// What a command prints on both streams, given that it ends with `code`.
fn verify(folder: &Path, arguments: &str, code: i32) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_verify"));
    let ended = command
        .current_dir(folder)
        .args(arguments.split(' '))
        .assert()
        .code(code);
    let output = ended.get_output();
    String::from_utf8([&output.stdout[..], &output.stderr].concat()).unwrap()
}

/// The same with `--json`, after checking that the counts agree with the list of `points`.
fn json(folder: &Path, arguments: &str, code: i32, points: &str) -> (Value, Vec<Value>) {
    let result: Value =
        serde_json::from_str(&verify(folder, &format!("{arguments} --json"), code)).unwrap();
    let points = result.pointer(points).unwrap().as_array().unwrap().clone();
    assert_eq!(result["total"], points.len());
    for outcome in OUTCOMES {
        let count = points
            .iter()
            .filter(|point| point["outcome"] == outcome)
            .count();
        assert_eq!(result[outcome], count);
    }
    (result, points)
}

fn folder_with(name: &str, text: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), text).unwrap();
    folder
}

const CLOSE: &str = "campaign --protocol msi.protocol --director random --close --tests 4 -n 64";

#[test]
fn a_closed_campaign_links_every_pair_to_its_test_or_proof() {
    let dead_row = MSI.replace("BM          Put ", "S Unblock -> I\nBM Put ");
    let folder = folder_with("msi.protocol", &dead_row);
    let (folder, command) = (folder.path(), format!("{CLOSE} --out out"));
    assert_snapshot!(verify(folder, &command, 0));
    let (result, points) = json(folder, &command, 0, "/closure/points");
    let read = |name: &str| fs::read_to_string(folder.join("out").join(name)).unwrap();
    assert_eq!(
        result,
        serde_json::from_str::<Value>(&read("campaign.json")).unwrap()
    );
    assert_eq!(result["closure"]["proofs"][0]["cores"], Value::Null);
    let page = read("index.html");
    let links = page
        .split("href=\"")
        .skip(1)
        .map(|rest| rest.split('"').next().unwrap());
    assert!(links.clone().count() >= points.len());
    for link in links {
        match link.strip_prefix('#') {
            Some(anchor) => assert!(page.contains(&format!("id=\"{anchor}\"")), "{anchor}"),
            None => assert!(read(&link.replace("&#x2f;", "/")).starts_with("{\"version\"")),
        }
    }
    for point in points.iter().filter(|point| point["outcome"] == "directed") {
        let shown = verify(
            folder,
            &format!("replay {} --all", point["test"].as_str().unwrap()),
            0,
        );
        assert!(shown.contains("<- the target"), "{shown}");
    }
    let (resumed, _) = json(folder, &format!("{command} --resume"), 0, "/closure/points");
    assert_eq!(resumed, result);
}

#[test]
fn a_failure_beyond_the_traces_is_saved_with_its_schedule() {
    let folder = folder_with("msi.protocol", MSI);
    let folder = folder.path();
    json(
        folder,
        &format!("{CLOSE} --fault late-put-unanswered"),
        1,
        "/closure/points",
    );
    assert_snapshot!(verify(folder, "replay failures/failure-1.json", 1));
    verify(
        folder,
        "replay failures/failure-1.json --protocol msi.protocol",
        0,
    );
}

#[test]
fn a_campaign_that_runs_out_of_time_still_adds_up() {
    let folder = tempfile::tempdir().unwrap();
    let (result, _) = json(
        folder.path(),
        "campaign --close --timeout 0",
        3,
        "/closure/points",
    );
    assert!(result["undecided"].as_u64().unwrap() > 0);
}

const COUNTER: &str = "module t(input clk, input rst, input go);
  reg [2:0] n;
  reg never;
  always @(posedge clk) begin
    n <= rst || n == 5 ? 0 : n + go;
    never <= !rst && n == 7;
    top: cover (n == 5);
    beyond: cover (n == 6);
  end
endmodule
";

#[test]
fn cover_statements_get_waveforms_or_proofs() {
    let folder = folder_with("t.sv", COUNTER);
    let (_, points) = json(
        folder.path(),
        "cover t.sv --reset rst --out out",
        0,
        "/points",
    );
    let named = |name: &str| points.iter().find(|point| point["name"] == name).unwrap();
    assert_eq!(named("beyond")["proof"]["checked"], true);
    let waveform = folder
        .path()
        .join(named("top")["waveform"].as_str().unwrap());
    let end = format!("#{}\n", 10 * (named("top")["step"].as_u64().unwrap() + 1));
    assert!(fs::read_to_string(waveform).unwrap().ends_with(&end));
}

#[test]
fn leaving_the_unknown_state_at_reset_is_no_toggle() {
    let folder = folder_with("t.sv", COUNTER);
    let command = "cover t.sv --reset rst --points toggle --out out";
    let (result, points) = json(folder.path(), command, 0, "/points");
    assert_eq!(result["total"], 8);
    for point in &points {
        let is_dead = point["name"].as_str().unwrap().starts_with("never:");
        assert_eq!(point["outcome"] == "unreachable", is_dead, "{point}");
        let exists = |file: &str| folder.path().join(file).is_file();
        assert_eq!(point["waveform"].as_str().is_some_and(exists), !is_dead);
    }
}

const WIDE: &str =
    "1 sort bitvec 48\n2 zero 1\n3 state 1 n\n4 init 1 3 2\n5 inc 1 3\n6 next 1 3 5\n";

#[test]
fn a_point_that_is_too_deep_stays_undecided() {
    let folder = folder_with("wide.btor2", WIDE);
    let (result, points) = json(folder.path(), "cover wide.btor2 --timeout 1", 3, "/points");
    assert_eq!(
        (&result["unreachable"], &points[95]["outcome"]),
        (&0.into(), &"undecided".into())
    );
    assert!(points[95]["bound"].is_object());
}

#[test]
fn an_export_has_a_property_for_each_point() {
    let folder = folder_with("wide.btor2", WIDE);
    verify(folder.path(), "cover wide.btor2 --export points.btor2", 0);
    assert!(verify(folder.path(), "points.btor2 --property n[2]:fall", 1).contains("step 8"));
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let folder = folder_with("wide.btor2", WIDE);
    let commands = [
        "cover wide.btor2 --points cover",
        "cover missing.btor2",
        "cover wide.btor2 --out wide.btor2/out",
        "cover wide.btor2 --export wide.btor2",
    ];
    assert_snapshot!(
        commands
            .map(|command| verify(folder.path(), command, 2))
            .concat()
    );
    verify(folder.path(), "campaign --close --simulator true", 2);
}
