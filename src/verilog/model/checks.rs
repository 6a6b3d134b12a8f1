//! Finds every instance of every assertion, assumption and cover in the netlist, and names it.
//!
//! The instances are reconciled with the source both ways. A check that no site accounts for is an
//! error, and so is a site of which an instance of its module has no check, unless it is in a
//! branch or loop that elaboration may leave out.

use std::collections::{BTreeMap, HashMap};

use crate::verilog::netlist::{Bit, Cell, Clock, Netlist, Wire, number};
use crate::verilog::source::{Lowered, Probe, Site};
use crate::verilog::sva::Property;
use crate::verilog::{Error, note};

/// One instance of a site.
pub struct Check<'d> {
    pub site: &'d Site,
    /// Unique in the design.
    pub name: String,
    pub clock: Option<Clock>,
    /// Whether it speaks of the first step alone.
    pub is_initial: bool,
    pub form: Form<'d>,
}

pub enum Form<'d> {
    Immediate {
        condition: Bit,
        /// Whether the procedure reaches it.
        enable: Bit,
        /// The flip-flops with an asynchronous reset through which Yosys 0.23 passes both.
        resets: Option<[&'d Cell; 2]>,
    },
    Concurrent {
        property: &'d Property,
        atoms: Vec<Bit>,
        disable: Bit,
        counts: Vec<usize>,
    },
}

impl Check<'_> {
    pub fn disable(&self) -> &Bit {
        match &self.form {
            Form::Concurrent { disable, .. } => disable,
            Form::Immediate { .. } => &Bit::Zero,
        }
    }
}

type Probes<'d> = HashMap<(&'d str, Probe, usize), &'d Wire>;

/// The checks in the order of the source, and a note on the sites that have none.
pub fn find<'d>(
    netlist: &'d Netlist,
    lowered: &'d Lowered,
) -> Result<(Vec<Check<'d>>, Option<String>), Error> {
    let probes = netlist.wires.iter();
    let probes: Probes =
        (probes.filter_map(|wire| Some((Probe::parse(&wire.name)?, wire)))).collect();
    let mut instances: HashMap<usize, Vec<&str>> = HashMap::new();
    for &(scope, _, module) in probes.keys().filter(|key| key.1 == Probe::First) {
        instances.entry(module).or_default().push(scope);
    }
    let homes = |site: &Site| instances.get(&site.module).map_or(&[][..], Vec::as_slice);
    let mut found: BTreeMap<usize, Vec<Check>> = BTreeMap::new();
    let mut cells: Vec<&Cell> = netlist
        .cells
        .iter()
        .filter(|cell| cell.is_check())
        .collect();
    cells.sort_by_key(|cell| (cell.name.len(), &cell.name));
    for cell in cells {
        let number = cell
            .site
            .ok_or_else(|| cell.error("Yosys made a check of no assertion"))?;
        let site = &lowered.sites[number];
        let check = immediate(cell, site, homes(site), netlist)?;
        found.entry(number).or_default().push(check);
    }
    for &(scope, probe, number) in probes.keys() {
        if let (Probe::Atoms, Some(site)) = (probe, lowered.sites.get(number)) {
            let check = concurrent(scope, number, site, &probes, netlist);
            found
                .entry(number)
                .or_default()
                .push(check.ok_or_else(|| lost(site))?);
        }
    }
    let mut checks = Vec::new();
    let mut absent = Vec::new();
    for (number, site) in lowered.sites.iter().enumerate() {
        let mut instances = found.remove(&number).unwrap_or_default();
        if !site.conditional && instances.len() < homes(site).len() {
            return Err(lost(site));
        } else if instances.is_empty() {
            absent.push(&site.place);
        }
        instances.sort_by(|left, right| {
            (left.name.len(), &left.name).cmp(&(right.name.len(), &right.name))
        });
        checks.extend(instances);
    }
    let mut uses: HashMap<String, usize> = HashMap::new();
    for check in &mut checks {
        let uses = uses.entry(check.name.clone()).or_default();
        *uses += 1;
        if *uses > 1 {
            check.name += &format!("#{uses}");
        }
    }
    let remark = "not checked, being in a module or branch that this top does not use";
    Ok((checks, note(remark, &absent)))
}

