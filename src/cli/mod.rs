//! Arguments, progress and printing. No logic lives here.
//!
//! Invariant: results go to standard output and everything else to standard error. With `--json`,
//! standard output is exactly one object, even after an error.

#![deny(clippy::print_stderr, clippy::print_stdout)]

/// Like `eprintln!`, but a closed or full standard error is no fault.
macro_rules! say {
    ($($part:tt)*) => {{
        _ = std::io::Write::write_fmt(&mut std::io::stderr(), format_args!("{}\n", format_args!($($part)*)));
    }};
}

mod bench;
mod campaign;
mod certify;
mod check;
mod closure;
mod consistency;
mod cover;
mod explicit;
mod help;
mod interfaces;
mod ltl;
mod model;
mod outputs;
mod pages;
mod protocol;
mod replay;
mod summary;
mod supervise;
mod testing;
mod trace;
mod values;
mod verilog;

use std::io::{self, Write};

use clap::{FromArgMatches, Parser};

/// The exit codes that all commands share.
mod exit {
    pub const HOLDS: u8 = 0;
    pub const VIOLATED: u8 = 1;
    pub const BAD_INPUT: u8 = 2;
    pub const UNDECIDED: u8 = 3;
    pub const OUR_FAULT: u8 = 4;
}

/// Proves or refutes the properties of a hardware model
#[derive(Parser)]
#[command(name = "verify", version)]
#[command(subcommand_negates_reqs = true, arg_required_else_help = true)]
#[group(skip)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    check: check::Arguments,
    /// Print one JSON object
    #[arg(long, global = true, help_heading = None)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Rewrite a model in the format of another file's extension
    Convert(model::ConvertArguments),
    /// Print the Büchi automaton of an LTL formula, as HOA
    Ltl(ltl::Arguments),
    /// Check a small configuration of a coherence protocol exhaustively, or export it
    Protocol(protocol::Arguments),
    /// Run random tests on a coherence protocol or your simulator, and measure their coverage
    Campaign(Box<campaign::Arguments>),
    #[command(flatten)]
    Testing(testing::Command),
    /// Hit each cover statement or toggle of a design, or prove that it cannot be hit
    Cover(Box<cover::Arguments>),
    /// Run a saved test again
    Replay(replay::Arguments),
    /// Check traces of loads and stores against a memory model
    Consistency(consistency::Arguments),
    /// Check a stored witness or certificate, ours or another checker's
    Certify(Box<certify::Arguments>),
    /// The Hardware Model Checking Competition's interface: prints sat or unsat
    Hwmcc(interfaces::CompetitionArguments),
    /// Serve SymbiYosys as its AIGER engine: sby --rIC3 'verify sby'
    Sby(interfaces::SymbiYosysArguments),
    /// Race engines and peers over a suite of models
    Bench(Box<bench::Arguments>),
    /// Print a shell's completion script
    Completions(help::CompletionArguments),
    /// Print a man page
    Manual(help::ManualArguments),
}

/// Runs the command named on the command line, and returns its exit code.
pub fn main() -> u8 {
    pages::postpone_huge();
    let matches = help::command().try_get_matches();
    let Arguments {
        command,
        check,
        json,
    } = match matches.and_then(|matches| Arguments::from_arg_matches(&matches)) {
        Ok(arguments) => arguments,
        Err(error) => return refuse_usage(&error),
    };
    // The other commands do not all watch their memory, and peers would inherit the setting.
    if !matches!(
        command,
        None | Some(Command::Campaign(_) | Command::Hwmcc(_) | Command::Sby(_))
    ) {
        pages::allow_huge();
    }
    let result = std::panic::catch_unwind(|| match command {
        None => check::run(check, json),
        Some(_) if !is_command_first() => Err(miette::miette!(
            "a command must come first, before its files and options"
        )),
        Some(Command::Ltl(arguments)) => ltl::run(arguments, json),
        Some(Command::Protocol(arguments)) => protocol::run(arguments, json),
        Some(Command::Campaign(arguments)) => campaign::run(*arguments, json),
        Some(Command::Testing(command)) => testing::run(command, json),
        Some(Command::Cover(arguments)) => cover::run(*arguments, json),
        Some(Command::Replay(arguments)) => replay::run(arguments, json),
        Some(Command::Consistency(arguments)) => consistency::run(arguments, json),
        Some(Command::Convert(arguments)) => model::convert(&arguments, json),
        Some(Command::Certify(arguments)) => certify::run(*arguments, json),
        Some(Command::Hwmcc(arguments)) => interfaces::competition(arguments, json),
        Some(Command::Sby(arguments)) => interfaces::symbiyosys(arguments, json),
        Some(Command::Bench(arguments)) => bench::run(&arguments, json),
        Some(Command::Completions(arguments)) => help::completions(&arguments, json),
        Some(Command::Manual(arguments)) => help::manual(&arguments, json),
    });
    let code = match result {
        Ok(Ok(code)) => code,
        Ok(Err(error)) => {
            let causes: Vec<String> = error.chain().map(ToString::to_string).collect();
            let message = causes.join(": ");
            say!("error: {message}");
            if json {
                drop(print_json(&serde_json::json!({ "error": message })));
            }
            exit::BAD_INPUT
        }
        Err(_) => exit::OUR_FAULT,
    };
    explicit::await_end();
    code
}

/// Clap also answers `--help` and `--version` with an error.
fn refuse_usage(error: &clap::Error) -> u8 {
    drop(error.print());
    if !error.use_stderr() {
        return exit::HOLDS;
    }
    let mut options = std::env::args_os().take_while(|word| word != "--");
    if options.any(|word| word == "--json") {
        let text = error.to_string();
        let cause = text.split("\n\n").next().unwrap_or_default();
        let message = cause.trim_start_matches("error: ").trim_end();
        drop(print_json(&serde_json::json!({ "error": message })));
    }
    exit::BAD_INPUT
}

/// What stands before a command is parsed for `verify MODEL`, and would have no effect.
fn is_command_first() -> bool {
    let first = std::env::args_os().skip(1).find(|word| word != "--json");
    <Command as clap::Subcommand>::has_subcommand(&first.unwrap_or_default().to_string_lossy())
}

/// Prints a result. A reader that has closed its end of a pipe is no error.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> miette::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(miette::miette!("cannot print the result: {error}"))
        }
        _ => Ok(()),
    }
}

fn print_json(object: &impl serde::Serialize) -> miette::Result<()> {
    print(|out| {
        serde_json::to_writer(&mut *out, object)?;
        writeln!(out)
    })
}
