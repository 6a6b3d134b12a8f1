//! Real jobs under `mpirun`.

use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::command::{VERIFY, folder_with, json, verify};
use crate::{ENDLESS, counters};

/// Starts a rank for each list of arguments. Each leaves its process number in a file named for it.
fn launch(folder: &Path, ranks: &[&str]) -> Child {
    let mut command = Command::new("mpirun");
    for (rank, arguments) in ranks.iter().enumerate() {
        let script = format!("echo $$ > {rank}.pid && exec \"$0\" {arguments}");
        command.args((rank > 0).then_some(":"));
        command.args(["-n", "1", "sh", "-c", &script, VERIFY]);
    }
    let command = command.current_dir(folder).stdin(Stdio::null());
    let child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    child.expect("the `mpi` feature is tested with mpirun")
}

fn run(folder: &Path, ranks: &[&str]) -> Output {
    launch(folder, ranks).wait_with_output().unwrap()
}

#[test]
fn a_job_prints_one_result_with_the_verdict_and_counts_of_one_machine() {
    for (ranks, is_wide, wraps, options) in [
        (1, false, false, ""),
        (2, true, true, "--jobs 2 --buffer-size 1M"),
        (3, false, true, "--partition scc --tune online"),
        (4, true, false, "--shares even --buffer-size 200"),
    ] {
        let folder = folder_with(&counters(5, 8, is_wide, wraps));
        let alone = json(&verify(folder.path(), "--exhaustive --json"));
        let arguments = format!("model.dve --engine owcty --exhaustive --json {options}");
        let output = run(folder.path(), &vec![&*arguments; ranks]);
        let result = json(&output);
        assert_eq!(output.status.code(), Some(wraps.into()), "{output:?}");
        for field in [
            "/verdict",
            "/stats/states",
            "/stats/transitions",
            "/properties/0/checked",
        ] {
            assert_eq!(result.pointer(field), alone.pointer(field), "{field}");
        }
        let tallies = result["cluster"]["ranks"].as_array().unwrap();
        let owners = tallies.iter().filter(|it| it["states"].as_u64() > Some(0));
        assert_eq!(owners.count(), ranks);
    }
}

#[test]
fn one_rank_s_limit_or_refusal_ends_the_job_without_a_verdict() {
    let folder = folder_with(ENDLESS);
    let plain = "model.dve --json --timeout 60";
    let output = run(folder.path(), &[plain, "model.dve --memory 100"]);
    let result = json(&output);
    assert_eq!(
        (output.status.code(), &result["verdict"]),
        (Some(3), &"unknown".into())
    );
    assert_eq!(result["reason"], "rank 1: memory limit reached");
    for (other, cause) in [
        ("missing.dve", "rank 1: "),
        ("model.dve --exhaustive", "differ"),
    ] {
        let output = run(folder.path(), &[plain, other]);
        assert_eq!(output.status.code(), Some(2), "{output:?}");
        assert!(
            json(&output)["error"].as_str().unwrap().contains(cause),
            "{output:?}"
        );
    }
}

/// The process of a rank, once it has enough memory to be in the middle of its search.
fn searching(folder: &Path, rank: usize) -> Pid {
    let attempt = |_| {
        std::thread::sleep(Duration::from_millis(10));
        let text = std::fs::read_to_string(folder.join(format!("{rank}.pid"))).ok()?;
        let process: i32 = text.strip_suffix('\n')?.parse().ok()?;
        let sizes = std::fs::read_to_string(format!("/proc/{process}/statm")).ok()?;
        let pages: usize = sizes.split(' ').nth(1)?.parse().ok()?;
        Pid::from_raw(process).filter(|_| pages * rustix::param::page_size() > 75 << 20)
    };
    (0..6000).find_map(attempt).expect("the rank gets to work")
}

/// The launcher notices a rank that dies, and the other ranks one that only stops. If neither did, the
/// job would end at its time limit.
#[test]
fn a_rank_that_dies_or_freezes_ends_the_job_without_a_verdict() {
    for (victim, signal) in [
        (1, Signal::KILL),
        (0, Signal::KILL),
        (1, Signal::STOP),
        (0, Signal::STOP),
    ] {
        let folder = folder_with(ENDLESS);
        let patience = if signal == Signal::STOP { 1 } else { 600 };
        let arguments = format!("model.dve --timeout 60 --rank-timeout {patience}");
        let job = launch(folder.path(), &[&*arguments; 2]);
        kill_process(searching(folder.path(), victim), signal).unwrap();
        let output = job.wait_with_output().unwrap();
        let text = String::from_utf8([&output.stdout[..], &output.stderr].concat()).unwrap();
        assert!(!matches!(output.status.code(), Some(0 | 1)), "{output:?}");
        assert!(
            !text.contains("safe") && !text.contains("time limit"),
            "{text}"
        );
        assert!(
            signal == Signal::KILL || text.contains(&format!("rank {victim}: lost")),
            "{text}"
        );
    }
}
