// Something for a fault of every kind to spoil: a race without its barrier, a load after a store, a loop that lanes
// leave apart, signed arithmetic that wraps, exact floats, and floats with freedom.
kernel.func @mixed(%n: i32, %ints: memref<?xi32>, %floats: memref<?xf32>, %loose: memref<?xf32>) attributes {group_size = array<i32: 72, 1, 1>} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %c4 = arith.constant 4 : i32
  %big = arith.constant 1103515245 : i32
  %last = arith.constant 71 : index
  %i = kernel.local_id x
  %id = arith.index_cast %i : index to i32
  %tile = kernel.alloc : memref<72xi32, #kernel.shared>

  %own = kernel.load %ints[%i] : memref<?xi32>
  %seed = arith.subi %id, %n : i32
  %hash = arith.muli %seed, %big : i32
  kernel.store %hash, %tile[%i] : memref<72xi32, #kernel.shared>
  kernel.barrier
  %mirror = arith.subi %last, %i : index
  %other = kernel.load %tile[%mirror] : memref<72xi32, #kernel.shared>

  %turns = arith.andi %id, %c3 : i32
  %a, %b = kernel.for %k = %c0 to %turns step %c1 iter_args(%x = %other, %y = %own) -> (i32, i32) : i32 {
    %sum = arith.addi %x, %k : i32
    kernel.yield %y, %sum : i32, i32
  }
  %quarter = arith.divsi %a, %c4 : i32
  %result = arith.xori %quarter, %b : i32
  kernel.store %seed, %ints[%i] : memref<?xi32>
  %negative = arith.cmpi slt, %seed, %c0 : i32
  kernel.if %negative {
    kernel.store %hash, %ints[%i] : memref<?xi32>
  }
  %again = kernel.load %ints[%i] : memref<?xi32>
  %all = arith.addi %result, %again : i32
  kernel.store %all, %ints[%i] : memref<?xi32>

  %three = arith.constant 3.0 : f32
  %less = arith.constant -1.0 : f32
  %number = arith.sitofp %seed : i32 to f32
  %third = arith.divf %number, %three : f32
  %square = arith.mulf %third, %third : f32
  %exact = arith.addf %square, %less : f32
  kernel.store %exact, %floats[%i] : memref<?xf32>

  %power = math.exp %third : f32
  %product = arith.mulf %power, %third fastmath<contract> : f32
  %fused = arith.addf %product, %less fastmath<contract> : f32
  kernel.store %fused, %loose[%i] : memref<?xf32>
  kernel.return
}
