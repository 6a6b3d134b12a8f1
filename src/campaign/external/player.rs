//! A user's bandit as the subject of metamorphic tests.
//!
//! A game opens with a line that gives its size, and goes on with a line for each reward. Each is
//! answered with the next arm. The last reward is not sent, since nothing follows from it.

use dqn::metamorphic::Game;
use serde::Deserialize;
use serde_json::json;

use super::{Conversation, Silence};

/// The version of the exchange.
const VERSION: u64 = 1;

#[derive(Deserialize)]
struct Answer {
    arm: usize,
}

pub fn play(conversation: &mut Conversation, game: &mut Game) -> Result<(), Silence> {
    let arms = game.arms();
    let mut line =
        json!({ "version": VERSION, "arms": arms, "steps": game.steps, "seed": game.seed });
    for _ in 0..game.steps {
        let Answer { arm } = conversation.ask(&line.to_string())?;
        if arm >= arms {
            let cause = format!("it pulls arm {arm}, but the arms are 0 to {}", arms - 1);
            return Err(Silence::Garbled(cause));
        }
        line = json!({ "arm": arm, "reward": game.pull(arm) as u8 });
    }
    Ok(())
}
