//! Witnesses, certificates, waveforms and reports, and the commands that write and check them.

mod commands;
#[path = "../common/mod.rs"]
pub mod common;
mod foreign;
mod round_trips;

use common::Folder;

/// Two latches in a row. The input reaches the bad one at step 2.
const SHIFT: &str = "aag 3 1 2 0 0 1\n2\n4 2\n6 4\n6\n";
/// Two latches that swap their zeros for ever.
const SWAP: &str = "aag 2 0 2 0 0 1\n2 4\n4 2\n2\n";
/// A counter that is enabled by an input, and a free memory. It fails with 2 in both.
const COUNTER: &str = "1 sort bitvec 1\n2 sort bitvec 2\n3 sort array 1 2\n4 input 1 enable\n\
    5 zero 2\n6 state 2 core.count\n7 init 2 6 5\n8 inc 2 6\n9 ite 2 4 8 6\n10 next 2 6 9\n\
    11 state 3 core.memory\n12 next 3 11 11\n13 constd 2 2\n14 eq 1 6 13 core.is_two\n\
    15 one 1\n16 read 2 11 15\n17 eq 1 16 13\n18 and 1 14 17\n19 bad 18 <two>&\"two\"\n\
    20 constraint 4\n21 zero 1\n22 read 2 11 21\n23 eq 1 22 5\n24 constraint 23\n";
/// A word that steps by 2, and so is never odd.
const EVEN: &str = "(declare-fun x () (_ BitVec 4))\n(declare-fun y () (_ BitVec 4))\n\
    (define-fun .x () (_ BitVec 4) (! x :next y))\n\
    (define-fun .init () Bool (! (= x #x0) :init true))\n\
    (define-fun .trans () Bool (! (= y (bvadd x #x2)) :trans true))\n\
    (define-fun .p () Bool (! (distinct x #x7) :invar-property 0))\n";
