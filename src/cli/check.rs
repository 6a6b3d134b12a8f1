//! `verify MODEL`: its arguments, and gathering the verdicts as they come in.

use std::mem::ManuallyDrop;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use miette::{bail, miette};
use vmt::{Format, System};

use super::outputs::Outputs;
use super::summary::Summary;
use super::supervise::{Ending, Limits, Listener, supervise};
use super::values::parse_jobs;
use super::{explicit, pages, print, print_json, verilog};
use crate::control::Control;
use crate::portfolio::{Engine, Event, Options, Outcome, Request, Verdict};
use crate::symbolic::Board;
use crate::verilog::{Origin, Role, View};

#[derive(Default, clap::Args)]
pub struct Arguments {
    /// A Verilog (.v, .sv), VMT (.vmt, .smt2), BTOR2 (.btor2, .btor), AIGER (.aag, .aig) or DVE (.dve) file
    #[arg(required = true)]
    model: Option<PathBuf>,
    #[arg(long, value_enum, default_value = "auto")]
    engine: EngineName,
    /// Check only this property; may be repeated
    #[arg(long, value_name = "NAME")]
    property: Vec<String>,
    #[command(flatten)]
    limits: Limits,
    /// Threads to run at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = parse_jobs)]
    jobs: Option<NonZeroUsize>,
    /// Give up after this step
    #[arg(long, value_name = "K")]
    depth: Option<usize>,
    /// Seed for the random choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Do not re-check proofs
    #[arg(long)]
    no_check: bool,
    /// Do not look for constant and equal signals, nor solve a transition relation
    #[arg(long)]
    no_simplify: bool,
    /// IC3PA makes a word visible once it has more predicates than this [default: 16]
    #[arg(long, value_name = "N")]
    visibility_threshold: Option<usize>,
    /// How IC3VA and IC3PA choose the variables to refine
    #[arg(long, value_enum, default_value = "cores")]
    refinement: Refinement,
    #[arg(skip)]
    stops_at_violation: bool,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    explicit: explicit::Arguments,
    #[command(flatten)]
    verilog: verilog::Arguments,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum EngineName {
    /// All engines, scheduled over the cores
    #[default]
    Auto,
    /// Bounded model checking: finds shortest traces, proves nothing
    Bmc,
    /// k-induction
    Kind,
    /// IC3 on all bits, or with exact preimages where the model is not made of bits
    Ic3,
    /// IC3 with state variables hidden until they are needed
    Ic3va,
    /// IC3 over word-level predicates; it makes a word visible once that has too many
    Ic3pa,
    /// For liveness and LTL: lasso BMC, liveness-to-safety, k-liveness and rlive
    Live,
    /// Explicit search of every state, for safety and LTL; the default for DVE
    Owcty,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Refinement {
    /// Those of a minimised unsatisfiable core
    #[default]
    Cores,
    /// All that the spurious trace's interpolants mention, as in the IC3VA paper
    Interpolants,
}

impl Arguments {
    /// To find out whether any property is violated, at all or by the step `bound`.
    pub fn until_violation(
        model: PathBuf,
        limits: Limits,
        jobs: Option<NonZeroUsize>,
        bound: Option<usize>,
    ) -> Self {
        Self {
            model: Some(model),
            engine: bound.map_or(EngineName::Auto, |_| EngineName::Bmc),
            depth: bound,
            limits,
            jobs,
            stops_at_violation: true,
            ..Self::default()
        }
    }

    fn model(&self) -> &Path {
        self.model.as_deref().expect("clap requires a model")
    }

    fn options(&self) -> Options {
        Options {
            engine: match self.engine {
                EngineName::Auto | EngineName::Owcty => Engine::Auto,
                EngineName::Bmc => Engine::Bmc,
                EngineName::Kind => Engine::Kind,
                EngineName::Ic3 => Engine::Ic3,
                EngineName::Ic3va => Engine::Ic3va,
                EngineName::Ic3pa => Engine::Ic3pa,
                EngineName::Live => Engine::Live,
            },
            jobs: self.jobs.unwrap_or_else(|| Options::default().jobs),
            depth: self.depth,
            seed: self.seed,
            check: !self.no_check,
            simplify: !self.no_simplify,
            // A certificate on bits needs no Z3, and can be checked with `--proof`.
            solves_relations: self.outputs.certificate.is_none() && !self.stops_at_violation,
            visibility_threshold: (self.visibility_threshold)
                .unwrap_or(Options::default().visibility_threshold),
            refines_by_interpolants: matches!(self.refinement, Refinement::Interpolants),
        }
    }
}

/// A model that has been read, and the properties to check in it.
pub struct Task {
    pub system: System,
    /// For Verilog, one for each property of the system.
    pub origins: Vec<Origin>,
    pub notes: Vec<String>,
    pub view: Option<View>,
    /// Of the file, unless it is Verilog.
    pub format: Option<Format>,
    pub properties: Vec<usize>,
    pub board: Board,
    /// Present if the search is explicit.
    pub progress: Option<explicit::Meter>,
    pub source: Option<explicit::Source>,
}

impl Task {
    /// Of the property at this position among those to check.
    pub fn role(&self, position: usize) -> Role {
        Role::of(&self.origins, self.properties[position])
    }
}

/// A run that has ended.
pub struct Solved {
    /// The process ends soon after, and freeing a large model would only delay that.
    pub heard: ManuallyDrop<Heard>,
    pub ending: Ending,
    pub options: Options,
    pub limits: Limits,
}

pub enum Message {
    Read(Arc<Task>),
    Event(Event),
    Notice(String),
    /// Why the work has left properties undecided.
    Halted(String),
    Refused(miette::Report),
}

/// All that has been heard of a run.
pub struct Heard {
    pub start: Instant,
    pub task: Option<Arc<Task>>,
    /// By property of the task, with the time at which it came.
    pub outcomes: Vec<Option<(Outcome, Duration)>>,
    pub crashes: Vec<String>,
    pub notices: Vec<String>,
    pub halt: Option<String>,
    undecided: usize,
    stops_at_violation: bool,
    refusal: Option<miette::Report>,
}

impl Listener<Message> for Heard {
    fn hear(&mut self, message: Message) -> ControlFlow<()> {
        match message {
            Message::Read(task) => {
                self.undecided = task.properties.len();
                self.outcomes = vec![None; self.undecided];
                self.task = Some(task);
            }
            Message::Event(Event::Decided(property, outcome)) => {
                let is_assertion = |task: &Task| task.role(property) == Role::Assertion;
                let is_violation =
                    matches!(outcome.verdict, Verdict::Unsafe(_) | Verdict::Lasso(..))
                        && self.task.as_deref().is_some_and(is_assertion);
                self.outcomes[property] = Some((outcome, self.start.elapsed()));
                self.undecided -= 1;
                if is_violation && self.stops_at_violation {
                    return ControlFlow::Break(());
                }
            }
            Message::Event(Event::Crashed(message)) => self.crashes.push(message),
            Message::Notice(notice) => self.notices.push(notice),
            Message::Halted(reason) => self.halt = Some(reason),
            Message::Refused(error) => self.refusal = Some(error),
        }
        if self.undecided == 0 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    fn progress(&self) -> String {
        let Some(Task {
            board,
            properties,
            progress,
            ..
        }) = self.task.as_deref()
        else {
            return "reading".to_owned();
        };
        if let Some(progress) = progress {
            return progress.to_string();
        }
        let total = properties.len();
        let open = (0..total).filter(|&property| board.is_open(property));
        let state = match open.map(|property| board.bound(property)).min() {
            Some(bound) => format!("at step {bound}"),
            None => "checking evidence".to_owned(),
        };
        let (decided, calls) = (total - self.undecided, board.solver_calls.load(Relaxed));
        format!("{decided} of {total} decided, {state}, {calls} solver calls")
    }
}

pub fn run(arguments: Arguments, json: bool) -> miette::Result<u8> {
    let (outputs, model) = (arguments.outputs.clone(), arguments.model().to_owned());
    let writable = outputs.check_paths(&arguments.verilog.files(&model));
    let mut solved = explicit::solve(arguments, json, writable, |it| {
        (&mut it.limits, &mut it.jobs, &it.explicit)
    })?;
    outputs.shorten(&mut solved);
    let mut summary = Summary::new(&solved, outputs.deliver(&solved));
    if let Some(path) = &outputs.junit {
        summary.deliver_junit(path, &model.to_string_lossy());
    }
    if json {
        print_json(&explicit::explained(&summary, &solved))?;
    } else {
        print(|out| summary.write(out))?;
    }
    Ok(summary.exit_code())
}

pub fn solve(arguments: Arguments) -> miette::Result<Solved> {
    let mut heard = Heard {
        start: Instant::now(),
        task: None,
        outcomes: Vec::new(),
        crashes: Vec::new(),
        notices: Vec::new(),
        halt: None,
        undecided: 0,
        stops_at_violation: arguments.stops_at_violation,
        refusal: None,
    };
    let (options, limits) = (arguments.options(), arguments.limits);
    let ending = supervise(limits, &mut heard, move |sender| {
        if let Err(error) = work(&arguments, &arguments.options(), &sender) {
            drop(sender.send(Message::Refused(error)));
        }
    });
    if let Some(error) = heard.refusal {
        return Err(error);
    }
    Ok(Solved {
        heard: ManuallyDrop::new(heard),
        ending,
        options,
        limits,
    })
}

fn work(arguments: &Arguments, options: &Options, sender: &Sender<Message>) -> miette::Result<()> {
    let path = arguments.model();
    let design = (arguments.verilog).read_for(
        path,
        arguments.limits.timeout,
        arguments.explicit.has_formula(),
    )?;
    let view = design.as_ref().map(|design| design.view.clone());
    let ((mut system, source), origins, notes) = match design {
        Some(mut design) => {
            arguments.explicit.extend(&mut design)?;
            ((design.system, None), design.origins, design.notes)
        }
        None => (arguments.explicit.read(path)?, Vec::new(), Vec::new()),
    };
    let located = |error: &dyn std::fmt::Display| miette!("{}: {error}", path.display());
    let names = arguments
        .explicit
        .selection(&arguments.property, source.as_ref());
    let mut properties = choose(&system, &origins, &names).map_err(|error| located(&error))?;
    let is_explicit = match arguments.engine {
        EngineName::Auto => source.is_some() || arguments.explicit.needs_search(),
        EngineName::Owcty => true,
        _ if arguments.explicit.needs_search() => {
            bail!(
                "--exhaustive, the cluster options and a job of several ranks need --engine owcty"
            );
        }
        _ => false,
    };
    // A witness numbers its property among all of the model's.
    let keeps_properties = !origins.is_empty() || arguments.outputs.witness.is_some();
    if is_explicit && source.is_none() && !keeps_properties {
        // What only the other properties read is then left out of the states.
        system.properties = properties
            .iter()
            .map(|&it| system.properties[it].clone())
            .collect();
        properties = (0..properties.len()).collect();
    }
    let board = Board::new(properties.len());
    let task = Arc::new(Task {
        system,
        origins,
        notes,
        view,
        format: Format::of_path(path),
        properties,
        board,
        progress: is_explicit.then(explicit::Meter::default),
        source,
    });
    drop(sender.send(Message::Read(task.clone())));
    for warning in task.source.iter().flat_map(explicit::Source::warnings) {
        drop(sender.send(Message::Notice(warning.clone())));
    }
    if let Some(meter) = &task.progress {
        pages::allow_huge();
        let result = arguments.explicit.search(&task, meter, options, sender);
        return result.map_err(|error| located(&error));
    }
    let request = Request {
        system: &task.system,
        properties: &task.properties,
        options,
        board: &task.board,
        control: &Control::default(),
        observer: &|event| drop(sender.send(Message::Event(event))),
    };
    request.run().map_err(|error| located(&error))?;
    if options.depth.is_none() {
        let reason = "the method is incomplete for this model, or Z3 answered unknown";
        drop(sender.send(Message::Halted(reason.to_owned())));
    }
    Ok(())
}

/// The positions of the properties with these `names`, or of all if there are none. An
/// assertion brings its trigger along.
pub fn choose(system: &System, origins: &[Origin], names: &[String]) -> miette::Result<Vec<usize>> {
    let known: Vec<&str> = system
        .properties
        .iter()
        .map(|property| &*property.name)
        .collect();
    let is_trigger = |origin: &&Origin| origin.role.owner().is_some();
    let (count, triggers) = (known.len(), origins.iter().filter(is_trigger).count());
    let known = &known[..count - triggers];
    if known.is_empty() {
        bail!("the model has no property");
    }
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        let more = if known.len() > 20 { ", ..." } else { "" };
        bail!(
            "no property is named `{name}`; there are {}{more}",
            known[..known.len().min(20)].join(", ")
        );
    }
    let is_chosen = |&position: &usize| {
        let owner = Role::of(origins, position).owner().unwrap_or(position);
        names.is_empty() || names.iter().any(|name| name == known[owner])
    };
    Ok((0..count).filter(is_chosen).collect())
}
