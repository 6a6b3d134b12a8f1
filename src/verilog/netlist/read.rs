//! Builds a [`Netlist`] from Yosys's output, and refuses wiring that has no meaning.
//!
//! Two drivers on one net would tie their sources together, and a misspelt name would be a free
//! input. Either could hide a failure, so both are errors.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Bit, Cell, Netlist, Wire, digits, error_at, json};
use crate::verilog::Error;
use crate::verilog::source::Listing;
use crate::verilog::yosys::Elaboration;

/// The first Yosys that ranks a register's asynchronous controls as the source does.
const RANKS_CONTROLS: [u32; 2] = [0, 46];

/// `counters` are the names of loop counters, which several procedures may share.
pub fn read(elaboration: &Elaboration, counters: &HashSet<String>) -> Result<Netlist, Error> {
    let file: json::File = serde_json::from_slice(&elaboration.json)?;
    let mut modules = file.modules.into_values();
    let module = modules.find(|module| module.attributes.contains_key("top"));
    let module = module.ok_or_else(|| Error::Yosys("it wrote no top module".to_owned()))?;
    let mut netlist = Netlist {
        memories: module.memories,
        ..Netlist::default()
    };
    netlist.add_wires(module.netnames, &module.ports, &elaboration.listing)?;
    for (name, cell) in module.cells {
        let source = cell.attributes.get("src").map_or_default(String::as_str);
        netlist.cells.push(Cell {
            name,
            place: elaboration.listing.place(source),
            site: elaboration.listing.site(source),
            is_initial: cell.attributes.contains_key(Listing::INITIAL),
            kind: cell.kind,
            parameters: cell.parameters,
            connections: cell.connections,
        });
    }
    netlist.refuse_strange_cells()?;
    netlist.refuse_unordered_controls(&file.creator)?;
    netlist.release_shared(counters);
    netlist.refuse_conflicts()?;
    netlist.refuse_undeclared(&elaboration.implicit)?;
    netlist.index_drivers();
    netlist.refuse_changing_initial_values()?;
    netlist.fold_sign_tests();
    netlist.remove_buffers()?;
    netlist.remove_unused();
    Ok(netlist)
}

impl Netlist {
    fn add_wires(
        &mut self,
        wires: impl IntoIterator<Item = (String, json::Wire)>,
        ports: &BTreeMap<String, json::Port>,
        listing: &Listing,
    ) -> Result<(), Error> {
        for (name, json::Wire { bits, attributes }) in wires {
            let initial = attributes.get("init").map_or_default(|init| digits(init));
            let initial = bits.iter().copied().zip(initial);
            self.initial
                .extend(initial.filter(|&(_, value)| value != Bit::Unknown));
            let place = attributes
                .get("src")
                .and_then(|source| listing.place(source));
            if bits.len() > vmt::MAX_WIDTH as usize {
                let cause = format!("a vector may have at most {} bits", vmt::MAX_WIDTH);
                return Err(error_at(place.as_ref(), cause));
            }
            let wire = Wire {
                is_input: ports
                    .get(&name)
                    .is_some_and(|port| port.direction == "input"),
                is_frozen: attributes.contains_key("anyconst"),
                is_free: attributes.contains_key("anyseq"),
                name,
                bits,
                place,
            };
            if attributes.contains_key("allconst") || attributes.contains_key("allseq") {
                return Err(wire.error("is `allconst` or `allseq`, which is not supported"));
            }
            let is_temporary = wire.name.starts_with('$') || wire.name.contains("$func$");
            if !is_temporary && !wire.bits.is_empty() {
                self.wires.push(wire);
            }
        }
        let depth = |wire: &Wire| wire.name.matches('.').count();
        self.wires.sort_by_key(|wire| (!wire.is_input, depth(wire)));
        for (number, wire) in self.wires.iter().enumerate() {
            for (position, &bit) in wire.bits.iter().enumerate().filter(|(_, bit)| bit.is_net()) {
                self.owners.entry(bit).or_insert((number, position));
            }
        }
        Ok(())
    }

