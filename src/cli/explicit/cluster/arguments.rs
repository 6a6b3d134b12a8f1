//! The options that spread a search over ranks and tune it.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use miette::{bail, miette};

use crate::cli::values::parse_seconds;
use crate::explicit::cluster::PATIENCE;
use crate::explicit::{LARGEST_BUFFER, Method, Partitioning, Profile, Statistics, Tuning};
use crate::output::write_atomically;

/// As in the paper.
const PROFILE_TIME: Duration = Duration::from_secs(10);

#[derive(Clone, Default, PartialEq, clap::Args)]
#[group(id = "cluster")]
#[command(next_help_heading = "Clusters and tuning, as in `mpirun -n 8 verify MODEL`")]
pub struct Arguments {
    /// How states are spread over the ranks [default: local]
    #[arg(long, value_enum)]
    partition: Option<PartitionName>,
    /// For scc, the ranks of each component: even, measured, or weights such as 3,1 [default: measured]
    #[arg(long, value_name = "SHARES", value_parser = parse_shares)]
    shares: Option<Partitioning>,
    /// The size of a message, or on one machine of a batch, as in 8192, 64K or 1M
    #[arg(long, value_name = "BYTES", value_parser = parse_bytes)]
    buffer_size: Option<NonZeroUsize>,
    /// Give states to only this many of the ranks [default: all]
    #[arg(long, value_name = "N")]
    ranks: Option<NonZeroUsize>,
    /// How to choose what the options above leave open [default: off]
    #[arg(long, value_enum)]
    tune: Option<MethodName>,
    /// About how long --tune profile may take [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    profile_time: Option<Duration>,
    /// Start from the settings and shares that an earlier run saved
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// Save the settings of this run, and the states of each component
    #[arg(long, value_name = "FILE")]
    save_profile: Option<PathBuf>,
    /// End the job if a rank gives no sign of life for this long [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    rank_timeout: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum PartitionName {
    /// By a hash of part of the state, so that most steps stay on their rank
    Local,
    /// By a hash of the whole state
    Hash,
    /// Hash-on-SCC: each component of the property's automaton has ranks of its own
    Scc,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum MethodName {
    /// Keep the defaults
    Off,
    /// Race settings on the first levels, before the search
    Profile,
    /// Adjust the buffer size during the search
    Online,
}

fn parse_shares(text: &str) -> Result<Partitioning, &'static str> {
    let weights: Result<Vec<u64>, _> = text.split(',').map(|it| it.trim().parse()).collect();
    match (text, weights) {
        ("even", _) => Ok(Partitioning::Even),
        ("measured", _) => Ok(Partitioning::Measured),
        (_, Ok(weights)) => Ok(Partitioning::Weighted(weights)),
        _ => Err("expected `even`, `measured`, or whole numbers with commas between them"),
    }
}

fn parse_bytes(text: &str) -> Result<NonZeroUsize, String> {
    let scaled = |(suffixes, unit)| Some((text.strip_suffix(suffixes)?, unit));
    let units = [(['k', 'K'], 1 << 10), (['m', 'M'], 1 << 20)];
    let (digits, unit) = units.into_iter().find_map(scaled).unwrap_or((text, 1));
    let bytes = digits
        .parse()
        .ok()
        .and_then(|count: usize| count.checked_mul(unit));
    let bytes = bytes
        .filter(|&it| it <= LARGEST_BUFFER)
        .and_then(NonZeroUsize::new);
    bytes.ok_or_else(|| format!("expected a size from 1 to {}M", LARGEST_BUFFER >> 20))
}

fn read_profile(path: &Path) -> Result<Profile, String> {
    Profile::read(&std::fs::read_to_string(path).map_err(|error| error.to_string())?)
}

impl Arguments {
    pub fn is_given(&self) -> bool {
        *self != Arguments::default()
    }

    pub fn patience(&self) -> Duration {
        (self.rank_timeout).map_or(PATIENCE, |seconds| Duration::from_secs(seconds.into()))
    }

    /// What is asked of a job of `started` ranks.
    pub fn tuning(&self, started: usize) -> miette::Result<Tuning> {
        let method = match (self.tune, self.profile_time) {
            (Some(MethodName::Profile), time) => Method::Profile(time.unwrap_or(PROFILE_TIME)),
            (_, Some(_)) => {
                bail!("--profile-time needs --tune profile");
            }
            (Some(MethodName::Online), _) if self.buffer_size.is_some() => {
                bail!("--tune online chooses the buffer size, so --buffer-size cannot");
            }
            (Some(MethodName::Online), _) => Method::Online,
            (Some(MethodName::Off) | None, _) => Method::Off,
        };
        let partition = match (self.partition, self.shares.clone()) {
            (Some(PartitionName::Local), None) => Some(Partitioning::Local),
            (Some(PartitionName::Local | PartitionName::Hash), Some(_)) => {
                bail!("--shares is for --partition scc");
            }
            (Some(PartitionName::Hash), None) => Some(Partitioning::Hash),
            (Some(PartitionName::Scc), None) => Some(Partitioning::Measured),
            (_, shares) => shares,
        };
        let mut tuning = Tuning {
            method,
            buffer_bytes: self.buffer_size,
            partition,
            ranks: self.ranks,
        };
        if let Some(path) = &self.profile {
            let unreadable = |cause| miette!("cannot read the profile {}: {cause}", path.display());
            let profile = read_profile(path).map_err(unreadable)?;
            profile.complete(&mut tuning, started);
        }
        Ok(tuning)
    }

    /// Refuses, before the search, a place where saving would fail or destroy something.
    pub fn check_path(&self) -> miette::Result<()> {
        let Some(path) = &self.save_profile else {
            return Ok(());
        };
        let folder = path.parent().filter(|it| !it.as_os_str().is_empty());
        let is_filled = path.metadata().is_ok_and(|it| it.is_dir() || it.len() > 0);
        let cause = match () {
            () if folder.is_some_and(|it| !it.is_dir()) => "its folder does not exist",
            () if is_filled && read_profile(path).is_err() => "it exists and is not a profile",
            () => return Ok(()),
        };
        bail!("cannot save the profile as {}: {cause}", path.display());
    }

    /// Saves a profile if one was asked for, and returns a note on what came of that.
    pub fn save(&self, statistics: &Statistics) -> Option<String> {
        let path = self.save_profile.as_ref()?;
        let profile = Profile::of(statistics).ok_or("the search had not begun".to_owned());
        let write = |profile: Profile| {
            let written = write_atomically(path, |out| {
                serde_json::to_writer_pretty(&mut *out, &profile)?;
                writeln!(out)
            });
            written.map_err(|error| error.to_string())
        };
        Some(match profile.and_then(write) {
            Ok(()) => format!("saved the profile as {}", path.display()),
            Err(cause) => format!("did not save the profile as {}: {cause}", path.display()),
        })
    }
}
