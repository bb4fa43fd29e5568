// Every kind of type and attribute, spelled as MLIR spells it.
// RUN: waveloom opt %s --allow-unregistered-dialect -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: waveloom opt %t.mlir --allow-unregistered-dialect | diff - %t.mlir

!pair = tuple<i32, tuple<>>
#list = [1, 2.5, "x", unit]

// CHECK: "test.types"() {a = [i1, si8, ui64, i128, index, f16, bf16, f32, f64, none], b = tuple<i32, tuple<>>}
"test.types"() {b = !pair, a = [i1, si8, ui64, i128, index, f16, bf16, f32, f64, none]} : () -> ()
// CHECK: [vector<4xf32>, tensor<0x?xi8>, tensor<f32>, memref<?x8xf32, 3>, (i32) -> (() -> ()), !other.t<"a>", (b) -> c>]
"test.shaped"() {a = [vector<4 x f32>, tensor<0x?xi8>, tensor<f32>, memref<?x8xf32, 3>, (i32) -> (() -> ()), !other.t<"a>", (b) -> c>]} : () -> ()
// CHECK: [-1 : i8, 255 : ui8, -128 : si8, true, false, 16 : index, -170141183460469231731687303715884105728 : i128]
"test.integers"() {a = [255 : i8, 0xff : ui8, -128 : si8, 1 : i1, false, 0x10 : index, 0x80000000000000000000000000000000 : i128]} : () -> ()
// CHECK: [1.000000e-01 : f32, -0.000000e+00, 0x7FC00001 : f32, 0xFC00 : f16, 1.6777215e+07 : f32, 3.141592653589793e+00, 3.339844e-01 : bf16]
"test.floats"() {a = [0.1 : f32, -0.0, 0x7fc00001 : f32, 0xFC00 : f16, 16777215.0 : f32, 3.141592653589793, 0.33333 : bf16]} : () -> ()
// CHECK: {a = "\22\\\0A\09\FF", b = @a::@"b c", c = [1, 2.500000e+00, "x", unit], d = {e, f = #other<raw [text]>}, "g h"}
"test.others"() {"g h", a = "\"\\\n\t\ff", b = @a::@"b c", c = #list, d = {f = #other<raw [text]>, e}} : () -> ()
// CHECK: [array<i32: 1, -2>, array<f32>, array<i1: true>]
"test.arrays"() {a = [array<i32: 1, -2>, array<f32>, array<i1: true>]} : () -> ()
// CHECK: {a = dense<7> : vector<2xi8>, b = dense<{{\[}}[1, 2], [3, 4]]> : tensor<2x2xi32>, c = dense<[1, 512]> : vector<2xi16>, d = dense<> : tensor<0xf32>}
"test.dense"() {a = dense<[7, 7]> : vector<2xi8>, b = dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>, c = dense<"0x01000002"> : vector<2xi16>, d = dense<> : tensor<0xf32>} : () -> ()
// CHECK: loc(fused["f.c":1:2, callsite("g"("f.c":3:4) at unknown), "h"])
"test.location"() {a = loc(fused["f.c":1:2, callsite("g"("f.c":3:4) at unknown), "h"])} : () -> ()

// CHECK:      %0 = "test.regions"() <{p = 1 : i32}> ({
// CHECK-NEXT: ^bb0(%arg0: i32):
// CHECK-NEXT:   "test.branch"(%arg0, %1)[^bb1] : (i32, f32) -> ()
// CHECK-NEXT: ^bb1:
// CHECK-NEXT: }, {
// CHECK-NEXT: }) {q} : () -> i32
%result = "test.regions"() <{p = 1 : i32}> ({
^entry(%a: i32):
  "test.branch"(%a, %later)[^next] : (i32, f32) -> ()
^next:
}, {}) {q} : () -> i32
%later = "test.define"() : () -> f32
