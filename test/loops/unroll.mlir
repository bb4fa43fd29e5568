// RUN: waveloom opt %s --split-input-file --remarks --verify-diagnostics \
// RUN:   --pass-pipeline 'builtin.module(kernel.func(unroll-loops, canonicalize, cse))' | FileCheck %s

// Neighbouring accesses become one, and the old loop takes what is left.
// CHECK-LABEL: @wide
// CHECK: kernel.for
// CHECK-NEXT: kernel.load_vector {{.*}} vector<4xf32>
// CHECK: kernel.store_vector
// CHECK: kernel.for
// CHECK-NEXT: kernel.load %
kernel.func @wide(%a: memref<?xf32> {cfg.noalias}, %b: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-remark @+1 {{unrolled by 4}}
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %b[%i] : memref<?xf32>
  }
  kernel.return
}

// -----

kernel.func @may_alias(%a: memref<?xf32>, %b: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-remark @+1 {{not unrolled: its iterations could not overlap: the buffers of the 'kernel.store'}}
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %b[%i] : memref<?xf32>
  }
  kernel.return
}

// -----

// Each iteration reads what the last wrote.
kernel.func @recurrence(%a: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-remark @+1 {{may touch the same element}}
  kernel.for %i = %c0 to %n step %c1 {
    %next = arith.addi %i, %c1 : index
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %a[%next] : memref<?xf32>
  }
  kernel.return
}

// -----

// The other way round, each reads what a later one overwrites.
kernel.func @shift(%a: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-remark @+1 {{unrolled by 4}}
  kernel.for %i = %c0 to %n step %c1 {
    %next = arith.addi %i, %c1 : index
    %x = kernel.load %a[%next] : memref<?xf32>
    kernel.store %x, %a[%i] : memref<?xf32>
  }
  kernel.return
}

// -----

// The GCD test: even elements are written, and odd ones read.
kernel.func @parity(%a: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  // expected-remark @+1 {{unrolled by 4}}
  kernel.for %i = %c0 to %n step %c1 {
    %twice = arith.muli %i, %c2 : index
    %odd = arith.addi %twice, %c1 : index
    %even = arith.muli %i, %c4 : index
    %x = kernel.load %a[%odd] : memref<?xf32>
    kernel.store %x, %a[%even] : memref<?xf32>
  }
  kernel.return
}

// -----

// Banerjee's bounds: the first loop ends before it reads what it wrote, and the second does not.
kernel.func @bounds(%a: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c100 = arith.constant 100 : index
  %c101 = arith.constant 101 : index
  // expected-remark @+1 {{unrolled by 8}}
  kernel.for %i = %c0 to %c100 step %c1 {
    %far = arith.addi %i, %c100 : index
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %a[%far] : memref<?xf32>
  }
  // expected-remark @+1 {{may touch the same element}}
  kernel.for %i = %c0 to %c101 step %c1 {
    %far = arith.addi %i, %c100 : index
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %a[%far] : memref<?xf32>
  }
  kernel.return
}

// -----

// In a narrow counter, an addition that may wrap hides the subscript.
kernel.func @narrow(%a: memref<?xf32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  // expected-remark @+1 {{unrolled by 4}}
  kernel.for %i = %zero to %n step %one : i32 {
    %sum = arith.addi %i, %n overflow<nsw> : i32
    %at = arith.index_cast %sum : i32 to index
    %x = kernel.load %a[%at] : memref<?xf32>
    kernel.store %x, %a[%at] : memref<?xf32>
  }
  // expected-remark @+1 {{may touch the same element}}
  kernel.for %i = %zero to %n step %one : i32 {
    %sum = arith.addi %i, %n : i32
    %at = arith.index_cast %sum : i32 to index
    %x = kernel.load %a[%at] : memref<?xf32>
    kernel.store %x, %a[%at] : memref<?xf32>
  }
  kernel.return
}

// -----

// With a stride of 0, all indices name one element.
kernel.func @broadcast(%a: memref<?xf32, strided<[0]>>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-remark @+1 {{may touch the same element}}
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xf32, strided<[0]>>
    kernel.store %x, %a[%i] : memref<?xf32, strided<[0]>>
  }
  kernel.return
}

// -----

kernel.func @barrier(%a: memref<?xf32> {cfg.noalias}, %b: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-remark @+1 {{no access may pass the 'kernel.barrier'}}
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %b[%i] : memref<?xf32>
    kernel.barrier
  }
  kernel.return
}

