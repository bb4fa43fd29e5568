// RUN: waveloom opt %s -loop-invariant-code-motion | FileCheck %s

// CHECK-LABEL: @nest
// CHECK-NEXT:    arith.constant 3
// CHECK-NEXT:    arith.muli
// CHECK-NEXT:    arith.divui
// CHECK-NEXT:    scf.for
// CHECK-NEXT:      arith.addi
// CHECK-NEXT:      scf.for
// CHECK-NEXT:        arith.divsi
// CHECK-NEXT:        memref.load
// CHECK-NEXT:        memref.store
func.func @nest(%m: memref<?xindex>, %x: index, %n: index) {
  scf.for %i = %x to %n step %n {
    scf.for %j = %x to %n step %n {
      %three = arith.constant 3 : index
      %square = arith.muli %x, %x : index
      %safe = arith.divui %square, %three : index
      %row = arith.addi %safe, %i : index
      %may_trap = arith.divsi %x, %n : index
      %old = memref.load %m[%may_trap] : memref<?xindex>
      memref.store %old, %m[%row] : memref<?xindex>
    }
  }
  return
}
