; latchkey certificate 1
; The properties hold if every answer is unsat.
(set-logic QF_BV)
; The model
(define-fun initial ((|s0 x| (_ BitVec 4))) Bool
 (let ((t5 (= |s0 x| (_ bv0 4))))
 t5))
(define-fun constraints ((|s0 x| (_ BitVec 4))) Bool
 true)
(define-fun transition ((|s0 x| (_ BitVec 4)) (|s0' x| (_ BitVec 4))) Bool
 (let ((t7 (bvadd |s0 x| (_ bv2 4))))
 (let ((t43 (= |s0' x| t7)))
 t43)))
(define-fun bad ((|s0 x| (_ BitVec 4))) Bool
 (let ((t10 (= |s0 x| (_ bv7 4))))
 t10))
; The proof. History starts at zero.
(define-fun record ((|s0 x| (_ BitVec 4)) (history (_ BitVec 1))) (_ BitVec 1)
 (_ bv1 1))
(define-fun invariant ((|s0 x| (_ BitVec 4)) (history (_ BitVec 1))) Bool
 (let ((t17 ((_ extract 0 0) |s0 x|)))
 (let ((t18 (= t17 (_ bv1 1))))
 (let ((t41 (not t18)))
 t41))))
; Two steps
(declare-fun |s0 x| () (_ BitVec 4))
(declare-fun |s0' x| () (_ BitVec 4))
(declare-fun history () (_ BitVec 1))
(define-fun recorded () (_ BitVec 1) (record |s0 x| history))
(define-fun holds () Bool (invariant |s0 x| history))
(define-fun allowed () Bool (constraints |s0 x|))
; The invariant holds initially
(push 1)
(assert (and allowed (initial |s0 x|) (= history (_ bv0 1)) (not holds)))
(check-sat)
(pop 1)
; Each step preserves it
(push 1)
(assert (and allowed holds (transition |s0 x| |s0' x|) (constraints |s0' x|) (not (invariant |s0' x| recorded))))
(check-sat)
(pop 1)
; It implies the properties
(push 1)
(assert (and allowed holds (bad |s0 x|)))
(check-sat)
(pop 1)
