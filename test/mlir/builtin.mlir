// MLIR reads both of our forms as it reads the source, and we read both of its forms as we read the source.
// REQUIRES: mlir-opt-22
// DEFINE: %{mlir} = mlir-opt-22 --allow-unregistered-dialect
// DEFINE: %{ours} = waveloom opt --allow-unregistered-dialect
// RUN: %{mlir} %s --mlir-print-op-generic -o %t.generic
// RUN: %{ours} %s -o %t.ours
// RUN: %{mlir} %t.ours --mlir-print-op-generic | diff - %t.generic
// RUN: %{ours} %t.generic --mlir-print-op-generic | %{mlir} --mlir-print-op-generic | diff - %t.generic

#map = affine_map<(i, j)[n] -> (i * 2 + n, -(i + j) floordiv 3, j mod 4 - (i ceildiv n), 7 * -i)>
!pair = tuple<i1, complex<f16>>
#file = #llvm.di_file<"a.c" in "/src">
#unit = #llvm.di_compile_unit<id = distinct[3]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = false, emissionKind = None>

"foo.types"() {a = [!pair, si7, ui200, i0, tuple<>, vector<f32>, vector<2x[4]xindex>, vector<70000xi1>, vector<2x!llvm.ptr>]} : () -> ()
"foo.shaped"() {a = [tensor<*xf80>, tensor<?x0xtf32, "code">, memref<*xi8, 2>, memref<2x?xf32, strided<[?, -1], offset: 3>, "far">]} : () -> ()
"foo.layouts"() {a = [memref<4xf32, affine_map<(i) -> (i)>, 0>, memref<2x2xf32, affine_map<(i, j) -> (j, i)>>]} : () -> ()
"foo.affine"() {a = #map, b = affine_set<(i)[n] : (i >= 0, i <= n - 1, i * 2 == n)>, c = affine_map<() -> ()>} : () -> ()
"foo.integers"() {a = [-1 : i129, 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF : i144, 123456789012345678901234567890123456789012 : ui256]} : () -> ()
"foo.wide_floats"() {a = [0.1 : f80, 0.1 : f128, 0.1 : tf32, 1.0e-40 : tf32]} : () -> ()
"foo.small_floats"() {a = [0.3 : f8E5M2, 1.0e9 : f8E5M2, 0.3 : f8E4M3, 0.3 : f8E3M4, 448.0 : f8E4M3FN, 500.0 : f8E4M3FN, -0.002 : f8E4M3FN]} : () -> ()
"foo.no_minus_zero"() {a = [-0.0 : f8E5M2FNUZ, 300.0 : f8E4M3FNUZ, -0.3 : f8E4M3B11FNUZ, 3.0 : f8E8M0FNU, 0.0 : f8E8M0FNU]} : () -> ()
"foo.finite"() {a = [9.0 : f6E2M3FN, -0.3 : f6E3M2FN, 2.5 : f4E2M1FN, 0.25 : f4E2M1FN]} : () -> ()
"foo.dense"() {
  a = dense<[(1, -2), (3, 4)]> : tensor<2xcomplex<i4>>, b = dense<(1.5, 0x7FC00000)> : tensor<3xcomplex<f32>>,
  c = dense<[["a", "b"]]> : tensor<1x2x!foo.text>, d = dense<[-1, 340282366920938463463374607431768211456]> : tensor<2xi200>,
  e = dense<"0x05"> : tensor<3xi1>, f = dense<1> : tensor<1000000000x1000000000xi8>, g = dense<[1, 2]> : memref<2xindex>,
  h = dense<"0x000102030405060708090A0B0C0D0E0F101112131415161718191A1B1C1D1E1F202122232425262728292A2B2C2D2E2F303132333435363738393A3B3C3D3E3F404142434445464748494A4B4C4D4E4F505152535455565758595A5B5C5D5E5F6061626364"> : tensor<101xi8>
} : () -> ()
"foo.sparse"() {a = sparse<[[0, 1], [2, 0]], [1.5, 2.5]> : tensor<3x2xf32>, b = sparse<> : tensor<2xi8>, c = sparse<1, 7> : vector<2x2xi32>} : () -> ()
"foo.others"() <{kept = 1 : i8}> {a = "text" : i32, b = #foo.raw<1> : f32, c = #foo<wrapped<[1]>>, d = #unit, e = #arith.fastmath<nnan>} : () -> ()
"foo.distinct"() {a = distinct[1]<5>, b = distinct[2]<5>, c = distinct[1]<5>} : () -> ()
"foo.locations"() {a = loc("a.c":1:2 to :9), b = loc(fused<#file>["a.c":1:2 to 3:4, "name"])} : () -> ()
"foo.resource"() {a = dense_resource<weights> : tensor<2xi16>} : () -> ()
"foo.unknown_shape"() {a = dense<[1, 2]> : !spirv.arm.tensor<2xi32>} : () -> ()
"amdgpu.lds_barrier"() : () -> ()
%undeclared = "vector.vscale"() : () -> index

{-#
  dialect_resources: {
    builtin: {
      weights: "0x0200000001000200"
    }
  }
#-}
