//! `verify train`, the policies that ship, and `verify metamorphic`.

use insta::assert_snapshot;

use super::{Folder, campaign, run_until, settings};

#[test]
fn a_policy_is_the_same_on_any_number_of_threads_and_is_used() {
    let folder = Folder::with(&[]);
    let train = "train --protocol moesi2 --cores 2 --samples 2 --steps 200";
    let trained = folder.json(&format!("{train} --jobs 1 --out one --curve curve.svg"), 0);
    assert_eq!(trained["policies"][0]["curve"][19]["steps"], 200);
    assert!(folder.read("curve.svg").contains("mean reward"));
    folder.json(&format!("{train} --jobs 3 --out other"), 0);
    let [one, other] = ["one", "other"].map(|name| std::fs::read(folder.path(name)).unwrap());
    assert!(one == other);
    let actions = |option| {
        let campaign = format!("campaign --director dqn --tests 8 {option}");
        folder.json(&campaign, 0)["actions"].clone()
    };
    assert_ne!(actions("--policy one"), actions(""));

    folder.write("text", "not a policy at all");
    let commands = [
        "campaign --director dqn-thesis --policy one",
        "campaign --director dqn --policy text",
        "campaign --director sca --policy one",
        "campaign --director sca --learn",
        "compare --director sca --policy one",
        "train --out nowhere/policy",
    ];
    assert_snapshot!(commands.map(|command| folder.text(command, 2)).concat());
}

#[test]
fn the_curriculum_pays_less_as_its_groups_get_harder() {
    let folder = Folder::with(&[]);
    let train = "train --director dqn-thesis --protocol moesi2 --cores 2 --steps 60";
    let trained = folder.json(train, 0);
    let reward = |point: usize| trained["policies"][0]["curve"][point]["reward"].as_f64();
    assert!(reward(0) > reward(19));
    let campaign = "campaign --director dqn-thesis --policy dqn-thesis.safetensors --tests 2";
    folder.json(campaign, 0);
}

#[test]
fn the_shipped_policy_beats_sca() {
    let compare = "compare --director dqn,sca --cores 16 --seeds 4 --operations 60000";
    let scores = Folder::with(&[]).json(compare, 0);
    let needed = &scores["directors"][0]["operations_to_goal"]["median"];
    assert!(needed.as_f64().unwrap() < 30_000.0, "{needed}");
}

#[test]
fn learning_during_a_campaign_changes_its_choices_and_resumes() {
    let start = |learn| {
        let mut settings = settings("dqn");
        settings.learn = learn;
        campaign(settings)
    };
    let [fixed, learning] = [false, true].map(|learn| {
        let mut campaign = start(learn);
        run_until(&mut campaign, 120);
        campaign
    });
    assert_ne!(fixed.report().operations, learning.report().operations);
    let mut resumed = start(true);
    *resumed.report() = learning.report().clone();
    resumed.catch_up().unwrap();
}

#[test]
fn metamorphic_tests_fail_only_on_mr1() {
    let folder = Folder::with(&[]);
    let command = "metamorphic --policy exp3 --trials 6 --runs 15";
    let correct = folder.json(command, 0);
    assert_eq!(correct["policies"][0]["mr2"]["holds"], false);
    assert_snapshot!(folder.text(&format!("{command} --fault last-arm-skipped"), 1));
}

#[test]
fn a_policy_of_the_user_is_tested() {
    let folder = Folder::with(&[]);
    let script = r#"arm=0; while read -r line; do arm=$((($1) % 3)); echo "{\"arm\": $arm}"; done"#;
    folder.write("policy.sh", script);
    let command = |rule: &str, arms: usize| {
        let sizes = "--steps 30 --runs 12 --trials 10";
        format!("metamorphic --command 'sh policy.sh {rule}' --arms {arms} {sizes}")
    };
    folder.json(&command("arm+1", 3), 0);
    assert_eq!(folder.json(&command("0", 3), 1)["violations"], 1);
    let refusal = folder.text(&command("2", 2), 2);
    assert!(refusal.contains("it pulls arm 2"), "{refusal}");
}
