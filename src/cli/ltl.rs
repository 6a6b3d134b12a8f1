//! `verify ltl`, and reading a formula for any command.

use miette::miette;
use serde::Serialize;
use vmt::Term;

use super::supervise::{Limits, undecided, within};
use super::{exit, print, print_json};
use crate::ltl::{Propositions, Vocabulary, parse, translate};

#[derive(clap::Args)]
#[group(id = "ltl")]
pub struct Arguments {
    /// As in 'G (request -> F grant)' or '[] <> ready'
    formula: String,
    #[command(flatten)]
    limits: Limits,
}

#[derive(Serialize)]
struct Translation {
    states: usize,
    edges: usize,
    weak: bool,
    hoa: String,
}

pub fn read(text: &str, vocabulary: &mut dyn Vocabulary) -> miette::Result<Term> {
    parse(text, vocabulary).map_err(|error| miette!("in the formula, {error}"))
}

pub fn run(Arguments { formula, limits }: Arguments, json: bool) -> miette::Result<u8> {
    match within(limits, "translating", move || work(&formula)) {
        Ok(translation) if json => print_json(&translation?)?,
        Ok(translation) => {
            let hoa = translation?.hoa;
            print(|out| out.write_all(hoa.as_bytes()))?;
        }
        Err(ending) => return undecided(ending, "while translating the formula", json),
    }
    Ok(exit::HOLDS)
}

fn work(text: &str) -> miette::Result<Translation> {
    let mut propositions = Propositions::default();
    let formula = read(text, &mut propositions)?;
    let automaton = translate(&propositions.terms, formula).map_err(|error| miette!("{error}"))?;
    Ok(Translation {
        states: automaton.state_count(),
        edges: automaton.edge_count(),
        weak: automaton.is_weak(),
        hoa: automaton.to_hoa(text, &propositions.terms),
    })
}
