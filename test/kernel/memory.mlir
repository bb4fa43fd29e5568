// RUN: waveloom run %s --launch %S/memory.launch.json
// RUN: waveloom run %s --launch %S/memory.launch.json --on interpreter
// RUN: waveloom run %s --launch %S/memory.launch.json --on interpreter --verify-each \
// RUN:   --pass-pipeline 'builtin.module(kernel.func(convert-kernel-to-cfg))'

kernel.func @memory(%table: memref<2xvector<3xf32>, #kernel.constant>, %exchange: memref<?xi32, #kernel.shared>,
    %out: memref<96xi32>, %total: memref<f32>, %lock: memref<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c95 = arith.constant 95 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %five = arith.constant 5 : i32
  %seven = arith.constant 7 : i32
  %me = kernel.local_id x
  %id = arith.index_cast %me : index to i32
  %parity = arith.andi %me, %c1 : index

  // The two waves exchange their ids through dynamic shared memory, and pick a factor from private memory.
  kernel.store %id, %exchange[%me] : memref<?xi32, #kernel.shared>
  kernel.barrier
  %opposite = arith.subi %c95, %me : index
  %other = kernel.load %exchange[%opposite] : memref<?xi32, #kernel.shared>
  %products = kernel.alloc : memref<2xi32, #kernel.private>
  %by_three = arith.muli %other, %three : i32
  %by_five = arith.muli %other, %five : i32
  kernel.store %by_three, %products[%c0] : memref<2xi32, #kernel.private>
  kernel.store %by_five, %products[%c1] : memref<2xi32, #kernel.private>
  %product = kernel.load %products[%parity] : memref<2xi32, #kernel.private>
  kernel.store %product, %out[%me] : memref<96xi32>

  // A 3-vector takes the room of four elements.
  %entry = kernel.load %table[%parity] : memref<2xvector<3xf32>, #kernel.constant>
  %last = cfg.extract %entry[%two : i32] : vector<3xf32>
  %before = kernel.atomic_update fadd %last, %total[] : memref<f32>

  // Just one work-item of the launch finds the lock free.
  %held = kernel.compare_exchange %zero, %seven, %lock[%c0] : memref<2xi32>
  %has_won = arith.cmpi eq, %held, %zero : i32
  kernel.if %has_won {
    %winners = kernel.atomic_update add %one, %lock[%c1] : memref<2xi32>
  }
  kernel.return
}
