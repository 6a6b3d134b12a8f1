//! Time: a timing wheel (Varghese and Lauck, SOSP 1987) of what is yet to happen.
//!
//! Nothing is due more than a turn of the wheel ahead, and what is due at one tick happens in the
//! order in which it was scheduled. So an ordered link need only never schedule an earlier arrival.

use super::{Delays, Message};

const LINK_CLOCKS: usize = 1 << 11;
/// Seldom is more than this due at one tick.
const USUAL_TICK: usize = 16;
/// For Fibonacci hashing, which unlike a library's hash is the same on every machine.
const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

pub(super) enum Happening {
    Arrival(Message),
    /// A core may start its next operation.
    Step(u8),
    /// A core's oldest buffered store goes to its cache.
    Drain(u8),
}

pub(super) struct Network {
    pub now: u64,
    wheel: Vec<Vec<Happening>>,
    scheduled: usize,
    delays: Delays,
    random: fastrand::Rng,
    /// By hash of an ordered link and a variable, the time of the last arrival. A collision only
    /// keeps two messages in order that need not be.
    arrivals: Box<[u64; LINK_CLOCKS]>,
}

impl Network {
    pub fn new(delays: Delays, seed: u64) -> Self {
        let longest = usize::from(delays.usual.get()) + usize::from(delays.slow);
        Network {
            now: 0,
            wheel: std::iter::repeat_with(|| Vec::with_capacity(USUAL_TICK))
                .take((longest + 1).next_power_of_two())
                .collect(),
            scheduled: 0,
            delays,
            random: fastrand::Rng::with_seed(seed),
            arrivals: Box::new([0; LINK_CLOCKS]),
        }
    }

    /// A time in the near future, from three 16-bit fractions of one random word.
    #[inline]
    fn soon(&mut self) -> u64 {
        let bits = self.random.u64(..);
        let below = |part: u32, bound: u64| (((bits >> (16 * part)) & 0xffff) * bound) >> 16;
        let usual = 1 + below(0, self.delays.usual.get().into());
        let is_slow = below(1, 256) < self.delays.slow_share.into();
        self.now + usual + u64::from(is_slow) * below(2, u64::from(self.delays.slow) + 1)
    }

    #[inline]
    fn at(&mut self, time: u64) -> &mut Vec<Happening> {
        let turn = self.wheel.len();
        &mut self.wheel[time as usize & (turn - 1)]
    }

    #[inline]
    pub fn schedule(&mut self, happening: Happening) {
        let time = self.soon();
        self.at(time).push(happening);
        self.scheduled += 1;
    }

    /// Sends a message, given its channel if that keeps order.
    #[inline]
    pub fn send(&mut self, message: Message, ordered_channel: Option<u8>) {
        let mut time = self.soon();
        if let Some(channel) = ordered_channel {
            let [from, to] = [message.from, message.to].map(|node| [node.controller, node.core]);
            let [low, high] = message.variable.to_le_bytes();
            let link = [from[0], from[1], to[0], to[1], low, high, channel, 0];
            let hash = u64::from_le_bytes(link).wrapping_mul(GOLDEN_RATIO);
            let last = &mut self.arrivals[(hash >> (u64::BITS - LINK_CLOCKS.ilog2())) as usize];
            time = time.max(*last);
            *last = time;
        }
        self.at(time).push(Happening::Arrival(message));
        self.scheduled += 1;
    }

    /// Goes on to the next tick at which anything is due, and swaps that into the empty `due`.
    #[inline]
    pub fn advance(&mut self, due: &mut Vec<Happening>) -> bool {
        if self.scheduled == 0 {
            return false;
        }
        while self.at(self.now).is_empty() {
            self.now += 1;
        }
        std::mem::swap(due, self.at(self.now));
        self.scheduled -= due.len();
        true
    }
}
