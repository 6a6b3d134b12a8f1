//! The parameters that change how fast a search runs and never what it finds, and how they are chosen.
//!
//! They are the three of Kobayashi, Miwa and Ueda, "Tuning technique of the parallel LTL model checking
//! with profiling": the ranks of each component of the automaton, the size of a buffer, and the number
//! of ranks. All ranks arrive at the same setting.

mod online;
mod profile;
mod saved;

use std::num::NonZeroUsize;
use std::time::Duration;

use serde::Serialize;

use super::Error;
use super::crew::Site;
use super::space::Space;
pub(super) use online::Online;
pub use profile::Trial;
pub use saved::Profile;

/// The most that a user or a profile may ask for, in bytes.
pub const LARGEST_BUFFER: usize = 1 << 30;
/// No tuner lets a rank's buffers take more than this in all.
const MOST_BUFFERED_BYTES: usize = 64 << 20;

/// What a caller asks for. A parameter that is given is never tuned.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tuning {
    pub method: Method,
    /// Of a message, or on one machine of a batch for the table.
    pub buffer_bytes: Option<NonZeroUsize>,
    pub partition: Option<Partitioning>,
    /// How many of the ranks own states.
    pub ranks: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Method {
    /// Keep the defaults.
    #[default]
    Off,
    /// Race settings on the first levels, for about this long at most.
    Profile(Duration),
    /// Adjust the size of the buffers during the search.
    Online,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Partitioning {
    /// By a hash of the part of the state that fewest steps change. This is the default.
    Local,
    /// By a hash of the whole state.
    Hash,
    /// Hash-on-SCC, with as many ranks for one component as for another.
    Even,
    /// Hash-on-SCC, by the states of each component in a sample.
    Measured,
    /// Hash-on-SCC, by these weights.
    Weighted(Vec<u64>),
}

/// What a search runs with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Setting {
    pub buffer_bytes: usize,
    /// Whether that size is only the first.
    #[serde(rename = "online")]
    pub is_online: bool,
    /// By component under Hash-on-SCC, and absent under the partition by hash.
    pub weights: Option<Vec<u64>>,
    /// Whether only part of a state may be hashed.
    #[serde(rename = "local")]
    pub is_local: bool,
    pub ranks: usize,
}

/// The sizes that a tuner chooses among, the default first.
fn buffer_sizes(ranks: usize, threads: usize) -> Vec<usize> {
    let default = default_buffer_bytes(ranks);
    let others = [default / 4, default * 4, default / 16, default * 16];
    let fits = |size: &usize| size * ranks * threads <= MOST_BUFFERED_BYTES;
    [default]
        .into_iter()
        .chain(others.into_iter().filter(fits))
        .collect()
}

#[inline]
pub(super) fn default_buffer_bytes(ranks: usize) -> usize {
    if ranks == 1 { 6 << 10 } else { 32 << 10 }
}

impl Tuning {
    /// The setting for a search of `space`, and the trials that led to it.
    pub(super) fn settle(&self, space: &Space, site: Site) -> Result<(Setting, Vec<Trial>), Error> {
        let (started, components) = (site.cluster.ranks(), space.component_count);
        let mut setting = Setting {
            buffer_bytes: (self.buffer_bytes).map_or(default_buffer_bytes(started), usize::from),
            is_online: self.method == Method::Online && self.buffer_bytes.is_none(),
            weights: None,
            is_local: matches!(self.partition, None | Some(Partitioning::Local)),
            ranks: self.ranks.map_or(started, usize::from),
        };
        if setting.ranks > started {
            return Err(Error::Unsupported(format!(
                "{} ranks were asked for, but the job has {started}",
                setting.ranks
            )));
        }
        setting.weights = match &self.partition {
            None | Some(Partitioning::Local | Partitioning::Hash) => None,
            Some(Partitioning::Measured) if setting.ranks > 1 && components > 1 => {
                Some(profile::measure_shares(space, site, &setting)?)
            }
            Some(Partitioning::Even | Partitioning::Measured) => Some(vec![1; components]),
            Some(Partitioning::Weighted(weights)) if weights.len() == components => {
                Some(weights.clone())
            }
            Some(Partitioning::Weighted(weights)) => {
                return Err(Error::Unsupported(format!(
                    "the shares are for {} components, but the automaton has {components}",
                    weights.len()
                )));
            }
        };
        match self.method {
            Method::Profile(time) => profile::race(space, site, self, setting, time),
            Method::Off | Method::Online => Ok((setting, Vec::new())),
        }
    }
}