    /// Refuses the cells that would otherwise be dropped as having no output.
    fn refuse_strange_cells(&mut self) -> Result<(), Error> {
        (self.cells).retain(|cell| !matches!(&*cell.kind, "$scopeinfo" | "$print"));
        for cell in &self.cells {
            let kind = &cell.kind;
            if !kind.starts_with('$') || kind.starts_with("$paramod") {
                let cause = format!("`{kind}` is a black box, which is not supported");
                return Err(cell.error(cause));
            }
            let is_output = cell.connections.contains_key(cell.output_port());
            if !(is_output || cell.is_check() || cell.writes_memory() || kind == "$meminit_v2") {
                return Err(cell.error(format!("Yosys's `{kind}` cell is not supported")));
            }
        }
        Ok(())
    }

    /// Refuses a register with several asynchronous controls, if this Yosys may rank them wrongly.
    fn refuse_unordered_controls(&self, creator: &str) -> Result<(), Error> {
        let numbers = creator.split(|it: char| !it.is_ascii_digit());
        let version: Vec<u32> = numbers.filter_map(|it| it.parse().ok()).take(2).collect();
        let is_old = version[..] < RANKS_CONTROLS[..];
        match self
            .cells
            .iter()
            .find(|cell| is_old && cell.kind == "$dffsr")
        {
            Some(register) => Err(register.error(format!(
                "a register with several asynchronous controls needs Yosys {}.{} or later, as \
                 this one may give them the wrong priority",
                RANKS_CONTROLS[0], RANKS_CONTROLS[1]
            ))),
            None => Ok(()),
        }
    }

    /// Leaves undriven each loop counter that several procedures drive. Loops are unrolled, so
    /// they do not read it.
    fn release_shared(&mut self, counters: &HashSet<String>) {
        let is_counter = |wire: &&Wire| {
            (wire.name.rsplit('.').next()).is_some_and(|name| counters.contains(name))
        };
        let bits = self
            .wires
            .iter()
            .filter(is_counter)
            .flat_map(|wire| &wire.bits);
        let mut drivers: FxHashMap<Bit, usize> = bits.map(|&bit| (bit, 0)).collect();
        for bit in self.cells.iter().flat_map(Cell::output) {
            drivers.entry(*bit).and_modify(|count| *count += 1);
        }
        let mut unused = (0..=u32::MAX).rev().map(Bit::Net);
        for cell in &mut self.cells {
            let output = cell.connections.get_mut(cell.output_port());
            for bit in output.into_iter().flatten() {
                if bit.is_net() && drivers.get(bit).is_some_and(|&count| count > 1) {
                    *bit = unused.next().unwrap_or(*bit);
                }
            }
        }
    }

    fn refuse_conflicts(&self) -> Result<(), Error> {
        let mut driven = FxHashSet::default();
        let inputs = self.wires.iter().filter(|wire| wire.is_input);
        let inputs = inputs.map(|wire| (&wire.bits[..], wire.place.as_ref()));
        let outputs = (self.cells.iter()).map(|cell| (cell.output(), cell.place.as_ref()));
        for (bits, place) in inputs.chain(outputs) {
            if let Some(&bit) = bits
                .iter()
                .find(|&&bit| !bit.is_net() || !driven.insert(bit))
            {
                return Err(match self.owner(bit) {
                    Some(wire) => wire.error("has more than one driver"),
                    None => error_at(place, "a signal has more than one driver"),
                });
            }
        }
        Ok(())
    }

