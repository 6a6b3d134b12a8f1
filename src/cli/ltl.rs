//! `verify ltl`, and reading a formula for any command.

use std::ops::ControlFlow;

use miette::miette;
use serde::Serialize;
use vmt::Term;

use super::supervise::{Ending, Limits, Listener, supervise};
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

type Answer = miette::Result<Translation>;

impl Listener<Answer> for Option<Answer> {
    fn hear(&mut self, answer: Answer) -> ControlFlow<()> {
        *self = Some(answer);
        ControlFlow::Break(())
    }

    fn progress(&self) -> String {
        "translating".to_owned()
    }
}

pub fn read(text: &str, vocabulary: &mut dyn Vocabulary) -> miette::Result<Term> {
    parse(text, vocabulary).map_err(|error| miette!("in the formula, {error}"))
}

pub fn run(Arguments { formula, limits }: Arguments, json: bool) -> miette::Result<u8> {
    let mut answer = None;
    let ending = supervise(limits, &mut answer, move |sender| {
        drop(sender.send(work(&formula)));
    });
    match answer.transpose()? {
        Some(translation) if json => print_json(&translation)?,
        Some(translation) => print(|out| out.write_all(translation.hoa.as_bytes()))?,
        None => {
            eprintln!("{ending} while translating the formula");
            if json {
                print_json(&serde_json::json!({ "reason": ending.to_string() }))?;
            }
            let has_crashed = ending == Ending::Crashed;
            return Ok(if has_crashed {
                exit::OUR_FAULT
            } else {
                exit::UNDECIDED
            });
        }
    }
    Ok(exit::HOLDS)
}

fn work(text: &str) -> Answer {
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
