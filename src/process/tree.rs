//! Finds child processes and their memory in Linux's `/proc`.
//!
//! Invariant: only our own descendants are read, so the cost does not grow with the machine. A
//! process that has just ended, or a system without `/proc`, reads as empty.

use rustix::process::{Pid, getpgid, getpid};
use std::fs;

fn children(parent: Pid) -> Vec<Pid> {
    let threads = fs::read_dir(format!("/proc/{parent}/task"));
    let mut children = Vec::new();
    for thread in threads.into_iter().flatten().flatten() {
        let list = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
        let numbers = list.split_whitespace();
        children.extend(numbers.filter_map(|number| Pid::from_raw(number.parse().ok()?)));
    }
    children
}

/// Each child of this process, with its process group.
pub fn own_children() -> impl Iterator<Item = (Pid, Pid)> {
    children(getpid())
        .into_iter()
        .filter_map(|child| Some((child, getpgid(Some(child)).ok()?)))
}

/// The resident memory of our children in the chosen groups, and of all their descendants.
pub fn resident_bytes(is_chosen: impl Fn(Pid) -> bool) -> u64 {
    let mut pending: Vec<_> = own_children()
        .filter_map(|(child, group)| is_chosen(group).then_some(child))
        .collect();
    let mut pages = 0;
    while let Some(process) = pending.pop() {
        pages += resident_pages(process).unwrap_or(0);
        pending.extend(children(process));
    }
    pages * rustix::param::page_size() as u64
}

fn resident_pages(process: Pid) -> Option<u64> {
    let sizes = fs::read_to_string(format!("/proc/{process}/statm")).ok()?;
    sizes.split(' ').nth(1)?.parse().ok()
}
