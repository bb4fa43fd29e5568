// RUN: waveloom opt %s --verify-roundtrip | FileCheck %s

// CHECK: unrealized_conversion_cast %arg0, %arg0 {a.b}{{$}}
func.func @f(%x: i32) {
  "builtin.unrealized_conversion_cast"(%x, %x) {a.b} : (i32, i32) -> ()
  return
}
