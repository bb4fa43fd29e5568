// The locations of ops and of block arguments come through.
// REQUIRES: mlir-opt-22
// DEFINE: %{mlir} = mlir-opt-22 --mlir-print-debuginfo --mlir-print-local-scope
// RUN: %{mlir} %s -o %t.mlir
// RUN: waveloom opt %s --mlir-print-debuginfo | %{mlir} | diff - %t.mlir
// RUN: waveloom opt %s --mlir-print-debuginfo --mlir-print-op-generic | %{mlir} | diff - %t.mlir

module {
  func.func @f(%a: i32 {test.note} loc("a.c":1:8 to :13)) -> i32 {
    cf.br ^next(%a : i32) loc(callsite("inner" at "a.c":6:7))
  ^next(%b: i32 loc(#later)):
    return %b : i32 loc(fused<"why">["a.c":2:1, "b.c":3:1])
  } loc("f"("a.c":1:1))
} loc(unknown)
#later = loc("a.c":4:5)
