// RUN: tile opt %s --split-input-file --verify-diagnostics

func.func @inner(%a: !tile.tile<2, 3>) {
  // expected-error @below {{the inner sizes differ}}
  %b = tile.matmul %a, %a : (!tile.tile<2, 3>, !tile.tile<2, 3>) -> !tile.tile<2, 3>
  return
}

// -----

// expected-error @below {{a tile has from 1 to 32 elements}}
func.func private @large(!tile.tile<6, 6>)

// -----

// expected-error @below {{a tile has from 1 to 32 elements}}
func.func private @empty(!tile.tile<0, 6>)

// -----

func.func @scalar(%a: f32) {
  // expected-error @below {{must be a '!tile.tile'}}
  %b = tile.square %a : f32
  return
}

// -----

func.func @integers(%a: memref<?xi32>) {
  // expected-error @below {{tiles are kept in a memref of f32}}
  %b = tile.load %a : memref<?xi32> -> !tile.tile<2, 2>
  return
}
