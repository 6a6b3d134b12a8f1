//! `verify train`.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::builder::PossibleValuesParser;
use miette::{IntoDiagnostic, miette};
use serde::Serialize;

use super::options::Jobs;
use crate::campaign::directors::training::{Checkpoint, Course, Trained};
use crate::campaign::store::Store;
use crate::campaign::{Error, directors};
use crate::cli::supervise::{Limits, Listener, supervise};
use crate::cli::values::up_to;
use crate::cli::{exit, print, print_json};
use crate::coherence::test::MAX_CORES;
use crate::output::write_atomically;
use crate::report::campaign::plots;
use crate::report::campaign::tables::{Table, count};

/// The longest bar of the learning curve.
const BAR_WIDTH: f64 = 40.0;

fn trainable() -> impl Iterator<Item = &'static str> {
    let names = directors::ALL.iter().map(|entry| entry.name);
    names.filter(|name| directors::is_trained(name))
}

#[derive(clap::Args)]
pub struct Arguments {
    /// Whose policy to train
    #[arg(long, value_name = "NAME", default_value = "dqn")]
    #[arg(value_parser = PossibleValuesParser::new(trainable()))]
    director: String,
    /// Write the policy here [default: NAME.safetensors]
    #[arg(long, value_name = "POLICY")]
    out: Option<PathBuf>,
    /// Draw the learning curve into this SVG file
    #[arg(long, value_name = "FILE")]
    curve: Option<PathBuf>,
    /// Train every director that has a policy, into DIR/NAME.safetensors
    #[arg(long, value_name = "DIR", conflicts_with_all = ["director", "out", "curve"])]
    all: Option<PathBuf>,
    /// A protocol to train on; may be repeated. The thesis's directors use the first
    #[arg(long, value_name = "NAME|FILE", default_values = ["mesi3", "moesi2"])]
    protocol: Vec<String>,
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = up_to(MAX_CORES))]
    cores: usize,
    /// How many tests the agent learns from [default: 240000, or 4000 for the thesis's directors]
    #[arg(long, value_name = "N", value_parser = up_to(1 << 40))]
    steps: Option<usize>,
    /// For dqn, how often each action is simulated on each protocol
    #[arg(long, value_name = "N", default_value_t = 300, value_parser = up_to(1 << 20))]
    samples: usize,
    /// Seed for the random choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    limits: Limits,
}

enum News {
    Progress(String),
    Finished(Box<Result<Trained, Error>>),
}

struct Heard<'a> {
    director: &'a str,
    progress: String,
    trained: Option<Result<Trained, Error>>,
}

impl Listener<News> for Heard<'_> {
    fn hear(&mut self, news: News) -> ControlFlow<()> {
        match news {
            News::Progress(words) => self.progress = words,
            News::Finished(trained) => self.trained = Some(*trained),
        }
        ControlFlow::Continue(())
    }

    fn progress(&self) -> String {
        format!("{}: {}", self.director, self.progress)
    }
}

/// A policy that has been written.
#[derive(Serialize)]
struct Written<'a> {
    director: &'a str,
    file: String,
    seconds: f64,
    #[serde(flatten)]
    trained: Trained,
}

impl Written<'_> {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let curve = &self.trained.curve;
        let best = (curve.iter().map(|point| point.reward)).fold(f64::MIN_POSITIVE, f64::max);
        let row = |point: &Checkpoint| {
            let bar = "#".repeat((BAR_WIDTH * point.reward / best) as usize);
            vec![
                point.steps.to_string(),
                format!("{:.4}", point.loss),
                format!("{bar} {:.4}", point.reward),
            ]
        };
        Table::new(&["steps", "loss", "mean reward"], curve.iter().map(row)).write(out)?;
        if self.trained.failures > 0 {
            let failures = self.trained.failures;
            writeln!(
                out,
                "{failures} tests FAILED; `verify campaign` will show why"
            )?;
        }
        let operations = count(self.trained.operations as f64);
        let Written { director, file, .. } = self;
        writeln!(
            out,
            "trained {director} on {operations} operations in {:.0} s: {file}",
            self.seconds
        )
    }
}

fn save(path: &Path, content: io::Result<Vec<u8>>) -> miette::Result<()> {
    let written = write_atomically(path, |out| out.write_all(&content?));
    written.map_err(Error::writing(path)).into_diagnostic()
}

/// Refuses a path that cannot be written before minutes are spent on its content.
fn check_folder(path: &Path) -> miette::Result<()> {
    let folder = std::path::absolute(path).ok();
    match folder.as_deref().and_then(Path::parent) {
        Some(folder) if folder.is_dir() && !path.is_dir() => Ok(()),
        _ => Err(miette!(
            "cannot write {}: it is a folder, or in none",
            path.display()
        )),
    }
}

impl Arguments {
    /// Each director with the path of its policy.
    fn pupils(&self) -> miette::Result<Vec<(&str, PathBuf)>> {
        let file = |name: &str| PathBuf::from(format!("{name}.safetensors"));
        let Some(folder) = &self.all else {
            let path = self.out.clone().unwrap_or_else(|| file(&self.director));
            (self.curve.iter().chain([&path])).try_for_each(|path| check_folder(path))?;
            return Ok(vec![(&self.director, path)]);
        };
        Store::new(folder).create().into_diagnostic()?;
        Ok((trainable().map(|name| (name, folder.join(file(name))))).collect())
    }
}

pub fn run(arguments: &Arguments, json: bool) -> miette::Result<u8> {
    let (start, mut all) = (Instant::now(), Vec::new());
    for (director, path) in arguments.pupils()? {
        let course = Course {
            director: director.to_owned(),
            protocols: arguments.protocol.clone(),
            cores: arguments.cores,
            steps: arguments.steps,
            samples: arguments.samples,
            seed: arguments.seed,
        };
        let mut heard = Heard {
            director,
            progress: String::new(),
            trained: None,
        };
        let (began, pool) = (Instant::now(), arguments.jobs.pool()?);
        let ending = supervise(
            arguments.limits.left_since(start),
            &mut heard,
            move |sender| {
                let announce = |words| drop(sender.send(News::Progress(words)));
                let trained = pool.install(|| course.train(&announce));
                drop(sender.send(News::Finished(Box::new(trained))));
            },
        );
        let Some(trained) = heard.trained else {
            return super::undecided(ending, &format!("before {director} was trained"), json);
        };
        let trained = trained.into_diagnostic()?;
        save(&path, Ok(trained.policy.to_bytes()))?;
        if let Some(path) = &arguments.curve {
            save(
                path,
                plots::learning(&trained.curve).map(String::into_bytes),
            )?;
        }
        let written = all.push_mut(Written {
            director,
            file: path.display().to_string(),
            seconds: began.elapsed().as_secs_f64(),
            trained,
        });
        if !json {
            print(|out| written.write(out))?;
        }
    }
    if json {
        print_json(&serde_json::json!({ "policies": all }))?;
    }
    Ok(match all.iter().any(|one| one.trained.failures > 0) {
        true => exit::VIOLATED,
        false => exit::HOLDS,
    })
}
