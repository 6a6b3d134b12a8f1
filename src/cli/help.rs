//! The examples in `--help`, and `verify completions` and `verify manual`.

use clap::CommandFactory;
use miette::{IntoDiagnostic, miette};

use super::{exit, print, print_json};

const EXAMPLES: &str = "\
Examples:
  verify fifo.sv --top fifo --reset rst_n  the assertions of a Verilog design
  verify design.btor2                      every property, with the fastest engines
  verify model.vmt --engine ic3va          IC3 with hidden variables
  verify model.aig --engine bmc --depth 40
  verify protocol.dve --ltl 'G F P.done' --fair
  verify fifo.sv --reset rst_n --vcd bug.vcd
  verify campaign --close --out results    a test or a proof for every row of a protocol

Exit codes: 0 holds, 1 violated, 2 bad input, 3 undecided, 4 our own fault";

/// Each is shown by the command that it begins with.
const COMMAND_EXAMPLES: &str = "\
convert design.btor2 design.vmt
convert fifo.sv fifo.aig --reset rst_n
ltl 'G (request -> F grant)'
protocol mesi3 --fault early-ack-lost
protocol own.protocol --cores 1 --export own.btor2
campaign --cores 32 --tests 500 --out results
campaign --close --out results
campaign --simulator ./testbench
compare --out directors
merge monday tuesday --out week
train --out policy.safetensors
export --cores 4 --out test.c
metamorphic --command ./learner
cover fifo.sv --reset rst_n --out waves
cover design.btor2 --points toggle
replay results/tests/directed-40.json
consistency trace.axe --model tso
certify model.aig proof.aig
certify design.btor2 proof.smt2 --proof
hwmcc model.aig witness.txt certificate.aig
sby --witness model.aig
bench suite.tsv --engine auto,ic3va --timeout 10 --out run
bench suite.tsv --no-check --peer rIC3=rIC3
completions bash
manual campaign";

#[derive(clap::Args)]
pub struct CompletionArguments {
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
pub struct ManualArguments {
    /// The page of this command [default: the page of `verify`]
    command: Option<String>,
}

/// The whole command line, with its examples.
pub fn command() -> clap::Command {
    let command = super::Arguments::command().after_help(EXAMPLES);
    command.mut_subcommands(|command| {
        let is_own = |line: &&str| line.split(' ').next() == Some(command.get_name());
        let lines = COMMAND_EXAMPLES.lines().filter(is_own);
        let lines: String = lines.flat_map(|line| ["\n  verify ", line]).collect();
        command.after_help(format!("Examples:{lines}"))
    })
}

pub fn completions(arguments: &CompletionArguments, json: bool) -> miette::Result<u8> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command(), "verify", &mut script);
    show(&script, json)
}

pub fn manual(arguments: &ManualArguments, json: bool) -> miette::Result<u8> {
    let mut whole = command().disable_help_subcommand(true);
    whole.build();
    let part = match &arguments.command {
        Some(name) => {
            (whole.find_subcommand(name)).ok_or_else(|| miette!("there is no command `{name}`"))?
        }
        None => &whole,
    };
    let mut page = Vec::new();
    let source = concat!("Latchkey ", env!("CARGO_PKG_VERSION"));
    let manual = clap_mangen::Man::new(part.clone()).source(source);
    manual.render(&mut page).into_diagnostic()?;
    show(&page, json)
}

fn show(text: &[u8], json: bool) -> miette::Result<u8> {
    match json {
        true => print_json(&serde_json::json!({ "text": String::from_utf8_lossy(text) }))?,
        false => print(|out| out.write_all(text))?,
    }
    Ok(exit::HOLDS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_examples_that_parse() {
        let general = EXAMPLES
            .lines()
            .filter_map(|it| it.strip_prefix("  verify "));
        let general = general.filter_map(|line| line.split("  ").next());
        for line in general.chain(COMMAND_EXAMPLES.lines()) {
            let words = shlex::split(&format!("verify {line}")).unwrap();
            let parsed = command().try_get_matches_from(words);
            parsed.unwrap_or_else(|error| panic!("{line}: {error}"));
        }
        for command in command().get_subcommands() {
            let examples = command.get_after_help().unwrap().to_string();
            assert!(examples.contains("verify"), "{}", command.get_name());
        }
    }
}
