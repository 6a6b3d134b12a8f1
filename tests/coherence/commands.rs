//! `verify protocol`, `verify campaign` and `verify replay` as a user sees them.

use insta::assert_snapshot;
use serde_json::Value;

use super::common::Folder;
use super::format::example;

impl Folder {
    /// A folder that holds the example of the manual.
    fn with_example() -> Self {
        Self::with(&[("mi.protocol", example())])
    }

    /// The exit code on a line, then standard output and standard error.
    fn transcript(&self, arguments: &str) -> String {
        let output = self.verify(arguments).output().unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        format!("exit {}\n{out}{errors}", output.status.code().unwrap())
    }

    fn json(&self, arguments: &str, code: u8) -> Value {
        let output = self.transcript(&format!("{arguments} --json"));
        let object = output
            .strip_prefix(&format!("exit {code}\n"))
            .expect(&output);
        serde_json::from_str(object).unwrap()
    }
}

#[test]
fn a_protocol_is_checked() {
    let folder = Folder::with_example();
    let verify = |options| folder.transcript(&format!("protocol mi.protocol --jobs 1{options}"));
    assert_snapshot!("safe", verify(""));
    assert_snapshot!("unsafe", verify(" --fault put-loses-data"));
    assert_snapshot!("bound", verify(" --ordered-bound 1"));
    assert_snapshot!("list", verify(" --list"));
    let result = folder.json("protocol mi.protocol", 0);
    assert_eq!(result["verdict"], "safe");
    assert_eq!(result["faults"][0], "put-loses-data");
    assert!(result["pairs"].is_u64() && result["stats"]["states"].is_u64());
}

#[test]
fn an_export_is_a_model_with_the_same_verdict() {
    let folder = Folder::with_example();
    for file in ["mi.vmt", "mi.btor2"] {
        folder.json(&format!("protocol mi.protocol --export {file}"), 0);
        assert_eq!(folder.json(file, 0)["verdict"], "safe");
        folder.json(
            &format!("protocol mi.protocol --fault put-loses-data --export {file}"),
            0,
        );
        assert_eq!(folder.json(file, 1)["verdict"], "unsafe");
    }
}

#[test]
fn a_campaign_reports_coverage_and_repeats_for_a_seed() {
    let folder = Folder::with_example();
    assert_snapshot!(folder.transcript("campaign --director random --tests 10"));
    let result = folder.json("campaign --tests 10 --cores 4 --seed 7 --out results", 0);
    let stored: Value = serde_json::from_str(&folder.read("results/campaign.json")).unwrap();
    assert_eq!(result, stored);
    assert_eq!(
        result,
        folder.json("campaign --tests 10 --cores 4 --seed 7", 0)
    );
    assert_eq!(result["curve"][9][0], result["operations"]);
    assert_eq!(result["curve"][9][1], result["covered"]);
    assert_eq!(
        (&result["version"], &result["failures"]),
        (&1.into(), &0.into())
    );
}

#[test]
fn a_failure_is_saved_and_passes_after_a_repair() {
    let folder = Folder::with_example();
    folder.write(
        "broken.protocol",
        &example().replace("take data; owner = none", "owner = none"),
    );
    assert_snapshot!(
        folder
            .transcript("campaign --director random --protocol broken.protocol --cache Cache=1x1")
    );
    assert_eq!(
        folder.json("replay failures/failure-1.json", 1)["failures"],
        1
    );
    folder.json("replay failures/failure-1.json --protocol mi.protocol", 0);
    folder.write("broken.protocol", example());
    folder.json("replay failures/failure-1.json", 0);
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let folder = Folder::with_example();
    let saved = r#"{"version": 1, "protocol": "mesi3", "fault": null, "seed": 0,
        "machine": {"model": "tso", "delays": {"usual": 4, "slow_share": 0, "slow": 0}, "caches": {}},
        "test": {"addresses": [0, 64], "threads": [[{"store": 1}, "fence"]]}}"#;
    folder.write("good.json", &format!("\u{feff}{saved}"));
    folder.json("replay good.json", 0);
    folder.write(
        "newer.json",
        &saved.replace("\"version\": 1", "\"version\": 3"),
    );
    folder.write(
        "unknown.json",
        &saved.replace("\"store\": 1", "\"store\": 2"),
    );
    folder.write("sharing.json", &saved.replace("64", "8"));
    folder.write("cut.json", &saved[..40]);
    folder.write("typo.protocol", &example().replace("-> IM", "-> IN"));
    let commands = [
        "protocol mesi4",
        "protocol typo.protocol",
        "protocol mi.protocol --fault none",
        "campaign --cache L4=1x1",
        "campaign -s 4 -k 8",
        "replay newer.json",
        "replay unknown.json",
        "replay sharing.json",
        "replay cut.json",
    ];
    assert_snapshot!(
        commands
            .map(|arguments| folder.transcript(arguments))
            .concat()
    );
}
