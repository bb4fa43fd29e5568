// RUN: waveloom opt %s -reconcile-unrealized-casts | FileCheck %s
// RUN: waveloom opt %s -canonicalize | FileCheck %s

// CHECK-LABEL: @chains
// CHECK-NEXT:    %[[LIVE:.*]] = builtin.unrealized_conversion_cast %arg0 : i64 to f64
// CHECK-NEXT:    return %arg0, %[[LIVE]]
func.func @chains(%x: i64) -> (i64, f64) {
  %halves:2 = builtin.unrealized_conversion_cast %x : i64 to i32, i32
  %index = builtin.unrealized_conversion_cast %halves#0, %halves#1 : i32, i32 to index
  %back = builtin.unrealized_conversion_cast %index : index to i64
  %live = builtin.unrealized_conversion_cast %back : i64 to f64
  return %back, %live : i64, f64
}

// CHECK-LABEL: @swapped
// CHECK-COUNT-2: unrealized_conversion_cast
func.func @swapped(%x: i64) -> i64 {
  %halves:2 = builtin.unrealized_conversion_cast %x : i64 to i32, i32
  %other = builtin.unrealized_conversion_cast %halves#1, %halves#0 : i32, i32 to i64
  return %other : i64
}
