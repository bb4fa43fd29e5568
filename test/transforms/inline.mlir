// RUN: waveloom opt %s -inline | FileCheck %s --implicit-check-not=@square --implicit-check-not=@twice
// RUN: waveloom opt %s -inline="default-pipeline=''" | FileCheck %s --check-prefix PLAIN

func.func private @square(%x: i32) -> i32 {
  %square = arith.muli %x, %x : i32
  return %square : i32
}

func.func private @twice(%x: i32) -> i32 {
  %once = call @square(%x) : (i32) -> i32
  %again = call @square(%once) : (i32) -> i32
  return %again : i32
}

// CHECK-LABEL: @folds
// CHECK-NEXT:    arith.constant 81
// PLAIN-LABEL: @folds
// PLAIN-COUNT-2: arith.muli
func.func @folds() -> i32 {
  %three = arith.constant 3 : i32
  %result = call @twice(%three) : (i32) -> i32
  return %result : i32
}

// CHECK: func.func private @branching
func.func private @branching(%c: i1, %x: i32) -> i32 {
  cf.cond_br %c, ^early, ^late
^early:
  return %x : i32
^late:
  %square = call @square(%x) : (i32) -> i32
  return %square : i32
}

// A region of one block cannot take several.
// CHECK-LABEL: @blocks
// CHECK:         cf.cond_br
// CHECK:         scf.if
// CHECK-NEXT:      call @branching
// CHECK:         } else {
// CHECK-NEXT:      arith.muli
func.func @blocks(%c: i1, %d: i1, %x: i32) -> i32 {
  %y = call @branching(%c, %x) : (i1, i32) -> i32
  %result = scf.if %d -> i32 {
    %z = func.call @branching(%c, %y) : (i1, i32) -> i32
    scf.yield %z : i32
  } else {
    %z = func.call @square(%y) : (i32) -> i32
    scf.yield %z : i32
  }
  return %result : i32
}

func.func private @external()

// CHECK-LABEL: func.func @stays
// CHECK-NEXT:    call @external
// CHECK-NEXT:    call @forbidden
// CHECK-NEXT:    call @stays
func.func @stays() {
  call @external() : () -> ()
  call @forbidden() : () -> ()
  call @stays() : () -> ()
  return
}

func.func private @forbidden() attributes {no_inline} {
  return
}
