//! Saving, resuming and merging, and the page.

use std::process::Stdio;
use std::time::Duration;

use insta::assert_snapshot;
use serde_json::Value;

use super::Folder;

/// What the first release wrote for [`FIRST_SETTINGS`] and 5 tests.
const FIRST_RELEASE: &str = include_str!("first_release.json");
const FIRST_SETTINGS: &str = "campaign --director random --protocol moesi2 --cores 4 --seed 3";

/// Whether all of one value is in another.
fn is_within(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(part), _) => part.iter().all(|(key, one)| is_within(one, &whole[key])),
        (Value::Array(part), Value::Array(whole)) => {
            part.len() == whole.len() && part.iter().zip(whole).all(|(a, b)| is_within(a, b))
        }
        _ => part == whole,
    }
}

#[test]
fn a_killed_campaign_resumes_to_the_same_result() {
    let folder = Folder::with(&[]);
    let campaign = "campaign --director thompson --cores 4 -n 2000 --batch 2";
    let mut command = folder.verify(&format!("{campaign} --tests 1000000 --jobs 1 --out kept"));
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    while !folder.path("kept/state.json").exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let saved = folder.json(&format!("{campaign} --tests 1 --out kept --resume"), 0);
    let tests = saved["tests"].as_u64().unwrap() + 5;
    let resumed = folder.json(
        &format!("{campaign} --tests {tests} --out kept --resume"),
        0,
    );
    let whole = folder.json(&format!("{campaign} --tests {tests} --jobs 3"), 0);
    assert_eq!(resumed, whole);
}

#[test]
fn a_campaign_of_the_first_release_opens_resumes_and_merges() {
    let folder = Folder::with(&[]);
    folder.write("old/campaign.json", &format!("\u{feff}{FIRST_RELEASE}\r\n"));
    let old: Value = serde_json::from_str(FIRST_RELEASE).unwrap();
    assert!(is_within(&old, &folder.json("merge old --out opened", 0)));
    assert!(folder.read("opened/index.html").contains("moesi2"));

    folder.json("campaign --protocol moesi2 --tests 3 --out other", 0);
    let bounded = folder.json("merge other old", 0);
    let resumed = folder.json(&format!("{FIRST_SETTINGS} --tests 5 --out old --resume"), 0);
    assert!(is_within(&old, &resumed));
    let exact = folder.json("merge other old", 0);
    assert_eq!(bounded["covered"], exact["covered"]);
    assert_eq!(bounded["curve"][7], exact["curve"][7]);
    let covered = |merged: &Value, test: usize| merged["curve"][test][1].as_u64();
    assert!((0..8).all(|test| covered(&bounded, test) <= covered(&exact, test)));
}

#[test]
fn a_merge_is_one_campaign_after_another() {
    let folder = Folder::with(&[]);
    let campaign = "campaign --director random -n 100 --cores 3";
    folder.json(&format!("{campaign} --tests 4 --out start"), 0);
    let whole = folder.json(&format!("{campaign} --tests 12 --out whole"), 0);
    folder.json(&format!("{campaign} --tests 6 --seed 1 --out other"), 0);
    // The start is part of the whole, so it adds nothing but its cost.
    let merged = folder.json("merge start whole --out merged", 0);
    assert_eq!(merged["tests"], 16);
    for test in 4..12 {
        assert_eq!(merged["curve"][4 + test][1], whole["curve"][test][1]);
    }
    let instances = |summary: &Value| summary["controllers"][1]["instances"].clone();
    assert_eq!(instances(&merged), instances(&whole));
    assert_eq!(
        folder.json("merge merged other", 0),
        folder.json("merge start whole other/campaign.json", 0)
    );
}

