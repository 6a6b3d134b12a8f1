//! Prints what `verify campaign --close` has made of the pairs that random tests missed.

use std::io::{self, Write};

use super::exit;
use crate::campaign::closure::Account;
use crate::closure::Counts;

pub fn write(out: &mut dyn Write, account: &Account) -> io::Result<()> {
    let details = &account.closure;
    let holes = details
        .points
        .iter()
        .filter(|point| point.outcome != "covered");
    let width = holes.clone().map(|point| point.name.len()).max();
    for outcome in [
        "directed",
        "unreachable",
        "unreachable_in_small",
        "undecided",
    ] {
        for point in holes.clone().filter(|point| point.outcome == outcome) {
            let proof = point.proof.map(|proof| details.proofs[proof].to_string());
            let detail = proof
                .as_ref()
                .or(point.command.as_ref())
                .or(point.reason.as_ref());
            let detail = detail.map_or("--out saves its test", String::as_str);
            let (name, width) = (&point.name, width.unwrap_or_default());
            writeln!(
                out,
                "{name:width$}  {}: {detail}",
                outcome.replace('_', " ")
            )?;
        }
    }
    for name in &details.contradictions {
        writeln!(
            out,
            "INTERNAL ERROR: a test met {name}, which was proved unreachable"
        )?;
    }
    let counts = Counts {
        covered: details.points.len() - holes.count(),
        directed: account.directed,
        unreachable: account.unreachable,
        unreachable_in_small: account.unreachable_in_small,
        undecided: account.undecided,
    };
    writeln!(out, "{counts}")
}

/// Given the code that the campaign would have had without closure.
pub fn exit_code(account: &Account, otherwise: u8) -> u8 {
    match otherwise {
        _ if !account.closure.contradictions.is_empty() => exit::OUR_FAULT,
        exit::HOLDS if account.undecided > 0 => exit::UNDECIDED,
        code => code,
    }
}
