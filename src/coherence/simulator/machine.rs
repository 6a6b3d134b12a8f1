//! What a simulated machine is like, beyond its protocol and its number of cores.

use std::collections::BTreeMap;
use std::num::NonZeroU8;

use serde::{Deserialize, Serialize};

use crate::coherence::protocol::{Controller, Geometry, Protocol};

/// How a core orders its operations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CoreModel {
    /// One operation at a time.
    Sc,
    /// Stores wait in a buffer, which loads read and pass.
    #[default]
    Tso,
}

/// The ticks that a message, or a core's next step, takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Delays {
    /// Each takes from 1 to this many.
    pub usual: NonZeroU8,
    /// Of every 256, this many are slow.
    pub slow_share: u8,
    /// A slow one takes from 0 to this many more.
    pub slow: u8,
}

impl Default for Delays {
    /// The scale of gem5's random tester, with a spread tail so that slow messages race each other.
    fn default() -> Self {
        Delays {
            usual: NonZeroU8::new(4).expect("it is not zero"),
            slow_share: 32,
            slow: 115,
        }
    }
}

/// The options of a simulation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Machine {
    pub model: CoreModel,
    pub delays: Delays,
    /// By name of controller, a geometry in place of that in the protocol file.
    pub caches: BTreeMap<String, Geometry>,
}

impl Machine {
    pub fn geometry(&self, controller: &Controller) -> Option<Geometry> {
        let declared = controller.geometry?;
        Some(*self.caches.get(&controller.name).unwrap_or(&declared))
    }

    /// The number of sets in the protocol's last cache, or 1 if it has none.
    pub fn last_level_sets(&self, protocol: &Protocol) -> u32 {
        let mut controllers = protocol.controllers.iter().rev();
        let last = controllers.find_map(|controller| self.geometry(controller));
        last.map_or(1, |geometry| geometry.sets.get())
    }

    /// Says which of `caches` the protocol lacks, if any.
    pub fn validate(&self, protocol: &Protocol) -> Result<(), String> {
        let controllers = protocol.controllers.iter();
        let caches = controllers.filter(|controller| controller.geometry.is_some());
        let names: Vec<&str> = caches.map(|cache| cache.name.as_str()).collect();
        match self.caches.keys().find(|name| !names.contains(&&***name)) {
            Some(name) => Err(format!(
                "{} has no cache `{name}`; it has {}",
                protocol.name,
                names.join(", ")
            )),
            None => Ok(()),
        }
    }
}
