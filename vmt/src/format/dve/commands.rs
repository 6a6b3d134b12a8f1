//! From the edges of DVE processes to guarded commands.
//!
//! A local or buffered edge is one command, and so is each pair of a send and a receive on a
//! rendezvous channel. A step that would fault is not taken: its condition goes to the hazards.

use rustc_hash::FxHashMap;

use super::lexer::Token;
use super::number::Number;
use super::scope::Scope;
use super::step::Step;
use super::syntax::{Edge, File, Process, Transfer};
use super::{Dve, Hazard};
use crate::format::error::{Cause, Parsed};
use crate::guarded::{Claim, ClaimEdge, Command};
use crate::{Property, PropertyKind, Term};

/// Rendezvous pairs grow with the square of the file, so their number is bounded.
const MAX_COMMANDS: usize = 1 << 20;

/// An edge of a process, with the condition under which it may be taken.
struct Offer<'file> {
    owner: usize,
    edge: &'file Edge<'file>,
    name: String,
    is_committed: bool,
    enabled: Term,
}

pub(super) struct Builder<'a> {
    dve: &'a mut Dve,
    /// The offset of each line's first byte.
    lines: Vec<usize>,
    /// No process is in a committed location.
    is_free: Term,
}

impl<'a> Builder<'a> {
    pub fn new(dve: &'a mut Dve, text: &[u8]) -> Builder<'a> {
        let starts = (0..text.len()).filter(|&offset| offset == 0 || text[offset - 1] == b'\n');
        Builder {
            is_free: dve.program.terms.boolean(true),
            lines: starts.collect(),
            dve,
        }
    }

    pub fn line(&self, token: Token) -> usize {
        self.lines.partition_point(|&start| start <= token.offset)
    }

    fn step(&mut self) -> Step<'_> {
        Step::new(&self.dve.scope, &mut self.dve.program)
    }

    pub fn add_processes(&mut self, file: &File) -> Parsed<()> {
        check_arities(file, &self.dve.scope)?;
        for (owner, process) in file.processes.iter().enumerate() {
            for &location in &process.committed {
                let is_free = self.is_free;
                let mut step = self.step();
                let is_there = step.is_at(owner, location)?;
                let is_elsewhere = step.arithmetic.not(is_there);
                self.is_free = step.arithmetic.and(is_free, is_elsewhere);
            }
        }
        let mut offers = Vec::new();
        for (owner, process) in file.processes.iter().enumerate() {
            self.add_assertions(owner, process)?;
            for edge in &process.edges {
                offers.push(self.offer(owner, process, edge)?);
            }
        }
        let mut receivers: FxHashMap<&str, Vec<&Offer>> = FxHashMap::default();
        for offer in &offers {
            if let Some(transfer) = offer.edge.transfer.as_ref().filter(|it| !it.is_send) {
                let channel = transfer.channel.text;
                receivers.entry(channel).or_default().push(offer);
            }
        }
        for offer in &offers {
            match &offer.edge.transfer {
                Some(transfer) if self.dve.scope.channel(transfer.channel)?.buffer.is_none() => {
                    let partners = receivers.get(transfer.channel.text).into_iter().flatten();
                    for partner in partners.filter(|it| transfer.is_send && it.owner != offer.owner)
                    {
                        self.add_command(&[offer, partner])?;
                    }
                }
                _ => self.add_command(&[offer])?,
            }
        }
        Ok(())
    }

