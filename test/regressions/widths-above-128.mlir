// RUN: waveloom opt %s --canonicalize | FileCheck %s

// The rules tell these types apart by `width`, which once stopped at 128.
// CHECK: arith.trunci %arg0 : i200 to i160
// CHECK: arith.extui %arg0 : i200 to i220
func.func @f(%x: i200) -> (i160, i220) {
  %wide = arith.extui %x : i200 to i256
  %narrower = arith.trunci %wide : i256 to i160
  %wider = arith.trunci %wide : i256 to i220
  return %narrower, %wider : i160, i220
}
