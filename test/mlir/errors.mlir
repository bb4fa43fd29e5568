// What is wrong in MLIR's own types, attributes and ops is named where it stands.
// RUN: waveloom opt %s --allow-unregistered-dialect --split-input-file --verify-diagnostics

// expected-error @+1 {{it can be read only in generic form}}
%0 = vector.vscale

// -----

// expected-error @+1 {{did you mean 'load'}}
%0 = memref.laod

// -----

// expected-error @+1 {{the dialect 'scf' has no op 'four'}}
"scf.four"() : () -> ()

// -----

// expected-error @+1 {{this is not affine}}
"t.a"() {a = affine_map<(i, j) -> (i * j)>} : () -> ()

// -----

// expected-error @+1 {{'k' is not a dimension or a symbol}}
"t.a"() {a = affine_set<(i) : (k >= 0)>} : () -> ()

// -----

// expected-error @+1 {{of the memref's rank}}
"t.a"() : () -> memref<2x2xf32, strided<[1]>>

// -----

// expected-error @+1 {{this dimension is too large}}
"t.a"() : () -> tensor<99999999999999999999xf32>

// -----

// expected-error @+1 {{does not have the shape}}
"t.a"() {a = dense<[1, 2]> : tensor<4000000000x4000000000xi8>} : () -> ()

// -----

// expected-error @+1 {{this data has 2 bytes}}
"t.a"() {a = dense<"0x0102"> : tensor<4000000000000xi1>} : () -> ()

// -----

// expected-error @+1 {{at most 4096 bits}}
"t.a"() {a = dense<[1, 2]> : tensor<2xi16777215>} : () -> ()

// -----

// expected-error @+1 {{needs a type of static shape}}
"t.a"() {a = dense<1> : tensor<?xi8>} : () -> ()

// -----

// expected-error @+1 {{an index lies outside}}
"t.a"() {a = sparse<[[0, 2]], [1]> : tensor<2x2xi8>} : () -> ()

// -----

// expected-error @+1 {{does not fit in 'si129'}}
"t.a"() {a = 0x100000000000000000000000000000000 : si129} : () -> ()

// -----

// expected-error @+1 {{does not fit in 'f8E8M0FNU'}}
"t.a"() {a = -1.0 : f8E8M0FNU} : () -> ()

// -----

// expected-error @+1 {{expected one of reassoc}}
"t.a"() {a = #arith.fastmath<quick>} : () -> ()

// -----

// expected-error @+1 {{expected 'dialect_resources'}}
{-# resources: {} #-}

// -----

// expected-error @+1 {{cannot be public}}
func.func @f()

// -----

func.func @f(%i: index, %x: f32, %v: vector<4000000000xf32>, %m: memref<4xf32>) {
  // expected-error @+1 {{at most 65535 elements}}
  %0 = vector.to_elements %v : vector<4000000000xf32>
  return
}

// -----

func.func @f(%i: index, %x: f32, %v: vector<4xf32>, %m: memref<4xf32>) {
  // expected-error @+1 {{'operandSegmentSizes' that fits}}
  %0 = "memref.alloc"(%i) <{operandSegmentSizes = array<i32: 1, 1>}> : (index) -> memref<?xf32>
  return
}

// -----

func.func @f(%i: index, %x: f32, %v: vector<4xf32>, %m: memref<4xf32>) {
  // expected-error @+1 {{one size for each dynamic dimension: 1, not 0}}
  %0 = memref.alloc() : memref<?xf32>
  return
}

// -----

func.func @f(%i: index, %x: f32, %v: vector<4xf32>, %m: memref<4xf32>) {
  // expected-error @+1 {{one index for each dimension: 1, not 2}}
  %0 = memref.load %m[%i, %i] : memref<4xf32>
  return
}

// -----

func.func @f(%i: index, %x: f32, %v: vector<4xf32>, %m: memref<4xf32>) {
  // expected-error @+1 {{the shapes differ}}
  %0 = memref.cast %m : memref<4xf32> to memref<5xf32>
  return
}

// -----

func.func @f(%i: index, %x: f32, %v: vector<4xf32>, %m: memref<4xf32>) {
  // expected-error @+1 {{the groups do not fit}}
  %0 = memref.expand_shape %m [[1, 0]] output_shape [2, 2] : memref<4xf32> into memref<2x2xf32>
  return
}

// -----

func.func @f(%i: index, %x: f32, %v: vector<4xf32>, %m: memref<4xf32>) {
  // expected-error @+1 {{has places for 1 operand, not 0}}
  %0 = "vector.extract"(%v) <{static_position = array<i64: -9223372036854775808>}> : (vector<4xf32>) -> f32
  return
}

// -----

func.func @f(%i: index, %x: f32, %v: vector<4xf32>, %m: memref<4xf32>) {
  // expected-error @+1 {{this position lies outside}}
  %0 = vector.extract %v[4] : f32 from vector<4xf32>
  return
}

// -----

func.func @f(%i: index, %x: f32, %v: vector<4xf32>, %m: memref<4xf32>) {
  // expected-error @+1 {{a mask that numbers rows}}
  %0 = vector.shuffle %v, %v [8] : vector<4xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%i: index, %x: f32, %v: vector<4xf32>, %m: memref<4xf32>) {
  // expected-error @+1 {{as many elements}}
  %0 = vector.shape_cast %v : vector<4xf32> to vector<2x3xf32>
  return
}

// -----

func.func @f(%i: index, %x: f32, %v: vector<4xf32>, %m: memref<4xf32>) {
  // expected-error @+1 {{the arguments are (index), but the callee's are}}
  call @f(%i) : (index) -> ()
  return
}

// -----

func.func @f(%i: index, %x: f32, %v: vector<4xf32>, %m: memref<4xf32>) {
  // expected-error @+1 {{use of undefined symbol '@g'}}
  call @g() : () -> ()
  return
}

// -----

func.func @f(%i: index, %x: f32, %v: vector<4xf32>, %m: memref<4xf32>) {
  // expected-error @+1 {{use of undefined symbol '@kernels'}}
  gpu.launch_func @kernels::@k blocks in (%i, %i, %i) threads in (%i, %i, %i)
  return
}

// -----

func.func @f(%i: index, %x: f32, %v: vector<4xf32>, %m: memref<4xf32>) {
  // expected-error @+1 {{cannot combine values of 'f32'}}
  %0 = gpu.subgroup_reduce xor %x : (f32) -> f32
  return
}

// -----

func.func @f(%i: index, %x: f32, %v: vector<4xf32>, %m: memref<4xf32>) {
  // expected-error @+1 {{must yield the types of the results}}
  %0 = scf.execute_region -> i32 { scf.yield %x : f32 }
  return
}

// -----

func.func @f(%i: index, %x: f32, %v: vector<4xf32>, %m: memref<4xf32>) {
  // expected-error @+1 {{the case 1 is given twice}}
  scf.index_switch %i case 1 { scf.yield } case 1 { scf.yield } default { }
  return
}

// -----

func.func @f(%i: index, %x: f32, %v: vector<4xf32>, %m: memref<4xf32>) {
  // expected-error @+1 {{must reduce the types of the results}}
  %0 = scf.parallel (%j) = (%i) to (%i) step (%i) init (%x) -> f32 { }
  return
}
