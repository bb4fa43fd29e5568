// We fold what mlir-opt folds here, and to the same values.
// REQUIRES: mlir-opt-22
// RUN: mlir-opt-22 %s --canonicalize -o %t.theirs
// RUN: waveloom opt %s --canonicalize | mlir-opt-22 | diff - %t.theirs

func.func @floordivsi() -> vector<6xi8> {
  %a = arith.constant dense<[7, -7, 7, -7, 6, 0]> : vector<6xi8>
  %b = arith.constant dense<[2, 2, -2, -2, 3, -5]> : vector<6xi8>
  %r = arith.floordivsi %a, %b : vector<6xi8>
  return %r : vector<6xi8>
}

func.func @ceildivsi() -> vector<6xi8> {
  %a = arith.constant dense<[7, -7, 7, -7, 6, 0]> : vector<6xi8>
  %b = arith.constant dense<[2, 2, -2, -2, 3, -5]> : vector<6xi8>
  %r = arith.ceildivsi %a, %b : vector<6xi8>
  return %r : vector<6xi8>
}

func.func @ceildivui() -> vector<6xi8> {
  %a = arith.constant dense<[7, -7, 7, -7, 6, 0]> : vector<6xi8>
  %b = arith.constant dense<[2, 2, -2, -2, 3, -5]> : vector<6xi8>
  %r = arith.ceildivui %a, %b : vector<6xi8>
  return %r : vector<6xi8>
}

func.func @ipowi() -> vector<6xi8> {
  %a = arith.constant dense<[3, -2, -1, 1, 5, 0]> : vector<6xi8>
  %b = arith.constant dense<[5, 3, -3, -9, -1, 0]> : vector<6xi8>
  %r = math.ipowi %a, %b : vector<6xi8>
  return %r : vector<6xi8>
}

func.func @mulsi_extended() -> i8 {
  %a = arith.constant -100 : i8
  %b = arith.constant 77 : i8
  %low, %r = arith.mulsi_extended %a, %b : i8
  return %r : i8
}

func.func @mului_extended() -> i8 {
  %a = arith.constant -100 : i8
  %b = arith.constant 77 : i8
  %low, %r = arith.mului_extended %a, %b : i8
  return %r : i8
}

func.func @carry() -> i1 {
  %a = arith.constant -100 : i8
  %sum, %r = arith.addui_extended %a, %a : i8, i1
  return %r : i1
}

func.func @tan() -> f32 {
  %a = arith.constant 0.5 : f32
  %r = math.tan %a : f32
  return %r : f32
}

func.func @asin() -> f32 {
  %a = arith.constant 0.5 : f32
  %r = math.asin %a : f32
  return %r : f32
}

func.func @acos() -> f32 {
  %a = arith.constant 0.5 : f32
  %r = math.acos %a : f32
  return %r : f32
}

func.func @atan() -> f32 {
  %a = arith.constant 0.5 : f32
  %r = math.atan %a : f32
  return %r : f32
}

func.func @sinh() -> f32 {
  %a = arith.constant 0.5 : f32
  %r = math.sinh %a : f32
  return %r : f32
}

func.func @cosh() -> f32 {
  %a = arith.constant 0.5 : f32
  %r = math.cosh %a : f32
  return %r : f32
}

func.func @tanh() -> f32 {
  %a = arith.constant 0.5 : f32
  %r = math.tanh %a : f32
  return %r : f32
}

func.func @asinh() -> f32 {
  %a = arith.constant 1.0 : f32
  %r = math.asinh %a : f32
  return %r : f32
}

func.func @atanh() -> f32 {
  %a = arith.constant 0.5 : f32
  %r = math.atanh %a : f32
  return %r : f32
}

func.func @erf() -> f32 {
  %a = arith.constant 0.5 : f32
  %r = math.erf %a : f32
  return %r : f32
}

func.func @erfc() -> f32 {
  %a = arith.constant 0.5 : f32
  %r = math.erfc %a : f32
  return %r : f32
}

