// RUN: waveloom opt %s --split-input-file --remarks --verify-diagnostics \
// RUN:   --pass-pipeline 'builtin.module(kernel.func(fuse-loops, canonicalize, cse))' | FileCheck %s

// CHECK-LABEL: @forwarded
// CHECK: kernel.for
// CHECK-NEXT: %[[X:.*]] = kernel.load
// CHECK-NEXT: kernel.store %[[X]]
// CHECK-NEXT: kernel.store %[[X]]
// CHECK-NOT: kernel.for
// CHECK: kernel.return
kernel.func @forwarded(%a: memref<?xf32> {cfg.noalias}, %b: memref<?xf32> {cfg.noalias}, %out: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %b[%i] : memref<?xf32>
  }
  // expected-remark @+1 {{which saves 1 of their loads}}
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %b[%i] : memref<?xf32>
    kernel.store %x, %out[%i] : memref<?xf32>
  }
  kernel.return
}

// -----

// The second loop may look back, but not ahead.
kernel.func @behind(%a: memref<?xf32> {cfg.noalias}, %b: memref<?xf32> {cfg.noalias}, %out: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  kernel.for %i = %c0 to %n step %c1 {
    %next = arith.addi %i, %c1 : index
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %b[%next] : memref<?xf32>
  }
  // expected-remark @+1 {{fused with}}
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %b[%i] : memref<?xf32>
    kernel.store %x, %out[%i] : memref<?xf32>
  }
  kernel.return
}

// -----

kernel.func @ahead(%a: memref<?xf32> {cfg.noalias}, %b: memref<?xf32> {cfg.noalias}, %out: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %b[%i] : memref<?xf32>
  }
  // expected-remark @+1 {{may touch the same element}}
  kernel.for %i = %c0 to %n step %c1 {
    %next = arith.addi %i, %c1 : index
    %x = kernel.load %b[%next] : memref<?xf32>
    kernel.store %x, %out[%i] : memref<?xf32>
  }
  kernel.return
}

// -----

// Nor may it overwrite what the first has yet to read.
kernel.func @overwrites(%a: memref<?xf32> {cfg.noalias}, %b: memref<?xf32> {cfg.noalias}, %out: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %b[%i] : memref<?xf32>
  }
  // expected-remark @+1 {{may touch the same element}}
  kernel.for %i = %c0 to %n step %c1 {
    %next = arith.addi %i, %c1 : index
    %x = kernel.load %out[%i] : memref<?xf32>
    kernel.store %x, %a[%next] : memref<?xf32>
  }
  kernel.return
}

// -----

kernel.func @may_alias(%a: memref<?xf32> {cfg.noalias}, %b: memref<?xf32>, %out: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %b[%i] : memref<?xf32>
  }
  // expected-remark @+1 {{may overlap}}
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %out[%i] : memref<?xf32>
  }
  kernel.return
}

// -----

kernel.func @barrier(%a: memref<?xf32> {cfg.noalias}, %b: memref<?xf32> {cfg.noalias}, %out: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %b[%i] : memref<?xf32>
  }
  kernel.barrier
  // expected-remark @+1 {{stands between it and the loop before}}
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %b[%i] : memref<?xf32>
    kernel.store %x, %out[%i] : memref<?xf32>
  }
  kernel.return
}

// -----

kernel.func @atomic(%a: memref<?xf32> {cfg.noalias}, %b: memref<?xf32> {cfg.noalias}, %out: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %b[%i] : memref<?xf32>
  }
  // expected-remark @+1 {{no access may pass the 'kernel.atomic_update'}}
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xf32>
    %old = kernel.atomic_update fadd %x, %out[%i] : memref<?xf32>
  }
  kernel.return
}

// -----

kernel.func @bounds(%a: memref<?xf32> {cfg.noalias}, %b: memref<?xf32> {cfg.noalias}, %out: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %b[%i] : memref<?xf32>
  }
  // expected-remark @+1 {{other bounds}}
  kernel.for %i = %c1 to %n step %c1 {
    %x = kernel.load %b[%i] : memref<?xf32>
    kernel.store %x, %out[%i] : memref<?xf32>
  }
  kernel.return
}

// -----

kernel.func @result(%a: memref<?xf32> {cfg.noalias}, %b: memref<?xf32> {cfg.noalias}, %out: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = kernel.for %i = %c0 to %n step %c1 iter_args(%before = %c0) -> (index) {
    kernel.yield %i : index
  }
  %at = arith.addi %last, %c1 : index
  // expected-remark @+1 {{needs a result of the loop before}}
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%at] : memref<?xf32>
    kernel.store %x, %out[%i] : memref<?xf32>
  }
  kernel.return
}

// -----

kernel.func @budget(%a: vector<16xf32>, %n: index) attributes {max_vgprs = 40} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %me = kernel.lane_id
  %x = arith.constant 1.0 : f32
  %own = kernel.insert %x, %a[%me] : vector<16xf32>
  %r0 = kernel.for %i = %c0 to %n step %c1 iter_args(%v = %own) -> (vector<16xf32>) {
    %w = arith.mulf %v, %a : vector<16xf32>
    kernel.yield %w : vector<16xf32>
  }
  // expected-remark @+1 {{the budget is 40}}
  %r1 = kernel.for %i = %c0 to %n step %c1 iter_args(%v = %own) -> (vector<16xf32>) {
    %w = arith.mulf %v, %a : vector<16xf32>
    kernel.yield %w : vector<16xf32>
  }
  kernel.return
}
