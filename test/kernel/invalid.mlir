// RUN: waveloom opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{a buffer's layout is 'strided', with no offset}}
kernel.func @k(%a: memref<4xf32, strided<[1], offset: ?>>) {
  kernel.return
}

// -----

// expected-error @+1 {{a buffer's space is}}
kernel.func @k(%a: memref<4xf32, 3>) {
  kernel.return
}

// -----

// expected-error @+1 {{a buffer holds signless integers}}
kernel.func @k(%a: memref<4xsi32>) {
  kernel.return
}

// -----

// expected-error @+1 {{at most 2^48 bytes}}
kernel.func @k(%a: memref<4294967296x4294967296xf32>) {
  kernel.return
}

// -----

// expected-error @+1 {{argument 0 cannot be a private buffer}}
kernel.func @k(%a: memref<4xf32, #kernel.private>) {
  kernel.return
}

// -----

// expected-error @+1 {{argument 0 is neither a number nor a buffer}}
kernel.func @k(%a: !cfg.ptr<global>) {
  kernel.return
}

// -----

// expected-error @+1 {{'group_size' must be}}
kernel.func @k() attributes {group_size = array<i32: 64, 64, 1>} {
  kernel.return
}

// -----

// expected-error @+1 {{'max_group_size' must be an integer from 64}}
kernel.func @k() attributes {group_size = array<i32: 64, 1, 1>, max_group_size = 32} {
  kernel.return
}

// -----

kernel.func @k() {
  // expected-error @+1 {{only #kernel.shared and #kernel.private buffers}}
  %a = kernel.alloc : memref<4xf32>
  kernel.return
}

// -----

kernel.func @k() {
  // expected-error @+1 {{needs a static size}}
  %a = kernel.alloc : memref<?xf32, #kernel.shared>
  kernel.return
}

// -----

kernel.func @k(%a: memref<4x4xf32>, %i: index) {
  // expected-error @+1 {{one index for each dimension: 2, not 1}}
  %v = kernel.load %a[%i] : memref<4x4xf32>
  kernel.return
}

// -----

kernel.func @k(%a: memref<f32, #kernel.constant>, %v: f32) {
  // expected-error @+1 {{cannot be written}}
  kernel.store %v, %a[] : memref<f32, #kernel.constant>
  kernel.return
}

// -----

kernel.func @k(%a: memref<f32>, %v: f32) {
  // expected-error @+1 {{needs a buffer of integers}}
  %old = kernel.atomic_update add %v, %a[] : memref<f32>
  kernel.return
}

// -----

kernel.func @k(%a: memref<i32>, %v: i32) {
  // expected-error @+1 {{needs a buffer of floats}}
  %old = kernel.atomic_update fadd %v, %a[] : memref<i32>
  kernel.return
}

// -----

kernel.func @k(%a: memref<i8>, %v: i8) {
  // expected-error @+1 {{elements of 32 or 64 bits}}
  %old = kernel.compare_exchange %v, %v, %a[] : memref<i8>
  kernel.return
}

// -----

kernel.func @k() {
  // expected-error @+1 {{a fence is acquire}}
  kernel.fence relaxed group
  kernel.return
}

// -----

kernel.func @k(%n: index) {
  %c0 = arith.constant 0 : index
  // expected-error @+1 {{step of a loop must be positive}}
  kernel.for %i = %c0 to %n step %c0 {
  }
  kernel.return
}

// -----

kernel.func @k(%n: index, %x: f32) {
  %r = kernel.for %i = %n to %n step %n iter_args(%a = %x) -> (f32) {
    // expected-error @+1 {{must yield the types that the loop carries}}
    kernel.yield %i : index
  }
  kernel.return
}

// -----

kernel.func @k(%c: i1) {
  // expected-error @+1 {{an 'if' with results needs an 'else'}}
  %r = kernel.if %c -> (i1) {
    kernel.yield %c : i1
  }
  kernel.return
}

// -----

kernel.func @k(%c: i1) {
  kernel.if %c {
    // expected-error @+1 {{must end with 'kernel.yield'}}
    kernel.return
  }
  kernel.return
}

// -----

