//! The arena of hash-consed terms.
//!
//! Every term is well sorted, and its operands have lower indices than it has, so ascending order
//! is a topological order. Equal applications are one term. Nothing is simplified: the arena holds
//! the model as read. (Filliâtre and Conchon, "Type-safe modular hash-consing", 2006.)

use std::hash::BuildHasher;
use std::num::NonZeroU32;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{
    ArraySort, Function, MAX_ARRAY_NESTING, Operator, Sort, SortError, UninterpretedSort, Value,
};

/// A handle to a term, which means something only in the arena that made it and in its clones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

impl Term {
    /// The position in the arena, below [`Terms::len`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The declaration of an uninterpreted function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<Sort>,
    pub result: Sort,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    operator: Operator,
    sort: Sort,
    /// Where the operands begin; for a variable or a constant, where its name or value is.
    start: u32,
    arity: u32,
    /// Its `not`, if one has been made. Half of a circuit is these, and here they need no hashing.
    negation: Option<NonZeroU32>,
}

impl Node {
    fn operands(self, pool: &[Term]) -> &[Term] {
        match self.arity {
            0 => &[],
            arity => &pool[self.start as usize..][..arity as usize],
        }
    }
}

/// An arena of terms, with the sorts and functions that they use.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    nodes: Vec<Node>,
    operands: Vec<Term>,
    names: Vec<String>,
    values: Vec<Value>,
    /// Each application with its hash, so that growing the table reads no node.
    applications: HashTable<(u32, Term)>,
    constants: FxHashMap<Value, Term>,
    arrays: Vec<(Sort, Sort)>,
    array_handles: FxHashMap<(Sort, Sort), ArraySort>,
    sort_names: Vec<String>,
    signatures: Vec<Signature>,
}

fn handle(position: usize) -> u32 {
    u32::try_from(position).expect("an arena holds fewer than 2^32 items")
}

