// RUN: waveloom run %s --launch %S/control.launch.json
// RUN: waveloom run %s --launch %S/control.launch.json --on interpreter
// RUN: waveloom run %s --launch %S/control.launch.json --on interpreter --verify-each \
// RUN:   --pass-pipeline 'builtin.module(kernel.func(convert-kernel-to-cfg))'

kernel.func @control(%out: memref<8x4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %minus_two = arith.constant -2 : i32
  %me = kernel.local_id x
  %id = arith.index_cast %me : index to i32

  // Signed bounds, no iteration at all in the first lanes, and carried values that change places.
  %upper = arith.subi %id, %three : i32
  %fibonacci:2 = kernel.for %i = %minus_two to %upper step %two iter_args(%a = %zero, %b = %one) -> (i32, i32) : i32 {
    %sum = arith.addi %a, %b : i32
    kernel.yield %b, %sum : i32, i32
  }
  kernel.store %fibonacci#0, %out[%me, %c0] : memref<8x4xi32>

  // The steps of Collatz's sequence.
  %start = arith.addi %id, %one : i32
  %collatz:2 = kernel.while (%n = %start, %count = %zero) : (i32, i32) -> (i32, i32) {
    %goes_on = arith.cmpi ne, %n, %one : i32
    kernel.condition(%goes_on) %count, %n : i32, i32
  } do {
  ^bb0(%count: i32, %n: i32):
    %is_odd = arith.trunci %n : i32 to i1
    %next = kernel.if %is_odd -> (i32) {
      %triple = arith.muli %n, %three : i32
      %even = arith.addi %triple, %one : i32
      kernel.yield %even : i32
    } else {
      %half = arith.shrui %n, %one : i32
      kernel.yield %half : i32
    }
    %more = arith.addi %count, %one : i32
    kernel.yield %next, %more : i32, i32
  }
  kernel.store %collatz#0, %out[%me, %c1] : memref<8x4xi32>

  // Casts to `index` extend as they say, for vectors too.
  %around_zero = arith.subi %upper, %one : i32
  %byte = arith.trunci %around_zero : i32 to i8
  %signed = arith.index_cast %byte : i8 to index
  %unsigned = arith.index_castui %byte : i8 to index
  %offsets = arith.constant dense<[5, 7]> : vector<2xindex>
  %narrow = arith.index_cast %offsets : vector<2xindex> to vector<2xi32>
  %seven = cfg.extract %narrow[%one : i32] : vector<2xi32>
  %first = arith.index_cast %signed : index to i32
  %low = arith.index_cast %unsigned : index to i32
  %second = arith.addi %low, %seven : i32
  kernel.store %first, %out[%me, %c2] : memref<8x4xi32>
  kernel.store %second, %out[%me, %c3] : memref<8x4xi32>
  kernel.return
}
