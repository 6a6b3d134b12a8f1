//! Runs Yosys on the lowered text, with the best front end that can read it.
//!
//! The script is constant but for the top module's name, which is a plain identifier of the source.
//! Slang comes first, because it follows the standard more closely than `read_verilog`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait_timeout::ChildExt;

use super::source::{Listing, Lowered, Token, lower};
use super::{Error, Options, Reader};
use crate::process::Guard;

const PROCEDURES: &str = "proc -noopt -norom";
const FLATTEN: &str = "setattr -unset keep_hierarchy; setattr -mod -unset keep_hierarchy; \
                       flatten; write_json netlist.json";

const SLANG: &str = "read_slang --threads 1 --no-proc --ignore-timing --allow-use-before-declare \
                     --relax-enum-conversions --unroll-limit 1000000";

const READ_VERILOG: &str = "read_verilog -sv -formal -defer -noblackbox";

/// What Yosys made of a design.
pub struct Elaboration {
    pub listing: Listing,
    pub json: Vec<u8>,
    /// The names that `read_verilog` took for new wires, because nothing declares them.
    pub implicit: BTreeSet<String>,
    pub notes: Vec<String>,
}

impl Reader {
    fn name(self) -> &'static str {
        match self {
            Reader::Slang => "slang",
            Reader::ReadVerilog => "read_verilog",
        }
    }
}

pub fn elaborate(options: &Options) -> Result<(Lowered, Elaboration), Error> {
    let mut refusals = Vec::new();
    for reader in [Reader::Slang, Reader::ReadVerilog] {
        if options.reader.is_some_and(|chosen| chosen != reader) {
            continue;
        }
        let outcome = lower(options, reader).and_then(|lowered| {
            let elaboration = read(&lowered, options)?;
            Ok((lowered, elaboration))
        });
        match outcome {
            Err(Error::Yosys(messages)) => {
                let lines = messages.lines();
                refusals.extend(lines.map(|line| format!("  {}: {line}", reader.name())));
            }
            outcome => return outcome,
        }
    }
    Err(Error::Yosys(refusals.join("\n")))
}

/// Only a netlist tells which arrays become registers, so a design that has some is read twice.
fn read(lowered: &Lowered, options: &Options) -> Result<Elaboration, Error> {
    if let Some((needed, construct)) = lowered.needs.iter().find(|it| it.0 != lowered.reader) {
        let needed = needed.name();
        return Err(Error::Yosys(format!(
            "{construct} needs the {needed} front end"
        )));
    }
    let mut guarded = BTreeSet::new();
    loop {
        let listing = lowered.listing(&guarded)?;
        let elaboration = run(listing, lowered, options)?;
        let converted = converted(&String::from_utf8_lossy(&elaboration.json));
        if converted.is_subset(&guarded) {
            return Ok(elaboration);
        }
        guarded.extend(converted);
    }
}

/// The arrays that became registers and have a variable index, without their scopes. Each such
/// access leaves a wire like `$mem2reg_rd$\lane[0].queue$FILE:7$3_ADDR`.
fn converted(netlist: &str) -> BTreeSet<String> {
    let end = format!("${}:", Listing::FILE);
    let names = netlist.split("$mem2reg_").skip(1).filter_map(|rest| {
        let (path, _) = rest.split('"').next()?.rsplit_once(&end)?;
        Some(path.rsplit(['.', '\\']).next()?.to_owned())
    });
    names.collect()
}

fn run(listing: Listing, lowered: &Lowered, options: &Options) -> Result<Elaboration, Error> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join(Listing::FILE), &listing.text)?;
    let script = script(lowered.reader, &lowered.top);
    let (succeeded, log) = execute(&script, folder.path(), options)?;
    if !succeeded {
        return Err(Error::Yosys(listing.translate(&complaints(&log))));
    }
    refuse_narrow_connections(&log, lowered)?;
    let implicit = log.lines().filter_map(|line| {
        let (_, rest) = line.split_once("Identifier `")?;
        let (name, _) = rest.split_once("' is implicitly declared")?;
        Some(name.trim_start_matches('\\').to_owned())
    });
    Ok(Elaboration {
        json: fs::read(folder.path().join("netlist.json"))?,
        implicit: implicit.collect(),
        listing,
        notes: vec![format!("read by Yosys with {}", lowered.reader.name())],
    })
}

