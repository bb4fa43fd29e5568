// MLIR reads both of our forms as it reads the source, and we read both of its forms as we read the source.
// REQUIRES: mlir-opt-22
// DEFINE: %{mlir} = mlir-opt-22 --allow-unregistered-dialect
// DEFINE: %{ours} = waveloom opt --allow-unregistered-dialect
// RUN: %{mlir} %s --mlir-print-op-generic -o %t.generic
// RUN: %{ours} %s -o %t.ours
// RUN: %{mlir} %t.ours --mlir-print-op-generic | diff - %t.generic
// RUN: %{ours} %t.generic --mlir-print-op-generic | %{mlir} --mlir-print-op-generic | diff - %t.generic
// RUN: %{mlir} %s -o %t.theirs
// RUN: %{ours} %t.theirs | diff - %t.ours
// RUN: %{ours} %t.generic | diff - %t.ours
// But for the names of values, the custom forms are the same text.
// DEFINE: %{unnamed} = sed -E -e 's/%%[A-Za-z0-9_-]+(#[0-9]+|:[0-9]+)?/V/g' -e 's/^( *)[V, ]+ = /\1/' -e 's| *//.*||' -e 's/ +/ /g' -e 's/ $//' -e '/^$/d'
// RUN: %{unnamed} %t.ours > %t.unnamed
// RUN: %{unnamed} %t.theirs | diff - %t.unnamed

func.func @arith(%a: i32, %v: vector<2x[4]xi8>, %t: tensor<?xf32>, %x: f32, %m: memref<4xi32>, %s: f8E8M0FNU) {
  %0 = arith.floordivsi %a, %a : i32
  %1 = arith.ceildivsi %v, %v : vector<2x[4]xi8>
  %2 = arith.ceildivui %a, %a : i32
  %3 = arith.divsi %a, %a exact : i32
  %4 = arith.shrui %a, %a exact {test.note} : i32
  %5:2 = arith.addui_extended %v, %v : vector<2x[4]xi8>, vector<2x[4]xi1>
  %6:2 = arith.mulsi_extended %a, %a : i32
  %7:2 = arith.mului_extended %a, %a : i32
  %8 = arith.cmpf olt, %t, %t : tensor<?xf32>
  %9 = arith.select %8, %t, %t : tensor<?xi1>, tensor<?xf32>
  %10 = arith.truncf %x toward_zero fastmath<nnan> : f32 to f8E4M3FN
  %11 = arith.truncf %t to_nearest_even : tensor<?xf32> to tensor<?xbf16>
  %12 = arith.extf %10 : f8E4M3FN to f128
  %13 = arith.scaling_extf %10, %s : f8E4M3FN, f8E8M0FNU to f32
  %14 = arith.scaling_truncf %x, %s upward : f32, f8E8M0FNU to f4E2M1FN
  %15 = arith.index_cast %m : memref<4xi32> to memref<4xindex>
  %16 = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xui8>
  %17 = arith.constant -3 : i200
  %18 = arith.constant 1.500000e+00 : f8E5M2
  return
}

func.func @math(%a: i32, %x: f32, %t: tensor<4xf64>) {
  %0 = math.tanh %x fastmath<fast> : f32
  %1 = math.atan2 %t, %t : tensor<4xf64>
  %2 = math.fpowi %x, %a : f32, i32
  %3 = math.ipowi %a, %a : i32
  %4:2 = math.sincos %x : f32
  %5 = math.clampf %x to [%0, %2] : f32
  %6 = math.isnan %t : tensor<4xf64>
  return
}

memref.global "private" constant @table : memref<2x2xi16> = dense<[[1, 2], [3, 4]]> {alignment = 16 : i64}
memref.global @blank : memref<8xf32, 3> = uninitialized
memref.global @outside : memref<f32>

