// MLIR checks no order in unreachable blocks. Where they need that, they are dropped.
// RUN: waveloom opt %s | FileCheck %s --check-prefixes=CHECK,READ
// RUN: waveloom opt %s --canonicalize --cse --sccp --inline | FileCheck %s

// CHECK-LABEL: @cycles
// CHECK-NOT: arith
// CHECK: return
func.func @cycles(%x: i32) -> i32 {
  cf.br ^end(%x : i32)
^first:
  %own = arith.addi %own, %x : i32
  %a = arith.addi %b, %own : i32
  cf.br ^second
^second:
  %b = arith.addi %a, %x : i32
  cf.br ^end(%b : i32)
^end(%result: i32):
  return %result : i32
}

// CHECK-LABEL: @nested
// CHECK-NOT: arith
// CHECK: return
func.func @nested(%x: i32) -> i32 {
  %result = scf.execute_region -> i32 {
    scf.yield %x : i32
  ^dead:
    %early = arith.addi %late, %x : i32
    %late = arith.addi %x, %x : i32
    scf.yield %early : i32
  }
  return %result : i32
}

// CHECK-LABEL: @orderly
// READ: arith.subi
func.func @orderly(%x: i32) -> i32 {
  return %x : i32
^use:
  return %y : i32
^definition:
  %y = arith.subi %x, %x : i32
  cf.br ^use
}
