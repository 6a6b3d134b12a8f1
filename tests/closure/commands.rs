//! `verify campaign --close` and `verify cover` as a user sees them.

use insta::assert_snapshot;
use serde_json::Value;

use super::MSI;
use super::common::Folder;

const OUTCOMES: [&str; 5] = [
    "covered",
    "directed",
    "unreachable",
    "unreachable_in_small",
    "undecided",
];

/// What a command prints with `--json`, after checking that the counts agree with the list of `points`.
fn json(folder: &Folder, arguments: &str, code: i32, points: &str) -> (Value, Vec<Value>) {
    let result: Value =
        serde_json::from_str(&folder.expect(&format!("{arguments} --json"), code)).unwrap();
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

const CLOSE: &str = "campaign --protocol msi.protocol --director random --close --tests 4 -n 64";

#[test]
fn a_closed_campaign_links_every_pair_to_its_test_or_proof() {
    let dead_row = MSI.replace("BM          Put ", "S Unblock -> I\nBM Put ");
    let folder = Folder::with(&[("msi.protocol", dead_row.as_str())]);
    let command = format!("{CLOSE} --out out");
    assert_snapshot!(folder.expect(&command, 0));
    let (result, points) = json(&folder, &command, 0, "/closure/points");
    let read = |name: &str| folder.read(&format!("out/{name}"));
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
        let shown = folder.expect(
            &format!("replay {} --all", point["test"].as_str().unwrap()),
            0,
        );
        assert!(shown.contains("<- the target"), "{shown}");
    }
    let (resumed, _) = json(
        &folder,
        &format!("{command} --resume"),
        0,
        "/closure/points",
    );
    assert_eq!(resumed, result);
}

#[test]
fn a_failure_beyond_the_traces_is_saved_with_its_schedule() {
    let folder = Folder::with(&[("msi.protocol", MSI)]);
    json(
        &folder,
        &format!("{CLOSE} --fault late-put-unanswered"),
        1,
        "/closure/points",
    );
    assert_snapshot!(folder.expect("replay failures/failure-1.json", 1));
    folder.expect("replay failures/failure-1.json --protocol msi.protocol", 0);
}

#[test]
fn a_campaign_that_runs_out_of_time_still_adds_up() {
    let folder = Folder::with(&[]);
    let (result, _) = json(
        &folder,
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
    let folder = Folder::with(&[("t.sv", COUNTER)]);
    let (_, points) = json(&folder, "cover t.sv --reset rst --out out", 0, "/points");
    let named = |name: &str| points.iter().find(|point| point["name"] == name).unwrap();
    assert_eq!(named("beyond")["proof"]["checked"], true);
    let waveform = folder.read(named("top")["waveform"].as_str().unwrap());
    let end = format!("#{}\n", 10 * (named("top")["step"].as_u64().unwrap() + 1));
    assert!(waveform.ends_with(&end));
}

#[test]
fn leaving_the_unknown_state_at_reset_is_no_toggle() {
    let folder = Folder::with(&[("t.sv", COUNTER)]);
    let command = "cover t.sv --reset rst --points toggle --out out";
    let (result, points) = json(&folder, command, 0, "/points");
    assert_eq!(result["total"], 8);
    for point in &points {
        let is_dead = point["name"].as_str().unwrap().starts_with("never:");
        assert_eq!(point["outcome"] == "unreachable", is_dead, "{point}");
        let exists = |file: &str| folder.path(file).is_file();
        assert_eq!(point["waveform"].as_str().is_some_and(exists), !is_dead);
    }
}

const WIDE: &str =
    "1 sort bitvec 48\n2 zero 1\n3 state 1 n\n4 init 1 3 2\n5 inc 1 3\n6 next 1 3 5\n";

#[test]
fn a_point_that_is_too_deep_stays_undecided() {
    let folder = Folder::with(&[("wide.btor2", WIDE)]);
    let (result, points) = json(&folder, "cover wide.btor2 --timeout 1", 3, "/points");
    assert_eq!(
        (&result["unreachable"], &points[95]["outcome"]),
        (&0.into(), &"undecided".into())
    );
    assert!(points[95]["bound"].is_object());
}

#[test]
fn an_export_has_a_property_for_each_point() {
    let folder = Folder::with(&[("wide.btor2", WIDE)]);
    folder.expect("cover wide.btor2 --export points.btor2", 0);
    assert!(
        folder
            .expect("points.btor2 --property n[2]:fall", 1)
            .contains("step 8")
    );
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let folder = Folder::with(&[("wide.btor2", WIDE)]);
    let commands = [
        "cover wide.btor2 --points cover",
        "cover missing.btor2",
        "cover wide.btor2 --out wide.btor2/out",
        "cover wide.btor2 --export wide.btor2",
    ];
    assert_snapshot!(commands.map(|command| folder.expect(command, 2)).concat());
    folder.expect("campaign --close --simulator true", 2);
}

#[test]
fn the_number_of_threads_changes_no_outcome_and_no_test() {
    let folder = Folder::with(&[("msi.protocol", MSI)]);
    let [one, many] =
        [1, 4].map(|jobs| folder.expect(&format!("{CLOSE} --jobs {jobs} --out {jobs}"), 0));
    assert_eq!(one.replace("replay 1/", "replay 4/"), many);
    let [one, many] = [1, 4].map(|jobs| folder.read(&format!("{jobs}/tests/directed-10.json")));
    assert_eq!(one, many);
}

#[test]
fn a_point_in_a_state_with_no_successor_is_reached_whatever_the_properties() {
    let model = "(declare-fun x () Bool) (declare-fun next () Bool) (define-fun .x () Bool (! x :next next))
        (define-fun .i () Bool (! (not x) :init true)) (define-fun .t () Bool (! (not x) :trans true))";
    for property in [
        "(! x :live-property 0)",
        "(! (=> (not x) false) :invar-property 0)",
    ] {
        let folder = Folder::with(&[(
            "end.vmt",
            &format!("{model} (define-fun .p () Bool {property})"),
        )]);
        let (_, points) = json(&folder, "cover end.vmt --points toggle", 0, "/points");
        let rise = points
            .iter()
            .find(|point| point["name"] == "x:rise")
            .unwrap();
        assert_ne!(rise["outcome"], "unreachable");
    }
}
