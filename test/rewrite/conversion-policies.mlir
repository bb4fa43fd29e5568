// DEFINE: %{opt} = waveloom opt %s --rules %S/Inputs/policies.loom

// Renaming, dynamic legality, several results and benefits.
// RUN: %{opt} --a-to-standard --trace-rewrites 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=TRACE < %t
// CHECK: func.func @f(%arg0: i32) -> (i32, i32, i32, i32)
// CHECK: arith.andi
// CHECK: arith.shrui
// CHECK: arith.addi
// CHECK: arith.constant 5 : i32
// CHECK: arith.shli
// CHECK: arith.muli
// TRACE: renaming 'func.func' rewrites 'a.func'
// TRACE-NEXT: rule 'both' rewrites 'a.both'
// TRACE-NEXT: rule 'fallback' rewrites 'a.one'
// TRACE-NEXT: rule 'best' rewrites 'a.one'
// TRACE-NEXT: rule 'shift' rewrites 'arith.muli'
// TRACE-NEXT: renaming 'func.return' rewrites 'a.return'
// TRACE-NOT: rewrites

// RUN: not %{opt} --picky 2>&1 | FileCheck %s --check-prefix=WHY
// WHY: error: failed to legalize 'a.one': no rule or pattern takes it
// WHY: note: the rule 'constant' declined: operand 0 is not a constant
// WHY-NEXT: note: the rule 'seven' declined: operand 0 is not 7
// WHY-NEXT: note: the rule 'nested' declined: operand 0 does not come from 'a.two'
// WHY-NEXT: note: the rule 'wide' declined: operand 0 has the type 'i32', not 'i64' or 'f64'
// WHY-NEXT: note: the rule 'real' declined: operand 0 has the type 'i32', not 'float'
// WHY-NEXT: note: the rule 'halves' declined: the number of parts of operand 0 is 1, not 2
// WHY-NEXT: note: the rule 'never' declined: its condition does not hold

// RUN: not %{opt} --dead-end 2>&1 | FileCheck %s --check-prefix=BUILT
// BUILT: error: failed to legalize 'b.one'
// BUILT: note: the rule 'onwards' built it for 'a.one'

// RUN: %{opt} --picky=analysis-only=true --remarks 2> %t | FileCheck %s --check-prefix=UNCHANGED
// RUN: FileCheck %s --check-prefix=ANALYSIS < %t
// RUN: not %{opt} --picky=analysis-only=true 2>&1 | FileCheck %s --check-prefix=SILENT
// UNCHANGED-COUNT-2: a.one
// ANALYSIS: remark: picky: 'a.one' cannot be converted; the rule 'constant' declined
// ANALYSIS-NEXT: remark: picky: 'a.one' is converted by the rule 'constant'
// SILENT: error: 'analysis-only' reports in remarks: add --remarks

// RUN: not %{opt} --circle 2>&1 | FileCheck %s --check-prefix=CIRCLE
// CIRCLE: error: rewriting does not end: 'back', 'there' keep applying
// RUN: not %{opt} --explode 2>&1 | FileCheck %s --check-prefix=EXPLODE
// EXPLODE: error: rewriting does not end: 'doubles' keeps applying

// RUN: not %{opt} --mistyped 2>&1 | FileCheck %s --check-prefix=TYPE
// TYPE: error: the replacement of 'a.one' is (i8), but its results become (i32)
// TYPE: note: the rule 'narrow' built it

// RUN: %{opt} --swap | FileCheck %s --check-prefix=GREEDY --implicit-check-not=a.both
// GREEDY: a.two %arg0
// RUN: not %{opt} --swap --invalid --verify-each=false 2>&1 | FileCheck %s --check-prefix=INVALID
// INVALID: error: 'lhs' of 'arith.addf' must be a float
// INVALID: note: the pass 'invalid' left the IR like this

a.func @f(%x: i32) -> (i32, i32, i32, i32) {
  %low, %high = a.both %x
  %a = a.one %low
  %three = arith.constant 3 : i32
  %four = arith.constant 4 : i32
  %b = a.one %four
  %c = arith.muli %high, %four : i32
  %d = arith.muli %x, %three : i32
  a.return %a, %b, %c, %d : i32, i32, i32, i32
}
