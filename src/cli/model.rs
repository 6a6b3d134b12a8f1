//! Reading a model file for any command, and `verify convert`.

use std::path::{Path, PathBuf};

use miette::{bail, miette};
use vmt::{Format, System};

use super::trace::printable;
use super::{exit, print_json, verilog};
use crate::circuit::lower;
use crate::output::write_atomically;

#[derive(clap::Args)]
pub struct ConvertArguments {
    /// The model or Verilog design to read
    input: PathBuf,
    /// The file to write: .vmt, .btor2, .aag, .aig, or .smt2 for Horn clauses
    output: PathBuf,
    #[command(flatten)]
    verilog: verilog::Arguments,
}

pub fn read(path: &Path) -> miette::Result<System> {
    vmt::read_file(path).map_err(|error| unreadable(path, &error))
}

pub fn unreadable(path: &Path, error: &vmt::ReadError) -> miette::Report {
    miette!("{}: {error}", path.display())
}

/// Refuses an output that would replace one of the model's `sources`, under whatever name.
pub fn protect(sources: &[PathBuf], output: &Path) -> miette::Result<()> {
    let mut files = sources.iter().filter_map(|path| path.canonicalize().ok());
    if let Ok(target) = output.canonicalize()
        && files.any(|file| file == target)
    {
        bail!("cannot write {}: it is the model", output.display());
    }
    Ok(())
}

/// Writes a system in the format of the path's extension. For AIGER it is first lowered to bits.
pub fn write(path: &Path, system: &mut System) -> miette::Result<()> {
    let unwritable =
        |cause: &dyn std::fmt::Display| miette!("cannot write {}: {cause}", path.display());
    if (path.extension()).is_some_and(|extension| extension.eq_ignore_ascii_case("smt2")) {
        let written = write_atomically(path, |out| vmt::write_horn(system, out));
        return written.map_err(|error| unwritable(&error));
    }
    let format = Format::of_path(path).ok_or_else(|| unwritable(&vmt::Cause::UnknownFormat))?;
    if matches!(format, Format::AigerAscii | Format::AigerBinary) {
        *system = lower(system).map_err(|error| unwritable(&error))?;
    }
    write_atomically(path, |mut out| {
        vmt::write(system, format, &mut out).map_err(std::io::Error::other)
    })
    .map_err(|error| unwritable(&error))
}

pub fn convert(arguments: &ConvertArguments, json: bool) -> miette::Result<u8> {
    let (mut system, notes) = match arguments.verilog.read(&arguments.input, None)? {
        Some(design) => design.into_assertions(),
        None => (read(&arguments.input)?, Vec::new()),
    };
    write(&arguments.output, &mut system)?;
    for note in &notes {
        say!("note: {}", printable(note));
    }
    if json {
        print_json(&serde_json::json!({
            "inputs": system.inputs.len(),
            "states": system.states.len(),
            "properties": system.properties.len(),
        }))?;
    }
    Ok(exit::HOLDS)
}
