//! Turns a path of a slice into a test with a schedule, by rehearsing it on the real simulator.
//!
//! A slice replaces its line at will, but a cache does so only when the line is the oldest of a
//! full set and another wants its way. So each replacement is staged with extra lines of that set.
//! Their messages are delivered only as far as the path needs, to disturb the line least.
//!
//! Nothing here is trusted: a staged test counts only for what its own replay hits.

use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::coherence::node::Node;
use crate::coherence::protocol::{
    ABSENT, ATOMIC, ControllerId, FIRST_LEVEL, LOAD, MessageId, PairId, Protocol, REPLACE, STORE,
};
use crate::coherence::simulator::{CoreModel, Machine, Message, Observer, Stepper, Turn};
use crate::coherence::slice::Packet;
use crate::coherence::test::{LINE_BYTES, MAX_VARIABLES, Operation, Test, Variable};

/// The variable that the path is about. Its address is zero, so it is in set 0 of every cache.
const LINE: Variable = 0;
/// The most turns in a schedule, since the extra lines of a faulty protocol may never settle.
const MOST_TURNS: usize = 5_000;

/// An extra line, with the cache in which it shares the set of [`LINE`].
type Rival = (ControllerId, Variable);

/// The messages that have met a row of [`LINE`].
#[derive(Default)]
struct Meetings(Vec<(Node, MessageId)>);

impl Observer for Meetings {
    fn met(&mut self, _time: u64, _pair: PairId, message: &Message) {
        if message.variable == LINE {
            self.0.push((message.to, message.kind));
        }
    }
}

struct Rehearsal<'a> {
    protocol: &'a Protocol,
    model: CoreModel,
    stepper: Stepper<'a, Meetings>,
    /// The extra lines that are not in use yet.
    spare_lines: Vec<Rival>,
    /// Those in use, each with its core, oldest first.
    extras: Vec<(u8, Variable)>,
    /// A core that the path does not use, if there is one.
    spare_core: Option<u8>,
    threads: Vec<Vec<Operation>>,
    schedule: Vec<Turn>,
    random: &'a mut Rng,
}

/// A test for this many cores that should follow `path`. Another try may stage it differently.
pub fn stage(
    protocol: &Protocol,
    machine: &Machine,
    cores: usize,
    path: &[Packet],
    random: &mut Rng,
) -> Option<(Test, Vec<Turn>)> {
    let (addresses, spare_lines) = lines(protocol, machine, path)?;
    let empty = Test {
        addresses,
        threads: vec![Vec::new(); cores],
    };
    let is_unused = |&core: &u8| {
        let is_own = |node: Node| protocol.controller(node.controller).private && node.core == core;
        !path.iter().any(|packet| is_own(packet.to))
    };
    let mut meetings = Meetings::default();
    let mut rehearsal = Rehearsal {
        protocol,
        model: machine.model,
        stepper: Stepper::new(protocol, machine, &empty, &mut meetings),
        spare_lines,
        extras: Vec::new(),
        spare_core: (0..cores as u8).find(is_unused),
        threads: empty.threads.clone(),
        schedule: Vec::new(),
        random,
    };
    for (position, packet) in path.iter().enumerate() {
        // After a step that cannot be staged, the rest may still get there by another way.
        rehearsal.perform(packet, &path[position + 1..]);
        if rehearsal.is_over() {
            break;
        }
    }
    Some(renumbered(
        rehearsal.threads,
        rehearsal.schedule,
        &empty.addresses,
    ))
}

