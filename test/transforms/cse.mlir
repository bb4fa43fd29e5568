// RUN: waveloom opt %s -cse | FileCheck %s
// RUN: waveloom opt %s -cse -mlir-pass-statistics -o /dev/null 2>&1 | FileCheck %s --check-prefix COUNT
// COUNT: (S) 4 num-cse'd

// CHECK-LABEL: @dominance
// CHECK-NEXT:    %[[A:.*]] = arith.addi
// CHECK-NEXT:    cf.cond_br
// CHECK:         arith.muli %[[A]], %[[A]]
// CHECK:         arith.muli %[[A]], %[[A]]
func.func @dominance(%x: i32, %y: i32, %c: i1) -> i32 {
  %a = arith.addi %x, %y : i32
  cf.cond_br %c, ^left, ^right
^left:
  %b = arith.addi %x, %y : i32
  %l = arith.muli %a, %b : i32
  return %l : i32
^right:
  %r = arith.muli %a, %a : i32
  return %r : i32
}

// CHECK-LABEL: @regions
// CHECK-NEXT:    %[[A:.*]] = arith.addi
// CHECK-NEXT:    scf.if
// CHECK-NEXT:      arith.muli %[[A]], %[[A]]
// CHECK:         arith.muli %[[A]], %[[A]]
// CHECK-NEXT:    arith.addi {{.*}} overflow<nsw>
func.func @regions(%x: i32, %c: i1) -> (i32, i32, i32) {
  %a = arith.addi %x, %x : i32
  %r = scf.if %c -> i32 {
    %b = arith.addi %x, %x : i32
    %inside = arith.muli %b, %b : i32
    scf.yield %inside : i32
  } else {
    scf.yield %a : i32
  }
  %outside = arith.muli %a, %a : i32
  %flagged = arith.addi %x, %x overflow<nsw> : i32
  return %r, %outside, %flagged : i32, i32, i32
}

// CHECK-LABEL: @reads
// CHECK-NEXT:    %[[A:.*]] = memref.load
// CHECK-NEXT:    scf.for
// CHECK-NEXT:      memref.load
// CHECK:         %[[B:.*]] = memref.load
// CHECK-NEXT:    return %[[A]], %[[A]], %[[B]], %[[B]]
func.func @reads(%m: memref<?xi32>, %i: index, %n: index) -> (i32, i32, i32, i32) {
  %a = memref.load %m[%i] : memref<?xi32>
  %b = memref.load %m[%i] : memref<?xi32>
  scf.for %j = %i to %n step %n {
    %old = memref.load %m[%i] : memref<?xi32>
    %new = arith.muli %old, %old : i32
    memref.store %new, %m[%i] : memref<?xi32>
  }
  %c = memref.load %m[%i] : memref<?xi32>
  %d = memref.load %m[%i] : memref<?xi32>
  return %a, %b, %c, %d : i32, i32, i32, i32
}

// CHECK-LABEL: @allocations
// CHECK-COUNT-2: memref.alloc
func.func @allocations() -> (memref<i32>, memref<i32>) {
  %a = memref.alloc() : memref<i32>
  %b = memref.alloc() : memref<i32>
  return %a, %b : memref<i32>, memref<i32>
}