/// `read_verilog` computes a connection at its own width, and only then extends it to the port's.
fn refuse_narrow_connections(log: &str, lowered: &Lowered) -> Result<(), Error> {
    let extended = log.lines().filter_map(|line| {
        let (path, widths) = line
            .split_once("Resizing cell port ")?
            .1
            .rsplit_once(" from ")?;
        let (from, to) = widths.strip_suffix(" bits.")?.split_once(" bits to ")?;
        let (instance, port) = path.rsplit_once('.')?;
        let instance = instance.rsplit('.').next()?.split('[').next()?;
        (from.parse::<u32>().ok()? < to.parse().ok()?).then_some((instance, port))
    });
    for (instance, port) in extended {
        let is = |token: &Token, name| token.text.trim_start_matches('\\') == name;
        let mut own = (lowered.connections.iter()).filter(|it| is(&it.instance, instance));
        if let Some(found) = own.find(|it| it.port.as_ref().is_none_or(|it| is(it, port))) {
            let cause = format!(
                "the port `{port}` of `{instance}` is wider than the expression connected to it, \
                 which needs the slang front end; assign that to a wire of the port's width"
            );
            return Err(Error::Yosys(found.instance.place.error(cause).to_string()));
        }
    }
    Ok(())
}

/// Buffers keep the two sides of each assignment apart, so that conflicting drivers stay visible.
/// For `read_verilog` each `always` is converted first, and so the cells of the rest can be marked.
fn script(reader: Reader, top: &str) -> String {
    let (file, always, initial) = (Listing::FILE, Listing::ALWAYS, Listing::INITIAL);
    let hierarchy = format!("hierarchy -check -top {top}");
    match reader {
        Reader::Slang => {
            format!("{SLANG} --top {top} {file}; {hierarchy}; {PROCEDURES}; insbuf; {FLATTEN}")
        }
        Reader::ReadVerilog => format!(
            "{READ_VERILOG} {file}; {hierarchy}; \
             {PROCEDURES} a:{always}; insbuf; setattr -set {always} 1 c:*; \
             {PROCEDURES}; insbuf; setattr -set {initial} 1 c:* a:{always} %d; {FLATTEN}"
        ),
    }
}

/// Whether the script succeeded, and all that Yosys said.
fn execute(script: &str, folder: &Path, options: &Options) -> Result<(bool, String), Error> {
    let program = match &options.yosys {
        Some(path) if path.components().count() > 1 => std::path::absolute(path)?,
        Some(name) => name.clone(),
        None => PathBuf::from("yosys"),
    };
    let log = fs::File::create(folder.join("log"))?;
    let (guard, mut command) = (Guard::new(Some(folder))?, Command::new(&program));
    command
        .args(["-Q", "-T", "-p", script])
        .current_dir(folder)
        .stdin(Stdio::null())
        .stderr(log.try_clone()?)
        .stdout(log);
    let mut child =
        (guard.spawn(&mut command)).map_err(|cause| Error::MissingYosys { program, cause })?;
    let status = match options.deadline {
        Some(deadline) => child.wait_timeout(deadline.saturating_duration_since(Instant::now()))?,
        None => Some(child.wait()?),
    };
    let Some(status) = status else {
        child.kill()?;
        child.wait()?;
        return Err(Error::Timeout);
    };
    let mut log = String::from_utf8_lossy_owned(fs::read(folder.join("log"))?);
    if status.code().is_none() {
        log += &format!("\nERROR: Yosys ended with {status}");
    }
    Ok((status.success(), log))
}

/// The lines of a failed run's log that say what is wrong.
fn complaints(log: &str) -> String {
    if log.contains("No such command: read_slang") {
        return "this Yosys is too old to have it; newer ones accept more SystemVerilog".to_owned();
    }
    let marked = |mark| log.lines().filter(move |line| line.contains(mark));
    let mut lines: Vec<&str> = marked("error: ").collect();
    if lines.is_empty() {
        lines.extend(marked("ERROR: "));
    }
    if lines.is_empty() {
        lines.push(log.lines().last().unwrap_or("it failed without a message"));
    }
    lines.join("\n")
}