/// The addresses of the line and of enough rivals for each replacement. A rival shares the line's
/// set in no cache where that can be helped.
fn lines(
    protocol: &Protocol,
    machine: &Machine,
    path: &[Packet],
) -> Option<(Vec<u64>, Vec<Rival>)> {
    let geometries = (protocol.controllers.iter()).filter_map(|table| machine.geometry(table));
    let set_counts = geometries
        .map(|one| u64::from(one.sets.get()))
        .collect_vec();
    let (mut addresses, mut rivals, mut used) = (vec![0], Vec::new(), FxHashSet::default());
    for packet in path.iter().filter(|packet| packet.kind == REPLACE) {
        let geometry = machine.geometry(protocol.controller(packet.to.controller))?;
        let (sets, count) = (
            u64::from(geometry.sets.get()),
            2 * (geometry.ways.get() as usize + 1),
        );
        if addresses.len() + count > MAX_VARIABLES {
            return None;
        }
        let is_apart = |line: &u64| {
            let mut others = set_counts.iter();
            others.all(|&other| sets.is_multiple_of(other) || !line.is_multiple_of(other))
        };
        let candidates = (1..).map(|tag| tag * sets).filter(is_apart);
        for line in candidates.filter(|&line| used.insert(line)).take(count) {
            rivals.push((packet.to.controller, addresses.len() as Variable));
            addresses.push(line * LINE_BYTES);
        }
    }
    Some((addresses, rivals))
}

/// The test without the lines that it does not use.
fn renumbered(
    mut threads: Vec<Vec<Operation>>,
    mut schedule: Vec<Turn>,
    addresses: &[u64],
) -> (Test, Vec<Turn>) {
    let used = threads.iter().flatten().filter_map(|one| one.variable());
    let used = used.sorted().dedup().collect_vec();
    let renumber = |variable: &mut Variable| {
        *variable = used.partition_point(|other| other < variable) as Variable
    };
    for operation in threads.iter_mut().flatten() {
        if let Operation::Load(variable)
        | Operation::Store(variable)
        | Operation::Atomic(variable) = operation
        {
            renumber(variable);
        }
    }
    for turn in &mut schedule {
        if let Turn::Deliver(delivery) = turn {
            renumber(&mut delivery.variable);
        }
    }
    let addresses = used
        .iter()
        .map(|&one| addresses[usize::from(one)])
        .collect();
    (Test { addresses, threads }, schedule)
}

fn operation(kind: MessageId, variable: Variable) -> Operation {
    match kind {
        LOAD => Operation::Load(variable),
        ATOMIC => Operation::Atomic(variable),
        _ => Operation::Store(variable),
    }
}

