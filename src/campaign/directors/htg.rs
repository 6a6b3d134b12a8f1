//! The hybrid test generator (Andrade, Graf, Pfeifer and dos Santos, TCAD 2020): a local search.
//!
//! Its solution is a set of points of the space, each of which covers something that no other does.
//! A round tries some unvisited neighbours of the solution, in SCA's alternating order. If a round
//! ends inside a batch, the next is drawn from the results heard so far. When every point has been
//! visited, all may be visited again.

use std::collections::VecDeque;

use fastrand::Rng;
use itertools::Itertools;

use super::sca::alternate;
use super::{Director, Feedback, Space};
use crate::campaign::{Choice, PointSet, Progress};
use crate::coherence::generator::Parameters;

pub(super) struct Htg {
    points: Vec<Parameters>,
    is_visited: Vec<bool>,
    /// Points, each with what its test covered.
    solution: Vec<(usize, PointSet)>,
    round: VecDeque<Parameters>,
}

/// Whether halving or doubling one coordinate leads from one to the other.
fn are_neighbours(one: &Parameters, other: &Parameters) -> bool {
    let coordinates = |point: &Parameters| [point.operations, point.variables, point.sets];
    let both = coordinates(one).into_iter().zip(coordinates(other));
    let changed = both.filter(|(one, other)| one != other).exactly_one();
    changed.is_ok_and(|(one, other)| one.max(other) == 2 * one.min(other))
}

impl Htg {
    pub fn new(space: &Space) -> Self {
        let points = space.points();
        Htg {
            is_visited: vec![false; points.len()],
            points,
            solution: Vec::new(),
            round: VecDeque::new(),
        }
    }

    /// The shortest tests, up to a random number of variables.
    fn first_round(&self, random: &mut Rng) -> Vec<usize> {
        let sizes = self.points.iter().map(|point| point.variables).unique();
        let most = random.choice(sizes.collect_vec());
        let is_first = |point: &Parameters| {
            point.operations == self.points[0].operations && Some(point.variables) <= most
        };
        self.points.iter().positions(is_first).collect()
    }

    /// In random order, drops the members that cover nothing of their own.
    fn prune(&mut self, progress: &Progress, random: &mut Rng) {
        let mut owners = vec![0; progress.points.len()];
        let covered = self.solution.iter().flat_map(|(_, points)| points.iter());
        covered.for_each(|point| owners[point] += 1);
        random.shuffle(&mut self.solution);
        self.solution.retain(|(_, points)| {
            let is_own = |point: usize| owners[point] == 1 && !progress.points[point].is_excluded;
            let is_needed = points.iter().any(is_own);
            if !is_needed {
                points.iter().for_each(|point| owners[point] -= 1);
            }
            is_needed
        });
    }

    /// The unvisited neighbours of these points.
    fn frontier(&self, centres: &[usize]) -> Vec<usize> {
        let is_near = |point| (centres.iter()).any(|&one| are_neighbours(&self.points[one], point));
        let near = self.points.iter().positions(is_near);
        near.filter(|&one| !self.is_visited[one]).collect()
    }

    fn next_round(&mut self, progress: &Progress, random: &mut Rng) -> Vec<usize> {
        self.prune(progress, random);
        if !self.is_visited.contains(&false) {
            self.is_visited.fill(false);
        }
        let mut frontier = self.frontier(&self.solution.iter().map(|one| one.0).collect_vec());
        if frontier.is_empty() {
            frontier = self.frontier(&self.is_visited.iter().positions(|&is| is).collect_vec());
        }
        let Some(&spare) = random.choice(&frontier) else {
            return self.first_round(random);
        };
        frontier.retain(|_| random.bool());
        frontier.extend(frontier.is_empty().then_some(spare));
        frontier
    }
}

impl Director for Htg {
    fn choose(&mut self, progress: &Progress, random: &mut Rng) -> Choice {
        if self.round.is_empty() {
            let round = self.next_round(progress, random);
            let points = round.into_iter().map(|one| self.points[one]).collect();
            self.round = alternate(points, |point, rank| (rank, point.operations)).into();
        }
        let point = self.round.pop_front().expect("no round is empty");
        let arm = self.points.iter().position(|&one| one == point);
        let arm = arm.expect("it is of the space");
        self.is_visited[arm] = true;
        Choice::generated(arm, point, None)
    }

    fn learn(&mut self, feedback: &Feedback) {
        let covered = feedback.record.points.clone();
        self.solution.push((feedback.choice.arm, covered));
    }
}