    fn add_assertions(&mut self, owner: usize, process: &Process) -> Parsed<()> {
        for (count, (location, assertion)) in process.assertions.iter().enumerate() {
            let name = format!("{}.{}", process.name.text, location.text);
            let place = format!("the assertion at {name} (line {})", self.line(*location));
            let mut step = self.step();
            let is_there = step.is_at(owner, *location)?;
            let holds = step.condition(Some(owner), assertion)?;
            let passes = step.arithmetic.or(holds, step.fault);
            let fails = step.arithmetic.not(passes);
            let [bad, fault] = [fails, step.fault].map(|it| step.arithmetic.and(is_there, it));
            self.dve.record(Hazard::Fault, &place, fault);
            let earlier = process.assertions[..count].iter();
            let name = match earlier.filter(|it| it.0.text == location.text).count() {
                0 => name,
                repeats => format!("{name}.{}", repeats + 1),
            };
            self.dve.causes.push((format!("{place} fails"), bad));
            let kind = PropertyKind::Bad(bad);
            self.dve.program.properties.push(Property { name, kind });
        }
        Ok(())
    }

    fn offer<'file>(
        &mut self,
        owner: usize,
        process: &Process,
        edge: &'file Edge,
    ) -> Parsed<Offer<'file>> {
        let (source, target, line) = (edge.source.text, edge.target.text, self.line(edge.target));
        let name = format!("{}: {source} -> {target} (line {line})", process.name.text);
        let is_committed = process.committed.iter().any(|it| it.text == source);
        let is_free = self.is_free;
        let mut step = self.step();
        let mut enabled = step.is_at(owner, edge.source)?;
        if !is_committed {
            enabled = step.arithmetic.and(enabled, is_free);
        }
        let holds = match &edge.guard {
            Some(guard) => step.condition(Some(owner), guard)?,
            None => step.arithmetic.0.boolean(true),
        };
        let fault = step.arithmetic.and(enabled, step.fault);
        let is_defined = step.arithmetic.not(step.fault);
        let holds = step.arithmetic.and(holds, is_defined);
        enabled = step.arithmetic.and(enabled, holds);
        // A rendezvous edge may have no partner, and its names must be checked all the same.
        if let Some(transfer) = &edge.transfer {
            for expression in &transfer.payload {
                step.value(Some(owner), expression)?;
            }
            run_effects(&mut step, owner, edge)?;
        }
        self.dve.record(Hazard::Fault, &name, fault);
        Ok(Offer {
            owner,
            edge,
            name,
            is_committed,
            enabled,
        })
    }

    /// Adds the command of one edge, or of a sender and a receiver.
    fn add_command(&mut self, offers: &[&Offer]) -> Parsed<()> {
        let (first, last) = (offers[0], offers[offers.len() - 1]);
        if first.is_committed != last.is_committed {
            return Ok(());
        }
        if self.dve.program.commands.len() == MAX_COMMANDS {
            let limit = format!("a model may have {MAX_COMMANDS} edges and rendezvous pairs");
            return Err(first.edge.target.fault(Cause::TooLarge(limit)));
        }
        let scope = &self.dve.scope;
        let mut step = Step::new(scope, &mut self.dve.program);
        let mut enabled = step.arithmetic.and(first.enabled, last.enabled);
        if let (Some(transfer), Some(ending)) = (&first.edge.transfer, &last.edge.transfer) {
            let channel = scope.channel(transfer.channel)?;
            if let Some(buffer) = &channel.buffer {
                let limit = buffer.slots.len() * usize::from(transfer.is_send);
                let is_blocked = step.counts(buffer.length, limit);
                let is_ready = step.arithmetic.not(is_blocked);
                enabled = step.arithmetic.and(enabled, is_ready);
            }
            let message = match &channel.buffer {
                Some(buffer) if !transfer.is_send => step.pop(buffer, &channel.types),
                _ => compose(&mut step, scope, first.owner, transfer)?,
            };
            match &channel.buffer {
                Some(buffer) if transfer.is_send => step.push(buffer, &message),
                _ => {
                    for (place, value) in ending.payload.iter().zip(message) {
                        step.assign(last.owner, place, value)?;
                    }
                }
            }
        }
        for offer in offers.iter().rev() {
            run_effects(&mut step, offer.owner, offer.edge)?;
        }
        let fault = step.arithmetic.and(enabled, step.fault);
        let is_defined = step.arithmetic.not(step.fault);
        let guard = step.arithmetic.and(enabled, is_defined);
        let overflow = step.arithmetic.and(guard, step.overflow);
        let updates = step.updates.into_iter().collect();
        let names: Vec<&str> = offers.iter().map(|offer| offer.name.as_str()).collect();
        let name = names.join(" with ");
        self.dve.record(Hazard::Fault, &name, fault);
        self.dve.record(Hazard::Overflow, &name, overflow);
        self.dve.program.commands.push(Command {
            name,
            processes: offers.iter().map(|offer| offer.owner).collect(),
            guard,
            updates,
        });
        Ok(())
    }

    pub fn add_claim(&mut self, process: &Process) -> Parsed<()> {
        let extras = (process.locals.iter().map(|local| local.name))
            .chain(process.committed.iter().copied())
            .chain(process.assertions.iter().map(|assertion| assertion.0));
        let acts = |edge: &&Edge| edge.transfer.is_some() || !edge.effects.is_empty();
        let actions = process.edges.iter().filter(acts).map(|edge| edge.target);
        if let Some(extra) = extras.chain(actions).next() {
            return Err(extra.invalid("a property process has only states and guards"));
        }
        let numbers = process.numbering()?;
        let (faults, causes) = (self.dve.faults.len(), self.dve.causes.len());
        let mut edges = Vec::new();
        for edge in &process.edges {
            let place = format!("the property (line {})", self.line(edge.target));
            edges.push(ClaimEdge {
                source: numbers.location(edge.source)?,
                guard: match &edge.guard {
                    Some(guard) => self.dve.observe(guard, &place)?,
                    None => self.dve.program.terms.boolean(true),
                },
                target: numbers.location(edge.target)?,
            });
        }
        self.dve.faults.truncate(faults);
        self.dve.claim_faults = self.dve.causes.split_off(causes);
        let mut accepting = vec![false; process.locations.len()];
        for &location in &process.accepting {
            accepting[numbers.location(location)?] = true;
        }
        self.dve.program.claim = Some(Claim {
            name: process.name.text.into(),
            locations: process.location_names(),
            initial: numbers.location(process.initial)?,
            accepting,
            edges,
        });
        Ok(())
    }
}

