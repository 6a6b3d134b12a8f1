//! Nested depth-first search in a random order, which finds most accepting cycles long before
//! breadth-first search has seen the states.
//!
//! The outer search leaves an accepting state only after the inner search has looked for a way from
//! it back to the stack. Within its limits it is complete. (Schwoon and Esparza, "A note on
//! on-the-fly verification algorithms", TACAS 2005.)

use rustc_hash::FxHashMap;

use super::Error;
use super::expand::Expander;
use super::space::Space;
use crate::control::Control;

/// A search with more untried edges than this gives up, which bounds its memory.
const MOST_SUCCESSORS: usize = 1 << 23;

/// A path whose last state is also the one at `loop_start`, with an accepting state from there on.
#[derive(Clone, Debug)]
pub(super) struct Lasso {
    pub states: Vec<u64>,
    pub loop_start: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Colour {
    /// On the stack of the outer search, at this depth.
    Cyan(u32),
    /// Left by the outer search.
    Blue,
    /// Seen by an inner search.
    Red,
}

struct Frame {
    state: u64,
    /// Where its untried successors start.
    successors: usize,
    is_inner: bool,
}

pub(super) struct Nested<'a, 'space> {
    space: &'space Space,
    expander: &'a mut Expander<'space>,
    control: &'a Control,
    random: fastrand::Rng,
    /// How many more states may be expanded.
    budget: u64,
    colours: FxHashMap<u64, Colour>,
    stack: Vec<Frame>,
    successors: Vec<u64>,
    /// The depth of each accepting state on the stack.
    accepting: Vec<usize>,
}

impl<'a, 'space> Nested<'a, 'space> {
    pub fn new(
        space: &'space Space,
        expander: &'a mut Expander<'space>,
        control: &'a Control,
        seed: u64,
        budget: u64,
    ) -> Self {
        Nested {
            space,
            expander,
            control,
            random: fastrand::Rng::with_seed(seed),
            budget,
            colours: FxHashMap::default(),
            stack: Vec::new(),
            successors: Vec::new(),
            accepting: Vec::new(),
        }
    }

    /// A lasso from one of `roots`, unless there is none or the budget runs out.
    pub fn search(mut self, roots: impl IntoIterator<Item = u64>) -> Result<Option<Lasso>, Error> {
        let mut roots = roots.into_iter();
        while self.budget > 0 {
            let (state, is_inner) = match self.stack.last() {
                Some(top) if self.successors.len() == top.successors => match self.retreat() {
                    Some(seed) => (seed, true),
                    None => continue,
                },
                Some(top) => {
                    let state = self.successors.pop().expect("the frame has a successor");
                    match (self.colours.get(&state), top.is_inner) {
                        (None, false) | (Some(Colour::Blue), true) => (state, top.is_inner),
                        _ => continue,
                    }
                }
                None => match roots.find(|root| !self.colours.contains_key(root)) {
                    Some(root) => (root, false),
                    None => break,
                },
            };
            if let Some(lasso) = self.enter(state, is_inner)? {
                return Ok(Some(lasso));
            }
        }
        Ok(None)
    }

    /// Pops a state. Returns it if an inner search is to start from it.
    fn retreat(&mut self) -> Option<u64> {
        let Frame {
            state, is_inner, ..
        } = self.stack.pop()?;
        let was_accepting = self.accepting.pop_if(|depth| *depth == self.stack.len());
        if was_accepting.is_some() && !is_inner && self.space.may_accept(state) {
            return Some(state);
        }
        self.colours
            .insert(state, if is_inner { Colour::Red } else { Colour::Blue });
        None
    }

    /// Pushes a state. Returns a lasso if one of its edges closes an accepting cycle.
    fn enter(&mut self, state: u64, is_inner: bool) -> Result<Option<Lasso>, Error> {
        self.control.checkpoint()?;
        self.budget -= 1;
        let (space, depth, start) = (self.space, self.stack.len(), self.successors.len());
        // The seed of an inner search stays cyan, and is back at its old depth.
        let colour = self
            .colours
            .entry(state)
            .or_insert(Colour::Cyan(depth as u32));
        if *colour == Colour::Blue {
            *colour = Colour::Red;
        }
        if space.is_accepting(state) {
            self.accepting.push(depth);
        }
        self.stack.push(Frame {
            state,
            successors: start,
            is_inner,
        });
        self.expander.expand::<false>(&[state], |edge| {
            if edge.may_accept || !is_inner {
                self.successors.push(edge.target);
            }
        })?;
        if self.successors.len() > MOST_SUCCESSORS {
            self.budget = 0;
        }
        let successors = &mut self.successors[start..];
        for &target in &*successors {
            if let Some(&Colour::Cyan(depth)) = self.colours.get(&target)
                && self.accepting.last() >= Some(&(depth as usize))
            {
                let states = self.stack.iter().map(|frame| frame.state);
                let (states, loop_start) = (states.chain([target]).collect(), depth as usize);
                return Ok(Some(Lasso { states, loop_start }));
            }
        }
        // The last is tried first: prefer the states that can be on an accepting cycle.
        self.random.shuffle(successors);
        successors.sort_by_key(|&target| space.may_accept(target));
        Ok(None)
    }
}