    /// Refuses implicit wires that are read but not driven, and hierarchical names, which
    /// `read_verilog` takes for implicit wires.
    fn refuse_undeclared(&self, implicit: &BTreeSet<String>) -> Result<(), Error> {
        let driven: FxHashSet<&Bit> = self.cells.iter().flat_map(Cell::output).collect();
        let inputs = self.cells.iter().flat_map(Cell::inputs);
        let read: FxHashSet<&Bit> = inputs.flat_map(|(_, bits)| bits).collect();
        for name in implicit {
            let suffix = format!(".{name}");
            let is_named = |wire: &&Wire| wire.name == *name || wire.name.ends_with(&suffix);
            let mut wires = self.wires.iter().filter(is_named);
            if name.contains('.') {
                let cause = format!(
                    "`{name}` is not declared, or is a hierarchical name, which only the slang \
                     front end reads"
                );
                return Err(error_at(
                    wires.next().and_then(|wire| wire.place.as_ref()),
                    cause,
                ));
            }
            let floats = |bit: &Bit| {
                let is_input = self.owner(*bit).is_some_and(|owner| owner.is_input);
                read.contains(bit) && !driven.contains(bit) && !is_input
            };
            if let Some(wire) = wires.find(|wire| wire.bits.iter().any(floats)) {
                return Err(wire.error("is not declared"));
            }
        }
        Ok(())
    }

    /// Makes a buffer of zero of each test whether an unsigned number is negative. Every index of
    /// a memory has one, which would hide that the index is too short to be out of range.
    fn fold_sign_tests(&mut self) {
        for cell in &mut self.cells {
            let is_zero = cell.port("B").iter().all(|&bit| bit == Bit::Zero);
            if cell.kind == "$lt" && is_zero && !cell.flag("A_SIGNED") {
                let zeros = vec![Bit::Zero; cell.output().len()];
                cell.connections.insert("A".to_owned(), zeros);
                cell.kind = "$buf".to_owned();
            }
        }
    }

    /// A buffer of an x leaves its output undriven, so that all its readers see one value.
    fn remove_buffers(&mut self) -> Result<(), Error> {
        let is_buffer = |cell: &Cell| {
            matches!(&*cell.kind, "$_BUF_" | "$buf" | "$pos")
                && cell.port("A").len() == cell.output().len()
        };
        let mut sources = FxHashMap::default();
        for buffer in self.cells.extract_if(.., |cell| is_buffer(cell)) {
            let pairs = std::iter::zip(buffer.output().to_vec(), buffer.port("A").to_vec());
            sources.extend(pairs.filter(|&(_, source)| source != Bit::Unknown));
        }
        let mut buffered: Vec<Bit> = sources.keys().copied().collect();
        buffered.sort_unstable();
        for bit in buffered {
            let chain = std::iter::successors(Some(bit), |bit| sources.get(bit).copied());
            let mut chain: Vec<Bit> = chain.take(sources.len() + 2).collect();
            if chain.len() > sources.len() + 1 {
                return Err(self.loop_error(chain.into_iter().rev(), None));
            }
            let source = chain.pop().unwrap_or(bit);
            sources.extend(chain.into_iter().map(|link| (link, source)));
            if let Some(&owner) = self.owners.get(&bit).filter(|_| source.is_net()) {
                self.owners.entry(source).or_insert(owner);
            }
        }
        let ports = (self.cells.iter_mut()).flat_map(|cell| cell.connections.values_mut());
        for bit in ports
            .chain(self.wires.iter_mut().map(|wire| &mut wire.bits))
            .flatten()
        {
            *bit = sources.get(bit).copied().unwrap_or(*bit);
        }
        Ok(())
    }

    fn remove_unused(&mut self) {
        self.index_drivers();
        let sinks = self.cells.iter().enumerate();
        let sinks = sinks.filter(|(_, cell)| !cell.connections.contains_key(cell.output_port()));
        let named = self.wires.iter().flat_map(|wire| &wire.bits);
        let named = named.filter_map(|bit| self.drivers.get(bit).copied());
        let mut pending: Vec<usize> = sinks.map(|(number, _)| number).chain(named).collect();
        let mut used = vec![false; self.cells.len()];
        while let Some(cell) = pending.pop() {
            if !std::mem::replace(&mut used[cell], true) {
                let inputs = self.cells[cell].inputs().flat_map(|(_, bits)| bits);
                pending.extend(inputs.filter_map(|bit| self.drivers.get(bit)));
            }
        }
        let mut used = used.into_iter();
        self.cells.retain(|_| used.next() == Some(true));
        self.index_drivers();
    }

    fn index_drivers(&mut self) {
        self.drivers = super::schedule::drivers(&self.cells);
    }
}
