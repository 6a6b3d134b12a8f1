//! What one run has learnt, in a form that a later run can start from.

use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};

use super::{LARGEST_BUFFER, Partitioning, Tuning};
use crate::explicit::Statistics;

const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    version: u32,
    /// How many ranks the job had, and how many of them owned states.
    started_ranks: usize,
    ranks: NonZeroUsize,
    buffer_bytes: NonZeroUsize,
    hash_on_scc: bool,
    /// Of the whole run, which a sample of its first levels can only guess.
    component_states: Vec<u64>,
}

impl Profile {
    /// Absent if the search did not finish a level.
    pub fn of(statistics: &Statistics) -> Option<Profile> {
        Some(Profile {
            version: VERSION,
            started_ranks: statistics.ranks.len(),
            ranks: NonZeroUsize::new(statistics.setting.ranks)?,
            buffer_bytes: NonZeroUsize::new(statistics.ranks.first()?.buffer_bytes)?,
            hash_on_scc: statistics.setting.weights.is_some(),
            component_states: statistics.component_states(),
        })
    }

    pub fn read(text: &str) -> Result<Profile, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let Versioned { version } = serde_json::from_str(text).map_err(|it| it.to_string())?;
        if version != VERSION {
            return Err(format!(
                "it has version {version}, and only {VERSION} is known"
            ));
        }
        let profile: Profile = serde_json::from_str(text).map_err(|it| it.to_string())?;
        match profile.buffer_bytes.get() {
            ..=LARGEST_BUFFER => Ok(profile),
            _ => Err(format!("`buffer_bytes` is above {LARGEST_BUFFER}")),
        }
    }

    /// Fills in what `tuning` leaves open, for a job of `started` ranks. The number of ranks carries
    /// over only to a job as large, and a buffer size not between one machine and several.
    pub fn complete(self, tuning: &mut Tuning, started: usize) {
        if self.started_ranks == started {
            tuning.ranks.get_or_insert(self.ranks);
        }
        if (self.started_ranks == 1) == (started == 1) {
            tuning.buffer_bytes.get_or_insert(self.buffer_bytes);
        }
        let weighted = Partitioning::Weighted(self.component_states);
        match tuning.partition {
            Some(Partitioning::Measured) => tuning.partition = Some(weighted),
            None if self.hash_on_scc => tuning.partition = Some(weighted),
            _ => {}
        }
    }
}
