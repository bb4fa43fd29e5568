// Folds that mlir-opt does not make, with the values that the ops are defined to give.
// RUN: waveloom opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @downward(
// CHECK-NEXT: dense<[1.000000e+00, -1.000977e+00]>
func.func @downward() -> vector<2xf16> {
  %halfway = arith.constant dense<[1.00048828125, -1.00048828125]> : vector<2xf32>
  %r = arith.truncf %halfway downward : vector<2xf32> to vector<2xf16>
  return %r : vector<2xf16>
}

// CHECK-LABEL: @upward(
// CHECK-NEXT: dense<[1.000977e+00, -1.000000e+00]>
func.func @upward() -> vector<2xf16> {
  %halfway = arith.constant dense<[1.00048828125, -1.00048828125]> : vector<2xf32>
  %r = arith.truncf %halfway upward : vector<2xf32> to vector<2xf16>
  return %r : vector<2xf16>
}

// CHECK-LABEL: @toward_zero(
// CHECK-NEXT: dense<[1.000000e+00, -1.000000e+00]>
func.func @toward_zero() -> vector<2xf16> {
  %halfway = arith.constant dense<[1.00048828125, -1.00048828125]> : vector<2xf32>
  %r = arith.truncf %halfway toward_zero : vector<2xf32> to vector<2xf16>
  return %r : vector<2xf16>
}

// CHECK-LABEL: @to_nearest_away(
// CHECK-NEXT: dense<[1.000977e+00, -1.000977e+00]>
func.func @to_nearest_away() -> vector<2xf16> {
  %halfway = arith.constant dense<[1.00048828125, -1.00048828125]> : vector<2xf32>
  %r = arith.truncf %halfway to_nearest_away : vector<2xf32> to vector<2xf16>
  return %r : vector<2xf16>
}

// CHECK-LABEL: @fpowi(
// CHECK-NEXT: dense<[-8.000000e+00, 2.500000e-01]>
func.func @fpowi() -> tensor<2xf32> {
  %a = arith.constant dense<-2.0> : tensor<2xf32>
  %b = arith.constant dense<[3, -2]> : tensor<2xi32>
  %r = math.fpowi %a, %b : tensor<2xf32>, tensor<2xi32>
  return %r : tensor<2xf32>
}

// CHECK-LABEL: @clampf(
// CHECK-NEXT: dense<[0.000000e+00, 1.000000e+00]>
func.func @clampf() -> tensor<2xf32> {
  %a = arith.constant dense<[-5.0, 5.0]> : tensor<2xf32>
  %low = arith.constant dense<0.0> : tensor<2xf32>
  %high = arith.constant dense<1.0> : tensor<2xf32>
  %r = math.clampf %a to [%low, %high] : tensor<2xf32>
  return %r : tensor<2xf32>
}

// CHECK-LABEL: @cbrt(
// CHECK-NEXT: constant -3.000000e+00
func.func @cbrt() -> f32 {
  %a = arith.constant -27.0 : f32
  %r = math.cbrt %a : f32
  return %r : f32
}

// CHECK-LABEL: @sincos(
// CHECK-NEXT: constant 1.000000e+00
func.func @sincos() -> f32 {
  %a = arith.constant 0.0 : f32
  %sin, %r = math.sincos %a : f32
  return %r : f32
}

// CHECK-LABEL: @no_constant_of_unknown_shape(
// CHECK-NEXT: arith.subi
func.func @no_constant_of_unknown_shape(%a: tensor<?xi32>) -> tensor<?xi32> {
  %r = arith.subi %a, %a : tensor<?xi32>
  return %r : tensor<?xi32>
}

// CHECK-LABEL: @no_widths_of_tensors(
// CHECK-NEXT: arith.extsi
func.func @no_widths_of_tensors(%a: tensor<2xi8>) -> tensor<2xi16> {
  %w = arith.extsi %a : tensor<2xi8> to tensor<2xi32>
  %r = arith.trunci %w : tensor<2xi32> to tensor<2xi16>
  return %r : tensor<2xi16>
}

// CHECK-LABEL: @isnan(
// CHECK-NEXT: dense<[true, false, false, false, false]>
func.func @isnan() -> tensor<5xi1> {
  %a = arith.constant dense<[0x7FC00000, 0xFF800000, 0.0, 1.0e-40, -2.0]> : tensor<5xf32>
  %r = math.isnan %a : tensor<5xf32>
  return %r : tensor<5xi1>
}

// CHECK-LABEL: @isinf(
// CHECK-NEXT: dense<[false, true, false, false, false]>
func.func @isinf() -> tensor<5xi1> {
  %a = arith.constant dense<[0x7FC00000, 0xFF800000, 0.0, 1.0e-40, -2.0]> : tensor<5xf32>
  %r = math.isinf %a : tensor<5xf32>
  return %r : tensor<5xi1>
}

// CHECK-LABEL: @isfinite(
// CHECK-NEXT: dense<[false, false, true, true, true]>
func.func @isfinite() -> tensor<5xi1> {
  %a = arith.constant dense<[0x7FC00000, 0xFF800000, 0.0, 1.0e-40, -2.0]> : tensor<5xf32>
  %r = math.isfinite %a : tensor<5xf32>
  return %r : tensor<5xi1>
}

// CHECK-LABEL: @isnormal(
// CHECK-NEXT: dense<[false, false, false, false, true]>
func.func @isnormal() -> tensor<5xi1> {
  %a = arith.constant dense<[0x7FC00000, 0xFF800000, 0.0, 1.0e-40, -2.0]> : tensor<5xf32>
  %r = math.isnormal %a : tensor<5xf32>
  return %r : tensor<5xi1>
}