kernel.func @k(%c: i1) {
  kernel.while : () -> () {
    // expected-error @+1 {{must pass on the types of the loop's results}}
    kernel.condition(%c) %c : i1
  } do {
  }
  kernel.return
}

// -----

kernel.func @k(%c: i1) {
  kernel.while : () -> () {
    // expected-error @+1 {{must end with 'kernel.condition'}}
    kernel.yield
  } do {
  }
  kernel.return
}

// -----

// expected-error @+1 {{exactly one block}}
kernel.func @k() {
  cf.br ^next
^next:
  kernel.return
}

// -----

cfg.func @f() {
  // expected-error @+1 {{can only end a region}}
  kernel.yield
}

// -----

// expected-error @+1 {{unknown attribute 'cfg.noalais'}}
kernel.func @k(%a: memref<?xi32> {cfg.noalais}) {
  kernel.return
}

// -----

// expected-error @+1 {{unknown attribute 'groupsize'}}
kernel.func @k() attributes {app.note, groupsize = array<i32: 2, 1, 1>} {
  kernel.return
}

// -----

// expected-error @+1 {{strides cannot be negative}}
kernel.func @k(%a: memref<4xf32, strided<[-1]>>) {
  kernel.return
}

// -----

kernel.func @k(%a: memref<?xf32>, %i: index) {
  // expected-error @+1 {{a view takes what its type carries: 2 of its sizes and 0}}
  %v = kernel.view %a[%i] sizes(%i) : memref<?xf32> to memref<?x?xf32>
  kernel.return
}

// -----

kernel.func @k(%a: memref<?xf32>, %i: index) {
  // expected-error @+1 {{a view is in the space of its buffer}}
  %v = kernel.view %a[%i] : memref<?xf32> to memref<4xf32, #kernel.shared>
  kernel.return
}

// -----

kernel.func @k(%a: memref<?xf32>, %i: index) {
  // expected-error @+1 {{this buffer is an address alone}}
  %n = kernel.dim %a, 0 : memref<?xf32>
  kernel.return
}

// -----

kernel.func @k(%a: memref<?xf32>, %i: index) {
  // expected-error @+1 {{the buffer has no dimension 1}}
  %n = kernel.stride %a, 1 : memref<?xf32>
  kernel.return
}

// -----

kernel.func @k(%a: memref<?xf32>, %i: index) {
  // expected-error @+1 {{the vector must be of the buffer's elements}}
  %v = kernel.load_vector %a[%i] : memref<?xf32>, vector<4xi32>
  kernel.return
}

// -----

kernel.func @k(%a: memref<8xf32, strided<[2]>>, %i: index) {
  // expected-error @+1 {{last dimension has a stride of 1}}
  %v = kernel.load_vector %a[%i] : memref<8xf32, strided<[2]>>, vector<4xf32>
  kernel.return
}

// -----

kernel.func @k(%a: memref<?xf32>, %i: index) {
  // expected-error @+1 {{takes 3 elements, or one for all, not 2}}
  %v = kernel.pack %i, %i : vector<3xindex>
  kernel.return
}

// -----

kernel.func @k(%a: memref<?xf32>, %i: index) {
  // expected-error @+1 {{this joins floats}}
  %v = kernel.wave_reduce fadd %i : index
  kernel.return
}

// -----

kernel.func @k(%a: memref<?xf32>, %i: index) {
  // expected-error @+1 {{'@k' is not a 'kernel.func' that is marked 'device'}}
  kernel.call @k(%a, %i) : (memref<?xf32>, index) -> ()
  kernel.return
}

// -----

kernel.func @k(%a: memref<?xf32>, %i: index) {
  // expected-error @+1 {{'unroll' must be an integer from 1}}
  kernel.for %j = %i to %i step %i {
  } {unroll = 0}
  kernel.return
}

// -----

// expected-error @+1 {{unknown attribute 'max_vgprs'}}
kernel.func @f() attributes {device, max_vgprs = 32} {
  kernel.return
}

// -----

kernel.func @f() -> f32 attributes {device} {
  // expected-error @+1 {{the values returned are (), but the function's results are (f32)}}
  kernel.return
}

// -----

kernel.func @f() attributes {device} {
  // expected-error @+1 {{recursion is not supported}}
  kernel.call @f() : () -> ()
  kernel.return
}
