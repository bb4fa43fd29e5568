// A branch and its target agree on types, whichever of them converts.
// RUN: waveloom opt %s --rules %S/Inputs/widen.loom --widen --allow-unregistered-dialect | FileCheck %s

// An unregistered op may pass any of its operands, and those keep their types.
// CHECK-LABEL: @unregistered(%arg0: i64, %arg1: i1) -> i64
// CHECK: "other.br"(%{{.*}})[^[[END:.*]]] : (i32) -> ()
// CHECK: cf.br ^[[END]](%{{.*}} : i32)
// CHECK: ^[[END]](%[[OLD:.*]]: i32):
// CHECK-NEXT: %[[NEW:.*]] = builtin.unrealized_conversion_cast %[[OLD]] : i32 to i64
// CHECK-NEXT: return %[[NEW]]
func.func @unregistered(%x: i32, %c: i1) -> i32 {
  cf.cond_br %c, ^unknown, ^known
^unknown:
  "other.br"(%x)[^end] : (i32) -> ()
^known:
  cf.br ^end(%x : i32)
^end(%y: i32):
  return %y : i32
}

// CHECK-LABEL: @switch(%arg0: i64) -> i64
// CHECK-NEXT: %[[FLAG:.*]] = builtin.unrealized_conversion_cast %arg0 : i64 to i32
// CHECK-NEXT: cf.switch %[[FLAG]] : i32
// CHECK-NEXT: default: ^{{.*}}(%arg0 : i64)
func.func @switch(%x: i32) -> i32 {
  cf.switch %x : i32, [default: ^end(%x : i32), 1: ^end(%x : i32)]
^end(%y: i32):
  return %y : i32
}