fn lost(site: &Site) -> Error {
    let verb = site.verb.keyword();
    (site.place).error(format!(
        "Yosys dropped this `{verb}`, so the design cannot be checked"
    ))
}

fn name(scope: &str, site: &Site) -> String {
    match &site.label {
        Some(label) => format!("{scope}{label}"),
        None => format!("{scope}{}_{}", site.verb.keyword(), site.place.line),
    }
}

/// The flip-flop that drives a bit, and the bit that it captures there.
fn captured(netlist: &Netlist, bit: Bit) -> Option<(&Cell, Bit)> {
    let register = netlist.driver(bit).filter(|cell| cell.is_flip_flop())?;
    let position = register.output().iter().position(|&output| output == bit)?;
    Some((register, *register.port("D").get(position)?))
}

fn concurrent<'d>(
    scope: &str,
    site_number: usize,
    site: &'d Site,
    probes: &Probes,
    netlist: &Netlist,
) -> Option<Check<'d>> {
    let bits = |probe| Some(&probes.get(&(scope, probe, site_number))?.bits);
    let atoms = bits(Probe::Atoms)?
        .iter()
        .map(|&bit| captured(netlist, bit));
    let (registers, atoms): (Vec<&Cell>, Vec<Bit>) = atoms.collect::<Option<_>>()?;
    let counts = (bits(Probe::Counts)?.as_chunks::<32>().0.iter()).map(|count| number(count));
    Some(Check {
        site,
        name: name(scope, site),
        clock: Some(registers.first()?.clock()?),
        is_initial: site.initial,
        form: Form::Concurrent {
            property: site.property.as_ref()?,
            atoms,
            disable: *bits(Probe::Disable)?.first()?,
            counts: counts.collect::<Option<_>>()?,
        },
    })
}

/// `homes` are the paths of the instances of the site's module.
fn immediate<'d>(
    cell: &Cell,
    site: &'d Site,
    homes: &[&str],
    netlist: &'d Netlist,
) -> Result<Check<'d>, Error> {
    let (&[mut condition], &[mut enable]) = (cell.port("A"), cell.port("EN")) else {
        return Err(lost(site));
    };
    let (mut clock, mut resets) = (None, None);
    if cell.kind == "$check" {
        clock = trigger(cell, netlist)?;
    } else if let Some((enabling, early)) = captured(netlist, enable) {
        // Yosys 0.23 delays a clocked check by a cycle, in which an assumption could mask it.
        let (checking, value) = captured(netlist, condition).ok_or_else(|| lost(site))?;
        (condition, enable, clock) = (value, early, enabling.clock());
        resets = Some([checking, enabling]);
    }
    let flattened = cell
        .name
        .strip_prefix("$flatten")
        .and_then(|path| path.split_once('$'));
    let labelled = cell.name.split_once("latchkey_check_");
    let scope = match (flattened.or(labelled), homes) {
        (Some((scope, _)), _) | (None, &[scope]) => scope,
        (None, _) => "",
    };
    let scopes = scope
        .split_inclusive('.')
        .map(|scope| scope.trim_start_matches('\\'));
    let named: String = scopes.filter(|scope| !scope.starts_with('$')).collect();
    Ok(Check {
        site,
        name: name(&named, site),
        clock,
        // That of a task which an `initial` block calls waits for an empty list of edges.
        is_initial: site.initial || cell.flag("TRG_ENABLE") && cell.port("TRG").is_empty(),
        form: Form::Immediate {
            condition,
            enable,
            resets,
        },
    })
}

/// The clock of a `$check`. Of several edges it is the one that the procedure does not test, the
/// others being asynchronous resets.
fn trigger(cell: &Cell, netlist: &Netlist) -> Result<Option<Clock>, Error> {
    let polarities = cell.constant("TRG_POLARITY").into_iter();
    let edges = cell.port("TRG").iter().zip(polarities);
    let mut clocks: Vec<Clock> = edges
        .map(|(&signal, polarity)| Clock {
            signal,
            rising: polarity == Bit::One,
        })
        .collect();
    if clocks.len() > 1 {
        let tested = netlist.support(cell.port("EN").to_vec());
        clocks.retain(|clock| !tested.contains(&clock.signal));
        if clocks.len() != 1 {
            return Err(cell.error("cannot tell which edge of this procedure is its clock"));
        }
    }
    Ok(clocks.pop())
}
