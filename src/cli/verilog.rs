//! The arguments that say how to read a Verilog design.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use miette::bail;

use crate::verilog::{self, Design, Error, Options, Reader, Reset};

/// Yosys is stopped this long before the time limit, so that it does not outlive this process.
const MARGIN: Duration = Duration::from_millis(50);

#[derive(Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Verilog")]
#[group(id = "verilog")]
pub struct Arguments {
    /// More Verilog files
    #[arg(value_name = "FILE")]
    more: Vec<PathBuf>,
    /// The top module [default: the only one with assertions]
    #[arg(long, value_name = "MODULE")]
    top: Option<String>,
    /// Look for included files here; may be repeated
    #[arg(short = 'I', long, value_name = "FOLDER")]
    include: Vec<PathBuf>,
    /// Define a macro; may be repeated
    #[arg(short = 'D', long, value_name = "NAME[=TEXT]", value_parser = parse_define)]
    define: Vec<(String, String)>,
    /// Set a parameter of the top module; may be repeated
    #[arg(short = 'P', long, value_name = "NAME=VALUE", value_parser = parse_parameter)]
    parameter: Vec<(String, String)>,
    /// Begin with this input active [default level: 0 for names like rst_n, else 1]; may be repeated
    #[arg(long, value_name = "SIGNAL[=0|1]", value_parser = parse_reset)]
    reset: Vec<Reset>,
    /// Let inputs, asynchronous resets included, change only once a clock cycle
    #[arg(long)]
    synchronous: bool,
    /// Yosys's front end [default: slang, or read_verilog where slang cannot serve]
    #[arg(long, value_enum, value_name = "NAME")]
    front_end: Option<FrontEnd>,
    /// The Yosys to run [default: yosys]
    #[arg(long, value_name = "PROGRAM")]
    yosys: Option<PathBuf>,
    #[arg(skip)]
    pub may_lack_assertions: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum FrontEnd {
    Slang,
    #[value(name = "read_verilog")]
    ReadVerilog,
}

fn parse_define(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    Ok((name.to_owned(), value.to_owned()))
}

fn parse_parameter(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn parse_reset(text: &str) -> Result<Reset, String> {
    let (signal, level) = match text.split_once('=') {
        None => (text, None),
        Some((signal, level @ ("0" | "1"))) => (signal, Some(level == "1")),
        Some(_) => return Err("the active level must be 0 or 1".to_owned()),
    };
    let signal = signal.to_owned();
    Ok(Reset { signal, level })
}

impl Arguments {
    /// All the files of the model that begins with `path`.
    pub fn files(&self, path: &Path) -> Vec<PathBuf> {
        [&[path.to_owned()], &self.more[..]].concat()
    }

    /// Reads the design, if the file is Verilog.
    pub fn read(&self, path: &Path, timeout: Option<Duration>) -> miette::Result<Option<Design>> {
        self.read_for(path, timeout, false)
    }

    /// With `has_formula`, the design needs no assertion of its own.
    pub fn read_for(
        &self,
        path: &Path,
        timeout: Option<Duration>,
        has_formula: bool,
    ) -> miette::Result<Option<Design>> {
        if !verilog::is_verilog(path) {
            if *self != Arguments::default() {
                bail!(
                    "{}: further files and the Verilog options need a first file that ends in .v or .sv",
                    path.display()
                );
            }
            return Ok(None);
        }
        let options = Options {
            files: self.files(path),
            top: self.top.clone(),
            include_folders: self.include.clone(),
            defines: self.define.clone(),
            parameters: self.parameter.clone(),
            resets: self.reset.clone(),
            synchronous: self.synchronous,
            reader: self.front_end.map(|front_end| match front_end {
                FrontEnd::Slang => Reader::Slang,
                FrontEnd::ReadVerilog => Reader::ReadVerilog,
            }),
            yosys: self.yosys.clone(),
            may_lack_assertions: self.may_lack_assertions || has_formula,
            deadline: timeout
                .and_then(|time| Instant::now().checked_add(time.saturating_sub(MARGIN))),
        };
        match verilog::load(&options) {
            // The supervisor reports the time limit, and ends the process.
            Err(Error::Timeout) => loop {
                std::thread::park();
            },
            result => result.map(Some).map_err(|error| miette::miette!("{error}")),
        }
    }
}
