// Legal ops keep their types, and values are materialised only where the two kinds of type meet.
// DEFINE: %{opt} = waveloom opt %s --rules %S/Inputs/complex.loom --rules %S/Inputs/partial.loom --allow-unregistered-dialect
// RUN: %{opt} --sums-with-casts | FileCheck %s --check-prefixes=CHECK,CASTS
// RUN: %{opt} --sums-with-parts | FileCheck %s --check-prefixes=CHECK,PARTS

// A later conversion drops the casts that it has no need of.
// RUN: %{opt} --sums-with-casts --convert-cx-to-arith | FileCheck %s --check-prefix=LATER
// LATER-LABEL: @sum(%arg0: f32, %arg1: f32) -> (f32, f32)
// LATER-NOT: unrealized
// LATER: return

// CHECK-LABEL: @sum(%arg0: !cx.number) -> !cx.number
// CHECK-NEXT: %[[C:.*]] = cx.conj %arg0
// CASTS-NEXT: unrealized_conversion_cast %[[C]] : !cx.number to f32, f32
// PARTS-NEXT: cx.re %[[C]]
// PARTS-NEXT: cx.im %[[C]]
// CHECK-NEXT: %[[RE:.*]] = arith.addf
// CHECK-NEXT: %[[IM:.*]] = arith.addf
// CASTS-NEXT: %[[S:.*]] = builtin.unrealized_conversion_cast %[[RE]], %[[IM]] : f32, f32 to !cx.number
// PARTS-NEXT: %[[S:.*]] = cx.make %[[RE]], %[[IM]]
// CHECK-NEXT: return %[[S]]
func.func @sum(%z: !cx.number) -> !cx.number {
  %conjugate = cx.conj %z
  %sum = cx.add %conjugate, %conjugate
  return %sum : !cx.number
}

// CHECK-LABEL: @region
// CHECK-NEXT: "other.scope"
// CHECK-NEXT: ^bb0(%[[Z:.*]]: !cx.number):
// CHECK-NEXT: "other.yield"(%[[Z]]) : (!cx.number) -> ()
func.func @region() {
  "other.scope"() ({
  ^bb0(%z: !cx.number):
    "other.yield"(%z) : (!cx.number) -> ()
  }) : () -> ()
  return
}