/// Fills both halves of a table hash: the table takes its bucket from one, its tag from the other.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Terms {
    pub fn new() -> Terms {
        Terms::default()
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Every term that exists now, operands first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Term> + ExactSizeIterator + use<> {
        (0..handle(self.len())).map(Term)
    }

    #[inline]
    pub fn sort(&self, term: Term) -> Sort {
        self.nodes[term.index()].sort
    }

    #[inline]
    pub fn operator(&self, term: Term) -> Operator {
        self.nodes[term.index()].operator
    }

    #[inline]
    pub fn operands(&self, term: Term) -> &[Term] {
        self.nodes[term.index()].operands(&self.operands)
    }

    /// The value of a constant.
    #[inline]
    pub fn value(&self, term: Term) -> Option<&Value> {
        let node = self.nodes[term.index()];
        (node.operator == Operator::Constant).then(|| &self.values[node.start as usize])
    }

    /// The divisor of an integer or real division, whose result SMT-LIB leaves open if that is zero.
    pub fn divisor(&self, term: Term) -> Option<Term> {
        match (self.operator(term), self.operands(term)) {
            (Operator::Divide | Operator::IntegerDivide | Operator::Modulo, &[_, divisor]) => {
                Some(divisor)
            }
            _ => None,
        }
    }

    /// The name of a variable. Every variable has one, but two may share it.
    pub fn name(&self, term: Term) -> Option<&str> {
        let node = self.nodes[term.index()];
        matches!(node.operator, Operator::Variable | Operator::BoundVariable)
            .then(|| self.names[node.start as usize].as_str())
    }

    /// Gives a variable another name.
    pub fn rename(&mut self, variable: Term, name: impl Into<String>) {
        assert!(self.name(variable).is_some(), "only variables have names");
        self.names[self.nodes[variable.index()].start as usize] = name.into();
    }

    /// A new variable, distinct from all others whatever its name.
    pub fn variable(&mut self, name: impl Into<String>, sort: Sort) -> Term {
        self.names.push(name.into());
        self.leaf(Operator::Variable, sort, self.names.len() - 1)
    }

    /// A new variable for a quantifier or a lambda to bind.
    pub fn bound_variable(&mut self, name: impl Into<String>, sort: Sort) -> Term {
        self.names.push(name.into());
        self.leaf(Operator::BoundVariable, sort, self.names.len() - 1)
    }

    /// The constant with this value.
    ///
    /// # Panics
    /// On an array or an element of a declared sort; see [`Terms::literal`].
    pub fn constant(&mut self, value: impl Into<Value>) -> Term {
        let value = value.into();
        if let Some(&term) = self.constants.get(&value) {
            return term;
        }
        let sort = value.scalar_sort().expect("a constant is a scalar");
        let term = self.leaf(Operator::Constant, sort, self.values.len());
        self.values.push(value.clone());
        self.constants.insert(value, term);
        term
    }

    fn leaf(&mut self, operator: Operator, sort: Sort, position: usize) -> Term {
        self.nodes.push(Node {
            operator,
            sort,
            start: handle(position),
            arity: 0,
            negation: None,
        });
        Term(handle(self.nodes.len() - 1))
    }

    /// The application of an operator, if the operands suit it.
    pub fn apply(&mut self, operator: Operator, operands: &[Term]) -> Result<Term, SortError> {
        let sort = self.result_sort(operator, operands)?;
        let fresh = Term(handle(self.nodes.len()));
        let term = if operator == Operator::Not {
            let negation = &mut self.nodes[operands[0].index()].negation;
            *negation = negation.or(NonZeroU32::new(fresh.0));
            negation.map_or(fresh, |index| Term(index.get()))
        } else {
            self.intern(operator, operands, fresh)
        };
        if term == fresh {
            let (start, arity) = (handle(self.operands.len()), handle(operands.len()));
            self.nodes.push(Node {
                operator,
                sort,
                start,
                arity,
                negation: None,
            });
            self.operands.extend_from_slice(operands);
        }
        Ok(term)
    }

    /// The term for an application, which is `fresh` if there was none.
    fn intern(&mut self, operator: Operator, operands: &[Term], fresh: Term) -> Term {
        let hash = FxBuildHasher.hash_one((operator, operands)) as u32;
        let same = |&(other_hash, other): &(u32, Term)| {
            other_hash == hash && {
                let node = self.nodes[other.index()];
                node.operator == operator && node.operands(&self.operands) == operands
            }
        };
        let entry = self
            .applications
            .entry(spread(hash), same, |&(hash, _)| spread(hash));
        entry.or_insert((hash, fresh)).get().1
    }

    /// Makes room for this many more applications.
    pub fn reserve(&mut self, applications: usize) {
        self.nodes.reserve(applications);
        self.applications
            .reserve(applications, |&(hash, _)| spread(hash));
    }

    /// The sort of arrays from `index` to `element`.
    pub fn array_sort(&mut self, index: Sort, element: Sort) -> Result<Sort, SortError> {
        if matches!(index, Sort::Array(_)) {
            return Err(SortError::ArrayIndex);
        }
        let nested = std::iter::successors(Some(element), |&sort| match sort {
            Sort::Array(array) => Some(self.element_sort(array)),
            _ => None,
        });
        if nested.count() > MAX_ARRAY_NESTING {
            return Err(SortError::ArrayNesting);
        }
        let array = self
            .array_handles
            .entry((index, element))
            .or_insert_with(|| {
                self.arrays.push((index, element));
                ArraySort(handle(self.arrays.len() - 1))
            });
        Ok(Sort::Array(*array))
    }

    pub fn index_sort(&self, array: ArraySort) -> Sort {
        self.arrays[array.0 as usize].0
    }

    pub fn element_sort(&self, array: ArraySort) -> Sort {
        self.arrays[array.0 as usize].1
    }

    /// A new uninterpreted sort.
    pub fn declare_sort(&mut self, name: impl Into<String>) -> Sort {
        self.sort_names.push(name.into());
        Sort::Uninterpreted(UninterpretedSort(handle(self.sort_names.len() - 1)))
    }

    pub fn sort_name(&self, sort: UninterpretedSort) -> &str {
        &self.sort_names[sort.0 as usize]
    }

    /// Every uninterpreted sort, in order of declaration.
    pub fn uninterpreted_sorts(&self) -> impl Iterator<Item = UninterpretedSort> + use<> {
        (0..handle(self.sort_names.len())).map(UninterpretedSort)
    }

    /// A new uninterpreted function.
    pub fn declare_function(&mut self, signature: Signature) -> Function {
        self.signatures.push(signature);
        Function(handle(self.signatures.len() - 1))
    }

    pub fn signature(&self, function: Function) -> &Signature {
        &self.signatures[function.0 as usize]
    }

    /// Every uninterpreted function, in order of declaration.
    pub fn functions(&self) -> impl Iterator<Item = Function> + use<> {
        (0..handle(self.signatures.len())).map(Function)
    }

    /// The roots and all that they depend on, in ascending order.
    pub fn cone(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let mut seen = vec![0u64; self.len().div_ceil(64)];
        let mut pending: Vec<Term> = roots.into_iter().collect();
        let mut cone = Vec::new();
        while let Some(term) = pending.pop() {
            let (word, bit) = (&mut seen[term.index() / 64], 1 << (term.index() % 64));
            if *word & bit == 0 {
                *word |= bit;
                cone.push(term);
                pending.extend_from_slice(self.operands(term));
            }
        }
        cone.sort_unstable();
        cone
    }

    /// The same operator on the images of the operands, which must have the operands' sorts.
    pub fn rebuild(&mut self, term: Term, mut image: impl FnMut(Term) -> Term) -> Term {
        let operands = self.operands(term);
        if operands.iter().all(|&operand| image(operand) == operand) {
            return term;
        }
        let operands: Vec<Term> = operands.iter().map(|&operand| image(operand)).collect();
        self.build(self.operator(term), &operands)
    }
}
