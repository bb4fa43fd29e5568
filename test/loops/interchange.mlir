// RUN: waveloom opt %s --split-input-file --remarks --verify-diagnostics \
// RUN:   --pass-pipeline 'builtin.module(kernel.func(interchange-loops, canonicalize, cse))' | FileCheck %s

// CHECK-LABEL: @columns
// CHECK: kernel.for %[[I:.*]] = %{{.*}} to %arg2
// CHECK-NEXT: kernel.for %[[J:.*]] =
// CHECK-NEXT: kernel.load %arg0[%[[I]], %[[J]]]
kernel.func @columns(%a: memref<?x64xf32> {cfg.noalias}, %b: memref<?x64xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  kernel.for %j = %c0 to %c32 step %c1 {
    // expected-remark @+1 {{interchanged with the 'kernel.for'}}
    kernel.for %i = %c0 to %n step %c1 {
      %x = kernel.load %a[%i, %j] : memref<?x64xf32>
      kernel.store %x, %b[%i, %j] : memref<?x64xf32>
    }
  }
  kernel.return
}

// -----

kernel.func @rows(%a: memref<?x64xf32> {cfg.noalias}, %b: memref<?x64xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  kernel.for %j = %c0 to %c32 step %c1 {
    // expected-remark @+1 {{no closer together}}
    kernel.for %i = %c0 to %n step %c1 {
      %x = kernel.load %a[%j, %i] : memref<?x64xf32>
      kernel.store %x, %b[%j, %i] : memref<?x64xf32>
    }
  }
  kernel.return
}

// -----

// A dependence along the diagonal keeps its direction, and one across it would turn round.
kernel.func @diagonal(%a: memref<?x64xf32> {cfg.noalias}, %b: memref<?x64xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  kernel.for %j = %c0 to %c32 step %c1 {
    // expected-remark @+1 {{interchanged with}}
    kernel.for %i = %c0 to %n step %c1 {
      %down = arith.addi %i, %c1 : index
      %right = arith.addi %j, %c1 : index
      %x = kernel.load %a[%i, %j] : memref<?x64xf32>
      kernel.store %x, %a[%down, %right] : memref<?x64xf32>
    }
  }
  kernel.return
}

// -----

kernel.func @across(%a: memref<?x64xf32> {cfg.noalias}, %b: memref<?x64xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  kernel.for %j = %c0 to %c32 step %c1 {
    // expected-remark @+1 {{may touch the same element}}
    kernel.for %i = %c0 to %n step %c1 {
      %down = arith.addi %i, %c1 : index
      %right = arith.addi %j, %c1 : index
      %x = kernel.load %a[%down, %j] : memref<?x64xf32>
      kernel.store %x, %a[%i, %right] : memref<?x64xf32>
    }
  }
  kernel.return
}

// -----

kernel.func @may_alias(%a: memref<?x64xf32>, %b: memref<?x64xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  kernel.for %j = %c0 to %c32 step %c1 {
    // expected-remark @+1 {{may overlap}}
    kernel.for %i = %c0 to %n step %c1 {
      %x = kernel.load %a[%i, %j] : memref<?x64xf32>
      kernel.store %x, %b[%i, %j] : memref<?x64xf32>
    }
  }
  kernel.return
}

// -----

kernel.func @barrier(%a: memref<?x64xf32> {cfg.noalias}, %b: memref<?x64xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  kernel.for %j = %c0 to %c32 step %c1 {
    // expected-remark @+1 {{no access may pass the 'kernel.barrier'}}
    kernel.for %i = %c0 to %n step %c1 {
      %x = kernel.load %a[%i, %j] : memref<?x64xf32>
      kernel.store %x, %b[%i, %j] : memref<?x64xf32>
      kernel.barrier
    }
  }
  kernel.return
}

// -----

kernel.func @triangle(%a: memref<?x64xf32> {cfg.noalias}, %b: memref<?x64xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  kernel.for %j = %c0 to %c32 step %c1 {
    // expected-remark @+1 {{its bounds change}}
    kernel.for %i = %j to %n step %c1 {
      %x = kernel.load %a[%i, %j] : memref<?x64xf32>
      kernel.store %x, %b[%i, %j] : memref<?x64xf32>
    }
  }
  kernel.return
}

// -----

kernel.func @imperfect(%a: memref<?x64xf32> {cfg.noalias}, %b: memref<?x64xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  kernel.for %j = %c0 to %c32 step %c1 {
    %top = kernel.load %a[%c0, %j] : memref<?x64xf32>
    // expected-remark @+1 {{stands between}}
    kernel.for %i = %c0 to %n step %c1 {
      kernel.store %top, %b[%i, %j] : memref<?x64xf32>
    }
  }
  kernel.return
}

