//! Time, memory, Ctrl-C and the end of a cluster's job, for every phase of a command, and its
//! progress line.
//!
//! Invariant: the work runs on another thread, and this one never waits for it for longer than a
//! tick. So a limit holds even where the work cannot be interrupted: the command prints what it has
//! heard so far, and the process ends.

use std::fmt;
use std::io::IsTerminal;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::values::parse_seconds;
use super::{exit, explicit, pages, print_json};
use crate::process;

const TICK: Duration = Duration::from_millis(20);
/// Quick runs show no progress line.
const QUIET_TIME: Duration = Duration::from_millis(300);
pub const MEGABYTE: u64 = 1 << 20;

#[derive(Clone, Copy, Default, clap::Args)]
pub struct Limits {
    /// Give up after this many seconds
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    pub timeout: Option<Duration>,
    /// Give up at this much resident memory [default: 90% of what is available]
    #[arg(long, value_name = "MB", value_parser = clap::value_parser!(u64).range(1..1 << 40))]
    pub memory: Option<u64>,
}

impl Limits {
    /// What is left of limits that began to count at `start`.
    pub fn left_since(self, start: Instant) -> Self {
        let timeout = (self.timeout).map(|limit| limit.saturating_sub(start.elapsed()));
        Self { timeout, ..self }
    }

    pub fn memory_bytes(&self) -> u64 {
        self.memory.map_or_else(
            || available_bytes() / 10 * 9,
            |megabytes| megabytes * MEGABYTE,
        )
    }
}

fn available_bytes() -> u64 {
    let Ok(mut system) = sysinfo::System::new() else {
        return u64::MAX;
    };
    system.refresh_memory();
    let granted = system
        .cgroup_limits()
        .map_or(u64::MAX, |limits| limits.total_memory);
    granted.min(system.available_memory() + resident_bytes())
}

fn resident_bytes() -> u64 {
    memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem as u64)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// The work returned, or the listener had heard enough.
    Done,
    Time,
    Memory,
    Interrupted,
    Crashed,
}

impl Ending {
    /// For work that ends in this way without its result.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Crashed => exit::OUR_FAULT,
            _ => exit::UNDECIDED,
        }
    }

    /// For work that ends in this way after finding so many violations.
    pub fn exit_code_after(self, violations: usize) -> u8 {
        match self {
            Self::Crashed => exit::OUR_FAULT,
            _ if violations > 0 => exit::VIOLATED,
            Self::Done => exit::HOLDS,
            _ => exit::UNDECIDED,
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Done => "depth limit reached",
            Self::Time => "time limit reached",
            Self::Memory => "memory limit reached",
            Self::Interrupted => "interrupted",
            Self::Crashed => "internal error",
        })
    }
}

/// Hears what supervised work sends.
pub trait Listener<Message> {
    fn hear(&mut self, message: Message) -> ControlFlow<()>;
    /// A few words for the progress line.
    fn progress(&self) -> String;
}

pub fn supervise<Message: Send + 'static>(
    limits: Limits,
    listener: &mut impl Listener<Message>,
    work: impl FnOnce(Sender<Message>) + Send + 'static,
) -> Ending {
    let start = Instant::now();
    let is_interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, is_interrupted.clone())
            .expect("the signal can be caught");
    }
    let (sender, receiver) = channel();
    let worker = std::thread::spawn(move || work(sender));
    let memory_limit = std::cell::LazyCell::new(|| limits.memory_bytes());
    let mut line = None;
    let mut next_tick = TICK;
    let ending = loop {
        let deadline = limits.timeout.unwrap_or(Duration::MAX);
        match receiver.recv_timeout(next_tick.min(deadline).saturating_sub(start.elapsed())) {
            Ok(message) => match listener.hear(message) {
                ControlFlow::Continue(()) if start.elapsed() < next_tick => continue,
                ControlFlow::Continue(()) => {}
                ControlFlow::Break(()) => break Ending::Done,
            },
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                break worker.join().map_or(Ending::Crashed, |()| Ending::Done);
            }
        }
        let (elapsed, resident) = (
            start.elapsed(),
            resident_bytes() + process::resident_bytes(),
        );
        if resident > pages::LARGE_RUN_BYTES {
            pages::allow_huge();
        }
        match () {
            () if is_interrupted.load(Ordering::Relaxed) => break Ending::Interrupted,
            () if elapsed >= deadline => break Ending::Time,
            () if resident > *memory_limit => break Ending::Memory,
            () if explicit::is_job_over() => break Ending::Interrupted,
            () => next_tick = elapsed + TICK,
        }
        if elapsed > QUIET_TIME && std::io::stderr().is_terminal() {
            let (seconds, megabytes) = (elapsed.as_secs_f64(), resident / MEGABYTE);
            let text = format!("{seconds:.1} s, {megabytes} MB, {}", listener.progress());
            line.get_or_insert_with(progress_line).set_message(text);
        }
    };
    line.inspect(ProgressBar::finish_and_clear);
    ending
}

/// The result of `work`, unless a limit comes first. `activity` is for the progress line.
pub fn within<Output: Send + 'static>(
    limits: Limits,
    activity: &'static str,
    work: impl FnOnce() -> Output + Send + 'static,
) -> Result<Output, Ending> {
    struct Waiting<Output>(&'static str, Option<Output>);

    impl<Output> Listener<Output> for Waiting<Output> {
        fn hear(&mut self, output: Output) -> ControlFlow<()> {
            self.1 = Some(output);
            ControlFlow::Break(())
        }

        fn progress(&self) -> String {
            self.0.to_owned()
        }
    }

    let mut waiting = Waiting(activity, None);
    let ending = supervise(limits, &mut waiting, |sender| drop(sender.send(work())));
    waiting.1.ok_or(ending)
}

/// All that `work` sends before a limit comes, or else its first error. `progress` makes the words
/// for the progress line from the number of items so far.
pub fn gather<Item: Send + 'static, Error: Send + 'static>(
    limits: Limits,
    progress: &dyn Fn(usize) -> String,
    work: impl FnOnce(Sender<Result<Item, Error>>) + Send + 'static,
) -> (Result<Vec<Item>, Error>, Ending) {
    struct Gathering<'a, Item, Error> {
        progress: &'a dyn Fn(usize) -> String,
        items: Vec<Item>,
        refusal: Option<Error>,
    }

    impl<Item, Error> Listener<Result<Item, Error>> for Gathering<'_, Item, Error> {
        fn hear(&mut self, item: Result<Item, Error>) -> ControlFlow<()> {
            self.refusal = item.map(|item| self.items.push(item)).err();
            match self.refusal {
                Some(_) => ControlFlow::Break(()),
                None => ControlFlow::Continue(()),
            }
        }

        fn progress(&self) -> String {
            (self.progress)(self.items.len())
        }
    }

    let mut gathering: Gathering<'_, Item, Error> = Gathering {
        progress,
        items: Vec::new(),
        refusal: None,
    };
    let ending = supervise(limits, &mut gathering, work);
    (gathering.refusal.map_or(Ok(gathering.items), Err), ending)
}

/// Says that a limit came before there was anything to show.
pub fn undecided(ending: Ending, when: &str, json: bool) -> miette::Result<u8> {
    let reason = format!("{ending} {when}");
    match json {
        true => print_json(&serde_json::json!({ "reason": reason }))?,
        false => say!("undecided: {reason}"),
    }
    Ok(ending.exit_code())
}

fn progress_line() -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_msg}").expect("the template is valid");
    ProgressBar::no_length().with_style(style)
}
