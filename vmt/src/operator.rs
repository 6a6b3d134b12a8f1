//! The primitive operators, with the meaning that SMT-LIB 2.6 gives them.
//!
//! Each has a fixed number of operands. Whatever can be said with others at no cost to a
//! bit-blaster is a [`Derived`](crate::Derived) operator instead, and never appears in a term.

use crate::ArraySort;

/// What a term does with its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    /// A state variable or an input; see [`Terms::name`](crate::Terms::name).
    Variable,
    /// A variable that only occurs below its quantifier or lambda.
    BoundVariable,
    /// A Boolean, bit-vector, integer or real; see [`Terms::value`](crate::Terms::value).
    Constant,

    /// Of a Boolean.
    Not,
    /// Of two Booleans.
    And,
    /// Of two Booleans.
    Or,
    /// Of two Booleans.
    Xor,
    /// A Boolean condition, then two branches of any one sort.
    Ite,
    /// Of two terms of any one sort.
    Equal,

    BitNot,
    BitAnd,
    BitOr,
    BitXor,
    BitAdd,
    BitSubtract,
    BitMultiply,
    /// Division by zero gives all ones.
    UnsignedDivide,
    /// Division by zero gives the dividend.
    UnsignedRemainder,
    /// In all shifts the amount is as wide as the word, and is not reduced modulo the width.
    ShiftLeft,
    LogicalShiftRight,
    ArithmeticShiftRight,
    UnsignedLess,
    SignedLess,
    /// The high part, then the low part.
    Concat,
    /// Both ends are included.
    Extract {
        high: u32,
        low: u32,
    },
    /// By this many bits.
    ZeroExtend(u32),
    /// By this many bits.
    SignExtend(u32),

    /// The array, then the index.
    Select,
    /// The array, the index, then the element.
    Store,
    /// The array of this sort that holds its operand everywhere.
    ConstantArray(ArraySort),

    /// Of two integers or two reals, as are `Subtract`, `Multiply`, `Less` and `LessOrEqual`.
    Add,
    Subtract,
    Multiply,
    Negate,
    /// Of two reals.
    Divide,
    /// Euclidean: the remainder is never negative.
    IntegerDivide,
    Modulo,
    Less,
    LessOrEqual,
    ToReal,
    /// Rounds down.
    ToInteger,

    /// An uninterpreted function, which has one meaning along a whole path.
    Apply(Function),
    /// One bound variable, then the body.
    Forall,
    /// One bound variable, then the body.
    Exists,
    /// One bound variable, then the body. The result is an array.
    Lambda,

    Temporal(Temporal),
}

/// An uninterpreted function; see [`Terms::signature`](crate::Terms::signature).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Function(pub(crate) u32);

/// The operators of linear temporal logic with past, on infinite paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Temporal {
    Next,
    Eventually,
    Always,
    /// Strong: the right operand must happen.
    Until,
    WeakUntil,
    Release,
    /// False at step 0.
    Yesterday,
    /// True at step 0.
    WeakYesterday,
    Once,
    Historically,
    Since,
    Triggered,
}

impl Temporal {
    /// Whether the operator takes two operands rather than one.
    pub fn is_binary(self) -> bool {
        use Temporal::*;
        matches!(self, Until | WeakUntil | Release | Since | Triggered)
    }
}

/// The VMT-LIB spelling of each operator that takes no parameter.
pub(crate) const SYMBOLS: &[(&str, Operator)] = &[
    ("not", Operator::Not),
    ("and", Operator::And),
    ("or", Operator::Or),
    ("xor", Operator::Xor),
    ("ite", Operator::Ite),
    ("=", Operator::Equal),
    ("bvnot", Operator::BitNot),
    ("bvand", Operator::BitAnd),
    ("bvor", Operator::BitOr),
    ("bvxor", Operator::BitXor),
    ("bvadd", Operator::BitAdd),
    ("bvsub", Operator::BitSubtract),
    ("bvmul", Operator::BitMultiply),
    ("bvudiv", Operator::UnsignedDivide),
    ("bvurem", Operator::UnsignedRemainder),
    ("bvshl", Operator::ShiftLeft),
    ("bvlshr", Operator::LogicalShiftRight),
    ("bvashr", Operator::ArithmeticShiftRight),
    ("bvult", Operator::UnsignedLess),
    ("bvslt", Operator::SignedLess),
    ("concat", Operator::Concat),
    ("select", Operator::Select),
    ("store", Operator::Store),
    ("+", Operator::Add),
    ("-", Operator::Subtract),
    ("-", Operator::Negate),
    ("*", Operator::Multiply),
    ("/", Operator::Divide),
    ("div", Operator::IntegerDivide),
    ("mod", Operator::Modulo),
    ("<", Operator::Less),
    ("<=", Operator::LessOrEqual),
    ("to_real", Operator::ToReal),
    ("to_int", Operator::ToInteger),
    ("forall", Operator::Forall),
    ("exists", Operator::Exists),
    ("lambda", Operator::Lambda),
    ("ltl.X", Operator::Temporal(Temporal::Next)),
    ("ltl.F", Operator::Temporal(Temporal::Eventually)),
    ("ltl.G", Operator::Temporal(Temporal::Always)),
    ("ltl.U", Operator::Temporal(Temporal::Until)),
    ("ltl.W", Operator::Temporal(Temporal::WeakUntil)),
    ("ltl.V", Operator::Temporal(Temporal::Release)),
    ("ltl.Y", Operator::Temporal(Temporal::Yesterday)),
    ("ltl.Z", Operator::Temporal(Temporal::WeakYesterday)),
    ("ltl.O", Operator::Temporal(Temporal::Once)),
    ("ltl.H", Operator::Temporal(Temporal::Historically)),
    ("ltl.S", Operator::Temporal(Temporal::Since)),
    ("ltl.T", Operator::Temporal(Temporal::Triggered)),
];

impl Operator {
    /// Whether this is a quantifier or a lambda.
    pub fn is_binder(self) -> bool {
        matches!(self, Operator::Forall | Operator::Exists | Operator::Lambda)
    }
}
