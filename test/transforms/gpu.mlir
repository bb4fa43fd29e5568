// What the general passes must leave alone in kernels.
// RUN: waveloom opt %s -canonicalize -sccp -loop-invariant-code-motion -cse | FileCheck %s

// Other work-items are active in the loop and in the branch, and may write at the barrier.
// CHECK-LABEL: @together
// CHECK:         kernel.ballot
// CHECK-NEXT:    kernel.load
// CHECK-NEXT:    kernel.barrier
// CHECK-NEXT:    kernel.load
// CHECK:         kernel.for
// CHECK-NEXT:      kernel.ballot
kernel.func @together(%m: memref<?xi64>, %n: index) {
  %id = kernel.local_id x
  %c = arith.cmpi ult, %id, %n : index
  %all = kernel.ballot %c
  %before = kernel.load %m[%n] : memref<?xi64>
  kernel.barrier
  %after = kernel.load %m[%n] : memref<?xi64>
  %change = arith.subi %after, %before : i64
  %sum = arith.addi %change, %all : i64
  kernel.for %i = %id to %n step %n {
    %some = kernel.ballot %c
    %both = arith.addi %some, %sum : i64
    kernel.store %both, %m[%i] : memref<?xi64>
  }
  kernel.return
}

// A loop that may not end stays, and so do volatile and atomic loads. What is invariant leaves a cycle of blocks.
// CHECK-LABEL: @waits
// CHECK-NEXT:    arith.muli
// CHECK-NEXT:    cfg.br
// CHECK-COUNT-2: cfg.load {{.*}}volatile
// CHECK-NEXT:    cfg.load {{.*}}acquire
cfg.func @waits(%p: !cfg.ptr<global>, %x: i32) attributes {kernel} {
  cfg.br ^spin
^spin:
  %wanted = arith.muli %x, %x : i32
  %a = cfg.load %p {align = 4, volatile} : !cfg.ptr<global> -> i32
  %b = cfg.load %p {align = 4, volatile} : !cfg.ptr<global> -> i32
  %unused = cfg.load %p {align = 4, ordering = acquire} : !cfg.ptr<global> -> i32
  %done = arith.cmpi eq, %b, %wanted : i32
  cfg.cond_br %done, ^end, ^spin
^end:
  cfg.return
}

// CHECK-LABEL: @endless
// CHECK-NEXT:    scf.while
func.func @endless(%c: i1) {
  scf.while : () -> () {
    scf.condition(%c)
  } do {
    scf.yield
  }
  return
}

// CHECK-LABEL: @laid_out
// CHECK-NEXT:    cfg.br
cfg.func @laid_out() attributes {kernel, structurized} {
  cfg.br ^end
^end:
  cfg.return
}
