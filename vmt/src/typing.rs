//! The sort rules of the primitive operators, as in the SMT-LIB 2.6 theories.
//!
//! [`Terms::apply`] admits only what passes here, so no other code needs to check sorts.

use crate::operator::SYMBOLS;
use crate::{Operator, Sort, SortError, Term, Terms};

impl Terms {
    pub(crate) fn result_sort(
        &mut self,
        operator: Operator,
        operands: &[Term],
    ) -> Result<Sort, SortError> {
        let sort = |operand| self.sort(operand);
        let result = match (operator, operands) {
            (Operator::Apply(function), _) => {
                let signature = self.signature(function);
                let sorts = operands.iter().copied().map(sort);
                sorts
                    .eq(signature.parameters.iter().copied())
                    .then_some(signature.result)
            }
            (_, &[bound, body]) if operator.is_binder() => {
                if self.operator(bound) != Operator::BoundVariable {
                    None
                } else if operator == Operator::Lambda {
                    return self.array_sort(sort(bound), sort(body));
                } else {
                    (sort(body) == Sort::Bool).then_some(Sort::Bool)
                }
            }
            (_, &[only]) => self.unary_sort(operator, sort(only))?,
            (_, &[left, right]) => self.binary_sort(operator, sort(left), sort(right))?,
            (Operator::Ite, &[condition, then, otherwise]) => {
                (sort(condition) == Sort::Bool && sort(then) == sort(otherwise)).then(|| sort(then))
            }
            (Operator::Store, &[array, index, element]) => {
                let selected = self.binary_sort(Operator::Select, sort(array), sort(index))?;
                (selected == Some(sort(element))).then(|| sort(array))
            }
            _ => None,
        };
        result.ok_or_else(|| self.mismatch(self.describe_operator(operator), operands))
    }

    fn unary_sort(&self, operator: Operator, sort: Sort) -> Result<Option<Sort>, SortError> {
        use Operator::*;
        Ok(Some(match (operator, sort) {
            (Not, Sort::Bool) | (BitNot, Sort::BitVector(_)) => sort,
            (Temporal(temporal), Sort::Bool) if !temporal.is_binary() => sort,
            (Extract { high, low }, Sort::BitVector(width)) if low <= high && high < width => {
                Sort::BitVector(high - low + 1)
            }
            (ZeroExtend(extra) | SignExtend(extra), Sort::BitVector(width)) => {
                Sort::bit_vector(u64::from(width) + u64::from(extra))?
            }
            (ConstantArray(array), _) if self.element_sort(array) == sort => Sort::Array(array),
            (Negate, Sort::Integer | Sort::Real) => sort,
            (ToReal, Sort::Integer) => Sort::Real,
            (ToInteger, Sort::Real) => Sort::Integer,
            _ => return Ok(None),
        }))
    }

    fn binary_sort(
        &self,
        operator: Operator,
        left: Sort,
        right: Sort,
    ) -> Result<Option<Sort>, SortError> {
        use Operator::*;
        Ok(Some(match (operator, left, right) {
            (Concat, Sort::BitVector(high), Sort::BitVector(low)) => {
                Sort::bit_vector(u64::from(high) + u64::from(low))?
            }
            (Select, Sort::Array(array), _) if self.index_sort(array) == right => {
                self.element_sort(array)
            }
            _ if left != right => return Ok(None),
            (And | Or | Xor, Sort::Bool, _)
            | (Equal, _, _)
            | (UnsignedLess | SignedLess, Sort::BitVector(_), _)
            | (Less | LessOrEqual, Sort::Integer | Sort::Real, _) => Sort::Bool,
            (Temporal(temporal), Sort::Bool, _) if temporal.is_binary() => Sort::Bool,
            (
                BitAnd | BitOr | BitXor | BitAdd | BitSubtract | BitMultiply | UnsignedDivide
                | UnsignedRemainder | ShiftLeft | LogicalShiftRight | ArithmeticShiftRight,
                Sort::BitVector(_),
                _,
            )
            | (Add | Subtract | Multiply, Sort::Integer | Sort::Real, _)
            | (Divide, Sort::Real, _)
            | (IntegerDivide | Modulo, Sort::Integer, _) => left,
            _ => return Ok(None),
        }))
    }

    pub(crate) fn mismatch(&self, operator: String, operands: &[Term]) -> SortError {
        let sorts: Vec<String> = operands
            .iter()
            .map(|&operand| self.describe_sort(self.sort(operand)))
            .collect();
        let operands = if sorts.is_empty() {
            "nothing".into()
        } else {
            sorts.join(", ")
        };
        SortError::Operands { operator, operands }
    }

    /// A sort as SMT-LIB spells it.
    pub fn describe_sort(&self, sort: Sort) -> String {
        self.spell_sort(sort, &|declared| self.sort_name(declared).into())
    }

    pub(crate) fn spell_sort(
        &self,
        sort: Sort,
        name: &dyn Fn(crate::UninterpretedSort) -> String,
    ) -> String {
        match sort {
            Sort::Bool => "Bool".into(),
            Sort::BitVector(width) => format!("(_ BitVec {width})"),
            Sort::Integer => "Int".into(),
            Sort::Real => "Real".into(),
            Sort::Array(array) => format!(
                "(Array {} {})",
                self.spell_sort(self.index_sort(array), name),
                self.spell_sort(self.element_sort(array), name)
            ),
            Sort::Uninterpreted(declared) => name(declared),
        }
    }

    /// An operator as VMT-LIB spells it.
    pub fn describe_operator(&self, operator: Operator) -> String {
        match operator {
            Operator::Extract { high, low } => format!("(_ extract {high} {low})"),
            Operator::ZeroExtend(extra) => format!("(_ zero_extend {extra})"),
            Operator::SignExtend(extra) => format!("(_ sign_extend {extra})"),
            Operator::ConstantArray(array) => {
                format!("(as const {})", self.describe_sort(Sort::Array(array)))
            }
            Operator::Apply(function) => self.signature(function).name.clone(),
            _ => match SYMBOLS.iter().find(|(_, known)| *known == operator) {
                Some((symbol, _)) => (*symbol).into(),
                None => format!("{operator:?}"),
            },
        }
    }
}
