//! The figures that explain a run. They are those of its first search, up to the last whole level.

use serde::Serialize;

use super::tuning::{Setting, Trial};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Statistics {
    pub setting: Setting,
    /// The time spent on choosing the setting, before the search.
    pub tuning_seconds: f64,
    /// What a profile tried, the default first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trials: Vec<Trial>,
    /// Of all passes. The ranks wait for each other after each.
    pub levels: u64,
    /// What one state takes in a message.
    pub state_bytes: usize,
    pub ranks: Vec<Tally>,
}

/// One rank's part in a search.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Tally {
    pub states: u64,
    /// By component of the automaton, in an order in which every edge leads forward.
    pub component_states: Vec<u64>,
    pub transitions: u64,
    /// The edges of the exploration whose target another rank owns.
    pub cross_transitions: u64,
    /// Sent in all passes, as are the bytes.
    pub messages: u64,
    pub bytes: u64,
    /// How long the rank's first thread had nothing to do but wait for other ranks.
    pub waiting_seconds: f64,
    /// The size that was in use for the longest.
    pub buffer_bytes: usize,
}

impl Statistics {
    /// Of all ranks together.
    pub fn component_states(&self) -> Vec<u64> {
        let count = self.ranks.first().map_or(0, |it| it.component_states.len());
        let total = |component| {
            let ranks = self.ranks.iter();
            ranks
                .map(|it| -> u64 { it.component_states[component] })
                .sum()
        };
        (0..count).map(total).collect()
    }
}

impl Tally {
    pub(super) fn to_words(&self) -> Vec<u64> {
        let figures = [
            self.transitions,
            self.cross_transitions,
            self.messages,
            self.bytes,
            self.waiting_seconds.to_bits(),
            self.buffer_bytes as u64,
        ];
        [&figures[..], &self.component_states].concat()
    }

    pub(super) fn from_words(words: &[u64]) -> Tally {
        let (
            &[
                transitions,
                cross_transitions,
                messages,
                bytes,
                waiting,
                buffer,
            ],
            states,
        ) = words.split_first_chunk().expect("a tally is whole");
        Tally {
            states: states.iter().sum(),
            component_states: states.to_vec(),
            transitions,
            cross_transitions,
            messages,
            bytes,
            waiting_seconds: f64::from_bits(waiting),
            buffer_bytes: buffer as usize,
        }
    }
}