// -----

kernel.func @exact_sum(%a: memref<?x64xf32>, %start: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %sum = kernel.for %j = %c0 to %c32 step %c1 iter_args(%outer = %start) -> (f32) {
    // expected-remark @+1 {{lacks 'reassoc'}}
    %column = kernel.for %i = %c0 to %n step %c1 iter_args(%so_far = %outer) -> (f32) {
      %x = kernel.load %a[%i, %j] : memref<?x64xf32>
      %next = arith.addf %so_far, %x : f32
      kernel.yield %next : f32
    }
    kernel.yield %column : f32
  }
  kernel.store %sum, %a[%c0, %c0] : memref<?x64xf32>
  kernel.return
}

// -----

kernel.func @free_sum(%a: memref<?x64xf32>, %start: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %sum = kernel.for %j = %c0 to %c32 step %c1 iter_args(%outer = %start) -> (f32) {
    // expected-remark @+1 {{interchanged with}}
    %column = kernel.for %i = %c0 to %n step %c1 iter_args(%so_far = %outer) -> (f32) {
      %x = kernel.load %a[%i, %j] : memref<?x64xf32>
      %next = arith.addf %so_far, %x fastmath<reassoc> : f32
      kernel.yield %next : f32
    }
    kernel.yield %column : f32
  }
  kernel.store %sum, %a[%c0, %c0] : memref<?x64xf32>
  kernel.return
}

// -----

// CHECK-LABEL: @own_row
// CHECK: kernel.local_id x
// CHECK: kernel.for
kernel.func @own_row(%a: memref<?x64xf32> {cfg.noalias}, %b: memref<?x64xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %me = kernel.global_id x
  // expected-remark @+1 {{interchanged with the work-items of its group}}
  kernel.for %j = %c0 to %c32 step %c1 {
    %x = kernel.load %a[%me, %j] : memref<?x64xf32>
    kernel.store %x, %b[%me, %j] : memref<?x64xf32>
  }
  kernel.return
}

// -----

kernel.func @running(%a: memref<?x64xf32> {cfg.noalias}, %b: memref<?x64xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %me = kernel.global_id x
  // expected-remark @+1 {{may touch the same element}}
  kernel.for %j = %c0 to %c32 step %c1 {
    %right = arith.addi %j, %c1 : index
    %x = kernel.load %a[%me, %j] : memref<?x64xf32>
    kernel.store %x, %a[%me, %right] : memref<?x64xf32>
  }
  kernel.return
}

// -----

// Another work-item would now have written what this one reads.
kernel.func @read_back(%a: memref<?x64xf32> {cfg.noalias}, %b: memref<?x64xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %me = kernel.global_id x
  // expected-remark @+1 {{with no barrier between}}
  kernel.for %j = %c0 to %c32 step %c1 {
    %x = kernel.load %a[%me, %j] : memref<?x64xf32>
    kernel.store %x, %b[%me, %j] : memref<?x64xf32>
  }
  %first = kernel.load %b[%me, %c0] : memref<?x64xf32>
  kernel.return
}

// -----

kernel.func @read_after_barrier(%a: memref<?x64xf32> {cfg.noalias}, %b: memref<?x64xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %me = kernel.global_id x
  // expected-remark @+1 {{interchanged with the work-items}}
  kernel.for %j = %c0 to %c32 step %c1 {
    %x = kernel.load %a[%me, %j] : memref<?x64xf32>
    kernel.store %x, %b[%me, %j] : memref<?x64xf32>
  }
  kernel.barrier
  %first = kernel.load %b[%me, %c0] : memref<?x64xf32>
  kernel.return
}

// -----

kernel.func @own_value(%a: memref<?x64xf32> {cfg.noalias}, %b: memref<?x64xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %me = kernel.global_id x
  %first = kernel.load %b[%me, %c0] : memref<?x64xf32>
  // expected-remark @+1 {{does not follow from its id alone}}
  kernel.for %j = %c0 to %c32 step %c1 {
    kernel.store %first, %a[%me, %j] : memref<?x64xf32>
  }
  kernel.return
}

// -----

kernel.func @unknown_length(%a: memref<?x64xf32> {cfg.noalias}, %b: memref<?x64xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %me = kernel.global_id x
  // expected-remark @+1 {{trip count is not a constant}}
  kernel.for %j = %c0 to %n step %c1 {
    %x = kernel.load %a[%me, %j] : memref<?x64xf32>
    kernel.store %x, %b[%me, %j] : memref<?x64xf32>
  }
  kernel.return
}