// -----

kernel.func @ballot(%a: memref<?xi1> {cfg.noalias}, %b: memref<?xi64>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-remark @+1 {{'kernel.ballot' on line}}
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xi1>
    %votes = kernel.ballot %x
    kernel.store %votes, %b[%i] : memref<?xi64>
  }
  kernel.return
}

// -----

// A full unrolling keeps a dependence by the order of its copies.
// CHECK-LABEL: @in_order
// CHECK-NOT: kernel.for
// CHECK: kernel.load
// CHECK-NEXT: kernel.store
// CHECK-NEXT: kernel.load
// CHECK-NEXT: kernel.store
// CHECK-NEXT: kernel.return
kernel.func @in_order(%a: memref<?xf32>, %b: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  // expected-remark @+1 {{unrolled fully, 2 times, but a load must wait}}
  kernel.for %i = %c0 to %c2 step %c1 {
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %b[%i] : memref<?xf32>
  } {unroll = 2}
  kernel.return
}

// -----

// CHECK-LABEL: @one_buffer
// CHECK: kernel.alloc
// CHECK-NOT: kernel.alloc
// CHECK: kernel.return
kernel.func @one_buffer(%x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  // expected-remark @+1 {{unrolled fully, 4 times}}
  kernel.for %i = %c0 to %c4 step %c1 {
    %own = kernel.alloc : memref<4xf32, #kernel.shared>
    kernel.store %x, %own[%i] : memref<4xf32, #kernel.shared>
  }
  kernel.return
}

// -----

kernel.func @hints(%a: memref<?xf32> {cfg.noalias}, %b: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-remark @+1 {{unrolled by 8}}
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %b[%i] : memref<?xf32>
  } {trip_count = 1000}
  // expected-remark @+1 {{it runs too few iterations}}
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %b[%i] : memref<?xf32>
  } {trip_count = 3}
  // expected-remark @+1 {{unrolled by 3}}
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %b[%i] : memref<?xf32>
  } {unroll = 3}
  // expected-remark @+1 {{its attribute says so}}
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %b[%i] : memref<?xf32>
  } {unroll = 1}
  // expected-remark @+1 {{the copies would be too large}}
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %b[%i] : memref<?xf32>
  } {unroll = 100000}
  kernel.return
}

// -----

kernel.func @any_step(%a: memref<?xf32> {cfg.noalias}, %b: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  // expected-remark @+1 {{a multiple of its step might overflow}}
  kernel.for %i = %c0 to %n step %n {
    %x = kernel.load %a[%i] : memref<?xf32>
    kernel.store %x, %b[%i] : memref<?xf32>
  }
  kernel.return
}

// -----

kernel.func @budget(%a: memref<?xvector<8xf32>> {cfg.noalias}, %b: memref<?xvector<8xf32>>, %n: index)
    attributes {max_vgprs = 64} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-remark @+1 {{unrolled by 4}}
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xvector<8xf32>>
    kernel.store %x, %b[%i] : memref<?xvector<8xf32>>
  }
  kernel.return
}

// -----

kernel.func @budget(%a: memref<?xvector<8xf32>> {cfg.noalias}, %b: memref<?xvector<8xf32>>, %n: index)
    attributes {min_waves = 10} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-remark @+1 {{unrolled by 2}}
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xvector<8xf32>>
    kernel.store %x, %b[%i] : memref<?xvector<8xf32>>
  }
  kernel.return
}

// -----

kernel.func @budget(%a: memref<?xvector<8xf32>> {cfg.noalias}, %b: memref<?xvector<8xf32>>, %n: index)
    attributes {max_vgprs = 16} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-remark @+1 {{the budget is 16}}
  kernel.for %i = %c0 to %n step %c1 {
    %x = kernel.load %a[%i] : memref<?xvector<8xf32>>
    kernel.store %x, %b[%i] : memref<?xvector<8xf32>>
  }
  kernel.return
}

// -----

// The bounds of a longer step are worked out in 64 bits.
kernel.func @wide_counter(%a: memref<1xi128>, %lower: i128, %upper: i128) {
  %c0 = arith.constant 0 : index
  %size = kernel.group_size x
  %step = arith.index_cast %size : index to i128
  // expected-remark @+1 {{it counts in more than 64 bits}}
  kernel.for %i = %lower to %upper step %step : i128 {
    kernel.store %i, %a[%c0] : memref<1xi128>
  } {unroll = 2}
  kernel.return
}
