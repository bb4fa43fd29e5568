// One value becomes two, in a dialect that is loaded at run time.
// DEFINE: %{opt} = waveloom opt --rules %S/Inputs/complex.loom
// RUN: %{opt} %s --verify-roundtrip --convert-cx-to-arith | FileCheck %s --implicit-check-not=cx. --implicit-check-not=unrealized

// CHECK: func.func private @outside(f32, f32) -> (f32, f32)
func.func private @outside(!cx.number) -> !cx.number

// CHECK-LABEL: @call(%arg0: f32 {test.a}, %arg1: f32 {test.a}, %arg2: i1 {test.b}) -> (f32, f32)
// CHECK-NEXT: {{.*}} = call @outside(%arg0, %arg1) : (f32, f32) -> (f32, f32)
// CHECK-NEXT: cf.cond_br %arg2, ^bb1(%arg0, %arg1 : f32, f32), ^bb1(%0{{.*}} : f32, f32)
// CHECK-NEXT: ^bb1(%[[A:.*]]: f32, %[[B:.*]]: f32):
// CHECK-NEXT: %[[N:.*]] = arith.negf %[[B]]
// CHECK-NEXT: return %[[A]], %[[N]] : f32, f32
func.func @call(%z: !cx.number {test.a}, %c: i1 {test.b}) -> !cx.number {
  %r = call @outside(%z) : (!cx.number) -> !cx.number
  cf.cond_br %c, ^next(%z : !cx.number), ^next(%r : !cx.number)
^next(%w: !cx.number):
  %conjugate = cx.conj %w
  return %conjugate : !cx.number
}

// CHECK-LABEL: @indirect
// CHECK-NEXT: %[[F:.*]] = constant @outside : (f32, f32) -> (f32, f32)
// CHECK-NEXT: call_indirect %[[F]](%arg0, %arg1) : (f32, f32) -> (f32, f32)
func.func @indirect(%z: !cx.number) -> !cx.number {
  %f = func.constant @outside : (!cx.number) -> !cx.number
  %r = func.call_indirect %f(%z) : (!cx.number) -> !cx.number
  return %r : !cx.number
}

// CHECK-LABEL: @loop
// CHECK-NEXT: scf.for {{.*}} iter_args(%[[A:.*]] = %arg0, %[[B:.*]] = %arg1) -> (f32, f32)
// CHECK-NEXT: %[[RE:.*]] = arith.addf %[[A]], %arg0
// CHECK-NEXT: %[[IM:.*]] = arith.addf %[[B]], %arg1
// CHECK-NEXT: scf.yield %[[RE]], %[[IM]] : f32, f32
func.func @loop(%z: !cx.number, %n: index) -> !cx.number {
  %sum = scf.for %i = %n to %n step %n iter_args(%w = %z) -> !cx.number {
    %next = cx.add %w, %z
    scf.yield %next : !cx.number
  }
  return %sum : !cx.number
}

// The rule builds three ops that are converted in turn.
// CHECK-LABEL: @norm(%arg0: f32, %arg1: f32) -> f32
// CHECK-NEXT: %[[N:.*]] = arith.negf %arg1
// CHECK-NEXT: %[[A:.*]] = arith.mulf %arg0, %arg0
// CHECK-NEXT: %[[B:.*]] = arith.mulf %arg1, %[[N]]
// CHECK-NEXT: %[[R:.*]] = arith.subf %[[A]], %[[B]]
// CHECK: return %[[R]]
func.func @norm(%z: !cx.number) -> f32 {
  %norm = cx.norm %z
  return %norm : f32
}