impl Rehearsal<'_> {
    /// Makes a packet meet its row.
    fn perform(&mut self, packet: &Packet, rest: &[Packet]) -> Option<()> {
        let before = self.stepper.observer().0.len();
        let is_met =
            |it: &Self| it.stepper.observer().0[before..].contains(&(packet.to, packet.kind));
        if packet.kind == REPLACE {
            let core = self.rival_core(packet.to);
            while !is_met(self) {
                let extra = self.request_rival(packet.to.controller, core, rest)?;
                let is_extra = |one: (usize, Operation)| one.1.variable() == Some(extra);
                self.until(core, |it| {
                    is_met(it) || !it.stepper.outstanding().any(is_extra)
                })?;
            }
            return Some(());
        }
        let core = packet.to.core;
        if packet.is_local() {
            self.until(core, |it| it.request(core, operation(packet.kind, LINE)))?;
        } else {
            let wanted = (packet.kind, packet.from, packet.to, packet.requester.into());
            let (position, _) = self.stepper.ready().find(|(_, one)| {
                one.variable == LINE
                    && (one.kind, one.from, one.to, one.payload.requester) == wanted
            })?;
            self.schedule.push(self.stepper.deliver(position));
        }
        self.until(core, |it| is_met(it))
    }

    /// The core whose lines are to crowd a cache. Failing a spare one, it should not hold the line.
    fn rival_core(&mut self, cache: Node) -> u8 {
        if self.protocol.controller(cache.controller).private {
            return cache.core;
        }
        let mut cores = (0..self.threads.len() as u8).collect_vec();
        self.random.shuffle(&mut cores);
        let controller = FIRST_LEVEL;
        cores.sort_by_key(|&core| self.stepper.state(Node { controller, core }, LINE) != ABSENT);
        self.spare_core.unwrap_or(cores[0])
    }

    /// Has a core ask for a new rival, by the kind of request that it will not need for the line.
    fn request_rival(
        &mut self,
        cache: ControllerId,
        core: u8,
        rest: &[Packet],
    ) -> Option<Variable> {
        let position = self.spare_lines.iter().position(|line| line.0 == cache)?;
        let (_, extra) = self.spare_lines.remove(position);
        let next = rest
            .iter()
            .find(|one| one.kind < REPLACE && one.to.core == core);
        let kinds = match next.is_some_and(|next| next.kind == LOAD) {
            true => [STORE, LOAD],
            false => [LOAD, STORE],
        };
        let is_own =
            |one: (usize, Operation)| one.0 == usize::from(core) && one.1.variable() == Some(LINE);
        let choices = 1 + usize::from(self.stepper.outstanding().any(is_own));
        self.until(core, |it| {
            let mut kinds = kinds[..choices].iter();
            kinds.any(|&kind| it.request(core, operation(kind, extra)))
        })?;
        self.extras.push((core, extra));
        Some(extra)
    }

    /// Moves the extra lines on until something is so that concerns `core`.
    fn until(&mut self, core: u8, mut is_done: impl FnMut(&mut Self) -> bool) -> Option<()> {
        while !is_done(self) {
            if self.is_over() {
                return None;
            }
            let extras = self.stepper.ready().filter(|one| one.1.variable != LINE);
            let age = |variable| {
                self.extras
                    .iter()
                    .rev()
                    .position(|one| *one == (core, variable))
            };
            match extras.min_by_key(|one| age(one.1.variable).unwrap_or(usize::MAX)) {
                Some((position, _)) => self.schedule.push(self.stepper.deliver(position)),
                None => self.free_a_way(core).or_else(|| self.improvise())?,
            }
        }
        Some(())
    }

    fn is_over(&self) -> bool {
        self.stepper.has_failed() || self.schedule.len() > MOST_TURNS
    }

    /// Delivers some message about the line itself, for when the rivals have disturbed it.
    fn improvise(&mut self) -> Option<()> {
        let positions = self.stepper.ready().map(|one| one.0).collect_vec();
        let position = self.random.choice(positions)?;
        self.schedule.push(self.stepper.deliver(position));
        Some(())
    }

    /// Has another core take away one of a core's extra lines, so that a rival that waits for the
    /// line to leave can have that way instead, and the core can go on.
    fn free_a_way(&mut self, core: u8) -> Option<()> {
        let is_settled = |extra| {
            !self
                .stepper
                .outstanding()
                .any(|one| one.1.variable() == Some(extra))
        };
        let position = (self.extras.iter()).rposition(|one| one.0 == core && is_settled(one.1))?;
        let (_, extra) = self.extras.remove(position);
        let mut others = (0..self.threads.len() as u8).collect_vec();
        self.random.shuffle(&mut others);
        let mut others = self
            .spare_core
            .into_iter()
            .chain(others)
            .filter(|&other| other != core);
        others
            .any(|other| self.request(other, Operation::Store(extra)))
            .then_some(())
    }

    /// Makes a request if the core can, and writes it into the program and the schedule.
    fn request(&mut self, core: u8, operation: Operation) -> bool {
        let is_load = |one: (usize, Operation)| one.0 == usize::from(core) && one.1.kind().reads();
        let passes_load = self.stepper.outstanding().any(is_load);
        if !self.stepper.improvise(core, operation) {
            return false;
        }
        // A store that a load has passed comes before that load in the program.
        let (thread, step) = (&mut self.threads[usize::from(core)], Turn::Step(core));
        thread.insert(thread.len() - usize::from(passes_load), operation);
        let load = self.schedule.iter().rposition(|turn| *turn == step);
        let position = load.filter(|_| passes_load).unwrap_or(self.schedule.len());
        self.schedule.insert(position, step);
        if self.model == CoreModel::Tso && matches!(operation, Operation::Store(_)) {
            self.schedule.push(Turn::Drain(core));
        }
        true
    }
}