func.func @memref(%i: index, %x: f32, %bytes: memref<64xi8>) {
  %a = memref.alloc(%i) {alignment = 64 : i64} : memref<?x8xf32>
  %b = memref.alloca()[%i] : memref<4xf32, affine_map<(d0)[s0] -> (d0 + s0)>>
  %0 = memref.load %a[%i, %i] {nontemporal = true} : memref<?x8xf32>
  memref.store %0, %b[%i] : memref<4xf32, affine_map<(d0)[s0] -> (d0 + s0)>>
  %1 = memref.atomic_rmw maxnumf %x, %a[%i, %i] : (f32, memref<?x8xf32>) -> f32
  %2 = memref.dim %a, %i : memref<?x8xf32>
  %3 = memref.cast %a : memref<?x8xf32> to memref<*xf32>
  %4 = memref.rank %3 : memref<*xf32>
  %5 = memref.subview %a[%i, 2] [1, 4] [1, 1] : memref<?x8xf32> to memref<4xf32, strided<[1], offset: ?>>
  %6 = memref.reinterpret_cast %a to offset: [0], sizes: [%i, 2], strides: [2, 1] : memref<?x8xf32> to memref<?x2xf32>
  %7 = memref.view %bytes[%i][%i] : memref<64xi8> to memref<?xf32>
  %8 = memref.collapse_shape %a [[0, 1]] : memref<?x8xf32> into memref<?xf32>
  %9 = memref.expand_shape %8 [[0, 1]] output_shape [%i, 4] : memref<?xf32> into memref<?x4xf32>
  %10:4 = memref.extract_strided_metadata %8 : memref<?xf32> -> memref<f32>, index, index, index
  %11 = memref.extract_aligned_pointer_as_index %8 : memref<?xf32> -> index
  %12 = memref.assume_alignment %8, 16 : memref<?xf32>
  %13 = memref.memory_space_cast %8 : memref<?xf32> to memref<?xf32, 1>
  %14 = memref.get_global @table : memref<2x2xi16>
  memref.copy %7, %8 : memref<?xf32> to memref<?xf32>
  memref.dealloc %a : memref<?x8xf32>
  return
}

func.func @vector(%i: index, %x: f32, %m: memref<?x?xf32>, %t: tensor<8x8xf32>, %at: vector<4xi32>) {
  %v = vector.broadcast %x : f32 to vector<4xf32>
  %w = vector.broadcast %v : vector<4xf32> to vector<2x4xf32>
  %0 = vector.extract %w[%i, 3] : f32 from vector<2x4xf32>
  %1 = vector.insert %v, %w [1] : vector<4xf32> into vector<2x4xf32>
  %2 = vector.fma %v, %v, %v : vector<4xf32>
  %3 = vector.reduction <maximumf>, %v, %x fastmath<nnan> : vector<4xf32> into f32
  %4 = vector.multi_reduction <add>, %w, %v [0] : vector<2x4xf32> to vector<4xf32>
  %5 = vector.shuffle %v, %2 [0, 7, -1] : vector<4xf32>, vector<4xf32>
  %6 = vector.from_elements %x, %0 : vector<2xf32>
  %7:2 = vector.to_elements %6 : vector<2xf32>
  %8 = vector.transpose %w, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
  %9 = vector.shape_cast %8 : vector<4x2xf32> to vector<8xf32>
  %10 = vector.bitcast %9 : vector<8xf32> to vector<4xi64>
  %11 = vector.step : vector<4xindex>
  %12 = vector.extract_strided_slice %9 {offsets = [2], sizes = [4], strides = [1]} : vector<8xf32> to vector<4xf32>
  %13 = vector.insert_strided_slice %12, %9 {offsets = [1], strides = [1]} : vector<4xf32> into vector<8xf32>
  %mask = vector.create_mask %i : vector<4xi1>
  %14 = vector.constant_mask [1, 3] : vector<2x4xi1>
  %15 = vector.load %m[%i, %i] : memref<?x?xf32>, vector<4xf32>
  vector.store %v, %m[%i, %i] : memref<?x?xf32>, vector<4xf32>
  %16 = vector.maskedload %m[%i, %i], %mask, %v : memref<?x?xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%i, %i], %mask, %v : memref<?x?xf32>, vector<4xi1>, vector<4xf32>
  %17 = vector.gather %m[%i, %i] [%at], %mask, %v : memref<?x?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %18 = vector.transfer_read %m[%i, %i], %x, %mask {in_bounds = [true]} : memref<?x?xf32>, vector<4xf32>
  %19 = vector.transfer_write %v, %t[%i, %i] {permutation_map = affine_map<(d0, d1) -> (d0)>} : vector<4xf32>, tensor<8x8xf32>
  vector.print %v : vector<4xf32> punctuation <comma>
  vector.print str "done"
  return
}
