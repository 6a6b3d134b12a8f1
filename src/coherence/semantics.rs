//! The meaning of guards and actions, written once over an abstract kind of word.
//!
//! The simulator runs this code on integers, and the encoding runs it on terms. It never branches
//! on a word, so one symbolic run describes every concrete one. A set of cores is a bit mask.

use super::protocol::{
    ABSENT, Access, Action, Condition, ControllerId, Cores, MessageId, MessageType, Pair, Protocol,
    Register, Test,
};

/// Arithmetic on unsigned words that are wide enough for a set of cores.
pub trait Words {
    type Word: Copy;

    fn constant(&mut self, value: u64) -> Self::Word;
    fn union(&mut self, left: Self::Word, right: Self::Word) -> Self::Word;
    fn difference(&mut self, left: Self::Word, right: Self::Word) -> Self::Word;
    /// The number of cores in a set.
    fn size(&mut self, set: Self::Word) -> Self::Word;
    /// The sum modulo two to the power of [`counter_width`].
    fn add_counts(&mut self, left: Self::Word, right: Self::Word) -> Self::Word;
    /// What the acknowledgement in hand adds to a counter.
    fn acknowledgement(&mut self) -> Self::Word {
        self.constant(u64::MAX)
    }
}

/// What a row can do beyond its own line.
pub trait Surroundings<Word> {
    fn words(&mut self) -> &mut impl Words<Word = Word>;
    /// The core of the controller that fires, as a set.
    fn own_core(&mut self) -> Word;
    /// Sends to each instance of `controller` in `cores`. A shared controller is instance 0.
    fn send(
        &mut self,
        message: MessageId,
        controller: ControllerId,
        cores: Word,
        payload: Payload<Word>,
    );
    /// Performs the core's request on this data, and returns the data after it.
    fn complete(&mut self, data: Word) -> Word;
}

/// The bits of an acknowledgement counter. It wraps below zero while acknowledgements are ahead
/// of their count, and has more values than there are cores, so it is never zero by accident.
pub fn counter_width(cores: usize) -> u32 {
    cores.bit_width()
}

/// Plain integers as words.
pub struct Integers {
    counter_mask: u64,
}

impl Integers {
    pub fn new(cores: usize) -> Self {
        Integers {
            counter_mask: (1 << counter_width(cores)) - 1,
        }
    }
}

impl Words for Integers {
    type Word = u64;

    fn constant(&mut self, value: u64) -> u64 {
        value
    }

    fn union(&mut self, left: u64, right: u64) -> u64 {
        left | right
    }

    fn difference(&mut self, left: u64, right: u64) -> u64 {
        left & !right
    }

    fn size(&mut self, set: u64) -> u64 {
        set.count_ones().into()
    }

    fn add_counts(&mut self, left: u64, right: u64) -> u64 {
        left.wrapping_add(right) & self.counter_mask
    }
}

/// What a controller keeps about a line, apart from its state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Line<Word> {
    pub data: Word,
    pub dirty: Word,
    pub acks: Word,
    /// Indexed by [`Register`].
    pub registers: [Word; 3],
}

/// What a message carries. Fields that its type lacks are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Payload<Word> {
    pub data: Word,
    pub requester: Word,
    pub count: Word,
}

/// A message as the row that handles it sees it.
#[derive(Clone, Copy)]
pub struct Received<'protocol, Word> {
    pub shape: &'protocol MessageType,
    pub payload: Payload<Word>,
}

/// A condition holds exactly when `word` is zero, or exactly when it is not.
pub struct ZeroTest<Word> {
    pub word: Word,
    pub holds_if_zero: bool,
}

#[inline]
fn cores<W: Words>(
    words: &mut W,
    set: &Cores,
    line: &Line<W::Word>,
    received: &Received<W::Word>,
) -> W::Word {
    set.iter().fold(words.constant(0), |set, part| {
        let operand = match part.register {
            Some(register) => line.registers[register as usize],
            None => received.payload.requester,
        };
        match part.removed {
            true => words.difference(set, operand),
            false => words.union(set, operand),
        }
    })
}

#[inline]
fn counted<W: Words>(words: &mut W, line: &Line<W::Word>, received: &Received<W::Word>) -> W::Word {
    let change = match received.shape.ack {
        true => words.acknowledgement(),
        false => received.payload.count,
    };
    words.add_counts(line.acks, change)
}

/// Reduces one condition of a guard to a comparison with zero.
#[inline]
pub fn test<W: Words>(
    words: &mut W,
    condition: &Condition,
    line: &Line<W::Word>,
    received: &Received<W::Word>,
) -> ZeroTest<W::Word> {
    let (word, passes_if_zero) = match &condition.test {
        Test::Dirty => (line.dirty, false),
        Test::Last => (counted(words, line, received), true),
        Test::Empty(set) => (cores(words, set, line, received), true),
        Test::Within(part, whole) => {
            let part = cores(words, part, line, received);
            let whole = cores(words, whole, line, received);
            (words.difference(part, whole), true)
        }
    };
    ZeroTest {
        word,
        holds_if_zero: passes_if_zero != condition.negated,
    }
}

/// Runs the actions of a pair in order, then forgets what its next state does not keep.
#[inline]
pub fn fire<Word: Copy>(
    world: &mut impl Surroundings<Word>,
    protocol: &Protocol,
    pair: &Pair,
    line: &mut Line<Word>,
    received: &Received<Word>,
) {
    let own = protocol.controller(pair.controller);
    let zero = world.words().constant(0);
    for action in &pair.actions {
        match action {
            Action::Send {
                message,
                controller,
                cores: receivers,
                expecting,
            } => {
                let shape = protocol.message(*message);
                let count = match expecting.is_empty() && !shape.count {
                    true => zero,
                    false => {
                        let expecting = cores(world.words(), expecting, line, received);
                        world.words().size(expecting)
                    }
                };
                let payload = Payload {
                    data: if shape.data { line.data } else { zero },
                    requester: match (shape.requester, own.private) {
                        (false, _) => zero,
                        (true, true) => world.own_core(),
                        (true, false) => received.payload.requester,
                    },
                    count,
                };
                let receivers = match receivers {
                    Some(set) => cores(world.words(), set, line, received),
                    None if protocol.controller(*controller).private => world.own_core(),
                    None => world.words().constant(1),
                };
                world.send(*message, *controller, receivers, payload);
            }
            Action::Assign(register, set) => {
                line.registers[*register as usize] = cores(world.words(), set, line, received);
            }
            Action::TakeData => line.data = received.payload.data,
            Action::CountAcks => line.acks = counted(world.words(), line, received),
            Action::Mark { dirty } => line.dirty = world.words().constant(u64::from(*dirty)),
            Action::Complete => line.data = world.complete(line.data),
        }
    }
    let next = own.state(pair.next);
    if next.access == Access::Nothing {
        line.data = zero;
    }
    if next.stable {
        line.acks = zero;
        line.registers[Register::Saved as usize] = zero;
    }
    if pair.next == ABSENT && own.geometry.is_some() {
        line.dirty = zero;
        line.registers = [zero; 3];
    }
}
