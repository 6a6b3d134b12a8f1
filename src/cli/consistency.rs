//! `verify consistency`: a verdict for each trace of a file, printed as soon as it is known.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use miette::miette;
use serde::Serialize;

use super::supervise::{Ending, Limits, Listener, supervise};
use super::{print, print_json};
use crate::coherence::consistency::{self, AxeReader, AxeTrace, Link, Model, Relation};

#[derive(clap::Args)]
pub struct Arguments {
    /// Traces in Axe's format, or - for standard input
    trace: PathBuf,
    #[arg(long, value_enum, ignore_case = true)]
    model: Model,
    /// Do not explain violations on standard error
    #[arg(long)]
    quiet: bool,
    #[command(flatten)]
    limits: Limits,
}

#[derive(Serialize)]
struct Verdict {
    verdict: &'static str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cycle: Vec<Step>,
    #[serde(skip)]
    explanation: Vec<String>,
}

/// A link between two line numbers.
#[derive(Serialize)]
struct Step {
    from: usize,
    to: usize,
    relation: Relation,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    because: Vec<Step>,
}

struct Heard {
    is_printing: bool,
    is_explaining: bool,
    verdicts: Vec<Verdict>,
    refusal: Option<miette::Report>,
}

fn steps(links: &[Link], trace: &AxeTrace) -> Vec<Step> {
    let step = |link: &Link| Step {
        from: trace.lines[link.from as usize].0,
        to: trace.lines[link.to as usize].0,
        relation: link.relation,
        because: steps(&link.because, trace),
    };
    links.iter().map(step).collect()
}

fn judge(trace: &AxeTrace, model: Model) -> Verdict {
    let Err(violation) = consistency::check(&trace.trace, model) else {
        return Verdict {
            verdict: "OK",
            cycle: Vec::new(),
            explanation: Vec::new(),
        };
    };
    Verdict {
        verdict: "NO",
        cycle: steps(&violation.cycle, trace),
        explanation: violation.describe(|position| {
            let (line, text) = &trace.lines[position as usize];
            format!("`{text}` (line {line})")
        }),
    }
}

fn work(path: &Path, model: Model, sender: &Sender<miette::Result<Verdict>>) -> miette::Result<()> {
    let name = path.display();
    let input: Box<dyn BufRead> = match path == "-" {
        true => Box::new(io::stdin().lock()),
        false => Box::new(BufReader::new(
            File::open(path).map_err(|error| miette!("cannot read {name}: {error}"))?,
        )),
    };
    let pass_on = |trace: Result<Option<AxeTrace>, _>| {
        if let Some(trace) = trace.map_err(|error| miette!("{name}:{error}"))? {
            drop(sender.send(Ok(judge(&trace, model))));
        }
        miette::Result::<()>::Ok(())
    };
    let mut reader = AxeReader::default();
    for (line, number) in input.split(b'\n').zip(1_usize..) {
        let line = line.map_err(|error| miette!("{name}:{number}: {error}"))?;
        pass_on(reader.line(String::from_utf8_lossy(&line).trim_end()))?;
    }
    pass_on(reader.finish())
}

impl Heard {
    fn record(&mut self, mut verdict: Verdict) -> miette::Result<()> {
        if self.is_printing {
            print(|out| writeln!(out, "{}", verdict.verdict))?;
        }
        let explanation = std::mem::take(&mut verdict.explanation).join("\n  ");
        self.verdicts.push(verdict);
        if self.is_explaining && !explanation.is_empty() {
            let number = self.verdicts.len();
            say!("trace {number} has a cycle:\n  {explanation}");
        }
        Ok(())
    }
}

impl Listener<miette::Result<Verdict>> for Heard {
    fn hear(&mut self, verdict: miette::Result<Verdict>) -> ControlFlow<()> {
        self.refusal = verdict.and_then(|verdict| self.record(verdict)).err();
        match self.refusal {
            Some(_) => ControlFlow::Break(()),
            None => ControlFlow::Continue(()),
        }
    }

    fn progress(&self) -> String {
        format!("at trace {}", self.verdicts.len() + 1)
    }
}

pub fn run(arguments: Arguments, json: bool) -> miette::Result<u8> {
    let model = arguments.model;
    let mut heard = Heard {
        is_printing: !json,
        is_explaining: !json && !arguments.quiet,
        verdicts: Vec::new(),
        refusal: None,
    };
    let path = arguments.trace.clone();
    let ending = supervise(arguments.limits, &mut heard, move |sender| {
        if let Err(error) = work(&path, model, &sender) {
            drop(sender.send(Err(error)));
        }
    });
    if let Some(error) = heard.refusal {
        return Err(error);
    }
    let verdicts = heard.verdicts;
    if ending == Ending::Done && verdicts.is_empty() {
        return Err(miette!("{}: there is no trace", arguments.trace.display()));
    }
    let violations = verdicts.iter().filter(|one| !one.cycle.is_empty()).count();
    let reason =
        (ending != Ending::Done).then(|| format!("{ending} at trace {}", verdicts.len() + 1));
    if json {
        print_json(&serde_json::json!({
            "model": arguments.model,
            "traces": verdicts,
            "violations": violations,
            "reason": reason,
        }))?;
    } else if let Some(reason) = reason {
        say!("undecided: {reason}");
    }
    Ok(ending.exit_code_after(violations))
}