func.func @expm1() -> f32 {
  %a = arith.constant 0.5 : f32
  %r = math.expm1 %a : f32
  return %r : f32
}

func.func @log1p() -> f32 {
  %a = arith.constant 0.5 : f32
  %r = math.log1p %a : f32
  return %r : f32
}

func.func @acosh() -> f32 {
  %a = arith.constant 2.0 : f32
  %r = math.acosh %a : f32
  return %r : f32
}

func.func @atan2() -> tensor<2xf32> {
  %a = arith.constant dense<[1.0, -1.0]> : tensor<2xf32>
  %c = arith.constant dense<[-2.0, 4.0]> : tensor<2xf32>
  %r = math.atan2 %a, %c : tensor<2xf32>
  return %r : tensor<2xf32>
}

func.func @cancel(%a: i32, %b: i32) -> i32 {
  %s = arith.subi %a, %b : i32
  %t = arith.addi %b, %s : i32
  %x = arith.xori %t, %b : i32
  %y = arith.xori %b, %x : i32
  %r = arith.maxsi %y, %a : i32
  return %r : i32
}

func.func @casts(%a: i8) -> i16 {
  %w = arith.extui %a : i8 to i32
  %x = arith.extsi %w : i32 to i64
  %i = arith.index_cast %x : i64 to index
  %y = arith.index_cast %i : index to i64
  %r = arith.trunci %y : i64 to i16
  return %r : i16
}

func.func @tensor_casts(%a: tensor<?xi8>) -> tensor<?xi32> {
  %w = arith.extsi %a : tensor<?xi8> to tensor<?xi16>
  %r = arith.extsi %w : tensor<?xi16> to tensor<?xi32>
  return %r : tensor<?xi32>
}

func.func @compare(%a: i32) -> i1 {
  %k = arith.constant 3 : i32
  %r = arith.cmpi ult, %k, %a : i32
  return %r : i1
}

func.func @compare_self(%a: i32) -> i1 {
  %r = arith.cmpi sge, %a, %a : i32
  return %r : i1
}

func.func @floats(%a: f32) -> f32 {
  %zero = arith.constant -0.0 : f32
  %one = arith.constant 1.0 : f32
  %s = arith.addf %zero, %a : f32
  %r = arith.mulf %s, %one : f32
  return %r : f32
}

func.func @choice(%c: i1, %a: f32, %b: f32) -> f32 {
  %yes = arith.constant true
  cf.assert %yes, "never"
  %r = scf.if %c -> f32 {
    scf.yield %a : f32
  } else {
    scf.yield %b : f32
  }
  return %r : f32
}

func.func @known_case(%a: f32) -> f32 {
  %two = arith.constant 2 : index
  %r = scf.index_switch %two -> f32
  case 2 {
    %n = arith.negf %a : f32
    scf.yield %n : f32
  }
  default {
    scf.yield %a : f32
  }
  return %r : f32
}

func.func @size(%n: index, %k: index) -> index {
  %two = arith.constant 2 : index
  %m = memref.alloc(%n, %k) : memref<?x4x?xf32>
  %r = memref.dim %m, %two : memref<?x4x?xf32>
  return %r : index
}

func.func @through_cast(%m: memref<4xf32>, %i: index) -> f32 {
  %c = memref.cast %m : memref<4xf32> to memref<?xf32>
  %r = memref.load %c[%i] : memref<?xf32>
  return %r : f32
}

func.func @element() -> i8 {
  %v = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi8>
  %r = vector.extract %v[1, 1] : i8 from vector<2x3xi8>
  return %r : i8
}

func.func @inserted(%v: vector<4xf32>, %a: f32, %b: f32) -> f32 {
  %p = vector.from_elements %a, %b : vector<2xf32>
  %e = vector.extract %p[1] : f32 from vector<2xf32>
  %w = vector.insert %e, %v [2] : f32 into vector<4xf32>
  %r = vector.extract %w[2] : f32 from vector<4xf32>
  return %r : f32
}
