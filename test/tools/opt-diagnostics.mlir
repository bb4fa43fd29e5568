// RUN: waveloom opt %s --verify-diagnostics -o /dev/null \
// RUN:   -p 'any(func.func(repeat{max-iterations=1}(canonicalize{max-iterations=1 max-num-rewrites=1})))'
// RUN: not waveloom opt %s --verify-diagnostics -o /dev/null 2>&1 | FileCheck %s --check-prefix MISSING
// MISSING: error: expected warning "did not converge in {{.*}}" was not produced
// RUN: waveloom opt %s -o /dev/null 2>&1 \
// RUN:   -p 'any(func.func(repeat{max-iterations=1}(canonicalize{max-iterations=1 max-num-rewrites=1})))' \
// RUN:   | FileCheck %s --check-prefix SHOWN
// SHOWN: opt-diagnostics.mlir:[[#@LINE+3]]:1: warning: repeat: the steps did not converge

// expected-warning-re @below {{did not converge in {{[0-9]+}} iteration}}
func.func @slow(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %a = arith.addi %x, %zero : i32
  %b = arith.addi %a, %zero : i32
  %c = arith.addi %b, %zero : i32
  %d = arith.addi %c, %zero : i32
  %e = arith.addi %d, %zero : i32
  return %e : i32
}
