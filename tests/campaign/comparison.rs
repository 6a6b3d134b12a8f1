//! `verify compare` agrees with the campaigns that it stands for.

use super::Folder;

#[test]
fn a_comparison_scores_the_campaigns_and_dates_the_faults() {
    let folder = Folder::with(&[]);
    let setting = "--protocol moesi2 --cores 3 -n 60 --operations 3000";
    let compare = format!("compare --director random,sca --seeds 3 --seed 5 --faults {setting}");
    let scores = folder.json(&format!("{compare} --out results"), 0);
    assert_eq!(scores["baseline"], "sca");
    let random = &scores["directors"][0];
    let mut detections = Vec::new();
    for seed in 0..3 {
        let campaign = format!("campaign --director random --seed {} {setting}", seed + 5);
        let curve = folder.json(&campaign, 0)["curve"].clone();
        let mut curve = curve.as_array().unwrap().iter();
        let last = curve.rfind(|point| point[0].as_u64() <= Some(3000));
        assert_eq!(random["finals"][seed].as_f64(), last.unwrap()[1].as_f64());
        let fault = scores["faults"][0].as_str().unwrap();
        detections
            .push(folder.json(&format!("{campaign} --fault {fault}"), 1)["operations"].as_u64());
    }
    detections.sort();
    let median = random["detections"][0]["operations"]["median"].as_f64();
    assert_eq!(median, detections[1].map(|count| count as f64));
    let page = folder.read("results/index.html");
    assert!(page.contains("<polygon") && page.contains("class=\"hole\""));
}

#[test]
fn a_failure_in_a_comparison_is_saved() {
    let folder = Folder::with(&[]);
    let compare = "compare --director sca --seeds 2 --fault demoted-line-stays-writable";
    assert_eq!(folder.json(compare, 1)["failures"], 2);
    folder.json("replay failures/failure-sca.json", 1);
}
