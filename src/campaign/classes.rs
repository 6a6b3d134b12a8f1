//! Sorts the pairs of any protocol into a few classes, so that a director trained on one protocol
//! can read the gaps in another.
//!
//! This refines the three classes of section 4.1.1 of the DQN thesis. A pair needs an eviction if
//! it drops out of a coarse reachability analysis, over states and messages taken singly, when that
//! kind of cache never replaces a line.

use rustc_hash::FxHashSet;

use crate::coherence::protocol::{
    ABSENT, ATOMIC, Action, Controller, FIRST_LEVEL, LOAD, Protocol, REPLACE, STORE,
};

/// The number of classes: first, other private or shared controller; whether it needs a private
/// eviction; whether it needs a shared one; and whether its state is transient.
pub const CLASSES: usize = 3 * 2 * 2 * 2;

/// By pair, a number below [`CLASSES`].
pub fn classes(protocol: &Protocol) -> Vec<usize> {
    let without_private = reached(protocol, |cache| !cache.private);
    let without_shared = reached(protocol, |cache| cache.private);
    let classes = protocol.pairs.iter().enumerate().map(|(id, pair)| {
        let controller = protocol.controller(pair.controller);
        let level = match controller.private {
            true => usize::from(pair.controller != FIRST_LEVEL),
            false => 2,
        };
        let is_transient = !controller.state(pair.state).stable;
        let traits = [!without_private[id], !without_shared[id], is_transient];
        (traits.into_iter()).fold(level, |class, has| 2 * class + usize::from(has))
    });
    classes.collect()
}

/// By pair, whether it may be met when only some caches replace lines.
fn reached(protocol: &Protocol, replaces: impl Fn(&Controller) -> bool) -> Vec<bool> {
    let mut states = FxHashSet::default();
    let mut messages = FxHashSet::default();
    messages.extend([LOAD, STORE, ATOMIC].map(|request| (FIRST_LEVEL, request)));
    for (controller, id) in protocol.controllers.iter().zip(0..=u8::MAX) {
        states.insert((id, ABSENT));
        messages.extend(replaces(controller).then_some((id, REPLACE)));
    }
    let mut reached = vec![false; protocol.pairs.len()];
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for (pair, is_reached) in protocol.pairs.iter().zip(&mut reached) {
            let event = protocol.controller(pair.controller).event(pair.event);
            let arrives = |&message| messages.contains(&(pair.controller, message));
            if *is_reached
                || !states.contains(&(pair.controller, pair.state))
                || !event.messages.iter().any(arrives)
            {
                continue;
            }
            (*is_reached, has_grown) = (true, true);
            states.insert((pair.controller, pair.next));
            messages.extend(pair.actions.iter().filter_map(|action| match *action {
                Action::Send {
                    controller,
                    message,
                    ..
                } => Some((controller, message)),
                _ => None,
            }));
        }
    }
    reached
}