fn run_effects(step: &mut Step, owner: usize, edge: &Edge) -> Parsed<()> {
    step.go_to(owner, edge.target)?;
    for (place, expression) in &edge.effects {
        let value = step.value(Some(owner), expression)?;
        step.assign(owner, place, value)?;
    }
    Ok(())
}

/// The message of a send, narrowed to the types of its channel.
fn compose(step: &mut Step, scope: &Scope, owner: usize, send: &Transfer) -> Parsed<Vec<Number>> {
    let types = &scope.channel(send.channel)?.types;
    let field = |(position, expression)| {
        let value = step.value(Some(owner), expression)?;
        let kind: Option<&_> = types.get(position);
        Ok(kind.map_or(value, |&kind| step.narrow(value, kind)))
    };
    send.payload.iter().enumerate().map(field).collect()
}

/// Checks that all messages on a channel have as many values as its type, or as its first use.
fn check_arities(file: &File, scope: &Scope) -> Parsed<()> {
    let mut arities = FxHashMap::default();
    let edges = file.processes.iter().flat_map(|process| &process.edges);
    for transfer in edges.filter_map(|edge| edge.transfer.as_ref()) {
        let (name, found) = (transfer.channel, transfer.payload.len());
        let expected = match scope.channel(name)?.types.len() {
            0 => *arities.entry(name.text).or_insert(found),
            declared => declared,
        };
        if found != expected {
            let channel = name.quoted();
            return Err(name.invalid(format!(
                "the number of values in a message on {channel} is {expected}, not {found}"
            )));
        }
    }
    Ok(())
}