#[test]
fn failures_survive_resuming_and_merging_and_names_stay_text() {
    let folder = Folder::with(&[]);
    let protocol = latchkey::coherence::protocol::BUILT_IN[0].1;
    folder.write("own.protocol", protocol);
    let campaign = "campaign --director random --protocol own.protocol --cores 2 -n 40 -s 2 \
                    --fault demoted-line-stays-writable --out 'a <b>'";
    let first = folder.json(campaign, 1);
    let both = folder.json(&format!("{campaign} --max-failures 2 --resume"), 1);
    assert_eq!(first["failing_tests"][0], both["failing_tests"][0]);
    let page = folder.read("a <b>/index.html");
    assert!(page.contains("verify replay &#x27;a &lt;b&gt;&#x2f;failure-2.json&#x27;"));
    assert!(!page.contains("a <b>") && !page.contains("src=") && !page.contains("href="));
    folder.json("merge 'a <b>' --out merged", 1);
    folder.json("replay merged/failure-2.json", 1);

    folder.write("own.protocol", &protocol.replace("sets 64", "sets 32"));
    let refusal = folder.text(&format!("{campaign} --resume"), 2);
    assert!(refusal.contains("the protocol has changed"), "{refusal}");
}

#[test]
fn what_does_not_fit_is_refused_and_nothing_is_lost() {
    let folder = Folder::with(&[]);
    let campaign = "campaign --director random -n 50 --tests 2";
    folder.json(&format!("{campaign} --out a"), 0);
    let state = folder.read("a/state.json");
    folder.write("old/campaign.json", FIRST_RELEASE);
    folder.write("new/state.json", r#"{"version": 2}"#);
    folder.write("cut/state.json", &state[..30]);
    folder.write(
        "odd/state.json",
        &state.replace("\"action\":1", "\"action\":7"),
    );
    let commands = [
        &format!("{campaign} --out a --resume --cores 2"),
        &format!("{campaign} --out old --resume"),
        &format!("{campaign} --out new --resume"),
        &format!("{campaign} --out cut --resume"),
        &format!("{campaign} --out odd --resume"),
        "campaign --director mcversi --mix 1,1,1,1",
        "merge a old",
        "merge a a",
        "merge old --out a",
        "merge nowhere",
    ];
    assert_snapshot!(commands.map(|command| folder.text(command, 2)).concat());
    folder.json(&format!("{campaign} --out a --seed 1"), 0);
    assert_eq!(folder.read("a/state.previous.json"), state);
}

#[test]
fn a_new_run_keeps_what_it_cannot_make_again() {
    let folder = Folder::with(&[]);
    let campaign =
        "campaign --director random --cores 2 -n 40 -s 2 --fault demoted-line-stays-writable";
    folder.json(campaign, 1);
    let first = folder.read("failures/failure-1.json");
    for _ in 0..2 {
        folder.json(&format!("{campaign} --seed 1"), 1);
    }
    assert_eq!(folder.read("failures/failure-1.previous-1.json"), first);
    assert!(!folder.path("failures/failure-1.previous-2.json").exists());

    folder.json("campaign --director random --tests 1 --out other", 0);
    let fresh = format!("{FIRST_SETTINGS} --tests 1");
    for (number, command) in [&fresh, &format!("{fresh} --resume"), "merge other"]
        .iter()
        .enumerate()
    {
        folder.write(&format!("{number}/campaign.json"), FIRST_RELEASE);
        folder.json(&format!("{command} --out {number}"), 0);
        assert_eq!(
            folder.read(&format!("{number}/campaign.previous-1.json")),
            FIRST_RELEASE
        );
    }
}

#[test]
fn two_versions_of_a_protocol_are_not_merged() {
    let folder = Folder::with(&[]);
    let protocol = latchkey::coherence::protocol::BUILT_IN[0].1;
    for (seed, text) in [protocol, &protocol.replace("sets 64", "sets 32")]
        .iter()
        .enumerate()
    {
        folder.write("own.protocol", text);
        let campaign = "campaign --director random --protocol own.protocol --tests 1";
        folder.json(&format!("{campaign} --seed {seed} --out {seed}"), 0);
    }
    assert!(
        folder
            .text("merge 0 1", 2)
            .contains("another version of the protocol")
    );
}
